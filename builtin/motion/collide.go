package motion

import "math"

const (
	// clearance is how far outside a box a body that was in it is put.
	clearance = 0.001
	// slack keeps rounding from making a ledge of exactly the step height a wall.
	slack = 1e-9
)

// reach is the highest ledge that the body steps up or down.
func (p *physics) reach(b *Body) float64 {
	if b.Airborne {
		return 0
	}
	return p.StepHeight + slack
}

// place puts a body at rest at the nearest position within the bounds and not
// under the ground.
func (p *physics) place(b *Body, x, y, z float64) {
	b.X, b.Z = p.area.nearest(x, z)
	b.Y = max(y, p.Ground.heightAt(b.X, b.Z))
	b.VX, b.VY, b.VZ = 0, 0, 0
	b.Airborne = b.Y > p.floor(b, b.Y-slack, b.Y+slack)+slack
}

// floor is the higher of the ground under a body and the box tops from low to high.
func (p *physics) floor(b *Body, low, high float64) float64 {
	floor := p.Ground.heightAt(b.X, b.Z)
	for box := range p.solids.overlapping(region{vec{b.X, low - slack, b.Z}, vec{b.X, high, b.Z}}) {
		if top := box.hi[axisY]; top <= high {
			floor = max(floor, top)
		}
	}
	return floor
}

// obstacles is the region that overlaps the boxes which a body at a position is
// inside and cannot step onto. Its y range is inside out, which asks for both.
func obstacles(at vec, reach float64) region {
	r := region{at, at}
	r.lo[axisY] += reach
	return r
}

func (b *Body) position() vec { return vec{b.X, b.Y, b.Z} }

// escape takes a body out of a box by the nearest side or top that leads into
// the open. With none it climbs, so it cannot go back and forth between boxes.
func (p *physics) escape(b *Body) {
	from, reach := b.position(), p.reach(b)
	box, inside := p.solids.first(obstacles(from, reach))
	if !inside {
		return
	}
	exits := [...]vec{
		{b.X, box.hi[axisY], b.Z},
		{box.lo[axisX] - clearance, b.Y, b.Z}, {box.hi[axisX] + clearance, b.Y, b.Z},
		{b.X, b.Y, box.lo[axisZ] - clearance}, {b.X, b.Y, box.hi[axisZ] + clearance},
	}
	best, shortest := exits[0], math.Inf(1)
	for _, exit := range exits {
		distance := math.Abs(exit[axisX]-b.X) + math.Abs(exit[axisY]-b.Y) + math.Abs(exit[axisZ]-b.Z)
		if distance >= shortest || !p.area.contains(exit[axisX], exit[axisZ]) {
			continue
		}
		exit[axisY] = max(exit[axisY], p.Ground.heightAt(exit[axisX], exit[axisZ]))
		if _, blocked := p.solids.first(obstacles(exit, 0)); !blocked {
			best, shortest = exit, distance
		}
	}
	b.X, b.Y, b.Z = best[axisX], best[axisY], best[axisZ]
}

// sweep is how far along an axis a body gets on its way to a coordinate. It
// looks at the whole way, so no speed carries a body through a box.
func (p *physics) sweep(b *Body, axis int, to, reach float64) float64 {
	way := obstacles(b.position(), reach)
	from := way.hi[axis]
	way.lo[axis], way.hi[axis] = min(from, to), max(from, to)
	if axis != axisY {
		// Rising ground may lift the body to boxes that are now above it.
		way.hi[axisY] = max(b.Y, p.summit)
	}
	for box := range p.solids.overlapping(way) {
		face := b.position()
		face[axis] = min(max(from, box.lo[axis]), box.hi[axis])
		if axis != axisY && !p.meets(face, box) {
			continue
		}
		if box.lo[axis] >= from {
			to = min(to, face[axis])
		} else if box.hi[axis] <= from {
			to = max(to, face[axis])
		}
	}
	return to
}

// meets reports whether a body that arrives at a box's side, lifted by the
// ground there, is level with it.
func (p *physics) meets(at vec, box *region) bool {
	y := max(at[axisY], p.Ground.heightAt(at[axisX], at[axisZ]))
	return box.lo[axisY] < y && y < box.hi[axisY]
}

// fly moves a body up or down, as far as a ceiling or a floor.
func (p *physics) fly(b *Body) {
	b.VY = clamp(b.VY+p.Gravity*p.dt, maxSpeed)
	wanted := b.Y + b.VY*p.dt
	b.Y = max(p.sweep(b, axisY, min(wanted, maxCoordinate), 0), p.Ground.heightAt(b.X, b.Z))
	b.Airborne = b.Y <= wanted
	if b.Y != wanted {
		b.VY = 0
	}
}

// travel moves a body along x and then z, so that it slides along walls, and
// sets it on what is then under it.
func (p *physics) travel(b *Body) {
	before, reach := *b, p.reach(b)
	wantedX, wantedZ := b.X+b.VX*p.dt, b.Z+b.VZ*p.dt
	x, z := p.area.nearest(wantedX, wantedZ)
	if b.X = p.sweep(b, axisX, x, reach); b.X != wantedX {
		b.VX = 0
	}
	if b.Z = p.sweep(b, axisZ, z, reach); b.Z != wantedZ {
		b.VZ = 0
	}
	p.settle(b)
	if b.Y == before.Y {
		return
	}
	if _, cramped := p.solids.first(obstacles(b.position(), 0)); cramped && p.area.contains(before.X, before.Z) {
		// The ledge or slope leaves no headroom.
		*b = before
		b.VX, b.VZ = 0, 0
		p.settle(b)
	}
}

func (p *physics) settle(b *Body) {
	reach := p.reach(b)
	switch floor := p.floor(b, b.Y-reach, b.Y+reach); {
	case b.Airborne && b.VY > 0:
		b.Y = max(b.Y, floor)
	case floor >= b.Y-reach:
		b.Y, b.VY, b.Airborne = floor, 0, false
	case !b.Airborne:
		b.VY, b.Airborne = 0, true
	}
}
