package wsconn

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/sockets"
)

// A pair is a server's connection, read as a session would, and its client's socket.
type pair struct {
	*Conn
	t      *testing.T
	client net.Conn
	from   *bufio.Reader

	mu     sync.Mutex
	got    []string
	polled int
	ended  bool
}

func plainAndSecure(t *testing.T, test func(t *testing.T, p *pair)) {
	for _, secure := range []bool{false, true} {
		t.Run(fmt.Sprint("TLS ", secure), func(t *testing.T) { test(t, connect(t, secure)) })
	}
}

func connect(t *testing.T, secure bool) *pair {
	listener, err := sockets.Listen("127.0.0.1:0", sockets.Limits{Sockets: 100, Share: 100, IsProxy: func(netip.Addr) bool { return false }})
	if err != nil {
		t.Fatal(err)
	}
	accepted := make(chan *Conn, 1)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _ := Accept(w, r, Settings{MaxFrameBytes: 1 << 16})
		accepted <- conn
	})}}
	p := &pair{t: t}
	if secure {
		server.StartTLS()
		p.client, err = tls.Dial("tcp", listener.Addr().String(), server.Client().Transport.(*http.Transport).TLSClientConfig)
	} else {
		server.Start()
		p.client, err = net.Dial("tcp", listener.Addr().String())
	}
	if t.Cleanup(server.Close); err != nil {
		t.Fatal(err)
	}
	p.send([]byte("GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"))
	p.from = bufio.NewReader(p.client)
	if _, err := http.ReadResponse(p.from, nil); err != nil { //nolint:bodyclose // it has none
		t.Fatal(err)
	}
	p.Conn = <-accepted
	t.Cleanup(func() {
		p.client.Close()
		p.Close()
	})
	go func() {
		for frame, err := p.Read(); err == nil; frame, err = p.Read() {
			p.locked(func() { p.got = append(p.got, string(frame)) })
		}
		p.locked(func() { p.ended = true })
	}()
	return p
}

func (p *pair) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

func (p *pair) send(data []byte) {
	if _, err := p.client.Write(data); err != nil {
		p.t.Fatal(err)
	}
}

// tick polls, and refuses the messages that start with "!".
func (p *pair) tick() {
	p.Poll(func(frame []byte) bool {
		if bytes.HasPrefix(frame, []byte("!")) {
			return false
		}
		p.locked(func() { p.got, p.polled = append(p.got, string(frame)), p.polled+1 })
		return true
	})
}

func (p *pair) until(what string, meanwhile func(), holds func() bool) {
	p.t.Helper()
	for done, deadline := false, time.Now().Add(time.Minute); ; meanwhile() {
		if p.locked(func() { done = holds() }); done {
			return
		} else if runtime.Gosched(); time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// stream sends inputs until a poll has taken the last one.
func (p *pair) stream() {
	p.until("a poll to take an input", func() {
		p.locked(func() { p.got, p.polled = nil, 0 })
		p.socket.in.mu.Lock()
		p.socket.in.pace = maxPace
		p.socket.in.mu.Unlock()
		p.tick()
		p.send(clientFrame(finalFrame|binaryOpcode, "input"))
		p.until("an input", p.tick, func() bool { return len(p.got) == 1 })
	}, func() bool { return p.polled == 1 })
	p.locked(func() { p.got, p.polled = nil, 0 })
}

func clientFrame(first byte, payload string) []byte {
	frame := appendMessage(nil, 0, []byte(payload))
	head, key := len(frame)-len(payload), binary.BigEndian.AppendUint32(nil, uint32(len(payload))*2654435761)
	masked := append(bytes.Clone(frame[:head]), key...)
	masked[0], masked[1] = first, masked[1]|maskedFrame
	for i := range len(payload) {
		masked = append(masked, payload[i]^key[i%maskBytes])
	}
	return masked
}

func TestPollsAndReadsGiveEachMessageOnceAndInOrder(t *testing.T) {
	plainAndSecure(t, func(t *testing.T, p *pair) {
		go io.Copy(io.Discard, p.from) //nolint:errcheck // It ends with the socket.
		random := rand.New(rand.NewPCG(1, 2))
		for round := range 300 {
			p.stream()
			var want []string
			var data []byte
			for i := range 1 + random.IntN(4) {
				size := []int{0, 5, 20, 110, 120, 300, 500, 3000}[random.IntN(8)]
				message := fmt.Sprintf("%s%d.%d%*s", "!"[:random.IntN(6)/5], round, i, size, "")
				if want = append(want, message); random.IntN(6) > 0 {
					data = append(data, clientFrame(finalFrame|byte(textOpcode+random.IntN(2)), message)...)
					continue
				}
				data = append(data, clientFrame(textOpcode, message[:2])...)
				data = append(data, clientFrame(finalFrame|pingOpcode, "hi")...)
				data = append(data, clientFrame(finalFrame|continuationOpcode, message[2:])...)
			}
			for len(data) > 0 {
				n := min(len(data), []int{1, 7, 40, 5000}[random.IntN(4)])
				p.send(data[:n])
				if data = data[n:]; random.IntN(2) == 0 {
					p.tick()
				}
			}
			p.until("the messages", p.tick, func() bool { return len(p.got) >= len(want) })
			p.locked(func() {
				if fmt.Sprintf("%q", p.got) != fmt.Sprintf("%q", want) {
					t.Fatalf("round %d: got %.12q, want %.12q", round, p.got, want)
				}
				p.polled = 0
			})
		}
	})
}

func TestWhatAPollMustNotKeepWaitingNeedsNone(t *testing.T) {
	for name, c := range map[string]struct {
		do    func(p *pair)
		holds func(p *pair) bool
	}{
		"a large message": {
			func(p *pair) { p.send(clientFrame(finalFrame|textOpcode, string(make([]byte, hushBytes)))) },
			func(p *pair) bool { return len(p.got) == 1 },
		},
		"a message after a silence": {
			func(p *pair) {
				for range maxPace {
					p.tick()
				}
				p.send(clientFrame(finalFrame|textOpcode, "{}"))
			},
			func(p *pair) bool { return len(p.got) == 1 },
		},
		"a hang-up": {func(p *pair) { p.client.Close() }, func(p *pair) bool { return p.ended }},
	} {
		t.Run(name, func(t *testing.T) {
			plainAndSecure(t, func(_ *testing.T, p *pair) {
				p.stream()
				c.do(p)
				p.until(name, func() {}, func() bool { return c.holds(p) })
			})
		})
	}
}

func TestPollingCanStopAndBeginAgain(t *testing.T) {
	plainAndSecure(t, func(_ *testing.T, p *pair) {
		for range 3 {
			p.stream()
			p.StopPolling()
			p.send(clientFrame(finalFrame|textOpcode, "{}"))
			p.until("a message with no poll", func() {}, func() bool { return len(p.got) == 1 })
		}
	})
}

func TestAClientThatStreamsComesToBePolled(t *testing.T) {
	plainAndSecure(t, func(t *testing.T, p *pair) {
		state := func() (parked, hushed bool) {
			p.socket.in.mu.Lock()
			defer p.socket.in.mu.Unlock()
			return p.socket.in.parked, p.socket.direct.hushed
		}
		tickIfHushed := func() {
			if _, hushed := state(); hushed {
				p.tick()
			}
		}
		for sent := 1; sent <= 100; sent++ {
			p.send(clientFrame(finalFrame|binaryOpcode, "input"))
			p.until("an input", tickIfHushed, func() bool { return len(p.got) == sent })
			for parked, _ := state(); !parked; parked, _ = state() {
				runtime.Gosched()
			}
			p.tick()
		}
		if p.polled < 10 {
			t.Errorf("polls took %d of 100 inputs", p.polled)
		}
	})
}

func TestTryWriteNeverWaitsForAClientThatDoesNotRead(t *testing.T) {
	plainAndSecure(t, func(t *testing.T, p *pair) {
		var want []byte
		for i := 0; len(want) < 200<<20; i++ {
			frame := fmt.Appendf(nil, "%60000d", i)
			if want = appendMessage(want, textOpcode, frame); !p.TryWrite(frame) {
				go p.Write(frame) //nolint:errcheck // The client sees what it wrote.
				break
			}
		}
		got := make([]byte, len(want))
		if _, err := io.ReadFull(p.from, got); err != nil || !bytes.Equal(got, want) || len(want) >= 200<<20 {
			t.Errorf("of %d bytes, the client read others: %v", len(want), err)
		}
	})
}

func FuzzCutMessage(f *testing.F) {
	f.Add(clientFrame(finalFrame|textOpcode, "{}"))
	f.Add(clientFrame(finalFrame|binaryOpcode, string(make([]byte, 200))))
	f.Add([]byte("\x81\xff\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		message, rest, ok := cutMessage(data, nil)
		if m := (meter{allowance: unlimited}); ok && (!m.allow(data[:len(data)-len(rest)]) || !m.betweenMessages() || len(message)+len(rest)+2+maskBytes > len(data)) {
			t.Errorf("%q is cut into %q and %q", data, message, rest)
		}
	})
}
