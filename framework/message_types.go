package framework

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/guest"
)

// messageFlaws is what is wrong with a type that travels as JSON, as an input,
// a result or an event's data.
type messageFlaws struct {
	// always holds whoever gets it, and toPlayers only if a player does.
	always, toPlayers error
}

type flawsKey[T any] struct{}

// flawOf examines T once for the plugin.
func flawOf[T any](g *guest.World, toPlayers bool) error {
	flaws, _ := guest.Shared(g, flawsKey[T]{}, func() (found messageFlaws, _ error) {
		found.examine(reflect.TypeFor[T](), map[reflect.Type]bool{})
		return found, nil
	})
	if flaws.always == nil && toPlayers {
		return flaws.toPlayers
	}
	return flaws.always
}

func (m *messageFlaws) examine(t reflect.Type, seen map[reflect.Type]bool) {
	if seen[t] || hasOwnJSON(t) {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		m.examine(t.Elem(), seen)
	case reflect.Struct:
		m.examineFields(t, seen)
	default:
	}
}

func (m *messageFlaws) examineFields(t reflect.Type, seen map[reflect.Type]bool) {
	exported := false
	for f := range t.Fields() {
		if !f.IsExported() && !f.Anonymous {
			continue
		}
		if exported = true; f.Tag.Get("json") == "-" {
			continue
		}
		if schema.IsPrivate(f) {
			m.toPlayers = fmt.Errorf("players would be sent the private field %s.%s: give them a type without it", t, f.Name)
		}
		m.examine(f.Type, seen)
	}
	if t.NumField() > 0 && !exported {
		m.always = fmt.Errorf("%s has no exported field, so it would travel as {}", t)
	}
}

func hasOwnJSON(t reflect.Type) bool {
	return slices.ContainsFunc([]reflect.Type{
		reflect.TypeFor[json.Marshaler](), reflect.TypeFor[json.Unmarshaler](),
		reflect.TypeFor[encoding.TextMarshaler](), reflect.TypeFor[encoding.TextUnmarshaler](),
	}, reflect.PointerTo(t).Implements)
}
