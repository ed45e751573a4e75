package patter

import (
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

func TestSpeakerLabels(t *testing.T) {
	line := func(character, qualifier string) obj {
		return obj{"id": character + qualifier, "kind": "line", "character": character, "qualifier": qualifier}
	}
	labels := func(top obj, locale string) (all []string) {
		e := NewEngine(story(t, with(obj{
			"cast":       list{obj{"name": "A", "displayName": "Ann {qualifier}", "qualifierLabels": obj{"radio": "Control"}}},
			"qualifiers": list{obj{"gameId": "vo", "name": "V.O."}},
			"strings":    obj{"fr": obj{"cast:A": "Anne", "speaker:pattern": "{qualifier} : {name}", "speaker:A:radio": "Tour"}},
		}, top), snippet("x", obj{"beats": list{line("A", ""), line("B", ""), line("A", "vo"), line("A", "radio"), line("", "vo")}})), Options{})
		e.SetLocale(locale)
		for _, step := range testkit.Must(e.RunFlow("f", "s", "")) {
			all = append(all, step.SpeakerLabel)
		}
		return all
	}
	testkit.Equal(t, labels(nil, "en"), []string{"Ann {qualifier}", "B", "Ann {qualifier} (V.O.)", "Control", ""})
	testkit.Equal(t, labels(nil, "fr"), []string{"Anne", "B", "V.O. : Anne", "Tour", ""})
	testkit.Equal(t, labels(obj{"speakerPattern": "<{qualifier}>"}, "en")[2], "<V.O.>")
	testkit.Equal(t, labels(obj{"localisation": obj{"mode": "ids"}}, "en"), make([]string, 5))
}

func TestActionsAndExtensions(t *testing.T) {
	text := func(id string) obj { return obj{"id": id, "kind": "text", "action": true, "extensions": obj{id: 1}} }
	e := NewEngine(story(t, obj{"strings": obj{"en": obj{"turn": "Turns."}, "fr": obj{"turn": "Se tourne.", "ask": "Suivre", "lent": "Rester"}}},
		snippet("x", obj{"beats": list{with(text("turn"), obj{"padAfter": 2}), obj{"id": "e", "kind": "gameEvent", "extensions": obj{"e": list{}}}}}),
		group("g", "choice",
			with(group("own", "run"), obj{"prompt": text("ask"), "extensions": obj{"own": nil}}),
			snippet("borrows", obj{"beats": list{text("turn"), obj{"id": "lent", "kind": "text"}}}),
		)), Options{ReplayPrompt: true})
	e.SetLocale("fr")
	f := open(t, e, "f")
	sameJSON(t, advance(t, f), `{"type":"text","id":"turn","text":"Turns.","action":true,"padAfter":2,"extensions":{"turn":1}}`)
	sameJSON(t, advance(t, f), `{"type":"gameEvent","id":"e","extensions":{"e":[]}}`)
	sameJSON(t, advance(t, f), `{"type":"choice","groupId":"g","options":[
		{"id":"own","eligible":true,"extensions":{"own":null},"prompt":{"kind":"text","text":"Suivre","padAfter":0.6,"extensions":{"ask":1}}},
		{"id":"borrows","eligible":true,"prompt":{"kind":"text","text":"Rester","padAfter":0.6}}]}`)
	testkit.OK(t, f.Choose("own"))
	sameJSON(t, advance(t, f), `{"type":"text","id":"ask","text":"Suivre","padAfter":0.6,"extensions":{"ask":1}}`)
}

func TestAPendingChoiceFollowsTheNearestLocale(t *testing.T) {
	e := NewEngine(story(t, obj{"strings": obj{"en": obj{"o": "Yes"}, "fr": obj{"o": "Oui"}, "pt-BR": obj{"o": "Sim"}}}, group("g", "choice", say("o"))), Options{})
	f := open(t, e, "f")
	for locale, want := range map[string]string{"EN": "Yes", "fr-FR": "Oui", "PT_br": "Sim", "pt": "Sim", "de": "<Untranslated: o> Yes"} {
		e.SetLocale(locale)
		testkit.Equal(t, advance(t, f).Options[0].Prompt.Text, want)
	}
	if locale, ok := e.bundle.MatchLocale("de"); locale != "en" || ok {
		t.Errorf("de matches %s, %v", locale, ok)
	}
}
