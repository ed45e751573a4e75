package patter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// pendingChoice never changes once it is built.
type pendingChoice struct {
	GroupID string    `json:"groupId"`
	Options []listing `json:"options"`
	// RNGState is what a live choice was listed with, so that listing it again is no new roll of random().
	RNGState *mulberry32 `json:"rngState,omitzero"`

	group *node   // nil if it has left the bundle
	nodes []*node // of Options, by position
}

// listing is an option without its prompt, which is worded at each delivery.
type listing struct {
	ID       string          `json:"id"`
	Eligible bool            `json:"eligible"`
	GameData json.RawMessage `json:"gameData,omitempty"`
}

// pendingReplay is a chosen option whose prompt is the next step.
type pendingReplay struct {
	option *node
	listed *Prompt // nil in older saves
}

// in links a saved choice to a bundle that has all its options.
func (c pendingChoice) in(b *Bundle) *pendingChoice {
	c.group, c.nodes = b.choiceGroup(c.GroupID), make([]*node, len(c.Options))
	for i, option := range c.Options {
		c.nodes[i] = b.nodes[option.ID]
	}
	return &c
}

func (c *pendingChoice) choosable() bool {
	return slices.ContainsFunc(c.Options, func(o listing) bool { return o.Eligible })
}

// Choose answers the pending choice with an eligible option's id.
func (f *Flow) Choose(optionID string) error {
	return f.play(func() error {
		if f.choice == nil {
			return fmt.Errorf("%w: no choice is pending", ErrChoice)
		}
		choice := f.currentChoice()
		i := slices.IndexFunc(choice.Options, func(o listing) bool { return o.ID == optionID })
		switch {
		case f.engine.fault != nil:
			return f.engine.fault
		case i < 0:
			return fmt.Errorf("%w: option %q is not offered", ErrChoice, optionID)
		case !choice.Options[i].Eligible:
			return fmt.Errorf("%w: option %q is not eligible", ErrChoice, optionID)
		}
		option := choice.nodes[i]
		f.choice, f.replay = nil, nil
		if f.engine.options.ReplayPrompt && option.prompt != nil {
			f.replay = &pendingReplay{option, f.prompt(option.prompt)}
		}
		f.enter(option)
		return nil
	})
}

// offer makes group the pending choice. If there is nothing to choose it
// returns the fallback to enter instead, if any.
func (f *Flow) offer(group *node) *node {
	if choice := f.list(group); choice.choosable() {
		f.choice = choice
		return nil
	}
	return f.fallback(group)
}

func (f *Flow) list(group *node) *pendingChoice {
	choice := &pendingChoice{GroupID: group.id, group: group}
	if f.engine.isLive(group) {
		choice.RNGState = new(f.rng)
	}
	f.engine.spend(len(group.children))
	for _, n := range group.children {
		if n.fallback || !n.sticky && f.visits[n.id] > 0 {
			continue
		}
		if eligible := f.eligible(n); eligible || !n.secret {
			choice.Options = append(choice.Options, listing{ID: n.id, Eligible: eligible, GameData: n.gameData})
			choice.nodes = append(choice.nodes, n)
		}
	}
	return choice
}

func (f *Flow) fallback(group *node) *node {
	if i := slices.IndexFunc(group.children, func(n *node) bool { return n.fallback && f.eligible(n) }); i >= 0 {
		return group.children[i]
	}
	if hook := f.engine.options.OnDryChoice; hook != nil && f.engine.fault == nil {
		hook(f.id, group.id)
	}
	return nil
}

// currentChoice is the pending choice, listed again if it is live.
func (f *Flow) currentChoice() *pendingChoice {
	if f.choice.group == nil || !f.engine.isLive(f.choice.group) {
		return f.choice
	}
	now := f.rng
	f.rng = *cmp.Or(f.choice.RNGState, &now)
	choice := f.list(f.choice.group)
	f.rng = now
	return choice
}

// reviewChoice brings a pending choice up to date. One that an edit or a live
// property has left with nothing to choose is offered afresh.
func (f *Flow) reviewChoice() {
	if f.choice == nil || f.ended {
		return
	}
	if f.choice = f.currentChoice(); f.choice.choosable() {
		return
	}
	group := f.choice.group
	if f.choice = nil; group != nil {
		f.enter(f.offer(group))
	}
}

func (f *Flow) choiceStep() Step {
	options := make([]Option, len(f.choice.Options))
	for i, listed := range f.choice.Options {
		n := f.choice.nodes[i]
		options[i] = Option{
			ID:         listed.ID,
			Eligible:   listed.Eligible,
			Prompt:     f.prompt(cmp.Or(n.prompt, n.firstSpoken)),
			GameData:   slices.Clone(listed.GameData),
			Extensions: slices.Clone(n.extensions),
		}
	}
	return Step{Type: StepChoice, GroupID: f.choice.GroupID, Options: options}
}

func (f *Flow) replayStep(replay *pendingReplay) Step {
	if replay.listed == nil {
		return f.beatStep(replay.option.prompt)
	}
	step := f.bareStep(replay.option.prompt)
	step.Speech = replay.listed.Speech
	step.PadAfter = replay.option.prompt.padAfter
	return step
}
