package shop

import (
	"strings"
	"testing"

	"github.com/gameserver/gameserver/framework/worldtest"
)

func newShop(t *testing.T) *worldtest.World {
	prices := map[string]any{"prices": map[string]int{"straw": 20, "crown": 100}}
	return worldtest.Config{CheckDeterminism: true, PluginConfigs: map[string]any{"shop": prices}}.New(t, Plugin)
}

func pay(w *worldtest.World, delivery, user string, coins int) {
	worldtest.Do(w.Webhook("shop", delivery), "shop.paid", Order{User: user, Coins: coins})
	w.Tick(1)
}

func TestOrdersReachPlayersHereAndAway(t *testing.T) {
	w := newShop(t)
	pay(w, "order-1", "ann", 30)
	ann, bob := w.Join("ann"), w.Join("bob")
	pay(w, "order-2", "ann", 12)

	if got := worldtest.Row[Purse](ann, "shop.purses", "ann").Coins; got != 42 {
		t.Errorf("ann has %d coins, want 42", got)
	}
	if seen := worldtest.Rows[Purse](bob, "shop.purses"); len(seen) != 0 {
		t.Errorf("bob sees the purses %v", seen)
	}
}

func TestAHatIsPaidForOnceAndKept(t *testing.T) {
	w := newShop(t)
	ann := w.Join("ann")
	pay(w, "order-1", "ann", 50)
	worldtest.Do(ann, "shop.buy", Hat{"straw"})
	ann.Leave()
	if err := w.Restart(); err != nil {
		t.Fatal(err)
	}

	ann = w.Join("ann")
	if got := worldtest.Row[Hat](ann, "shop.hats", "ann"); got.Name != "straw" {
		t.Errorf("ann wears %q, want straw", got.Name)
	}
	if purse, err := worldtest.Call[Purse](ann, "shop.buy", Hat{"straw"}); err != nil || purse.Coins != 30 {
		t.Errorf("buying it again gave %+v, %v; want 30 coins", purse, err)
	}
}

func TestRefusals(t *testing.T) {
	w := newShop(t)
	ann := w.Join("ann")
	for _, c := range []struct {
		by      worldtest.Party
		command string
		input   any
		want    string
	}{
		{ann, "shop.buy", Hat{"crown"}, "too_poor"},
		{ann, "shop.buy", Hat{"bucket"}, "not_found"},
		{ann, "shop.credit", Coins{5}, "forbidden"},
		{ann, "shop.paid", Order{"ann", 5}, "forbidden"},
		{w.Webhook("shop", "1"), "shop.paid", Order{"ann", -5}, "bad_order"},
		{w.Webhook("shop", "2"), "shop.paid", Order{"ann", maxOrder + 1}, "bad_order"},
		{w.Webhook("shop", "3"), "shop.paid", Order{"", 5}, "bad_order"},
		{w.Webhook("shop", "4"), "shop.paid", Order{strings.Repeat("a", maxUserBytes+1), 5}, "bad_order"},
	} {
		if _, err := worldtest.Call[any](c.by, c.command, c.input); worldtest.Code(err) != c.want {
			t.Errorf("%s %v gave %v, want %s", c.command, c.input, err, c.want)
		}
	}
}
