package exactjson

import (
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"strconv"
)

var stringOrNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)

// Marshal is [json.Marshal], except that a float from 2^53 up has an exponent,
// so that a reader with no types does not take it for a 64-bit integer.
func Marshal(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil || !mayHoldLongInteger(data) {
		return data, err
	}
	found := largeNumbers{floats: map[string]string{}, integers: map[string]bool{}, seen: visited{}}
	if found.collect(reflect.ValueOf(value)); len(found.floats) == 0 {
		return data, nil
	}
	return stringOrNumber.ReplaceAllFunc(data, func(token []byte) []byte {
		if respelt, ok := found.floats[string(token)]; ok && !found.integers[string(token)] {
			return []byte(respelt)
		}
		return token
	}), nil
}

// largeNumbers holds a value's numbers from 2^53 up, by their JSON text.
type largeNumbers struct {
	floats   map[string]string // to the text with an exponent
	integers map[string]bool
	seen     visited
}

func (n largeNumbers) collect(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanFloat() && math.Abs(v.Float()) >= 1<<53:
		bits := v.Type().Bits()
		n.floats[strconv.FormatFloat(v.Float(), 'f', -1, bits)] = strconv.FormatFloat(v.Float(), 'e', -1, bits)
	case v.CanInt() && math.Abs(float64(v.Int())) >= 1<<53:
		n.integers[strconv.FormatInt(v.Int(), 10)] = true
	case v.CanUint() && v.Uint() >= 1<<53:
		n.integers[strconv.FormatUint(v.Uint(), 10)] = true
	case kind == reflect.Interface:
		n.collect(v.Elem())
	case kind == reflect.Pointer:
		if at := (address{v.Type(), v.Pointer()}); !n.seen[at] {
			n.seen[at] = true
			n.collect(v.Elem())
		}
	case kind == reflect.Struct:
		for field, member := range v.Fields() {
			if (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" {
				n.collect(member)
			}
		}
	case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
		for _, element := range v.Seq2() {
			n.collect(element)
		}
	}
}
