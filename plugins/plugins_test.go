package plugins_test

import (
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/builtin/relay"
	"github.com/gameserver/gameserver/internal/runner/child"
	"github.com/gameserver/gameserver/plugins"
)

const asPlugin = "as-plugin"

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == asPlugin {
		plugins.Serve(relay.Plugin)
	}
	os.Exit(m.Run())
}

func TestServeAnswersAServer(t *testing.T) {
	p, err := child.Start(t.Context(), child.Options{
		Kind: "test", Name: "relay", TickRate: 20, Command: []string{os.Args[0], asPlugin}, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if got := p.Declaration(); got.Version != relay.Plugin.Version || len(got.Commands) == 0 {
		t.Errorf("got %+v", got)
	}
}

func TestServeTellsAPersonWhatToDo(t *testing.T) {
	output, err := exec.Command(os.Args[0], asPlugin).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "{name: relay, command: [") {
		t.Errorf("got %v, %s", err, output)
	}
}
