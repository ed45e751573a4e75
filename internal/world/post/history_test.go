package post

import (
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/history"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/world/cuts"
)

func runFor(user, letter string, err *step.Error) []engine.Run {
	origin := &step.Origin{Trace: &step.Trace{By: step.ByPlugin, User: user, Letter: letter}}
	return []engine.Run{{Item: step.Item{Name: "shop.give", User: user, Origin: origin}, Result: step.Result{Err: err}, Crashed: err != nil}}
}

func TestALetterThatKeepsCrashingIsRecordedOnceInAVisit(t *testing.T) {
	p, q := New("town", "town/a"), queues{}
	p.Send(Letter{StoredCall: step.StoredCall{Command: "shop.give", User: "ann"}}, now)
	q.save(p)
	p.Open("ann")
	crash := &step.Error{Code: step.CodePluginFailed}
	for i, err := range []*step.Error{crash, crash, crash, nil} {
		at := now.Add(time.Duration(i) * time.Hour)
		p.Due("ann", at)
		letters, _ := p.Read("ann", q["ann"], func(*Letter) bool { return true })
		p.Record(runFor("ann", letters[0].ID, err), at)
		p.Handled("ann", letters[0].ID, Result{Outcome: step.Outcome{Err: err}, Ran: err == nil}, at)
		q.save(p)
	}
	testkit.Prints(t, "the first crash and the delivery", len(q[history.Queue("ann")]), "2")
}

func TestHistoryThatWaitsForTheStoreIsBoundedApartFromWebhooks(t *testing.T) {
	p := New("town", "town/a")
	for range maxWaiting - 1 {
		p.history.Add(Entry{})
	}
	testkit.Prints(t, "the last that fits, and the next", []bool{p.Record(runFor("ann", "", nil), now), p.Record(runFor("ann", "", nil), now)}, "[true false]")
	testkit.Prints(t, "a webhook", p.Publish(Entry{}), "true")
	testkit.Prints(t, "the cut", len(p.Cut(cuts.Cut{Number: 1})), "100001")
}
