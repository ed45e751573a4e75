package store

import (
	"context"
	"log/slog"
)

// Config chooses a store: Redis if it is set, else bbolt in Dir, else memory.
type Config struct {
	Dir, Redis string
	// KeyPrefix and a colon start every key in Redis. With no colon of its own, it
	// cannot reach another prefix's keys. The default is "gameserver".
	KeyPrefix string
	// AcceptDataLoss allows writes to a Redis that can forget or evict them.
	AcceptDataLoss bool
	// WaitReplicas is how many of Redis's replicas must have a write before it succeeds.
	WaitReplicas int
}

// Open opens the store that c chooses.
func Open(ctx context.Context, c Config, log *slog.Logger) (Store, error) {
	var s Store
	var err error
	switch {
	case c.Redis != "":
		s, err = OpenRedis(ctx, c, log)
	case c.Dir != "":
		s, err = OpenBolt(c.Dir, log)
	default:
		s = NewMemory()
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}
