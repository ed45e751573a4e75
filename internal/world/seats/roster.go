// Package seats is who has a place in a world: members, those on their way in
// or out, reservations, and the holds on their profiles.
package seats

import (
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world/cuts"
	"github.com/gameserver/gameserver/internal/world/deadline"
)

// Phase is where a seat stands. It goes through these in order, but from
// Admitting or Fetching it may skip to Releasing, and then plugins never hear
// of the user. From Joining on they get one join and one leave.
type Phase uint8

// The phases.
const (
	Admitting Phase = iota // the plugins are deciding
	Fetching               // the profile is being loaded
	Joining                // the plugins have yet to handle the join
	Playing                // with connections, or in reconnect grace
	Leaving                // the plugins have yet to handle the leave
	Releasing              // the profile is being saved and released
)

// A Seat is one user's place in a world.
type Seat struct {
	step.Member
	Phase Phase
	// GraceUntil is when a member with no connection leaves. It is zero for one who has.
	GraceUntil time.Time
	// Gone is closed once the seat is free and its profile released.
	Gone chan struct{}
	// Abandon gives up the fetch of a seat that is [Fetching].
	Abandon func()
	// FreeAfter is the cut that must be stored before the user may come back.
	FreeAfter cuts.Number

	// hold is nil in a kind that stores no profiles.
	hold *archive.Hold
	// whole makes the next cut replace the profile.
	whole bool
	// reservation is the one that the seat took the place of, until its user has come in.
	reservation reservation
}

// IsMember reports whether there is a seat, and the plugins count its user as a member.
func (s *Seat) IsMember() bool { return s != nil && (s.Phase == Joining || s.Phase == Playing) }

// ReservationTime is how long a matched or transferred player's seat is kept.
const ReservationTime = 15 * time.Second

// Standing is what a reservation is good for.
type Standing uint8

// The standings.
const (
	// Tentative is for a match that the plugins could not judge without the
	// join's data. Other matches count it, but it keeps nobody out.
	Tentative Standing = iota + 1
	// Matched keeps a seat.
	Matched
	// Transferred keeps a seat for a player whom the plugins have admitted with their ticket.
	Transferred
	// Booked keeps a seat for one of a group, whom the plugins have admitted. It is stored.
	Booked
)

type reservation struct {
	Standing
	until time.Time
	// booking is set if the standing is [Booked].
	booking *Booking
}

// Roster is the seats of one world.
type Roster struct {
	capacity int
	seats    map[string]*Seat
	// order is the seats as they were taken, and occupied counts those before [Leaving].
	order    []*Seat
	occupied int
	reserved map[string]reservation
	departed map[string]*departure
	// rebooked has the users whose bookings have changed since the last cut.
	rebooked map[string]bool
}

// NewRoster returns an empty roster with so many seats.
func NewRoster(capacity int) *Roster {
	return &Roster{capacity: capacity, seats: map[string]*Seat{}, reserved: map[string]reservation{}, departed: map[string]*departure{}, rebooked: map[string]bool{}}
}

// Seat returns a user's seat, or nil.
func (r *Roster) Seat(user string) *Seat { return r.seats[user] }

// All returns the seats in the order that they were taken. The slice is never
// edited, so a loop over it may add and free seats.
func (r *Roster) All() []*Seat { return r.order }

// Has reports whether a user has a seat or a reservation.
func (r *Roster) Has(user string) bool { return r.seats[user] != nil || r.Standing(user) != 0 }

// Standing is that of a user's reservation, or 0.
func (r *Roster) Standing(user string) Standing { return r.reserved[user].Standing }

// Players counts the seats that are not being given up, and Taken adds the reservations.
func (r *Roster) Players() int { return r.occupied }

// Taken is what a match weighs against the capacity.
func (r *Roster) Taken() int { return r.occupied + len(r.reserved) }

// Empty reports whether there is no seat and no reservation.
func (r *Roster) Empty() bool { return len(r.seats)+len(r.reserved) == 0 }

// hasRoom counts the others' reservations of at least that standing.
func (r *Roster) hasRoom(user string, least Standing) bool {
	if r.Taken() < r.capacity || r.Standing(user) >= Matched {
		return true
	}
	taken := r.occupied
	for other, held := range r.reserved {
		if other != user && held.Standing >= least {
			taken++
		}
	}
	return taken < r.capacity
}

// Reserve keeps a seat for a user who has none, and reports whether there was room.
func (r *Roster) Reserve(user string, standing Standing, now time.Time) bool {
	if least := max(standing-1, Tentative); !r.hasRoom(user, least) {
		return false
	}
	if r.Standing(user) != Booked {
		r.reserved[user] = reservation{Standing: max(standing, r.Standing(user)), until: now.Add(ReservationTime)}
	}
	return true
}

// Cancel ends a reservation.
func (r *Roster) Cancel(user string) {
	if r.Standing(user) == Booked {
		r.rebooked[user] = true
	}
	delete(r.reserved, user)
}

// Lapse ends the reservations that have run out, and returns their users.
func (r *Roster) Lapse(now time.Time) (users []string) {
	for user, held := range r.reserved {
		if now.After(held.until) {
			users = append(users, user)
			r.Cancel(user)
		}
	}
	return users
}

// Sit gives a newcomer a seat, or nil if the world is full.
func (r *Roster) Sit(m step.Member) *Seat {
	if !r.hasRoom(m.User, Matched) {
		return nil
	}
	s := r.Restore(m, Admitting)
	s.reservation = r.reserved[m.User]
	delete(r.reserved, m.User)
	return s
}

// Enter makes a seat's user a member, which uses up their booking.
func (r *Roster) Enter(s *Seat) {
	if s.reservation.booking != nil {
		r.rebooked[s.User] = true
	}
	s.Phase, s.reservation = Joining, reservation{}
}

// Restore gives a seat to a user in a save, whatever the capacity.
func (r *Roster) Restore(m step.Member, phase Phase) *Seat {
	s := &Seat{Member: m, Phase: phase, Gone: make(chan struct{})}
	r.seats[m.User], r.order = s, append(r.order, s)
	if phase < Leaving {
		r.occupied++
	}
	return s
}

// Vacate begins giving up a seat, and returns the phase that it was in.
func (r *Roster) Vacate(s *Seat) (was Phase) {
	switch was = s.Phase; {
	case was >= Leaving:
		return was
	case s.IsMember():
		s.Phase = Leaving
	default:
		s.Phase = Releasing
	}
	if s.reservation.booking != nil { // Their join broke off, and they may try again.
		r.reserved[s.User], s.reservation = s.reservation, reservation{}
	}
	r.occupied--
	return was
}

// Free ends a seat, and reports false if it has ended already.
func (r *Roster) Free(s *Seat) bool {
	if r.seats[s.User] != s {
		return false
	}
	r.Vacate(s)
	s.Phase = Releasing
	delete(r.seats, s.User)
	r.order = slices.DeleteFunc(slices.Clone(r.order), func(other *Seat) bool { return other == s })
	close(s.Gone)
	return true
}

// Overdue reports whether a member's reconnect grace has run out.
func (s *Seat) Overdue(now time.Time) bool { return s.IsMember() && deadline.Passed(s.GraceUntil, now) }

// RenewGrace gives each member who has no connection until then.
func (r *Roster) RenewGrace(until time.Time) {
	for _, s := range r.order {
		if !s.GraceUntil.IsZero() {
			s.GraceUntil = until
		}
	}
}

// NextDeadline is when a grace or a reservation next runs out, or zero.
func (r *Roster) NextDeadline() (next time.Time) {
	for _, held := range r.reserved {
		next = deadline.Earliest(next, held.until)
	}
	for _, s := range r.order {
		next = deadline.Earliest(next, s.GraceUntil)
	}
	return next
}
