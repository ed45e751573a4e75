package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/store"
)

// A store can forget: Redis comes back empty, or a replica that lacks the last
// writes takes over. The running world is then the best copy there is, so it
// takes its fences again and writes all of itself and of the profiles it holds.

// reopening is the part of such a cut that takes the fences again.
type reopening struct {
	plan *engine.Plan
	// stored is set by the write.
	stored *archive.World
}

// errReopenFailed is a failure to take the fences, which may pass.
var errReopenFailed = errors.New("could not take the world again")

func storeForgot(err error) bool {
	// With the world's own fence in place, a free profile is one that another
	// world has taken and released.
	if _, lostHold := errors.AsType[*archive.LostHoldError](err); lostHold {
		return false
	}
	fenced, ok := errors.AsType[*store.FencedError](err)
	return ok && (fenced.Free || fenced.Behind) || errors.Is(err, errReopenFailed)
}

const rewritePause = 250 * time.Millisecond

// prepareRewrite reports whether the world may be written again now.
func (w *World) prepareRewrite() bool {
	if w.now().Before(w.saver.rewriteAt) {
		return false
	}
	if w.stopping != "" && !w.leased() {
		// It no longer ticks, so nothing else will claim it.
		w.saver.rewriteAt = w.now().Add(rewritePause)
		w.reclaim()
	}
	return w.leased()
}

// putBack returns to the saver what a refused cut took from it.
func (w *World) putBack(c *cut, cause error) {
	s := &w.saver
	if c.reopen == nil {
		w.log.Warn("the store has lost data; writing the whole world again", "error", cause)
	} else {
		s.rewriteAt = w.now().Add(rewritePause)
	}
	s.inFlight, s.lastError, s.forgotten, s.wanted = nil, cause, true, true
	s.whole, s.keepFrom = true, s.slot
	s.mail, s.outgoing = slices.Concat(c.commit.Mail, s.mail), slices.Concat(c.commit.Outgoing, s.outgoing)
	s.waiters = slices.Concat(c.waiters, s.waiters)
	if c.extra != nil {
		s.extra = c.extra
	}
	for _, p := range c.profiles {
		st := p.seat
		st.hold, st.delivered = p.write.Hold, slices.Concat(p.write.Delivered, st.delivered)
		// The user may have left by the next cut, and their rows with them.
		if st.whole = st.whole || p.write.Replace; st.state != releasing || st.unwritten == nil {
			st.unwritten = slices.Concat(p.changes, st.unwritten)
		}
	}
}

// widen makes a cut hold every idempotency key and profile row, changed or not.
func (w *World) widen(c *cut) {
	w.saver.forgotten = false
	c.reopen, c.commit.Activate, c.ledger = &reopening{plan: w.engine.Plan}, w.saver.slot, maps.Clone(w.ledger.entries)
	rows := map[string][]engine.Record{}
	for _, r := range w.engine.Rows(inStoredProfile) {
		rows[r.Owner] = append(rows[r.Owner], r)
	}
	for i := range c.profiles {
		p := &c.profiles[i]
		p.records, p.ledger = slices.Concat(p.changes, rows[p.seat.user]), maps.Clone(p.seat.ledger.entries)
		// The store may have back the letters whose effects these rows hold.
		p.write.Delivered = slices.Clone(p.seat.spent)
		// The rows of a user who has left are no longer in the engine.
		p.whole = p.seat.state != releasing
	}
}

func inStoredProfile(t *engine.Table) bool { return t.Stored && t.InProfile() }

// reopen takes the fences of a widened cut, off the tick.
func (w *World) reopen(c *cut) (*archive.World, error) {
	ctx, cancel := context.WithTimeout(w.ctx, writeTimeout)
	defer cancel()
	a := w.leasedArchive()
	stored, err := a.OpenWorld(ctx, w.ID)
	for i := 0; i < len(c.profiles) && err == nil; i++ {
		p := &c.profiles[i]
		var hold *archive.Hold
		var rows []archive.Row
		if hold, rows, err = a.HoldProfile(ctx, p.write.Hold.Profile(), w.ID, false); err == nil {
			p.write.Hold = hold
			p.deleteFirst(rows, c.reopen.plan)
		}
	}
	if _, taken := errors.AsType[*archive.HeldError](err); taken {
		return nil, err
	} else if err != nil {
		w.storeFailing.Store(true)
		return nil, fmt.Errorf("%w: %w", errReopenFailed, err)
	}
	c.reopen.stored = stored
	return stored, nil
}

// deleteFirst removes the stored rows that the profile no longer has.
func (p *profileCut) deleteFirst(stored []archive.Row, plan *engine.Plan) {
	var deletions []engine.Record
	for _, row := range stored {
		if t := plan.Table(row.Table); p.whole && t != nil && inStoredProfile(t) && !p.write.Replace {
			deletions = append(deletions, engine.Record{Table: t, Key: row.Key, Deleted: true})
		}
	}
	p.records = append(deletions, p.records...)
}

// reopened gives the world the fences that a widened cut was written under.
func (w *World) reopened(c *cut) {
	w.saver.stored = c.reopen.stored
	for _, p := range c.profiles {
		if p.seat.hold != nil {
			p.seat.hold = p.write.Hold
		}
	}
}
