package wishes

import (
	"iter"
	"maps"
	"slices"

	"github.com/gameserver/gameserver/internal/sim/replica"
	"github.com/gameserver/gameserver/internal/step"
)

// earshot decides who hears each sound. The same players are sent its row and its packets.
type earshot struct {
	sounds []*replica.Table
	// places is nil in a kind that does not say where its players stand.
	places    *replica.Table
	readPlace func(row []byte) step.Place
	roster    iter.Seq[string]
	// members is the roster in order, unless turnover is set.
	members  []string
	turnover bool
	// standing has the members who have a place, in order, if located is set.
	standing []figure
	located  bool
}

type figure struct {
	user string
	at   step.Place
}

// spread returns the sounds with their hearers brought up to date, or nil if they are.
func (e *earshot) spread(sounds Rows[step.SoundRow]) (next Rows[step.SoundRow]) {
	turnover, moved := e.turnover, e.places != nil && len(e.places.Changed()) > 0
	if e.located = e.located && !turnover && !moved; len(sounds) == 0 {
		return nil
	}
	if turnover {
		e.members, e.turnover = slices.Sorted(e.roster), false
	}
	for _, table := range e.sounds {
		if !turnover && !moved && len(table.Changed()) == 0 {
			continue
		}
		for row := range table.All() {
			sound := sounds.Find(table.Name, row.Key)
			if sound.shown && !turnover && (!moved || !ranged(sound)) {
				continue
			}
			hearers := e.hearersOf(sound)
			if sound.shown && slices.Equal(hearers, sound.Hearers) {
				continue
			}
			table.Choose(row, hearers)
			if next == nil {
				next = maps.Clone(sounds)
			}
			next[row.Key] = slices.Clone(next[row.Key])
			sound = next.Find(table.Name, row.Key)
			sound.Hearers, sound.shown = hearers, true
		}
	}
	return next
}

// ranged reports whether it matters where a sound's listeners stand.
func ranged(sound *Row[step.SoundRow]) bool { return sound.Value.At != nil && sound.Value.Range > 0 }

func (e *earshot) hearersOf(sound *Row[step.SoundRow]) []string {
	listeners := e.members
	if ranged(sound) {
		listeners = e.within(*sound.Value.At, sound.Value.Range)
	}
	if len(sound.To) == 0 {
		return listeners
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(sound.To))), func(user string) bool {
		_, listens := slices.BinarySearch(listeners, user)
		return !listens
	})
}

func (e *earshot) within(from step.Place, reach float64) (users []string) {
	if !e.located && e.places != nil {
		e.standing, e.located = e.standing[:0], true
		for _, user := range e.members {
			if row := e.places.Get(user); row != nil {
				e.standing = append(e.standing, figure{user, e.readPlace(row.Data)})
			}
		}
	}
	for _, f := range e.standing {
		if dx, dy, dz := f.at.X-from.X, f.at.Y-from.Y, f.at.Z-from.Z; dx*dx+dy*dy+dz*dz <= reach*reach {
			users = append(users, f.user)
		}
	}
	return users
}
