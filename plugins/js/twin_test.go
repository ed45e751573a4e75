package js_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/runner/child"
	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/sim/launch"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

func mustEncode(value any) json.RawMessage { return testkit.Must(json.Marshal(value)) }

const (
	twinTickRate = 30
	twinConfig   = `{"pause":"0.25s"}`
)

func startJS(t *testing.T, name, config string, args ...string) (*child.Process, error) {
	t.Helper()
	readAll(t, "test", "*.js")
	p, err := child.Start(t.Context(), child.Options{
		Kind: "town", Name: name, TickRate: twinTickRate, Config: []byte(config), Command: append([]string{needNode(t)}, args...),
		StepDeadline: testkit.Patience, FreezeTimeout: testkit.Patience, Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	if err == nil {
		t.Cleanup(p.Close)
	}
	return p, err
}

func loadGo(t *testing.T, plugin framework.Plugin, config string) step.Plugin {
	t.Helper()
	loaded, err := launch.InProcess(plugin, guest.Env{Kind: "town", TickRate: twinTickRate, Config: []byte(config), Logger: slog.Default(), Strict: true})
	testkit.OK(t, err)
	return loaded
}

// A scripted world is played by a script that depends on nothing but its seed.
type scripted struct {
	t       *testing.T
	engine  *engine.Engine
	random  *rand.Rand
	now     time.Time
	members []string
	tickets uint64
}

func newScripted(t *testing.T, game step.Plugin) *scripted {
	plan, err := engine.Link([]step.Plugin{game, loadGo(t, till, "")})
	testkit.OK(t, err)
	header := engine.Header{Seed: 7, Params: []byte(`{"level":"keep","game.mode":3}`)}
	e := engine.New(plan, step.World{Kind: "town", Name: "main", TickRate: twinTickRate, Run: "a-run"}, engine.Image{Header: header})
	t.Cleanup(e.Close)
	return &scripted{t: t, engine: e, random: rand.New(rand.NewPCG(1, 2)), now: time.Date(2030, 1, 7, 12, 0, 0, 0, time.UTC)}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

var twinUsers = []string{"ann", "bob", "zoë", "😀", "ﬁn"}

func (s *scripted) act() {
	e, r := s.engine, s.random
	s.tickets++
	user := pick(r, twinUsers...)
	o := order{
		Key: pick(r, "axe", "bow", "cap", "😀", "ﬁg", "__proto__", "10", "9", `"`, ""), To: pick(r, twinUsers...),
		N: r.IntN(40), Fail: r.IntN(4) == 0, Big: int64(r.Uint64()),
	}
	command := step.Item{Caller: step.ByPlayer, User: user, Data: mustEncode(o), Origin: &step.Origin{Ticket: s.tickets, Trace: pick(r, nil, &step.Trace{By: step.ByPlayer})}}
	switch choice := r.IntN(100); {
	case !slices.Contains(s.members, user):
		e.Admit(step.Member{User: user, Data: mustEncode(map[string]bool{"banned": o.Fail})}, s.tickets)
		e.Join(step.Member{User: user, Connected: true, FirstVisit: o.Fail})
		s.members = append(s.members, user)
	case choice < 2:
		e.Leave(user)
		s.members = slices.DeleteFunc(s.members, func(other string) bool { return other == user })
	case choice < 6:
		e.SetConnected(user, !o.Fail)
	case choice < 16:
		input := step.Input{Held: pick(r, nil, []string{"east"}), Pressed: pick(r, nil, []string{"fire"}), Released: pick(r, nil, []string{"fire"})}
		input.Analog, input.Heading = pick(r, nil, map[string]float64{"east": r.Float64()}), pick(r, nil, new(0.0), new(r.Float64()))
		input.Pointer = pick(r, nil, &step.Pointer{X: r.Float64(), Active: true})
		if each := input; o.Fail {
			each.Stepping, each.Seq = true, s.tickets
			input.Stepping, input.Steps = true, slices.Repeat([]step.Input{each}, o.N%3)
		}
		e.SetInput(user, &input)
	case choice < 18:
		command.Name, command.Caller, command.User, command.Sender = "game.hook", step.ByWebhook, "", "shop"
		command.Key, command.Headers, command.Data = o.Key, map[string]string{"x-shop": o.To}, []byte(`{"more":1}`)
		e.Invoke(command)
	case choice < 22:
		command.Name, command.Data = "game.list", []byte(pick(r, `{"more":1}`, `{"n":1.5}`, `{"n":"1"}`, `[]`, `{"KEY":"axe","to":"bob","n":null}`, `{"big":9223372036854775808}`))
		e.Invoke(command)
	default:
		command.Name = "game." + pick(r, "roll", "list", "list", "list", "relist", "share", "sell", "survey", "light", "douse", "knock", "ring", "sum", "ponder", "tip", "donate", "buy", "give", "post", "evict")
		e.Invoke(command)
	}
}

// tick plays one, and describes all that it did and left.
func (s *scripted) tick() (seen []string) {
	e := s.engine
	for range s.random.IntN(8) {
		s.act()
	}
	if e.Tick()%100 == 99 && slices.Contains(s.members, "bob") {
		e.Leave("bob")
		e.Erase("bob")
		s.members = slices.DeleteFunc(s.members, func(user string) bool { return user == "bob" })
	}
	s.now = s.now.Add(pick(s.random, 33*time.Millisecond, 33*time.Millisecond, 33*time.Millisecond, 71*time.Hour))
	e.SetClock(s.now)
	out := e.Step(true)
	e.Tables.Commit(e.Tick(), false)
	say := func(words ...any) { seen = append(seen, fmt.Sprintln(words...)) }
	for _, incident := range out.Incidents {
		if incident.Fault != nil {
			s.t.Fatalf("tick %d: %s\n%s", e.Tick(), incident.Fault.Cause, incident.Fault.Stack)
		}
	}
	for _, answer := range out.Answers {
		// Each language words a bad input in its own terms.
		if answer.Err != nil && answer.Err.Code == step.CodeBadInput {
			answer.Err.Message = ""
		}
		say("answer", answer.Origin.Ticket, step.Canonical(answer.Value), answer.Err)
	}
	for _, message := range out.Messages {
		say("message", message.Name, step.Canonical(message.Data), message.Users)
	}
	for _, request := range out.Requests {
		if request.Command == step.HostJob {
			var job step.JobRequest
			testkit.OK(s.t, json.Unmarshal(request.Input, &job))
			value, err := s.runJob(job.Name, job.Input)
			e.Answer(job.Name, request.Origin, value, err)
			continue
		}
		say("request", request.Command, step.Canonical(request.Input), request.User)
		e.Answer(request.Command, request.Origin, []byte("{}"), nil)
	}
	for _, job := range out.Jobs {
		value, err := s.runJob(job.Table.Name, job.Row)
		e.FinishJob(job.Table.Name, job.Key, value, err)
	}
	for _, run := range out.Runs {
		say("run", slices.Sorted(slices.Values(run.Result.Concerns)))
	}
	say("random", e.Header().Plugins["game"].Random)
	return append(seen, s.tables()...)
}

func (s *scripted) runJob(name string, row json.RawMessage) (json.RawMessage, *step.Error) {
	value, err := s.engine.Plan.Plugin("game").Runner.RunJob(s.t.Context(), name, row)
	refusal, _ := errors.AsType[*step.Error](err)
	return value, refusal
}

func (s *scripted) tables() (rows []string) {
	for _, table := range s.engine.Plan.Tables {
		for row := range s.engine.Table(table).All() {
			viewers := slices.DeleteFunc(slices.Clone(s.members), func(user string) bool { return !s.engine.Table(table).SentTo(row, user) })
			rows = append(rows, fmt.Sprintf("row %s %s %q %q %q %s %x", table.Name, row.Key, row.Owner, row.Grants, viewers, table.Schema.AppendJSON(nil, row.Data, schema.Whole), row.Data))
		}
	}
	return slices.Sorted(slices.Values(rows))
}

func TestOneGameGivesTheSameTablesInGoAndJavaScript(t *testing.T) {
	t.Parallel()
	js, err := startJS(t, "game", twinConfig, "test/twin.js")
	testkit.OK(t, err)
	inGo, inJS := newScripted(t, loadGo(t, goTwin, twinConfig)), newScripted(t, js)
	var all strings.Builder
	for tick := 1; tick <= 1000; tick++ {
		if tick%37 == 0 {
			inGo.engine.LosePlugins()
			inJS.engine.LosePlugins()
		}
		want, got := inGo.tick(), inJS.tick()
		if !slices.Equal(got, want) {
			t.Fatalf("at tick %d, %s", tick, difference(want, got))
		}
		all.WriteString(strings.Join(want, "\n"))
	}
	reached := strings.Fields("changed_mind banned no_change try_again rate_limited bad_input round: host.mail host.mail_world host.publish host.kick host.transfer game.sold Santiago")
	for _, topic := range strings.Fields("start join disconnect reconnect leave erase total sold share survey fuse bell douse knock sum tip hook") {
		reached = append(reached, "game.log "+topic+" ")
	}
	for _, text := range reached {
		if !strings.Contains(all.String(), text) {
			t.Errorf("the script never reached %q", text)
		}
	}
}

func TestTwinsDeclareTheSame(t *testing.T) {
	t.Parallel()
	js, err := startJS(t, "game", twinConfig, "test/twin.js")
	testkit.OK(t, err)
	var declared [2][]string
	for i, plugin := range []step.Plugin{loadGo(t, goTwin, twinConfig), js} {
		rest := *plugin.Declaration()
		for _, table := range rest.Tables {
			declared[i] = append(declared[i], string(mustEncode(table)))
		}
		for _, c := range rest.Commands {
			// Only Go has a nil slice or map, which makes its result's field optional.
			if c.Input = nil; c.Name == "game.roll" {
				c.Gives = nil
			}
			// Go describes only the commands that are in bindings.
			if c.Callers&step.ByPlayer == 0 {
				c.Takes, c.Gives = nil, nil
			}
			declared[i] = append(declared[i], string(mustEncode(c)))
		}
		rest.Tables, rest.Commands, rest.Config = nil, nil, nil
		declared[i] = append(declared[i], string(mustEncode(rest)))
	}
	if !slices.Equal(declared[0], declared[1]) {
		t.Error(difference(declared[0], declared[1]))
	}
}

func difference(inGo, inJS []string) string {
	only := func(these, not []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(not, line) }), "\n")
	}
	return fmt.Sprintf("only Go has:\n%s\nand only JavaScript:\n%s", only(inGo, inJS), only(inJS, inGo))
}
