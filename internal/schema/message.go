package schema

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
)

// maxMessageParts bounds a description, which repeats a type wherever it is used.
const maxMessageParts = 8192

// OfInput describes the JSON that encoding/json reads into a Go type, without
// its private fields. A part that cannot be described is [JSON].
func OfInput(t reflect.Type) Type { return (&describer{input: true}).describe(t) }

// OfOutput is [OfInput] for the JSON that encoding/json writes.
func OfOutput(t reflect.Type) Type { return new(describer).describe(t) }

// shapeOf gives the type whose JSON form is said to be t's, or nil.
func shapeOf(t reflect.Type) reflect.Type {
	defer func() { _ = recover() }() // The method may be that of an embedded pointer, which is nil here.
	if shaped, ok := reflect.New(t).Interface().(interface{ JSONShape() any }); ok {
		return reflect.TypeOf(shaped.JSONShape())
	}
	return nil
}

type describer struct {
	input bool
	// within is the path to the type at hand.
	within []reflect.Type
	parts  int
}

func (d *describer) describe(t reflect.Type) Type {
	// A slice takes two levels, as it may be null.
	if d.parts++; d.parts > maxMessageParts || d.depth() > maxDepth-3 || slices.Contains(d.within, t) {
		return Type{Kind: JSON}
	}
	d.within = append(d.within, t)
	defer func() { d.within = d.within[:len(d.within)-1] }()
	if t.Kind() == reflect.Pointer {
		return nullable(d.describe(t.Elem()))
	}
	if shape := shapeOf(t); shape != nil {
		return d.describe(shape)
	}
	if kind, has := d.ownForm(t); has {
		return Type{Kind: kind}
	}
	if scalar, ok := compileScalar(t.Kind()); ok {
		return scalar.typ
	}
	switch t.Kind() {
	case reflect.Struct:
		return Type{Kind: Struct, Fields: d.fields(t)}
	case reflect.Array:
		return Type{Kind: List, Max: t.Len(), Of: new(d.describe(t.Elem()))}
	case reflect.Slice, reflect.Map:
		if d.input {
			return d.collection(t)
		}
		return nullable(d.collection(t))
	default:
		return Type{Kind: JSON}
	}
}

func (d *describer) depth() int {
	depth := len(d.within)
	for _, t := range d.within {
		if t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
			depth++
		}
	}
	return depth
}

func (d *describer) collection(t reflect.Type) Type {
	switch {
	case t.Kind() == reflect.Map:
		return Type{Kind: Map, Of: new(d.describe(t.Elem()))}
	case t.Elem().Kind() == reflect.Uint8 && !encodesItself(t.Elem()):
		return Type{Kind: Bytes}
	default:
		return Type{Kind: List, Of: new(d.describe(t.Elem()))}
	}
}

func nullable(t Type) Type {
	if t.Kind == JSON || t.Kind == Optional {
		return t
	}
	return Type{Kind: Optional, Of: &t}
}

// ownForm gives the kind of a type that has its own JSON form.
func (d *describer) ownForm(t reflect.Type) (kind Kind, has bool) {
	switch p := reflect.PointerTo(t); {
	case t == reflect.TypeFor[time.Time]():
		return Text, true
	case t == reflect.TypeFor[json.Number]():
		return JSON, true
	case d.input && p.Implements(reflect.TypeFor[json.Unmarshaler]()):
		return JSON, true
	case d.input:
		return Text, p.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) && !p.Implements(reflect.TypeFor[json.Marshaler]()):
		return Text, true
	default: // A pointer's method is used only where the value has an address.
		return JSON, encodesItself(t)
	}
}

func (d *describer) fields(t reflect.Type) (fields []Field) {
	all := jsonMembers(t, jsonMember{}, []reflect.Type{t})
	for i, m := range all {
		hides := func(other jsonMember) bool {
			return other.name == m.name && (other.depth < m.depth || other.depth == m.depth && (other.tagged || !m.tagged))
		}
		if !m.private && !slices.ContainsFunc(all[:i], hides) && !slices.ContainsFunc(all[i+1:], hides) {
			fields = append(fields, d.field(m))
		}
	}
	return fields
}

func (d *describer) field(m jsonMember) Field {
	t, isPointer := m.typ, m.typ.Kind() == reflect.Pointer
	omits := slices.Contains(m.options, "omitzero") || slices.Contains(m.options, "omitempty") && (d.input || t.Kind() != reflect.Struct)
	f := Field{Name: m.name, Type: d.describe(t), MayLack: omits || m.behindPointer || d.input && (isPointer || m.optional)}
	if isPointer {
		t = t.Elem()
	}
	if _, isScalar := compileScalar(t.Kind()); isScalar && slices.Contains(m.options, "string") && !encodesItself(t) {
		if f.Type = (Type{Kind: Text}); isPointer {
			f.Type = nullable(f.Type)
		}
	}
	// What is left out when nil is never null, unless it points at another nil.
	if omits && !d.input && f.Kind == Optional && (!isPointer || !slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, t.Kind())) {
		f.Type = *f.Of
	}
	return f
}

// jsonMember is a field of a struct, or of one that it embeds.
type jsonMember struct {
	name    string
	typ     reflect.Type
	options []string
	depth   int

	tagged, private, optional, behindPointer bool
}

func jsonMembers(t reflect.Type, outer jsonMember, within []reflect.Type) (members []jsonMember) {
	for f := range t.Fields() {
		tag := strings.Split(f.Tag.Get("json"), ",")
		if strings.ContainsFunc(tag[0], spoilsTag) {
			tag[0] = ""
		}
		m := jsonMember{
			name: cmp.Or(tag[0], f.Name), typ: f.Type, options: tag[1:], depth: outer.depth + 1,
			tagged: tag[0] != "", private: outer.private || IsPrivate(f), optional: slices.Contains(gameFlags(f), "optional"), behindPointer: outer.behindPointer,
		}
		target := f.Type
		if target.Kind() == reflect.Pointer {
			target = target.Elem()
		}
		switch embeds := f.Anonymous && target.Kind() == reflect.Struct; {
		case f.Tag.Get("json") == "-" || !f.IsExported() && !embeds:
		case !embeds || m.tagged:
			members = append(members, m)
		case !slices.Contains(within, target):
			m.behindPointer = m.behindPointer || target != f.Type
			members = append(members, jsonMembers(target, m, append(slices.Clip(within), target))...)
		}
	}
	return members
}

// spoilsTag reports whether encoding/json ignores a name that has the character.
func spoilsTag(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
}

// ValidateMessage checks the type of an input, a result or an event, which may
// come from another process. Nil is any JSON.
func (t *Type) ValidateMessage() error {
	if t == nil {
		return nil
	}
	return t.validateMessage(0)
}

func (t *Type) validateMessage(depth int) error {
	switch {
	case depth >= maxDepth:
		return errTooDeep
	case t.Kind != Struct && (t.Of == nil || !t.Kind.HasElement()):
		return t.validate(depth)
	case t.Kind == Optional && t.Of.Kind == Optional:
		return errors.New("an optional cannot be of an optional")
	case t.Kind != Struct:
		return t.Of.validateMessage(depth + 1)
	}
	seen := make(map[string]bool, len(t.Fields))
	for _, f := range t.Fields {
		if f.Name == "" || seen[f.Name] {
			return fmt.Errorf("field name %q is empty or used twice", f.Name)
		}
		seen[f.Name] = true
		if err := f.validateMessage(depth + 1); err != nil {
			return fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return nil
}
