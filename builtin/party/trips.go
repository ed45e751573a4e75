package party

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gameserver/gameserver/builtin/matchmaker"
	"github.com/gameserver/gameserver/framework"
)

const (
	latest = "latest"
	// travelHold is how long [Travel] keeps seats.
	travelHold = time.Minute
	// Each trip costs mail, and one to another place than the last may create a world.
	tripBurst, tripInterval   = 100, time.Second
	placeBurst, placeInterval = 10, 30 * time.Second
)

// Refused is the state of a [Trip] whose queue or world would not have the party.
const Refused matchmaker.State = "refused"

// Trip is a party's stay in a queue, or its way to another world.
type Trip struct {
	// Queue is the "kind/name" of the queue, or empty for [Travel].
	Queue string           `json:"queue"`
	State matchmaker.State `json:"state"`
	// Cancelling is set from a cancel or a change of members until the queue has answered.
	Cancelling bool `json:"cancelling"`
	// Until is when the search, the offer or the seats run out, in Unix milliseconds.
	Until int64 `json:"until"`

	Ticket  string `json:"ticket" game:"private"`
	Version int    `json:"version" game:"private"`
}

// pending reports whether the trip may yet give the party seats.
func (t Trip) pending() bool { return t.State.Live() && t.State != matchmaker.Matched }

func errBusy() error {
	return framework.Errorf("already_queued", "the party is in a queue, or on its way")
}

func (p *party) setUpTrips() {
	w := p.w
	p.trips = framework.NewTable[Trip](w, Trips, framework.Saved, framework.Everyone)
	p.matchEnds = p.alarm("match_ends", func(ticket string) { p.hear(matchmaker.Status{Ticket: ticket, State: matchmaker.Finished}) })
	p.enter = framework.NewForwarder(w, "enter", matchmaker.EnterParty, p.entered)
	p.withdraw = framework.NewForwarder(w, "withdraw", matchmaker.CancelParty, p.withdrawn)
	p.reserve = framework.NewForwarder(w, "reserve", framework.Reserve, p.reserved)
	p.abandon = framework.NewMailRequest(w, "abandon", matchmaker.CancelParty, func(_ struct{}, status matchmaker.Status, _ error) { p.hear(status) })

	for _, destination := range p.config.Destinations {
		kind, _, _ := strings.Cut(destination, "/")
		framework.Reserve.RequireMailTo(w, kind+"/any")
	}
	framework.Handle(w, Queue, p.queue, framework.Durable)
	framework.Handle(w, Cancel, p.cancel, framework.Durable)
	framework.Handle(w, Travel, p.travel, framework.Durable)
	framework.HandleAction(w, Followed, p.followed)
	framework.HandleAction(w, matchmaker.TellParty, func(c framework.Call, status matchmaker.Status) error {
		if trip, _ := p.trips.Get(latest); trip.Queue == c.From {
			p.hear(status)
		}
		return nil
	}, framework.ByPlugin)
}

// begin starts a trip with all the members, if the caller and they are fit to.
func (p *party) begin(c framework.Call, queue string, state matchmaker.State) (Trip, error) {
	last, _ := p.trips.Get(latest)
	if err := p.checkLeader(c.User); err != nil {
		return last, err
	}
	if last.pending() {
		return last, errBusy()
	}
	if last.State == matchmaker.Matched && last.Queue != "" {
		return last, framework.Errorf("already_matched", "the party has seats in a match, until it ends or they lapse")
	}
	if user, found := p.unready(); found {
		return last, framework.Errorf("not_ready", "%s is not ready", user)
	}
	for user, m := range p.members.All() {
		if !m.Online {
			return last, framework.Errorf("not_ready", "%s is not here", user)
		}
	}
	if err := p.limits.Limit("trips", tripBurst, tripInterval); err != nil {
		return last, err
	}
	if queue == "" || queue != last.Queue {
		if err := p.limits.Limit("places", placeBurst, placeInterval); err != nil {
			return last, err
		}
	}
	trip := Trip{Queue: queue, State: state, Ticket: p.w.NewID()}
	p.trips.Set(latest, trip)
	p.matchEnds.Cancel(last.Ticket)
	p.setReady("")
	p.updateAll(func(m *Member) { m.Match, m.Ticket = nil, trip.Ticket })
	return trip, nil
}

func (p *party) queue(c framework.Call, to framework.Destination) (none struct{}, _ error) {
	// The new ticket must not overtake the end of the last.
	if last, _ := p.trips.Get(latest); last.pending() && last.Cancelling && p.checkLeader(c.User) == nil {
		return p.withdraw.ForwardTo(c, last.Queue, matchmaker.PartyTicket{Ticket: last.Ticket}, withdrawal{last.Ticket, &to})
	}
	trip, err := p.begin(c, to.Address(), matchmaker.Searching)
	if err != nil {
		return none, err
	}
	group := matchmaker.Party{Ticket: trip.Ticket}
	for _, user := range p.ranked() {
		m, _ := p.members.Get(user)
		group.Members = append(group.Members, matchmaker.Member{User: user, Preferences: m.Preferences})
	}
	return p.enter.ForwardTo(c, trip.Queue, group, trip.Ticket, matchmaker.PartyExpiry)
}

func (p *party) entered(_ framework.Call, ticket string, status matchmaker.Status, err error) (none struct{}, _ error) {
	if hasCode(err, "cancelled") {
		status = matchmaker.Status{Ticket: ticket, State: matchmaker.Cancelled}
	} else if err != nil {
		status = matchmaker.Status{Ticket: ticket, State: Refused}
	}
	p.hear(status)
	return none, err
}

// hear takes in a status unless a later one has come. Nothing follows the end of a ticket.
func (p *party) hear(status matchmaker.Status) {
	trip, _ := p.trips.Get(latest)
	if status.Ticket != trip.Ticket || !trip.State.Live() || status.State.Live() && status.Version <= trip.Version {
		return
	}
	if trip.State == matchmaker.Accepting {
		p.setReady("")
	}
	trip.State, trip.Version, trip.Until = status.State, status.Version, status.Until
	trip.Cancelling = trip.Cancelling && trip.pending()
	p.trips.Set(latest, trip)
	p.updateAll(func(m *Member) {
		if m.Ticket == trip.Ticket {
			m.Match = status.Match
		}
	})
	switch p.matchEnds.Cancel(trip.Ticket); {
	case trip.State == matchmaker.Matched:
		p.matchEnds.At(trip.Ticket, time.UnixMilli(status.Until), struct{}{})
	case trip.State == matchmaker.Accepting && !trip.Cancelling:
		p.setReady(asked)
	}
}

func (p *party) followed(c framework.Call, match matchmaker.Match) error {
	p.members.Update(c.User, func(m *Member) {
		if m.Match != nil && *m.Match == match {
			m.Match = nil
		}
	})
	return nil
}

func (p *party) answerOffer(accept bool) {
	trip, _ := p.trips.Get(latest)
	if trip.State != matchmaker.Accepting {
		return
	}
	if _, waiting := p.unready(); !accept {
		p.regroup()
	} else if !waiting {
		matchmaker.AcceptParty.MailTo(p.w, trip.Queue, matchmaker.Status{Ticket: trip.Ticket, Version: trip.Version})
	}
}

// regroup ends what the members had begun together: their ready check and their ticket.
func (p *party) regroup() {
	p.setReady("")
	if trip, _ := p.trips.Get(latest); trip.pending() && trip.Queue != "" && !trip.Cancelling {
		trip.Cancelling = true
		p.trips.Set(latest, trip)
		p.abandon.Send(trip.Queue, matchmaker.PartyTicket{Ticket: trip.Ticket}, struct{}{})
	}
}

type withdrawal struct {
	Ticket string `json:"ticket"`
	// Next is the queue to enter afterwards, if any.
	Next *framework.Destination `json:"next"`
}

func errTooLate() error { return framework.Errorf("too_late", "the party's match has been made") }

func (p *party) cancel(c framework.Call, _ struct{}) (none struct{}, _ error) {
	trip, _ := p.trips.Get(latest)
	if err := p.checkMember(c.User); err != nil || !trip.State.Live() {
		return none, err
	}
	if trip.State == matchmaker.Matched || trip.Queue == "" {
		return none, errTooLate()
	}
	trip.Cancelling = true
	p.trips.Set(latest, trip)
	return p.withdraw.ForwardTo(c, trip.Queue, matchmaker.PartyTicket{Ticket: trip.Ticket}, withdrawal{Ticket: trip.Ticket})
}

func (p *party) withdrawn(c framework.Call, note withdrawal, status matchmaker.Status, err error) (none struct{}, _ error) {
	if hasCode(err, "not_found", "unknown_command") { // There is no such queue, and so no ticket.
		status, err = matchmaker.Status{Ticket: note.Ticket, State: matchmaker.Cancelled}, nil
	}
	switch p.hear(status); {
	case err != nil:
		return none, err
	case status.State.Live():
		return none, errTooLate()
	case note.Next != nil:
		return p.queue(c, *note.Next)
	default:
		return none, nil
	}
}

func hasCode(err error, codes ...string) bool {
	coded, ok := errors.AsType[*framework.Error](err)
	return ok && slices.Contains(codes, coded.Code)
}

// travel needs the config's leave, since a reservation creates worlds that players
// may not, and its players arrive with a [framework.Player.From].
func (p *party) travel(c framework.Call, to framework.Destination) (framework.Destination, error) {
	if !slices.ContainsFunc(p.config.Destinations, func(allowed string) bool {
		return allowed == to.Kind+"/*" || to.Name == "" && allowed == to.Kind || allowed == to.Address()
	}) {
		return to, framework.Errorf("forbidden", "%.140q is not among the party plugin's destinations", to.Address())
	}
	trip, err := p.begin(c, "", matchmaker.Reserving)
	if err != nil {
		return to, err
	}
	users := p.ranked()
	reservation := framework.Reservation{Kind: to.Kind, Name: to.Name, Hold: travelHold}
	for _, user := range users {
		reservation.Seats = append(reservation.Seats, framework.Seat{User: user, Data: Arrival{users}})
	}
	return p.reserve.Forward(c, reservation, trip.Ticket)
}

func (p *party) reserved(_ framework.Call, ticket string, to framework.Destination, err error) (framework.Destination, error) {
	status := matchmaker.Status{Ticket: ticket, Version: 1, State: Refused}
	if err == nil {
		status.State, status.Match = matchmaker.Matched, &matchmaker.Match{Kind: to.Kind, Name: to.Name}
		status.Until = p.w.Now().Add(travelHold).UnixMilli()
	}
	p.hear(status)
	return to, err
}
