package conformance

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

type object = map[string]any

// A line is an answer or a notice.
type line struct {
	ID    int
	Value json.RawMessage
	Error *struct{ Code, Message string }

	On, Table, Key, Name, State, Code, Message string
	Row, Previous, Data                        json.RawMessage
}

// A player is the test's end of a driver.
type player struct {
	t        *testing.T
	requests *json.Encoder
	lastID   int
	// heard is how many notices the test has had of each topic.
	heard map[string]int

	mu      sync.Mutex
	answers map[int]line
	// notices are by topic: a table's name, "event", "state" or "error".
	notices map[string][]string
	ended   error
}

func startPlayer(t *testing.T, run func(io.Reader, io.Writer) error) *player {
	t.Helper()
	in, requests, err := os.Pipe()
	testkit.OK(t, err)
	lines, out := io.Pipe()
	p := &player{t: t, requests: json.NewEncoder(requests), heard: map[string]int{}, answers: map[int]line{}, notices: map[string][]string{}}
	var running sync.WaitGroup
	running.Go(func() { out.CloseWithError(run(in, out)) })
	running.Go(func() { lines.CloseWithError(p.read(json.NewDecoder(lines))) })
	t.Cleanup(func() {
		testkit.OK(t, requests.Close())
		running.Wait()
		testkit.OK(t, in.Close())
		if t.Failed() {
			t.Logf("the driver's notices: %q", p.notices)
		}
	})
	return p
}

func (p *player) read(lines *json.Decoder) error {
	for {
		var l line
		err := lines.Decode(&l)
		p.mu.Lock()
		if p.ended = err; l.On == "" {
			p.answers[l.ID] = l
		} else {
			topic, text := l.notice()
			p.notices[topic] = append(p.notices[topic], text)
		}
		p.mu.Unlock()
		if err != nil {
			return err
		}
	}
}

func (l line) notice() (topic, text string) {
	switch l.On {
	case "event":
		return l.On, l.Name + " " + canonical(l.Data)
	case "error":
		return l.On, l.Code + " " + l.Message
	case "state":
		if l.State == "closed" {
			return l.On, strings.TrimSpace("closed " + l.Code)
		}
		return l.On, l.State
	case "change":
		return l.Table, fmt.Sprintf("change %s %s to %s", l.Key, canonical(l.Previous), canonical(l.Row))
	default:
		return l.Table, fmt.Sprintf("%s %s %s", l.On, l.Key, canonical(l.Row))
	}
}

func (p *player) await(what string, done func() bool) {
	p.t.Helper()
	testkit.Eventually(p.t, what, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		ready := done()
		if !ready && p.ended != nil {
			p.t.Fatalf("the driver ended before %s: %v", what, p.ended)
		}
		return ready
	})
}

// A request has been sent, and may be unanswered.
type request struct {
	player *player
	id     int
	op     string
}

func (p *player) send(op string, fields object) request {
	p.t.Helper()
	p.lastID++
	fields["id"], fields["op"] = p.lastID, op
	testkit.OK(p.t, p.requests.Encode(fields))
	return request{p, p.lastID, fmt.Sprintf("%.200s", canonical(fields))}
}

func (r request) answer() (answer line) {
	r.player.t.Helper()
	r.player.await("the answer to "+r.op, func() (answered bool) {
		answer, answered = r.player.answers[r.id]
		return answered
	})
	return answer
}

func (r request) succeeds() json.RawMessage {
	r.player.t.Helper()
	answer := r.answer()
	if answer.Error != nil {
		r.player.t.Fatalf("%s failed: %+v", r.op, *answer.Error)
	}
	return answer.Value
}

func (r request) gives(want any) {
	r.player.t.Helper()
	if got := canonical(r.succeeds()); got != canonical(want) {
		r.player.t.Fatalf("%s gave\n%.2000s, want\n%.2000s", r.op, got, canonical(want))
	}
}

func (r request) fails(code string) (message string) {
	r.player.t.Helper()
	answer := r.answer()
	if answer.Error == nil || answer.Error.Code != code {
		r.player.t.Fatalf("%s gave %s and %+v, want the error %s", r.op, answer.Value, answer.Error, code)
	}
	return answer.Error.Message
}

func (p *player) command(name string, input any) request {
	p.t.Helper()
	return p.send("command", object{"name": name, "input": input})
}

func (p *player) commandWithKey(key, name string, input any) request {
	p.t.Helper()
	return p.send("command", object{"name": name, "input": input, "key": key})
}

func (p *player) rows(table string) request {
	p.t.Helper()
	return p.send("rows", object{"table": table})
}

func (p *player) awaitRows(table string, want any) {
	p.t.Helper()
	testkit.Eventually(p.t, table+" is "+canonical(want), func() bool { return canonical(p.rows(table).succeeds()) == canonical(want) })
}

type status struct {
	User, Kind, Name, Epoch string
	Revision                uint64
}

func (p *player) status() (s status) {
	p.t.Helper()
	testkit.OK(p.t, json.Unmarshal(p.send("status", object{}).succeeds(), &s))
	return s
}

// hears checks a topic's next notices. Those of one call may come in any order, as a frame's rows do.
func (p *player) hears(topic string, want ...string) {
	p.t.Helper()
	var got []string
	p.await(fmt.Sprintf("the notices %q", want), func() bool {
		got = slices.Clone(p.notices[topic][p.heard[topic]:])
		return len(got) >= len(want)
	})
	p.heard[topic] += len(want)
	if got = got[:len(want)]; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		p.t.Fatalf("the next notices of %s are\n%q, want\n%q", topic, got, want)
	}
}

func (p *player) reconnects() {
	p.t.Helper()
	p.hears("state", "reconnecting")
	p.hears("state", "connected")
}

// hearsNoMore checks topics up to a new event, which follows whatever the client had to say.
func (p *player) hearsNoMore(topics ...string) {
	p.t.Helper()
	mark := fmt.Sprint("mark ", p.lastID)
	p.command("game.put", object{"key": "mark", "row": object{"text": mark}}).succeeds()
	p.await("the mark is heard", func() bool {
		return slices.ContainsFunc(p.notices["event"], func(event string) bool { return strings.Contains(event, strconv.Quote(mark)) })
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, topic := range topics {
		if more := p.notices[topic][p.heard[topic]:]; len(more) > 0 {
			p.t.Fatalf("%s had the further notices %q", topic, more)
		}
	}
}

var stringOrNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)

// canonical is a value's JSON with sorted keys and one spelling of each number.
// An integer keeps its digits.
func canonical(value any) string {
	var parsed any
	encoded, _ := json.Marshal(value) // A failure shows as null.
	decoder := json.NewDecoder(strings.NewReader(string(encoded)))
	decoder.UseNumber()
	_ = decoder.Decode(&parsed)
	encoded, _ = json.Marshal(parsed)
	return stringOrNumber.ReplaceAllStringFunc(string(encoded), func(token string) string {
		float, err := strconv.ParseFloat(token, 64)
		if err != nil || !strings.ContainsAny(token, ".eE") {
			return token
		}
		return strconv.FormatFloat(float, 'f', -1, 64)
	})
}
