//go:build unix

package cluster

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

func BenchmarkFailover(b *testing.B) { measurePause(b, (*servertest.Server).Kill) }
func BenchmarkDrain(b *testing.B)    { measurePause(b, (*servertest.Server).Term) }

// measurePause reports the longest gap between two updates that any of 16
// players sees when their world's node is stopped, on the default lease.
func measurePause(b *testing.B, stop func(*servertest.Server)) {
	r := startRig(b, "3s", kinds)
	var mu sync.Mutex
	var longest time.Duration
	var players []*client.World
	for i := range 16 {
		world, last := r.join("town", "main", fmt.Sprint("p", i)), time.Now()
		client.NewTable[bank.Clock](world, "bank.clock").OnChange(func(string, bank.Clock, bank.Clock) {
			mu.Lock()
			defer mu.Unlock()
			longest, last = max(longest, time.Since(last)), time.Now()
		})
		players = append(players, world)
	}
	// A client whose connection lasted under a second waits before it makes another.
	awaitSteady := func() {
		tick := players[0].Status().Tick
		testkit.Eventually(b, "the world has run for 1.5 s", func() bool { return players[0].Status().Tick > tick+30 })
	}
	awaitSteady()
	var pauses []time.Duration
	for b.Loop() {
		owner, epoch := r.owner("town/main"), players[0].Status().Epoch
		stop(owner)
		for _, p := range players {
			awaitNewEpoch(b, p, epoch)
		}
		awaitSteady()
		owner.Restart()
		r.ready()
		mu.Lock()
		pauses, longest = append(pauses, longest), 0
		mu.Unlock()
	}
	slices.Sort(pauses)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(pauses[len(pauses)/2].Seconds(), "median-s")
	b.ReportMetric(pauses[len(pauses)-1].Seconds(), "longest-s")
}

// BenchmarkRedisLoad reports what Redis does for worlds that each have 25 moving
// objects and save every 3 s, and for the three nodes by themselves.
func BenchmarkRedisLoad(b *testing.B) {
	for _, worlds := range []int{0, 300} {
		b.Run(fmt.Sprint(worlds, "-worlds"), func(b *testing.B) {
			r := startRig(b, "3s", "kinds: {arena: {idle_stop: never, plugins: [{name: objectsim}, {name: save}]}}")
			r.redis.Do("CONFIG", "SET", "appendfsync", "always")
			for i := range worlds {
				path := fmt.Sprint("/v1/worlds/arena/w", i)
				r.nodes[0].Admin("PUT", path, nil, nil)
				together(b, 25, func(context.Context, int) error {
					_, err := r.nodes[0].TryAdmin("POST", path+"/commands/objectsim.register", nil)
					return err
				})
			}
			read := func(pattern string) (sum float64) {
				for _, found := range regexp.MustCompile(pattern+`([\d.]+)`).FindAllStringSubmatch(fmt.Sprint(r.redis.Do("INFO", "everything")), -1) {
					n, _ := strconv.ParseFloat(found[1], 64)
					sum += n
				}
				return sum
			}
			const scripts, cpu, input = `cmdstat_eval(?:sha)?:calls=`, `used_cpu_(?:sys|user):`, `total_net_input_bytes:`
			scriptsBefore, cpuBefore, inputBefore := read(scripts), read(cpu), read(input)
			for b.Loop() {
				time.Sleep(3 * time.Second)
			}
			seconds := b.Elapsed().Seconds()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric((read(scripts)-scriptsBefore)/seconds, "scripts/s")
			b.ReportMetric(100*(read(cpu)-cpuBefore)/seconds, "%cpu")
			b.ReportMetric((read(input)-inputBefore)/seconds/1000, "kB/s")
		})
	}
}
