package framework_test

import (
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
