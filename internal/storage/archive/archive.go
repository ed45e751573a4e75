// Package archive is the stored format of worlds, profiles, mail and
// collections: typed, versioned and checksummed records on a store.
package archive

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/store"
)

// Archive is safe for concurrent use.
type Archive struct {
	store store.Store
	lease store.Guard
	clock *clockWatch
	piece pieceSize
	// steadying is held by the one reader of a slot that has fallen back on a snapshot.
	steadying chan struct{}
}

// New returns the archive kept in s.
func New(s store.Store) *Archive {
	return &Archive{store: s, clock: newClockWatch(), piece: defaultPiece, steadying: make(chan struct{}, 1)}
}

// Under returns the same archive, in which a world can be opened or a profile
// held only while the lease holds. The zero lease always does.
func (a *Archive) Under(lease store.Guard) *Archive {
	return &Archive{a.store, lease, a.clock, a.piece, a.steadying}
}

// Status is that of the store. It never waits.
func (a *Archive) Status() store.Status { return a.store.Status() }

// WorldID names a world.
type WorldID struct{ Kind, Name string }

func (id WorldID) String() string { return id.Kind + "/" + id.Name }

// ProfileID names a user's profile in a group of worlds.
type ProfileID struct{ Group, User string }

func (id ProfileID) String() string { return fmt.Sprintf("%q in group %q", id.User, id.Group) }

// Row is a stored row of a table. In a commit, a nil Value deletes it.
type Row = step.StoredRow

// Save is the content of a slot, its rows ordered by table and key.
type Save struct {
	Header  json.RawMessage // opaque to the archive
	Tick    uint64
	SavedAt time.Time
	Rows    []Row
	// More, which only [ParseSlot] sets, yields further rows. They are then in no order.
	More iter.Seq[Row]
}

// SlotInfo describes a slot from its header alone.
type SlotInfo struct {
	Slot    string
	Tick    uint64
	SavedAt time.Time
	Rows    int
	Active  bool
	Damage  string // why the header cannot be read, if so
}

// Message is a piece of mail or an outbound webhook. IDs sort in sending order.
type Message struct {
	ID   string          `json:"id"`
	Body json.RawMessage `json:"body"`
}

const (
	// DefaultSlot is the active slot of a new world.
	DefaultSlot = "default"
	// Previous is the suffix that names the copy which trails a slot by one save.
	Previous = ".previous"
)

var (
	// ErrFenced means that another writer took the world or a profile.
	ErrFenced = store.ErrFenced
	// ErrRefused means that a write is invalid or would overwrite damaged
	// data. Nothing was written, and repeating it is useless.
	ErrRefused = errors.New("write refused")
	// ErrNewerFormat is the cause of a DamagedError for data that a later
	// version of the server wrote.
	ErrNewerFormat = errors.New("written in a newer format")
	// ErrNotFound means that a slot or profile which must exist does not.
	ErrNotFound = errors.New("not found")
)

// DamagedError reports stored data that cannot be trusted.
type DamagedError struct {
	What  string // the world and slot, profile or collection
	Cause error
}

func (e *DamagedError) Error() string { return fmt.Sprintf("%s cannot be read: %v", e.What, e.Cause) }
func (e *DamagedError) Unwrap() error { return e.Cause }

func isDamaged(err error) bool {
	_, damaged := errors.AsType[*DamagedError](err)
	return damaged
}

// HeldError reports a profile that another world holds.
type HeldError struct {
	Profile ProfileID
	By      WorldID
	token   string
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("profile %s is held by world %s", e.Profile, e.By)
}

// LostHoldError is the ErrFenced of a commit whose world is still its own, but
// one of whose profiles is not. A commit without that profile can succeed.
type LostHoldError struct {
	Profile ProfileID
	Cause   error
}

func (e *LostHoldError) Error() string { return fmt.Sprintf("lost profile %s: %v", e.Profile, e.Cause) }
func (e *LostHoldError) Unwrap() error { return e.Cause }

var slotName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// CheckSlot reports whether a slot of that name can be written.
func CheckSlot(name string) error {
	if !slotName.MatchString(name) {
		return fmt.Errorf("slot name %.80q must be 1 to 64 letters, digits, '_' or '-'", name)
	}
	return nil
}

// CheckReadableSlot is CheckSlot, but also accepts a slot's previous copy.
func CheckReadableSlot(name string) error { return CheckSlot(strings.TrimSuffix(name, Previous)) }

// The first part of a space's name. Worlds and profiles have fences named like
// their spaces.
const (
	worldSpaces      = "world"
	slotSpaces       = "slot"
	ledgerSpaces     = "ledger"
	profileSpaces    = "profile"
	mailSpaces       = "mail"
	collectionSpaces = "collection"
	damagedSpaces    = "damaged"
	stagedSpaces     = "staged"
	expirySpace      = "expiry"
)

// join makes one name of parts that may hold any text.
func join(parts ...string) string {
	escaped := make([]string, len(parts))
	for i, part := range parts {
		escaped[i] = url.PathEscape(part)
	}
	return strings.Join(escaped, "/")
}

// split undoes join for a name of n parts.
func split(name string, n int) ([]string, error) {
	parts := strings.Split(name, "/")
	var err error
	for i := 0; i < len(parts) && err == nil; i++ {
		parts[i], err = url.PathUnescape(parts[i])
	}
	if err != nil || len(parts) != n {
		return nil, &DamagedError{fmt.Sprintf("the stored name %q", name), errors.New("it is malformed")}
	}
	return parts, nil
}

// place is a space and what to call it in an error.
type place struct{ space, what string }

func (p place) damaged(cause error) error { return &DamagedError{p.what, cause} }

func (id WorldID) place() place {
	return place{join(worldSpaces, id.Kind, id.Name), "world " + id.String()}
}

func (id WorldID) slot(name string) place {
	return place{join(slotSpaces, id.Kind, id.Name, name), fmt.Sprintf("world %s, slot %q", id, name)}
}

func (id WorldID) ledger() place {
	return place{join(ledgerSpaces, id.Kind, id.Name), fmt.Sprintf("world %s, ledger", id)}
}

func (id ProfileID) place() place {
	return place{join(profileSpaces, id.Group, id.User), "profile " + id.String()}
}

func (id ProfileID) mailbox() place {
	return place{join(mailSpaces, id.Group, id.User), "the mail of profile " + id.String()}
}

func collectionPlace(name string) place {
	return place{join(collectionSpaces, name), fmt.Sprintf("collection %q", name)}
}
