package demo

import (
	"fmt"
	"math"
	"time"

	"github.com/gameserver/gameserver/builtin/dialogue"
	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/builtin/objectsim"
	"github.com/gameserver/gameserver/framework"
)

const (
	keeper     = motion.NPCPrefix + "keeper"
	flockSize  = 10
	firstBalls = 3
	// pastureRadius is about the view radius, so sheep come and go at the edge of a newcomer's view.
	pastureRadius = 21
	// tossBeat is the game event in keeper.patterc at which the keeper throws the player.
	tossBeat  = "toss"
	tossSpeed = 19
)

// settings is both the plugin's config and a row that tells the page what to draw.
type settings struct {
	ViewRadius float64 `json:"view_radius"`
}

// island is the demo's own plugin: it places the keeper and herds the sheep.
type island struct {
	world  *framework.World
	bodies *framework.Reader[motion.Body]
	whims  *framework.Timer[struct{}]
}

func setUpIsland(w *framework.World) error {
	var config settings
	if err := w.Config(&config); err != nil {
		return err
	}
	published := framework.NewTable[settings](w, "settings", framework.Saved)
	i := &island{world: w, bodies: framework.Read[motion.Body](w, motion.Bodies)}
	i.whims = framework.NewTimer(w, "whim", func(sheep string, _ struct{}) { i.wander(sheep) })

	w.OnStart(i.populate)
	w.OnReady(func() {
		published.Set("settings", config)
		// The page joins this world by name, and a client that asks for a match should meet its players.
		if w.Name() == "main" {
			w.SetListing(framework.Listing{})
		}
	})
	rememberPlaces(w, i.bodies)
	dialogue.Signaled.On(w, func(event dialogue.GameEvent) {
		if event.ID == tossBeat {
			motion.Push.Send(w, motion.Impulse{Key: event.User, Y: tossSpeed})
		}
	})
	return nil
}

func (i *island) populate() {
	motion.Spawn.Send(i.world, motion.Arrival{Key: keeper, At: &motion.Point{X: -7, Z: 6, Heading: 2.6}})
	for n := range flockSize {
		sheep := fmt.Sprint(motion.NPCPrefix, "sheep-", n+1)
		x, z := math.Sincos(2 * math.Pi * float64(n) / flockSize)
		motion.Spawn.Send(i.world, motion.Arrival{Key: sheep, At: &motion.Point{X: x * pastureRadius, Z: z * pastureRadius}})
		i.whims.After(sheep, time.Duration(n+1)*100*time.Millisecond, struct{}{})
	}
	for range firstBalls {
		objectsim.Register.Send(i.world, objectsim.Spawn{})
	}
}

// wander lets a sheep graze, or sends it towards a random spot in the pasture.
func (i *island) wander(sheep string) {
	chance := i.world.Rand()
	i.whims.After(sheep, time.Duration(1500+chance.IntN(2500))*time.Millisecond, struct{}{})
	body, ok := i.bodies.Get(sheep)
	if !ok {
		return
	}
	course := motion.Course{Key: sheep, Jump: chance.IntN(8) == 0}
	if chance.IntN(4) > 0 {
		x, z := math.Sincos(math.Atan2(body.X, body.Z) + chance.NormFloat64()/2)
		distance := pastureRadius * (0.55 + 0.6*chance.Float64())
		x, z = math.Sincos(math.Atan2(x*distance-body.X, z*distance-body.Z))
		course.X, course.Z = x/2, z/2
	}
	motion.Steer.Send(i.world, course)
}
