//go:build unix

package cluster

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

// A blockage is how a proxy treats the connections from somewhere.
type blockage string

const (
	// reset closes them, stalled holds back all their bytes, and muted only the replies.
	reset   blockage = "reset"
	stalled blockage = "stalled"
	muted   blockage = "muted"

	// anyone is where a connection is from, unless the proxy is a door.
	anyone = ""
)

// A proxy passes each TCP connection to the next target that takes it.
type proxy struct {
	address string
	isDoor  bool

	mu      sync.Mutex
	changed sync.Cond
	targets []string
	turn    int
	closed  bool
	// blocked is by where connections are from, and open says that of each.
	blocked map[string]blockage
	open    map[net.Conn]string
}

func startProxy(t testing.TB, targets ...string) *proxy { return (&proxy{targets: targets}).listen(t) }

// startDoor starts a proxy for one node's peers, which it tells apart by the address that they advertise.
func startDoor(t testing.TB) *proxy { return (&proxy{isDoor: true}).listen(t) }

func (p *proxy) listen(t testing.TB) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.OK(t, err)
	p.address, p.changed.L, p.blocked, p.open = listener.Addr().String(), &p.mu, map[string]blockage{}, map[net.Conn]string{}
	t.Cleanup(func() {
		listener.Close()
		p.change(func() { p.closed = true })
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go p.pass(conn)
		}
	}()
	return p
}

func (p *proxy) setTargets(targets ...string)    { p.change(func() { p.targets = targets }) }
func (p *proxy) block(from string, how blockage) { p.change(func() { p.blocked[from] = how }) }
func (p *proxy) unblock()                        { p.change(func() { clear(p.blocked) }) }

func (p *proxy) change(edit func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit()
	for conn, from := range p.open {
		if p.closed || p.blocked[from] == reset {
			conn.Close()
		}
	}
	p.changed.Broadcast()
}

func (p *proxy) pass(conn net.Conn) {
	defer conn.Close()
	var head bytes.Buffer
	from := anyone
	if p.isDoor {
		request, err := http.ReadRequest(bufio.NewReader(io.TeeReader(conn, &head)))
		if err != nil {
			return
		}
		from = request.Header.Get("Gameserver-From")
	}
	var targets []string
	var turn int
	p.change(func() {
		p.turn++
		p.open[conn], targets, turn = from, p.targets, p.turn
	})
	defer p.change(func() { delete(p.open, conn) })
	for i := range targets {
		if target, err := net.Dial("tcp", targets[(turn+i)%len(targets)]); err == nil {
			go func() {
				_, _ = io.Copy(valve{p, target, from, false}, io.MultiReader(&head, conn))
				target.Close()
			}()
			_, _ = io.Copy(valve{p, conn, from, true}, target)
			return
		}
	}
}

// A valve writes one direction of a connection, when its proxy allows.
type valve struct {
	*proxy
	to      io.Writer
	from    string
	replies bool
}

func (v valve) Write(data []byte) (int, error) {
	v.mu.Lock()
	for !v.closed && (v.blocked[v.from] == stalled || v.blocked[v.from] == muted && v.replies) {
		v.changed.Wait()
	}
	cut := v.blocked[v.from] == reset
	if v.mu.Unlock(); cut {
		return 0, net.ErrClosed
	}
	return v.to.Write(data)
}
