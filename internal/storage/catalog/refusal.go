package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/internal/step"
)

// errLeftBehind means that a program would start empty in the place of stored data.
var errLeftBehind = errors.New("stored data would be left behind")

// A loss is a swap that leaves rows behind: surely, or for all that the store shows.
type loss struct {
	swap
	sure bool
}

// refusal tells of each table, kind or group once, by its first loss.
func refusal(losses []loss, leave []string) error {
	var text strings.Builder
	told := map[[3]string]bool{}
	leave = slices.Clone(leave)
	for _, l := range losses {
		subject := [3]string{l.leaveAs(), l.gone.home().String(), l.gone.Kind}
		if told[subject] {
			continue
		}
		told[subject] = true
		fmt.Fprintf(&text, "\n- %s", l)
		if !slices.Contains(leave, l.leaveAs()) {
			leave = append(leave, l.leaveAs())
		}
	}
	return fmt.Errorf("%w:%s\nTo start empty instead, and keep the old data unused, start the server with store.leave_behind: [%s] in its config",
		errLeftBehind, &text, strings.Join(leave, ", "))
}

func (l loss) String() string {
	has := "has"
	if !l.sure {
		has = "may have"
	}
	gone, added := l.gone, l.added
	switch {
	case l.changesHome() && gone.Keep == step.WithWorld:
		return fmt.Sprintf("%s %s saved worlds and is gone, while %s is new. To carry them over, stop every server and run: gameserver saves move %s %s --config FILE",
			gone.home(), has, added.home(), gone.Kind, added.Kind)
	case l.changesHome():
		return fmt.Sprintf("%s %s profiles, while kind %s now uses %s. To carry them over, give kind %[3]s the setting profile: %[5]s",
			gone.home(), has, added.Kind, added.home(), gone.Group)
	}
	return fmt.Sprintf("%s %s rows in %s, while kind %s has %s in its place. To carry them over, %s",
		gone.describe(), has, gone.home(), added.Kind, added.describe(), l.remedy())
}

func (s swap) remedy() string {
	switch {
	case s.added.Keep == "":
		return fmt.Sprintf("declare it as %s, within the save plugin's scope", s.gone.option())
	case s.added.Keep != s.gone.Keep:
		return fmt.Sprintf("keep %s declared as %s, and copy its rows in a hook to a %s table of another name", s.gone.Name, s.gone.option(), s.added.option())
	case strings.HasSuffix(s.added.Name, ".snapshot"): // which takes no StoredAs
		return "keep the name " + s.gone.Name
	}
	return fmt.Sprintf("declare %s with framework.StoredAs(%q)", s.added.Name, s.gone.StoredAs)
}

func (t table) describe() string {
	what := "the " + t.option() + " table "
	if t.Role != "" {
		what = "the " + strings.TrimSuffix(string(t.Role), "s") + " "
	}
	if t.StoredAs != t.Name {
		return what + t.Name + " (stored as " + t.StoredAs + ")"
	}
	return what + t.Name
}

func (t table) option() string {
	switch t.Keep {
	case step.WithWorld:
		return "Saved"
	case step.WithProfile:
		return "Profile"
	}
	return "unsaved"
}
