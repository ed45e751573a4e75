package motion

import (
	"math"
	"time"
)

const (
	// longestStep is the most time that is integrated at once. A longer tick is
	// cut into equal steps.
	longestStep = 50 * time.Millisecond
	// restSpeed is where a coasting body stops, as decay alone never reaches zero.
	restSpeed = 1e-3

	// These limits keep every sum and product finite.
	maxCoordinate = 1e9
	maxSpeed      = 1e6
	maxFactor     = 1e3
)

// physics moves bodies. It never changes, and all worlds of a kind share it.
type physics struct {
	config
	solids solids
	area   bounds
	// summit is a height that the ground never exceeds.
	summit float64
	// A tick is steps steps of dt seconds.
	steps int
	dt    float64
	// The blends are the share of the gap to the wanted velocity that one step
	// closes, and grip the share of velocity that friction leaves.
	groundBlend, airBlend, grip float64
}

func newPhysics(c config, tick time.Duration) *physics {
	steps := int((tick + longestStep - 1) / longestStep)
	dt := tick.Seconds() / float64(steps)
	return &physics{
		config: c, solids: newSolids(c.Boxes, c.BodyRadius, c.BodyHeight), area: c.area(), summit: c.Ground.summit(),
		steps: steps, dt: dt,
		groundBlend: 1 - math.Exp(-c.GroundBlend*dt),
		airBlend:    1 - math.Exp(-c.AirBlend*dt),
		grip:        math.Exp(-c.Friction * dt),
	}
}

// advance returns a body as it is one tick later.
func (p *physics) advance(b Body, d drive, in intents) Body {
	if b.Frozen {
		return b
	}
	b.VX, b.VY, b.VZ = b.VX+in.KickX, b.VY+in.KickY, b.VZ+in.KickZ
	if in.HasVY {
		b.VY = in.VY
	}
	d.jump = d.jump || in.Jump
	for range p.steps {
		p.step(&b, d)
		d.jump = false
	}
	if in.HasHeight {
		b.Y = in.Height
	}
	return b
}

func (p *physics) step(b *Body, d drive) {
	if d.aimed {
		b.Heading = wrap(d.heading)
	} else if d.turn != 0 {
		b.Heading = wrap(b.Heading + d.turn*p.TurnRate*p.dt)
	}
	p.accelerate(b, d)
	p.escape(b)
	if d.jump && !b.Airborne && !d.crouch {
		b.VY = max(b.VY, p.JumpSpeed)
	}
	if b.Airborne || b.VY > 0 {
		p.fly(b)
	}
	p.travel(b)
}

func (p *physics) accelerate(b *Body, d drive) {
	x, z := d.direction(b.Heading)
	speed, blend := p.WalkSpeed*b.Pace*p.gait(d), p.groundBlend
	if b.Airborne {
		blend = p.airBlend
	}
	b.VX = approach(b.VX, x*speed, blend)
	b.VZ = approach(b.VZ, z*speed, blend)
	coasting := x == 0 && z == 0
	if coasting && !b.Airborne {
		b.VX, b.VZ = b.VX*p.grip, b.VZ*p.grip
	}
	if (coasting || speed == 0) && b.VX*b.VX+b.VZ*b.VZ < restSpeed*restSpeed {
		b.VX, b.VZ = 0, 0
	}
}

// approach closes a share of the gap to a wanted velocity. It drops what is left
// of one that is too small to matter, which would otherwise shrink for ever.
func approach(velocity, wanted, share float64) float64 {
	const negligible = 1e-9
	if velocity += (wanted - velocity) * share; math.Abs(velocity) < negligible {
		return 0
	}
	return clamp(velocity, maxSpeed)
}

func (p *physics) gait(d drive) float64 {
	switch {
	case d.crouch:
		return p.CrouchFactor
	case d.sprint:
		return p.SprintFactor
	case d.forward < 0:
		return p.BackwardFactor
	default:
		return 1
	}
}

func clamp(value, limit float64) float64 { return min(max(value, -limit), limit) }

// wrap brings an angle into -π..π.
func wrap(radians float64) float64 {
	if math.Abs(radians) <= math.Pi {
		return radians
	}
	return math.Remainder(radians, 2*math.Pi)
}
