package saves

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/world/cuts"
)

// Image is a world's state on its way to a slot.
type Image struct {
	Slot string
	engine.Image
	// Whole replaces the slot. Otherwise the rows are changes.
	Whole bool
}

// slots is what the next cut does to a world's slots.
type slots struct {
	active string
	// whole makes the next cut replace the active slot.
	whole bool
	// emptied is set from a clear of the active slot until the world changes.
	emptied bool
	// others has what is written to, or with a nil image deleted from, any other slot.
	others map[string]*otherSlot
	// kept is the latest cut that is stored.
	kept cuts.Number
}

// An otherSlot is kept until its cut is settled.
type otherSlot struct {
	image *Image
	cut   cuts.Number
}

// Active is the slot that the world keeps up to date, as of the next cut.
func (s *slots) Active() string { return s.active }

// Emptied reports whether the active slot was cleared, and has not been written since.
func (s *slots) Emptied() bool { return s.emptied }

// Replace makes the next cut write the active slot whole.
func (s *slots) Replace() {
	s.whole, s.emptied = true, false
	s.Touch(s.active)
}

// keep writes a whole state to a slot that will not be the active one.
func (s *slots) keep(slot string, state engine.Image) {
	// One world's worth of memory is enough to spend on the store's forgetting.
	maps.DeleteFunc(s.others, func(_ string, o *otherSlot) bool { return o.image != nil && o.cut != 0 && o.cut <= s.kept })
	s.others[slot] = &otherSlot{image: &Image{slot, state, true}}
}

// Switch makes another slot the active one, and leaves a whole state in the old.
func (s *slots) Switch(slot string, state engine.Image) {
	s.keep(s.active, state)
	s.active = slot
	s.Replace()
}

// Touch says that a slot has changed, so that nothing earlier is done to it again.
func (s *slots) Touch(slot string) { delete(s.others, slot) }

// TouchAll is [slots.Touch] for a change that may be to any slot.
func (s *slots) TouchAll() {
	maps.DeleteFunc(s.others, func(_ string, o *otherSlot) bool { return o.cut != 0 && o.cut <= s.kept })
}

// Refill makes the next cut write an active slot that was cleared.
func (s *slots) Refill() {
	if s.emptied {
		s.Replace()
	}
}

// Clear deletes a slot. The active one stays empty until the world next changes.
func (s *slots) Clear(slot string) {
	s.others[slot] = &otherSlot{}
	if slot == s.active {
		s.whole, s.emptied = true, true
	}
}

// SlotChanges is a cut's part for the slots.
type SlotChanges struct {
	Images []Image
	Clear  []string
	// Skip leaves the active slot unwritten, and Replace writes it whole.
	Skip, Replace bool
}

// CutSlots is told whether the world has changed since the last cut.
func (s *slots) CutSlots(c cuts.Cut, changed bool) (changes SlotChanges) {
	if cleared := s.others[s.active]; s.emptied && changed && (cleared == nil || cleared.cut != 0) {
		s.Replace()
	}
	for _, slot := range slices.Sorted(maps.Keys(s.others)) {
		o := s.others[slot]
		if o.cut != 0 && !c.Whole {
			continue
		}
		if o.cut = cmp.Or(o.cut, c.Number); o.image == nil {
			changes.Clear = append(changes.Clear, slot)
		} else {
			changes.Images = append(changes.Images, *o.image)
		}
	}
	changes.Skip, changes.Replace, s.whole = s.emptied, s.whole || c.Whole, s.emptied
	return changes
}

func (s *slots) forget(settled cuts.Number) {
	maps.DeleteFunc(s.others, func(_ string, o *otherSlot) bool { return o.cut != 0 && o.cut <= settled })
}

const (
	undoPrefix = "before-load-"
	undoSlots  = 10
)

// KeepForUndo writes the state that a load replaces to a slot of its own, given
// the slots that exist. Those of the oldest loads make way for it.
func (s *slots) KeepForUndo(state engine.Image, existing []string) {
	var numbers []int
	next := 1
	for _, name := range append(slices.Clip(existing), s.active) {
		digits, ok := strings.CutPrefix(name, undoPrefix)
		if n, err := strconv.ParseUint(digits, 10, 30); ok && err == nil && digits[0] != '0' {
			if next = max(next, int(n)+1); name != s.active {
				numbers = append(numbers, int(n))
			}
		}
	}
	slices.Sort(numbers)
	for _, n := range numbers[:max(len(numbers)+1-undoSlots, 0)] {
		s.Clear(undoPrefix + strconv.Itoa(n))
	}
	s.keep(undoPrefix+strconv.Itoa(next), state)
}
