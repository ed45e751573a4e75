// Package csharptest_test tests transports/csharp. It is apart from it because Unity imports every file of a package.
package csharptest_test

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/dotnettest"
	"github.com/gameserver/gameserver/transports/internal/townserver"
)

const (
	packageDir = "../../csharp"
	// asServer makes the test program a game's server program, with the plugins zoo and race.
	asServer = "CSHARPTEST_AS_SERVER"
)

// built holds what is compiled once for all tests.
var built struct {
	dir  string
	once sync.Once
	err  error
}

func TestMain(m *testing.M) {
	if os.Getenv(asServer) != "" {
		gameserver.Main(zoo[int32](), race())
		return
	}
	dir, err := os.MkdirTemp("", "csharptest")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	built.dir = dir
	m.Run()
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	testkit.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", command.Args, err, out, &stderr)
	}
	return string(out)
}

// library returns the client as Unity builds it: an assembly of its own, here for .NET Standard 2.0.
func library(t *testing.T) (dotnettest.SDK, string) {
	t.Helper()
	sdk, dll := dotnettest.Find(t), filepath.Join(built.dir, "Gameserver.Client.dll")
	built.once.Do(func() {
		built.err = sdk.Library(t.Context(), dll, packageDir+"/Runtime", "testdata/Friends.cs", "-checked", "-doc:"+dll+".xml", "-nowarn:1591")
	})
	testkit.OK(t, built.err)
	return sdk, dll
}

// serve runs a server with one kind until the test ends, and returns its URL.
func serve(t *testing.T, kind string, config gameserver.KindConfig, plugins ...framework.Plugin) string {
	t.Helper()
	server, err := gameserver.New(gameserver.Config{
		Listen: "127.0.0.1:0",
		Admin:  gameserver.AdminConfig{Listen: "127.0.0.1:0"},
		Store:  gameserver.StoreConfig{Dir: t.TempDir()},
		Logger: slog.New(slog.DiscardHandler),
		Kinds:  map[string]gameserver.KindConfig{kind: config},
	}, plugins...)
	testkit.OK(t, err)
	testkit.OK(t, server.Listen())
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- server.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		testkit.OK(t, <-stopped)
	})
	return server.URL()
}

// TestClient runs the tests in testdata/tests, each as a subtest.
func TestClient(t *testing.T) {
	t.Parallel()
	sdk, client := library(t)
	program := filepath.Join(built.dir, "Tests.dll")
	testkit.OK(t, sdk.Program(t.Context(), program, client, "testdata/tests", generate(t, zooKinds)))

	zooKind := gameserver.KindConfig{TickRate: 100, Plugins: []gameserver.PluginConfig{{Name: "zoo"}, {Name: "motion"}}}
	tests := sdk.Command(t.Context(), program)
	tests.Env = append(tests.Env,
		"REPOSITORY=../../..", "SCRATCH="+t.TempDir(), "TOWN="+townserver.Start(t, time.Hour).URL(),
		"ZOO="+serve(t, "zoo", zooKind, zoo[int32]()), "CHANGED_ZOO="+serve(t, "zoo", zooKind, zoo[string]()))
	reports := strings.Split(output(t, tests), "=== ")[1:]
	if len(reports) == 0 {
		t.Fatal("no test ran")
	}
	for _, report := range reports {
		name, log, _ := strings.Cut(strings.TrimSpace(report), "\n")
		t.Run(name, func(t *testing.T) {
			if log, passed := strings.CutSuffix(log, "PASS"); !passed {
				t.Error(log)
			} else if log != "" {
				t.Log(log)
			}
		})
	}
}
