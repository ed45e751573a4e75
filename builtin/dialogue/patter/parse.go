package patter

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
)

const bundleSchema = "patter/bundle@0"

// ParseFile reads the bundle at path. Its errors name the file.
func ParseFile(path string) (*Bundle, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // Nothing was written.
	data, err := io.ReadAll(io.LimitReader(file, MaxBundleBytes+1))
	if err != nil {
		return nil, err
	}
	bundle, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return bundle, nil
}

// Parse reads the contents of a .patterc file. It refuses a bundle that is
// malformed or has a jump to nowhere, naming the node at fault.
func Parse(data []byte) (*Bundle, error) {
	if len(data) > MaxBundleBytes {
		return nil, overLimit("the bundle is larger than %d MiB", MaxBundleBytes>>20)
	}
	root, err := readDocument(toUTF8(data))
	if err != nil {
		return nil, err
	}
	root.require("schema")
	root.oneOf("schema", bundleSchema)
	root.require("locales", "scenes")

	content := root.child("content")
	b := &Bundle{
		info:    Info{Project: content.label("project"), Version: content.label("version"), Hash: content.label("hash")},
		globals: parseDeclarations(root, "properties", true, false),
	}
	b.parseHostScopes(root)
	b.parseWording(root)
	b.parseDataDefaults(root.child("gameDataFields"))
	b.parseScenes(root)
	if root.failed() {
		return nil, *root.err
	}
	return b, nil
}

// label reads a field that play does not depend on, so no value of it is an error.
func (o object) label(key string) string { return o.get(key).String() }

func (b *Bundle) parseHostScopes(root object) {
	b.hostScopes = map[string]*hostScope{}
	for o := range root.child("scopeRegistry").children("scopes") {
		o, token := o.identified("scope", "token")
		if token == scopeGlobal || token == scopeScene || strings.Contains(token, "/") {
			o.failf("a host scope cannot be called %s or %s, or contain a slash", scopeGlobal, scopeScene)
		}
		readOnly := !o.flag("writable", true)
		b.hostScopes[token] = &hostScope{props: parseDeclarations(o, "declarations", true, readOnly), readOnly: readOnly}
	}
	b.info.ExternalScopes = root.texts("externalScopes")
	for _, token := range b.info.ExternalScopes {
		b.hostScopes[token] = cmp.Or(b.hostScopes[token], &hostScope{})
		b.hostScopes[token].external = true
	}
}

func (b *Bundle) parseWording(root object) {
	locales := root.child("locales").named("field", "locales")
	locales.require("default")
	b.info.DefaultLocale = locales.text("default")
	b.voiced = root.flag("voiced", false)
	localisation := root.child("localisation")
	b.idsOnly = localisation.oneOf("mode", "embedded", "ids") == "ids" && !localisation.flag("sourceDebug", false)

	tables := root.child("strings")
	b.info.Locales = tables.keys()
	b.strings = map[string]map[string]string{}
	for _, locale := range b.info.Locales {
		if root.failed() {
			return
		}
		table := tables.child(locale).named("strings of locale", locale)
		b.strings[locale] = make(map[string]string, len(table.fields))
		for _, key := range table.keys() {
			if table.has(key) {
				b.strings[locale][key] = table.text(key)
			}
		}
	}

	b.locales = indexLocales(append([]string{b.info.DefaultLocale}, b.info.Locales...))

	b.names = map[string]string{speakerPrefix + patternKey: cmp.Or(root.label("speakerPattern"), defaultSpeakerPattern)}
	for o := range root.children("cast") {
		o, name := o.identified("cast member", "name")
		b.cast = append(b.cast, name)
		b.names[castPrefix+name] = o.text("displayName")
		labels := o.nested(o.get("qualifierLabels"))
		for _, qualifier := range labels.keys() {
			b.names[speakerPrefix+name+":"+qualifier] = labels.label(qualifier)
		}
	}
	for o := range root.children("qualifiers") {
		o, id := o.identified("qualifier", "gameId")
		b.names[qualifierPrefix+id] = o.text("name")
	}

	cues := root.child("closedCaptions")
	b.captions = captions{open: "[", close: "]", character: cmp.Or(cues.text("character"), "SFX")}
	if cues.has("open") {
		b.captions.open = cues.text("open")
	}
	if cues.has("close") {
		b.captions.close = cues.text("close")
	}
}
