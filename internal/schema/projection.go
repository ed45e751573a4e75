package schema

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// A Projection turns a table's rows into the rows that a reader asked for.
// Fields are matched by name, in any letter case, and any number, or the
// numbers of a map, can be read as float64.
type Projection struct {
	from   Schema
	fields []projected
	// used is how many of from's fields must be walked.
	used int
	// read has a bit for each of from's fields that the reader gets.
	read uint64
}

type projected struct {
	source int    // index in from, or -1 for a field that the table lacks
	zero   []byte // the value of a field that the table lacks
	widen  bool
}

// Project matches a reader's schema to a table's.
func Project(from, to Schema) (*Projection, error) {
	p := &Projection{from: from}
	for _, want := range to {
		i := slices.IndexFunc(from, func(f Field) bool { return f.Name == want.Name })
		if i < 0 {
			i = slices.IndexFunc(from, func(f Field) bool { return strings.EqualFold(f.Name, want.Name) })
		}
		field := projected{source: i}
		switch {
		case i < 0 && want.MayLack:
			field.zero, _ = new(packer).pack(&want.Type, nil, nil) // every type has a zero
		case i < 0:
			return nil, fmt.Errorf("it has no field %q", want.Name)
		case from[i].packsLike(&want.Type):
		case from[i].widensTo(&want.Type):
			field.widen = true
		default:
			return nil, fmt.Errorf("its field %q is of another type (%s)", want.Name, from[i].Kind)
		}
		p.fields = append(p.fields, field)
		if i >= 0 {
			p.used, p.read = max(p.used, i+1), p.read|1<<i
		}
	}
	return p, nil
}

func (t *Type) widensTo(want *Type) bool {
	if t.Kind == Map && want.Kind == Map {
		return t.Of.widensTo(want.Of)
	}
	return t.Kind.isNumber() && want.Kind == F64
}

// appendWidened appends the packed value at the start of data, with float64 for its numbers.
func (t *Type) appendWidened(dst, data []byte) []byte {
	if t.Kind != Map {
		return appendF64(dst, t.number(data))
	}
	count, n := binary.Uvarint(data)
	dst, data = append(dst, data[:n]...), data[n:]
	for range count {
		key, value := cutText(data)
		dst, data = t.Of.appendWidened(AppendText(dst, key), value), value[t.Of.Size(value):]
	}
	return dst
}

// Differs reports whether two packed rows differ in a field that the reader gets.
func (p *Projection) Differs(a, b []byte) bool {
	for i := range p.used {
		sizeA, sizeB := p.from[i].Size(a), p.from[i].Size(b)
		if p.read&(1<<i) != 0 && !bytes.Equal(a[:sizeA], b[:sizeB]) {
			return true
		}
		a, b = a[sizeA:], b[sizeB:]
	}
	return false
}

// Append appends the reader's form of a packed row.
func (p *Projection) Append(dst, row []byte) []byte {
	var starts [MaxFields + 1]int32
	for i := range p.used {
		starts[i+1] = starts[i] + int32(p.from[i].Size(row[starts[i]:]))
	}
	for i := range p.fields {
		switch f := &p.fields[i]; {
		case f.source < 0:
			dst = append(dst, f.zero...)
		case f.widen:
			dst = p.from[f.source].appendWidened(dst, row[starts[f.source]:])
		default:
			dst = append(dst, row[starts[f.source]:starts[f.source+1]]...)
		}
	}
	return dst
}
