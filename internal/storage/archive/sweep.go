package archive

import (
	"context"
	"errors"
	"time"

	"github.com/gameserver/gameserver/internal/storage/store"
)

// expiry lends Sweep a world's token for the commit after its last. If the
// world commits or is opened again first, the store ignores the sweep.
type expiry struct {
	At    time.Time `json:"at"`
	Token string    `json:"token"`
	Seq   uint64    `json:"seq"`
}

func expiryPlace() place { return place{expirySpace, "the list of expiring worlds"} }

func (p *plan) addExpiry(at time.Time) error {
	w := p.world
	key := join(w.id.Kind, w.id.Name)
	if at.IsZero() {
		if !w.manifest.Expires.IsZero() {
			p.write(expiryPlace(), records{key: nil})
		}
		return nil
	}
	record, err := sealJSON(key, expiry{at, w.guard.Token, p.batch.Seq + 1})
	if err != nil {
		return w.id.place().refuse(err)
	}
	p.write(expiryPlace(), records{key: record})
	return nil
}

// Sweep deletes the worlds that expired before now, and returns them. One that
// fails does not stop the rest.
func (a *Archive) Sweep(ctx context.Context, now time.Time) ([]WorldID, error) {
	entries, err := a.read(ctx, expiryPlace(), store.Range{})
	if err != nil {
		return nil, err
	}
	var swept []WorldID
	var failures []error
	for _, entry := range entries {
		var due expiry
		name, err := split(entry.Key, 2)
		if err := errors.Join(err, unsealJSON(entry.Key, entry.Value, &due)); err != nil {
			failures = append(failures, expiryPlace().damaged(err))
			continue
		}
		if !now.After(due.At) {
			continue
		}
		id := WorldID{name[0], name[1]}
		if gone, err := a.sweepWorld(ctx, id, due); err != nil {
			failures = append(failures, err)
		} else if gone {
			swept = append(swept, id)
		}
	}
	return swept, errors.Join(failures...)
}

func (a *Archive) sweepWorld(ctx context.Context, id WorldID, due expiry) (gone bool, err error) {
	spaces, err := a.slotSpaces(ctx, id)
	if err != nil {
		return false, err
	}
	fence := id.place().space
	batch := &store.Batch{
		Guards:  []store.Guard{{Fence: fence, Token: due.Token}},
		Seq:     due.Seq,
		Writes:  []store.Write{{Space: expirySpace, Values: records{join(id.Kind, id.Name): nil}}},
		Release: []string{fence},
	}
	for _, space := range append(spaces, id.place().space, id.ledger().space) {
		batch.Writes = append(batch.Writes, store.Write{Space: space, Clear: true})
	}
	if err := a.store.Commit(ctx, batch); errors.Is(err, ErrFenced) {
		return false, nil
	} else if err != nil {
		return false, id.place().failed(err)
	}
	exists, err := a.Exists(ctx, id)
	return !exists, err
}
