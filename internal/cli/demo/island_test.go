package demo

import (
	"math"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/gameserver/gameserver/builtin/dialogue"
	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/builtin/objectsim"
	"github.com/gameserver/gameserver/builtin/visibility"
	"github.com/gameserver/gameserver/framework/worldtest"
)

// newIsland runs the demo's kind as demo.yaml configures it, less chat and saving.
func newIsland(t *testing.T) *worldtest.World {
	t.Helper()
	text, err := files.ReadFile("demo.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Kinds map[string]struct {
			TickRate int `yaml:"tick_rate"`
			Plugins  []struct {
				Name   string
				Config map[string]any
			}
		}
	}
	if err := yaml.Unmarshal(text, &file); err != nil {
		t.Fatal(err)
	}
	config := worldtest.Config{TickRate: file.Kinds["demo"].TickRate, PluginConfigs: map[string]any{}}
	for _, plugin := range file.Kinds["demo"].Plugins {
		if plugin.Name != "relay" && plugin.Name != "save" {
			config.PluginConfigs[plugin.Name] = plugin.Config
		}
	}
	return config.New(t, motion.Plugin, objectsim.Plugin, dialogue.Plugin, Plugins()[0], visibility.Plugin)
}

func bodyOf(p worldtest.Party, key string) motion.Body {
	return worldtest.Row[motion.Body](p, motion.Bodies, key)
}

func TestEverySpawnIsStillWithAClearPathAndInViewOfTheRest(t *testing.T) {
	w := newIsland(t)
	players, starts, spawns := map[string]*worldtest.Player{}, map[string]motion.Body{}, map[motion.Body]bool{}
	for name := 'A'; name <= 'z'; name++ {
		user := string(name)
		players[user] = w.Join(user)
		starts[user] = bodyOf(w, user)
		spawns[starts[user]] = true
	}
	if len(spawns) != 10 {
		t.Fatalf("the players took %d spawn points, want all 10", len(spawns))
	}
	w.Advance(time.Second)
	for user, player := range players {
		seen := worldtest.Rows[motion.Body](player, motion.Bodies)
		for other := range players {
			if _, ok := seen[other]; !ok {
				t.Errorf("%s cannot see %s", user, other)
			}
		}
		if now := bodyOf(w, user); now != starts[user] || now.Y != 0 {
			t.Errorf("%s drifted from %+v to %+v", user, starts[user], now)
		}
		player.Hold("moveForward")
	}
	w.Advance(4 * time.Second)
	for user, start := range starts {
		if now := bodyOf(w, user); now.Z < start.Z+12 || now.X != start.X || now.Y != 0 {
			t.Errorf("%s walked from %+v only to %+v", user, start, now)
		}
	}
}

func TestTheStepsCanBeJumpedUpToTheTerrace(t *testing.T) {
	w := newIsland(t)
	ann := w.Join("ann")
	worldtest.Do(w, "motion.teleport", motion.Destination{Key: "ann", X: -10, Z: -2})
	for _, step := range []motion.Point{{X: -10, Y: 0.8, Z: 1.5}, {X: -11.5, Y: 1.6, Z: 5}, {X: -12.5, Y: 2.4, Z: 8.5}, {X: -13, Y: 3, Z: 12}} {
		for tick := range 60 {
			at := bodyOf(w, "ann")
			x, z := step.X-at.X, step.Z-at.Z
			worldtest.Do(w, "motion.steer", motion.Course{Key: "ann", X: x, Z: z, Sprint: true, Jump: tick == 0})
			w.Tick(1)
		}
		if y := bodyOf(ann, "ann").Y; math.Abs(y-step.Y) > 0.01 {
			t.Fatalf("ann is at height %v, want %v", y, step.Y)
		}
	}
}

func TestSheepComeAndGoAtTheEdgeOfViewAfterARestartToo(t *testing.T) {
	w := newIsland(t)
	ann := w.Join("ann")
	w.Advance(time.Second)
	if err := w.Restart(); err != nil {
		t.Fatal(err)
	}
	ann.Reconnect()
	if balls := worldtest.Rows[struct{}](w, "objectsim.objects"); len(balls) != firstBalls {
		t.Errorf("there are %d balls, want %d", len(balls), firstBalls)
	}
	came, went := 0, 0
	before := len(worldtest.Rows[motion.Body](ann, motion.Bodies))
	for range 60 {
		w.Advance(time.Second)
		now := len(worldtest.Rows[motion.Body](ann, motion.Bodies))
		came, went, before = came+max(now-before, 0), went+max(before-now, 0), now
	}
	if came < 3 || went < 3 {
		t.Errorf("in a minute %d sheep came and %d went, want at least 3 of each", came, went)
	}
}

func TestAPlayerComesBackWhereTheyStood(t *testing.T) {
	w := newIsland(t)
	ann := w.Join("ann")
	worldtest.Do(w, "motion.teleport", motion.Destination{Key: "ann", X: -13, Y: 3, Z: 12, Heading: new(1.0)})
	w.Advance(time.Second)
	stood := bodyOf(w, "ann")
	for wait := range placeTicks {
		ann.Leave()
		w.Tick(wait)
		if err := w.Restart(); err != nil {
			t.Fatal(err)
		}
		ann = w.Join("ann")
		w.Advance(time.Second)
		if now := bodyOf(w, "ann"); now != stood || now.Y != 3 {
			t.Fatalf("ann left from %+v, and is back at %+v", stood, now)
		}
	}
}
