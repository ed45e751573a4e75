//go:build unix

package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

func awaitNewEpoch(t testing.TB, world *client.World, old string) {
	t.Helper()
	testkit.Eventually(t, "the client is playing again", func() bool {
		status := world.Status()
		return status.Connected && status.Epoch != old
	})
}

func TestAWorldSurvivesItsNode(t *testing.T) {
	r := startRig(t, shortLease, kinds)
	overHTTP := r.client("cat")
	overHTTP.Dial = client.HTTP(overHTTP.URL, nil)
	players := []*client.World{r.join("town", "main", "ann"), r.join("town", "main", "bob"), r.nodes[0].Enter(overHTTP.World("town", "main"))}
	for round := 1; round <= 2; round++ {
		for _, p := range players {
			r.deposit(p, fmt.Sprint("round", round), 10)
		}
		epoch := players[0].Status().Epoch
		r.owner("town/main").Kill()

		// Every node gets the same delivery, again and again, all through the failover.
		survivors := r.running()
		together(t, 2*len(survivors), func(ctx context.Context, i int) error {
			for {
				response, err := deliver(ctx, survivors[i/2], fmt.Sprint("delivery", round))
				if err != nil || response.Status == 200 {
					return err
				} else if response.Status != 503 || response.Header.Get("Retry-After") == "" {
					return fmt.Errorf("%d %s", response.Status, response.Body)
				}
			}
		})
		for _, p := range players {
			awaitNewEpoch(t, p, epoch)
			r.deposit(p, fmt.Sprint("round", round), 10) // a repeat
			equal(t, "coins", coins(p), 10*round)
			equal(t, "the ledger", counts(p)[fmt.Sprint("round", round)], len(players))
			equal(t, "webhooks", webhookCount(p), round)
		}
	}
}

func lastLogged(node *servertest.Server, message string) string {
	found := regexp.MustCompile(`msg=`+message+` .*clock=main at=(\d+)`).FindAllStringSubmatch(node.RunLog(), -1)
	if len(found) == 0 {
		return "nothing"
	}
	return found[len(found)-1][1]
}

func TestARollingDeployLosesNothing(t *testing.T) {
	r := startRig(t, longLease, kinds)
	ann := r.join("town", "main", "ann")
	r.nodes[0].Admin("PUT", "/v1/worlds/arena/unwatched", nil, nil)
	r.nodes[0].Admin("POST", "/v1/worlds/arena/unwatched/pause", nil, nil)
	for round := 1; round <= 3; round++ {
		testkit.OK(t, ann.Call(t.Context(), "bank.note", bank.Order{Entry: "not durable"}, nil))
		epoch, owner := ann.Status().Epoch, r.owner("town/main")
		if round == 2 {
			owner.Admin("POST", "/v1/drain", nil, nil)
			equal(t, "the exit code", owner.Wait(), 0)
		} else {
			owner.Term()
		}
		awaitNewEpoch(t, ann, epoch)
		equal(t, "the tick restored", lastLogged(r.owner("town/main"), "restored"), lastLogged(owner, "ticked"))
		equal(t, "notes", counts(ann)["not durable"], round)
		owner.Restart()
		r.ready()
	}
	r.owner("arena/unwatched").Term()
	var info struct{ Paused bool }
	r.owner("arena/unwatched").Admin("GET", "/v1/worlds/arena/unwatched", nil, &info)
	equal(t, "the paused world", info.Paused, true)
}

func TestADrainPassesOverANodeThatHasJustDied(t *testing.T) {
	r := startRig(t, longLease, kinds)
	r.nodes[0].Admin("PUT", "/v1/worlds/arena/a", nil, nil)
	owner := r.owner("arena/a")
	// Its lease outlasts the test, and with no worlds it stays the lightest node.
	dead, heir := r.other(owner), r.other(r.other(owner))
	heir.Join("town", "ballast", "ann")
	equal(t, "the ballast's node", address(r.owner("town/ballast")), address(heir))
	testkit.Eventually(t, "the owner knows the heir's load", func() bool {
		response, _ := owner.TryAdmin("GET", "/v1/nodes", nil)
		return strings.Contains(response.Body, `"players":1`)
	})
	dead.Kill()
	owner.Term()
	equal(t, "the new owner", address(r.owner("arena/a")), address(heir))
}

// A subscriber keeps the outbound webhooks that it is sent.
type subscriber struct {
	mu     sync.Mutex
	bodies []string
}

func (s *subscriber) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bodies = append(s.bodies, string(body))
}

func (s *subscriber) count(event, user string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, body := range s.bodies {
		if strings.Contains(body, `"`+event+`"`) && strings.Contains(body, `"`+user+`"`) {
			n++
		}
	}
	return n
}

func TestAFrozenOwnerWritesNothingWhenItWakes(t *testing.T) {
	stats := new(subscriber)
	receiver := httptest.NewServer(stats)
	defer receiver.Close()
	r := startRig(t, shortLease, kinds+fmt.Sprintf("  outbound: [{name: stats, url: %s, secrets: [%s], events: [player.*]}]\n", receiver.URL, secret))
	r.nodes[0].Admin("PUT", "/v1/worlds/town/main", nil, nil)
	owner := r.owner("town/main")
	heir := r.other(owner)
	stuck, relayed := owner.Join("town", "main", "stuck"), heir.Join("town", "main", "relayed")
	leaver := owner.Join("town", "main", "leaver")
	r.deposit(stuck, "before", 1)
	testkit.Eventually(t, "the joins are sent", func() bool { return stats.count("player.joined", "relayed") > 0 })

	epoch := relayed.Status().Epoch
	owner.Signal(syscall.SIGSTOP)
	// These wait in the frozen node's socket, to be read the moment that it wakes.
	stale := make(chan error)
	go leaver.Leave()
	go func() { stale <- stuck.Call(t.Context(), "bank.deposit", bank.Order{Entry: "stale", Coins: 100}, nil) }()
	awaitNewEpoch(t, relayed, epoch)
	r.deposit(relayed, "after", 1)
	owner.Signal(syscall.SIGCONT)

	if err := <-stale; err == nil {
		t.Fatal("the stale owner acknowledged a durable command")
	}
	awaitNewEpoch(t, stuck, epoch)
	r.deposit(heir.Join("town", "main", "marker"), "marker", 1)
	testkit.Eventually(t, "a later webhook is sent", func() bool { return stats.count("player.joined", "marker") > 0 })
	equal(t, "leaves announced", stats.count("player.left", "leaver")+stats.count("player.left", "stuck"), 0)

	// What counts is the store, so the world is loaded from it once more.
	epoch = stuck.Status().Epoch
	owner.Admin("POST", "/v1/worlds/town/main/saves/default/load", nil, nil)
	awaitNewEpoch(t, stuck, epoch)
	equal(t, "the ledger", counts(stuck), map[string]int{"before": 1, "after": 1, "marker": 1})
	equal(t, "coins", coins(stuck), 1)
}

// watchPauses counts the times that a player is told of a pause, and of its end.
func watchPauses(world *client.World) (paused, resumed *atomic.Int64) {
	paused, resumed = new(atomic.Int64), new(atomic.Int64)
	world.OnEvent(func(name string, data json.RawMessage) {
		if name == "host.paused" && strings.Contains(string(data), "true") {
			paused.Add(1)
		} else if name == "host.paused" {
			resumed.Add(1)
		}
	})
	return paused, resumed
}

func (r *rig) awaitReadiness(status int) {
	for _, node := range r.nodes {
		testkit.Eventually(r.t, fmt.Sprint("/readyz gives ", status), func() bool { return node.Request("GET", "/readyz", nil).Status == status })
	}
}

func TestNobodyNoticesAShortOutage(t *testing.T) {
	r := startRig(t, longLease, kinds)
	ann := r.join("town", "main", "ann")
	paused, _ := watchPauses(ann)
	before, bystander := ann.Status(), r.other(r.owner("town/main"))
	r.redis.Kill()
	testkit.Eventually(t, "the world has ticked on", func() bool { return ann.Status().Tick > before.Tick+20 })
	testkit.OK(t, ann.Call(t.Context(), "bank.note", bank.Order{Entry: "during"}, nil))
	equal(t, "/readyz", bystander.Request("GET", "/readyz", nil).Status, 200)
	r.redis.Restart()
	r.deposit(ann, "after", 1)
	equal(t, "pauses", paused.Load(), 0)
	equal(t, "the epoch", ann.Status().Epoch, before.Epoch)
}

func TestWorldsPauseThroughALongOutageAndKeepUnsavedState(t *testing.T) {
	r := startRig(t, twoSecondLease, kinds)
	ann := r.join("town", "main", "ann")
	paused, resumed := watchPauses(ann)
	r.deposit(ann, "saved", 5)
	epoch := ann.Status().Epoch
	for round, comeBack := range []func(){r.redis.Restart, r.redis.RestartEmpty} {
		testkit.OK(t, insist(servertest.Context(t), ann, fmt.Sprint("note", round), "bank.note", bank.Order{Entry: "unsaved"}, nil))
		pauses, resumes := paused.Load(), resumed.Load()
		r.redis.Kill()
		testkit.Eventually(t, "the player is told", func() bool { return paused.Load() > pauses })
		r.awaitReadiness(503)
		tick := ann.Status().Tick
		equal(t, "a command", servertest.Code(ann.Call(t.Context(), "bank.note", bank.Order{Entry: "paused"}, nil)), "unavailable")
		equal(t, "the tick", ann.Status().Tick, tick)

		comeBack()
		testkit.Eventually(t, "the player is told of the end", func() bool { return resumed.Load() > resumes })
		r.awaitReadiness(200)
		equal(t, "the epoch", ann.Status().Epoch, epoch)
	}
	// Another node can have all this only from the Redis that came back empty.
	r.owner("town/main").Kill()
	awaitNewEpoch(t, ann, epoch)
	r.deposit(ann, "saved", 5) // a repeat
	equal(t, "the ledger", counts(ann), map[string]int{"saved": 1, "unsaved": 2})
	equal(t, "coins", coins(ann), 5)
}

func TestSentinelFailover(t *testing.T) {
	r := &rig{t: t, redis: redistest.Start(t)}
	replica, sentinel := r.redis.StartReplica(), r.redis.StartSentinel()
	for range 3 {
		r.addNode(sentinel.URL(), twoSecondLease, kinds)
	}
	ann := r.ready().join("town", "main", "ann")
	r.deposit(ann, "replicated", 1)
	testkit.Eventually(t, "Sentinel has the replica", func() bool {
		return strings.Contains(fmt.Sprint(sentinel.Do("SENTINEL", "REPLICAS", redistest.MasterName)), "master-link-status ok")
	})
	// The replica hears nothing more, so it takes over without the next write.
	replica.Do("CONFIG", "SET", "masterauth", "wrong")
	r.redis.Do("CLIENT", "KILL", "TYPE", "replica")
	r.deposit(ann, "not replicated", 10)
	r.redis.Kill()
	r.deposit(ann, "after", 100)

	epoch := ann.Status().Epoch
	r.owner("town/main").Kill()
	awaitNewEpoch(t, ann, epoch)
	equal(t, "the ledger", counts(ann), map[string]int{"replicated": 1, "not replicated": 1, "after": 1})
	equal(t, "coins", coins(ann), 111)
}
