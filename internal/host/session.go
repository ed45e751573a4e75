package host

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/sim/replica"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/transports"
)

// A session is one connection. One goroutine reads it, and another writes
// whatever has to wait in its outbox.
type session struct {
	host   *Host
	conn   transports.Conn
	binary bool
	out    outbox
	closer sync.Once
	// forwarded is set if another node relays this connection, and relay is in
	// use if this node relays it to another.
	forwarded bool
	relay     relay

	// These are set while joining, before the reader goes on.
	user  string
	data  []byte
	world *World
	seat  *seat
	// joined carries the verdict on one attempt to join.
	joined chan error

	// seq is the last input taken, and is guarded by the seat's controls.
	seq uint64
	// wantsResync is set by the reader and cleared by the world.
	wantsResync atomic.Bool

	// The rest belongs to the world's goroutine.
	feed *replica.Feed
	// given is the last input handed to the plugins, and ack the last they applied.
	given, ack uint64
	// behind is whether the outbox is stale; resyncAt is when it may next be on request.
	behind, welcomed bool
	resyncAt         time.Time
	// awaiting counts the results that wait for the store, and farewell is the
	// last frame, if it waits for them.
	awaiting int
	farewell []byte
}

const (
	// burstSeconds is how many seconds' worth of frames may come at once.
	burstSeconds = 5
	// lingerTime is how long a client has to read the frame that ends its connection.
	lingerTime = 10 * time.Second
	// joinPatience bounds the server's part of a join: starting, admitting, the profile.
	joinPatience = 30 * time.Second
)

// Serve runs a connection until it ends, as [transports.Server] describes.
func (h *Host) Serve(conn transports.Conn, target transports.Target) { h.serve(conn, target, false) }

// ServeForwarded is [Host.Serve] for a connection that another node relays.
func (h *Host) ServeForwarded(conn transports.Conn, target transports.Target) {
	h.serve(conn, target, true)
}

func (h *Host) serve(conn transports.Conn, target transports.Target, forwarded bool) {
	s := &session{host: h, conn: conn, forwarded: forwarded, binary: target.Encoding == transports.Binary, behind: true}
	s.out = outbox{maxMessageBytes: h.options.Limits.BacklogBytes, ready: make(chan struct{}, 1), stale: true, unmanned: true}
	s.out.onClose = func() func() bool { return h.clock.AfterFunc(lingerTime, s.hangUp).Stop }
	s.out.direct, _ = conn.(transports.TryWriter)
	written := make(chan struct{})
	s.out.write = func() {
		if s.write() {
			s.out.finish()
			s.hangUp()
			close(written)
		}
	}
	err := h.admit(s)
	if err == nil {
		defer h.release(s)
	}
	if err == nil {
		// Joining needs a deep stack, which this goroutine would keep.
		joined := make(chan error)
		go func() { joined <- s.join(archive.WorldID{Kind: target.Kind, Name: target.Name}) }()
		err = <-joined
	}
	if err == nil && s.relay.owner != nil {
		err = s.relayFrames()
	} else if err == nil {
		err = s.read()
	}
	if w := s.world; w != nil {
		w.post(func() { w.detach(s, errors.Is(err, errLeft)) }, nextTick)
	}
	h.log.Debug("a connection ended", "remote", target.RemoteAddr, "user", s.user, "cause", err)
	s.end(s.lastFrame(err))
	<-written
}

// lastFrame tells the client why its connection ends, or is nil if it knows.
func (s *session) lastFrame(cause error) []byte {
	if _, broken := errors.AsType[connectionError](cause); broken || errors.Is(cause, errLeft) {
		return nil
	}
	if moved, ok := errors.AsType[transferred](cause); ok {
		return wire.Transfer(moved.to.Kind, moved.to.Name)
	}
	if errors.Is(cause, transports.ErrFrameTooLarge) {
		cause = step.Errorf(CodeFrameTooLarge, "a frame is at most %d bytes", s.host.options.Limits.FrameBytes)
	}
	return fatalFrame(Refusal(cause))
}

func (h *Host) admit(s *session) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.draining {
		return errDraining()
	}
	if limit := h.options.Limits.Connections; len(h.sessions) >= limit {
		return step.Errorf(CodeTooManyConnections, "the server has all %d connections that it allows", limit)
	}
	h.sessions[s] = struct{}{}
	h.serving.Add(1)
	return nil
}

func (h *Host) release(s *session) {
	h.mu.Lock()
	delete(h.sessions, s)
	h.mu.Unlock()
	h.serving.Done()
}

var errLeft = errors.New("the player left")

// connectionError is a failed read: nobody is left to tell.
type connectionError struct{ error }

func (s *session) readFrame() ([]byte, error) {
	frame, err := s.conn.Read()
	if err != nil && !errors.Is(err, transports.ErrFrameTooLarge) {
		return nil, connectionError{err}
	}
	return frame, err
}

func (s *session) join(id archive.WorldID) error {
	h, timeout := s.host, s.host.options.Limits.JoinTimeout
	timer := h.clock.AfterFunc(timeout, func() { s.fail(step.Errorf(CodeJoinTimeout, "no join frame came within %s", timeout)) })
	raw, err := s.readFrame()
	if !timer.Stop() && err == nil {
		return connectionError{context.DeadlineExceeded}
	} else if err != nil {
		return err
	}
	frame, err := wire.ParseClient(raw, s.binary)
	if err != nil {
		return step.Errorf(CodeBadFrame, "%v", err)
	} else if frame.Type != wire.Join {
		return step.Errorf(CodeBadFrame, "the first frame must be a join")
	}
	if s.user, err = h.options.Verify(frame.Token); err != nil {
		return err
	}
	if err := checkJSON("a join's data", frame.Data); err != nil {
		return err
	}
	s.data = frame.Data

	ctx, cancel := context.WithTimeout(h.ctx, joinPatience)
	defer cancel()
	here := func(ctx context.Context) error { return s.joinHere(ctx, id) }
	if s.forwarded {
		return here(cluster.FromPeer(ctx))
	}
	return cluster.Follow(ctx, here, func(ctx context.Context, owner cluster.Peer) error { return s.joinThere(ctx, owner, id, raw) })
}

func (s *session) joinHere(ctx context.Context, id archive.WorldID) error {
	return s.host.Use(ctx, id, Start{ByPlayer: true}, func(w *World) error {
		s.world, s.joined, s.seq = w, make(chan error, 1), 0
		if !w.post(func() { w.attach(s) }, now) {
			return ErrStopped
		}
		select {
		case err := <-s.joined:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

func (s *session) read() error {
	w, perSecond := s.world, s.host.options.Limits.FramesPerSecond
	limiter := rate.NewLimiter(rate.Limit(perSecond), perSecond*burstSeconds)
	for {
		raw, err := s.readFrame()
		if err != nil {
			return err
		}
		if !limiter.AllowN(s.host.clock.Now(), 1) {
			return step.Errorf(CodeRateLimited, "a connection may send %d frames a second", perSecond)
		}
		w.received.Add(int64(len(raw)))
		switch frame, err := wire.ParseClient(raw, s.binary); {
		case err != nil:
			s.send(wire.Warning(wire.Error{Code: CodeBadFrame, Message: err.Error()}))
		case frame.Type == wire.InputFrame:
			s.seat.controls.set(s, frame.Seq, frame.Frame)
		case frame.Type == wire.Command:
			s.command(frame.ID, Command{Name: frame.Name, Input: frame.Input, Key: frame.Key, Caller: step.ByPlayer, User: s.user})
		case frame.Type == wire.Resync:
			s.wantsResync.Store(true)
		case frame.Type == wire.Ping:
			s.send(wire.Pong())
		case frame.Type == wire.Leave:
			return errLeft
		default:
			s.send(wire.Warning(wire.Error{Code: CodeBadFrame, Message: "this connection has joined already"}))
		}
	}
}

func (s *session) command(id uint64, command Command) {
	w := s.world
	c := &call{Command: command, session: s, reply: func(value []byte, err error) {
		switch {
		case errors.Is(err, ErrStopped) && command.Key != "":
			// The connection is about to end, and the client will send it again.
		case err != nil:
			s.send(wire.Result(id, nil, new(toWire(Refusal(err)))))
		default:
			s.send(wire.Result(id, value, nil))
		}
	}}
	w.submit(c)
}

// send queues a result, event or warning. Any goroutine may call it.
func (s *session) send(frame []byte) {
	if !s.out.sendMessage(frame) {
		s.fail(step.Errorf(CodeTooSlow, "over %d bytes of results and events were left unread", s.out.maxMessageBytes))
	}
}

func fatalFrame(reason *step.Error) []byte {
	return wire.Fatal(toWire(reason), worthRetrying(reason.Code))
}

// fail ends the connection with a reason. Any goroutine may call it.
func (s *session) fail(reason *step.Error) { s.end(fatalFrame(reason)) }

// end closes the connection once what is queued, and then last, is written.
func (s *session) end(last []byte) {
	if !s.relay.interrupt() {
		s.out.close(last)
	}
}

func (s *session) hangUp() { s.closer.Do(s.conn.Close) }

// write empties the outbox until it is dismissed, or the connection is over.
func (s *session) write() (over bool) {
	var batch frames
	for {
		switch s.out.take(&batch) {
		case hangUp:
			return true
		case standDown:
			return false
		case awaitFrames:
			<-s.out.ready
		case writeBatch:
			for frame := range batch.all {
				if s.conn.Write(frame) != nil {
					return true
				}
			}
		}
	}
}

func toWire(err *step.Error) wire.Error { return wire.Error{Code: err.Code, Message: err.Public().Message} }
