package post

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/world/cuts"
)

var now = time.Unix(1000, 0)

// queues is what the cuts add up to, by queue or user.
type queues map[string][]Entry

func (q queues) save(p *Post) {
	n := p.taken + 1
	for _, e := range p.Cut(cuts.Cut{Number: n}) {
		name := e.Queue + e.User
		if q[name] = slices.DeleteFunc(q[name], func(old Entry) bool { return old.ID == e.ID }); e.Body != nil {
			q[name] = append(q[name], e)
		}
	}
	p.Forget(n, n)
}

// deliver gives each due letter the error that its command names, and lists those commands.
func (q queues) deliver(p *Post, at time.Time) (commands []string) {
	if _, due := p.Due("ann", at); due {
		letters, _ := p.Read("ann", q["ann"], func(l *Letter) bool { return l.Command != "elsewhere" })
		for _, l := range letters {
			err := &step.Error{Code: l.Command}
			if commands = append(commands, l.Command); l.Command == "fine" {
				err = nil
			}
			p.Handled("ann", l.ID, Result{Outcome: step.Outcome{Err: err}, Ran: true}, at)
		}
	}
	return commands
}

func TestEachLetterMeetsTheFateOfItsError(t *testing.T) {
	p, q := New("town", "town/a"), queues{}
	for _, command := range []string{"fine", "bag_full", step.CodeOverloaded, step.CodeBadInput, "elsewhere"} {
		p.Send(Letter{StoredCall: step.StoredCall{Command: command, User: "ann"}}, now)
	}
	q.save(p)
	p.Open("ann")
	testkit.Prints(t, "the first pass", q.deliver(p, now), "[fine bag_full overloaded bad_input]")
	p.Notify("ann")
	testkit.Prints(t, "a pass before the save", q.deliver(p, now), "[]")
	q.save(p)
	testkit.Prints(t, "letters waiting and refused", []int{len(q["ann"]), len(q[Refused])}, "[3 1]")
	testkit.Prints(t, "the retry", q.deliver(p, now.Add(time.Minute)), "[overloaded]")
	p.Close("ann")
	p.Open("ann")
	testkit.Prints(t, "the next visit", q.deliver(p, now), "[overloaded bad_input]")
}

func TestAForwardedLetterBecomesItsRest(t *testing.T) {
	p, q := New("town", "town/a"), queues{}
	p.Send(Letter{StoredCall: step.StoredCall{Command: "first", User: "ann"}}, now)
	q.save(p)
	receipt := &step.Receipt{Caller: step.ByPlugin, Scope: "ann", Key: q["ann"][0].ID}
	p.Forwarded(&step.Item{Name: "fine", User: "ann", Origin: &step.Origin{Receipt: receipt, Hops: 1}})
	q.save(p)
	p.Open("ann")
	testkit.Prints(t, "what is delivered", q.deliver(p, now), "[fine]")
}

func TestATicketIsForOneWorldAndItsSignpostForTheOther(t *testing.T) {
	source, target, other, q := New("g", "a/source"), New("g", "a/target"), New("g", "a/other"), queues{}
	inspect := func(p *Post, at time.Time) string {
		ticket := p.Inspect("ann", q[Travellers], func(string) bool { return false }, at)
		if q.save(p); ticket == nil {
			return "none"
		}
		p.Punch("ann", *ticket)
		q.save(p)
		return fmt.Sprint(ticket.Signpost, " ", string(ticket.Data))
	}
	source.Issue("ann", "a/target", []byte("30"), 0, now)
	q.save(source)
	testkit.Prints(t, "her entries", strings.HasPrefix(q[Travellers][0].ID, TicketsOf("ann")), "true")
	later := now.Add(1000 * time.Hour)
	testkit.Prints(t, "elsewhere", inspect(other, later), "none")
	testkit.Prints(t, "at the source, twice", []string{inspect(source, later), inspect(source, later)}, "[true  none]")
	testkit.Prints(t, "at the target, twice", []string{inspect(target, later), inspect(target, later)}, "[false 30 none]")

	source.Issue("ann", "a/target", nil, time.Minute, now)
	q.save(source)
	testkit.Prints(t, "one with no data, too late, and what is left", []any{inspect(target, later), len(q[Travellers])}, "[none 0]")
}
