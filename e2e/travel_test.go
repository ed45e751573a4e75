//go:build unix

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/transports/client"
)

// payAndMove visits one world, and there mails a coin to the treasurer, under a key.
func payAndMove(ctx context.Context, c *client.Client, world string, payment int64) error {
	ctx, cancel := context.WithTimeout(ctx, testkit.Patience)
	defer cancel()
	w := c.World("town", world)
	if err := w.Join(ctx, nil); err != nil {
		return err
	}
	defer w.Leave()
	return w.CallWithKey(ctx, fmt.Sprint(payment), "bank.pay", bank.Order{To: "treasurer", Coins: 1}, nil)
}

// Profiles change hands, and mail is in flight, as each fault strikes.
func TestCoinsAreConservedAmongTravellers(t *testing.T) {
	t.Parallel()
	onEveryStore(t, func(t *testing.T, store string) {
		s := startWithChild(t, store+childTown)
		treasurer, ctx := s.Join("town", "vault", "treasurer"), t.Context()
		var payments [3]atomic.Int64
		var stop atomic.Bool
		var finished atomic.Int64
		var travelling sync.WaitGroup
		t.Cleanup(travelling.Wait)
		for i := range payments {
			c := s.Client(fmt.Sprint("traveller", i))
			travelling.Go(func() {
				for visit := i; ctx.Err() == nil; visit++ {
					if payAndMove(ctx, c, fmt.Sprint("w", visit%2), payments[i].Load()) != nil {
						time.Sleep(10 * time.Millisecond)
					} else if payments[i].Add(1); stop.Load() {
						finished.Add(1)
						return
					}
				}
			})
		}
		paid := func() int { return int(payments[0].Load() + payments[1].Load() + payments[2].Load()) }

		reload := func() { s.Admin("POST", reloadBank, nil, nil) }
		killChild := func() { testkit.OK(t, syscall.Kill(aboutBank(t, treasurer).PID, syscall.SIGKILL)) }
		migrate := func() { s.Deploy("bank", programs.Bank(t, 2)); reload() }
		stopAndStart := func() { s.Term(); s.Restart() }
		random := rand.New(rand.NewPCG(5, 6))
		for _, fault := range []func(){killChild, reload, s.Restart, stopAndStart, s.Restart, migrate, s.Restart, reload} {
			before := paid()
			testkit.Eventually(t, "the travellers pay", func() bool { return paid() > before+len(payments) })
			time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond))))
			fault()
		}
		stop.Store(true)
		testkit.Eventually(t, "the last payments are made", func() bool { return int(finished.Load()) == len(payments) })

		testkit.Eventually(t, "all the mail arrives", func() bool { return coinsInWallet(treasurer) >= paid() })
		for i := range payments {
			if got := coinsInWallet(s.Join("town", "vault", fmt.Sprint("traveller", i))); got != -int(payments[i].Load()) {
				t.Errorf("traveller %d has %d coins after %d payments", i, got, payments[i].Load())
			}
		}
		if got := coinsInWallet(treasurer); got != paid() {
			t.Errorf("the treasurer has %d coins of %d", got, paid())
		}
	})
}
