package demo

import (
	"time"

	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/framework"
)

// placeTicks is how often places are noted. A body is gone by the time OnLeave runs.
const placeTicks = 10

// rememberPlaces puts a returning player back where they stood.
func rememberPlaces(w *framework.World, bodies *framework.Reader[motion.Body]) {
	places := framework.NewTable[motion.Point](w, "places", framework.Profile, framework.Nobody)
	w.OnJoin(func(p framework.Player) {
		if at, ok := places.Get(p.User); ok {
			motion.Teleport.Send(w, motion.Destination{Key: p.User, X: at.X, Y: at.Y, Z: at.Z, Heading: &at.Heading})
		}
	})
	w.OnTick(func(time.Duration) {
		if w.Tick()%placeTicks != 0 {
			return
		}
		for p := range w.Players() {
			if body, ok := bodies.Get(p.User); ok {
				places.SetOwned(p.User, p.User, motion.Point{X: body.X, Y: body.Y, Z: body.Z, Heading: body.Heading})
			}
		}
	})
}
