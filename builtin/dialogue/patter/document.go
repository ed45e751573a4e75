package patter

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"unicode/utf8"
)

// object reads one JSON object of a bundle. A bad field reads as absent, and
// the first one is kept in err under the name of the node that holds it.
type object struct {
	fields map[string]any
	node   string
	err    *error
}

func withoutBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

// readDocument returns a bundle's top-level object and its scene ids in file order.
func readDocument(data []byte) (object, []string, error) {
	if !utf8.Valid(data) {
		return object{}, nil, errors.New("not UTF-8 text: export the bundle again, or save it as UTF-8")
	}
	var top map[string]json.RawMessage
	if err := json.Unmarshal(data, &top); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return object{}, nil, fmt.Errorf("%s: %w", position(data[:syntax.Offset]), err)
		}
		return object{}, nil, errors.New("not a Patter bundle: want a JSON object")
	}
	root := object{node: "bundle", err: new(error)}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // gameData keeps every digit
	if err := decoder.Decode(&root.fields); err != nil {
		return object{}, nil, err
	}
	sceneIDs, err := keysInOrder(top["scenes"])
	return root, sceneIDs, err
}

var idField = regexp.MustCompile(`^"id"\s*:\s*("[^"\\\n]{1,100}")`)

// position describes the end of read by its line and the last id in it.
func position(read []byte) string {
	line := fmt.Sprintf("line %d", 1+bytes.Count(read, []byte("\n")))
	for end := len(read); ; {
		if end = bytes.LastIndex(read[:end], []byte(`"id"`)); end < 0 {
			return line
		}
		if match := idField.FindSubmatch(read[end:]); match != nil {
			return fmt.Sprintf("%s, near node %s", line, match[1])
		}
	}
}

// keysInOrder lists the keys of an object. Any other value has none.
func keysInOrder(raw json.RawMessage) ([]string, error) {
	if !bytes.HasPrefix(raw, []byte("{")) {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	var keys []string
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return nil, err
		}
		keys = append(keys, fmt.Sprint(key))
	}
	return distinct(keys), nil
}

func (o object) failf(format string, args ...any) {
	if *o.err == nil {
		*o.err = fmt.Errorf("%s: %w", o.node, fmt.Errorf(format, args...))
	}
}

func (o object) named(kind, id string) object {
	o.node = fmt.Sprintf("%s %.100q", kind, id)
	return o
}

// identified reads the required key and names the object after it.
func (o object) identified(kind, key string) (object, string) {
	id, _ := o.fields[key].(string)
	if id == "" {
		o.failf("holds a %s whose %q is missing or not a string", kind, key)
	}
	return o.named(kind, id), id
}

func (o object) has(key string) bool { return o.fields[key] != nil }

// keys are sorted, so that a bundle with several faults always reports the same one.
func (o object) keys() []string { return slices.Sorted(maps.Keys(o.fields)) }

func (o object) require(keys ...string) {
	for _, key := range keys {
		if !o.has(key) {
			o.failf("%q is missing", key)
		}
	}
}

func field[T any](o object, key, want string) T {
	value, ok := o.fields[key].(T)
	if !ok && o.has(key) {
		o.failf("%q must be %s", key, want)
	}
	return value
}

func (o object) text(key string) string { return field[string](o, key, "a string") }

func (o object) flag(key string, missing bool) bool {
	if !o.has(key) {
		return missing
	}
	return field[bool](o, key, "true or false")
}

func (o object) number(key string, missing float64) float64 {
	if !o.has(key) {
		return missing
	}
	n, err := field[json.Number](o, key, "a number").Float64()
	if err != nil {
		o.failf("%q is out of range", key)
	}
	return n
}

// oneOf reads a string from a closed set, whose first member is the default.
func (o object) oneOf(key string, allowed ...string) string {
	if !o.has(key) {
		return allowed[0]
	}
	value := o.text(key)
	if !slices.Contains(allowed, value) {
		o.failf("%q is %.100q, want one of %q", key, value, allowed)
	}
	return value
}

func (o object) child(key string) object {
	return object{field[map[string]any](o, key, "an object"), o.node, o.err}
}

func listOf[T any](o object, key, want string) []T {
	var list []T
	for _, item := range field[[]any](o, key, want) {
		value, ok := item.(T)
		if !ok {
			o.failf("%q must be %s", key, want)
			return nil
		}
		list = append(list, value)
	}
	return list
}

func (o object) texts(key string) []string { return listOf[string](o, key, "a list of strings") }

func (o object) children(key string) []object {
	var list []object
	for _, fields := range listOf[map[string]any](o, key, "a list of objects") {
		list = append(list, object{fields, o.node, o.err})
	}
	return list
}

func (o object) raw(key string) json.RawMessage {
	raw, err := json.Marshal(o.fields[key])
	if err != nil {
		o.failf("%q: %w", key, err)
	}
	return raw
}

func (o object) gameData() json.RawMessage {
	if o.child("gameData").fields == nil {
		return nil
	}
	return o.raw("gameData")
}
