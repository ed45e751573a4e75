//go:build unix

package cluster

import (
	"math"
	"testing"

	"github.com/gameserver/gameserver/builtin/motion/physics"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/transports/client"
)

func TestPredictionOfAChildsBodyOutlivesItsNode(t *testing.T) {
	r := startRig(t, shortLease, "kinds: {field: {plugins: [{name: motion, process: true}, {name: save}]}}")
	world := r.join("field", "main", "ann")
	me, selves := client.PredictMotion(world), client.NewTable[physics.Self](world, "motion.self")
	walkAndRest := func() {
		t.Helper()
		from, _ := selves.Get("ann")
		testkit.OK(t, world.SetInput(client.Input{Held: []string{"moveForward"}}))
		testkit.Eventually(t, "she is drawn ahead of the server, which follows", func() bool {
			drawn, _ := me.Get()
			server, _ := selves.Get("ann")
			return server.Seq > 0 && server.Z > from.Z+1 && drawn.Z > server.Z
		})
		testkit.OK(t, world.SetInput(client.Input{}))
		testkit.Eventually(t, "she is drawn where the server has her at rest", func() bool {
			drawn, ok := me.Get()
			server, _ := selves.Get("ann")
			return ok && server.VZ == 0 && math.Abs(drawn.Z-server.Z) < 1e-3
		})
	}
	walkAndRest()
	epoch := world.Status().Epoch
	r.owner("field/main").Kill()
	testkit.Eventually(t, "another node has the world", func() bool { return world.Status().Epoch != epoch })
	walkAndRest()
}
