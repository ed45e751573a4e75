package mirror

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/gameserver/gameserver/internal/wire"
)

const (
	maxQuantum = 1 << 51

	// Field names and empty structs take no room in a frame, so a short one
	// could stand for any amount of JSON. These bound what it may.
	expansionFloor   = 1 << 20
	expansionPerByte = 256
)

// cell is one field of a binary row.
type cell struct {
	end int   // where its `"name":value` ends in the row's JSON
	q   int64 // if it is quantised
}

// decoder turns one binary frame's sections into edits.
type decoder struct {
	*wire.Reader
	out   []byte // the JSON of the row being read
	limit int    // the length that out may reach
	keys  map[tableKey]bool
	ids   map[tableID]bool
}

type tableKey struct {
	table *table
	key   string
}

type tableID struct {
	table *table
	id    uint64
}

func (m *Mirror) applyBinaryBaseline(body []byte) (Update, error) {
	r := wire.NewReader(body)
	at := Position{Epoch: string(r.Text()), Revision: r.Uint(), Tick: r.Uint(), Ack: r.Uint()}
	schema := r.Text()
	if r.Err() != nil {
		return Update{}, r.Err()
	}
	tables, indexed, err := parseSchema(schema)
	if err != nil {
		return Update{}, err
	}
	edits, err := readSections(r, indexed)
	if err != nil {
		return Update{}, err
	}
	for _, e := range edits {
		e.table.put(e.key, e.row)
	}
	return Update{Frame: wire.ServerFrame{Type: wire.BaselineFrame}, Changes: m.replace(at, tables, indexed)}, nil
}

func (m *Mirror) applyBinaryDiff(body []byte) (Update, error) {
	r := wire.NewReader(body)
	revision, gap := r.Uint(), r.Uint()
	at := Position{Epoch: m.at.Epoch, Revision: revision, Tick: r.Uint(), Ack: r.Uint()}
	if gap > revision {
		r.Fail(errors.New("the base revision is negative"))
	}
	if r.Err() != nil {
		return Update{}, r.Err()
	}
	update := Update{Frame: wire.ServerFrame{Type: wire.DiffFrame}}
	var applies bool
	if applies, update.Gap = m.admit(at, revision-gap); !applies {
		return update, nil
	}
	edits, err := readSections(r, m.indexed)
	if err != nil {
		return Update{}, err
	}
	update.Changes = m.commit(at, edits)
	return update, nil
}

func readSections(r *wire.Reader, tables []*table) ([]edit, error) {
	d := decoder{
		Reader: r,
		limit:  expansionFloor + expansionPerByte*min(r.Len(), math.MaxInt/2/expansionPerByte),
		keys:   map[tableKey]bool{},
		ids:    map[tableID]bool{},
	}
	var edits []edit
	for d.Len() > 0 {
		index := d.Uint()
		if index >= uint64(len(tables)) {
			return nil, fmt.Errorf("the schema has no table %d", index)
		}
		t := tables[index]
		usual := d.mask(t)
		for head := d.Uint(); head != 0; head = d.Uint() {
			edits = append(edits, d.entry(t, head, usual))
		}
		if d.Err() != nil {
			return nil, fmt.Errorf("table %q: %w", t.name, d.Err())
		}
	}
	return edits, nil
}

func (d *decoder) mask(t *table) (mask uint64) {
	for i, b := range d.Take((len(t.fields) + 7) / 8) {
		mask |= uint64(b) << (8 * i)
	}
	if mask>>len(t.fields) != 0 {
		d.Fail(errors.New("a mask names a field that does not exist"))
	}
	return mask
}

func (d *decoder) entry(t *table, head, usual uint64) edit {
	id, op := head>>2, head&3
	old := t.byID[id]
	if id == 0 || (old == nil && op != wire.OpWhole) {
		d.Fail(fmt.Errorf("no row has id %d", id))
		return edit{}
	}
	var e edit
	switch op {
	case wire.OpUsual:
		e = edit{t, old.key, d.changedRow(t, old, usual)}
	case wire.OpMasked:
		e = edit{t, old.key, d.changedRow(t, old, d.mask(t))}
	case wire.OpWhole:
		key := string(d.Text())
		if (old != nil && old.key != key) || d.ids[tableID{t, id}] {
			d.Fail(fmt.Errorf("row id %d is in use", id))
		}
		d.ids[tableID{t, id}] = true
		e = edit{t, key, d.changedRow(t, &row{key: key, id: id}, math.MaxUint64)}
	case wire.OpRemove:
		e = edit{t, old.key, nil}
	}
	if d.keys[tableKey{t, e.key}] {
		d.Fail(fmt.Errorf("row %q occurs twice", e.key))
	}
	d.keys[tableKey{t, e.key}] = true
	return e
}

// changedRow reads the fields in mask, and takes the others from old.
func (d *decoder) changedRow(t *table, old *row, mask uint64) *row {
	cells := make([]cell, len(t.fields))
	copy(cells, old.cells)
	d.out = append(d.out[:0], '{')
	d.limit += len(old.json)
	oldStart := 1
	for i := range t.fields {
		f, c := &t.fields[i], &cells[i]
		d.comma(i > 0)
		switch {
		case mask>>i&1 == 0:
			d.out = append(d.out, old.json[oldStart:c.end]...)
		case f.quantised():
			d.out = append(d.out, f.label...)
			c.q = d.quantum(f, c.q)
		default:
			d.out = append(d.out, f.label...)
			d.value(f)
		}
		oldStart, c.end = c.end+1, len(d.out)
	}
	d.out = append(d.out, '}')
	d.sound()
	d.limit -= len(d.out)
	return &row{key: old.key, id: old.id, json: bytes.Clone(d.out), cells: cells}
}

// quantum reads what to add to q, and writes the value that results.
func (d *decoder) quantum(f *field, q int64) int64 {
	q += d.Int() // An overflow lands far outside the range too.
	value := float64(q) / f.Scale
	if q < -maxQuantum || q > maxQuantum || math.IsInf(value, 0) {
		d.Fail(fmt.Errorf("field %q is out of range", f.Name))
	}
	d.float(value, 64)
	return q
}

// sound reports whether decoding may go on.
func (d *decoder) sound() bool {
	if len(d.out) > d.limit {
		d.Fail(errors.New("the rows are far larger than their frame"))
	}
	return d.Err() == nil
}
