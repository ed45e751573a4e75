package framework_test

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

func TestARepeatingTimerKeepsTimeAcrossARestart(t *testing.T) {
	var ticks []uint64
	w := worldtest.New(t, framework.Plugin{Name: "clock", Setup: func(w *framework.World) error {
		chime := framework.NewTimer(w, "chime", func(string, struct{}) { ticks = append(ticks, w.Tick()) })
		w.OnStart(func() { chime.Every("bell", 125*time.Millisecond, struct{}{}) })
		framework.HandleAction(w, "silence", func(framework.Call, struct{}) error {
			chime.Cancel("bell")
			return nil
		}, framework.ByAdmin)
		return nil
	}})
	w.Tick(4)
	if err := w.Restart(); err != nil {
		t.Fatal(err)
	}
	w.Tick(6)
	worldtest.Do(w, "clock.silence", nil)
	w.Tick(10)
	if want := []uint64{3, 5, 8, 10}; !slices.Equal(ticks, want) {
		t.Errorf("it fired at ticks %v, want %v", ticks, want)
	}
}

func TestOnReadyFollowsAStartAndARestore(t *testing.T) {
	var hooks []string
	w := worldtest.New(t, framework.Plugin{Name: "p", Setup: func(w *framework.World) error {
		w.OnReady(func() { hooks = append(hooks, "ready") })
		w.OnStart(func() { hooks = append(hooks, "start") })
		w.OnRestore(func() { hooks = append(hooks, "restore") })
		return nil
	}})
	w.Crash()
	if want := []string{"start", "ready", "restore", "ready"}; !slices.Equal(hooks, want) {
		t.Errorf("the hooks were %v, want %v", hooks, want)
	}
}

func TestATypedCommandWithACooldown(t *testing.T) {
	const (
		dig   framework.Command[Price, Purse]                    = "mine.dig"
		leave framework.Command[struct{}, framework.Destination] = "mine.leave"
		dug   framework.Event[Price]                             = "mine.dug"
	)
	w := worldtest.New(t, framework.Plugin{Name: "mine", Setup: func(w *framework.World) error {
		purses := framework.NewTable[Purse](w, "purses", framework.Profile, framework.OwnerOnly)
		rests := framework.NewTimer[struct{}](w, "rests", nil)
		framework.Handle(w, dig, func(c framework.Call, found Price) (Purse, error) {
			if _, resting := rests.Remaining(c.User); resting {
				return Purse{}, framework.Errorf("tired", "rest first")
			}
			rests.After(c.User, time.Second, struct{}{})
			purses.UpdateOwned(c.User, c.User, func(purse *Purse) { purse.Coins += found.Coins })
			dug.Publish(w, found)
			purse, _ := purses.Get(c.User)
			return purse, nil
		})
		framework.Handle(w, leave, func(c framework.Call, _ struct{}) (framework.Destination, error) {
			return framework.Transfer.Forward(w, c, framework.Move{User: c.User, Kind: "town"})
		})
		return nil
	}})
	ann := w.Join("ann")
	worldtest.Do(ann, string(dig), Price{2})
	if _, err := worldtest.Run(ann, dig, Price{100}); worldtest.Code(err) != "tired" {
		t.Errorf("during the cooldown: %v", err)
	}
	w.Advance(time.Second)
	if purse, err := worldtest.Run(ann, dig, Price{3}); purse.Coins != 5 {
		t.Errorf("after it: %v, %v", purse, err)
	}
	if published := worldtest.Published(w, dug); !slices.Equal(published, []Price{{2}, {3}}) {
		t.Errorf("published %v", published)
	}
	w.RefuseTransfers("world_full")
	if _, err := worldtest.Run(ann, leave, struct{}{}); worldtest.Code(err) != "world_full" || !ann.Member() {
		t.Errorf("a refused transfer: %v, member: %v", err, ann.Member())
	}
}

func TestARestartRepeatsNoFirstVisit(t *testing.T) {
	var visits []bool
	w := worldtest.New(t, framework.Plugin{Name: "purses", Setup: func(w *framework.World) error {
		framework.NewTable[struct{ Coins int }](w, "purses", framework.Profile)
		return nil
	}}, framework.Plugin{Name: "greeter", Setup: func(w *framework.World) error {
		w.OnJoin(func(p framework.Player) { visits = append(visits, p.FirstVisit) })
		return nil
	}})
	w.Join("ann")
	if err := w.Restart(); err != nil {
		t.Fatal(err)
	}
	if len(visits) != 2 || !visits[0] || visits[1] {
		t.Errorf("FirstVisit was %v, want true and then false", visits)
	}
}

func TestCheckRangeIncludesItsEnds(t *testing.T) {
	testkit.OK(t, cmp.Or(framework.CheckRange("n", 1, 1, 9), framework.CheckRange("n", 9, 1, 9)))
	testkit.ErrorSays(t, framework.CheckRange("box.n", 0, 1, 9), "box.n: expected 1 to 9, found 0")
	testkit.ErrorSays(t, framework.CheckRange("pause", framework.Duration(time.Minute), 0, framework.Duration(time.Second)), "expected 0s to 1s, found 1m0s")
	testkit.ErrorSays(t, framework.CheckRange("x", math.NaN(), 0, 1), "found NaN")
}
