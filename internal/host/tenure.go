package host

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/store"
)

// tenure is a world's right to run on this node of a cluster.
//
// While the node's lease may have lapsed, the world is suspended. Under a new
// lease it is claimed again and then saved: the store's fences refuse that write
// if any other node has had the world, or one of its profiles, in between.
type tenure struct {
	// lease is the one that the world was last claimed under.
	lease   atomic.Pointer[store.Guard]
	claimed atomic.Bool
	// suspendedAt is zero unless players have been told of a suspension.
	suspendedAt time.Time
	// reclaiming is set while Redis is being asked, and unproven from then until a save.
	reclaiming, unproven bool
	mailPolledAt         time.Time
}

func isElsewhere(err error) bool {
	_, elsewhere := errors.AsType[*cluster.ElsewhereError](err)
	return elsewhere
}

// claim makes this node the world's owner. Any goroutine may call it.
func (w *World) claim(ctx context.Context, c cluster.Claim) error {
	if w.host.peers == nil {
		return nil
	}
	lease, err := w.host.peers.Claim(ctx, w.ID, c)
	if errors.Is(err, cluster.ErrFull) {
		return w.kind.errTooManyWorlds()
	} else if err == nil {
		w.lease.Store(&lease)
		w.claimed.Store(true)
	}
	return err
}

// releaseClaim may be called from any goroutine.
func (w *World) releaseClaim() {
	if w.claimed.Swap(false) {
		w.host.peers.Release(w.ID)
	}
}

// leasedArchive can take the world or a profile only while the world's lease
// holds. Any goroutine may call it.
func (w *World) leasedArchive() *archive.Archive {
	if lease := w.lease.Load(); lease != nil {
		return w.host.options.Archive.Under(*lease)
	}
	return w.host.options.Archive
}

func (w *World) leased() bool {
	return w.host.peers == nil || *w.lease.Load() == w.host.peers.Lease()
}

// tenured reports whether the world may act.
func (w *World) tenured() bool { return w.leased() && !w.reclaiming && !w.unproven }

// mailPollTime bounds how long mail waits if the node that sent it died before saying so.
const mailPollTime = time.Minute

// keepTenure suspends or resumes the world, and reports whether it may tick.
func (w *World) keepTenure(now time.Time) bool {
	if w.host.peers == nil {
		return true
	}
	if !w.tenured() {
		w.suspend(now)
		return false
	}
	if !w.suspendedAt.IsZero() {
		w.resume(now)
	}
	if now.Sub(w.mailPolledAt) >= mailPollTime {
		for _, st := range w.seated {
			st.mailDue = st.mailDue || st.inEngine()
		}
		w.mailPolledAt = now
	}
	return true
}

func (w *World) suspend(now time.Time) {
	if w.suspendedAt.IsZero() {
		w.suspendedAt = now
		w.log.Warn("the world is paused until this node has a lease again")
		w.sendEvent(step.Message{Name: pauseEvent, Data: mustJSON(map[string]any{"paused": true, "reason": "outage"})})
	}
	w.reclaim()
}

// reclaim claims the world again, if the node has a newer lease than the world's.
func (w *World) reclaim() {
	if w.reclaiming || w.leased() || w.host.peers.Lease().Token == "" {
		return
	}
	w.reclaiming = true
	w.offTick(func() func() {
		err := w.claim(w.ctx, cluster.Claim{Again: true})
		return func() { w.reclaimed(err) }
	})
}

func (w *World) reclaimed(err error) {
	w.reclaiming = false
	switch {
	case w.saver.finished:
	case isElsewhere(err) || errors.Is(err, cluster.ErrTaken):
		w.giveUp(err)
	case err == nil:
		lease := w.lease.Load()
		w.unproven, w.saver.checkHolds = true, true
		w.afterSave(func(err error) { w.unproven = w.unproven && (err != nil || w.lease.Load() != lease) }, force)
	}
}

func (w *World) resume(now time.Time) {
	for _, st := range w.seated {
		st.graceUntil = now.Add(w.kind.ReconnectGrace)
	}
	w.suspendedAt, w.idleSince = time.Time{}, now
	w.log.Info("the world has resumed")
	w.sendEvent(pauseMessage(w.paused))
}
