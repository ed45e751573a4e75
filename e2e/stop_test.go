package e2e

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

// loggedTicks gives each world's last tick among the bank's log lines with this message.
func loggedTicks(log, message string) map[string]string {
	ticks := map[string]string{}
	for _, match := range regexp.MustCompile(`msg=`+message+` .*clock=(\S+) at=(\d+)`).FindAllStringSubmatch(log, -1) {
		ticks[match[1]] = match[2]
	}
	return ticks
}

func inEveryWorld(t *testing.T, worlds []*client.World, do func(context.Context, *client.World) error) {
	t.Helper()
	ctx, errs := servertest.Context(t), make([]error, len(worlds))
	var doing sync.WaitGroup
	for i, world := range worlds {
		doing.Go(func() { errs[i] = do(ctx, world) })
	}
	doing.Wait()
	testkit.OK(t, errors.Join(errs...))
}

func TestSIGTERMRestoresEveryBusyWorldAtItsLastTick(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		s := startGame(t, store+`kinds: {town: {plugins: [{name: bank, config: {busy: true, log_ticks: true}}]}}`)
		var worlds []*client.World
		for i := range 100 {
			worlds = append(worlds, s.Client(fmt.Sprint("user", i)).World("town", fmt.Sprint("w", i)))
			t.Cleanup(worlds[i].Leave)
		}
		inEveryWorld(t, worlds, func(ctx context.Context, world *client.World) error {
			if err := world.Join(ctx, nil); err != nil {
				return err
			}
			return world.Call(ctx, "bank.note", bank.Order{Entry: "unsaved"}, nil)
		})
		testkit.Eventually(t, "every world has ticked", func() bool { return len(loggedTicks(s.RunLog(), "ticked")) == len(worlds) })
		s.Term()
		last := loggedTicks(s.RunLog(), "ticked")

		s.Restart()
		inEveryWorld(t, worlds, func(ctx context.Context, world *client.World) error {
			return world.CallWithKey(ctx, "again", "bank.note", bank.Order{Entry: "unsaved"}, nil)
		})
		for i, world := range worlds {
			if line := ledger(world)["unsaved"]; line.Count != 2 {
				t.Errorf("w%d has counted %d of 2 notes", i, line.Count)
			}
		}
		restored := loggedTicks(s.RunLog(), "restored")
		for name, tick := range last {
			if restored[name] != tick {
				t.Errorf("%s stopped at tick %s and came back at %q", name, tick, restored[name])
			}
		}
	})
}

// hangingProxy passes bytes to a Redis. Once armed, it swallows whatever a
// connection sends from the first time that it sends the marker.
func hangingProxy(t *testing.T, redis, marker string, armed *atomic.Bool) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.OK(t, err)
	t.Cleanup(func() { listener.Close() })
	forward := func(from net.Conn) {
		defer from.Close()
		to, err := net.Dial("tcp", redis)
		if err != nil {
			return
		}
		defer to.Close()
		go func() { _, _ = io.Copy(from, to) }()
		buffer := make([]byte, 64<<10)
		for err == nil {
			var n int
			if n, err = from.Read(buffer); armed.Load() && bytes.Contains(buffer[:n], []byte(marker)) {
				_, _ = io.Copy(io.Discard, from)
				return
			}
			_, _ = to.Write(buffer[:n])
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go forward(conn)
		}
	}()
	return listener.Addr().String()
}

func exitError(log string) string {
	_, message, _ := strings.Cut(log, "\nerror: ")
	return message
}

func TestStopWithOneSaveHungFailsNamingTheWorld(t *testing.T) {
	t.Parallel()
	var armed atomic.Bool
	proxy := hangingProxy(t, redistest.Start(t).Addr(), "stuck", &armed)
	// The read timeout outlasts the test's patience, so only the deadline can end the wait.
	s := startGame(t, redisStore("redis://"+proxy+"?read_timeout=1h")+"shutdown_timeout: 3s\n"+plainTown)
	stuck, sound := s.Join("town", "stuck", "ann"), s.Join("town", "sound", "bob")
	servertest.Call[bank.Line](t, stuck, "bank.note", bank.Order{Entry: "last"})
	servertest.Call[bank.Line](t, sound, "bank.note", bank.Order{Entry: "last"})

	armed.Store(true)
	s.Signal(syscall.SIGTERM)
	if code := s.Wait(); code != 1 {
		t.Errorf("the exit code is %d", code)
	}
	message := exitError(s.Log())
	testkit.Mentions(t, message, "town/stuck", "did not answer in time")
	if strings.Contains(message, "town/sound") {
		t.Errorf("the saved world is blamed: %s", message)
	}

	armed.Store(false)
	s.Restart()
	if lines := ledger(s.Join("town", "sound", "bob")); lines["last"].Count != 1 {
		t.Errorf("the other world came back with %v", lines)
	}
}

// Each last use of the store has its own time limit, and logs that it ran out.
// A server that outlived its deadline would wait for them in turn.
func TestStopWithASilentRedisWaitsForNothingAfterItsDeadline(t *testing.T) {
	t.Parallel()
	for name, cluster := range map[string]string{"alone": "", "in a cluster": "cluster: {}\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := redistest.Start(t).StartProxy()
			s := startGame(t, redisStore(proxy.URL()+"?read_timeout=1h")+"shutdown_timeout: 1s\n"+cluster+plainTown)
			servertest.Call[bank.Line](t, s.Join("town", "stuck", "ann"), "bank.note", bank.Order{Entry: "last"})

			proxy.Drop()
			// This leaves the audit log an entry to store.
			s.Admin("POST", "/v1/worlds/town/stuck/commands/bank.note", bank.Order{Entry: "audited"}, nil)
			s.Signal(syscall.SIGTERM)
			if code := s.Wait(); code != 1 {
				t.Errorf("the exit code is %d", code)
			}
			testkit.Mentions(t, exitError(s.Log()), "town/stuck")
			if strings.Contains(s.Log(), "could not store the end of the audit log") {
				t.Error("the server stayed until the audit log gave up")
			}
		})
	}
}

var kills = flag.Int("kills", 12, "how many times the test of durable commands kills its server")

func TestKillsLoseAndRepeatNoDurableCommand(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		s := startGame(t, store+`kinds: {town: {tick_rate: 60, plugins: [{name: bank, config: {busy: true}}, {name: save, config: {auto: 50ms}}]}}`)
		depositors := startDepositors(t, s, withKeys)
		for range *kills {
			depositors.awaitRandomMoment()
			s.Restart()
		}
		depositors.audit(coins)
	})
}

// While no write is in flight, the store is at most auto behind. So a kill
// after that loses at most auto and the write that has begun since.
func TestKillsLoseAtMostAutoAndOneWrite(t *testing.T) {
	t.Parallel()
	// A stalled world runs up to 5 ticks at once, on either side of the 4 of auto.
	const autoTicks, catchUp = 4, 5
	onBothStores(t, func(t *testing.T, store string) {
		s := startGame(t, store+`kinds: {town: {tick_rate: 20, plugins: [
  {name: bank, config: {busy: true}}, {name: save, config: {auto: 200ms, player_commands: true}}]}}`)
		random := rand.New(rand.NewPCG(3, 4))
		for range 3 {
			ann := s.Join("town", "a", "ann")
			until := ann.Status().Tick + autoTicks + 2*catchUp + 4 + random.Uint64N(2*autoTicks)
			var quietAt uint64
			testkit.Eventually(t, "the world is between two writes", func() bool {
				quietAt = ann.Status().Tick
				return quietAt >= until && servertest.Call[framework.SaveStatus](t, ann, "save.status", nil).State == "saved"
			})
			s.Kill()
			ann.Leave()

			s.Restart()
			s.Join("town", "a", "ann")
			var restored uint64
			if _, err := fmt.Sscan(loggedTicks(s.RunLog(), "restored")["a"], &restored); err != nil || restored+autoTicks+2*catchUp < quietAt {
				t.Fatalf("no write was in flight after tick %d, and the world came back at %d (%v)", quietAt, restored, err)
			}
		}
	})
}
