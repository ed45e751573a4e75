package motion_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/builtin/motion"
)

// crowd has bodies that run in circles, or stand, among a lattice of boxes.
func crowd(t testing.TB, bodies, boxes int, moving bool) scene {
	side := int(math.Sqrt(float64(boxes)))
	lattice := make([]string, boxes)
	for i := range lattice {
		lattice[i] = fmt.Sprintf(`{"x": %d, "z": %d}`, i%side*10, i/side*10)
	}
	s := start(t, configured(`{"boxes": [`+strings.Join(lattice, ",")+`]}`))
	for i := range bodies {
		key, to := fmt.Sprint(i), motion.Point{X: float64(i%10*10 + 2), Z: float64(i/10%10*10 + 1)}
		if moving {
			s.Join(key).Hold("moveForward", "turnLeft")
			do(s, motion.Teleport, motion.Destination{Key: key, X: to.X, Z: to.Z})
		} else {
			do(s, motion.Spawn, motion.Arrival{Key: motion.NPCPrefix + key, At: &to})
		}
	}
	s.Tick(5)
	return s
}

func TestAllocationsDoNotGrowWithBodies(t *testing.T) {
	perTick := func(bodies int) float64 {
		s := crowd(t, bodies, 100, true)
		return testing.AllocsPerRun(20, func() { s.Tick(1) })
	}
	if few, many := perTick(2), perTick(200); many > few {
		t.Errorf("a tick allocates %v times with 2 bodies, and %v with 200", few, many)
	}
}

// BenchmarkTick includes the engine's work on the rows that change.
func BenchmarkTick(b *testing.B) {
	for _, c := range []struct {
		state string
		boxes int
	}{{"moving", 0}, {"moving", 100}, {"moving", 10_000}, {"resting", 10_000}} {
		b.Run(fmt.Sprintf("1000 %s, %d boxes", c.state, c.boxes), func(b *testing.B) {
			s := crowd(b, 1000, c.boxes, c.state == "moving")
			b.ReportAllocs()
			for b.Loop() {
				s.Tick(1)
			}
		})
	}
}
