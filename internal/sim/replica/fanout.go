package replica

import (
	"encoding/binary"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/wire"
)

// Encoding is a wire encoding.
type Encoding uint8

// The encodings.
const (
	JSON Encoding = iota
	Binary
	encodings
)

// An audience gathers its share of one commit, in the encodings of its feeds.
type audience struct {
	feeds [encodings]int32
	// The open flags say that the table being committed has begun its part.
	reached, open, setOpen, delOpen bool
	// sections is binary. set and del are the members of the JSON objects of
	// those names, each followed by a comma.
	sections, set, del []byte
}

func (a *audience) watched() bool { return a.feeds != [encodings]int32{} }

func (a *audience) reset(empty func([]byte) []byte) {
	a.reached, a.sections, a.set, a.del = false, empty(a.sections), empty(a.set), empty(a.del)
}

func (t *Table) begin(a *audience) {
	a.open = true
	t.set.open = append(t.set.open, a)
	if !a.reached {
		a.reached = true
		t.set.reached = append(t.set.reached, a)
	}
	if a.feeds[Binary] > 0 {
		a.sections = t.appendSectionStart(a.sections)
	}
}

// give adds a row, encoded as a change or whole, to an audience's diff.
func (t *Table) give(a *audience, encoded *[encodings][]byte) {
	if !a.open {
		t.begin(a)
	}
	if a.feeds[Binary] > 0 {
		a.sections = append(a.sections, encoded[Binary]...)
	}
	if a.feeds[JSON] > 0 {
		if !a.setOpen {
			a.set, a.setOpen = append(schema.AppendQuoted(a.set, t.Name), ":{"...), true
		}
		a.set = append(a.set, encoded[JSON]...)
	}
}

func (t *Table) take(a *audience, row *Row) {
	if !a.open {
		t.begin(a)
	}
	if a.feeds[Binary] > 0 {
		a.sections = binary.AppendUvarint(a.sections, head(row, wire.OpRemove))
	}
	if a.feeds[JSON] > 0 {
		if !a.delOpen {
			a.del, a.delOpen = append(schema.AppendQuoted(a.del, t.Name), ":["...), true
		}
		a.del = append(schema.AppendQuoted(a.del, row.Key), ',')
	}
}

func (a *audience) end() {
	if a.feeds[Binary] > 0 {
		a.sections = append(a.sections, 0)
	}
	if a.setOpen {
		a.set = append(schema.CloseJSON(a.set, '}'), ',')
	}
	if a.delOpen {
		a.del = append(schema.CloseJSON(a.del, ']'), ',')
	}
	a.open, a.setOpen, a.delOpen = false, false, false
}

func (t *Table) fanOut() {
	set, vote := t.set, majority{}
	switch {
	case t.Reach == Restricted:
		t.fanOutRestricted(&vote)
	case t.changedOwnedRows():
		t.fanOutByOwner()
	case t.Reach != Unsent && set.everyone.watched():
		t.fanOutPublic(&vote)
	}
	for _, a := range set.open {
		a.end()
	}
	for _, w := range set.wholes {
		w.row.whole = 0
	}
	set.open, set.wholes, set.arena = step.Emptied(set.open), step.Emptied(set.wholes), step.Emptied(set.arena)
	if vote.mask != 0 && !t.Secret {
		t.usual = vote.mask
	}
}

func (t *Table) fanOutPublic(vote *majority) {
	everyone := &t.set.everyone
	for _, row := range t.changed {
		switch {
		case row.live && !row.wasLive:
			t.give(everyone, t.encodeWhole(row))
		case !row.live && row.wasLive:
			t.take(everyone, row)
		case row.live && t.encodeChange(row, vote):
			t.give(everyone, &t.set.change)
		}
	}
}

func (t *Table) fanOutRestricted(vote *majority) {
	for _, row := range t.changed {
		encoded := false
		for _, ref := range row.sights {
			if ref.following == nil || !ref.following.watched() {
				continue
			}
			if !encoded && !t.encodeChange(row, vote) {
				break
			}
			encoded = true
			t.give(ref.following, &t.set.change)
		}
	}
	for _, s := range t.moved {
		sees := s.reasons != 0
		if sees != s.known && s.viewer.watched() {
			if sees {
				t.give(&s.viewer.audience, t.encodeWhole(s.row))
			} else {
				t.take(&s.viewer.audience, s.row)
			}
		}
		if s.known, s.moved = sees, false; sees {
			s.updateRef()
		} else {
			t.set.endSight(s)
		}
	}
}

// majority finds the mask that most changes have, if one does (Boyer-Moore).
type majority struct {
	mask uint64
	lead int
}

func (m *majority) count(mask uint64) {
	switch {
	case m.lead == 0:
		m.mask, m.lead = mask, 1
	case m.mask == mask:
		m.lead++
	default:
		m.lead--
	}
}
