package motion_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

func (s scene) refused(code string, by worldtest.Party, command, input string) {
	s.t.Helper()
	if _, err := worldtest.Call[any](by, command, json.RawMessage(input)); worldtest.Code(err) != code {
		s.t.Errorf("%s %.60s gave %v, want %s", command, input, err, code)
	}
}

func (s scene) kick(speeds ...float64) {
	s.t.Helper()
	for _, y := range speeds {
		do(s, motion.Push, motion.Impulse{Key: "ann", Y: y})
	}
}

// weightless leaves velocity as the intents make it.
func weightless(t *testing.T) scene {
	return start(t, configured(`{"gravity": 0, "ground_blend": 0, "air_blend": 0, "friction": 0}`))
}

func TestPushesAddUpAndAreUsedOnce(t *testing.T) {
	s := weightless(t)
	do(s, motion.Push, motion.Impulse{Key: "ann", X: 10, Y: 2, Z: 20})
	s.Tick(1)
	s.kick(5, 3, -1)
	do(s, motion.Push, motion.Impulse{Key: "ann", X: 1, Z: 2})
	do(s, motion.Push, motion.Impulse{Key: "ann", X: 3, Z: -1})
	for range 2 {
		if b := s.after(1); b.VX != 14 || b.VY != 9 || b.VZ != 21 {
			t.Errorf("got %+v, want the velocity 14, 9, 21", b)
		}
	}
}

func TestNewestOverrideBeatsPushes(t *testing.T) {
	for _, vy := range []float64{6, 0} {
		s := weightless(t)
		s.kick(1)
		do(s, motion.Override, motion.Vertical{Key: "ann", VY: new(4.0)})
		do(s, motion.Override, motion.Vertical{Key: "ann", VY: &vy})
		s.kick(2)
		s.near("vy", s.after(1).VY, vy)
	}
}

func TestPushFromRest(t *testing.T) {
	s := flat(t)
	s.kick(6)
	s.near("y", s.after(1).Y, 0.27)

	s = flat(t)
	do(s, motion.Push, motion.Impulse{Key: "ann", X: 10})
	b := s.after(1)
	s.near("vx", b.VX, 1.108032)
	s.near("x", b.X, 0.202090)
}

func TestDownwardPushDoesNotLinger(t *testing.T) {
	s := flat(t)
	s.kick(-5)
	s.Tick(20)
	s.kick(6)
	s.near("y", s.after(1).Y, 0.27)
}

func TestHeightOverrideThenFall(t *testing.T) {
	s := flat(t)
	do(s, motion.Override, motion.Vertical{Key: "ann", Y: new(5.0)})
	for _, y := range []float64{5, 4.97, 4.88} {
		s.near("y", s.after(1).Y, y)
	}
	do(s, motion.Override, motion.Vertical{Key: "ann", Y: new(9.0)})
	s.near("the vertical speed that is kept", s.after(1).VY, -2.4)
}

func TestHoveringBodyClearsALowWallAndGathersNoSpeed(t *testing.T) {
	for _, rate := range []int{20, 30, 60, 120} {
		config := configured(`{"boxes": [{"z": 2, "height": 2}]}`)
		config.TickRate = rate
		s := start(t, config)
		s.ann.Hold("moveForward")
		for range rate {
			do(s, motion.Override, motion.Vertical{Key: "ann", Y: new(1.01)})
			s.near("y", s.after(1).Y, 1.01)
		}
		s.near("z", s.body("ann").Z, 3.208335)
		s.near("y a tenth of a second after", s.after(rate/10).Y, 0.89)
	}
}

func TestFrozenBodyKeepsItsPushes(t *testing.T) {
	s := flat(t)
	do(s, motion.Freeze, motion.Hold{Key: "ann"})
	s.kick(6)
	s.ann.Hold("moveForward", "turnLeft")
	if before := s.body("ann"); s.after(5) != before {
		t.Errorf("it moved to %+v", s.body("ann"))
	}
	s.ann.Hold()
	do(s, motion.Freeze, motion.Hold{Key: "ann", Release: true})
	s.near("y", s.after(1).Y, 0.27)
}

func TestTeleportStopsTheBody(t *testing.T) {
	s := flat(t)
	s.ann.Hold("moveForward", "jump")
	s.Tick(2)
	s.ann.Hold()
	s.kick(50)
	worldtest.Do(s.World, "motion.teleport", json.RawMessage(`{"key": "ann", "x": 7, "y": -3, "z": 8, "heading": 1}`))
	if got, want := s.after(3), (motion.Body{X: 7, Z: 8, Heading: 1, Pace: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestPluginSpawnsAndSteersAnNPC(t *testing.T) {
	const guard = motion.NPCPrefix + "guard"
	s := start(t, worldtest.Config{}, framework.Plugin{Name: "town", Setup: func(w *framework.World) error {
		w.OnStart(func() {
			motion.Spawn.Send(w, motion.Arrival{Key: guard, At: &motion.Point{Z: 4}})
			motion.Steer.Send(w, motion.Course{Key: guard, X: 30})
		})
		return nil
	}})
	s.Tick(20)
	seen := worldtest.Row[motion.Body](s.ann, motion.Bodies, guard)
	s.near("x", seen.X, 3.365385)
	s.near("z", seen.Z, 4)
	s.near("heading", seen.Heading, math.Pi/2)

	do(s, motion.SetSpeed, motion.Speed{Key: guard, Pace: 2})
	do(s, motion.Steer, motion.Course{Key: guard, Z: -1, Crouch: true, Sprint: true, Jump: true, Heading: new(1.0)})
	s.Tick(1)
	s.near("y after a crouched jump", s.body(guard).Y, 0)
	s.Tick(20)
	s.near("vz", s.body(guard).VZ, -3.5*2*0.45)
	s.near("heading", s.body(guard).Heading, 1)

	do(s, motion.Steer, motion.Course{Key: guard, Jump: true, Heading: new(2.0)})
	s.Tick(1)
	s.near("y", s.body(guard).Y, 0.325)
	s.Tick(30)
	s.near("heading", s.body(guard).Heading, 2)
	s.expectAsleep()
	do(s, motion.Remove, motion.Target{Key: guard})
	s.expectBodies("ann")
}

func TestSteeringReplacesInputUntilItLetsGo(t *testing.T) {
	s := flat(t)
	s.ann.Hold("moveBack")
	do(s, motion.Steer, motion.Course{Key: "ann", Z: 0.5})
	s.near("vz", s.after(20).VZ, 1.75)
	do(s, motion.Steer, motion.Course{Key: "ann"})
	s.near("vz", s.after(20).VZ, -2.275)
}

func TestNPCsAndPlayersNeverShareAKey(t *testing.T) {
	s := flat(t)
	if _, err := s.TryJoin("npc:guard", nil); worldtest.Code(err) != "forbidden" {
		t.Errorf("joining as an NPC gave %v", err)
	}
	do(s, motion.Spawn, motion.Arrival{Key: "npc:guard"})
	s.refused("exists", s.World, "motion.spawn", `{"key": "npc:guard"}`)
	s.refused("exists", s.World, "motion.spawn", `{"key": "ann"}`)
	for _, key := range []string{"", "bob", "npc:" + strings.Repeat("g", 2000)} {
		s.refused("bad_input", s.World, "motion.spawn", `{"key": "`+key+`"}`)
	}
	s.expectBodies("ann", "npc:guard")
}

func TestCommandsRefusePlayersAndUnknownKeys(t *testing.T) {
	s := flat(t)
	for _, name := range []string{"spawn", "remove", "teleport", "steer", "push", "override", "freeze", "set_speed"} {
		s.refused("forbidden", s.ann, "motion."+name, `{"key": "ann"}`)
		if name != "spawn" {
			s.refused("not_found", s.World, "motion."+name, `{"key": "bob"}`)
		}
	}
}

func TestAbsurdNumbersAreRefusedOrTamed(t *testing.T) {
	s := flat(t)
	for command, fields := range map[string][]string{
		"teleport": {"x", "y", "z"}, "push": {"x", "y", "z"}, "steer": {"x", "z"}, "override": {"y", "vy"}, "set_speed": {"pace"},
	} {
		for _, field := range fields {
			for _, number := range []string{"1e308", "-1e308"} {
				s.refused("bad_input", s.World, "motion."+command, `{"key": "ann", "`+field+`": `+number+`}`)
			}
		}
	}
	s.refused("bad_input", s.World, "motion.spawn", `{"key": "npc:far", "at": {"y": 1e308}}`)

	do(s, motion.Teleport, motion.Destination{Key: "ann", X: 1e9, Y: 1e9, Z: -1e9, Heading: new(-1e308)})
	do(s, motion.SetSpeed, motion.Speed{Key: "ann", Pace: 1000})
	for range 10 {
		do(s, motion.Push, motion.Impulse{Key: "ann", X: 1e6, Y: 1e6, Z: -1e6})
	}
	s.ann.SetInput(worldtest.Input{Held: []string{"moveForward", "sprint"}, Heading: new(1e308)})
	b := s.after(2)
	if slices.Max([]float64{b.X, b.Y, -b.Z}) > 1e9 || math.Abs(b.Heading) > math.Pi {
		t.Errorf("out of range: %+v", b)
	}
}
