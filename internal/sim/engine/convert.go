package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/step"
)

// StoredRow is a row as it is stored: JSON, at the version that wrote it. A nil
// Value is a deletion.
type StoredRow struct {
	Table   string
	Key     string
	Owner   string
	Grants  []string
	Version int
	Value   json.RawMessage
}

// Store converts a record for the store, or with [schema.Whole] for a reload.
func (r Record) Store(view schema.View) StoredRow {
	if r.Deleted {
		return StoredRow{Table: r.Table.Name, Key: r.Key}
	}
	return StoredRow{r.Table.Name, r.Key, r.Owner, r.Grants, r.Table.Version, r.Table.Schema.AppendJSON(nil, r.Data, view)}
}

// migrationBatch bounds one call to a plugin, which may be in another process.
const migrationBatch = 1000

// Restore migrates and packs stored rows. It skips those whose table the plan
// lacks or wanted declines. It may block, and may run on any goroutine.
func (plan *Plan) Restore(ctx context.Context, rows []StoredRow, wanted func(*Table) bool) ([]Record, error) {
	type era struct {
		table   *Table
		version int
	}
	var eras []era
	grouped := map[era][]StoredRow{}
	for _, row := range rows {
		if t := plan.tables[row.Table]; t != nil && wanted(t) {
			key := era{t, max(row.Version, 1)}
			if grouped[key] == nil {
				eras = append(eras, key)
			}
			grouped[key] = append(grouped[key], row)
		}
	}
	records := make([]Record, 0, len(rows))
	for _, era := range eras {
		for batch := range slices.Chunk(grouped[era], migrationBatch) {
			var err error
			if records, err = era.table.restore(ctx, records, batch, era.version); err != nil {
				return nil, &PluginError{era.table.Plugin.Name, fmt.Errorf("table %s: %w", era.table.Name, err)}
			}
		}
	}
	return records, nil
}

func (t *Table) restore(ctx context.Context, records []Record, rows []StoredRow, version int) (_ []Record, err error) {
	values := make([]json.RawMessage, len(rows))
	for i, row := range rows {
		values[i] = row.Value
	}
	switch {
	case version > t.Version:
		return nil, fmt.Errorf("it was saved at version %d, newer than this plugin's %d", version, t.Version)
	case version < t.Version:
		if values, err = t.Plugin.Runner.Migrate(ctx, t.Name, version, values); err != nil {
			return nil, err
		}
		if len(values) != len(rows) {
			return nil, fmt.Errorf("the migration gave %d rows for %d", len(values), len(rows))
		}
	}
	for i, row := range rows {
		data, err := t.Schema.FromJSON(values[i])
		if err != nil {
			return nil, fmt.Errorf("row %.64q: %w (changing a field's type needs a migration)", row.Key, err)
		}
		records = append(records, Record{Table: t, Key: row.Key, Owner: row.Owner, Grants: row.Grants, Data: data})
	}
	return records, nil
}

// Rebuild returns this world as it would be under another plan, with every row
// and all that waits, and leaves this one as it is. Of the two, the caller
// closes one before it steps the other. Jobs that were running start again.
//
// The new world counts its rows as stored: take the old one's changes first.
func (e *Engine) Rebuild(ctx context.Context, plan *Plan) (*Engine, error) {
	var records []Record
	var changed []StoredRow
	for _, r := range e.Rows(func(*Table) bool { return true }) {
		switch t := plan.tables[r.Table.Name]; {
		case t == nil:
		case t.InProfile() != r.Table.InProfile():
			return nil, &PluginError{t.Plugin.Name, fmt.Errorf("table %s cannot move into or out of profiles while it has rows", t.Name)}
		case t.Plugin.Declaration == r.Table.Plugin.Declaration:
			r.Table = t
			records = append(records, r)
		default:
			changed = append(changed, r.Store(schema.Whole))
		}
	}
	migrated, err := plan.Restore(ctx, changed, func(*Table) bool { return true })
	if err != nil {
		return nil, err
	}
	image := Image{Header: e.liveHeader(), Rows: append(records, migrated...)}
	image.DropItems(func(item *step.Item) bool { return item.Kind == step.JobDone })
	next := New(plan, e.info, image)
	next.admissions, next.joins, next.unsaved = maps.Clone(e.admissions), e.joins, true
	next.out.Answers, next.out.Requests = slices.Clone(e.out.Answers), slices.Clone(e.out.Requests)
	for _, m := range e.joining {
		next.joining = append(next.joining, milestone{user: m.user, round: next.round + 1})
	}
	return next, nil
}

// StoreAll converts records for the store.
func StoreAll(records []Record) []StoredRow {
	rows := make([]StoredRow, len(records))
	for i, r := range records {
		rows[i] = r.Store(schema.Stored)
	}
	return rows
}
