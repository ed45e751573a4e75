//go:build unix

package e2e

import (
	"bufio"
	"os/exec"
	"regexp"
	"syscall"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

// Ctrl-C on "serve | tee" ends tee too.
func TestInterruptSavesThoughTheLogsReaderHasGone(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, servertest.Options{Program: programs.Game(t), Config: plainTown})
	serve := exec.CommandContext(servertest.Context(t), programs.Game(t), "serve", "--config", s.ConfigFile, "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0")
	log, err := serve.StderrPipe()
	testkit.OK(t, err)
	testkit.OK(t, serve.Start())
	c := client.Client{Token: s.Token("ann")}
	for lines := bufio.NewScanner(log); c.URL == "" && lines.Scan(); {
		c.URL = regexp.MustCompile(`http://\S+`).FindString(lines.Text())
	}
	ann := s.Enter(c.World("town", "a"))
	servertest.Call[bank.Line](t, ann, "bank.note", bank.Order{Entry: "last"})
	testkit.OK(t, log.Close())
	testkit.OK(t, serve.Process.Signal(syscall.SIGINT))
	testkit.OK(t, serve.Wait())
	ann.Leave()

	s.Restart()
	if lines := ledger(s.Join("town", "a", "ann")); lines["last"].Count != 1 {
		t.Errorf("the world came back with %v", lines)
	}
}

// A service manager signals the children along with the server.
func TestStopLosesNothingWhenTheChildGoesToo(t *testing.T) {
	t.Parallel()
	s := startWithChild(t, childTown)
	depositors := startDepositors(t, s, withKeys)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGSTOP} {
		depositors.awaitRandomMoment()
		child := pluginStatuses(s)[0].PID
		if child <= 0 {
			t.Fatal("the child is not running")
		}
		testkit.OK(t, syscall.Kill(child, signal))
		s.Term()
		awaitProcessEnd(t, child)
		s.Restart()
	}
	depositors.audit(coins)
}
