package voice

import (
	"cmp"
	"slices"
	"time"

	"github.com/gameserver/gameserver/framework"
)

const (
	// refreshTime is how often those near each player are found again.
	refreshTime = 200 * time.Millisecond
	// margin is how far beyond the range a voice is kept, so that one at the edge does not flicker.
	margin = 1.1
	// maxNear is how many of the nearest may be heard, and maxSpeaking how many of them at once.
	maxNear, maxSpeaking = 64, 8
)

// space tells clients how far a voice carries.
type space struct {
	Range float64 `json:"range"`
}

// A figure is a player who has a seat and a position.
type figure struct {
	user, room string
	at         framework.Place
	speaking   bool
}

type neighbour struct {
	*figure
	distanceSquared float64
}

// hearByDistance keeps each player's list of those near them, if the config asks for that.
func hearByDistance(v *voice) {
	if v.config.Hear != byDistance {
		return
	}
	w := v.world
	positions := framework.Read[framework.Place](w, framework.Positions)
	spaces := framework.NewTable[space](w, "space", framework.Everyone)
	w.OnReady(func() { spaces.Set("space", space{v.config.Range}) })

	period := uint64(max(refreshTime/w.Dt(), 1))
	var figures []figure // kept only to spare allocations
	w.OnTick(func(time.Duration) {
		if w.Tick()%period != 0 {
			return
		}
		figures = figures[:0]
		for user, seat := range v.seats.All() {
			if at, placed := positions.Get(user); placed && !seat.Waiting {
				figures = append(figures, figure{user, seat.Room, at, v.speaking.Has(user)})
			} else if hears := v.hearing.Of(user); len(hears.Near) > 0 {
				v.hearing.Set(user, framework.Hears{Muted: hears.Muted})
			}
		}
		var near []neighbour
		for i := range figures {
			hears := v.hearing.Of(figures[i].user)
			near = nearest(near[:0], &figures[i], figures, hears, v.config.Range)
			if !slices.EqualFunc(near, hears.Near, func(n neighbour, user string) bool { return n.user == user }) {
				hears.Near = hears.Near[:0]
				for _, n := range near {
					hears.Near = append(hears.Near, n.user)
				}
				v.hearing.Set(figures[i].user, hears)
			}
		}
	})
}

// nearest appends whom a listener is to hear. They are in order of user, as the figures are.
func nearest(near []neighbour, listener *figure, figures []figure, before framework.Hears, reach float64) []neighbour {
	speaking := 0
	for i := range figures {
		other := &figures[i]
		dx, dy, dz := other.at.X-listener.at.X, other.at.Y-listener.at.Y, other.at.Z-listener.at.Z
		squared := dx*dx + dy*dy + dz*dz
		if squared > reach*reach*margin*margin || other == listener || other.room != listener.room || slices.Contains(before.Muted, other.user) {
			continue
		}
		if squared <= reach*reach || slices.Contains(before.Near, other.user) {
			if near = append(near, neighbour{other, squared}); other.speaking {
				speaking++
			}
		}
	}
	if len(near) <= maxNear && speaking <= maxSpeaking {
		return near
	}
	slices.SortStableFunc(near, func(a, b neighbour) int { return cmp.Compare(a.distanceSquared, b.distanceSquared) })
	kept, speaking := near[:0], 0
	for _, n := range near {
		if n.speaking {
			speaking++
		}
		// A speaker is worth more than any number of silent players who stand nearer.
		if n.speaking && speaking <= maxSpeaking || !n.speaking && len(kept) < maxNear {
			kept = append(kept, n)
		}
	}
	slices.SortFunc(kept, func(a, b neighbour) int { return cmp.Compare(a.user, b.user) })
	return kept
}
