package host

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/step"
)

type stopReason string

const (
	stopIdle   stopReason = "idle"
	stopAdmin  stopReason = "admin"
	stopServer stopReason = "server"
	stopEnded  stopReason = "ended"
	// stopLost is a stop with no last save.
	stopLost stopReason = "lost"
)

// Stop saves and stops the world. Its members are saved as they are: if it
// starts again, they begin in reconnect grace.
func (w *World) Stop(ctx context.Context) error {
	w.post(func() { w.beginStop(stopAdmin) }, now)
	return w.awaitStop(ctx)
}

// awaitStop may be called from any goroutine.
func (w *World) awaitStop(ctx context.Context) error {
	if await(ctx, w.done) == nil {
		return w.stopErr
	}
	if plugin, hung := w.watch.hungIn(w.now(), time.Second); hung {
		return errors.New("its tick is stuck in plugin " + plugin)
	}
	if w.storeFailing.Load() {
		return errors.New("the store is failing")
	}
	return errors.New("the store did not answer in time")
}

// maxLastSteps bounds the steps, with no time passing, that let plugins finish
// what waits for them. Whatever is left is saved with the world.
const maxLastSteps = 16

// beginStop ends the ticks and asks for the last save. Connections stay until
// it is stored, so that they get the results that wait for it.
func (w *World) beginStop(reason stopReason) {
	if w.stopping != "" {
		return
	}
	w.stopping = reason
	w.running.Store(false)
	w.lobby.update(func() { w.lobby.matchable = false })
	w.turnAway()
	for i := 0; i < maxLastSteps && !w.engine.Idle(); i++ {
		w.advance(false)
		w.turnAway()
	}
	w.emit(Event{Name: EventWorldStopped, Data: mustJSON(map[string]stopReason{"reason": w.stopping})})
	w.afterSave(nil, force)
}

// turnAway gives up a stopping world's joins. If a plugin has asked for the end,
// even during the stop, its members leave too.
func (w *World) turnAway() {
	if w.ending {
		w.stopping = stopEnded
	}
	for _, st := range slices.Clone(w.seated) {
		if w.ending && st.inEngine() {
			w.unseat(st, w.farewell())
		} else if st.state < joining {
			w.unseat(st, ErrStopped)
		}
	}
}

func (w *World) farewell() *step.Error {
	switch w.stopping {
	case stopAdmin:
		return step.Errorf(CodeWorldStopped, "an operator stopped the world")
	case stopEnded:
		return step.Errorf(CodeWorldEnded, "the world has ended")
	default:
		return step.Errorf(CodeUnavailable, "the world is stopping")
	}
}

// giveUp stops a world that can no longer be saved.
func (w *World) giveUp(err error) {
	w.log.Error("the world stopped without its last save", "error", err)
	w.stopErr, w.stopping, w.saver.finished = err, stopLost, true
	w.running.Store(false)
}

// finishStop answers all that still waits, and closes the connections.
func (w *World) finishStop() {
	w.cancel()
	w.mailbox.runWaiting(true)
	// Clients will look for the world the moment that they are told.
	w.releaseClaim()
	if w.paused || w.engine.Plan.Save.SkipWorld {
		// A client that got there first would start it without its pause or its parameters.
		w.handOver()
	} else {
		defer w.handOver()
	}
	s := &w.saver
	if s.inFlight != nil {
		s.waiters = append(s.inFlight.waiters, s.waiters...)
	}
	for _, done := range s.waiters {
		done(ErrStopped)
	}
	for _, wt := range s.waits {
		wt.finish(errOutcomeUnknown("the world stopped"))
	}
	for _, waiting := range w.calls.waiting {
		for _, c := range waiting {
			if c.session != nil && c.Key != "" {
				c.reply(nil, ErrStopped)
			} else {
				c.reply(nil, errOutcomeUnknown("the world stopped"))
			}
		}
	}
	for _, st := range slices.Clone(w.seated) {
		for _, session := range st.sessions {
			if session.welcomed {
				session.fail(w.farewell())
			} else {
				session.joined <- ErrStopped
			}
		}
		w.free(st)
	}
	w.engine.Close()
	w.finishRecording()
}
