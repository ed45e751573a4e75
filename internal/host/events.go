package host

import (
	"encoding/json"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
)

// The host's own events. Plugins publish others.
const (
	EventPlayerJoined = "player.joined"
	EventPlayerLeft   = "player.left"
	EventWorldStarted = "world.started"
	EventWorldStopped = "world.stopped"
	EventPluginFailed = "plugin.failed"
)

// Event is something that happened in a world, for operators and webhooks.
type Event struct {
	Name  string    `json:"name"`
	At    time.Time `json:"at"`
	Kind  string    `json:"kind"`
	World string    `json:"world,omitempty"`
	// User is set for a player's event.
	User string `json:"user,omitempty"`
	// Data is what a plugin published, {"reason"} for a stop, or
	// {"plugin", "cause"} for a failure.
	Data json.RawMessage `json:"data,omitempty"`
}

// PluginFailed is the event for a plugin that was taken out of service.
func PluginFailed(plugin, cause string) Event {
	return Event{Name: EventPluginFailed, Data: mustJSON(map[string]string{"plugin": plugin, "cause": cause})}
}

func (w *World) emit(event Event) {
	event.At, event.Kind, event.World = w.now(), w.ID.Kind, w.ID.Name
	w.log.Debug(event.Name, "user", event.User)
	options := &w.host.options
	if options.OnEvent != nil {
		options.OnEvent(event)
	}
	if options.Outgoing == nil {
		return
	}
	outgoing := options.Outgoing(event)
	switch s := &w.saver; {
	case len(outgoing) == 0:
	case len(s.outgoing) >= maxUnsavedOutgoing:
		w.complain(engine.Incident{Message: "dropped a webhook for " + event.Name + ": too many wait for the store"})
	default:
		s.outgoing = append(s.outgoing, outgoing...)
		w.afterSave(nil, force)
	}
}

// maxUnsavedOutgoing bounds the webhooks that gather while the store is failing.
const maxUnsavedOutgoing = 100_000

// complaints lets a world log a few incidents a second.
type complaints struct {
	since           time.Time
	logged, skipped int
}

const maxComplaintsPerSecond = 5

func (w *World) complain(incident engine.Incident) {
	attrs := []any{"plugin", incident.Plugin, "tick", w.engine.Tick()}
	if fault := incident.Fault; fault != nil {
		w.host.metrics.faults.WithLabelValues(w.ID.Kind, incident.Plugin).Inc()
		w.watch.countFault(incident.Plugin)
		attrs = append(attrs, "error", fault.Cause, "stack", fault.Stack)
		if incident.Failed {
			incident.Message += "; out of service for now"
			w.emit(PluginFailed(incident.Plugin, fault.Cause))
		}
	}
	c := &w.complaints
	if now := w.now(); now.Sub(c.since) >= time.Second {
		c.since, c.logged = now, 0
	}
	if c.logged++; c.logged > maxComplaintsPerSecond && !incident.Failed {
		c.skipped++
		return
	}
	if c.skipped > 0 {
		attrs, c.skipped = append(attrs, "not_logged", c.skipped), 0
	}
	w.log.Error("plugin: "+incident.Message, attrs...)
}
