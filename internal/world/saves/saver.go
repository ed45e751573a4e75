// Package saves decides when a world is written, and to which slots, and keeps
// what waits for a write.
package saves

import (
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/world/cuts"
	"github.com/gameserver/gameserver/internal/world/deadline"
)

// Phase is where a saver stands.
//
//	Idle      → Writing     a cut is due, or the store is lent
//	Writing   → Idle        it is stored; until then the same write is repeated
//	Writing   → Rewriting   the store has lost earlier writes
//	Rewriting → Writing     a whole cut is taken
//	any       → Closed      the last cut is stored, or none ever can be
type Phase uint8

// The phases.
const (
	Idle Phase = iota
	Writing
	Rewriting
	Closed
)

// Policy is when a world saves by itself. Zero is never.
type Policy struct {
	// Auto counts from the first unsaved change, and Refresh from the last save.
	Auto, Refresh time.Duration
}

const (
	// settleTime outlasts a failover of the store.
	settleTime   = 2 * time.Minute
	rewritePause = 250 * time.Millisecond
)

// Saver is one world's. One write is in flight at a time, and what changes
// meanwhile gathers for the next.
type Saver struct {
	slots
	phase Phase
	// Each of these is the latest cut that has got so far.
	wanted, taken, stored, settled cuts.Number
	// flying is the cut in flight, and unsettled the stored ones, oldest first.
	flying    Cut
	unsettled []Cut
	// timed has those of the waiters with a deadline, in that order.
	waiters, timed []*Waiter
	// dirtySince is when the first change after the last cut was seen, and
	// oldestChange the same for the last cut that is stored.
	dirtySince, oldestChange time.Time
	savedAt, rewriteAt       time.Time
}

// Cut is one write.
type Cut struct {
	cuts.Cut
	At time.Time
	// Last is set for the cut that a world stops with.
	Last bool
}

// A Waiter waits until a cut is stored.
type Waiter struct {
	Cut   cuts.Number
	until time.Time
	// Done is for the caller to call. The saver returns each waiter once.
	Done     func(error)
	returned bool
}

// New returns the saver of a world that starts from a slot.
func New(active string) *Saver {
	return &Saver{slots: slots{active: active, others: map[string]*otherSlot{}}}
}

// Phase is where the saver stands.
func (s *Saver) Phase() Phase { return s.phase }

// Want asks for a cut soon, and returns the number that it will have.
func (s *Saver) Want() cuts.Number {
	s.wanted = s.taken + 1
	return s.wanted
}

// Covering returns the cut that has, or will have, all that has happened so far.
func (s *Saver) Covering(unsaved bool) cuts.Number {
	if unsaved || s.wanted > s.taken || s.phase == Rewriting {
		return s.Want()
	}
	return s.taken
}

// Stored is the latest cut that is.
func (s *Saver) Stored() cuts.Number { return s.stored }

// Await keeps done until a cut is stored or the deadline, unless zero, has
// passed. Each deadline is no earlier than the last. It reports false, and
// keeps nothing, if the cut is stored already.
func (s *Saver) Await(cut cuts.Number, until time.Time, done func(error)) bool {
	if cut <= s.stored {
		return false
	}
	w := &Waiter{Cut: cut, until: until, Done: done}
	if s.waiters = append(s.waiters, w); !until.IsZero() {
		s.timed = append(s.timed, w)
	}
	return true
}

// AwaitDeadline keeps done until the deadline, or the saver's close, for a wait
// that no one cut ends.
func (s *Saver) AwaitDeadline(until time.Time, done func(error)) *Waiter {
	s.Await(never, until, done)
	return s.waiters[len(s.waiters)-1]
}

const never = ^cuts.Number(0)

// Cancel keeps a waiter from being returned, and reports false if it has been.
func (w *Waiter) Cancel() bool {
	returned := w.returned
	w.returned = true
	return !returned
}

// Behind reports whether a cut is wanted or in flight.
func (s *Saver) Behind() bool { return max(s.wanted, s.taken) > s.stored }

// Overdue returns the waiters whose deadlines have passed.
func (s *Saver) Overdue(now time.Time) (overdue []*Waiter) {
	waiting := len(s.timed)
	for ; len(s.timed) > 0 && (s.timed[0].returned || !now.Before(s.timed[0].until)); s.timed = s.timed[1:] {
		if w := s.timed[0]; !w.returned {
			w.returned, overdue = true, append(overdue, w)
		}
		s.timed[0] = nil
	}
	if len(s.timed) < waiting {
		s.waiters = slices.DeleteFunc(s.waiters, func(w *Waiter) bool { return w.returned })
	}
	return overdue
}

func (s *Saver) release(through cuts.Number) (done []*Waiter) {
	s.waiters = slices.DeleteFunc(s.waiters, func(w *Waiter) bool {
		if w.Cut <= through && !w.returned {
			w.returned, done = true, append(done, w)
		}
		return w.returned
	})
	return done
}

// Clean reports whether no change has been noted since the last cut.
func (s *Saver) Clean() bool { return s.dirtySince.IsZero() }

// NoteChange starts the time to an automatic save.
func (s *Saver) NoteChange(now time.Time) {
	if s.dirtySince = now; s.oldestChange.IsZero() {
		s.oldestChange = now
	}
}

// Due reports whether to take a cut now.
func (s *Saver) Due(p Policy, now time.Time) bool {
	switch s.phase {
	case Idle:
		return s.wanted > s.taken || deadline.Passed(s.nextByPolicy(p), now)
	case Rewriting:
		return !now.Before(s.rewriteAt)
	default:
		return false
	}
}

func (s *Saver) nextByPolicy(p Policy) time.Time {
	return deadline.Earliest(deadline.After(s.dirtySince, p.Auto), deadline.After(s.savedAt, p.Refresh))
}

// NextDeadline is when the saver next needs attention that nothing else will bring, or zero.
func (s *Saver) NextDeadline(p Policy, now time.Time) time.Time {
	switch {
	case s.phase != Idle || len(s.timed) > 0:
		return now
	case len(s.unsettled) > 0:
		return deadline.Earliest(s.nextByPolicy(p), s.unsettled[len(s.unsettled)-1].At.Add(settleTime))
	default:
		return s.nextByPolicy(p)
	}
}

// Begin takes the next cut. [Saver.Written], [Saver.Lost] or [Saver.Close] follows.
func (s *Saver) Begin(last bool, now time.Time) Cut {
	s.taken++
	s.flying = Cut{cuts.Cut{Number: s.taken, Whole: s.phase == Rewriting}, now, last}
	s.phase, s.dirtySince = Writing, time.Time{}
	return s.flying
}

// Written says that the cut in flight is stored, and returns those who waited for it.
func (s *Saver) Written() []*Waiter {
	s.phase, s.stored, s.savedAt, s.oldestChange = Idle, s.taken, s.flying.At, s.dirtySince
	if s.kept, s.unsettled = s.stored, append(s.unsettled, s.flying); s.flying.Last {
		return s.Close()
	}
	return s.release(s.stored)
}

// Lost says that the store refused the cut in flight, as it lacks earlier ones.
func (s *Saver) Lost(now time.Time) {
	if s.phase = Rewriting; s.flying.Whole {
		s.rewriteAt = now.Add(rewritePause)
	}
}

// Settle returns the latest cut that is settled, and reports whether that is a newer one.
func (s *Saver) Settle(now time.Time) (settled cuts.Number, moved bool) {
	for s.phase == Idle && len(s.unsettled) > 0 && now.Sub(s.unsettled[0].At) >= settleTime {
		s.settled, s.unsettled, moved = s.unsettled[0].Number, s.unsettled[1:], true
	}
	if moved {
		s.forget(s.settled)
	}
	return s.settled, moved
}

// Lend keeps an idle saver from writing until [Saver.Return].
func (s *Saver) Lend() { s.phase = Writing }

// Return undoes [Saver.Lend].
func (s *Saver) Return() {
	if s.phase == Writing {
		s.phase = Idle
	}
}

// Close ends all writing, and returns those who still wait.
func (s *Saver) Close() []*Waiter {
	s.phase = Closed
	return s.release(never)
}

// Times are when the last stored cut was taken, and when the oldest change that
// the store lacks was made. Either may be zero.
func (s *Saver) Times() (savedAt, oldestChange time.Time) { return s.savedAt, s.oldestChange }
