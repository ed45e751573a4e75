//go:build linux

package deploy

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

// A container is what the chart or a Compose file gives the image's program.
type container struct {
	args []string
	env  map[string]string
	// files has the text of each mounted file, by path.
	files map[string]string
	// volumes are the folders that outlast the container.
	volumes []string
	// probes are the paths that must answer on the players' port.
	probes []string
}

// slowSaver is appended to a config's kinds. Within a test, only a stop saves it.
const slowSaver = "  town: {plugins: [{name: bank}, {name: save, config: {auto: 1h}}]}\n"

// start runs the container as a process, with a temporary folder for /game and
// free loopback ports for its own.
func (c container) start(t *testing.T) *servertest.Server {
	t.Helper()
	dir, players, admin := t.TempDir(), servertest.FreeAddress(t), servertest.FreeAddress(t)
	for _, volume := range c.volumes {
		// A new volume is seldom empty.
		testkit.OK(t, os.MkdirAll(filepath.Join(dir, strings.TrimPrefix(volume, "/game/"), "lost+found"), 0o700))
	}
	if c.args[0] != "serve" {
		t.Fatalf("the arguments are %q", c.args)
	}
	args := strings.Fields(strings.NewReplacer("/game/", dir+"/", ":7400", players, ":7401", admin).Replace(strings.Join(c.args[1:], " ")))
	env := environment(c.env)
	for i := range env {
		if strings.HasPrefix(env[i], "ADVERTISE=") {
			env[i] = strings.Replace(env[i], ":7400", strings.TrimPrefix(players, "127.0.0.1"), 1)
		}
	}
	// No busy machine lets these lapse.
	config := strings.Replace(c.files["/game/gameserver.yaml"], "cluster: {", "cluster: {lease: 1m, silence: 1m, ", 1) + slowSaver
	s := servertest.Start(t, servertest.Options{Program: programs.Game(t), Dir: dir, Config: config, Args: args, Env: env})
	for _, path := range c.probes {
		testkit.Eventually(t, path+" answers", func() bool { return s.Request("GET", path, nil).Status == http.StatusOK })
	}
	return s
}

// note adds one to a count in the world's saved state, and gives the count.
func note(t *testing.T, world *client.World) int {
	t.Helper()
	var line struct{ Count int }
	testkit.OK(t, world.Call(servertest.Context(t), "bank.note", map[string]string{"entry": "visits"}, &line))
	return line.Count
}

// checkLoneNode replaces a container with another that has only its volumes.
func checkLoneNode(t *testing.T, c container) {
	t.Helper()
	s := c.start(t)
	note(t, s.Join("town", "main", "ann"))
	s.Term()
	next := t.TempDir()
	for _, volume := range c.volumes {
		name := strings.TrimPrefix(volume, "/game/")
		testkit.OK(t, os.Rename(filepath.Join(s.Dir, name), filepath.Join(next, name)))
	}
	testkit.OK(t, os.Rename(s.ConfigFile, filepath.Join(next, filepath.Base(s.ConfigFile))))
	testkit.OK(t, os.RemoveAll(s.Dir))
	testkit.OK(t, os.Rename(next, s.Dir))
	s.Restart()
	if count := note(t, s.Join("town", "main", "bob")); count != 2 {
		t.Errorf("the count is %d after a stop, not 2", count)
	}
}

// checkCluster has one node relay to the other, and then take over its world.
func checkCluster(t *testing.T, first, second container) {
	t.Helper()
	owner := first.start(t)
	note(t, owner.Join("town", "main", "ann"))
	heir := second.start(t)
	testkit.Eventually(t, "the nodes know each other", func() bool {
		return hasMetric(t, owner, "gameserver_nodes 2") && hasMetric(t, heir, "gameserver_nodes 2")
	})
	note(t, heir.Join("town", "main", "bob"))
	const joins = `gameserver_joins_total{kind="town",result="ok"} `
	if !hasMetric(t, owner, joins+"2") || !hasMetric(t, heir, joins+"0") {
		t.Error("the world's node did not count both joins, or the relay counted one too")
	}
	owner.Term()
	if count := note(t, heir.Join("town", "main", "cat")); count != 3 {
		t.Errorf("the count is %d after a drain, not 3", count)
	}
}

// hasMetric asks with Prometheus's token.
func hasMetric(t *testing.T, s *servertest.Server, line string) bool {
	t.Helper()
	response, err := servertest.Send(t.Context(), "GET", s.AdminURL+"/metrics", nil, "Authorization", "Bearer "+metricsToken)
	testkit.OK(t, err)
	return strings.Contains(response.Body, "\n"+line+"\n")
}
