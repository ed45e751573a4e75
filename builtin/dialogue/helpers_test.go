package dialogue_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/builtin/dialogue"
	"github.com/gameserver/gameserver/builtin/dialogue/patter"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

const inn = "testdata/inn.patterc"

type object = map[string]any

func configured(settings object) worldtest.Config {
	config := object{"bundle": inn, "client_scenes": []string{"*"}}
	maps.Copy(config, settings)
	return worldtest.Config{PluginConfigs: object{"dialogue": config}}
}

func newWorld(t testing.TB, settings object, others ...framework.Plugin) *worldtest.World {
	t.Helper()
	return configured(settings).New(t, append([]framework.Plugin{dialogue.Plugin}, others...)...)
}

func call[In, Out any](t testing.TB, by worldtest.Party, command framework.Command[In, Out], in In) Out {
	t.Helper()
	out, err := worldtest.Call[Out](by, string(command), in)
	if err != nil {
		t.Fatalf("%s %+v: %v", command, in, err)
	}
	return out
}

func refused(t *testing.T, by worldtest.Party, command string, in any, code string) (message string) {
	t.Helper()
	_, err := worldtest.Call[json.RawMessage](by, command, in)
	if worldtest.Code(err) != code {
		t.Fatalf("%s %.200v gave %v, want the code %s", command, in, err, code)
	}
	return err.Error()
}

func open(t testing.TB, p *worldtest.Player, flow, scene string) {
	t.Helper()
	call(t, p, dialogue.Open, dialogue.Address{Flow: flow, Scene: scene})
}

func advance(t testing.TB, p *worldtest.Player, flow string) patter.Step {
	t.Helper()
	return call(t, p, dialogue.Advance, dialogue.Flow{Flow: flow})
}

// hears advances once for each wanted step: its text, or else its type in brackets.
func hears(t *testing.T, p *worldtest.Player, flow string, want ...string) {
	t.Helper()
	for _, text := range want {
		step := advance(t, p, flow)
		got := step.Text
		if got == "" {
			got = fmt.Sprintf("[%s]", step.Type)
		}
		if got != text {
			t.Fatalf("flow %q gave %q, want %q", flow, got, text)
		}
	}
}

func writeFile(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// editedInn is the test story with pairs of old and new text replaced.
func editedInn(t testing.TB, pairs ...string) string {
	t.Helper()
	return strings.NewReplacer(pairs...).Replace(testkit.ReadFile(t, inn))
}

func tempBundle(t testing.TB, text string) string {
	t.Helper()
	return writeFile(t, filepath.Join(t.TempDir(), "story.patterc"), text)
}
