package world

import (
	"context"
	"encoding/json"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// Place is a world that has a seat for a user.
type Place struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Reserved is set for a seat that waits for their join.
	Reserved bool `json:"reserved,omitempty"`
}

// PlaceOf gives nil unless the user is a member, perhaps in reconnect grace, or has a reservation.
func (w *World) PlaceOf(ctx context.Context, user string) (*Place, error) {
	return look(ctx, w, func(l *loop) (*Place, error) {
		if member := l.roster.Seat(user).IsMember(); member || l.roster.Standing(user) != 0 {
			return &Place{w.ID.Kind, w.ID.Name, !member}, nil
		}
		return nil, nil
	})
}

// ProfileCopy is a profile as a world has it, which may be newer than the store's.
type ProfileCopy struct {
	Rows []step.StoredRow `json:"rows"`
}

// CopyProfile gives nil unless the world has the user's profile. Its rows are
// those that a world of the kind named would have: only a member of this one has transient fields.
func (w *World) CopyProfile(ctx context.Context, user, kind string) (*ProfileCopy, error) {
	view := schema.Stored
	records, err := look(ctx, w, func(l *loop) (*[]engine.Record, error) {
		if seat := l.roster.Seat(user); seat != nil && seat.Holds() {
			if kind == w.ID.Kind && seat.IsMember() {
				view = schema.Whole
			}
			return new(l.engine.ProfileRows(user)), nil
		} else if rows, ok := l.roster.Unstored(user); ok {
			return &rows, nil
		}
		return nil, nil
	})
	if records == nil {
		return nil, err
	}
	var copied ProfileCopy
	for _, r := range *records {
		copied.Rows = append(copied.Rows, r.Store(view))
	}
	return &copied, err
}

// SentOfProfile loads a profile's rows as a join would, and gives what its user would be sent of them.
func (k *Kind) SentOfProfile(ctx context.Context, user string, rows []step.StoredRow) (map[string]map[string]json.RawMessage, error) {
	plan := k.Plan()
	records, err := plan.Restore(ctx, rows, (*engine.Table).InProfile)
	if err != nil {
		return nil, restoreError(ctx, "profile "+archive.ProfileID{Group: k.ProfileGroup, User: user}.String(), err)
	}
	return plan.SentOfProfile(user, records), nil
}

// RowsOf returns the rows that a user owns outside their profile, saved or not, with every field.
func (w *World) RowsOf(ctx context.Context, user string) (rows []step.StoredRow, _ error) {
	records, err := look(ctx, w, func(l *loop) ([]engine.Record, error) { return engine.RowsOf(l.engine, user), nil })
	for _, r := range records {
		rows = append(rows, r.Store(schema.Whole))
	}
	return rows, err
}
