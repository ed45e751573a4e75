package world

import (
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gameserver/gameserver/internal/sim/engine"
)

// A stopwatch keeps a world's running totals, and shows other goroutines which
// plugin its tick is in.
type stopwatch struct {
	ticks    uint64
	tickTime time.Duration
	plugins  []*pluginWatch

	// current is nil between steps, and entered is in Unix nanoseconds.
	current      atomic.Pointer[pluginWatch]
	entered      atomic.Int64
	hangReported atomic.Int64
}

type pluginWatch struct {
	name     string
	stepTime time.Duration
	faults   int
	metric   prometheus.Observer
}

// follow returns the Entering hook for an engine of the plan.
func (sw *stopwatch) follow(k *Kind, plan *engine.Plan, clock clockwork.Clock) func(plugin int) {
	// Every plan of a kind has the same plugins.
	for _, p := range plan.Plugins[len(sw.plugins):] {
		sw.plugins = append(sw.plugins, &pluginWatch{name: p.Name, metric: k.Metrics.StepTime.WithLabelValues(p.Name)})
	}
	return func(plugin int) {
		var next *pluginWatch
		if plugin >= 0 {
			next = sw.plugins[plugin]
		}
		now := clock.Now().UnixNano()
		took := time.Duration(max(now-sw.entered.Swap(now), 0))
		if last := sw.current.Swap(next); last != nil {
			last.stepTime += took
			last.metric.Observe(took.Seconds())
		}
	}
}

func (sw *stopwatch) countTick(k *Kind, took time.Duration) {
	sw.ticks, sw.tickTime = sw.ticks+1, sw.tickTime+took
	if k.Metrics.TickTime.Observe(took.Seconds()); took > k.period() {
		k.Metrics.Overruns.Inc()
	}
}

func (sw *stopwatch) countFault(plugin string) {
	for _, p := range sw.plugins {
		if p.name == plugin {
			p.faults++
		}
	}
}

// hungIn may be called from any goroutine.
func (sw *stopwatch) hungIn(now time.Time, longerThan time.Duration) (plugin string, hung bool) {
	if p := sw.current.Load(); p != nil && now.UnixNano()-sw.entered.Load() > int64(longerThan) {
		return p.name, true
	}
	return "", false
}

// HangTime is how long a plugin holds a tick before it is reported.
const HangTime = 5 * time.Second

// ReportHang logs, once, a plugin that holds the tick. A goroutine cannot be stopped
// from outside, so a hang in process can only be reported.
func (w *World) ReportHang() {
	plugin, hung := w.watch.hungIn(w.now(), HangTime)
	if entered := w.watch.entered.Load(); hung && w.watch.hangReported.Swap(entered) != entered {
		w.log.Error("the world is stuck in a plugin; run the plugin in a child process to have it restarted", "plugin", plugin)
		w.Kind.Metrics.Faults.WithLabelValues(plugin).Inc()
	}
}
