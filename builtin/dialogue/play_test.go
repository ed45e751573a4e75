package dialogue_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/builtin/dialogue"
	"github.com/gameserver/gameserver/builtin/dialogue/patter"
	"github.com/gameserver/gameserver/framework/worldtest"
)

const welcome = "[coughs] Welcome."

type flowRow struct {
	Flow  string
	Step  *patter.Step
	State string
}

func TestConversationSurvivesAnInterruptionAtEveryStep(t *testing.T) {
	for name, interrupt := range map[string]func(*testing.T, *worldtest.World, *worldtest.Player) *worldtest.Player{
		"none":  func(_ *testing.T, _ *worldtest.World, p *worldtest.Player) *worldtest.Player { return p },
		"crash": func(_ *testing.T, w *worldtest.World, p *worldtest.Player) *worldtest.Player { w.Crash(); return p },
		"restart": func(t *testing.T, w *worldtest.World, p *worldtest.Player) *worldtest.Player {
			if err := w.Restart(); err != nil {
				t.Fatal(err)
			}
			return p
		},
		"rejoin": func(_ *testing.T, w *worldtest.World, p *worldtest.Player) *worldtest.Player {
			p.Leave()
			return w.Join("ann")
		},
		"park": func(t *testing.T, w *worldtest.World, p *worldtest.Player) *worldtest.Player {
			call(t, p, dialogue.Park, dialogue.Flow{Flow: "host"})
			w.Crash()
			call(t, p, dialogue.Resume, dialogue.Resumption{Flow: "host"})
			return p
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			ann := w.Join("ann")
			open(t, ann, "host", "")
			for _, want := range []string{welcome, "Guests: 1.", "[choice]", "[choice]", "", "[gameEvent]", "Coins: 3.", "[end]", "[end]"} {
				if ann = interrupt(t, w, ann); want == "" {
					call(t, ann, dialogue.Choose, dialogue.Choice{Flow: "host", Option: "ale"})
				} else {
					hears(t, ann, "host", want)
				}
			}
		})
	}
}

func TestPlayerSeesOwnCurrentStepAndNoState(t *testing.T) {
	w := newWorld(t, nil)
	ann, bob := w.Join("ann"), w.Join("bob")
	current := func() flowRow { return worldtest.Row[flowRow](ann, "dialogue.flows", "3:ann:host") }
	open(t, ann, "host", "bar")
	if row := current(); row != (flowRow{Flow: "host"}) {
		t.Errorf("a new flow is %+v", row)
	}
	hears(t, ann, "host", welcome, "Guests: 1.", "[choice]")
	ann.Leave()
	ann = w.Join("ann")
	if row := current(); row.State != "" || row.Step.GroupID != "order" || row.Step.Options[0].Prompt.Text != "Ale" {
		t.Errorf("after rejoining, the flow is %+v", row)
	}
	call(t, ann, dialogue.Choose, dialogue.Choice{Flow: "host", Option: "ale"})
	if row := current(); row.Step != nil {
		t.Errorf("an answered choice is still shown: %+v", row.Step)
	}
	if rows := worldtest.Rows[flowRow](bob, "dialogue.flows"); len(rows) != 0 {
		t.Errorf("bob sees %v", rows)
	}
	refused(t, bob, "dialogue.advance", object{"flow": "host"}, "not_found")
}

func TestStepsHaveOnlyTheirOwnFields(t *testing.T) {
	ann := newWorld(t, nil).Join("ann")
	open(t, ann, "f", "cellar")
	for _, want := range []string{`{"type":"text","id":"report","text":"It is dry. Rats: .","padAfter":0.6}`, `{"type":"end"}`} {
		if got, err := worldtest.Call[json.RawMessage](ann, "dialogue.advance", object{"flow": "f"}); string(got) != want {
			t.Errorf("got %s, %v, want %s", got, err, want)
		}
	}
}

func TestNamesNeverCollideBetweenPlayers(t *testing.T) {
	w := newWorld(t, nil)
	for _, pair := range [][2]string{{"a", "b:c"}, {"a:b", "c"}, {"a/b", "c"}, {"1:a", "b:c"}, {strings.Repeat("é", 128), strings.Repeat("\x00", 128)}} {
		p := w.Join(pair[0])
		refused(t, p, "dialogue.advance", object{"flow": pair[1]}, "not_found")
		open(t, p, pair[1], "bar")
		hears(t, p, pair[1], welcome)
	}
}

func TestBundleDecidesWhatIsShared(t *testing.T) {
	w := newWorld(t, nil)
	ann, bob := w.Join("ann"), w.Join("bob")
	for _, p := range []*worldtest.Player{ann, bob} {
		open(t, p, "host", "bar")
	}
	for _, p := range []*worldtest.Player{ann, bob} {
		hears(t, p, "host", welcome, "Guests: 2.", "[choice]")
		call(t, p, dialogue.Choose, dialogue.Choice{Flow: "host", Option: "ale"})
		hears(t, p, "host", "[gameEvent]", "Coins: 3.")
	}
}

func TestGotoRemembersAndOpenForgets(t *testing.T) {
	ann := newWorld(t, nil).Join("ann")
	open(t, ann, "host", "bar")
	hears(t, ann, "host", welcome, "Guests: 1.", "[choice]")
	call(t, ann, dialogue.Choose, dialogue.Choice{Flow: "host", Option: "ale"})
	call(t, ann, dialogue.Goto, dialogue.Address{Flow: "host", Scene: "bar"})
	hears(t, ann, "host", welcome, "Guests: 2.", "[end]")
	open(t, ann, "host", "bar")
	hears(t, ann, "host", welcome, "Guests: 3.", "[choice]")
}

func TestEachPlayerHasTheirOwnChance(t *testing.T) {
	rolls := func(bobPlays bool) (anns, bobs []string) {
		w := newWorld(t, nil)
		ann, bob := w.Join("ann"), w.Join("bob")
		for range 3 {
			if bobPlays {
				open(t, bob, "dice", "dice")
				bobs = append(bobs, advance(t, bob, "dice").Text)
				w.Crash()
			}
			open(t, ann, "dice", "dice")
			anns = append(anns, advance(t, ann, "dice").Text)
		}
		return anns, bobs
	}
	alone, _ := rolls(false)
	anns, bobs := rolls(true)
	if !slices.Equal(alone, anns) {
		t.Errorf("ann rolls %v alone and %v beside bob", alone, anns)
	}
	if all := slices.Compact(slices.Sorted(slices.Values(append(anns, bobs...)))); len(all) != 6 {
		t.Errorf("rolls repeat: %v and %v", anns, bobs)
	}
}

func TestLocaleComesFromTheJoin(t *testing.T) {
	for _, c := range []struct {
		data any
		want string
	}{
		{object{"locale": "fr", "team": 2}, "Bienvenue."},
		{object{"locale": "FR_ca"}, "Bienvenue."},
		{object{"locale": "pt"}, "Bem-vindo."},
		{object{"locale": "de"}, welcome},
		{object{"locale": 7}, welcome},
		{object{"captions": false}, "Welcome."},
		{"for another plugin", welcome},
	} {
		p, err := newWorld(t, nil).TryJoin("ann", c.data)
		if err != nil {
			t.Fatal(err)
		}
		open(t, p, "host", "bar")
		hears(t, p, "host", c.want)
	}
}

func TestLocaleIsChangedForOnePlayerAndKept(t *testing.T) {
	w := newWorld(t, nil)
	ann, bob := w.Join("ann"), w.Join("bob")
	open(t, ann, "host", "bar")
	open(t, bob, "host", "bar")
	if got := call(t, ann, dialogue.Configure, dialogue.Settings{Locale: "fr-BE"}); got.Locale != "fr" || !*got.Captions {
		t.Errorf("the settings are %+v", got)
	}
	hears(t, ann, "host", "Bienvenue.")
	hears(t, bob, "host", welcome)
	ann.Leave()
	hears(t, w.Join("ann"), "host", "Clients : 2.")
}

func TestReplayPromptSpeaksTheChosenOption(t *testing.T) {
	ann := newWorld(t, object{"replay_prompt": true}).Join("ann")
	open(t, ann, "host", "bar")
	hears(t, ann, "host", welcome, "Guests: 1.", "[choice]")
	call(t, ann, dialogue.Choose, dialogue.Choice{Flow: "host", Option: "ale"})
	hears(t, ann, "host", "Ale", "[gameEvent]")
}

func TestParkedFlowResumesOnceUnderAnyFreeName(t *testing.T) {
	w := newWorld(t, nil)
	ann := w.Join("ann")
	open(t, ann, "host", "bar")
	hears(t, ann, "host", welcome)
	call(t, ann, dialogue.Park, dialogue.Flow{Flow: "host"})
	refused(t, ann, "dialogue.advance", object{"flow": "host"}, "not_found")
	refused(t, w.Join("bob"), "dialogue.resume", object{"flow": "host"}, "not_found")

	open(t, ann, "host", "bar")
	refused(t, ann, "dialogue.park", object{"flow": "host"}, "name_taken")
	refused(t, ann, "dialogue.resume", object{"flow": "host"}, "name_taken")
	call(t, ann, dialogue.Resume, dialogue.Resumption{Flow: "host", As: "earlier"})
	refused(t, ann, "dialogue.resume", object{"flow": "host", "as": "again"}, "not_found")
	hears(t, ann, "earlier", "Guests: 2.") // resuming rewinds nothing shared
	hears(t, ann, "host", welcome)
}

func TestFlowsAreCappedForEachPlayer(t *testing.T) {
	w := newWorld(t, object{"max_flows": 2, "max_parked": 1})
	ann := w.Join("ann")
	refused(t, ann, "dialogue.open", object{"flow": "a", "scene": "attic"}, "unknown_address")
	for _, flow := range []string{"a", "b", "b"} {
		open(t, ann, flow, "bar")
	}
	ann.Leave()
	ann = w.Join("ann")
	call(t, ann, dialogue.Close, dialogue.Closing{Flow: "never opened"})
	refused(t, ann, "dialogue.open", object{"flow": "c"}, "too_many_flows")
	open(t, w.Join("bob"), "c", "bar")

	call(t, ann, dialogue.Park, dialogue.Flow{Flow: "a"})
	refused(t, ann, "dialogue.park", object{"flow": "b"}, "too_many_flows")
	open(t, ann, "c", "bar")
	refused(t, ann, "dialogue.resume", object{"flow": "a"}, "too_many_flows")
	call(t, ann, dialogue.Close, dialogue.Closing{Flow: "a", Parked: true})
	call(t, ann, dialogue.Park, dialogue.Flow{Flow: "b"})
	call(t, ann, dialogue.Close, dialogue.Closing{Flow: "c"})
	call(t, ann, dialogue.Resume, dialogue.Resumption{Flow: "b"})
	open(t, ann, "d", "bar")
}

func TestRefusalsLeaveTheFlowAsItWas(t *testing.T) {
	ann := newWorld(t, nil).Join("ann")
	open(t, ann, "host", "bar")
	refused(t, ann, "dialogue.choose", object{"flow": "host", "option": "ale"}, "bad_choice")
	hears(t, ann, "host", welcome, "Guests: 1.", "[choice]")
	long := strings.Repeat("x", 2000)
	for _, c := range []struct {
		command string
		in      object
		code    string
	}{
		{"open", object{}, "bad_input"},
		{"open", object{"flow": long}, "bad_input"},
		{"open", object{"flow": "host", "scene": "attic"}, "unknown_address"},
		{"open", object{"flow": "host", "scene": "bar", "block": "stairs"}, "unknown_address"},
		{"open", object{"flow": "host", "scene": "maze", "block": "loop"}, "story_limit"},
		{"goto", object{"flow": "host"}, "unknown_address"},
		{"advance", object{"flow": long}, "bad_input"},
		{"choose", object{"flow": "host", "option": "wine"}, "bad_choice"},
		{"choose", object{"flow": "host", "option": long}, "bad_choice"},
		{"close", object{"flow": long}, "bad_input"},
		{"park", object{"flow": "other"}, "not_found"},
		{"resume", object{"flow": "host", "as": long}, "bad_input"},
		{"configure", object{"locale": long}, "bad_input"},
		{"get", object{"ref": "@guests"}, "forbidden"},
		{"set", object{"ref": "@coins", "flow": "host", "value": 99}, "forbidden"},
		{"swap", object{}, "forbidden"},
	} {
		if message := refused(t, ann, "dialogue."+c.command, c.in, c.code); len(message) > 600 {
			t.Errorf("%s echoes %d bytes", c.command, len(message))
		}
	}
	call(t, ann, dialogue.Choose, dialogue.Choice{Flow: "host", Option: "ale"})
	hears(t, ann, "host", "[gameEvent]", "Coins: 3.")
}

func TestEndlessLoopFailsThatCallAlone(t *testing.T) {
	w := newWorld(t, nil)
	ann, bob := w.Join("ann"), w.Join("bob")
	open(t, ann, "maze", "maze")
	hears(t, ann, "maze", "You are lost.")
	refused(t, ann, "dialogue.advance", object{"flow": "maze"}, "story_limit")
	open(t, bob, "host", "bar")
	hears(t, bob, "host", welcome, "Guests: 1.")
	call(t, ann, dialogue.Goto, dialogue.Address{Flow: "maze", Scene: "cellar"})
	hears(t, ann, "maze", "It is dry. Rats: .")
}
