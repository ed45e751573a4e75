//go:build unix

package cluster

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
)

func TestAnyNodeServesAnyWorld(t *testing.T) {
	r := startRig(t, longLease, kinds)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *rig)
	}{
		{"new worlds go to lightly loaded nodes", worldsSpread},
		{"100 first joins start one world, which keeps its cap and speed", oneWorldForAll},
		{"matches fill worlds up to the kind's limit", matchesFill},
		{"one HTTP connection works through every node", httpThroughAll},
		{"webhooks and admin requests reach the owner", requestsReachTheOwner},
		{"profiles, transfers and mail cross nodes", playersCross},
		{"a ban holds on every node", bansHold},
		{"events and reloads cover every node", eventsAndReloads},
		{"the peer routes need a node's secret", peerRoutesAreGuarded},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, r) })
	}
}

type listed struct{ Kind, Name, Node string }

func worldsOf(node *servertest.Server, kind string) (worlds []listed) {
	for after := ""; ; {
		var page struct {
			Worlds []listed
			Next   string
		}
		node.Admin("GET", "/v1/worlds?limit=2&kind="+kind+"&after="+after, nil, &page)
		if worlds, after = append(worlds, page.Worlds...), page.Next; after == "" {
			return worlds
		}
	}
}

func worldsSpread(t *testing.T, r *rig) {
	for i := range 9 {
		r.nodes[0].Admin("PUT", fmt.Sprint("/v1/worlds/town/w", i), nil, nil)
	}
	perNode := map[string]int{}
	for _, world := range worldsOf(r.nodes[1], "town") {
		perNode[world.Node]++
		r.nodes[2].Admin("DELETE", "/v1/worlds/town/"+world.Name, nil, nil)
	}
	if shares := slices.Sorted(maps.Values(perNode)); len(shares) != 3 || shares[0]+shares[1]+shares[2] != 9 || shares[2] > 5 {
		t.Fatalf("nine worlds started through one node are on %v", perNode)
	}
}

func oneWorldForAll(t *testing.T, r *rig) {
	began := time.Now()
	var worlds [100]*client.World
	for i := range worlds {
		c := r.nodes[i%3].Client(fmt.Sprint("p", i))
		c.Encoding = []transports.Encoding{transports.Binary, transports.JSON}[i%2]
		worlds[i] = c.World("arena", "main")
		defer worlds[i].Leave()
	}
	together(t, 100, func(ctx context.Context, i int) error { return worlds[i].Join(ctx, nil) })
	var refusals [100]string
	together(t, 100, func(ctx context.Context, i int) error {
		refusals[i] = servertest.Code(worlds[i].Call(ctx, "objectsim.register", nil, nil))
		return nil
	})
	outcomes, epochs := map[string]int{}, map[string]bool{}
	for i, world := range worlds {
		outcomes[refusals[i]]++
		epochs[world.Status().Epoch] = true
	}
	equal(t, "outcomes", outcomes, map[string]int{"": 25, "world_full": 75})
	equal(t, "epochs", len(epochs), 1)
	equal(t, "worlds", len(worldsOf(r.nodes[0], "arena")), 1)

	// A busy machine can only slow a world, while a second owner would speed it up.
	testkit.Eventually(t, "40 ticks have passed", func() bool { return worlds[0].Status().Tick >= 40 })
	if tick, most := worlds[0].Status().Tick, uint64(time.Since(began).Seconds()*20)+1; tick > most {
		t.Errorf("the world is at tick %d, and one at 20 Hz would be at %d", tick, most)
	}
	equal(t, "objects", len(client.NewTable[struct{}](worlds[1], "objectsim.objects").All()), 25)
}

func matchesFill(t *testing.T, r *rig) {
	var clients [15]*client.Client
	for i := range clients {
		clients[i] = r.nodes[i%3].Client(fmt.Sprint("m", i))
	}
	var mu sync.Mutex
	seats := map[string]int{}
	together(t, len(clients), func(ctx context.Context, i int) error {
		world, err := clients[i].Match(ctx, "duel")
		if err == nil {
			err = world.Join(ctx, nil)
			t.Cleanup(world.Leave)
		}
		mu.Lock()
		defer mu.Unlock()
		if servertest.Code(err) == "too_many_worlds" {
			seats["refused"]++
			return nil
		} else if err == nil {
			seats[world.Status().Name]++
		}
		return err
	})
	equal(t, "seats", slices.Sorted(maps.Values(seats)), []int{2, 2, 2, 2, 2, 2, 3})
	for _, c := range clients[:3] {
		worlds, err := c.Worlds(t.Context())
		testkit.OK(t, err)
		equal(t, "listed duels", len(slices.DeleteFunc(worlds, func(l client.Listing) bool { return l.Kind != "duel" })), 6)
	}
	equal(t, "a seventh", servertest.Code(clients[0].World("duel", "extra").Join(t.Context(), nil)), "too_many_worlds")
}

func httpThroughAll(t *testing.T, r *rig) {
	c := r.client("curl")
	// With no keep-alive, the balancer gives each request to the next node.
	c.Dial = client.HTTP(c.URL, &http.Client{Transport: &http.Transport{DisableKeepAlives: true}})
	world := c.World("town", "http")
	testkit.OK(t, world.Join(t.Context(), nil))
	defer world.Leave()
	for range 6 {
		testkit.OK(t, world.Call(t.Context(), "bank.deposit", bank.Order{Entry: "e", Coins: 1}, nil))
	}
	equal(t, "coins", coins(world), 6)
	equal(t, "an unknown connection", r.nodes[0].Request("GET", "/v1/worlds/town/http/connections/aaaaaaaaaaaa-B?after=0", nil).Status, 410)
}

func requestsReachTheOwner(t *testing.T, r *rig) {
	together(t, 12, func(ctx context.Context, i int) error {
		response, err := deliver(ctx, r.nodes[i%3], fmt.Sprint("delivery-", i%4))
		if err == nil && response.Status != 200 {
			err = fmt.Errorf("%d %s", response.Status, response.Body)
		}
		return err
	})
	for i, node := range r.nodes {
		var result struct{ Value bank.Line }
		node.Admin("POST", "/v1/worlds/town/main/commands/bank.record", bank.Order{Entry: "e"}, &result)
		equal(t, "the count", result.Value.Count, i+1)
		node.Admin("PUT", fmt.Sprint("/v1/worlds/town/main/saves/slot", i), nil, nil)
		missing, err := node.TryAdmin("GET", "/v1/worlds/town/nowhere", nil)
		testkit.OK(t, err)
		equal(t, "a world that is not running", missing.Status, 404)
	}
	equal(t, "webhooks", webhookCount(r.join("town", "main", "ann")), 4)
	testkit.Eventually(t, "each write is audited once", func() bool {
		audit, _ := r.nodes[0].TryAdmin("GET", "/v1/audit", nil)
		return strings.Count(audit.Body, "commands/bank.record") == 3
	})
}

// apart starts worlds until two are on different nodes.
func (r *rig) apart() (one, two string) {
	r.nodes[0].Admin("PUT", "/v1/worlds/town/apart0", nil, nil)
	for i := 1; i < 100; i++ {
		two = fmt.Sprint("apart", i)
		if r.nodes[i%3].Admin("PUT", "/v1/worlds/town/"+two, nil, nil); r.owner("town/"+two) != r.owner("town/apart0") {
			return "apart0", two
		}
	}
	r.t.Fatal("100 worlds are all on one node")
	return "", ""
}

func playersCross(t *testing.T, r *rig) {
	one, two := r.apart()
	first, bob := r.join("town", one, "cat"), r.join("town", one, "bob")
	r.deposit(first, "d", 50)
	cat := r.join("town", two, "cat")
	<-first.Done()
	equal(t, "the first connection", servertest.Code(first.Err()), "joined_elsewhere")
	equal(t, "coins", coins(cat), 50)

	testkit.OK(t, bob.Call(t.Context(), "bank.pay", bank.Order{To: "cat", Coins: 7}, nil))
	testkit.Eventually(t, "the mail has come", func() bool { return coins(cat) == 57 })

	testkit.OK(t, cat.Call(t.Context(), "bank.travel", map[string]string{"kind": "town", "name": one}, nil))
	testkit.Eventually(t, "the client has followed", func() bool { return cat.Status().Name == one && cat.Status().Connected })
	equal(t, "coins after the transfer", coins(cat), 57)
}

func bansHold(t *testing.T, r *rig) {
	eve := r.join("town", "main", "eve")
	r.other(r.owner("town/main")).Admin("PUT", "/v1/bans/eve", nil, nil)
	<-eve.Done()
	equal(t, "the connection", servertest.Code(eve.Err()), "banned")
	for _, node := range r.nodes {
		equal(t, "a join", servertest.Code(node.Client("eve").World("town", "main").Join(t.Context(), nil)), "banned")
	}
	r.nodes[0].Admin("DELETE", "/v1/bans/eve", nil, nil)
	r.nodes[1].Join("town", "main", "eve")
}

func eventsAndReloads(t *testing.T, r *rig) {
	watcher := r.other(r.owner("town/main"))
	request, err := http.NewRequestWithContext(servertest.Context(t), http.MethodGet, watcher.AdminURL+"/v1/events?world=main", nil)
	testkit.OK(t, err)
	request.Header.Set("Authorization", "Bearer "+servertest.AdminToken)
	stream, err := http.DefaultClient.Do(request)
	testkit.OK(t, err)
	defer stream.Body.Close()
	r.join("town", "main", "dan")
	for lines := bufio.NewScanner(stream.Body); !strings.Contains(lines.Text(), `"user":"dan"`); {
		if !lines.Scan() {
			t.Fatal("another node's event never came")
		}
	}

	var reloaded struct {
		Plugins []struct {
			Node    string
			Reloads int
		}
	}
	watcher.Admin("POST", "/v1/plugins/bank/reload", nil, &reloaded)
	nodes := map[string]int{}
	for _, plugin := range reloaded.Plugins {
		nodes[plugin.Node] = plugin.Reloads
	}
	equal(t, "reloads", nodes, map[string]int{address(r.nodes[0]): 1, address(r.nodes[1]): 1, address(r.nodes[2]): 1})
}

func peerRoutesAreGuarded(t *testing.T, r *rig) {
	caller, err := json.Marshal(map[string]any{"name": "x", "write": true})
	testkit.OK(t, err)
	for _, path := range []string{"/ops/list", "/admin/v1/drain", "/players/v1/auth/guest", "/v1/worlds/town/main/ws"} {
		equal(t, path, r.nodes[0].Request("POST", "/v1/peer"+path, "{}", "Gameserver-Caller", string(caller)).Status, 401)
		equal(t, path, r.nodes[0].Request("POST", "/v1/peer"+path, "{}", "Gameserver-Peer", "wrong").Status, 421)
	}
	response, err := servertest.Send(t.Context(), "GET", r.nodes[0].AdminURL+"/v1/worlds", nil, "Gameserver-Caller", string(caller))
	testkit.OK(t, err)
	equal(t, "a caller that nobody vouches for", response.Status, 401)
}
