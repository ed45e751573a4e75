// Package matchmaker makes a world into a queue. It forms teams from players and
// parties, keeps them seats in a new world, and rates them by that world's result.
package matchmaker

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/gameserver/gameserver/framework"
)

// Plugin is the matchmaker plugin. Its config names the kind of world to play in.
var Plugin = framework.Plugin{Name: "matchmaker", Version: "1.0.0", Setup: setup}

// The plugin's tables. Each row is keyed by a user, and sent to that user alone.
const (
	// Tickets has a [Status] for each user in the queue.
	Tickets = "matchmaker.tickets"
	// Ratings has a [Rating] for each user who has been given one.
	Ratings = "matchmaker.ratings"
)

// The commands of a queue's members.
const (
	// Enter fails with "already_queued", "already_matched" or "bad_input".
	Enter framework.Command[Preferences, struct{}] = "matchmaker.enter"
	// Cancel succeeds only if the caller's ticket will never be matched. It fails
	// with "too_late" once seats are being reserved.
	Cancel framework.Command[struct{}, struct{}] = "matchmaker.cancel"
	// Accept agrees to the match on offer. To decline, use [Cancel].
	Accept framework.Command[struct{}, struct{}] = "matchmaker.accept"
)

// The commands that a match's world mails to [Seat.Queue], and those of the admin.
const (
	// Report ends a match and updates its players' ratings. Only the first counts.
	Report framework.Command[Result, struct{}] = "matchmaker.report"
	// Backfill looks for a solo player to take the place of one who has left.
	Backfill framework.Command[Leaver, struct{}] = "matchmaker.backfill"
	// SetRating is for the admin and for plugins.
	SetRating framework.Command[Rating, struct{}] = "matchmaker.set_rating"
)

// The mail between a party and a queue. It may arrive in any order.
const (
	EnterParty  framework.Command[Party, Status]       = "matchmaker.enter_party"
	AcceptParty framework.Command[Status, struct{}]    = "matchmaker.accept_party"
	CancelParty framework.Command[PartyTicket, Status] = "matchmaker.cancel_party"
	// TellParty is the party's command, to which the queue mails each new status.
	TellParty framework.Command[Status, struct{}] = "party.status"
)

// PartyExpiry is the expiry with which [EnterParty] must be mailed. A queue
// remembers a cancel that came first for longer than that.
const PartyExpiry = framework.ExpiresAfter(30 * time.Second)

// State is how far a ticket has come.
type State string

// A ticket is live in these states.
const (
	Searching State = "searching"
	Accepting State = "accepting"
	Reserving State = "reserving"
	Matched   State = "matched"
)

// A ticket ends in one of these.
const (
	Cancelled State = "cancelled"
	Expired   State = "expired"
	Declined  State = "declined"
	// Finished follows Matched, when the result is in or the seats' hold has run out.
	Finished State = "finished"
)

// Live reports whether a ticket in this state keeps its players from having another.
func (s State) Live() bool { return s == Searching || s == Accepting || s == Reserving || s == Matched }

// Status is what a ticket's players know of it.
type Status struct {
	Ticket string `json:"ticket"`
	// Version grows with each change of a ticket's state.
	Version int    `json:"version"`
	State   State  `json:"state"`
	Match   *Match `json:"match,omitempty"`
	// Until is when the search, the offer or the seats run out, in Unix milliseconds.
	Until int64 `json:"until"`
}

// Match is where a player's seat is kept.
type Match struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Team counts from 0.
	Team int `json:"team"`
}

// Preferences are what a player says when they enter a queue.
type Preferences struct {
	// Labels are for the config's rules, and are passed on to the match.
	Labels map[string]string `json:"labels,omitempty"`
	// Wants has, by label, the values that the player accepts in others.
	Wants map[string][]string `json:"wants,omitempty"`
	// Latency is in milliseconds, by region.
	Latency map[string]float64 `json:"latency,omitempty"`
}

const maxPreferencesBytes = 2048

// Check refuses preferences that no queue would take.
func (p Preferences) Check() error {
	if size := jsonSize(p); size > maxPreferencesBytes {
		return framework.Errorf("bad_input", "labels, wants and latency take %d bytes, and the limit is %d", size, maxPreferencesBytes)
	}
	for _, ms := range p.Latency {
		if ms < 0 {
			return framework.Errorf("bad_input", "a latency is below 0")
		}
	}
	return nil
}

func jsonSize(value any) int {
	encoded, _ := json.Marshal(value) // It was decoded from JSON.
	return len(encoded)
}

// Party is a group to be kept on one team. The first member's labels and wants count for all.
type Party struct {
	// Ticket is from [framework.World.NewID].
	Ticket  string   `json:"ticket"`
	Members []Member `json:"members"`
}

// Member is one of a [Party].
type Member struct {
	User        string      `json:"user"`
	Preferences Preferences `json:"preferences"`
}

// PartyTicket names the ticket of a [Party].
type PartyTicket struct {
	Ticket string `json:"ticket"`
}

// Rating is a user's skill, on the Elo scale.
type Rating struct {
	User   string  `json:"user"`
	Rating float64 `json:"rating"`
}

// Player is one of a match's line-up.
type Player struct {
	User   string  `json:"user"`
	Rating float64 `json:"rating"`
	// Labels are the player's own words: check them as you would any input.
	// In a match of over 32 players, a [Seat] has only those of its own player.
	Labels map[string]string `json:"labels,omitempty"`
}

// Seat is the join data with which a player arrives in their match.
type Seat struct {
	// Queue is the "kind/name" to which [Report] and [Backfill] are mailed.
	Queue string `json:"queue"`
	// Team is the player's index in Teams, whose first has the longest-waiting player.
	Team   int        `json:"team"`
	Teams  [][]Player `json:"teams"`
	Region string     `json:"region,omitempty"`
	// Party is the "kind/name" of the party that the player queued with, if any.
	Party string `json:"party,omitempty"`
	// Replaces is the user whose place this is, after a [Backfill].
	Replaces string `json:"replaces,omitempty"`
}

// SeatOf gives a player's seat, or false if no queue sent them. A client cannot forge one.
func SeatOf(p framework.Player) (Seat, bool) {
	var seat Seat
	if p.From == "" || p.Data(&seat) != nil || seat.Queue != p.From {
		return Seat{}, false
	}
	return seat, true
}

// Result is how a match ended.
type Result struct {
	// Match is the name of its world. Only the admin need give it.
	Match string `json:"match,omitempty"`
	// Places has each team's place: lower is better, and equal is a draw. With none, no rating changes.
	Places []int `json:"places,omitempty"`
}

// Leaver is a player who has left their match.
type Leaver struct {
	User string `json:"user"`
}

func nameOf(address string) string {
	_, name, _ := strings.Cut(address, "/")
	return name
}
