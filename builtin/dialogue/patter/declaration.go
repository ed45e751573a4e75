package patter

import (
	"encoding/json"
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
		props[name] = declaration{
			initial:   initialValue(o),
			stages:    o.texts("stages"),
			quality:   o.text("type") == "quality",
			shared:    o.flag("shared", shared),
			temporary: o.flag("temporary", false),
			readOnly:  !o.flag("writable", !readOnly),
		}
	}
	return props
}

// typeOfValue is the type of a declaration that has a default and names none.
func typeOfValue(o object) string {
	switch value := o.get("default"); {
	case value.IsBool():
		return "boolean"
	case value.IsArray():
		return "flags"
	case isNumber(value):
		return "number"
	}
	return "string"
}

func initialValue(o object) any {
	kind := o.oneOf("type", "boolean", "number", "string", "flags", "enum", "quality")
	if !o.has("type") && o.has("default") {
		kind = typeOfValue(o)
	}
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
