package host

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/throttle"
	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/internal/world"
	"github.com/gameserver/gameserver/internal/world/seats"
)

func onTick(hook func(w *framework.World)) option {
	return with(plugin("ticker", func(w *framework.World) { w.OnTick(func(time.Duration) { hook(w) }) }))
}

func TestAnHourOfSlowTicksDoesNotDrift(t *testing.T) {
	var ticks atomic.Int64
	play(t, func(t *testing.T, s *server) {
		s.world("main")
		pass(time.Hour)
		equal(t, "ticks", ticks.Load(), 72_000)
	}, func(s *server) { s.kind.IdleStop = world.Forever }, onTick(func(*framework.World) {
		ticks.Add(1)
		time.Sleep(20 * time.Millisecond)
	}))
}

func TestCatchUpAfterAStallIsCapped(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		s.world("main")
		pass(period + 3*time.Second)
		equal(t, "the stalled tick and a quarter second's", s.info("main").Tick, 1+5)
		pass(time.Second)
		equal(t, "a second later", s.info("main").Tick, 1+5+20)
	}, onTick(func(w *framework.World) {
		if w.Tick() == 1 {
			time.Sleep(3 * time.Second)
		}
	}))
}

func TestAHangIsReportedOnceAndSparesOtherWorlds(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		s.world("stuck")
		pass(20 * time.Second)
		ann.playsOn()
		mentions(t, s.logs.String(), "stuck in a plugin", "world=stuck", "plugin=ticker")
		equal(t, "reports", len(s.logs.all()), 1)

		err := s.stopWithin(time.Second)
		equal(t, "the stop's error", fmt.Sprint(err), "world arena/stuck was not saved: its tick is stuck in plugin ticker")
		pass(time.Minute)
	}, onTick(func(w *framework.World) {
		if w.Name() == "stuck" && w.Tick() == 1 {
			time.Sleep(time.Minute)
		}
	}))
}

func TestAnEmptyWorldStopsAndComesBackAsItWas(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		ann.playsOn()
		pass(2 * idleStop)
		ann.leave()
		pass(idleStop - time.Second)
		equal(t, "running just before idle_stop", s.isRunning("main"), true)
		pass(time.Second)
		equal(t, "events", s.events.String(), `world.started, player.joined ann, player.left ann, world.stopped {"reason":"idle"}`)
		equal(t, "the count", s.join("main", "bob").cell("count"), 1)
	})
}

func TestAnEmptyWorldDoesNotStopBetweenAlarmsThatComeInQuickTurns(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		s.set("main", "a", 1)
		pass(idleStop + 20*time.Second)
		equal(t, "events", s.events.String(), "world.started")
		pass(20 * time.Second)
		equal(t, "running after the last turn", s.isRunning("main"), false)
	}, with(plugin("chores", func(w *framework.World) {
		var turns *framework.Alarm[int]
		turns = framework.NewAlarm(w, "turns", func(key string, left int) {
			if left > 0 {
				turns.At(key, w.Now().Add(time.Second/2), left-1)
			}
		})
		w.OnStart(func() { turns.At("next", w.Now(), 180) })
	})))
}

func TestSavesLastAsLongAsRetainSays(t *testing.T) {
	for _, c := range []struct {
		retain, away time.Duration
		want         int
	}{{0, 0, 0}, {time.Hour, 50 * time.Minute, 7}, {time.Hour, 80 * time.Minute, 0}} {
		play(t, func(t *testing.T, s *server) {
			s.set("main", "a", 7)
			pass(2*time.Second + c.away)
			equal(t, fmt.Sprint(c), s.cell("main", "a"), c.want)
		}, func(s *server) { s.kind.Retain, s.kind.IdleStop = c.retain, time.Second })
	}
}

func TestRetainCoversAWorldThatCrashedButNotOneThatRuns(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		s.join("crashed", "ann").earn(1, "")
		s = s.crash()
		s.join("quiet", "bob").earn(1, "")
		pass(minRetainLive + 2*sweepInterval)
		worlds, err := s.Host.options.Archive.WorldsAfter(t.Context(), "", archive.WorldID{}, 0)
		s.ok(err)
		equal(t, "stored worlds", fmt.Sprint(worlds), "[arena/quiet]")
	}, func(s *server) { s.kind.Retain, s.kind.TickRate = 0, 1 })
}

func TestMaxWorldsRefusesOneMore(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		s.join("one", "ann")
		equal(t, "a second world", s.knock("two", "bob").verdict(), step.CodeTooManyWorlds)
		s.ok(s.world("one").Stop(t.Context()))
		s.join("two", "bob")
	}, func(s *server) { s.kind.MaxWorlds = 1 })
}

func TestPlayersStartOnlyWorldsThatAnAdminCreated(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		equal(t, "a join", s.knock("main", "ann").verdict(), step.CodeForbidden)
		_, err := s.match("ann", "")
		equal(t, "a match", code(err), step.CodeWorldFull)
		_, err = s.start("main", world.Start{Params: []byte(`{"map":"dunes"}`)})
		s.ok(err)
		pass(period)

		s = s.crash()
		s.join("main", "ann")
		equal(t, "params", string(s.info("main").Params), `{"map":"dunes"}`)
	}, func(s *server) { s.kind.AdminCreates = true })
}

func TestListingsSteerMatches(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		s.do("hidden", func(g *game) { g.SetListing(framework.Listing{Hidden: true}) })
		s.do("closed", func(g *game) { g.SetListing(framework.Listing{Closed: true, Info: amount{3}}) })
		s.world("empty")
		s.world("open")
		for i, name := range []string{"hidden", "hidden", "closed", "closed", "open"} {
			s.join(name, fmt.Sprint("user", i))
		}
		equal(t, "listings", s.listings(), []world.Listing{
			{Kind: "arena", Name: "closed", Players: 2, MaxPlayers: 8, Closed: true, Info: json.RawMessage(`{"n":3}`)},
			{Kind: "arena", Name: "empty", MaxPlayers: 8}, {Kind: "arena", Name: "open", Players: 1, MaxPlayers: 8},
		})
		for user, want := range map[string]string{"new": "open", "user2": "closed"} {
			id, err := s.match(user, "")
			s.ok(err)
			equal(t, user+"'s match", id.Name, want)
		}
	})
}

func TestSimultaneousMatchesNeverOverfillAWorld(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		players := make([]*player, 100)
		var matching sync.WaitGroup
		for i := range players {
			matching.Go(func() {
				id, err := s.match(fmt.Sprint("user", i), "")
				if err != nil {
					t.Error(err)
				}
				players[i] = s.knock(id.Name, fmt.Sprint("user", i))
			})
		}
		matching.Wait()
		for _, p := range players {
			equal(t, p.user, p.verdict(), wire.WelcomeFrame)
		}
		sizes := map[int]int{}
		for _, listing := range s.listings() {
			sizes[listing.Players]++
		}
		equal(t, "worlds of each size", sizes, map[int]int{8: 12, 4: 1})
	})
}

func TestMatchesWaitOnlyForANewWorldThatTheyCouldShare(t *testing.T) {
	const start = 100 * time.Millisecond
	play(t, func(t *testing.T, s *server) {
		began := time.Now()
		var matching sync.WaitGroup
		for i := range 20 {
			matching.Go(func() {
				if _, err := s.match(fmt.Sprint("user", i), fmt.Sprintf(`{"map":%*d}`, i, i%5)); err != nil {
					t.Error(err)
				}
			})
		}
		matching.Wait()
		if took := time.Since(began); took < start || took >= 2*start {
			t.Errorf("the matches took %s, and a start takes %s", took, start)
		}
		equal(t, "worlds", len(s.listed()), 5)
		equal(t, "locks left", len(s.matcher.creating.locks), 0)
	}, with(plugin("slow", func(*framework.World) { time.Sleep(start) })))
}

func TestAMatchKeepsItsSeatForAWhile(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		id, err := s.match("ann", "")
		s.ok(err)
		equal(t, "a join at once", s.knock(id.Name, "bob").verdict(), step.CodeWorldFull)
		pass(seats.ReservationTime + period)
		s.join(id.Name, "bob")
	}, func(s *server) { s.kind.MaxPlayers = 1 })
}

func TestAKickedPlayerIsToldWhyAndLeavesAtOnce(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann, bob := s.join("main", "ann"), s.join("main", "bob")
		s.do("main", func(g *game) { g.Kick("ann", "too fast") })
		equal(t, "ann", ann.farewell(), step.CodeKicked)
		equal(t, "the reason", ann.got(wire.ErrorFrame)[0].Message, "too fast")
		s.ok(s.KickEverywhere(t.Context(), "bob", step.Errorf(step.CodeBanned, "banned")))
		equal(t, "bob", bob.farewell(), step.CodeBanned)
		pass(period)
		equal(t, "hooks", s.hooks.String(), "join ann, join bob, leave ann, leave bob")
	})
}

func TestATransferCarriesThePlayerWithData(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		s.join("full", "bob")
		ann := s.join("main", "ann")
		ann.call("game.find", `{"n":5}`)
		equal(t, "to a full world", ann.call("game.travel", `{"key":"full"}`), step.CodeWorldFull)
		equal(t, "to this world", ann.call("game.travel", `{"key":"main"}`), step.CodeBadInput)

		// The other world is still writing its last save when the transfer comes.
		cave := s.world("cave")
		s.faulty.Hang()
		go cave.Stop(t.Context()) //nolint:errcheck // the transfer waits for it
		pass(period)
		id := ann.ask("game.travel", `{"key":"cave"}`, "")
		pass(time.Second)
		s.faulty.Heal()
		equal(t, "the result", ann.result(id), `{"kind":"arena","name":"cave"}`)
		equal(t, "the transfer frame", ann.got(wire.TransferFrame)[0].Name, "cave")
		equal(t, "another's join", s.knock("cave", "eve").verdict(), step.CodeWorldFull)

		equal(t, "coins", s.join("cave", "ann").coins(), 5)
		players, err := s.world("cave").Players(t.Context())
		s.ok(err)
		equal(t, "players", players, []world.Player{{User: "ann", Connections: 1, Data: json.RawMessage(`{"text":"ticket"}`), From: "arena/main"}})
	}, func(s *server) { s.kind.MaxPlayers = 1 })
}

func TestAnEndedWorldKeepsProfilesAndStartsAfresh(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		ann.call("game.commit", "{}")
		ann.call("game.find", `{"n":5}`)
		s.do("main", func(g *game) { g.End() })
		equal(t, "farewell", ann.farewell(), step.CodeWorldEnded)
		equal(t, "hooks", s.hooks.String(), "join ann, leave ann")
		ann = s.join("main", "ann")
		equal(t, "count and coins", []int{ann.cell("count"), ann.coins()}, []int{0, 5})
	})
}

func TestAnEndAskedForDuringAStopStillCounts(t *testing.T) {
	ender := plugin("ender", func(w *framework.World) {
		framework.Handle(w, "end", func(framework.Call, struct{}) (struct{}, error) {
			w.End()
			return struct{}{}, nil
		})
	})
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		ann.call("game.commit", "{}")
		ann.ask("ender.end", "{}", "")
		ann.catchUp()
		equal(t, "the count", s.restart().cell("main", "count"), 0)
		equal(t, "farewell", ann.farewell(), step.CodeWorldEnded)
	}, with(ender))
}

func TestAStoppedWorldsMembersComeBackInGrace(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		s.join("main", "bob")
		s.ok(s.world("main").Stop(t.Context()))
		equal(t, "an operator's stop", ann.farewell(), step.CodeWorldStopped)
		ann = s.join("main", "ann")
		equal(t, "members", s.members("main"), map[string]int{"ann": 1, "bob": 0})
		pass(grace + period)
		equal(t, "members after grace", s.members("main"), map[string]int{"ann": 1})

		s.ok(s.stopWithin(time.Second))
		equal(t, "the server's stop", ann.farewell(), step.CodeUnavailable)
		equal(t, "worth retrying", ann.got(wire.ErrorFrame)[0].Retry, true)
		equal(t, "a late join", s.knock("main", "eve").verdict(), step.CodeUnavailable)
		equal(t, "readiness", code(s.Ready()), step.CodeUnavailable)
	})
}

func TestJobsRunOffTheTickAndOutliveARestart(t *testing.T) {
	var running atomic.Int64
	worker := plugin("worker", func(w *framework.World) {
		done := framework.NewTable[amount](w, "done", framework.Saved)
		job := framework.NewJob(w, "double", func(ctx context.Context, in amount) (amount, error) {
			running.Add(1)
			defer running.Add(-1)
			select {
			case <-time.After(10 * time.Second):
				return amount{2 * in.N}, nil
			case <-ctx.Done():
				return in, ctx.Err()
			}
		}, func(in, out amount, err error) { done.Set(fmt.Sprint(in.N, err), out) })
		w.OnStart(func() {
			for i := range 40 {
				job.Start(fmt.Sprint(i), amount{i})
			}
		})
	})
	play(t, func(t *testing.T, s *server) {
		s.world("main")
		pass(time.Second)
		equal(t, "jobs running", running.Load(), maxRunningJobs)
		equal(t, "ticks meanwhile", s.info("main").Tick, 20)

		s = s.restart()
		s.world("main")
		pass(21 * time.Second)
		done := s.tables("main")["worker.done"]
		equal(t, "results, and one of them", []int{len(done), number(done["39 <nil>"])}, []int{40, 78})
	}, with(worker))
}

func TestAPausedWorldStandsStillButTakesJoins(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		w := s.world("main")
		equal(t, "a step while running", code(w.StepOnce(t.Context())), step.CodeNotPaused)
		s.ok(w.SetPaused(t.Context(), true))
		pass(2 * idleStop)
		ann := s.join("main", "ann")
		equal(t, "the notice", ann.got(wire.EventFrame)[0].Name, "host.paused")
		equal(t, "a player's command", ann.call("game.count", "{}"), step.CodePaused)
		equal(t, "an operator's", s.call("main", world.Command{Name: "game.count"}), `{"n":1}`)
		s.ok(w.StepOnce(t.Context()))
		equal(t, "ticks", s.info("main").Tick, 1)
		s.ok(w.SetPaused(t.Context(), false))
		ann.playsOn()
	})
}

func TestCyclesLeaveNoGoroutinesOrHeapBehind(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		s.creations = throttle.New(1000, 1000)
		cycle := func(rounds int) (goroutines int, heap int64) {
			for range rounds {
				var players []*player
				for i := range 20 {
					players = append(players, s.knock(fmt.Sprint("w", i), fmt.Sprint("user", i)))
				}
				pass(period)
				for i, p := range players {
					equal(t, "the join", p.verdict(), wire.WelcomeFrame)
					if i%2 == 0 {
						p.send(`{"t":"leave"}`)
					} else {
						p.conn.Close()
					}
				}
				pass(6 * period)
				equal(t, "worlds left", len(s.AllWorlds()), 0)
				s.hooks.take()
				s.events.take()
			}
			runtime.GC()
			runtime.GC()
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			stacks := make([]byte, 1<<20)
			return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "synctest bubble"), int64(stats.HeapAlloc)
		}
		goroutines, heap := cycle(5)
		goroutinesAfter, heapAfter := cycle(100)
		equal(t, "goroutines", goroutinesAfter, goroutines)
		if grown := heapAfter - heap; grown > 2000*128 {
			t.Errorf("2,000 cycles left %d bytes on the heap", grown)
		}
	}, func(s *server) { s.kind.ReconnectGrace, s.kind.IdleStop = period, period })
}
