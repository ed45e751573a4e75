// Package transporttest checks a transport against the contract in package
// transports. It plays both the server and the client.
package transporttest

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
	fake "github.com/gameserver/gameserver/transports/internal/fakeserver"
)

// Setup returns a new transport, not yet attached, and a dialer that will reach
// it. url is the listener that serves the routes which the transport adds.
type Setup func(t *testing.T, url string) (transports.Transport, client.Dialer)

const (
	join    = `{"t":"join","token":"secret"}`
	welcome = `{"t":"welcome","user":"ann"}`
	refusal = `{"t":"error","code":"kicked","message":"bye","fatal":true}`
)

// Run checks a transport, calling setup afresh for each of its subtests. They
// run one at a time. Run it with the race detector too.
func Run(t *testing.T, setup Setup) {
	for _, check := range []struct {
		name string
		run  func(*suite)
	}{
		{"frames arrive whole and in order, both ways at once", (*suite).ordered},
		{"both ends agree on the encoding", (*suite).encodings},
		{"connections are separate", (*suite).separate},
		{"a large frame reaches the client", (*suite).largeFrame},
		{"a frame over the limit is refused and can be answered", (*suite).frameLimit},
		{"a refused join reaches the client", (*suite).refusedJoin},
		{"frames written before Close arrive", (*suite).lastFrames},
		{"the server learns of a client's Close", (*suite).clientClose},
		{"Write blocks for a client that is not reading, and loses nothing", (*suite).backpressure},
		{"Close unblocks Read and Write", (*suite).closeUnblocks},
		{"connections end, and none lasts, once the server stops", (*suite).stopped},
	} {
		t.Run(check.name, func(t *testing.T) {
			server := fake.New(t)
			transport, dial := setup(t, server.URL)
			check.run(&suite{T: t, server: server.Attach(transport), dial: dial})
		})
	}
}

type suite struct {
	*testing.T
	server *fake.Server
	dial   client.Dialer
}

// playerEnd closes a dialled connection once.
type playerEnd struct {
	transports.Conn
	encoding transports.Encoding
	once     sync.Once
}

func (p *playerEnd) Close() { p.once.Do(p.Conn.Close) }

// open connects, and answers the join with reply.
func (s *suite) open(name string, encoding transports.Encoding, reply string) (*playerEnd, *fake.Conn) {
	s.Helper()
	player := &playerEnd{}
	joining := fake.Go(func() (err error) {
		player.Conn, player.encoding, err = s.dial(s.Context(), transports.Target{Kind: "arena", Name: name, Encoding: encoding})
		if err != nil {
			s.Errorf("dialling: %v", err)
			return err
		}
		return player.Write([]byte(join))
	})
	server := s.server.Accept()
	if server.Target.Kind != "arena" || server.Target.Name != name {
		s.Errorf("the target is %+v, want arena/%s", server.Target, name)
	}
	fake.Expect(s, server, join)
	fake.Send(s, server, reply)
	s.finish("the join", joining)
	s.Cleanup(func() {
		// Closing both ends together spares either a wait for the other.
		go server.Close()
		player.Close()
	})
	fake.Expect(s, player, reply)
	return player, server
}

func (s *suite) connect() (*playerEnd, *fake.Conn) {
	s.Helper()
	return s.open("main", transports.JSON, welcome)
}

func (s *suite) finish(what string, result <-chan error) {
	s.Helper()
	if err := fake.Receive(s, what, result); err != nil {
		s.Fatalf("%s: %v", what, err)
	}
}

// numbered is a frame of exactly size bytes.
func numbered(n, size int) string {
	head := fmt.Sprintf(`{"t":"event","n":%d,"data":"é`, n)
	return head + strings.Repeat("x", size-len(head)-2) + `"}`
}

// writeAll reuses one buffer, which exposes a Write that keeps its frame.
func writeAll(conn transports.Conn, frames ...string) <-chan error {
	return fake.Go(func() error {
		var buffer []byte
		for _, frame := range frames {
			buffer = append(buffer[:0], frame...)
			if err := conn.Write(buffer); err != nil {
				return err
			}
			clear(buffer)
		}
		return nil
	})
}

func closing(conn transports.Conn) <-chan error {
	return fake.Go(func() error { conn.Close(); return nil })
}

func (s *suite) ordered() {
	player, server := s.connect()
	frames := make([]string, 300)
	for i := range frames {
		frames[i] = numbered(i, 40+i*i%1000)
	}
	up, down := writeAll(player, frames...), writeAll(server, frames...)
	for _, frame := range frames {
		fake.Expect(s, server, frame)
		fake.Expect(s, player, frame)
	}
	s.finish("the client's writes", up)
	s.finish("the server's writes", down)
}

func (s *suite) encodings() {
	for _, asked := range []transports.Encoding{transports.JSON, transports.Binary} {
		player, server := s.open("main", asked, welcome)
		if player.encoding != server.Target.Encoding || (player.encoding != transports.JSON && player.encoding != transports.Binary) {
			s.Fatalf("the client has encoding %q and the server %q", player.encoding, server.Target.Encoding)
		}
		if player.encoding == transports.Binary {
			const notText = "\x03\x00\xff\r\n\x80"
			up, down := writeAll(player, notText), writeAll(server, notText)
			fake.Expect(s, server, notText)
			fake.Expect(s, player, notText)
			s.finish("the client's write", up)
			s.finish("the server's write", down)
		}
	}
}

func (s *suite) separate() {
	firstPlayer, first := s.open("first", transports.JSON, welcome)
	secondPlayer, second := s.open("Second_2-b", transports.JSON, welcome)
	written := writeAll(second, numbered(2, 40))
	closed := closing(first)
	_ = fake.ExpectEnd(s, firstPlayer)
	s.finish("Close", closed)
	fake.Expect(s, secondPlayer, numbered(2, 40))
	s.finish("Write", written)
}

func (s *suite) largeFrame() {
	player, server := s.connect()
	frames := []string{numbered(1, 40), numbered(2, 2<<20), numbered(3, 40)}
	written := writeAll(server, frames...)
	fake.Expect(s, player, frames...)
	s.finish("Write", written)
}

func (s *suite) frameLimit() {
	for _, size := range []int{fake.MaxFrameBytes + 1, 20 * fake.MaxFrameBytes} {
		player, server := s.connect()
		written := writeAll(player, numbered(1, fake.MaxFrameBytes))
		fake.Expect(s, server, numbered(1, fake.MaxFrameBytes))
		s.finish("Write", written)

		writeAll(player, numbered(2, size))
		if err := fake.ExpectEnd(s, server); !errors.Is(err, transports.ErrFrameTooLarge) {
			s.Fatalf("Read of %d bytes gave %v, want ErrFrameTooLarge", size, err)
		}
		s.sayGoodbye(player, server, refusal)
	}
}

// sayGoodbye checks that the server's last frames arrive, and then the end.
func (s *suite) sayGoodbye(player, server transports.Conn, frames ...string) {
	s.Helper()
	closed := fake.Go(func() error {
		defer server.Close()
		return <-writeAll(server, frames...)
	})
	fake.Expect(s, player, frames...)
	_ = fake.ExpectEnd(s, player)
	s.finish("Write and Close", closed)
}

func (s *suite) refusedJoin() {
	player, server := s.open("main", transports.JSON, refusal)
	s.sayGoodbye(player, server)
}

func (s *suite) lastFrames() {
	player, server := s.connect()
	writeAll(player, numbered(0, 1000)) // The server never reads this.
	s.sayGoodbye(player, server, numbered(1, 40), numbered(2, 20000), refusal)
}

func (s *suite) clientClose() {
	player, server := s.connect()
	closed := fake.Go(func() error {
		defer player.Close()
		return player.Write([]byte(`{"t":"leave"}`))
	})
	fake.Expect(s, server, `{"t":"leave"}`)
	_ = fake.ExpectEnd(s, server)
	s.finish("Write and Close", closed)
}

// floodFrameBytes is the size of the frames that fill a transport's buffers.
const floodFrameBytes = 32 << 10

// flood writes until Write blocks. Setting stop makes the frame after the
// blocked one a refusal, and the last.
func (s *suite) flood(server transports.Conn) (stop *atomic.Bool, result <-chan error) {
	s.Helper()
	const mostBuffered = 64 << 20
	var written atomic.Int64
	stop = new(atomic.Bool)
	result = fake.Go(func() error {
		for n := 0; !stop.Load() && n*floodFrameBytes < mostBuffered; n++ {
			if err := server.Write([]byte(numbered(n, floodFrameBytes))); err != nil {
				return err
			}
			written.Add(1)
		}
		return server.Write([]byte(refusal))
	})
	// Nothing signals that a Write is blocked but that it makes no progress.
	for before := int64(-1); before != written.Load(); time.Sleep(200 * time.Millisecond) {
		before = written.Load()
	}
	if written.Load()*floodFrameBytes >= mostBuffered {
		s.Fatalf("Write took %d MiB for a client that is not reading", mostBuffered>>20)
	}
	return stop, result
}

func (s *suite) backpressure() {
	player, server := s.connect()
	stop, written := s.flood(server)
	stop.Store(true)
	for n := 0; ; n++ {
		frame := fake.Next(s, player)
		if frame == refusal {
			break
		}
		if frame != numbered(n, floodFrameBytes) {
			s.Fatalf("frame %d is %.50q", n, frame)
		}
	}
	s.finish("Write", written)
}

func (s *suite) closeUnblocks() {
	_, server := s.connect()
	read := fake.Go(func() error { _, err := server.Read(); return err })
	_, written := s.flood(server)
	s.finish("Close", closing(server))
	if fake.Receive(s, "the blocked Read", read) == nil {
		s.Error("the blocked Read gave no error")
	}
	if fake.Receive(s, "the blocked Write", written) == nil {
		s.Error("Write gave no error after Close")
	}
}

func (s *suite) stopped() {
	player, _ := s.connect()
	s.server.Stop()
	_ = fake.ExpectEnd(s, player)

	// A transport may notice a moment late. The server then closes what it is given.
	late, _, err := s.dial(s.Context(), transports.Target{Kind: "arena", Name: "main", Encoding: transports.JSON})
	if err != nil {
		return
	}
	defer late.Close()
	writeAll(late, join)
	_ = fake.Receive(s, "a late connection to end", fake.Go(func() error {
		for {
			if _, err := late.Read(); err != nil {
				return err
			}
		}
	}))
}
