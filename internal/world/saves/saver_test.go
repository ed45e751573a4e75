package saves

import (
	"fmt"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/testkit"
)

var start = time.Unix(1000, 0)

func at(d time.Duration) time.Time { return start.Add(d) }

func TestASaveIsDueAfterTheFirstChangeOrWhenWanted(t *testing.T) {
	s, policy := New("default"), Policy{Auto: 3 * time.Second, Refresh: time.Hour}
	s.NoteChange(start)
	testkit.Prints(t, "before and at the delay", []bool{s.Due(policy, at(2*time.Second)), s.Due(policy, at(3*time.Second))}, "[false true]")
	testkit.Prints(t, "in manual mode", s.Due(Policy{}, at(time.Hour)), "false")
	s.Begin(false, at(3*time.Second))
	testkit.Prints(t, "the cuts that cover no change, and one", []any{s.Covering(false), s.Covering(true)}, "[1 2]")
	testkit.Prints(t, "during a write", s.Due(policy, at(time.Minute)), "false")
	s.Written()
	testkit.Prints(t, "after it", s.Due(Policy{}, at(time.Minute)), "true")
	s.Begin(false, at(time.Minute))
	s.Written()
	testkit.Prints(t, "at rest, and for a refresh", []bool{s.Due(policy, at(time.Hour)), s.Due(policy, at(2*time.Hour))}, "[false true]")
}

func TestEachWaiterIsReturnedOnce(t *testing.T) {
	s, told := New("default"), ""
	await := func(name string, deadline time.Time) { s.Await(s.Want(), deadline, func(error) { told += name }) }
	tell := func(waiters []*Waiter) string {
		told = ""
		for _, w := range waiters {
			w.Done(nil)
		}
		return told
	}
	await("a", at(time.Second))
	await("b", at(time.Minute))
	s.Begin(false, start)
	await("c", time.Time{})
	testkit.Prints(t, "overdue", tell(s.Overdue(at(time.Second))), "a")

	s.Lost(start)
	testkit.Prints(t, "the cut after a loss", s.Begin(false, start).Cut, "{2 true}")
	s.Lost(start)
	testkit.Prints(t, "a rewrite that failed, at once and later", []bool{s.Due(Policy{}, start), s.Due(Policy{}, at(time.Second))}, "[false true]")
	s.Begin(false, start)
	await("d", time.Time{})
	s.AwaitDeadline(at(time.Hour), func(error) { told += "e" }).Cancel()
	testkit.Prints(t, "stored", tell(s.Written()), "bc")
	testkit.Prints(t, "overdue later", tell(s.Overdue(at(time.Hour))), "")
	testkit.Prints(t, "a wait for a stored cut", s.Await(1, time.Time{}, nil), "false")
	testkit.Prints(t, "at the close", tell(s.Close()), "d")
}

// cut describes the next cut's slots, and stores it unless the store has lost data.
func cut(s *Saver, changed, lost bool) string {
	changes := s.CutSlots(s.Begin(false, start).Cut, changed)
	var written []string
	for _, image := range changes.Images {
		written = append(written, image.Slot)
	}
	if lost {
		s.Lost(start)
	} else {
		s.Written()
	}
	return fmt.Sprint("write ", written, " clear ", changes.Clear, " skip ", changes.Skip, " whole ", changes.Replace)
}

func TestTheSlotThatWasLeftIsWrittenAgainUntilItIsSettled(t *testing.T) {
	s := New("one")
	s.Switch("two", engine.Image{})
	testkit.Prints(t, "the switch", cut(s, false, false), "write [one] clear [] skip false whole true")
	testkit.Prints(t, "the next cut", cut(s, true, true), "write [] clear [] skip false whole false")
	testkit.Prints(t, "the rewrite", cut(s, false, false), "write [one] clear [] skip false whole true")
	s.Settle(at(settleTime))
	cut(s, true, true)
	testkit.Prints(t, "a rewrite much later", cut(s, false, false), "write [] clear [] skip false whole true")
}

func TestAClearedActiveSlotStaysEmptyUntilAChange(t *testing.T) {
	s := New("one")
	s.Clear("one")
	testkit.Prints(t, "the clear", cut(s, true, false), "write [] clear [one] skip true whole true")
	testkit.Prints(t, "with no change", cut(s, false, false), "write [] clear [] skip true whole true")
	testkit.Prints(t, "with one", cut(s, true, true), "write [] clear [] skip false whole true")
	testkit.Prints(t, "a rewrite", cut(s, false, false), "write [] clear [] skip false whole true")
}

func TestTheOldestUndoSlotMakesWayUnlessItIsActive(t *testing.T) {
	existing := []string{"before-load-", "before-load-007", "before-load-x", "mine"}
	for n := 1; n <= 11; n++ {
		existing = append(existing, fmt.Sprint(undoPrefix, n))
	}
	s := New("before-load-1")
	s.KeepForUndo(engine.Image{}, existing)
	testkit.Prints(t, "the cut", cut(s, false, false), "write [before-load-12] clear [before-load-2] skip false whole false")
}
