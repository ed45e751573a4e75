package host

import (
	"encoding/json"
	"maps"
	"sync"
	"time"

	"github.com/gameserver/gameserver/internal/step"
)

// reservationTime is how long a matched or transferred player's seat is kept.
const reservationTime = 15 * time.Second

// A lobby is the part of a world that matching needs, readable from any goroutine.
type lobby struct {
	mu       sync.Mutex
	seats    int
	seated   map[string]struct{}
	reserved map[string]reservation
	listing  step.Listing
	// matchable is false until the listing is known, unless a match made the
	// world, and again once the world is stopping.
	matchable bool
}

type reservation struct {
	until time.Time
	// from and data are set by a transfer.
	from string
	data json.RawMessage
}

// taken is called with l.mu held.
func (l *lobby) taken(now time.Time) int {
	maps.DeleteFunc(l.reserved, func(_ string, r reservation) bool { return now.After(r.until) })
	return len(l.seated) + len(l.reserved)
}

// has is called with l.mu held.
func (l *lobby) has(user string) bool {
	_, seated := l.seated[user]
	_, reserved := l.reserved[user]
	return seated || reserved
}

func (l *lobby) holds(user string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.has(user)
}

func (l *lobby) reserve(user string, r reservation, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.matchable || l.taken(now) >= l.seats && !l.has(user) {
		return false
	}
	if _, seated := l.seated[user]; !seated && (r.from != "" || l.reserved[user].from == "") {
		r.until = now.Add(reservationTime)
		l.reserved[user] = r
	}
	return true
}

// sit takes a seat, using the user's reservation if they have one.
func (l *lobby) sit(user string, now time.Time) (reservation, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.taken(now) >= l.seats && !l.has(user) {
		return reservation{}, false
	}
	r := l.reserved[user]
	delete(l.reserved, user)
	l.seated[user] = struct{}{}
	return r, true
}

func (l *lobby) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

// closeIfEmpty ends matching, unless a seat is taken or reserved.
func (l *lobby) closeIfEmpty(now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.matchable = l.taken(now) > 0
	return !l.matchable
}

// appeal ranks the world for a match: their own world first, then the fullest.
// It is negative for one that cannot take them.
func (l *lobby) appeal(user string, now time.Time) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch taken := l.taken(now); {
	case !l.matchable || l.listing.Hidden:
		return -1
	case l.has(user):
		return l.seats
	case l.listing.Closed || taken >= l.seats:
		return -1
	default:
		return taken
	}
}

// Listing is a world in the public list.
type Listing struct {
	Kind       string          `json:"kind"`
	Name       string          `json:"name"`
	Players    int             `json:"players"`
	MaxPlayers int             `json:"max_players"`
	Closed     bool            `json:"closed,omitempty"`
	Info       json.RawMessage `json:"info,omitempty"`
}

// Listing describes the world, and reports whether players may see that.
func (w *World) Listing() (listing Listing, public bool) {
	l := &w.lobby
	l.mu.Lock()
	defer l.mu.Unlock()
	return Listing{w.ID.Kind, w.ID.Name, len(l.seated), l.seats, l.listing.Closed, l.listing.Info}, !l.listing.Hidden
}

func (w *World) errFull() *step.Error {
	return step.Errorf(CodeWorldFull, "world %s has all %d seats taken", w.ID, w.kind.MaxPlayers)
}
