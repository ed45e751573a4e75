//go:build unix

package admin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

func TestConsoleOfThreeNodes(t *testing.T) {
	t.Parallel()
	browser, redis := browsertest.Start(t), redistest.Start(t)
	var programs servertest.Programs
	t.Cleanup(programs.Remove)
	broken := filepath.Join(t.TempDir(), "broken")
	config := fmt.Sprintf(`store: {redis: '%s'}
cluster: {lease: 8s, silence: 8s}
kinds:
  town: {idle_stop: 1h, plugins: [{name: relay}]}
  cave: {idle_stop: 1h, plugins: [{name: bank, command: [sh, -c, 'test ! -e %s && exec %s']}]}
`, redis.URL(), broken, programs.Bank(t, 1))
	var nodes []*servertest.Server
	var addresses []string
	for i := range 3 {
		node := servertest.Start(t, servertest.Options{Program: programs.Game(t), Config: config})
		var world struct{ Node string }
		node.Admin("PUT", fmt.Sprint("/v1/worlds/town/w", i), nil, &world)
		nodes, addresses = append(nodes, node), append(addresses, world.Node)
	}
	type plugin struct {
		Node, Name   string
		PID, Reloads int
	}
	plugins := func() []plugin {
		var list struct{ Plugins []plugin }
		nodes[0].Admin("GET", "/v1/plugins", nil, &list)
		return list.Plugins
	}
	nodes[1].Join("town", "w1", "ann")
	d := desk{&rig{t: t}, browser.Open(t, nodes[0].AdminURL, consoleSpy)}
	d.tab.Allow("Failed to load resource: the server responded")
	d.signIn(servertest.AdminToken)
	d.tab.WaitText("#server", "On 3 nodes: 3 worlds · 1 player")

	d.visit("/plugins")
	d.confirm(fmt.Sprintf(`[data-key="%s town relay"]`, addresses[1]), "Reload")
	for _, p := range plugins() {
		if chosen := p.Node == addresses[1] && p.Name == "relay"; chosen != (p.Reloads == 1) {
			t.Errorf("after a reload on %s: %+v", addresses[1], p)
		}
	}

	var cave struct{ Node string }
	nodes[0].Admin("PUT", "/v1/worlds/cave/deep", nil, &cave)
	testkit.OK(t, os.WriteFile(broken, nil, 0o600))
	for _, p := range plugins() {
		if p.Node == cave.Node && p.PID != 0 {
			testkit.OK(t, syscall.Kill(p.PID, syscall.SIGKILL))
		}
	}
	d.visit("/worlds/cave/deep")
	d.tab.WaitText("h1", "plugin failed")
	testkit.OK(t, os.Remove(broken))
	d.tab.WaitText("h1", "running")

	d.visit("/nodes")
	d.tab.WaitText("main tbody", addresses[1])
	d.picture()
	row := browsertest.Eval[string](d.tab, fmt.Sprintf(
		`[...document.querySelectorAll("tbody tr")].find((r) => r.cells[0].firstChild.data === %q).dataset.key`, addresses[1]))
	d.confirm(fmt.Sprintf("[data-key=%q]", row), "Drain")
	if code := nodes[1].Wait(); code != 0 || !nodes[0].Running() || !nodes[2].Running() {
		t.Fatalf("the drained node exited with %d, or another stopped", code)
	}
	d.tab.WaitText("#server", "On 2 nodes")

	nodes[2].Signal(syscall.SIGSTOP)
	d.visit("/worlds")
	d.tab.WaitText("main", "This list is partial: no answer came from "+addresses[2])
	d.tab.WaitText("#banner", addresses[2])
	d.tab.Screenshot("console-frozen-node")
	d.tab.WaitText("#banner", addresses[2]+" stopped answering and has left the cluster")
}
