package save_test

import (
	"encoding/json"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/builtin/save"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/sim/launch"
)

func configured(config string) worldtest.Config {
	return worldtest.Config{PluginConfigs: map[string]any{"save": json.RawMessage(config)}}
}

func TestConfigBecomesThePolicy(t *testing.T) {
	const usual = 3 * time.Second
	for config, want := range map[string]framework.SavePolicy{
		`null`:                             {Auto: usual},
		`{"auto": "500ms"}`:                {Auto: 500 * time.Millisecond},
		`{"auto": "1.5s"}`:                 {Auto: 1500 * time.Millisecond},
		`{"auto": "1h30m"}`:                {Auto: 90 * time.Minute},
		`{"auto": "0s"}`:                   {Auto: time.Nanosecond},
		`{"mode": "manual", "auto": "1s"}`: {},
		`{"scope": "player+chunks"}`:       {Auto: usual},
		`{"scope": "player"}`:              {Auto: usual, SkipWorld: true},
		`{"scope": "chunks"}`:              {Auto: usual, SkipProfiles: true},
		`{"scope": "none"}`:                {Auto: usual, SkipWorld: true, SkipProfiles: true},
	} {
		plugin, err := launch.InProcess(save.Plugin, guest.Env{TickRate: 20, Config: []byte(config), Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatalf("%s: %v", config, err)
		}
		if got := framework.SavePolicy(*plugin.Declaration().Save); got != want {
			t.Errorf("%s gave %+v, want %+v", config, got, want)
		}
	}
}

func TestBadConfigIsFoundAtStart(t *testing.T) {
	for field, values := range map[string][]string{
		"auto":  {`5`, `"5"`, `"5 s"`, `"-1s"`, `"5S"`, `"1d"`},
		"mode":  {`"auto"`, `""`},
		"scope": {`"world"`},
	} {
		for _, value := range values {
			err := configured(`{"`+field+`": `+value+`}`).Check(t, save.Plugin)
			if err == nil || !strings.Contains(err.Error(), "config."+field+": expected") {
				t.Errorf("%s %s: got %v", field, value, err)
			}
		}
	}
}

func TestCommandsReachTheServer(t *testing.T) {
	const slot = `{"slot":"before-boss"}`
	for _, c := range []struct{ command, input, server string }{
		{"save.checkpoint", `{}`, string(framework.SaveSlot)},
		{"save.save", slot, string(framework.SaveSlot)},
		{"save.load", slot, string(framework.LoadSlot)},
		{"save.switch", slot, string(framework.SwitchSlot)},
		{"save.clear", slot, string(framework.ClearSlot)},
		{"save.has", slot, string(framework.HasSlot)},
		{"save.list", `{}`, string(framework.DescribeSaves)},
		{"save.status", `{}`, string(framework.DescribeSaves)},
	} {
		t.Run(c.command, func(t *testing.T) {
			forwarded := func(w *worldtest.World, by worldtest.Party) {
				t.Helper()
				worldtest.Do(by, c.command, json.RawMessage(c.input))
				if got := w.Requests(); len(got) != 1 || got[0].Command != c.server || string(got[0].Input) != c.input {
					t.Errorf("the server was asked %s, want %s %s", got, c.server, c.input)
				}
			}
			w := worldtest.New(t, save.Plugin)
			if _, err := worldtest.Call[any](w.Join("ann"), c.command, json.RawMessage(c.input)); worldtest.Code(err) != "forbidden" {
				t.Errorf("a player got %v, want forbidden", err)
			}
			w.Crash()
			forwarded(w, w)

			solo := configured(`{"player_commands": true}`).New(t, save.Plugin)
			forwarded(solo, solo.Join("ann"))
		})
	}
}

func TestPluginHearsThatItsCheckpointIsStored(t *testing.T) {
	var stored []string
	w := worldtest.New(t, save.Plugin, framework.Plugin{Name: "quest", Setup: func(w *framework.World) error {
		checkpoint := framework.NewRequest(w, "checkpoint", save.Checkpoint, func(user string, _ struct{}, err error) {
			if err == nil {
				stored = append(stored, user)
			}
		})
		w.OnJoin(func(p framework.Player) { checkpoint.Send(struct{}{}, p.User) })
		return nil
	}})
	w.Join("ann")
	if len(stored) != 1 || stored[0] != "ann" || len(w.Requests()) != 1 {
		t.Errorf("heard %v", stored)
	}
}
