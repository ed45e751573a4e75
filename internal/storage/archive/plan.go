package archive

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/gameserver/gameserver/store"
)

// plan is a commit worked out as a batch, with what the world must remember
// once it is stored. Until then the world is unchanged.
type plan struct {
	world    *World
	source   *Commit
	batch    store.Batch
	holds    map[string]*Hold // by fence
	manifest manifest
	slot     *slotState // of the slot that will be active, if read
	updates  []func()
	// size is that of the slots' rows in the batch, and patched the slots that it gives a patch.
	size    pieceSize
	patched []place
	// unseen is set for a piece of a big write.
	unseen bool
	// noRoom, once set, is why the batch is being withdrawn. It is not sent again.
	noRoom error
}

func (w *World) newPlan() *plan {
	return &plan{
		world:    w,
		batch:    store.Batch{Guards: []store.Guard{w.guard}},
		holds:    map[string]*Hold{},
		manifest: w.manifest,
	}
}

func (p *plan) write(to place, changes records) {
	if len(changes) > 0 {
		p.batch.Writes = append(p.batch.Writes, store.Write{Space: to.space, Values: changes})
	}
}

func (p *plan) replace(to place, all records) {
	p.batch.Writes = append(p.batch.Writes, store.Write{Space: to.space, Clear: true, Values: all})
}

// stage writes changes to a row set, under a new header.
func (p *plan) stage(to place, x *index, changes records, next header) error {
	stored, err := x.stage(changes, next)
	if err != nil {
		return to.refuse(err)
	}
	p.write(to, changes)
	p.updates = append(p.updates, stored)
	return nil
}

func (c *Commit) checkSlots() error {
	err := CheckSlot(cmp.Or(c.Activate, DefaultSlot))
	for _, slot := range c.Clear {
		err = cmp.Or(err, CheckSlot(slot))
	}
	written := map[string]bool{}
	for _, s := range c.Saves {
		err = cmp.Or(err, CheckSlot(s.Slot), CheckReadableSlot(cmp.Or(s.From, s.Slot)))
		if written[s.Slot] {
			return errors.New("one commit writes slot " + s.Slot + " twice")
		}
		written[s.Slot] = true
	}
	return err
}

func (p *plan) add(ctx context.Context, c *Commit) error {
	w := p.world
	if err := c.checkSlots(); err != nil {
		return w.id.place().refuse(err)
	}
	p.source = c
	p.manifest.Active = cmp.Or(c.Activate, w.manifest.Active)
	if p.manifest.Active == w.manifest.Active {
		p.slot = w.slot
	}
	if err := p.addSlots(ctx, c); err != nil {
		return err
	}
	if err := p.addLedger(ctx, c.Ledger, c.ReplaceLedger); err != nil {
		return err
	}
	for _, profile := range c.Profiles {
		if err := p.addProfile(profile); err != nil {
			return err
		}
	}
	if err := p.post(c.Postings); err != nil {
		return err
	}
	if c.Discard && len(p.manifest.Slots) == 0 {
		p.replace(w.id.place(), nil)
		p.replace(w.id.ledger(), nil)
		p.manifest = manifest{Active: DefaultSlot}
		return p.addExpiry(time.Time{})
	}
	return p.addManifest(c.Expires)
}

func (p *plan) addLedger(ctx context.Context, rows []Row, replace bool) error {
	w, to := p.world, p.world.id.ledger()
	if len(rows) == 0 && (!replace || !w.manifest.Ledger) {
		return nil
	}
	changes, err := encodeRows(rows)
	if err != nil {
		return to.refuse(err)
	}
	if w.ledger == nil {
		set, err := w.archive.readRowSet(ctx, to, w.manifest.Ledger)
		if err != nil {
			return err
		}
		w.ledger = set.index
	}
	if p.manifest.Ledger = true; replace {
		w.ledger.narrow(changes)
	}
	return p.stage(to, w.ledger, changes, header{})
}

func (p *plan) addProfile(write ProfileWrite) error {
	hold := write.Hold
	to := hold.id.place()
	if p.holds[hold.guard.Fence] != nil {
		return to.refuse(errors.New("one commit writes it twice"))
	}
	p.holds[hold.guard.Fence] = hold
	p.batch.Guards = append(p.batch.Guards, hold.guard)
	if write.Release {
		p.batch.Release = append(p.batch.Release, hold.guard.Fence)
	}
	changes, err := encodeRows(write.Rows)
	if err != nil {
		return to.refuse(err)
	}
	if write.Replace {
		hold.index.narrow(changes)
	}
	if len(changes) == 0 && !write.Replace {
		return nil
	}
	return p.stage(to, hold.index, changes, header{SavedAt: cmp.Or(hold.stamp, p.source.At)})
}

func deletions(keys []string) records {
	changes := make(records, len(keys))
	for _, key := range keys {
		changes[key] = nil
	}
	return changes
}

// addManifest comes last. A world that has saved nothing gets no manifest.
func (p *plan) addManifest(expires time.Time) error {
	w := p.world
	changed := !p.manifest.sameContent(w.manifest)
	if !changed && !w.manifest.stored {
		return nil
	}
	p.manifest.Expires, p.manifest.stored = expires, true
	// An opening's first commit writes it regardless, to heal a damaged copy.
	if changed || !w.wrote || !expires.Equal(w.manifest.Expires) {
		write, err := p.manifest.write(w.id)
		if err != nil {
			return w.id.place().refuse(err)
		}
		p.batch.Writes = append(p.batch.Writes, write)
	}
	return p.addExpiry(expires)
}
