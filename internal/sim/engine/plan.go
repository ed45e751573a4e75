// Package engine is the deterministic heart of a world. It routes what arrives
// into each plugin's inbox, applies each outbox to the tables, and rebuilds a
// plugin that crashes. It has no clock, goroutine, socket or store: the same
// calls always give the same world.
package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/gameserver/gameserver/internal/contract"
	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/replica"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/suggest"
)

// maxPlugins is the most that a kind may have.
const maxPlugins = 32

// A Plan is a kind's plugins with the references between them resolved. It
// never changes, but for its ways back, and all worlds of the kind share it.
type Plan struct {
	// Plugins and Tables are in config order.
	Plugins  []*Plugin
	Tables   []*Table
	Commands map[string]*Command
	Save     step.SavePolicy
	// Profiles is whether any table is stored with profiles.
	Profiles bool
	// Admits is whether any plugin has a say in who joins.
	Admits bool
	// Ticks is whether any plugin has work in every tick.
	Ticks bool
	// Contract is what players see of all this.
	Contract contract.Kind

	// tables is by name, and stored by the name that the store knows.
	tables, stored map[string]*Table
	subscribers    map[string][]*Plugin
	heard          []string
	layout         *replica.Layout
	// positions, unless nil, says where players stand.
	positions *Table
	readPlace func(row []byte) step.Place
}

// Plugin is a plugin's place in a plan.
type Plugin struct {
	Runner step.Plugin
	*step.Declaration
	// Settings are what an operator has changed of its config, for recordings.
	Settings json.RawMessage
	index    int
	own      []*Table
	reads    []*reader
	controls []*Table
	// stateful is whether it declares a saved table, and Unsaved whether the
	// save policy leaves one out.
	stateful      bool
	Unsaved       bool
	keepsProfiles bool
}

// Table is a table's place in a plan. Its StoredAs is always set.
type Table struct {
	step.Table
	Plugin *Plugin
	// Stored is whether the table is saved, given the policy.
	Stored bool
	// index is its place in the plan, and local in its plugin's declaration.
	index, local int
	readers      []*reader
	controlled   bool
	reverse      atomic.Pointer[Reverse]
}

type reader struct {
	plugin     *Plugin
	table      *Table
	local      int
	projection *schema.Projection
}

// Command is a command's place in a plan.
type Command struct {
	step.Command
	Plugin *Plugin
}

// Link makes a plan from plugins whose declarations are valid. Each error
// names the plugin at fault.
func Link(runners []step.Plugin) (*Plan, error) {
	if len(runners) > maxPlugins {
		return nil, fmt.Errorf("a kind has at most %d plugins", maxPlugins)
	}
	plan := &Plan{Commands: map[string]*Command{}, tables: map[string]*Table{}, stored: map[string]*Table{}, subscribers: map[string][]*Plugin{}}
	var errs []error
	blame := func(p *Plugin, err error) {
		if err != nil {
			errs = append(errs, &PluginError{p.Name, err})
		}
	}
	for i, runner := range runners {
		p := &Plugin{Runner: runner, Declaration: runner.Declaration(), index: i}
		blame(p, plan.add(p))
	}
	if p, err := plan.linkPositions(); err != nil {
		blame(p, err)
		return nil, errors.Join(errs...) // Those who read the positions are not at fault.
	}
	for _, p := range plan.Plugins {
		blame(p, plan.linkReads(p))
		blame(p, plan.linkControls(p))
		blame(p, plan.checkNeeds(p))
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	plan.heard = slices.Sorted(maps.Keys(plan.subscribers))
	setsPolicy := func(p *Plugin) bool { return p.Save != nil }
	if !slices.ContainsFunc(plan.Plugins, setsPolicy) && slices.ContainsFunc(plan.Tables, func(t *Table) bool { return t.Keep != "" }) {
		plan.Save.Auto = step.DefaultAutosave
	}
	plan.layOut()
	declarations := make([]*step.Declaration, len(plan.Plugins))
	for i, p := range plan.Plugins {
		declarations[i] = p.Declaration
	}
	plan.Contract = contract.Of(declarations)
	return plan, nil
}

// PluginError is an error that one plugin is the cause of.
type PluginError struct {
	Plugin string
	Cause  error
}

func (e *PluginError) Error() string { return "plugin " + e.Plugin + ": " + e.Cause.Error() }
func (e *PluginError) Unwrap() error { return e.Cause }

// Table returns the table of that name, or nil.
func (plan *Plan) Table(name string) *Table { return plan.tables[name] }

// Plugin returns the plugin of that name, or nil.
func (plan *Plan) Plugin(name string) *Plugin {
	if i := slices.IndexFunc(plan.Plugins, func(p *Plugin) bool { return p.Name == name }); i >= 0 {
		return plan.Plugins[i]
	}
	return nil
}

// TakesMail reports whether a letter for a command can run in the plan's worlds.
func (plan *Plan) TakesMail(command string) bool {
	c := plan.Commands[command]
	return plan.Profiles && c != nil && c.Callers&(step.ByPlugin|step.ByPlayer) != 0
}

// RefusesWorldMail says why another world's letter for a command cannot run in the plan's worlds, or gives nil.
func (plan *Plan) RefusesWorldMail(command string) *step.Error {
	c, err := plan.Permit(command, step.ByPlugin, false)
	if err == nil && (c.Plugin.Unsaved || !slices.ContainsFunc(plan.Tables, (*Table).InWorldSave)) {
		return step.Errorf(step.CodeNotSaved, "mail for %s would be lost, as the worlds of that kind do not save what it does", command)
	}
	return err
}

func (plan *Plan) add(p *Plugin) error {
	if p.Name == step.HostName || plan.Plugin(p.Name) != nil {
		return errors.New("the name is taken")
	}
	if i := slices.IndexFunc(plan.Plugins, func(other *Plugin) bool { return other.Save != nil }); i >= 0 && p.Save != nil {
		return fmt.Errorf("it sets the save policy, and so does %s", plan.Plugins[i].Name)
	}
	if p.Save != nil {
		plan.Save = *p.Save
	}
	plan.Plugins, plan.Admits, plan.Ticks = append(plan.Plugins, p), plan.Admits || p.Admits, plan.Ticks || p.Ticks
	for local, declared := range p.Tables {
		t := &Table{Table: declared, Plugin: p, index: len(plan.Tables), local: local}
		plan.Tables, p.own, plan.tables[t.Name] = append(plan.Tables, t), append(p.own, t), t
		if t.StoredAs = cmp.Or(t.StoredAs, t.Name); plan.stored[t.StoredAs] != nil {
			return fmt.Errorf("tables %s and %s are both stored as %s", plan.stored[t.StoredAs].Name, t.Name, t.StoredAs)
		}
		plan.stored[t.StoredAs] = t
	}
	for _, declared := range p.Commands {
		plan.Commands[declared.Name] = &Command{declared, p}
	}
	for _, event := range slices.Compact(slices.Sorted(slices.Values(p.Subscribes))) {
		plan.subscribers[event] = append(plan.subscribers[event], p)
	}
	return nil
}

func (plan *Plan) find(table string) (*Table, error) {
	if t := plan.tables[table]; t != nil {
		return t, nil
	}
	return nil, errors.New("no plugin of this kind has that table" + suggest.Hint(table, slices.Sorted(maps.Keys(plan.tables))))
}

func (plan *Plan) linkReads(p *Plugin) error {
	for i, read := range p.Reads {
		r := &reader{plugin: p, local: len(p.Tables) + i}
		var err error
		if read.Table != step.HostPositions {
			r.table, err = plan.find(read.Table)
		} else if r.table = plan.positions; r.table == nil {
			err = errors.New("no plugin of this kind says which table has the players' positions")
		}
		if err == nil {
			r.projection, err = schema.Project(r.table.Schema, read.Schema)
		}
		if err != nil {
			return fmt.Errorf("reading %s: %w", read.Table, err)
		}
		p.reads, r.table.readers = append(p.reads, r), append(r.table.readers, r)
	}
	return nil
}

func (plan *Plan) linkControls(p *Plugin) error {
	for _, name := range p.Controls {
		t, err := plan.find(name)
		if err == nil && t.Audience != step.Shown {
			err = errors.New("only a table declared as framework.Shown can be shown and hidden")
		}
		if err != nil {
			return fmt.Errorf("controlling %s: %w", name, err)
		}
		t.controlled, p.controls = true, append(p.controls, t)
	}
	return nil
}

// linkPositions finds the table that says where players stand, whatever the order of the plugins.
func (plan *Plan) linkPositions() (atFault *Plugin, err error) {
	choiceOf := func(p *Plugin) string { return p.DefaultPositions }
	if slices.ContainsFunc(plan.Plugins, func(p *Plugin) bool { return p.Positions != "" }) {
		choiceOf = func(p *Plugin) string { return p.Positions }
	}
	var first *Plugin
	for _, p := range plan.Plugins {
		switch table := choiceOf(p); {
		case table == "":
		case first == nil:
			first = p
		case table != choiceOf(first):
			return p, fmt.Errorf("it takes positions from %s, but plugin %s takes them from %s: a kind has one such table", table, first.Name, choiceOf(first))
		}
	}
	if first == nil {
		return nil, nil
	}
	if plan.positions, err = plan.find(choiceOf(first)); err == nil {
		plan.readPlace, err = step.RowReader[step.Place](&plan.positions.Table)
	}
	if err != nil {
		return first, fmt.Errorf("taking positions from %s: %w", choiceOf(first), err)
	}
	return nil, nil
}

func (plan *Plan) checkNeeds(p *Plugin) error {
	for _, name := range p.Needs {
		switch command := plan.Commands[name]; {
		case slices.Contains(step.HostCommands(), name):
		case command == nil:
			return fmt.Errorf("it calls %s, which no plugin of this kind has%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(plan.Commands))))
		case command.Callers&(step.ByPlugin|step.ByPlayer) == 0:
			return fmt.Errorf("it calls %s, which plugins may not", name)
		}
	}
	return nil
}

func (plan *Plan) layOut() {
	specs := make([]replica.Spec, len(plan.Tables))
	for i, t := range plan.Tables {
		t.Stored = t.Keep == step.WithWorld && !plan.Save.SkipWorld || t.Keep == step.WithProfile && !plan.Save.SkipProfiles
		t.Plugin.stateful = t.Plugin.stateful || t.Keep != ""
		t.Plugin.keepsProfiles = t.Plugin.keepsProfiles || t.InProfile()
		t.Plugin.Unsaved = t.Plugin.Unsaved || t.Keep != "" && !t.Stored
		plan.Profiles = plan.Profiles || t.Stored && t.Keep == step.WithProfile

		specs[i] = replica.Spec{Name: t.Name, Schema: t.Schema, Reach: replica.Public, Secret: t.Audience == step.OwnerOnly, Pinned: t.pinned()}
		switch {
		case t.Role == step.Sounds:
			specs[i].Reach, specs[i].Chosen = replica.Restricted, true
		case t.Audience == step.Nobody:
			specs[i].Reach = replica.Unsent
		case t.Audience == step.OwnerOnly || t.controlled:
			specs[i].Reach = replica.Restricted
		case t.Audience == step.UnlessOwned:
			specs[i].Reach = replica.UnlessOwned
		}
	}
	plan.layout = replica.NewLayout(specs)
}
