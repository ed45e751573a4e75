package host

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/internal/world"
	"github.com/gameserver/gameserver/internal/world/post"
)

func TestAFloodOfSlowCommandsDelaysAndRefusesOnlyItsSender(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		bob, eve := s.join("main", "bob"), []*player{s.join("main", "eve"), s.join("main", "eve")}
		var longest time.Duration
		for range 10 {
			for range 230 {
				eve[0].ask("mill.grind", "{}", "")
				eve[1].ask("mill.grind", "{}", "")
			}
			began := time.Now()
			bob.playsOn()
			longest = max(longest, time.Since(began))
			pass(time.Second - time.Since(began))
		}
		refused := 0
		for _, result := range eve[0].got(wire.ResultFrame) {
			if result.Error != nil && result.Error.Code == step.CodeOverloaded {
				refused++
			}
		}
		if longest > 4*period || refused == 0 {
			t.Errorf("bob waited up to %s of world time, and %d of eve's commands were refused", longest, refused)
		}
	}, with(plugin("mill", func(w *framework.World) {
		framework.HandleAction(w, "grind", func(framework.Call, struct{}) error {
			time.Sleep(5 * time.Millisecond)
			return nil
		})
	})))
}

func TestABurstRunsInOrderAndBeforeItsSendersLeave(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		for range 1000 {
			ann.ask("game.find", `{"n":1}`, "")
		}
		ann.leave()
		pass(time.Second)
		equal(t, "members and coins", []int{len(s.members("main")), s.join("main", "ann").coins()}, []int{0, 1000})
	})
}

func TestGuestsWhoLeaveKeysBehindPushOutOnlyEachOther(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		first := ann.result(ann.ask("game.count", "{}", "mine"))
		ann.leave()
		for guest := range 12 {
			eve := s.join("main", fmt.Sprint("guest", guest))
			for key := range 300 {
				eve.ask("game.count", "{}", fmt.Sprintf("%0256d", key))
			}
			eve.result(eve.lastID)
			eve.leave()
		}
		s = s.restart()
		bytes := 0
		for _, entry := range s.raw("ledger/arena/main") {
			bytes += len(entry.Key) + len(entry.Value)
		}
		ann = s.join("main", "ann")
		equal(t, "ann's repeat", ann.result(ann.ask("game.count", "{}", "mine")), first)
		if bytes == 0 || bytes > 1000*128 {
			t.Errorf("a bound of 1,000 keys takes %d bytes", bytes)
		}
	}, saving(`{"scope":"chunks"}`), func(s *server) { s.limits.World.IdempotencyKeys = 1000 })
}

func TestOneUserCannotUseUpAKindsWorlds(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		created := 0
		for ; created < 100; created++ {
			eve := s.knock(fmt.Sprint("junk", created), "eve")
			if verdict := eve.verdict(); verdict != wire.WelcomeFrame {
				equal(t, "her refusal", verdict, step.CodeRateLimited)
				break
			}
			eve.leave()
		}
		if created < 30 || created > 40 {
			t.Errorf("she created %d worlds", created)
		}
		for i := range 5 {
			s.join(fmt.Sprint("home", i), fmt.Sprint("user", i))
		}
		equal(t, "one more, with none idle", s.knock("sixth", "bob").verdict(), step.CodeTooManyWorlds)
		s.world("admin")
		saved, err := archive.New(s.disk).WorldsAfter(t.Context(), "", archive.WorldID{}, 0)
		s.ok(err)
		equal(t, "junk among the saves", strings.Contains(fmt.Sprint(saved), "junk"), false)
	}, func(s *server) { s.kind.MaxWorlds = 5 })
}

func TestMailComesAPageATick(t *testing.T) {
	const letters = 5 * post.PageSize
	const note framework.Command[struct{}, struct{}] = "desk.note"
	var handled, busiest atomic.Int64
	play(t, func(t *testing.T, s *server) {
		s.do("post", func(g *game) {
			for range letters {
				note.Mail(g.World, "ann", struct{}{})
			}
		})
		pass(period)
		s.join("main", "ann")
		pass(2 * time.Second)
		equal(t, "letters handled, most in a tick, and left", []int64{handled.Load(), busiest.Load(), int64(len(s.raw("mail/arena/ann")))}, []int64{letters, post.PageSize, 0})
	}, func(s *server) { s.kind.IdleStop = world.Forever }, with(plugin("desk", func(w *framework.World) {
		inTick := map[uint64]int64{}
		framework.HandleAction(w, note, func(framework.Call, struct{}) error {
			inTick[w.Tick()]++
			handled.Add(1)
			busiest.Store(max(busiest.Load(), inTick[w.Tick()]))
			return nil
		}, framework.ByPlugin)
	})))
}
