package engine_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

const (
	rang framework.Event[int] = "bell.rang"
	// pastTheQueue is more ticks than may wait for a plugin.
	pastTheQueue = 300
)

// startLog starts a bell, in process, and a child that keeps a ledger.
func startLog(t testing.TB) (*world, *child) {
	bell := inProcess(t, "bell", func(w *framework.World) {
		framework.Handle(w, "ring", func(_ framework.Call, n int) (int, error) { rang.Emit(w, n); return n, nil }, framework.ByAdmin)
	})
	log := &child{Plugin: inProcess(t, "log", func(w *framework.World) {
		ledgers, inputs := framework.NewTable[ledger](w, "ledger", framework.Saved), framework.NewInputs(w)
		note := func(edit func(*ledger)) { ledgers.Update("l", edit) }
		w.OnStart(func() { ledgers.Set("l", ledger{}) })
		w.OnJoin(func(p framework.Player) { note(func(l *ledger) { l.Membership = append(l.Membership, "+"+p.User) }) })
		w.OnLeave(func(p framework.Player) { note(func(l *ledger) { l.Membership = append(l.Membership, "-"+p.User) }) })
		w.OnTick(func(time.Duration) {
			note(func(l *ledger) { l.Ticks, l.Held = l.Ticks+1, inputs.Of("ann").Held("run") })
		})
		rang.On(w, func(n int) { note(func(l *ledger) { l.Events = append(l.Events, n) }) })
		add := func(_ framework.Call, n int) (int, error) {
			note(func(l *ledger) { l.Commands = append(l.Commands, n) })
			return n, nil
		}
		framework.Handle(w, "add", add, framework.ByAdmin)
		framework.Handle(w, "crash", func(c framework.Call, n int) (int, error) { _, _ = add(c, n); panic("boom") }, framework.ByAdmin)
	})}
	return start(t, bell, log), log
}

func TestNothingIsLostRepeatedOrReorderedWhileAChildMisbehaves(t *testing.T) {
	tb := t
	testkit.Check(t, func(t *rapid.T) {
		w, log := startLog(tb)
		var want ledger
		codes, member := map[int]string{}, false
		for n := 1; n <= 60; n++ {
			switch rapid.SampledFrom([]string{"tick", "add", "ring", "member", "late", "down", "lose", "crash", "recover", "restart", "rebuild"}).Draw(t, "action") {
			case "tick":
				w.steps(1, true)
				want.Ticks++
			case "add":
				w.call("log.add", n)
				want.Commands, codes[n] = append(want.Commands, n), ""
			case "ring":
				w.call("bell.ring", n)
				want.Events = append(want.Events, n)
			case "crash":
				w.call("log.crash", n)
				codes[n] = step.CodePluginFailed
			case "member":
				if user := string(rune('A' + len(want.Membership)/2)); member {
					w.Leave(user)
					want.Membership = append(want.Membership, "-"+user)
				} else {
					w.Join(step.Member{User: user})
					want.Membership = append(want.Membership, "+"+user)
				}
				member = !member
			case "late":
				log.late, log.pace = true, rapid.IntRange(0, 3).Draw(t, "pace")
			case "down":
				log.health = step.Down
			case "lose":
				log.lose++
			case "recover":
				log.late, log.health = false, step.Up
			case "restart":
				w.restart()
				clear(codes) // tickets do not outlive a restart
			case "rebuild":
				old := w.Engine
				w.Engine = testkit.Must(old.Rebuild(tb.Context(), old.Plan))
				old.Close()
			}
		}
		log.late, log.health = false, step.Up
		w.steps(30, false)
		got := w.ledger()
		wantEqual(t, "commands", got.Commands, want.Commands...)
		wantEqual(t, "events", got.Events, want.Events...)
		wantEqual(t, "membership", got.Membership, want.Membership...)
		if got.Ticks != want.Ticks || len(w.left) != len(want.Membership)/2 || !w.Idle() {
			t.Errorf("%d of %d ticks, %d departures for %v, idle %v", got.Ticks, want.Ticks, len(w.left), want.Membership, w.Idle())
		}
		for n, code := range codes {
			if got, ok := w.answers[n]; !ok || got != code {
				t.Errorf("command %d: answered %v with %q, want %q", n, ok, got, code)
			}
		}
	})
}

func TestAFullQueueRefusesCommandsAndKeepsMembership(t *testing.T) {
	w, log := startLog(t)
	log.late = true
	w.call("log.add", 1)
	w.steps(pastTheQueue, true)
	w.call("log.add", 2)
	w.call("bell.ring", 3)
	w.Join(step.Member{User: "ann", Connected: true})
	w.Join(step.Member{User: "bob", Connected: true})
	for i := range 1000 {
		w.SetConnected("ann", i%2 == 1)
	}
	w.Leave("bob")
	w.steps(1, true)
	if waiting := w.Header().Plugins["log"].Inboxes; len(waiting) != 257 || len(waiting[256].Items) != 2 {
		t.Errorf("%d inboxes wait, the last with %v; want 256, and one with the join and the event", len(waiting), waiting[len(waiting)-1].Items)
	}

	log.pace = 256
	w.steps(3, false)
	wantEqual(t, "joined before the plugin heard of it", w.joined)
	log.late = false
	w.steps(1, false)
	got := w.ledger()
	wantEqual(t, "joined", w.joined, "ann")
	wantEqual(t, "membership", got.Membership, "+ann")
	wantEqual(t, "commands, events and ticks", append(append(got.Commands, got.Events...), got.Ticks), 1, 3, 256)
	wantEqual(t, "codes", []string{w.answers[1], w.answers[2]}, "", step.CodeOverloaded)
}

func TestTooManyWaitingCommandsAreRefused(t *testing.T) {
	w, log := startLog(t)
	log.health = step.Down
	for n := 1; n <= 1<<16+1; n++ {
		w.Invoke(step.Item{Name: "log.add", Caller: step.ByAdmin, Origin: &step.Origin{Ticket: uint64(n)}})
	}
	if w.steps(1, false); len(w.answers) != 1 || w.answers[1<<16+1] != step.CodeOverloaded {
		t.Errorf("got %d answers, want only the last command refused", len(w.answers))
	}
}

func TestAPluginThatCatchesUpHasTheInputsNowInForce(t *testing.T) {
	for _, held := range []bool{false, true} {
		inputs := map[bool]*step.Input{false: {}, true: {Held: []string{"run"}}}
		w, log := startLog(t)
		log.health = step.Failed
		w.Join(step.Member{User: "ann", Connected: true})
		w.SetInput("ann", inputs[!held])
		w.steps(1, true)
		w.SetInput("ann", inputs[held])
		log.health = step.Up
		if w.steps(1, true); w.ledger().Held != held {
			t.Errorf("held is %v, want %v", !held, held)
		}
	}
}

func TestACrashLosesNobodysKeyPress(t *testing.T) {
	w, _ := startLog(t)
	w.Join(step.Member{User: "ann", Connected: true})
	w.steps(1, true)
	w.SetInput("ann", &step.Input{Pressed: []string{"run"}, Released: []string{"run"}})
	w.call("log.crash", 1)
	for tick, want := range []bool{true, false} {
		if w.steps(1, true); w.ledger().Held != want {
			t.Errorf("tick %d: held is not %v", tick, want)
		}
	}
}

func TestNothingWaitsForAFailedPlugin(t *testing.T) {
	w, log := startLog(t)
	log.late = true
	w.call("log.add", 1)
	w.call("bell.ring", 2)
	w.Join(step.Member{User: "ann"})
	w.steps(1, true)
	log.late, log.health = false, step.Failed
	w.call("log.add", 3)
	w.steps(5, true)
	wantEqual(t, "codes", []string{w.answers[1], w.answers[3]}, step.CodePluginFailed, step.CodePluginFailed)
	wantEqual(t, "joined", w.joined, "ann")

	log.health = step.Up
	w.steps(1, true)
	got := w.ledger()
	wantEqual(t, "membership", got.Membership, "+ann")
	wantEqual(t, "commands, events and ticks", append(append(got.Commands, got.Events...), got.Ticks), 2, 1)
}

func TestAPluginRecoversThoughItWritesTheProfileOfSomeoneWhoLeftMeanwhile(t *testing.T) {
	var rows func() int
	bank := &child{Plugin: inProcess(t, "bank", func(w *framework.World) {
		purses := framework.NewTable[struct{ Coins int }](w, "purses", framework.Profile, framework.Everyone)
		rows = purses.Len
		w.OnRestore(func() {
			for p := range w.Players() {
				purses.SetOwned(p.User, p.User, struct{ Coins int }{100})
			}
		})
	})}
	w := start(t, bank)
	w.Join(step.Member{User: "ann"})
	w.steps(1, true)
	bank.health = step.Failed
	w.Leave("ann")
	w.steps(3, true)
	bank.health = step.Up
	if w.steps(3, true); len(w.Failures()) > 0 || rows() != 0 || !w.Idle() {
		t.Errorf("failures %v, %d rows in the plugin, idle %v", w.Failures(), rows(), w.Idle())
	}
}

func TestAMalformedOutboxIsNotAppliedAtAll(t *testing.T) {
	for want, spoil := range map[string]func(*step.Outbox){
		"not its own":       func(o *step.Outbox) { o.Writes = append(o.Writes, step.Write{Table: 9}) },
		"bytes of UTF-8":    func(o *step.Outbox) { o.Writes = append(o.Writes, step.Write{Key: "\xff"}) },
		"cut short":         func(o *step.Outbox) { o.Writes = append(o.Writes, step.Write{Key: "k"}) },
		"4096 grants":       func(o *step.Outbox) { o.Writes[0].Grants = strings.Split(strings.Repeat("u", 4097), "") },
		"does not control":  func(o *step.Outbox) { o.Shows = []step.Show{{}} },
		`with "log."`:       func(o *step.Outbox) { o.Events = []step.Event{{Name: "bell.rang"}} },
		"is not JSON":       func(o *step.Outbox) { o.Messages = []step.Message{{Name: "log.x", Data: []byte("{")}} },
		"at most 65536":     func(o *step.Outbox) { o.Events = make([]step.Event, step.MaxEffects+1) },
		"random state":      func(o *step.Outbox) { o.Random = []byte{1} },
		"0 results for":     func(o *step.Outbox) { o.Results = nil },
		"at most 128 users": func(o *step.Outbox) { o.Results[0].Concerns = strings.Split(strings.Repeat("u", 129), "") },
		"id is empty":       func(o *step.Outbox) { o.Results[0].Concerns = []string{""} },
		"with no code":      func(o *step.Outbox) { o.Results[0].Err = &step.Error{} },
	} {
		w, log := startLog(t)
		log.tamper = func(out *step.Outbox) {
			if len(out.Results) > 0 && string(out.Results[0].Value) == "1" {
				spoil(out)
			}
		}
		w.call("log.add", 1)
		w.call("log.add", 2)
		w.steps(1, false)
		wantEqual(t, want, w.ledger().Commands, 2)
		if w.answers[1] != step.CodePluginFailed || !strings.Contains(w.incidents[0].Fault.Cause, want) {
			t.Errorf("got %q and %v, want a fault with %q", w.answers[1], w.incidents[0].Fault, want)
		}
	}
}

func TestEditedHeadersAreChecked(t *testing.T) {
	const random = `"random":"AAAAAAAAAAAAAAAAAAAAAA=="`
	for plugin, want := range map[string]string{
		`{}`: "random state",
		`{` + random + `,"inboxes":[{"items":[{"kind":"join"}]}]}`:    "join item is malformed",
		`{` + random + `,"inboxes":[{"items":[{"kind":"command"}]}]}`: "command item is malformed",
	} {
		if _, err := engine.ParseHeader([]byte(`{"plugins":{"log":` + plugin + `}}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
