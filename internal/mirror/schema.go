package mirror

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gameserver/gameserver/internal/wire"
)

const (
	maxDepth  = 16
	maxFields = 64
)

// field describes a table, one of its fields, or an element, which has no name.
type field struct {
	Name   string  `json:"name"`
	Type   string  `json:"type"`
	Scale  float64 `json:"scale"`
	Of     *field  `json:"of"`
	Fields []field `json:"fields"`

	label []byte // `"name":`
}

// parseSchema returns empty tables, by name and in order.
func parseSchema(text []byte) (map[string]*table, []*table, error) {
	var schema []field
	if err := json.Unmarshal(text, &schema); err != nil {
		return nil, nil, fmt.Errorf("schema: %w", err)
	}
	tables, indexed := map[string]*table{}, make([]*table, len(schema))
	for i, described := range schema {
		err := prepareFields(described.Fields, 0)
		if len(described.Fields) > maxFields {
			err = fmt.Errorf("more than %d fields", maxFields)
		} else if tables[described.Name] != nil {
			err = errors.New("it is listed twice")
		}
		if err != nil {
			return nil, nil, fmt.Errorf("schema of %q: %w", described.Name, err)
		}
		indexed[i] = &table{name: described.Name, fields: described.Fields, rows: map[string]*row{}, byID: map[uint64]*row{}}
		tables[described.Name] = indexed[i]
	}
	return tables, indexed, nil
}

func prepareFields(fields []field, depth int) error {
	for i := range fields {
		f := &fields[i]
		f.label = append(wire.AppendString(nil, f.Name), ':')
		if err := f.prepare(depth); err != nil {
			return err
		}
	}
	return nil
}

// prepare checks a type that lies inside depth others.
func (f *field) prepare(depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("types nest more than %d deep", maxDepth)
	}
	switch f.Type {
	case "bool", "int", "uint", "f32", "f64", "text", "bytes", "json":
		return nil
	case "list", "map", "optional":
		if f.Of == nil {
			return fmt.Errorf(`a %s has no "of"`, f.Type)
		}
		return f.Of.prepare(depth + 1)
	case "struct":
		return prepareFields(f.Fields, depth+1)
	}
	return fmt.Errorf("unknown type %q", f.Type)
}

func (f *field) quantised() bool { return f.Scale != 0 && (f.Type == "f32" || f.Type == "f64") }
