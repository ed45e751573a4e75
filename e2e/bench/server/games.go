//go:build linux

package main

import (
	"math"
	"strconv"
	"time"

	"github.com/gameserver/gameserver/framework"
)

// The games do what the classes of ../colyseus/server.mjs do.

const speed = 5

type config struct {
	// Precision is 0 for plain float32.
	Precision float64 `json:"precision"`
	Saved     bool    `json:"saved"`
	NPCs      int     `json:"npcs"`
	Size      float32 `json:"size"`
	Objects   int     `json:"objects"`
}

func newEntities[T any](w *framework.World, c config, audience framework.Audience, floats ...string) *framework.Table[T] {
	options := []framework.TableOption{audience, framework.Precision(c.Precision, floats...)}
	if c.Saved {
		options = append(options, framework.Saved)
	}
	return framework.NewTable[T](w, "entities", options...)
}

func game(name string, setup func(*framework.World, config)) framework.Plugin {
	return framework.Plugin{Name: name, Version: "1.0.0", Setup: func(w *framework.World) error {
		var c config
		if err := w.Config(&c); err != nil {
			return err
		}
		setup(w, c)
		return nil
	}}
}

// newRandom is the Colyseus server's generator, so that both lay out the same world.
func newRandom() func() float32 {
	seed := int64(1)
	return func() float32 {
		seed = seed * 48271 % math.MaxInt32
		return float32(float64(seed) / math.MaxInt32)
	}
}

type body struct {
	X  float32 `json:"x"`
	Y  float32 `json:"y"`
	Z  float32 `json:"z"`
	VX float32 `json:"vx" game:"private"`
	VZ float32 `json:"vz" game:"private"`
}

// steer takes the pointer as a direction, once the player has sent one.
func (b *body) steer(in framework.Input) {
	if x, z, _ := in.Pointer(); x != 0 || z != 0 {
		b.VX, b.VZ = float32(x*speed), float32(z*speed)
	}
}

var rooms = game("rooms", func(w *framework.World, c config) {
	bodies := newEntities[body](w, c, framework.Everyone, "x", "y", "z")
	inputs, random := framework.NewInputs(w), newRandom()
	w.OnJoin(func(p framework.Player) {
		bodies.SetOwned(p.User, p.User, body{X: random() * 100, Z: random() * 100, VX: speed})
	})
	w.OnLeave(func(p framework.Player) { bodies.Delete(p.User) })
	w.OnTick(func(tick time.Duration) {
		dt := float32(tick.Seconds())
		for user, b := range bodies.All() {
			b.steer(inputs.Of(user))
			b.X, b.Y, b.Z = b.X+b.VX*dt, b.Y+0.01, b.Z+b.VZ*dt
			bodies.Set(user, b)
		}
	})
})

var crowd = game("crowd", func(w *framework.World, c config) {
	bodies := newEntities[body](w, c, framework.Shown, "x", "y", "z")
	inputs, random := framework.NewInputs(w), newRandom()
	spawn := func() body {
		sin, cos := math.Sincos(float64(random()) * 2 * math.Pi)
		return body{X: random() * c.Size, Z: random() * c.Size, VX: float32(cos * speed), VZ: float32(sin * speed)}
	}
	w.OnStart(func() {
		for i := range c.NPCs {
			bodies.Set("n"+strconv.Itoa(i), spawn())
		}
	})
	w.OnJoin(func(p framework.Player) { bodies.SetOwned(p.User, p.User, spawn()) })
	w.OnLeave(func(p framework.Player) { bodies.Delete(p.User) })
	w.OnTick(func(tick time.Duration) {
		dt := float32(tick.Seconds())
		for key, b := range bodies.All() {
			b.steer(inputs.Of(key))
			b.VX, b.VZ = turnBack(b.X+b.VX*dt, c.Size, b.VX), turnBack(b.Z+b.VZ*dt, c.Size, b.VZ)
			b.X, b.Z = b.X+b.VX*dt, b.Z+b.VZ*dt
			bodies.Set(key, b)
		}
	})
})

// turnBack reverses a velocity if the position is outside 0..size.
func turnBack(position, size, velocity float32) float32 {
	if position < 0 || position > size {
		return -velocity
	}
	return velocity
}

type ball struct {
	X  float32 `json:"x"`
	Y  float32 `json:"y"`
	VX float32 `json:"vx"`
	VY float32 `json:"vy"`
}

var objects = game("objects", func(w *framework.World, c config) {
	const size = 400
	balls := newEntities[ball](w, c, framework.Everyone, "x", "y", "vx", "vy")
	w.OnStart(func() {
		random := newRandom()
		for i := range c.Objects {
			balls.Set("o"+strconv.Itoa(i), ball{X: random() * size, Y: random() * size, VX: 20 + random()*80, VY: 20 + random()*80})
		}
	})
	w.OnTick(func(tick time.Duration) {
		dt := float32(tick.Seconds())
		for key, b := range balls.All() {
			b.X, b.Y = b.X+b.VX*dt, b.Y+b.VY*dt
			b.VX, b.VY = turnBack(b.X, size, b.VX), turnBack(b.Y, size, b.VY)
			balls.Set(key, b)
		}
	})
})
