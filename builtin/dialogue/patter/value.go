package patter

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
)

// bag holds property values by lower-case name. A list in a bag is never
// changed in place, and is copied on its way to or from the host.
type bag map[string]any

// toValue turns what the host or a JSON decoder supplied into a property value.
func toValue(v any) (any, error) {
	switch v := v.(type) {
	case bool, string:
		return v, nil
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return nil, fmt.Errorf("%v is not a finite number", v)
		}
		return v, nil
	case json.Number:
		return v.Float64()
	case []string:
		return append([]string{}, v...), nil
	case []any:
		flags := make([]string, len(v))
		for i, item := range v {
			var ok bool
			if flags[i], ok = item.(string); !ok {
				return nil, errors.New("a flags list holds only strings")
			}
		}
		return flags, nil
	}
	if n := reflect.ValueOf(v); n.CanInt() || n.CanUint() || n.CanFloat() {
		return toValue(n.Convert(reflect.TypeFor[float64]()).Float())
	}
	return nil, errors.New("want a boolean, a number, a string or a list of strings")
}

func copyValue(v any) any {
	if flags, ok := v.([]string); ok {
		return slices.Clone(flags)
	}
	return v
}

// initial returns a new bag with the shared declarations, or with the others.
func (d declarations) initial(shared bool) bag {
	values := bag{}
	for name, decl := range d {
		if decl.shared == shared {
			values[name] = decl.initial
		}
	}
	return values
}

// overlay copies saved values into b. A null leaves the initial value, and so
// does a value that its declaration does not take, which goes to stale.
func (b bag) overlay(saved bag, props declarations, stale func(name string, reason error)) error {
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		if saved[name] == nil {
			continue
		}
		value, err := toValue(saved[name])
		if err != nil {
			return fmt.Errorf("property %q: %w", name, err)
		}
		name = strings.ToLower(name)
		if reason := props[name].check(value); reason != nil {
			stale(name, reason)
			continue
		}
		b[name] = value
	}
	return nil
}

func truthy(v any) bool {
	switch v := v.(type) {
	case bool:
		return v
	case float64:
		return v != 0 && !math.IsNaN(v)
	case string:
		return v != ""
	case []string:
		return len(v) > 0
	}
	return false
}

// equal is the == operator, to which the order of flags does not matter.
func equal(a, b any) bool {
	left, leftIsList := a.([]string)
	right, rightIsList := b.([]string)
	if leftIsList && rightIsList {
		return slices.Equal(slices.Sorted(slices.Values(left)), slices.Sorted(slices.Values(right)))
	}
	return a == b
}

func typeName(v any) string {
	switch v.(type) {
	case bool:
		return "a boolean"
	case float64:
		return "a number"
	case string:
		return "a string"
	}
	return "a flags list"
}

// weight is the work charged for handling v.
func weight(v any) int {
	switch v := v.(type) {
	case string:
		return len(v) / bytesPerWork
	case []string:
		return len(v)
	}
	return 0
}

func display(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case []string:
		return strings.Join(v, ", ")
	case float64:
		if v == 0 {
			return "0" // negative zero too
		}
		if text, err := json.Marshal(v); err == nil { // which writes numbers as JavaScript does
			return string(text)
		}
	}
	return fmt.Sprint(v)
}
