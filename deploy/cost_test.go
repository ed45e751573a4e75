//go:build linux

package deploy

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

// These measure the game of docs/sizing.md.

const (
	perWorld = 8
	idleTime = 8 * time.Second
)

// BenchmarkStoreCost reports the store's CPU time for each thing that a player
// makes it do. The worlds tick slowly and save often, as only saves matter here.
// Each iteration is a second of play.
func BenchmarkStoreCost(b *testing.B) {
	const worlds, purchasesEach = 25, 2
	for _, kind := range stores() {
		b.Run(kind.key, func(b *testing.B) {
			g := startGame(b, kind, 4, "250ms")
			arrivals := g.during(func() { g.fill(worlds, false) })
			time.Sleep(time.Second) // for the saves that the joins caused
			purchases := g.during(func() {
				g.inEachWorld(func(players []*client.World) (err error) {
					for i := 0; i < purchasesEach*perWorld && err == nil; i++ {
						err = players[i%perWorld].Call(b.Context(), "bank.deposit", map[string]any{"entry": "till", "coins": 1}, nil)
					}
					return err
				})
			})
			g.walk(0)
			play := g.during(func() {
				for b.Loop() {
					time.Sleep(time.Second)
				}
			})
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1e6*g.idle.store/idleTime.Seconds()/float64(len(g.nodes)), "µs/node-s")
			b.ReportMetric(1e6*arrivals.store/(worlds*perWorld), "µs/arrival")
			b.ReportMetric(1e6*purchases.store/(worlds*perWorld*purchasesEach), "µs/purchase")
			b.ReportMetric(1e6*play.store/play.saves, "µs/save")
			b.ReportMetric(play.saves, "saves")
		})
	}
}

// BenchmarkRelayCost reports both nodes' CPU time for each frame, with players
// connected to their world's node and to the other.
func BenchmarkRelayCost(b *testing.B) {
	const worlds, rate = 6, 20
	for _, relayed := range []bool{false, true} {
		b.Run(fmt.Sprint("relayed=", relayed), func(b *testing.B) {
			g := startGame(b, stores()[0], rate, "3s")
			g.fill(worlds, relayed)
			inputs, heading := time.Tick(time.Second/rate), 0.0
			play := g.during(func() {
				for b.Loop() {
					for range rate {
						<-inputs
						heading += 0.05
						g.walk(heading)
					}
				}
			})
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1e6*play.nodes/(play.ticks*perWorld), "µs/frame")
			b.ReportMetric(play.sent/(play.ticks*perWorld), "B/frame")
			b.ReportMetric(play.ticks/worlds/b.Elapsed().Seconds(), "ticks/s")
		})
	}
}

// BenchmarkMatch has 32 players at a time ask for a match. Each iteration fills 100 new worlds.
func BenchmarkMatch(b *testing.B) {
	const worlds = 100
	for _, kind := range stores() {
		b.Run(kind.key, func(b *testing.B) {
			g, users := startGame(b, kind, 20, "3s"), 0
			for b.Loop() {
				var group errgroup.Group
				group.SetLimit(32)
				for i := range worlds * perWorld {
					users++
					url, token := g.nodes[i%2].URL+"/v1/match/arena", g.nodes[0].Token(fmt.Sprint("p", users))
					group.Go(func() error {
						response, err := servertest.Send(b.Context(), "POST", url, nil, "Authorization", "Bearer "+token)
						if err == nil && response.Status != http.StatusOK {
							err = errors.New(response.Body)
						}
						return err
					})
				}
				testkit.OK(b, group.Wait())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(users)/b.Elapsed().Seconds(), "matches/s")
		})
	}
}

// A game is two nodes and their store.
type game struct {
	b        *testing.B
	storePID int
	nodes    [2]*servertest.Server
	// idle is what idleTime took before anyone came.
	idle reading
	// worlds has each one's players.
	worlds [][]*client.World
}

func startGame(b *testing.B, kind storeKind, tickRate int, auto string) *game {
	url, pid := kind.start(b)
	g := &game{b: b, storePID: pid}
	for i := range g.nodes {
		g.nodes[i] = servertest.Start(b, servertest.Options{Program: programs.Game(b), Config: fmt.Sprintf(`
auth: {jwt_secret: %s, devices: true}
store: {%s: %q, durable_timeout: 1m}
cluster: {lease: 1m, silence: 1m}
kinds:
  arena: {tick_rate: %d, max_players: 8, plugins: [{name: motion}, {name: bank}, {name: save, config: {auto: %s}}]}`, servertest.JWTSecret, kind.key, url, tickRate, auto)})
	}
	testkit.Eventually(b, "the nodes know each other", func() bool { return g.total("gameserver_nodes") == 4 })
	g.idle = g.during(func() { time.Sleep(idleTime) })
	return g
}

// fill signs up new players. Each connects to their world's node, or else to the other.
func (g *game) fill(worlds int, relayed bool) {
	g.worlds = make([][]*client.World, worlds)
	for i := range g.worlds {
		name := fmt.Sprint("w", i)
		var world struct{ Node string }
		g.nodes[i%2].Admin("PUT", "/v1/worlds/arena/"+name, nil, &world)
		door := g.nodes[0]
		if strings.HasSuffix(door.URL, "/"+world.Node) == relayed {
			door = g.nodes[1]
		}
		for range perWorld {
			c := &client.Client{URL: door.URL}
			_, err := c.SignIn(g.b.Context())
			testkit.OK(g.b, err)
			player := c.World("arena", name)
			g.b.Cleanup(player.Leave)
			g.worlds[i] = append(g.worlds[i], player)
		}
	}
	g.inEachWorld(func(players []*client.World) (err error) {
		for i := 0; i < len(players) && err == nil; i++ {
			err = players[i].Join(g.b.Context(), nil)
		}
		return err
	})
}

func (g *game) inEachWorld(do func(players []*client.World) error) {
	var group errgroup.Group
	for _, players := range g.worlds {
		group.Go(func() error { return do(players) })
	}
	testkit.OK(g.b, group.Wait())
}

// walk has every player go on walking, each in a direction of their own.
func (g *game) walk(heading float64) {
	for _, players := range g.worlds {
		for i, p := range players {
			testkit.OK(g.b, p.SetInput(client.Input{Held: []string{"moveForward"}, Heading: new(heading + float64(i))}))
		}
	}
}

type reading struct {
	at time.Time
	// store and nodes are seconds of user and kernel time.
	store, nodes       float64
	saves, sent, ticks float64
}

func (g *game) read() reading {
	return reading{
		at: time.Now(), store: cpuTime(g.b, g.storePID), nodes: cpuTime(g.b, g.nodes[0].PID(), g.nodes[1].PID()),
		saves: g.total("gameserver_save_seconds_count"), sent: g.total("gameserver_sent_bytes_total"), ticks: g.total("gameserver_tick_seconds_count"),
	}
}

// during gives what do adds to each meter, less the CPU time of a cluster with no players.
func (g *game) during(do func()) reading {
	before := g.read()
	do()
	after := g.read()
	seconds := after.at.Sub(before.at).Seconds()
	added := func(before, after, idle float64) float64 { return after - before - idle*seconds/idleTime.Seconds() }
	return reading{
		store: added(before.store, after.store, g.idle.store), nodes: added(before.nodes, after.nodes, g.idle.nodes),
		saves: after.saves - before.saves, sent: after.sent - before.sent, ticks: after.ticks - before.ticks,
	}
}

// total adds up a metric over the nodes.
func (g *game) total(metric string) (sum float64) {
	for _, node := range g.nodes {
		response, err := node.TryAdmin("GET", "/metrics", nil)
		testkit.OK(g.b, err)
		for _, match := range regexp.MustCompile(`(?m)^`+metric+`(?:\{.*\})? (.*)$`).FindAllStringSubmatch(response.Body, -1) {
			value, err := strconv.ParseFloat(match[1], 64)
			testkit.OK(g.b, err)
			sum += value
		}
	}
	return sum
}

// cpuTime counts the processes' children too, and the time of those that have ended.
func cpuTime(b *testing.B, pids ...int) (seconds float64) {
	const ticksPerSecond = 100
	all, err := procfs.AllProcs()
	testkit.OK(b, err)
	for _, p := range all {
		stat, err := p.Stat()
		for _, pid := range pids {
			if err == nil && (p.PID == pid || stat.PPID == pid) {
				seconds += stat.CPUTime() + float64(stat.CUTime+stat.CSTime)/ticksPerSecond
			}
		}
	}
	return seconds
}
