package worldtest_test

import (
	"log/slog"
	"maps"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/builtin/dialogue"
	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/builtin/objectsim"
	"github.com/gameserver/gameserver/builtin/relay"
	"github.com/gameserver/gameserver/builtin/save"
	"github.com/gameserver/gameserver/builtin/visibility"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

type object = map[string]any

type number struct{ N int64 }

// counter writes, at each join and tick, what the function that setup returns gives.
func counter(setup func(w *framework.World) func() int64) framework.Plugin {
	return framework.Plugin{Name: "p", Setup: func(w *framework.World) error {
		rows, next := framework.NewTable[number](w, "rows"), setup(w)
		w.OnJoin(func(framework.Player) { rows.Set("a", number{next()}) })
		w.OnTick(func(time.Duration) { rows.Set("a", number{next()}) })
		return nil
	}}
}

func wallClock(*framework.World) func() int64 {
	return func() int64 {
		// Some systems' clocks are coarser than a step is long.
		for began := time.Now(); !time.Now().After(began); {
		}
		return time.Now().UnixNano()
	}
}

func worldClock(w *framework.World) func() int64 {
	return func() int64 { return int64(w.Time()) + w.Rand().Int64N(1000) }
}

func TestCheckDeterminism(t *testing.T) {
	const changes, forgets = "a plugin is not deterministic", "a plugin keeps state that a restore loses"
	for name, c := range map[string]struct {
		setup func(*framework.World) func() int64
		want  []string
	}{
		"the world's clock": {worldClock, nil},
		"the wall clock":    {wallClock, []string{changes, `tick 0, plugin p, table p.rows, key "a"`}},
		"a variable": {func(*framework.World) func() int64 {
			var n int64
			return func() int64 { n++; return n }
		}, []string{forgets, `tick 1, plugin p, table p.rows, key "a"`}},
		"a variable in a snapshot": {func(w *framework.World) func() int64 {
			var n int64
			framework.Snapshot(w, func() int64 { return n }, func(saved int64) { n = saved })
			return func() int64 { n++; return n }
		}, nil},
		"a row that is not shown again": {func(w *framework.World) func() int64 {
			rows, sight := framework.NewTable[number](w, "hidden", framework.Shown), framework.NewVisibility(w, "p.hidden")
			w.OnJoin(func(p framework.Player) { rows.Set("b", number{}); sight.Show("b", p.User) })
			return worldClock(w)
		}, []string{forgets, `table p.hidden, key "b": whether "ann" is shown the row differs`}},
	} {
		r := &recorder{TB: t}
		w := worldtest.Config{CheckDeterminism: true}.New(r, counter(c.setup))
		w.Join("ann")
		w.Tick(3)
		w.Crash()
		w.Tick(3)
		got := r.failures.String()
		if len(c.want) == 0 && got != "" || len(c.want) > 0 && (strings.Count(got, c.want[0]) != 1 || !strings.Contains(got, c.want[1])) {
			t.Errorf("%s: the test failed with %q, want %q", name, got, c.want)
		}
	}
}

// record has a player join a real server, and gives the recording.
func record(t *testing.T, plugin framework.Plugin) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	s, err := gameserver.New(gameserver.Config{
		Store: gameserver.StoreConfig{Dir: t.TempDir()}, Record: gameserver.RecordConfig{Dir: dir, All: true}, Logger: slog.New(slog.DiscardHandler),
		Kinds: map[string]gameserver.KindConfig{"game": {TickRate: 50, Plugins: []gameserver.PluginConfig{{Name: plugin.Name}}}},
	}, plugin)
	must(err)
	listener := httptest.NewServer(s.Handler())
	defer listener.Close()
	token, err := s.Token("ann", 0)
	must(err)
	world := (&client.Client{URL: listener.URL, Token: token}).World("game", "one")
	must(world.Join(servertest.Context(t), nil))
	world.Leave()
	must(s.Shutdown(servertest.Context(t)))
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	if len(files) != 1 {
		t.Fatalf("the recordings are %q, %v", files, err)
	}
	return files[0]
}

func TestReplay(t *testing.T) {
	worldtest.Config{}.Replay(t, record(t, counter(worldClock)), counter(worldClock))

	r := &recorder{TB: t}
	worldtest.Config{}.Replay(r, record(t, counter(wallClock)), counter(wallClock))
	if got, want := r.failures.String(), `plugin p, table p.rows, key "a"`; !strings.Contains(got, want) {
		t.Errorf("the test failed with %q, want %q", got, want)
	}

	r = &recorder{TB: t}
	worldtest.Config{}.ReplaySegment(r, record(t, counter(worldClock)), 2, counter(worldClock))
	if got, want := r.failures.String(), "there is no segment 2"; !strings.Contains(got, want) {
		t.Errorf("the test failed with %q, want %q", got, want)
	}
}

func TestBuiltinsAreDeterministicAndSurviveRestores(t *testing.T) {
	config := worldtest.Config{CheckDeterminism: true, PluginConfigs: object{
		"dialogue": object{"bundle": "../../builtin/dialogue/testdata/inn.patterc", "client_scenes": []string{"*"}},
		"visibility": object{
			"radius": 10, "streaming": object{"preload": 15, "grace": "200ms"},
			"tables": []object{{"name": "motion.bodies"}, {"name": "objectsim.objects", "swap_yz": true}},
		},
	}}
	succeeded := map[string]bool{}
	commands := map[string]func(user string, x int) object{
		"motion.teleport":       func(user string, x int) object { return object{"key": user, "x": x, "y": x % 2, "z": 0} },
		"motion.push":           func(user string, x int) object { return object{"key": user, "x": x, "y": 3} },
		"motion.spawn":          func(string, int) object { return object{"key": motion.NPCPrefix + "a"} },
		"motion.steer":          func(_ string, x int) object { return object{"key": motion.NPCPrefix + "a", "x": x%3 - 1, "jump": true} },
		"visibility.set_camera": func(user string, x int) object { return object{"user": user, "id": "c", "x": x} },
		// On a body that stays, as a restore in the step that deletes a row keeps its override.
		"visibility.set_override": func(_ string, x int) object {
			return object{"table": "motion.bodies", "key": motion.NPCPrefix + "a", "radius": x}
		},
		"objectsim.register":        func(_ string, x int) object { return object{"x": x + 30, "y": 40} },
		"player dialogue.open":      func(string, int) object { return object{"flow": "f"} },
		"player dialogue.advance":   func(string, int) object { return object{"flow": "f"} },
		"player dialogue.choose":    func(string, int) object { return object{"flow": "f", "option": "ale"} },
		"player objectsim.register": func(string, int) object { return object{} },
		"player relay.chat":         func(string, int) object { return object{"text": "hello"} },
		"player relay.pose":         func(_ string, x int) object { return object{"x": x, "y": 0, "z": 0} },
		"save.checkpoint":           func(string, int) object { return object{} },
	}
	names := slices.Sorted(maps.Keys(commands))
	testkit.Check(t, func(r *rapid.T) {
		failures := &recorder{TB: t}
		w := config.New(failures, motion.Plugin, objectsim.Plugin, visibility.Plugin, save.Plugin, dialogue.Plugin, relay.Plugin)
		players := map[string]*worldtest.Player{}
		for range 12 {
			user, x := rapid.SampledFrom([]string{"ann", "bob"}).Draw(r, "user"), rapid.IntRange(10, 30).Draw(r, "x")
			p := players[user]
			switch action := rapid.SampledFrom(append([]string{"leave", "walk", "talk"}, names...)).Draw(r, "action"); {
			case p == nil:
				players[user] = w.Join(user)
			case action == "leave":
				p.Leave()
				delete(players, user)
				w.Tick(1) // until it has refreshed, a restored visibility takes a rejoiner's body for the old one
			case action == "walk":
				p.Hold("moveForward", "jump")
			case action == "talk":
				worldtest.Do(p, "dialogue.open", object{"flow": "f"})
				for range 3 {
					worldtest.Do(p, "dialogue.advance", object{"flow": "f"})
				}
			default:
				var by worldtest.Party = w
				command, byPlayer := strings.CutPrefix(action, "player ")
				if byPlayer {
					by = p
				}
				if _, err := worldtest.Call[any](by, command, commands[action](user, x)); err == nil {
					succeeded[action] = true
				}
			}
			w.Tick(x % 3)
		}
		if failures.failures.Len() > 0 {
			r.Fatal(failures.failures.String())
		}
	})
	for _, name := range names {
		if !succeeded[name] {
			t.Errorf("%s never succeeded", name)
		}
	}
}
