package cluster

import (
	"context"
	_ "embed"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/store"
)

var (
	//go:embed lua/renew.lua
	renewSource string
	//go:embed lua/claim.lua
	claimSource string
	//go:embed lua/release.lua
	releaseSource string
)

// The keys in Redis, under the store's prefix.
const (
	nodesKey   = "nodes"   // a set of node ids
	ownersKey  = "owners:" // for each kind, a hash of world to its claim
	takenKey   = "taken:"  // for each node, a set of the worlds that it lost with a lease
	leaseFence = "node:"   // for each node, a fence that expires
)

// maxInterval bounds the time between renewals, and so how old news of other nodes is.
const maxInterval = 250 * time.Millisecond

// Redis coordinates the nodes that share a store. The lease is how long it may
// be out of reach before a node's worlds pause.
func Redis(shared *store.Redis, lease time.Duration) Coordinator {
	return &redisCoordinator{shared, lease, redis.NewScript(renewSource), redis.NewScript(claimSource), redis.NewScript(releaseSource)}
}

type redisCoordinator struct {
	store                                   *store.Redis
	lease                                   time.Duration
	renewScript, claimScript, releaseScript *redis.Script
}

func (r *redisCoordinator) terms() terms {
	return terms{lease: r.lease, interval: min(r.lease/8, maxInterval), fence: leaseFence}
}

func (r *redisCoordinator) renew(ctx context.Context, a renewal) (string, []string, error) {
	reply, err := r.store.Run(ctx, r.renewScript, []string{r.store.FenceKey(leaseFence + a.node), r.store.Key(nodesKey)},
		r.store.FenceKey(leaseFence), a.node, a.token, a.next, a.claims, a.record, a.keep.Milliseconds())
	if err != nil {
		return "", nil, err
	}
	return reply[0], reply[1:], nil
}

func (r *redisCoordinator) claim(ctx context.Context, id archive.WorldID, b bid) (verdict, string, error) {
	reply, err := r.store.Run(ctx, r.claimScript, []string{r.store.Key(ownersKey + id.Kind), r.store.FenceKey(leaseFence + b.node)},
		r.store.FenceKey(leaseFence), r.store.Key(takenKey), b.node, b.token, id.Name, b.turn, b.take, b.Again, b.MaxWorlds)
	if err != nil {
		return "", "", err
	}
	return verdict(reply[0]), reply[len(reply)-1], nil
}

func (r *redisCoordinator) release(ctx context.Context, node string, id archive.WorldID, turn int64) error {
	_, err := r.store.Run(ctx, r.releaseScript, []string{r.store.Key(ownersKey + id.Kind)}, node, id.Name, turn)
	return err
}

func (r *redisCoordinator) leave(ctx context.Context, node string) error {
	return r.store.Commit(ctx, &store.Batch{Release: []string{leaseFence + node}})
}

func (r *redisCoordinator) skew() time.Duration { return r.store.Status().Skew }
