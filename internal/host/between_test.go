package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/internal/world"
	"github.com/gameserver/gameserver/internal/world/calls"
	"github.com/gameserver/gameserver/internal/world/cuts"
	"github.com/gameserver/gameserver/internal/world/post"
	"github.com/gameserver/gameserver/transports"
)

const (
	pin   framework.Command[amount, amount]    = "board.pin"
	tally framework.Command[struct{}, tallied] = "board.tally"
)

type tallied struct {
	N      int    `json:"n"`
	Secret string `json:"secret,omitempty" game:"private"`
}

// A board is a world that others mail, with one of each thing that can be due in it.
type board struct {
	*framework.World
	cells *framework.Table[amount]
	timer *framework.Timer[struct{}]
	alarm *framework.Alarm[struct{}]
	ask   *framework.MailRequest[amount, string]
	book  *framework.Request[framework.Reservation, string]
	find  *framework.Request[[]string, string]
}

// boards has the plugin, and notes all that its hooks are told.
type boards struct {
	journal
	script atomic.Pointer[func(*board)]
}

func (bs *boards) plugin() framework.Plugin {
	return plugin("board", func(w *framework.World) {
		if w.Name() == "broken" {
			panic("this world cannot be built")
		}
		b := &board{World: w, cells: framework.NewTable[amount](w, "cells", framework.Saved)}
		fire := func(key string, _ struct{}) {
			b.cells.UpdateOwned(key, "", countOne)
			bs.add(fmt.Sprintf("%s at %s", key, w.Now().Format("15:04:05")))
		}
		note := func(note string, out any, err error) {
			if refused, ok := errors.AsType[*framework.Error](err); ok {
				out = refused.Code
			}
			bs.add(fmt.Sprintf("%s: %v", note, out))
		}
		b.timer, b.alarm = framework.NewTimer(w, "timer", fire), framework.NewAlarm(w, "alarm", fire)
		b.ask = framework.NewMailRequest(w, "ask", pin, func(n string, out amount, err error) { note(n, out.N, err) })
		b.book = framework.NewRequest(w, "book", framework.Reserve, func(n string, out framework.Destination, err error) { note(n, out.Kind, err) })
		b.find = framework.NewRequest(w, "find", framework.Locate, func(n string, out []framework.Location, err error) { note(n, out, err) })
		framework.Handle(w, pin, func(c framework.Call, in amount) (total amount, err error) {
			if in.N < 0 {
				return total, framework.Errorf("negative", "%s sent less than nothing", c.From)
			}
			b.cells.UpdateOwned("pins", "", func(a *amount) { a.N += in.N; total = *a })
			return total, nil
		}, framework.ByPlugin)
		framework.Handle(w, tally, func(framework.Call, struct{}) (tallied, error) {
			b.cells.UpdateOwned("visits", "", countOne)
			visits, _ := b.cells.Get("visits")
			return tallied{visits.N, "hidden"}, nil
		}, framework.ByVisitor)
		framework.Handle(w, "post", func(_ framework.Call, in amount) (amount, error) { return pin.ForwardTo(w, "arena/board", in) })
		framework.HandleJob(w, "slow", func(ctx context.Context, c framework.Call, in amount) (amount, error) {
			if c.User != "" {
				bs.add("job for " + c.User)
			}
			select {
			case <-time.After(time.Duration(in.N) * time.Second):
			case <-ctx.Done():
			}
			return in, nil
		}, framework.ByPlayer|framework.ByPlugin)
		pay := framework.NewForwarder(w, "pay", framework.Command[amount, amount]("slow"), func(c framework.Call, _ struct{}, in amount, err error) (amount, error) {
			note("paid by "+c.User, in.N, err)
			return in, err
		})
		framework.Handle(w, "pay", func(c framework.Call, in amount) (amount, error) { return pay.Forward(c, in, struct{}{}) }, framework.ByVisitor)
		framework.HandleAction(w, "do", func(framework.Call, struct{}) error {
			(*bs.script.Load())(b)
			return nil
		}, framework.ByAdmin, framework.Durable)
		w.OnAdmit(func(p framework.Player) error {
			if p.User == "cheat" {
				return framework.Errorf("unwelcome", "not you")
			}
			return nil
		})
		w.OnJoin(func(p framework.Player) {
			if seat := (text{}); p.From != "" && p.Data(&seat) == nil {
				bs.add(fmt.Sprintf("%s came from %s as %s", p.User, p.From, seat.Text))
			}
		})
	})
}

// do runs a script durably, and lets what follows from it at once happen.
func (bs *boards) do(s *server, name string, script func(*board)) {
	s.t.Helper()
	bs.script.Store(&script)
	equal(s.t, "the script's result", s.call(name, world.Command{Name: "board.do"}), "{}")
	synctest.Wait()
}

func (bs *boards) heard(t tester, lines ...string) {
	t.Helper()
	equal(t, "what the plugins heard", bs.take(), lines)
}

func (s *server) boardCell(world, key string) int { return number(s.tables(world)["board.cells"][key]) }

func (s *server) queued(collection string) int {
	entries, err := s.Host.options.Archive.Collection(collection).List(context.Background(), archive.Page{})
	s.ok(err)
	return len(entries)
}

func onDemand(s *server) { s.kind.OnDemand = true }

// playBoards runs a test in worlds that tick, and in worlds that sleep.
func playBoards(t *testing.T, test func(t *testing.T, s *server, bs *boards), options ...option) {
	t.Helper()
	for name, mode := range map[string]option{"ticking": func(*server) {}, "on demand": onDemand} {
		t.Run(name, func(t *testing.T) {
			bs := &boards{}
			play(t, func(t *testing.T, s *server) { test(t, s, bs) }, append([]option{with(bs.plugin()), mode}, options...)...)
		})
	}
}

func TestMailStartsItsWorldAndIsAnsweredWithNoTickPassing(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, bs *boards) {
		bs.do(s, "main", func(b *board) {
			b.ask.Send("arena/board", amount{2}, "first")
			b.ask.Send("arena/board", amount{-1}, "second")
			b.ask.Send("nowhere/board", amount{1}, "third")
		})
		bs.heard(t, "third: not_found", "first: 2", "second: negative")
		equal(t, "what is left in the mail", s.queued(post.WorldMail)+s.queued(post.RefusedWorldMail), 0)
		equal(t, "the listed worlds", len(s.listings()), 1)
	})
}

func TestRefusedMailThatNobodyWaitsForIsKept(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, bs *boards) {
		bs.do(s, "main", func(b *board) {
			pin.MailTo(b.World, "arena/board", amount{-1})
			pin.MailTo(b.World, "nowhere/board", amount{1})
			framework.Command[amount, amount]("game.count").MailTo(b.World, "arena/board", amount{1})
		})
		equal(t, "refused letters", s.queued(post.RefusedWorldMail), 3)
		equal(t, "waiting letters", s.queued(post.WorldMail), 0)
		mentions(t, s.logs.String(), "arena/main sent less than nothing")
	})
}

func TestAKindThatSavesNoWorldsRefusesMail(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, _ *boards) {
		equal(t, "the result", s.join("main", "ann").call("board.post", `{"n":1}`), step.CodeNotSaved)
		equal(t, "whether the board was started", s.isRunning("board"), false)
	}, saving(`{"scope":"player"}`))
}

func TestMailCreatesNoWorldWhereOnlyOperatorsMay(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, bs *boards) {
		bs.do(s, "main", func(b *board) { b.ask.Send("arena/board", amount{1}, "before") })
		bs.heard(t, "before: not_found")
		exists, err := s.Host.options.Archive.Exists(t.Context(), arena("board"))
		s.ok(err)
		equal(t, "whether the board exists", exists, false)

		s.ok(s.world("board").Stop(t.Context()))
		bs.do(s, "main", func(b *board) { b.ask.Send("arena/board", amount{1}, "after") })
		bs.heard(t, "after: 1")
	}, func(s *server) { s.kind.AdminCreates = true })
}

func TestMailWaitsForRoomUntilItExpires(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, bs *boards) {
		ann, bob := s.join("main", "ann"), s.join("other", "bob")
		bs.do(s, "main", func(b *board) {
			b.ask.Send("arena/board", amount{1}, "patient")
			b.ask.Send("arena/board", amount{10}, "hasty", framework.ExpiresAfter(time.Second))
			b.book.Send(framework.Reservation{Kind: "arena", Seats: []framework.Seat{{User: "cat"}}}, "seats")
		})
		pass(5 * time.Second)
		bs.heard(t, "seats: too_many_worlds")
		bob.leave()
		pass(20 * time.Second)
		bs.heard(t, "patient: 1", "hasty: expired")
		ann.playsOn()
	}, func(s *server) { s.kind.MaxWorlds = 2 })
}

func TestAnAlarmStartsItsWorldAndFiresOnceForMissedTimes(t *testing.T) {
	bs := &boards{}
	play(t, func(t *testing.T, s *server) {
		bs.do(s, "main", func(b *board) { b.alarm.Repeat("chime", "every 10m", struct{}{}) })
		pass(9 * time.Minute)
		equal(t, "whether the world runs before its time", s.isRunning("main"), false)
		pass(time.Minute + 2*time.Second)
		bs.heard(t, "chime at 00:10:00")

		s.ok(s.stopWithin(time.Minute))
		pass(35 * time.Minute)
		s = newServer(t, s.disk, s.options...)
		pass(4 * time.Second)
		bs.heard(t, "chime at 00:45:03")
		pass(5 * time.Minute)
		equal(t, "chimes", s.boardCell("main", "chime"), 3)
		equal(t, "stored alarms", s.queued(post.Alarms), 1)

		bs.do(s, "main", func(b *board) { b.End() })
		pass(15 * time.Minute)
		equal(t, "stored alarms after the end", s.queued(post.Alarms), 0)
		equal(t, "whether an ended world was started again", s.isRunning("main"), false)
	}, with(bs.plugin()), onDemand, func(s *server) { s.kind.Retain = 0 })
}

func TestADamagedAlarmOrLetterHoldsUpNoOtherWorld(t *testing.T) {
	bs := &boards{}
	play(t, func(t *testing.T, s *server) {
		bs.do(s, "main", func(b *board) { b.alarm.Repeat("first", "every 10m", struct{}{}) })
		s.damage("collection/" + post.Alarms)
		bs.do(s, "other", func(b *board) { b.alarm.Repeat("second", "every 12m", struct{}{}) })
		pass(12*time.Minute + 2*time.Second)
		bs.heard(t, "first at 00:10:00", "second at 00:12:00")

		// Nobody announces these, as if their sender's node had died.
		out := post.New("", "arena/main")
		for _, to := range []string{"arena/board", "arena/unlucky"} {
			out.SendTo(to, post.Letter{StoredCall: step.StoredCall{Command: string(pin), Input: []byte(`{"n":2}`)}}, time.Now())
		}
		for _, e := range out.Cut(cuts.Cut{Number: 1}) {
			s.ok(s.Host.options.Archive.Collection(post.WorldMail).Put(t.Context(), e.ID, e.Body))
		}
		s.damage("collection/" + post.WorldMail)
		pass(3 * time.Second)
		equal(t, "the pins", s.boardCell("board", "pins"), 2)
	}, with(bs.plugin()), onDemand)
}

func TestADamagedLetterHoldsUpNoOtherInItsMailbox(t *testing.T) {
	bs := &boards{}
	play(t, func(t *testing.T, s *server) {
		out := post.New("", "arena/main")
		for range 2 {
			out.SendTo("arena/board", post.Letter{StoredCall: step.StoredCall{Command: string(pin), Input: []byte(`{"n":2}`)}}, time.Now())
		}
		for _, e := range out.Cut(cuts.Cut{Number: 1}) {
			s.ok(s.Host.options.Archive.Collection(post.WorldMail).Put(t.Context(), e.ID, e.Body))
		}
		s.damage("collection/" + post.WorldMail)
		pass(3 * time.Second)
		equal(t, "the pins", s.boardCell("board", "pins"), 2)
	}, with(bs.plugin()), onDemand)
}

func TestAnOnDemandWorldSleepsButKeepsItsDeadlines(t *testing.T) {
	bs := &boards{}
	play(t, func(t *testing.T, s *server) {
		s.join("main", "ann")
		bob := s.join("main", "bob")
		bs.do(s, "main", func(b *board) {
			b.timer.After("timer", 20*time.Second, struct{}{})
			b.alarm.At("alarm", b.Now().Add(40*time.Second), struct{}{})
		})
		bob.conn.Close()
		before, commits := s.info("main"), s.commits()
		pass(50 * time.Second)
		bs.heard(t, "timer at 00:00:20", "alarm at 00:00:40")
		equal(t, "the members", s.members("main"), map[string]int{"ann": 1})

		after := s.info("main")
		if passed, run := after.Tick-before.Tick, after.TicksRun-before.TicksRun; passed < 999 || passed > 1001 || run > 20 {
			t.Errorf("in 50 s, %d ticks passed and %d were run", passed, run)
		}
		if writes := s.commits() - commits; writes > 6 {
			t.Errorf("it wrote %d times", writes)
		}
		equal(t, "the timer's effect after a crash", s.crash().boardCell("main", "timer"), 1)
	}, with(bs.plugin()), onDemand)
}

func TestASleepingWorldAnswersAtOnce(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		pass(time.Second + period/2)
		ann.ask("game.count", "{}", "")
		equal(t, "results with no time passing", len(ann.got(wire.ResultFrame)), 1)

		pass(time.Second)
		ann.send(`{"t":"resync"}`)
		equal(t, "baselines", len(ann.got(wire.BaselineFrame)), 2)
		pass(time.Second)
		equal(t, "a second connection's cell", s.join("main", "ann").cell("count"), 1)

		ann.leave()
		s.ok(s.KickEverywhere(t.Context(), "ann", step.Errorf(step.CodeKicked, "out")))
		pass(idleStop + time.Second)
		equal(t, "whether it runs when long idle", s.isRunning("main"), false)
	}, onDemand)
}

func group(name string, users ...string) framework.Reservation {
	r := framework.Reservation{Kind: "arena", Name: name}
	for _, user := range users {
		r.Seats = append(r.Seats, framework.Seat{User: user, Data: text{"red"}})
	}
	return r
}

func TestAGroupGetsAllItsSeatsOrNone(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, bs *boards) {
		s.join("hall", "ann")
		bs.do(s, "main", func(b *board) { b.book.Send(group("hall", "bob", "cheat"), "with a cheat") })
		bs.do(s, "main", func(b *board) { b.book.Send(group("hall", "bob", "cat", "dan"), "too many") })
		bs.do(s, "main", func(b *board) { b.book.Send(group("hall", "bob", "bob"), "twice") })
		equal(t, "seats taken", s.world("hall").Status().Taken, 1)
		bs.do(s, "main", func(b *board) { b.book.Send(group("hall", "ann", "bob", "cat"), "with a member") })
		bs.heard(t, "with a cheat: unwelcome", "too many: world_full", "twice: bad_input", "with a member: arena")
		equal(t, "a stranger's join", s.knock("hall", "dan").verdict(), step.CodeWorldFull)

		s = s.crash()
		equal(t, "a stranger's join after a crash", s.knock("hall", "dan").verdict(), step.CodeWorldFull)
		bob := s.dial("hall", transports.JSON)
		bob.send(`{"t":"join","token":"bob","data":{"text":"forged"}}`)
		equal(t, "bob's join", bob.verdict(), wire.WelcomeFrame)
		bs.heard(t, "bob came from arena/main as red")

		pass(step.DefaultHold)
		s.join("hall", "cat")
		bs.heard(t)
	}, func(s *server) { s.kind.MaxPlayers = 3 })
}

func TestABookingOutlastsAJoinThatBreaksOff(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, bs *boards) {
		bs.do(s, "main", func(b *board) { b.book.Send(group("hall", "bob"), "seats") })
		s.join("other", "bob")
		s.faulty.HangOn("arena/other") // which keeps bob's profile
		equal(t, "the first join", s.knock("hall", "bob").verdict(), step.CodeUnavailable)
		s.faulty.Heal()
		pass(time.Second)
		s.join("hall", "bob")
		bs.heard(t, "seats: arena", "bob came from arena/main as red")
	})
}

func TestLocateFindsThoseWhoAreConnected(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, bs *boards) {
		s.world("open")
		s.join("open", "ann")
		s.join("secret", "bob")
		s.join("open", "cat").conn.Close()
		bs.do(s, "main", func(b *board) { b.book.Send(group("open", "dan"), "seats") })
		bs.do(s, "main", func(b *board) { b.find.Send([]string{"dan", "cat", "bob", "ann", "eve", "ann"}, "found") })
		pass(2 * period)
		bs.heard(t, "seats: arena", "found: [{bob arena secret true} {ann arena open false}]")
	})
}

func TestAVisitorStartsASavedWorldAndCreatesNone(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, bs *boards) {
		visit := func(command, key string) string {
			value, err := s.Visit(t.Context(), Visit{World: arena("board"), User: "ann", Command: command, Key: key})
			return string(value) + code(err)
		}
		equal(t, "a visit to no world", visit("board.tally", ""), step.CodeNotFound)
		bs.do(s, "board", func(b *board) { b.cells.Set("pins", amount{1}) })
		s.ok(s.world("board").Stop(t.Context()))
		equal(t, "a visit", visit("board.tally", "k"), `{"n":1}`)
		equal(t, "its repeat", visit("board.tally", "k"), `{"n":1}`)
		for _, command := range []string{"game.count", "board.pin", "board.nothing"} {
			equal(t, command, visit(command, ""), step.CodeForbidden)
		}
		for range 3 {
			pass(idleStop * 2 / 3)
			visit("board.tally", "")
		}
		equal(t, "starts", strings.Count(s.events.String(), world.EventWorldStarted), 2)
		equal(t, "a join", s.knock("board", "ann").verdict(), step.CodeForbidden)
		_, err := s.match("ann", "")
		equal(t, "a match", code(err), step.CodeForbidden)
		equal(t, "the listed worlds", len(s.listings()), 0)
	}, func(s *server) { s.kind.NoPlayers = true })
}

func TestAKeyHoldsWhileItsCommandWaitsForAJob(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, bs *boards) {
		s.join("main", "ann").ask("board.slow", `{"n":5}`, "k")
		pass(time.Second)
		elsewhere := s.join("other", "ann")
		equal(t, "a repeat in another world", elsewhere.result(elsewhere.ask("board.slow", `{"n":5}`, "k")), `{"n":5}`)
		bs.heard(t, "job for ann")

		elsewhere.ask("board.slow", `{"n":6}`, "k2")
		pass(time.Second)
		s = s.crash()
		back := s.join("main", "ann")
		equal(t, "a repeat while the job's world is down", back.result(back.ask("board.slow", `{"n":6}`, "k2")), `{"n":6}`)
		bs.heard(t, "job for ann", "job for ann")
	})
}

func TestOnePlayersJobsLeaveRoomForOthers(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, _ *boards) {
		ann, bob := s.join("main", "ann"), s.join("main", "bob")
		for range 100 {
			ann.ask("board.slow", `{"n":50}`, "")
		}
		pass(time.Second)
		asked := time.Now()
		equal(t, "bob's result", bob.call("board.slow", `{"n":1}`), `{"n":1}`)
		equal(t, "whether bob was kept waiting", time.Since(asked) > 2*time.Second, false)
		pass(calls.MaxWait)
		equal(t, "the result of a job that never got its turn", ann.result(16), step.CodeOutcomeUnknown)
	})
}

func TestAVisitorsJobsLeaveRoomForOthers(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, _ *boards) {
		bob := s.join("main", "bob")
		var refused atomic.Int64
		for range 100 {
			go func() {
				if _, err := s.Visit(t.Context(), Visit{World: arena("main"), User: "ann", Command: "board.pay", Input: []byte(`{"n":50}`)}); code(err) == step.CodeOverloaded {
					refused.Add(1)
				}
			}()
		}
		pass(time.Second)
		asked := time.Now()
		equal(t, "bob's result", bob.call("board.pay", `{"n":1}`), `{"n":1}`)
		equal(t, "whether bob was kept waiting", time.Since(asked) > 2*time.Second, false)
		equal(t, "the visits that were refused", refused.Load(), 36)
	})
}

func TestAPlayerWhoWaitsCanDoOtherThings(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, _ *boards) {
		ann, asked := s.join("main", "ann"), time.Now()
		for range 40 {
			ann.ask("board.slow", `{"n":50}`, "")
		}
		ann.playsOn()
		equal(t, "whether ann was kept waiting", time.Since(asked) > time.Second, false)
	})
}

func TestAWorldThatEndsFinishesWhatWaitsForJobs(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, bs *boards) {
		ann := s.join("main", "ann")
		for i := range 5 { // The fifth gets its turn too late.
			ann.ask("board.pay", `{"n":40}`, fmt.Sprint(i))
		}
		pass(time.Second)
		bs.do(s, "main", func(b *board) { b.End() })
		pass(61 * time.Second)
		equal(t, "whether it still runs", s.isRunning("main"), false)
		paid := slices.DeleteFunc(bs.take(), func(line string) bool { return !strings.HasPrefix(line, "paid") })
		equal(t, "the hooks", paid, append(slices.Repeat([]string{"paid by ann: 40"}, 4), "paid by ann: outcome_unknown"))
		back := s.join("other", "ann")
		equal(t, "a repeat", back.result(back.ask("board.pay", `{"n":40}`, "0")), `{"n":40}`)
	})
}

func TestAReservationNeitherRevivesNorWaitsForAWorld(t *testing.T) {
	playBoards(t, func(t *testing.T, s *server, bs *boards) {
		seats := group("hall", "bob")
		seats.MustExist = true
		bs.do(s, "hall", func(b *board) { b.cells.Set("pins", amount{1}) })
		s.ok(s.world("hall").Stop(t.Context()))
		bs.do(s, "main", func(b *board) { b.book.Send(seats, "stopped") })
		bs.do(s, "hall", func(b *board) { b.End() })
		bs.do(s, "main", func(b *board) { b.book.Send(seats, "ended") })
		bs.do(s, "main", func(b *board) { b.book.Send(group("broken", "bob"), "broken") })
		bs.heard(t, "stopped: arena", "ended: not_found", "broken: cannot_load")
		_, err := s.Visit(t.Context(), Visit{World: arena("hall"), User: "ann", Command: "board.tally"})
		equal(t, "a visit to an ended world", code(err), step.CodeNotFound)
		equal(t, "seats kept in the next world of that name", s.world("hall").Status().Taken, 0)
	})
}

func TestOneUserCannotHaveSeatsKeptInEveryWorld(t *testing.T) {
	bs := &boards{}
	play(t, func(t *testing.T, s *server) {
		for range 65 {
			bs.do(s, "main", func(b *board) { b.book.Send(group("", "bob"), "seats") })
		}
		equal(t, "the last two replies", bs.take()[63:], []string{"seats: arena", "seats: rate_limited"})
	}, with(bs.plugin()), onDemand)
}
