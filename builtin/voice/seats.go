package voice

import (
	"cmp"
	"slices"

	"github.com/gameserver/gameserver/framework"
)

func (v *voice) seated(user string) bool {
	seat, _ := v.seats.Get(user)
	return seat.Room != "" && !seat.Waiting
}

// reseatAll follows a start, a restore, or a change of the config.
func (v *voice) reseatAll() {
	for user := range v.seats.All() {
		v.reseat(user)
	}
	for p := range v.world.Players() {
		v.reseat(p.User)
		v.route(p.User)
	}
	filled := map[string]bool{}
	for _, seat := range v.seats.All() {
		if !filled[seat.Room] {
			filled[seat.Room] = true
			v.fill(seat.Room)
		}
	}
}

// reseat gives a user the seat that is theirs, or none, and their old one to whoever waits.
func (v *voice) reseat(user string) {
	old, had := v.seats.Get(user)
	p, here := v.world.Player(user)
	if !here || !v.voices.Has(user) {
		if !v.seats.Delete(user) {
			return
		}
	} else if room := v.roomOf(p); had && room == old.Room {
		return
	} else {
		v.seats.SetOwned(user, user, Seat{Room: room, Waiting: room != "", Turn: v.nextTurn()})
		v.fill(room)
	}
	v.fill(old.Room)
	v.part(user)
	v.route(user)
}

func (v *voice) nextTurn() (turn uint64) {
	for _, seat := range v.seats.All() {
		turn = max(turn, seat.Turn)
	}
	return turn + 1
}

// fill seats those who came first to a room, and has the rest wait.
func (v *voice) fill(room string) {
	if room == "" {
		return
	}
	type entry struct {
		user string
		Seat
	}
	var line []entry
	for user, seat := range v.seats.All() {
		if seat.Room == room {
			line = append(line, entry{user, seat})
		}
	}
	slices.SortFunc(line, func(a, b entry) int { return cmp.Compare(a.Turn, b.Turn) })
	for i, e := range line {
		if waits := i >= v.config.RoomSize; waits != e.Waiting {
			e.Waiting = waits
			v.seats.Set(e.user, e.Seat)
			v.route(e.user)
		}
	}
}

// route brings whom a user hears up to date with their seat and their mutes.
func (v *voice) route(user string) {
	v.showSpeaking(user)
	muted, _ := v.mutes.Get(user)
	hears := framework.Hears{Muted: muted.Users} // They hold against other plugins too, so also without a seat.
	switch {
	case !v.seated(user):
	case v.config.Hear == byDistance:
		hears.Near = v.hearing.Of(user).Near
	default:
		seat, _ := v.seats.Get(user)
		hears.Channel = seat.Room
	}
	v.hearing.Set(user, hears)
}

// part keeps a user who has left their room from those who were near them, without waiting for the next refresh.
func (v *voice) part(user string) {
	if v.config.Hear != byDistance {
		return
	}
	for listener := range v.seats.All() {
		hears := v.hearing.Of(listener)
		if i := slices.Index(hears.Near, user); i >= 0 {
			hears.Near = slices.Delete(hears.Near, i, i+1)
		} else if listener == user {
			hears.Near = nil
		} else {
			continue
		}
		v.hearing.Set(listener, hears)
	}
}
