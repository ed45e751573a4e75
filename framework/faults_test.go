package framework_test

import (
	"context"
	"errors"
	"maps"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

func TestEverySetupMistakeNamesPluginAndCause(t *testing.T) {
	type W = *framework.World
	table := func(options ...framework.TableOption) func(W) {
		return func(w W) { framework.NewTable[count](w, "rows", options...) }
	}
	nothing := func(framework.Call) error { return nil }
	request := func(w W, command framework.Command[none, none]) {
		framework.NewRequest(w, "r", command, func(none, none, error) {})
	}
	migration := framework.Migrate(1, func(c count) (count, error) { return c, nil })
	other := plugin("other", func(w W) {
		table()(w)
		w.SetSavePolicy(framework.SavePolicy{})
		framework.Handle(w, "ban", func(framework.Call, none) (none, error) { return none{}, nil }, framework.ByAdmin)
	})
	for want, setup := range map[string]func(W){
		"table p.rows: it is declared twice": func(w W) { table()(w); framework.NewTimer(w, "rows", func(string, none) {}) },
		"command p.go: it is declared twice": func(w W) { action(w, "go", nothing); action(w, "go", nothing) },
		`must start with "p."`:               func(w W) { action(w, "other.go", nothing) },
		"letters, digits":                    func(w W) { action(w, "two words", nothing) },
		"field V: an interface":              func(w W) { framework.NewTable[struct{ V any }](w, "rows") },
		"two audiences":                      table(framework.Nobody, framework.Everyone),
		"saved in two places":                table(framework.Saved, framework.Profile),
		`the field "x", which it lacks`:      table(framework.Precision(1, "x")),
		"a precision needs a float":          table(framework.Precision(1, "N")),
		"version 1 is given twice":           table(migration, migration),
		"reading other.row: no plugin":       func(w W) { framework.Read[count](w, "other.row") },
		`it has no field "coins"`:            func(w W) { framework.Read[Purse](w, "other.rows") },
		"declared as framework.Shown":        func(w W) { framework.NewVisibility(w, "other.rows") },
		"calls other.go, which no plugin":    func(w W) { request(w, "other.go") },
		"calls other.ban, which plugins may": func(w W) { request(w, "other.ban") },
		`request "r": the name is empty or`:  func(w W) { request(w, "host.end"); request(w, "host.end") },
		"save policy, and so does other":     func(w W) { w.SetSavePolicy(framework.SavePolicy{}) },
		"not in Setup (use OnStart)":         func(w W) { framework.NewTable[count](w, "rows").Set("a", count{}) },
		"panic: boom":                        func(W) { panic("boom") },
		"that takes a saved table":           table(framework.StoredAs("old")),
		"calls motion.push, which no plugin": func(w W) { framework.Command[none, none]("motion.push").Require(w) },
		"has no exported field": func(w W) {
			framework.HandleAction(w, "go", func(framework.Call, struct{ n int }) error { return nil })
		},
	} {
		err := worldtest.Config{}.Check(t, other, plugin("p", setup))
		testkit.ErrorSays(t, err, "plugin p: ")
		testkit.ErrorSays(t, err, want)
	}
	for want, p := range map[string]framework.Plugin{
		"plugin p: it has no Setup":              {Name: "p"},
		"plugin p: no map":                       {Name: "p", Setup: func(W) error { return errors.New("no map") }},
		"plugin host: the name is taken":         plugin("host", func(W) {}),
		"plugin other: the name is taken":        other,
		"plugin a.b: the plugin's name":          plugin("a.b", func(W) {}),
		"plugin set: config.size: unknown field": plugin("set", func(W) {}),
	} {
		testkit.ErrorSays(t, worldtest.Config{PluginConfigs: map[string]any{"set": map[string]int{"size": 1}}}.Check(t, other, p), want)
	}
}

// fragile counts the runs of each of its hooks, one of which then panics.
func fragile(broken string) framework.Plugin {
	const (
		event framework.Event[none]         = "event"
		call  framework.Command[none, none] = "call"
	)
	return plugin("p", func(w *framework.World) {
		runs := framework.NewTable[count](w, "runs")
		ran := func(hook string) {
			row, _ := runs.Get(hook)
			if runs.Set(hook, count{row.N + 1}); hook == broken {
				panic("boom")
			}
		}
		timer := framework.NewTimer(w, "timer", func(string, none) { ran("timer") })
		job := framework.NewJob(w, "job", func(context.Context, none) (none, error) { return none{}, nil }, func(none, none, error) { ran("job") })
		request := framework.NewRequest(w, "request", call, func(none, none, error) { ran("reply") })
		event.On(w, func(none) { ran("event") })
		action(w, "call", func(framework.Call) error { ran("call"); return nil })
		action(w, "begin", func(framework.Call) error {
			timer.After("k", 0, none{})
			job.Start("k", none{})
			event.Emit(w, none{})
			request.Send(none{}, none{})
			return nil
		})
		w.OnStart(func() { ran("start") })
		w.OnTick(func(time.Duration) { ran("tick") })
		w.OnJoin(func(framework.Player) { ran("join") })
		w.OnDisconnect(func(framework.Player) { ran("disconnect") })
		w.OnReconnect(func(framework.Player) { ran("reconnect") })
		w.OnLeave(func(framework.Player) { ran("leave") })
	})
}

func TestAPanicLosesOnlyItsOwnHook(t *testing.T) {
	hooks := strings.Fields("start join call reply event job timer tick disconnect reconnect leave")
	for _, broken := range hooks {
		t.Run(broken, func(t *testing.T) {
			w := worldtest.Config{AllowCrashes: true}.New(t, fragile(broken))
			ann := w.Join("ann")
			worldtest.Do(ann, "p.begin", nil)
			w.Tick(1)
			ann.Disconnect()
			ann.Reconnect()
			ann.Leave()
			want := map[string]count{}
			for _, hook := range hooks {
				want[hook] = count{1}
			}
			delete(want, broken)
			if got := worldtest.Rows[count](w, "p.runs"); !maps.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
			wantPrinted(t, append(keysSeenBy(w, "p.timer"), keysSeenBy(w, "p.job")...), "[]")
		})
	}
}

func TestAMisusedWorldFailsOnlyThatCommand(t *testing.T) {
	type row struct{ X float64 }
	var s script
	var world *framework.World
	var rows *framework.Table[row]
	w := worldtest.Config{AllowCrashes: true}.New(t, plugin("p", func(w *framework.World) {
		world, rows = w, framework.NewTable[row](w, "rows", framework.Profile, framework.Everyone)
		s.declare(w)
	}))
	ann := w.Join("ann")
	w.Join("first")
	for name, misuse := range map[string]func(){
		"NaN":                func() { rows.SetOwned("ann", "ann", row{math.NaN()}) },
		"no owner":           func() { rows.Set("a", row{}) },
		"an absent owner":    func() { rows.SetOwned("bob", "bob", row{}) },
		"a key for anyone":   func() { rows.SetOwned("sword", "ann", row{}) },
		"a new owner":        func() { rows.SetOwned("ann/first", "first", row{}) },
		"disowned":           func() { rows.Disown("ann/first") },
		"a late declaration": func() { world.OnStart(func() {}) },
		"another's event":    func() { framework.Event[none]("bank.robbed").Broadcast(world, none{}) },
		"data with no JSON":  func() { framework.Event[float64]("e").Broadcast(world, math.Inf(1)) },
	} {
		s.next = func() error { rows.SetOwned("ann/first", "ann", row{}); misuse(); return nil }
		if _, err := worldtest.Call[none](ann, "p.run", nil); worldtest.Code(err) != "plugin_failed" {
			t.Errorf("%s: got %v", name, err)
		}
	}
	s.run(ann, func() { rows.SetOwned("ann/fine", "ann", row{}) })
	wantPrinted(t, keysSeenBy(w, "p.rows"), "[ann/fine]")
}

func TestPanicsOutsideAnItemAreContained(t *testing.T) {
	var seen trace
	w := worldtest.Config{AllowCrashes: true}.New(t, Bank, plugin("p", func(w *framework.World) {
		purses := framework.Read[Purse](w, "bank.purses")
		purses.OnChange(func(string, Purse, bool) { panic("boom") })
		job := framework.NewJob(w, "job", func(context.Context, none) (none, error) { panic("boom") },
			func(_, _ none, err error) { seen.add("job", worldtest.Code(err)) })
		w.OnAdmit(func(p framework.Player) error {
			if p.User == "bob" {
				panic("boom")
			}
			return nil
		})
		w.OnJoin(func(p framework.Player) {
			seen.add(purses.Get(p.User))
			job.Start("k", none{})
		})
	}))
	_, err := w.TryJoin("bob", nil)
	testkit.ErrorSays(t, err, "plugin_failed")
	w.Join("ann")
	seen.want(t, "{100} true", "job plugin_failed")
}

func TestWhatKeepsCrashingRestsAndThenReturns(t *testing.T) {
	for hook, meanwhile := range map[string]string{"tick": "", "restore": "plugin_failed"} {
		broken, crashes, ticks := true, 0, 0
		crashIn := func(name string) {
			if broken && name == hook {
				crashes++
				panic("boom")
			}
		}
		w := worldtest.Config{AllowCrashes: true}.New(t, Bank, plugin("p", func(w *framework.World) {
			w.OnTick(func(time.Duration) { crashIn("tick"); ticks++ })
			w.OnRestore(func() { crashIn("restore") })
			action(w, "ping", func(framework.Call) error { return nil })
		}))
		w.Crash()
		if w.Tick(100); crashes > 12 {
			t.Errorf("%s: %d crashes in 100 ticks", hook, crashes)
		}
		worldtest.Do(w.Join("ann"), "bank.spend", Price{1})
		_, err := worldtest.Call[none](w, "p.ping", nil)
		wantPrinted(t, worldtest.Code(err), meanwhile)

		broken = false
		if w.Advance(32 * time.Second); ticks == 0 {
			t.Errorf("%s: the plugin never ticked again", hook)
		}
	}
}
