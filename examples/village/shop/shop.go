// Package shop keeps each player's coins and sells hats for them. One plugin
// does both because a command is atomic only within its own plugin.
package shop

import (
	"maps"
	"slices"

	"github.com/gameserver/gameserver/framework"
)

// Plugin is the shop plugin.
var Plugin = framework.Plugin{Name: "shop", Version: "1.0.0", Setup: setup}

// Credit adds coins to a player's purse. Mail it, and it runs exactly once
// whether or not they are here.
const Credit framework.Command[Coins, struct{}] = "shop.credit"

// Coins is the input of [Credit].
type Coins struct {
	Coins int `json:"coins"`
}

// Order is the webhook's body: a player has paid real money for coins.
type Order struct {
	User  string `json:"user"`
	Coins int    `json:"coins"`
}

// Purse is a row of shop.purses: what a player owns, which only they see.
type Purse struct {
	Coins int      `json:"coins"`
	Hats  []string `json:"hats"`
}

// Hat is the input of shop.buy, and a row of shop.hats: what a player wears,
// which those nearby see.
type Hat struct {
	Name string `json:"name"`
}

const (
	maxOrder     = 1_000_000
	maxUserBytes = 256
)

type shop struct {
	w      *framework.World
	prices *framework.Table[Coins]
	purses *framework.Table[Purse]
	hats   *framework.Table[Hat]
}

func setup(w *framework.World) error {
	var config struct {
		Prices map[string]int `json:"prices"`
	}
	if err := w.Config(&config); err != nil {
		return err
	}
	Credit.RequireMail(w)
	names := slices.Sorted(maps.Keys(config.Prices))
	for _, name := range names {
		if name == "" || config.Prices[name] < 0 {
			return framework.ConfigErrorf("prices."+name, "a hat needs a name, and a price of 0 or more")
		}
	}

	s := shop{
		w:      w,
		prices: framework.NewTable[Coins](w, "prices"),
		purses: framework.NewTable[Purse](w, "purses", framework.Profile, framework.OwnerOnly),
		hats:   framework.NewTable[Hat](w, "hats", framework.Profile, framework.Shown),
	}
	w.OnReady(func() {
		for _, name := range names {
			s.prices.Set(name, Coins{config.Prices[name]})
		}
	})
	framework.Handle(w, "paid", s.paid, framework.ByWebhook)
	framework.HandleAction(w, Credit, s.credit, framework.ByPlugin)
	framework.Handle(w, "buy", s.buy, framework.Durable)
	return nil
}

// paid checks the order now, while the sender can still be told of a mistake.
func (s shop) paid(_ framework.Call, order Order) (Order, error) {
	if order.User == "" || len(order.User) > maxUserBytes {
		return Order{}, framework.Errorf("bad_order", "user must be an id of 1 to %d bytes", maxUserBytes)
	}
	if order.Coins < 1 || order.Coins > maxOrder {
		return Order{}, framework.Errorf("bad_order", "coins must be from 1 to %d", maxOrder)
	}
	Credit.Mail(s.w, order.User, Coins{order.Coins})
	return order, nil
}

func (s shop) credit(c framework.Call, in Coins) error {
	s.purses.UpdateOwned(c.User, c.User, func(purse *Purse) { purse.Coins += in.Coins })
	return nil
}

// buy puts a hat on, and charges for it the first time.
func (s shop) buy(c framework.Call, hat Hat) (Purse, error) {
	price, sold := s.prices.Get(hat.Name)
	if !sold {
		return Purse{}, framework.Errorf("not_found", "the shop has no such hat")
	}
	purse, _ := s.purses.Get(c.User)
	if !slices.Contains(purse.Hats, hat.Name) {
		if purse.Coins < price.Coins {
			return Purse{}, framework.Errorf("too_poor", "that costs %d coins, and you have %d", price.Coins, purse.Coins)
		}
		purse.Coins -= price.Coins
		purse.Hats = append(purse.Hats, hat.Name)
		s.purses.SetOwned(c.User, c.User, purse)
	}
	s.hats.SetOwned(c.User, c.User, hat)
	return purse, nil
}
