package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/gameserver/gameserver/builtin/dialogue"
	"github.com/gameserver/gameserver/builtin/dialogue/patter"
	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

func TestLivePropertyInAChildAndInReplay(t *testing.T) {
	bundle, err := filepath.Abs("../builtin/dialogue/testdata/gate.patterc")
	testkit.OK(t, err)
	config := fmt.Sprintf(`kinds:
  town:
    tick_rate: 50
    plugins:
      - {name: bank}
      - name: dialogue
        process: true
        config: {bundle: %q, client_scenes: [gate], live: [{ref: "@world.coins", table: bank.purses, field: coins}]}`, bundle)
	dir := t.TempDir()
	s := servertest.Start(t, servertest.Options{Program: programs.Game(t), Config: config, Args: []string{"--record", dir}})
	ann, flow := s.Join("town", "a", "ann"), dialogue.Flow{Flow: "f"}
	servertest.Call[any](t, ann, "dialogue.open", flow)
	servertest.Call[any](t, ann, "dialogue.advance", flow)
	if servertest.Call[patter.Step](t, ann, "dialogue.advance", flow).Options[0].Eligible {
		t.Fatal("a player with no purse may pay")
	}
	servertest.Call[any](t, ann, "bank.deposit", bank.Order{Entry: "wages", Coins: 5})
	killRecordedChild(t, s, "dialogue")
	servertest.Call[any](t, ann, "dialogue.choose", dialogue.Choice{Flow: "f", Option: "pay"})
	if step := servertest.Call[patter.Step](t, ann, "dialogue.advance", flow); step.ID != "paid" {
		t.Fatalf("after paying the step is %+v", step)
	}
	s.Term()

	files, err := filepath.Glob(filepath.Join(dir, "*"))
	if len(files) != 1 {
		t.Fatalf("the recordings are %q, %v", files, err)
	}
	expectReplay(t, replayCLI(t, s, files[0]), 0, "identical")
}
