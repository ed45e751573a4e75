package host

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing/synctest"

	"github.com/gameserver/gameserver/internal/mirror"
	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/transports"
)

// A player is a client that speaks raw frames, within a bubble. It never
// reconnects, and looks at what has arrived only when asked.
type player struct {
	s    *server
	user string
	conn transports.Conn

	arrived journal
	stalled atomic.Pointer[chan struct{}]
	closed  atomic.Bool

	mirror mirror.Mirror
	frames []wire.ServerFrame
	lastID uint64
	// intercept, if set, sees each frame before the mirror, and may drop it.
	intercept func(frame string) (keep bool)
}

func (s *server) dial(world string, encoding transports.Encoding) *player {
	conn, _, err := s.loopback.Dial(context.Background(), transports.Target{Kind: "arena", Name: world, Encoding: encoding})
	s.ok(err)
	p := &player{s: s, conn: conn}
	go func() {
		defer p.closed.Store(true)
		for {
			frame, err := conn.Read()
			if err != nil {
				return
			}
			if gate := p.stalled.Load(); gate != nil {
				<-*gate
			}
			p.arrived.add(string(frame))
		}
	}()
	return p
}

// knock sends a join, and does not wait.
func (s *server) knock(world, user string) *player { return s.dial(world, transports.JSON).as(user) }

func (p *player) as(user string) *player {
	p.user = user
	p.send(`{"t":"join","token":%q}`, user)
	return p
}

func (s *server) join(world, user string) *player {
	s.t.Helper()
	p := s.knock(world, user)
	equal(s.t, user+"'s join", p.verdict(), wire.WelcomeFrame)
	return p
}

// verdict waits for the welcome, or the code of the join's error.
func (p *player) verdict() string {
	p.s.t.Helper()
	if first := p.await(func(wire.ServerFrame) bool { return true }); first.Type != wire.ErrorFrame {
		return first.Type
	}
	return p.farewell()
}

func (p *player) send(format string, args ...any) {
	_ = p.conn.Write(fmt.Appendf(nil, format, args...)) // a closed connection shows in what arrives
}

func (p *player) leave() {
	p.send(`{"t":"leave"}`)
	pass(3 * period)
}

// stall stops reading until resume.
func (p *player) stall() {
	if gate := make(chan struct{}); p.stalled.CompareAndSwap(nil, &gate) {
		p.s.t.Cleanup(p.resume)
	}
}

func (p *player) resume() {
	if gate := p.stalled.Swap(nil); gate != nil {
		close(*gate)
	}
}

// catchUp applies all that has arrived, and asks for a resync after a gap.
func (p *player) catchUp() *player {
	p.s.t.Helper()
	synctest.Wait()
	for _, frame := range p.arrived.take() {
		if p.intercept != nil && !p.intercept(frame) {
			continue
		}
		update, err := p.mirror.Apply([]byte(frame))
		p.s.ok(err)
		if p.frames = append(p.frames, update.Frame); update.Gap {
			p.send(`{"t":"resync"}`)
		}
	}
	return p
}

// await lets up to a minute pass until a frame matches.
func (p *player) await(matches func(wire.ServerFrame) bool) wire.ServerFrame {
	p.s.t.Helper()
	for range 1200 {
		if i := slices.IndexFunc(p.catchUp().frames, matches); i >= 0 {
			return p.frames[i]
		}
		pass(period)
	}
	p.s.t.Fatalf("%s never got the frame; they got %+v", p.user, p.frames)
	return wire.ServerFrame{}
}

func (p *player) got(frameType string) []wire.ServerFrame {
	return slices.DeleteFunc(slices.Clone(p.catchUp().frames), func(f wire.ServerFrame) bool { return f.Type != frameType })
}

// farewell waits for the error that ends the connection, and gives its code.
func (p *player) farewell() string {
	p.s.t.Helper()
	last := p.await(func(f wire.ServerFrame) bool { return f.Fatal })
	if last.Message == "" || !p.closed.Load() {
		p.s.t.Fatalf("%+v should have a message and end the connection", last)
	}
	return last.Code
}

// ask sends a command, and returns its id.
func (p *player) ask(name, input, key string) uint64 {
	p.lastID++
	p.send(`{"t":"command","id":%d,"name":%q,"input":%s,"key":%q}`, p.lastID, name, input, key)
	return p.lastID
}

// result waits for a command's value, or its error's code.
func (p *player) result(id uint64) string {
	p.s.t.Helper()
	f := p.await(func(f wire.ServerFrame) bool { return f.Type == wire.ResultFrame && f.ID == id })
	if f.Error != nil {
		return f.Error.Code
	}
	return string(f.Value)
}

func (p *player) call(name, input string) string {
	p.s.t.Helper()
	return p.result(p.ask(name, input, ""))
}

func (p *player) earn(n int, key string) string {
	p.s.t.Helper()
	return p.result(p.ask("game.earn", fmt.Sprintf(`{"n":%d}`, n), key))
}

func (p *player) coins() int { return number(p.catchUp().mirror.Row("game.purses", p.user)) }

func (p *player) cell(key string) int { return number(p.catchUp().mirror.Row("game.cells", key)) }

// playsOn checks that a command still works, and that its effect is seen.
func (p *player) playsOn() {
	p.s.t.Helper()
	got := p.call("game.count", "{}")
	equal(p.s.t, p.user+"'s command", got, fmt.Sprintf(`{"n":%d}`, p.cell("count")))
}
