package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gameserver/gameserver/internal/mirror"
	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/transports"
)

// ErrLeft is why a world ended after [World.Leave].
var ErrLeft = errors.New("the player left the world")

var errNotJoined = errors.New("the world has not been joined")

// A World is a player's presence in a world, across reconnects and transfers.
// Register callbacks, call Join, and call Leave when done.
//
// Its methods may be called from any goroutine, callbacks included. Callbacks
// run one at a time, in the order of their causes, on a goroutine of their own,
// so the mirror may already be ahead of the change that one reports.
type World struct {
	dialer   dialer
	encoding transports.Encoding
	// life ends when the world does, with the reason as its cause.
	life context.Context
	end  context.CancelCauseFunc
	// joined closes at the first baseline, stopped after the last connection, and
	// done after the last callback.
	joined, stopped, done chan struct{}
	// afterJoin, if set, runs as Join succeeds.
	afterJoin func()

	mu       sync.Mutex
	started  bool
	leaving  error // why, once the player is leaving
	token    string
	session  *session // gives the tokens, unless it is nil
	joinData json.RawMessage
	status   Status
	mirror   mirror.Mirror
	link     *link // nil unless connected
	input    *wire.Input
	calls    map[uint64]*call
	lastCall uint64
	// changed closes when rows next change. It is nil unless someone waits for that.
	changed chan struct{}
	// followed is the last match that the player has joined from this party.
	followed outing

	steps  stepper
	clock  *serverClock // nil until something is predicted or interpolated
	pasts  []*recentPast
	motion motionCache

	callbacks callbackQueue
	onEvent   []func(string, json.RawMessage)
	onStatus  []func(Status)
	onError   []func(error)
	onRow     map[string][]func(mirror.Change)
	misfits   []string // tables that have had a row which would not decode
}

// Status says where a player is.
type Status struct {
	// Connected is true from a connection's first baseline until it is lost.
	Connected bool
	// Err is why the last connection or attempt failed. It is nil while
	// connected, and during a transfer.
	Err error

	User, Kind, Name string
	TickRate         int

	// The mirror's place in the world's history.
	Epoch          string
	Revision, Tick uint64
}

// World returns a world that is ready for [World.Join]. Later changes to c do
// not affect it.
func (c *Client) World(kind, name string) *World {
	w := &World{
		encoding: cmp.Or(c.Encoding, transports.Binary),
		joined:   make(chan struct{}),
		stopped:  make(chan struct{}),
		done:     make(chan struct{}),
		token:    c.Token,
		session:  c.session(),
		status:   Status{Kind: kind, Name: name},
		calls:    map[uint64]*call{},
		onRow:    map[string][]func(mirror.Change){},
	}
	if w.dialer.dial = c.Dial; c.Dial == nil {
		w.dialer.dial = WebSocket(c.URL, c.HTTPClient)
	}
	w.life, w.end = context.WithCancelCause(context.Background())
	w.callbacks.changed.L, w.steps.world = &w.mu, w
	context.AfterFunc(w.life, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.callbacks.changed.Broadcast()
	})
	return w
}

// Join connects, and returns once the mirror holds the world. Plugins see data,
// which may be nil. ctx covers only this call.
//
// It may be called once, and makes one attempt; a refusal is an [*Error]. Once
// it has succeeded, the world reconnects until Leave or a final refusal.
func (w *World) Join(ctx context.Context, data any) error {
	encoded, err := marshal(data)
	if err != nil {
		return fmt.Errorf("encoding the join's data: %w", err)
	}
	where := w.Status()
	if !w.start(encoded) {
		return errors.New("a World is joined once; get a new one from the Client")
	}
	if !w.awaitBaseline(ctx) {
		return fmt.Errorf("joining %s/%s: %w", where.Kind, where.Name, w.Err())
	}
	if w.afterJoin != nil {
		w.afterJoin()
	}
	return nil
}

// awaitBaseline reports false if the world ends first, as it does when ctx ends.
func (w *World) awaitBaseline(ctx context.Context) bool {
	select {
	case <-w.joined:
		return true
	case <-w.stopped:
		return isClosed(w.joined)
	case <-ctx.Done():
		w.end(context.Cause(ctx))
		<-w.stopped
		return false
	}
}

func (w *World) start(joinData json.RawMessage) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.started {
		return false
	}
	w.started, w.joinData = true, joinData
	go w.stayConnected()
	go w.runCallbacks()
	if w.session != nil {
		go w.follow(w.session)
	}
	return true
}

// follow keeps a session's token fresh until the world ends, and leaves at a logout.
func (w *World) follow(s *session) {
	defer context.AfterFunc(s.loggedOut, func() { w.leave(ErrSignedOut) })()
	s.keepFresh(w.life)
	<-w.life.Done()
}

// Leave gives up the player's place, with no reconnect grace, and returns when
// the connection has closed. Between connections it only stops reconnecting.
func (w *World) Leave() { w.leave(ErrLeft) }

func (w *World) leave(reason error) {
	w.mu.Lock()
	w.leaving = cmp.Or(w.leaving, reason)
	w.callbacks.changed.Broadcast()
	connected := w.link != nil
	if connected {
		w.link.sendLast([]byte(`{"t":"leave"}`))
	}
	w.mu.Unlock()
	if connected {
		select {
		case <-w.stopped:
		case <-time.After(closeTimeout):
		}
	}
	w.end(reason)
	w.start(nil) // If it was never joined, this is what closes Done.
	<-w.stopped
}

// Done closes when the world has ended and its last callback has returned.
func (w *World) Done() <-chan struct{} { return w.done }

// Err is nil until the world ends. Then it is the reason, such as [ErrLeft] or
// the server's [*Error].
func (w *World) Err() error { return context.Cause(w.life) }

// Status returns the status now.
func (w *World) Status() Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.statusLocked()
}

func (w *World) statusLocked() Status {
	status, at := w.status, w.mirror.Position()
	status.Epoch, status.Revision, status.Tick = at.Epoch, at.Revision, at.Tick
	return status
}

// SetToken replaces the token for later reconnects, as when it is about to expire.
// A world whose client has signed in needs none.
func (w *World) SetToken(token string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.token, w.session = token, nil
}

// marshal gives no JSON for nil.
func marshal(value any) (json.RawMessage, error) {
	if value == nil {
		return nil, nil
	}
	return json.Marshal(value)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
