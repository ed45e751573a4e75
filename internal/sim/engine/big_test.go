package engine_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/sim/launch"
	rowshelf "github.com/gameserver/gameserver/internal/sim/shelf"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

type cell struct{ N int }

// land is a plugin that runs a test's code as a command, and a second that reads its table.
type land struct {
	*engine.Engine
	cells *framework.Table[cell]
	byN   *framework.Index[cell, int]
	seen  *framework.Reader[cell]
	next  func() error
}

func newLand(shelveAt int) *land {
	l := new(land)
	var plugins []step.Plugin
	for _, p := range []framework.Plugin{
		{Name: "land", Version: "1", Setup: func(w *framework.World) error {
			l.cells = framework.NewTable[cell](w, "cells", framework.Saved)
			l.byN = framework.NewIndex(l.cells, func(_ string, c cell) (int, bool) { return c.N, true }, cmp.Compare)
			framework.HandleAction(w, "run", func(framework.Call, struct{}) error { return l.next() }, framework.ByAdmin)
			return nil
		}},
		{Name: "reader", Version: "1", Setup: func(w *framework.World) error {
			l.seen = framework.Read[cell](w, "land.cells")
			return nil
		}},
	} {
		plugins = append(plugins, testkit.Must(launch.InProcess(p, guest.Env{Logger: slog.Default(), ShelveAt: shelveAt})))
	}
	l.Engine = engine.New(testkit.Must(engine.Link(plugins)), step.World{TickRate: tickRate}, engine.Image{})
	testkit.Must(l.Build())
	return l
}

func (l *land) run(t *testing.T, do func() error) {
	t.Helper()
	l.next = do
	l.Invoke(step.Item{Name: "land.run", Caller: step.ByAdmin, Origin: &step.Origin{}})
	if out := l.Step(true); len(out.Incidents) > 0 {
		t.Fatal(out.Incidents[0].Message, out.Incidents[0].Fault)
	}
	l.Tables.Commit(l.Tick(), true)
}

func TestShelvedTablesFollowAMap(t *testing.T) {
	l, random, model := newLand(8), rand.New(rand.NewPCG(1, 2)), map[string]cell{}
	for turn := range 600 {
		next := maps.Clone(model)
		l.run(t, func() error {
			for range random.IntN(1 + turn%3*10) {
				if key := strconv.Itoa(random.IntN(200)); random.IntN(5) < turn/100%2*3+1 {
					l.cells.Delete(key)
					delete(next, key)
				} else {
					next[key] = cell{random.IntN(9)}
					l.cells.SetOwned(key, "ann"[:next[key].N%2], next[key])
				}
			}
			if turn%7 == 0 {
				return framework.Errorf("undone", "take it back")
			}
			model = next
			return nil
		})
		if turn%50 == 0 {
			l.LosePlugins()
			l.Step(false)
		}
		if turn%4 != 0 {
			continue
		}
		keys := slices.Sorted(maps.Keys(model))
		var inOrder, ranked []string
		for key := range l.cells.All() {
			inOrder = append(inOrder, key)
		}
		for key, c := range l.byN.All() {
			if got, _ := l.cells.Get(key); got != c || first(l.byN.Rank(key)) != len(ranked) {
				t.Fatalf("turn %d: the index has %s as %v at %d", turn, key, c, len(ranked))
			}
			ranked = append(ranked, key)
		}
		byN := slices.SortedStableFunc(slices.Values(keys), func(a, b string) int { return model[a].N - model[b].N })
		if !slices.Equal(inOrder, keys) || !slices.Equal(ranked, byN) || !maps.Equal(maps.Collect(l.seen.All()), model) || l.cells.Len() != len(model) {
			t.Fatalf("turn %d: got %v and %v, want %v", turn, inOrder, ranked, model)
		}
	}
}

func first[A, B any](a A, _ B) A { return a }

func TestABigTableIsSavedLoadedReloadedErasedAndPaged(t *testing.T) {
	const count = rowshelf.Big + 1000
	l, stored := newLand(0), map[string]string{}
	apply := func(to map[string]string, image engine.Image) map[string]string {
		for row := range image.EachStored {
			if to[row.Key] = row.Owner + string(row.Value); row.Value == nil {
				delete(to, row.Key)
			}
		}
		return to
	}
	save := func(want int) {
		t.Helper()
		changes := l.TakeChanges()
		if got := len(changes.StoredRows()); got != want || l.Unsaved() {
			t.Fatalf("a save has %d rows, want %d", got, want)
		}
		if !maps.Equal(apply(stored, changes), apply(map[string]string{}, l.Image(false))) {
			t.Fatal("the saves do not add up to the world")
		}
	}
	l.run(t, func() error {
		for i := range count {
			l.cells.SetOwned(strconv.Itoa(i), fmt.Sprint("user", i%1000), cell{i})
		}
		return nil
	})
	l.run(t, func() error { l.cells.Delete("0"); return nil })
	save(count - 1)

	image := l.Image(false)
	l.Engine = engine.New(l.Plan, step.World{TickRate: tickRate}, testkit.Must(l.Plan.Load(t.Context(), []byte("{}"), image.StoredRows(), nil)))
	l.Engine = testkit.Must(l.Rebuild(t.Context(), l.Plan))
	testkit.Must(l.Build())
	l.run(t, func() error {
		l.cells.Delete("1")
		l.cells.Update("2", func(c *cell) { c.N = -c.N })
		return nil
	})
	save(2)
	for l.Erase("user999"); l.Erasing("user999"); {
		l.Step(false)
	}
	save(count / 1000)

	var paged []string
	for after := ""; ; after = paged[len(paged)-1] {
		page := engine.PageOf(l.Engine, l.Plan.Tables[0], after, 3000)
		for _, r := range page {
			paged = append(paged, r.Key)
		}
		if len(page) < 3000 {
			break
		}
	}
	if !slices.Equal(paged, slices.Sorted(maps.Keys(stored))) || stored["2"] != `user2{"N":-2}` {
		t.Errorf("the pages have %d of %d rows, and one is %s", len(paged), len(stored), stored["2"])
	}
}
