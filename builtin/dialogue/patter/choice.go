package patter

import (
	"cmp"
	"fmt"
	"slices"
)

// pendingChoice never changes once it is built.
type pendingChoice struct {
	GroupID string   `json:"groupId"`
	Options []Option `json:"options"`
	nodes   []*node  // of Options, by position
}

// pendingReplay is a chosen option whose prompt is the next step.
type pendingReplay struct {
	option *node
	listed *Prompt // nil in older saves
}

// Choose answers the pending choice with an eligible option's id.
func (f *Flow) Choose(optionID string) error {
	return f.play(func() error {
		if f.choice == nil {
			return fmt.Errorf("%w: no choice is pending", ErrChoice)
		}
		i := slices.IndexFunc(f.choice.Options, func(o Option) bool { return o.ID == optionID })
		if i < 0 {
			return fmt.Errorf("%w: option %q is not offered", ErrChoice, optionID)
		}
		listed, option := f.choice.Options[i], f.choice.nodes[i]
		if !listed.Eligible {
			return fmt.Errorf("%w: option %q is not eligible", ErrChoice, optionID)
		}
		f.choice, f.replay = nil, nil
		if f.engine.options.ReplayPrompt && option.prompt != nil {
			f.replay = &pendingReplay{option, listed.Prompt}
		}
		f.enter(option)
		return nil
	})
}

// offer makes group the pending choice. If there is nothing to choose it
// returns the fallback to enter instead, if any.
func (f *Flow) offer(group *node) *node {
	choice := &pendingChoice{GroupID: group.id}
	var fallbacks []*node
	choosable := false
	f.engine.spend(len(group.children))
	for _, n := range group.children {
		if n.fallback {
			fallbacks = append(fallbacks, n)
			continue
		}
		if !n.sticky && f.visits[n.id] > 0 {
			continue
		}
		eligible := f.eligible(n)
		if !eligible && n.secret {
			continue
		}
		choosable = choosable || eligible
		prompt := f.prompt(cmp.Or(n.prompt, n.firstSpoken))
		choice.Options = append(choice.Options, Option{ID: n.id, Eligible: eligible, Prompt: prompt, GameData: n.gameData})
		choice.nodes = append(choice.nodes, n)
	}
	if choosable {
		f.choice = choice
		return nil
	}
	if i := slices.IndexFunc(fallbacks, f.eligible); i >= 0 {
		return fallbacks[i]
	}
	if hook := f.engine.options.OnDryChoice; hook != nil && f.engine.fault == nil {
		hook(f.id, group.id)
	}
	return nil
}

func (c *pendingChoice) step() Step {
	options := slices.Clone(c.Options)
	for i, option := range options {
		options[i].GameData = slices.Clone(option.GameData)
		if option.Prompt != nil {
			options[i].Prompt = new(*option.Prompt)
		}
	}
	return Step{Type: StepChoice, GroupID: c.GroupID, Options: options}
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
