// Package motion gives each player a body that walks, sprints, jumps and
// collides, and lets other plugins move those bodies and add their own. A level
// may be a Tiled map, which other plugins ask about through [ReadScene].
//
// +Y is up, and a body's position is that of its feet. At heading h, forward is
// (sin h, cos h) as (x, z).
package motion

import (
	"strings"
	"time"

	"github.com/gameserver/gameserver/builtin/motion/level"
	"github.com/gameserver/gameserver/builtin/motion/physics"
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
type Body = physics.Body

// rulesKey is the one row of motion.rules.
const rulesKey = "rules"

// mark is a row that says all it has to by existing.
type mark struct{}

type plugin struct {
	world  *framework.World
	stage  *stage
	guide  *guide
	areas  areaWatch
	inputs *framework.Inputs
	bodies *framework.Table[Body]
	// awake holds the bodies that may change with no input from a player. The
	// others are not stepped.
	awake *framework.Table[physics.Orders]
	// bodiless holds the members whose body was removed, so that a restore does
	// not give them another.
	bodiless *framework.Table[mark]
	// selves and rules stay empty until a player sends steps.
	selves *framework.Table[physics.Self]
	rules  *framework.Table[physics.Rules]
}

func setup(w *framework.World) error {
	kind, err := framework.Shared(w, "catalog", func() (*catalog, error) { return loadCatalog(w) })
	if err != nil {
		return err
	}
	const coarsestHeading = 0.01
	p := &plugin{
		world: w, inputs: framework.NewInputs(w),
		bodies: framework.NewTable[Body](w, "bodies", framework.Shown, framework.Saved,
			framework.Precision(kind.config.Precision, "x", "y", "z"),
			framework.Precision(min(kind.config.Precision, coarsestHeading), "heading")),
		awake:    framework.NewTable[physics.Orders](w, "awake", framework.Nobody, framework.Saved),
		bodiless: framework.NewTable[mark](w, "bodiless", framework.Nobody, framework.Saved),
		stage:    newStage(w, kind),
		areas:    newAreaWatch(w),
		selves:   framework.NewTable[physics.Self](w, "self", framework.OwnerOnly),
		rules:    framework.NewTable[physics.Rules](w, "rules", framework.Everyone),
	}
	framework.OfferPositions(w, Bodies)
	p.guide = newGuide(p)
	w.OnStart(p.reconcile)
	w.OnRestore(p.reconcile)
	w.OnAdmit(p.admit)
	w.OnJoin(p.embody)
	w.OnLeave(func(player framework.Player) { p.forget(player.User) })
	w.OnTick(p.tick)
	p.handleCommands()
	return nil
}

func isNPC(key string) bool { return strings.HasPrefix(key, NPCPrefix) }

func (p *plugin) admit(player framework.Player) error {
	if isNPC(player.User) {
		return framework.Errorf("forbidden", "user ids that start with %q are reserved for NPCs", NPCPrefix)
	}
	return p.stage.refusal()
}

// embody gives a member a body, unless they have one or are meant to have none.
func (p *plugin) embody(player framework.Player) {
	if key := player.User; p.stage.refusal() == nil && !isNPC(key) && !p.bodies.Has(key) && !p.bodiless.Has(key) {
		p.create(key, p.spawnPoint(""))
	}
}

// spawnPoint is one of the level's of a name, or of any if that is empty, or else the origin.
func (p *plugin) spawnPoint(name string) Point {
	var chosen level.Spawn
	if spawns := p.stage.standing().spawnsNamed(name); len(spawns) == 1 {
		chosen = spawns[0]
	} else if len(spawns) > 1 {
		chosen = spawns[p.world.Rand().IntN(len(spawns))]
	}
	return Point{chosen.At.X, chosen.At.Y, chosen.At.Z, chosen.Heading}
}

func (p *plugin) create(key string, at Point) Body {
	body, owner := Body{Heading: physics.Wrap(at.Heading), Pace: 1}, key
	if isNPC(key) {
		owner = ""
	}
	p.stage.physics().Place(&body, at.X, at.Y, at.Z)
	p.bodies.SetOwned(key, owner, body)
	p.bodiless.Delete(key)
	p.wakeIfUnsettled(key, body)
	p.notice(key, body)
	return body
}

func (p *plugin) forget(user string) {
	if !isNPC(user) {
		p.destroy(user)
		p.guide.dismissFollowers(user) // No row keeps the id of a user who has gone.
		p.bodiless.Delete(user)
	}
}

// destroy deletes a body with all that is kept about it.
func (p *plugin) destroy(key string) {
	p.bodies.Delete(key)
	p.awake.Delete(key)
	p.selves.Delete(key)
	p.guide.routes.Delete(key)
	p.areas.update(key, nil)
}

func (p *plugin) wakeIfUnsettled(key string, body Body) {
	if !p.awake.Has(key) && p.stage.refusal() == nil && p.stage.physics().Advance(body, physics.Drive{}, physics.Intents{}) != body {
		p.awake.Set(key, physics.Orders{})
	}
}

// reconcile fits the tables to the members and the config, as a save may have
// been made with others of both.
func (p *plugin) reconcile() {
	p.stage.publish()
	p.rules.Update(rulesKey, func(rules *physics.Rules) { *rules = p.stage.physics().Rules })
	for key, body := range p.bodies.All() {
		if _, member := p.world.Player(key); member || isNPC(key) {
			p.wakeIfUnsettled(key, body)
			p.updateSelf(key)
			p.notice(key, body)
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
	if p.stage.refusal() != nil {
		return
	}
	p.guide.tick()
	for player := range p.world.Players() {
		if !isNPC(player.User) {
			p.movePlayer(player.User)
		}
	}
	for key, o := range p.awake.All() {
		if isNPC(key) {
			p.move(key, physics.Drive{}, o, true)
		}
	}
}

// movePlayer takes a player's body through a tick for each of their steps. An
// override's height holds for them all.
func (p *plugin) movePlayer(user string) {
	var hover physics.Hover
	for in := range p.inputs.Steps(user) {
		input := physics.DriveOf(in)
		o, awake := p.awake.Get(user)
		if hover.Keep(&o.Intents); awake || input != (physics.Drive{}) {
			p.move(user, input, o, awake)
		}
		if seq, isStep := in.Seq(); isStep {
			p.acknowledge(user, seq, hover)
		} else if p.selves.Len() > 0 {
			p.selves.Update(user, func(self *physics.Self) { self.Hover = hover })
		}
	}
	p.updateSelf(user)
}

// move takes one body through a tick. It sleeps once a tick changes nothing.
func (p *plugin) move(key string, input physics.Drive, o physics.Orders, awake bool) {
	before, ok := p.bodies.Get(key)
	if !ok {
		return
	}
	if before.Frozen {
		if awake && o == (physics.Orders{}) {
			p.awake.Delete(key)
		}
		return
	}
	after, left := p.stage.physics().Obey(before, o, input)
	if after != before {
		p.bodies.Set(key, after)
		p.notice(key, after)
	}
	switch {
	case after == before && o == physics.Orders{}:
		p.awake.Delete(key)
	case !awake || left != o:
		p.awake.Set(key, left)
	}
}
