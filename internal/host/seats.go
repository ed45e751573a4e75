package host

import (
	"context"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
)

// A seat is one user's place in a world. It goes through its states in order,
// but from admitting or fetching it may skip to releasing, and then plugins
// never hear of the user. From joining on they get one join and one leave.
type seat struct {
	user   string
	member step.Member
	state  seatState
	// sessions is oldest first. Those that come while the seat is being given
	// up wait in rejoining.
	sessions, rejoining []*session
	controls            controls
	// graceUntil is when a member with no connection leaves.
	graceUntil time.Time
	// stopFetching is set while fetching.
	stopFetching context.CancelFunc
	// gone is closed once the seat is free and its profile released.
	gone chan struct{}
	holding
}

type seatState uint8

const (
	admitting seatState = iota // the plugins are deciding
	fetching                   // the profile is being loaded
	joining                    // the plugins have yet to handle the join
	playing                    // with connections, or in reconnect grace
	leaving                    // the plugins have yet to handle the leave
	releasing                  // the profile is being saved and released
)

func (st *seat) inEngine() bool { return st.state == joining || st.state == playing }

func (w *World) addSeat(member step.Member, state seatState) *seat {
	st := &seat{user: member.User, member: member, state: state, gone: make(chan struct{})}
	w.seats[st.user], w.seated = st, append(w.seated, st)
	return st
}

// attach gives a connection to its user's seat, taking one if need be.
func (w *World) attach(s *session) {
	st := w.seats[s.user]
	switch {
	case w.stopping != "":
		s.joined <- ErrStopped
	case !w.tenured():
		s.joined <- errOutOfTouch()
	case st == nil:
		w.seatNewcomer(s)
	case st.state >= leaving:
		st.rejoining = append(st.rejoining, s)
	default:
		s.seat, st.sessions = st, append(st.sessions, s)
		if limit := w.host.options.Limits.ConnectionsPerUser; len(st.sessions) > limit {
			oldest := st.sessions[0]
			w.disconnect(oldest)
			w.dismiss(oldest, step.Errorf(CodeReplaced, "a user has at most %d connections, and this was the oldest", limit))
		}
		if st.inEngine() {
			w.engine.SetConnected(st.user, true)
		}
	}
}

func (w *World) seatNewcomer(s *session) {
	reserved, ok := w.lobby.sit(s.user, w.now())
	if !ok {
		s.joined <- w.errFull()
		return
	}
	member := step.Member{User: s.user, Data: s.data, Connected: true}
	if reserved.from != "" {
		member.From, member.Data = reserved.from, reserved.data
	}
	st := w.addSeat(member, admitting)
	s.seat, st.sessions = st, []*session{s}

	ticket := w.calls.newTicket()
	if !w.engine.Admit(member, ticket) {
		w.fetchProfile(st)
		return
	}
	w.calls.waiting[ticket] = []*call{{reply: func(_ []byte, err error) {
		switch {
		case st.state != admitting:
		case err != nil:
			w.unseat(st, err)
		default:
			w.fetchProfile(st)
		}
	}}}
}

// enter makes the user a member, their profile being in place.
func (w *World) enter(st *seat) {
	st.state = joining
	w.engine.Join(st.member)
	w.emit(Event{Name: EventPlayerJoined, User: st.user})
	w.deliverMail(st)
}

func (w *World) settleJoin(user string) {
	if st := w.seats[user]; st != nil && st.state == joining {
		st.state = playing
	}
}

// detach handles a connection that has ended, by a leave frame if left is set.
func (w *World) detach(s *session, left bool) {
	st := w.seats[s.user]
	if st == nil {
		return
	}
	st.rejoining = slices.DeleteFunc(st.rejoining, func(other *session) bool { return other == s })
	if !slices.Contains(st.sessions, s) {
		return
	}
	w.disconnect(s)
	switch {
	case len(st.sessions) > 0 || w.stopping != "":
	case left || !st.inEngine() || w.kind.ReconnectGrace == 0:
		w.unseat(st, nil)
	default:
		st.graceUntil = w.now().Add(w.kind.ReconnectGrace)
		w.engine.SetConnected(st.user, false)
	}
}

// disconnect takes a session from its seat.
func (w *World) disconnect(s *session) {
	st := s.seat
	st.sessions = slices.DeleteFunc(st.sessions, func(other *session) bool { return other == s })
	st.controls.letGo(s)
	if s.feed != nil {
		s.feed.Close()
		s.feed = nil
	}
}

// dismiss tells a session that has no seat why.
func (w *World) dismiss(s *session, reason error) {
	if s.welcomed {
		s.sayFarewell(fatalFrame(Refusal(reason)))
	} else {
		s.joined <- reason
	}
}

// sayFarewell ends the connection once it has the results that wait for the store.
func (s *session) sayFarewell(frame []byte) {
	if s.farewell = frame; s.awaiting == 0 {
		s.end(frame)
	}
}

// unseat makes a user leave, or gives up their join, and tells any connections why.
func (w *World) unseat(st *seat, reason error) {
	for _, s := range slices.Clone(st.sessions) {
		w.disconnect(s)
		w.dismiss(s, reason)
	}
	if st.state >= leaving {
		return
	}
	w.lobby.update(func() { delete(w.lobby.seated, st.user) })
	switch st.state {
	case admitting:
		w.free(st)
	case fetching:
		// The fetch ends by releasing whatever it got.
		st.state = releasing
		st.stopFetching()
	default:
		st.state = leaving
		w.engine.Leave(st.user)
		w.emit(Event{Name: EventPlayerLeft, User: st.user})
	}
}

// depart handles a user whose leave every plugin has seen.
func (w *World) depart(departure engine.Departure) {
	st := w.seats[departure.User]
	switch {
	case st == nil || st.state != leaving:
	case st.hold == nil:
		if len(departure.Profile) > 0 {
			w.log.Warn("discarded what was written to a profile that this world no longer holds", "user", st.user)
		}
		w.free(st)
		w.saveIfAutomatic()
	default:
		st.state, st.unwritten, st.whole = releasing, departure.Profile, true
		w.afterSave(func(error) { w.free(st) }, force)
	}
}

func (w *World) free(st *seat) {
	if w.seats[st.user] != st {
		return
	}
	st.state = releasing
	delete(w.seats, st.user)
	w.seated = slices.DeleteFunc(w.seated, func(other *seat) bool { return other == st })
	close(st.gone)
	for _, s := range st.rejoining {
		w.attach(s)
	}
	st.rejoining = nil
}

// tendSeats ends the graces that have run out, and looks for mail that is due.
func (w *World) tendSeats(now time.Time) {
	// Members only change state here, so w.seated stays as it is.
	for _, st := range w.seated {
		switch {
		case !st.inEngine():
		case len(st.sessions) == 0 && !now.Before(st.graceUntil):
			w.unseat(st, nil)
		default:
			w.tendMail(st, now)
		}
	}
}
