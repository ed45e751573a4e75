package docs_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

// The tests here run the Go of the pages on worlds that work together, on answering later, and on real time.

const (
	Deposit framework.Command[Coins, Coins]    = "treasury.deposit"
	Balance framework.Command[struct{}, Coins] = "treasury.balance"
)

func setUpTreasury(w *framework.World) {
	chests := framework.NewTable[Coins](w, "chests", framework.Saved)
	framework.Handle(w, Deposit, func(_ framework.Call, in Coins) (Coins, error) {
		chest, _ := chests.Get("main")
		if chest.N += in.N; chest.N > 1000 {
			return Coins{}, framework.Errorf("chest_full", "the chest holds 1,000 coins")
		}
		chests.Set("main", chest)
		return chest, nil
	}, framework.ByPlugin)
	framework.Handle(w, Balance, func(framework.Call, struct{}) (Coins, error) {
		chest, _ := chests.Get("main")
		return chest, nil
	}, framework.ByVisitor)
}

func TestAGuildsTreasury(t *testing.T) {
	wallet, treasury := plugin("wallet", setUpWallet), plugin("treasury", setUpTreasury)
	town := plugin("town", func(w *framework.World) {
		w.OnJoin(func(p framework.Player) { Give.SendFor(w, p.User, Coins{N: 2000}) })
		Deposit.RequireMailTo(w, "guild/foxes")
		framework.HandleAction(w, "dragon_slain", func(framework.Call, struct{}) error {
			Deposit.MailTo(w, "guild/foxes", Coins{N: 100})
			return nil
		}, framework.ByAdmin)

		unpaid := framework.NewTable[Coins](w, "unpaid", framework.Saved)
		tax := framework.NewMailRequest(w, "tax", Deposit, func(sent Coins, _ Coins, err error) {
			if err != nil {
				unpaid.UpdateOwned("tax", "", func(kept *Coins) { kept.N += sent.N })
			}
		})
		framework.HandleAction(w, "pay_tax", func(_ framework.Call, due Coins) error {
			tax.Send("guild/foxes", due, due, framework.ExpiresAfter(time.Hour))
			return nil
		}, framework.ByAdmin)

		deposit := framework.NewForwarder(w, "deposit", Deposit, func(c framework.Call, gift Coins, chest Coins, err error) (Coins, error) {
			if err != nil {
				Give.SendFor(w, c.User, gift)
			}
			return chest, err
		})
		charge := framework.NewForwarder(w, "charge", Take, func(c framework.Call, gift Coins, _ Coins, err error) (Coins, error) {
			if err != nil {
				return Coins{}, err
			}
			return deposit.ForwardTo(c, "guild/foxes", gift, gift)
		})
		framework.Handle(w, "donate", func(c framework.Call, gift Coins) (Coins, error) {
			if gift.N < 1 {
				return Coins{}, framework.Errorf("bad_gift", "give at least one coin")
			}
			return charge.Forward(c, gift, gift)
		}, framework.Durable)
	})
	s := worldtest.NewServer(t, map[string]worldtest.Kind{
		"town":  {Plugins: []framework.Plugin{wallet, town}},
		"guild": {Plugins: []framework.Plugin{treasury}},
	})
	ann := s.World("town/main").Join("ann")
	worldtest.Do(ann, "town.donate", Coins{N: 30})
	chest, err := worldtest.Run(s.World("guild/foxes").Visitor("bob"), Balance, struct{}{})
	expect(t, fmt.Sprint(chest, err), "{30} <nil>")

	main := s.World("town/main")
	worldtest.Do(main, "town.dragon_slain", nil)
	worldtest.Do(main, "town.pay_tax", Coins{N: 900})
	worldtest.Do(main, "town.pay_tax", Coins{N: 9})
	s.HoldMail(true)
	worldtest.Do(main, "town.pay_tax", Coins{N: 1})
	s.Advance(2 * time.Hour)
	s.HoldMail(false)
	_, err = worldtest.Call[Coins](ann, "town.donate", Coins{N: 900})
	expect(t, worldtest.Code(err), "chest_full")
	wantCoins(t, main, "ann", 1970)
	expect(t, worldtest.Rows[Coins](main, "town.unpaid"), "map[tax:{901}]")
	expect(t, worldtest.Rows[Coins](s.World("guild/foxes"), "treasury.chests"), "map[main:{139}]")
}

func TestARaid(t *testing.T) {
	type Role struct {
		Guild string `json:"guild"`
	}
	const Online framework.Event[int] = "hall.online"
	var arrived []string
	s := worldtest.NewServer(t, map[string]worldtest.Kind{
		"hall": {Plugins: []framework.Plugin{plugin("hall", func(w *framework.World) {
			invitations := framework.NewTable[framework.Destination](w, "invitations", framework.Saved)
			raid := framework.NewRequest(w, "raid", framework.Reserve, func(users []string, to framework.Destination, err error) {
				for i := 0; i < len(users) && err == nil; i++ {
					invitations.SetOwned(users[i], users[i], to)
				}
			})
			framework.HandleAction(w, "raid", func(framework.Call, struct{}) error {
				group, users := framework.Reservation{Kind: "dungeon"}, []string{}
				for p := range w.Players() {
					group.Seats, users = append(group.Seats, framework.Seat{User: p.User, Data: Role{Guild: "foxes"}}), append(users, p.User)
				}
				raid.Send(group, users)
				return nil
			}, framework.ByAdmin)

			rollCall := framework.NewRequest(w, "roll_call", framework.Locate, func(_ struct{}, found []framework.Location, err error) {
				if err == nil {
					Online.Broadcast(w, len(found))
				}
			})
			w.OnJoin(func(framework.Player) { rollCall.Send([]string{"ann", "bob", "cat"}, struct{}{}) })
		})}},
		"dungeon": {Plugins: []framework.Plugin{plugin("dungeon", func(w *framework.World) {
			w.OnJoin(func(p framework.Player) {
				var role Role
				testkit.OK(t, p.Data(&role))
				arrived = append(arrived, p.From, role.Guild)
			})
		})}},
	})
	hall := s.World("hall/main")
	ann := hall.Join("ann")
	hall.Join("bob")
	expect(t, worldtest.Events(ann, Online), "[1 2]")
	worldtest.Do(hall, "hall.raid", nil)
	dungeon := s.World(worldtest.Row[framework.Destination](ann, "hall.invitations", "ann").Address())
	dungeon.Join("ann")
	expect(t, fmt.Sprint(arrived, dungeon.Reserved("ann"), dungeon.Reserved("bob")), "[hall/main foxes] false true")
}

type Voucher struct {
	Code string `json:"code"`
}

func askTheVoucherService(_ context.Context, v Voucher) (Coins, error) {
	if v.Code != "SPRING" {
		return Coins{}, framework.Errorf("bad_voucher", "there is no such voucher")
	}
	return Coins{N: 70}, nil
}

func TestAnsweringLater(t *testing.T) {
	type Hat struct {
		Colour string `json:"colour"`
	}
	w := worldtest.New(t, plugin("wallet", setUpWallet), plugin("town", func(w *framework.World) {
		hats := framework.NewTable[Hat](w, "hats", framework.Saved, framework.Everyone)
		buy := framework.NewForwarder(w, "buy", Take, func(c framework.Call, hat Hat, _ Coins, err error) (Hat, error) {
			if err == nil {
				hats.SetOwned(c.User, c.User, hat)
			}
			return hat, err
		})
		framework.Handle(w, "buy_hat", func(c framework.Call, hat Hat) (Hat, error) {
			return buy.Forward(c, Coins{N: 60}, hat)
		}, framework.Durable)

		const Check framework.Command[Voucher, Coins] = "town.check"
		framework.HandleJob(w, Check, func(ctx context.Context, _ framework.Call, v Voucher) (Coins, error) {
			return askTheVoucherService(ctx, v)
		}, framework.ByPlugin)
		redeem := framework.NewForwarder(w, "redeem", Check, func(c framework.Call, _ struct{}, worth Coins, err error) (Coins, error) {
			if err != nil {
				return Coins{}, err
			}
			return Give.Forward(w, c, worth)
		})
		framework.Handle(w, "redeem", func(c framework.Call, v Voucher) (Coins, error) {
			return redeem.Forward(c, v, struct{}{})
		}, framework.Durable)
	}))
	ann := w.Join("ann")
	_, poor := worldtest.Call[Hat](ann, "town.buy_hat", Hat{"blue"})
	_, unknown := worldtest.Call[Coins](ann, "town.redeem", Voucher{"WINTER"})
	purse, _ := worldtest.Call[Coins](ann, "town.redeem", Voucher{"SPRING"})
	hat, _ := worldtest.Call[Hat](ann, "town.buy_hat", Hat{"red"})
	expect(t, []any{worldtest.Code(poor), worldtest.Code(unknown), purse, hat, worldtest.Rows[Hat](ann, "town.hats")}, "[too_poor bad_voucher {70} {red} map[ann:{red}]]")
}

func TestRealTime(t *testing.T) {
	type Stock struct{ Left int }
	type Claim struct{ At time.Time }
	w := worldtest.New(t, plugin("wallet", setUpWallet), plugin("town", func(w *framework.World) {
		shelves, claims := framework.NewTable[Stock](w, "shelves", framework.Saved), framework.NewTable[Claim](w, "claims", framework.Profile)
		restock := framework.NewAlarm(w, "restock", func(string, struct{}) { shelves.Set("hats", Stock{Left: 10}) })
		w.OnReady(func() { restock.Repeat("daily", "daily at 00:00 in Europe/Paris", struct{}{}) })

		const day framework.Calendar = "daily at 00:00 in Europe/Paris"
		framework.HandleAction(w, "claim", func(c framework.Call, _ struct{}) error {
			if claim, _ := claims.Get(c.User); !claim.At.Before(day.Last(w.Now())) {
				return framework.Errorf("claimed", "come back in %s", day.Next(w.Now()).Sub(w.Now()).Round(time.Minute))
			}
			claims.SetOwned(c.User, c.User, Claim{At: w.Now()})
			Give.SendFor(w, c.User, Coins{N: 10})
			return nil
		}, framework.Durable)
	}))
	ann := w.Join("ann")
	worldtest.Do(ann, "town.claim", nil)
	_, err := worldtest.Call[struct{}](ann, "town.claim", nil)
	expect(t, fmt.Sprint(err, worldtest.Rows[Stock](w, "town.shelves")), "claimed: come back in 11h0m0s map[]")
	w.Advance(11 * time.Hour)
	worldtest.Do(ann, "town.claim", nil)
	expect(t, worldtest.Rows[Stock](w, "town.shelves"), "map[hats:{10}]")
	wantCoins(t, w, "ann", 20)
}
