package framework_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

type effect struct{ Kind, Key string }

type batch struct {
	Effects []effect
	Fail    bool
}

// busy has a command with any list of effects, and records all that they lead to.
func busy(seen *trace) framework.Plugin {
	const (
		event framework.Event[string]         = "event"
		echo  framework.Command[string, none] = "echo"
	)
	return plugin("p", func(w *framework.World) {
		rows := framework.NewTable[struct{ Rolls []int }](w, "rows", framework.OwnerOnly)
		timer := framework.NewTimer(w, "timer", func(key string, _ none) { seen.add("timer", key) })
		job := framework.NewJob(w, "job", func(_ context.Context, key string) (string, error) { return key, nil },
			func(_, key string, _ error) { seen.add("job", key) })
		event.On(w, func(key string) { seen.add("event", key) })
		framework.Handle(w, "echo", func(_ framework.Call, key string) (none, error) { seen.add("call", key); return none{}, nil }, framework.ByPlugin)
		w.OnTick(func(time.Duration) {
			for key, row := range rows.All() {
				seen.add(key, row, rows.Owner(key), rows.Len(), w.Rand().Int())
			}
		})
		effects := map[string]func(key string){
			"set": func(key string) { rows.Set(key, struct{ Rolls []int }{}) },
			"own": func(key string) { rows.SetOwned(key, "ann", struct{ Rolls []int }{}) },
			"roll": func(key string) {
				rows.Update(key, func(r *struct{ Rolls []int }) { r.Rolls = append(r.Rolls, w.Rand().Int()) })
			},
			"delete": func(key string) { rows.Delete(key) },
			"grant":  func(key string) { rows.Grant(key, "ann") },
			"revoke": func(key string) { rows.Revoke(key, "ann") },
			"after":  func(key string) { timer.After(key, 2*w.Dt(), none{}) },
			"cancel": func(key string) { timer.Cancel(key) },
			"job":    func(key string) { job.Start(key, key) },
			"send": func(key string) {
				event.Emit(w, key)
				event.Broadcast(w, key)
				event.Publish(w, key)
				echo.Send(w, key)
			},
		}
		framework.Handle(w, "do", func(_ framework.Call, b batch) (none, error) {
			for _, e := range b.Effects {
				effects[e.Kind](e.Key)
			}
			if b.Fail {
				return none{}, errors.New("no")
			}
			return none{}, nil
		}, framework.ByPlugin)
		// Going through calls puts several commands in one step.
		request := framework.NewRequest(w, "do", framework.Command[batch, none]("do"), func(none, none, error) {})
		framework.Handle(w, "all", func(_ framework.Call, batches []batch) (none, error) {
			for _, b := range batches {
				request.Send(b, none{})
			}
			return none{}, nil
		})
	})
}

func TestAFailedCommandIsAsIfNeverSent(t *testing.T) {
	effects := rapid.Custom(func(t *rapid.T) effect {
		kinds := strings.Fields("set own roll delete grant revoke after cancel job send")
		return effect{rapid.SampledFrom(kinds).Draw(t, "kind"), rapid.SampledFrom([]string{"a", "b"}).Draw(t, "key")}
	})
	batches := rapid.Custom(func(t *rapid.T) batch {
		return batch{rapid.SliceOfN(effects, 1, 8).Draw(t, "effects"), rapid.Bool().Draw(t, "fail")}
	})
	play := func(steps [][]batch, keep func(batch) bool) (seen trace) {
		w := worldtest.New(t, busy(&seen))
		ann := w.Join("ann")
		for _, step := range steps {
			worldtest.Do(ann, "p.all", slices.DeleteFunc(slices.Clone(step), func(b batch) bool { return !keep(b) }))
			w.Tick(1)
			seen.add(worldtest.Rows[any](ann, "p.rows"), worldtest.Events[string](ann, "p.event"), len(w.Requests()))
		}
		w.Crash()
		w.Tick(2)
		return seen
	}
	testkit.Check(t, func(t *rapid.T) {
		steps := rapid.SliceOfN(rapid.SliceOfN(batches, 1, 5), 1, 5).Draw(t, "steps")
		with, without := play(steps, func(batch) bool { return true }), play(steps, func(b batch) bool { return !b.Fail })
		if !slices.Equal(with, without) {
			t.Fatalf("with the failed commands: %q\nwithout: %q", with, without)
		}
	})
}

func TestOnlyDeclaredCallersMayCall(t *testing.T) {
	w := worldtest.New(t, plugin("p", func(w *framework.World) {
		who := func(c framework.Call, _ none) (string, error) {
			return fmt.Sprintf("{%s %d %s %s}", c.User, c.By, c.Sender, c.Key), nil
		}
		framework.Handle(w, "player", who)
		framework.Handle(w, "admin", who, framework.ByAdmin)
		framework.Handle(w, "webhook", who, framework.ByWebhook)
		framework.Handle(w, "plugin", who, framework.ByPlugin)
	}))
	ann := w.Join("ann")
	for command, want := range map[string]string{
		"p.player":  "[{ann 1  } forbidden forbidden]",
		"p.admin":   "[forbidden { 2 test } forbidden]",
		"p.webhook": "[forbidden forbidden { 4 shop p.webhook}]",
		"p.plugin":  "[forbidden forbidden forbidden]",
		"host.end":  "[unknown_command unknown_command unknown_command]",
	} {
		var got []string
		for _, party := range []worldtest.Party{ann, w, w.Webhook("shop", command)} {
			call, err := worldtest.Call[string](party, command, nil)
			got = append(got, call+worldtest.Code(err))
		}
		wantPrinted(t, got, want)
	}
}

func TestBadInputIsExplained(t *testing.T) {
	type order struct {
		Items []Price `json:"items"`
	}
	w := worldtest.New(t, plugin("p", func(w *framework.World) {
		framework.Handle(w, "buy", func(framework.Call, order) (none, error) { return none{}, errors.New("sold out") }, framework.ByAdmin, framework.ByWebhook)
	}))
	for want, input := range map[string]any{
		"bad_input: input: expected an object, found string":      "x",
		"bad_input: input.itmes: unknown field":                   map[string]any{"itmes": 1},
		"bad_input: input.items.1.coins: expected a whole number": map[string]any{"items": []any{nil, map[string]any{"coins": 1.5}}},
		"rejected: sold out":                                      nil,
	} {
		_, err := worldtest.Call[none](w, "p.buy", input)
		testkit.ErrorSays(t, err, want)
	}
	_, err := worldtest.Call[none](w.Webhook("shop", "d1"), "p.buy", map[string]any{"extra": 1})
	testkit.ErrorSays(t, err, "rejected: that did not work")
}

func TestEventsAndCallsReachLaterPluginsThisTickAndOthersNext(t *testing.T) {
	const rang framework.Event[int] = "p.rang"
	var seen trace
	listen := func(name string) func(*framework.World) {
		return func(w *framework.World) {
			rang.On(w, func(n int) { seen.add(name, "hears", n, "at", w.Tick()) })
			action(w, "poke", func(c framework.Call) error { seen.add(c.Sender, "pokes", name, "at", w.Tick()); return nil })
		}
	}
	w := worldtest.New(t, plugin("before", listen("before")), plugin("p", func(w *framework.World) {
		w.OnTick(func(time.Duration) {
			if w.Tick() == 1 {
				rang.Emit(w, 1)
				rang.Emit(w, 2)
				framework.Command[none, none]("before.poke").Send(w, none{})
				framework.Command[none, none]("after.poke").Send(w, none{})
			}
		})
	}), plugin("after", listen("after")))
	w.Tick(2)
	seen.want(t, "after hears 1 at 1", "after hears 2 at 1", "p pokes after at 1", "before hears 1 at 2", "before hears 2 at 2", "p pokes before at 2")
}

func TestAReplyBringsItsNoteEvenAcrossARestart(t *testing.T) {
	var seen trace
	w := worldtest.New(t, Bank, plugin("shop", func(w *framework.World) {
		pay := framework.NewRequest(w, "pay", spend, func(item string, left Purse, err error) { seen.add(item, left, worldtest.Code(err)) })
		w.OnTick(func(time.Duration) {
			pay.SendFor("ann", Price{30}, "hat")
			pay.SendFor("ann", Price{90}, "horse")
			pay.SendFor("bob", Price{1}, "absent")
			pay.Send(Price{1}, "for nobody")
		})
	}))
	w.Join("ann")
	w.Tick(1)
	restart(t, w)
	seen.want(t, "absent {0} not_member", "for nobody {0} forbidden", "hat {70}", "horse {0} bad_price")
}

const spend framework.Command[Price, Purse] = "bank.spend"

func TestAForwardedCommandGivesTheOtherResult(t *testing.T) {
	w := worldtest.New(t, Bank, plugin("shop", func(w *framework.World) {
		framework.Handle(w, "buy", func(c framework.Call, _ none) (Purse, error) { return spend.Forward(w, c, Price{60}) })
		framework.Handle(w, "loop", func(c framework.Call, _ none) (none, error) {
			return framework.Command[none, none]("loop").Forward(w, c, none{})
		})
	}))
	ann := w.Join("ann")
	var seen trace
	for _, command := range []string{"shop.buy", "shop.buy", "shop.loop"} {
		left, err := worldtest.Call[Purse](ann, command, nil)
		seen.add(left, worldtest.Code(err))
	}
	seen.want(t, "{40}", "{0} bad_price", "{0} plugin_failed")
}

func TestMailWaitsForItsUserAndRunsOnce(t *testing.T) {
	w := worldtest.New(t, Bank, plugin("tax", func(w *framework.World) {
		w.OnStart(func() { spend.Mail(w, "ann", Price{10}) })
	}))
	w.Join("ann").Leave()
	wantPrinted(t, worldtest.Row[Purse](w.Join("ann"), "bank.purses", "ann"), "{90}")
}

func TestALeaveHookCanStillCallForTheLeaver(t *testing.T) {
	w := worldtest.New(t, Bank, plugin("toll", func(w *framework.World) {
		w.OnLeave(func(p framework.Player) { spend.SendFor(w, p.User, Price{10}) })
	}))
	w.Join("ann").Leave()
	wantPrinted(t, worldtest.Row[Purse](w.Join("ann"), "bank.purses", "ann"), "{90}")
}

func TestEventsGoToTheConnectedPlayersNamed(t *testing.T) {
	const said framework.Event[string] = "p.said"
	w := worldtest.New(t, plugin("p", func(w *framework.World) {
		w.OnTick(func(time.Duration) {
			said.Broadcast(w, "all")
			said.SendTo(w, "some", "ann", "cy")
			said.SendTo(w, "none")
		})
	}))
	ann, bob, cy := w.Join("ann"), w.Join("bob"), w.Join("cy")
	cy.Disconnect()
	w.Tick(1)
	wantPrinted(t, [][]string{worldtest.Events(ann, said), worldtest.Events(bob, said), worldtest.Events(cy, said)}, "[[all some] [all] []]")
}
