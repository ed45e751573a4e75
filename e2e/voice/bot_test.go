package voice

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/internal/testkit/voicetest"
)

// metric adds up the series of one name.
func metric(t testing.TB, s *servertest.Server, name string) (sum float64) {
	response, err := s.TryAdmin("GET", "/metrics", nil)
	testkit.OK(t, err)
	for line := range strings.Lines(response.Body) {
		if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			testkit.OK(t, err)
			sum += value
		}
	}
	return sum
}

// A bot is a player with a voice and no browser.
type bot struct {
	*voicetest.Client
	t      testing.TB
	socket *websocket.Conn
	seq    int
}

func joinBot(t testing.TB, s *servertest.Server, user string) *bot {
	options := &websocket.DialOptions{Subprotocols: []string{"gameserver.v1.bin"}}
	socket, _, err := websocket.Dial(t.Context(), s.URL+"/v1/worlds/hall/main/ws", options) //nolint:bodyclose // the library closes it
	testkit.OK(t, err)
	t.Cleanup(func() { socket.CloseNow() })
	socket.SetReadLimit(-1)
	p := &bot{Client: voicetest.New(t), t: t, socket: socket}
	p.send(`{"t":"join","token":%q}`, s.Token(user))
	go func() {
		for _, data, err := socket.Read(t.Context()); err == nil; _, data, err = socket.Read(t.Context()) {
			var frame struct {
				T    string
				Data json.RawMessage
			}
			if data[0] == '{' && json.Unmarshal(data, &frame) == nil && frame.T == "voice" {
				p.Receive(frame.Data)
			}
		}
	}()
	return p
}

func (p *bot) connectVoice() {
	p.Connect(func(data []byte) { p.send(`{"t":"voice","data":%s}`, data) })
}

func (p *bot) send(format string, args ...any) {
	testkit.OK(p.t, p.socket.Write(p.t.Context(), websocket.MessageText, fmt.Appendf(nil, format, args...)))
}
