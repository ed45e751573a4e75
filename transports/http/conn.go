package http

import (
	"crypto/rand"
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/gameserver/gameserver/internal/sockets"
	"github.com/gameserver/gameserver/internal/throttle"
	"github.com/gameserver/gameserver/transports"
)

// conn is a [transports.Conn] that outlives the requests which feed and drain it.
type conn struct {
	id     string
	secret string
	target transports.Target
	window *sendWindow

	join    []byte        // the first Read's frame
	posted  chan incoming // unbuffered: a POST waits for the server
	posting chan struct{} // held by the one POST whose body is in memory
	taken   uint64        // how many posted frames the server has read; guarded by posting
	closed  chan struct{}
	// fruitless limits the requests that neither bring a frame nor acknowledge one.
	fruitless *rate.Limiter

	mu            sync.Mutex
	requests      int         // in progress
	lastRequest   time.Time   // when it came
	idle          *time.Timer // runs while there is no request
	releaseSocket func()      // of the latest GET
}

// incoming is what one Read returns.
type incoming struct {
	frame []byte
	err   error
}

// newConn returns a connection held by one request.
func newConn(id string, target transports.Target, join []byte, fruitless *rate.Limiter) *conn {
	return &conn{
		id: id, secret: rand.Text(), target: target, window: newSendWindow(),
		join: join, posted: make(chan incoming), posting: make(chan struct{}, 1), closed: make(chan struct{}),
		fruitless: fruitless, requests: 1, releaseSocket: func() {},
	}
}

func (c *conn) Read() ([]byte, error) {
	if join := c.join; join != nil {
		c.join = nil
		return join, nil
	}
	select {
	case in := <-c.posted:
		return in.frame, in.err
	case <-c.closed:
		return nil, io.EOF
	}
}

func (c *conn) Write(frame []byte) error { return c.window.put(frame) }

func (c *conn) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isClosed() {
		return
	}
	close(c.closed)
	c.window.close()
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
	c.lastRequest = time.Now()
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

// quietFor is the time since a request last came.
func (c *conn) quietFor() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.lastRequest)
}

// abandon ends a connection whose frames nobody will fetch.
func (c *conn) abandon() {
	c.Close()
	c.window.discard()
}

// holdSocket keeps a GET's socket from giving way to others, in place of the
// last one's, so that a connection holds no more than one.
func (c *conn) holdSocket(r *http.Request) (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.releaseSocket()
	c.releaseSocket = sockets.Hold(r)
	return c.releaseSocket
}

// allowFruitless counts a request that got nothing done. Past the limit it
// answers the request, and ends the connection.
func (c *conn) allowFruitless(w http.ResponseWriter) bool {
	if c.fruitless.Allow() {
		return true
	}
	c.pass(incoming{err: throttle.ErrTooManyFrames})
	refuse(w, "rate_limited", "too many requests neither brought a frame nor acknowledged one", false)
	return false
}
