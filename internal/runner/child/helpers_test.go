package child

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

// withDefaults sets limits that a busy machine does not reach.
func withDefaults(t testing.TB, o Options) Options {
	o.Kind, o.Name, o.TickRate, o.Dir = "test", cmp.Or(o.Name, "lab"), 20, cmp.Or(o.Dir, t.TempDir())
	o.StepDeadline, o.FreezeTimeout = cmp.Or(o.StepDeadline, testkit.Patience), cmp.Or(o.FreezeTimeout, testkit.Patience)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	return o
}

func start(t testing.TB, o Options) *Process {
	t.Helper()
	p, err := Start(t.Context(), withDefaults(t, o))
	testkit.OK(t, err)
	t.Cleanup(p.Close)
	return p
}

func touch(t testing.TB, p *Process, file string) {
	t.Helper()
	testkit.OK(t, os.WriteFile(filepath.Join(p.options.Dir, file), nil, 0o600))
}

// kill returns once the child has been replaced.
func kill(t testing.TB, p *Process) {
	t.Helper()
	before := p.Status()
	killChild(t, p)
	testkit.Eventually(t, "the child is replaced", func() bool { return p.Status().Restarts > before.Restarts })
}

func killChild(t testing.TB, p *Process) {
	t.Helper()
	signalChild(t, p, os.Kill)
}

func signalChild(t testing.TB, p *Process, signal os.Signal) (pid int) {
	t.Helper()
	running, err := p.awaitStream(t.Context())
	testkit.OK(t, err)
	testkit.OK(t, running.program.cmd.Process.Signal(signal))
	return running.program.cmd.Process.Pid
}

// A world drives an engine as the host does.
type world struct {
	*engine.Engine
	t         testing.TB
	tickets   uint64
	answers   map[uint64]engine.Answer
	incidents []engine.Incident
}

func newWorld(t testing.TB, plugins ...step.Plugin) *world {
	t.Helper()
	plan, err := engine.Link(plugins)
	testkit.OK(t, err)
	e := engine.New(plan, step.World{Kind: "test", Name: "main", TickRate: 20}, engine.Image{Header: engine.Header{Seed: 7}})
	t.Cleanup(e.Close)
	return &world{Engine: e, t: t, answers: map[uint64]engine.Answer{}}
}

func (w *world) step(advance bool) engine.Output {
	out := w.Step(advance)
	for _, answer := range out.Answers {
		w.answers[answer.Origin.Ticket] = answer
	}
	w.incidents = append(w.incidents, out.Incidents...)
	return out
}

// send queues an operator's command and returns its ticket.
func (w *world) send(command, input string) uint64 {
	return w.invoke(step.Item{Caller: step.ByAdmin, Name: command, Data: json.RawMessage(input)})
}

func (w *world) invoke(item step.Item) uint64 {
	w.tickets++
	item.Origin = &step.Origin{Ticket: w.tickets}
	w.Invoke(item)
	return w.tickets
}

func (w *world) answered(ticket uint64) bool { return w.answers[ticket].Origin != nil }

// await ticks until a command is answered, and gives its value or its error's code.
func (w *world) await(ticket uint64) string {
	w.t.Helper()
	testkit.Eventually(w.t, "the command is answered", func() bool {
		w.step(true)
		return w.answered(ticket)
	})
	if err := w.answers[ticket].Err; err != nil {
		return err.Code
	}
	return string(w.answers[ticket].Value)
}

func (w *world) expect(command, input, want string) {
	w.t.Helper()
	if got := w.await(w.send(command, input)); got != want {
		w.t.Fatalf("%s %s gave %s, want %s; incidents: %+v", command, input, got, want, w.incidents)
	}
}

func (w *world) rows() (rows []step.StoredRow) {
	for _, record := range w.Rows(func(*engine.Table) bool { return true }) {
		rows = append(rows, record.Store(schema.Whole))
	}
	return rows
}

// tickTogether ticks each world on a goroutine of its own.
func tickTogether(worlds []*world) {
	var ticking sync.WaitGroup
	for _, w := range worlds {
		ticking.Go(func() { w.step(true) })
	}
	ticking.Wait()
}
