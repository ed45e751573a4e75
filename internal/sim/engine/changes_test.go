package engine_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

// shelf is a model of one world's or one profile's stored rows.
type shelf map[string]string

func (s shelf) apply(t *rapid.T, records []engine.Record) shelf {
	for _, row := range engine.StoreAll(records) {
		switch {
		case row.Value != nil:
			s[row.Key] = fmt.Sprint(row.Owner, row.Grants, string(row.Value))
		case s[row.Key] == "":
			t.Fatalf("a deletion of %q, which was never stored", row.Key)
		default:
			delete(s, row.Key)
		}
	}
	return s
}

func TestOnlyASavedCountdownMakesTimeWorthSaving(t *testing.T) {
	w := start(t, inProcess(t, "p", func(w *framework.World) {
		beat, fuse := framework.NewUnsavedTimer[int](w, "beat", nil), framework.NewTimer[int](w, "fuse", nil)
		w.OnReady(func() { beat.Every("beat", 2*time.Second/tickRate, 0) })
		framework.HandleAction(w, "light", func(_ framework.Call, ticks int) error {
			fuse.After("fuse", time.Duration(ticks)*time.Second/tickRate, 0)
			return nil
		}, framework.ByAdmin)
	}))
	expect := func(when string, want bool) {
		t.Helper()
		w.TakeChanges()
		if w.steps(4, true); w.Unsaved() != want {
			t.Errorf("%s, unsaved is %v", when, !want)
		}
	}
	expect("with an unsaved timer alone", false)
	w.call("p.light", 100)
	w.call("p.light", 10)
	w.steps(1, true)
	expect("while a saved timer runs", true)
	w.steps(10, true)
	expect("after it has fired", false)
}

func TestTakenChangesKeepAStoreEqualToTheTables(t *testing.T) {
	type item struct{ N int }
	var edit func(tables map[bool]*framework.Table[item])
	plugin := inProcess(t, "p", func(w *framework.World) {
		tables := map[bool]*framework.Table[item]{
			false: framework.NewTable[item](w, "world", framework.Saved),
			true:  framework.NewTable[item](w, "profile", framework.Profile, framework.Everyone),
		}
		framework.Handle(w, "edit", func(framework.Call, int) (int, error) { edit(tables); return 0, nil }, framework.ByAdmin)
	})
	tb := t
	testkit.Check(t, func(t *rapid.T) {
		w, store := start(tb, plugin), map[string]shelf{"": {}, "ann": {}, "bob": {}}
		w.Join(step.Member{User: "ann"})
		w.Join(step.Member{User: "bob"})
		held := func(user string) shelf {
			rows := shelf{}
			for _, r := range w.Rows(func(t *engine.Table) bool { return t.InProfile() == (user != "") }) {
				if user == "" || r.Owner == user {
					rows.apply(t, []engine.Record{r})
				}
			}
			return rows
		}
		for n := 1; n <= 50; n++ {
			key, user := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "key"), rapid.SampledFrom([]string{"ann", "bob"}).Draw(t, "user")
			action, profile := rapid.IntRange(0, 4).Draw(t, "action"), rapid.Bool().Draw(t, "profile")
			if profile {
				key = user + "/" + key
			}
			edit = func(tables map[bool]*framework.Table[item]) {
				if action == 1 || action == 2 {
					tables[profile].Delete(key)
				}
				if action < 2 {
					tables[profile].SetOwned(key, user, item{n % 2})
				} else {
					tables[profile].Grant(key, user)
				}
			}
			switch {
			case action < 4:
				w.call("p.edit", n)
				if w.steps(1, false); !w.Unsaved() && !maps.Equal(store[""], held("")) {
					t.Fatal("a change does not count as unsaved")
				}
				continue
			case profile:
				store[user].apply(t, w.TakeProfileChanges(user))
			default:
				user = ""
				store[user].apply(t, w.TakeChanges().Rows)
			}
			if !maps.Equal(store[user], held(user)) {
				t.Fatalf("the store of %q has %v, and the tables %v", user, store[user], held(user))
			}
		}
		want := held("ann")
		w.Leave("ann")
		if w.steps(1, false); !maps.Equal(shelf{}.apply(t, w.left[0].Profile), want) || len(held("ann")) > 0 {
			t.Fatalf("after leaving, the profile is %v, want %v; the tables have %v", w.left[0].Profile, want, held("ann"))
		}
	})
}
