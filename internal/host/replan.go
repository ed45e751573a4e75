package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
)

// replanTimeout bounds how long a kind's worlds stand still for a new plan.
const replanTimeout = 30 * time.Second

// Replan moves every world of a kind to a plan with the same plugin names,
// between two ticks, or on an error moves none. Each world is rebuilt and then
// waits, without ticking, until all have been.
func (h *Host) Replan(ctx context.Context, k *Kind, plan *engine.Plan) error {
	k.replanning.Lock()
	defer k.replanning.Unlock()
	switch old := k.Plan(); {
	case old.Profiles != plan.Profiles:
		return errors.New("a reload cannot add a kind's first profile table or remove its last: restart the server")
	case old.Save.SkipWorld != plan.Save.SkipWorld:
		return errors.New("a reload cannot change the save scope: restart the server")
	}
	ctx, cancel := context.WithTimeout(ctx, replanTimeout)
	defer cancel()

	var worlds []*World
	for _, w := range h.Worlds() {
		if w.kind == k {
			worlds = append(worlds, w)
		}
	}
	r := &replan{plan: plan, votes: make(chan error, len(worlds)), decided: make(chan struct{})}
	defer close(r.decided)
	for _, w := range worlds {
		if !w.post(func() { w.takePart(ctx, r) }, now) {
			r.votes <- nil
		}
	}
	for range worlds {
		select {
		case err := <-r.votes:
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return fmt.Errorf("not every world was ready: %w", ctx.Err())
		}
	}
	r.agreed = true
	k.plan.Store(plan)
	return nil
}

type replan struct {
	plan  *engine.Plan
	votes chan error
	// agreed may be read once decided is closed.
	agreed  bool
	decided chan struct{}
}

// takePart runs the new engine's first steps before it votes. They have no
// effect outside that engine, so whichever is kept handles what waits just once.
func (w *World) takePart(ctx context.Context, r *replan) {
	if w.stopping != "" {
		r.votes <- nil
		return
	}
	next, err := w.engine.Rebuild(ctx, r.plan)
	var outputs []engine.Output
	if err == nil {
		w.journal(next)
		outputs, err = build(next)
	}
	if err != nil {
		r.votes <- fmt.Errorf("world %s: %w", w.ID, err)
		return
	}
	r.votes <- nil
	if <-r.decided; !r.agreed {
		next.Close()
		return
	}
	w.adoptRebuilt(next, outputs)
}

// adoptRebuilt is [World.adopt] for an engine that counts its rows as stored.
func (w *World) adoptRebuilt(next *engine.Engine, outputs []engine.Output) {
	w.keepProfileChanges()
	if !w.saver.whole {
		w.saver.whole, w.saver.keepFrom = true, w.saver.slot
	}
	w.adopt(next, outputs, w.engine.Tables.Epoch)
}
