package dialogue

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/gameserver/gameserver/builtin/dialogue/patter"
	"github.com/gameserver/gameserver/framework"
)

// story is a parsed bundle. It never changes, so worlds can share it.
type story struct {
	*patter.Bundle
	info   patter.Info
	digest string
	// locales maps folded tags, and their shorter forms, to the bundle's locales.
	locales map[string]string
}

func readStory(w *framework.World, path string) (*story, error) {
	source, err := w.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseStory(path, source)
}

func parseStory(name string, source []byte) (*story, error) {
	bundle, err := patter.Parse(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	s := &story{Bundle: bundle, info: bundle.Info(), digest: digest(source), locales: map[string]string{}}
	locales := append([]string{s.info.DefaultLocale}, s.info.Locales...)
	for _, locale := range locales {
		for tag := foldTag(locale); tag != "" && s.locales[tag] == ""; tag = parentTag(tag) {
			s.locales[tag] = locale
		}
	}
	for _, locale := range locales {
		s.locales[foldTag(locale)] = locale
	}
	return s, nil
}

// nearestLocale finds "fr" for "fr_CA" and "pt-BR" for "pt", or else the default.
func (s *story) nearestLocale(wanted string) string {
	for tag := foldTag(wanted); tag != ""; tag = parentTag(tag) {
		if locale, ok := s.locales[tag]; ok {
			return locale
		}
	}
	return s.info.DefaultLocale
}

func foldTag(tag string) string { return strings.ToLower(strings.ReplaceAll(tag, "_", "-")) }

func parentTag(tag string) string { return tag[:max(strings.LastIndexByte(tag, '-'), 0)] }

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
