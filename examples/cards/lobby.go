package main

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gameserver/gameserver/framework"
)

const maxNameLength = 20

// noMatch tells a player that their match could not start.
const noMatch framework.Event[string] = "lobby.no_match"

// An entry is a player who is ready, keyed by user.
type entry struct {
	Name string `json:"name"`
	// Paired is true while the player is being sent to a match.
	Paired bool `json:"paired"`
}

type readyInput struct {
	Name string `json:"name"`
}

type lobby struct {
	w        *framework.World
	queue    *framework.Table[entry]
	transfer *framework.Request[framework.Move, string]
}

var lobbyPlugin = framework.Plugin{Name: "lobby", Version: "1.0.0", Setup: func(w *framework.World) error {
	l := &lobby{w: w, queue: framework.NewTable[entry](w, "queue")}
	l.transfer = framework.NewRequest(w, "transfer", framework.Transfer, l.transferred)

	framework.HandleAction(w, "ready", l.ready)
	framework.HandleAction(w, "cancel", func(c framework.Call, _ struct{}) error {
		if mine, _ := l.queue.Get(c.User); !mine.Paired {
			l.queue.Delete(c.User)
		}
		return nil
	})

	drop := func(p framework.Player) { l.queue.Delete(p.User) }
	w.OnDisconnect(drop)
	w.OnLeave(drop)
	return nil
}}

// ready pairs the caller with the player who is waiting, or makes them wait.
func (l *lobby) ready(c framework.Call, in readyInput) error {
	name := strings.TrimSpace(in.Name)
	if name == "" || utf8.RuneCountInString(name) > maxNameLength || strings.ContainsFunc(name, unicode.IsControl) {
		return framework.Errorf("bad_name", "a name is 1 to %d characters on one line", maxNameLength)
	}
	if l.queue.Has(c.User) {
		return nil
	}
	for user, other := range l.queue.All() {
		if !other.Paired {
			l.pair(pairing{[2]seat{{User: user, Name: other.Name}, {User: c.User, Name: name}}})
			return nil
		}
	}
	l.queue.Set(c.User, entry{Name: name})
	return nil
}

// pair sends two players to a new world. Whichever transfer is first creates it.
func (l *lobby) pair(p pairing) {
	// A crash can rewind the random stream, so the name depends on the players too.
	id := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", p.Seats[0].User, p.Seats[1].User, l.w.Rand().Uint64()))
	name := fmt.Sprintf("%x", id[:10])
	for _, s := range p.Seats {
		l.queue.Set(s.User, entry{Name: s.Name, Paired: true})
		l.transfer.Send(framework.Move{User: s.User, Kind: "match", Name: name, Params: p}, s.User)
	}
}

func (l *lobby) transferred(user string, _ framework.Destination, err error) {
	if err != nil {
		l.queue.Delete(user)
		// The cause may name the store or another node, so it is for the operator.
		l.w.Logger().Warn("a match could not start", "user", user, "error", err)
		noMatch.SendTo(l.w, "the server has no table for you just now", user)
	}
}
