package child

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gameserver/gameserver/internal/runner/pluginpb"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

// These tests play the child's part by hand, to be exact about time.

func TestOneDeadlinePerRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, p := newStream(nil), &Process{options: Options{StepDeadline: 25 * time.Millisecond}}
		p.phase.Store(&phase{stream: s})
		instance, began := p.Open(), time.Now()
		answer := func() {
			s.takeBatch()
			_ = s.deliver([]*pluginpb.Answer{{Instance: 1}})
		}
		expect := func(wantErr error, wantMillis int64) func(*step.Outbox, error) {
			return func(_ *step.Outbox, err error) {
				t.Helper()
				if got := time.Since(began).Milliseconds(); !errors.Is(err, wantErr) || got != wantMillis {
					t.Fatalf("got %v at %d ms, want %v at %d ms", err, got, wantErr, wantMillis)
				}
			}
		}
		time.AfterFunc(10*time.Millisecond, answer)
		expect(nil, 10)(instance.Step(1, &step.Inbox{Reset: &step.State{}}))
		expect(step.ErrLate, 25)(instance.Step(1, &step.Inbox{}))
		expect(step.ErrLate, 25)(instance.Resume(1))
		expect(step.ErrLate, 25)(instance.Resume(2))
		answer()
		expect(nil, 25)(instance.Resume(3))
		expect(step.ErrLate, 50)(instance.Step(3, &step.Inbox{}))
	})
}

func TestWhatCountsAsAFreeze(t *testing.T) {
	const timeout = 2 * time.Second
	const interval = timeout / checksPerTimeout
	for name, c := range map[string]struct {
		work      []int
		meanwhile func(s *stream, now time.Duration)
		want      time.Duration
	}{
		"an idle child that is silent": {want: 2250 * time.Millisecond},
		"a large reset":                {work: []int{16 << 20}, want: 10 * time.Second},
		"a stuck step in a child that answers pings": {
			work: []int{100}, want: 2250 * time.Millisecond,
			meanwhile: func(s *stream, _ time.Duration) { _ = s.deliver(nil) },
		},
		"a step behind three that each take a second": {
			work: []int{100, 100, 100, 100}, want: 5250 * time.Millisecond,
			meanwhile: func(s *stream, now time.Duration) {
				if now%time.Second == 0 && now <= 3*time.Second {
					_ = s.deliver([]*pluginpb.Answer{{Instance: uint64(now/time.Second) - 1}})
				}
			},
		},
	} {
		s := newStream(nil)
		for i, work := range c.work {
			s.submit(&flight{step: &pluginpb.Step{Instance: uint64(i)}, work: work, replies: make(chan reply, 1)})
		}
		s.takeBatch()
		now := interval
		for ; now < time.Minute && s.checkFreeze(interval, timeout) == nil; now += interval {
			if c.meanwhile != nil {
				c.meanwhile(s, now)
			}
		}
		if now != c.want {
			t.Errorf("%s: frozen after %s, want %s", name, now, c.want)
		}
	}
}

func TestIdleChildIsNotTakenForFrozen(t *testing.T) {
	p := start(t, Options{})
	s := p.phase.Load().stream
	for range 2 * checksPerTimeout {
		testkit.OK(t, s.checkFreeze(time.Second, checksPerTimeout*time.Second))
		testkit.OK(t, s.checkFreeze(time.Second, checksPerTimeout*time.Second))
		testkit.Eventually(t, "the ping is answered", func() bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			return s.silent == 0
		})
	}
}
