package framework_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

type sum struct {
	N      int    `json:"n"`
	Secret string `json:"secret,omitempty" game:"private"`
}

const (
	bankDeposit framework.Command[sum, sum] = "safe.deposit"
	payOut      framework.Command[sum, sum] = "pocket.give"
)

// The safe takes up to 10 in all.
var safePlugin = plugin("safe", func(w *framework.World) {
	held := framework.NewTable[sum](w, "held", framework.Saved)
	framework.Handle(w, bankDeposit, func(c framework.Call, in sum) (sum, error) {
		total, _ := held.Get(c.From)
		if total.N += in.N; total.N > 10 {
			return sum{}, framework.Errorf("full", "the safe is full")
		}
		held.Set(c.From, total)
		return sum{total.N, "combination"}, nil
	}, framework.ByPlugin)
})

var pocketPlugin = plugin("pocket", func(w *framework.World) {
	coins := framework.NewTable[sum](w, "coins", framework.Profile)
	add := func(user string, n int) { coins.UpdateOwned(user, user, func(s *sum) { s.N += n }) }
	framework.Handle(w, payOut, func(c framework.Call, in sum) (sum, error) {
		add(c.User, in.N)
		return in, nil
	}, framework.ByPlugin)
	save := framework.NewForwarder(w, "save", bankDeposit, func(c framework.Call, sent int, total sum, err error) (sum, error) {
		if err != nil {
			add(c.User, sent)
		}
		return sum{total.N + len(total.Secret), total.Secret}, err
	})
	framework.Handle(w, "save", func(c framework.Call, in sum) (sum, error) {
		add(c.User, -in.N)
		return save.ForwardTo(c, "bank/main", in, in.N)
	})
	framework.Handle(w, "send", func(_ framework.Call, in sum) (sum, error) { return bankDeposit.ForwardTo(w, "bank/main", in) })
	framework.Handle(w, "lose", func(c framework.Call, in sum) (sum, error) {
		add(c.User, -in.N)
		return bankDeposit.ForwardTo(w, "bank", in)
	})
})

func newBank(t *testing.T) *worldtest.Server {
	t.Helper()
	checked := worldtest.Config{CheckDeterminism: true}
	return worldtest.NewServer(t, map[string]worldtest.Kind{
		"town": {Config: checked, Plugins: []framework.Plugin{pocketPlugin}},
		"bank": {Config: checked, Plugins: []framework.Plugin{safePlugin}},
	})
}

func wantResult(t *testing.T, by worldtest.Party, command string, n int, want string) {
	t.Helper()
	got, err := worldtest.Call[sum](by, command, sum{N: n})
	if text := cmp.Or(worldtest.Code(err), fmt.Sprint(got)); text != want {
		t.Errorf("%s of %d: got %s, want %s", command, n, text, want)
	}
}

func wantCoins(t *testing.T, p *worldtest.Player, want int) {
	t.Helper()
	if got := worldtest.Row[sum](p, "pocket.coins", "ann").N; got != want {
		t.Errorf("ann has %d coins, want %d", got, want)
	}
}

func TestAForwardersHookSeesAllOfAResultAndThePlayerDoesNot(t *testing.T) {
	ann := newBank(t).World("town/main").Join("ann")
	wantResult(t, ann, "pocket.save", 4, "{15 }")
	wantResult(t, ann, "pocket.send", 1, "{5 }")
	wantResult(t, ann, "pocket.save.then", 1, "forbidden")
}

func TestAForwardersHookCanUndoAndStillFail(t *testing.T) {
	ann := newBank(t).World("town/main").Join("ann")
	wantResult(t, ann, "pocket.save", 11, "full")
	wantCoins(t, ann, 0)
	wantResult(t, ann, "pocket.lose", 1, "bad_input")
	wantCoins(t, ann, 0)
}

func TestAForwardersHookFollowsAUserWhoHasLeft(t *testing.T) {
	s := newBank(t)
	town := s.World("town/main")
	s.HoldMail(true)
	saving := worldtest.Begin[sum](town.Join("ann"), "pocket.save", sum{N: 11})
	if err := town.Restart(); err != nil || saving.Done() {
		t.Fatalf("the restart gave %v, and the command is done: %v", err, saving.Done())
	}
	away := s.World("town/other").Join("ann")
	wantCoins(t, away, -11)
	s.HoldMail(false)
	wantCoins(t, away, 0)
}

func TestAHookWaitsForItsPluginToComeBack(t *testing.T) {
	broken := false
	flaky := plugin("flaky", func(w *framework.World) {
		done := framework.NewTable[sum](w, "done", framework.Saved)
		w.OnRestore(func() {
			if broken {
				panic("not now")
			}
		})
		after := framework.NewForwarder(w, "after", bankDeposit, func(_ framework.Call, _ struct{}, got sum, err error) (sum, error) {
			done.Set("it", got)
			return got, err
		})
		framework.Handle(w, "go", func(c framework.Call, in sum) (sum, error) { return after.ForwardTo(c, "bank/main", in, struct{}{}) }, framework.ByAdmin)
	})
	s := worldtest.NewServer(t, map[string]worldtest.Kind{
		"town": {Config: worldtest.Config{AllowCrashes: true}, Plugins: []framework.Plugin{flaky}},
		"bank": {Plugins: []framework.Plugin{safePlugin}},
	})
	town := s.World("town/main")
	s.HoldMail(true)
	going := worldtest.Begin[sum](town, "flaky.go", sum{N: 3})
	broken = true
	town.Crash()
	s.HoldMail(false)
	s.Advance(2 * time.Second)
	broken = false
	s.Advance(time.Minute)
	if got, err := going.Result(); got.N != 3 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAVisitorsJobAndForward(t *testing.T) {
	w := worldtest.New(t, plugin("menu", func(w *framework.World) {
		const look framework.Command[sum, sum] = "menu.look"
		framework.HandleJob(w, look, func(_ context.Context, c framework.Call, in sum) (sum, error) {
			return sum{in.N + len(c.User), "price"}, nil
		}, framework.ByVisitor|framework.ByPlugin)
		double := framework.NewForwarder(w, "double", look, func(c framework.Call, _ struct{}, got sum, err error) (sum, error) {
			return sum{N: 100*len(c.User) + 2*got.N}, err
		})
		framework.Handle(w, "double", func(c framework.Call, in sum) (sum, error) { return double.Forward(c, in, struct{}{}) }, framework.ByVisitor)
		framework.Handle(w, "play", func(_ framework.Call, in sum) (sum, error) { return in, nil })
	}))
	wantResult(t, w.Visitor("ann"), "menu.look", 1, "{4 }")
	wantResult(t, w.Visitor("ann"), "menu.double", 1, "{302 }")
	wantResult(t, w.Visitor("ann"), "menu.play", 1, "forbidden")
	wantResult(t, w.Join("bo"), "menu.look", 1, "{3 }")
}

func TestAlarmsKeepToTheCalendar(t *testing.T) {
	var fired []string
	w := worldtest.New(t, plugin("clock", func(w *framework.World) {
		alarm := framework.NewAlarm(w, "alarm", func(key string, _ struct{}) { fired = append(fired, key+w.Now().Format(" Jan 2 15:04")) })
		w.OnReady(func() { alarm.Repeat("daily", "daily at 00:00 in Europe/Paris", struct{}{}) })
		w.OnStart(func() {
			alarm.At("once", w.Now().Add(time.Hour), struct{}{})
			alarm.At("never", w.Now(), struct{}{})
			alarm.Cancel("never")
		})
	}))
	w.Advance(48 * time.Hour)
	w.Server().Jump(72 * time.Hour)
	w.Crash()
	w.Advance(12 * time.Hour)
	want := []string{"once Jan 7 13:00", "daily Jan 7 23:00", "daily Jan 8 23:00", "daily Jan 12 12:00", "daily Jan 12 23:00"}
	if !slices.Equal(fired, want) {
		t.Errorf("got %q, want %q", fired, want)
	}
}

func TestRealTimeAndSkippedTicksReplay(t *testing.T) {
	w := worldtest.Config{CheckDeterminism: true}.New(t, plugin("clock", func(w *framework.World) {
		seen := framework.NewTable[sum](w, "seen", framework.Saved)
		timer := framework.NewTimer(w, "timer", func(key string, _ struct{}) { seen.Set(key, sum{int(w.Tick()), w.Now().Format(time.TimeOnly)}) })
		w.OnStart(func() { timer.After("late", time.Hour, struct{}{}) })
	}))
	w.Advance(2 * time.Hour)
	if got := worldtest.Row[sum](w, "clock.seen", "late"); got != (sum{72000, "13:00:00"}) {
		t.Errorf("the timer fired at %v", got)
	}
}
