// Package mirror is the client's side of replication: it rebuilds a player's
// view of a world from server frames in either encoding.
package mirror

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/gameserver/gameserver/internal/wire"
)

// A Mirror holds the rows that one player sees. The zero value is empty and
// waits for a baseline. It is not safe for concurrent use. The JSON that it
// hands out is never changed afterwards, and the caller must not change it.
type Mirror struct {
	at     Position
	tables map[string]*table // nil before the first baseline
	// indexed holds the tables in schema order. It is nil unless the baseline
	// was binary.
	indexed []*table
	inGap   bool
}

// Position is a mirror's place in a world's history.
type Position struct {
	Epoch               string
	Revision, Tick, Ack uint64
}

// Update is what one frame did.
type Update struct {
	// Frame is the frame itself. Of a binary one it has only the Type.
	Frame wire.ServerFrame
	// Changes are the rows that now differ, ordered by table and key.
	Changes []Change
	// Gap asks the caller to send a resync. It is set once until a baseline comes.
	Gap bool
}

// Change is one row's change. Old is nil if it was added, and New if it was
// removed.
type Change struct {
	Table, Key string
	Old, New   json.RawMessage
}

type table struct {
	name string
	rows map[string]*row

	// In the binary encoding only.
	fields []field
	byID   map[uint64]*row
}

type row struct {
	key  string
	json json.RawMessage

	// In the binary encoding only.
	id    uint64
	cells []cell
}

// An edit is a decoded entry, held back until its whole frame proves sound.
type edit struct {
	table *table
	key   string
	row   *row // nil removes
}

// Apply takes any server frame, and does not keep it. After an error the
// mirror is as it was.
func (m *Mirror) Apply(frame []byte) (update Update, err error) {
	switch {
	case len(frame) == 0:
		err = errors.New("it is empty")
	case frame[0] == wire.BaselineTag:
		update, err = m.applyBinaryBaseline(frame[1:])
	case frame[0] == wire.DiffTag:
		update, err = m.applyBinaryDiff(frame[1:])
	case frame[0] < '\t':
		// The binary form of a frame type from a later version.
	default:
		update, err = m.applyJSON(frame)
	}
	if err != nil {
		return Update{}, fmt.Errorf("malformed server frame: %w", err)
	}
	slices.SortFunc(update.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Key, b.Key))
	})
	return update, nil
}

// Position is that of the last baseline or diff applied.
func (m *Mirror) Position() Position { return m.at }

// Row returns one row, or nil.
func (m *Mirror) Row(table, key string) json.RawMessage { return m.tables[table].get(key) }

// Len is the number of rows in a table.
func (m *Mirror) Len(table string) int {
	if t := m.tables[table]; t != nil {
		return len(t.rows)
	}
	return 0
}

// Rows returns a new map of a table's rows.
func (m *Mirror) Rows(table string) map[string]json.RawMessage {
	rows := make(map[string]json.RawMessage, m.Len(table))
	if t := m.tables[table]; t != nil {
		for key, r := range t.rows {
			rows[key] = r.json
		}
	}
	return rows
}

// Tables returns new maps of every table, empty ones too.
func (m *Mirror) Tables() map[string]map[string]json.RawMessage {
	tables := make(map[string]map[string]json.RawMessage, len(m.tables))
	for name := range m.tables {
		tables[name] = m.Rows(name)
	}
	return tables
}

// admit says whether a diff applies and, if not, whether to report a gap.
func (m *Mirror) admit(at Position, base uint64) (applies, gap bool) {
	if m.tables != nil && at.Epoch == m.at.Epoch {
		if base == m.at.Revision {
			return true, false
		}
		if at.Revision <= m.at.Revision {
			return false, false
		}
	}
	gap, m.inGap = !m.inGap, true
	return false, gap
}

// replace installs a baseline and returns how it differs from what was held.
func (m *Mirror) replace(at Position, tables map[string]*table, indexed []*table) []Change {
	var changes []Change
	for name, t := range tables {
		for key, r := range t.rows {
			if old := m.Row(name, key); !bytes.Equal(old, r.json) {
				changes = append(changes, Change{Table: name, Key: key, Old: old, New: r.json})
			}
		}
	}
	for name, t := range m.tables {
		for key, r := range t.rows {
			if tables[name].get(key) == nil {
				changes = append(changes, Change{Table: name, Key: key, Old: r.json})
			}
		}
	}
	*m = Mirror{at: at, tables: tables, indexed: indexed}
	return changes
}

// commit applies a diff's edits and returns those that changed something.
func (m *Mirror) commit(at Position, edits []edit) []Change {
	m.at = at
	changes := make([]Change, 0, len(edits))
	for _, e := range edits {
		old := e.table.get(e.key)
		e.table.put(e.key, e.row)
		if now := e.table.get(e.key); !bytes.Equal(old, now) {
			changes = append(changes, Change{Table: e.table.name, Key: e.key, Old: old, New: now})
		}
	}
	return changes
}

func (t *table) get(key string) json.RawMessage {
	if t != nil {
		if r := t.rows[key]; r != nil {
			return r.json
		}
	}
	return nil
}

func (t *table) put(key string, r *row) {
	if old := t.rows[key]; old != nil && (r == nil || r.id != old.id) {
		delete(t.byID, old.id)
	}
	if r == nil {
		delete(t.rows, key)
		return
	}
	t.rows[key] = r
	if t.byID != nil {
		t.byID[r.id] = r
	}
}
