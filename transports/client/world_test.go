package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
	httptransport "github.com/gameserver/gameserver/transports/http"
	fake "github.com/gameserver/gameserver/transports/internal/fakeserver"
	"github.com/gameserver/gameserver/transports/loopback"
	"github.com/gameserver/gameserver/transports/websocket"
)

const event = `{"t":"event","name":"e","data":1}`

type body struct{ X int }

// game is a client whose server is played by the test.
type game struct {
	*testing.T
	server *fake.Server
	world  *client.World
	bodies client.Table[body]
	heard  chan string
}

func newGame(t *testing.T, server *fake.Server, c client.Client) *game {
	c.Token = "k"
	g := &game{T: t, server: server, world: c.World("arena", "main"), heard: make(chan string, 100)}
	g.bodies = client.NewTable[body](g.world, "b")
	t.Cleanup(func() {
		server.Stop()
		g.world.Leave()
	})
	return g
}

func onEveryTransport(t *testing.T, test func(*game)) {
	t.Run("websocket", func(t *testing.T) {
		s := fake.New(t).Attach(websocket.New())
		test(newGame(t, s, client.Client{URL: s.URL}))
	})
	t.Run("http", func(t *testing.T) {
		s := fake.New(t).Attach(httptransport.New())
		test(newGame(t, s, client.Client{Dial: client.HTTP(s.URL, nil)}))
	})
	t.Run("loopback", func(t *testing.T) { onFakeClock(t, test) })
}

func onFakeClock(t *testing.T, test func(*game)) {
	synctest.Test(t, func(t *testing.T) {
		transport := loopback.New()
		test(newGame(t, fake.NewInMemory(t).Attach(transport), client.Client{Dial: transport.Dial, Encoding: transports.JSON}))
	})
}

// admit takes the next connection and sends it a baseline with these rows.
func (g *game) admit(rows string) *fake.Conn {
	g.Helper()
	conn := g.server.Accept()
	fake.Expect(g, conn, `{"t":"join","token":"k","data":"red"}`)
	fake.Send(g, conn, string(wire.Welcome("ann", conn.Target.Kind, conn.Target.Name, 20)), baseline(rows))
	return conn
}

func (g *game) join(rows string) *fake.Conn {
	g.Helper()
	joining := fake.Go(func() error { return g.world.Join(g.Context(), "red") })
	conn := g.admit(rows)
	g.expectCode(joining, "<nil>")
	return conn
}

func (g *game) note(values ...any) { g.heard <- strings.TrimSpace(fmt.Sprintln(values...)) }

func (g *game) expectHeard(notes ...string) {
	g.Helper()
	for _, want := range notes {
		if got := fake.Receive(g, want, g.heard); got != want {
			g.Fatalf("heard %q, want %q", got, want)
		}
	}
}

func (g *game) expectCode(result <-chan error, want string) {
	g.Helper()
	if err := fake.Receive(g, want, result); code(err) != want {
		g.Fatalf("got %v, want %s", err, want)
	}
}

func (g *game) call(key string) <-chan error {
	return fake.Go(func() error { return g.world.CallWithKey(g.Context(), key, "a.b", nil, nil) })
}

func (g *game) expectInput(conn *fake.Conn, seq uint64, held string) {
	g.Helper()
	frame := fake.Next(g, conn)
	got, err := wire.ParseClient([]byte(frame), true)
	if err != nil || got.Seq != seq || got.Frame.Held[0] != held || (frame[0] == wire.InputTag) != (conn.Target.Encoding == transports.Binary) {
		g.Fatalf("got %q in %s, %v", frame, conn.Target.Encoding, err)
	}
}

func baseline(rows string) string {
	return `{"t":"baseline","epoch":"e","revision":1,"tables":{"b":{` + rows + `}}}`
}

func diff(base int, changes string) string {
	return fmt.Sprintf(`{"t":"diff","epoch":"e","base":%d,"revision":%d,%s}`, base, base+1, changes)
}

func fatal(code string, retry bool) string { return string(wire.Fatal(wire.Error{Code: code}, retry)) }

func TestTheMirrorFollowsTheServerThroughAGap(t *testing.T) {
	onEveryTransport(t, func(g *game) {
		conn := g.join(`"p":{"x":1},"q":{"x":2}`)
		g.bodies.OnAdd(func(key string, row body) { g.note("add", key, row) })
		g.bodies.OnChange(func(key string, before, after body) { g.note("change", key, before, after) })
		g.bodies.OnRemove(func(key string, last body) { g.note("remove", key, last) })
		g.world.OnEvent(func(name string, data json.RawMessage) { g.note(name, string(data)) })
		g.world.OnError(func(err error) { g.note(code(err)) })

		fake.Send(g, conn, diff(1, `"set":{"b":{"p":{"x":3}}},"del":{"b":["q"]}`), `{"t":"future"}`, event, `{"t":"error","code":"rate_limited"}`)
		g.expectHeard("add p {1}", "add q {2}", "change p {1} {3}", "remove q {2}", "e 1", "rate_limited")

		fake.Send(g, conn, diff(5, `"del":{"b":["p"]}`), diff(6, `"del":{"b":["p"]}`))
		fake.Expect(g, conn, `{"t":"resync"}`)
		fake.Send(g, conn, baseline(`"p":{"x":3},"r":{"x":4}`))
		g.expectHeard("add r {4}")
		if all, status := fmt.Sprint(g.bodies.All()), g.world.Status(); all != "map[p:{3} r:{4}]" || status.User != "ann" || !status.Connected {
			g.Errorf("got %s, %+v", all, status)
		}

		go g.world.Leave()
		fake.Expect(g, conn, `{"t":"leave"}`)
		_ = fake.ExpectEnd(g, conn)
		fake.Receive(g, "Done", g.world.Done())
		g.expectCode(g.call(""), "a.b: "+client.ErrLeft.Error())
	})
}

func TestAReconnectRestoresTheInputAndKeyedCommands(t *testing.T) {
	onEveryTransport(t, func(g *game) {
		conn := g.join("")
		for seq, action := range []string{"up", "down"} {
			held := []string{action}
			if err := g.world.SetInput(client.Input{Held: held}); err != nil {
				g.Fatal(err)
			}
			clear(held)
			g.expectInput(conn, uint64(seq+1), action)
		}
		const command = `{"t":"command","id":1,"name":"a.b","key":"once"}`
		keyed := g.call("once")
		fake.Expect(g, conn, command)
		plain := g.call("")
		fake.Expect(g, conn, `{"t":"command","id":2,"name":"a.b"}`)
		conn.Close()
		g.expectCode(plain, "outcome_unknown")
		later := g.call("")

		refused := g.server.Accept()
		fake.Send(g, refused, fatal("unavailable", true))
		go refused.Close()

		conn = g.admit("")
		g.expectInput(conn, 1, "down")
		fake.Expect(g, conn, command, `{"t":"command","id":3,"name":"a.b"}`)
		fake.Send(g, conn, `{"t":"result","id":1,"value":null}`, `{"t":"result","id":3,"error":{"code":"too_poor"}}`)
		g.expectCode(keyed, "<nil>")
		g.expectCode(later, "too_poor")
	})
}

func TestATransferIsFollowedAndAKickIsFinal(t *testing.T) {
	onEveryTransport(t, func(g *game) {
		g.world.OnStatus(func(s client.Status) { g.note(s.Name, s.Connected, code(s.Err)) })
		conn := g.join(`"p":{"x":1}`)
		keyed := g.call("once")
		fake.Next(g, conn)
		fake.Send(g, conn, string(wire.Transfer("cave", "deep")))
		go conn.Close()
		g.expectCode(keyed, "outcome_unknown")

		conn = g.admit("")
		fake.Send(g, conn, fatal("kicked", false))
		go conn.Close()
		g.expectHeard("main true <nil>", "deep false <nil>", "deep true <nil>", "deep false kicked")
		fake.Receive(g, "Done", g.world.Done())
		if _, kept := g.bodies.Get("p"); kept || conn.Target.Kind != "cave" || code(g.world.Err()) != "kicked" {
			g.Errorf("old row kept: %v; target %+v; %v", kept, conn.Target, g.world.Err())
		}
	})
}

func TestARefusedJoinIsAnError(t *testing.T) {
	onEveryTransport(t, func(g *game) {
		joining := fake.Go(func() error { return g.world.Join(g.Context(), nil) })
		conn := g.server.Accept()
		fake.Send(g, conn, fatal("world_full", true))
		go conn.Close()
		g.expectCode(joining, "world_full")
	})
}

func TestCallbacksMayCallAndLeaveBehindABacklog(t *testing.T) {
	onEveryTransport(t, func(g *game) {
		g.world.OnEvent(func(name string, _ json.RawMessage) {
			if name != "first" {
				return
			}
			var value int
			err := g.world.Call(g.Context(), "a.b", 1, &value)
			row, _ := g.bodies.Get("p")
			g.world.Leave()
			g.note(value, err, row)
		})
		conn := g.join("")
		fake.Send(g, conn, `{"t":"event","name":"first"}`)
		fake.Expect(g, conn, `{"t":"command","id":1,"name":"a.b","input":1}`)
		for range 600 {
			fake.Send(g, conn, event)
		}
		fake.Send(g, conn, diff(1, `"set":{"b":{"p":{"x":9}}}`), `{"t":"result","id":1,"value":7}`)
		fake.Expect(g, conn, `{"t":"leave"}`)
		conn.Close()
		g.expectHeard("7 <nil> {9}")
	})
}

func TestSlowCallbacksPauseReading(t *testing.T) {
	onFakeClock(t, func(g *game) {
		release, events, written := make(chan struct{}), 0, make(chan struct{}, 1000)
		g.world.OnEvent(func(string, json.RawMessage) {
			<-release
			events++
		})
		conn := g.join("")
		go func() {
			for len(written) < cap(written) && conn.Write([]byte(event)) == nil {
				written <- struct{}{}
			}
		}()
		time.Sleep(time.Minute) // the client's own pause must not pass for a frozen server
		if len(written) > 300 {
			g.Errorf("%d frames were read ahead", len(written))
		}
		close(release)
		if synctest.Wait(); events != 1000 {
			g.Errorf("%d events arrived", events)
		}
	})
}

func TestAQuietServerIsPingedAndAFrozenOneLeft(t *testing.T) {
	onFakeClock(t, func(g *game) {
		conn := g.join("")
		for range 5 {
			if frame, err := conn.Read(); string(frame) != `{"t":"ping"}` {
				g.Fatalf("read %q, %v", frame, err)
			}
			fake.Send(g, conn, string(wire.Pong()))
		}
		frozeAt := time.Now()
		for err := error(nil); err == nil; {
			_, err = conn.Read()
		}
		if waited := time.Since(frozeAt); waited < 15*time.Second || waited > 20*time.Second {
			g.Errorf("the client gave up after %s", waited)
		}
		g.server.Accept()
		if err := g.world.Status().Err; !strings.Contains(fmt.Sprint(err), "the server stopped answering") {
			g.Errorf("got %v", err)
		}
	})
}

func TestRetriesStartAtOnceAndStayQuick(t *testing.T) {
	onFakeClock(t, func(g *game) {
		conn := g.join("")
		for attempt := range 30 {
			began := time.Now()
			conn.Close()
			conn = g.server.Accept()
			pause := time.Since(began)
			if (attempt == 0) != (pause == 0) || pause > 500*time.Millisecond || (attempt > 5 && pause < 250*time.Millisecond) {
				g.Fatalf("attempt %d came after %s", attempt, pause)
			}
		}
		conn.Close()
		conn = g.admit("")
		time.Sleep(time.Second)
		began := time.Now()
		fake.Send(g, conn, "{not a frame")
		if g.server.Accept(); time.Since(began) != 0 {
			g.Errorf("after a steady connection the retry took %s", time.Since(began))
		}
	})
}

func TestContextsBoundJoinAndCall(t *testing.T) {
	const timedOut = "context deadline exceeded"
	inASecond := func(g *game, f func(context.Context) error) <-chan error {
		ctx, cancel := context.WithTimeout(g.Context(), time.Second)
		g.Cleanup(cancel)
		return fake.Go(func() error { return f(ctx) })
	}
	onFakeClock(t, func(g *game) {
		g.expectCode(inASecond(g, func(ctx context.Context) error { return g.world.Join(ctx, nil) }), "joining arena/main: "+timedOut)
	})
	onFakeClock(t, func(g *game) {
		conn := g.join("")
		g.expectCode(inASecond(g, func(ctx context.Context) error { return g.world.Call(ctx, "a.b", nil, nil) }), "a.b: "+timedOut)
		next := g.call("")
		synctest.Wait()
		fake.Send(g, conn, `{"t":"result","id":1,"error":{"code":"late"}}`, `{"t":"result","id":2}`)
		g.expectCode(next, "<nil>")
	})
}

func TestMistakesAreReported(t *testing.T) {
	onFakeClock(t, func(g *game) {
		g.expectCode(g.call(""), "a.b: the world has not been joined")
		g.world.OnError(func(err error) { g.note(errors.As(err, new(*json.UnmarshalTypeError))) })
		g.join(`"p":{"x":"far"},"q":{"x":"near"},"r":{"x":1}`)
		if rows := g.bodies.All(); len(rows) != 1 {
			g.Errorf("got %v", rows)
		}
		g.expectHeard("true")
		if synctest.Wait(); len(g.heard) > 0 {
			g.Error("one mistake was reported twice")
		}
		for _, in := range []client.Input{{Heading: new(math.NaN())}, {Held: []string{""}}} {
			if g.world.SetInput(in) == nil {
				g.Errorf("%+v was accepted", in)
			}
		}
		if g.world.Join(g.Context(), nil) == nil {
			g.Error("a second Join was accepted")
		}
	})
}

func TestAMisfitThatNobodyListensForIsLogged(t *testing.T) {
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	onFakeClock(t, func(g *game) {
		g.join(`"a":{"X":"far"}`)
		g.bodies.Get("a")
		synctest.Wait()
	})
	if !strings.Contains(logged.String(), "does not fit") {
		t.Errorf("logged %q", &logged)
	}
}
