package framework_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

func TestConfigCanBeReadOnceForAllWorlds(t *testing.T) {
	type config struct {
		Size int `json:"size"`
	}
	board := framework.Plugin{Name: "board", Setup: func(w *framework.World) error {
		c, err := framework.Shared(w, "config", func() (c config, err error) {
			err = w.Config(&c)
			return c, err
		})
		framework.Handle(w, "size", func(framework.Call, struct{}) (int, error) { return c.Size, nil }, framework.ByAdmin)
		return err
	}}
	w := worldtest.Config{PluginConfigs: map[string]any{"board": config{Size: 8}}}.New(t, board)
	if size, err := worldtest.Call[int](w, "board.size", nil); size != 8 || err != nil {
		t.Fatalf("got %d, %v; want 8", size, err)
	}
}

func TestADroppedConfigErrorStillFailsSetup(t *testing.T) {
	careless := framework.Plugin{Name: "board", Setup: func(w *framework.World) error {
		// Only the last call counts, so a plugin may try one form and then another.
		if w.Config(new(struct{ Side int })) != nil {
			_ = w.Config(new(struct{ Size int }))
		}
		return nil
	}}
	for want, config := range map[string]map[string]any{
		"<nil>": {"size": 8},
		"config.width: unknown field (the fields here are Size)": {"width": 8},
		"config.sise: unknown field":                             {"sise": 8},
		"config.size: expected a whole":                          {"size": "large"},
	} {
		if err := (worldtest.Config{PluginConfigs: map[string]any{"board": config}}).Check(t, careless); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v gave %v, want %s", config, err, want)
		}
	}
}
