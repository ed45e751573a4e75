package host

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// A cut is all that one atomic write holds, copied between two steps. Taking
// it costs the tick only a copy of what changed: encoding comes after.
type cut struct {
	at       time.Time
	slots    []*slotCut
	ledger   ledgerChanges
	profiles []profileCut
	// commit has the parts that need no encoding.
	commit archive.Commit
	// last is set for the cut that a world stops with, which follows any extra.
	last bool
	// reopen is set if the store has forgotten the world, and the cut is all of it.
	reopen *reopening

	extra func(context.Context, *archive.World)
	// waiters belongs to the world's goroutine, even while the cut is written.
	waiters []func(error)
}

type slotCut struct {
	write   archive.SlotWrite
	header  engine.Header
	records []engine.Record
}

type profileCut struct {
	seat *seat
	// whole is set if records has every row.
	whole bool
	write archive.ProfileWrite
	// records is what to write: changes, unless the cut is widened.
	records, changes []engine.Record
	ledger           ledgerChanges
}

// minRetainLive keeps a short retention from deleting a world that is only
// between two saves, or two servers.
const minRetainLive = time.Hour

// expiry is when a write may be deleted if no other follows. Every write has
// one, so that a world which was running at a crash is not kept for ever. Any
// goroutine may call it.
func (k *Kind) expiry(at time.Time, atRest bool) time.Time {
	switch {
	case k.Retain == Forever:
		return time.Time{}
	case atRest:
		return at.Add(k.Retain)
	default:
		return at.Add(max(k.Retain, minRetainLive))
	}
}

func (w *World) cut() *cut {
	s := &w.saver
	w.recordForwards()
	c := &cut{
		at: w.now(), last: w.stopping != "" && s.extra == nil, ledger: w.ledger.takeUnwritten(), extra: s.extra, waiters: s.waiters,
		commit: archive.Commit{Mail: s.mail, Outgoing: s.outgoing},
	}
	if s.leftSlot != nil {
		c.slots, c.commit.Activate = append(c.slots, s.leftSlot), s.slot
	}
	s.mail, s.outgoing, s.leftSlot, s.extra, s.waiters = nil, nil, nil, nil, nil
	c.commit.Expires = w.kind.expiry(c.at, c.last && w.stopping != stopServer)
	s.cleared = s.cleared && !w.engine.Unsaved()
	switch {
	case c.last && (w.stopping == stopEnded || w.stopping == stopIdle && w.kind.Retain == 0):
		c.commit.Clear = []string{s.slot}
	case !w.engine.Plan.Save.SkipWorld && !s.cleared:
		c.slots = append(c.slots, w.cutSlot())
	default:
		w.engine.TakeChanges()
	}
	if s.clearing {
		s.clearing, s.cleared, s.whole, s.keepFrom = false, true, true, s.slot
	}
	for _, st := range w.seated {
		c.addProfile(w.engine, st, s.checkHolds || s.forgotten)
	}
	if s.checkHolds = false; s.forgotten {
		w.widen(c)
	}
	return c
}

func (w *World) cutSlot() *slotCut {
	s := &w.saver
	c := &slotCut{write: archive.SlotWrite{Slot: s.slot, Tick: w.engine.Tick()}, header: w.engine.Header(), records: w.engine.TakeChanges()}
	w.addInterruptions(&c.header)
	if s.whole {
		s.whole, c.records = false, w.engine.WorldRows()
		c.write.Replace = true
	}
	return c
}

func (c *cut) addProfile(e *engine.Engine, st *seat, evenIfUnchanged bool) {
	changes := e.TakeProfileChanges(st.user)
	if st.hold == nil {
		return
	}
	p := profileCut{
		seat:    st,
		write:   archive.ProfileWrite{Hold: st.hold, Delivered: st.delivered, Release: c.last || st.state == releasing},
		records: append(st.unwritten, changes...), ledger: st.ledger.takeUnwritten(),
	}
	if st.whole {
		p.write.Replace, p.ledger, p.records = true, maps.Clone(st.ledger.entries), e.ProfileRows(st.user)
		if st.state == releasing {
			p.records = st.unwritten
		}
	}
	p.changes, st.unwritten, st.delivered, st.whole = p.records, nil, nil, false
	if p.write.Release {
		st.hold = nil
	}
	if evenIfUnchanged || p.write.Replace || p.write.Release || len(p.records)+len(p.ledger)+len(p.write.Delivered) > 0 {
		c.profiles = append(c.profiles, p)
	}
}

func (c *cut) encode() (*archive.Commit, error) {
	commit := c.commit
	commit.At, commit.Ledger = c.at, c.ledger.rows()
	for _, slot := range c.slots {
		header, err := json.Marshal(slot.header)
		if err != nil {
			return nil, fmt.Errorf("encode the header: %w", err)
		}
		slot.write.Header, slot.write.Rows = header, archiveRows(slot.records)
		commit.Saves = append(commit.Saves, slot.write)
	}
	for _, p := range c.profiles {
		p.write.Rows = append(archiveRows(p.records), p.ledger.rows()...)
		commit.Profiles = append(commit.Profiles, p.write)
	}
	return &commit, nil
}

// archiveRows encodes records. Of two with the same key, the later counts.
func archiveRows(records []engine.Record) []archive.Row {
	rows := make([]archive.Row, 0, len(records))
	places := make(map[[2]string]int, len(records))
	for _, row := range engine.StoreAll(records) {
		name := [2]string{row.Table, row.Key}
		if i, seen := places[name]; seen {
			rows[i] = row
		} else {
			places[name], rows = len(rows), append(rows, row)
		}
	}
	return rows
}

func storedRows(rows []archive.Row) []archive.Row {
	return slices.DeleteFunc(rows, func(row archive.Row) bool { return row.Table == ledgerTable })
}
