// Package wishes reads what a world's plugins want of voice from the tables
// that have a role in it, and works out who hears each sound.
package wishes

import (
	"slices"

	"github.com/gameserver/gameserver/internal/step"
)

// Wishes is the rows as of one step. It never changes, so any goroutine may read it.
type Wishes struct {
	Hearing   Rows[step.HearingRow]
	Listening Rows[step.ListeningRow]
	Sounds    Rows[step.SoundRow]
	Recording Rows[step.RecordingRow]
	// Positions names the table that says where players stand, if the kind has one.
	Positions string
}

// Rows has, by key, the rows of all the tables of one role.
type Rows[T any] map[string][]Row[T]

// Row is one table's row.
type Row[T any] struct {
	Table string
	Value T
	// To is its owner and grants, or empty if it has no owner.
	To []string
	// Hearers are, for a sound, the members whom it is for and who are in its range, in order.
	Hearers []string
	// shown is set once they have been given the row.
	shown bool
}

// HeardBy reports whether a user is among a sound's hearers.
func (r *Row[T]) HeardBy(user string) bool {
	_, hears := slices.BinarySearch(r.Hearers, user)
	return hears
}

// Find returns a table's row, or nil.
func (rows Rows[T]) Find(table, key string) *Row[T] {
	for i, row := range rows[key] {
		if row.Table == table {
			return &rows[key][i]
		}
	}
	return nil
}

// Hears reports whether one player may hear another, and if so whether from where they stand.
func (w *Wishes) Hears(listener, speaker string) (hears, near bool) {
	if listener == speaker {
		return false, false
	}
	for _, row := range w.Hearing[listener] {
		if slices.Contains(row.Value.Muted, speaker) {
			return false, false
		}
		near = near || slices.Contains(row.Value.Near, speaker)
		if channel := row.Value.Channel; channel != "" {
			other := w.Hearing.Find(row.Table, speaker)
			hears = hears || other != nil && other.Value.Channel == channel
		}
	}
	return hears || near, near
}

// Records reports whether any plugin wants a user recorded, and whether any has paused that.
func (w *Wishes) Records(user string) (wanted, paused bool) {
	rows := w.Recording[user]
	return len(rows) > 0, slices.ContainsFunc(rows, func(row Row[step.RecordingRow]) bool { return row.Value.Paused })
}
