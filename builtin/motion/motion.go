// Package motion gives each player a body that walks, sprints, jumps and
// collides, and lets other plugins move those bodies and add their own.
//
// +Y is up, and a body's position is that of its feet. At heading h, forward is
// (sin h, cos h) as (x, z).
package motion

import (
	"strings"
	"time"

	"github.com/gameserver/gameserver/framework"
)

// Plugin is the motion plugin. With no config, the ground is flat and empty and
// players start at the origin.
var Plugin = framework.Plugin{Name: "motion", Version: "1.0.0", Setup: setup}

// Bodies is the table of bodies, for [framework.Read]. A player's is keyed by
// and owned by their user id.
const Bodies = "motion.bodies"

// NPCPrefix starts the key of every body that is not a player's. A user whose
// id starts with it cannot join, so the two never meet.
const NPCPrefix = "npc:"

// Body is a row of [Bodies]. Players are sent its position and heading.
type Body struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
	// Heading is in radians, from -π to π. Turning right lowers it.
	Heading float64 `json:"heading"`
	// VX, VY and VZ are in units per second. What a wall stops is zero.
	VX float64 `json:"vx" game:"private"`
	VY float64 `json:"vy" game:"private"`
	VZ float64 `json:"vz" game:"private"`
	// Pace multiplies the configured walking speed. See [SetSpeed].
	Pace     float64 `json:"pace" game:"private"`
	Airborne bool    `json:"airborne" game:"private"`
	Frozen   bool    `json:"frozen" game:"private"`
}

// mark is a row that says all it has to by existing.
type mark struct{}

type plugin struct {
	world   *framework.World
	physics *physics
	inputs  *framework.Inputs
	bodies  *framework.Table[Body]
	// awake holds the bodies that may change with no input from a player. The
	// others are not stepped.
	awake *framework.Table[orders]
	// bodiless holds the members whose body was removed, so that a restore does
	// not give them another.
	bodiless *framework.Table[mark]
	level    *framework.Table[level]
}

func setup(w *framework.World) error {
	physics, err := framework.Shared(w, "physics", func() (*physics, error) {
		c, err := readConfig(w)
		if err != nil {
			return nil, err
		}
		return newPhysics(c, w.Dt()), nil
	})
	if err != nil {
		return err
	}
	const coarsestHeading = 0.01
	p := &plugin{
		world: w, physics: physics, inputs: framework.NewInputs(w),
		bodies: framework.NewTable[Body](w, "bodies", framework.Shown, framework.Saved,
			framework.Precision(physics.Precision, "x", "y", "z"),
			framework.Precision(min(physics.Precision, coarsestHeading), "heading")),
		awake:    framework.NewTable[orders](w, "awake", framework.Nobody, framework.Saved),
		bodiless: framework.NewTable[mark](w, "bodiless", framework.Nobody, framework.Saved),
		level:    framework.NewTable[level](w, "level", framework.Everyone),
	}
	w.OnStart(p.reconcile)
	w.OnRestore(p.reconcile)
	w.OnAdmit(admit)
	w.OnJoin(p.embody)
	w.OnLeave(func(player framework.Player) { p.forget(player.User) })
	w.OnTick(p.tick)
	p.handleCommands()
	return nil
}

func isNPC(key string) bool { return strings.HasPrefix(key, NPCPrefix) }

func admit(player framework.Player) error {
	if isNPC(player.User) {
		return framework.Errorf("forbidden", "user ids that start with %q are reserved for NPCs", NPCPrefix)
	}
	return nil
}

// embody gives a member a body, unless they have one or are meant to have none.
func (p *plugin) embody(player framework.Player) {
	if key := player.User; !isNPC(key) && !p.bodies.Has(key) && !p.bodiless.Has(key) {
		p.create(key, p.spawnPoint())
	}
}

func (p *plugin) spawnPoint() Point {
	switch spawns := p.physics.Spawns; len(spawns) {
	case 0:
		return Point{}
	case 1:
		return spawns[0]
	default:
		return spawns[p.world.Rand().IntN(len(spawns))]
	}
}

func (p *plugin) create(key string, at Point) Body {
	body, owner := Body{Heading: wrap(at.Heading), Pace: 1}, key
	if isNPC(key) {
		owner = ""
	}
	p.physics.place(&body, at.X, at.Y, at.Z)
	p.bodies.SetOwned(key, owner, body)
	p.bodiless.Delete(key)
	p.wakeIfUnsettled(key, body)
	return body
}

func (p *plugin) forget(user string) {
	if !isNPC(user) {
		p.bodies.Delete(user)
		p.awake.Delete(user)
		p.bodiless.Delete(user)
	}
}

func (p *plugin) wakeIfUnsettled(key string, body Body) {
	if !p.awake.Has(key) && p.physics.advance(body, drive{}, intents{}) != body {
		p.awake.Set(key, orders{})
	}
}

// reconcile fits the tables to the members and the config, as a save may have
// been made with others of both.
func (p *plugin) reconcile() {
	if shape := p.physics.level; shape.isDefault() {
		p.level.Delete(levelKey)
	} else {
		p.level.Set(levelKey, shape)
	}
	for key, body := range p.bodies.All() {
		if _, member := p.world.Player(key); member || isNPC(key) {
			p.wakeIfUnsettled(key, body)
		} else {
			p.forget(key)
		}
	}
	for user := range p.bodiless.All() {
		if _, member := p.world.Player(user); !member {
			p.forget(user)
		}
	}
	for player := range p.world.Players() {
		p.embody(player)
	}
}

func (p *plugin) tick(time.Duration) {
	for player := range p.world.Players() {
		input := driveOf(p.inputs.Of(player.User))
		if o, awake := p.awake.Get(player.User); (awake || input != drive{}) && !isNPC(player.User) {
			p.move(player.User, input, o, awake)
		}
	}
	for key, o := range p.awake.All() {
		if isNPC(key) {
			p.move(key, drive{}, o, true)
		}
	}
}

// move takes one body through the tick. It sleeps once a tick changes nothing.
func (p *plugin) move(key string, input drive, o orders, awake bool) {
	before, ok := p.bodies.Get(key)
	if !ok {
		return
	}
	if before.Frozen {
		if awake && o == (orders{}) {
			p.awake.Delete(key)
		}
		return
	}
	if o.Steering != (steering{}) {
		input = o.Steering.drive()
	}
	after := p.physics.advance(before, input, o.Intents)
	if after != before {
		p.bodies.Set(key, after)
	}
	switch left := (orders{Steering: o.Steering}); {
	case after == before && o == orders{}:
		p.awake.Delete(key)
	case !awake || left != o:
		p.awake.Set(key, left)
	}
}
