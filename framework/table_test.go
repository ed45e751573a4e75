package framework_test

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

// startTable starts a plugin "p" with the table "p.rows".
func startTable[T any](t *testing.T, options ...framework.TableOption) (w *worldtest.World, run func(func(*framework.Table[T]))) {
	var s script
	var rows *framework.Table[T]
	w = worldtest.New(t, plugin("p", func(w *framework.World) {
		rows = framework.NewTable[T](w, "rows", options...)
		s.declare(w)
	}))
	return w, func(do func(*framework.Table[T])) { s.run(w, func() { do(rows) }) }
}

func TestRowsAreNeverAliased(t *testing.T) {
	type bag struct {
		List []int
		Map  map[string]int
		Ptr  *int
	}
	spoil := func(b bag) { b.List[0], b.Map["k"], *b.Ptr = 9, 9, 9 }
	_, run := startTable[bag](t)
	run(func(rows *framework.Table[bag]) {
		given := bag{[]int{1}, map[string]int{"k": 1}, new(1)}
		rows.Set("a", given)
		spoil(given)
		got, _ := rows.Get("a")
		spoil(got)
		for _, row := range rows.All() {
			spoil(row)
		}
		rows.Update("a", func(b *bag) { got = *b })
		spoil(got)
		got, _ = rows.Get("a")
		wantPrinted(t, []any{got.List, got.Map, *got.Ptr}, "[[1] map[k:1] 1]")
	})
}

func TestLoopsGoInKeyOrderAndMayWrite(t *testing.T) {
	var seen trace
	w, run := startTable[count](t)
	run(func(rows *framework.Table[count]) {
		for _, key := range []string{"d", "b", "c", "a"} {
			rows.Set(key, count{})
		}
		for key, row := range rows.All() {
			seen.add(key, row.N)
			rows.Delete("c")
			rows.Update("d", func(d *count) {
				d.N++
				rows.Update("b", func(b *count) { b.N += 10 })
			})
		}
		rows.Set("0", count{})
	})
	seen.want(t, "a 0", "b 10", "d 2")
	w.Crash()
	run(func(rows *framework.Table[count]) {
		for key := range rows.All() {
			seen.add(key)
		}
	})
	seen.want(t, "0", "a", "b", "d")
}

func keysSeenBy(p worldtest.Party, table string) []string {
	return slices.Sorted(maps.Keys(worldtest.Rows[none](p, table)))
}

func TestAudiencesDecideWhoSeesARow(t *testing.T) {
	for audience, want := range map[framework.Audience]string{
		framework.Everyone:  "[[a b] [a b]]",
		framework.Shown:     "[[a b] [a b]]", // no plugin controls it
		framework.OwnerOnly: "[[a] []]",
		framework.Nobody:    "[[] []]",
	} {
		w, run := startTable[count](t, audience)
		run(func(rows *framework.Table[count]) { rows.SetOwned("a", "ann", count{}); rows.Set("b", count{}) })
		wantPrinted(t, [][]string{keysSeenBy(w.Join("ann"), "p.rows"), keysSeenBy(w.Join("bob"), "p.rows")}, want)
	}
}

func TestGrantsAreSavedWithTheirRowAndEndWithIt(t *testing.T) {
	w, run := startTable[count](t, framework.OwnerOnly, framework.Saved)
	run(func(rows *framework.Table[count]) {
		for _, key := range []string{"kept", "revoked", "renewed"} {
			rows.SetOwned(key, "ann", count{})
			rows.Grant(key, "bob")
		}
	})
	run(func(rows *framework.Table[count]) {
		rows.Revoke("revoked", "bob")
		rows.Delete("renewed")
		rows.Set("renewed", count{})
		rows.Disown("kept")
	})
	restart(t, w)
	wantPrinted(t, [][]string{keysSeenBy(w.Join("ann"), "p.rows"), keysSeenBy(w.Join("bob"), "p.rows")}, "[[revoked] [kept]]")
}

func TestShownRowsLastUntilHiddenOrTheViewerLeaves(t *testing.T) {
	var s script
	var sight *framework.Visibility
	w := worldtest.New(t, plugin("p", func(w *framework.World) {
		rows := framework.NewTable[count](w, "rows", framework.Shown)
		w.OnStart(func() { rows.Set("a", count{}); rows.Set("b", count{}) })
		sight = framework.NewVisibility(w, "rows")
		s.declare(w)
	}))
	ann := w.Join("ann")
	s.run(w, func() { sight.Show("a", "ann"); sight.Show("b", "ann"); sight.Hide("a", "ann") })
	wantPrinted(t, keysSeenBy(ann, "p.rows"), "[b]")
	ann.Leave()
	wantPrinted(t, keysSeenBy(w.Join("ann"), "p.rows"), "[]")
}

func TestFieldsCanBePrivateTransientOrRounded(t *testing.T) {
	type row struct {
		X      float64
		Secret int `game:"private"`
		Cache  int `game:"transient"`
	}
	w, run := startTable[row](t, framework.Saved, framework.Precision(0.5, "X"))
	run(func(rows *framework.Table[row]) { rows.Set("a", row{1.3, 2, 3}) })
	w.Crash()
	wantPrinted(t, worldtest.Row[row](w.Join("ann"), "p.rows", "a"), "{1.5 0 3}")
	restart(t, w)
	wantPrinted(t, worldtest.Row[row](w, "p.rows", "a"), "{1.3 2 0}")
}

func TestReadersSeeEarlierPluginsThisTickAndLaterOnesNext(t *testing.T) {
	var seen trace
	reader := func(name string) framework.Plugin {
		return plugin(name, func(w *framework.World) {
			rows := framework.Read[struct{ N float64 }](w, "p.rows")
			rows.OnChange(func(_ string, row struct{ N float64 }, exists bool) { seen.add(name, row.N, exists, "at", w.Tick()) })
		})
	}
	w := worldtest.New(t, reader("before"), plugin("p", func(w *framework.World) {
		type row struct{ N, Unread uint64 }
		rows := framework.NewTable[row](w, "rows")
		w.OnTick(func(time.Duration) {
			if rows.Set("a", row{7, w.Tick()}); w.Tick() >= 3 {
				rows.Delete("a")
			}
		})
	}), reader("after"))
	w.Tick(4)
	seen.want(t, "after 7 true at 1", "before 7 true at 2", "after 7 false at 3", "before 7 false at 4")
}

func TestAReaderIsWokenOnlyByTheNestedFieldsThatItNames(t *testing.T) {
	type item struct{ Wear, Count uint64 }
	type counts struct{ Items []struct{ Count float64 } }
	var seen trace
	w := worldtest.New(t, plugin("p", func(w *framework.World) {
		bags := framework.NewTable[struct{ Items []item }](w, "bags")
		w.OnTick(func(time.Duration) { bags.Set("a", struct{ Items []item }{[]item{{w.Tick(), w.Tick() / 3}}}) })
	}), plugin("quests", func(w *framework.World) {
		framework.Read[counts](w, "p.bags").OnChange(func(_ string, row counts, _ bool) { seen.add(row.Items[0].Count, "at", w.Tick()) })
	}))
	w.Tick(5)
	seen.want(t, "0 at 1", "1 at 3")
}

func TestAProfileIsInTheWorldOnlyWithItsOwner(t *testing.T) {
	w := worldtest.New(t, plugin("p", func(w *framework.World) {
		visits := framework.NewTable[count](w, "visits", framework.Profile, framework.Everyone)
		w.OnLeave(func(p framework.Player) {
			row, _ := visits.Get(p.User)
			visits.SetOwned(p.User, p.User, count{row.N + 1})
		})
		w.OnTick(func(time.Duration) { w.Kick("ann", "") })
	}))
	w.Join("ann").Leave()
	wantPrinted(t, keysSeenBy(w, "p.visits"), "[]")
	w.Join("ann")
	w.Tick(1)
	restart(t, w) // with the leave still on its way
	wantPrinted(t, worldtest.Rows[count](w.Join("ann"), "p.visits"), "map[ann:{2}]")
}

func TestMigrationsRunInOrderOrLeaveTheSaveAlone(t *testing.T) {
	type v2 struct{ Cents int }
	version := func(keep framework.Persistence, migrations ...framework.TableOption) framework.Plugin {
		return plugin("p", func(w *framework.World) {
			framework.NewTable[v2](w, "rows", append(migrations, keep, framework.Everyone)...)
		})
	}
	toCents := framework.Migrate(1, func(old count) (v2, error) { return v2{old.N * 100}, nil })
	addFee := framework.Migrate(2, func(old v2) (v2, error) { return v2{old.Cents - 1}, nil })
	for _, keep := range []framework.Persistence{framework.Saved, framework.Profile} {
		w, run := startTable[count](t, keep, framework.Everyone)
		w.Join("ann")
		run(func(rows *framework.Table[count]) { rows.SetOwned("ann", "ann", count{3}) })
		for want, migration := range map[string]framework.Migration{
			"plugin p: table p.rows: the migration from version 1: no": framework.Migrate(1, func(count) (v2, error) { return v2{}, errors.New("no") }),
			"panic: boom":                      framework.Migrate(1, func(count) (v2, error) { panic("boom") }),
			"none of the fields that were":     framework.Migrate(1, func(old v2) (v2, error) { return old, nil }),
			"no migration from version 1":      addFee,
			`row "ann": field Cents: expected`: framework.Migrate(1, func(count) (any, error) { return map[string]string{"Cents": "x"}, nil }),
		} {
			testkit.ErrorSays(t, w.Restart(version(keep, migration)), want)
		}
		restart(t, w, version(keep, addFee, toCents))
		wantPrinted(t, worldtest.Row[v2](w, "p.rows", "ann"), "{299}")
		if keep == framework.Saved {
			testkit.ErrorSays(t, w.Restart(version(keep)), "saved at version 3, newer")
		}
	}
}

func TestASnapshotSurvivesCrashesRestartsAndNewVersions(t *testing.T) {
	var seen trace
	counter := func(migrations ...framework.Migration) framework.Plugin {
		return plugin("p", func(w *framework.World) {
			n := 0
			framework.Snapshot(w, func() int { return n }, func(saved int) { n = saved }, migrations...)
			w.OnTick(func(time.Duration) { n++ })
			w.OnRestore(func() { seen.add(n) })
		})
	}
	w := worldtest.New(t, counter())
	w.Tick(2)
	w.Crash()
	w.Tick(1)
	restart(t, w)
	restart(t, w, counter(framework.Migrate(1, func(n int) (int, error) { return n * 10, nil })))
	seen.want(t, "2", "3", "30")
}
