package schema

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// A Codec packs and unpacks one Go struct type. Reflection runs once, in
// [Compile]; after that fields are reached by offset. It is safe for
// concurrent use.
type Codec[T any] struct {
	root coder
}

// coder handles one Go type. Its pointers point at a value of that type.
type coder struct {
	typ Type
	// shared is whether copying a value would share memory that can change.
	shared bool
	pack   func(dst []byte, value unsafe.Pointer) ([]byte, error)
	// unpack overwrites a value, which is zero if shared, and returns the bytes left.
	unpack func(data []byte, value unsafe.Pointer) []byte
}

// Compile builds the codec of a struct type, or says why it cannot round-trip.
func Compile[T any]() (*Codec[T], error) {
	t := reflect.TypeFor[T]()
	if t.Kind() != reflect.Struct || encodesItself(t) {
		return nil, fmt.Errorf("a row must be a plain struct, not %s", t)
	}
	root, err := compileStruct(t, 0)
	if err == nil {
		err = Schema(root.typ.Fields).Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t, err)
	}
	return &Codec[T]{root}, nil
}

// Schema describes the packed rows. The caller must not change it.
func (c *Codec[T]) Schema() Schema { return c.root.typ.Fields }

// Renamed is the same codec with another name for one field.
func (c *Codec[T]) Renamed(field int, name string) *Codec[T] {
	root := c.root
	root.typ.Fields = slices.Clone(root.typ.Fields)
	root.typ.Fields[field].Name = name
	return &Codec[T]{root}
}

// Shared reports whether a copy of a T could alias the original.
func (c *Codec[T]) Shared() bool { return c.root.shared }

// Pack appends the packed row. It refuses NaN and infinity.
func (c *Codec[T]) Pack(dst []byte, row *T) ([]byte, error) {
	packed, err := c.root.pack(dst, unsafe.Pointer(row))
	if err == nil && len(packed)-len(dst) > MaxRowBytes {
		err = errTooLarge
	}
	return packed, err
}

// Unpack overwrites row. The result shares no memory with data.
func (c *Codec[T]) Unpack(data []byte, row *T) {
	if c.root.shared {
		var zero T
		*row = zero
	}
	c.root.unpack(data, unsafe.Pointer(row))
}

func encodesItself(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return p.Implements(reflect.TypeFor[json.Marshaler]()) || p.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

func compile(t reflect.Type, depth int) (coder, error) {
	if depth >= maxDepth {
		return coder{}, errTooDeep
	}
	if encodesItself(t) {
		return compileJSON(t)
	}
	if scalar, ok := compileScalar(t.Kind()); ok {
		return scalar, nil
	}
	switch t.Kind() {
	case reflect.Struct:
		return compileStruct(t, depth+1)
	case reflect.Slice, reflect.Array, reflect.Map, reflect.Pointer:
		return compileContainer(t, depth+1)
	case reflect.Interface:
		return coder{}, errors.New("an interface cannot round-trip: use a struct or json.RawMessage")
	default:
		return coder{}, fmt.Errorf("a %s cannot round-trip", t.Kind())
	}
}

type member struct {
	coder
	field  Field
	offset uintptr
}

func compileStruct(t reflect.Type, depth int) (coder, error) {
	members, err := compileMembers(t, 0, depth)
	if err != nil {
		return coder{}, err
	}
	c := coder{typ: Type{Kind: Struct}}
	for _, m := range members {
		c.typ.Fields = append(c.typ.Fields, m.field)
		c.shared = c.shared || m.shared
	}
	c.pack = func(dst []byte, value unsafe.Pointer) (_ []byte, err error) {
		for i := range members {
			if dst, err = members[i].pack(dst, unsafe.Add(value, members[i].offset)); err != nil {
				return nil, fmt.Errorf("field %s: %w", members[i].field.Name, err)
			}
		}
		return dst, nil
	}
	c.unpack = func(data []byte, value unsafe.Pointer) []byte {
		for i := range members {
			data = members[i].unpack(data, unsafe.Add(value, members[i].offset))
		}
		return data
	}
	return c, nil
}

// compileMembers names fields, and flattens embedded structs, as encoding/json does.
func compileMembers(t reflect.Type, base uintptr, depth int) ([]member, error) {
	var members []member
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct && !encodesItself(f.Type) {
			embedded, err := compileMembers(f.Type, base+f.Offset, depth)
			if err != nil {
				return nil, err
			}
			members = append(members, embedded...)
			continue
		}
		m, err := compileMember(f, name, depth)
		if errors.Is(err, errTooDeep) && depth > 0 {
			return nil, errTooDeep
		} else if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
		m.offset = base + f.Offset
		members = append(members, m)
	}
	return members, nil
}

func compileMember(f reflect.StructField, name string, depth int) (member, error) {
	if !f.IsExported() || name == "-" {
		return member{}, errors.New("an unexported or json:\"-\" field cannot round-trip: export it, and tag it game:\"private\" to keep it from players")
	}
	if f.Anonymous && name == "" && f.Type.Kind() == reflect.Pointer {
		return member{}, errors.New("an embedded pointer cannot round-trip: embed the struct, or name the field")
	}
	if slices.Contains(strings.Split(f.Tag.Get("json"), ",")[1:], "string") {
		return member{}, errors.New("the json option \"string\" is not supported: use a string field")
	}
	if name == "" {
		name = f.Name
	}
	c, err := compile(f.Type, depth)
	if err != nil {
		return member{}, err
	}
	m := member{coder: c, field: Field{Name: name, Type: c.typ}}
	for _, flag := range gameFlags(f) {
		switch flag {
		case "":
		case "private":
			m.field.Private = true
		case "transient":
			m.field.Transient = true
		case "optional":
			m.field.MayLack = true
		default:
			return member{}, fmt.Errorf("unknown game tag %q: the tags are private, transient and optional", flag)
		}
	}
	return m, nil
}

// IsPrivate reports whether a field is tagged as never to be sent to players.
func IsPrivate(f reflect.StructField) bool { return slices.Contains(gameFlags(f), "private") }

func gameFlags(f reflect.StructField) []string {
	flags := strings.Split(f.Tag.Get("game"), ",")
	for i := range flags {
		flags[i] = strings.TrimSpace(flags[i])
	}
	return flags
}
