package dialogue

import (
	"crypto/sha256"
	"fmt"

	"github.com/gameserver/gameserver/builtin/dialogue/patter"
	"github.com/gameserver/gameserver/framework"
)

// story is a parsed bundle. It never changes, so worlds can share it.
type story struct {
	*patter.Bundle
	info   patter.Info
	digest string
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
	return &story{Bundle: bundle, info: bundle.Info(), digest: digest(source)}, nil
}

// fullRef is the one spelling of a global or host property.
func (s *story) fullRef(ref string) string {
	info, _ := s.Property(ref)
	return info.Ref
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
