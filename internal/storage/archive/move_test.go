package archive

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/faulty"
	"github.com/gameserver/gameserver/store"
)

func TestAMoveThatIsCutShortAndRepeatedKeepsEveryRecord(t *testing.T) {
	ctx, s, at := t.Context(), faulty.New(memstore.New()), time.Unix(1000, 0)
	a, move := New(s), Move{"old", "new"}
	running := expiring(t, a, WorldID{"old", "a"}, at)
	testkit.OK(t, importSlot(ctx, a, WorldID{"old", "b"}, "extra", &Save{Rows: []Row{row("b", "2")}}))
	expiring(t, a, WorldID{"older", "a"}, at.Add(time.Hour))
	testkit.OK(t, a.writeRecords(ctx, WorldID{"old", "damaged"}.slot(DefaultSlot), records{"t/a": []byte("junk")}))
	contents := func(rename *strings.Replacer) map[string][]store.Entry {
		all := map[string][]store.Entry{}
		for _, space := range testkit.Must(s.Spaces(ctx, store.Range{})) {
			all[rename.Replace(space)] = testkit.Must(s.Read(ctx, space, store.Range{}))
		}
		delete(all, expirySpace)
		return all
	}
	want := contents(strings.NewReplacer("/old/", "/new/"))

	cut := errors.New("cut")
	for _, fault := range []func(error){s.Fail, s.LoseReplies} {
		_, err := a.MoveWorlds(ctx, move, func(Tally) { fault(cut) })
		testkit.Equal(t, errors.Is(err, cut), true)
		s.Heal()
		testkit.Equal(t, testkit.Must(a.UnfinishedMoves(ctx)), []Move{move})
	}
	testkit.Must(a.MoveWorlds(ctx, move, nil))
	testkit.Equal(t, testkit.Must(a.UnfinishedMoves(ctx)), nil)
	testkit.Equal(t, errors.Is(running.Commit(ctx, saving(2)), ErrFenced), true)
	testkit.Equal(t, contents(strings.NewReplacer()), want)
	testkit.Equal(t, testkit.Must(a.Sweep(ctx, at.Add(time.Hour+1), sweeper(a, time.Hour))), []WorldID{{"new", "a"}})
}

func TestAMoveOverwritesNothing(t *testing.T) {
	ctx, a := t.Context(), New(memstore.New())
	worlds := []WorldID{{"new", "b"}, {"old", "a"}, {"old", "b"}}
	for _, id := range worlds {
		expiring(t, a, id, time.Now())
	}
	for move, want := range map[Move]error{{"old", "new"}: ErrExists, {"typo", "other"}: ErrNotFound} {
		_, err := a.MoveWorlds(ctx, move, nil)
		testkit.Equal(t, errors.Is(err, want), true)
	}
	testkit.Equal(t, savedWorlds(ctx, a), worlds)
	testkit.Equal(t, testkit.Must(a.UnfinishedMoves(ctx)), nil)
}
