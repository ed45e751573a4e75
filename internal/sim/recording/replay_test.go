package recording

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

// unsteady is a plugin in a process to which anything may happen at any moment.
type unsteady struct {
	step.Plugin
	step.Instance
	// luck gives a number below n, where 0 is no trouble.
	luck func(n int) int
	out  *step.Outbox
	err  error
}

func (u *unsteady) Open() step.Instance {
	return &unsteady{Instance: u.Plugin.Open(), luck: u.luck}
}

func (u *unsteady) Health() step.Health {
	return [20]step.Health{18: step.Down, 19: step.Failed}[u.luck(20)]
}

func (u *unsteady) Step(round uint64, in *step.Inbox) (*step.Outbox, error) {
	u.out, u.err = u.Instance.Step(round, in)
	return u.Resume(round)
}

func (u *unsteady) Resume(uint64) (*step.Outbox, error) {
	switch u.luck(12) {
	case 7, 8, 9:
		return nil, step.ErrLate
	case 10:
		return nil, step.ErrLost
	case 11:
		return nil, &step.Fault{Item: -1, Cause: "killed"}
	default:
		return u.out, u.err
	}
}

func TestAnyGameReplaysWhateverBefallsItsProcesses(t *testing.T) {
	seen := map[engine.MishapKind]int{}
	testkit.Check(t, func(r *rapid.T) {
		source := rapid.Uint64().Draw(r, "luck")
		luck := func(n int) int {
			source = source*6364136223846793005 + 1442695040888963407
			return int(source>>33) % n
		}
		s := newStage(t, link(t, func(p step.Plugin) step.Plugin { return &unsteady{Plugin: p, luck: luck} }, dice(), tally()))
		for range 60 {
			user := []string{"ann", "bob"}[luck(2)]
			switch luck(14) {
			case 0, 1:
				s.join(user)
			case 2:
				s.Leave(user)
			case 3:
				s.SetConnected(user, luck(2) == 0)
			case 4:
				s.SetInput(user, &step.Input{Held: []string{"go"}, Pressed: []string{"go"}, Heading: new(float64(luck(2)))})
			case 5, 6:
				s.call(user, "dice.roll")
			case 7:
				s.call(user, "dice.panic")
			case 8:
				s.step(false)
			case 9:
				if s.Tick() > 0 && luck(3) == 0 {
					s.reload()
				}
			default:
				s.step(true)
			}
		}
		s.step(true)
		for _, turn := range s.turns {
			for _, m := range turn.Mishaps {
				seen[m.Kind]++
			}
		}
		report, err := replayFile(t, s.file(), Options{StateAt: new(s.Tick())})
		if want := tablesOf(s.Engine); err != nil || !sameTables(report.Tables, want) {
			r.Fatalf("the replay gave %v and\n%s, want\n%s", err, report.Tables, want)
		}
	})
	if len(seen) != 4 {
		t.Errorf("the games had only these mishaps: %v", seen)
	}
}

func TestStateAtEveryTick(t *testing.T) {
	data := newStage(t, link(t, nil, dice(), tally())).play().file()
	for tick := uint64(1); tick <= 12; tick++ {
		report, err := replayFile(t, data, Options{StateAt: &tick})
		testkit.OK(t, err)
		want := fmt.Sprint(" ", time.Duration(tick)*time.Second/tickRate, `"`)
		if got := string(report.Tables["dice.notes"]["input ann"]); !strings.Contains(got, want) {
			t.Errorf("at tick %d the row is %s, want %s", tick, got, want)
		}
	}
}

func TestReplayRefusals(t *testing.T) {
	data := newStage(t, link(t, nil, dice(), tally())).play().file()
	for want, options := range map[string]Options{
		"tick 13 is not in the recording, which starts at tick 0 and ends at tick 12": {StateAt: new(uint64(13))},
		"tick 2 is not in the recording, which starts at tick 4":                      {StateAt: new(uint64(2)), Segment: 2},
		"there is no segment 3: the last is 2":                                        {Segment: 3},
		"a tick rate of 10, and cannot be replayed at 20":                             {TickRate: 20},
		`the plugins ["dice" "tally"], and cannot be replayed with ["dice"]`:          {Plan: link(t, nil, dice())},
	} {
		if _, err := replayFile(t, data, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDifferenceIsNamed(t *testing.T) {
	type parts struct {
		*framework.World
		rows *framework.Table[count]
	}
	// Each misdeed is done at tick 4 of the replay alone.
	for want, misdeed := range map[string]func(parts){
		`, table odd.rows, key "a": the row was written with another value; it is now {"n":-1}`: func(p parts) { p.rows.Set("a", count{-1}) },
		`, table odd.rows, key "a": the row was written with another value; it is now {"n":4}`:  func(p parts) { p.rows.Grant("a", "bob") },
		`, table odd.rows, key "a": the row was written the first time, and deleted now`:        func(p parts) { p.rows.Delete("a") },
		`, table odd.rows, key "b": the row was left alone the first time, and written now`:     func(p parts) { p.rows.Set("c", count{}); p.rows.Set("b", count{}) },
		": its use of the random stream differs":                                                func(p parts) { p.Rand().Uint64() },
		": its messages to players differ":                                                      func(p parts) { framework.Event[int]("hello").Broadcast(p.World, 1) },
		": its events differ":                                                                   func(p parts) { framework.Event[int]("hello").Emit(p.World, 1) },
		": its calls differ":                                                                    func(p parts) { p.End() },
		": its crashes in this step were 0, and are now 2: panic: boom":                         func(parts) { panic("boom") },
	} {
		odd := func(version string, misdeed func(parts)) *engine.Plan {
			return link(t, nil, dice(), framework.Plugin{Name: "odd", Version: version, Setup: func(w *framework.World) error {
				p := parts{w, framework.NewTable[count](w, "rows", framework.OwnerOnly)}
				framework.Event[int]("hello").On(w, func(int) {})
				w.OnTick(func(time.Duration) {
					if p.rows.Set("a", count{int(w.Tick())}); w.Tick() == 4 {
						misdeed(p)
					}
				})
				return nil
			}})
		}
		_, err := replayFile(t, newStage(t, odd("1", func(parts) {})).play().file(), Options{Plan: odd("2", misdeed)})
		if _, differs := errors.AsType[*difference](err); !differs || !strings.HasPrefix(err.Error(), "tick 4, plugin odd"+want) ||
			!strings.HasSuffix(err.Error(), `(the plugin was at version "1", and is now at "2")`) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWallClockIsCaught(t *testing.T) {
	for want, setup := range map[string]func(*framework.World){
		`tick 1, plugin clock, table clock.rows, key "now"`: func(w *framework.World) {
			rows := framework.NewTable[text](w, "rows")
			w.OnTick(func(time.Duration) { rows.Set("now", text{time.Now().String()}) })
		},
		"tick 1, plugin clock: a command's result differs": func(w *framework.World) {
			framework.Handle(w, "now", func(framework.Call, json.RawMessage) (time.Time, error) { return time.Now(), nil }, framework.ByPlayer)
		},
	} {
		plan := link(t, nil, dice(), framework.Plugin{Name: "clock", Setup: func(w *framework.World) error { setup(w); return nil }})
		s := newStage(t, plan)
		s.join("ann")
		s.call("ann", "clock.now")
		s.step(true)
		recorded := time.Now()
		testkit.Eventually(t, "the clock moves", func() bool { return time.Now().After(recorded) })
		if _, err := replayFile(t, s.file(), Options{Plan: plan}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func BenchmarkJournal(b *testing.B) {
	busy := framework.Plugin{Name: "busy", Setup: func(w *framework.World) error {
		rows := framework.NewTable[count](w, "rows")
		var keys []string
		for i := range 1000 {
			keys = append(keys, fmt.Sprint(i))
		}
		w.OnTick(func(time.Duration) {
			for _, key := range keys {
				rows.Set(key, count{int(w.Tick())})
			}
		})
		return nil
	}}
	for _, mode := range []string{"off", "on"} {
		b.Run("1000 rows a tick/"+mode, func(b *testing.B) {
			s := newStage(b, link(b, nil, busy))
			if mode == "off" {
				s.StopJournal()
			}
			for b.Loop() {
				s.step(true)
				s.turns = s.turns[:0]
			}
		})
	}
}
