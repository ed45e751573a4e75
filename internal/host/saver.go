package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/storage/archive"
)

// A saver keeps a world in the store. One write is in flight at a time, and is
// repeated until it succeeds; what changes meanwhile gathers for the next.
type saver struct {
	stored *archive.World
	// slot is the active slot as of the next cut.
	slot string
	// whole means that the next cut replaces the slot, keeping the rows of
	// unknown tables from the slot keepFrom.
	whole    bool
	keepFrom string
	// clearing means that the active slot is deleted after the next cut, and
	// cleared that it was and the world has not changed since.
	clearing, cleared bool

	// forgotten means that the store has lost some or all of the world, and
	// rewriteAt is when to write it all again.
	forgotten bool
	rewriteAt time.Time
	// checkHolds makes the next cut name every profile, changed or not.
	checkHolds bool

	// These wait for the next cut.
	mail     []archive.Mail
	outgoing []archive.Outgoing
	// leftSlot is the last write to the slot that the world has switched from.
	leftSlot *slotCut
	// extra, if set, runs after the next cut is stored, before any other write.
	extra   func(context.Context, *archive.World)
	waiters []func(error)
	wanted  bool

	inFlight *cut
	// dirtySince is when the first change after the last cut was seen.
	dirtySince time.Time
	savedAt    time.Time
	lastError  error
	mailAt     int64
	waits      []*wait
	// slotOps run one at a time; the first is running.
	slotOps []func()
	// finished is set once the last write is stored or given up.
	finished bool
}

type insistence bool

const (
	ifUnsaved insistence = false
	force     insistence = true
)

// maxSaveWaiters is when waiters that have timed out stop being remembered.
const maxSaveWaiters = 1 << 16

// afterSave has the world saved soon, and calls done, if given, once all that
// has happened so far is in the store. It gets an error only if the world ends first.
func (w *World) afterSave(done func(error), insist insistence) {
	s := &w.saver
	waiters := &s.waiters
	switch {
	case s.finished:
		if done != nil {
			done(ErrStopped)
		}
		return
	case insist == force || w.unsaved():
		s.wanted = true
	case s.inFlight != nil:
		waiters = &s.inFlight.waiters
	default:
		done(nil)
		return
	}
	// A durable command's waiter has a deadline of its own to answer by.
	if done != nil && (insist == force || len(*waiters) < maxSaveWaiters) {
		*waiters = append(*waiters, done)
	}
}

// saveIfAutomatic saves soon, unless saves are manual.
func (w *World) saveIfAutomatic() {
	if w.engine.Plan.Save.Auto > 0 && w.unsaved() {
		w.afterSave(nil, force)
	}
}

func (w *World) unsaved() bool {
	return w.saver.wanted || w.engine.Unsaved() || len(w.ledger.unwritten) > 0 ||
		slices.ContainsFunc(w.seated, func(st *seat) bool { return len(st.unwritten)+len(st.ledger.unwritten) > 0 })
}

// tendSaves starts a write if one is due. It runs between steps, where every
// plugin is at the same tick.
func (w *World) tendSaves() {
	s := &w.saver
	if s.dirtySince.IsZero() && w.unsaved() {
		s.dirtySince = w.now()
		w.unsavedSince.CompareAndSwap(0, s.dirtySince.UnixNano())
	}
	auto := w.engine.Plan.Save.Auto
	due := auto > 0 && !s.dirtySince.IsZero() && w.now().Sub(s.dirtySince) >= auto
	if w.kind.Retain != Forever && !s.savedAt.IsZero() && w.now().Sub(s.savedAt) >= minRetainLive/2 {
		due = true // to put off its expiry
	}
	if w.ending && w.stopping == "" {
		return // a save without the end would be half of what asked for it
	}
	if s.inFlight != nil || s.finished || !s.wanted && !due || s.forgotten && !w.prepareRewrite() {
		return
	}
	c := w.cut()
	s.inFlight, s.wanted, s.dirtySince = c, w.stopping != "" && !c.last, time.Time{}
	stored := s.stored
	w.offTick(func() func() {
		err := w.write(stored, c)
		return func() { w.written(c, err) }
	})
}

func (w *World) written(c *cut, err error) {
	s := &w.saver
	if s.finished {
		return
	}
	if storeForgot(err) {
		w.putBack(c, err)
		return
	} else if err != nil {
		w.giveUp(err)
		return
	}
	if c.reopen != nil {
		w.reopened(c)
	}
	s.inFlight, s.savedAt = nil, c.at
	if w.unsavedSince.Store(0); !s.dirtySince.IsZero() {
		w.unsavedSince.Store(s.dirtySince.UnixNano())
	}
	for _, done := range c.waiters {
		done(nil)
	}
	s.finished = c.last
}

// Bounds on one attempt at a write, and on the pause before the next.
const (
	writeTimeout = time.Minute
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 2 * time.Second
)

// write encodes and stores a cut, off the tick. It fails only if the store has
// forgotten the world, or the world can never be saved again. That includes
// losing one profile: without it, the rest of the cut would be half of a trade.
func (w *World) write(stored *archive.World, c *cut) error {
	h, began := w.host, w.now()
	if c.reopen != nil {
		var err error
		if stored, err = w.reopen(c); err != nil {
			return err
		}
	}
	commit, err := c.encode()
	if err == nil {
		err = w.commit(stored, commit, false)
	}
	if err != nil {
		return err
	}
	w.kind.metrics.saveTime.Observe(h.clock.Since(began).Seconds())
	h.announceMail(commit.Mail)
	if len(commit.Outgoing) > 0 && h.options.OnOutgoing != nil {
		h.options.OnOutgoing()
	}
	if c.extra != nil {
		c.extra(w.ctx, stored)
	}
	if c.last {
		w.closeStore(stored)
	}
	return nil
}

// commit repeats a write until the store takes it, or if mayRefuse, refuses it.
// Any goroutine may call it.
func (w *World) commit(stored *archive.World, commit *archive.Commit, mayRefuse bool) error {
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		ctx, cancel := context.WithTimeout(w.ctx, writeTimeout)
		err := stored.Commit(ctx, commit)
		cancel()
		// Repeating a refused write is useless, so it cannot hold up a stop.
		refused := errors.Is(err, archive.ErrRefused) && (mayRefuse || !w.running.Load())
		if (err == nil || refused) && w.storeFailing.Swap(false) && !refused {
			w.log.Info("the store is taking writes again")
		}
		if err == nil || errors.Is(err, archive.ErrFenced) || refused {
			return err
		}
		w.kind.metrics.saveFailures.Inc()
		if !w.storeFailing.Swap(true) {
			w.log.Error("could not save; play goes on and the write will be repeated", "error", err)
		}
		w.post(func() { w.saver.lastError = err }, nextTick)
		if !w.host.pause(w.ctx, backoff) {
			return err
		}
	}
}

// closeStore tidies up after the last write. Any goroutine may call it.
func (w *World) closeStore(stored *archive.World) {
	ctx, cancel := context.WithTimeout(w.host.ctx, w.host.options.Limits.DurableTimeout)
	defer cancel()
	if err := stored.Close(ctx); err != nil {
		w.log.Warn("could not close the world's place in the store", "error", err)
	}
}

// explain adds the store's last error to why a save did not finish.
func (s *saver) explain(err error) error {
	if s.lastError == nil {
		return err
	}
	return fmt.Errorf("%w; the last write failed with: %w", err, s.lastError)
}
