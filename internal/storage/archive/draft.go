package archive

import (
	"bytes"
	"context"
	"maps"

	"github.com/gameserver/gameserver/store"
)

// maxKeptPieces bounds what a world remembers of its last save, for the previous copy.
const maxKeptPieces = 8

// A draft gathers the changes to a slot. A few go in the plan's batch. More are
// staged, a piece at a time, as a patch that the batch publishes.
type draft struct {
	plan  *plan
	slots []place
	piece records
	size  pieceSize
	// head has the records that are not rows, which always go in the batch.
	head records
	// patches is set once a piece is staged. Each of the draft's slots has its own, so
	// that all the room is taken before they are published, and folding takes none.
	patches []string
	// kept has the staged pieces, unless they were too many.
	kept   []records
	pieces int
}

func (p *plan) newDraft(slots ...place) *draft {
	return &draft{plan: p, slots: slots, piece: records{}, head: records{}}
}

// put sets a record, or with nil deletes it.
func (d *draft) put(ctx context.Context, key string, record []byte) error {
	if key == headerKey || key == patchKey {
		d.head[key] = record
		return nil
	}
	if d.size.reached(d.plan.world.archive.piece) {
		if err := d.stage(ctx); err != nil {
			return err
		}
	}
	d.piece[key] = record
	d.size.count(key, record)
	return nil
}

func (d *draft) putHeader(to place, h header) (err error) {
	if d.head[headerKey], err = sealJSON(headerKey, h); err != nil {
		return to.refuse(err)
	}
	return nil
}

func (d *draft) stage(ctx context.Context) error {
	w := d.plan.world
	for len(d.patches) < len(d.slots) {
		patch := newPatchSpace(w.id)
		d.patches, w.staged, w.tidy = append(d.patches, patch), append(w.staged, patch), false
	}
	staged := d.piece
	if d.pieces++; d.pieces <= maxKeptPieces {
		d.kept, staged = append(d.kept, d.piece), maps.Clone(d.piece)
	} else {
		d.kept = nil
	}
	for key, record := range staged {
		if record == nil {
			staged[key] = []byte(tombstone)
		}
	}
	d.piece, d.size = make(records, len(staged)), pieceSize{}
	var writes []store.Write
	for _, patch := range d.patches {
		writes = append(writes, store.Write{Space: patch, Values: staged})
	}
	return w.sendPiece(ctx, writes...)
}

// publish has the plan's batch apply the draft to each of its slots.
func (d *draft) publish(ctx context.Context) error {
	p, limit := d.plan, d.plan.world.archive.piece
	// A batch has room for a save and its previous copy, and as much again for other slots.
	if len(d.piece) > 0 && (d.patches != nil || p.size.reached(pieceSize{3 * limit.Records, 3 * limit.Bytes})) {
		if err := d.stage(ctx); err != nil {
			return err
		}
	}
	for i, to := range d.slots {
		head := d.head
		if d.patches != nil {
			head = maps.Clone(head)
			head[patchKey], p.patched = seal(patchKey, []byte(d.patches[i])), append(p.patched, to)
		}
		p.write(to, d.piece)
		p.write(to, head)
		p.size = pieceSize{p.size.Records + d.size.Records, p.size.Bytes + d.size.Bytes}
	}
	return nil
}

// changes gives all of a published draft in order, or nil if it was too big to keep.
func (d *draft) changes() []records {
	if d.pieces > maxKeptPieces {
		return nil
	}
	return append(d.kept, d.piece, d.head)
}

// copySlot drafts the least changes that make one slot's records another's, sound
// or not. With cleared, the batch empties the target first. Any further targets are like the first.
func (p *plan) copySlot(ctx context.Context, from place, cleared bool, to ...place) (*draft, error) {
	a, d := p.world.archive, p.newDraft(to...)
	source, err := openSlot(ctx, a, from)
	target := &slotCursor{base: &pager{ended: true}, patch: &pager{ended: true}}
	if err == nil && !cleared {
		target, err = openSlot(ctx, a, to[0])
	}
	var want, has *store.Entry
	for nextWanted, nextHad := true, true; err == nil; {
		if nextWanted {
			want, err = source.next(ctx)
		}
		if nextHad && err == nil {
			has, err = target.next(ctx)
		}
		if err != nil || want == nil && has == nil {
			break
		}
		nextWanted, nextHad = has == nil || want != nil && want.Key <= has.Key, want == nil || has != nil && has.Key <= want.Key
		if !nextWanted {
			err = d.put(ctx, has.Key, nil)
		} else if !nextHad || !bytes.Equal(want.Value, has.Value) {
			err = d.put(ctx, want.Key, orEmpty(want.Value))
		}
	}
	return d, err
}

// copyOver is [plan.copySlot], published.
func (p *plan) copyOver(ctx context.Context, from, to place) error {
	d, err := p.copySlot(ctx, from, false, to)
	if err != nil {
		return err
	}
	return d.publish(ctx)
}
