package host

import (
	"sync/atomic"
	"time"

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

func (w *World) watchPlugins(plan *engine.Plan) {
	// Every plan of a kind has the same plugins.
	for _, p := range plan.Plugins[len(w.watch.plugins):] {
		metric := w.host.metrics.stepTime.WithLabelValues(w.ID.Kind, p.Name)
		w.watch.plugins = append(w.watch.plugins, &pluginWatch{name: p.Name, metric: metric})
	}
}

// timePlugin is the engine's Entering hook.
func (w *World) timePlugin(index int) {
	sw, now := &w.watch, w.now().UnixNano()
	var next *pluginWatch
	if index >= 0 {
		next = sw.plugins[index]
	}
	took := time.Duration(max(now-sw.entered.Swap(now), 0))
	if last := sw.current.Swap(next); last != nil {
		last.stepTime += took
		last.metric.Observe(took.Seconds())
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

// reportHang may be called from any goroutine. A goroutine cannot be stopped
// from outside, so a hang in process can only be reported.
func (w *World) reportHang() {
	plugin, hung := w.watch.hungIn(w.now(), hangTime)
	if entered := w.watch.entered.Load(); hung && w.watch.hangReported.Swap(entered) != entered {
		w.log.Error("the world is stuck in a plugin; run the plugin in a child process to have it restarted", "plugin", plugin)
		w.host.metrics.faults.WithLabelValues(w.ID.Kind, plugin).Inc()
	}
}
