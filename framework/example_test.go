package framework_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

// exampleT stands in for the *testing.T that an example does not have.
type exampleT struct{ testing.TB }

func (exampleT) Helper()                           {}
func (exampleT) Context() context.Context          { return context.Background() }
func (exampleT) Output() io.Writer                 { return os.Stdout }
func (exampleT) Logf(format string, args ...any)   { fmt.Printf(format+"\n", args...) }
func (exampleT) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
func (exampleT) Fatal(args ...any)                 { panic(fmt.Sprint(args...)) }

func ExampleNewTable() {
	type Hand struct {
		Cards []string `json:"cards"`
	}
	cards := framework.Plugin{Name: "cards", Setup: func(w *framework.World) error {
		hands := framework.NewTable[Hand](w, "hands", framework.OwnerOnly)
		w.OnJoin(func(p framework.Player) { hands.SetOwned(p.User, p.User, Hand{Cards: []string{"ace"}}) })
		return nil
	}}

	w := worldtest.New(exampleT{}, cards)
	ann := w.Join("ann")
	w.Join("bob")
	fmt.Println(worldtest.Rows[Hand](ann, "cards.hands"))
	// Output: map[ann:{[ace]}]
}

func ExampleHandle() {
	type Stock struct{ Left int }
	shop := framework.Plugin{Name: "shop", Setup: func(w *framework.World) error {
		stock := framework.NewTable[Stock](w, "stock", framework.Saved)
		w.OnStart(func() { stock.Set("hat", Stock{Left: 1}) })
		framework.Handle(w, "take", func(_ framework.Call, items []string) (int, error) {
			for _, item := range items {
				row, _ := stock.Get(item)
				if row.Left == 0 {
					// The error takes back what the loop has written.
					return 0, framework.Errorf("sold_out", "there is no %s", item)
				}
				stock.Set(item, Stock{Left: row.Left - 1})
			}
			return len(items), nil
		})
		return nil
	}}

	ann := worldtest.New(exampleT{}, shop).Join("ann")
	fmt.Println(worldtest.Call[int](ann, "shop.take", []string{"hat", "cape"}))
	fmt.Println(worldtest.Call[int](ann, "shop.take", []string{"hat"}))
	// Output:
	// 0 sold_out: there is no cape
	// 1 <nil>
}

func ExampleNewRequest() {
	const spend framework.Command[Price, Purse] = "bank.spend"
	inn := framework.Plugin{Name: "inn", Setup: func(w *framework.World) error {
		pay := framework.NewRequest(w, "pay", spend, func(guest string, left Purse, err error) {
			fmt.Println(guest, "has", left.Coins, "coins left; error:", err)
		})
		w.OnJoin(func(p framework.Player) { pay.SendFor(p.User, Price{Coins: 5}, p.User) })
		return nil
	}}

	worldtest.New(exampleT{}, Bank, inn).Join("ann")
	// Output: ann has 95 coins left; error: <nil>
}

func ExampleNewTimer() {
	const exploded framework.Event[string] = "bombs.exploded"
	bombs := framework.Plugin{Name: "bombs", Setup: func(w *framework.World) error {
		fuse := framework.NewTimer(w, "fuse", func(_, place string) { exploded.Broadcast(w, place) })
		w.OnStart(func() { fuse.After("bomb 1", 3*time.Second, "the bridge") })
		return nil
	}}

	w := worldtest.New(exampleT{}, bombs)
	ann := w.Join("ann")
	w.Advance(3 * time.Second)
	fmt.Println(worldtest.Events(ann, exploded))
	// Output: [the bridge]
}

func ExampleNewJob() {
	ranks := framework.Plugin{Name: "ranks", Setup: func(w *framework.World) error {
		lookUp := framework.NewJob(w, "look_up",
			func(_ context.Context, user string) (int, error) { return len(user), nil }, // off the tick, so it may block
			func(user string, rank int, err error) { fmt.Println(user, rank, err) })
		w.OnJoin(func(p framework.Player) { lookUp.Start(p.User, p.User) })
		return nil
	}}

	worldtest.New(exampleT{}, ranks).Join("ann")
	// Output: ann 3 <nil>
}

func ExampleMigrate() {
	type Wallet struct{ Cents int }
	bank2 := framework.Plugin{Name: "bank", Setup: func(w *framework.World) error {
		framework.NewTable[Wallet](w, "purses", framework.Profile, framework.OwnerOnly,
			framework.Migrate(1, func(old Purse) (Wallet, error) { return Wallet{Cents: old.Coins * 100}, nil }))
		return nil
	}}

	w := worldtest.New(exampleT{}, Bank)
	ann := w.Join("ann")
	err := w.Restart(bank2)
	fmt.Println(worldtest.Row[Wallet](ann, "bank.purses", "ann"), err)
	// Output: {10000} <nil>
}
