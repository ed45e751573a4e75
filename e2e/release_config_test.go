//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// renamedTown is the config that version 3 of the market takes.
var renamedTown = strings.Replace(marketTown, "price", "cost", 1)

// checkChecks runs check and saves check, which must agree.
func checkChecks(t *testing.T, s *servertest.Server, code int, parts ...string) {
	t.Helper()
	for _, command := range [][]string{{"check"}, {"saves", "check"}} {
		result := servertest.Run(t, programs.Game(t), append(command, "--config", s.ConfigFile)...)
		if result.Code != code {
			t.Errorf("%v gave %+v", command, result)
		}
		testkit.Mentions(t, result.Stderr, parts...)
	}
}

// checkAllRefuse stops the server, and expects the same cause from the checks as from a start.
func checkAllRefuse(t *testing.T, s *servertest.Server, parts ...string) {
	t.Helper()
	checkStartRefused(t, s, parts...)
	checkChecks(t, s, 1, parts...)
}

func checkPrice(t *testing.T, s *servertest.Server, version string, price int) {
	t.Helper()
	if got := aboutMarket(t, s.Join("town", "a", "ann")); got.Version != version || got.Price != price {
		t.Errorf("version %s has the price %d, want %s and %d", got.Version, got.Price, version, price)
	}
}

func TestTheChecksTryWhatAStartWouldRun(t *testing.T) {
	onBothStores(t, func(t *testing.T, store string) {
		s := startMarket(t, store)
		s.Deploy("market", programs.Market(t, 3))
		s.Admin("POST", marketAPI+"reload", `{"settings": {"town": {"price": null}}}`, nil)
		checkChecks(t, s, 0) // Without the settings, the file's key would be unknown.
		s.Admin("POST", marketAPI+"rollback", `{"settings": {"town": {}}}`, nil)
		checkChecks(t, s, 0, "was rolled back, so the one before it runs")

		s.SetConfig(store + renamedTown)
		checkAllRefuse(t, s, "unknown field", "That is from the earlier program", "Go back to the config")

		s.SetConfig(store + marketTown)
		kept, _ := filepath.Glob(filepath.Join(s.Dir, ".market.kept-*"))
		for _, path := range kept {
			testkit.OK(t, os.Remove(path))
		}
		checkAllRefuse(t, s, "was rolled back", ".market.kept-", "Put the earlier program, or a new one, in that file")
		s.Deploy("market", programs.Market(t, 1))
		s.Restart()
		checkPrice(t, s, "1", 3)
	})
}

func TestCheckDoesWithoutAStoreThatIsDown(t *testing.T) {
	t.Parallel()
	redis := redistest.Start(t)
	redis.Kill()
	result := runWithConfig(t, redisStore(redis.URL())+plainTown, "check")
	if result.Code != 0 {
		t.Errorf("got %+v", result)
	}
	testkit.Mentions(t, result.Stderr, "warning: the store was not read")
}

func TestAReleaseNeverDropsLiveSettings(t *testing.T) {
	t.Parallel()
	s := startMarket(t, "")
	s.SetConfig("kinds: {town: &kind {plugins: [{name: market, command: [./market]}]}, port: *kind}")
	s.Restart()
	s.Admin("PUT", settings, `{"settings": {"price": 7}}`, nil)
	s.Deploy("market", programs.Market(t, 3))
	refused := func(route, key string) {
		t.Helper()
		for _, query := range []string{"?dry_run=true", ""} {
			testkit.Mentions(t, refusal(t, s, "POST", marketAPI+route+query, nil), "does not take these live settings: config."+key, "Send the settings")
		}
	}
	refused("reload", "price")
	const renamed = `{"settings": {"town": {"cost": 8}}}`
	testkit.Mentions(t, refusal(t, s, "POST", marketAPI+"reload?kind=port", renamed), "settings for kind town")
	testkit.Mentions(t, refusal(t, s, "POST", marketAPI+"reload", `{"settings": {"nowhere": {}}}`), "nowhere")
	testkit.Mentions(t, refusal(t, s, "POST", marketAPI+"reload", `{"settings": {"town": 8}}`), "must be an object")
	s.Admin("POST", marketAPI+"reload?dry_run=true", renamed, nil)
	checkPrice(t, s, "1", 7)

	s.Admin("POST", marketAPI+"reload", renamed, nil)
	checkPrice(t, s, "3", 8)
	refused("rollback", "cost")
	s.Admin("POST", marketAPI+"rollback", `{"settings": {"town": {"price": 9}}}`, nil)
	audit, err := s.TryAdmin("GET", "/v1/audit", nil)
	testkit.OK(t, err)
	testkit.Mentions(t, audit.Body, `{\"town\":{\"price\":9}}`)
	s.Restart()
	checkPrice(t, s, "1", 9)
	shown, err := s.TryAdmin("GET", settings, nil)
	testkit.OK(t, err)
	testkit.Mentions(t, shown.Body, `"version":3`, `"by":"test","settings":{"cost":8}`)
}

func TestAStartDropsLiveSettingsOnlyWhenTold(t *testing.T) {
	t.Parallel()
	s := startMarket(t, "")
	s.Admin("PUT", settings, `{"settings": {"price": 7}}`, nil)
	s.Deploy("market", programs.Market(t, 3))
	s.SetConfig(renamedTown)
	const wayOut = "leave_behind: [market.live_settings]"
	checkAllRefuse(t, s, "does not take these live settings: config.price", wayOut)
	s.SetConfig(fmt.Sprintf("store: {%s}\n%s", wayOut, renamedTown))
	s.Restart()
	checkPrice(t, s, "3", 3)
	var shown struct{ Ignored []string }
	s.Admin("GET", settings, nil, &shown)
	testkit.Mentions(t, fmt.Sprint(shown.Ignored), "config.price")
}

func TestAKeyOfTheConfigFileIsRenamedWhileItRuns(t *testing.T) {
	t.Parallel()
	s := startMarket(t, "")
	s.Deploy("market", programs.Market(t, 3))
	s.SetConfig(renamedTown)
	testkit.Mentions(t, refusal(t, s, "POST", marketAPI+"reload", nil), "config.price: unknown field", "read when it started", "null there removes a key")
	s.Admin("POST", marketAPI+"reload", `{"settings": {"town": {"price": null, "cost": 3}}}`, nil)
	checkPrice(t, s, "3", 3)
	s.Restart()
	s.Admin("PUT", settings, `{"settings": {}}`, nil)
	checkPrice(t, s, "3", 3)
}
