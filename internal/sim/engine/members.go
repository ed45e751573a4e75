package engine

import (
	"cmp"
	"slices"

	"github.com/gameserver/gameserver/internal/step"
)

// roster is who is in the world.
type roster struct {
	members map[string]*step.Member
	joins   uint64
	// profiles has an entry for each member, and each user who is still leaving.
	profiles         map[string]*profile
	joining, leaving []milestone
	erasing          []erasure
	// hasty is set in a recording of format 1, whose leavers lingered only once.
	hasty bool
}

// A milestone waits until every plugin has handled a round.
type milestone struct {
	user  string
	round uint64
	// lingers counts the rounds that a leaver has waited for calls to end, as
	// their replies may write the profile.
	lingers int
}

// Members returns copies of the members, in order of joining.
func (e *Engine) Members() []step.Member { return inJoinOrder(e.members) }

func inJoinOrder(members map[string]*step.Member) []step.Member {
	list := make([]step.Member, 0, len(members))
	for _, m := range members {
		list = append(list, *m)
	}
	slices.SortFunc(list, func(a, b step.Member) int { return cmp.Compare(a.Order, b.Order) })
	return list
}

// Join adds a member. One who was still leaving gets no [Departure].
func (e *Engine) Join(m step.Member) {
	e.journal.noteMember(opJoin, m)
	e.leaving = slices.DeleteFunc(e.leaving, func(l milestone) bool { return l.user == m.User })
	e.joins++
	m.Order = e.joins
	e.members[m.User] = &m
	e.voice.NoteTurnover()
	e.ensureProfile(m.User)
	e.joining = append(e.joining, milestone{user: m.User, round: e.round + 1})
	e.tellMembership(step.Join, m)
}

// SetConnected says whether a member has any connection. Losing the last one
// lets go of their controls.
func (e *Engine) SetConnected(user string, connected bool) {
	e.journal.note(Call{Op: opSetConnected, User: user, Connected: connected})
	m := e.members[user]
	if m == nil || m.Connected == connected {
		return
	}
	m.Connected, m.Input = connected, nil
	if connected {
		e.tellMembership(step.Reconnect, *m)
	} else {
		e.tellMembership(step.Disconnect, *m)
	}
}

// Leave removes a member. A later step reports the [Departure].
func (e *Engine) Leave(user string) {
	e.journal.note(Call{Op: opLeave, User: user})
	m := e.members[user]
	if m == nil {
		return
	}
	delete(e.members, user)
	e.voice.NoteTurnover()
	e.Tables.HideFrom(user)
	e.joining = slices.DeleteFunc(e.joining, func(j milestone) bool { return j.user == user })
	e.leaving = append(e.leaving, milestone{user: user, round: e.round + 1})
	e.tellMembership(step.Leave, *m)
}

// Linger keeps a leaver's profile through the next step, while the host owes a reply that is for them.
func (e *Engine) Linger(user string) {
	if i := slices.IndexFunc(e.leaving, func(l milestone) bool { return l.user == user }); i >= 0 {
		e.journal.note(Call{Op: opLinger, User: user})
		e.leaving[i] = milestone{user: user, round: e.round + 2}
	}
}

// SetInput replaces a member's controls.
func (e *Engine) SetInput(user string, input *step.Input) {
	e.journal.note(Call{Op: opSetInput, User: user, Input: input})
	m := e.members[user]
	if m == nil {
		return
	}
	m.Input = input
	for _, s := range e.slots {
		if s.Inputs && !s.backedUp {
			s.next.Items = append(s.next.Items, step.Item{Kind: step.Controls, User: user, Input: input})
		}
	}
}

func (e *Engine) tellMembership(kind step.ItemKind, m step.Member) {
	e.unsaved, m.Input = true, nil
	for _, s := range e.slots {
		s.addMembership(step.Item{Kind: kind, Member: &m})
	}
}

func (e *Engine) settleMembers() {
	if len(e.joining)+len(e.leaving) == 0 {
		return
	}
	handled := e.round
	for _, s := range e.slots {
		if round := s.oldest().round; round > 0 && !s.outOfService() {
			handled = min(handled, round-1)
		}
	}
	for len(e.joining) > 0 && e.joining[0].round <= handled {
		e.out.Joined = append(e.out.Joined, e.joining[0].user)
		e.joining = e.joining[1:]
	}
	waiting := e.leaving[:0]
	for _, m := range e.leaving {
		switch {
		case m.round > handled:
			waiting = append(waiting, m)
		case e.mayStillWrite(m):
			waiting = append(waiting, milestone{user: m.user, round: e.round + 1, lingers: m.lingers + 1})
		default:
			e.release(m.user)
		}
	}
	e.leaving = waiting
}

// maxLingers keeps plugins that call each other without end from holding a leaver.
const maxLingers = 4 * MaxLastSteps

// mayStillWrite reports whether a leaver's profile is wanted for one more round:
// for all that the leave hooks set off, and after that for calls and replies.
func (e *Engine) mayStillWrite(m milestone) bool {
	if m.lingers == 0 && slices.ContainsFunc(e.slots, func(s *slot) bool { return len(s.queue)+len(s.next.Items) > 0 }) {
		return true
	}
	awaitsReply := func(r Request) bool { return r.Origin.Request != "" }
	return !e.hasty && m.lingers < maxLingers && (e.Calling("") || slices.ContainsFunc(e.out.Requests, awaitsReply))
}

// membersSeen is the members as the plugin knows them: the world's, with the
// items that it has yet to handle undone.
func (s *slot) membersSeen() []step.Member {
	members := make(map[string]*step.Member, len(s.engine.members))
	for user, m := range s.engine.members {
		seen := *m
		seen.Input = cmp.Or(s.edged[user], m.Input.Steady())
		members[user] = &seen
	}
	for _, in := range slices.Backward(s.inboxes()) {
		for _, item := range slices.Backward(in.Items) {
			switch item.Kind {
			case step.Join:
				delete(members, item.Member.User)
			case step.Leave:
				leaver := *item.Member
				members[leaver.User] = &leaver
			case step.Disconnect, step.Reconnect:
				if m := members[item.Member.User]; m != nil {
					m.Connected = item.Kind == step.Disconnect
				}
			default:
			}
		}
	}
	return inJoinOrder(members)
}
