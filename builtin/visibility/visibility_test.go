package visibility_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/builtin/visibility"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

func TestDefaultsEnterAt100AndLeaveAfter108(t *testing.T) {
	s := newScene(t, nil)
	ann := s.Join("ann")
	s.expectEvents("+ann ann")
	for _, step := range []struct {
		x      float64
		events []string
	}{{100.1, nil}, {100, []string{"+ann npc"}}, {108, nil}, {99, nil}, {108.1, []string{"-ann npc"}}, {101, nil}} {
		s.put("npc", step.x)
		s.expectEvents(step.events...)
	}
	s.expect(ann, bodies, "ann")
}

func TestFollowersAreCutToTheSameKeys(t *testing.T) {
	s := newScene(t, object{"radius": 5, "margin": 0, "tables": []object{{"name": bodies, "followers": []string{stats}}}})
	alice := s.Join("alice")
	for key, x := range map[string]float64{"carl": 2, "dan": 5, "bob": 100} {
		s.put(key, x)
		s.edit(edit{Table: stats, Key: key, At: &body{}})
	}
	s.expect(alice, bodies, "alice", "carl", "dan")
	s.expect(alice, stats, "carl", "dan")
	s.put("carl", 6)
	s.expect(alice, bodies, "alice", "dan")
	s.expect(alice, stats, "dan")
}

func TestViewerWithNoEyesSeesOnlyTheirOwnAndTheAlwaysVisible(t *testing.T) {
	s := newScene(t, nil)
	ghost := s.Join("ghost")
	s.put("npc", 0)
	s.put("sun", 1e9)
	s.edit(edit{Table: bodies, Key: "pet", Owner: "ghost", At: &body{X: 5000}}, edit{Table: bodies, Key: "ghost", Owner: "bob", At: &body{}})
	s.override(visibility.Override{Key: "sun", AlwaysVisible: true})
	s.expect(ghost, bodies, "pet", "sun")
	s.override(visibility.Override{Key: "sun"})
	s.expect(ghost, bodies, "pet")
}

func TestAnOverrideWaitsForARowThatIsWrittenAgainAfterARestart(t *testing.T) {
	sky := framework.Plugin{Name: "motion", Setup: func(w *framework.World) error {
		unsaved := framework.NewTable[body](w, bodies, framework.Shown)
		w.OnReady(func() { unsaved.Set("moon", body{X: 1e6}) })
		return nil
	}}
	s := &scene{World: worldtest.New(t, visibility.Plugin, sky), t: t}
	ann := s.Join("ann")
	s.override(visibility.Override{Key: "moon", AlwaysVisible: true})
	s.restart()
	s.Tick(1)
	s.expect(ann, bodies, "moon")
}

func TestSphereThroughTheRings(t *testing.T) {
	s := newScene(t, object{"radius": 10, "streaming": object{"grace": "0s"}})
	ann := s.Join("ann")
	s.put("rock", 500)
	s.override(visibility.Override{Key: "rock", Radius: 1})
	for _, step := range []struct {
		x      float64
		reason string
	}{{35.1, ""}, {35, "preload"}, {11.1, "preload"}, {11, "visible"}, {19, "visible"}, {19.1, "preload"}, {43, "preload"}, {43.1, ""}} {
		s.put("rock", step.x)
		s.expectHint(ann, "rock", step.reason)
		if sent := len(keysOf(ann, bodies)) == 2; sent != (step.reason == "visible") {
			t.Fatalf("at %g the row is sent: %v", step.x, sent)
		}
	}
}

func TestDistanceLimits(t *testing.T) {
	s := newScene(t, object{"radius": 10, "margin": 0, "min_distance": 3, "max_distance": 5})
	ann := s.Join("ann")
	for key, x := range map[string]float64{"close": 2, "edge": 6, "past": 6.1, "tower": 9} {
		s.put(key, x)
		s.override(visibility.Override{Key: key, Radius: 1})
	}
	s.expect(ann, bodies, "ann", "edge")
	s.override(visibility.Override{Key: "tower", MaxDistance: new(9.0)})
	s.override(visibility.Override{Key: "close", MinDistance: new(0.0)})
	s.expect(ann, bodies, "ann", "close", "edge", "tower")
}

func TestGraceRunsOnThroughCrashAndRestart(t *testing.T) {
	s := newScene(t, object{"radius": 10, "streaming": object{}})
	ann := s.Join("ann")
	s.put("rock", 1)
	s.put("rock", 100)
	s.Advance(2 * time.Second)
	s.Crash()
	s.Advance(2 * time.Second)
	s.restart()
	s.Advance(950 * time.Millisecond)
	s.expectHint(ann, "rock", "grace")
	s.expect(ann, bodies, "ann")
	s.Tick(1)
	s.expectHint(ann, "rock", "")
}

func TestPreloadComesFromRowThenCameraThenConfig(t *testing.T) {
	s := newScene(t, object{"margin": 0, "streaming": object{"preload": 100, "grace": "0s"}})
	ghost := s.Join("ghost")
	s.put("rock", 50)
	s.camera(visibility.Camera{User: "ghost", Radius: new(0.0), NoStreaming: true})
	s.expectHint(ghost, "rock", "")
	s.camera(visibility.Camera{User: "ghost", Radius: new(0.0)})
	s.expectHint(ghost, "rock", "preload")
	s.camera(visibility.Camera{User: "ghost", Radius: new(0.0), Preload: new(49.0)})
	s.expectHint(ghost, "rock", "")
	s.override(visibility.Override{Key: "rock", Preload: new(50.0)})
	s.expectHint(ghost, "rock", "preload")
	s.put("rock", 1e6)
	s.override(visibility.Override{Key: "rock", AlwaysLoaded: true})
	s.expectHint(ghost, "rock", "preload")
}

func TestRestoreKeepsEverythingAndRepeatsNothing(t *testing.T) {
	s := newScene(t, object{"radius": 10})
	ann := s.Join("ann")
	s.put("held", 5)
	s.put("held", 15)
	s.put("never", 15)
	s.put("drone", 1000)
	s.put("sun", 1e9)
	s.camera(visibility.Camera{User: "ann", ID: "drone", Key: "drone"})
	s.override(visibility.Override{Key: "sun", AlwaysVisible: true})
	s.put("drone", 2000)
	s.expectEvents("+ann ann", "+ann held", "+ann drone", "+ann sun")
	for _, interrupt := range []func(){s.Crash, s.restart} {
		interrupt()
		s.expect(ann, bodies, "ann", "drone", "held", "sun")
		s.Tick(2)
		s.expect(ann, bodies, "ann", "drone", "held", "sun")
		s.expectEvents()
	}
	s.do(string(visibility.RemoveCamera), visibility.CameraID{User: "ann", ID: "drone"})
	s.expectEvents("-ann drone")
	ann.Leave()
	s.expectEvents("-ann ann", "-ann held", "-ann sun")
	if rows := keysOf(s.World, "visibility.views"); len(rows) > 0 {
		t.Fatalf("a leaver's view remains: %q", rows)
	}
}

func TestViewOfManyPagesSurvivesRestart(t *testing.T) {
	s := newScene(t, nil)
	ann := s.Join("ann")
	var crowd, most []edit
	for i := range 600 {
		key := fmt.Sprint(strings.Repeat("k", 1000), i)
		crowd = append(crowd, edit{Table: bodies, Key: key, At: &body{}})
		most = append(most, edit{Table: bodies, Key: key, Delete: i >= 10})
	}
	for _, step := range []struct {
		edits []edit
		seen  int
	}{{crowd, 601}, {most, 11}} {
		s.edit(step.edits...)
		s.events = nil
		s.restart()
		s.Tick(1)
		s.expectEvents()
		if seen := len(keysOf(ann, bodies)); seen != step.seen {
			t.Fatalf("ann sees %d rows, want %d", seen, step.seen)
		}
	}
}

func TestSpreadRefreshesDelayNoJoinerAndMissNobody(t *testing.T) {
	s := newScene(t, object{"refresh_ticks": 4})
	s.put("npc", 1)
	for i := range 40 {
		user := fmt.Sprint("p", i)
		if seen := len(keysOf(s.Join(user), bodies)); seen != i+2 {
			t.Fatalf("%s first sees %d rows, want %d", user, seen, i+2)
		}
	}
	s.Tick(4)
	s.events = nil
	s.put("npc", 500)
	if n := len(s.events); n == 0 || n > 20 {
		t.Fatalf("one tick refreshed %d of 40 views", n)
	}
	s.Tick(3)
	if len(s.events) != 40 {
		t.Fatalf("four ticks refreshed %d of 40 views", len(s.events))
	}
}

func TestFlatTableLiesOnTheGround(t *testing.T) {
	s := newScene(t, object{"tables": []object{{"name": bodies}, {"name": coins, "swap_yz": true}}})
	ann := s.Join("ann")
	s.edit(
		edit{Table: bodies, Key: "ann", At: &body{Z: 500}},
		edit{Table: coins, Key: "near", At: &body{Y: 510}}, edit{Table: coins, Key: "far", At: &body{}},
	)
	s.expect(ann, coins, "near")
}

func TestExtremeNumbers(t *testing.T) {
	for radius, want := range map[float64][]string{
		0:               {"ann", "twin"},
		5e-324:          {"ann", "twin"},
		100:             {"ann", "twin"},
		1e200:           {"ann", "twin"},
		1.5e308:         {"ann", "origin", "twin"},
		math.MaxFloat64: {"ann", "origin", "twin"},
	} {
		s := newScene(t, object{"radius": radius, "margin": radius})
		ann := s.Join("ann")
		far := &body{1e308, -1e308, 0}
		s.edit(
			edit{Table: bodies, Key: "ann", At: far}, edit{Table: bodies, Key: "twin", At: far},
			edit{Table: bodies, Key: "origin", At: &body{}}, edit{Table: bodies, Key: "opposite", At: &body{-1e308, 1e308, 1e308}},
		)
		s.expect(ann, bodies, want...)
		s.camera(visibility.Camera{User: "ann", Key: "twin", X: 1e308, Radius: new(math.MaxFloat64)})
		s.camera(visibility.Camera{User: "ann", Radius: new(math.MaxFloat64)})
		s.expect(ann, bodies, "ann", "opposite", "origin", "twin")
	}
}

func TestRefusals(t *testing.T) {
	s := newScene(t, nil)
	ann := s.Join("ann")
	for i := range 16 {
		s.camera(visibility.Camera{User: "ann", ID: fmt.Sprint(i)})
	}
	for _, c := range []struct {
		command string
		input   object
		code    string
	}{
		{"set_camera", object{"user": "ann", "id": "0"}, ""},
		{"set_camera", object{"user": "ann", "id": "more"}, "too_many_cameras"},
		{"set_camera", object{}, "bad_input"},
		{"set_camera", object{"user": "bob"}, "not_found"},
		{"set_camera", object{"user": "ann", "radius": -1}, "bad_input"},
		{"set_camera", object{"user": "ann", "key": "nothing"}, "not_found"},
		{"set_camera", object{"user": "ann", "table": bodies}, "bad_input"},
		{"set_camera", object{"user": "ann", "id": strings.Repeat("x", 65)}, "bad_input"},
		{"remove_camera", object{"user": "ann", "id": "more"}, "not_found"},
		{"set_override", object{"key": "nothing"}, "not_found"},
		{"set_override", object{"key": "ann", "table": coins}, "bad_input"},
		{"set_override", object{"key": "ann", "max_distance": -1}, "bad_input"},
	} {
		if _, err := worldtest.Call[struct{}](s.World, "visibility."+c.command, c.input); worldtest.Code(err) != c.code {
			t.Errorf("%s %v gave %v, want %q", c.command, c.input, err, c.code)
		}
	}
	if _, err := worldtest.Call[struct{}](ann, string(visibility.SetCamera), object{"id": "0"}); err == nil {
		t.Error("a player set their own camera")
	}
}

func TestBadConfigsNameTheKey(t *testing.T) {
	for want, config := range map[string]object{
		"radius":               {"radius": -1},
		"margin":               {"margin": -1},
		"max_distance":         {"min_distance": 5, "max_distance": 4},
		"refresh_ticks":        {"refresh_ticks": 0},
		"streaming.preload":    {"streaming": object{"preload": -1}},
		"streaming.grace":      {"streaming": object{"grace": "-1s"}},
		"tables":               {"tables": []object{}},
		"tables.0.name":        {"tables": []object{{}}},
		"tables.0.followers.0": {"tables": []object{{"name": bodies, "followers": []string{bodies}}}},
		`no field "x"`:         {"tables": []object{{"name": stats}}},
	} {
		err := worldtest.Config{PluginConfigs: object{"visibility": config}}.Check(t, mover, visibility.Plugin)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want an error naming %s", config, err, want)
		}
	}
}

func TestRowLeavesFromTheMarginWhereverTheViewerStands(t *testing.T) {
	s := newScene(t, object{"radius": 10})
	ann := s.Join("ann")
	for x := range 20 {
		s.put("ann", float64(x))
		for _, distance := range []int{5, 17, 19} {
			s.put("npc", float64(x+distance))
		}
		s.expect(ann, bodies, "ann")
	}
}

func TestRestartWithAnotherConfig(t *testing.T) {
	config := object{"tables": []object{{"name": bodies}, {"name": coins}}, "streaming": object{}}
	s := newScene(t, config)
	ann := s.Join("ann")
	s.put("near", 50)
	s.put("preloaded", 110)
	s.edit(edit{Table: coins, Key: "coin", At: &body{}})
	s.override(visibility.Override{Table: coins, Key: "coin", AlwaysVisible: true})
	s.expectEvents("+ann ann", "+ann near", "+ann coin")
	clear(config)
	config["radius"] = 10
	if err := s.Restart(mover, visibility.Plugin, s.listener()); err != nil {
		t.Fatal(err)
	}
	s.Tick(1)
	s.expect(ann, bodies, "ann")
	s.expectEvents("-ann coin", "-ann near")
}
