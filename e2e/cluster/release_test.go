//go:build unix

package cluster

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gameserver/gameserver/e2e/internal/market"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

const (
	markets = `
kinds:
  town: {profile: folk, reconnect_grace: 1m, step_deadline: 1s, plugins: &market [{name: market, command: [./market], freeze_timeout: 1m}]}
  port: {profile: folk, reconnect_grace: 1m, step_deadline: 1s, plugins: *market}
`
	marketAPI = "/v1/plugins/market/"
)

func startMarkets(t testing.TB, lease string) *rig {
	r := &rig{t: t, redis: redistest.Start(t, "appendfsync everysec")}
	config := fmt.Sprintf("store: {redis: 'redis://%s'}\ncluster: {%s}\n%s", r.redis.Addr(), lease, markets)
	for range 3 {
		node := servertest.New(t, servertest.Options{Program: programs.Game(t), Config: config})
		node.Deploy("market", programs.Market(t, 1))
		node.Restart()
		r.nodes = append(r.nodes, node)
	}
	return r.ready()
}

func (r *rig) deploy(version int, nodes ...*servertest.Server) {
	for _, node := range nodes {
		node.Deploy("market", programs.Market(r.t, version))
	}
}

// versions lists that of the market in each kind, on each node that answers.
func (r *rig) versions() (versions string) {
	var list struct{ Plugins []struct{ Version string } }
	r.running()[0].Admin("GET", "/v1/plugins", nil, &list)
	for _, plugin := range list.Plugins {
		versions += plugin.Version
	}
	return versions
}

func (r *rig) about(world *client.World) (about market.About) {
	r.t.Helper()
	testkit.OK(r.t, insist(servertest.Context(r.t), world, "", "market.about", nil, &about))
	return about
}

// A fair is pairs of players, each in a world of its own, who trade until it ends.
type fair struct {
	*rig
	traders []*trader
	// absent are users who have been and gone.
	absent  []string
	ended   atomic.Bool
	trading sync.WaitGroup
}

type trader struct {
	*client.World
	user, partner, world string
	// via is the node that they are connected to, or were at first.
	via           *servertest.Server
	trades, drops atomic.Int64
}

func openFair(r *rig) *fair {
	f := &fair{rig: r}
	for i := range 12 {
		kind, via := []string{"town", "port"}[i/2%2], r.nodes[i%3]
		tr := &trader{user: fmt.Sprint("user", i), partner: fmt.Sprint("user", i^1), world: fmt.Sprintf("%s/w%d", kind, i/2), via: via}
		// Each has a balancer whose first turn is their node's.
		c := &client.Client{URL: "http://" + startProxy(r.t, address(r.other(via)), address(via)).address, Token: via.Token(tr.user)}
		tr.World = c.World(kind, fmt.Sprint("w", i/2))
		tr.OnStatus(func(status client.Status) {
			if !status.Connected {
				tr.drops.Add(1)
			}
		})
		f.traders = append(f.traders, tr)
		via.Enter(tr.World)
	}
	r.t.Cleanup(f.trading.Wait)
	for i, tr := range f.traders {
		f.trading.Go(func() { f.trade(tr, rand.New(rand.NewPCG(1, uint64(i)))) })
	}
	return f
}

func (f *fair) trade(tr *trader, random *rand.Rand) {
	for ctx := f.t.Context(); !f.ended.Load() && ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		command, other := "market.buy", tr.partner
		if n := random.IntN(4); n == 0 {
			command, other = "market.send", f.traders[random.IntN(len(f.traders))].user
		} else if n == 1 {
			command = "market.stock"
		}
		if err := insist(ctx, tr.World, fmt.Sprint(tr.trades.Load()), command, market.Other{User: other}, nil); err != nil && ctx.Err() == nil {
			f.t.Errorf("%s: %s: %v", tr.user, command, err)
			return
		}
		tr.trades.Add(1)
	}
}

// play lets everyone trade a little, and has the absent and one more user visit a world that then stops.
func (f *fair) play(version string) {
	f.t.Helper()
	for _, tr := range f.traders {
		before := tr.trades.Load()
		testkit.Eventually(f.t, tr.user+" trades", func() bool { return tr.trades.Load() > before+2 || f.t.Failed() })
		equal(f.t, "the version in "+tr.world, f.about(tr.World).Version, version)
	}
	f.absent = append(f.absent, fmt.Sprint("visitor", len(f.absent)))
	for _, user := range f.absent {
		visit := f.join("town", "inn", user)
		testkit.OK(f.t, insist(servertest.Context(f.t), visit, fmt.Sprint(len(f.absent)), "market.stock", nil, nil))
		visit.Leave()
	}
	f.running()[0].Admin("DELETE", "/v1/worlds/town/inn", nil, nil)
}

// audit ends the fair, and adds up all that its users and stalls have.
func (f *fair) audit() {
	f.t.Helper()
	f.ended.Store(true)
	f.trading.Wait()
	var want, away market.Goods
	for i, user := range f.absent {
		about := f.about(f.join("town", "inn", user))
		if want, away = want.Plus(market.Start()), away.Plus(about.Own); i == 0 {
			away = away.Plus(about.Stall)
		}
	}
	for range f.traders {
		want = want.Plus(market.Start())
	}
	var got market.Goods
	defer func() { equal(f.t, "the totals", got, want) }()
	testkit.Eventually(f.t, "the last mail arrives", func() bool {
		got = away
		for i, tr := range f.traders {
			about := f.about(tr.World)
			if got = got.Plus(about.Own); i%2 == 0 {
				got = got.Plus(about.Stall)
			}
		}
		return got.Herbs >= want.Herbs
	})
}

// checkDrops excuses only those who were connected to a node, or in a world of its.
func (f *fair) checkDrops(excused func(*trader) bool) {
	f.t.Helper()
	for _, tr := range f.traders {
		if drops := tr.drops.Swap(0); drops > 0 && !excused(tr) {
			f.t.Errorf("%s was disconnected %d times", tr.user, drops)
		}
	}
}

func nobody(*trader) bool { return false }

// killDuring asks the leader for a change, and kills the victim while it rebuilds its worlds and the
// other nodes hold theirs. It returns the leader's answer, if any.
func (f *fair) killDuring(change string, leader, victim *servertest.Server) (answer servertest.Response) {
	f.t.Helper()
	gate := filepath.Join(victim.Dir, "gate")
	testkit.OK(f.t, os.WriteFile(gate, nil, 0o600))
	var asking sync.WaitGroup
	asking.Go(func() { answer, _ = leader.TryAdmin("POST", marketAPI+change, nil) })
	victim.AwaitLog("waiting at the gate")
	victim.Kill()
	asking.Wait()
	testkit.OK(f.t, os.Remove(gate))
	return answer
}

// repeat asks for a change until it is made, as an operator would once a dead node has left.
func (r *rig) repeat(change string) {
	r.t.Helper()
	var answer servertest.Response
	testkit.Eventually(r.t, "the "+change+" is made", func() bool {
		answer, _ = r.running()[0].TryAdmin("POST", marketAPI+change, nil)
		return answer.Status != 503 && answer.Status != 409
	})
	equal(r.t, change+": "+answer.Body, answer.Status, 200)
}

func TestAReleaseIsTakenBackAndShippedAgainWhilePlayersTrade(t *testing.T) {
	t.Parallel()
	for _, victimIs := range []string{"leader", "follower"} {
		t.Run("the "+victimIs+" is killed", func(t *testing.T) {
			t.Parallel()
			f := openFair(startMarkets(t, "lease: 5s, silence: 5s"))
			f.play("1")
			f.deploy(2, f.nodes[:2]...)
			answer, err := f.nodes[0].TryAdmin("POST", marketAPI+"reload", nil)
			if testkit.OK(t, err); !strings.Contains(answer.Body, "give every node the same program") {
				t.Errorf("with one node's file left behind: %s", answer.Body)
			}
			equal(t, "versions", f.versions(), "111111")

			f.deploy(2, f.nodes[2])
			f.nodes[1].Admin("POST", marketAPI+"reload?dry_run=true", nil, nil)
			f.nodes[1].Admin("POST", marketAPI+"reload", nil, nil)
			f.play("2")
			f.checkDrops(nobody)

			victim, hit := f.owner(f.traders[0].world), map[*trader]bool{}
			leader := victim
			if victimIs == "follower" {
				leader = f.other(victim)
			}
			for _, tr := range f.traders {
				hit[tr] = tr.via == victim || f.owner(tr.world) == victim
			}
			if answer := f.killDuring("rollback", leader, victim); answer.Status == 200 {
				t.Errorf("a change that lacked a node gave %s", answer.Body)
			}
			f.play("2")
			f.repeat("rollback")
			f.play("1")
			f.checkDrops(func(tr *trader) bool { return hit[tr] })

			// The dead node missed the rollback, and its file has version 2.
			victim.Restart()
			testkit.Eventually(t, "every node has gone back", func() bool { return f.versions() == "111111" })
			f.repeat("reload")
			equal(t, "versions", f.versions(), "222222")
			f.play("2")
			f.checkDrops(nobody)
			f.audit()
		})
	}
}

func TestARollingDeployLocksNobodyOut(t *testing.T) {
	t.Parallel()
	r := startMarkets(t, longLease)
	fresh := r.nodes[2]
	fresh.Term()
	r.nodes = r.nodes[:2]
	r.ready()
	stayer := r.join("port", "old", "bob")
	idle := r.join("town", "idle", "cy")
	idle.Leave()

	fresh.Deploy("market", programs.Market(t, 2))
	fresh.Restart()
	r.nodes = append(r.nodes, fresh)
	r.ready()
	// New worlds go to the new node, through whichever they are asked for.
	for i := range 4 {
		ann := r.join("town", fmt.Sprint("new", i), "ann")
		testkit.OK(t, insist(servertest.Context(t), ann, fmt.Sprint(i), "market.stock", nil, nil))
		equal(t, "a new world's version", r.about(ann).Version, "2")
	}
	equal(t, "the old world's version", r.about(stayer).Version, "1")

	// An old node's world moves when it meets a profile that it cannot load.
	ann := r.nodes[0].Join("port", "old", "ann")
	equal(t, "ann", r.about(ann), market.About{Version: "2", Price: 2, Own: market.Start().Plus(market.Goods{Coins: -4})})
	equal(t, "bob", r.about(stayer), market.About{Version: "2", Price: 2, Own: market.Start()})
	equal(t, "its owner", address(r.owner("port/old")), address(fresh))
}

func TestSettingsReachEveryNodeEvenOneThatWasAway(t *testing.T) {
	t.Parallel()
	r := startMarkets(t, shortLease)
	away := r.nodes[2]
	away.Signal(syscall.SIGSTOP)
	testkit.Eventually(t, "the change is made without the frozen node", func() bool {
		answer, _ := r.nodes[0].TryAdmin("PUT", "/v1/kinds/town/plugins/market/settings", `{"settings": {"price": 9}}`)
		return answer.Status == 200
	})
	away.Signal(syscall.SIGCONT)
	away.AwaitLog("reloaded a plugin")
	r.nodes[0].Term()
	r.nodes[1].Term()
	equal(t, "the price in the kind that changed", r.about(r.join("town", "a", "ann")).Price, 9)
	equal(t, "the price in the other", r.about(r.join("port", "a", "bob")).Price, 2)
}

// BenchmarkSettings times a change of settings, which is answered once it is in force on every node.
func BenchmarkSettings(b *testing.B) {
	for _, worlds := range []int{6, 300} {
		b.Run(fmt.Sprint(worlds, " worlds"), func(b *testing.B) {
			r := startMarkets(b, longLease)
			for i := range worlds {
				r.join("town", fmt.Sprint("w", i), fmt.Sprint("user", i))
			}
			for price := 1; b.Loop(); price++ {
				r.nodes[0].Admin("PUT", "/v1/kinds/town/plugins/market/settings", fmt.Sprintf(`{"settings": {"price": %d}}`, price), nil)
			}
		})
	}
}
