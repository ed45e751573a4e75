package load

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
)

// maxInFlight is how many calls of one command a bot may have unanswered.
const maxInFlight = 64

var errBacklog = &client.Error{Code: "backlog", Message: fmt.Sprintf("not sent, since the bot had %d of these calls unanswered", maxInFlight)}

// bot is one player's whole visit.
func (r *run) bot(ctx context.Context, number int) {
	began := time.Now()
	world, err := r.join(ctx, number)
	r.stats.outcome(ctx, joinStage, began, err)
	r.joining.Done()
	if err != nil {
		return
	}
	r.stats.playing.Add(1)
	defer r.stats.playing.Add(-1)
	defer world.Leave()

	// Calls in flight when the time is up are awaited: they may be the slowest.
	var work sync.WaitGroup
	defer work.Wait()
	for _, command := range r.Commands {
		work.Go(func() { r.repeatCommand(ctx, world, command) })
	}
	r.steer(ctx, world)
}

func (r *run) join(ctx context.Context, number int) (world *client.World, err error) {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	c := r.client()
	if r.Token != nil {
		c.Token, err = r.Token(number)
	} else {
		_, err = c.LoginGuest(ctx)
	}
	if err != nil {
		return nil, err
	}
	if r.World != "" {
		world = c.World(r.Kind, r.World)
	} else if world, err = c.Match(ctx, r.Kind); err != nil {
		return nil, err
	}
	r.watch(world)
	return world, world.Join(ctx, nil)
}

func (r *run) client() *client.Client {
	c := &client.Client{URL: r.URL, HTTPClient: r.http}
	dial := client.WebSocket(r.URL, r.http)
	if r.Transport == HTTP {
		dial = client.HTTP(r.URL, r.http)
	}
	if r.Encoding == JSON {
		c.Encoding = transports.JSON
	}
	c.Dial = metered(dial, r.stats)
	return c
}

// watch counts a world's warnings and lost connections, but not each attempt to reconnect.
func (r *run) watch(world *client.World) {
	world.OnError(func(err error) { r.stats.fail(connectionStage, err) })
	connected := false
	world.OnStatus(func(status client.Status) {
		if connected && status.Err != nil && !errors.Is(status.Err, client.ErrLeft) {
			r.stats.fail(connectionStage, status.Err)
		}
		connected = status.Connected
	})
}

// steer sends inputs, changing action about once a second.
func (r *run) steer(ctx context.Context, world *client.World) {
	var input client.Input
	r.repeat(ctx, world, r.InputRate, func() {
		if len(r.Actions) > 0 && (input.Held == nil || rand.Float64()*r.InputRate < 1) {
			input.Held = []string{r.Actions[rand.N(len(r.Actions))]}
		}
		_ = world.SetInput(input) // The actions were checked, and watch counts the world's end.
	})
}

// repeatCommand does not wait for one answer before the next call, or a slow
// server would be given less to do and look better than it is.
func (r *run) repeatCommand(ctx context.Context, world *client.World, command Command) {
	var calls sync.WaitGroup
	defer calls.Wait()
	inFlight := make(chan struct{}, maxInFlight)
	r.repeat(ctx, world, r.CommandRate, func() {
		select {
		case inFlight <- struct{}{}:
		default:
			r.stats.fail(command.Name, errBacklog)
			return
		}
		began := time.Now()
		calls.Go(func() {
			defer func() { <-inFlight }()
			limited, cancel := context.WithTimeout(ctx, r.Timeout)
			defer cancel()
			r.stats.outcome(ctx, command.Name, began, world.Call(limited, command.Name, command.Input, nil))
		})
	})
}

// repeat acts rate times a second until the bot's visit is over. It starts at a
// random phase, so that bots do not act in step.
func (r *run) repeat(ctx context.Context, world *client.World, rate float64, act func()) {
	var first, next <-chan time.Time
	var period time.Duration
	if rate > 0 {
		period = time.Duration(float64(time.Second) / rate)
		first = time.After(rand.N(period))
	}
	for {
		select {
		case <-first:
			next = time.Tick(period)
			act()
		case <-next:
			act()
		case <-r.over:
			return
		case <-world.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}
