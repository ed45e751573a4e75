package child

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

var ticking = []byte(`{"ticks":true}`)

func newWorlds(t testing.TB, p *Process, count int) (worlds []*world) {
	for range count {
		worlds = append(worlds, newWorld(t, p))
	}
	tickTogether(worlds)
	return worlds
}

// expectOnlyFailure sends a bad command to the first world, among good ones to all.
func expectOnlyFailure(t *testing.T, worlds []*world, command, input string) {
	t.Helper()
	for _, w := range worlds {
		w.send("lab.add", "{}")
	}
	bad := worlds[0].send(command, input)
	for _, w := range worlds {
		w.send("lab.add", "{}")
	}
	testkit.Eventually(t, "every command is answered", func() bool {
		tickTogether(worlds)
		done := true
		for _, w := range worlds {
			done = done && w.answered(w.tickets)
		}
		return done
	})
	if got := worlds[0].await(bad); got != step.CodePluginFailed {
		t.Errorf("the bad command gave %s", got)
	}
	for i, w := range worlds {
		if got := w.await(w.tickets); got != `{"n":2}` {
			t.Errorf("world %d counted %s, want 2", i, got)
		}
		if i > 0 && len(w.incidents) > 0 {
			t.Errorf("world %d was blamed: %+v", i, w.incidents)
		}
	}
}

func TestRecoveredPanicNeedsNoRestart(t *testing.T) {
	p := start(t, Options{})
	worlds := newWorlds(t, p, 2)
	expectOnlyFailure(t, worlds, "lab.panic", "{}")
	if fault := worlds[0].incidents[0].Fault; fault.Item != 1 || fault.Cause != "panic: on request" || !strings.Contains(fault.Stack, "lab_test.go") {
		t.Errorf("got %+v", fault)
	}
	if got := p.Status(); got.Restarts != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestDeadlyCommandFailsAlone(t *testing.T) {
	for _, count := range []int{1, 8} {
		t.Run(fmt.Sprint(count, " worlds"), func(t *testing.T) {
			p := start(t, Options{Config: ticking, OnFailed: func(cause string) { t.Error("failed:", cause) }})
			worlds := newWorlds(t, p, count)
			expectOnlyFailure(t, worlds, "lab.exit", "{}")
			if got, want := p.Status().LastError, "the process exited (exit status 2): panic: on request"; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			for range 3 {
				worlds[0].expect("lab.exit", "{}", step.CodePluginFailed)
			}
			worlds[0].expect("lab.add", "{}", `{"n":3}`)
		})
	}
}

func TestFreezingCommandFailsAlone(t *testing.T) {
	t.Parallel()
	p := start(t, Options{Config: ticking, StepDeadline: 20 * time.Millisecond, FreezeTimeout: time.Second})
	worlds := newWorlds(t, p, 3)
	expectOnlyFailure(t, worlds, "lab.await", `"never"`)
	if got := p.Status().LastError; !strings.Contains(got, "frozen") {
		t.Errorf("got %q", got)
	}
}

func TestKillsLoseAndRepeatNothing(t *testing.T) {
	p := start(t, Options{Config: ticking, OnFailed: func(cause string) { t.Error("failed:", cause) }})
	w := newWorld(t, p)
	for i := 1; i <= 50; i++ {
		ticket := w.send("lab.add", "{}")
		// Without waiting, so that the step races with the death.
		killChild(t, p)
		if got, want := w.await(ticket), fmt.Sprintf(`{"n":%d}`, i); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		testkit.Eventually(t, "the child is replaced", func() bool { return p.Status().Restarts == i })
		w.step(true)
	}
}

func TestKillingIdleChildrenFailsNothing(t *testing.T) {
	p := start(t, Options{OnFailed: func(cause string) { t.Error("failed:", cause) }})
	for range strikesToFail + 1 {
		kill(t, p)
	}
	if got := p.Status(); got.State != Running || !strings.Contains(got.LastError, "killed") {
		t.Errorf("got %+v", got)
	}
}

func TestSlowStepHoldsUpNoOtherWorld(t *testing.T) {
	p := start(t, Options{Config: ticking, StepDeadline: 5 * time.Millisecond})
	slow, other := newWorld(t, p), newWorld(t, p)
	first, second := slow.send("lab.await", `"go"`), slow.send("lab.add", "{}")
	for range 5 {
		tickTogether([]*world{slow, other})
	}
	other.expect("lab.add", "{}", `{"n":1}`)
	if slow.answered(first) || slow.answered(second) {
		t.Fatal("the slow world has answered")
	}
	touch(t, p, "go")
	if got := slow.await(first) + slow.await(second); got != `{"n":1}{"n":2}` || p.Status().Restarts != 0 {
		t.Errorf("got %s, %+v", got, p.Status())
	}
}

func TestUselessChildrenFailThePluginUntilOneWorks(t *testing.T) {
	for _, fault := range []string{"cannot-start", "cannot-step"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			var failures atomic.Int32
			p := start(t, Options{Config: ticking, OnFailed: func(string) { failures.Add(1) }})
			touch(t, p, fault)
			killChild(t, p)
			w := newWorld(t, p)
			var got Status
			testkit.Eventually(t, "the plugin fails", func() bool {
				w.step(true)
				got = p.Status()
				return failures.Load() > 0 && got.State == Failed
			})
			if got.PID != 0 || !strings.Contains(got.LastError, "panic: switched off") {
				t.Errorf("got %+v", got)
			}
			w.expect("lab.add", "{}", step.CodePluginFailed)

			testkit.OK(t, os.Remove(filepath.Join(p.options.Dir, fault)))
			testkit.Eventually(t, "the plugin works", func() bool { return w.await(w.send("lab.add", "{}")) == `{"n":1}` })
			if got := failures.Load(); got != 1 {
				t.Errorf("OnFailed was called %d times", got)
			}
		})
	}
}

func TestDeadlyTickIsTakenOutOfService(t *testing.T) {
	p := start(t, Options{Config: ticking})
	touch(t, p, "cannot-tick")
	w := newWorld(t, p)
	testkit.Eventually(t, "the tick fails", func() bool {
		w.step(true)
		return strings.Contains(w.Failures()["lab"], "panic: switched off")
	})
	w.expect("lab.add", "{}", `{"n":1}`)
}

func TestChangedDeclarationIsNotUsed(t *testing.T) {
	var changed atomic.Bool
	old := start(t, Options{OnChanged: func() { changed.Store(true) }})
	w := newWorld(t, old)
	w.expect("lab.add", "{}", `{"n":1}`)
	touch(t, old, "extra-table")
	killChild(t, old)
	testkit.Eventually(t, "OnChanged is called", changed.Load)
	ticket := w.send("lab.add", "{}")
	if w.step(true); w.answered(ticket) || old.Status().State != Restarting {
		t.Fatalf("the new program was used: %+v", old.Status())
	}

	rebuilt, err := w.Rebuild(t.Context(), newWorld(t, start(t, Options{Dir: old.options.Dir})).Plan)
	testkit.OK(t, err)
	w.Close()
	old.Close()
	w.Engine = rebuilt
	if got := w.await(ticket); got != `{"n":2}` {
		t.Errorf("after the reload, got %s", got)
	}
}

func TestLargeStateCrossesBothWays(t *testing.T) {
	p := start(t, Options{Config: []byte(`{"snapshot":true}`)})
	w := newWorld(t, p)
	w.await(w.send("lab.fill", "16"))
	rebuilt, err := w.Rebuild(t.Context(), w.Plan)
	testkit.OK(t, err)
	defer rebuilt.Close()
	if got := rebuilt.Step(false).Messages; len(got) != 1 || string(got[0].Data) != fmt.Sprintf("[%d,%[1]d]", 16<<20) {
		t.Errorf("the plugin was restored with %s", got)
	}
}

func batchesSent(p *Process) uint64 {
	s := p.phase.Load().stream
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.batches
}

func TestWorldsThatTickTogetherShareMessages(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	p := start(t, Options{Config: ticking})
	worlds := newWorlds(t, p, 50)
	const ticks = 20
	before := batchesSent(p)
	for range ticks {
		tickTogether(worlds)
	}
	if sent := batchesSent(p) - before; sent > 5*ticks {
		t.Errorf("%d ticks of 50 worlds took %d messages", ticks, sent)
	}
}
