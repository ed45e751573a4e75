package visibility_test

import (
	"fmt"
	"math"
	"slices"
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

func onTick(name string, hook func()) framework.Plugin {
	return framework.Plugin{Name: name, Setup: func(w *framework.World) error {
		w.OnTick(func(time.Duration) { hook() })
		return nil
	}}
}

func warmCrowd(t testing.TB, refreshTicks int, plugins ...framework.Plugin) *worldtest.World {
	w := worldtest.Config{PluginConfigs: object{"visibility": object{"refresh_ticks": refreshTicks}}}.New(t, plugins...)
	for i := range viewers {
		w.Join(fmt.Sprint("e", i))
	}
	w.Tick(100)
	return w
}

// BenchmarkTick times the whole tick, and as "plugin-ns" the median of the
// plugin's step: taking in the changes, refreshing, and having its outbox applied.
func BenchmarkTick(b *testing.B) {
	for _, count := range []int{2300, 23000} {
		for _, c := range []struct {
			name         string
			speed        float64
			refreshTicks int
		}{{"exact", 5, 1}, {"spread", 5, 4}, {"still", 0, 1}} {
			b.Run(fmt.Sprint(c.name, "/", count), func(b *testing.B) {
				var began time.Time
				var steps []time.Duration
				w := warmCrowd(b, c.refreshTicks, crowd(count, c.speed),
					onTick("before", func() { began = time.Now() }),
					visibility.Plugin,
					onTick("after", func() { steps = append(steps, time.Since(began)) }),
				)
				steps = make([]time.Duration, 0, 1<<20)
				b.ReportAllocs()
				for b.Loop() {
					w.Tick(1)
				}
				slices.Sort(steps)
				b.ReportMetric(float64(steps[len(steps)/2]), "plugin-ns")
			})
		}
	}
}
