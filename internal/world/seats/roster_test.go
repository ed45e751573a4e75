package seats

import (
	"fmt"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/world/cuts"
)

var now = time.Unix(1000, 0)

func sit(r *Roster, user string) *Seat { return r.Sit(step.Member{User: user}) }

func TestAReservationKeepsASeatUntilItLapses(t *testing.T) {
	r := NewRoster(2)
	sit(r, "ann")
	testkit.Prints(t, "reservations for bob and cat", []bool{r.Reserve("bob", Matched, now), r.Reserve("cat", Transferred, now)}, "[true false]")
	testkit.Prints(t, "cat sits", sit(r, "cat") != nil, "false")
	testkit.Prints(t, "lapsed in time, and after", []any{r.Lapse(now.Add(ReservationTime)), r.Lapse(now.Add(2 * ReservationTime))}, "[[] [bob]]")
	testkit.Prints(t, "cat sits then", sit(r, "cat") != nil, "true")
}

func TestATentativeReservationTurnsAwayOnlyMatches(t *testing.T) {
	r := NewRoster(1)
	r.Reserve("eve", Tentative, now)
	testkit.Prints(t, "another match", r.Reserve("bob", Matched, now), "false")
	testkit.Prints(t, "ann and eve sit", []bool{sit(r, "ann") != nil, sit(r, "eve") != nil}, "[true false]")
}

func TestASeatIsOpenToOthersOnceItsUserIsLeaving(t *testing.T) {
	r := NewRoster(1)
	ann := sit(r, "ann")
	ann.Phase, ann.GraceUntil = Playing, now
	r.RenewGrace(now.Add(time.Second))
	testkit.Prints(t, "overdue now and later", []bool{ann.Overdue(now), ann.Overdue(now.Add(time.Second))}, "[false true]")
	testkit.Prints(t, "vacated twice", []bool{r.Vacate(ann) == Playing, r.Vacate(ann) == Leaving}, "[true true]")
	testkit.Prints(t, "bob sits", sit(r, "bob") != nil, "true")
	testkit.Prints(t, "freed twice", []bool{r.Free(ann), r.Free(ann)}, "[true false]")
	<-ann.Gone
	testkit.Prints(t, "players and seats", []int{r.Players(), len(r.All())}, "[1 1]")
}

func TestADepartedProfileIsWrittenAgainUntilItIsSettled(t *testing.T) {
	r := NewRoster(4)
	cut := func(n cuts.Number, whole bool) (written []string) {
		unchanged := func(string, bool) ([]engine.Record, []step.StoredRow) { return nil, nil }
		for _, p := range r.Cut(cuts.Cut{Number: n, Whole: whole}, false, unchanged) {
			written = append(written, fmt.Sprintf("%s release=%v released=%v", p.User, p.Release, p.Released))
		}
		return written
	}
	ann, bob := sit(r, "ann"), sit(r, "bob")
	ann.Hold(&archive.Hold{}, false)
	bob.Hold(&archive.Hold{}, false)
	r.Vacate(ann)
	r.Depart(ann, nil, nil)
	testkit.Prints(t, "her leave", cut(1, false), "[ann release=true released=false]")
	testkit.Prints(t, "a rewrite in its place", cut(2, true), "[bob release=false released=false ann release=true released=false]")
	r.Forget(0, 2)
	r.Free(ann)
	testkit.Prints(t, "the next cut", cut(3, false), "[]")
	testkit.Prints(t, "a later rewrite", cut(4, true), "[bob release=false released=false ann release=true released=true]")
	r.Forget(2, 4)
	testkit.Prints(t, "one after it is settled", cut(5, true), "[bob release=false released=false]")
}
