//go:build unix

package cluster

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

var (
	chaosFaults = flag.Int("chaos.faults", 8, "how many faults the chaos run causes")
	chaosSeed   = flag.Uint64("chaos.seed", 1, "the seed that picks them")
)

// workers run until told to stop, and count what they get done.
type workers struct {
	t        *testing.T
	done     atomic.Int64
	stopping atomic.Bool
	running  sync.WaitGroup
}

// start calls work with 0, 1, 2 and so on. Each call has its own patience.
func (w *workers) start(work func(ctx context.Context, n int) error) {
	w.running.Go(func() {
		for n := 0; !w.stopping.Load(); n++ {
			ctx, cancel := context.WithTimeout(w.t.Context(), 2*testkit.Patience)
			err := work(ctx, n)
			if cancel(); err != nil {
				w.t.Error(err)
				return
			}
			w.done.Add(1)
		}
	})
}

func (w *workers) awaitProgress(more int) {
	want := w.done.Load() + int64(more)
	testkit.Eventually(w.t, "the players make progress", func() bool { return w.done.Load() >= want || w.t.Failed() })
}

func (w *workers) stop() {
	w.stopping.Store(true)
	w.running.Wait()
}

func TestTravellersKeepTheirCoinsWhileNodesAreKilled(t *testing.T) {
	r := startRig(t, shortLease, kinds)
	w := &workers{t: t}
	defer w.stop()
	var deposits [4]atomic.Int64
	for i := range deposits {
		c := r.client(fmt.Sprint("traveller", i))
		// Each is sent in one world, abandoned at once, and repeated in the next.
		w.start(func(ctx context.Context, n int) error {
			world, err := enter(ctx, c, "town", fmt.Sprint("w", (i+n)%5))
			if err != nil {
				return err
			}
			order := bank.Order{Entry: "e", Coins: 1}
			if err := insist(ctx, world, fmt.Sprint(n), "bank.deposit", order, nil); err != nil {
				return err
			}
			if deposits[i].Store(int64(n + 1)); coins(world) != n+1 {
				return fmt.Errorf("traveller %d has %d coins after %d deposits", i, coins(world), n+1)
			}
			hasty, cancel := context.WithTimeout(ctx, time.Duration(n%8)*10*time.Millisecond)
			defer cancel()
			if !w.stopping.Load() {
				_ = world.CallWithKey(hasty, fmt.Sprint(n+1), "bank.deposit", order, nil)
			}
			world.Leave()
			return nil
		})
	}
	for kill := range 4 {
		w.awaitProgress(12)
		r.nodes[kill%3].Restart()
	}
	w.awaitProgress(12)
	w.stop()
	for i := range deposits {
		world, made := r.join("town", "home", fmt.Sprint("traveller", i)), int(deposits[i].Load())
		testkit.OK(t, insist(t.Context(), world, fmt.Sprint(made), "bank.deposit", bank.Order{Entry: "e", Coins: 1}, nil))
		equal(t, "coins at the end", coins(world), made+1)
	}
}

// counters is the model: each world counts its commands, and answers with the count.
var counters = porcupine.Model{
	Partition: func(history []porcupine.Operation) (parts [][]porcupine.Operation) {
		byWorld := map[any][]porcupine.Operation{}
		for _, op := range history {
			byWorld[op.Input] = append(byWorld[op.Input], op)
		}
		for _, part := range byWorld {
			parts = append(parts, part)
		}
		return parts
	},
	Init: func() any { return 0 },
	Step: func(count, _, answer any) (bool, any) { return answer == count.(int)+1, answer },
}

func TestTheModelRefusesALostAndARepeatedCommand(t *testing.T) {
	for want, answers := range map[string][]int{"right": {1, 2, 3}, "lost": {1, 2, 2}, "repeated": {1, 2, 4}, "reordered": {1, 3, 2}} {
		var history []porcupine.Operation
		for i, answer := range answers {
			history = append(history, porcupine.Operation{Input: "w", Output: answer, Call: int64(2 * i), Return: int64(2*i + 1)})
		}
		equal(t, want, porcupine.CheckOperations(counters, history), want == "right")
	}
}

func TestDurableCommandsAreLinearizableUnderChaos(t *testing.T) {
	for i, store := range []string{"redis", "postgres"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			r := startWiredRigOf(t, store, chaosLease, servertest.Options{Program: programs.Game(t), Config: towns})
			countUnderChaos(t, r, rand.New(rand.NewPCG(*chaosSeed, uint64(2*i))))
		})
	}
}

func countUnderChaos(t *testing.T, r *rig, random *rand.Rand) {
	w, began := &workers{t: t}, time.Now()
	defer w.stop()
	var mu sync.Mutex
	var history []porcupine.Operation
	record := func(ctx context.Context, world *client.World, name, key string) error {
		var line bank.Line
		called := time.Since(began)
		if err := insist(ctx, world, key, "bank.record", bank.Order{Entry: "n"}, &line); err != nil {
			return fmt.Errorf("%s in %s: %w", key, name, err)
		}
		mu.Lock()
		defer mu.Unlock()
		history = append(history, porcupine.Operation{Input: name, Output: line.Count, Call: int64(called), Return: int64(time.Since(began))})
		return nil
	}
	for i := range 6 {
		name := fmt.Sprint("w", i%3)
		var world *client.World
		w.start(func(ctx context.Context, n int) (err error) {
			// Players come and go, so that joins meet faults too, and no profile grows for ever.
			const stay = 100
			if n%stay == 0 {
				if world, err = enter(ctx, r.client(fmt.Sprint("player", i, "-", n/stay)), "town", name); err != nil {
					return err
				}
				t.Cleanup(world.Leave)
			}
			err = record(ctx, world, name, fmt.Sprint(n))
			if n%stay == stay-1 {
				world.Leave()
			}
			return err
		})
	}

	caused := map[string]int{}
	for fault := 0; fault < *chaosFaults && !t.Failed(); fault++ {
		w.awaitProgress(15 + random.IntN(15))
		caused[r.causeFault(random)]++
	}
	w.awaitProgress(30)
	w.stop()
	// A last command in each world shows whether the latest ones were kept.
	for i := range 3 {
		name := fmt.Sprint("w", i)
		testkit.OK(t, record(t.Context(), r.join("town", name, fmt.Sprint("auditor", i)), name, "last"))
	}
	t.Logf("%d commands and %d deposals through these faults: %v", len(history), r.deposals(), caused)
	r.checkChaosDeposed()
	equal(t, "the history", porcupine.CheckOperationsTimeout(counters, history, testkit.Patience), porcupine.Ok)
}

// checkChaosDeposed fails a long run in which only leases that ran out moved worlds. A short one may have no fault that deposes.
func (r *rig) checkChaosDeposed() {
	if *chaosFaults >= 100 && r.deposals() == 0 {
		r.t.Errorf("%d faults deposed no node", *chaosFaults)
	}
}

// causeFault lasts from well under the silence that deposes a node to well over a lease. It returns the fault's kind.
func (r *rig) causeFault(random *rand.Rand) (kind string) {
	i, length := random.IntN(len(r.nodes)), time.Duration(100+random.IntN(1600))*time.Millisecond
	node, other := r.nodes[i], (i+1+random.IntN(len(r.nodes)-1))%len(r.nodes)
	how := []blockage{reset, stalled, muted}[random.IntN(3)]
	part := func(from, to int) { r.doors[to].block(r.doors[from].address, how) }
	faults := []struct {
		kind  string
		cause func()
	}{
		{"kill", node.Kill},
		{"freeze", func() { node.Signal(syscall.SIGSTOP) }},
		{"cut from the store", func() { r.cables[i].block(anyone, how) }},
		{"kill the store", r.store.Kill},
		{"one-way partition", func() { part(i, other) }},
		{"partition", func() {
			part(i, other)
			part(other, i)
		}},
		// Its players still reach it, so it goes on running worlds that others have adopted.
		{"isolate", func() {
			r.cables[i].block(anyone, how)
			for j := range r.nodes {
				part(i, j)
				part(j, i)
			}
		}},
	}
	fault := faults[random.IntN(len(faults))]
	r.t.Logf("%s: node %d, other %d, %s, for %s", fault.kind, i, other, how, length)
	fault.cause()
	time.Sleep(length)
	for _, p := range slices.Concat(r.cables, r.doors) {
		p.unblock()
	}
	switch fault.kind {
	case "kill":
		node.Restart()
	case "freeze":
		node.Signal(syscall.SIGCONT)
	case "kill the store":
		r.store.Restart()
	}
	return fault.kind
}
