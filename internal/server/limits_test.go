package server

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

const worldPath = "/v1/worlds/arena/main"

// A rig is a running server on loopback.
type rig struct {
	*Server
	t *testing.T
}

func newRig(t *testing.T, limits config.LimitsConfig, changes ...func(*config.Config)) rig {
	t.Helper()
	limits.JoinTimeout = time.Hour // so that only the limit under test closes anything
	c := config.Config{
		Listen: "127.0.0.1:0", Store: config.StoreConfig{Dir: t.TempDir()}, Logger: slog.New(slog.DiscardHandler), Limits: limits,
		Kinds: map[string]config.KindConfig{"arena": {Plugins: []config.PluginConfig{{Name: "relay"}}}},
	}
	for _, change := range changes {
		change(&c)
	}
	s, err := New(c)
	testkit.OK(t, err)
	testkit.OK(t, s.Listen())
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- s.Run(ctx) }()
	t.Cleanup(func() { stop(); testkit.OK(t, <-stopped) })
	return rig{s, t}
}

func (r rig) joinFrame(user string) string {
	token, err := r.Token(user, 0)
	testkit.OK(r.t, err)
	return `{"t":"join","token":"` + token + `"}`
}

func (r rig) tryJoin(user string) error {
	token, err := r.Token(user, 0)
	testkit.OK(r.t, err)
	world := (&client.Client{URL: r.URL(), Token: token}).World("arena", "main")
	r.t.Cleanup(world.Leave)
	return world.Join(servertest.Context(r.t), nil)
}

// A peer is a client that writes its own bytes, and never reconnects.
type peer struct {
	net.Conn
	in *bufio.Reader
	t  *testing.T
}

// get sends a request on a new socket, and reads the head of the answer.
func (r rig) get(path, headers string, status int) peer {
	r.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.URL(), "http://"))
	testkit.OK(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	testkit.OK(r.t, conn.SetDeadline(time.Now().Add(testkit.Patience)))
	p := peer{conn, bufio.NewReader(conn), r.t}
	fmt.Fprintf(p, "GET %s HTTP/1.1\r\nHost: game\r\n%s\r\n", path, headers)
	p.await(fmt.Sprint("HTTP/1.1 ", status))
	p.await("\r\n\r\n")
	return p
}

const upgradeHeaders = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"

func (r rig) upgrade() peer {
	r.t.Helper()
	return r.get(worldPath+"/ws", upgradeHeaders, 101)
}

func (r rig) joined(user string) peer {
	r.t.Helper()
	p := r.upgrade()
	p.send(frame(textFrame, r.joinFrame(user)))
	p.await(`"welcome"`)
	return p
}

// openHTTP joins by the HTTP transport, and gives the connection's path.
func (r rig) openHTTP(user string) string {
	r.t.Helper()
	var opened struct{ Connection string }
	_, body := r.request(http.MethodPost, worldPath+"/connections", r.joinFrame(user))
	testkit.OK(r.t, json.Unmarshal(body, &opened))
	return worldPath + "/connections/" + opened.Connection
}

func (r rig) request(method, path, body string) (status int, answer []byte) {
	r.t.Helper()
	request, err := http.NewRequestWithContext(servertest.Context(r.t), method, r.URL()+path, strings.NewReader(body))
	testkit.OK(r.t, err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	testkit.OK(r.t, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	testkit.OK(r.t, err)
	return response.StatusCode, answer
}

// The first bytes of WebSocket frames.
const (
	textFrame, pingFrame, pongFrame             = 0x81, 0x89, 0x8a
	firstFragment, middleFragment, lastFragment = 0x01, 0x00, 0x80
)

func frame(first byte, payload string) string {
	header := []byte{first, 0x80 | byte(len(payload))}
	if len(payload) > 125 {
		header = []byte{first, 0x80 | 126, byte(len(payload) >> 8), byte(len(payload))}
	}
	return string(header) + "\x00\x00\x00\x00" + payload
}

func (p peer) send(frames string) {
	p.t.Helper()
	_, err := io.WriteString(p, frames)
	testkit.OK(p.t, err)
}

// await reads up to text, and returns all that it read.
func (p peer) await(text string) (read string) {
	p.t.Helper()
	for !strings.HasSuffix(read, text) {
		more, err := p.in.ReadString(text[len(text)-1])
		if read += more; err != nil {
			p.t.Fatalf("waiting for %q, read %.300q: %v", text, read, err)
		}
	}
	return read
}

func (p peer) stillPlays() {
	p.t.Helper()
	p.send(frame(textFrame, `{"t":"ping"}`))
	p.await(`"pong"`)
}

func TestTheOldestConnectionWithNoJoinGivesWay(t *testing.T) {
	r := newRig(t, config.LimitsConfig{Connections: 3})
	ann := r.joined("ann")
	var silent []peer
	for i := range 2 {
		silent = append(silent, r.upgrade())
		// The upgrade is answered before the connection is counted.
		silent[i].send(frame(pingFrame, "counted"))
		silent[i].await("counted")
	}
	testkit.OK(t, r.tryJoin("bob"))
	silent[0].await(`"too_many_connections"`)
	silent[1].send(frame(textFrame, r.joinFrame("cat")))
	silent[1].await(`"welcome"`)

	if refusal, ok := errors.AsType[*client.Error](r.tryJoin("dan")); !ok || refusal.Code != "too_many_connections" {
		t.Errorf("a server full of players gave %v", refusal)
	}
	ann.stillPlays()
}

func TestARefusedConnectionThatLingersTakesNoRoom(t *testing.T) {
	r := newRig(t, config.LimitsConfig{Connections: 1})
	stranger := r.upgrade()
	stranger.send(frame(textFrame, `{"t":"join","token":"wrong"}`))
	stranger.await(`"unauthorized"`)
	stranger.await("\x88\x02") // the close frame, which it never answers
	testkit.OK(t, r.tryJoin("ann"))
}

func TestIdleSocketsGiveWayAndPlayersDoNot(t *testing.T) {
	r := newRig(t, config.LimitsConfig{Connections: 20})
	ann, bob := r.joined("ann"), r.openHTTP("bob")
	stream := r.get(bob, "Accept: text/event-stream\r\n", 200)
	var idle []peer
	for range 900 {
		idle = append(idle, r.get("/healthz", "", 200))
	}
	const room = 2*20 + 128 - 2 // ann and bob have one socket each
	for i, p := range idle[:len(idle)-room] {
		if _, err := io.ReadAll(p.in); err != nil {
			t.Fatalf("socket %d is still open: %v", i, err)
		}
	}
	oldestLeft := idle[len(idle)-room]
	oldestLeft.send("GET /readyz HTTP/1.1\r\nHost: game\r\n\r\n")
	oldestLeft.await(`"ready"`)

	ann.stillPlays()
	r.request(http.MethodPost, bob, `[{"t":"ping"}]`)
	stream.await(`"pong"`)
	testkit.OK(t, r.tryJoin("cat"))
}

func TestFramesThatTheHostNeverSeesAreLimited(t *testing.T) {
	r := newRig(t, config.LimitsConfig{FramesPerSecond: 10})
	const flood = 200_000
	for name, frames := range map[string]string{
		"pings":               strings.Repeat(frame(pingFrame, "served"), flood),
		"pongs":               strings.Repeat(frame(pongFrame, ""), flood),
		"empty continuations": frame(firstFragment, "{") + strings.Repeat(frame(middleFragment, ""), flood),
		"tiny continuations":  frame(firstFragment, "{") + strings.Repeat(frame(middleFragment, " "), flood),
	} {
		for _, p := range []peer{r.upgrade(), r.joined("ann")} {
			go io.WriteString(p, frames) //nolint:errcheck // the server may hang up first
			if served := strings.Count(p.await(`"rate_limited"`), "served"); served > flood/100 {
				t.Errorf("%d %s were served", served, name)
			}
			p.Close()
		}
	}
}

func TestALargeFrameMayComeInFragments(t *testing.T) {
	ann := newRig(t, config.LimitsConfig{FramesPerSecond: 2}).joined("ann")
	padding := strings.Repeat(frame(middleFragment, strings.Repeat(" ", 1024)), 60)
	ann.send(frame(firstFragment, `{"t":`) + padding + frame(pingFrame, "") + frame(lastFragment, `"ping"}`))
	ann.await(`"pong"`)
}

func TestHTTPRequestsThatGetNothingDoneAreLimited(t *testing.T) {
	r := newRig(t, config.LimitsConfig{FramesPerSecond: 2})
	for _, c := range []struct{ method, query, body string }{
		{http.MethodPost, "", "[]"}, {http.MethodPost, "", "["}, {http.MethodGet, "?after=0", ""}, {http.MethodGet, "?after=x", ""},
	} {
		path, status, sent := r.openHTTP("ann"), 0, 0
		for ; status != http.StatusTooManyRequests && sent < 1000; sent++ {
			status, _ = r.request(c.method, path+c.query, c.body)
		}
		if status != http.StatusTooManyRequests || sent <= 10 {
			t.Errorf("%v gave %d after %d requests", c, status, sent)
		}
	}
}

func TestCapacityLeavesFilesForTheRest(t *testing.T) {
	for _, c := range []struct {
		connections, openFiles int
		clustered              bool
		want                   capacity
	}{
		{10_000, 1 << 20, false, capacity{10_000, 20_128, 256}},
		{20, 1024, false, capacity{20, 168, 64}},
		{10_000, 16_384, false, capacity{10_000, 12_288, 256}},
		{10_000, 16_384, true, capacity{6016, 6144, 256}},
		{10_000, 128, false, capacity{48, 64, 16}},
		{1 << 30, math.MaxInt32, false, capacity{1 << 30, 3 << 29, 256}},
	} {
		if got := capacityFor(c.connections, c.openFiles, c.clustered); got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
