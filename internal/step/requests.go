package step

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// The host's commands, which only plugins may call.
const (
	HostKick     = "host.kick"     // [KickRequest]
	HostTransfer = "host.transfer" // [TransferRequest]
	HostListing  = "host.listing"  // [Listing]
	HostEnd      = "host.end"
	HostMail     = "host.mail"    // [MailRequest]
	HostPublish  = "host.publish" // [PublishRequest]
	HostSave     = "host.save"    // [SlotRequest], as are the next four
	HostLoad     = "host.load"
	HostSwitch   = "host.switch"
	HostClear    = "host.clear"
	HostHas      = "host.has"
	HostSaves    = "host.saves"

	HostMailWorld = "host.mail_world" // [WorldMailRequest]
	HostJob       = "host.job"        // [JobRequest]
	HostLocate    = "host.locate"     // a list of users; gives [Location]s
	HostReserve   = "host.reserve"    // [Reservation]
)

// The host's commands that plugins do not call by name.
const (
	// HostSeat is a [Reservation] as it reaches its world.
	HostSeat = "host.seat"
	// HostResult gives its input, an [Outcome], as its result, for good. A handler
	// forwards to it to fail and yet keep its changes.
	HostResult = "host.result"
)

// The host's events for plugins, each with a [SaveReport].
const (
	HostSaved      = "host.saved"
	HostSaveFailed = "host.save_failed"
)

// SaveReport describes one save.
type SaveReport struct {
	Slot  string `json:"slot"`
	Tick  uint64 `json:"tick"`
	Error string `json:"error,omitempty"`
}

// HostCommands lists the host's commands.
func HostCommands() []string {
	return []string{
		HostKick, HostTransfer, HostListing, HostEnd, HostMail, HostPublish,
		HostSave, HostLoad, HostSwitch, HostClear, HostHas, HostSaves,
		HostMailWorld, HostJob, HostLocate, HostReserve, HostSeat, HostResult,
	}
}

// KickRequest removes a member.
type KickRequest struct {
	User   string `json:"user"`
	Reason string `json:"reason,omitempty"`
}

// TransferRequest moves a member to another world.
type TransferRequest struct {
	User string `json:"user"`
	Kind string `json:"kind"`
	// Name is empty for any world with a free seat.
	Name string `json:"name,omitempty"`
	// Data becomes the join's data, and Params those of a world that this creates.
	Data   json.RawMessage `json:"data,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
}

// Listing is how a world appears to players who look for one.
type Listing struct {
	// Hidden worlds are neither listed nor matched; Closed ones are only listed.
	Hidden bool            `json:"hidden,omitempty"`
	Closed bool            `json:"closed,omitempty"`
	Info   json.RawMessage `json:"info,omitempty"`
}

// MailRequest runs a command for a user when their profile is next held.
type MailRequest struct {
	User    string          `json:"user"`
	Command string          `json:"command"`
	Input   json.RawMessage `json:"input"`
}

// PublishRequest offers an event to outbound webhooks.
type PublishRequest struct {
	Name string          `json:"name"`
	Data json.RawMessage `json:"data"`
}

// SlotRequest names a save slot. Empty is the active one.
type SlotRequest struct {
	Slot string `json:"slot,omitempty"`
}

var worldName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// IsWorldName reports whether a world can have the name.
func IsWorldName(name string) bool { return worldName.MatchString(name) }

// SplitAddress takes apart a world's "kind/name".
func SplitAddress(address string) (kind, name string, err error) {
	if kind, name, _ = strings.Cut(address, "/"); !IsWorldName(kind) || !IsWorldName(name) {
		return "", "", fmt.Errorf("%.140q is not a world's kind/name, where each is 1 to 64 letters, digits, _ or -", address)
	}
	return kind, name, nil
}

// MaxLetterBytes bounds the input of mail to a world, and a reservation.
const MaxLetterBytes = 1 << 20

// WorldMailRequest runs a command in another world. Its result is that command's.
type WorldMailRequest struct {
	// To is "kind/name".
	To      string          `json:"to"`
	Command string          `json:"command"`
	Input   json.RawMessage `json:"input"`
	// ExpiresAfter, unless 0, is in nanoseconds.
	ExpiresAfter time.Duration `json:"expires_after,omitempty"`
}

// JobRequest has the calling plugin's [Plugin.RunJob] given Name and Input. Its result is the job's.
type JobRequest struct {
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

// MaxLocated bounds the users of one [HostLocate].
const MaxLocated = 100_000

// Location is where a user is playing.
type Location struct {
	User   string `json:"user"`
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Hidden bool   `json:"hidden,omitempty"`
}

// Reservation keeps seats in one world for all of a group, or for none.
type Reservation struct {
	Kind string `json:"kind"`
	// Name is empty for a new world.
	Name   string          `json:"name,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Seats  []Seat          `json:"seats"`
	// MustExist keeps the world from being created.
	MustExist bool `json:"must_exist,omitempty"`
	// Hold is how long the seats are kept, in nanoseconds, or 0 for [DefaultHold].
	Hold time.Duration `json:"hold,omitempty"`
}

// Seat is one user's part of a [Reservation]. Data becomes their join's.
type Seat struct {
	User string          `json:"user"`
	Data json.RawMessage `json:"data,omitempty"`
}

// Bounds on a [Reservation].
const (
	DefaultHold = time.Minute
	maxHold     = time.Hour
	maxSeats    = 1000
)

// Check says what is wrong with a reservation, whatever its world.
func (r *Reservation) Check() *Error {
	if len(r.Seats) == 0 || len(r.Seats) > maxSeats || r.Hold < 0 || r.Hold > maxHold {
		return Errorf(CodeBadInput, "a reservation keeps 1 to %d seats, for at most %s", maxSeats, maxHold)
	}
	seen := map[string]bool{}
	for _, seat := range r.Seats {
		if err := CheckUser(seat.User); err != nil {
			return Errorf(CodeBadInput, "a reservation: %v", err)
		} else if seen[seat.User] {
			return Errorf(CodeBadInput, "a reservation names %q twice", seat.User)
		} else if nestsTooDeep(seat.Data) {
			return Errorf(CodeBadInput, "a seat's data may nest at most %d deep", maxJSONDepth)
		}
		seen[seat.User] = true
	}
	err, _ := errors.AsType[*Error](CheckParams(r.Params))
	return err
}
