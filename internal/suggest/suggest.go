// Package suggest finds the name that a misspelt one was meant to be.
package suggest

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// maxWord bounds the work done for a word that a client sent.
const maxWord = 128

// Hint returns ` (did you mean "x"?)` for the known name nearest to word, or
// "" if none is near. The order of known does not matter.
func Hint(word string, known []string) string {
	if word == "" || len(word) > maxWord {
		return ""
	}
	word = fold(word)
	best, least := "", max(2, utf8.RuneCountInString(word)/3)+1
	for _, name := range known {
		d := distance(word, fold(name))
		if d < least || d == least && name < best {
			best, least = name, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// distance counts edits, taking a name cut short or carried on as two.
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if min(len(a), len(b)) >= 4 && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) {
		return min(d, 2)
	}
	length := max(utf8.RuneCountInString(a), utf8.RuneCountInString(b))
	if 2*d > length || 2*d == length && d > 1 && !alike(a, b) {
		return maxWord // too much of a short word differs
	}
	return d
}

// alike reports whether two words start the same way, or have the same letters.
func alike(a, b string) bool {
	sorted := func(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }
	return a[0] == b[0] || slices.Equal(sorted(a), sorted(b))
}

// fold makes tickRate, tick-rate and TICK_RATE the same.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}
