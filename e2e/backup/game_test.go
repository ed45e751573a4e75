// Package backup tests backups of real servers whose players are trading.
package backup

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/postgrestest"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

var programs servertest.Programs

func TestMain(m *testing.M) {
	defer programs.Remove()
	m.Run()
}

const (
	kinds                      = "kinds: {town: {tick_rate: 100, plugins: [{name: barter}]}}\n"
	worlds, traders, itemsEach = 3, 9, 4
)

func onBolt(testing.TB) string { return "store: {dir: data}\n" }

func onRedis(t testing.TB) string { return "store: {redis: '" + redistest.Start(t).URL() + "'}\n" }

func onPostgres(t testing.TB) string {
	return "store: {postgres: '" + postgrestest.Start(t).URL() + "'}\n"
}

func newServer(t testing.TB, store string) *servertest.Server {
	return servertest.New(t, servertest.Options{Program: programs.Build(t, "e2e/backup/barter"), Config: store + kinds})
}

func saves(t testing.TB, s *servertest.Server, args ...string) {
	t.Helper()
	result := servertest.Run(t, programs.Build(t, "e2e/backup/barter"), append([]string{"saves", "--config", s.ConfigFile}, args...)...)
	if result.Code != 0 {
		t.Fatalf("saves %q: %s", args, result.Stderr)
	}
}

func trader(i int) string { return fmt.Sprint("user", i) }

// addOfflinePlayers stores profiles that sort among the traders', so that a backup reaches each trader at another time.
func addOfflinePlayers(t testing.TB, s *servertest.Server, count int) {
	const batch = 20_000
	junk := strings.Repeat(`"a worn leather boot",`, 19) + `"a stick"`
	for first := 0; first < count; first += batch {
		var items []string
		for i := first; i < min(first+batch, count); i++ {
			items = append(items, fmt.Sprintf(
				`{"profile":{"group":"town","user":%[1]q,"rows":[{"table":"barter.bags","key":%[1]q,"owner":%[1]q,"version":1,"value":{"items":[%[2]s]}}]}}`,
				fmt.Sprint(trader(i%traders), "-", i), junk))
		}
		file := filepath.Join(t.TempDir(), "offline.json")
		testkit.OK(t, os.WriteFile(file, []byte(`{"format":2,"items":[`+strings.Join(items, ",")+`]}`), 0o600))
		saves(t, s, "import", file, "--allow-unknown")
	}
}

func join(s *servertest.Server, i int) *client.World {
	return s.Join("town", fmt.Sprint("w", i%worlds), trader(i))
}

// trading is players who move their items about until the test ends.
type trading struct {
	players []*client.World
	trades  atomic.Int64
	slowest atomic.Int64 // nanoseconds
}

func startTrading(t testing.TB, nodes ...*servertest.Server) *trading {
	g := &trading{}
	for i := range traders {
		g.players = append(g.players, join(nodes[i%len(nodes)], i))
		for n := range itemsEach {
			testkit.OK(t, g.players[i].Call(servertest.Context(t), "barter.find", map[string]string{"item": fmt.Sprint("item-", i*itemsEach+n)}, nil))
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	var playing errgroup.Group
	for i := range traders {
		playing.Go(func() error { return g.play(ctx, i) })
	}
	t.Cleanup(func() { stop(); testkit.OK(t, playing.Wait()) })
	return g
}

func (g *trading) play(ctx context.Context, i int) error {
	for random := rand.New(rand.NewPCG(1, uint64(i))); ; g.trades.Add(1) {
		command, to := []string{"hand", "post", "stash", "take"}[random.IntN(4)], random.IntN(traders)
		if command == "hand" {
			to = (i + worlds) % traders
		}
		began := time.Now()
		err := g.players[i].Call(ctx, "barter."+command, map[string]string{"to": trader(to)}, nil)
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s of %s: %w", command, trader(i), err)
		}
		raise(&g.slowest, int64(time.Since(began)))
	}
}

func raise(most *atomic.Int64, value int64) {
	for old := most.Load(); value > old && !most.CompareAndSwap(old, value); {
		old = most.Load()
	}
}

func (g *trading) await(t testing.TB, trades int64) {
	t.Helper()
	goal := g.trades.Load() + trades
	testkit.Eventually(t, "players have traded", func() bool { return g.trades.Load() >= goal })
}

func download(t testing.TB, s *servertest.Server, file string) (size int64) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.AdminURL+"/v1/backup", nil)
	testkit.OK(t, err)
	request.Header.Set("Authorization", "Bearer "+servertest.AdminToken)
	response, err := http.DefaultClient.Do(request)
	testkit.OK(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("the backup gave %s", response.Status)
	}
	out, err := os.Create(file)
	testkit.OK(t, err)
	size, err = io.Copy(out, response.Body)
	testkit.OK(t, cmp.Or(err, out.Close()))
	return size
}
