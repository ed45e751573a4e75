package recording

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/sim/launch"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

const tickRate = 10

type count struct {
	N int `json:"n"`
}

type text struct {
	Text string `json:"text"`
}

const rolled framework.Event[int] = "dice.rolled"

// dice makes each kind of call on the engine show in a row. The fixture was
// recorded from it, so it must not change.
func dice() framework.Plugin {
	return framework.Plugin{Name: "dice", Version: "1", Setup: func(w *framework.World) error {
		scores := framework.NewTable[count](w, "scores", framework.Profile, framework.OwnerOnly)
		notes, inputs := framework.NewTable[text](w, "notes"), framework.NewInputs(w)
		raws := framework.NewTable[struct{ Raw json.RawMessage }](w, "raws")
		note := func(key string, values ...any) { notes.Set(key, text{fmt.Sprint(values...)}) }
		job := framework.NewJob(w, "fetch", func(context.Context, int) (int, error) { panic("a job ran") },
			func(in, out int, err error) { note("job", in, out, err) })
		timer := framework.NewTimer(w, "alarm", func(key string, n int) { note(key, n, w.Tick()) })
		save := framework.NewRequest(w, "save", framework.SaveSlot, func(n int, _ struct{}, err error) { note("saved", n, err) })
		w.OnAdmit(func(framework.Player) error { return nil })
		w.OnJoin(func(p framework.Player) {
			var data any
			note(p.User, p.Data(&data), data)
		})
		w.OnDisconnect(func(p framework.Player) { note(p.User, "away") })
		w.OnLeave(func(p framework.Player) { notes.Delete(p.User) })
		w.OnTick(func(time.Duration) {
			for p := range w.Players() {
				in := inputs.Of(p.User)
				heading, sent := in.Heading()
				note("input "+p.User, heading, sent, in.Value("go"), in.Pressed("go"), w.Time())
			}
		})
		framework.Handle(w, "roll", func(c framework.Call, raw json.RawMessage) (count, error) {
			score, _ := scores.Get(c.User)
			score.N += 1 + w.Rand().IntN(6)
			scores.SetOwned(c.User, c.User, score)
			raws.Set(c.User, struct{ Raw json.RawMessage }{raw})
			rolled.Emit(w, score.N)
			job.Start("j", score.N)
			timer.After("alarm", 300*time.Millisecond, score.N)
			save.Send(framework.Slot{}, score.N)
			return score, nil
		}, framework.ByPlayer)
		framework.Handle(w, "panic", func(framework.Call, json.RawMessage) (count, error) { panic("boom") }, framework.ByPlayer)
		return nil
	}}
}

// tally follows dice, so that its rows show when things happened.
func tally() framework.Plugin {
	return framework.Plugin{Name: "tally", Setup: func(w *framework.World) error {
		heard := framework.NewTable[text](w, "heard")
		rolled.On(w, func(n int) { heard.Set("roll", text{fmt.Sprint(n, w.Tick())}) })
		framework.Read[text](w, "dice.notes").OnChange(func(key string, row text, _ bool) { heard.Set("note "+key, row) })
		return nil
	}}
}

// link makes a plan in which wrap, if not nil, stands before each plugin.
func link(t testing.TB, wrap func(step.Plugin) step.Plugin, plugins ...framework.Plugin) *engine.Plan {
	t.Helper()
	var runners []step.Plugin
	for _, plugin := range plugins {
		runner, err := launch.InProcess(plugin, guest.Env{Kind: "game", TickRate: tickRate, Logger: slog.New(slog.DiscardHandler)})
		testkit.OK(t, err)
		if wrap != nil {
			runner = wrap(runner)
		}
		runners = append(runners, runner)
	}
	plan, err := engine.Link(runners)
	testkit.OK(t, err)
	return plan
}

// A stage is a host: it drives an engine, and keeps its turns.
type stage struct {
	*engine.Engine
	t     testing.TB
	turns []engine.Turn
	// busy holds the users who are members or still leaving.
	busy map[string]bool
}

func newStage(t testing.TB, plan *engine.Plan) *stage {
	e := engine.New(plan, step.World{Kind: "game", Name: "one", TickRate: tickRate}, engine.Image{Header: engine.Header{Seed: 7}})
	e.StartJournal()
	return &stage{Engine: e, t: t, busy: map[string]bool{}}
}

func (s *stage) step(advance bool) {
	out := s.Step(advance)
	s.Tables.Commit(s.Tick(), false)
	s.turns = append(s.turns, s.TakeTurns()...)
	for _, departure := range out.Left {
		delete(s.busy, departure.User)
	}
	for _, r := range out.Requests {
		s.Answer(r.Command, r.Origin, nil, step.Errorf("full", "at tick %d", s.Tick()))
	}
	for _, job := range out.Jobs {
		s.FinishJob(job.Table.Name, job.Key, fmt.Append(nil, s.Tick()), nil)
	}
}

func (s *stage) join(user string) {
	if s.busy[user] {
		return
	}
	s.busy[user] = true
	m := step.Member{User: user, Connected: true, Data: json.RawMessage(`{"team": "<red>"}`)}
	s.Admit(m, s.Tick())
	rows, err := s.Plan.Restore(s.t.Context(), []step.StoredRow{{Table: "dice.scores", Key: user, Owner: user, Value: []byte(`{"n":100}`)}}, (*engine.Table).InProfile)
	testkit.OK(s.t, err)
	s.LoadProfile(user, rows)
	s.Join(m)
}

func (s *stage) call(user, command string) {
	s.Invoke(step.Item{Name: command, Data: []byte(`{ "a": "<b>",  "c": 1.50 }`), User: user, Caller: step.ByPlayer, Origin: &step.Origin{Ticket: 1}})
}

func (s *stage) reload() {
	next, err := s.Rebuild(s.t.Context(), s.Plan)
	testkit.OK(s.t, err)
	next.StartJournal()
	s.Engine = next
	s.step(false)
}

// play is the fixture's game.
func (s *stage) play() *stage {
	s.join("ann")
	s.step(false)
	s.SetInput("ann", &step.Input{Held: []string{"go"}, Pressed: []string{"go"}, Analog: map[string]float64{}, Heading: new(0.0)})
	for tick := 1; tick <= 12; tick++ {
		switch tick {
		case 2, 9:
			s.call("ann", "dice.roll")
		case 3:
			s.join("bob")
			s.call("bob", "dice.panic")
		case 5:
			s.call("bob", "dice.roll")
			s.reload()
		case 7:
			s.SetConnected("bob", false)
		case 8:
			s.Leave("bob")
		}
		s.step(true)
	}
	return s
}

// memory is a file. It fails a write past capacity, after taking what fits.
type memory struct {
	data     []byte
	capacity int
	// stall, if set, holds every write until it is closed.
	stall chan struct{}
}

func (m *memory) WriteAt(data []byte, offset int64) (int, error) {
	if m.stall != nil {
		<-m.stall
	}
	if m.data = append(m.data[:offset], data...); m.capacity > 0 && len(m.data) > m.capacity {
		m.data = m.data[:m.capacity]
		return m.capacity - int(offset), errors.New("no space left")
	}
	return len(data), nil
}

func (m *memory) Truncate(size int64) error { m.data = m.data[:size]; return nil }
func (*memory) Sync() error                 { return nil }
func (*memory) Close() error                { return nil }

func (m *memory) writer(maxBytes int) *Writer {
	return newWriter("test", maxBytes, nil, slog.New(slog.DiscardHandler), func() (file, error) { return m, nil })
}

func (s *stage) file() []byte {
	var disk memory
	w := disk.writer(MaxBytes)
	w.Add(s.turns)
	w.End("done")
	<-w.Done()
	return disk.data
}

func replayFile(t testing.TB, data []byte, options Options) (Report, error) {
	r, err := NewReader(bytes.NewReader(data))
	if err != nil {
		return Report{}, err
	}
	if options.Plan == nil {
		options.Plan = link(t, nil, dice(), tally())
	}
	if options.TickRate == 0 {
		options.TickRate = tickRate
	}
	return r.Replay(t.Context(), options)
}

// payloads splits a whole file into its records.
func payloads(t testing.TB, data []byte) (all [][]byte) {
	r, err := NewReader(bytes.NewReader(data))
	testkit.OK(t, err)
	for r.end == "" {
		_, err := r.next()
		testkit.OK(t, err)
		all = append(all, slices.Clone(r.payload.Bytes()))
	}
	return all
}

func sameTables(a, b map[string]map[string]json.RawMessage) bool {
	return maps.EqualFunc(a, b, func(a, b map[string]json.RawMessage) bool {
		return maps.EqualFunc(a, b, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
	})
}
