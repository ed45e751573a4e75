package archive

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/store"
)

func sweeper(a *Archive, retain time.Duration, running ...WorldID) Sweeper {
	return Sweeper{
		Retain: func(string) time.Duration { return retain },
		Log:    slog.New(slog.DiscardHandler),
		Hold: func(ctx context.Context, id WorldID, do func(context.Context, *World, bool) error) error {
			if slices.Contains(running, id) {
				return do(ctx, nil, true)
			}
			return do(ctx, testkit.Must(a.OpenWorld(ctx, id)), false)
		},
	}
}

// expiring saves a world at a time, to be kept for an hour.
func expiring(t *testing.T, a *Archive, id WorldID, at time.Time) *World {
	w, c := testkit.Must(a.OpenWorld(t.Context(), id)), saving(1, row("a", "1"))
	c.Ledger, c.At, c.Expires = []Row{row("key", "1")}, at, at.Add(time.Hour)
	testkit.OK(t, w.Commit(t.Context(), c))
	return w
}

func TestSweepDeletesOnlyWorldsLeftToExpire(t *testing.T) {
	ctx, a, at := t.Context(), New(memstore.New()), time.Unix(1000, 0)
	left, crashed, running, renewed := WorldID{"k", "gone"}, WorldID{"k", "gone-in-a-crash"}, WorldID{"k", "running"}, WorldID{"k", "renewed"}
	worlds := map[WorldID]*World{}
	for _, id := range []WorldID{left, crashed, running, renewed} {
		worlds[id] = expiring(t, a, id, at)
	}
	testkit.Must(a.OpenWorld(ctx, crashed))
	var log bytes.Buffer
	s := sweeper(a, time.Hour, running)
	hold := s.Hold
	s.Log = slog.New(slog.NewTextHandler(&log, nil))
	s.Hold = func(ctx context.Context, id WorldID, do func(context.Context, *World, bool) error) error {
		if id == renewed { // after the sweep has read its list
			expiring(t, a, id, at.Add(time.Minute))
		}
		return hold(ctx, id, do)
	}

	testkit.Equal(t, testkit.Must(a.Sweep(ctx, at.Add(time.Hour), s)), nil)
	testkit.Equal(t, testkit.Must(a.Sweep(ctx, at.Add(time.Hour+1), s)), []WorldID{left, crashed})
	testkit.Equal(t, savedWorlds(ctx, a), []WorldID{renewed, running})
	testkit.Equal(t, strings.Count(log.String(), "world=k/gone"), 2)
	for _, space := range testkit.Must(a.store.Spaces(ctx, store.Range{})) {
		testkit.Equal(t, strings.Contains(space, "gone"), false)
	}
	testkit.OK(t, worlds[running].Commit(ctx, saving(2)))
}

func TestALongerRetainCoversWorldsThatHaveStopped(t *testing.T) {
	ctx, a, at := t.Context(), New(memstore.New()), time.Unix(1000, 0)
	expiring(t, a, arena, at)
	testkit.Equal(t, testkit.Must(a.Sweep(ctx, at.Add(3*time.Hour), sweeper(a, 3*time.Hour))), nil)
	testkit.Equal(t, testkit.Must(a.Sweep(ctx, at.AddDate(1000, 0, 0), sweeper(a, 1<<63-1))), nil)
	testkit.Equal(t, testkit.Must(a.Sweep(ctx, at.Add(4*time.Hour), sweeper(a, 3*time.Hour))), []WorldID{arena})
}

func TestARestoredBackupIsKeptForItsRetain(t *testing.T) {
	ctx, old := t.Context(), New(memstore.New())
	expiring(t, old, arena, time.Unix(1000, 0))
	a := imported(t, memstore.New(), exported(t, old, ExportOptions{}))
	testkit.Equal(t, testkit.Must(a.Sweep(ctx, time.Now(), sweeper(a, time.Hour))), nil)
	testkit.Equal(t, testkit.Must(a.Sweep(ctx, time.Now().Add(2*time.Hour), sweeper(a, time.Hour))), []WorldID{arena})
}

// skewed is a store as seen from a machine whose clock is behind by skew.
type skewed struct {
	store.Store
	skew time.Duration
}

func (s skewed) Status() store.Status { return store.Status{Skew: s.skew} }

func TestExpiryGoesByTheStoresClock(t *testing.T) {
	ctx, s, now := t.Context(), memstore.New(), time.Now()
	slow, fast := New(skewed{s, 2 * time.Hour}), New(skewed{s, -2 * time.Hour})
	expiring(t, slow, arena, now.Add(-2*time.Hour))
	testkit.Equal(t, testkit.Must(fast.Sweep(ctx, now.Add(3*time.Hour), sweeper(fast, time.Hour))), nil)
	testkit.Equal(t, testkit.Must(fast.Sweep(ctx, now.Add(3*time.Hour+1), sweeper(fast, time.Hour))), []WorldID{arena})
}

func TestNothingIsDeletedByAClockThatHasJustJumped(t *testing.T) {
	a, now := New(memstore.New()), time.Now()
	expiring(t, a, arena, now.Add(-2*time.Hour))
	a.clock.origin = a.clock.origin.Add(-2 * time.Hour)
	testkit.Equal(t, testkit.Must(a.Sweep(t.Context(), now, sweeper(a, time.Hour))), nil)
}

func TestAJumpIsBelievedAfterADay(t *testing.T) {
	c := newClockWatch()
	start := c.origin
	for _, step := range []struct{ uptime, wrongBy, want time.Duration }{
		{time.Hour, time.Second, 0},
		{2 * time.Hour, time.Second + time.Hour, time.Hour},
		{3 * time.Hour, 0, 0},
		{30 * time.Hour, time.Hour, time.Hour},
		{50 * time.Hour, 5 * time.Hour, 5 * time.Hour},
		{73 * time.Hour, 5 * time.Hour, 5 * time.Hour},
		{74 * time.Hour, 5 * time.Hour, 0},
	} {
		testkit.Equal(t, c.jump(start.Add(step.uptime+step.wrongBy), step.uptime), step.want)
	}
}

func TestSweepAndListingGoThroughEveryPage(t *testing.T) {
	ctx, a, at := t.Context(), New(memstore.New()), time.Unix(1000, 0)
	for i := range sweepPage + 1 {
		expiring(t, a, WorldID{[]string{"a", "a-b"}[i%2], "ö/" + strconv.Itoa(i)}, at)
	}
	for kind, want := range map[string]int{"": sweepPage + 1, "a-b": sweepPage / 2, "b": 0} {
		seen, count := map[WorldID]bool{}, 0
		for page := testkit.Must(a.WorldsAfter(ctx, kind, WorldID{}, 7)); len(page) > 0; page = testkit.Must(a.WorldsAfter(ctx, kind, page[len(page)-1], 7)) {
			testkit.Equal(t, len(page) <= 7, true)
			for _, id := range page {
				seen[id], count = true, count+1
			}
		}
		testkit.Equal(t, []int{len(seen), count}, []int{want, want})
	}
	testkit.Equal(t, len(testkit.Must(a.Sweep(ctx, at.Add(2*time.Hour), sweeper(a, time.Hour)))), sweepPage+1)
}
