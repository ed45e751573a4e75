// Package loopback connects clients to a server in the same process, with no
// sockets: for bots, tests and single player. It works under testing/synctest.
package loopback

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/gameserver/gameserver/transports"
)

// queuedFrames is how many frames may be unread in each direction.
const queuedFrames = 16

// Transport is the loopback transport. Give it to one server, and its Dial
// method to any number of clients.
type Transport struct {
	mu     sync.Mutex
	ctx    context.Context
	server transports.Server
}

var _ transports.Transport = (*Transport)(nil)

// New returns a loopback transport.
func New() *Transport { return &Transport{} }

// Attach implements [transports.Transport].
func (t *Transport) Attach(ctx context.Context, server transports.Server) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.server != nil && t.ctx.Err() == nil {
		return errors.New("loopback: already attached to a running server")
	}
	t.ctx, t.server = ctx, server
	return nil
}

// Dial returns the client's end of a new connection, and its encoding: the
// target's, or JSON if that is empty. It fails unless the server is running.
func (t *Transport) Dial(ctx context.Context, target transports.Target) (transports.Conn, transports.Encoding, error) {
	if err := ctx.Err(); err != nil {
		return nil, "", err
	}
	t.mu.Lock()
	server, running := t.server, t.server != nil && t.ctx.Err() == nil
	t.mu.Unlock()
	if !running {
		return nil, "", errors.New("loopback: the server is not running")
	}
	target.Encoding = cmp.Or(target.Encoding, transports.JSON)
	target.RemoteAddr = cmp.Or(target.RemoteAddr, "loopback")

	up, down := make(chan []byte, queuedFrames), make(chan []byte, queuedFrames)
	closed := make(chan struct{})
	closeOnce := sync.OnceFunc(func() { close(closed) })
	go server.Serve(&end{in: up, out: down, closed: closed, close: closeOnce, maxFrameBytes: server.MaxFrameBytes()}, target)
	return &end{in: down, out: up, closed: closed, close: closeOnce, maxFrameBytes: math.MaxInt}, target.Encoding, nil
}

// end is one side of a connection.
type end struct {
	in            <-chan []byte
	out           chan<- []byte
	closed        <-chan struct{}
	close         func()
	maxFrameBytes int
}

func (e *end) Read() ([]byte, error) {
	var frame []byte
	select {
	case frame = <-e.in:
	case <-e.closed:
		select {
		case frame = <-e.in:
		default:
			return nil, io.EOF
		}
	}
	if len(frame) > e.maxFrameBytes {
		return nil, transports.ErrFrameTooLarge
	}
	return frame, nil
}

func (e *end) Write(frame []byte) error {
	select {
	case <-e.closed:
		return io.ErrClosedPipe
	default:
	}
	select {
	case e.out <- bytes.Clone(frame):
		return nil
	case <-e.closed:
		return io.ErrClosedPipe
	}
}

func (e *end) Close() { e.close() }
