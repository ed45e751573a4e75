package inventory_test

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/builtin/inventory"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

type object = map[string]any

func withConfig(config object) worldtest.Config {
	return worldtest.Config{CheckDeterminism: true, PluginConfigs: object{"inventory": config}}
}

func withCatalogue() worldtest.Config {
	return withConfig(object{"items": object{"coins": object{}, "potion": object{"max": 5}, "crown": object{"max": 1, "bound": true}}})
}

func delta(user, item string, count int64) inventory.Delta {
	return inventory.Delta{User: user, Item: item, Count: count}
}

func change(w *worldtest.World, deltas ...inventory.Delta) error {
	_, err := worldtest.Run(w, inventory.Change, inventory.Changes{Reason: "test", Changes: deltas})
	return err
}

func held(p *worldtest.Player) inventory.Bundle {
	items := inventory.Bundle{}
	for _, stack := range worldtest.Rows[inventory.Stack](p, inventory.Items) {
		items[stack.Item] += stack.Count
	}
	return items
}

func expectHeld(t *testing.T, p *worldtest.Player, want inventory.Bundle) {
	t.Helper()
	if got := held(p); !maps.Equal(got, want) {
		t.Errorf("the player holds %v, want %v", got, want)
	}
}

func expectCode(t *testing.T, err error, want string) {
	t.Helper()
	if worldtest.Code(err) != want {
		t.Errorf("got %v, want the code %q", err, want)
	}
}

func TestAnyNameIsAnItemAndStaysWithItsOwner(t *testing.T) {
	w := withConfig(nil).New(t, inventory.Plugin)
	a, ab := w.Join("a"), w.Join("a/b")
	expectCode(t, change(w, delta("a", "b/c", 1), delta("a/b", "c", 2), delta("a", "épée 100%", 3)), "")
	a.Leave()
	expectCode(t, w.Restart(), "")
	expectHeld(t, w.Join("a"), inventory.Bundle{"b/c": 1, "épée 100%": 3})
	expectHeld(t, ab, inventory.Bundle{"c": 2})
}

func TestABoundItemIsNotTakenForATrade(t *testing.T) {
	w := withCatalogue().New(t, inventory.Plugin)
	ann := w.Join("ann")
	expectCode(t, change(w, delta("ann", "crown", 1)), "")
	_, err := worldtest.Run(w, inventory.Change, inventory.Changes{Changes: []inventory.Delta{delta("ann", "crown", -1)}, Trade: true})
	expectCode(t, err, "bound")
	expectHeld(t, ann, inventory.Bundle{"crown": 1})
}

func TestARefusedChangeChangesNothing(t *testing.T) {
	w := withCatalogue().New(t, inventory.Plugin)
	ann, bob := w.Join("ann"), w.Join("bob")
	expectCode(t, change(w, delta("ann", "coins", 100)), "")
	for _, c := range []struct {
		code   string
		deltas []inventory.Delta
	}{
		{"not_enough", []inventory.Delta{delta("ann", "coins", -60), delta("ann", "coins", -60)}},
		{"not_enough", []inventory.Delta{delta("bob", "coins", -10), delta("bob", "coins", 20)}},
		{"over_cap", []inventory.Delta{delta("ann", "potion", 3), delta("ann", "potion", 3)}},
		{"over_cap", []inventory.Delta{delta("ann", "coins", inventory.MaxCount)}},
		{"unknown_item", []inventory.Delta{delta("ann", "bucket", 1)}},
		{"not_member", []inventory.Delta{delta("cy", "coins", 1)}},
		{"bad_input", []inventory.Delta{delta("ann", "coins", math.MaxInt64)}},
		{"bad_input", []inventory.Delta{delta("ann", "coins", math.MinInt64)}},
		{"bad_input", []inventory.Delta{delta("ann", "", 1)}},
		{"bad_input", []inventory.Delta{delta("", "coins", 1)}},
		{"bad_input", make([]inventory.Delta, 1000)},
	} {
		expectCode(t, change(w, append([]inventory.Delta{delta("bob", "potion", 1)}, c.deltas...)...), c.code)
	}
	_, err := worldtest.Run(w, inventory.Change, inventory.Changes{Reason: strings.Repeat("x", 257), Changes: []inventory.Delta{delta("bob", "coins", 1)}})
	expectCode(t, err, "bad_input")
	expectHeld(t, ann, inventory.Bundle{"coins": 100})
	expectHeld(t, bob, nil)
}

func TestPlayersCannotMakeItems(t *testing.T) {
	ann := worldtest.New(t, inventory.Plugin).Join("ann")
	for _, command := range []string{"inventory.change", "inventory.give", "inventory.send"} {
		_, err := worldtest.Call[any](ann, command, nil)
		expectCode(t, err, "forbidden")
	}
}

func TestAChangeIsAmongNoMoreUsersThanHistoriesRecord(t *testing.T) {
	w := worldtest.New(t, inventory.Plugin)
	var deltas []inventory.Delta
	for i := range 129 {
		w.Join(fmt.Sprint("u", i))
		deltas = append(deltas, delta(fmt.Sprint("u", i), "coins", 1))
	}
	expectCode(t, change(w, deltas...), "bad_input")
	expectCode(t, change(w, deltas[1:]...), "")
}

func TestAGiftReachesAnAbsentPlayerPastEveryCap(t *testing.T) {
	config := withConfig(object{"max_stacks": 1, "items": object{"coins": nil, "gem": nil, "potion": object{"max": 5}}})
	w := config.New(t, inventory.Plugin)
	parcel := inventory.Parcel{User: "ann", Reason: "order", Items: inventory.Bundle{"potion": 8, "coins": 1}}
	worldtest.Do(w.Webhook("shop", "1"), "inventory.send", parcel)
	worldtest.Do(w.Webhook("shop", "1"), "inventory.send", parcel)
	ann := w.Join("ann")
	expectHeld(t, ann, parcel.Items)

	expectCode(t, change(w, delta("ann", "potion", 1)), "over_cap")
	expectCode(t, change(w, delta("ann", "gem", 1)), "over_cap")
	expectCode(t, change(w, delta("ann", "potion", -1), delta("ann", "coins", 1)), "")
	expectHeld(t, ann, inventory.Bundle{"potion": 7, "coins": 2})
}

func TestABadParcelIsRefusedWhileItsSenderCanBeTold(t *testing.T) {
	w := withCatalogue().New(t, inventory.Plugin)
	for _, parcel := range []inventory.Parcel{
		{User: "ann"},
		{User: "ann", Items: inventory.Bundle{"coins": -5}},
		{User: "ann", Items: inventory.Bundle{"coins": inventory.MaxCount + 1}},
		{User: "ann", Items: inventory.Bundle{"coins": 1, "bucket": 1}},
		{User: "", Items: inventory.Bundle{"coins": 1}},
	} {
		_, err := worldtest.Run(w, inventory.Send, parcel)
		expectCode(t, err, "bad_input")
	}
	expectHeld(t, w.Join("ann"), nil)
}

func TestAGiftThatCannotRunYetIsKept(t *testing.T) {
	full, poor := withCatalogue(), withConfig(object{"items": object{"coins": nil}})
	full.AllowCrashes, poor.AllowCrashes = true, true
	s := worldtest.NewServer(t, map[string]worldtest.Kind{
		"town": {Config: full, Plugins: []framework.Plugin{inventory.Plugin}, Profile: "hero"},
		"cave": {Config: poor, Plugins: []framework.Plugin{inventory.Plugin}, Profile: "hero"},
	})
	town, cave := s.World("town/a"), s.World("cave/a")
	worldtest.Do(town, "inventory.send", inventory.Parcel{User: "ann", Items: inventory.Bundle{"potion": 2}})
	expectHeld(t, cave.Join("ann"), nil)
	ann := town.Join("ann")
	expectHeld(t, ann, inventory.Bundle{"potion": 2})

	expectCode(t, change(town, delta("ann", "coins", inventory.MaxCount)), "")
	worldtest.Do(town, "inventory.send", inventory.Parcel{User: "ann", Items: inventory.Bundle{"coins": 1}})
	expectCode(t, change(town, delta("ann", "coins", -inventory.MaxCount)), "")
	town.Tick(200)
	ann = cave.Join("ann")
	expectCode(t, change(cave, delta("ann", "potion", -1)), "")
	expectHeld(t, ann, inventory.Bundle{"potion": 1, "coins": 1})
}

func TestACallForALeaverStillCharges(t *testing.T) {
	w := worldtest.New(t, inventory.Plugin, framework.Plugin{Name: "toll", Setup: func(w *framework.World) error {
		w.OnLeave(func(p framework.Player) {
			inventory.Change.SendFor(w, p.User, inventory.Changes{Changes: []inventory.Delta{{Item: "coins", Count: -1}}})
		})
		return nil
	}})
	ann := w.Join("ann")
	expectCode(t, change(w, delta("ann", "coins", 3)), "")
	ann.Leave()
	expectHeld(t, w.Join("ann"), inventory.Bundle{"coins": 2})
}

func TestConfig(t *testing.T) {
	file := func(text string) object {
		path := filepath.Join(t.TempDir(), "items.json")
		expectCode(t, os.WriteFile(path, []byte(text), 0o600), "")
		return object{"items_file": path}
	}
	w := withConfig(file("\uFEFF"+`{"potion": {"max": 2}}`)).New(t, inventory.Plugin)
	w.Join("ann")
	expectCode(t, change(w, delta("ann", "potion", 3)), "over_cap")
	expectCode(t, change(w, delta("ann", "coins", 1)), "unknown_item")

	for want, config := range map[string]object{
		"expected 1 to 100000":            {"max_stacks": 0},
		`the max of "a"`:                  {"items": object{"a": object{"max": 0}}},
		"an item's name":                  {"items": object{"": nil}},
		"not in both":                     {"items": object{}, "items_file": "a.json"},
		"missing.json":                    {"items_file": "missing.json"},
		`unknown field "cap"`:             file(`{"potion": {"cap": 2}}`),
		"save it as UTF-8":                file("{\"\xe9p\xe9e\": {}}"),
		`line 2: "a": it is listed twice`: file("{\"a\": {\"max\": 1},\n\"a\": {}}"),
		"line 2: not JSON":                file("{\"a\": {},\n}"),
		"line 1: not JSON":                file(""),
		"found string for max":            file(`{"a": {"max": "2"}}`),
		"one JSON object":                 file(`null`),
		`the max of "b"`:                  file(`{"b": {"max": -1}}`),
	} {
		if err := withConfig(config).Check(t, inventory.Plugin); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want %q", config, err, want)
		}
	}
}
