package framework_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

type trackPoint struct {
	X float64 `json:"x"`
}

// In tick n the runner gets to x = 10 n.
var runnerPlugin = plugin("runner", func(w *framework.World) {
	spots := framework.NewTable[trackPoint](w, "spots")
	w.OnTick(func(time.Duration) { spots.Set("hare", trackPoint{10 * float64(w.Tick())}) })
})

var watcherPlugin = plugin("watcher", func(w *framework.World) {
	inputs, seen := framework.NewInputs(w), framework.NewTable[trackPoint](w, "seen")
	past := framework.NewPast(w, "runner.spots", 300*time.Millisecond, func(a, b trackPoint, along float64) trackPoint {
		return trackPoint{a.X + (b.X-a.X)*along}
	})
	w.OnTick(func(time.Duration) {
		for in := range inputs.Steps("ann") {
			seq, _ := in.Seq()
			for _, spot := range past.SeenBy(in) {
				seen.Set(fmt.Sprint(seq), spot)
			}
		}
	})
})

func TestThePastIsAsThePlayerDrewIt(t *testing.T) {
	for _, plugins := range [][]framework.Plugin{{runnerPlugin, watcherPlugin}, {watcherPlugin, runnerPlugin}} {
		w := worldtest.Config{CheckDeterminism: true}.New(t, plugins...)
		ann := w.Join("ann")
		w.Tick(20)
		ann.Step(worldtest.Input{}, 17.25)
		w.Tick(2)
		w.Crash()
		ann.Step(worldtest.Input{}, 18.5)
		ann.Step(worldtest.Input{}, 16) // which is past the limit
		w.Tick(1)
		seen := worldtest.Rows[trackPoint](w, "watcher.seen")
		if delete(seen, "0"); fmt.Sprint(seen) != "map[1:{172.5} 2:{185} 3:{170}]" {
			t.Errorf("with %s first, the player saw %v", plugins[0].Name, seen)
		}
	}
}

func TestThePastStopsAtADeathOrATeleport(t *testing.T) {
	const teleport framework.Command[struct{}, struct{}] = "field.teleport"
	field := plugin("field", func(w *framework.World) {
		spots := framework.NewTable[trackPoint](w, "spots")
		framework.HandleAction(w, teleport, func(framework.Call, struct{}) error {
			spots.Set("hare", trackPoint{100})
			return nil
		}, framework.ByPlugin)
		w.OnTick(func(time.Duration) {
			switch w.Tick() {
			case 1:
				spots.Set("fox", trackPoint{1})
				spots.Set("hare", trackPoint{2})
			case 19:
				spots.Delete("fox")
			case 20:
				spots.Set("fox", trackPoint{50})
			}
		})
	})
	gun := plugin("gun", func(w *framework.World) {
		inputs, seen := framework.NewInputs(w), framework.NewTable[struct{ Spots string }](w, "seen")
		past := framework.NewPast(w, "field.spots", time.Second, func(a, b trackPoint, along float64) trackPoint {
			return trackPoint{a.X + (b.X-a.X)*along}
		})
		w.OnTick(func(time.Duration) {
			if w.Tick() == 20 {
				teleport.Send(w, struct{}{})
				past.Forget("hare")
			}
			for in := range inputs.Steps("ann") {
				if seq, isStep := in.Seq(); isStep {
					seen.Set(fmt.Sprint(seq), struct{ Spots string }{fmt.Sprint(maps.Collect(past.SeenBy(in)))})
				}
			}
		})
	})
	for _, plugins := range [][]framework.Plugin{{field, gun}, {gun, field}} {
		w := worldtest.Config{CheckDeterminism: true}.New(t, plugins...)
		ann := w.Join("ann")
		w.Tick(22)
		for _, view := range []float64{18, 20.5, 21} {
			ann.Step(worldtest.Input{}, view)
			w.Tick(1)
		}
		got := fmt.Sprint(worldtest.Rows[struct{ Spots string }](w, "gun.seen"))
		if want := "map[1:{map[]} 2:{map[fox:{50}]} 3:{map[fox:{50} hare:{100}]}]"; got != want {
			t.Errorf("with %s first, the player saw %s", plugins[0].Name, got)
		}
	}
}
