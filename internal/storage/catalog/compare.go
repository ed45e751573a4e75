package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/internal/step"
)

// A swap is a table that a program lacks, and a new one that may have taken its place.
type swap struct {
	gone, added table
	likeness    likeness
}

type likeness int

const (
	unlike likeness = iota
	coincidence
	sameFields
	sameLocalName
	sameName
)

// compare returns the swaps from what is known to a program, the likeliest first.
// A program that has run before adds no table, and so has none.
func compare(known, program tables) (swaps []swap) {
	added := slices.DeleteFunc(program.sorted(), func(t table) bool {
		_, seen := known[t.key()]
		return seen || t.StoredAs == ""
	})
	for _, gone := range known.sorted() {
		if _, kept := program[gone.key()]; kept || gone.Keep == "" || gone.State == left {
			continue
		}
		kindGone := !program.hasKind(gone.Kind) && gone.State == declared && !program.stores(gone)
		for _, t := range added {
			s := swap{gone: gone, added: t}
			succeeds := kindGone && !known.hasKind(t.Kind) && t.Keep != ""
			if t.Kind != gone.Kind && !succeeds {
				continue
			}
			if s.likeness = s.resemblance(); s.changesHome() && gone.State == declared {
				s.likeness = max(s.likeness, coincidence)
			}
			if s.likeness != unlike {
				swaps = append(swaps, s)
			}
		}
	}
	slices.SortStableFunc(swaps, func(a, b swap) int { return cmp.Compare(b.likeness, a.likeness) })
	return swaps
}

// changesHome reports whether the swap is of one kind or group for another.
func (s swap) changesHome() bool { return s.gone.Keep == s.added.Keep && !s.gone.sharesHome(s.added) }

func (s swap) resemblance() likeness {
	gone, added := s.gone, s.added
	gonePlugin, goneLocal, _ := strings.Cut(gone.Name, ".")
	addedPlugin, addedLocal, _ := strings.Cut(added.Name, ".")
	lacking := func(field string) bool { return !slices.Contains(added.Fields, field) }
	switch {
	case gone.Name == added.Name || gone.StoredAs == added.StoredAs:
		return sameName
	case added.Keep == "":
		return unlike
	case gone.Role == added.Role && goneLocal == addedLocal:
		return sameLocalName
	// All timers have the same fields, and so have all jobs.
	case added.Role == "" && len(gone.Fields) > 0 && !slices.ContainsFunc(gone.Fields, lacking):
		return sameFields
	case gone.Role == added.Role && gonePlugin == addedPlugin && gone.Keep == added.Keep && gone.State == declared:
		return coincidence
	}
	return unlike
}

// leaveAs is the name by which the config leaves the swap's rows behind.
func (s swap) leaveAs() string {
	if s.changesHome() {
		return s.gone.home().Name
	}
	return s.gone.StoredAs
}

// isLeft does not let a kind's name stand for its tables, or the name would
// hide every later rename in a kind that goes on.
func (s swap) isLeft(leave []string) bool {
	return slices.Contains(leave, s.leaveAs()) || slices.Contains(leave, s.gone.StoredAs) ||
		s.gone.Kind != s.added.Kind && slices.Contains(leave, s.gone.home().Name)
}

// regroups reports whether a kind has changed its profile group. Its players
// lose sight of their rows, whatever other kinds have put in the new one.
func (s swap) regroups() bool {
	return s.changesHome() && s.gone.Keep == step.WithProfile && s.gone.Kind == s.added.Kind
}
