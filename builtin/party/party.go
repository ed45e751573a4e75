// Package party makes a world into a group of players who chat, get ready, and
// go together into a queue or another world.
package party

import (
	"cmp"
	"regexp"
	"strconv"
	"time"

	"github.com/gameserver/gameserver/builtin/matchmaker"
	"github.com/gameserver/gameserver/framework"
)

// Plugin is the party plugin. It needs no config.
var Plugin = framework.Plugin{Name: "party", Version: "1.0.0", Setup: setup}

// The plugin's tables, which every member is sent.
const (
	// Members has a [Member] for each user in the party.
	Members = "party.members"
	// Invites has a row for each user who may join.
	Invites = "party.invites"
	// Trips has the party's latest [Trip], with the key "latest".
	Trips = "party.trips"
	// Messages has the latest of the chat. Keys sort in the order of sending.
	Messages = "party.messages"
)

// The leader's commands. Others get "not_leader".
const (
	// Invite lets a user join, once.
	Invite framework.Command[User, struct{}] = "party.invite"
	// Kick removes a member, or takes back an invite.
	Kick framework.Command[User, struct{}] = "party.kick"
	// Promote hands the lead to another member.
	Promote framework.Command[User, struct{}] = "party.promote"
	// CheckReady asks every member for a [Ready].
	CheckReady framework.Command[struct{}, struct{}] = "party.check_ready"
	// Queue enters the party in a matchmaker's world, and gives its refusal if any.
	Queue framework.Command[framework.Destination, struct{}] = "party.queue"
	// Travel keeps all the members seats in a world that the config allows.
	Travel framework.Command[framework.Destination, framework.Destination] = "party.travel"
)

// Any member's commands.
const (
	// Ready answers a ready check, or a queue's offer of a match.
	Ready framework.Command[Answer, struct{}] = "party.ready"
	// Prefer sets what a queue is told of the caller.
	Prefer framework.Command[matchmaker.Preferences, struct{}] = "party.prefer"
	// Cancel succeeds only if the party's ticket will never be matched. Otherwise it fails with "too_late".
	Cancel framework.Command[struct{}, struct{}] = "party.cancel"
	// Followed takes the given match off the caller's row, so that they are not sent there twice.
	Followed framework.Command[matchmaker.Match, struct{}] = "party.followed"
	// Leave gives up the caller's place, even while the party is in a match.
	Leave framework.Command[struct{}, struct{}] = "party.leave"
	// Chat adds to [Messages]. It fails with "bad_input" or "rate_limited".
	Chat framework.Command[Text, Message] = "party.chat"
)

// Invited tells other plugins of an invite, so that they can pass it on.
const Invited framework.Event[Invitation] = "party.invited"

// Member is a row of [Members].
type Member struct {
	Leader bool `json:"leader"`
	// Online is false in reconnect grace, and while Away.
	Online bool `json:"online"`
	// Away is set for one who left this world during a trip that gave them a seat, and keeps their place.
	Away bool `json:"away"`
	// Ready is "asked", "yes" or "no" during a check, and otherwise empty.
	Ready string `json:"ready"`
	// Match is where a seat is kept for them, until they have [Followed] it.
	Match *matchmaker.Match `json:"match,omitempty"`

	// Rank orders the members: the lowest who is not away leads.
	Rank        int                    `json:"rank"`
	Preferences matchmaker.Preferences `json:"preferences" game:"private"`
	// Ticket is that of the last trip that they were part of.
	Ticket string `json:"ticket" game:"private"`
}

// User names another player.
type User struct {
	User string `json:"user"`
}

// Answer is the input of [Ready].
type Answer struct {
	Ready bool `json:"ready"`
}

// Invitation is a row of [Invites], and the data of [Invited].
type Invitation struct {
	User string `json:"user"`
	// Until is when it lapses, in Unix milliseconds.
	Until int64 `json:"until"`
}

// Arrival is the join data with which each member comes by [Travel].
type Arrival struct {
	Party []string `json:"party"`
}

type config struct {
	MaxSize    int                `json:"max_size"`
	InviteTime framework.Duration `json:"invite_time"`
	ReadyTime  framework.Duration `json:"ready_time"`
	AwayTime   framework.Duration `json:"away_time"`
	// Destinations has "kind" for a new world, "kind/name" for that one, and "kind/*" for any.
	Destinations []string   `json:"destinations"`
	Chat         chatConfig `json:"chat"`
}

const worldName = `[A-Za-z0-9_-]{1,64}`

var destinationPattern = regexp.MustCompile(`^` + worldName + `(/(` + worldName + `|\*))?$`)

func (c *config) check() error {
	for i, destination := range c.Destinations {
		if !destinationPattern.MatchString(destination) {
			return framework.ConfigErrorf("destinations."+strconv.Itoa(i), "expected kind, kind/name or kind/*, found %q", destination)
		}
	}
	return cmp.Or(
		framework.CheckRange("max_size", c.MaxSize, 1, 256),
		framework.CheckRange("invite_time", time.Duration(c.InviteTime), time.Second, 30*24*time.Hour),
		framework.CheckRange("ready_time", time.Duration(c.ReadyTime), time.Second, time.Hour),
		framework.CheckRange("away_time", time.Duration(c.AwayTime), 0, 30*24*time.Hour),
		framework.CheckRange("chat.max_length", c.Chat.MaxLength, 1, 10_000),
		framework.CheckRange("chat.history", c.Chat.History, 1, 1000),
		framework.CheckRange("chat.burst", c.Chat.Burst, 1, 10_000),
		framework.CheckRange("chat.interval", time.Duration(c.Chat.Interval), time.Millisecond, time.Hour),
	)
}

func setup(w *framework.World) error {
	c := config{
		MaxSize: 64, InviteTime: framework.Duration(10 * time.Minute), ReadyTime: framework.Duration(30 * time.Second), AwayTime: framework.Duration(2 * time.Hour),
		Chat: chatConfig{MaxLength: 2000, History: 100, Burst: 20, Interval: framework.Duration(500 * time.Millisecond)},
	}
	if err := w.Config(&c); err != nil {
		return err
	}
	if err := c.check(); err != nil {
		return err
	}
	p := &party{w: w, config: c, limits: framework.NewTimer[struct{}](w, "limits", nil)}
	p.setUpMembers()
	p.setUpTrips()
	p.setUpChat()
	// A party that a match created would be listed, and its name is for those who are invited.
	w.OnStart(func() { w.SetListing(framework.Listing{Hidden: true}) })
	return nil
}

type party struct {
	w      *framework.World
	config config
	limits *framework.Timer[struct{}]

	members  *framework.Table[Member]
	invites  *framework.Table[Invitation]
	trips    *framework.Table[Trip]
	messages *framework.Table[Message]

	inviteEnds, awayEnds, checkEnds, matchEnds *framework.Alarm[struct{}]

	enter    *framework.Forwarder[matchmaker.Party, string, struct{}]
	withdraw *framework.Forwarder[matchmaker.PartyTicket, withdrawal, struct{}]
	abandon  *framework.MailRequest[matchmaker.PartyTicket, struct{}]
	reserve  *framework.Forwarder[framework.Reservation, string, framework.Destination]
}

func (p *party) alarm(name string, fire func(key string)) *framework.Alarm[struct{}] {
	return framework.NewAlarm(p.w, name, func(key string, _ struct{}) { fire(key) })
}

func (p *party) after(d framework.Duration) time.Time { return p.w.Now().Add(time.Duration(d)) }
