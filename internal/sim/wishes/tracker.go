package wishes

import (
	"iter"
	"maps"
	"slices"

	"github.com/gameserver/gameserver/internal/sim/replica"
	"github.com/gameserver/gameserver/internal/step"
)

// A Tracker follows one world's tables, whose declarations must be valid.
type Tracker struct {
	current *Wishes
	tables  []tracked
	earshot earshot
}

type tracked struct {
	rows *replica.Table
	// update replaces a map of the wishes by one that has some rows as they now are.
	update func(w *Wishes, changed iter.Seq[*replica.Row])
}

// NewTracker takes what yields the world's members at any time.
func NewTracker(members iter.Seq[string]) *Tracker {
	return &Tracker{current: &Wishes{}, earshot: earshot{roster: members, turnover: true}}
}

// Follow adds a table, if it has a role in voice.
func (t *Tracker) Follow(table *step.Table, rows *replica.Table) {
	switch table.Role {
	case step.Hearing:
		follow(t, table, rows, func(w *Wishes) *Rows[step.HearingRow] { return &w.Hearing })
	case step.Listening:
		follow(t, table, rows, func(w *Wishes) *Rows[step.ListeningRow] { return &w.Listening })
	case step.Sounds:
		follow(t, table, rows, func(w *Wishes) *Rows[step.SoundRow] { return &w.Sounds })
		t.earshot.sounds = append(t.earshot.sounds, rows)
	case step.Recording:
		follow(t, table, rows, func(w *Wishes) *Rows[step.RecordingRow] { return &w.Recording })
	default:
	}
}

// PlaceBy gives, before the first update, the table that says where members stand.
func (t *Tracker) PlaceBy(rows *replica.Table, read func(row []byte) step.Place) {
	t.earshot.places, t.earshot.readPlace = rows, read
	t.current.Positions = rows.Name
}

// NoteTurnover follows each join and leave.
func (t *Tracker) NoteTurnover() { t.earshot.turnover = true }

func follow[T any](t *Tracker, table *step.Table, source *replica.Table, of func(*Wishes) *Rows[T]) {
	read, _ := step.RowReader[T](table) // the declaration was validated
	update := func(w *Wishes, changed iter.Seq[*replica.Row]) {
		rows := maps.Clone(*of(w))
		if rows == nil {
			rows = Rows[T]{}
		}
		for row := range changed {
			kept := slices.DeleteFunc(slices.Clone(rows[row.Key]), func(r Row[T]) bool { return r.Table == table.Name })
			if row.Live() {
				kept = append(kept, Row[T]{Table: table.Name, Value: read(row.Data), To: audienceOf(row)})
			}
			if rows[row.Key] = kept; len(kept) == 0 {
				delete(rows, row.Key)
			}
		}
		*of(w) = rows
	}
	update(t.current, source.All())
	t.tables = append(t.tables, tracked{source, update})
}

func audienceOf(row *replica.Row) []string {
	if row.Owner == "" {
		return nil
	}
	return append([]string{row.Owner}, row.Grants...)
}

// Update takes in what is about to be committed, and shows each sound's row to its hearers.
func (t *Tracker) Update() {
	for _, table := range t.tables {
		if changed := table.rows.Changed(); len(changed) > 0 {
			t.current = new(*t.current)
			table.update(t.current, slices.Values(changed))
		}
	}
	if sounds := t.earshot.spread(t.current.Sounds); sounds != nil {
		t.current = new(*t.current)
		t.current.Sounds = sounds
	}
}

// Wishes is as of the last update. It stays the same value while nothing changes.
func (t *Tracker) Wishes() *Wishes { return t.current }
