package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/step"
)

// Bounds on what waits for one plugin in one world.
const (
	// maxInboxes ticks may wait; later ones pass the plugin by.
	maxInboxes = 256
	// maxQuestions commands and admissions may wait; later ones are refused.
	maxQuestions = 1 << 16
	// maxItems of all kinds may wait; later events and replies are dropped.
	maxItems = 1 << 18
	// maxSpareChanges is the most that an inbox keeps room for once it is handled.
	maxSpareChanges = 1 << 16
)

// A slot is one plugin in one world, with what waits for it.
type slot struct {
	*Plugin
	engine   *Engine
	instance step.Instance
	random   []byte

	timers, alarms timers

	// next gathers what arrives. Each step seals it and adds it to the queue.
	next  *inbox
	queue []*inbox
	spare *inbox
	// queued counts the items in the queue.
	queued int
	// backedUp is set while no more inboxes are sealed. Ticks, inputs and
	// changes are then not kept, and the plugin is reset once it can go on.
	backedUp, overflowed bool
	// edged holds the inputs that the plugin was given since its last tick, so
	// that a reset before the next one loses no press.
	edged map[string]*step.Input
	recovery
}

type inbox struct {
	step.Inbox
	// round is the first step that it waited through, or 0 before any.
	round uint64
	// arena holds the rows of Changes.
	arena []byte
	// strikes counts the crashes that this inbox has caused.
	strikes int
	// attempt is what its next crash would be.
	attempt Attempt
}

// inboxes is all that waits, oldest first.
func (s *slot) inboxes() []*inbox { return append(slices.Clip(s.queue), s.next) }

func (s *slot) waiting() int { return s.queued + len(s.next.Items) }

// extract removes waiting items and returns them.
func (s *slot) extract(chosen func(*step.Item) bool) (items []step.Item) {
	for _, in := range s.inboxes() {
		before := len(items)
		in.Items = slices.DeleteFunc(in.Items, func(item step.Item) bool {
			if chosen(&item) {
				items = append(items, item)
			}
			return chosen(&item)
		})
		if in != s.next {
			s.queued -= len(items) - before
		}
	}
	return items
}

func (s *slot) add(item step.Item) {
	if s.waiting() < maxItems {
		s.next.Items, s.overflowed = append(s.next.Items, item), false
	} else if !s.overflowed {
		s.overflowed = true
		s.engine.report(Incident{Plugin: s.Name, Message: fmt.Sprintf("%d items wait for it: dropping events and replies", maxItems)})
	}
}

// addQuestion refuses what the plugin cannot take now, but for a sequel, which
// may have to undo what its handler did.
func (s *slot) addQuestion(item step.Item) {
	switch {
	case item.Caller == step.BySequel:
		s.next.Items = append(s.next.Items, item)
	case s.outOfService():
		s.engine.router.refuse(&item, s.failedError())
	case s.backedUp || s.waiting() >= maxQuestions:
		s.engine.router.refuse(&item, step.Errorf(step.CodeOverloaded, "plugin %s is too far behind", s.Name))
	default:
		s.next.Items = append(s.next.Items, item)
	}
}

// addMembership never drops an item, but for a plugin that is backed up it
// cancels those that undo each other, which bounds them.
func (s *slot) addMembership(item step.Item) {
	for i := len(s.next.Items) - 1; s.backedUp && i >= 0; i-- {
		earlier := s.next.Items[i]
		if !isMembership(earlier) || earlier.Member.User != item.Member.User {
			continue
		}
		if earlier.Kind == step.Leave || earlier.Kind == step.Join && item.Kind != step.Leave {
			break
		}
		s.next.Items = slices.Delete(s.next.Items, i, i+1)
		if item.Kind != step.Leave || earlier.Kind == step.Join {
			return
		}
	}
	s.next.Items = append(s.next.Items, item)
}

// addChange copies a write into the next inbox, through a projection if there is one.
func (s *slot) addChange(write step.Write, projection *schema.Projection) {
	if s.backedUp {
		return
	}
	in, start := s.next, len(s.next.arena)
	if projection == nil || write.Delete {
		in.arena = append(in.arena, write.Row...)
	} else {
		in.arena = projection.Append(in.arena, write.Row)
	}
	write.Row = in.arena[start:]
	in.Changes = append(in.Changes, write)
}

// seal closes the next inbox, with this tick's timers and the tick itself.
func (s *slot) seal(advance bool) {
	e := s.engine
	in := s.next
	in.round = cmp.Or(in.round, e.round)
	if s.outOfService() || len(s.queue) >= maxInboxes || s.backedUp && (len(s.queue) > 0 || s.late != nil) {
		s.backedUp = true
		return
	}
	if s.backedUp {
		s.backedUp, s.lost = false, true
		s.refreshInputs()
	}
	if advance {
		in.Items = s.alarms.appendDue(s.timers.appendDue(in.Items, int64(e.Time())), e.now)
		e.unsaved = e.unsaved || s.timers.saved > 0 // What is left of a countdown has changed.
		if s.Ticks {
			in.Items = append(in.Items, step.Item{Kind: step.Tick, Quiet: e.round < s.tickRestsUntil})
		}
	}
	if len(in.Items)+len(in.Changes) == 0 {
		in.round = 0
		return
	}
	if in.Tick, in.Time, in.Now = e.tick, e.Time(), e.now; e.watchInbox != nil {
		e.watchInbox(s.Name, &in.Inbox)
	}
	s.queue, s.queued = append(s.queue, in), s.queued+len(in.Items)
	if s.next, s.spare = s.spare, nil; s.next == nil {
		s.next = new(inbox)
	}
}

// refreshInputs replaces the inputs from before the plugin backed up with those now in force.
func (s *slot) refreshInputs() {
	clear(s.edged)
	s.next.Items = slices.DeleteFunc(s.next.Items, func(item step.Item) bool { return item.Kind == step.Controls })
	for _, m := range s.engine.Members() {
		if s.Inputs && m.Input != nil {
			s.next.Items = append(s.next.Items, step.Item{Kind: step.Controls, User: m.User, Input: m.Input.Steady()})
		}
	}
}

// oldest is the inbox that the plugin must handle first.
func (s *slot) oldest() *inbox {
	if len(s.queue) > 0 {
		return s.queue[0]
	}
	return s.next
}

// pop removes the oldest inbox and keeps its memory.
func (s *slot) pop() {
	in := s.queue[0]
	s.queued -= len(in.Items)
	if len(s.queue) > maxInboxes { // a split inbox can be too many parts to shift each time
		s.queue = s.queue[1:]
	} else {
		s.queue = slices.Delete(s.queue, 0, 1)
	}
	if len(in.Changes) > maxSpareChanges {
		in.Changes, in.arena = nil, nil
	}
	*in = inbox{
		Inbox: step.Inbox{Items: step.Emptied(in.Items), Changes: step.Emptied(in.Changes)},
		arena: step.Emptied(in.arena),
	}
	s.spare = in
}
