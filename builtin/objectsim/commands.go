package objectsim

import (
	"math"
	"strconv"

	"github.com/gameserver/gameserver/framework"
)

// Commands for players, plugins and the admin. A call for no user acts as the server.
const (
	// Register adds an object that the caller owns, or fails with "world_full"
	// or "player_full". In a full world it takes the place of the oldest object
	// that a leaver left, unless the config has those stay.
	Register framework.Command[Spawn, Result] = "objectsim.register"
	// Unregister removes an object, or fails with "not_found" or "not_owner".
	// The server may remove anyone's.
	Unregister framework.Command[Target, Result] = "objectsim.unregister"
)

// Spawn is the input of [Register]. What it leaves out is random, and a player
// must leave out everything.
type Spawn struct {
	X  *float64 `json:"x,omitempty"`
	Y  *float64 `json:"y,omitempty"`
	VX *float64 `json:"vx,omitempty"`
	VY *float64 `json:"vy,omitempty"`
}

// Target is the input of [Unregister].
type Target struct {
	// ID is by default that of the caller's newest object.
	ID *int64 `json:"id,omitempty"`
}

// Result names the object that a command added or removed.
type Result struct {
	ID int64 `json:"id"`
}

func (s *state) register(c framework.Call, in Spawn) (Result, error) {
	full := len(s.discs) >= s.config.MaxObjects
	switch {
	case c.By == framework.ByPlayer && in != Spawn{}:
		return Result{}, framework.Errorf("bad_input", "input: a player cannot choose an object's position or velocity")
	case full && len(s.spare) == 0:
		return Result{}, framework.Errorf("world_full", "the world holds at most %d objects", s.config.MaxObjects)
	case c.User != "" && len(s.owned[c.User]) >= *s.config.MaxPerPlayer:
		return Result{}, framework.Errorf("player_full", "a player owns at most %d objects", *s.config.MaxPerPlayer)
	}
	d, err := s.spawn(in)
	if err != nil {
		return Result{}, err
	}
	if full {
		s.delete(s.spare[0])
	}
	ids, _ := s.ids.Get(counterKey)
	d.id, d.owner = ids.Last+1, c.User
	d.key = strconv.FormatInt(d.id, 10)
	s.ids.Set(counterKey, counter{d.id})
	s.store(&d)
	s.discs, s.owned[d.owner] = append(s.discs, d), append(s.owned[d.owner], d.id)
	if s.isSpare(d) { // A plugin may call for a player in the tick of their leaving.
		s.spare = append(s.spare, d.id)
	}
	return Result{d.id}, nil
}

func (s *state) spawn(in Spawn) (disc, error) {
	c := &s.config
	d := disc{
		x: s.between(c.Radius, c.Width-c.Radius), y: s.between(c.Radius, c.Height-c.Radius),
		vx: s.randomVelocity(), vy: s.randomVelocity(),
	}
	for _, field := range []struct {
		name        string
		given, into *float64
		low, high   float64
	}{
		{"x", in.X, &d.x, c.Radius, c.Width - c.Radius},
		{"y", in.Y, &d.y, c.Radius, c.Height - c.Radius},
		{"vx", in.VX, &d.vx, -maxLength, maxLength},
		{"vy", in.VY, &d.vy, -maxLength, maxLength},
	} {
		if field.given == nil {
			continue
		}
		if *field.given < field.low || *field.given > field.high {
			return d, framework.Errorf("bad_input", "input.%s: must be from %g to %g", field.name, field.low, field.high)
		}
		*field.into = *field.given
	}
	return d, nil
}

func (s *state) between(low, high float64) float64 {
	return low + float64(s.world.Rand().Float64()*(high-low))
}

func (s *state) randomVelocity() float64 {
	return math.Copysign(s.between(s.config.MinSpeed, s.config.MaxSpeed), s.between(-1, 1))
}

func (s *state) unregister(c framework.Call, in Target) (Result, error) {
	if in.ID == nil {
		own := s.owned[c.User]
		if len(own) == 0 {
			return Result{}, framework.Errorf("not_found", "you own no object")
		}
		in.ID = new(own[len(own)-1])
	}
	i, found := s.find(*in.ID)
	if !found {
		return Result{}, framework.Errorf("not_found", "there is no object %d", *in.ID)
	}
	d := s.discs[i]
	if c.User != "" && c.User != d.owner {
		return Result{}, framework.Errorf("not_owner", "object %d is not yours", d.id)
	}
	s.delete(d.id)
	return Result{d.id}, nil
}
