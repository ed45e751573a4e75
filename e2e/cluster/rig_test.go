//go:build unix

// Package cluster tests three real servers on one real Redis or PostgreSQL.
package cluster

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/postgrestest"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

var wiredStore = flag.String("store", "redis", "the store of the tests of deposals, the chaos test of matches, and the benchmarks of failover: redis or postgres")

var programs servertest.Programs

func TestMain(m *testing.M) {
	defer programs.Remove()
	m.Run()
}

const (
	// These are the settings under cluster. A test with no failure uses times that no busy machine can pass.
	longLease      = "lease: 1m, silence: 1m"
	shortLease     = "lease: 1s"
	twoSecondLease = "lease: 2s, silence: 2s"
	chaosLease     = "lease: 1s, silence: 500ms"
	defaultLease   = "lease: 3s"
	// With an endless lease, only a deposal moves a world.
	endlessLease = "lease: 1h"

	secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	// towns change every tick, and log nothing.
	towns = "kinds: {town: {reconnect_grace: 1m, plugins: [{name: bank, config: {busy: true}}]}}"
	kinds = `
kinds:
  town: {reconnect_grace: 1m, plugins: [{name: bank, config: {busy: true, log_ticks: true}}, {name: relay}]}
  arena: {max_players: 100, plugins: [{name: objectsim}]}
  duel: {max_players: 2, max_worlds: 6, plugins: [{name: relay}]}
webhooks:
  inbound: [{name: shop, secrets: [` + secret + `], kind: town, world: main, command: relay.webhook}]
`
)

type rig struct {
	t testing.TB
	// program is what the nodes run, or empty for the test game.
	program string
	// One of these two is nil.
	redis    *redistest.Server
	postgres *postgrestest.Server
	nodes    []*servertest.Server
	// cables join each node to Redis, and balancer the clients to the nodes.
	cables   []*proxy
	balancer *proxy
	// store is the server behind the cables, and doors stand between the nodes. Only [startWiredRig] sets them.
	store sharedStore
	doors []*proxy
}

func startRig(t testing.TB, lease, config string) *rig {
	return startRigOf(t, "", lease, config)
}

func startRigOf(t testing.TB, program, lease, config string) *rig {
	r := &rig{t: t, program: program, redis: redistest.Start(t, "appendfsync everysec")}
	for range 3 {
		cable := startProxy(t, r.redis.Addr())
		r.cables = append(r.cables, cable)
		r.addNode("redis://"+cable.address, lease, config)
	}
	return r.ready()
}

// A sharedStore is a database server that a test can crash.
type sharedStore interface {
	Addr() string
	Kill()
	Restart()
}

// startStore returns the config of a node that reaches the store at some address.
func (r *rig) startStore(name string) func(address string) string {
	if name == "postgres" {
		r.postgres = postgrestest.Start(r.t)
		r.store = r.postgres
		return func(address string) string { return "store: {postgres: '" + postgrestest.URL(address) + "'}" }
	}
	equal(r.t, "the store", name, "redis")
	r.redis = redistest.Start(r.t, "appendfsync everysec")
	r.store = r.redis
	return func(address string) string { return "store: {redis: 'redis://" + address + "'}" }
}

// startWiredRig starts nodes that reach each other only through their doors.
func startWiredRig(t testing.TB, lease, config string) *rig {
	return startWiredRigOf(t, *wiredStore, lease, servertest.Options{Program: programs.Game(t), Config: config})
}

func startWiredRigOf(t testing.TB, store, lease string, options servertest.Options) *rig {
	r := &rig{t: t}
	storeConfig, config := r.startStore(store), options.Config
	for range 3 {
		cable, door := startProxy(t, r.store.Addr()), startDoor(t)
		options.Config = fmt.Sprintf("%s\ncluster: {advertise: '%s', %s}\n%s", storeConfig(cable.address), door.address, lease, config)
		node := servertest.Start(t, options)
		door.setTargets(address(node))
		r.nodes, r.cables, r.doors = append(r.nodes, node), append(r.cables, cable), append(r.doors, door)
	}
	return r.ready()
}

// advertised is where the others reach a node.
func (r *rig) advertised(node *servertest.Server) string {
	if r.doors == nil {
		return address(node)
	}
	return r.doors[slices.Index(r.nodes, node)].address
}

// deposals counts them since the rig started.
func (r *rig) deposals() (n int) {
	for _, node := range r.nodes {
		n += strings.Count(node.Log(), "deposed a node that")
	}
	return n
}

func (r *rig) addNode(redis, lease, config string) {
	config = fmt.Sprintf("store: {redis: '%s'}\ncluster: {%s}\n%s", redis, lease, config)
	if r.program == "" {
		r.program = programs.Game(r.t)
	}
	r.nodes = append(r.nodes, servertest.Start(r.t, servertest.Options{Program: r.program, Config: config}))
}

func (r *rig) ready() *rig {
	var addresses []string
	for _, node := range r.nodes {
		addresses = append(addresses, address(node))
		testkit.Eventually(r.t, "the nodes know each other", func() bool {
			var list struct{ Nodes []struct{} }
			node.Admin("GET", "/v1/nodes", nil, &list)
			return len(list.Nodes) == len(r.nodes)
		})
	}
	r.balancer = startProxy(r.t, addresses...)
	return r
}

func address(node *servertest.Server) string {
	_, address, _ := strings.Cut(node.URL, "://")
	return address
}

// client reaches the nodes through the balancer.
func (r *rig) client(user string) *client.Client {
	return &client.Client{URL: "http://" + r.balancer.address, Token: r.nodes[0].Token(user)}
}

func (r *rig) join(kind, name, user string) *client.World {
	r.t.Helper()
	world, err := enter(servertest.Context(r.t), r.client(user), kind, name)
	testkit.OK(r.t, err)
	r.t.Cleanup(world.Leave)
	return world
}

// enter joins, trying again while the cluster is between owners.
func enter(ctx context.Context, c *client.Client, kind, name string) (*client.World, error) {
	for {
		world := c.World(kind, name)
		if err := world.Join(ctx, nil); err == nil || !mayPass(err) || ctx.Err() != nil {
			return world, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func mayPass(err error) bool {
	return slices.Contains([]string{"", "unavailable", "outcome_unknown"}, servertest.Code(err))
}

// insist repeats a command under its key until it has a definite outcome.
func insist(ctx context.Context, world *client.World, key, command string, input, result any) error {
	for {
		if err := world.CallWithKey(ctx, key, command, input, result); err == nil || !mayPass(err) || ctx.Err() != nil || world.Err() != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (r *rig) deposit(world *client.World, entry string, coins int) {
	r.t.Helper()
	testkit.OK(r.t, insist(servertest.Context(r.t), world, entry, "bank.deposit", bank.Order{Entry: entry, Coins: coins}, nil))
}

func coins(world *client.World) int {
	purse, _ := client.NewTable[bank.Purse](world, "bank.purses").Get(world.Status().User)
	return purse.Coins
}

func counts(world *client.World) map[string]int {
	counts := map[string]int{}
	for entry, line := range client.NewTable[bank.Line](world, "bank.ledger").All() {
		counts[entry] = line.Count
	}
	return counts
}

// owner asks a running node which one has a world.
func (r *rig) owner(world string) (owner *servertest.Server) {
	r.t.Helper()
	testkit.Eventually(r.t, world+" has an owner", func() bool {
		response, _ := r.running()[0].TryAdmin("GET", "/v1/worlds/"+world, nil)
		for _, node := range r.nodes {
			if response.Status == 200 && strings.Contains(response.Body, `"node":"`+r.advertised(node)+`"`) {
				owner = node
			}
		}
		return owner != nil
	})
	return owner
}

func (r *rig) running() []*servertest.Server {
	return slices.DeleteFunc(slices.Clone(r.nodes), func(node *servertest.Server) bool { return !node.Running() })
}

func (r *rig) other(node *servertest.Server) *servertest.Server {
	return r.nodes[(slices.Index(r.nodes, node)+1)%len(r.nodes)]
}

func deliver(ctx context.Context, node *servertest.Server, id string) (servertest.Response, error) {
	return servertest.Deliver(ctx, node.URL+"/v1/webhooks/shop", secret, id, "{}")
}

func webhookCount(world *client.World) int {
	counter, _ := client.NewTable[struct{ Count int }](world, "relay.counters").Get("webhooks")
	return counter.Count
}

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// together runs n functions at once, and fails the test with any error.
func together(t testing.TB, n int, do func(ctx context.Context, i int) error) {
	t.Helper()
	ctx, errs := servertest.Context(t), make([]error, n)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { errs[i] = do(ctx, i) })
	}
	running.Wait()
	testkit.OK(t, errors.Join(errs...))
}
