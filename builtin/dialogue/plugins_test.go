package dialogue_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gameserver/gameserver/builtin/dialogue"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

// game is a plugin that calls dialogue for whoever calls it, and notes what it hears.
type game struct{ heard []any }

func (g *game) plugin() framework.Plugin {
	return framework.Plugin{Name: "game", Setup: func(w *framework.World) error {
		forward(w, "open", dialogue.Open)
		forward(w, "goto", dialogue.Goto)
		forward(w, "park", dialogue.Park)
		forward(w, "resume", dialogue.Resume)
		forward(w, "get", dialogue.Get)
		forward(w, "set", dialogue.Set)
		dialogue.Signaled.On(w, func(e dialogue.GameEvent) { g.heard = append(g.heard, e) })
		dialogue.Ended.On(w, func(e dialogue.Ending) { g.heard = append(g.heard, e) })
		return nil
	}}
}

func forward[In, Out any](w *framework.World, name string, command framework.Command[In, Out]) {
	framework.Handle(w, framework.Command[In, Out](name), func(c framework.Call, in In) (Out, error) { return command.Forward(w, c, in) })
}

func restart(t *testing.T, w *worldtest.World, plugins ...framework.Plugin) {
	t.Helper()
	if err := w.Restart(plugins...); err != nil {
		t.Fatal(err)
	}
}

func TestPluginsHearEachEventOnce(t *testing.T) {
	var g game
	w := newWorld(t, nil, g.plugin())
	ann := w.Join("ann")
	open(t, ann, "host", "bar")
	hears(t, ann, "host", welcome, "Guests: 1.", "[choice]")
	call(t, ann, dialogue.Choose, dialogue.Choice{Flow: "host", Option: "ale"})
	for _, want := range []string{"[gameEvent]", "Coins: 3.", "[end]", "[end]"} {
		hears(t, ann, "host", want)
		w.Crash()
		restart(t, w)
		w.Tick(2)
	}
	want := []any{
		dialogue.GameEvent{User: "ann", Flow: "host", ID: "give", Tags: []string{"drink"},
			GameData: map[string]json.RawMessage{"item": []byte(`"ale"`), "count": []byte("1")}},
		dialogue.Ending{User: "ann", Flow: "host"},
	}
	if diff := cmp.Diff(want, g.heard); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestOversizedStepChangesAndAnnouncesNothing(t *testing.T) {
	var g game
	story := editedInn(t, `{"id": "report", "kind": "text"}]}`, `{"id": "report", "kind": "text"}], "jump": {"to": "s_bar"}}`,
		`"kind": "line", "character": "HOST"`, `"kind": "gameEvent", "gameData": {"x": "`+strings.Repeat("x", 4<<20)+`"}`)
	w := newWorld(t, object{"bundle": tempBundle(t, story)}, g.plugin())
	ann := w.Join("ann")
	open(t, ann, "f", "cellar")
	advance(t, ann, "f")
	refused(t, ann, "dialogue.advance", object{"flow": "f"}, "story_limit")
	w.Tick(2)
	if guests := call(t, w, dialogue.Get, dialogue.Ref{Ref: "@guests"}).Value; guests != 0.0 || len(g.heard) != 0 {
		t.Errorf("after the failed step there are %v guests and %d events", guests, len(g.heard))
	}
}

func TestOnlyClientsAreHeldToClientScenes(t *testing.T) {
	w := newWorld(t, object{"client_scenes": []string{"bar"}}, new(game).plugin())
	ann := w.Join("ann")
	for _, scene := range []string{"", "bar", "s_bar"} {
		open(t, ann, "f", scene)
	}
	for _, at := range []dialogue.Address{{Scene: "cellar"}, {Scene: "s_cellar"}, {Block: "b_cellar"}, {Scene: "attic"}} {
		at.Flow = "f"
		refused(t, ann, "dialogue.open", at, "forbidden")
		refused(t, ann, "dialogue.goto", at, "forbidden")
	}
	worldtest.Do(ann, "game.open", dialogue.Address{Flow: "f", Scene: "cellar"})
	hears(t, ann, "f", "It is dry. Rats: .")

	refused(t, newWorld(t, object{"client_scenes": []string{}}).Join("ann"), "dialogue.open", object{"flow": "f"}, "forbidden")
}

func TestClientCannotSkipToABlockThatIsNotListed(t *testing.T) {
	story := tempBundle(t, editedInn(t, `"jump": {"to": "b_loop"}, "onEnter"`, `"onEnter"`))
	for entry, blocks := range map[string]map[string]bool{
		"maze":          {"": true, "door": true, "loop": false, "b_loop": false},
		"maze/loop":     {"": false, "door": false, "loop": true, "b_loop": true},
		"s_maze/b_door": {"": true, "loop": false},
		"maze/*":        {"": true, "loop": true, "attic": false},
	} {
		ann := newWorld(t, object{"bundle": story, "client_scenes": []string{"bar", entry}}).Join("ann")
		open(t, ann, "f", "bar")
		for block, allowed := range blocks {
			at := dialogue.Address{Flow: "f", Scene: "maze", Block: block}
			for _, command := range []string{"dialogue.open", "dialogue.goto"} {
				if allowed {
					worldtest.Do(ann, command, at)
				} else {
					refused(t, ann, command, at, "forbidden")
				}
			}
		}
	}
}

func TestListedSceneAdmitsTheBundlesStart(t *testing.T) {
	story := editedInn(t, `"jump": {"to": "b_loop"}, "onEnter"`, `"onEnter"`, `"scenes"`, `"start": {"scene": "s_maze", "block": "b_loop"}, "scenes"`)
	open(t, newWorld(t, object{"bundle": tempBundle(t, story), "client_scenes": []string{"maze"}}).Join("ann"), "f", "")
}

func TestClientCannotStockUpOnWhatTheServerOpens(t *testing.T) {
	for _, command := range []string{"game.open", "game.goto"} {
		w := newWorld(t, object{"client_scenes": []string{"cellar"}}, new(game).plugin())
		ann, flow := w.Join("ann"), dialogue.Flow{Flow: "f"}
		worldtest.Do(ann, "game.open", dialogue.Address{Flow: "f", Scene: "cellar"})
		call(t, ann, dialogue.Park, flow)
		worldtest.Do(ann, "dialogue.resume", flow)

		worldtest.Do(ann, command, dialogue.Address{Flow: "f", Scene: "bar"})
		restart(t, w)
		refused(t, ann, "dialogue.park", flow, "forbidden")
		worldtest.Do(ann, "game.park", flow)
		refused(t, ann, "dialogue.resume", object{"flow": "f", "as": "copy"}, "forbidden")
		worldtest.Do(ann, "game.resume", flow)
		hears(t, ann, "f", welcome)
	}
}

func TestPropertiesAreWrittenReadAndKept(t *testing.T) {
	w := newWorld(t, nil, new(game).plugin())
	ann := w.Join("ann")
	open(t, ann, "f", "cellar")
	open(t, ann, "dice", "dice")
	written := []dialogue.Property{
		{Ref: "@guests", Value: 40.0},
		{Ref: "@world.weather", Value: "wet"},
		{Ref: "@quest.rats", Value: []any{"big", "small"}},
		{Ref: "@coins", Flow: "f", Value: 12.0},
		{Ref: "@scene.roll", Flow: "dice", Value: 6.0},
		{Ref: "@quest." + strings.Repeat("long", 500), Value: 1.0},
	}
	for _, property := range written {
		worldtest.Do(ann, "game.set", property)
	}
	restart(t, w)
	for _, want := range append(written, dialogue.Property{Ref: "@unknown"}) {
		got, err := worldtest.Call[dialogue.Property](ann, "game.get", dialogue.Ref{Ref: want.Ref, Flow: want.Flow})
		if err != nil || !cmp.Equal(got, want) {
			t.Errorf("got %.80v, %v, want %.80v", got, err, want)
		}
	}
	hears(t, ann, "f", "It is wet. Rats: big, small.")

	refused(t, w, "dialogue.get", object{}, "bad_input")
	refused(t, w, "dialogue.get", object{"ref": "@coins"}, "bad_input")
	refused(t, w, "dialogue.get", object{"ref": "@coins", "flow": "f"}, "not_found")
	refused(t, w, "dialogue.set", object{"ref": "@guests"}, "bad_input")
	refused(t, w, "dialogue.set", object{"ref": "@guests", "value": object{}}, "bad_input")
	refused(t, w, "dialogue.set", object{"ref": "@guests", "value": "many"}, "bad_input")
	refused(t, w, "dialogue.set", object{"ref": "@gusets", "value": 1}, "bad_input")
	refused(t, ann, "game.set", object{"ref": "@scene.lit", "flow": "f", "value": true}, "bad_input")
}

func TestPluginAddedToASavedWorldServesItsMembers(t *testing.T) {
	w := configured(nil).New(t, new(game).plugin())
	ann := w.Join("ann")
	restart(t, w, dialogue.Plugin)
	open(t, ann, "host", "bar")
	hears(t, ann, "host", welcome)
}
