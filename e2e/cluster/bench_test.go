//go:build unix

package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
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

// BenchmarkFailover reports the longest gap between two updates that each of 16
// players sees when their world's node fails, with default settings. They come
// through a balancer that goes on handing connections to a frozen node.
func BenchmarkFailover(b *testing.B) {
	for _, fault := range []struct {
		name  string
		cause func(*servertest.Server)
	}{{"kill", (*servertest.Server).Kill}, {"freeze", freeze}, {"drain", (*servertest.Server).Term}} {
		b.Run(fault.name+"/go", func(b *testing.B) { measurePause(b, fault.cause, startGoCrowd) })
		b.Run(fault.name+"/js", func(b *testing.B) { measurePause(b, fault.cause, startJSCrowd) })
	}
}

const crowdSize = 16

// A crowd is players in town/main. Calling it waits until each has had 30 updates
// in an epoch that is new since the last call, and gives their longest gaps, in seconds.
type crowd func() []float64

func startGoCrowd(r *rig) crowd {
	type watcher struct {
		last         time.Time
		longest      float64
		epoch, known string
		updates      int
	}
	var mu sync.Mutex
	watchers := make([]watcher, crowdSize)
	for i := range watchers {
		world, w := r.join("town", "main", fmt.Sprint("p", i)), &watchers[i]
		w.last = time.Now()
		client.NewTable[bank.Clock](world, "bank.clock").OnChange(func(string, bank.Clock, bank.Clock) {
			mu.Lock()
			defer mu.Unlock()
			w.longest, w.last = max(w.longest, time.Since(w.last).Seconds()), time.Now()
			if w.updates++; w.epoch != world.Status().Epoch {
				w.epoch, w.updates = world.Status().Epoch, 0
			}
		})
	}
	return func() (gaps []float64) {
		testkit.Eventually(r.t, "all play in a new epoch", func() bool {
			mu.Lock()
			defer mu.Unlock()
			return !slices.ContainsFunc(watchers, func(w watcher) bool { return w.epoch == w.known || w.updates < 30 })
		})
		mu.Lock()
		defer mu.Unlock()
		for i, w := range watchers {
			gaps, watchers[i].longest, watchers[i].known = append(gaps, w.longest), 0, w.epoch
		}
		return gaps
	}
}

func startJSCrowd(r *rig) crowd {
	args := []string{"testdata/crowd.js", "http://" + r.balancer.address}
	for i := range crowdSize {
		args = append(args, r.nodes[0].Token(fmt.Sprint("p", i)))
	}
	node := exec.CommandContext(r.t.Context(), testkit.Need(r.t, "Node.js 20 or later", "node"), args...)
	node.Stderr = os.Stderr
	out, err := node.StdoutPipe()
	testkit.OK(r.t, err)
	testkit.OK(r.t, node.Start())
	r.t.Cleanup(func() { _ = node.Wait() }) // The context has killed it.
	lines := json.NewDecoder(out)
	return func() (gaps []float64) {
		testkit.OK(r.t, lines.Decode(&gaps))
		return gaps
	}
}

func measurePause(b *testing.B, fail func(*servertest.Server), start func(*rig) crowd) {
	r := startWiredRig(b, defaultLease, towns)
	awaitGaps := start(r)
	awaitGaps()
	var gaps []float64
	for b.Loop() {
		owner := r.owner("town/main")
		time.Sleep(rand.N(200 * time.Millisecond)) // to any moment between two renewals
		fail(owner)
		gaps = append(gaps, awaitGaps()...)
		owner.Restart()
		r.ready()
	}
	report(b, gaps)
}

func report(b *testing.B, seconds []float64) {
	slices.Sort(seconds)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(seconds[len(seconds)/2], "median-s")
	b.ReportMetric(seconds[len(seconds)-1], "longest-s")
}

// BenchmarkRewind reports how much play a world that changes every tick loses when its node is killed.
func BenchmarkRewind(b *testing.B) {
	for _, auto := range []string{"3s", "250ms"} {
		b.Run("auto-"+auto, func(b *testing.B) {
			r := startWiredRig(b, defaultLease, "kinds: {town: {plugins: [{name: bank, config: {busy: true, log_ticks: true}}, {name: save, config: {auto: "+auto+"}}]}}")
			ann := r.join("town", "main", "ann")
			var rewinds []float64
			for b.Loop() {
				time.Sleep(3*time.Second + rand.N(3*time.Second))
				owner, before := r.owner("town/main"), ann.Status()
				owner.Kill()
				awaitNewEpoch(b, ann, before.Epoch)
				ticked, err := strconv.Atoi(lastLogged(owner, "ticked"))
				testkit.OK(b, err)
				restored, err := strconv.Atoi(lastLogged(r.owner("town/main"), "restored"))
				testkit.OK(b, err)
				rewinds = append(rewinds, float64(ticked-restored)/float64(before.TickRate))
				owner.Restart()
				r.ready()
			}
			report(b, rewinds)
		})
	}
}

// BenchmarkRedisLoad reports what Redis does for worlds that each have 25 moving
// objects and save that often, and for the three nodes by themselves. It reports the nodes' CPU too.
func BenchmarkRedisLoad(b *testing.B) {
	for _, c := range []struct {
		worlds int
		auto   string
	}{{0, "3s"}, {30, "3s"}, {30, "250ms"}, {300, "3s"}} {
		b.Run(fmt.Sprint(c.worlds, "-worlds-auto-", c.auto), func(b *testing.B) {
			r := startRig(b, defaultLease, "kinds: {arena: {idle_stop: never, plugins: [{name: objectsim}, {name: save, config: {auto: "+c.auto+"}}]}}")
			r.redis.Do("CONFIG", "SET", "appendfsync", "always")
			for i := range c.worlds {
				path := fmt.Sprint("/v1/worlds/arena/w", i)
				r.nodes[0].Admin("PUT", path, nil, nil)
				together(b, 25, func(context.Context, int) error {
					_, err := r.nodes[0].TryAdmin("POST", path+"/commands/objectsim.register", nil)
					return err
				})
			}
			read := func(pattern string) (sum float64) {
				text := fmt.Sprint(r.redis.Do("INFO", "everything"))
				for _, node := range r.nodes {
					metrics, err := node.TryAdmin("GET", "/metrics", nil)
					testkit.OK(b, err)
					text += metrics.Body
				}
				for _, found := range regexp.MustCompile(pattern+`([\d.]+)`).FindAllStringSubmatch(text, -1) {
					n, _ := strconv.ParseFloat(found[1], 64)
					sum += n
				}
				return sum
			}
			const scripts, cpu, input = `cmdstat_eval(?:sha)?:calls=`, `used_cpu_(?:sys|user):`, `total_net_input_bytes:`
			const nodeCPU = `\nprocess_cpu_seconds_total `
			scriptsBefore, cpuBefore, inputBefore, nodeCPUBefore := read(scripts), read(cpu), read(input), read(nodeCPU)
			for b.Loop() {
				time.Sleep(3 * time.Second)
			}
			seconds := b.Elapsed().Seconds()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric((read(scripts)-scriptsBefore)/seconds, "scripts/s")
			b.ReportMetric(100*(read(cpu)-cpuBefore)/seconds, "%cpu")
			b.ReportMetric((read(input)-inputBefore)/seconds/1000, "kB/s")
			b.ReportMetric(100*(read(nodeCPU)-nodeCPUBefore)/seconds, "nodes-%cpu")
		})
	}
}
