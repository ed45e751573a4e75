//go:build unix

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

const reloadBank = "/v1/plugins/bank/reload"

type childStatus struct {
	Name, State   string
	PID, Restarts int
}

func pluginStatuses(s *servertest.Server) []childStatus {
	var list struct{ Plugins []childStatus }
	s.Admin("GET", "/v1/plugins", nil, &list)
	return list.Plugins
}

func TestTwentyReloadsLoseNothing(t *testing.T) {
	t.Parallel()
	s := startWithChild(t, childTown)
	offline := s.Join("town", "a", "offline")
	depositOnce(t, offline, "before", 7)
	offline.Leave()
	depositors, observer := startDepositors(t, s, withoutKeys), s.Join("town", "a", "observer")
	version := "1"
	for i := range 20 {
		if i == 10 {
			deployBank(t, s, programs.Bank(t, 2))
			version = "2"
		}
		old := aboutBank(t, observer)
		depositors.awaitRandomMoment()
		s.Admin("POST", reloadBank, nil, nil)
		if now := aboutBank(t, observer); now.PID == old.PID || now.Version != version {
			t.Fatalf("reload %d went from %+v to %+v", i, old, now)
		}
		awaitProcessEnd(t, old.PID)
	}
	depositors.audit(coinsInWallet)
	depositors.checkNobodyDropped()
	if got := coinsInWallet(s.Join("town", "b", "offline")); got != 7 {
		t.Errorf("a profile stored by version 1 has %d coins", got)
	}

	s.Restart()
	for _, d := range depositors.all {
		if got := coinsInWallet(s.Join("town", d.world.Status().Name, d.user)); got != int(d.acked.Load()) {
			t.Errorf("after a kill, %s has %d coins of %d", d.user, got, d.acked.Load())
		}
	}
}

func TestFailedReloadLeavesTheOldOneRunning(t *testing.T) {
	t.Parallel()
	s := startWithChild(t, childTown)
	depositors, cursed := startDepositors(t, s, withoutKeys), s.Join("town", "b", "cursed")
	depositOnce(t, cursed, "curse", bank.Unmigratable)
	old := aboutBank(t, cursed)
	for program, cause := range map[string]string{
		filepath.Join(s.Dir, "missing"): "no such file",
		"/usr/bin/true":                 "did not start",
		programs.Bank(t, 2):             "this purse is cursed",
	} {
		deployBank(t, s, program)
		response, err := s.TryAdmin("POST", reloadBank, nil)
		must(t, err)
		if response.Status < 400 {
			t.Fatalf("reloading %s gave %d", program, response.Status)
		}
		checkMentions(t, response.Body, "bank", cause)
		if now := aboutBank(t, cursed); now != old {
			t.Fatalf("after %s, %+v answers in place of %+v", program, now, old)
		}
		depositors.awaitRandomMoment()
	}

	deployBank(t, s, programs.Bank(t, 2))
	depositOnce(t, cursed, "cure", 1)
	s.Admin("POST", reloadBank, nil, nil)
	depositors.audit(coinsInWallet)
	depositors.checkNobodyDropped()
}

func TestReloadGoesKindByKind(t *testing.T) {
	t.Parallel()
	s := startWithChild(t, "kinds: {city: &kind {plugins: [{name: bank, command: [./bank]}]}, town: *kind, village: *kind}")
	city, town, village := s.Join("city", "a", "ann"), s.Join("town", "a", "ann"), s.Join("village", "a", "ann")
	checkVersions := func(want string) {
		t.Helper()
		if got := aboutBank(t, city).Version + aboutBank(t, town).Version + aboutBank(t, village).Version; got != want {
			t.Errorf("the versions are %s, want %s", got, want)
		}
	}
	depositOnce(t, city, "curse", bank.Unmigratable)
	depositOnce(t, village, "wages", 1)
	deployBank(t, s, programs.Bank(t, 2))
	s.Admin("POST", reloadBank+"?kind=village", nil, nil)
	checkVersions("112")

	response, err := s.TryAdmin("POST", reloadBank, nil)
	must(t, err)
	checkMentions(t, response.Body, "reload_failed", "city/a", "cursed")
	checkVersions("122")

	deployBank(t, s, programs.Bank(t, 1))
	response, err = s.TryAdmin("POST", reloadBank+"?kind=village", nil)
	must(t, err)
	checkMentions(t, response.Body, "reload_failed", "version")
	checkVersions("122")
}
