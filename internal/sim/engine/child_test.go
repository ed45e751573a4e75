package engine_test

import (
	"encoding/json"
	"log/slog"
	"slices"
	"testing"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/sim/launch"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

const tickRate = 20

func inProcess(t testing.TB, name string, setup func(*framework.World)) step.Plugin {
	plugin := framework.Plugin{Name: name, Setup: func(w *framework.World) error { setup(w); return nil }}
	return testkit.Must(launch.InProcess(plugin, guest.Env{Kind: "k", TickRate: tickRate, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}))
}

// child makes a real plugin misbehave as a child process can.
type child struct {
	step.Plugin
	health step.Health
	// late holds back each step's outcome, and pace lets that many through all the same.
	late bool
	pace int
	// lose is how many outcomes to lose after their steps have run.
	lose   int
	tamper func(*step.Outbox)
}

func (c *child) Open() step.Instance { return &childInstance{Instance: c.Plugin.Open(), child: c} }

type childInstance struct {
	step.Instance
	child *child
	out   *step.Outbox
	err   error
}

func (i *childInstance) Health() step.Health { return i.child.health }

func (i *childInstance) Step(round uint64, in *step.Inbox) (*step.Outbox, error) {
	if i.out, i.err = i.Instance.Step(round, in); i.err != nil {
		i.err = &step.Fault{Item: -1, Cause: "the child died"}
	} else if i.child.tamper != nil {
		i.child.tamper(i.out)
	}
	return i.Resume(round)
}

func (i *childInstance) Resume(uint64) (*step.Outbox, error) {
	switch c := i.child; {
	case c.health != step.Up:
		return nil, step.ErrLost
	case c.pace > 0:
		c.pace--
	case c.late:
		return nil, step.ErrLate
	case c.lose > 0:
		c.lose--
		return nil, step.ErrLost
	}
	return i.out, i.err
}

// world plays the host's part, and gathers the output of all steps.
type world struct {
	*engine.Engine
	t testing.TB
	// answers holds the code of each, by the command's input; empty is success.
	answers   map[int]string
	joined    []string
	left      []engine.Departure
	incidents []engine.Incident
}

func start(t testing.TB, plugins ...step.Plugin) *world {
	w := &world{t: t, answers: map[int]string{}}
	w.Engine = engine.New(testkit.Must(engine.Link(plugins)), step.World{TickRate: tickRate}, engine.Image{})
	w.steps(1, false)
	return w
}

func (w *world) steps(n int, advance bool) {
	for range n {
		out := w.Step(advance)
		w.Tables.Commit(w.Tick(), false)
		for _, a := range out.Answers {
			ticket := int(a.Origin.Ticket)
			if _, twice := w.answers[ticket]; twice && ticket != 0 {
				w.t.Errorf("command %d was answered twice", ticket)
			}
			if w.answers[ticket] = ""; a.Err != nil {
				w.answers[ticket] = a.Err.Code
			}
		}
		w.joined, w.left, w.incidents = append(w.joined, out.Joined...), append(w.left, out.Left...), append(w.incidents, out.Incidents...)
	}
}

func (w *world) call(command string, n int) {
	w.Invoke(step.Item{Name: command, Caller: step.ByAdmin, Data: testkit.Must(json.Marshal(n)), Origin: &step.Origin{Ticket: uint64(n)}})
}

// restart goes through the stored forms.
func (w *world) restart() {
	header := testkit.Must(engine.ParseHeader(testkit.Must(json.Marshal(w.Header()))))
	saved := (*engine.Table).InWorldSave
	rows := testkit.Must(w.Plan.Restore(w.t.Context(), engine.StoreAll(w.Rows(saved)), saved))
	w.Close()
	w.Engine = engine.New(w.Plan, step.World{TickRate: tickRate}, engine.Image{Header: header, Rows: rows})
}

// ledger is a row that records all that its plugin has handled.
type ledger struct {
	Commands, Events []int
	Membership       []string
	Ticks            int
	Held             bool
}

func (w *world) ledger() (l ledger) {
	table := w.Table(w.Plan.Table("log.ledger"))
	if err := json.Unmarshal(table.Schema.AppendJSON(nil, table.Get("l").Data, schema.Whole), &l); err != nil {
		w.t.Fatal(err)
	}
	return l
}

func wantEqual[T comparable](t interface {
	Helper()
	Errorf(string, ...any)
}, what string, got []T, want ...T,
) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
