package host

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/internal/world"
)

const (
	buy  framework.Command[amount, amount] = "shop.buy"
	ship framework.Command[amount, amount] = "depot.ship"
)

// A mall's shop counts orders in the profile and forwards them. Its depot comes
// earlier, so a forward to that waits a tick.
type mall struct{ depotIsBroken atomic.Bool }

func (m *mall) plugins() option {
	tally := func(w *framework.World, table string) func(user string) amount {
		rows := framework.NewTable[amount](w, table, framework.Everyone, framework.Profile)
		return func(user string) amount {
			row, _ := rows.Get(user)
			row.N++
			rows.SetOwned(user, user, row)
			return row
		}
	}
	depot := plugin("depot", func(w *framework.World) {
		count := tally(w, "parcels")
		framework.Handle(w, ship, func(c framework.Call, _ amount) (amount, error) {
			if m.depotIsBroken.Load() {
				panic("the depot is broken")
			}
			return count(c.User), nil
		}, framework.ByPlugin, framework.Durable)
	})
	shop := plugin("shop", func(w *framework.World) {
		count := tally(w, "orders")
		framework.Handle(w, buy, func(c framework.Call, in amount) (amount, error) {
			count(c.User)
			return ship.Forward(w, c, in)
		}, framework.ByPlayer|framework.ByPlugin)
		framework.Handle(w, "save", func(c framework.Call, _ struct{}) (struct{}, error) {
			count(c.User)
			return framework.SaveSlot.Forward(w, c, framework.Slot{})
		}, framework.ByPlayer|framework.ByPlugin)
		framework.Handle(w, "travel", func(c framework.Call, to named) (framework.Destination, error) {
			count(c.User)
			return framework.Transfer.Forward(w, c, framework.Move{User: c.User, Kind: "arena", Name: to.Key})
		})
	})
	return with(depot, shop)
}

func (p *player) ordersAndParcels() []int {
	p.catchUp()
	return []int{number(p.mirror.Row("shop.orders", p.user)), number(p.mirror.Row("depot.parcels", p.user))}
}

func (p *player) buy(key string) string { return p.result(p.ask("shop.buy", "{}", key)) }

func TestACommandSavedInMidForwardRunsEachPartOnce(t *testing.T) {
	for _, retryIn := range []string{"main", "other"} {
		play(t, func(t *testing.T, s *server) {
			ann := s.join("main", "ann")
			ann.ask("shop.buy", "{}", "k")
			pass(period)
			equal(t, "at the save", ann.ordersAndParcels(), []int{1, 0})
			s.ok(s.world("main").Save(t.Context(), ""))

			s = s.crash()
			ann = s.join(retryIn, "ann")
			equal(t, "the retry in "+retryIn, ann.buy("k"), `{"n":1}`)
			ann.leave()
			equal(t, "after a retry in "+retryIn, s.join("main", "ann").ordersAndParcels(), []int{1, 1})
		}, new(mall).plugins())
	}
}

func TestARepeatFinishesAForwardThatCouldNotRun(t *testing.T) {
	m := new(mall)
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		m.depotIsBroken.Store(true)
		equal(t, "the first try", ann.buy("k"), step.CodePluginFailed)
		m.depotIsBroken.Store(false)
		equal(t, "another command", ann.earn(1, "k"), step.CodeKeyConflict)
		equal(t, "repeats", []string{ann.buy("k"), ann.buy("k")}, []string{`{"n":1}`, `{"n":1}`})
		equal(t, "orders and parcels", ann.ordersAndParcels(), []int{1, 1})
	}, m.plugins())
}

func TestAHandlerThatForwardsToTheServerRunsOncePerKey(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		save := func(key string) string { return ann.result(ann.ask("shop.save", "{}", key)) }
		s.faulty.Hang()
		equal(t, "a slow save", save("slow"), step.CodeOutcomeUnknown)
		s.faulty.Heal()
		equal(t, "its repeat", save("slow"), "{}")
		equal(t, "orders after a timeout", ann.ordersAndParcels()[0], 1)

		equal(t, "a save", save("last"), "{}")
		ann = s.crash().join("main", "ann")
		equal(t, "its repeat after a crash", save("last"), "{}")
		equal(t, "orders after a crash", ann.ordersAndParcels()[0], 2)

		for range 2 {
			equal(t, "a transfer to here", ann.result(ann.ask("shop.travel", `{"key":"main"}`, "trip")), step.CodeBadInput)
		}
		equal(t, "orders after a refusal", ann.ordersAndParcels()[0], 3)
	}, new(mall).plugins())
}

func TestARepeatWaitsForTheStoreIfItsForwardWasDurable(t *testing.T) {
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		s.faulty.Hang()
		equal(t, "with the store hung", []string{ann.buy("k"), ann.buy("k")}, []string{step.CodeOutcomeUnknown, step.CodeOutcomeUnknown})
		s.faulty.Heal()
		equal(t, "with the store back", ann.buy("k"), `{"n":1}`)
	}, new(mall).plugins())
}

func TestForwardedMailRunsEachPartOnce(t *testing.T) {
	m := new(mall)
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		m.depotIsBroken.Store(true)
		s.do("post", func(g *game) { buy.Mail(g.World, "ann", amount{}) })
		pass(time.Second)
		equal(t, "with the depot broken", ann.ordersAndParcels(), []int{1, 0})
		m.depotIsBroken.Store(false)
		s = s.crash()
		ann = s.join("other", "ann")
		pass(2 * mailRetryTime)
		equal(t, "with the depot mended", ann.ordersAndParcels(), []int{1, 1})

		s.faulty.HangOn("arena/other")
		s.do("post", func(g *game) { framework.Command[struct{}, struct{}]("shop.save").Mail(g.World, "ann", struct{}{}) })
		pass(4 * mailRetryTime)
		s.faulty.Heal()
		pass(time.Minute)
		equal(t, "orders after a slow save, and letters", []int{ann.ordersAndParcels()[0], len(s.raw("mail/arena/ann"))}, []int{2, 0})
	}, m.plugins())
}

func TestMailThatForwardsForEverIsDropped(t *testing.T) {
	const bounce framework.Command[amount, amount] = "wall.bounce"
	play(t, func(t *testing.T, s *server) {
		s.join("main", "ann")
		s.do("main", func(g *game) { bounce.Mail(g.World, "ann", amount{}) })
		pass(10 * time.Second)
		equal(t, "letters", len(s.raw("mail/arena/ann")), 0)
		mentions(t, s.logs.all(), "forwarded more than")
	}, with(plugin("wall", func(w *framework.World) {
		framework.Handle(w, bounce, func(c framework.Call, in amount) (amount, error) { return bounce.Forward(w, c, in) })
	})))
}

func TestMailOutlastsAFailureThatMayPass(t *testing.T) {
	const credit framework.Command[amount, struct{}] = "till.credit"
	for _, code := range []string{"a crash", step.CodeOverloaded, step.CodePluginFailed, step.CodeUnavailable, step.CodeBadInput} {
		var mended atomic.Bool
		var credits atomic.Int64
		play(t, func(t *testing.T, s *server) {
			ann := s.join("main", "ann")
			s.do("main", func(g *game) { credit.Mail(g.World, "ann", amount{}) })
			pass(time.Second)
			mentions(t, s.logs.all(), "till.credit", "mail failed")
			mended.Store(true)
			if code == step.CodeBadInput { // which waits for the next visit
				ann.leave()
				s.join("main", "ann")
			}
			pass(2 * mailRetryTime)
			equal(t, "credits and letters after "+code, []int{int(credits.Load()), len(s.raw("mail/arena/ann"))}, []int{1, 0})
		}, with(plugin("till", func(w *framework.World) {
			framework.HandleAction(w, credit, func(framework.Call, amount) error {
				if mended.Load() {
					credits.Add(1)
					return nil
				} else if code == "a crash" {
					panic(code)
				}
				return framework.Errorf(code, "not now")
			})
		})))
	}
}

func TestMailThatKeepsFailingIsTriedLessOftenAndHoldsUpNoOther(t *testing.T) {
	m := new(mall)
	m.depotIsBroken.Store(true)
	play(t, func(t *testing.T, s *server) {
		ann := s.join("main", "ann")
		s.do("main", func(g *game) { ship.Mail(g.World, "ann", amount{}) })
		pass(3 * time.Minute)
		s.do("main", func(g *game) { earn.Mail(g.World, "ann", amount{5}) })
		pass(3 * period)
		equal(t, "coins", ann.coins(), 5)
		equal(t, "tries, after 0, 5, 15, 35, 75 and 135 s", strings.Count(s.logs.String(), "mail failed"), 6)
	}, m.plugins())
}

func TestARequestThatWasUnderWayAtTheSaveGetsOneReply(t *testing.T) {
	var replies journal
	hear := func(note string, err error) {
		if failure, failed := errors.AsType[*framework.Error](err); failed {
			note += " " + failure.Code
		}
		replies.add(note)
	}
	asker := plugin("asker", func(w *framework.World) {
		save := framework.NewRequest(w, "save", framework.SaveSlot, func(note string, _ struct{}, err error) { hear(note, err) })
		load := framework.NewRequest(w, "load", framework.LoadSlot, func(note string, _ framework.Found, err error) { hear(note, err) })
		framework.HandleAction(w, "ask", func(_ framework.Call, thenLoad bool) error {
			save.Send(framework.Slot{}, "save")
			if thenLoad {
				load.Send(framework.Slot{}, "load")
			}
			return nil
		}, framework.ByAdmin)
	})
	play(t, func(t *testing.T, s *server) {
		ask := func(thenLoad string) []string {
			s.call("main", world.Command{Name: "asker.ask", Input: []byte(thenLoad)})
			pass(time.Second)
			return replies.take()
		}
		equal(t, "with no crash", ask("false"), []string{"save"})
		s = s.crash()
		s.world("main")
		equal(t, "after a crash", replies.take(), []string{"save " + step.CodeOutcomeUnknown})
		// The load goes back to when both were under way, and only it still is.
		equal(t, "around a load", ask("true"), []string{"save", "save " + step.CodeOutcomeUnknown, "load"})
	}, with(asker), manual)
}

func TestADurableCommandWaitsForWhatItAsksOfTheServer(t *testing.T) {
	for name, effect := range map[string]func(*framework.World){
		"mail": func(w *framework.World) { earn.Mail(w, "bob", amount{1}) },
		"end":  (*framework.World).End,
	} {
		play(t, func(t *testing.T, s *server) {
			s.slot("save", "")
			s.faulty.Hang()
			equal(t, name+" with the store hung", s.call("main", world.Command{Name: "clerk.act"}), step.CodeOutcomeUnknown)
		}, manual, with(plugin("clerk", func(w *framework.World) {
			framework.HandleAction(w, "act", func(framework.Call, struct{}) error {
				effect(w)
				return nil
			}, framework.ByAdmin, framework.Durable)
		})))
	}
}

func TestACommandSentJustBeforeItsPlayerIsRemovedGetsItsResult(t *testing.T) {
	for farewell, remove := range map[string]func(*server){
		step.CodeKicked: func(s *server) {
			s.ok(s.KickEverywhere(s.ctx, "ann", step.Errorf(step.CodeKicked, "goodbye")))
		},
		step.CodeJoinedElsewhere: func(s *server) { s.join("other", "ann") },
	} {
		play(t, func(t *testing.T, s *server) {
			ann := s.join("main", "ann")
			id := ann.ask("game.earn", `{"n":5}`, "")
			equal(t, "results before the tick", len(ann.got(wire.ResultFrame)), 0)
			remove(s)
			equal(t, "result and farewell", []string{ann.result(id), ann.farewell()}, []string{`{"n":5}`, farewell})
			equal(t, "the coins last seen", ann.coins(), 5)
		})
	}
}
