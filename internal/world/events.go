package world

import (
	"encoding/json"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/world/post"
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

func (l *loop) emit(event Event) {
	event.At, event.Kind, event.World = l.now(), l.ID.Kind, l.ID.Name
	l.log.Debug(event.Name, "user", event.User)
	for _, p := range l.env.OnEvent(event) {
		if !l.post.Publish(post.Entry{Queue: p.Queue, ID: p.ID, Body: p.Body}) {
			l.complaints.log(l, "dropped a webhook: too many wait for the store", "event", event.Name)
		}
	}
}

// chronicle puts a step's runs in the cut that will hold their changes.
func (l *loop) chronicle(runs []engine.Run) {
	if !l.post.Record(runs, l.now()) {
		l.complaints.log(l, "left commands out of users' histories: too many entries wait for the store")
	}
}

// report logs what went wrong in a step's plugins.
func (l *loop) report(incidents []engine.Incident) {
	for _, incident := range incidents {
		attrs, tick := []any{"plugin", incident.Plugin}, l.engine.Tick()
		if incident.Fault != nil {
			attrs, tick = l.noteCrash(&incident), incident.Tick
		}
		if incident.Failed {
			incident.Message += "; out of service for now"
			l.emit(PluginFailed(incident.Plugin, incident.Fault.Cause))
			l.complaints.logged = 0 // This is never left out.
		}
		l.complaints.logAt(l, tick, "plugin: "+incident.Message, attrs...)
	}
	// Only this goroutine writes the status, so it may read it with no lock.
	if len(incidents) > 0 || len(l.status.Failures) > 0 {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.status.Failures = l.engine.Failures()
	}
}

// complaints lets a world log a few errors a second.
type complaints struct {
	since           time.Time
	logged, skipped int
}

const maxComplaintsPerSecond = 5

func (c *complaints) log(l *loop, message string, attrs ...any) {
	c.logAt(l, l.engine.Tick(), message, attrs...)
}

func (c *complaints) logAt(l *loop, tick uint64, message string, attrs ...any) {
	if now := l.now(); now.Sub(c.since) >= time.Second {
		c.since, c.logged = now, 0
	}
	if c.logged++; c.logged > maxComplaintsPerSecond {
		c.skipped++
		return
	}
	if attrs = append(attrs, "tick", tick); c.skipped > 0 {
		attrs, c.skipped = append(attrs, "not_logged", c.skipped), 0
	}
	l.log.Error(message, attrs...)
}
