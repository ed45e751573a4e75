package visibility_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/gameserver/gameserver/builtin/visibility"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

const viewers = 300

// crowd has bodies walk in straight lines, 2,300 of them to a square of side 1,000.
func crowd(count int, speed float64) framework.Plugin {
	type walker struct {
		key          string
		x, z, vx, vz float64
	}
	side := 1000 * math.Sqrt(float64(count)/2300)
	return framework.Plugin{Name: "motion", Setup: func(w *framework.World) error {
		table := framework.NewTable[body](w, bodies, framework.Shown)
		walkers := make([]walker, count)
		w.OnStart(func() {
			for i := range walkers {
				sin, cos := math.Sincos(w.Rand().Float64() * 2 * math.Pi)
				k := walker{fmt.Sprint("e", i), w.Rand().Float64() * side, w.Rand().Float64() * side, speed * cos, speed * sin}
				owner := ""
				if i < viewers {
					owner = k.key
				}
				walkers[i] = k
				table.SetOwned(k.key, owner, body{X: k.x, Z: k.z})
			}
		})
		w.OnTick(func(dt time.Duration) {
			for i := 0; i < count && speed > 0; i++ {
				k := &walkers[i]
				if k.x += k.vx * dt.Seconds(); k.x < 0 || k.x > side {
					k.vx = -k.vx
				}
				if k.z += k.vz * dt.Seconds(); k.z < 0 || k.z > side {
					k.vz = -k.vz
				}
				table.Set(k.key, body{X: k.x, Z: k.z})
			}
		})
		return nil
	}}
}

func warmCrowd(t testing.TB, refreshTicks, ticks int, plugins ...framework.Plugin) *worldtest.World {
	w := worldtest.Config{Plugins: object{"visibility": object{"refresh_ticks": refreshTicks}}}.New(t, plugins...)
	for i := range viewers {
		w.Join(fmt.Sprint("e", i))
	}
	w.Tick(ticks)
	return w
}

// BenchmarkTick times a whole tick. The plugin's share is what a case takes beyond "without".
func BenchmarkTick(b *testing.B) {
	run := func(name string, refreshTicks int, plugins ...framework.Plugin) {
		b.Run(name, func(b *testing.B) {
			w := warmCrowd(b, refreshTicks, 200, plugins...)
			b.ReportAllocs()
			for b.Loop() {
				w.Tick(1)
			}
		})
	}
	for _, count := range []int{2300, 23000} {
		run(fmt.Sprint(count, "/without"), 1, crowd(count, 5))
		run(fmt.Sprint(count, "/exact"), 1, crowd(count, 5), visibility.Plugin)
		run(fmt.Sprint(count, "/spread"), 4, crowd(count, 5), visibility.Plugin)
		run(fmt.Sprint(count, "/still"), 1, crowd(count, 0), visibility.Plugin)
	}
}
