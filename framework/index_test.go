package framework_test

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

func keysOf[T any](rows iter.Seq2[string, T]) (keys []string) {
	for key := range rows {
		keys = append(keys, key)
	}
	return keys
}

// indexed is a plugin whose table has an index of the rows with a positive number.
type indexed[T any] struct {
	script
	number func(T) int
	rows   *framework.Table[T]
	index  *framework.Index[T, int]
}

func (p *indexed[T]) start(t *testing.T, options ...framework.TableOption) *worldtest.World {
	return worldtest.New(t, plugin("p", func(w *framework.World) {
		p.rows = framework.NewTable[T](w, "rows", options...)
		p.index = framework.NewIndex(p.rows, func(_ string, row T) (int, bool) { return p.number(row), p.number(row) > 0 }, cmp.Compare)
		p.declare(w)
	}))
}

// check compares every way to read the index with a sorted slice.
func (p *indexed[T]) check(t *testing.T, value int, owner string) {
	numberOf := func(key string) int { row, _ := p.rows.Get(key); return p.number(row) }
	where := func(keys []string, keep func(string) bool) []string {
		return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !keep(key) })
	}
	all := keysOf(p.rows.All())
	sorted := where(all, func(key string) bool { return numberOf(key) > 0 })
	slices.SortStableFunc(sorted, func(a, b string) int { return cmp.Compare(numberOf(a), numberOf(b)) })
	below := len(where(sorted, func(key string) bool { return numberOf(key) < value }))
	equal := where(sorted, func(key string) bool { return numberOf(key) == value })
	between := where(sorted, func(key string) bool { return numberOf(key) >= value && numberOf(key) <= value+3 })
	owned := where(all, func(key string) bool { return p.rows.Owner(key) == owner })
	x := p.index
	wantPrinted(t,
		[]any{keysOf(x.All()), x.Len(), x.RankOf(value), keysOf(x.From(below)), keysOf(x.With(value)), x.Count(value)},
		fmt.Sprint([]any{sorted, len(sorted), below, sorted[below:], equal, len(equal)}))
	wantPrinted(t,
		[]any{keysOf(x.Between(value, value+3)), keysOf(p.rows.OwnedBy(owner)), p.rows.CountOwnedBy(owner)},
		fmt.Sprint([]any{between, owned, len(owned)}))
	for _, key := range all {
		want := slices.Index(sorted, key)
		rank, listed := x.Rank(key)
		at, _, _ := x.At(want)
		if listed != (want >= 0) || listed != (at == key) || listed && (rank != want || x.RankAfter(numberOf(key), key) != want+1) {
			t.Errorf("%s has rank %d, %t; want %d, where %q is", key, rank, listed, want, at)
		}
	}
}

func testIndexAgainstASlice[T any](t *testing.T, keep framework.Persistence, rowOf func(int) T, number func(T) int) {
	random := rand.New(rand.NewPCG(1, 2))
	p := &indexed[T]{number: number}
	w := p.start(t, keep)
	users := []string{"ann", "bob", "cy"}
	players := []*worldtest.Player{w.Join("ann"), w.Join("bob"), w.Join("cy")}
	check := func() { p.check(t, random.IntN(20), users[random.IntN(3)]) }
	write := func() {
		user := users[random.IntN(3)]
		key := fmt.Sprint(user, random.IntN(60))
		if keep == framework.Saved {
			user = users[random.IntN(3)]
		}
		switch n := random.IntN(8); {
		case n < 2:
			p.rows.Delete(key)
		case n == 2 && keep == framework.Saved:
			p.rows.Disown(key)
		default:
			p.rows.SetOwned(key, user, rowOf(random.IntN(20)))
		}
	}
	for turn := 0; turn < 150 && !t.Failed(); turn++ {
		switch random.IntN(12) {
		case 0:
			w.Crash()
		case 1:
			restart(t, w)
		case 2, 3:
			i := random.IntN(3)
			players[i].Leave()
			p.run(w, check)
			players[i] = w.Join(users[i])
		}
		p.next = func() error {
			for range random.IntN(30) {
				write()
			}
			if check(); turn%3 == 0 {
				return framework.Errorf("undone", "take it back")
			}
			return nil
		}
		if _, err := worldtest.Call[none](w, "p.run", nil); err != nil && worldtest.Code(err) != "undone" {
			t.Fatal(err)
		}
		p.run(w, check)
	}
}

func TestAnIndexAgreesWithASortedSlice(t *testing.T) {
	type list struct{ N []int }
	for _, keep := range []framework.Persistence{framework.Saved, framework.Profile} {
		testIndexAgainstASlice(t, keep, func(n int) count { return count{n} }, func(c count) int { return c.N })
		testIndexAgainstASlice(t, keep, func(n int) list { return list{make([]int, n)} }, func(l list) int { return len(l.N) })
	}
}

func TestALoopOverAnIndexMayWriteAndVisitsNoRowTwice(t *testing.T) {
	var seen trace
	p := &indexed[count]{number: func(c count) int { return c.N }}
	p.run(p.start(t), func() {
		for i, key := range []string{"d", "c", "b", "a"} {
			p.rows.Set(key, count{i + 1})
		}
		for key, row := range p.index.All() {
			seen.add(key, row.N)
			p.rows.Set(key, count{row.N + 10})
			p.rows.Set(key+"2", count{row.N + 1})
			p.rows.Delete("b")
		}
		seen.add(keysOf(p.index.All()))
	})
	seen.want(t, "d 1", "c 2", "a 4", "[d2 c2 a2 d c a]")
}

func TestAnIndexWhoseValueIsNotOfTheRowAlonePanics(t *testing.T) {
	sign := 1
	p := &indexed[count]{number: func(c count) int { return 10 + sign*c.N }}
	w := p.start(t)
	p.run(w, func() { p.rows.Set("a", count{1}); p.rows.Set("b", count{2}) })
	var cause any
	p.run(w, func() {
		defer func() { cause = recover() }()
		sign = -1
		p.rows.Delete("b")
	})
	testkit.ErrorSays(t, fmt.Errorf("%v", cause), `table p.rows: an index lost the row "b"`)
}
