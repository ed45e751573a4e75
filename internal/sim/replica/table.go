// Package replica holds a world's tables and turns their changes into frames.
//
// Writes gather until [Set.Commit], which encodes each changed row once per
// encoding in use and copies those bytes to whoever sees the row. Nothing here
// is safe for concurrent use.
package replica

import (
	"bytes"
	"iter"
	"slices"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/shelf"
)

// Reach is who is sent a table's rows.
type Reach uint8

// The reaches.
const (
	// Unsent tables are unknown to clients.
	Unsent Reach = iota
	// Public rows go to everyone.
	Public
	// Restricted rows go to their owner, their grantees and those shown them.
	Restricted
	// UnlessOwned rows go to their owner and grantees, or with no owner to everyone.
	UnlessOwned
)

// Spec describes a table.
type Spec struct {
	Name   string
	Schema schema.Schema
	Reach  Reach
	// Secret keeps even the pattern of changes in hidden rows out of frames.
	Secret bool
	// Chosen sends [Restricted] rows to those whom [Table.Choose] names, and not to their owners and grantees.
	Chosen bool
	// Pinned keeps each row the same [Row] for as long as it lives. In another
	// table that holds only until the next commit, as big ones shelve their rows.
	Pinned bool
	// ShelveAt, unless zero, takes the place of [shelf.Big].
	ShelveAt int
}

// Row is one row. Its exported fields are for reading, except Marks.
type Row struct {
	Key, Owner string
	Grants     []string
	// Data is packed, and is overwritten by later writes.
	Data []byte
	// Marks is for the caller's own use.
	Marks uint8

	live, changed bool
	// wasLive and before are the row as of the last commit, if it has changed.
	wasLive bool
	before  []byte
	id      uint32
	// whole is 1 + its index in [Set.wholes] during a commit, or 0.
	whole  int32
	sights []sightRef
	// next is the row that [Table.Next] last found after this one.
	next *Row
}

// Table is one table of a [Set].
type Table struct {
	Spec
	set *Set
	// index is the table's place in the schema that clients get.
	index     int
	maskBytes int
	// usual is the mask that most changes had in the last commit.
	usual uint64

	// rows keeps a deleted row until the commit, so that a key occurs once in a frame.
	rows map[string]*Row
	live int
	// byID has each row under its id less one.
	byID    shelf.Objects[Row]
	freeIDs []uint32
	changed []*Row
	// recent is the row that [Table.Next] last found.
	recent *Row
	// moved holds the sights that may have begun or ended since the last commit.
	moved []*sight
	ownership
	shelving
}

// Len is the number of rows.
func (t *Table) Len() int { return t.live }

// Get returns a row, or nil.
func (t *Table) Get(key string) *Row {
	if row := t.rows[key]; row == nil {
		return t.fetch(key)
	} else if row.live {
		return row
	}
	return nil
}

// Next is [Table.Get] for keys that tend to come in the same order in each tick.
// It then needs no hash lookup, which in a large table is a cache miss.
func (t *Table) Next(key string) *Row {
	last := t.recent
	if last == nil || !last.live {
		t.recent = t.Get(key)
		return t.recent
	}
	if next := last.next; next == nil || !next.live || next.Key != key {
		last.next = t.Get(key)
	}
	t.recent = last.next
	return t.recent
}

// All yields the rows, in no order that a caller may rely on. Each is valid only
// until the next, though its key, owner and grants may be kept.
func (t *Table) All() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		var shelved *Row
		for id := uint32(1); id <= t.byID.Len(); id++ {
			row := t.byID.At(id - 1)
			if row == nil && t.shelf.Has(id) {
				if shelved == nil {
					shelved = &Row{live: true}
				}
				r := t.shelf.At(id)
				row, shelved.id, shelved.Key, shelved.Owner, shelved.Grants, shelved.Data = shelved, id, r.Key, r.Owner, r.Grants, r.Data
			}
			if row != nil && row.live && !yield(row) {
				return
			}
		}
	}
}

// Changed lists the rows that were written or deleted since the last commit.
func (t *Table) Changed() []*Row { return t.changed }

// Live is false for a row of [Table.Changed] that was deleted.
func (r *Row) Live() bool { return r.live }

// Equal reports whether a write would leave the row as it is.
func (r *Row) Equal(owner string, grants []string, data []byte) bool {
	return bytes.Equal(r.Data, data) && r.Owner == owner && slices.Equal(r.Grants, grants)
}

// Add makes a row for a key that has none. The caller must then [Table.Write] it.
func (t *Table) Add(key string) *Row {
	row := t.rows[key]
	if row == nil {
		row = &Row{Key: key}
		if last := len(t.freeIDs) - 1; last >= 0 {
			row.id, t.freeIDs = t.freeIDs[last], t.freeIDs[:last]
			t.byID.Set(row.id-1, row)
		} else {
			row.id = t.byID.Add(row) + 1
		}
		t.rows[key] = row
	}
	t.touch(row)
	row.live = true
	t.live++
	return row
}

// Write replaces a row's contents with copies of the arguments.
func (t *Table) Write(row *Row, owner string, grants []string, data []byte) {
	t.touch(row)
	row.Data = append(row.Data[:0], data...)
	if owner == row.Owner && slices.Equal(grants, row.Grants) {
		return
	}
	t.noteOwner(row, owner)
	t.entitle(row, false)
	row.Owner, row.Grants = owner, slices.Clone(grants)
	t.entitle(row, true)
}

// Delete removes a row, and with it every reason that anyone had to see it.
func (t *Table) Delete(row *Row) {
	t.touch(row)
	t.noteOwner(row, "")
	row.live, row.Owner, row.Grants = false, "", nil
	t.live--
	for _, ref := range row.sights {
		t.setReasons(ref.sight, 0)
	}
}

func (t *Table) touch(row *Row) {
	if row.changed {
		return
	}
	row.changed, row.wasLive = true, row.live
	t.changed = append(t.changed, row)
	if t.Reach != Unsent {
		row.before, row.Data = row.Data, row.before[:0]
	}
}

// settle makes the changed rows the committed ones.
func (t *Table) settle() {
	t.formerly = nil
	for _, row := range t.changed {
		row.changed = false
		if !row.live {
			delete(t.rows, row.Key)
			t.byID.Set(row.id-1, nil)
			t.shelf.Remove(row.id)
			t.freeIDs = append(t.freeIDs, row.id)
			row.Data, row.before, row.next = nil, nil, nil // another row's next may keep it
		}
	}
}
