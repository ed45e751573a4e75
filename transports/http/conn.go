package http

import (
	"io"
	"sync"
	"time"

	"github.com/gameserver/gameserver/transports"
)

// conn is a [transports.Conn] that outlives the requests which feed and drain it.
type conn struct {
	id     string
	target transports.Target
	outbox *outbox

	join    []byte        // the first Read's frame
	inbox   chan incoming // unbuffered: a POST waits for the server
	posting chan struct{} // held by the one POST whose body is in memory
	closed  chan struct{}

	mu       sync.Mutex
	requests int         // in progress
	idle     *time.Timer // runs while there is no request
}

// incoming is what one Read returns.
type incoming struct {
	frame []byte
	err   error
}

// newConn returns a connection held by one request.
func newConn(id string, target transports.Target, join []byte) *conn {
	return &conn{
		id: id, target: target, outbox: newOutbox(),
		join: join, inbox: make(chan incoming), posting: make(chan struct{}, 1), closed: make(chan struct{}),
		requests: 1,
	}
}

func (c *conn) Read() ([]byte, error) {
	if join := c.join; join != nil {
		c.join = nil
		return join, nil
	}
	select {
	case in := <-c.inbox:
		return in.frame, in.err
	case <-c.closed:
		return nil, io.EOF
	}
}

func (c *conn) Write(frame []byte) error { return c.outbox.put(frame) }

func (c *conn) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isClosed() {
		return
	}
	close(c.closed)
	c.outbox.close()
	if c.idle != nil {
		c.idle.Stop()
	}
}

func (c *conn) isClosed() bool {
	select {
	case <-c.closed:
		return true
	default:
		return false
	}
}

// hold keeps the connection from expiring until release.
func (c *conn) hold() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests++
	if c.idle != nil {
		c.idle.Stop()
	}
}

func (c *conn) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.requests--; c.requests == 0 && !c.isClosed() {
		c.idle = time.AfterFunc(expiry, c.abandon)
	}
}

// abandon ends a connection whose frames nobody will fetch.
func (c *conn) abandon() {
	c.Close()
	c.outbox.discard()
}
