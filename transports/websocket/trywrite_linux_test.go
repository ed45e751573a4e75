package websocket_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	coder "github.com/coder/websocket"

	"github.com/gameserver/gameserver/transports"
	fake "github.com/gameserver/gameserver/transports/internal/fakeserver"
	"github.com/gameserver/gameserver/transports/websocket"
)

func TestTryWriteFillsTheSocketAndKeepsFramesWholeAmongPongs(t *testing.T) {
	s := fake.New(t).Attach(websocket.New())
	player, _, err := coder.Dial(t.Context(), s.URL+"/v1/worlds/arena/main/ws", nil) //nolint:bodyclose // the library does
	if err != nil {
		t.Fatal(err)
	}
	defer player.CloseNow()
	player.SetReadLimit(-1)
	conn := s.Accept()
	reading(conn)

	// The sizes are at the edges of the header's length forms.
	frame := func(n int) string {
		return fmt.Sprintf("%06d", n) + strings.Repeat("x", []int{125, 126, 65535}[n%3]-6)
	}
	taken := 0
	for conn.Conn.(transports.TryWriter).TryWrite([]byte(frame(taken))) {
		if taken++; taken > 10000 {
			t.Fatal("TryWrite took over 200 MB for a client that is not reading")
		}
	}
	if taken < 3 {
		t.Fatalf("TryWrite took only %d frames on a new socket", taken)
	}
	pinged := fake.Go(func() error { return player.Ping(t.Context()) })
	written := fake.Go(func() error { return conn.Write([]byte(frame(taken))) })
	for n := range taken + 1 {
		if _, got, err := player.Read(t.Context()); err != nil || string(got) != frame(n) {
			t.Fatalf("frame %d is %.10q, of %d bytes: %v", n, got, len(got), err)
		}
	}
	player.CloseRead(t.Context())
	for what, result := range map[string]<-chan error{"the pong": pinged, "Write": written} {
		if err := fake.Receive(t, what, result); err != nil {
			t.Errorf("%s: %v", what, err)
		}
	}
}

func TestTryWriteSendsNothingAfterTheCloseFrame(t *testing.T) {
	raw, conn := rawPair(t, fake.New(t).Attach(websocket.New()))
	go conn.Close()
	head := make([]byte, 2)
	if _, err := io.ReadFull(raw, head); err != nil || head[0] != 0x88 {
		t.Fatalf("read %q, %v, want a close frame", head, err)
	}
	if conn.Conn.(transports.TryWriter).TryWrite([]byte("{}")) {
		t.Error("TryWrite took a frame")
	}
	raw.Close()
}
