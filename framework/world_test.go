package framework_test

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

func TestMembershipHooksFollowAPlayer(t *testing.T) {
	var seen trace
	w := worldtest.New(t, plugin("p", func(w *framework.World) {
		knocks := framework.NewTable[count](w, "knocks")
		w.OnAdmit(func(p framework.Player) error {
			knocks.Set(p.User, count{})
			var data struct{ Password string }
			if err := p.Data(&data); err != nil || data.Password != "open" {
				return framework.Errorf("locked", "wrong password")
			}
			return nil
		})
		note := func(what string) func(framework.Player) {
			return func(p framework.Player) { seen.add(what, p.User, p.Connected, w.PlayerCount(), knocks.Len()) }
		}
		w.OnJoin(note("join"))
		w.OnDisconnect(note("disconnect"))
		w.OnReconnect(note("reconnect"))
		w.OnLeave(note("leave"))
	}))
	_, err := w.TryJoin("bob", nil)
	testkit.ErrorSays(t, err, "locked: wrong password")
	ann, err := w.TryJoin("ann", map[string]any{"password": "open", "other": 1})
	if err != nil {
		t.Fatal(err)
	}
	ann.Disconnect()
	ann.Reconnect()
	ann.Leave()
	seen.want(t, "join ann true 1 0", "disconnect ann false 1 0", "reconnect ann true 1 0", "leave ann true 0 0")
}

func TestOnlyAPluginThatSavesSomethingIsRestored(t *testing.T) {
	var seen trace
	lifecycle := func(name string, options ...framework.TableOption) framework.Plugin {
		return plugin(name, func(w *framework.World) {
			framework.NewTable[count](w, "rows", options...)
			w.OnStart(func() { seen.add(name, "starts") })
			w.OnRestore(func() { seen.add(name, "is restored with", w.PlayerCount()) })
			w.OnJoin(func(p framework.Player) { seen.add(name, "meets", p.User) })
		})
	}
	w := worldtest.New(t, lifecycle("saved", framework.Saved), lifecycle("fresh"))
	w.Join("ann")
	seen.want(t, "saved starts", "fresh starts", "saved meets ann", "fresh meets ann")
	w.Crash()
	seen.want(t, "saved is restored with 1", "fresh is restored with 1")
	restart(t, w)
	seen.want(t, "saved is restored with 1", "fresh starts", "fresh meets ann")
}

func TestInputsStayInForceAndEdgesLastOneTick(t *testing.T) {
	var seen trace
	w := worldtest.New(t, plugin("p", func(w *framework.World) {
		inputs := framework.NewInputs(w)
		w.OnTick(func(time.Duration) {
			in := inputs.Of("ann")
			seen.add(in.Held("jump"), in.Pressed("jump"), in.Released("jump"), in.Value("jump"))
		})
	}))
	ann := w.Join("ann")
	for _, step := range []struct {
		do   func()
		want string
	}{
		{func() { ann.Hold("jump") }, "true true false 1"},
		{w.Crash, "true false false 1"},
		{func() { ann.Hold() }, "false false true 0"},
		{func() { ann.Hold("jump"); ann.Hold() }, "true true true 1"},
		{func() {}, "false false false 0"},
		{func() { ann.SetInput(worldtest.Input{Held: []string{"jump"}, Analog: map[string]float64{"jump": 0.5}}) }, "true true false 0.5"},
		{ann.Disconnect, "false false false 0"},
	} {
		step.do()
		w.Tick(1)
		seen.want(t, step.want)
	}
}

func TestTimersFireOnceInOrderAndSurviveRestarts(t *testing.T) {
	var seen trace
	w := worldtest.Config{TickRate: 60}.New(t, plugin("p", func(w *framework.World) {
		timer := framework.NewTimer(w, "timer", func(key string, n int) { seen.add(key, n, "at", w.Tick()) })
		w.OnStart(func() {
			timer.After("b", time.Second, 1)
			timer.After("a", time.Second, 2)
			timer.After("past", -time.Second, 3)
			timer.After("replaced", time.Millisecond, 4)
			timer.After("replaced", time.Second-1, 5)
			timer.After("cancelled", time.Second, 6)
			timer.After("never", math.MaxInt64, 7)
			timer.Cancel("cancelled")
			seen.add(timer.Remaining("a"))
		})
	}))
	w.Tick(30)
	restart(t, w)
	w.Advance(time.Second)
	w.Crash()
	w.Tick(1)
	seen.want(t, "1s true", "past 3 at 1", "replaced 5 at 60", "a 2 at 60", "b 1 at 60")
}

func TestAJobRunsAgainAfterARestartAndFinishesOnce(t *testing.T) {
	var seen trace
	w := worldtest.New(t, plugin("p", func(w *framework.World) {
		job := framework.NewJob(w, "halve", func(_ context.Context, n int) (int, error) {
			if seen.add("run", n); n%2 != 0 {
				return 0, framework.Errorf("odd", "%d is odd", n)
			}
			return n / 2, nil
		}, func(n, half int, err error) { seen.add("done", n, half, worldtest.Code(err)) })
		w.OnTick(func(time.Duration) {
			if w.Tick() <= 2 {
				seen.add(job.Start("k", int(w.Tick())), job.Start("k", 99))
			}
		})
	}))
	w.Tick(1)
	restart(t, w)
	w.Tick(3)
	seen.want(t, "true false", "run 1", "run 1", "done 1 0 odd", "true false", "run 2", "done 2 1")
}

func TestChanceDependsOnTheSeedAlone(t *testing.T) {
	rolls := func(seed uint64, midway func(*worldtest.World)) (rolls []int) {
		w := worldtest.Config{Seed: seed}.New(t, plugin("p", func(w *framework.World) {
			w.OnTick(func(time.Duration) { rolls = append(rolls, w.Rand().Int()) })
		}))
		w.Tick(2)
		midway(w)
		w.Tick(2)
		return rolls
	}
	calm := rolls(1, func(*worldtest.World) {})
	if rough := rolls(1, func(w *worldtest.World) { w.Crash(); restart(t, w) }); !slices.Equal(calm, rough) {
		t.Errorf("rolled %v, and with a crash and a restart %v", calm, rough)
	}
	if slices.Equal(calm, rolls(2, func(*worldtest.World) {})) {
		t.Error("another seed gives the same rolls")
	}
}

func TestRequestsToTheServerAreCarriedOut(t *testing.T) {
	w := worldtest.Config{Params: count{4}}.New(t, plugin("p", func(w *framework.World) {
		var params count
		if err := w.Params(&params); err != nil {
			t.Error(err)
		}
		w.OnTick(func(time.Duration) {
			w.SetListing(framework.Listing{Closed: true, Info: params})
			w.Kick("ann", "idle")
			framework.Transfer.Send(w, framework.Move{User: "bob", Kind: "arena"})
		})
	}))
	ann, bob := w.Join("ann"), w.Join("bob")
	w.Tick(1)
	wantPrinted(t, []bool{ann.Member(), bob.Member(), w.Listing().Closed}, "[false false true]")
	var seen trace
	for _, request := range w.Requests() {
		seen.add(request.Command, string(request.Input))
	}
	seen.want(t, `host.kick {"user":"ann","reason":"idle"}`, `host.transfer {"user":"bob","kind":"arena"}`)
}
