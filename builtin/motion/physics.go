package motion

import (
	"math"
	"time"
)

const (
	// stepRate is the least number of steps in a second. Every tick rate that
	// divides it takes the very same steps, and so gives the same movement.
	stepRate = 120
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
	space space
	// A tick is steps steps of dt seconds.
	steps int
	dt    float64
	// A body is on the ground with a direction, on it with none, or in the air.
	walking, braking, flying easing
}

func newPhysics(c config, tick time.Duration) *physics {
	rate := int(math.Round(1 / tick.Seconds()))
	steps := (stepRate + rate - 1) / rate
	dt := 1 / float64(rate*steps)
	return &physics{
		config: c, space: newSpace(&c), steps: steps, dt: dt,
		walking: newEasing(c.GroundBlend, dt),
		braking: newEasing(c.GroundBlend+c.Friction, dt),
		flying:  newEasing(c.AirBlend, dt),
	}
}

// easing is one step of a velocity that nears a wanted one exponentially, solved
// exactly. Of the gap between the two, the share left remains after the step, and
// gap × lag is the distance that it adds.
type easing struct{ dt, left, lag float64 }

func newEasing(rate, dt float64) easing {
	if rate*dt == 0 {
		return easing{dt, 1, dt}
	}
	return easing{dt, math.Exp(-rate * dt), -math.Expm1(-rate*dt) / rate}
}

// apply gives the velocity after the step and the distance covered. It drops a
// velocity that is too small to matter, which would otherwise shrink for ever.
func (e *easing) apply(velocity, wanted float64) (after, distance float64) {
	const negligible = 1e-9
	gap := velocity - wanted
	if after = wanted + gap*e.left; math.Abs(after) < negligible {
		after = 0
	}
	return after, wanted*e.dt + gap*e.lag
}

// place puts a body at rest at the free position nearest to a point.
func (p *physics) place(b *Body, x, y, z float64) {
	at := p.space.nearestFree(vec{x, y, z})
	b.X, b.Y, b.Z = at[axisX], at[axisY], at[axisZ]
	b.VX, b.VY, b.VZ = 0, 0, 0
	_, supported := p.space.floor(&at, 0)
	b.Airborne = !supported
}

// advance returns a body as it is one tick later. It reads only its arguments
// and the config.
func (p *physics) advance(b Body, d drive, in intents) Body {
	if b.Frozen {
		return b
	}
	b.VX, b.VY, b.VZ = clamp(b.VX+in.KickX, maxSpeed), clamp(b.VY+in.KickY, maxSpeed), clamp(b.VZ+in.KickZ, maxSpeed)
	if in.HasVY {
		b.VY = in.VY
	}
	if in.HasHeight {
		b.Y = in.Height
	}
	if (d.jump || in.Jump) && !b.Airborne && !d.crouch {
		b.VY = max(b.VY, p.JumpSpeed)
	}
	turn := d.turn * p.TurnRate * p.dt
	if d.aimed {
		b.Heading, turn = wrap(d.heading), 0
	}
	speed := min(p.WalkSpeed*b.Pace*p.gait(&d), maxSpeed)

	// One search of the level serves all the steps.
	var room [nearbyBoxes]node
	radius := max(math.Abs(b.VX), math.Abs(b.VZ), speed) * p.dt * float64(p.steps)
	at := p.space.confine(vec{b.X, b.Y, b.Z})
	near := p.space.around(&at, radius, room[:0])
	if near.blocked(&at) {
		at = p.space.nearestFree(at)
		near = p.space.around(&at, radius, room[:0])
	}

	// The direction is that of the middle of a step.
	x, z := d.direction(b.Heading + turn/2)
	for step := range p.steps {
		if step > 0 && turn != 0 {
			x, z = d.direction(b.Heading + turn/2)
		}
		b.Heading = wrap(b.Heading + turn)
		if in.HasHeight {
			_, supported := near.floor(&at, 0)
			b.Airborne = !supported
			p.travel(&b, &at, &near, x, z, speed)
			continue
		}
		if b.Airborne || b.VY > 0 {
			p.fly(&b, &at, &near)
		}
		p.travel(&b, &at, &near, x, z, speed)
		p.settle(&b, &at, &near)
	}
	b.X, b.Y, b.Z = at[axisX], at[axisY], at[axisZ]
	return b
}

// fly moves a body along its parabola, as far as a ceiling or a floor.
func (p *physics) fly(b *Body, at *vec, near *space) {
	before := b.VY
	b.VY = clamp(before+p.Gravity*p.dt, maxSpeed)
	lift := (before + b.VY) / 2 * p.dt
	wanted := min(at[axisY]+lift, maxCoordinate)
	// An arc that only just reaches a face hits it, whichever way it is rounded.
	if lift > 0 {
		if ceiling := near.sweep(at, axisY, wanted+skin); ceiling < wanted+skin {
			wanted, b.VY = ceiling, 0
		}
	} else if floor, found := near.floor(at, -lift); found {
		at[axisY], b.VY, b.Airborne = floor, 0, false
		return
	}
	at[axisY], b.Airborne = wanted, true
}

// travel speeds a body up in a direction, and moves it along x and then z, so
// that it slides along walls.
func (p *physics) travel(b *Body, at *vec, near *space, x, z, speed float64) {
	coasting, ease := x == 0 && z == 0, &p.walking
	if b.Airborne {
		ease = &p.flying
	} else if coasting {
		ease = &p.braking
	}
	vx, alongX := ease.apply(b.VX, x*speed)
	vz, alongZ := ease.apply(b.VZ, z*speed)
	if (coasting || speed == 0) && vx*vx+vz*vz < restSpeed*restSpeed {
		vx, vz = 0, 0
	}
	if alongX != 0 && !near.walk(at, axisX, alongX, p.reach(b)) {
		vx = 0
	}
	if alongZ != 0 && !near.walk(at, axisZ, alongZ, p.reach(b)) {
		vz = 0
	}
	b.VX, b.VZ = vx, vz
}

// settle sets a body that is not rising on what is under it, or lets it fall.
func (p *physics) settle(b *Body, at *vec, near *space) {
	if b.VY > 0 {
		return
	}
	if floor, found := near.floor(at, p.reach(b)); found {
		at[axisY], b.VY, b.Airborne = floor, 0, false
	} else if !b.Airborne {
		b.VY, b.Airborne = 0, true
	}
}

// reach is the highest ledge that the body steps up or down.
func (p *physics) reach(b *Body) float64 {
	if b.Airborne {
		return 0
	}
	return p.StepHeight
}

func (p *physics) gait(d *drive) float64 {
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
