package main

import (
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
	// Away is true in reconnect grace, as during a reload. They keep their place, but are not paired.
	Away bool `json:"away"`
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

	w.OnDisconnect(func(p framework.Player) { l.queue.Update(p.User, func(mine *entry) { mine.Away = true }) })
	w.OnReconnect(func(p framework.Player) {
		if mine, queued := l.queue.Get(p.User); queued && !mine.Paired {
			l.enter(seat{User: p.User, Name: mine.Name})
		}
	})
	w.OnLeave(func(p framework.Player) { l.queue.Delete(p.User) })
	return nil
}}

func (l *lobby) ready(c framework.Call, in readyInput) error {
	name := strings.TrimSpace(in.Name)
	if name == "" || utf8.RuneCountInString(name) > maxNameLength || strings.ContainsFunc(name, unicode.IsControl) {
		return framework.Errorf("bad_name", "a name is 1 to %d characters on one line", maxNameLength)
	}
	if !l.queue.Has(c.User) {
		l.enter(seat{User: c.User, Name: name})
	}
	return nil
}

// enter pairs a player with one who is waiting, or makes them wait.
func (l *lobby) enter(s seat) {
	for user, other := range l.queue.All() {
		if user != s.User && !other.Paired && !other.Away {
			l.pair(pairing{[2]seat{{User: user, Name: other.Name}, s}})
			return
		}
	}
	l.queue.Set(s.User, entry{Name: s.Name})
}

// pair sends two players to a new world. Whichever transfer is first creates it.
func (l *lobby) pair(p pairing) {
	name := l.w.NewID()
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
