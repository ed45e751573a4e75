package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// A saved timer makes a child's id at the same tick, from the same random stream, in three futures of one save.
func TestIDsDifferInEachFutureOfASave(t *testing.T) {
	t.Parallel()
	config := fmt.Sprintf("kinds: {town: {plugins: [{name: bank, command: [%q]}, {name: save, config: {mode: manual}}]}}", programs.Bank(t, 1))
	dir := t.TempDir()
	s := servertest.Start(t, servertest.Options{Program: programs.Game(t), Config: config, Args: []string{"--record", dir}})
	ann := s.Join("town", "a", "ann")
	seen := map[string]bool{}
	awaitNewID := func(when string) {
		t.Helper()
		testkit.Eventually(t, "a new id is made "+when, func() bool {
			before := len(seen)
			for id := range ledger(ann) {
				seen[id] = true
			}
			return len(seen) > before
		})
	}

	s.Admin("POST", recordedWorld+"/pause", nil, nil)
	s.Admin("POST", recordedWorld+"/commands/bank.mint", bank.Order{After: framework.Duration(200 * time.Millisecond)}, nil)
	s.Admin("PUT", recordedWorld+"/saves/early", nil, nil)
	s.Admin("POST", recordedWorld+"/resume", nil, nil)
	awaitNewID("at first")
	s.Admin("POST", recordedWorld+"/saves/early/load", nil, nil)
	awaitNewID("after a load")

	s.Admin("DELETE", recordedWorld+"/recording", nil, nil)
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	if len(files) != 1 {
		t.Fatalf("the recordings are %q, %v", files, err)
	}
	if got := replayCLI(t, s, files[0]); got.Code != 0 {
		t.Errorf("replay gave %+v", got)
	}

	s.Restart()
	ann = s.Join("town", "a", "ann")
	s.Admin("POST", recordedWorld+"/saves/early/load", nil, nil)
	awaitNewID("after a kill and a load")
}
