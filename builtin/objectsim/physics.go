package objectsim

import (
	"math"
	"slices"
)

// Products in this file are wrapped in float64(), which stops a processor from
// fusing them with a sum: a world must replay the same everywhere.

type disc struct {
	x, y, vx, vy float64
	id           int64
	key, owner   string
}

// physics moves discs of equal size and mass.
type physics struct {
	width, height, radius, restitution float64

	grid grid
	near []int32
}

// step moves every disc, and then resolves each overlapping pair once, in order of id.
func (p *physics) step(discs []disc, dt float64) {
	if len(discs) == 0 {
		return
	}
	for i := range discs {
		d := &discs[i]
		d.x, d.vx = p.bounce(d.x+float64(d.vx*dt), d.vx, p.width)
		d.y, d.vy = p.bounce(d.y+float64(d.vy*dt), d.vy, p.height)
	}
	// Half as much again as touching, for pairs that other collisions push together.
	p.grid.fill(discs, p.width, p.height, 3*p.radius)
	for i := range discs {
		p.near = p.grid.appendLaterNeighbours(p.near[:0], discs, i)
		slices.Sort(p.near)
		for _, j := range p.near {
			p.collide(&discs[i], &discs[j])
		}
	}
}

// bounce keeps one axis on the board. The overshoot is lost.
func (p *physics) bounce(at, velocity, size float64) (newAt, newVelocity float64) {
	switch {
	case at < p.radius:
		return p.radius, math.Abs(velocity) * p.restitution
	case at > size-p.radius:
		return size - p.radius, -math.Abs(velocity) * p.restitution
	default:
		return at, velocity
	}
}

func (p *physics) collide(a, b *disc) {
	distance := math.Sqrt(squaredDistance(a, b))
	if distance >= 2*p.radius {
		return
	}
	// The normal points from a to b. Discs at one point part along x.
	nx, ny := 1.0, 0.0
	if distance > 0 {
		nx, ny = (b.x-a.x)/distance, (b.y-a.y)/distance
	}
	push := p.radius - distance/2
	p.shift(a, float64(-nx*push), float64(-ny*push))
	p.shift(b, float64(nx*push), float64(ny*push))

	if closing := float64((a.vx-b.vx)*nx) + float64((a.vy-b.vy)*ny); closing > 0 {
		impulse := closing * (1 + p.restitution) / 2
		ix, iy := float64(impulse*nx), float64(impulse*ny)
		a.vx, a.vy, b.vx, b.vy = a.vx-ix, a.vy-iy, b.vx+ix, b.vy+iy
	}
}

func (p *physics) shift(d *disc, dx, dy float64) {
	d.x = max(p.radius, min(d.x+dx, p.width-p.radius))
	d.y = max(p.radius, min(d.y+dy, p.height-p.radius))
}

func squaredDistance(a, b *disc) float64 {
	dx, dy := b.x-a.x, b.y-a.y
	return float64(dx*dx) + float64(dy*dy)
}
