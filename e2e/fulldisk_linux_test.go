package e2e

import (
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// fillDisk makes the server's writes to the store's data pages fail, as on a
// full disk. Its short log stays under the limit.
func fillDisk(t *testing.T, s *servertest.Server) (free func()) {
	t.Helper()
	var before unix.Rlimit
	testkit.OK(t, unix.Prlimit(s.PID(), unix.RLIMIT_FSIZE, nil, &before))
	testkit.OK(t, unix.Prlimit(s.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 8192, Max: before.Max}, nil))
	return func() { testkit.OK(t, unix.Prlimit(s.PID(), unix.RLIMIT_FSIZE, &before, nil)) }
}

func TestPlayGoesOnWhileTheDiskIsFull(t *testing.T) {
	t.Parallel()
	s := startGame(t, "store: {durable_timeout: 300ms}\n"+plainTown)
	checkOutage(t, s, func() func() { return fillDisk(t, s) })
}

// A test cannot make a write to a local file hang, so this one makes it fail until the deadline.
func TestStopOnAFullDiskFailsNamingTheWorld(t *testing.T) {
	t.Parallel()
	s := startGame(t, "shutdown_timeout: 1s\n"+plainTown)
	ann := s.Join("town", "stuck", "ann")
	servertest.Call[bank.Line](t, ann, "bank.deposit", bank.Order{Entry: "safe", Coins: 3})
	servertest.Call[bank.Line](t, ann, "bank.note", bank.Order{Entry: "lost"})
	fillDisk(t, s)
	s.Signal(syscall.SIGTERM)
	if code := s.Wait(); code != 1 {
		t.Errorf("the exit code is %d", code)
	}
	testkit.Mentions(t, exitError(s.Log()), "town/stuck")
	testkit.Mentions(t, s.Log(), "file too large")

	s.Restart()
	if ann = s.Join("town", "stuck", "ann"); coins(ann) != 3 || len(ledger(ann)) != 1 {
		t.Errorf("the last good save has %d coins and %v", coins(ann), ledger(ann))
	}
}
