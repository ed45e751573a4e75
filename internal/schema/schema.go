// Package schema describes table rows and converts them between Go structs,
// JSON and the packed form in which the host holds them.
//
// A packed row is its fields in order, each as docs/protocol.md lays out its
// type. Packing is canonical: equal rows have equal bytes. Only [Schema.Check]
// accepts bytes that did not come from this package.
package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Limits on a row.
const (
	MaxFields   = 64
	maxDepth    = 16
	MaxRowBytes = 32 << 20
)

// Kind is the shape of a value.
type Kind uint8

// The kinds.
const (
	Bool Kind = iota + 1
	Int
	Uint
	F32
	F64
	Text
	Bytes
	JSON
	List
	Map
	Optional
	Struct
)

func kindNames() []string {
	return []string{"", "bool", "int", "uint", "f32", "f64", "text", "bytes", "json", "list", "map", "optional", "struct"}
}

func (k Kind) String() string { return kindNames()[k] }

// MarshalText gives the kind's name in the protocol.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's name.
func (k *Kind) UnmarshalText(text []byte) error {
	i := slices.Index(kindNames(), string(text))
	if i < 1 {
		return fmt.Errorf("unknown type %q", text)
	}
	*k = Kind(i)
	return nil
}

// HasElement reports whether a type of the kind needs an Of.
func (k Kind) HasElement() bool { return k == List || k == Map || k == Optional }

func (k Kind) isFloat() bool  { return k == F32 || k == F64 }
func (k Kind) isNumber() bool { return k == Int || k == Uint || k.isFloat() }

// Type describes a value.
type Type struct {
	Kind Kind `json:"type"`
	// Bits is the width of an Int or Uint; 0 means 64.
	Bits int `json:"bits,omitempty"`
	// Max is the most elements that a List may have; 0 means any number.
	Max int `json:"max,omitempty"`
	// Of is the element's type. For JSON it may describe the value, for bindings.
	Of     *Type   `json:"of,omitempty"`
	Fields []Field `json:"fields,omitempty"`
}

// Field is a named value. Only a row's own fields can be scaled, private or transient.
type Field struct {
	Name string `json:"name"`
	Type
	// Scale, if not 0, quantises a float on the wire to multiples of 1/Scale.
	Scale float64 `json:"scale,omitempty"`
	// Private fields are never sent to players.
	Private bool `json:"private,omitempty"`
	// Transient fields are never saved.
	Transient bool `json:"transient,omitempty"`
	// MayLack lets a reader ask for a field that the table does not have. In an input, a
	// result or an event, the field may be absent.
	MayLack bool `json:"may_lack,omitempty"`
}

// Schema is the fields of a table's rows.
type Schema []Field

// Public returns the fields that players are sent.
func (s Schema) Public() Schema {
	return slices.DeleteFunc(append(Schema{}, s...), func(f Field) bool { return f.Private })
}

// OnWire is [Schema.Public] with only what a decoder needs of each JSON value.
func (s Schema) OnWire() Schema {
	sent := s.Public()
	for i := range sent {
		sent[i].Type = sent[i].onWire()
	}
	return sent
}

func (t *Type) onWire() Type {
	sent := *t
	if sent.Of = nil; t.Kind.HasElement() {
		sent.Of = new(t.Of.onWire())
	}
	if sent.Fields = nil; t.Kind == Struct {
		sent.Fields = Schema(t.Fields).OnWire()
	}
	return sent
}

// Validate checks a schema, which may come from another process.
func (s Schema) Validate() error {
	if len(s) > MaxFields {
		return fmt.Errorf("a row has at most %d fields, not %d: group some in a struct", MaxFields, len(s))
	}
	return validateFields(s, 0)
}

func validateFields(fields []Field, depth int) error {
	seen := make(map[string]bool, len(fields))
	for _, f := range fields {
		if f.Name == "" || seen[f.Name] {
			return fmt.Errorf("field name %q is empty or used twice", f.Name)
		}
		seen[f.Name] = true
		if err := f.validate(depth); err != nil {
			return fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return nil
}

func (f *Field) validate(depth int) error {
	switch {
	case depth > 0 && (f.Scale != 0 || f.Private || f.Transient):
		return errors.New("only a row's own fields can be private, transient or quantised")
	case f.Scale != 0 && !f.Kind.isFloat():
		return fmt.Errorf("a precision needs a float, not %s", f.Kind)
	case f.Scale < 0 || math.IsNaN(f.Scale) || math.IsInf(f.Scale, 0):
		return errors.New("a precision must be above 0")
	}
	return f.Type.validate(depth)
}

func (t *Type) validate(depth int) error {
	switch {
	case depth >= maxDepth:
		return errTooDeep
	case t.Kind == 0 || t.Kind > Struct:
		return errors.New("no type given")
	case t.Bits < 0 || t.Bits > 64:
		return fmt.Errorf("an integer cannot have %d bits", t.Bits)
	case t.Kind == Struct:
		return validateFields(t.Fields, depth+1)
	case !t.Kind.HasElement():
		return nil
	case t.Of == nil:
		return fmt.Errorf("a %s needs an element type", t.Kind)
	case t.Kind == List && t.Of.isEmpty():
		return errors.New("a list of empty structs holds nothing: use a count")
	case t.Kind == Optional && t.Of.Kind == Optional:
		return errors.New("a pointer to a pointer cannot round-trip")
	}
	return t.Of.validate(depth + 1)
}

var errTooDeep = fmt.Errorf("the type contains itself or nests more than %d deep", maxDepth)

// isEmpty reports whether values of the type pack to no bytes.
func (t *Type) isEmpty() bool {
	return t.Kind == Struct && !slices.ContainsFunc(t.Fields, func(f Field) bool { return !f.isEmpty() })
}

// shapedLike reports whether t fits other, leaving aside their elements and fields.
func (t *Type) shapedLike(other *Type) bool {
	return t.Kind == other.Kind && t.Bits == other.Bits && (other.Max == 0 || t.Max > 0 && t.Max <= other.Max)
}

// shape names what [Type.shapedLike] compares.
func (t *Type) shape() string {
	switch {
	case t.Bits > 0:
		return fmt.Sprintf("%s%d", t.Kind, t.Bits)
	case t.Max > 0:
		return fmt.Sprint("array of ", t.Max)
	default:
		return t.Kind.String()
	}
}

// packsLike reports whether every packed value of t is also one of other.
func (t *Type) packsLike(other *Type) bool {
	switch {
	case !t.shapedLike(other):
		return false
	case t.Kind == Struct:
		return slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name && a.packsLike(&b.Type) })
	case t.Kind.HasElement():
		return t.Of.packsLike(other.Of)
	default:
		return true
	}
}
