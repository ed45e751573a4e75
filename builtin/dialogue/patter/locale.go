package patter

import (
	"cmp"
	"strings"
)

const (
	castPrefix      = "cast:"
	qualifierPrefix = "qualifier:"
	speakerPrefix   = "speaker:"

	patternKey            = "pattern"
	defaultSpeakerPattern = "{name} ({qualifier})"
)

// MatchLocale finds the bundle's locale for a tag, without regard to letter case
// or to "_" and "-": first the whole tag, then its language, so "fr_CA" finds "fr"
// and "pt" finds "pt-BR". Failing that it gives the default locale and false.
func (b *Bundle) MatchLocale(tag string) (locale string, ok bool) {
	if _, exact := b.strings[tag]; exact {
		return tag, true
	}
	for tag := foldTag(tag); tag != ""; tag = parentTag(tag) {
		if locale, ok := b.locales[tag]; ok {
			return locale, true
		}
	}
	return b.info.DefaultLocale, false
}

// indexLocales gives a language to the first locale that has it.
func indexLocales(locales []string) map[string]string {
	index := map[string]string{}
	for _, locale := range locales {
		for tag := foldTag(locale); tag != "" && index[tag] == ""; tag = parentTag(tag) {
			index[tag] = locale
		}
	}
	for _, locale := range locales {
		index[foldTag(locale)] = locale
	}
	return index
}

func foldTag(tag string) string { return strings.ToLower(strings.ReplaceAll(tag, "_", "-")) }

func parentTag(tag string) string { return tag[:max(strings.LastIndexByte(tag, '-'), 0)] }

func (e *Engine) lookup(of *beat) string {
	b := e.bundle
	if b.idsOnly {
		return of.id
	}
	locale := e.locale
	if of.action {
		locale = b.info.DefaultLocale
	}
	if text, ok := b.strings[locale][of.id]; ok {
		return text
	}
	if text, ok := b.strings[b.info.DefaultLocale][of.id]; ok {
		return "<Untranslated: " + of.id + "> " + text
	}
	return of.id
}

func (e *Engine) displayName(prefix, id string) string {
	b := e.bundle
	if id == "" || b.idsOnly {
		return ""
	}
	for _, locale := range []string{e.locale, b.info.DefaultLocale} {
		if name, ok := b.strings[locale][prefix+id]; ok {
			return name
		}
	}
	return b.names[prefix+id]
}

func (e *Engine) speakerLabel(line *beat) string {
	if line.character == "" || e.bundle.idsOnly {
		return ""
	}
	name := cmp.Or(e.displayName(castPrefix, line.character), line.character)
	if line.qualifier == "" {
		return name
	}
	if label := e.displayName(speakerPrefix, line.character+":"+line.qualifier); label != "" {
		return label
	}
	pattern := cmp.Or(e.displayName(speakerPrefix, patternKey), defaultSpeakerPattern)
	qualifier := cmp.Or(e.displayName(qualifierPrefix, line.qualifier), line.qualifier)
	if !e.spend(weight(pattern) + strings.Count(pattern, "{")*(1+weight(name)+weight(qualifier))) {
		return ""
	}
	return strings.NewReplacer("{name}", name, "{qualifier}", qualifier).Replace(pattern)
}
