package e2e

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
)

// A depositor puts in one coin after another, each under an entry of its own.
type depositor struct {
	user         string
	world        *client.World
	acked, drops atomic.Int64
}

type depositors struct {
	t       *testing.T
	all     []*depositor
	stop    atomic.Bool
	working sync.WaitGroup
	random  *rand.Rand
}

// retrying is whether a depositor's commands have keys. Without, an unknown outcome fails the test.
type retrying bool

const (
	withKeys    retrying = true
	withoutKeys retrying = false
)

// startDepositors puts a player of each encoding in town/a, and two more in town/b.
func startDepositors(t *testing.T, s *servertest.Server, keyed retrying) *depositors {
	t.Helper()
	ds := &depositors{t: t, random: rand.New(rand.NewPCG(1, 2))}
	t.Cleanup(ds.working.Wait)
	for _, name := range []string{"a", "b"} {
		for _, encoding := range []transports.Encoding{transports.Binary, transports.JSON} {
			d := &depositor{user: fmt.Sprint(name, "-", encoding)}
			c := s.Client(d.user)
			c.Encoding = encoding
			d.world = c.World("town", name)
			d.world.OnStatus(func(status client.Status) {
				if !status.Connected {
					d.drops.Add(1)
				}
			})
			s.Enter(d.world)
			ds.all = append(ds.all, d)
			ds.working.Go(func() { ds.work(d, keyed) })
		}
	}
	return ds
}

func (ds *depositors) work(d *depositor, keyed retrying) {
	ctx := ds.t.Context()
	// This stays under limits.frames_per_second.
	pace := time.NewTicker(10 * time.Millisecond)
	defer pace.Stop()
	for ; !ds.stop.Load(); <-pace.C {
		err := d.deposit(ctx, keyed)
		for overloaded(err) || keyed == withKeys && mayRetry(err) {
			<-pace.C
			err = d.deposit(ctx, keyed)
		}
		if ctx.Err() != nil {
			return
		} else if err != nil {
			ds.t.Errorf("%s: %v", d.entry(d.acked.Load()), err)
			return
		}
		d.acked.Add(1)
	}
}

// overloaded is a refusal with no effect, which a starved machine can cause.
func overloaded(err error) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	return ok && refusal.Code == "overloaded"
}

func mayRetry(err error) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	return ok && (refusal.Code == "outcome_unknown" || refusal.Code == "unavailable")
}

func (d *depositor) entry(n int64) string { return fmt.Sprint(d.user, "/", n) }

func (d *depositor) deposit(ctx context.Context, keyed retrying) error {
	ctx, cancel := context.WithTimeout(ctx, testkit.Patience)
	defer cancel()
	order, key := bank.Order{Entry: d.entry(d.acked.Load()), Coins: 1}, ""
	if keyed {
		key = order.Entry
	}
	return d.world.CallWithKey(ctx, key, "bank.deposit", order, nil)
}

// awaitRandomMoment returns a little after every depositor has had another answer.
func (ds *depositors) awaitRandomMoment() {
	ds.t.Helper()
	before := make([]int64, len(ds.all))
	for i, d := range ds.all {
		before[i] = d.acked.Load()
	}
	for i, d := range ds.all {
		testkit.Eventually(ds.t, d.user+" makes a deposit", func() bool { return d.acked.Load() > before[i] || ds.t.Failed() })
	}
	if ds.t.Failed() {
		ds.t.FailNow()
	}
	time.Sleep(time.Duration(ds.random.Int64N(int64(20 * time.Millisecond))))
}

// audit ends the deposits, and checks that each took effect once, in the world and in the profile.
func (ds *depositors) audit(balance func(*client.World) int) {
	ds.t.Helper()
	ds.awaitRandomMoment()
	ds.stop.Store(true)
	ds.working.Wait()
	for _, d := range ds.all {
		lines := ledger(d.world)
		for n := range d.acked.Load() {
			if count := lines[d.entry(n)].Count; count != 1 {
				ds.t.Errorf("deposit %s took effect %d times", d.entry(n), count)
			}
		}
		if got := balance(d.world); got != int(d.acked.Load()) {
			ds.t.Errorf("%s has %d coins after %d deposits", d.user, got, d.acked.Load())
		}
	}
}

func (ds *depositors) checkNobodyDropped() {
	ds.t.Helper()
	for _, d := range ds.all {
		if drops := d.drops.Load(); drops > 0 {
			ds.t.Errorf("%s lost the connection %d times", d.user, drops)
		}
	}
}

// auditAfterRestart kills the server, and checks that every acknowledged deposit was stored.
func (ds *depositors) auditAfterRestart(s *servertest.Server, balance func(*client.World) int) {
	ds.t.Helper()
	s.Restart()
	for _, d := range ds.all {
		if got := balance(s.Join("town", d.world.Status().Name, d.user)); got != int(d.acked.Load()) {
			ds.t.Errorf("after a kill, %s has %d coins of %d", d.user, got, d.acked.Load())
		}
	}
}
