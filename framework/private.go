package framework

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/guest"
)

// encodePublic is [encode] for a player: it leaves out private fields, also
// those that only the value shows, inside an interface.
func encodePublic(g *guest.World, what string, value any) json.RawMessage {
	whole := encode(what, value) // which also refuses a cycle
	if v, c := reflect.ValueOf(value), (censor{g, what}); c.holdsPrivate(v) {
		return c.strip(v, whole)
	}
	return whole
}

type censor struct {
	world *guest.World
	what  string
}

type mayHoldPrivateKey struct{ reflect.Type }

// mayHoldPrivate spares most values a walk. It examines a type once for the plugin.
func (c censor) mayHoldPrivate(t reflect.Type) bool {
	may, _ := guest.Shared(c.world, mayHoldPrivateKey{t}, func() (bool, error) {
		return reachesPrivate(t, map[reflect.Type]bool{}), nil
	})
	return may
}

func reachesPrivate(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	switch seen[t] = true; t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return reachesPrivate(t.Elem(), seen)
	case reflect.Struct:
		for f := range t.Fields() {
			if travels(f) && (schema.IsPrivate(f) || reachesPrivate(f.Type, seen)) {
				return true
			}
		}
	default:
	}
	return t.Kind() == reflect.Interface
}

func (c censor) holdsPrivate(v reflect.Value) bool {
	if !v.IsValid() || !c.mayHoldPrivate(v.Type()) {
		return false
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return c.holdsPrivate(v.Elem())
	case reflect.Struct:
		for f, field := range v.Fields() {
			if travels(f) && (schema.IsPrivate(f) || c.holdsPrivate(field)) {
				return true
			}
		}
	default:
		for _, element := range v.Seq2() {
			if c.holdsPrivate(element) {
				return true
			}
		}
	}
	return false
}

// strip takes the private fields out of the JSON of a value that holds some.
// Where a type's own JSON form hides which part they are, nothing is left.
func (c censor) strip(v reflect.Value, data json.RawMessage) json.RawMessage {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return c.strip(v.Elem(), data)
	case reflect.Struct, reflect.Map:
		var object map[string]json.RawMessage
		if json.Unmarshal(data, &object) != nil || !c.stripMembers(v, object) && hasOwnJSON(v.Type()) {
			return json.RawMessage("null")
		}
		return encode(c.what, object)
	default:
		var list []json.RawMessage
		if json.Unmarshal(data, &list) != nil || len(list) != v.Len() {
			return json.RawMessage("null")
		}
		for i := range list {
			if c.holdsPrivate(v.Index(i)) {
				list[i] = c.strip(v.Index(i), list[i])
			}
		}
		return encode(c.what, list)
	}
}

// stripMembers reports whether the object had a member for each part of v that needed it.
func (c censor) stripMembers(v reflect.Value, object map[string]json.RawMessage) (found bool) {
	found = true
	stripMember := func(name string, value reflect.Value, private bool) {
		switch data, ok := object[name]; {
		case !ok:
			found = found && value.IsZero()
		case private:
			delete(object, name)
		default:
			object[name] = c.strip(value, data)
		}
	}
	if v.Kind() == reflect.Struct {
		c.eachPrivateField(v, false, stripMember)
		return found
	}
	for key, value := range v.Seq2() {
		if c.holdsPrivate(value) {
			stripMember(c.nameOf(key), value, false)
		}
	}
	return found
}

// eachPrivateField visits, by their JSON names, the fields that are private or
// hold one that is. With all set, every field counts as private.
func (c censor) eachPrivateField(v reflect.Value, all bool, visit func(name string, value reflect.Value, private bool)) {
	for f, field := range v.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch private, embedded := all || schema.IsPrivate(f), reflect.Indirect(field); {
		case !travels(f) || !private && !c.holdsPrivate(field):
		case f.Anonymous && name == "" && embedded.Kind() == reflect.Struct:
			c.eachPrivateField(embedded, private, visit)
		default:
			visit(cmp.Or(name, f.Name), field, private)
		}
	}
}

// nameOf is a map's key as encoding/json writes it.
func (c censor) nameOf(key reflect.Value) (name string) {
	alone := reflect.MakeMap(reflect.MapOf(key.Type(), reflect.TypeFor[bool]()))
	alone.SetMapIndex(key, reflect.ValueOf(true))
	var written map[string]bool
	_ = json.Unmarshal(encode(c.what, alone.Interface()), &written) // it was just encoded
	for name = range written {
	}
	return name
}
