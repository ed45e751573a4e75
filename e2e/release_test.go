//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/e2e/internal/market"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

const (
	marketTown = "kinds: {town: {plugins: [{name: market, command: [./market], config: {price: 3}}]}}\n"
	marketAPI  = "/v1/plugins/market/"
	settings   = "/v1/kinds/town/plugins/market/settings"
)

func startMarket(t *testing.T, config string, args ...string) *servertest.Server {
	t.Helper()
	s := servertest.New(t, servertest.Options{Program: programs.Game(t), Config: config + marketTown, Args: args})
	s.Deploy("market", programs.Market(t, 1))
	s.Restart()
	return s
}

func aboutMarket(t *testing.T, world *client.World) market.About {
	t.Helper()
	return servertest.Call[market.About](t, world, "market.about", nil)
}

func failSaves(t *testing.T, s *servertest.Server, args ...string) string {
	t.Helper()
	result := servertest.Run(t, programs.Game(t), append([]string{"saves", "--config", s.ConfigFile}, args...)...)
	if result.Code != 1 {
		t.Fatalf("saves %v gave %+v", args, result)
	}
	return result.Stdout + result.Stderr
}

// playVersion2 leaves rows of version 2 in a stopped world, a named slot, and the profiles of ann and bob.
func playVersion2(t *testing.T, s *servertest.Server) {
	t.Helper()
	s.Deploy("market", programs.Market(t, 2))
	s.Admin("POST", marketAPI+"reload", nil, nil)
	playMarket(t, s)
}

func playMarket(t *testing.T, s *servertest.Server) {
	t.Helper()
	ann, bob := s.Join("town", "old", "ann"), s.Join("town", "old", "bob")
	servertest.Call[struct{}](t, ann, "market.buy", market.Other{User: "bob"})
	servertest.Call[struct{}](t, ann, "market.stock", nil)
	s.Admin("PUT", "/v1/worlds/town/old/saves/early", nil, nil)
	servertest.Call[struct{}](t, ann, "market.stock", nil)
	ann.Leave()
	bob.Leave()
	s.Admin("DELETE", "/v1/worlds/town/old", nil, nil)
}

func checkBackAtVersion1(t *testing.T, s *servertest.Server) {
	t.Helper()
	if export := runSaves(t, s, "export") + runSaves(t, s, "export", "--world", "town/old", "--slot", "default.previous"); strings.Contains(export, "crates") {
		t.Errorf("the store still has rows of version 2:\n%s", export)
	}
	ann := s.Join("town", "old", "ann")
	want := market.About{Version: "1", Price: 3, Own: market.Start().Plus(market.Goods{Coins: -5, Ores: 1}), Stall: market.Goods{Coins: 2}}
	if got := aboutMarket(t, ann); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	s.Admin("POST", "/v1/worlds/town/old/saves/early/load", nil, nil)
	if got := aboutMarket(t, ann).Stall.Coins; got != 1 {
		t.Errorf("the early slot's stall has %d coins", got)
	}
}

func TestOneCallTakesAPluginBack(t *testing.T) {
	onBothStores(t, func(t *testing.T, store string) {
		s := startMarket(t, store)
		testkit.Mentions(t, refusal(t, s, "POST", marketAPI+"rollback", nil), "no earlier program")
		playVersion2(t, s)
		s.Restart() // The earlier program outlasts the server.
		cy := s.Join("town", "new", "cy")
		servertest.Call[struct{}](t, cy, "market.stock", nil)
		s.Admin("PUT", "/v1/worlds/town/new/saves/kept", nil, nil)

		s.Admin("POST", marketAPI+"rollback?dry_run=true", nil, nil)
		if got := aboutMarket(t, cy).Version; got != "2" {
			t.Fatalf("after a dry run, the version is %s", got)
		}
		s.Admin("POST", marketAPI+"rollback", nil, nil)
		if got := aboutMarket(t, cy); got.Version != "1" || got.Own != market.Start().Plus(market.Goods{Coins: -1}) {
			t.Errorf("after the rollback: %+v", got)
		}
		testkit.Mentions(t, refusal(t, s, "POST", marketAPI+"rollback", nil), "no earlier program")
		s.Restart() // Its file still has version 2.
		checkBackAtVersion1(t, s)
	})
}

func TestARollbackThatIsCutShortLocksNobodyOutAndIsFinished(t *testing.T) {
	t.Parallel()
	s := startMarket(t, "")
	s.SetConfig(`kinds:
  town: {plugins: [{name: market, command: [./market], config: {price: 3}}]}
  lobby: {profile: town, plugins: [{name: bank}]}`)
	s.Restart()
	s.Deploy("market", programs.Market(t, 3)) // It does not take the config that the restart has.
	s.Admin("POST", marketAPI+"reload", `{"settings": {"town": {"price": null, "cost": 3}}}`, nil)
	playMarket(t, s)
	// A kind without the market holds these profiles, so their rows cannot be taken back yet.
	depositOnce(t, s.Join("lobby", "a", "ann"), "ann", 1)
	depositOnce(t, s.Join("lobby", "a", "bob"), "bob", 1)
	go func() { _, _ = s.TryAdmin("POST", marketAPI+"rollback", `{"settings": {"town": {}}}`) }() // The restart cuts it off.
	reverting := func() bool {
		var list struct{ Plugins []struct{ Reverting bool } }
		s.Admin("GET", "/v1/plugins", nil, &list)
		return list.Plugins[1].Reverting
	}
	testkit.Eventually(t, "the rollback is made", reverting)
	if got := aboutMarket(t, s.Join("town", "new", "bob")); got.Version != "1" || got.Own.Ores != market.Start().Ores-1 {
		t.Errorf("bob has %+v", got)
	}
	s.Restart()
	s.AwaitLog("every stored row has been taken back")
	testkit.Eventually(t, "version 3 is stopped", func() bool { return !reverting() })
	checkBackAtVersion1(t, s)
}

func TestARollbackOfOneKindOutlastsARestart(t *testing.T) {
	t.Parallel()
	s := startMarket(t, "")
	s.SetConfig("kinds: {town: &kind {plugins: [{name: market, command: [./market]}]}, port: *kind}")
	s.Restart()
	s.Deploy("market", programs.Market(t, 2))
	s.Admin("POST", marketAPI+"reload", nil, nil)
	for _, kind := range []string{"town", "port"} {
		servertest.Call[struct{}](t, s.Join(kind, "a", "ann"), "market.stock", nil)
	}
	s.Admin("POST", marketAPI+"rollback?kind=town", nil, nil)
	s.Restart()
	if got := aboutMarket(t, s.Join("town", "a", "ann")).Version + aboutMarket(t, s.Join("port", "a", "ann")).Version; got != "12" {
		t.Errorf("the versions are %s", got)
	}
}

func TestReloadingTheOldFileTakesAPluginBack(t *testing.T) {
	t.Parallel()
	s := startMarket(t, "")
	playVersion2(t, s)
	s.Deploy("market", programs.Market(t, 1))
	s.Admin("POST", marketAPI+"reload", nil, nil)
	checkBackAtVersion1(t, s)
}

func TestOneCommandTakesAStoppedStoreBack(t *testing.T) {
	onEveryStore(t, func(t *testing.T, store string) {
		s := startMarket(t, store)
		playVersion2(t, s)
		if refused := failSaves(t, s, "rollback"); !strings.Contains(store, "dir:") {
			testkit.Mentions(t, refused, "stop it first")
		}
		s.Kill()
		s.Deploy("market", programs.Market(t, 1))
		testkit.Mentions(t, failSaves(t, s, "check"), "market.bags in profile group town has 2 stored rows at version 2")
		testkit.Mentions(t, failSaves(t, s, "rollback"), "newer program")
		testkit.Mentions(t, fmt.Sprint(s.TryStart()), "gameserver saves rollback market.bags=1 market.stalls=1")

		s.Deploy("market", programs.Market(t, 2))
		testkit.Mentions(t, failSaves(t, s, "rollback", "market.bag=1"), "market.bags")
		testkit.Mentions(t, runSaves(t, s, "rollback", "--dry-run"), "2 rows would be taken back")
		testkit.Mentions(t, runSaves(t, s, "rollback"), "market.bags in profile group town: 2 rows taken back to version 1", "market.stalls in kind town: 2 rows")
		s.Deploy("market", programs.Market(t, 1))
		s.Restart()
		checkBackAtVersion1(t, s)
	})
}

func TestADryRunNamesWhoWouldBeLockedOut(t *testing.T) {
	onBothStores(t, func(t *testing.T, store string) {
		s := startWithChild(t, store+childTown)
		for user, coins := range map[string]int{"ann": 1, "cursed": bank.Unmigratable} {
			world := s.Join("town", "a", user)
			depositOnce(t, world, user, coins)
			world.Leave()
		}
		s.Admin("DELETE", "/v1/worlds/town/a", nil, nil)
		testkit.Mentions(t, runSaves(t, s, "check"), "has the same version", "worlds: 1, slots: 1, profiles: 2", "all of it loads")

		s.Deploy("bank", programs.Bank(t, 2))
		before := runSaves(t, s, "export", "--world", "town", "--profile", "town")
		testkit.Mentions(t, failSaves(t, s, "check"), "migrates them to 2", "1 of the stored", `profile "cursed"`, "this purse is cursed")
		testkit.Mentions(t, refusal(t, s, "POST", reloadBank+"?dry_run=true", nil), "reload_failed", "this purse is cursed")
		if runSaves(t, s, "export", "--world", "town", "--profile", "town") != before {
			t.Error("a dry run changed the store")
		}

		s.Admin("DELETE", "/v1/profiles/town/cursed", nil, nil)
		var tried struct {
			Plugins []struct{ Version string }
			Check   struct{ Profiles int }
		}
		if s.Admin("POST", reloadBank+"?dry_run=true", nil, &tried); tried.Plugins[0].Version != "1" || tried.Check.Profiles != 1 {
			t.Errorf("the dry run gave %+v", tried)
		}
	})
}

func TestADryRunGivesWayToARealChange(t *testing.T) {
	t.Parallel()
	s := startMarket(t, "")
	s.SetConfig("kinds: {town: {step_deadline: 1s, plugins: [{name: market, command: [./market], freeze_timeout: 1m}]}}")
	s.Restart()
	servertest.Call[struct{}](t, s.Join("town", "a", "ann"), "market.stock", nil)
	s.Admin("DELETE", "/v1/worlds/town/a", nil, nil)
	gate := filepath.Join(s.Dir, "gate")
	testkit.OK(t, os.WriteFile(gate, nil, 0o600))
	tried := make(chan servertest.Response)
	go func() {
		answer, _ := s.TryAdmin("POST", marketAPI+"reload?dry_run=true", nil)
		tried <- answer
	}()
	s.AwaitLog("waiting at the gate")
	testkit.Eventually(t, "the settings change", func() bool {
		answer, _ := s.TryAdmin("PUT", settings, `{"settings": {"price": 7}}`)
		testkit.OK(t, os.RemoveAll(gate)) // A world that is being loaded is not interrupted.
		return answer.Status == 200
	})
	testkit.Mentions(t, (<-tried).Body, "conflict", "given up")
}

func TestSettingsNeitherShowNorReplaceASecret(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.Options{
		Program: programs.Game(t), Env: []string{"BUSY=true"},
		Config: "kinds:\n  town:\n    plugins:\n      - name: bank\n        config:\n          busy: ${BUSY}\n",
	})
	const path = "/v1/kinds/town/plugins/bank/settings"
	var shown struct{ Config map[string]any }
	if s.Admin("GET", path, nil, &shown); shown.Config["busy"] != "********" {
		t.Errorf("the config is shown as %v", shown.Config)
	}
	testkit.Mentions(t, refusal(t, s, "PUT", path, `{"settings": {"busy": false}}`), "config.busy comes from the environment")
}

func TestLiveSettings(t *testing.T) {
	t.Parallel()
	recordings := t.TempDir()
	s := startMarket(t, "", "--record", recordings)
	ann, _ := s.Join("town", "a", "ann"), s.Join("town", "a", "bob")
	buyAt := func(price int) {
		t.Helper()
		before := aboutMarket(t, ann).Own.Coins
		servertest.Call[struct{}](t, ann, "market.buy", market.Other{User: "bob"})
		if paid := before - aboutMarket(t, ann).Own.Coins; paid != price {
			t.Errorf("an ore cost %d, want %d", paid, price)
		}
	}
	buyAt(3)
	s.Admin("PUT", settings, `{"settings": {"price": 7}, "version": 0}`, nil)
	buyAt(7)
	for body, cause := range map[string]string{
		`{"settings": {"price": 0}}`:               "config.price: it must be at least 1",
		`{"settings": {"prize": 1}}`:               "unknown field",
		`{"settings": [1]}`:                        "must be an object",
		`{"settings": {"price": 1}, "version": 0}`: "at version 1",
	} {
		testkit.Mentions(t, refusal(t, s, "PUT", settings, body), cause)
	}
	buyAt(7)
	s.Admin("PUT", settings, `{"settings": {"price": null}}`, nil)
	buyAt(2)
	s.Admin("POST", settings+"/revert", `{"version": 1}`, nil)
	buyAt(7)

	shown, err := s.TryAdmin("GET", settings, nil)
	testkit.OK(t, err)
	testkit.Mentions(t, shown.Body, `"version":3`, `"defaults":{"price":2}`, `"config":{"price":3}`, `"settings":{"price":7}`, `"by":"test"`, `"type":"integer"`)
	audit, err := s.TryAdmin("GET", "/v1/audit", nil)
	testkit.OK(t, err)
	testkit.Mentions(t, audit.Body, "revert-settings", `version 3: {\"price\":7}`)

	s.Term()
	files, _ := filepath.Glob(filepath.Join(recordings, "*.gsrec"))
	expectReplay(t, replayCLI(t, s, files...), 0, "identical", "in 4 segments")
	s.Restart()
	ann = s.Join("town", "a", "ann")
	s.Join("town", "a", "bob")
	buyAt(7)
}
