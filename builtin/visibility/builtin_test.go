package visibility_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/builtin/objectsim"
	"github.com/gameserver/gameserver/builtin/visibility"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

func TestWithMotionAndObjectsim(t *testing.T) {
	const objects = "objectsim.objects"
	config := object{"tables": []object{{"name": bodies}, {"name": objects, "swap_yz": true}}}
	w := worldtest.Config{PluginConfigs: object{"visibility": config}}.New(t, motion.Plugin, objectsim.Plugin, visibility.Plugin)
	s := &scene{World: w, t: t}
	ann, bob := s.Join("ann"), s.Join("bob")
	s.expect(bob, bodies, "ann", "bob")
	s.do("objectsim.register", object{"x": 600, "y": 400, "vx": 0, "vy": 0})
	s.do("motion.teleport", object{"key": "bob", "x": 600, "y": 0, "z": 350})
	for _, interrupt := range []func(){s.Crash, s.restart} {
		interrupt()
		s.Tick(1)
		s.expect(ann, bodies, "ann")
		s.expect(ann, objects)
		s.expect(bob, objects, "1")
	}
}

func TestComingAndGoingAllocatesNothing(t *testing.T) {
	ferry := framework.Plugin{Name: "motion", Setup: func(w *framework.World) error {
		table := framework.NewTable[body](w, bodies, framework.Shown)
		var keys []string
		for i := range 50 {
			keys = append(keys, fmt.Sprint("e", i))
		}
		w.OnTick(func(time.Duration) {
			for i, key := range keys {
				table.Set(key, body{X: float64(w.Tick() * uint64(i) % 4 * 150)})
			}
		})
		return nil
	}}
	w := worldtest.New(t, ferry, visibility.Plugin)
	p := w.Join("e0")
	w.Tick(40)
	if allocations := testing.AllocsPerRun(20, func() { w.Tick(4) }); allocations != 0 {
		t.Errorf("four ticks allocate %g times", allocations)
	}
	before := keysOf(p, bodies)
	if w.Tick(1); slices.Equal(before, keysOf(p, bodies)) {
		t.Error("the view stands still, so nothing was measured")
	}
}
