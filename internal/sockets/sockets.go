// Package sockets bounds the sockets of an HTTP listener. When it is full, a
// new socket takes the place of the one that has gone longest with no request.
// A socket that carries something worth keeping is held, and never gives way.
package sockets

import (
	"cmp"
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// Listener is a TCP listener with a limit. Its [http.Server] must use
// [ConnContext] and [Listener.ConnState].
type Listener struct {
	tcp    *net.TCPListener
	limit  int
	onFull func()

	mu       sync.Mutex
	open     int
	unheld   list.List        // of *Conn, the next to give way first
	upgraded map[string]*Conn // by remote address
}

// Listen binds address. It calls onFull whenever it closes a socket for want of room.
func Listen(address string, limit int, onFull func()) (*Listener, error) {
	tcp, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return &Listener{tcp: tcp.(*net.TCPListener), limit: limit, onFull: onFull, upgraded: map[string]*Conn{}}, nil
}

func (l *Listener) Addr() net.Addr { return l.tcp.Addr() }
func (l *Listener) Close() error   { return l.tcp.Close() }

// Accept returns a [*Conn]. While every socket is held, it closes the new ones.
func (l *Listener) Accept() (net.Conn, error) {
	for {
		tcp, err := l.tcp.AcceptTCP()
		if err != nil {
			return nil, err
		}
		c := &Conn{TCPConn: tcp, listener: l}
		surplus := l.add(c)
		if surplus != nil {
			_ = surplus.Close() // it may have closed by itself
			l.onFull()
		}
		if surplus != c {
			return c, nil
		}
	}
}

// add returns the socket that must give way, if any. That may be c.
func (l *Listener) add(c *Conn) (surplus *Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c.place = l.unheld.PushBack(c)
	if l.open++; l.open > l.limit {
		surplus = l.unheld.Front().Value.(*Conn)
		l.forget(surplus)
	}
	return surplus
}

// forget is called with l.mu held.
func (l *Listener) forget(c *Conn) {
	if c.closed {
		return
	}
	c.closed = true
	l.open--
	l.unheld.Remove(c.place)
	if l.upgraded[c.upgradedFrom] == c {
		delete(l.upgraded, c.upgradedFrom)
	}
}

// Conn is an accepted socket. It leaves the bytes alone, so its TCPConn may be
// read and written directly.
type Conn struct {
	*net.TCPConn
	listener *Listener

	// The listener's lock guards these.
	place        *list.Element // in no list while the socket is held or closed
	holds        int
	remoteAddr   string // of its latest request, if that was noted
	upgradedFrom string
	closed       bool
}

// Close frees the socket's room.
func (c *Conn) Close() error {
	c.listener.mu.Lock()
	c.listener.forget(c)
	c.listener.mu.Unlock()
	return c.TCPConn.Close()
}

func (c *Conn) hold() (release func()) {
	if c == nil {
		return func() {}
	}
	l := c.listener
	l.mu.Lock()
	defer l.mu.Unlock()
	c.holds++
	l.unheld.Remove(c.place)
	return sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if c.holds--; c.holds == 0 && !c.closed {
			c.place = l.unheld.PushBack(c)
		}
	})
}

func underTLS(conn net.Conn) *Conn {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	return conn.(*Conn)
}

// ConnState is for [http.Server.ConnState].
func (l *Listener) ConnState(conn net.Conn, state http.ConnState) {
	c := underTLS(conn)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case c.closed:
	case state == http.StateActive:
		l.unheld.MoveToBack(c.place)
	case state == http.StateHijacked:
		c.upgradedFrom = cmp.Or(c.remoteAddr, c.RemoteAddr().String())
		l.upgraded[c.upgradedFrom] = c
	}
}

type connKey struct{}

// ConnContext is for [http.Server.ConnContext].
func ConnContext(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, underTLS(conn))
}

// Hold holds a request's socket until release, which may be called more than
// once. It does nothing for a request that came by another kind of listener.
func Hold(r *http.Request) (release func()) {
	c, _ := r.Context().Value(connKey{}).(*Conn)
	return c.hold()
}

// Holding holds each request's socket while next serves it.
func Holding(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer Hold(r)()
		next.ServeHTTP(w, r)
	})
}

// NoteRemoteAddr lets [Listener.HoldUpgraded] find the socket of a request whose
// RemoteAddr has been replaced.
func NoteRemoteAddr(r *http.Request) {
	if c, ok := r.Context().Value(connKey{}).(*Conn); ok {
		c.listener.mu.Lock()
		defer c.listener.mu.Unlock()
		c.remoteAddr = r.RemoteAddr
	}
}

// HoldUpgraded is [Hold] for the socket from remoteAddr, if a handler has taken
// it over, as for a WebSocket. A nil listener has none.
func (l *Listener) HoldUpgraded(remoteAddr string) (release func()) {
	var c *Conn
	if l != nil {
		l.mu.Lock()
		c = l.upgraded[remoteAddr]
		l.mu.Unlock()
	}
	return c.hold()
}
