//go:build unix

package child

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/testkit"
)

// awaitGone counts a zombie as gone, since a container may have nothing to reap it.
func awaitGone(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		testkit.Eventually(t, fmt.Sprintf("process %d is gone", pid), func() bool {
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"running child": 0, "stopped child": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			host := exec.CommandContext(t.Context(), os.Args[0])
			host.Env = append(os.Environ(), roleVariable+"=host")
			output, err := host.StdoutPipe()
			testkit.OK(t, err)
			testkit.OK(t, host.Start())
			var child, grandchild int
			var socketDir string
			_, err = fmt.Fscan(output, &child, &grandchild, &socketDir)
			if err != nil || child <= 0 || grandchild <= 0 {
				t.Fatalf("the host gave %d, %d, %v", child, grandchild, err)
			}
			testkit.OK(t, syscall.Kill(child, signal))
			testkit.OK(t, syscall.Kill(grandchild, 0))

			testkit.OK(t, host.Process.Kill())
			_ = host.Wait()
			awaitGone(t, child, grandchild)
			if exists(socketDir) {
				t.Errorf("%s is left", socketDir)
			}
		})
	}
}

func TestGrandchildrenEndWithTheirParent(t *testing.T) {
	p := start(t, Options{})
	w := newWorld(t, p)
	spawn := func() int {
		pid, err := strconv.Atoi(w.await(w.send("lab.spawn", "{}")))
		testkit.OK(t, err)
		return pid
	}
	first := spawn()
	kill(t, p)
	awaitGone(t, first)

	second, socketDir := spawn(), p.phase.Load().stream.program.socketDir
	child := signalChild(t, p, syscall.SIGSTOP)
	p.Close()
	awaitGone(t, child, second)
	if exists(socketDir) {
		t.Errorf("%s is left", socketDir)
	}
}

func TestStoppedChildIsReplaced(t *testing.T) {
	t.Parallel()
	p := start(t, Options{Config: ticking, FreezeTimeout: time.Second})
	awaitGone(t, signalChild(t, p, syscall.SIGSTOP))
	testkit.Eventually(t, "the idle child is replaced", func() bool { return p.Status().Restarts > 0 })

	worlds := newWorlds(t, p, 3)
	pid := signalChild(t, p, syscall.SIGSTOP)
	for _, w := range worlds {
		w.send("lab.add", "{}")
	}
	tickTogether(worlds)
	for _, w := range worlds {
		if got := w.await(w.tickets); got != `{"n":1}` {
			t.Errorf("got %s", got)
		}
	}
	awaitGone(t, pid)
}
