package dialogue_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gameserver/gameserver/builtin/dialogue"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

const gate = "testdata/gate.patterc"

type bagRow struct {
	Coins int            `json:"coins"`
	Rank  string         `json:"rank"`
	Lit   bool           `json:"lit"`
	Hats  []string       `json:"hats"`
	Items map[string]int `json:"items"`
}

type bagWrite struct {
	Key string
	Row bagRow
}

// bags has a table in players' profiles, and one of rows that nobody owns.
func bags() framework.Plugin {
	return framework.Plugin{Name: "bag", Setup: func(w *framework.World) error {
		own := framework.NewTable[bagRow](w, "own", framework.Profile, framework.OwnerOnly)
		common := framework.NewTable[bagRow](w, "common", framework.Saved)
		framework.HandleAction(w, "keep", func(c framework.Call, in bagWrite) error {
			own.SetOwned(c.User+in.Key, c.User, in.Row)
			return nil
		})
		framework.HandleAction(w, "share", func(_ framework.Call, in bagWrite) error {
			common.Set(in.Key, in.Row)
			return nil
		})
		return nil
	}}
}

func liveCoins() object { return object{"ref": "@world.coins", "table": "bag.own", "field": "coins"} }

func liveWorld(t *testing.T, live ...object) *worldtest.World {
	config := configured(object{"bundle": gate, "live": live})
	config.CheckDeterminism = true
	return config.New(t, bags(), dialogue.Plugin, new(game).plugin())
}

func TestGateIsTestedWhenTheOptionIsChosen(t *testing.T) {
	w := liveWorld(t, liveCoins())
	ann, pay := w.Join("ann"), dialogue.Choice{Flow: "f", Option: "pay"}
	mayPay := func(want bool) {
		t.Helper()
		if got := advance(t, ann, "f").Options[0].Eligible; got != want {
			t.Fatalf("paying is eligible: %v, want %v", got, want)
		}
	}
	worldtest.Do(ann, "bag.keep", bagWrite{Row: bagRow{Coins: 5}})
	open(t, ann, "f", "")
	hears(t, ann, "f", "Five to pass, stranger. You have 5.")
	mayPay(true)
	worldtest.Do(ann, "bag.keep", bagWrite{Row: bagRow{Coins: 4}})
	refused(t, ann, "dialogue.choose", pay, "bad_choice")
	mayPay(false)

	worldtest.Do(ann, "bag.keep", bagWrite{Row: bagRow{Coins: 6}})
	ann.Leave()
	restart(t, w)
	ann = w.Join("ann")
	call(t, ann, dialogue.Choose, pay)
	hears(t, ann, "f", "[gameEvent]")
}

func valueFor(t *testing.T, p *worldtest.Player, ref string) any {
	t.Helper()
	got, err := worldtest.Call[dialogue.Property](p, "game.get", dialogue.Ref{Ref: ref, Flow: "f"})
	if err != nil {
		t.Fatal(err)
	}
	return got.Value
}

func TestLivePropertiesOfEachTypeReadOnlyThePlayersOwnRow(t *testing.T) {
	w := liveWorld(t, liveCoins(),
		object{"ref": "@Rank", "table": "bag.own", "field": "rank"},
		object{"ref": "@bag.title", "table": "bag.own", "field": "rank", "type": "string"},
		object{"ref": "@bag.lit", "table": "bag.own", "field": "lit", "type": "boolean"},
		object{"ref": "@bag.hats", "table": "bag.own", "field": "hats", "type": "flags"},
		object{"ref": "@bag.keys", "table": "bag.own", "field": "items", "entry": "key", "type": "number"},
		object{"ref": "@bag.ropes", "table": "bag.own", "field": "items", "entry": "rope", "type": "number"},
		object{"ref": "@bag.chest", "table": "bag.own", "key": "{user}/chest", "type": "boolean"},
		object{"ref": "@bag.anns", "table": "bag.own", "key": "ann", "field": "coins", "type": "number"},
		object{"ref": "@bag.town", "table": "bag.common", "key": "town", "field": "coins", "type": "number"},
	)
	// The second user's id is the key of one of Ann's rows.
	ann, other := w.Join("ann"), w.Join("ann/chest")
	worldtest.Do(ann, "bag.keep", bagWrite{Row: bagRow{3, "knight", true, []string{"straw"}, map[string]int{"key": -1, "rope": 300}}})
	worldtest.Do(ann, "bag.keep", bagWrite{"/chest", bagRow{Coins: 50}})
	worldtest.Do(ann, "bag.share", bagWrite{"town", bagRow{Coins: 8}})
	open(t, ann, "f", "")
	open(t, other, "f", "")
	for ref, want := range map[string][]any{
		"@world.coins": {3.0, 0.0}, "@rank": {"knight", "stranger"}, "@bag.title": {"knight", ""}, "@bag.lit": {true, false},
		"@bag.hats": {[]any{"straw"}, []any{}}, "@bag.keys": {-1.0, 0.0}, "@bag.ropes": {300.0, 0.0}, "@bag.chest": {true, false},
		"@bag.anns": {3.0, 0.0}, "@bag.town": {8.0, 8.0},
	} {
		if got := []any{valueFor(t, ann, ref), valueFor(t, other, ref)}; !cmp.Equal(got, want) {
			t.Errorf("%s is %v, want %v", ref, got, want)
		}
	}
	if got := call(t, w, dialogue.Get, dialogue.Ref{Ref: "@bag.town"}).Value; got != 8.0 {
		t.Errorf("without a flow the town has %v", got)
	}
	refused(t, w, "dialogue.get", object{"ref": "@world.coins"}, "bad_input")
	refused(t, w, "dialogue.set", object{"ref": "@bag.town", "value": 1}, "bad_input")
}

func TestEntriesOfOneMapShareAReader(t *testing.T) {
	var live []object
	for i := range 1000 {
		live = append(live, object{"ref": fmt.Sprint("@bag.n", i), "table": "bag.own", "field": "items", "entry": fmt.Sprint(i), "type": "number"})
	}
	if err := configured(object{"bundle": gate, "live": live}).Check(t, bags(), dialogue.Plugin); err != nil {
		t.Error(err)
	}
}

// spendingGate takes the toll by an effect.
func spendingGate(t *testing.T) string {
	return strings.Replace(testkit.ReadFile(t, gate), `"id": "paying",`, `"id": "paying", "onEnter": [{"kind": "set", "target": "@world.coins", "value": {"ast": ["n", 0]}}],`, 1)
}

func TestBadLivePropertyNamesItsCause(t *testing.T) {
	check := func(bundle, want string, live ...object) {
		t.Helper()
		if err := configured(object{"bundle": bundle, "live": live}).Check(t, bags(), dialogue.Plugin); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for want, changes := range map[string]object{
		"must name a property":                  {"ref": ""},
		"declares no property @world.cions":     {"ref": "@world.cions"},
		"belongs to a scene":                    {"ref": "@scene.mood"},
		"needs a type":                          {"ref": "@bag.coins"},
		`"int" is not boolean`:                  {"ref": "@bag.coins", "type": "int"},
		"is of type number in the story":        {"type": "string"},
		"must name another plugin's table":      {"table": ""},
		"no plugin of this kind has that":       {"table": "bag.owns"},
		`"{id}" has braces`:                     {"key": "{id}"},
		"must name a field":                     {"field": ""},
		`bag.own: it has no field "gold"`:       {"field": "gold"},
		`"hats" is of another type (list, not `: {"field": "hats"},
		`"coins" is of another type (int, not `: {"entry": "gold"},
	} {
		entry := liveCoins()
		maps.Copy(entry, changes)
		check(gate, want, entry)
	}
	check(gate, "listed twice", liveCoins(), object{"ref": "world.Coins", "table": "bag.common", "field": "coins"})
	check(tempBundle(t, spendingGate(t)), `snippet "paying" sets @world.coins`, liveCoins())
}

func TestSwapMustKeepTheLiveProperties(t *testing.T) {
	w := liveWorld(t, liveCoins())
	edited := func(pairs ...string) object {
		return object{"bundle": json.RawMessage(strings.NewReplacer(pairs...).Replace(testkit.ReadFile(t, gate)))}
	}
	refused(t, w, "dialogue.swap", object{"bundle": json.RawMessage(spendingGate(t))}, "bad_bundle")
	refused(t, w, "dialogue.swap", edited("coins", "gold"), "bad_bundle")
	refused(t, w, "dialogue.swap", edited(`"number", "default": 99`, `"string"`), "bad_bundle")
	worldtest.Do(w, "dialogue.swap", edited("Five", "Six"))
	ann := w.Join("ann")
	open(t, ann, "f", "")
	hears(t, ann, "f", "Six to pass, stranger. You have 0.")
}
