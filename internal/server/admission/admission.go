// Package admission counts a server's connections, on every transport. When
// the server is full, the oldest connection that has sent no join gives way.
package admission

import (
	"container/list"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/throttle"
	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/transports"
)

// refusalTimeout is how long a client has to take the frame that refuses it.
const refusalTimeout = 2 * time.Second

// Gate lets connections through to the host.
type Gate struct {
	limit int
	// full and tooFast are the last frames of the connections that it ends.
	full, tooFast []byte
	holdSocket    func(remoteAddr string) (release func())

	mu     sync.Mutex
	open   int
	silent list.List // of *conn with no frame yet, oldest first
}

// New returns a gate for that many connections. It calls holdSocket for each
// one that sends a join, and releases the socket when that one ends.
func New(connections, framesPerSecond int, holdSocket func(remoteAddr string) (release func())) *Gate {
	return &Gate{
		limit: connections, holdSocket: holdSocket,
		full: wire.Fatal(wire.Error{
			Code: step.CodeTooManyConnections, Message: fmt.Sprintf("the server has all %d connections that it allows", connections),
		}, true),
		tooFast: wire.Fatal(wire.Error{
			Code: step.CodeRateLimited, Message: fmt.Sprintf("a connection may send %d frames a second", framesPerSecond),
		}, false),
	}
}

// Serve is [transports.Server.Serve]. It passes to serve a connection that has room.
func (g *Gate) Serve(inner transports.Conn, target transports.Target, serve func(transports.Conn, transports.Target)) {
	c := &conn{inner: inner, gate: g, remoteAddr: target.RemoteAddr}
	c.direct, _ = inner.(transports.TryWriter)
	surplus := g.add(c)
	if surplus == c {
		c.refuse(g.full)
		return
	}
	if surplus != nil {
		go surplus.refuse(g.full)
	}
	serve(c, target)
	// A refusal may still be in the middle of its write.
	c.writing.Lock()
	c.ended = true
	c.writing.Unlock()
}

// add returns the connection that must give way, if any. That may be c.
func (g *Gate) add(c *conn) (surplus *conn) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c.place, c.counted = g.silent.PushBack(c), true
	if g.open++; g.open > g.limit {
		surplus = g.silent.Front().Value.(*conn)
		g.remove(surplus)
	}
	return surplus
}

// keep makes c safe from giving way, and reports false if it is too late.
func (g *Gate) keep(c *conn) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c.counted {
		g.silent.Remove(c.place)
		c.releaseSocket = g.holdSocket(c.remoteAddr)
	}
	return c.counted
}

// remove is called with g.mu held.
func (g *Gate) remove(c *conn) {
	if !c.counted {
		return
	}
	c.counted = false
	g.open--
	g.silent.Remove(c.place)
	if c.releaseSocket != nil {
		c.releaseSocket()
	}
}

// conn is a connection as the host sees it.
type conn struct {
	inner      transports.Conn
	direct     transports.TryWriter // nil if inner is none
	gate       *Gate
	remoteAddr string
	spoke      bool // belongs to the reader
	closing    sync.Once

	// The gate's lock guards these.
	counted       bool
	place         *list.Element
	releaseSocket func()

	// writing keeps a refusal apart from the host's frames, and guards ended.
	writing sync.Mutex
	ended   bool
}

func (c *conn) Read() ([]byte, error) {
	frame, err := c.inner.Read()
	if errors.Is(err, throttle.ErrTooManyFrames) {
		c.refuse(c.gate.tooFast)
	} else if err == nil && !c.spoke {
		if c.spoke = true; !c.gate.keep(c) {
			c.refuse(c.gate.full)
			return nil, io.EOF
		}
	}
	return frame, err
}

func (c *conn) Write(frame []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.ended {
		return io.ErrClosedPipe
	}
	return c.inner.Write(frame)
}

func (c *conn) TryWrite(frame []byte) bool {
	if c.direct == nil || !c.writing.TryLock() {
		return false
	}
	defer c.writing.Unlock()
	return !c.ended && c.direct.TryWrite(frame)
}

// Close frees the connection's room at once, as the client can drag out the rest.
func (c *conn) Close() {
	c.gate.mu.Lock()
	c.gate.remove(c)
	c.gate.mu.Unlock()
	c.closing.Do(c.inner.Close)
}

// refuse ends the connection with a last frame.
func (c *conn) refuse(last []byte) {
	defer c.Close()
	defer time.AfterFunc(refusalTimeout, c.Close).Stop()
	c.writing.Lock()
	defer c.writing.Unlock()
	if !c.ended {
		c.ended = true
		_ = c.inner.Write(last) // it fails only if nobody is left to tell
	}
}
