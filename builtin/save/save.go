// Package save sets when and what the server saves, and lets the admin and
// other plugins work with a world's save slots.
package save

import (
	"time"

	"github.com/gameserver/gameserver/framework"
)

// Plugin is the save plugin. With no config, everything is saved three seconds
// after the first unsaved change.
var Plugin = framework.Plugin{Name: "save", Version: "1.0.0", Setup: setup}

// Each command is answered once the store has done its part. An empty slot name
// means the active slot.
const (
	// Checkpoint saves to the active slot now.
	Checkpoint framework.Command[struct{}, struct{}] = "save.checkpoint"
	// Save saves to a slot now.
	Save framework.Command[framework.Slot, struct{}] = "save.save"
	// Load replaces the world's state with a slot's, if it has any. The members,
	// their profiles and the active slot stay.
	Load framework.Command[framework.Slot, framework.Found] = "save.load"
	// Switch saves, then loads a slot and makes it the active one.
	Switch framework.Command[framework.Slot, framework.Found] = "save.switch"
	// Clear deletes a save and leaves the running world alone.
	Clear framework.Command[framework.Slot, struct{}] = "save.clear"
	// Has reports whether a slot holds a save.
	Has framework.Command[framework.Slot, framework.Found] = "save.has"
	// List names the slots that hold a save.
	List framework.Command[struct{}, Slots] = "save.list"
	// Status says how saving is going.
	Status framework.Command[struct{}, framework.SaveStatus] = "save.status"
)

// Slots is the result of [List].
type Slots struct {
	// Slot is the active slot, and Slots all that hold a save.
	Slot  string   `json:"slot"`
	Slots []string `json:"slots"`
}

type config struct {
	Auto           framework.Duration `json:"auto"`
	Mode           string             `json:"mode"`
	Scope          string             `json:"scope"`
	PlayerCommands bool               `json:"player_commands"`
}

func (c config) policy() (policy framework.SavePolicy, err error) {
	if c.Auto < 0 {
		return policy, framework.ConfigErrorf("auto", "expected 0s or more, found %v", time.Duration(c.Auto))
	}
	switch c.Mode {
	case "autosave":
		// To the server, no delay at all means never.
		policy.Auto = max(time.Duration(c.Auto), time.Nanosecond)
	case "manual":
	default:
		return policy, framework.ConfigErrorf("mode", "expected autosave or manual, found %.40q", c.Mode)
	}
	switch c.Scope {
	case "player+chunks":
	case "player":
		policy.SkipWorld = true
	case "chunks":
		policy.SkipProfiles = true
	case "none":
		policy.SkipWorld, policy.SkipProfiles = true, true
	default:
		return policy, framework.ConfigErrorf("scope", "expected none, player, chunks or player+chunks, found %.40q", c.Scope)
	}
	return policy, nil
}

func setup(w *framework.World) error {
	c := config{Auto: framework.Duration(3 * time.Second), Mode: "autosave", Scope: "player+chunks"}
	if err := w.Config(&c); err != nil {
		return err
	}
	policy, err := c.policy()
	if err != nil {
		return err
	}
	w.SetSavePolicy(policy)

	callers := framework.ByAdmin | framework.ByPlugin
	if c.PlayerCommands {
		callers |= framework.ByPlayer
	}
	framework.Handle(w, Checkpoint, func(call framework.Call, _ struct{}) (struct{}, error) {
		return framework.SaveSlot.Forward(w, call, framework.Slot{})
	}, callers)
	forward(w, Save, framework.SaveSlot, callers)
	forward(w, Load, framework.LoadSlot, callers)
	forward(w, Switch, framework.SwitchSlot, callers)
	forward(w, Clear, framework.ClearSlot, callers)
	forward(w, Has, framework.HasSlot, callers)
	forward(w, List, framework.Command[struct{}, Slots](framework.DescribeSaves), callers)
	forward(w, Status, framework.DescribeSaves, callers)
	return nil
}

func forward[In, Out any](w *framework.World, from, to framework.Command[In, Out], callers framework.Caller) {
	framework.Handle(w, from, func(call framework.Call, in In) (Out, error) {
		return to.Forward(w, call, in)
	}, callers)
}
