// Package host runs worlds: it gives each an engine, a goroutine and a clock,
// connects players to it, and keeps it in the store.
//
// A world's goroutine owns all of its state. Everything else reaches it by
// posting a function to its mailbox, and whatever could block, such as the
// store, runs on another goroutine and posts its result back.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/sim/recording"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// Options configures a [Host]. The function fields are called from many
// goroutines and must not block; only Verify is required.
type Options struct {
	Kinds   []*Kind
	Limits  Limits
	Archive *archive.Archive
	Clock   clockwork.Clock
	Logger  *slog.Logger
	Metrics prometheus.Registerer
	// Node names this server to operators.
	Node string
	// Cluster is nil for a server by itself.
	Cluster *cluster.Node
	// Recordings is where worlds are recorded.
	Recordings recording.Folder

	// Verify gives the user of a player's token, or a [*step.Error].
	Verify func(token string) (user string, err error)
	// OnEvent is told of each event as it happens.
	OnEvent func(Event)
	// Outgoing gives the messages to store with the state that caused an
	// event, and OnOutgoing is called once some have been stored.
	Outgoing   func(Event) []archive.Outgoing
	OnOutgoing func()
}

// Limits bounds what clients can cost. None may be zero.
type Limits struct {
	FrameBytes, FramesPerSecond     int
	Connections, ConnectionsPerUser int
	BacklogBytes, IdempotencyKeys   int
	JoinTimeout, DurableTimeout     time.Duration
}

// Forever is a duration that never runs out.
const Forever time.Duration = 1<<63 - 1

// Kind is the settings that a set of worlds shares. They must not change once
// the host has them.
type Kind struct {
	Name                             string
	TickRate, MaxPlayers, MaxWorlds  int
	ReconnectGrace, IdleStop, Retain time.Duration
	// AdminCreates keeps players from starting a world that was never saved.
	AdminCreates bool
	ProfileGroup string

	plan atomic.Pointer[engine.Plan]
	// replanning is held to change the plan, and for reading while a world starts.
	replanning sync.RWMutex
	// creating is held while a match creates a world for the whole cluster.
	creating sync.Mutex
	// worlds is guarded by [Host.mu].
	worlds  map[string]*World
	metrics kindMetrics
}

// Plan is the kind's plugins.
func (k *Kind) Plan() *engine.Plan { return k.plan.Load() }

// SetPlan gives the kind its first plan. Later ones go through [Host.Replan].
func (k *Kind) SetPlan(plan *engine.Plan) { k.plan.Store(plan) }

// Host is the worlds of one server. Its methods are safe for concurrent use.
type Host struct {
	options Options
	clock   clockwork.Clock
	log     *slog.Logger
	kinds   map[string]*Kind
	// origin is where every tick schedule starts, so that the worlds of a kind
	// tick together and a child process can take them in one batch.
	origin time.Time
	// ctx ends when the host gives up on whatever is still running.
	ctx    context.Context
	cancel context.CancelFunc
	// peers is nil outside a cluster.
	peers   *peers
	metrics *metrics
	serving sync.WaitGroup
	// stopErr is set before stopped is closed.
	stopped chan struct{}
	stopErr error

	mu       sync.Mutex
	draining bool
	sessions map[*session]struct{}
}

// New starts a host with no worlds running.
func New(options Options) *Host {
	h := &Host{
		options: options, clock: options.Clock, log: options.Logger, origin: options.Clock.Now(),
		kinds: map[string]*Kind{}, sessions: map[*session]struct{}{}, stopped: make(chan struct{}),
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.metrics = newMetrics(h)
	for _, k := range options.Kinds {
		k.worlds, k.metrics = map[string]*World{}, h.metrics.forKind(k)
		h.kinds[k.Name] = k
	}
	if options.Cluster != nil {
		h.peers = newPeers(h)
	}
	options.Metrics.MustRegister(h.metrics)
	go h.repeat(hangTime/2, hangTime/2, h.reportHangs)
	if slices.ContainsFunc(options.Kinds, func(k *Kind) bool { return k.Retain != Forever }) {
		go h.repeat(hangTime/2, sweepInterval, h.deleteExpiredSaves)
	}
	return h
}

// Kinds returns the kinds, in the order given.
func (h *Host) Kinds() []*Kind { return h.options.Kinds }

// Worlds returns the running worlds, by kind and name.
func (h *Host) Worlds() []*World {
	worlds := slices.DeleteFunc(h.allWorlds(), func(w *World) bool { return !w.running.Load() })
	slices.SortFunc(worlds, func(a, b *World) int {
		return cmp.Or(cmp.Compare(a.ID.Kind, b.ID.Kind), cmp.Compare(a.ID.Name, b.ID.Name))
	})
	return worlds
}

// allWorlds includes those that are starting or stopping.
func (h *Host) allWorlds() (worlds []*World) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, k := range h.options.Kinds {
		worlds = slices.AppendSeq(worlds, maps.Values(k.worlds))
	}
	return worlds
}

// Ready says why the host should get no new players, or gives nil.
func (h *Host) Ready() error {
	if h.Draining() {
		return errDraining()
	}
	if h.peers != nil && h.peers.Lease().Token == "" {
		return errOutOfTouch()
	}
	for _, w := range h.allWorlds() {
		if w.storeFailing.Load() {
			return step.Errorf(CodeUnavailable, "the store is failing: world %s cannot be saved", w.ID)
		}
	}
	return nil
}

// Draining reports whether [Host.Stop] has begun.
func (h *Host) Draining() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.draining
}

// Stop refuses new joins, saves and stops every world, and closes every
// connection. When ctx ends it gives up, and names each world that is not saved.
// Later calls wait for the first and give its error.
func (h *Host) Stop(ctx context.Context) error {
	h.mu.Lock()
	first := !h.draining
	h.draining = true
	h.mu.Unlock()
	if first {
		h.stopErr = h.stopWorlds(ctx)
		h.closeSessions()
		h.cancel()
		close(h.stopped)
	}
	<-h.stopped
	return h.stopErr
}

// Stopped is closed when [Host.Stop] has finished.
func (h *Host) Stopped() <-chan struct{} { return h.stopped }

func (h *Host) stopWorlds(ctx context.Context) error {
	if h.peers != nil {
		h.peers.Drain()
	}
	worlds := h.allWorlds()
	for _, w := range worlds {
		w.post(func() { w.beginStop(stopServer) }, now)
	}
	var errs []error
	for _, w := range worlds {
		if err := w.awaitStop(ctx); err != nil {
			errs = append(errs, fmt.Errorf("world %s was not saved: %w", w.ID, err))
		}
	}
	return errors.Join(errs...)
}

// farewellTime is how long a stopping host lets clients read their last frames.
const farewellTime = time.Second

func (h *Host) closeSessions() {
	h.mu.Lock()
	sessions := slices.Collect(maps.Keys(h.sessions))
	h.mu.Unlock()
	for _, s := range sessions {
		s.fail(errDraining())
	}
	impatience := h.clock.AfterFunc(farewellTime, func() {
		h.cancel()
		for _, s := range sessions {
			go s.hangUp()
		}
	})
	h.serving.Wait()
	impatience.Stop()
}

const (
	// hangTime is how long a tick runs before it is reported as hung.
	hangTime      = 5 * time.Second
	sweepInterval = 10 * time.Minute
)

// repeat calls do after each interval, until the host has stopped.
func (h *Host) repeat(first, interval time.Duration, do func()) {
	for wait := first; h.pause(h.ctx, wait); wait = interval {
		do()
	}
}

func (h *Host) reportHangs() {
	for _, w := range h.allWorlds() {
		w.reportHang()
	}
}

func (h *Host) deleteExpiredSaves() {
	if _, err := h.options.Archive.Sweep(h.ctx, h.clock.Now(), archive.Sweeper{Hold: h.WithStore, Log: h.log, Retain: func(kind string) time.Duration { return cmp.Or(h.kinds[kind], &Kind{Retain: Forever}).Retain }}); err != nil && h.ctx.Err() == nil {
		h.log.Warn("could not delete expired saves", "error", err)
	}
}
