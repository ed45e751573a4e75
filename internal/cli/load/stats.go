package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"

	"github.com/gameserver/gameserver/transports/client"
)

// Any other stage is a command's name, which has a dot.
const (
	joinStage       = "join"
	inputStage      = "input"
	connectionStage = "connection"
)

const (
	// accuracy is a percentile's relative error.
	accuracy = 0.01
	// maxFailureRows bounds the report, since a plugin may invent any number of codes.
	maxFailureRows = 100
)

// stats gathers what bots meet, in memory that does not grow with time.
type stats struct {
	began           time.Time
	bots            int
	playing, inputs atomic.Int64
	sent, received  counter

	mu        sync.Mutex
	latencies map[string]*ddsketch.DDSketchWithExactSummaryStatistics // by stage, in milliseconds
	failures  map[[2]string]Failure                                   // by stage and code
}

type counter struct{ frames, bytes atomic.Int64 }

func (c *counter) add(frame []byte) {
	c.frames.Add(1)
	c.bytes.Add(int64(len(frame)))
}

func (c *counter) traffic() Traffic { return Traffic{Frames: c.frames.Load(), Bytes: c.bytes.Load()} }

func newStats(o Options) *stats {
	s := &stats{
		began:     time.Now(),
		bots:      o.Bots,
		latencies: map[string]*ddsketch.DDSketchWithExactSummaryStatistics{},
		failures:  map[[2]string]Failure{},
	}
	stages := []string{joinStage, inputStage}
	for _, command := range o.Commands {
		stages = append(stages, command.Name)
	}
	for _, stage := range stages {
		s.latencies[stage], _ = ddsketch.NewDefaultDDSketchWithExactSummaryStatistics(accuracy) // It is in range.
	}
	return s
}

// outcome records a join or a call, unless the end of ctx cut it short.
func (s *stats) outcome(ctx context.Context, stage string, began time.Time, err error) {
	if err == nil {
		s.observe(stage, time.Since(began))
	} else if ctx.Err() == nil {
		s.fail(stage, err)
	}
}

func (s *stats) observe(stage string, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.latencies[stage].Add(took.Seconds() * 1000) // It takes any duration.
}

func (s *stats) fail(stage string, err error) {
	code, message := "network", err.Error()
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		code, message = refusal.Code, refusal.Message
	} else if errors.Is(err, context.DeadlineExceeded) {
		code = "timeout"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key := [2]string{stage, code}
	if _, known := s.failures[key]; !known && len(s.failures) >= maxFailureRows {
		key[1] = "other"
	}
	failure, known := s.failures[key]
	if !known {
		failure = Failure{Stage: stage, Code: key[1], Example: fmt.Sprintf("%.300s", message)}
	}
	failure.Count++
	s.failures[key] = failure
}

func (s *stats) report() Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := Report{
		Seconds: round(time.Since(s.began).Seconds()), Bots: s.bots, Playing: s.playing.Load(), Inputs: s.inputs.Load(),
		Sent: s.sent.traffic(), Received: s.received.traffic(),
		Commands: map[string]Latency{},
		Errors:   slices.AppendSeq([]Failure{}, maps.Values(s.failures)),
	}
	for stage, sketch := range s.latencies {
		switch latency := summarize(sketch); stage {
		case joinStage:
			r.Join = latency
		case inputStage:
			r.Input = latency
		default:
			r.Commands[stage] = latency
		}
	}
	slices.SortFunc(r.Errors, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Stage, b.Stage), cmp.Compare(a.Code, b.Code))
	})
	return r
}

func summarize(sketch *ddsketch.DDSketchWithExactSummaryStatistics) Latency {
	if sketch.IsEmpty() {
		return Latency{}
	}
	// By nearest rank, so that a percentile of few samples does not miss the slowest.
	count := sketch.GetCount()
	at := func(percent float64) float64 {
		rank := math.Ceil(percent * count / 100)
		value, _ := sketch.GetValueAtQuantile(min(1, (rank-0.5)/max(1, count-1))) // It is not empty.
		return round(value)
	}
	highest, _ := sketch.GetMaxValue()
	return Latency{Count: int64(count), P50: at(50), P90: at(90), P99: at(99), Max: round(highest)}
}

func round(value float64) float64 { return math.Round(value*1000) / 1000 }
