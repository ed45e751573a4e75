package gameserver_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
	"github.com/gameserver/gameserver/transports/loopback"
)

func arenaConfig(dir string) gameserver.Config {
	return gameserver.Config{
		Listen: "127.0.0.1:0", Store: gameserver.StoreConfig{Dir: dir}, Logger: slog.New(slog.DiscardHandler),
		Kinds: map[string]gameserver.KindConfig{"arena": {Plugins: []gameserver.PluginConfig{{Name: "scores"}}}},
	}
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func embedArena(t *testing.T, dir string) *gameserver.Server {
	t.Helper()
	server, err := gameserver.New(arenaConfig(dir), scores)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, server.Shutdown(context.Background())) })
	return server
}

func joinArena(t *testing.T, server *gameserver.Server, c client.Client) *client.World {
	t.Helper()
	var err error
	c.Token, err = server.Token("ann", 0)
	succeed(t, err)
	world := c.World("arena", "main")
	succeed(t, world.Join(servertest.Context(t), nil))
	t.Cleanup(world.Leave)
	return world
}

func addPoints(t *testing.T, world *client.World, points, want int) {
	t.Helper()
	var score Score
	succeed(t, world.CallWithKey(servertest.Context(t), fmt.Sprint(points), "scores.add", Score{points}, &score))
	if score.Points != want {
		t.Errorf("the score is %d, want %d", score.Points, want)
	}
}

func TestTwoServersShareAProcessAndNothingElse(t *testing.T) {
	running, mounted := embedArena(t, t.TempDir()), embedArena(t, t.TempDir())
	succeed(t, running.Listen())
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	stopped := make(chan error, 1)
	go func() { stopped <- running.Run(ctx) }()
	own := httptest.NewServer(mounted.Handler())
	t.Cleanup(own.Close)

	first, second := joinArena(t, running, client.Client{URL: running.URL()}), joinArena(t, mounted, client.Client{URL: own.URL})
	addPoints(t, first, 1, 1)
	addPoints(t, second, 10, 10)

	token, err := running.Token("ann", 0)
	succeed(t, err)
	stranger := client.Client{URL: own.URL, Token: token}
	if err := stranger.World("arena", "main").Join(servertest.Context(t), nil); !strings.Contains(fmt.Sprint(err), "unauthorized") {
		t.Errorf("the other server's token gave %v", err)
	}

	stop()
	succeed(t, <-stopped)
	addPoints(t, second, 100, 110)
}

func TestLoopbackClientPlaysOnAcrossARestart(t *testing.T) {
	dir := t.TempDir()
	var current atomic.Pointer[loopback.Transport]
	start := func() *gameserver.Server {
		server, local := embedArena(t, dir), loopback.New()
		succeed(t, server.Attach(local))
		current.Store(local)
		return server
	}
	server := start()
	ann := joinArena(t, server, client.Client{Dial: func(ctx context.Context, target transports.Target) (transports.Conn, transports.Encoding, error) {
		return current.Load().Dial(ctx, target)
	}})
	addPoints(t, ann, 1, 1)
	succeed(t, server.Shutdown(servertest.Context(t)))
	start()
	addPoints(t, ann, 10, 11)
}

func TestNewRefusesGeneratedSecretsBeyondLoopback(t *testing.T) {
	config := arenaConfig(t.TempDir())
	config.Listen = ":7400" // New binds nothing.
	if _, err := gameserver.New(config, scores); !strings.Contains(fmt.Sprint(err), "beyond loopback") {
		t.Errorf("got %v", err)
	}
}

func TestFailedNewFreesItsStore(t *testing.T) {
	dir := t.TempDir()
	if _, err := gameserver.New(arenaConfig(dir)); !strings.Contains(fmt.Sprint(err), `no plugin "scores"`) {
		t.Errorf("got %v", err)
	}
	embedArena(t, dir)
}
