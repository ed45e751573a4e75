package yamlconf

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"time"
)

// JSON writes a config struct as indented JSON that Decode reads back: fields
// in order, empty ones left out, durations as text. Each string, and each
// scalar inside an `any`, is replaced with what filter returns for it.
func JSON(config any, words Words, filter func(Path, any) any) ([]byte, error) {
	var out bytes.Buffer
	w := json.NewEncoder(&out)
	w.SetEscapeHTML(false)
	w.SetIndent("", "  ")
	err := w.Encode(encoder{words, filter}.value(reflect.ValueOf(config), nil))
	return out.Bytes(), err
}

type encoder struct {
	words  Words
	filter func(Path, any) any
}

func (e encoder) value(v reflect.Value, at Path) any {
	switch v.Kind() {
	case reflect.Invalid:
		return nil
	case reflect.Pointer, reflect.Interface:
		return e.value(v.Elem(), at)
	case reflect.Struct:
		return e.fields(v, at)
	case reflect.Map:
		entries := map[string]any{}
		for key, item := range v.Seq2() {
			entries[key.String()] = e.value(item, at.Key(key.String()))
		}
		return entries
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = e.value(v.Index(i), at.Index(i))
		}
		return items
	}
	duration, ok := v.Interface().(time.Duration)
	if !ok {
		return e.filter(at, v.Interface())
	}
	for _, word := range e.words[at[len(at)-1]] {
		if word.Value == duration && duration != 0 {
			return word.Text
		}
	}
	return duration.String()
}

// fields copies a struct into one whose fields are all of type any, which
// keeps their order as a map would not.
func (e encoder) fields(v reflect.Value, at Path) any {
	var fields []reflect.StructField
	var values []any
	for field, value := range v.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" && !value.IsZero() {
			fields = append(fields, reflect.StructField{Name: field.Name, Type: reflect.TypeFor[any](), Tag: field.Tag})
			values = append(values, e.value(value, at.Key(key)))
		}
	}
	out := reflect.New(reflect.StructOf(fields)).Elem()
	for i, value := range values {
		out.Field(i).Set(reflect.ValueOf(value))
	}
	return out.Interface()
}
