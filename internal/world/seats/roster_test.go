package seats

import (
	"fmt"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world/cuts"
)

var now = time.Unix(1000, 0)

func want(t *testing.T, what string, got any, printed string) {
	t.Helper()
	if fmt.Sprint(got) != printed {
		t.Fatalf("%s: got %v, want %s", what, got, printed)
	}
}

func sit(r *Roster, user string) *Seat { return r.Sit(step.Member{User: user}) }

func TestAReservationKeepsASeatUntilItLapses(t *testing.T) {
	r := NewRoster(2)
	sit(r, "ann")
	want(t, "reservations for bob and cat", []bool{r.Reserve("bob", Matched, now), r.Reserve("cat", Transferred, now)}, "[true false]")
	want(t, "cat sits", sit(r, "cat") != nil, "false")
	want(t, "lapsed in time, and after", []any{r.Lapse(now.Add(ReservationTime)), r.Lapse(now.Add(2 * ReservationTime))}, "[[] [bob]]")
	want(t, "cat sits then", sit(r, "cat") != nil, "true")
}

func TestATentativeReservationTurnsAwayOnlyMatches(t *testing.T) {
	r := NewRoster(1)
	r.Reserve("eve", Tentative, now)
	want(t, "another match", r.Reserve("bob", Matched, now), "false")
	want(t, "ann and eve sit", []bool{sit(r, "ann") != nil, sit(r, "eve") != nil}, "[true false]")
}

func TestASeatIsOpenToOthersOnceItsUserIsLeaving(t *testing.T) {
	r := NewRoster(1)
	ann := sit(r, "ann")
	ann.Phase, ann.GraceUntil = Playing, now
	r.RenewGrace(now.Add(time.Second))
	want(t, "overdue now and later", []bool{ann.Overdue(now), ann.Overdue(now.Add(time.Second))}, "[false true]")
	want(t, "vacated twice", []bool{r.Vacate(ann) == Playing, r.Vacate(ann) == Leaving}, "[true true]")
	want(t, "bob sits", sit(r, "bob") != nil, "true")
	want(t, "freed twice", []bool{r.Free(ann), r.Free(ann)}, "[true false]")
	<-ann.Gone
	want(t, "players and seats", []int{r.Players(), len(r.All())}, "[1 1]")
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
	want(t, "her leave", cut(1, false), "[ann release=true released=false]")
	want(t, "a rewrite in its place", cut(2, true), "[bob release=false released=false ann release=true released=false]")
	r.Forget(0, 2)
	r.Free(ann)
	want(t, "the next cut", cut(3, false), "[]")
	want(t, "a later rewrite", cut(4, true), "[bob release=false released=false ann release=true released=true]")
	r.Forget(2, 4)
	want(t, "one after it is settled", cut(5, true), "[bob release=false released=false]")
}
