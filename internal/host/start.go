package host

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

const startTimeout = 5 * time.Minute

// awaitStart may be called from any goroutine.
func (w *World) awaitStart(ctx context.Context) error {
	if err := await(ctx, w.started); err != nil {
		return err
	}
	return w.startErr
}

func (w *World) abandonStart(err error) {
	_, refused := err.(*step.Error) //nolint:errorlint // only the host's own refusal
	if !refused && !isElsewhere(err) && !errors.Is(err, ErrStopped) && !errors.Is(err, cluster.ErrUnsure) {
		w.log.Error("the world cannot start", "error", err)
	}
	w.startErr, w.stopping, w.saver.finished = err, stopLost, true
	w.seats, w.seated = nil, nil
	w.cancel()
	w.mailbox.runWaiting(true)
	w.host.forget(w)
	close(w.started)
}

// load brings the world from the store to its first tick.
func (w *World) load() (err error) {
	w.kind.replanning.RLock()
	defer w.kind.replanning.RUnlock()
	ctx, cancel := context.WithTimeout(w.ctx, startTimeout)
	defer cancel()

	if err := w.claim(ctx, cluster.Claim{MaxWorlds: w.kind.MaxWorlds, Place: w.start.place}); err != nil {
		return err
	}
	if err := w.checkRightToStart(ctx); err != nil {
		return err
	}
	if w.saver.stored, err = w.leasedArchive().OpenWorld(ctx, w.ID); err != nil {
		return loadError("world "+w.ID.String(), err)
	}
	outputs, err := w.restore(ctx)
	if _, bad := errors.AsType[*LoadError](err); bad && w.start.Slot != "" {
		w.log.Warn("recovering from another slot", "slot", w.start.Slot, "error", err)
		if err = w.saver.stored.Recover(ctx, w.start.Slot); err == nil {
			outputs, err = w.restore(ctx)
		}
	}
	if err != nil {
		w.closeStore(w.saver.stored)
		return err
	}
	w.startedAt, w.idleSince = w.now(), w.now()
	w.emit(Event{Name: EventWorldStarted})
	w.adopt(w.engine, outputs, newEpoch())
	w.lobby.update(func() { w.lobby.matchable = true })
	w.running.Store(w.stopping == "")
	close(w.started)
	return nil
}

func (w *World) checkRightToStart(ctx context.Context) error {
	if !w.start.ByPlayer || !w.kind.AdminCreates {
		return nil
	}
	exists, err := w.host.options.Archive.Exists(ctx, w.ID)
	if err == nil && !exists {
		return step.Errorf(step.CodeForbidden, "there is no world %s, and players may not create one", w.ID)
	}
	return err
}

// restore builds the engine and the seats from the active slot, all or nothing.
func (w *World) restore(ctx context.Context) (outputs []engine.Output, err error) {
	plan, s := w.kind.Plan(), &w.saver
	s.slot = s.stored.ActiveSlot()
	image, found, err := w.readSlot(ctx, s.stored, s.slot, plan)
	if err != nil {
		return nil, err
	}
	if !found {
		var seed [8]byte
		_, _ = rand.Read(seed[:]) // never fails
		image.Params, image.Seed = w.start.Params, binary.LittleEndian.Uint64(seed[:])
		// Parameters, and an operator's say-so, must outlast a crash.
		s.wanted = len(image.Params) > 0 || w.kind.AdminCreates
	}
	rows, err := s.stored.Ledger(ctx)
	if err != nil {
		return nil, loadError("world "+w.ID.String(), err)
	}
	if w.ledger, err = loadLedger(rows, w.now()); err != nil {
		return nil, &LoadError{"world " + w.ID.String(), err}
	}
	profiles, err := w.retakeProfiles(ctx, &image.Header, plan)
	if err == nil {
		w.engine = engine.New(plan, w.info(), image)
		w.journal(w.engine)
		outputs, err = w.reseat(&image.Header, profiles)
	}
	if err != nil {
		for _, f := range profiles {
			w.host.releaseProfile(f.hold)
		}
		w.seats, w.seated, w.calls, s.outgoing, s.wanted = map[string]*seat{}, nil, calls{}, nil, false
		w.lobby.update(func() { clear(w.lobby.seated) })
	}
	return outputs, err
}

func (w *World) info() step.World {
	return step.World{Kind: w.ID.Kind, Name: w.ID.Name, TickRate: w.kind.TickRate}
}

func (w *World) describeSlot(slot string) string { return fmt.Sprintf("world %s, slot %s", w.ID, slot) }

// readSlot loads and migrates a slot. Any goroutine may call it.
func (w *World) readSlot(ctx context.Context, stored *archive.World, slot string, plan *engine.Plan) (image engine.Image, found bool, err error) {
	if plan.Save.SkipWorld {
		return image, false, nil
	}
	save, err := stored.Load(ctx, slot)
	if err != nil {
		return image, false, loadError(w.describeSlot(slot), err)
	} else if save == nil {
		return image, false, nil
	}
	if image.Header, err = engine.ParseHeader(save.Header); err == nil {
		image.Rows, err = plan.Restore(ctx, storedRows(save.Rows), (*engine.Table).InWorldSave)
	}
	if err != nil {
		return image, false, restoreError(ctx, w.describeSlot(slot), err)
	}
	return image, true, nil
}

// restoreError tells data that a plugin cannot take from a plugin that is only down.
func restoreError(ctx context.Context, what string, err error) error {
	if ctx.Err() != nil || errors.Is(err, step.ErrLost) {
		return fmt.Errorf("%s: %w", what, err)
	}
	return &LoadError{what, err}
}

// maxRetakes is how many profiles a starting world asks the store for at once.
const maxRetakes = 16

// retakeProfiles holds the profiles of the users in a save, except those who
// have gone on to another world or whose profile cannot be loaded. It drops the
// waiting commands of those.
func (w *World) retakeProfiles(ctx context.Context, header *engine.Header, plan *engine.Plan) (map[string]fetched, error) {
	profiles := map[string]fetched{}
	if !plan.Profiles {
		return profiles, nil
	}
	users := slices.Clone(header.Leaving)
	for _, m := range header.Members {
		users = append(users, m.User)
	}
	var mu sync.Mutex
	retaking, ctx := errgroup.WithContext(ctx)
	retaking.SetLimit(maxRetakes)
	for _, user := range users {
		retaking.Go(func() error {
			f, err := w.retakeProfile(ctx, user, plan)
			if err == nil && f.hold != nil {
				mu.Lock()
				defer mu.Unlock()
				profiles[user] = f
			}
			return err
		})
	}
	if err := retaking.Wait(); err != nil {
		return profiles, err
	}
	header.DropItems(func(item *step.Item) bool {
		if item.Kind != step.Invoke || item.Origin.Plugin != "" || item.User == "" {
			return false
		}
		// A command that was repeated in another world has had its effect.
		f, held := profiles[item.User]
		return !held || item.Origin.Receipt != nil && f.ledger.hasRun(item.Origin)
	})
	return profiles, nil
}

// retakeProfile gives no hold, and no error, for a profile that the world must
// do without. Any goroutine may call it.
func (w *World) retakeProfile(ctx context.Context, user string, plan *engine.Plan) (f fetched, err error) {
	if err := ctx.Err(); err != nil {
		return f, err
	}
	hold, rows, err := w.leasedArchive().HoldProfile(ctx, w.profileID(user), w.ID, false)
	if _, elsewhere := errors.AsType[*archive.HeldError](err); elsewhere {
		return fetched{}, nil
	} else if err != nil {
		err = loadError("profile "+w.profileID(user).String(), err)
	} else {
		f, err = w.unpackProfile(ctx, hold, rows, plan)
	}
	if _, bad := errors.AsType[*LoadError](err); bad {
		w.log.Error("could not load a profile", "user", user, "error", err)
		return fetched{}, nil
	}
	return f, err
}

// reseat gives a save's members their seats, in reconnect grace, and builds the plugins.
func (w *World) reseat(header *engine.Header, profiles map[string]fetched) ([]engine.Output, error) {
	for _, user := range header.Leaving {
		w.addSeat(step.Member{User: user}, leaving)
	}
	for _, m := range header.Members {
		w.addSeat(m, playing).graceUntil = w.now().Add(w.kind.ReconnectGrace)
		w.lobby.update(func() { w.lobby.seated[m.User] = struct{}{} })
		w.engine.SetConnected(m.User, false)
	}
	w.adoptWaiting()
	for _, st := range w.seated {
		f, held := profiles[st.user]
		if held {
			st.takeHold(w.engine, f)
		}
		if st.hold == nil && w.engine.Plan.Profiles {
			w.unseat(st, nil)
		} else if st.inEngine() {
			w.deliverMail(st)
		}
	}
	outputs, err := build(w.engine)
	if err != nil {
		return nil, &LoadError{w.describeSlot(w.saver.slot), err}
	}
	return outputs, nil
}

// maxBuildSteps is how many step deadlines a child may take to be built before
// the world goes on without waiting for it.
const maxBuildSteps = 200

// build takes a new engine's first steps, in which no time passes. If a plugin
// cannot be built from its state, the engine is closed and nothing has happened.
func build(e *engine.Engine) (outputs []engine.Output, err error) {
	for len(outputs) == 0 || len(outputs) < maxBuildSteps && e.Building() || len(outputs) < maxLastSteps && !e.Idle() {
		outputs = append(outputs, e.Step(false))
	}
	failures := e.Failures()
	for _, name := range slices.Sorted(maps.Keys(failures)) {
		err = errors.Join(err, &engine.PluginError{Plugin: name, Cause: errors.New(failures[name])})
	}
	if err != nil {
		e.Close()
	}
	return outputs, err
}

func newEpoch() string { return strings.ToLower(rand.Text()[:12]) }

// adopt makes a built engine the world's, and acts on its first steps.
func (w *World) adopt(next *engine.Engine, outputs []engine.Output, epoch string) {
	for _, st := range w.seated {
		st.controls.repeat()
		for _, s := range st.sessions {
			w.fallBehind(s)
		}
	}
	// Revisions go on counting, so that no diff can follow a baseline of the old history.
	next.Tables.Epoch, next.Tables.Revision = epoch, w.engine.Tables.Revision
	if w.engine != next {
		next.Tables.Revision++
		w.engine.Close()
	}
	w.engine, next.Entering = next, w.timePlugin
	w.watchPlugins(next.Plan)
	w.restartJobs()
	for i := range outputs {
		w.absorb(&outputs[i])
	}
}
