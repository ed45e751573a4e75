package conformance

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

// A network is a faulty way from one player to the first server that answers.
type network struct {
	url     string
	servers []string

	// deaf loses all that the servers send.
	deaf atomic.Bool
	// toLose and toRepeat count the next diffs on a WebSocket that this happens to.
	toLose, toRepeat atomic.Int64
	// baselines counts those on WebSockets.
	baselines atomic.Int64
	// balances has new connections start at each server in turn.
	balances atomic.Bool
	// toldNodeGone is whether a check has had that answer.
	toldNodeGone atomic.Bool

	mu   sync.Mutex
	down bool
	turn int
	open []net.Conn
}

func startNetwork(t *testing.T, urls ...string) *network {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.OK(t, err)
	n := &network{url: "http://" + listener.Addr().String(), servers: urls}
	t.Cleanup(func() {
		listener.Close()
		n.cut()
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go n.pass(conn)
		}
	}()
	return n
}

// cut ends every connection, and new ones until mend.
func (n *network) cut() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, conn := range n.open {
		conn.Close()
	}
	n.down, n.open = true, nil
}

func (n *network) mend() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.down = false
	n.deaf.Store(false)
}

func (n *network) dial(player net.Conn) net.Conn {
	n.mu.Lock()
	defer n.mu.Unlock()
	start := n.turn
	if n.balances.Load() {
		n.turn++
	}
	for i := 0; i < len(n.servers) && !n.down; i++ {
		if server, err := net.Dial("tcp", strings.TrimPrefix(n.servers[(start+i)%len(n.servers)], "http://")); err == nil {
			n.open = append(n.open, player, server)
			return server
		}
	}
	return nil
}

func (n *network) pass(player net.Conn) {
	defer player.Close()
	server := n.dial(player)
	if server == nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, player)
		server.Close()
	}()
	from, to := bufio.NewReader(server), unlessDeaf{n, player}
	// A client may open its WebSocket on a connection that has had other requests.
	for {
		if _, err := from.Peek(1); err != nil {
			return
		}
		if next, _ := from.Peek(from.Buffered()); bytes.HasPrefix(next, []byte("HTTP/1.1 101")) {
			n.passSocket(from, to)
			return
		} else if _, err := io.CopyN(to, from, int64(len(next))); err != nil {
			return
		}
	}
}

type unlessDeaf struct {
	network *network
	player  io.Writer
}

func (w unlessDeaf) Write(data []byte) (int, error) {
	if w.network.deaf.Load() {
		return len(data), nil
	}
	return w.player.Write(data)
}

func (n *network) passSocket(from *bufio.Reader, to io.Writer) {
	for header := ""; header != "\r\n"; {
		var err error
		if header, err = from.ReadString('\n'); err != nil {
			return
		}
		_, _ = io.WriteString(to, header) // A player's end closes the server's, which ends the reading.
	}
	for {
		frame, message, err := readSocketFrame(from)
		if err != nil {
			return
		}
		isState := func(tag byte, name string) bool {
			return frame[0]&0x0f <= 2 && (bytes.HasPrefix(message, []byte{tag}) || bytes.HasPrefix(message, []byte(`{"t":"`+name)))
		}
		switch {
		case bytes.Contains(message, []byte(`"node_gone"`)):
			n.toldNodeGone.Store(true)
		case isState(1, "baseline"):
			n.baselines.Add(1)
		case isState(2, "diff") && takeOne(&n.toLose):
			continue
		case isState(2, "diff") && takeOne(&n.toRepeat):
			_, _ = to.Write(frame)
		}
		_, _ = to.Write(frame)
	}
}

func takeOne(count *atomic.Int64) bool {
	left := count.Load()
	return left > 0 && count.CompareAndSwap(left, left-1)
}

// readSocketFrame reads a server's frame, which has no mask.
func readSocketFrame(from *bufio.Reader) (frame, message []byte, err error) {
	head, err := from.Peek(2)
	if err != nil {
		return nil, nil, err
	}
	size := uint64(head[1])
	extra := map[uint64]int{126: 2, 127: 8}[size]
	if head, err = from.Peek(2 + extra); err != nil {
		return nil, nil, err
	}
	if extra > 0 {
		size = binary.BigEndian.Uint64(append(make([]byte, 8-extra), head[2:]...))
	}
	frame = make([]byte, uint64(len(head))+size)
	_, err = io.ReadFull(from, frame)
	return frame, frame[2+extra:], err
}
