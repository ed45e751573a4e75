package host

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/sim/recording"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// World is one run of a room or map, from its start to its stop. Its exported
// methods are safe for concurrent use; the others belong to its goroutine
// unless they say otherwise.
type World struct {
	ID archive.WorldID

	host  *Host
	kind  *Kind
	log   *slog.Logger
	start Start
	// started is closed once startErr is known, and done once stopErr is and
	// the world has left the registry.
	started, done     chan struct{}
	startErr, stopErr error
	// ctx ends with the world.
	ctx    context.Context
	cancel context.CancelFunc

	mailbox mailbox
	lobby   lobby
	running atomic.Bool
	// storeFailing is set from a failed write until one succeeds.
	storeFailing atomic.Bool
	// unsavedSince is when the oldest unsaved change was made, in Unix
	// nanoseconds, or 0.
	unsavedSince atomic.Int64
	received     atomic.Int64
	failures     atomic.Pointer[map[string]string]
	watch        stopwatch

	tenure
	engine    *engine.Engine
	startedAt time.Time
	paused    bool
	// ending is set once a plugin has asked for the world's end.
	ending bool
	// stopping is why the world is stopping, or empty.
	stopping  stopReason
	idleSince time.Time
	seats     map[string]*seat
	// seated is the seats in the order that they were taken.
	seated []*seat
	// handsOffWrites is whether diffs go through the connections' writers.
	handsOffWrites bool

	calls  calls
	ledger ledger
	saver  saver
	jobs   jobs
	// complaints limits how much a crashing plugin can log.
	complaints complaints
	// recorder is nil unless the world is being recorded.
	recorder *recording.Writer
}

func newWorld(h *Host, k *Kind, name string, start Start) *World {
	w := &World{
		ID: archive.WorldID{Kind: k.Name, Name: name}, host: h, kind: k, start: start, paused: start.paused,
		log:     h.log.With("kind", k.Name, "world", name),
		started: make(chan struct{}), done: make(chan struct{}),
		mailbox: mailbox{wake: make(chan struct{}, 1)},
		lobby:   lobby{seats: k.MaxPlayers, seated: map[string]struct{}{}, reserved: map[string]reservation{}},
		seats:   map[string]*seat{},
	}
	w.ctx, w.cancel = context.WithCancel(h.ctx)
	return w
}

func (w *World) now() time.Time { return w.host.clock.Now() }

// A mailbox is the functions that wait for the world's goroutine, in order.
type mailbox struct {
	wake chan struct{}

	mu      sync.Mutex
	waiting []func()
	closed  bool
}

type urgency bool

const (
	// nextTick spares the world a wake-up for what has to wait for a tick anyway.
	nextTick urgency = false
	now      urgency = true
)

// post has the world's goroutine run do, and reports false if it has ended.
// What is posted always runs, but perhaps when the world is stopping. Any
// goroutine may call it.
func (w *World) post(do func(), when urgency) bool {
	m := &w.mailbox
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return false
	}
	m.waiting = append(m.waiting, do)
	if when == now {
		select {
		case m.wake <- struct{}{}:
		default:
		}
	}
	return true
}

func (m *mailbox) len() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.waiting)
}

func (m *mailbox) runWaiting(thenClose bool) {
	m.mu.Lock()
	waiting := m.waiting
	m.waiting, m.closed = nil, thenClose
	m.mu.Unlock()
	for _, do := range waiting {
		do()
	}
}

// offTick runs work on a goroutine of its own, and then, on the world's, the
// function that it returns.
func (w *World) offTick(work func() (then func())) {
	go func() { w.post(work(), now) }()
}

// ask runs do on a running world's goroutine, and waits for it to call reply.
// Any goroutine but the world's may call it.
func ask[T any](ctx context.Context, w *World, do func(reply func(T, error))) (T, error) {
	type answer struct {
		value T
		err   error
	}
	var none T
	answered := make(chan answer, 1)
	reply := func(value T, err error) { answered <- answer{value, err} }
	posted := w.post(func() {
		if w.stopping != "" {
			reply(none, ErrStopped)
		} else {
			do(reply)
		}
	}, now)
	if !posted {
		return none, ErrStopped
	}
	select {
	case a := <-answered:
		return a.value, a.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// look is [ask] for what is known at once.
func look[T any](ctx context.Context, w *World, get func() (T, error)) (T, error) {
	return ask(ctx, w, func(reply func(T, error)) { reply(get()) })
}

// change is [look] for what gives no value.
func (w *World) change(ctx context.Context, do func() error) error {
	_, err := look(ctx, w, func() (struct{}, error) { return struct{}{}, do() })
	return err
}

// live is the world's goroutine.
func (w *World) live() {
	if err := w.load(); err != nil {
		w.abandonStart(err)
		return
	}
	defer w.host.forget(w)
	defer w.finishStop()

	clock := w.host.clock
	ticks := newSchedule(w.host.origin, w.kind.TickRate, clock.Now())
	timer := clock.NewTimer(ticks.untilNext(clock.Now()))
	defer timer.Stop()
	for !w.saver.finished {
		select {
		case <-w.mailbox.wake:
			w.mailbox.runWaiting(false)
		case <-timer.Chan():
			w.kind.metrics.skipped.Add(float64(ticks.take(clock.Now())))
			w.tick()
			timer.Reset(ticks.untilNext(clock.Now()))
		case <-w.ctx.Done():
			w.giveUp(w.saver.explain(w.ctx.Err()))
		}
		w.tendSaves()
	}
}

// A schedule is when ticks are due. Each is counted from one origin, so no
// rounding or slow tick makes it drift.
type schedule struct {
	origin time.Time
	rate   int64
	next   int64
}

func newSchedule(origin time.Time, rate int, now time.Time) schedule {
	s := schedule{origin: origin, rate: int64(rate)}
	s.next = s.lastDue(now) + 1
	return s
}

func (s *schedule) lastDue(now time.Time) int64 {
	elapsed := now.Sub(s.origin)
	return int64(elapsed/time.Second)*s.rate + int64(elapsed%time.Second)*s.rate/int64(time.Second)
}

func (s *schedule) untilNext(now time.Time) time.Duration {
	due := time.Duration(s.next/s.rate)*time.Second + time.Duration(s.next%s.rate)*time.Second/time.Duration(s.rate)
	return s.origin.Add(due).Sub(now)
}

// maxCatchUp is how many ticks a world that has stalled may run back to back:
// a quarter of a second's worth.
func maxCatchUp(rate int64) int64 { return max(rate/4, 1) }

// take uses up one tick, and returns how many older ones it gave up on.
func (s *schedule) take(now time.Time) (skipped int64) {
	skipped = max(s.lastDue(now)-s.next+1-maxCatchUp(s.rate), 0)
	s.next += skipped + 1
	return skipped
}
