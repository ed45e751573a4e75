package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/sim/replica"
	"github.com/gameserver/gameserver/internal/step"
)

const randomBytes = 16

// Image is a world between two steps. A new world's has only a seed and parameters.
type Image struct {
	Header
	// Rows are those of the world's tables. Profiles are loaded by themselves.
	Rows []Record
	// Bulk has more of them, if they are very many.
	Bulk []Bulk
}

// Header is all of a world but its rows. Its JSON form is stored, so a change
// to it or to the step types within it is a change of the stored format.
type Header struct {
	Tick uint64        `json:"tick"`
	Time time.Duration `json:"time"`
	// Now is the real time of the last step, in Unix milliseconds.
	Now    int64           `json:"now,omitempty"`
	Seed   uint64          `json:"seed,string"`
	Params json.RawMessage `json:"params,omitempty"`
	// Listing is nil in a save of format 1 whose plugins had listed nothing.
	Listing *step.Listing `json:"listing,omitempty"`
	Members []step.Member `json:"members,omitempty"`
	// Leaving lists those who have left, but whose profiles plugins may still write.
	Leaving []string               `json:"leaving,omitempty"`
	Plugins map[string]PluginState `json:"plugins,omitempty"`
	// Alarm is [Engine.NextAlarm], for whoever stores this save as a stopped world's. The engine ignores it.
	Alarm time.Time `json:"alarm,omitzero"`
	// Underway is the requests that the host had yet to answer. The engine ignores it.
	Underway []Request `json:"underway,omitempty"`
}

// PluginState is what the host keeps for one plugin besides rows.
type PluginState struct {
	// Resumes is false for a plugin that saves nothing, and so starts afresh.
	Resumes bool   `json:"resumes,omitempty"`
	Random  []byte `json:"random"`
	// Inboxes wait for the plugin; the last is not yet sealed.
	Inboxes []step.Inbox `json:"inboxes,omitempty"`
}

// Header copies what a save keeps besides rows. It leaves out admissions, whose
// connections will be gone.
func (e *Engine) Header() Header {
	h := e.liveHeader()
	h.Alarm = e.NextAlarm().UTC()
	h.DropItems(func(item *step.Item) bool {
		return item.Kind == step.Admit || item.Kind == step.JobDone || item.Kind == step.Erase
	})
	for _, s := range e.slots {
		state := h.Plugins[s.Name]
		state.Resumes = s.stateful
		h.Plugins[s.Name] = state
	}
	return h
}

func (e *Engine) liveHeader() Header {
	h := Header{
		Tick: e.tick, Time: e.Time(), Now: e.now, Seed: e.seed, Params: e.info.Params, Listing: e.listing,
		Members: e.Members(), Plugins: map[string]PluginState{},
	}
	for _, m := range e.leaving {
		h.Leaving = append(h.Leaving, m.user)
	}
	maps.Copy(h.Plugins, e.unplugged)
	for _, s := range e.slots {
		state := PluginState{Resumes: true, Random: s.random}
		for _, in := range s.inboxes() {
			state.Inboxes = append(state.Inboxes, step.Inbox{Tick: in.Tick, Time: in.Time, Now: in.Now, Items: slices.Clone(in.Items)})
		}
		if s.waiting() == 0 {
			state.Inboxes = nil
		}
		h.Plugins[s.Name] = state
	}
	return h
}

// Users lists those whose profiles the world had: the leavers, and then the members.
func (h *Header) Users() []string {
	users := slices.Clone(h.Leaving)
	for _, m := range h.Members {
		users = append(users, m.User)
	}
	return users
}

// DropItems removes waiting items.
func (h *Header) DropItems(drop func(*step.Item) bool) {
	for name, state := range h.Plugins {
		// The state of an unplugged plugin is shared with other headers.
		state.Inboxes = slices.Clone(state.Inboxes)
		for i := range state.Inboxes {
			in := &state.Inboxes[i]
			in.Items = slices.DeleteFunc(slices.Clone(in.Items), func(item step.Item) bool { return drop(&item) })
		}
		h.Plugins[name] = state
	}
}

// ParseHeader reads a stored header, which an operator may have edited.
func ParseHeader(data []byte) (Header, error) {
	var h Header
	if err := json.Unmarshal(data, &h); err != nil {
		return h, fmt.Errorf("header: %w", err)
	}
	if slices.ContainsFunc(h.Underway, func(r Request) bool { return r.Origin == nil }) {
		return h, errors.New("header: a request has no origin")
	}
	for name, state := range h.Plugins {
		if len(state.Random) != randomBytes {
			return h, fmt.Errorf("header: plugin %s: the random state is not %d bytes", name, randomBytes)
		}
		for _, in := range state.Inboxes {
			if i := slices.IndexFunc(in.Items, isMalformed); i >= 0 {
				return h, fmt.Errorf("header: plugin %s: a waiting %s item is malformed", name, in.Items[i].Kind)
			}
		}
	}
	return h, nil
}

func isMalformed(item step.Item) bool {
	return isMembership(item) != (item.Member != nil) || (item.Kind == step.Invoke) != (item.Origin != nil)
}

func isMembership(item step.Item) bool {
	return item.Kind == step.Join || item.Kind == step.Leave || item.Kind == step.Disconnect || item.Kind == step.Reconnect
}

// New builds a world from an image whose rows belong to the plan. No plugin
// runs until the first step. The info's Params are taken from the image.
func New(plan *Plan, info step.World, image Image) *Engine {
	info.Params = image.Params
	e := &Engine{
		Plan: plan, Tables: replica.NewSet(plan.layout), info: info,
		unplugged: maps.Clone(image.Plugins), seed: image.Seed, listing: image.Listing,
		round: 1, tick: image.Tick, baseTick: image.Tick, baseTime: image.Time, now: image.Now,
		roster: roster{members: map[string]*step.Member{}, profiles: map[string]*profile{}},
	}
	e.router, e.keeper = router{engine: e, admissions: map[uint64]int{}}, keeper{engine: e}
	for _, m := range image.Members {
		e.members[m.User], e.joins = &m, max(e.joins, m.Order)
		e.ensureProfile(m.User)
	}
	for _, user := range image.Leaving {
		e.leaving = append(e.leaving, milestone{user: user, round: e.round + 1})
		e.ensureProfile(user)
	}
	for _, p := range plan.Plugins {
		e.slots = append(e.slots, newSlot(e, p, image.Plugins[p.Name]))
		delete(e.unplugged, p.Name)
	}
	for _, r := range image.Rows {
		switch {
		case r.Table == nil:
			e.keeper.dormant = append(e.keeper.dormant, r)
		case r.Table.InProfile():
			e.loadProfileRow(r)
		default:
			e.keeper.load(r)
		}
	}
	for _, b := range image.Bulk {
		e.keeper.loadBulk(b)
	}
	e.voice = trackVoice(e)
	return e
}

func newSlot(e *Engine, p *Plugin, state PluginState) *slot {
	s := &slot{Plugin: p, engine: e, instance: p.Runner.Open(), random: state.Random, next: new(inbox), edged: map[string]*step.Input{}}
	s.lost, s.started = true, state.Resumes
	if s.random == nil {
		sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(nil, e.seed), p.Name...))
		s.random = sum[:randomBytes]
	}
	if !state.Resumes {
		s.startAfresh(state.Inboxes)
		return s
	}
	for i, saved := range state.Inboxes {
		in := &inbox{Inbox: saved, round: e.round}
		in.Items = slices.Clone(in.Items)
		s.started = s.started && !slices.ContainsFunc(in.Items, func(item step.Item) bool { return item.Kind == step.Start })
		if i == len(state.Inboxes)-1 {
			s.next = in
		} else {
			s.queue, s.queued = append(s.queue, in), s.queued+len(in.Items)
		}
	}
	return s
}

// startAfresh introduces the members to a plugin that knows none of them, and
// keeps the calls and events that were on their way to it.
func (s *slot) startAfresh(waiting []step.Inbox) {
	s.next.Items = []step.Item{{Kind: step.Start}}
	unheard := map[string]bool{}
	for _, in := range waiting {
		for _, item := range in.Items {
			if item.Kind == step.Join {
				unheard[item.Member.User] = true
			}
		}
	}
	for _, m := range s.engine.Members() {
		// What the plugin did for a first visit is in the profile, and must not be done again.
		m.FirstVisit = m.FirstVisit && (unheard[m.User] || !s.engine.Plan.Profiles)
		s.next.Items = append(s.next.Items, step.Item{Kind: step.Join, Member: &m})
	}
	for _, in := range waiting {
		for _, item := range in.Items {
			if item.Kind == step.Invoke || item.Kind == step.Notify || item.Kind == step.Reply {
				s.next.Items = append(s.next.Items, item)
			}
		}
	}
}
