// Package deadline compares times at which a world must act, where zero means never.
package deadline

import "time"

// Earliest is zero only if all the times are.
func Earliest(times ...time.Time) (first time.Time) {
	for _, at := range times {
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// After is d after since, or never if either is zero.
func After(since time.Time, d time.Duration) time.Time {
	if since.IsZero() || d == 0 {
		return time.Time{}
	}
	return since.Add(d)
}

// Passed reports whether a deadline has come.
func Passed(at, now time.Time) bool { return !at.IsZero() && !now.Before(at) }
