package visibility

import (
	"slices"
	"strings"
	"time"
)

// A view is what one viewer has of one layer.
type view struct {
	viewer *viewer
	layer  *layer
	// sights is in key order, which makes it the order of events.
	sights []sight
	// pageKeys names the rows in which it is stored.
	pageKeys []string
}

type sight struct {
	entity *entity
	level  level
	// until is when a lingering sight ends.
	until time.Duration
}

func compareSights(a, b sight) int { return strings.Compare(a.entity.key, b.entity.key) }

// refreshView takes the result of a search. What goes is dealt with before what
// comes, as both may have the same key.
func (s *state) refreshView(view *view, near []*bucket) {
	s.pass++
	changed := s.reviewSights(view)
	s.findEntrants(view, near)
	slices.SortFunc(s.entrants, compareSights)
	for _, entrant := range s.entrants {
		s.announce(view, entrant.entity.key, absent, entrant.level)
	}
	view.sights = merge(view.sights, s.entrants)
	if changed || len(s.entrants) > 0 || len(view.pageKeys) == 0 {
		s.storeView(view)
	}
}

func (s *state) reviewSights(view *view) (changed bool) {
	v, plain := view.viewer, view.layer.plain
	centre, safe := v.safeZone(plain, s.config.Margin)
	for i := range view.sights {
		sight := &view.sights[i]
		e, had := sight.entity, sight.level
		e.pass = s.pass
		if had == visible && e.rule == plain && e.bucket != nil && e.followed <= v.clock && centre.squaredDistance(e.at) < safe {
			continue
		}
		if sight.level = v.judge(e, had, s.config.Margin); sight.level == absent && e.bucket != nil {
			s.linger(v, sight, had)
		}
		if sight.level != had {
			changed = true
			s.announce(view, e.key, had, sight.level)
		} else if had == visible && e.followed > v.clock {
			view.layer.show(e.key, v.user)
		}
	}
	if changed {
		view.sights = slices.DeleteFunc(view.sights, func(s sight) bool { return s.level == absent })
	}
	return changed
}

// linger keeps a sight that is out of range for as long as its grace lasts.
func (s *state) linger(v *viewer, sight *sight, had level) {
	now := s.world.Time()
	if had != lingering {
		sight.until = now + s.config.grace()
	}
	if now < sight.until {
		sight.level, v.expires = lingering, min(v.expires, sight.until)
	}
}

func (s *state) findEntrants(view *view, near []*bucket) {
	v, l := view.viewer, view.layer
	s.entrants = s.entrants[:0]
	for e := range l.owned[v.user] {
		s.consider(v, e)
	}
	for _, e := range near[0].entities {
		s.consider(v, e)
	}
	for _, b := range near[1:] {
		for i := range v.eyes {
			at, reach := v.eyes[i].at, l.grid.reach(&v.eyes[i])
			for _, e := range b.entities {
				// One test that is rarely true, not two that a processor cannot predict.
				squared := at.squaredDistance(e.at)
				if asBit(squared <= reach*reach)&asBit(e.pass != s.pass) != 0 {
					s.consider(v, e)
				}
			}
		}
	}
}

func asBit(b bool) (bit uint8) {
	if b {
		bit = 1
	}
	return bit
}

func (s *state) consider(v *viewer, e *entity) {
	if e.pass == s.pass {
		return
	}
	e.pass = s.pass
	if earned := v.judge(e, absent, 0); earned != absent {
		s.entrants = append(s.entrants, sight{entity: e, level: earned})
	}
}

// merge adds to a sorted list, in place, from another.
func merge(sights, added []sight) []sight {
	old := len(sights)
	sights = append(sights, added...)
	for i, next := range slices.Backward(added) {
		at, _ := slices.BinarySearchFunc(sights[:old], next, compareSights)
		copy(sights[at+i+1:], sights[at:old])
		sights[at+i], old = next, at
	}
	return sights
}

// announce tells the player and the other plugins of a change of level.
func (s *state) announce(view *view, key string, had, has level) {
	sighting := Sighting{User: view.viewer.user, Table: view.layer.name, Key: key}
	switch {
	case has == visible:
		view.layer.show(key, sighting.User)
		Entered.Emit(s.world, sighting)
	case had == visible:
		view.layer.hide(key, sighting.User)
		Left.Emit(s.world, sighting)
	}
	s.hint(sighting, has)
}

func (s *state) closeView(view *view) {
	for _, sight := range view.sights {
		s.announce(view, sight.entity.key, sight.level, absent)
	}
	s.trimPages(view, 0)
}
