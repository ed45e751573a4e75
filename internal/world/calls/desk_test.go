package calls

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

var now = time.Unix(1_800_000_000, 0)

func pay(key, input string) *Call {
	return &Call{Command: Command{Name: "bank.pay", Input: []byte(input), Caller: step.ByPlayer, User: "ann", Key: key}}
}

func describe(o *Outcome) string {
	switch {
	case o == nil:
		return "runs"
	case o.Err != nil:
		return o.Err.Code
	}
	return string(o.Value)
}

// run answers a call with its own input, if it reaches the plugins.
func run(d *Desk, c *Call, at time.Time) string {
	item, outcome := d.Open(c, at)
	if item != nil {
		d.Answer(engine.Answer{Origin: item.Origin, Value: item.Data, Ran: true}, at)
	}
	return describe(outcome)
}

func reloaded(t testing.TB, d *Desk) *Desk {
	t.Helper()
	ledger, _, err := LoadLedger(d.WorldKeys(now).Take(true), false, now)
	testkit.Prints(t, "loading", err, "<nil>")
	return NewDesk(ledger, d.limit, 20)
}

func TestAKeyRunsOnceForSevenDays(t *testing.T) {
	d := NewDesk(&Ledger{}, 200, 20)
	for i := range 200 {
		run(d, pay(fmt.Sprint(i), fmt.Sprint(i)), now)
	}
	d = reloaded(t, d)
	got := []string{run(d, pay("7", "7"), now), run(d, pay("199", " 199"), now), run(d, pay("7", "8"), now), run(d, pay("new", "1"), now)}
	testkit.Prints(t, "two repeats, another input and one key too many", got, "[7 199 key_conflict too_many_keys]")
	testkit.Prints(t, "after seven days", run(d, pay("7", "8"), now.Add(KeyLifetime)), "runs")
}

func TestARepeatWaitsForTheFirstAndFinishesItsForward(t *testing.T) {
	d := NewDesk(&Ledger{}, 10, 20)
	first, _ := d.Open(pay("k", "1"), now)
	item, outcome := d.Open(pay("k", "1"), now)
	testkit.Prints(t, "a repeat meanwhile", []bool{item == nil, outcome == nil}, "[true true]")
	first.Origin.Hops++
	d.Forwarded(&step.Item{Name: "shop.give", Data: []byte("2"), Origin: first.Origin}, now)
	outcomes := d.Answer(engine.Answer{Origin: first.Origin, Err: step.Errorf(step.CodeOverloaded, "busy")}, now)
	testkit.Prints(t, "outcomes, and whether calls wait", []any{len(outcomes), outcomes[1].Ran, d.Busy()}, "[2 false false]")

	rest, _ := reloaded(t, d).Open(pay("k", "1"), now)
	testkit.Prints(t, "what a repeat runs", []any{rest.Name, string(rest.Data), rest.Origin.Hops, rest.ToPlayer}, "[shop.give 2 1 true]")
}

func TestKeysOfFormat1MoveIntoPages(t *testing.T) {
	row := step.StoredRow{Table: ledgerTable, Key: "1:3:ann:k", Version: 1, Value: fmt.Appendf(nil,
		`{"caller":1,"scope":"ann","key":"k","command":"bank.pay","value":5,"expires":%q}`, now.Add(time.Hour).Format(time.RFC3339))}
	ledger, others, err := LoadLedger([]step.StoredRow{row, {Table: "bank.purses"}}, true, now)
	testkit.Prints(t, "the other rows", []any{len(others), err}, "[1 <nil>]")
	d := NewDesk(&Ledger{}, 10, 20)
	d.Seat("ann", ledger)
	testkit.Prints(t, "a repeat, whatever its input", run(d, pay("k", "9"), now), "5")
	written := map[string]bool{}
	for _, change := range d.ProfileKeys("ann", false, now) {
		written[change.Key] = change.Value != nil
	}
	testkit.Prints(t, "the next cut", written, "map[1 player:true 1:3:ann:k:false]")
}

func TestAWindowShrinksWithSlowStepsAndGrowsWithQuickOnes(t *testing.T) {
	d := NewDesk(&Ledger{}, 10, 20)
	var open []*step.Item
	begin := func(c *Call) bool {
		item, _ := d.Open(c, now)
		open = append(open, item)
		return true
	}
	for range 1000 {
		if c := pay("", "1"); !d.Defer(c) {
			begin(c)
		}
	}
	testkit.Prints(t, "another's call is deferred", d.Defer(&Call{Command: Command{Caller: step.ByPlayer, User: "bob"}}), "false")
	var perTick []int
	for _, slow := range []bool{false, false, false, true, true, true, true, true, false, false} {
		perTick = append(perTick, len(open))
		for _, item := range open {
			d.Answer(engine.Answer{Origin: item.Origin, Ran: true}, now)
		}
		open = nil
		d.Pace(slow)
		d.Next(begin)
	}
	testkit.Prints(t, "commands in each tick", perTick, "[16 32 64 64 32 16 8 4 4 8]")
	testkit.Prints(t, "left when she leaves", len(d.Dismiss("ann")), "736")
}

func FuzzLoadLedger(f *testing.F) {
	d := NewDesk(&Ledger{}, 10, 20)
	run(d, pay("k", "1"), now)
	f.Add([]byte(d.WorldKeys(now).Take(true)[0].Value))
	f.Fuzz(func(t *testing.T, value []byte) {
		ledger, _, err := LoadLedger([]step.StoredRow{{Table: ledgerTable, Key: "1 player ann", Version: ledgerVersion, Value: value}}, false, now)
		if err != nil {
			return
		}
		d := NewDesk(ledger, 10, 20)
		run(d, pay("k", "1"), now)
		run(d, pay("other", "1"), now)
		for _, row := range ledger.Take(true) {
			if row.Value != nil && !json.Valid(row.Value) {
				t.Fatalf("%s is not JSON", row.Value)
			}
		}
	})
}

// BenchmarkLoadLedger is the keys' part in the join of a player who has all that they may.
func BenchmarkLoadLedger(b *testing.B) {
	d := NewDesk(&Ledger{}, 100_000, 20)
	for i := range 100_000 {
		run(d, pay(fmt.Sprintf("%0256d", i), "{}"), now)
	}
	rows, stored := d.WorldKeys(now).Take(true), 0
	for _, row := range rows {
		stored += len(row.Key) + len(row.Value)
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, _, err := LoadLedger(rows, false, now); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(stored)/100_000, "stored-B/key")
}

func TestADurableCommandFromASaveIsAwaitedUntilItsAnswer(t *testing.T) {
	d := NewDesk(&Ledger{}, 200, 20)
	var plain, durable step.Origin
	d.Adopt(&plain, false)
	testkit.Prints(t, "with a plain command", d.AwaitsDurable(), "false")
	d.Adopt(&durable, true)
	testkit.Prints(t, "with a durable one", d.AwaitsDurable(), "true")
	d.Answer(engine.Answer{Origin: &durable, Ran: true}, now)
	testkit.Prints(t, "once it is answered", d.AwaitsDurable(), "false")
}
