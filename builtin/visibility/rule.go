package visibility

import "math"

type point struct{ x, y, z float64 }

// squaredDistance rounds each product, so that no processor fuses them and all agree.
func (p point) squaredDistance(q point) float64 {
	dx, dy, dz := p.x-q.x, p.y-q.y, p.z-q.z
	return float64(dx*dx) + float64(dy*dy) + float64(dz*dz)
}

func (p point) distance(q point) float64 {
	if squared := p.squaredDistance(q); squared <= math.MaxFloat64 {
		return math.Sqrt(squared)
	}
	return math.Hypot(math.Hypot(p.x-q.x, p.y-q.y), p.z-q.z)
}

// An eye is a body or a camera, as it is in one refresh.
type eye struct {
	at              point
	radius, preload float64
	streams         bool
}

// A level is how much of a row a player has.
type level uint8

const (
	absent level = iota
	// lingering is out of range, but within the unload grace.
	lingering
	preloaded
	visible
)

// A rule is an [Override] with the config filled in.
type rule struct {
	// least is the level that it has at any distance.
	least                     level
	radius, nearest, farthest float64
	preload                   *float64
}

func (c *config) ruleFor(o Override) *rule {
	r := &rule{radius: o.Radius, nearest: valueOr(o.MinDistance, c.MinDistance), preload: o.Preload}
	r.farthest = max(r.nearest, valueOr(o.MaxDistance, valueOr(c.MaxDistance, math.Inf(1)))) + r.radius
	switch {
	case o.AlwaysVisible:
		r.least = visible
	case o.AlwaysLoaded && c.Streaming != nil:
		r.least = preloaded
	}
	return r
}

// extraReach bounds how much further away than a plain row it matters.
func (r *rule) extraReach() float64 {
	if r.least != absent {
		return math.Inf(1)
	}
	return r.radius + valueOr(r.preload, 0)
}

// within reports whether a distance is in a ring whose edges both give way by slack.
func (r *rule) within(distance, reach, slack float64) bool {
	return distance <= reach+r.radius+slack && distance <= r.farthest+slack && distance >= r.nearest-slack
}

// safeZone is a shortcut for judge: what is visible under the rule stays so
// below a squared distance from a centre. It errs inwards.
func (v *viewer) safeZone(r *rule, margin float64) (centre point, squared float64) {
	if len(v.eyes) == 0 || r.nearest > margin {
		return centre, 0
	}
	reach := (min(v.eyes[0].radius, r.farthest) + margin) * (1 - 1e-9)
	return v.eyes[0].at, reach * reach
}

// judge gives the level that an entity has earned: never lingering. A level
// that it already had is kept for a margin more.
func (v *viewer) judge(e *entity, had level, margin float64) level {
	switch {
	case e.bucket == nil:
		return absent
	case e.rule.least == visible || e.owner == v.user:
		return visible
	}
	var viewSlack, preloadSlack float64
	if had == visible {
		viewSlack = margin
	}
	if had >= preloaded {
		preloadSlack = margin
	}
	earned := e.rule.least
	for i := range v.eyes {
		eye := &v.eyes[i]
		distance := eye.at.distance(e.at)
		if e.rule.within(distance, eye.radius, viewSlack) {
			return visible
		}
		if eye.streams && e.rule.within(distance, eye.radius+valueOr(e.rule.preload, eye.preload), preloadSlack) {
			earned = preloaded
		}
	}
	return earned
}
