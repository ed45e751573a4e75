package party

import (
	"cmp"
	"slices"

	"github.com/gameserver/gameserver/builtin/matchmaker"
	"github.com/gameserver/gameserver/framework"
)

const maxInvites = 256

// The values of [Member.Ready].
const asked, yes, no = "asked", "yes", "no"

func (p *party) setUpMembers() {
	w := p.w
	p.members = framework.NewTable[Member](w, Members, framework.Saved, framework.Everyone)
	p.invites = framework.NewTable[Invitation](w, Invites, framework.Saved, framework.Everyone)
	p.inviteEnds = p.alarm("invite_ends", p.uninvite)
	p.awayEnds = p.alarm("away_ends", p.remove)
	p.checkEnds = p.alarm("check_ends", func(string) {
		p.updateAll(func(m *Member) {
			if m.Ready == asked {
				m.Ready = no
			}
		})
	})

	w.OnAdmit(p.admit)
	w.OnJoin(p.join)
	w.OnDisconnect(p.followConnection)
	w.OnReconnect(p.followConnection)
	w.OnLeave(p.leave)
	w.OnErase(p.expel)

	handleLeader(p, Invite, p.invite)
	handleLeader(p, Promote, p.promote)
	handleLeader(p, CheckReady, p.checkReady)
	handleLeader(p, Kick, func(in User) error {
		p.expel(in.User)
		return nil
	})
	framework.HandleAction(w, Leave, func(c framework.Call, _ struct{}) error {
		p.remove(c.User)
		w.Kick(c.User, "you left the party")
		return nil
	})
	framework.HandleAction(w, Ready, p.ready)
	framework.HandleAction(w, Prefer, func(c framework.Call, in matchmaker.Preferences) error {
		p.members.Update(c.User, func(m *Member) { m.Preferences = in })
		return in.Check()
	})
}

func handleLeader[In any](p *party, command framework.Command[In, struct{}], handler func(In) error) {
	framework.HandleAction(p.w, command, func(c framework.Call, in In) error {
		if err := p.checkLeader(c.User); err != nil {
			return err
		}
		return handler(in)
	}, framework.Durable)
}

func (p *party) checkMember(user string) error {
	if !p.members.Has(user) {
		return framework.Errorf("not_member", "%.80q is not in this party", user)
	}
	return nil
}

func (p *party) checkLeader(user string) error {
	if m, _ := p.members.Get(user); !m.Leader {
		return framework.Errorf("not_leader", "only the party's leader may do that")
	}
	return nil
}

func (p *party) updateAll(edit func(m *Member)) {
	for user := range p.members.All() {
		p.members.Update(user, edit)
	}
}

// ranked gives the members from the lowest rank to the highest.
func (p *party) ranked() []string {
	var users []string
	ranks := map[string]int{}
	for user, m := range p.members.All() {
		users, ranks[user] = append(users, user), m.Rank
	}
	slices.SortFunc(users, func(a, b string) int { return cmp.Compare(ranks[a], ranks[b]) })
	return users
}

// elect gives the lead to the first who is not away, so a leader has it back on returning.
func (p *party) elect() {
	users := p.ranked()
	leader := max(slices.IndexFunc(users, func(user string) bool { m, _ := p.members.Get(user); return !m.Away }), 0)
	for rank, user := range users {
		p.members.Update(user, func(m *Member) { m.Rank, m.Leader = rank, rank == leader })
	}
}

func (p *party) admit(player framework.Player) error {
	switch {
	case p.members.Len() == 0 || p.members.Has(player.User):
		return nil
	case !p.invites.Has(player.User):
		return framework.Errorf("not_invited", "the party's leader has not invited you")
	case p.members.Len() >= p.config.MaxSize:
		return framework.Errorf("party_full", "the party has its %d members", p.config.MaxSize)
	default:
		return nil
	}
}

func (p *party) join(player framework.Player) {
	// Those who were admitted together have not seen each other.
	if p.admit(player) != nil {
		p.w.Kick(player.User, "the party has no place for you")
		return
	}
	m, returns := p.members.Get(player.User)
	if !returns {
		p.regroup()
		m.Rank = p.members.Len()
	}
	m.Online, m.Away = player.Connected, false
	p.members.Set(player.User, m)
	p.awayEnds.Cancel(player.User)
	p.uninvite(player.User)
	p.elect()
}

func (p *party) followConnection(player framework.Player) {
	p.members.Update(player.User, func(m *Member) { m.Online = player.Connected })
}

func (p *party) leave(player framework.Player) {
	m, _ := p.members.Get(player.User)
	if trip, _ := p.trips.Get(latest); trip.State != matchmaker.Matched || m.Ticket != trip.Ticket {
		p.remove(player.User)
		return
	}
	if m.Online {
		m.Match = nil // They have seen it, so coming back must not send them there again.
	}
	m.Online, m.Away = false, true
	p.members.Set(player.User, m)
	p.awayEnds.At(player.User, p.after(p.config.AwayTime), struct{}{})
	p.elect()
}

func (p *party) expel(user string) {
	p.uninvite(user)
	p.remove(user)
	if _, here := p.w.Player(user); here {
		p.w.Kick(user, "the leader removed you from the party")
	}
}

// remove leaves nothing of an emptied party for whoever next takes its name.
func (p *party) remove(user string) {
	if !p.members.Delete(user) {
		return
	}
	p.awayEnds.Cancel(user)
	p.regroup()
	if p.elect(); p.members.Len() > 0 {
		return
	}
	p.trips.Delete(latest)
	for invited := range p.invites.All() {
		p.uninvite(invited)
	}
	for key := range p.messages.All() {
		p.messages.Delete(key)
	}
}

func (p *party) invite(in User) error {
	switch {
	case p.members.Has(in.User):
		return nil
	case p.invites.Len() >= maxInvites && !p.invites.Has(in.User):
		return framework.Errorf("too_many_invites", "a party may have %d invites open", maxInvites)
	}
	until := p.after(p.config.InviteTime)
	invitation := Invitation{User: in.User, Until: until.UnixMilli()}
	p.invites.Set(in.User, invitation)
	p.inviteEnds.At(in.User, until, struct{}{})
	Invited.Emit(p.w, invitation)
	return nil
}

func (p *party) uninvite(user string) {
	p.invites.Delete(user)
	p.inviteEnds.Cancel(user)
}

func (p *party) promote(in User) error {
	p.members.Update(in.User, func(m *Member) { m.Rank = -1 })
	p.elect()
	return p.checkMember(in.User)
}

func (p *party) checkReady(struct{}) error {
	if trip, _ := p.trips.Get(latest); trip.pending() {
		return errBusy()
	}
	p.setReady(asked)
	p.checkEnds.At(latest, p.after(p.config.ReadyTime), struct{}{})
	return nil
}

func (p *party) setReady(value string) {
	p.checkEnds.Cancel(latest)
	p.updateAll(func(m *Member) { m.Ready = value })
}

// unready gives a member who has not said yes to the check under way.
func (p *party) unready() (user string, found bool) {
	for user, m := range p.members.All() {
		if m.Ready == asked || m.Ready == no {
			return user, true
		}
	}
	return "", false
}

func (p *party) ready(c framework.Call, in Answer) error {
	m, _ := p.members.Get(c.User)
	if m.Ready == "" {
		return framework.Errorf("not_asked", "nobody has asked whether you are ready")
	}
	before := m.Ready
	if m.Ready = no; in.Ready {
		m.Ready = yes
	}
	if p.members.Set(c.User, m); m.Ready != before {
		p.answerOffer(in.Ready)
	}
	return nil
}
