package client

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/gameserver/gameserver/internal/exactjson"
	"github.com/gameserver/gameserver/internal/mirror"
)

// A Table reads one table of a world's mirror, decoding each row from JSON into a
// T of the caller's own. T may leave fields out. A row that does not fit is
// treated as absent, and the first in a table is reported to [World.OnError].
// Inside an any, an integer that a float64 would get wrong is a [json.Number].
type Table[T any] struct {
	world *World
	name  string
}

// NewTable returns the table of this name, such as "motion.bodies". It is empty
// while the world has none.
func NewTable[T any](w *World, name string) Table[T] { return Table[T]{world: w, name: name} }

// Get returns one row.
func (t Table[T]) Get(key string) (row T, ok bool) {
	t.world.mu.Lock()
	encoded := t.world.mirror.Row(t.name, key)
	t.world.mu.Unlock()
	return t.decode(key, encoded)
}

// All returns every row, as of one revision.
func (t Table[T]) All() map[string]T {
	t.world.mu.Lock()
	encoded := t.world.mirror.Rows(t.name)
	t.world.mu.Unlock()
	rows := make(map[string]T, len(encoded))
	for key, value := range encoded {
		if row, ok := t.decode(key, value); ok {
			rows[key] = row
		}
	}
	return rows
}

// OnAdd adds a callback for rows that appear, starting with those already there.
func (t Table[T]) OnAdd(callback func(key string, row T)) {
	listener := func(c mirror.Change) {
		if c.Old != nil {
			return
		}
		if row, ok := t.decode(c.Key, c.New); ok {
			callback(c.Key, row)
		}
	}
	w := t.world
	w.mu.Lock()
	defer w.mu.Unlock()
	w.onRow[t.name] = append(w.onRow[t.name], listener)
	if rows := w.mirror.Rows(t.name); len(rows) > 0 {
		w.callbacks.add(func() {
			for _, key := range slices.Sorted(maps.Keys(rows)) {
				listener(mirror.Change{Key: key, New: rows[key]})
			}
		})
	}
}

// OnChange adds a callback for rows that change, in fields that T has or not.
func (t Table[T]) OnChange(callback func(key string, before, after T)) {
	t.listen(func(c mirror.Change) {
		if c.Old == nil || c.New == nil {
			return
		}
		before, beforeOK := t.decode(c.Key, c.Old)
		if after, ok := t.decode(c.Key, c.New); ok && beforeOK {
			callback(c.Key, before, after)
		}
	})
}

// OnRemove adds a callback for rows that are deleted or go out of view.
func (t Table[T]) OnRemove(callback func(key string, last T)) {
	t.listen(func(c mirror.Change) {
		if c.New != nil {
			return
		}
		if last, ok := t.decode(c.Key, c.Old); ok {
			callback(c.Key, last)
		}
	})
}

func (t Table[T]) listen(listener func(mirror.Change)) {
	t.world.mu.Lock()
	defer t.world.mu.Unlock()
	t.world.onRow[t.name] = append(t.world.onRow[t.name], listener)
}

func (t Table[T]) decode(key string, encoded json.RawMessage) (T, bool) {
	var row, zero T
	if encoded == nil {
		return zero, false
	}
	if err := exactjson.Unmarshal(encoded, &row); err != nil {
		t.world.reportMisfit(t.name, fmt.Errorf("row %q of %s does not fit %T: %w", key, t.name, row, err))
		return zero, false
	}
	return row, true
}

// reportMisfit reports a table's first bad row only, as the rest are likely to
// be the same mistake on every tick.
func (w *World) reportMisfit(table string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.misfits, table) {
		w.misfits = append(w.misfits, table)
		w.callbacks.add(w.errorCallback(err))
	}
}
