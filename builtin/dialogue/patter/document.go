package patter

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// object reads one JSON object of a bundle. A field is decoded only when it is
// asked for. The first bad one is kept in err under the name of the node that
// holds it, and from then on every list reads as empty.
type object struct {
	fields map[string]string // JSON text, which is part of the whole document's
	node   string
	err    *error
}

func toUTF8(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	return text
}

// readDocument returns a bundle's top-level object.
func readDocument(data []byte) (object, error) {
	if !utf8.Valid(data) {
		return object{}, errors.New("not UTF-8 text: export the bundle again, or save it as UTF-8")
	}
	if err := json.Unmarshal(data, new(struct{})); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return object{}, fmt.Errorf("%s: %w", position(data[:syntax.Offset]), err)
		}
		return object{}, errors.New("not a Patter bundle: want a JSON object")
	}
	return object{node: "bundle", err: new(error)}.nested(gjson.ParseBytes(data)), nil
}

// nested reads a value inside o. One that is not an object has no fields.
func (o object) nested(value gjson.Result) object {
	o.fields = nil
	if value.IsObject() {
		o.fields = map[string]string{}
		for key, field := range value.ForEach {
			o.fields[key.Str] = field.Raw
		}
	}
	return o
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

// keysInOrder lists the keys of the object in a field, as the file has them.
func (o object) keysInOrder(key string) []string {
	var keys []string
	if value := o.get(key); value.IsObject() {
		for key := range value.ForEach {
			keys = append(keys, key.Str)
		}
	}
	return distinct(keys)
}

func (o object) failed() bool { return *o.err != nil }

func (o object) failf(format string, args ...any) {
	if !o.failed() {
		*o.err = fmt.Errorf("%s: %w", o.node, fmt.Errorf(format, args...))
	}
}

func (o object) named(kind, id string) object {
	o.node = fmt.Sprintf("%s %.100q", kind, id)
	return o
}

// identified reads the required key and names the object after it.
func (o object) identified(kind, key string) (object, string) {
	id := o.get(key).Str
	if id == "" {
		o.failf("holds a %s whose %q is missing or not a string", kind, key)
	}
	return o.named(kind, id), id
}

func (o object) get(key string) gjson.Result { return gjson.Parse(o.fields[key]) }

func (o object) has(key string) bool { return o.fields[key] != "" && o.fields[key] != "null" }

// keys are sorted, so that a bundle with several faults always reports the same one.
func (o object) keys() []string { return slices.Sorted(maps.Keys(o.fields)) }

func (o object) require(keys ...string) {
	for _, key := range keys {
		if !o.has(key) {
			o.failf("%q is missing", key)
		}
	}
}

func isText(value gjson.Result) bool   { return value.Type == gjson.String }
func isNumber(value gjson.Result) bool { return value.Type == gjson.Number }

// expect reads a field that is absent or fits. One that does not fit reads as absent.
func (o object) expect(key, want string, fits func(gjson.Result) bool) gjson.Result {
	value := o.get(key)
	if o.has(key) && !fits(value) {
		o.failf("%q must be %s", key, want)
		return gjson.Result{}
	}
	return value
}

func (o object) text(key string) string { return o.expect(key, "a string", isText).Str }

func (o object) flag(key string, missing bool) bool {
	if !o.has(key) {
		return missing
	}
	return o.expect(key, "true or false", gjson.Result.IsBool).Bool()
}

func (o object) number(key string, missing float64) float64 {
	if !o.has(key) {
		return missing
	}
	n, err := strconv.ParseFloat(o.expect(key, "a number", isNumber).Raw, 64)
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
	return o.nested(o.expect(key, "an object", gjson.Result.IsObject))
}

// items yields a list's items until the bundle has a fault.
func (o object) items(key, want string, fits func(gjson.Result) bool) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		list := o.expect(key, want, gjson.Result.IsArray)
		if !list.IsArray() {
			return
		}
		for _, item := range list.ForEach {
			if !fits(item) {
				o.failf("%q must be %s", key, want)
			}
			if o.failed() || !yield(item) {
				return
			}
		}
	}
}

func (o object) texts(key string) []string {
	var list []string
	for item := range o.items(key, "a list of strings", isText) {
		list = append(list, item.Str)
	}
	return list
}

func (o object) children(key string) iter.Seq[object] {
	return func(yield func(object) bool) {
		for item := range o.items(key, "a list of objects", gjson.Result.IsObject) {
			if !yield(o.nested(item)) {
				return
			}
		}
	}
}

func (o object) raw(key string) json.RawMessage {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(o.fields[key])); err != nil {
		o.failf("%q: %w", key, err)
	}
	return compact.Bytes()
}

// extensions are for the game alone to read, so no value of them is an error.
func (o object) extensions() json.RawMessage {
	if !o.has("extensions") {
		return nil
	}
	return o.raw("extensions")
}

func (o object) gameData() json.RawMessage {
	if !o.expect("gameData", "an object", gjson.Result.IsObject).IsObject() {
		return nil
	}
	return o.raw("gameData")
}
