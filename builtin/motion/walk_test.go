package motion_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

// scene is a world with one player, ann.
type scene struct {
	*worldtest.World
	t   testing.TB
	ann *worldtest.Player
}

func configured(config string) worldtest.Config {
	return worldtest.Config{PluginConfigs: map[string]any{"motion": json.RawMessage(config)}}
}

func start(t testing.TB, config worldtest.Config, others ...framework.Plugin) scene {
	t.Helper()
	w := config.New(t, append([]framework.Plugin{motion.Plugin}, others...)...)
	return scene{w, t, w.Join("ann")}
}

func flat(t testing.TB) scene { return start(t, worldtest.Config{}) }

func (s scene) body(key string) motion.Body {
	s.t.Helper()
	return worldtest.Row[motion.Body](s.World, motion.Bodies, key)
}

// after ticks and gives ann's body.
func (s scene) after(ticks int) motion.Body {
	s.t.Helper()
	s.Tick(ticks)
	return s.body("ann")
}

func (s scene) near(what string, got, want float64) {
	s.t.Helper()
	if !(math.Abs(got-want) <= 1e-6) {
		s.t.Errorf("%s is %.7f, want %.6f", what, got, want)
	}
}

func do[In any](s scene, command framework.Command[In, motion.Body], in In) {
	s.t.Helper()
	worldtest.Do(s.World, string(command), in)
}

func TestWalkingFromRest(t *testing.T) {
	s := flat(t)
	s.ann.Hold("moveForward")
	first := s.after(1)
	s.near("vz", first.VZ, 2.546139)
	s.near("z", first.Z, 0.077072)
	s.near("z after 20 ticks", s.after(19).Z, 3.365385)

	s = flat(t)
	s.ann.Hold("moveRight")
	s.near("x", s.after(1).X, -0.077072)
}

func TestSettledSpeeds(t *testing.T) {
	type analog = map[string]float64
	for name, c := range map[string]struct {
		input  worldtest.Input
		vx, vz float64
	}{
		"walk":                 {worldtest.Input{Held: []string{"moveForward"}}, 0, 3.5},
		"sprint":               {worldtest.Input{Held: []string{"moveForward", "sprint"}}, 0, 7.875},
		"backward":             {worldtest.Input{Held: []string{"moveBack"}}, 0, -2.275},
		"backward sprint":      {worldtest.Input{Held: []string{"moveBack", "sprint"}}, 0, -7.875},
		"diagonal":             {worldtest.Input{Held: []string{"moveForward", "moveLeft"}}, 2.474874, 2.474874},
		"opposites":            {worldtest.Input{Held: []string{"moveForward", "moveBack", "moveLeft", "moveRight"}}, 0, 0},
		"analog":               {worldtest.Input{Analog: analog{"moveForward": 0.5}}, 0, 1.75},
		"analog difference":    {worldtest.Input{Analog: analog{"moveRight": 0.75, "moveLeft": 0.25}}, -1.75, 0},
		"dead zone":            {worldtest.Input{Analog: analog{"moveForward": 0.019}}, 0, 0},
		"empty analog":         {worldtest.Input{Held: []string{"moveForward"}, Analog: analog{}}, 0, 0},
		"heading over turning": {worldtest.Input{Held: []string{"moveForward", "turnLeft"}, Heading: new(math.Pi / 2)}, 3.5, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := flat(t)
			s.ann.SetInput(c.input)
			b := s.after(40)
			s.near("vx", b.VX, c.vx)
			s.near("vz", b.VZ, c.vz)
		})
	}
}

func TestHoldingJumpJumpsOnce(t *testing.T) {
	s := flat(t)
	s.ann.Hold("jump")
	for _, y := range []float64{0.325, 0.59, 0.795, 0.94, 1.025, 1.05, 1.015, 0.92, 0.765, 0.55, 0.275, 0, 0, 0} {
		s.near("y", s.after(1).Y, y)
	}
}

func TestNoJumpInTheAir(t *testing.T) {
	s := flat(t)
	s.ann.Hold("jump")
	s.Tick(1)
	s.ann.Hold()
	s.ann.Hold("jump")
	s.near("y", s.after(1).Y, 0.59)
}

func TestTurning(t *testing.T) {
	s := flat(t)
	s.ann.Hold("turnRight")
	s.near("heading", s.after(10).Heading, -1.2)
	s.near("heading past half a turn", s.after(20).Heading, 2*math.Pi-3.6)
}

func TestTapInsideOneTickCounts(t *testing.T) {
	s := flat(t)
	s.ann.Hold("jump", "moveForward")
	s.ann.Hold()
	b := s.after(1)
	s.near("y", b.Y, 0.325)
	s.near("z", b.Z, 0.043403)
}

func TestLowTickRatesLoseNoTime(t *testing.T) {
	for _, rate := range []int{1, 2, 5, 10} {
		s := start(t, worldtest.Config{TickRate: rate})
		s.ann.Hold("moveForward")
		s.near("z after a second", s.after(rate).Z, 3.365385)
	}
}

func TestDisconnectingStopsTheWalk(t *testing.T) {
	s := flat(t)
	s.ann.Hold("moveForward")
	s.Tick(5)
	s.ann.Disconnect()
	if b := s.after(10); b.VZ != 0 {
		t.Errorf("still moving: %+v", b)
	}
}

func TestWallStopsAndSlides(t *testing.T) {
	s := start(t, configured(`{"boxes": [{"z": 2}]}`))
	s.ann.Hold("moveForward")
	s.near("z", s.after(40).Z, 1.2)
	s.ann.Hold("moveForward", "moveLeft")
	if b := s.after(3); b.X < 0.25 || b.Z != 1.2 {
		t.Errorf("did not slide along the wall: %+v", b)
	}
}

func TestASidewaysVelocityDiesAwayToExactlyZero(t *testing.T) {
	s := flat(t)
	s.ann.Hold("moveForward", "moveRight")
	if b := s.after(5); b.VX == 0 {
		t.Fatalf("ann is not moving sideways: %+v", b)
	}
	s.ann.Hold("moveForward")
	if b := s.after(100); b.VX != 0 || b.VZ == 0 {
		t.Errorf("her velocity is %g, %g", b.VX, b.VZ)
	}
}
