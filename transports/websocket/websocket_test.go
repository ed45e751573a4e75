package websocket_test

import (
	"context"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	coder "github.com/coder/websocket"

	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
	fake "github.com/gameserver/gameserver/transports/internal/fakeserver"
	"github.com/gameserver/gameserver/transports/websocket"
)

// upgrade makes the handshake by hand. The body of a 101 is the raw socket.
func upgrade(t testing.TB, s *fake.Server, headers ...string) (int, http.Header, io.ReadWriteCloser) {
	t.Helper()
	r, _ := http.NewRequest(http.MethodGet, s.URL+"/v1/worlds/arena/main/ws", nil)
	headers = append(headers, "Connection", "Upgrade", "Upgrade", "websocket",
		"Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.Client().Do(r)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { response.Body.Close() })
	raw, _ := response.Body.(io.ReadWriteCloser)
	return response.StatusCode, response.Header, raw
}

func rawPair(t testing.TB, s *fake.Server) (io.ReadWriteCloser, *fake.Conn) {
	_, _, raw := upgrade(t, s)
	return raw, s.Accept()
}

func reading(conn transports.Conn) <-chan error {
	return fake.Go(func() error { _, err := conn.Read(); return err })
}

func TestHandshake(t *testing.T) {
	s := fake.New(t).Attach(websocket.New())
	const protocol = "Sec-WebSocket-Protocol"
	for _, c := range []struct {
		header, value string
		status        int
		answer        string
		encoding      transports.Encoding
		opcode        byte
	}{
		{"Origin", fake.AllowedOrigin, 101, "", transports.JSON, 0x81},
		{protocol, "chat, gameserver.v1.json, gameserver.v1.bin", 101, "gameserver.v1.json", transports.JSON, 0x81},
		{protocol, "gameserver.v1.bin,gameserver.v1.json", 101, "gameserver.v1.bin", transports.Binary, 0x82},
		{header: protocol, value: "gameserver.v2.bin", status: 400},
		{header: "Origin", value: "https://other.example", status: 403},
	} {
		status, header, raw := upgrade(t, s, c.header, c.value)
		if status != c.status || header.Get(protocol) != c.answer {
			t.Fatalf("%s: got %d %q", c.value, status, header.Get(protocol))
		}
		if raw == nil {
			continue
		}
		conn := s.Accept()
		fake.Send(t, conn, "{}")
		message := make([]byte, 4)
		if _, err := io.ReadFull(raw, message); err != nil || message[0] != c.opcode || conn.Target.Encoding != c.encoding {
			t.Errorf("%s: got %q, %v in %s", c.value, message, err, conn.Target.Encoding)
		}
	}
	s.Stop()
	if status, _, _ := upgrade(t, s); status != http.StatusServiceUnavailable {
		t.Errorf("a stopped server answered %d", status)
	}
}

func TestOverTLS(t *testing.T) {
	s := fake.NewTLS(t).Attach(websocket.New())
	player, _, err := client.WebSocket(s.URL, s.Client())(t.Context(), transports.Target{Kind: "a", Name: "b"})
	if err != nil {
		t.Fatal(err)
	}
	defer player.Close()
	conn := s.Accept()
	fake.Send(t, conn, "{}")
	go conn.Close()
	fake.Expect(t, player, "{}")
	_ = fake.ExpectEnd(t, player)
}

func TestAMessageCutShortIsAnError(t *testing.T) {
	s := fake.New(t).Attach(websocket.New())
	const noMask = "\x00\x00\x00\x00"
	for _, sent := range []string{"\x81\x85" + noMask, "\x81\x85" + noMask + "{}", "\x01\x82" + noMask + "{}"} {
		raw, conn := rawPair(t, s)
		if _, err := io.WriteString(raw, sent); err != nil {
			t.Fatal(err)
		}
		raw.Close()
		_ = fake.ExpectEnd(t, conn)
	}
}

func TestCloseDoesNotWaitForAPeerStalledInsideAFrame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		raw, conn := rawPair(t, fake.NewInMemory(t).Attach(websocket.New()))
		go io.Copy(io.Discard, raw)                         //nolint:errcheck // It ends with the socket.
		go io.WriteString(raw, "\x81\x85\x00\x00\x00\x00{") //nolint:errcheck // Likewise.
		began := time.Now()
		conn.Close()
		if took := time.Since(began); took != 2*time.Second {
			t.Errorf("Close took %s", took)
		}
	})
}

func TestWatchdog(t *testing.T) {
	const ping = "\x89\x82\x00\x00\x00\x00hi"
	endsInTime := func(t *testing.T, result <-chan error) {
		began := time.Now()
		if err, took := <-result, time.Since(began); err == nil || took < 30*time.Second || took > 45*time.Second {
			t.Errorf("got %v after %s", err, took)
		}
	}
	for name, check := range map[string]func(*testing.T, *fake.Server){
		"a peer that answers no ping is dropped": func(t *testing.T, s *fake.Server) {
			raw, conn := rawPair(t, s)
			go io.Copy(io.Discard, raw) //nolint:errcheck // It ends with the socket.
			endsInTime(t, reading(conn))
		},
		"a peer that accepts no data is dropped": func(t *testing.T, s *fake.Server) {
			_, conn := rawPair(t, s)
			endsInTime(t, fake.Go(func() error { return conn.Write([]byte("{}")) }))
		},
		"a slow peer gets a large frame": func(t *testing.T, s *fake.Server) {
			raw, conn := rawPair(t, s)
			reading(conn)
			go func() {
				for _, err := io.CopyN(io.Discard, raw, 8<<10); err == nil; _, err = io.CopyN(io.Discard, raw, 8<<10) {
					time.Sleep(time.Second)
				}
			}()
			if err := conn.Write([]byte(strings.Repeat(" ", 1<<20))); err != nil {
				t.Error(err)
			}
			raw.Close()
			time.Sleep(time.Second)
		},
		"a backlogged peer that pings has as long as any other": func(t *testing.T, s *fake.Server) {
			raw, conn := rawPair(t, s)
			read := reading(conn)
			go conn.Write([]byte("{}")) //nolint:errcheck // It ends with the socket.
			synctest.Wait()
			go io.WriteString(raw, ping) //nolint:errcheck // Likewise.
			endsInTime(t, read)
		},
		"a pong follows the message that held it up": func(t *testing.T, s *fake.Server) {
			raw, conn := rawPair(t, s)
			reading(conn)
			const size = 100 << 10
			go conn.Write(make([]byte, size)) //nolint:errcheck // The peer sees what it wrote.
			synctest.Wait()
			go io.WriteString(raw, ping) //nolint:errcheck // Likewise.
			time.Sleep(25 * time.Second)
			got := make([]byte, 10+size+4)
			if _, err := io.ReadFull(raw, got); err != nil || string(got[10+size:]) != "\x8a\x02hi" {
				t.Errorf("got %q, %v", got[10+size:], err)
			}
			raw.Close()
			time.Sleep(time.Second)
		},
		"the Go client answers pings": func(t *testing.T, s *fake.Server) {
			answered := make(chan error)
			s.Handle("GET", "/other/", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				ws, err := coder.Accept(w, r, &coder.AcceptOptions{Subprotocols: []string{string(transports.JSON)}})
				if err == nil {
					err = ws.Ping(ws.CloseRead(t.Context()))
					ws.CloseNow()
				}
				answered <- err
			}))
			player, _, err := client.WebSocket(s.URL+"/other", s.Client())(t.Context(), transports.Target{Kind: "a", Name: "b"})
			if err != nil {
				t.Fatal(err)
			}
			defer player.Close()
			reading(player)
			if err := fake.Receive(t, "a pong", answered); err != nil {
				t.Error(err)
			}
		},
		"an idle peer is pinged every 15 s, and stays if it answers": func(t *testing.T, s *fake.Server) {
			var pings atomic.Int32
			options := &coder.DialOptions{HTTPClient: s.Client(), OnPingReceived: func(context.Context, []byte) bool { return pings.Add(1) > 0 }}
			player, _, err := coder.Dial(t.Context(), s.URL+"/v1/worlds/a/b/ws", options) //nolint:bodyclose // The library owns it.
			if err != nil {
				t.Fatal(err)
			}
			defer player.CloseNow()
			player.CloseRead(t.Context())
			read := reading(s.Accept())
			time.Sleep(time.Hour + time.Second)
			if got := pings.Load(); got != 240 {
				t.Errorf("%d pings in an hour", got)
			}
			if len(read) > 0 {
				t.Error(<-read)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				check(t, fake.NewInMemory(t).Attach(websocket.New()))
			})
		})
	}
}

func TestWriteDoesNotAllocate(t *testing.T) {
	raw, conn := rawPair(t, fake.New(t).Attach(websocket.New()))
	go io.Copy(io.Discard, raw) //nolint:errcheck // It ends with the socket.
	frame := make([]byte, 100)
	// The average is rounded down, which forgives the race detector's habit of
	// emptying pools.
	if allocations := testing.AllocsPerRun(1000, func() {
		if err := conn.Write(frame); err != nil {
			t.Fatal(err)
		}
	}); allocations != 0 {
		t.Errorf("%v allocations per Write", allocations)
	}
}

// BenchmarkIdleConnection reports what closing the server's ends frees: the
// transport's share, with the socket and the fake server's bookkeeping.
func BenchmarkIdleConnection(b *testing.B) {
	const count = 500
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	s := fake.New(b).Attach(websocket.New())
	for b.Loop() {
		raws, conns := make([]io.Closer, count), make([]*fake.Conn, count)
		for i := range count {
			raws[i], conns[i] = rawPair(b, s)
		}
		open := heap()
		for i := range count {
			raws[i].Close()
			conns[i].Close()
		}
		clear(conns)
		b.ReportMetric((open-heap())/count, "heap-B/conn")
	}
}
