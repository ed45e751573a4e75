package dialogue_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gameserver/gameserver/builtin/dialogue"
	"github.com/gameserver/gameserver/builtin/dialogue/patter"
	"github.com/gameserver/gameserver/framework/worldtest"
)

func TestBadConfigNamesItsCause(t *testing.T) {
	for want, settings := range map[string]object{
		"must name a .patterc file":                         {"bundle": ""},
		"missing.patterc":                                   {"bundle": "missing.patterc"},
		`story.patterc: snippet "throw": jumps to "s_gone"`: {"bundle": tempBundle(t, editedInn(t, `"to": "s_dice"`, `"to": "s_gone"`))},
		`story.patterc: line 20, near node "pour"`:          {"bundle": tempBundle(t, strings.SplitAfter(editedInn(t), `"onEnter"`)[0])},
		`["*"] for every scene`:                             {"client_scenes": nil},
		`or id "bar/stairs"`:                                {"client_scenes": []string{"bar/stairs"}},
		`with the address or id "attic"`:                    {"client_scenes": []string{"bar", "attic"}},
		"max_flows":                                         {"max_flows": 0},
		"max_parked":                                        {"max_parked": -1},
	} {
		if err := configured(settings).Check(t, dialogue.Plugin); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// revised has a snippet before the one being played, and new words in it.
func revised(t *testing.T, word string) string {
	return editedInn(t, "Guests", word,
		`{"id": "greeting"`, `{"id": "added", "type": "snippet", "beats": [{"id": "new", "kind": "text"}]}, {"id": "greeting"`)
}

func inUTF16(t *testing.T, text string) string {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return wide
}

func TestSwapKeepsEveryPlaceAndOutlastsTheProcess(t *testing.T) {
	for _, how := range []string{"inline", "path", "reread"} {
		t.Run(how, func(t *testing.T) {
			path := tempBundle(t, editedInn(t))
			w := newWorld(t, object{"bundle": path})
			ann, bob := w.Join("ann"), w.Join("bob")
			for _, p := range []*worldtest.Player{ann, bob} {
				for _, flow := range []string{"a", "b"} {
					open(t, p, flow, "bar")
					hears(t, p, flow, welcome)
				}
			}
			call(t, bob, dialogue.Park, dialogue.Flow{Flow: "a"})
			bob.Leave()

			in := object{}
			switch how {
			case "inline":
				in["bundle"] = json.RawMessage(revised(t, "Patrons"))
			case "path":
				in["path"] = "next.patterc"
				writeFile(t, filepath.Join(filepath.Dir(path), "next.patterc"), inUTF16(t, revised(t, "Patrons")))
			default:
				writeFile(t, path, revised(t, "Patrons"))
			}
			worldtest.Do(w, "dialogue.swap", in)

			hears(t, ann, "a", "Patrons: 4.", "[choice]")
			w.Crash()
			hears(t, ann, "b", "Patrons: 4.", "[choice]")
			restart(t, w, dialogue.Plugin)
			bob = w.Join("bob")
			call(t, bob, dialogue.Resume, dialogue.Resumption{Flow: "a"})
			hears(t, bob, "a", "Patrons: 4.", "[choice]")
		})
	}
}

func TestRedeployKeepsEveryPlaceAndEndsASwap(t *testing.T) {
	path := tempBundle(t, editedInn(t))
	w := newWorld(t, object{"bundle": path})
	ann := w.Join("ann")
	for _, flow := range []string{"a", "b"} {
		open(t, ann, flow, "bar")
		hears(t, ann, flow, welcome)
	}
	worldtest.Do(w, "dialogue.swap", object{"bundle": json.RawMessage(revised(t, "Patrons"))})

	writeFile(t, path, revised(t, "Drinkers"))
	restart(t, w, dialogue.Plugin)
	hears(t, ann, "a", "Drinkers: 2.", "[choice]")

	writeFile(t, path, editedInn(t))
	restart(t, w, dialogue.Plugin)
	hears(t, ann, "b", "Guests: 2.", "[choice]")
}

func TestRefusedSwapKeepsTheStory(t *testing.T) {
	w := newWorld(t, nil)
	dangling := json.RawMessage(editedInn(t, `"to": "s_dice"`, `"to": "s_gone"`, "Guests", "Patrons"))
	if message := refused(t, w, "dialogue.swap", object{"bundle": dangling}, "bad_bundle"); !strings.Contains(message, `snippet "throw"`) {
		t.Errorf("%v does not name the node", message)
	}
	refused(t, w, "dialogue.swap", object{"path": "missing.patterc"}, "bad_bundle")
	refused(t, w, "dialogue.swap", object{"path": "../patter/testdata/ferry.patterc"}, "bad_input")
	refused(t, w, "dialogue.swap", object{"path": "inn.patterc", "bundle": object{}}, "bad_input")
	ann := w.Join("ann")
	open(t, ann, "host", "bar")
	hears(t, ann, "host", welcome, "Guests: 1.")
}

// publicBundle finds one of Patter's own bundles, which are kept outside the repository.
func publicBundle(t *testing.T, name string) string {
	dir := os.Getenv("PATTER_BUNDLES")
	if dir == "" {
		t.Skip("set PATTER_BUNDLES to a folder with Patter's example bundles to run this test")
	}
	return filepath.Join(dir, name+".patterc")
}

func TestRealBundlesPlayToTheirEndThroughCrashes(t *testing.T) {
	for name, ending := range map[string]string{"demo": "gold the richer.", "tour": "* The End *", "tour-earlier": "* The End *"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, object{"bundle": publicBundle(t, name)})
			ann, random := w.Join("ann"), rand.New(rand.NewPCG(1, 2))
			open(t, ann, "f", "")
			var last string
			for i := range 2000 {
				step := advance(t, ann, "f")
				if step.Type == patter.StepEnd {
					break
				}
				if last = step.Text; i%5 == 0 {
					w.Crash()
				} else if i%7 == 0 {
					restart(t, w)
				}
				if step.Type == patter.StepChoice {
					if option := step.Options[random.IntN(len(step.Options))]; option.Eligible {
						call(t, ann, dialogue.Choose, dialogue.Choice{Flow: "f", Option: option.ID})
					}
				}
			}
			if !strings.HasSuffix(last, ending) {
				t.Errorf("the story ended with %q, want %q", last, ending)
			}
		})
	}
}

func TestSwapTheTourMidConversation(t *testing.T) {
	const underTheHood, addedLine = "opt_qbyoqcf2", "L_y6cp8bjw"
	w := newWorld(t, object{"bundle": publicBundle(t, "tour-earlier")})
	ann := w.Join("ann")
	toChoice := func() (ids string) {
		for step := advance(t, ann, "f"); step.ID != ""; step = advance(t, ann, "f") {
			ids += step.ID + " "
		}
		return ids
	}
	open(t, ann, "f", "")
	toChoice()
	call(t, ann, dialogue.Choose, dialogue.Choice{Flow: "f", Option: underTheHood})
	advance(t, ann, "f")
	worldtest.Do(w, "dialogue.swap", object{"path": "tour.patterc"})
	restart(t, w, dialogue.Plugin)
	if ids := toChoice(); !strings.HasPrefix(ids, "T_afrv2qya") || !strings.Contains(ids, addedLine) {
		t.Errorf("after the swap the beats are %s", ids)
	}
}

func TestAnEditPaysNoRewardTwice(t *testing.T) {
	var g game
	w := newWorld(t, nil, g.plugin())
	ann := w.Join("ann")
	open(t, ann, "f", "bar")
	hears(t, ann, "f", welcome, "Guests: 1.", "[choice]")
	call(t, ann, dialogue.Choose, dialogue.Choice{Flow: "f", Option: "ale"})
	hears(t, ann, "f", "[gameEvent]")
	worldtest.Do(w, "dialogue.swap", object{"bundle": json.RawMessage(editedInn(t,
		`{"id": "give"`, `{"id": "nod", "kind": "text"}, {"id": "give"`, `{"id": "pour"`, `{"id": "wipe", "type": "snippet"}, {"id": "pour"`))})
	hears(t, ann, "f", "Coins: 3.", "[end]")
	if w.Tick(1); len(g.heard) != 2 {
		t.Errorf("the game heard %v, want one event and the end", g.heard)
	}
}
