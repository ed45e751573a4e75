package motion_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

func (s scene) restart(plugins ...framework.Plugin) {
	s.t.Helper()
	if err := s.Restart(plugins...); err != nil {
		s.t.Fatal(err)
	}
}

func (s scene) expectBodies(keys ...string) {
	s.t.Helper()
	if got := slices.Sorted(maps.Keys(worldtest.Rows[any](s.World, motion.Bodies))); !slices.Equal(got, keys) {
		s.t.Errorf("the bodies are %q, want %q", got, keys)
	}
}

func (s scene) expectAsleep() {
	s.t.Helper()
	if awake := worldtest.Rows[any](s.World, "motion.awake"); len(awake) > 0 {
		s.t.Errorf("still stepping %v", awake)
	}
}

func TestPlayersAreSentOnlyPositionAndHeading(t *testing.T) {
	s := start(t, worldtest.Config{}, framework.Plugin{Name: "fog", Setup: func(w *framework.World) error {
		framework.NewVisibility(w, motion.Bodies)
		return nil
	}})
	s.Join("bob")
	seen := worldtest.Rows[json.RawMessage](s.ann, motion.Bodies)
	if len(seen) != 1 || string(seen["ann"]) != `{"x":0,"y":0,"z":0,"heading":0}` {
		t.Errorf("ann sees %s", seen)
	}
}

func TestBodyComesToAnExactStopAndWritesNoMore(t *testing.T) {
	writes := 0
	s := start(t, worldtest.Config{}, framework.Plugin{Name: "watch", Setup: func(w *framework.World) error {
		framework.Read[motion.Body](w, motion.Bodies).OnChange(func(string, motion.Body, bool) { writes++ })
		w.OnTick(func(time.Duration) {})
		return nil
	}})
	s.ann.Hold("moveForward", "moveLeft", "sprint", "jump")
	s.Tick(5)
	s.ann.SetInput(worldtest.Input{Heading: new(1.0)})
	if b := s.after(20); b.VX != 0 || b.VY != 0 || b.VZ != 0 || writes == 0 {
		t.Errorf("after %d writes: %+v", writes, b)
	}
	writes = 0
	if s.Tick(50); writes != 0 {
		t.Errorf("%d writes at rest", writes)
	}
	s.expectAsleep()
}

func TestLeaverTakesEverythingAlong(t *testing.T) {
	s := flat(t)
	s.ann.Hold("moveForward", "turnLeft")
	s.Tick(3)
	s.kick(9)
	s.ann.Leave()
	s.expectBodies()
	s.expectAsleep()
	s.Join("ann")
	if b := s.after(1); b != (motion.Body{Pace: 1}) {
		t.Errorf("rejoined as %+v", b)
	}
}

func TestRemovedBodyStaysAwayUntilSpawnOrRejoin(t *testing.T) {
	s := flat(t)
	do(s, motion.Remove, motion.Target{Key: "ann"})
	s.ann.Hold("moveForward")
	s.Crash()
	s.restart()
	s.Tick(1)
	s.expectBodies()
	do(s, motion.Spawn, motion.Arrival{Key: "ann"})
	s.near("z", s.after(1).Z, 0.077072)

	do(s, motion.Remove, motion.Target{Key: "ann"})
	s.ann.Leave()
	s.Join("ann")
	s.expectBodies("ann")
}

func TestMembersGetBodiesWhenThePluginIsAdded(t *testing.T) {
	w := worldtest.New(t, framework.Plugin{Name: "lobby", Setup: func(*framework.World) error { return nil }})
	s := scene{w, t, w.Join("ann")}
	s.restart(motion.Plugin)
	s.expectBodies("ann")
}

func TestRestingBodyFallsWhenTheConfigLosesItsBox(t *testing.T) {
	config := configured(`{"boxes": [{"y": 2}], "spawns": [{"y": 2.5}]}`)
	s := start(t, config)
	s.near("y", s.after(5).Y, 2.5)
	config.PluginConfigs["motion"] = nil
	s.restart(motion.Plugin)
	s.near("y", s.after(20).Y, 0)
}

func TestBodiesInStoredFormat1Load(t *testing.T) {
	type body struct {
		X        float64 `json:"x"`
		Y        float64 `json:"y"`
		Z        float64 `json:"z"`
		Heading  float64 `json:"heading"`
		VX       float64 `json:"vx"`
		VY       float64 `json:"vy"`
		VZ       float64 `json:"vz"`
		Pace     float64 `json:"pace"`
		Airborne bool    `json:"airborne"`
		Frozen   bool    `json:"frozen"`
	}
	w := worldtest.New(t, framework.Plugin{Name: "motion", Version: "1.0.0", Setup: func(w *framework.World) error {
		bodies := framework.NewTable[body](w, "bodies", framework.Shown, framework.Saved)
		w.OnStart(func() { bodies.Set("npc:cat", body{1, 2, 3, 0.5, 4, 5, 6, 7, true, true}) })
		return nil
	}})
	s := scene{w, t, w.Join("ann")}
	s.restart(motion.Plugin)
	want := motion.Body{X: 1, Y: 2, Z: 3, Heading: 0.5, VX: 4, VY: 5, VZ: 6, Pace: 7, Airborne: true, Frozen: true}
	if got := s.body("npc:cat"); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	do(s, motion.Freeze, motion.Hold{Key: "npc:cat", Release: true})
	s.Tick(1)
	s.near("y as its jump goes on", s.body("npc:cat").Y, 2.22)
}

// randomAct draws something that a player or an operator does.
func randomAct(t *rapid.T) func(scene) {
	key := rapid.SampledFrom([]string{"ann", "npc:cat"}).Draw(t, "key")
	number := func() float64 { return float64(rapid.IntRange(-40, 40).Draw(t, "number")) / 10 }
	x, y, z := number(), number(), number()
	held := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"moveForward", "moveLeft", "sprint", "jump", "turnRight"}), rapid.ID).Draw(t, "held")
	return rapid.SampledFrom([]func(scene){
		func(s scene) { s.ann.Hold(held...); s.Tick(1) },
		func(s scene) { s.Tick(7) },
		func(s scene) { do(s, motion.Push, motion.Impulse{Key: key, X: x * 30, Y: y * 5, Z: z * 30}) },
		func(s scene) { do(s, motion.Steer, motion.Course{Key: key, X: x, Z: z, Jump: y > 0}) },
		func(s scene) { do(s, motion.Teleport, motion.Destination{Key: key, X: x, Y: y, Z: z}) },
		func(s scene) { do(s, motion.Override, motion.Vertical{Key: key, Y: &y}) },
		func(s scene) { do(s, motion.Override, motion.Vertical{Key: key, VY: &y}) },
		func(s scene) { do(s, motion.Freeze, motion.Hold{Key: key, Release: y < 2}) },
	}).Draw(t, "act")
}

func TestCrashesAndRestartsChangeNothing(t *testing.T) {
	config := configured(`{
		"boxes": [{"z": 2}, {"x": 1, "z": 2}, {"x": -2, "y": 0.1, "height": 0.2}, {"x": -2, "y": 2.4, "width": 3}],
		"bounds": {"min_x": -5, "max_x": 5, "min_z": -5, "max_z": 5},
		"ground": {"cell": 3, "heights": [[0, 1], [-1, 2]]},
		"spawns": [{"x": 3}, {"z": -3}]}`)
	testkit.Check(t, func(r *rapid.T) {
		steady, shaken := start(t, config), start(t, config)
		both := func(act func(scene)) { act(steady); act(shaken) }
		both(func(s scene) { do(s, motion.Spawn, motion.Arrival{Key: "npc:cat"}) })
		for range 8 {
			both(randomAct(r))
			if rapid.Bool().Draw(r, "crash") {
				shaken.Crash()
			} else {
				shaken.restart()
			}
			want, got := worldtest.Rows[motion.Body](steady.World, motion.Bodies), worldtest.Rows[motion.Body](shaken.World, motion.Bodies)
			if !maps.Equal(got, want) {
				r.Fatalf("got %+v, want %+v", got, want)
			}
		}
	})
}
