package calls

import (
	"fmt"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
)

const day = 24 * time.Hour

func at(elapsed time.Duration) time.Time { return time.Unix(1_800_000_000, 0).Add(elapsed) }

func delivery(id string) Command {
	return Command{Name: "shop.paid", Caller: step.ByWebhook, Sender: "stripe", Key: id}
}

// runs reports whether a command reaches its handler, which then answers with failure after some forwards.
func runs(d *Desk, c Command, now time.Time, failure *step.Error, hops int) bool {
	item, _ := d.Open(&Call{Command: c}, now)
	if item != nil {
		item.Origin.Hops = hops
		d.Answer(engine.Answer{Origin: item.Origin, Err: failure, Ran: true}, now)
	}
	return item != nil
}

func load(t *testing.T, rows []step.StoredRow, now time.Time) *Desk {
	t.Helper()
	ledger, _, err := LoadLedger(rows, false, now)
	if err != nil {
		t.Fatal(err)
	}
	return NewDesk(ledger, 10, 20)
}

func restart(t *testing.T, d *Desk, now time.Time) *Desk {
	t.Helper()
	var rows []step.StoredRow
	for _, row := range d.WorldKeys(now).Take(true) {
		if row.Value != nil {
			rows = append(rows, row)
		}
	}
	return load(t, rows, now)
}

func TestHowLongAKeyLasts(t *testing.T) {
	chosen := delivery("evt_1")
	chosen.KeyLifetime = 90 * day
	for want, c := range map[time.Duration]Command{7 * day: {Caller: step.ByAdmin, Key: "k"}, 35 * day: delivery("evt_1"), 90 * day: chosen} {
		d := load(t, nil, at(0))
		runs(d, c, at(0), nil, 0)
		if d = restart(t, d, at(want-time.Minute)); runs(d, c, at(want-time.Minute), nil, 0) || !runs(d, c, at(want), nil, 0) {
			t.Errorf("%+v does not last %v", c, want)
		}
	}
}

func TestAWebhookKeyOfFormat1OutlastsAResend(t *testing.T) {
	stored := fmt.Appendf(nil, `{"caller":4,"scope":"stripe","key":"evt_1","command":"shop.paid","value":{},"expires":%q}`, at(7*day).Format(time.RFC3339))
	d := restart(t, load(t, []step.StoredRow{{Table: ledgerTable, Key: "any", Version: 1, Value: stored}}, at(8*day)), at(31*day))
	if runs(d, delivery("evt_1"), at(31*day), nil, 0) || !runs(d, delivery("evt_1"), at(36*day), nil, 0) {
		t.Error("it does not last 35 days from its use")
	}
}

func TestAWebhookHasRoomForEachWeekOfKeys(t *testing.T) {
	d, n := load(t, nil, at(0)), 0
	for n < 1000 && runs(d, delivery(fmt.Sprint(n)), at(0), nil, 0) {
		n++
	}
	if n != 5*10*serviceKeyFactor {
		t.Errorf("it had room for %d", n)
	}
}

func TestForgettingAKey(t *testing.T) {
	refused := step.Errorf("bug", "no")
	for name, c := range map[string]struct {
		failure    *step.Error
		hops       int
		needsForce bool
	}{"refused": {refused, 0, false}, "done": {nil, 0, true}, "refused after a forward": {refused, 1, true}} {
		d, paid := load(t, nil, at(0)), delivery("evt_1")
		runs(d, paid, at(0), c.failure, c.hops)
		runs(d, delivery("evt_2"), at(0), nil, 0)
		if err := d.Forget(paid, false, at(day)); (err != nil) != c.needsForce {
			t.Errorf("%s: %v", name, err)
		} else if c.needsForce && (runs(d, paid, at(day), nil, 0) || d.Forget(paid, true, at(day)) != nil) {
			t.Errorf("%s: force made no difference", name)
		}
		d = restart(t, d, at(2*day))
		if !runs(d, paid, at(2*day), nil, 0) || runs(d, paid, at(2*day), nil, 0) || runs(d, delivery("evt_2"), at(2*day), nil, 0) {
			t.Errorf("%s: it did not run once more, and alone", name)
		}
	}
}
