package guest

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gameserver/gameserver/internal/exactjson"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/suggest"
)

// Config decodes the plugin's config over the defaults in into.
func (w *World) Config(into any) error {
	w.configRead, w.configErr = true, nil
	if path, message := Strictly.Decode(w.plugin.env.Config, into); message != "" {
		w.configErr = &step.ConfigError{Path: path, Message: message}
	}
	return w.configErr
}

// DescribeConfig calls describe for the first config that the plugin reads, and declares the result.
func (w *World) DescribeConfig(describe func() step.ConfigSchema) {
	if w.plugin.probe == nil && !w.configRead {
		w.plugin.declaration.Config = new(describe())
	}
}

// Decoding is whether unknown fields are refused.
type Decoding bool

// The decodings.
const (
	Strictly Decoding = true
	Loosely  Decoding = false
)

// Decode reads JSON into a Go value. No data changes nothing. On failure it says
// where and what the mistake is, in terms of the data rather than of Go.
func (d Decoding) Decode(data []byte, into any) (path []string, message string) {
	if len(data) == 0 {
		return nil, ""
	}
	err := d.unmarshal(data, into)
	if err == nil {
		return nil, ""
	}
	if t := reflect.TypeOf(into); t != nil && t.Kind() == reflect.Pointer {
		if path, message = d.locate(data, t.Elem(), 0); message != "" {
			return path, message
		}
	}
	return nil, err.Error()
}

func (d Decoding) unmarshal(data []byte, into any) error {
	if d == Loosely {
		return exactjson.Unmarshal(data, into)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return exactjson.Decode(decoder, into)
}

// maxLocateDepth bounds the search, which decodes the data again at each level.
const maxLocateDepth = 8

// locate finds the innermost part of data that does not fit t.
func (d Decoding) locate(data []byte, t reflect.Type, depth int) (path []string, message string) {
	err := d.unmarshal(data, reflect.New(t).Interface())
	if err == nil {
		return nil, ""
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if depth < maxLocateDepth && !decodesItself(t) {
		if path, message = d.locateWithin(data, t, depth+1); message != "" {
			return path, message
		}
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Sprintf("expected %s, found %.40s", describe(mismatch.Type), mismatch.Value)
	}
	return nil, err.Error()
}

func (d Decoding) locateWithin(data []byte, t reflect.Type, depth int) (path []string, message string) {
	var elements []json.RawMessage
	if (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && json.Unmarshal(data, &elements) == nil {
		for i, element := range elements {
			if path, message = d.locate(element, t.Elem(), depth); message != "" {
				return append([]string{strconv.Itoa(i)}, path...), message
			}
		}
	}
	var members map[string]json.RawMessage
	if t.Kind() != reflect.Struct && t.Kind() != reflect.Map || json.Unmarshal(data, &members) != nil {
		return nil, ""
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		member, known := memberType(t, key)
		if member == nil && d == Loosely {
			continue
		} else if member == nil {
			return []string{key}, unknownField(key, known)
		}
		if path, message = d.locate(members[key], member, depth); message != "" {
			return append([]string{key}, path...), message
		}
	}
	return nil, ""
}

// unknownField suggests the field that was meant, or else lists them all.
func unknownField(key string, known []string) string {
	hint := suggest.Hint(key, known)
	if hint == "" && len(known) > 0 {
		hint = " (the fields here are " + strings.Join(known, ", ") + ")"
	}
	return "unknown field" + hint
}

// SharesNoField reports whether a JSON object and a struct both have fields,
// and none in common.
func SharesNoField(object []byte, t reflect.Type) bool {
	var members map[string]json.RawMessage
	if t.Kind() != reflect.Struct || t.NumField() == 0 || decodesItself(t) || json.Unmarshal(object, &members) != nil {
		return false
	}
	for key := range members {
		if member, _ := memberType(t, key); member != nil {
			return false
		}
	}
	return len(members) > 0
}

func decodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

// memberType gives the type under a key of a struct or map, or else the keys that it has.
func memberType(t reflect.Type, key string) (member reflect.Type, known []string) {
	if t.Kind() == reflect.Map {
		return t.Elem(), nil
	}
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if !f.IsExported() || name == "-" || f.Anonymous && name == "" {
			continue
		}
		if name == "" {
			name = f.Name
		}
		if strings.EqualFold(name, key) {
			return f.Type, nil
		}
		known = append(known, name)
	}
	return nil, known
}

func describe(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		return describe(t.Elem())
	}
	switch zero := reflect.Zero(t); {
	case t.Name() == "Duration" && reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "a duration such as 3s"
	case zero.CanInt():
		return fmt.Sprintf("a whole number of %d bits", t.Bits())
	case zero.CanUint():
		return fmt.Sprintf("a whole number of %d bits, not negative", t.Bits())
	case zero.CanFloat():
		return "a number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return "a list"
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return "an object"
	default:
		return "text"
	}
}
