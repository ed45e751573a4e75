// Package friends keeps each player's friends, requests and blocks in their
// profile, and shows which friends are online and where.
package friends

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/gameserver/gameserver/framework"
)

// Plugin is the friends plugin. It needs no config.
var Plugin = framework.Plugin{Name: "friends", Version: "1.0.0", Setup: setup}

// List is the table, for [framework.Read], that has each member's [Entry] rows under [Key].
const List = "friends.list"

// The commands, which are for players.
const (
	// Add asks a user to be a friend, or accepts their request. It fails with
	// "list_full", "blocked" or "rate_limited".
	Add framework.Command[Target, Status] = "friends.add"
	// Remove ends whatever there is with a user: a friendship, either's request, or a block.
	Remove framework.Command[Target, Status] = "friends.remove"
	// Block is [Remove], after which the user's requests are dropped unseen.
	Block framework.Command[Target, Status] = "friends.block"
	// Unblock ends a block, and nothing else.
	Unblock framework.Command[Target, Status] = "friends.unblock"
	// Join transfers the player to a friend's world. It fails with "not_friend",
	// "offline", "hidden", or as [framework.Transfer] does.
	Join framework.Command[Target, framework.Destination] = "friends.join"
)

// Target is the other user.
type Target struct {
	User string `json:"user"`
}

// Status is how things stand with the other user. State is empty if they are not in the list.
type Status struct {
	State State `json:"state"`
}

// State is what another user is to the owner of a list.
type State string

// The states.
const (
	Sent     State = "sent"
	Received State = "received"
	Friend   State = "friend"
	Blocked  State = "blocked"
)

// Entry is a row of [List], as its owner sees it.
type Entry struct {
	User  string `json:"user"`
	State State  `json:"state"`
	// Online is true for a friend who is connected to a world, which is of this
	// Kind. Name is that world's, unless it is hidden.
	Online bool   `json:"online"`
	Kind   string `json:"kind"`
	Name   string `json:"name"`
}

// Key is the key in [List] of an owner's row for another user.
func Key(owner, user string) string {
	if strings.Contains(owner+user, "/") {
		return owner + "/" + user + "/" + strconv.Itoa(len(owner))
	}
	return owner + "/" + user
}

// ownerOf undoes [Key].
func ownerOf(key string) string {
	owner, rest, _ := strings.Cut(key, "/")
	if last := strings.LastIndexByte(rest, '/'); last >= 0 {
		length, _ := strconv.Atoi(rest[last+1:]) // Key wrote it
		return key[:length]
	}
	return owner
}

type config struct {
	// MaxFriends counts the requests that a player has sent, too.
	MaxFriends  int `json:"max_friends"`
	MaxReceived int `json:"max_received"`
	MaxBlocked  int `json:"max_blocked"`
}

const maxConfigured = 10_000

func setup(w *framework.World) error {
	c := config{MaxFriends: 1000, MaxReceived: 200, MaxBlocked: 1000}
	if err := w.Config(&c); err != nil {
		return err
	}
	if err := cmp.Or(
		framework.CheckRange("max_friends", c.MaxFriends, 1, maxConfigured),
		framework.CheckRange("max_received", c.MaxReceived, 1, maxConfigured),
		framework.CheckRange("max_blocked", c.MaxBlocked, 1, maxConfigured),
	); err != nil {
		return err
	}
	l := newLists(w)
	r := requests{w, c, l, newRations(w), newPresence(w, l)}
	r.handle(Add, r.add)
	r.handle(Remove, r.remove)
	r.handle(Block, r.block)
	r.handle(Unblock, r.unblock)
	// ByAdmin keeps support tokens from mailing it in a player's name.
	framework.HandleAction(w, receive, r.receive, framework.ByPlugin, framework.ByAdmin)
	return nil
}
