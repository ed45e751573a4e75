package e2e

import (
	"bytes"
	"compress/gzip"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

var addStore = flag.String("add-store", "", "write testdata/stores/`NAME`.db.gz with today's server; do so when the stored format changes")

const (
	fixtureConfig = "kinds: {town: {tick_rate: 60, reconnect_grace: 1h, max_players: 2, plugins: [{name: bank, config: {busy: true}}]}}"
	storesDir     = "testdata/stores"
)

// TestEveryEarlierStoreOpens guards players' saves: a fixture is never changed or removed.
func TestEveryEarlierStoreOpens(t *testing.T) {
	t.Parallel()
	if *addStore != "" {
		writeFixture(t, filepath.Join(storesDir, *addStore+".db.gz"))
	}
	fixtures, err := os.ReadDir(storesDir)
	testkit.OK(t, err)
	for _, fixture := range fixtures {
		t.Run(fixture.Name(), func(t *testing.T) {
			checkFixtureState(t, serverOnFixture(t, fixture.Name()))
			checkFixtureKeys(t, serverOnFixture(t, fixture.Name()))
		})
	}
}

func writeFixture(t *testing.T, path string) {
	t.Helper()
	s := startGame(t, fixtureConfig)
	servertest.Call[bank.Line](t, s.Join("town", "b", "dee"), "bank.record", bank.Order{Entry: "elsewhere"})
	ann := s.Join("town", "a", "ann")
	s.Join("town", "a", "bob")
	depositOnce(t, ann, "wages", 50)
	servertest.Call[any](t, ann, "bank.pay", bank.Order{To: "cyd", Coins: 8})
	servertest.Call[int](t, ann, "bank.stamp", nil)
	servertest.Call[any](t, ann, "bank.relay", bank.Order{Entry: "baton"})
	servertest.Call[any](t, ann, "bank.remind", bank.Order{Entry: "alarm", After: framework.Duration(time.Second)})
	s.Term()
	if ledger(ann)["alarm"].Count > 0 {
		t.Fatal("the timer fired before the server stopped; try again")
	}

	content, err := os.ReadFile(filepath.Join(s.Dir, "data", "gameserver.db"))
	testkit.OK(t, err)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	testkit.OK(t, err)
	packer := gzip.NewWriter(file)
	_, err = packer.Write(content)
	testkit.OK(t, err)
	testkit.OK(t, packer.Close())
	testkit.OK(t, file.Close())
}

func serverOnFixture(t *testing.T, name string) *servertest.Server {
	t.Helper()
	packed, err := os.ReadFile(filepath.Join(storesDir, name))
	testkit.OK(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	testkit.OK(t, err)
	content, err := io.ReadAll(unpacker)
	testkit.OK(t, err)
	s := servertest.New(t, servertest.Options{Program: programs.Game(t), Config: fixtureConfig})
	testkit.OK(t, os.Mkdir(filepath.Join(s.Dir, "data"), 0o700))
	testkit.OK(t, os.WriteFile(filepath.Join(s.Dir, "data", "gameserver.db"), content, 0o600))
	return s
}

func checkFixtureState(t *testing.T, s *servertest.Server) {
	t.Helper()
	s.Restart()
	ann := s.Join("town", "a", "ann")
	if coins(ann) != 42 || ledger(ann)["wages"].Count != 1 {
		t.Errorf("ann has %d coins, and the ledger is %v", coins(ann), ledger(ann))
	}
	if stamps := servertest.Call[int](t, ann, "bank.stamp", nil); stamps != 2 {
		t.Errorf("the snapshot was %d", stamps-1)
	}
	if err := s.Client("eve").World("town", "a").Join(servertest.Context(t), nil); err == nil {
		t.Error("eve got the seat that bob holds")
	} else {
		testkit.Mentions(t, err.Error(), "world_full")
	}
	passes := ledger(ann)["baton"].Count
	testkit.Eventually(t, "the waiting event is delivered", func() bool { return ledger(ann)["baton"].Count > passes })
	testkit.Eventually(t, "the timer fires", func() bool { return ledger(ann)["alarm"].Count == 1 })
	if clock, _ := client.NewTable[bank.Clock](ann, "bank.clock").Get("now"); clock.Tick != clock.Ticks {
		t.Errorf("the world is at tick %d after %d ticks", clock.Tick, clock.Ticks)
	}

	cyd := s.Join("town", "b", "cyd")
	testkit.Eventually(t, "the mail arrives", func() bool { return coins(cyd) == 8 })
	if lines := ledger(cyd); lines["elsewhere"].Count != 1 {
		t.Errorf("the second world has %v", lines)
	}
}

// checkFixtureKeys first renews the keys, which last only days, through an export.
func checkFixtureKeys(t *testing.T, s *servertest.Server) {
	t.Helper()
	renewed := regexp.MustCompile(`("expires": ?")\d{4}`).ReplaceAllString(runSaves(t, s, "export"), "${1}2400")
	renewed = regexp.MustCompile(`("(?:expires|t)": ?)\d{10}`).ReplaceAllString(renewed, "${1}13569465600")
	backup := filepath.Join(s.Dir, "backup.json")
	testkit.OK(t, os.WriteFile(backup, []byte(renewed), 0o600))
	testkit.OK(t, os.RemoveAll(filepath.Join(s.Dir, "data")))
	runSaves(t, s, "import", backup)
	s.Restart()
	ann := s.Join("town", "a", "ann")
	if line := depositOnce(t, ann, "wages", 50); line.Count != 1 || coins(ann) != 42 {
		t.Errorf("a repeated key gave %+v, and ann has %d coins", line, coins(ann))
	}
}
