package load

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/transports/client"
)

// script is a connection on which the server sends these frames.
type script [][]byte

func (s *script) Read() (frame []byte, err error) {
	if len(*s) == 0 {
		return nil, io.EOF
	}
	frame, *s = (*s)[0], (*s)[1:]
	return frame, nil
}
func (*script) Write([]byte) error { return nil }
func (*script) Close()             {}

func near(got, want float64) bool { return math.Abs(got-want) <= want*accuracy+0.001 }

func TestMeterTimesEachInputToItsAck(t *testing.T) {
	for name, update := range map[string][]byte{
		"binary diff":     {wire.DiffTag, 9, 1, 7, 2},
		"binary baseline": {wire.BaselineTag, 1, 'e', 9, 7, 2},
		"JSON diff":       []byte(`{"t":"diff","tick":7,"ack":2}`),
		"JSON baseline":   []byte(`{"t":"baseline","tick":7,"ack":2}`),
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newStats(Options{})
			m := &meter{Conn: &script{update}, stats: s}
			for seq := range uint64(3) {
				_ = m.Write(wire.BinaryInput(seq+1, wire.Input{}))
				time.Sleep(10 * time.Millisecond)
			}
			if _, err := m.Read(); (err == nil) != strings.HasSuffix(name, "baseline") {
				t.Errorf("%s: the client's read gave %v", name, err)
			}
			r := s.report()
			if r.Inputs != 3 || r.Input.Count != 2 || !near(r.Input.P50, 20) || r.Input.Max != 30 ||
				r.Sent.Frames != 3 || r.Received != (Traffic{1, int64(len(update))}) {
				t.Errorf("%s: %+v", name, r)
			}
		})
	}
}

func TestPercentilesGoByNearestRank(t *testing.T) {
	for count, want := range map[int][3]float64{1: {1, 1, 1}, 2: {1, 2, 2}, 10: {5, 9, 10}, 1000: {500, 900, 990}} {
		s := newStats(Options{})
		for i := range count {
			s.observe(joinStage, time.Duration(i+1)*time.Millisecond)
		}
		if got := s.report().Join; !near(got.P50, want[0]) || !near(got.P90, want[1]) || !near(got.P99, want[2]) || got.Max != float64(count) {
			t.Errorf("1 to %d ms gave %+v, want %v", count, got, want)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	s := newStats(Options{})
	m := &meter{Conn: &script{}, stats: s}
	const total = 2 * maxUnacknowledged
	for i := range uint64(total) {
		_ = m.Write(wire.BinaryInput(i+1, wire.Input{}))
		s.fail("a.b", &client.Error{Code: fmt.Sprint("code", i)})
	}
	failures := s.report().Errors
	if len(m.waiting) != maxUnacknowledged || len(failures) != maxFailureRows+1 || failures[0].Code != "other" || failures[0].Count != total-maxFailureRows {
		t.Errorf("%d inputs wait, and %d rows of errors start with %+v", len(m.waiting), len(failures), failures[0])
	}
}

func TestServerTextStaysText(t *testing.T) {
	var text strings.Builder
	report := Report{Errors: []Failure{{Stage: "join", Code: "a\x1b[2J", Example: "b\x1b[2J"}}}
	if err := report.WriteText(&text); err != nil || strings.Contains(text.String(), "\x1b") {
		t.Errorf("%q: %v", text.String(), err)
	}
}

func TestParseCommand(t *testing.T) {
	for text, want := range map[string]string{
		"a.b": "{}", `a.b={"x":"y=z"}`: `{"x":"y=z"}`, "a.b={x}": "", "a.b=": "", "join": "", `a.b {"x":1}`: "",
	} {
		if command, err := ParseCommand(text); string(command.Input) != want || (err == nil) != (want != "") {
			t.Errorf("%s gave %s and %v", text, command.Input, err)
		}
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	err := Options{
		URL: "localhost:7400", Ramp: -1, Transport: HTTP, Encoding: Binary, InputRate: math.NaN(), CommandRate: 1e-20, Actions: []string{""},
	}.check()
	for _, flag := range []string{"--url", "--kind", "--bots", "--ramp", "--timeout", "--encoding", "--input-rate", "--command-rate", "--actions"} {
		if err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("no word of %s in: %v", flag, err)
		}
	}
}
