package patter

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

func parseDeclarations(owner object, key string, shared, readOnly bool) declarations {
	props := declarations{}
	for o := range owner.children(key) {
		o, name := o.identified("property", "name")
		name = strings.ToLower(name)
		if _, repeated := props[name]; repeated {
			o.failf("is declared twice, as letter case does not count")
		}
		kind := declaredType(o)
		props[name] = declaration{
			kind:      kind,
			initial:   initialValue(o, kind),
			allowed:   allowedValues(o, kind),
			stages:    o.texts("stages"),
			quality:   o.text("type") == "quality",
			shared:    o.flag("shared", shared),
			temporary: o.flag("temporary", false),
			readOnly:  !o.flag("writable", !readOnly),
		}
	}
	return props
}

// declaredType falls back on the type of the default.
func declaredType(o object) string {
	switch value := o.get("default"); {
	case o.has("type"):
		return o.oneOf("type", "boolean", "number", "string", "flags", "enum", "quality")
	case !o.has("default"):
		return ""
	case value.IsBool():
		return "boolean"
	case value.IsArray():
		return "flags"
	case isNumber(value):
		return "number"
	}
	return "string"
}

func allowedValues(o object, kind string) []string {
	switch kind {
	case "flags", "enum":
		return slices.Sorted(slices.Values(o.texts("values")))
	case "quality":
		return slices.Sorted(slices.Values(o.texts("stages")))
	}
	return nil
}

// check says why the declaration does not take a value.
func (d declaration) check(value any) error {
	if want, got := typeName(d.initial), typeName(value); d.kind != "" && got != want {
		return fmt.Errorf("want %s, got %s", want, got)
	}
	names, _ := value.([]string)
	if name, ok := value.(string); ok {
		names = []string{name}
	}
	for _, name := range names {
		if _, listed := slices.BinarySearch(d.allowed, name); !listed && len(d.allowed) > 0 {
			return fmt.Errorf("%.100q is not one of %.100q", name, d.allowed)
		}
	}
	return nil
}

func initialValue(o object, kind string) any {
	switch kind {
	case "number":
		return o.number("default", 0)
	case "string":
		return o.text("default")
	case "flags":
		flags := append([]string{}, o.texts("default")...)
		checkListed(o, "values", flags...)
		return flags
	case "enum":
		return defaultAmong(o, "values")
	case "quality":
		return defaultAmong(o, "stages")
	}
	return o.flag("default", false)
}

// defaultAmong reads a default that is one of a list, and by default its first.
func defaultAmong(o object, list string) string {
	if !o.has("default") {
		return append(o.texts(list), "")[0]
	}
	value := o.text("default")
	checkListed(o, list, value)
	return value
}

// checkListed refuses a default that the declaration's list, if it has one, lacks.
func checkListed(o object, list string, defaults ...string) {
	allowed := o.texts(list)
	slices.Sort(allowed)
	for _, value := range defaults {
		if _, listed := slices.BinarySearch(allowed, value); !listed && len(allowed) > 0 {
			o.failf(`"default" has %.100q, which is not among its %q`, value, list)
			return
		}
	}
}

func (b *Bundle) parseDataDefaults(kinds object) {
	b.dataDefaults = map[string]map[string]json.RawMessage{}
	for _, kind := range kinds.keys() {
		for o := range kinds.children(kind) {
			o, name := o.identified("gameData field", "name")
			if _, set := o.fields["default"]; !set {
				continue
			}
			checkDataDefault(o)
			if b.dataDefaults[kind] == nil {
				b.dataDefaults[kind] = map[string]json.RawMessage{}
			}
			b.dataDefaults[kind][name] = o.raw("default")
		}
	}
}

// checkDataDefault lets a type that it does not know pass, as only the game reads gameData.
func checkDataDefault(o object) {
	switch o.label("type") {
	case "boolean":
		o.flag("default", false)
	case "number":
		o.expect("default", "a number", isNumber)
	case "string", "text":
		o.text("default")
	case "enum":
		defaultAmong(o, "values")
	}
}
