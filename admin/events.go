package admin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/world"
)

const (
	maxStreams = 64
	// A stream's queue is bounded in events and in the bytes of their data.
	maxQueuedEvents    = 1024
	maxQueuedBytes     = 8 << 20
	streamHeartbeat    = 15 * time.Second
	streamWriteTimeout = 30 * time.Second

	// eventDropped tells a slow reader how many events it missed.
	eventDropped = "stream.dropped"
)

// A stream is one reader of the live events.
type stream struct {
	// kind and world filter the events, unless empty.
	kind, world          string
	queue                chan world.Event
	queuedBytes, dropped atomic.Int64
}

type streams struct {
	mu   sync.RWMutex
	open map[*stream]struct{}
}

func (a *api) Publish(event world.Event) {
	a.show(event)
	a.relay.offer(event)
}

// show gives an event to the streams that are open on this node.
func (a *api) show(event world.Event) {
	a.streams.mu.RLock()
	defer a.streams.mu.RUnlock()
	for s := range a.streams.open {
		if (s.kind == "" || s.kind == event.Kind) && (s.world == "" || s.world == event.World) {
			s.offer(event)
		}
	}
}

func (s *stream) offer(event world.Event) {
	if s.queuedBytes.Load() < maxQueuedBytes {
		select {
		case s.queue <- event:
			s.queuedBytes.Add(int64(len(event.Data)))
			return
		default:
		}
	}
	s.dropped.Add(1)
}

func (all *streams) add(s *stream) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.open) >= maxStreams {
		return false
	}
	if all.open == nil {
		all.open = map[*stream]struct{}{}
	}
	all.open[s] = struct{}{}
	return true
}

func (all *streams) any() bool {
	all.mu.RLock()
	defer all.mu.RUnlock()
	return len(all.open) > 0
}

func (all *streams) remove(s *stream) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.open, s)
}

func (a *api) eventRoutes() {
	a.plainRoute(operation{path: "/v1/events", id: "watch-events", summary: "Follow events as they happen"}, "text/event-stream",
		a.watchEvents, queryParameter("kind", huma.TypeString), queryParameter("world", huma.TypeString))
}

func (a *api) watchEvents(w http.ResponseWriter, r *http.Request) {
	s := &stream{kind: r.URL.Query().Get("kind"), world: r.URL.Query().Get("world"), queue: make(chan world.Event, maxQueuedEvents)}
	if _, err := a.host.Kind(s.kind); err != nil && s.kind != "" {
		a.problemFor(err).write(w)
		return
	}
	if !a.streams.add(s) {
		a.problemFor(step.Errorf(step.CodeOverloaded, "%d event streams are open, which is the most allowed", maxStreams)).write(w)
		return
	}
	defer a.streams.remove(s)
	a.relay.watchAll(r.Context())
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	heartbeat := time.NewTicker(streamHeartbeat)
	defer heartbeat.Stop()
	for text := ": open\n\n"; send(w, text) == nil; {
		select {
		case event := <-s.queue:
			text = a.frameTaken(s, event)
		case <-heartbeat.C:
			text = ": alive\n\n"
		case <-a.host.Stopped():
			if len(s.queue) == 0 {
				return
			}
			text = a.frameTaken(s, <-s.queue)
		case <-r.Context().Done():
			return
		}
	}
}

// frameTaken encodes an event from the queue, and then the news of any that did not fit in it.
func (a *api) frameTaken(s *stream, event world.Event) string {
	s.queuedBytes.Add(-int64(len(event.Data)))
	text := frame(event)
	if event.Name == world.EventPluginFailed {
		text = a.secrets.Text(text)
	}
	if count := s.dropped.Swap(0); count > 0 {
		text += frame(world.Event{Name: eventDropped, At: time.Now(), Data: fmt.Appendf(nil, `{"count":%d}`, count)})
	}
	return text
}

func frame(event world.Event) string {
	data, _ := json.Marshal(event) // the engine has checked the data
	return "data: " + string(data) + "\n\n"
}

func send(w http.ResponseWriter, text string) error {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(streamWriteTimeout)) // not every writer has deadlines
	defer control.SetWriteDeadline(time.Time{})                      //nolint:errcheck // as above
	if _, err := fmt.Fprint(w, text); err != nil {
		return err
	}
	return control.Flush()
}
