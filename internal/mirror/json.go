package mirror

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gameserver/gameserver/internal/wire"
)

func (m *Mirror) applyJSON(frame []byte) (Update, error) {
	f, err := wire.ParseServer(frame)
	if err != nil {
		return Update{}, err
	}
	update := Update{Frame: f}
	at := Position{Epoch: f.Epoch, Revision: f.Revision, Tick: f.Tick, Ack: f.Ack}
	switch f.Type {
	case wire.BaselineFrame:
		update.Changes = m.replace(at, jsonTables(f.Tables), nil)
	case wire.DiffFrame:
		var applies bool
		if applies, update.Gap = m.admit(at, f.Base); !applies {
			break
		}
		edits, err := m.jsonEdits(&f)
		if err != nil {
			return Update{}, err
		}
		update.Changes = m.commit(at, edits)
	}
	return update, nil
}

func jsonTables(source map[string]map[string]json.RawMessage) map[string]*table {
	tables := make(map[string]*table, len(source))
	for name, rows := range source {
		t := &table{name: name, rows: make(map[string]*row, len(rows))}
		for key, value := range rows {
			t.rows[key] = &row{key: key, json: value}
		}
		tables[name] = t
	}
	return tables
}

func (m *Mirror) jsonEdits(f *wire.ServerFrame) ([]edit, error) {
	if m.indexed != nil {
		return nil, errors.New("a JSON diff follows a binary baseline")
	}
	var edits []edit
	for name, keys := range f.Del {
		for _, key := range keys {
			if f.Set[name][key] != nil {
				return nil, fmt.Errorf("row %q of %q is both set and removed", key, name)
			}
			if t := m.tables[name]; t != nil {
				edits = append(edits, edit{table: t, key: key})
			}
		}
	}
	for name, rows := range f.Set {
		if m.tables[name] == nil {
			m.tables[name] = &table{name: name, rows: map[string]*row{}}
		}
		for key, value := range rows {
			edits = append(edits, edit{table: m.tables[name], key: key, row: &row{key: key, json: value}})
		}
	}
	return edits, nil
}
