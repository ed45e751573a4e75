package gameserver

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/cli/demo"
	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

func TestARecordingOfTheDemoReplaysWithNoConfig(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	config, err := serveFlags{record: dir}.load()
	must(err)
	config.Logger = slog.New(slog.DiscardHandler)
	s, err := New(config, demo.Plugins()...)
	must(err)
	must(s.host.Use(t.Context(), archive.WorldID{Kind: "demo", Name: "main"}, host.Start{}, func(w *host.World) error {
		_, err := w.StartRecording(t.Context())
		return err
	}))
	must(s.Shutdown(t.Context()))
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	must(err)

	plugins, err := withBuiltins(nil)
	must(err)
	var out strings.Builder
	replay := replayCommand(plugins)
	replay.SetArgs(files)
	replay.SetOut(&out)
	if err := replay.ExecuteContext(t.Context()); err != nil || !strings.HasPrefix(out.String(), "identical") {
		t.Errorf("replay gave %q, %v", out.String(), err)
	}
}
