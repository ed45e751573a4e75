package docs_test

import (
	"context"
	crand "crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

// The tests here run the Go of the guides and recipes.

type Coins struct {
	N int `json:"n"`
}

const (
	Give framework.Command[Coins, Coins] = "wallet.give"
	Take framework.Command[Coins, Coins] = "wallet.take"
)

func setUpWallet(w *framework.World) {
	purses := framework.NewTable[Coins](w, "purses", framework.Profile)
	change := func(user string, by int) (Coins, error) {
		purse, _ := purses.Get(user)
		if purse.N += by; purse.N < 0 {
			return Coins{}, framework.Errorf("too_poor", "you need %d more coins", -purse.N)
		}
		purses.SetOwned(user, user, purse)
		return purse, nil
	}
	framework.Handle(w, Give, func(c framework.Call, in Coins) (Coins, error) { return change(c.User, in.N) }, framework.ByPlugin)
	framework.Handle(w, Take, func(c framework.Call, in Coins) (Coins, error) { return change(c.User, -in.N) }, framework.ByPlugin)
}

func wantCoins(t *testing.T, w *worldtest.World, user string, want int) {
	t.Helper()
	if got := worldtest.Rows[Coins](w, "wallet.purses")[user].N; got != want {
		t.Errorf("%s has %d coins, want %d", user, got, want)
	}
}

func TestTheFourWaysToCall(t *testing.T) {
	w := worldtest.New(t, plugin("wallet", setUpWallet), plugin("town", func(w *framework.World) {
		Give.Require(w)
		w.OnJoin(func(p framework.Player) {
			if p.FirstVisit {
				Give.SendFor(w, p.User, Coins{N: 100})
			}
		})

		type Hat struct {
			Colour string `json:"colour"`
		}
		type Order struct{ User, Colour string }
		const Refused framework.Event[string] = "town.refused"
		hats := framework.NewTable[Hat](w, "hats", framework.Saved, framework.Everyone)
		charge := framework.NewRequest(w, "charge", Take, func(order Order, _ Coins, err error) {
			if err != nil {
				Refused.SendTo(w, "You cannot afford that hat.", order.User)
				return
			}
			hats.SetOwned(order.User, order.User, Hat{order.Colour})
		})
		framework.HandleAction(w, "buy_hat", func(c framework.Call, hat Hat) error {
			charge.SendFor(c.User, Coins{N: 60}, Order{c.User, hat.Colour})
			return nil
		}, framework.Durable)

		framework.Handle(w, "pay_toll", func(c framework.Call, _ struct{}) (Coins, error) {
			return Take.Forward(w, c, Coins{N: 5})
		})

		type Prize struct {
			Winner string `json:"winner"`
		}
		Give.RequireMail(w)
		framework.HandleAction(w, "award", func(_ framework.Call, prize Prize) error {
			Give.Mail(w, prize.Winner, Coins{N: 500})
			return nil
		}, framework.ByAdmin, framework.Durable)
	}))
	ann := w.Join("ann")
	worldtest.Do(ann, "town.buy_hat", map[string]string{"colour": "red"})
	worldtest.Do(ann, "town.buy_hat", map[string]string{"colour": "blue"})
	left, _ := worldtest.Call[Coins](ann, "town.pay_toll", nil)
	hat, refusals := worldtest.Row[map[string]string](ann, "town.hats", "ann"), worldtest.Events(ann, framework.Event[string]("town.refused"))
	if got := fmt.Sprint(left.N, " ", hat["colour"], " ", len(refusals)); got != "35 red 1" {
		t.Errorf("coins, hat and refusals: %s", got)
	}
	ann.Leave()
	worldtest.Do(w, "town.award", map[string]string{"winner": "ann"})
	w.Join("ann")
	wantCoins(t, w, "ann", 535)
}

func TestCarryingCoinsToAnotherWorld(t *testing.T) {
	w := worldtest.New(t, plugin("ferry", func(w *framework.World) {
		bags := framework.NewTable[Coins](w, "bags", framework.Saved)
		w.OnStart(func() { bags.SetOwned("ann", "ann", Coins{N: 30}) })

		type Cargo struct {
			User  string
			Coins Coins
		}
		sail := framework.NewRequest(w, "sail", framework.Transfer, func(cargo Cargo, _ framework.Destination, err error) {
			if err != nil { // The player stays, so give the coins back.
				bags.UpdateOwned(cargo.User, cargo.User, func(bag *Coins) { bag.N += cargo.Coins.N })
			}
		})
		framework.HandleAction(w, "depart", func(c framework.Call, _ struct{}) error {
			bag, _ := bags.Get(c.User)
			bags.Delete(c.User)
			sail.Send(framework.Move{User: c.User, Kind: "island", Name: "north", Data: bag}, Cargo{c.User, bag})
			return nil
		})
		w.OnJoin(func(p framework.Player) {
			var brought Coins
			if p.From != "" && p.Data(&brought) == nil {
				bags.UpdateOwned(p.User, p.User, func(bag *Coins) { bag.N += brought.N })
			}
		})
	}))
	ann, err := w.TryJoin("ann", Coins{N: 1000})
	testkit.OK(t, err)
	w.RefuseTransfers("world_full")
	worldtest.Do(ann, "ferry.depart", nil)
	if bag := worldtest.Row[Coins](ann, "ferry.bags", "ann"); bag.N != 30 {
		t.Errorf("after a refusal ann has %d coins", bag.N)
	}
	w.RefuseTransfers("")
	worldtest.Do(ann, "ferry.depart", nil)
	if sent := w.Requests(); ann.Member() || !strings.Contains(string(sent[len(sent)-1].Input), `"data":{"n":30}`) {
		t.Errorf("ann is still here, or left without her coins: %s", sent)
	}
}

func TestListingAndLockingARoom(t *testing.T) {
	w := worldtest.Config{Params: map[string]string{"mode": "duel"}}.New(t, plugin("room", func(w *framework.World) {
		var room struct {
			Mode string `json:"mode"`
		}
		started := framework.NewTable[struct{ Yes bool }](w, "started", framework.Saved)
		w.OnReady(func() {
			_ = w.Params(&room) // A mode that cannot be read stays empty.
			w.SetListing(framework.Listing{Info: room, Closed: started.Has("game")})
		})
		w.OnAdmit(func(framework.Player) error {
			if started.Has("game") {
				return framework.Errorf("started", "this game has begun")
			}
			return nil
		})
		framework.HandleAction(w, "start", func(framework.Call, struct{}) error {
			started.Set("game", struct{ Yes bool }{true})
			w.SetListing(framework.Listing{Info: room, Closed: true})
			return nil
		})
	}))
	worldtest.Do(w.Join("ann"), "room.start", nil)
	_, err := w.TryJoin("bob", nil)
	if got := fmt.Sprintf("%s %v %s", w.Listing().Info, w.Listing().Closed, worldtest.Code(err)); got != `{"mode":"duel"} true started` {
		t.Error(got)
	}
}

func TestKeepingSecrets(t *testing.T) {
	w := worldtest.New(t, plugin("poker", func(w *framework.World) {
		type Hand struct {
			Cards []string `json:"cards"`
		}
		type Seat struct {
			Chips   int  `json:"chips"`
			Flagged bool `json:"flagged" game:"private"`
		}
		type Deck struct {
			Seed string `json:"seed"`
		}
		hands := framework.NewTable[Hand](w, "hands", framework.Saved, framework.OwnerOnly)
		seats := framework.NewTable[Seat](w, "seats", framework.Saved, framework.Everyone)
		deck := framework.NewTable[Deck](w, "deck", framework.Saved, framework.Nobody)
		w.OnJoin(func(p framework.Player) {
			hands.SetOwned(p.User, p.User, Hand{Cards: []string{"A♠", "K♦"}})
			seats.SetOwned(p.User, p.User, Seat{Chips: 100, Flagged: true})
		})

		framework.HandleAction(w, "show_hand", func(c framework.Call, to string) error {
			hands.Grant(c.User, to)
			return nil
		})
		framework.HandleAction(w, "hide_hand", func(c framework.Call, from string) error {
			hands.Revoke(c.User, from)
			return nil
		})

		shuffle := framework.NewJob(w, "shuffle",
			func(context.Context, struct{}) (Deck, error) { return Deck{Seed: crand.Text()}, nil },
			func(_ struct{}, shuffled Deck, _ error) { deck.Set("now", shuffled) })
		w.OnStart(func() { shuffle.Start("now", struct{}{}) })

		framework.HandleAction(w, "cash_out", func(framework.Call, struct{}) error { return errors.New("dial postgres://u:hunter2@db") })
	}))
	ann, bob := w.Join("ann"), w.Join("bob")
	seen := func() string {
		_, err := worldtest.Call[struct{}](bob, "poker.cash_out", nil)
		return fmt.Sprint(len(worldtest.Rows[json.RawMessage](bob, "poker.hands")), len(worldtest.Rows[json.RawMessage](bob, "poker.deck")),
			worldtest.Row[map[string]any](bob, "poker.seats", "ann"), strings.Contains(err.Error(), "hunter2"))
	}
	worldtest.Do(ann, "poker.show_hand", "bob")
	shown := seen()
	worldtest.Do(ann, "poker.hide_hand", "bob")
	if hidden := seen(); shown != "2 0 map[chips:100] false" || hidden != "1 0 map[chips:100] false" || len(worldtest.Rows[any](w, "poker.deck")) != 1 {
		t.Errorf("bob sees %s, and then %s", shown, hidden)
	}
}

func TestACooldown(t *testing.T) {
	w := worldtest.New(t, plugin("well", func(w *framework.World) {
		cooldown := framework.NewTimer[struct{}](w, "cooldown", nil)
		framework.HandleAction(w, "drink", func(c framework.Call, _ struct{}) error {
			if left, waiting := cooldown.Remaining(c.User); waiting {
				return framework.Errorf("too_soon", "wait %s", left.Round(time.Second))
			}
			cooldown.After(c.User, time.Minute, struct{}{})
			return nil
		})
	}))
	ann := w.Join("ann")
	worldtest.Do(ann, "well.drink", nil)
	w.Advance(20 * time.Second)
	if _, err := worldtest.Call[struct{}](ann, "well.drink", nil); err == nil || err.Error() != "too_soon: wait 40s" {
		t.Error(err)
	}
	w.Advance(40 * time.Second)
	worldtest.Do(ann, "well.drink", nil)
}

func TestAPluginMaySubscribeToSaves(t *testing.T) {
	testkit.OK(t, worldtest.Config{}.Check(t, plugin("icon", func(w *framework.World) {
		const Saving framework.Event[string] = "icon.saving"
		framework.SaveSucceeded.On(w, func(framework.SaveReport) { Saving.Broadcast(w, "saved") })
		framework.SaveFailed.On(w, func(framework.SaveReport) { Saving.Broadcast(w, "retrying") })
	})))
}
