// Package scratch runs the plugins' erase hooks on what is stored, in engines
// that belong to no world and in which no time passes.
package scratch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
)

// A Kind is what it takes to build an engine.
type Kind struct {
	Plan *engine.Plan
	// World has no parameters, and a Run that no other engine has had.
	World step.World
}

// errBusy means that a plugin was down or never answered, so that another try may work.
var errBusy = errors.New("a plugin did not handle the erasure")

// UnloadableError means that the plugins cannot take what is stored.
type UnloadableError struct{ Cause error }

func (e *UnloadableError) Error() string { return "it cannot be loaded: " + e.Cause.Error() }
func (e *UnloadableError) Unwrap() error { return e.Cause }

// unloadable tells data that a plugin cannot take from a plugin that is only down.
func unloadable(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || errors.Is(err, step.ErrLost) {
		return err
	}
	return &UnloadableError{err}
}

// maxSteps bounds the steps of one erasure. A child that is late takes several.
const maxSteps = 1000

// Mail is what the plugins have sent.
type Mail struct {
	ToUsers []step.StoredCall
	// ToWorlds has requests for [step.HostMailWorld].
	ToWorlds []engine.Request
}

// A run is an engine, and its mail. Whatever else the plugins ask of the host is dropped.
type run struct {
	*engine.Engine
	mail Mail
}

// build closes the engine if it fails.
func (r *run) build() error {
	outputs, err := r.Build()
	if err != nil {
		return &UnloadableError{err}
	}
	for i := range outputs {
		r.absorb(&outputs[i])
	}
	return nil
}

func (r *run) absorb(out *engine.Output) {
	for _, item := range out.Letters {
		r.mail.ToUsers = append(r.mail.ToUsers, item.Stored())
	}
	for _, request := range out.Requests {
		var mail step.MailRequest
		if request.Command == step.HostMail && json.Unmarshal(request.Input, &mail) == nil && step.CheckUser(mail.User) == nil {
			r.mail.ToUsers = append(r.mail.ToUsers, step.StoredCall{Command: mail.Command, Input: mail.Input, Sender: request.Plugin, User: mail.User})
			r.Answer(request.Command, request.Origin, json.RawMessage("{}"), nil)
		} else if request.Command == step.HostMailWorld {
			r.mail.ToWorlds = append(r.mail.ToWorlds, request)
		}
	}
	r.Tables.Commit(r.Tick(), false)
}

func (r *run) erase(ctx context.Context, user string) error {
	r.Erase(user)
	for i := 0; i < maxSteps && ctx.Err() == nil && (r.Erasing(user) || !r.Idle()); i++ {
		r.absorb(new(r.Step(false)))
	}
	for plugin, cause := range r.Failures() {
		return &UnloadableError{fmt.Errorf("plugin %s: %s", plugin, cause)}
	}
	if r.Erasing(user) {
		return errors.Join(errBusy, ctx.Err())
	}
	return ctx.Err()
}

// withChanges returns the stored rows with the changes from before to after. The
// rest stay byte for byte, at the version that wrote them.
func withChanges(stored, before, after []step.StoredRow) (rows []step.StoredRow) {
	was, is, kept := step.IndexRows(before), step.IndexRows(after), map[step.RowName]bool{}
	for _, row := range stored {
		if was[row.Name()].Equal(is[row.Name()]) {
			rows, kept[row.Name()] = append(rows, row), true
		}
	}
	return append(rows, slices.DeleteFunc(after, func(row step.StoredRow) bool { return kept[row.Name()] || row.Equal(was[row.Name()]) })...)
}
