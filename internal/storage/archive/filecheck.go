package archive

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/gameserver/gameserver/internal/storage/store"
)

// normalize checks everything that could make writing the item fail, and strips
// the file's indentation from its values.
func (it item) normalize() error {
	var err error
	switch {
	case it.World != nil && it.Profile == nil && it.Collection == nil:
		err = it.World.normalize()
	case it.World == nil && it.Profile != nil && it.Collection == nil:
		err = it.Profile.normalize()
	case it.World == nil && it.Profile == nil && it.Collection != nil:
		err = cmp.Or(required("name", it.Collection.Name), normalizeMessages(it.place(), it.Collection.Entries))
	default:
		return errors.New(`it must have exactly one of "world", "profile" and "collection"`)
	}
	if err != nil {
		return fmt.Errorf("%.200s: %w", it.place().what, err)
	}
	return nil
}

func required(field, value string) error {
	if value == "" {
		return fmt.Errorf("%q is missing", field)
	}
	return nil
}

func (w *worldItem) normalize() error {
	err := cmp.Or(required("kind", w.Kind), required("name", w.Name), CheckSlot(cmp.Or(w.Active, DefaultSlot)))
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for i := range w.Slots {
		s := &w.Slots[i]
		if seen[s.Slot] {
			return fmt.Errorf("slot %q appears twice", s.Slot)
		}
		seen[s.Slot] = true
		if err := cmp.Or(CheckSlot(s.Slot), compact(&s.Header), normalizeRows(w.id().slot(s.Slot+Previous), s.Rows)); err != nil {
			return fmt.Errorf("slot %.80q: %w", s.Slot, err)
		}
	}
	if err := normalizeRows(w.id().ledger(), orEmpty(w.Ledger)); err != nil {
		return fmt.Errorf("ledger: %w", err)
	}
	return nil
}

func (p *profileItem) normalize() error {
	return cmp.Or(required("group", p.Group), required("user", p.User),
		normalizeRows(p.id().place(), p.Rows), normalizeMessages(p.id().mailbox(), p.Mail))
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func compact(value *json.RawMessage) error {
	if *value == nil {
		return nil
	}
	var text bytes.Buffer
	err := json.Compact(&text, *value)
	*value = text.Bytes()
	return err
}

func normalizeRows(to place, rows []Row) error {
	if rows == nil {
		return required("rows", "")
	}
	seen := make(map[string]bool, len(rows))
	for i := range rows {
		row := &rows[i]
		err := cmp.Or(required("table", row.Table), required("value", string(row.Value)), compact(&row.Value))
		if key := rowKey(*row); seen[key] {
			err = errors.New("it appears twice")
		} else {
			seen[key] = true
		}
		if err != nil {
			return fmt.Errorf("row %.80q of table %.80q: %w", row.Key, row.Table, err)
		}
	}
	all, err := encodeRows(rows)
	return cmp.Or(err, store.Write{Space: to.space, Values: all}.Check())
}

func normalizeMessages(to place, messages []Message) error {
	for i := range messages {
		m := &messages[i]
		if err := cmp.Or(required("id", m.ID), required("body", string(m.Body)), compact(&m.Body)); err != nil {
			return fmt.Errorf("entry %d: %w", i+1, err)
		}
	}
	all, err := encodeMessages(messages)
	return cmp.Or(err, store.Write{Space: to.space, Values: all}.Check())
}

func encodeMessages(messages []Message) (records, error) {
	all := make(records, len(messages))
	for _, m := range messages {
		if all[m.ID] != nil {
			return nil, fmt.Errorf("id %.80q appears twice", m.ID)
		}
		record, err := sealRaw(m.ID, m.Body)
		if err != nil {
			return nil, err
		}
		all[m.ID] = record
	}
	return all, nil
}

// namesAreText reports whether the item's names and keys are all UTF-8. The JSON
// encoder would silently change any other.
func (it item) namesAreText() bool {
	valid := true
	check := func(rows []Row, messages []Message, names ...string) {
		for _, row := range rows {
			names = append(append(names, row.Table, row.Key, row.Owner), row.Grants...)
		}
		for _, m := range messages {
			names = append(names, m.ID)
		}
		for _, name := range names {
			valid = valid && utf8.ValidString(name)
		}
	}
	switch {
	case it.World != nil:
		check(it.World.Ledger, nil, it.World.Kind, it.World.Name)
		for _, slot := range it.World.Slots {
			check(slot.Rows, nil)
		}
	case it.Profile != nil:
		check(it.Profile.Rows, it.Profile.Mail, it.Profile.Group, it.Profile.User)
	default:
		check(nil, it.Collection.Entries, it.Collection.Name)
	}
	return valid
}
