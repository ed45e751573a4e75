package client_test

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
)

func (n *town) enter(kind, name string) (*client.Client, *client.World) {
	n.t.Helper()
	c := n.client()
	c.Storage = nil
	n.text(c.SignIn(n.ctx))
	world := c.World(kind, name)
	n.must(world.Join(n.ctx, nil))
	n.t.Cleanup(world.Leave)
	return c, world
}

// call has a key, so that it outlasts a connection.
func (n *town) call(world *client.World, command string, input any) {
	n.t.Helper()
	n.must(world.CallWithKey(n.ctx, rand.Text(), command, input, nil))
}

// waitFor returns once a wait for a match is under way. result waits for its end.
func (n *town) waitFor(world *client.World) (result func() (client.Match, error)) {
	var match client.Match
	ended, ctx := make(chan error, 1), &watchedContext{Context: n.ctx, waiting: make(chan struct{})}
	go func() {
		var err error
		match, err = world.AwaitMatch(ctx)
		ended <- err
	}()
	select {
	case <-ctx.waiting:
	case err := <-ended:
		n.t.Fatalf("the wait ended at once: %v", err)
	}
	return func() (client.Match, error) { err := <-ended; return match, err }
}

// watchedContext closes waiting when someone first waits for it.
type watchedContext struct {
	context.Context //nolint:containedctx // it is one
	waiting         chan struct{}
	once            sync.Once
}

func (c *watchedContext) Done() <-chan struct{} {
	c.once.Do(func() { close(c.waiting) })
	return c.Context.Done()
}

func failure(_ client.Match, err error) error { return err }

func TestAQueueIsFollowedAcrossAReconnect(t *testing.T) {
	n := newTown(t, time.Hour)
	c, ann := n.enter("queue", "main")
	n.call(ann, "matchmaker.enter", nil)
	result := n.waitFor(ann)
	n.cutConnections()
	_, bob := n.enter("queue", "main")
	n.call(bob, "matchmaker.enter", nil)
	hers, err := result()
	n.must(err)
	his, err := bob.AwaitMatch(n.ctx)
	if err != nil || hers.Kind != "town" || hers.Name != his.Name || hers.Team+his.Team != 1 {
		t.Fatalf("the matches are %+v and %+v: %v", hers, his, err)
	}
	arena, err := c.Follow(n.ctx, ann) // The match is there already.
	n.must(err)
	n.must(arena.Join(n.ctx, nil))
	defer arena.Leave()
	if arena.Status().Name != hers.Name || ann.Err() != nil {
		t.Errorf("she is in %+v, and the queue has %v", arena.Status(), ann.Err())
	}
}

func TestAWaitInAQueueSaysWhyItEnds(t *testing.T) {
	n := newTown(t, time.Hour)
	c, queue := n.enter("queue", "main")
	n.expectCode(failure(queue.AwaitMatch(n.ctx)), "cancelled")
	n.call(queue, "matchmaker.enter", nil)
	brief, cancel := context.WithTimeout(n.ctx, time.Millisecond)
	defer cancel()
	if _, err := queue.AwaitMatch(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a wait that was given up gives %v", err)
	}
	result := n.waitFor(queue)
	n.call(queue, "matchmaker.cancel", nil)
	n.expectCode(failure(result()), "cancelled")

	n.call(queue, "matchmaker.enter", nil)
	result = n.waitFor(queue)
	n.send("PUT", n.server.AdminURL()+"/v1/bans/"+queue.Status().User, nil)
	n.expectCode(failure(result()), "banned")
	if _, err := c.World("queue", "main").AwaitMatch(n.ctx); err == nil {
		t.Error("a world that was never joined has a match")
	}

	_, hasty := n.enter("hasty", "main")
	n.call(hasty, "matchmaker.enter", nil)
	n.expectCode(failure(hasty.AwaitMatch(n.ctx)), "expired")
}

func TestAPartyIsFollowedAndStaysOpen(t *testing.T) {
	n := newTown(t, time.Hour)
	_, party := n.enter("party", "friends")
	queue := client.Seat{Kind: "queue", Name: "main"}
	result := n.waitFor(party)
	n.call(party, "party.queue", queue)
	n.call(party, "party.cancel", nil)
	n.expectCode(failure(result()), "cancelled")

	result = n.waitFor(party) // The cancelled ticket is not this wait's.
	n.call(party, "party.queue", queue)
	_, solo := n.enter("queue", "main")
	n.call(solo, "matchmaker.enter", nil)
	theirs, err := result()
	n.must(err)
	if his, err := solo.AwaitMatch(n.ctx); err != nil || his.Name != theirs.Name {
		t.Fatalf("the matches are %+v and %+v: %v", theirs, his, err)
	}
	n.call(party, "party.chat", map[string]string{"text": "see you there"})
}

func TestASecondFollowWaitsForThePartysNextMatch(t *testing.T) {
	n := newTown(t, time.Hour)
	c, party := n.enter("party", "friends")
	n.call(party, "party.queue", client.Seat{Kind: "queue", Name: "main"})
	_, solo := n.enter("queue", "main")
	n.call(solo, "matchmaker.enter", nil)
	follow := func() *client.World {
		arena, err := c.Follow(n.ctx, party)
		n.must(err)
		t.Cleanup(arena.Leave)
		return arena
	}
	onRow := func() bool {
		n.call(party, "party.chat", map[string]string{"text": "ready?"}) // It runs after all that was sent before.
		member, _ := client.NewTable[struct{ Match *client.Match }](party, "party.members").Get(party.Status().User)
		return member.Match != nil
	}
	if err := follow().Join(n.ctx, func() {}); err == nil || !onRow() {
		t.Fatalf("the match is lost by a join that gave %v", err)
	}
	n.must(follow().Join(n.ctx, nil))
	n.waitFor(party)
	if onRow() {
		t.Error("the party was not told")
	}
}

func TestAMatchIsFollowedWhileThePartyIsOutOfReach(t *testing.T) {
	n := newTown(t, time.Hour)
	c, _ := n.signIn()
	var cut atomic.Bool
	dial := c.Dial
	c.Dial = func(ctx context.Context, target transports.Target) (transports.Conn, transports.Encoding, error) {
		if target.Kind == "party" && cut.Load() {
			return nil, "", errors.New("no route")
		}
		return dial(ctx, target)
	}
	party := c.World("party", "friends")
	n.must(party.Join(n.ctx, nil))
	defer party.Leave()
	n.call(party, "party.queue", client.Seat{Kind: "queue", Name: "main"})
	_, solo := n.enter("queue", "main")
	n.call(solo, "matchmaker.enter", nil)
	n.must(failure(party.AwaitMatch(n.ctx)))
	cut.Store(true)
	n.cutConnections()
	arena, err := c.Follow(n.ctx, party)
	n.must(err)
	n.must(arena.Join(n.ctx, nil))
	defer arena.Leave()
	n.waitFor(party)
}
