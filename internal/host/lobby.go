package host

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/gameserver/gameserver/internal/archive"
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

// Match reserves the user a seat in a world of the kind, and creates one with
// the parameters if none has room.
func (h *Host) Match(ctx context.Context, kind, user string, params json.RawMessage) (archive.WorldID, error) {
	return h.match(ctx, kind, user, reservation{}, Start{Params: params, ByPlayer: true})
}

func (h *Host) match(ctx context.Context, kind, user string, r reservation, start Start) (archive.WorldID, error) {
	k, err := h.Kind(kind)
	if err == nil {
		err = checkParams(start.Params)
	}
	if err != nil {
		return archive.WorldID{}, err
	}
	w, err := h.reserveAny(k, user, r, start)
	if err != nil {
		return archive.WorldID{}, err
	}
	return w.ID, w.awaitStart(ctx)
}

func (h *Host) reserveAny(k *Kind, user string, r reservation, start Start) (*World, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.draining {
		return nil, errDraining()
	}
	for now := h.clock.Now(); ; {
		best := k.bestWorld(user, r.from, now)
		if best == nil && start.ByPlayer && k.AdminCreates {
			return nil, step.Errorf(CodeWorldFull, "no world of kind %s has room, and players may not create one", k.Name)
		}
		if best == nil {
			var err error
			if best, err = h.findOrStart(k, strings.ToLower(rand.Text()[:12]), start); err != nil {
				return nil, err
			}
			best.lobby.update(func() { best.lobby.matchable = true })
		}
		// A direct join may have taken the last seat since.
		if best.lobby.reserve(user, r, now) {
			return best, nil
		}
	}
}

// bestWorld is called with the host's lock held.
func (k *Kind) bestWorld(user, except string, now time.Time) (best *World) {
	bestAppeal := -1
	for _, w := range k.worlds {
		appeal := w.lobby.appeal(user, now)
		if (appeal > bestAppeal || appeal == bestAppeal && best != nil && w.ID.Name < best.ID.Name) && w.ID.String() != except {
			best, bestAppeal = w, appeal
		}
	}
	return best
}

// reserveFor finds or starts the world that a member is transferred to.
func (h *Host) reserveFor(ctx context.Context, from archive.WorldID, move step.TransferRequest) (archive.WorldID, error) {
	r, start := reservation{from: from.String(), data: move.Data}, Start{Params: move.Params}
	to := archive.WorldID{Kind: move.Kind, Name: move.Name}
	switch {
	case move.Name == "":
		return h.match(ctx, move.Kind, move.User, r, start)
	case to == from:
		return to, step.Errorf(step.CodeBadInput, "the player is in world %s already", to)
	}
	return to, h.Use(ctx, to, start, func(w *World) error {
		if w.lobby.reserve(move.User, r, h.clock.Now()) {
			return nil
		}
		var err error = w.errFull()
		w.lobby.update(func() {
			if !w.lobby.matchable {
				err = ErrStopped
			}
		})
		return err
	})
}

func (w *World) errFull() *step.Error {
	return step.Errorf(CodeWorldFull, "world %s has all %d seats taken", w.ID, w.kind.MaxPlayers)
}

// Listings returns the public worlds, by kind and name.
func (h *Host) Listings() (listings []Listing) {
	for _, w := range h.Worlds() {
		if listing, public := w.Listing(); public {
			listings = append(listings, listing)
		}
	}
	return listings
}
