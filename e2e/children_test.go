//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

const childTown = "kinds: {town: {tick_rate: 20, plugins: [{name: bank, command: [./bank], config: {busy: true}}]}}"

// startWithChild runs a server whose ./bank is version 1.
func startWithChild(t *testing.T, config string, args ...string) *servertest.Server {
	t.Helper()
	s := servertest.New(t, servertest.Options{Program: programs.Game(t), Config: config, Args: args})
	s.Deploy("bank", programs.Bank(t, 1))
	s.Restart()
	return s
}

func aboutBank(t *testing.T, world *client.World) (about bank.About) {
	t.Helper()
	var err error
	testkit.Eventually(t, "the bank answers", func() bool {
		err = world.Call(servertest.Context(t), "bank.about", nil, &about)
		return !overloaded(err)
	})
	testkit.OK(t, err)
	return about
}

func coinsInWallet(world *client.World) int {
	wallet, _ := client.NewTable[bank.Wallet](world, "bank.purses").Get(world.Status().User)
	if wallet.Currency != "gold" || coins(world) != 0 {
		return math.MinInt
	}
	return wallet.Cents / 100
}

func awaitProcessEnd(t *testing.T, pid int) {
	t.Helper()
	testkit.Eventually(t, fmt.Sprint("process ", pid, " ends"), func() bool {
		// In a container, nothing may reap an orphan.
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) || strings.Contains(string(stat), ") Z ")
	})
}

func TestFiftyKillsOfAChildLoseNothing(t *testing.T) {
	t.Parallel()
	s := startWithChild(t, childTown)
	depositors, observer := startDepositors(t, s, withoutKeys), s.Join("town", "a", "observer")
	for range 50 {
		pid := aboutBank(t, observer).PID
		depositors.awaitRandomMoment()
		testkit.OK(t, syscall.Kill(pid, syscall.SIGKILL))
		testkit.Eventually(t, "another child answers", func() bool { return aboutBank(t, observer).PID != pid })
	}
	depositors.audit(coins)
	depositors.checkNobodyDropped()
}

func TestCommandThatEndsTheChildFailsAlone(t *testing.T) {
	t.Parallel()
	s := startWithChild(t, childTown)
	depositors := startDepositors(t, s, withoutKeys)
	depositors.awaitRandomMoment()
	err := s.Join("town", "a", "eve").Call(servertest.Context(t), "bank.exit", nil, nil)
	testkit.Mentions(t, fmt.Sprint(err), "plugin_failed")
	depositors.audit(coins)
	depositors.checkNobodyDropped()
}

func TestFrozenChildIsReplaced(t *testing.T) {
	t.Parallel()
	s := startWithChild(t, "kinds: {town: {plugins: [{name: bank, command: [./bank]}, {name: relay}]}}")
	depositors, ann := startDepositors(t, s, withoutKeys), s.Join("town", "a", "ann")
	frozen := aboutBank(t, ann).PID
	testkit.OK(t, syscall.Kill(frozen, syscall.SIGSTOP))
	awaitProcessEnd(t, frozen)
	depositors.audit(coins)
	depositors.checkNobodyDropped()
}

func TestOtherPluginsGoOnBesideAFrozenChild(t *testing.T) {
	t.Parallel()
	s := startWithChild(t, "kinds: {town: {plugins: [{name: bank, command: [./bank], freeze_timeout: 1h, config: {busy: true}}, {name: motion}]}}")
	ann := s.Join("town", "a", "ann")
	child := aboutBank(t, ann).PID
	testkit.OK(t, syscall.Kill(child, syscall.SIGSTOP))
	walkAway(t, ann)
	testkit.OK(t, syscall.Kill(child, syscall.SIGCONT))
	if now := aboutBank(t, ann).PID; now != child {
		t.Errorf("child %d was replaced by %d", child, now)
	}
}

func TestNoChildOutlivesAKilledServer(t *testing.T) {
	t.Parallel()
	s := startWithChild(t, `kinds:
  town: {plugins: [{name: bank, command: [sh, -c, 'sleep 100 >/dev/null 2>&1 & echo $! >grandchild; exec ./bank']}]}
  city: {plugins: [{name: bank, process: true, freeze_timeout: 1h}]}`)
	pids := []int{aboutBank(t, s.Join("town", "a", "ann")).PID, aboutBank(t, s.Join("city", "a", "ann")).PID, 0}
	text, err := os.ReadFile(filepath.Join(s.Dir, "grandchild"))
	testkit.OK(t, err)
	_, err = fmt.Sscan(string(text), &pids[2])
	testkit.OK(t, err)
	testkit.OK(t, syscall.Kill(pids[1], syscall.SIGSTOP))
	s.Kill()
	for _, pid := range pids {
		awaitProcessEnd(t, pid)
	}
}

func TestWatchReloadsAChangedProgram(t *testing.T) {
	t.Parallel()
	s := startWithChild(t, childTown, "--watch")
	depositors, ann := startDepositors(t, s, withoutKeys), s.Join("town", "a", "ann")
	depositors.awaitRandomMoment()

	// A compiler's output is there before it is whole.
	next, err := os.Open(programs.Bank(t, 2))
	testkit.OK(t, err)
	defer next.Close()
	start, err := io.ReadAll(io.LimitReader(next, 10))
	testkit.OK(t, err)
	half := filepath.Join(s.Dir, "half")
	testkit.OK(t, os.WriteFile(half, start, 0o700))
	s.Deploy("bank", half)
	s.AwaitLog("the old one goes on")

	s.Deploy("bank", next.Name())
	testkit.Eventually(t, "version 2 answers", func() bool { return aboutBank(t, ann).Version == "2" })
	depositors.audit(coinsInWallet)
	depositors.checkNobodyDropped()
}

func TestEveryBuiltInRunsInAChild(t *testing.T) {
	t.Parallel()
	bundle, err := filepath.Abs("../builtin/dialogue/testdata/inn.patterc")
	testkit.OK(t, err)
	s := startGame(t, `kinds: {town: {plugins: [
  {name: motion, process: true}, {name: objectsim, process: true}, {name: visibility, process: true, config: {radius: 1, margin: 0}},
  {name: relay, process: true}, {name: save, process: true, config: {player_commands: true}},
  {name: dialogue, process: true, config: {bundle: '`+bundle+`', client_scenes: [bar]}}]}}`)
	var pids []int
	for _, plugin := range pluginStatuses(s) {
		if plugin.State != "running" || plugin.PID == 0 || plugin.PID == s.PID() || slices.Contains(pids, plugin.PID) {
			t.Fatalf("%+v has no child of its own", plugin)
		}
		pids = append(pids, plugin.PID)
	}
	ann, bob := s.Join("town", "a", "ann"), s.Join("town", "a", "bob")
	object := servertest.Call[struct{ ID int }](t, ann, "objectsim.register", nil)
	servertest.Call[any](t, ann, "dialogue.open", map[string]string{"flow": "talk"})
	servertest.Call[any](t, ann, "relay.pose", map[string]int{"x": 1, "y": 2, "z": 3})
	servertest.Call[any](t, ann, "save.checkpoint", nil)

	for _, pid := range pids {
		testkit.OK(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	servertest.Call[any](t, ann, "dialogue.advance", map[string]string{"flow": "talk"})
	servertest.Call[any](t, ann, "objectsim.unregister", map[string]int{"id": object.ID})
	if pose, _ := client.NewTable[walker](ann, "relay.poses").Get("ann"); pose != (walker{1, 2, 3}) {
		t.Errorf("ann's pose is %v", pose)
	}
	if !servertest.Call[struct{ Found bool }](t, ann, "save.has", nil).Found {
		t.Error("the checkpoint is gone")
	}
	bodies := client.NewTable[walker](bob, "motion.bodies")
	testkit.Eventually(t, "bob sees ann", func() bool { return len(bodies.All()) == 2 })
	walkAway(t, ann)
	testkit.Eventually(t, "ann leaves bob's view", func() bool { return len(bodies.All()) == 1 })
}
