package framework_test

import (
	"testing"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

type Purse struct {
	Coins int `json:"coins"`
}

type Price struct {
	Coins int `json:"coins"`
}

var Bank = framework.Plugin{Name: "bank", Version: "1.0.0", Setup: func(w *framework.World) error {
	purses := framework.NewTable[Purse](w, "purses", framework.Profile, framework.OwnerOnly)

	w.OnJoin(func(p framework.Player) {
		if !purses.Has(p.User) {
			purses.SetOwned(p.User, p.User, Purse{Coins: 100})
		}
	})

	framework.Handle(w, "spend", func(c framework.Call, price Price) (Purse, error) {
		purse, _ := purses.Get(c.User)
		if price.Coins < 1 || price.Coins > purse.Coins {
			return purse, framework.Errorf("bad_price", "you can spend 1 to %d coins", purse.Coins)
		}
		purse.Coins -= price.Coins
		purses.Set(c.User, purse)
		return purse, nil
	}, framework.Durable)
	return nil
}}

func TestSpentCoinsStaySpent(t *testing.T) {
	w := worldtest.New(t, Bank)
	ann := w.Join("ann")
	worldtest.Do(ann, "bank.spend", Price{Coins: 30})
	ann.Leave()

	ann = w.Join("ann")
	if purse := worldtest.Row[Purse](ann, "bank.purses", "ann"); purse.Coins != 70 {
		t.Errorf("ann has %d coins, want 70", purse.Coins)
	}
}
