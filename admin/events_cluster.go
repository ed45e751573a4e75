package admin

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/world"
)

// watchTime is how long one request to watch a node lasts. It is repeated well
// within that, which is also how a node that has just joined is reached.
const watchTime = 5 * time.Second

// An eventRelay shows this node's events to the streams that are open on others.
// With none open anywhere, it sends nothing.
type eventRelay struct {
	node  *cluster.Node
	watch cluster.Op[string, none]
	show  cluster.Op[[]world.Event, none]
	queue chan world.Event

	mu sync.Mutex
	// watchers has, by node id, when each stops watching.
	watchers map[string]time.Time
}

func newEventRelay(node *cluster.Node, show func(world.Event)) *eventRelay {
	r := &eventRelay{node: node, queue: make(chan world.Event, maxQueuedEvents), watchers: map[string]time.Time{}}
	r.watch = cluster.NewOp(node, "admin.watch", func(ctx context.Context, watcher string) (none, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if cluster.Forwarded(ctx) {
			r.watchers[watcher] = time.Now().Add(watchTime)
		}
		return none{}, nil
	})
	r.show = cluster.NewOp(node, "admin.events", func(_ context.Context, events []world.Event) (none, error) {
		for _, event := range events {
			show(event)
		}
		return none{}, nil
	})
	return r
}

func (r *eventRelay) watching() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.watchers, func(_ string, until time.Time) bool { return time.Now().After(until) })
	return slices.Collect(maps.Keys(r.watchers))
}

// offer never blocks: the stream is a live view, and may miss what does not fit.
func (r *eventRelay) offer(event world.Event) {
	if len(r.watching()) > 0 {
		select {
		case r.queue <- event:
		default:
		}
	}
}

func (r *eventRelay) watchAll(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	r.watch.All(ctx, r.node.Self().ID)
}

// run sends events on, and keeps watching the others while wanted says so.
func (r *eventRelay) run(stopped <-chan struct{}, wanted func() bool) {
	ticker := time.NewTicker(watchTime / 4)
	defer ticker.Stop()
	for {
		select {
		case event := <-r.queue:
			r.send(event)
		case <-ticker.C:
			if wanted() {
				go r.watchAll(context.Background())
			}
		case <-stopped:
			if len(r.queue) > 0 {
				r.send(<-r.queue)
			}
			return
		}
	}
}

// send passes on an event and all that wait behind it.
func (r *eventRelay) send(first world.Event) {
	events := []world.Event{first}
	for range len(r.queue) {
		events = append(events, <-r.queue)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	var sending sync.WaitGroup
	for _, id := range r.watching() {
		sending.Go(func() { _, _ = r.show.Call(ctx, cluster.Peer{ID: id}, events) }) // see offer
	}
	sending.Wait()
}
