//go:build unix

package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gameserver/gameserver/builtin/inventory"
	"github.com/gameserver/gameserver/builtin/leaderboard"
	"github.com/gameserver/gameserver/builtin/matchmaker"
	"github.com/gameserver/gameserver/examples/auction/market"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

// The matchmaker and the counter run in children.
const socialKinds = `
limits: {creations_per_minute: 1000}
kinds:
  match: {create: admin, idle_stop: 2s, reconnect_grace: 1m, plugins: [{name: referee}]}
  queue: {on_demand: true, reconnect_grace: 1m, plugins: [{name: matchmaker, process: true, config: {kind: match, teams: 2, team_size: 2, hold: 5m}}]}
  party: {on_demand: true, reconnect_grace: 1m, plugins: [{name: party}]}
  board: {on_demand: true, players: false, idle_stop: 1s, plugins: [{name: leaderboard, config: {operator: add}}]}
  town: {profile: trader, reconnect_grace: 1m, plugins: [{name: inventory}, {name: counter, process: true}]}
  house: {profile: trader, on_demand: true, players: false, idle_stop: 1s, plugins: [{name: house}]}
`

func TestMatchesScoresAndItemsHoldUnderChaos(t *testing.T) {
	r := startWiredRigOf(t, *wiredStore, chaosLease, servertest.Options{Program: programs.Build(t, "e2e/testgame/social"), Config: socialKinds})
	playing, trading := &workers{t: t}, &workers{t: t}
	defer playing.stop()
	defer trading.stop()
	results := &matchResults{told: map[string]map[string]int{}}
	for i, users := range [][]string{{"a1", "a2"}, {"b1", "b2"}, {"c"}, {"d"}, {"e"}, {"f"}} {
		playing.start(r.newEntrant(users, uint64(i), results).play)
	}
	pairs := []*traders{r.newTraders("ann", "bob", 10), r.newTraders("cat", "dan", 11)}
	for _, pair := range pairs {
		trading.start(pair.act)
	}

	random := rand.New(rand.NewPCG(*chaosSeed, 1))
	for range *chaosFaults {
		playing.awaitProgress(6 + random.IntN(6))
		trading.awaitProgress(4)
		r.causeFault(random)
	}
	playing.awaitProgress(12)
	trading.stop()
	playing.stop()
	if t.Failed() {
		return
	}
	t.Logf("%d matches and %d deals through %d faults", len(results.told), trading.done.Load(), *chaosFaults)
	r.checkChaosDeposed()
	results.check(r)
	r.checkItems(pairs)
}

// matchResults has, by match and user, the team that each player was told of.
type matchResults struct {
	mu   sync.Mutex
	told map[string]map[string]int
}

func (m *matchResults) add(match client.Match, user string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.told[match.Name] == nil {
		m.told[match.Name] = map[string]int{}
	}
	m.told[match.Name][user] = match.Team
}

// check finds a second match of one ticket, or a match of a cancelled one, as a
// world that is short of players: they went only where they were told to.
func (m *matchResults) check(r *rig) {
	points := map[string]int64{}
	for name, teams := range m.told {
		equal(r.t, "the teams of "+name, slices.Sorted(maps.Values(teams)), []int{0, 0, 1, 1})
		for user, team := range teams {
			if other, ok := teams[user[:1]+"2"]; len(user) == 2 && (!ok || other != team) {
				r.t.Errorf("the party of %s was split in %s: %v", user, name, teams)
			}
			points[user]++
		}
	}
	var stored struct{ Worlds []struct{} }
	r.nodes[0].Admin("GET", "/v1/saves?kind=match&limit=1000", nil, &stored)
	equal(r.t, "the matches that were made", len(stored.Worlds), len(m.told))
	equal(r.t, "whether any were", len(m.told) > 0, true)

	board := r.client("watcher").Visitor("board", "main")
	r.awaitSteady("the scores", fmt.Sprint(points), func() string {
		var page leaderboard.Page
		scores := map[string]int64{}
		_ = board.Call(servertest.Context(r.t), string(leaderboard.Top), nil, &page) // a failure shows as no scores
		for _, record := range page.Records {
			scores[record.User] = record.Score
		}
		return fmt.Sprint(scores)
	})
}

// awaitSteady waits for a value, and checks that no letter which was still on its way changes it.
func (r *rig) awaitSteady(what, want string, get func() string) {
	got := get()
	for deadline := time.Now().Add(testkit.Patience); got != want && time.Now().Before(deadline); got = get() {
		time.Sleep(50 * time.Millisecond)
	}
	testkit.Eventually(r.t, "all mail has arrived", func() bool {
		if r.postgres != nil {
			return r.postgres.Do("SELECT count(*) FROM gameserver.records WHERE position('world-mail' IN space) > 0") == "0"
		}
		return fmt.Sprint(r.redis.Do("KEYS", "*world-mail*")) == "[]"
	})
	equal(r.t, what, get(), want)
}

// An entrant is a player in the queue's world, or a party in its own.
type entrant struct {
	rig     *rig
	users   []string
	worlds  []*client.World
	random  *rand.Rand
	results *matchResults
	// last is the match that the rows may still name.
	last string
}

func (r *rig) newEntrant(users []string, seed uint64, results *matchResults) *entrant {
	e := &entrant{rig: r, users: users, random: rand.New(rand.NewPCG(*chaosSeed, 100+seed)), results: results}
	if len(users) == 1 {
		e.worlds = []*client.World{r.join("queue", "main", users[0])}
		return e
	}
	leader := r.join("party", users[0], users[0])
	testkit.OK(r.t, insist(r.t.Context(), leader, "invite", "party.invite", map[string]string{"user": users[1]}, nil))
	e.worlds = []*client.World{leader, r.join("party", users[0], users[1])}
	// A join is not durable, and this stores it.
	testkit.OK(r.t, insist(r.t.Context(), leader, "promote", "party.promote", map[string]string{"user": users[0]}, nil))
	return e
}

// play enters the queue, and cancels if no match comes in a random time.
func (e *entrant) play(ctx context.Context, n int) error {
	enterWith, cancelWith, input := "matchmaker.enter", "matchmaker.cancel", any(struct{}{})
	if len(e.users) > 1 {
		enterWith, cancelWith, input = "party.queue", "party.cancel", framework.Destination{Kind: "queue", Name: "main"}
	}
	for try := 0; ; try++ {
		err := insist(ctx, e.worlds[0], fmt.Sprint("enter ", n, try), enterWith, input, nil)
		if err == nil {
			break
		} else if !slices.Contains([]string{"already_matched", "already_queued", "not_ready", "rate_limited"}, servertest.Code(err)) {
			return fmt.Errorf("%v could not enter: %w", e.users, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
	for try := 0; ; try++ {
		hasty, cancel := context.WithTimeout(ctx, time.Duration(1+e.random.IntN(300))*time.Millisecond)
		_, err := e.await(hasty, e.worlds[0])
		if cancel(); err == nil {
			return e.playMatch(ctx)
		}
		if err = insist(ctx, e.worlds[0], fmt.Sprint("cancel ", n, try), cancelWith, struct{}{}, nil); servertest.Code(err) != "too_late" {
			return err
		}
	}
}

func (e *entrant) await(ctx context.Context, world *client.World) (client.Match, error) {
	for {
		if match, err := world.AwaitMatch(ctx); err == nil && match.Name != e.last || ctx.Err() != nil || world.Err() != nil {
			return match, errors.Join(err, ctx.Err())
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (e *entrant) playMatch(ctx context.Context) error {
	matches := make([]client.Match, len(e.users))
	for i, user := range e.users {
		var err error
		if matches[i], err = e.await(ctx, e.worlds[i]); err != nil {
			return fmt.Errorf("%s heard of no match: %w", user, err)
		}
	}
	for i, user := range e.users {
		var seat matchmaker.Seat
		world, err := enter(ctx, e.rig.client(user), matches[i].Kind, matches[i].Name)
		if err == nil {
			err = insist(ctx, world, "done", "referee.done", struct{}{}, &seat)
			world.Leave()
		}
		if err != nil || seat.Team != matches[i].Team {
			return fmt.Errorf("%s in %v has the seat %v: %w", user, matches[i], seat, err)
		}
		e.results.add(matches[i], user)
	}
	e.last = matches[0].Name
	return nil
}

// traders are two players who trade with each other, and with the others through the auction house.
type traders struct {
	rig    *rig
	users  [2]string
	worlds [2]*client.World
	random *rand.Rand
}

var startingItems = inventory.Bundle{"coins": 1000, "gem": 50}

func (r *rig) newTraders(first, second string, seed uint64) *traders {
	p := &traders{rig: r, users: [2]string{first, second}, random: rand.New(rand.NewPCG(*chaosSeed, 100+seed))}
	for i, user := range p.users {
		p.worlds[i] = r.join("town", first, user)
		var gift inventory.Changes
		for item, count := range startingItems {
			gift.Changes = append(gift.Changes, inventory.Delta{User: user, Item: item, Count: count})
		}
		r.nodes[0].Admin("POST", "/v1/worlds/town/"+first+"/commands/inventory.change", gift, nil)
	}
	r.t.Cleanup(p.leave)
	return p
}

func (p *traders) leave() {
	for _, world := range p.worlds {
		world.Leave()
	}
}

// act does one thing, which the game may refuse.
func (p *traders) act(ctx context.Context, n int) (err error) {
	who, key := p.random.IntN(2), fmt.Sprint(n)
	goods := market.Goods{Item: "gem", Count: 1, MinBid: 1, Buyout: 4, Lasts: framework.Duration(time.Second + time.Duration(p.random.IntN(1000))*time.Millisecond)}
	switch p.random.IntN(6) {
	case 0:
		err = insist(ctx, p.worlds[who], key, string(market.Sell), goods, nil)
	case 1: // They leave for another town with the sale under way, and never ask again.
		hasty, cancel := context.WithTimeout(ctx, time.Duration(1+p.random.IntN(80))*time.Millisecond)
		defer cancel()
		_ = p.worlds[who].CallWithKey(hasty, key, string(market.Sell), goods, nil)
		return p.moveTo(ctx, fmt.Sprint("t", p.random.IntN(3)))
	case 2:
		var deal inventory.Deal
		for i, offer := range []inventory.Bundle{{"gem": 1}, {"coins": 3}} {
			err = errors.Join(err, insist(ctx, p.worlds[who^i], key, string(inventory.Offer), map[string]any{"user": p.users[who^i^1], "items": offer}, &deal))
		}
		for _, world := range p.worlds {
			err = errors.Join(err, insist(ctx, world, key+" confirm", string(inventory.Confirm), deal, nil))
		}
	default:
		var page market.Page
		if p.rig.client(p.users[who]).Visitor("house", "main").Call(ctx, string(market.Browse), nil, &page) == nil && len(page.Lots) > 0 {
			bid := market.Price{Lot: page.Lots[p.random.IntN(len(page.Lots))].ID, Coins: 1 + p.random.Int64N(4)}
			err = insist(ctx, p.worlds[who], key, string(market.Bid), bid, nil)
		}
	}
	if slices.Contains([]string{"not_found", "bad_bid", "not_enough", "not_member", "deal_changed", "too_many_lots", "expired"}, servertest.Code(err)) {
		return nil
	}
	return err
}

func (p *traders) moveTo(ctx context.Context, town string) (err error) {
	p.leave()
	for i := 0; i < len(p.users) && err == nil; i++ {
		p.worlds[i], err = enter(ctx, p.rig.client(p.users[i]), "town", town)
	}
	return err
}

func (r *rig) checkItems(pairs []*traders) {
	want := inventory.Bundle{}
	for item, count := range startingItems {
		want[item] = count * int64(2*len(pairs))
	}
	r.awaitSteady("the players' items, and the house's", fmt.Sprint(want, inventory.Bundle{}), func() string {
		var house struct{ Value inventory.Bundle }
		r.nodes[0].Admin("POST", "/v1/worlds/house/main/commands/house.holdings", nil, &house)
		held := inventory.Bundle{}
		for _, pair := range pairs {
			for _, world := range pair.worlds {
				for _, stack := range client.NewTable[inventory.Stack](world, inventory.Items).All() {
					held[stack.Item] += stack.Count
				}
			}
		}
		return fmt.Sprint(held, house.Value)
	})
}
