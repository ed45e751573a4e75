package world

import (
	"context"
	"time"

	"github.com/gameserver/gameserver/internal/storage/archive"
)

// A loss is the store's count of them, and when this server first saw it.
type loss struct {
	count uint64
	seen  time.Time
}

// losses grows whenever the store may have lost acknowledged writes.
func (env *Env) losses() uint64 {
	last, count := env.lastLoss.Load(), env.Archive.Status().Losses
	if count > 0 && (last == nil || count > last.count) {
		env.lastLoss.CompareAndSwap(last, &loss{count, env.Clock.Now()})
	}
	return count
}

func (env *Env) sinceLoss() time.Duration {
	if env.losses() == 0 {
		return Forever
	}
	return env.Clock.Since(env.lastLoss.Load().seen)
}

const (
	// rewriteTime is how long the worlds of every node get to notice a loss and write themselves again.
	rewriteTime   = 3 * time.Second
	rewriteJitter = 400 * time.Millisecond
)

// holdNewest takes a profile, but not just after a loss: another world may then
// have a newer copy than the store, which a write from here would shut out.
func (d *depot) holdNewest(ctx context.Context, take func() (*archive.Hold, []archive.Row, error)) (*archive.Hold, []archive.Row, error) {
	for {
		losses := d.env.losses()
		if since := d.env.sinceLoss(); since < rewriteTime && !d.env.Pause(ctx, rewriteTime-since) {
			return nil, nil, ctx.Err()
		}
		hold, rows, err := take()
		if err != nil || d.env.losses() == losses {
			return hold, rows, err
		}
		d.releaseProfile(&profile{hold: hold})
	}
}
