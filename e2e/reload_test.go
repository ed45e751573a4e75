//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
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
			s.Deploy("bank", programs.Bank(t, 2))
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

	depositors.auditAfterRestart(s, coinsInWallet)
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
		s.Deploy("bank", program)
		response, err := s.TryAdmin("POST", reloadBank, nil)
		testkit.OK(t, err)
		if response.Status < 400 {
			t.Fatalf("reloading %s gave %d", program, response.Status)
		}
		testkit.Mentions(t, response.Body, "bank", cause)
		if now := aboutBank(t, cursed); now != old {
			t.Fatalf("after %s, %+v answers in place of %+v", program, now, old)
		}
		depositors.awaitRandomMoment()
	}

	s.Deploy("bank", programs.Bank(t, 2))
	depositOnce(t, cursed, "cure", 1)
	s.Admin("POST", reloadBank, nil, nil)
	depositors.audit(coinsInWallet)
	depositors.checkNobodyDropped()
}

func TestAReloadIsForAllItsKindsOrNone(t *testing.T) {
	t.Parallel()
	s := startWithChild(t, `kinds:
  city: {plugins: &bank [{name: bank, command: [./bank]}]}
  town: {profile: folk, plugins: *bank}
  village: {profile: folk, plugins: *bank}`)
	city, town, village := s.Join("city", "a", "ann"), s.Join("town", "a", "ann"), s.Join("village", "a", "bob")
	checkVersions := func(want string) {
		t.Helper()
		if got := aboutBank(t, city).Version + aboutBank(t, town).Version + aboutBank(t, village).Version; got != want {
			t.Errorf("the versions are %s, want %s", got, want)
		}
	}
	depositOnce(t, city, "curse", bank.Unmigratable)
	depositOnce(t, village, "wages", 1)
	s.Deploy("bank", programs.Bank(t, 2))
	testkit.Mentions(t, refusal(t, s, "POST", reloadBank, nil), "reload_failed", "city/a", "cursed")
	checkVersions("111")

	s.Admin("POST", reloadBank+"?kind=village", nil, nil)
	checkVersions("122")
	depositOnce(t, village, "more", 1)
	village.Leave()
	if got := coinsInWallet(s.Join("town", "a", "bob")); got != 2 {
		t.Errorf("in the other kind of the group, bob has %d coins", got)
	}
}

// refusal makes an admin request that must fail, and returns the answer.
func refusal(t *testing.T, s *servertest.Server, method, path string, body any) string {
	t.Helper()
	response, err := s.TryAdmin(method, path, body)
	if testkit.OK(t, err); response.Status < 400 {
		t.Fatalf("%s %s gave %d: %s", method, path, response.Status, response.Body)
	}
	return response.Body
}

func TestWithNoWayBackTheNewProgramStays(t *testing.T) {
	t.Parallel()
	s := startWithChild(t, childTown)
	s.Deploy("bank", programs.Bank(t, 2))
	s.Admin("POST", reloadBank, nil, nil)
	for _, user := range []string{"bob", "cy"} {
		gone := s.Join("town", "a", user)
		depositOnce(t, gone, user, 1)
		gone.Leave()
	}
	ann := s.Join("town", "a", "ann")
	depositOnce(t, ann, "ann", 3)
	const inTheWay = "bank.purses in profile group town has 3 stored rows at version 2, with no way back to version 1"
	testkit.Mentions(t, refusal(t, s, "POST", "/v1/plugins/bank/rollback", nil), "reload_failed", inTheWay, "in running worlds")
	s.Deploy("bank", programs.Bank(t, 1))
	testkit.Mentions(t, refusal(t, s, "POST", reloadBank, nil), inTheWay)

	killed := aboutBank(t, ann).PID
	testkit.OK(t, syscall.Kill(killed, syscall.SIGKILL))
	if now := aboutBank(t, ann); now.PID == killed || now.Version != "2" {
		t.Errorf("after a kill, %+v answers", now)
	}
	if got := coinsInWallet(s.Join("town", "b", "bob")); got != 1 {
		t.Errorf("bob has %d coins", got)
	}

	s.Kill()
	testkit.Mentions(t, fmt.Sprint(s.TryStart()), "has 3 rows at version 2", "gameserver saves rollback bank.purses=1")
	s.Deploy("bank", programs.Bank(t, 2))
	before := runSaves(t, s, "export")
	testkit.Mentions(t, failSaves(t, s, "rollback"), "nothing was changed", inTheWay)
	if runSaves(t, s, "export") != before {
		t.Error("a rollback that was refused changed the store")
	}
}
