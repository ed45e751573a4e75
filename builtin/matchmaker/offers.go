package matchmaker

import (
	"slices"
	"time"

	"github.com/gameserver/gameserver/framework"
)

const (
	sweepKey      = "next"
	sweepInterval = time.Second
	// sweepWork bounds one sweep. The next goes on where it stopped.
	sweepWork = 100_000
	// maxRefusals is how often a vacancy's world may refuse a player.
	maxRefusals = 3
	// maxSharingLabels is the size of the largest match whose seats have everyone's
	// labels. Each seat carries the line-up, and a reservation holds 1 MiB.
	maxSharingLabels = 32
)

// An offer is a match that has been formed and has no seats yet, or a vacancy and the ticket that fills it.
type offer struct {
	// Teams has the ids of tickets.
	Teams  [][]string `json:"teams"`
	Kind   string     `json:"kind"`
	Region string     `json:"region"`
}

func (q *queue) ticketsOf(o offer) (found []ticket) {
	for _, id := range slices.Concat(o.Teams...) {
		if t, live := q.tickets.Get(id); live {
			found = append(found, t)
		}
	}
	return found
}

// search matches a ticket now, or else sees that it is tried again as the rules widen.
func (q *queue) search(id string) {
	q.match(id)
	if _, set := q.sweep.Due(sweepKey); !set && len(q.pool.entries) > 1 {
		q.sweep.At(sweepKey, q.w.Now().Add(sweepInterval), 0)
	}
}

// widen tries the waiting tickets again, but for those that the last sweep tried and left.
func (q *queue) widen(_ string, skip int) {
	waiting, stopAt := q.pool.oldestFirst(), q.pool.work+sweepWork
	rest := waiting[min(skip, len(waiting)):]
	for ; len(rest) > 0 && q.pool.work < stopAt; rest = rest[1:] {
		if q.match(rest[0].ID); q.pool.entries[rest[0].ID] != nil {
			skip++
		}
	}
	if len(rest) == 0 {
		skip = 0
	}
	if len(q.pool.entries) > 1 {
		q.sweep.At(sweepKey, q.w.Now().Add(sweepInterval), skip)
	}
}

func (q *queue) match(id string) {
	anchor := q.pool.entries[id]
	if anchor == nil {
		return
	}
	q.pool.now = q.w.Now().UnixMilli()
	teams := q.fillVacancy(anchor)
	if teams == nil && anchor.Vacancy == nil {
		teams = q.pool.teamsFor(anchor)
	}
	if teams == nil {
		return
	}
	regions, kinds := q.config.kinds()
	all := slices.Concat(teams...)
	region := q.pool.bestRegion(all)
	key, o := q.w.NewID(), offer{Teams: make([][]string, len(teams)), Kind: kinds[region], Region: regions[region]}
	for i, team := range teams {
		for _, e := range team {
			o.Teams[i] = append(o.Teams[i], e.ID)
		}
	}
	q.offers.Set(key, o)
	if q.config.Accept == 0 {
		q.reserveSeats(key, o)
		return
	}
	q.offerEnds.At(key, q.after(q.config.Accept), struct{}{})
	for _, t := range q.ticketsOf(o) {
		t.Offer, t.Accepted = key, t.Vacancy != nil
		q.move(&t, Accepting)
	}
}

func (q *queue) acceptAlone(c framework.Call, _ struct{}) error {
	switch t, _ := q.ticketOf(c.User); {
	case t.Party != "":
		return framework.Errorf("in_party", "your party holds this ticket, so answer there")
	case t.State == Accepting:
		q.accept(t)
	case !t.Accepted:
		return framework.Errorf("no_offer", "no match is waiting for your answer")
	}
	return nil
}

// acceptParty ignores the answer to an offer that has passed.
func (q *queue) acceptParty(c framework.Call, offered Status) error {
	if t, _ := q.tickets.Get(offered.Ticket); t.State == Accepting && t.Version == offered.Version && c.From != "" && t.Party == c.From {
		q.accept(t)
	}
	return nil
}

func (q *queue) accept(t ticket) {
	t.Accepted = true
	q.store(t)
	if o, _ := q.offers.Get(t.Offer); !slices.ContainsFunc(q.ticketsOf(o), func(t ticket) bool { return !t.Accepted }) {
		q.offerEnds.Cancel(t.Offer)
		q.reserveSeats(t.Offer, o)
	}
}

// lapse ends the tickets that have not accepted in time.
func (q *queue) lapse(key string) {
	o, _ := q.offers.Get(key)
	for _, t := range q.ticketsOf(o) {
		if !t.Accepted {
			q.rest(&t, time.Duration(q.config.Accept))
			q.move(&t, Declined)
		}
	}
	q.requeue(key)
}

// requeue ends an offer. What is left of its tickets search again, with their age kept.
func (q *queue) requeue(key string) {
	o, _ := q.offers.Get(key)
	q.offers.Delete(key)
	q.offerEnds.Cancel(key)
	left := q.ticketsOf(o)
	for _, t := range left {
		if t.Withdrawn || t.Vacancy != nil && t.Refusals >= maxRefusals {
			q.move(&t, Cancelled)
		} else {
			q.move(&t, Searching)
		}
	}
	for _, t := range left {
		q.search(t.ID)
	}
}

// lineUp gives an offer's match as it will be, and the vacancy that it fills, if any.
func (q *queue) lineUp(key string, o offer) (m match, filled *vacancy) {
	first, _ := q.tickets.Get(o.Teams[0][0])
	if filled = first.Vacancy; filled != nil {
		m, _ = q.matches.Get(filled.Match.Name)
		if t, _ := q.tickets.Get(o.Teams[0][1]); filled.Match.Team < len(m.Teams) {
			m.Teams[filled.Match.Team], m.Tickets = append(m.Teams[filled.Match.Team], t.Players...), append(m.Tickets, t.ID)
		}
		return m, filled
	}
	m = match{Kind: o.Kind, Name: key, Region: o.Region, Labels: first.Labels, Teams: make([][]Player, len(o.Teams)), Tickets: slices.Concat(o.Teams...)}
	for i, ids := range o.Teams {
		for _, id := range ids {
			t, _ := q.tickets.Get(id)
			m.Teams[i] = append(m.Teams[i], t.Players...)
		}
	}
	return m, nil
}

// placeOf is where the tickets of one of an offer's teams go.
func placeOf(key string, o offer, team int, filled *vacancy) Match {
	if filled != nil {
		return filled.Match
	}
	return Match{Kind: o.Kind, Name: key, Team: team}
}

func (q *queue) reserveSeats(key string, o offer) {
	m, filled := q.lineUp(key, o)
	seat := Seat{Queue: q.w.Address(), Region: m.Region}
	if filled != nil {
		seat.Replaces = filled.Leaver
	}
	reservation := framework.Reservation{Kind: m.Kind, Name: m.Name, Hold: time.Duration(q.config.Hold), MustExist: filled != nil}
	for team, ids := range o.Teams {
		seat.Team = placeOf(key, o, team, filled).Team
		for _, id := range ids {
			t, _ := q.tickets.Get(id)
			t.Offer, seat.Party = key, t.Party
			q.move(&t, Reserving)
			for _, p := range t.Players {
				seat.Teams = q.teamsShownTo(p.User, &m)
				reservation.Seats = append(reservation.Seats, framework.Seat{User: p.User, Data: seat})
			}
		}
	}
	q.reserve.Send(reservation, key)
}

func (q *queue) teamsShownTo(user string, m *match) [][]Player {
	teams := m.present()
	if q.config.Teams*q.config.TeamSize <= maxSharingLabels {
		return teams
	}
	for _, team := range teams {
		for i := range team {
			if team[i].User != user {
				team[i].Labels = nil
			}
		}
	}
	return teams
}

func (q *queue) reserved(key string, _ framework.Destination, err error) {
	o, exists := q.offers.Get(key)
	if !exists {
		return
	}
	if err != nil {
		q.w.Logger().Warn("a match got no seats, so its players search again", "kind", o.Kind, "error", err)
		// The world may object to one player. Rests of different lengths mix the others anew.
		for _, t := range q.ticketsOf(o) {
			const first, doublings = 500 * time.Millisecond, 5
			least := first << min(t.Refusals, doublings)
			q.rest(&t, least+time.Duration(q.w.Rand().Int64N(int64(least))))
			t.Refusals++
			q.store(t)
		}
		q.requeue(key)
		return
	}
	m, filled := q.lineUp(key, o)
	if m.Name == "" { // The match of the vacancy has ended meanwhile.
		vacancy, _ := q.tickets.Get(o.Teams[0][0])
		vacancy.Withdrawn = true
		q.store(vacancy)
		q.requeue(key)
		return
	}
	q.offers.Delete(key)
	if filled == nil {
		q.matchEnds.At(key, q.after(q.config.MatchTime), struct{}{})
	}
	for team, ids := range o.Teams {
		for _, id := range ids {
			t, _ := q.tickets.Get(id)
			if t.Match = new(placeOf(key, o, team, filled)); t.Vacancy != nil {
				q.move(&t, Finished)
			} else {
				q.move(&t, Matched)
			}
		}
	}
	q.matches.Set(m.Name, m)
}
