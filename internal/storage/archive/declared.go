package archive

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/suggest"
)

// ErrUnreachable means that a file has a world or a profile under a name that the game cannot ask for.
var ErrUnreachable = errors.New("the game would never load it")

// Declared is the names that a game's config has.
type Declared struct{ Kinds, Groups []string }

func (d *Declared) check(it item) (err error) {
	switch {
	case d == nil:
	case it.World != nil:
		err = cmp.Or(among("kind", it.World.Kind, d.Kinds), checkWorldName(it.World.Name))
	case it.Profile != nil:
		err = cmp.Or(among("profile group", it.Profile.Group, d.Groups), step.CheckUser(it.Profile.User))
	}
	if err != nil {
		return fmt.Errorf("%w, so %w", err, ErrUnreachable)
	}
	return nil
}

func among(what, name string, known []string) error {
	if slices.Contains(known, name) {
		return nil
	}
	return fmt.Errorf("the %s %.80q is not in the config%s", what, name, suggest.Hint(name, known))
}

// checkWorldName relies on worlds and slots being named by one rule.
func checkWorldName(name string) error {
	if CheckSlot(name) != nil {
		return fmt.Errorf("the world name %.80q is not 1 to 64 letters, digits, _ or -", name)
	}
	return nil
}
