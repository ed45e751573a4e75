// Package fakeserver stands in for the game server in tests of transports and
// clients: it hands each connection to the test, which plays the server's part.
package fakeserver

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/gameserver/gameserver/transports"
)

const (
	// MaxFrameBytes is the server's limit on a client's frame.
	MaxFrameBytes = 4096
	// AllowedOrigin is the one origin that may connect.
	AllowedOrigin = "https://game.example"
	// patience bounds every wait for something that should happen.
	patience = 60 * time.Second
)

// Server implements [transports.Server], with a player listener on loopback.
type Server struct {
	*httptest.Server
	// Stop ends the context that the transport was attached with.
	Stop context.CancelFunc

	t        testing.TB
	ctx      context.Context
	mux      *http.ServeMux
	accepted chan *Conn
}

// Conn is the server's end of a connection.
type Conn struct {
	transports.Conn
	Target transports.Target

	close  func()
	closed chan struct{}
	busy   sync.RWMutex // shared by the Read and Write in progress
}

// New returns a running server with no routes, which stops with the test.
func New(t testing.TB) *Server {
	return start(t, httptest.NewUnstartedServer(nil), (*httptest.Server).Start)
}

// NewTLS is New with TLS, which its Client trusts.
func NewTLS(t testing.TB) *Server {
	return start(t, httptest.NewUnstartedServer(nil), (*httptest.Server).StartTLS)
}

func start(t testing.TB, listener *httptest.Server, run func(*httptest.Server)) *Server {
	s := &Server{t: t, mux: http.NewServeMux(), accepted: make(chan *Conn)}
	s.ctx, s.Stop = context.WithCancel(context.Background())
	s.Server, listener.Config.Handler = listener, s.mux
	s.Config.BaseContext = func(net.Listener) context.Context { return s.ctx }
	run(listener)
	t.Cleanup(func() {
		s.Stop()
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// Attach attaches a transport, and returns s.
func (s *Server) Attach(transport transports.Transport) *Server {
	s.t.Helper()
	if err := transport.Attach(s.ctx, s); err != nil {
		s.t.Fatalf("Attach: %v", err)
	}
	return s
}

// Accept waits for the next connection.
func (s *Server) Accept() *Conn {
	s.t.Helper()
	return Receive(s.t, "a connection", s.accepted)
}

func (s *Server) Serve(conn transports.Conn, target transports.Target) {
	c := &Conn{Conn: conn, Target: target, closed: make(chan struct{})}
	c.close = sync.OnceFunc(func() {
		conn.Close()
		close(c.closed)
	})
	defer context.AfterFunc(s.ctx, c.Close)()
	select {
	case s.accepted <- c:
	case <-c.closed:
	}
	<-c.closed
	c.busy.Lock()
	defer c.busy.Unlock()
}

func (s *Server) Handle(method, pattern string, handler http.Handler) {
	s.mux.Handle(method+" "+pattern, handler)
}

func (s *Server) MaxFrameBytes() int { return MaxFrameBytes }

func (s *Server) AllowsOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return origin == "" || origin == AllowedOrigin
}

func (c *Conn) Read() ([]byte, error) {
	c.busy.RLock()
	defer c.busy.RUnlock()
	return c.Conn.Read()
}

func (c *Conn) Write(frame []byte) error {
	c.busy.RLock()
	defer c.busy.RUnlock()
	return c.Conn.Write(frame)
}

// Close closes the transport's connection, once.
func (c *Conn) Close() { c.close() }

// Go runs f on a goroutine, and returns where its result will arrive.
func Go[T any](f func() T) <-chan T {
	result := make(chan T, 1)
	go func() { result <- f() }()
	return result
}

// Receive takes a value, or fails the test if none comes.
func Receive[T any](t testing.TB, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatalf("timed out waiting for %s", what)
	}
	return value
}

// Next reads a frame as text, or fails the test.
func Next(t testing.TB, conn transports.Conn) string {
	t.Helper()
	var frame []byte
	if err := Receive(t, "a frame", Go(func() (err error) { frame, err = conn.Read(); return err })); err != nil {
		t.Fatalf("Read: %v", err)
	}
	return string(frame)
}

// Expect reads these frames, or fails the test.
func Expect(t testing.TB, conn transports.Conn, frames ...string) {
	t.Helper()
	for _, want := range frames {
		if got := Next(t, conn); got != want {
			t.Fatalf("read %.100q (%d bytes), want %.100q (%d bytes)", got, len(got), want, len(want))
		}
	}
}

// ExpectEnd returns the error of a Read that must fail.
func ExpectEnd(t testing.TB, conn transports.Conn) error {
	t.Helper()
	var frame []byte
	err := Receive(t, "Read to fail", Go(func() (err error) { frame, err = conn.Read(); return err }))
	if err == nil {
		t.Fatalf("read %.100q, want an error", frame)
	}
	return err
}

// Send writes these frames, or fails the test.
func Send(t testing.TB, conn transports.Conn, frames ...string) {
	t.Helper()
	for _, frame := range frames {
		if err := Receive(t, "Write", Go(func() error { return conn.Write([]byte(frame)) })); err != nil {
			t.Fatalf("Write: %v", err)
		}
	}
}
