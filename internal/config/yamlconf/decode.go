package yamlconf

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/gameserver/gameserver/internal/suggest"
)

// Words gives, by key, the words that may stand for a duration.
type Words map[string][]Word

// Word is a name for a duration, such as "never".
type Word struct {
	Text  string
	Value time.Duration
}

// OneOrMore is a list whose only item may be written without the brackets.
type OneOrMore []string

// Decode fills the struct that out points to, by its yaml tags. As a zero
// field stands for its default, a zero or empty value is refused unless the
// field is a pointer or a bool. An `any` gets what encoding/json would give
// it, with json.Number for numbers.
func (d *Doc) Decode(out any, words Words, report *Report) {
	decoder{words, report}.value(d.root, reflect.ValueOf(out).Elem(), nil)
}

type decoder struct {
	words  Words
	report *Report
}

func (d decoder) fail(n *node, at Path, message string) {
	if !d.report.rejected(at) {
		d.report.reject(n.line, at, message)
	}
}

// expect reports whether n has the wanted shape. Nothing is an empty list or mapping.
func (d decoder) expect(n *node, want shape, at Path) bool {
	switch {
	case n.shape == want:
		return true
	case n.shape != null:
		d.fail(n, at, fmt.Sprintf("must be %v, not %v", want, n.shape))
	case want == scalar:
		d.fail(n, at, "has no value")
	}
	return false
}

func (d decoder) value(n *node, out reflect.Value, at Path) {
	switch out.Kind() {
	case reflect.Pointer:
		out.Set(reflect.New(out.Type().Elem()))
		d.value(n, out.Elem(), at)
	case reflect.Interface:
		if v := d.untyped(n, at); v != nil {
			out.Set(reflect.ValueOf(v))
		}
	case reflect.Struct:
		if n.shape == scalar && out.FieldByName("Name").IsValid() {
			d.fail(n, at, "must be a mapping, such as {name: ...}")
		} else if d.expect(n, mapping, at) {
			d.fields(n, out, at)
		}
	case reflect.Map:
		if d.expect(n, mapping, at) {
			d.entries(n, out, at)
		}
	case reflect.Slice:
		if n.shape == scalar && out.Type() == reflect.TypeFor[OneOrMore]() {
			out.Set(reflect.ValueOf(OneOrMore{n.text}))
		} else if d.expect(n, list, at) {
			out.Set(reflect.MakeSlice(out.Type(), len(n.children), len(n.children)))
			for i, child := range n.children {
				d.value(child, out.Index(i), at.Index(i))
			}
		}
	default:
		if d.expect(n, scalar, at) {
			d.scalar(n, out, at)
		}
	}
}

func (d decoder) entries(n *node, out reflect.Value, at Path) {
	out.Set(reflect.MakeMap(out.Type()))
	for _, child := range n.children {
		item := reflect.New(out.Type().Elem()).Elem()
		d.value(child, item, at.Key(child.key))
		out.SetMapIndex(reflect.ValueOf(child.key), item)
	}
}

func (d decoder) fields(n *node, out reflect.Value, at Path) {
	fields := map[string]reflect.Value{}
	for field, value := range out.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			fields[key] = value
		}
	}
	for _, child := range n.children {
		field, known := fields[child.key]
		if !known {
			d.report.add(child.line, at, unknownKey(child.key, slices.Sorted(maps.Keys(fields))))
			continue
		}
		path := at.Key(child.key)
		d.value(child, field, path)
		switch {
		case !field.IsZero():
		case field.CanInt():
			d.fail(child, path, "must be above zero; leave the key out for its default")
		case field.Kind() == reflect.String && len(child.variables) > 0:
			d.fail(child, path, "is empty, as its environment variable is")
		case field.Kind() == reflect.String:
			d.fail(child, path, "is empty")
		}
	}
}

func unknownKey(key string, known []string) string {
	// In {token:abc} YAML takes the value for a part of the key.
	if i := strings.IndexAny(key, ":="); i >= 0 {
		return missingSpace(key[:i])
	}
	hint := suggest.Hint(key, known)
	if hint == "" && slices.Contains(known, "config") {
		hint = " (a plugin's own settings go under config)"
	} else if hint == "" {
		hint = " (the keys here are " + strings.Join(known, ", ") + ")"
	}
	return fmt.Sprintf("unknown key %.80q%s", key, hint)
}

func (d decoder) scalar(n *node, out reflect.Value, at Path) {
	text := strings.ToLower(strings.TrimSpace(n.text))
	switch out.Interface().(type) {
	case string:
		out.SetString(n.text)
	case bool:
		if slices.Contains([]string{"true", "yes", "on"}, text) {
			out.SetBool(true)
		} else if !slices.Contains([]string{"false", "no", "off"}, text) {
			d.fail(n, at, "must be true or false")
		}
	case int:
		i, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
		if err != nil {
			d.fail(n, at, "must be a whole number, in digits")
			return
		}
		out.SetInt(int64(i))
	case time.Duration:
		out.SetInt(int64(d.duration(n, text, at)))
	default:
		panic("yamlconf: cannot decode into " + out.Type().String())
	}
}

func (d decoder) duration(n *node, text string, at Path) time.Duration {
	want := "must be a duration with a unit, such as 500ms, 10s, 1h30m or 7d"
	for _, word := range d.words[n.key] {
		if word.Text == text {
			return word.Value
		}
		want += ", or " + word.Text
	}
	const day = 24 * time.Hour
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(digits, 10, 16); err == nil {
			return time.Duration(days) * day
		}
	}
	duration, err := time.ParseDuration(text)
	if err != nil {
		d.fail(n, at, want)
	}
	return duration
}

func (d decoder) untyped(n *node, at Path) any {
	switch n.shape {
	case mapping:
		entries := make(map[string]any, len(n.children))
		for _, child := range n.children {
			entries[child.key] = d.untyped(child, at.Key(child.key))
		}
		return entries
	case list:
		items := make([]any, len(n.children))
		for i, child := range n.children {
			items[i] = d.untyped(child, at.Index(i))
		}
		return items
	case scalar:
		return d.untypedScalar(n, at)
	default:
		return nil
	}
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

func (d decoder) untypedScalar(n *node, at Path) any {
	number := n.tag == "!!int" || n.tag == "!!float"
	filled := n.plain && len(n.variables) > 0
	switch {
	case (number || filled) && jsonNumber.MatchString(n.text):
		return json.Number(n.text)
	case n.tag == "!!bool", filled && (n.text == "true" || n.text == "false"):
		return strings.EqualFold(n.text, "true")
	case !number:
		return n.text
	}
	// The library would read 010 as octal, which YAML 1.2 does not.
	for _, base := range []int{10, 0} { // 0 goes by a prefix, such as 0x
		if i, ok := new(big.Int).SetString(strings.ReplaceAll(n.text, "_", ""), base); ok {
			return json.Number(i.String())
		}
	}
	var f float64
	if err := yaml.Unmarshal([]byte(n.text), &f); err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		d.fail(n, at, "must be a finite number")
		return nil
	}
	return json.Number(strconv.FormatFloat(f, 'f', -1, 64))
}
