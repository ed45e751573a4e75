package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// purseTown is a config whose plugin has the table that declareTable gives it.
func purseTown(t *testing.T) string {
	t.Helper()
	return "kinds: {town: {plugins: [{name: bank, command: [" + strconv.Quote(programs.Build(t, "e2e/testgame/pursechild")) + "]}]}}\n"
}

func declareTable(t *testing.T, s *servertest.Server, table string) {
	t.Helper()
	testkit.OK(t, os.WriteFile(filepath.Join(s.Dir, "table"), []byte(table), 0o600))
}

func checkEarns(t *testing.T, s *servertest.Server, want int) {
	t.Helper()
	if got := servertest.Call[int](t, s.Join("town", "a", "ann"), "bank.earn", nil); got != want {
		t.Errorf("ann has %d coins, want %d", got, want)
	}
}

func checkStartRefused(t *testing.T, s *servertest.Server, parts ...string) {
	t.Helper()
	s.Kill()
	err := s.TryStart()
	if err == nil {
		t.Fatal("the server started")
	}
	testkit.Mentions(t, err.Error(), parts...)
}

func TestARenamedTableIsRefusedUntilCarriedOverOrLeft(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, servertest.Options{Program: programs.Game(t), Config: purseTown(t)})
	declareTable(t, s, "purses profile")
	s.Restart()
	checkEarns(t, s, 1)
	reload := func(table string) servertest.Response {
		declareTable(t, s, table)
		response, err := s.TryAdmin("POST", "/v1/plugins/bank/reload", nil)
		testkit.OK(t, err)
		return response
	}

	testkit.Mentions(t, reload("wallets profile").Body, "reload_failed", "bank.purses", "bank.wallets", "StoredAs")
	checkEarns(t, s, 2)
	if response := reload("wallets profile purses"); response.Status >= 300 {
		t.Fatalf("a reload with StoredAs gave %+v", response)
	}
	checkEarns(t, s, 3)

	declareTable(t, s, "purses world")
	checkStartRefused(t, s, "the Profile table bank.wallets (stored as bank.purses)", "the Saved table bank.purses")
	declareTable(t, s, "wallets profile")
	checkStartRefused(t, s, `framework.StoredAs("bank.purses")`, "store.leave_behind: [bank.purses]")
	s.SetConfig(purseTown(t) + "store: {leave_behind: [bank.purses]}")
	s.Restart()
	checkEarns(t, s, 1)

	s.SetConfig(purseTown(t))
	declareTable(t, s, "purses profile")
	s.Restart()
	checkEarns(t, s, 4)
}

func TestARenamedKindIsRefusedUntilMoved(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		t.Helper()
		s := startGame(t, store+plainTown)
		depositOnce(t, s.Join("town", "a", "ann"), "wages", 50)
		s.SetConfig(store + "kinds: {city: {plugins: [{name: bank}]}}")
		checkStartRefused(t, s, "saves move town city", "profile: town", "store.leave_behind: [town]")
		testkit.Mentions(t, runSaves(t, s, "move", "town", "city"), "town to city: 1")
		testkit.Mentions(t, runSaves(t, s, "move", "town", "city"), "town to city: 0")
		checkStartRefused(t, s, "profile: town")

		s.SetConfig(store + "kinds: {city: {profile: town, plugins: [{name: bank}]}}")
		s.Restart()
		ann := s.Join("city", "a", "ann")
		if depositOnce(t, ann, "wages", 50); coins(ann) != 50 || ledger(ann)["wages"] == (bank.Line{}) {
			t.Errorf("ann has %d coins, and the ledger is %v", coins(ann), ledger(ann))
		}
	})
}

func TestRenamesAreRefusedOnAStoreWithNoCatalog(t *testing.T) {
	t.Parallel()
	s := serverOnFixture(t, "format-1.db.gz")
	s.SetConfig("kinds: {city: {plugins: [{name: bank}]}}")
	checkStartRefused(t, s, "saves move town city", "profile: town")
	s.SetConfig(purseTown(t))
	declareTable(t, s, "purses world")
	checkStartRefused(t, s, "the Profile table bank.purses", "the Saved table bank.purses")
	declareTable(t, s, "wallets profile")
	checkStartRefused(t, s, "bank.purses", "bank.wallets")
	declareTable(t, s, "wallets profile purses")
	s.Restart()
	checkEarns(t, s, 43)
}
