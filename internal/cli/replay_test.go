package cli

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/cli/demo"
	"github.com/gameserver/gameserver/internal/server"
	"github.com/gameserver/gameserver/transports/client"
	"github.com/gameserver/gameserver/transports/loopback"
)

func TestARecordingOfTheDemoReplaysWithNoConfig(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	cfg, err := serveFlags{record: dir}.load()
	must(err)
	cfg.Logger = slog.New(slog.DiscardHandler)
	s, err := server.New(cfg, demo.Plugins()...)
	must(err)
	local := loopback.New()
	must(s.Attach(local))
	token, err := s.Token("ann", 0)
	must(err)
	ann := client.Client{Dial: local.Dial, Token: token}
	world := ann.World("demo", "main")
	must(world.Join(t.Context(), nil))
	world.Leave()
	must(s.Shutdown(t.Context()))
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	must(err)

	plugins, err := server.WithBuiltins(nil)
	must(err)
	var out strings.Builder
	replay := replayCommand(plugins)
	replay.SetArgs(files)
	replay.SetOut(&out)
	if err := replay.ExecuteContext(t.Context()); err != nil || !strings.HasPrefix(out.String(), "identical") {
		t.Errorf("replay gave %q, %v", out.String(), err)
	}
}
