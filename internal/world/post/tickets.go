package post

import (
	"encoding/json"
	"time"
)

// A Ticket is a transfer that a player has not yet followed. Its JSON is stored.
//
// It may have a signpost: a second entry, by which the world that they left
// sends them on, once, if they come back there first.
type Ticket struct {
	ID string `json:"id"`
	// From and To are each "kind/name".
	From string          `json:"from"`
	To   string          `json:"to"`
	Data json.RawMessage `json:"data,omitempty"`
	// Expires is zero if there is data, which is kept until it is delivered.
	Expires  time.Time `json:"expires,omitzero"`
	Signpost bool      `json:"signpost,omitempty"`
}

// TicketLifetime is how long a ticket with no data is good for.
const TicketLifetime = time.Hour

// TicketsOf is the start of the ids of a user's entries in [Travellers].
func TicketsOf(user string) string { return path(user, "") }

// Traveller is the user of an entry in [Travellers].
func Traveller(id string) string { return splitPath(id)[0] }

// Expired reports whether the ticket is no longer good.
func (t *Ticket) Expired(now time.Time) bool { return !t.Expires.IsZero() && now.After(t.Expires) }

// Name is the entry's own, where ID is the transfer's.
func (t *Ticket) Name() string {
	if t.Signpost {
		return t.ID + ".signpost"
	}
	return t.ID
}

// Issue posts the ticket of a member who leaves for another world. If nobody
// can tell them where to go, untoldFor is how long they may take to come back.
func (p *Post) Issue(user, to string, data json.RawMessage, untoldFor time.Duration, now time.Time) {
	ticket := Ticket{ID: p.newID(now), From: p.world, To: to, Data: data}
	signpost := Ticket{ID: ticket.ID, From: p.world, To: to, Signpost: true}
	if len(data) == 0 {
		ticket.Expires, signpost.Expires = now.Add(TicketLifetime), now.Add(untoldFor)
	}
	p.put(Entry{Queue: Travellers, ID: path(user, ticket.Name())}, ticket)
	if len(data) > 0 || untoldFor > 0 {
		p.put(Entry{Queue: Travellers, ID: path(user, signpost.Name())}, signpost)
	}
}

// Inspect chooses, among a joiner's entries, the ticket to this world or else a
// signpost from it, or nil. It passes over those that are used, and deletes
// those that have expired. Of two tickets, one with data comes first, and then the older.
func (p *Post) Inspect(user string, entries []Entry, used func(name string) bool, now time.Time) (chosen *Ticket) {
	rank := func(t *Ticket) int {
		switch {
		case t == nil || t.Signpost && t.From != p.world || !t.Signpost && t.To != p.world:
			return 0
		case t.Signpost:
			return 1
		default:
			return 2 + min(len(t.Data), 1)
		}
	}
	for _, e := range entries {
		switch t := new(Ticket); {
		case json.Unmarshal(e.Body, t) != nil:
		case t.Expired(now) || rank(t) > 0 && used(t.Name()):
			p.out.Add(Entry{Queue: Travellers, ID: e.ID})
		case rank(t) > rank(chosen):
			chosen = t
		}
	}
	return chosen
}

// Punch deletes a signpost, or a ticket with its signpost.
func (p *Post) Punch(user string, t Ticket) {
	p.out.Add(Entry{Queue: Travellers, ID: path(user, t.Name())})
	if !t.Signpost {
		t.Signpost = true
		p.Punch(user, t)
	}
}
