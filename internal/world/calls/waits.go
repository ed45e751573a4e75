package calls

import (
	"maps"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/world/deadline"
)

// MaxWait is how long a caller waits for a job or another world. It outlasts one run of a job.
const MaxWait = 70 * time.Second

// Park says that a command has begun to wait for a job or another world. Until
// [Desk.Resume], a repeat of its key only waits, in any world and after any restart.
func (d *Desk) Park(origin *step.Origin, now time.Time) {
	if origin.Plugin != "" {
		return
	}
	if d.parked[origin.Ticket] = now.Add(MaxWait); origin.Receipt != nil {
		d.setWaiting(origin.Receipt, true, now)
	}
	for _, c := range d.open[origin.Ticket] {
		c.park()
	}
}

// park takes a call out of its member's window, so that they can do other things meanwhile.
func (c *Call) park() {
	if s := c.share; s != nil && !c.parked {
		s.open, s.bytes, s.parked = s.open-1, s.bytes-len(c.Input), s.parked+1
	}
	if c.parked = true; c.OnWait != nil {
		c.OnWait()
	}
}

// Caller is the user who waits under a ticket, if any.
func (d *Desk) Caller(ticket uint64) string {
	if waiting := d.open[ticket]; len(waiting) > 0 {
		return waiting[0].User
	}
	return ""
}

func (d *Desk) setWaiting(r *step.Receipt, waiting bool, now time.Time) {
	if e := d.find(r, now); e != nil && e.Rest != nil && e.Waiting != waiting {
		d.record(r, entry{Rest: e.Rest, Waiting: waiting}, now)
	}
}

// Resume returns the origin under which a parked command goes on. Its ticket is 0
// if it was parked in an earlier run of the world.
func (d *Desk) Resume(origin step.Origin) *step.Origin {
	if origin.Waited = true; origin.Plugin != "" {
		return &origin
	}
	if origin.Receipt != nil {
		origin.Ticket = d.running[keyOf(origin.Receipt)]
	}
	if origin.Ticket == 0 {
		origin.Ticket = d.start(origin.Receipt)
	}
	delete(d.parked, origin.Ticket)
	return &origin
}

// Overdue returns the calls that have been parked for [MaxWait]. Their commands go on without them.
func (d *Desk) Overdue(now time.Time) (overdue []*Call) {
	if !deadline.Passed(d.NextOverdue(), now) {
		return nil
	}
	for _, ticket := range slices.Sorted(maps.Keys(d.parked)) {
		if !now.Before(d.parked[ticket]) {
			overdue = append(overdue, d.end(ticket)...)
		}
	}
	for _, c := range overdue {
		if c.receipt != nil {
			delete(d.running, keyOf(c.receipt))
		}
	}
	return overdue
}

// NextOverdue is when [Desk.Overdue] next has work, or zero.
func (d *Desk) NextOverdue() (first time.Time) {
	for _, until := range d.parked {
		first = deadline.Earliest(first, until)
	}
	return first
}
