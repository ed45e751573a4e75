package redistest

import (
	"net"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// Proxy is a faulty network in front of a [Server].
type Proxy struct {
	listener net.Listener
	target   atomic.Pointer[string]
	// era counts the silences. A connection works only in the era that it began in.
	era     atomic.Int64
	down    atomic.Bool
	delay   atomic.Int64
	rewrite atomic.Pointer[func([]byte) []byte]
}

// StartProxy runs a proxy that passes everything on until told otherwise.
func (s *Server) StartProxy() *Proxy {
	s.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = listener.Close() })
	p := &Proxy{listener: listener}
	p.PointTo(s)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go p.serve(conn)
		}
	}()
	return p
}

// URL returns the value for store.redis.
func (p *Proxy) URL() string { return "redis://" + p.listener.Addr().String() }

// PointTo sends new connections to s, as a changed DNS name would.
func (p *Proxy) PointTo(s *Server) { p.target.Store(new(s.Addr())) }

// Drop makes every connection silent for good, and new ones too until Restore.
func (p *Proxy) Drop() {
	p.down.Store(true)
	p.era.Add(1)
}

// Restore lets new connections work.
func (p *Proxy) Restore() {
	p.era.Add(1)
	p.down.Store(false)
}

const piece = 32 << 10

// Throttle limits each direction of each connection to about so many bytes a second.
func (p *Proxy) Throttle(rate int) { p.delay.Store(int64(time.Second) / int64(rate)) }

// Rewrite replaces a pattern in Redis's replies with text of the same length.
func (p *Proxy) Rewrite(pattern, text string) {
	compiled := regexp.MustCompile(pattern)
	p.rewrite.Store(new(func(reply []byte) []byte { return compiled.ReplaceAllLiteral(reply, []byte(text)) }))
}

// SetClock makes INFO give this time.
func (p *Proxy) SetClock(now time.Time) {
	p.Rewrite(`server_time_usec:\d+`, "server_time_usec:"+strconv.FormatInt(now.UnixMicro(), 10))
}

func (p *Proxy) serve(client net.Conn) {
	defer client.Close()
	era := p.era.Load()
	server, err := net.Dial("tcp", *p.target.Load())
	if err != nil {
		return
	}
	pass := func(from, to net.Conn) {
		defer to.Close()
		for buffer := make([]byte, piece); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			data := buffer[:n]
			if rewrite := p.rewrite.Load(); rewrite != nil && from == server {
				data = (*rewrite)(data)
			}
			time.Sleep(time.Duration(p.delay.Load() * int64(n)))
			if !p.down.Load() && p.era.Load() == era {
				_, _ = to.Write(data) // The other direction notices a failure.
			}
		}
	}
	var passing sync.WaitGroup
	passing.Go(func() { pass(client, server) })
	pass(server, client)
	passing.Wait()
}
