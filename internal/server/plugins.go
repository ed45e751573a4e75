package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/gameserver/gameserver/builtin/dialogue"
	"github.com/gameserver/gameserver/builtin/friends"
	"github.com/gameserver/gameserver/builtin/inventory"
	"github.com/gameserver/gameserver/builtin/leaderboard"
	"github.com/gameserver/gameserver/builtin/matchmaker"
	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/builtin/objectsim"
	"github.com/gameserver/gameserver/builtin/party"
	"github.com/gameserver/gameserver/builtin/relay"
	"github.com/gameserver/gameserver/builtin/save"
	"github.com/gameserver/gameserver/builtin/visibility"
	"github.com/gameserver/gameserver/builtin/voice"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/runner"
	"github.com/gameserver/gameserver/internal/runner/child"
	"github.com/gameserver/gameserver/internal/runner/settings"
	"github.com/gameserver/gameserver/internal/session"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/suggest"
	"github.com/gameserver/gameserver/internal/world"
)

func indexOfPlugin(plugins []framework.Plugin, name string) int {
	return slices.IndexFunc(plugins, func(p framework.Plugin) bool { return p.Name == name })
}

// WithBuiltins adds to a game's own plugins each built-in whose name is free.
func WithBuiltins(own []framework.Plugin) ([]framework.Plugin, error) {
	for i, p := range own {
		if err := config.CheckPluginName(p.Name); err != nil {
			return nil, err
		}
		if indexOfPlugin(own, p.Name) != i {
			return nil, fmt.Errorf("plugin %s is given twice", p.Name)
		}
	}
	all := slices.Clone(own)
	for _, builtin := range []framework.Plugin{motion.Plugin, visibility.Plugin, save.Plugin, dialogue.Plugin, objectsim.Plugin, relay.Plugin, leaderboard.Plugin, matchmaker.Plugin, party.Plugin, friends.Plugin, inventory.Plugin, voice.Plugin} {
		if indexOfPlugin(own, builtin.Name) < 0 {
			all = append(all, builtin)
		}
	}
	return all, nil
}

func hostKinds(c config.Effective) (kinds []*world.Kind) {
	for _, name := range slices.Sorted(maps.Keys(c.Kinds)) {
		k := c.Kinds[name]
		kinds = append(kinds, &world.Kind{
			Name: name, TickRate: k.TickRate, MaxPlayers: k.MaxPlayers, MaxWorlds: k.MaxWorlds,
			ReconnectGrace: *k.ReconnectGrace, IdleStop: k.IdleStop, Retain: *k.Retain,
			AdminCreates: k.Create == "admin", ProfileGroup: k.Profile, Slot: k.Slot, NoPlayers: !*k.Players, OnDemand: k.OnDemand,
		})
	}
	return kinds
}

func hostLimits(c config.Effective) host.Limits {
	l := c.Limits
	return host.Limits{
		Session:            session.Limits{FrameBytes: l.FrameBytes, FramesPerSecond: l.FramesPerSecond, BacklogBytes: l.BacklogBytes, JoinTimeout: l.JoinTimeout},
		World:              world.Limits{ConnectionsPerUser: l.ConnectionsPerUser, IdempotencyKeys: l.IdempotencyKeys, DurableTimeout: c.Store.DurableTimeout},
		CreationsPerMinute: l.CreationsPerMinute,
	}
}

// A program is what plugins are started from.
type program struct {
	compiledIn []framework.Plugin
	// amend, if set, adds what the config does not have to each plugin's spec.
	amend func(*runner.Spec)
}

// startPlugins is [startKinds] for all of a config's kinds, which may rely on one another.
func startPlugins(ctx context.Context, c config.Effective, kinds []*world.Kind, from program, log *slog.Logger) (*runner.Fleet, error) {
	started, err := startKinds(ctx, c, kinds, from, log)
	if err != nil {
		return nil, err
	}
	if err := pluginErrors(c, started.CheckMail()); err != nil {
		started.Close()
		return nil, err
	}
	return started, nil
}

// startKinds starts every plugin of some kinds and gives each kind its plan.
// The error lists every mistake, each at its place in the config.
func startKinds(ctx context.Context, c config.Effective, kinds []*world.Kind, from program, log *slog.Logger) (*runner.Fleet, error) {
	var specs []runner.Spec
	var errs []error
	for _, k := range kinds {
		for _, p := range c.Kinds[k.Name].Plugins {
			spec, err := pluginSpec(c, k.Name, p, from.compiledIn)
			if err != nil {
				errs = append(errs, c.PluginError(k.Name, p.Name, nil, err.Error()))
			} else if from.amend != nil {
				from.amend(&spec)
			}
			specs = append(specs, spec)
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	started, failures := runner.Start(ctx, kinds, specs, log)
	return started, pluginErrors(c, failures)
}

func pluginErrors(c config.Effective, failures []*runner.Error) error {
	var errs []error
	for _, failure := range failures {
		if mistake, ok := errors.AsType[*step.ConfigError](failure); ok {
			errs = append(errs, c.PluginError(failure.Kind, failure.Plugin, mistake.Path, mistake.Message))
		} else if errors.As(failure, new(*settings.RefusedError)) {
			errs = append(errs, c.PluginError(failure.Kind, failure.Plugin, nil, fmt.Sprintf(
				"%v. To start without those settings, put the values that you want in this config, and add store.leave_behind: [%s]", failure.Cause, settingsOf(failure.Plugin))))
		} else {
			errs = append(errs, c.PluginError(failure.Kind, failure.Plugin, nil, failure.Cause.Error()))
		}
	}
	return errors.Join(errs...)
}

// ChildOptions describes a plugin of a kind, as a child process would run it.
func ChildOptions(c config.Effective, kind string, p config.PluginConfig) (child.Options, error) {
	k := c.Kinds[kind]
	encoded, err := config.PluginJSON(p)
	return child.Options{
		Kind: kind, Name: p.Name, TickRate: k.TickRate, Config: encoded, Dir: c.Dir(), Command: p.Command, Env: p.Env, SHA256: p.SHA256,
		StepDeadline: k.StepDeadline, FreezeTimeout: p.FreezeTimeout,
	}, err
}

func pluginSpec(c config.Effective, kind string, p config.PluginConfig, compiledIn []framework.Plugin) (spec runner.Spec, err error) {
	spec.ReadFile = c.ReadFile
	if spec.Options, err = ChildOptions(c, kind, p); err != nil || len(p.Command) > 0 {
		return spec, err
	}
	i := indexOfPlugin(compiledIn, p.Name)
	if i < 0 {
		var names []string
		for _, known := range compiledIn {
			names = append(names, known.Name)
		}
		return spec, fmt.Errorf("this program has no plugin %q%s; run the game's own program, which passes it to gameserver.Main, or give its command", p.Name, suggest.Hint(p.Name, names))
	}
	if !p.Process {
		spec.InProcess = &compiledIn[i]
	}
	return spec, nil
}

// StartKind starts the plugins of one kind, with live settings by plugin name, and
// nothing else of a server. The caller closes the fleet.
func StartKind(ctx context.Context, c config.Effective, name string, plugins []framework.Plugin, settings map[string]json.RawMessage, log *slog.Logger) (*world.Kind, *runner.Fleet, error) {
	c.Kinds = map[string]config.KindConfig{name: c.Kinds[name]}
	kinds := hostKinds(c)
	fleet, err := startKinds(ctx, c, kinds, program{plugins, func(spec *runner.Spec) { spec.Settings = settings[spec.Name] }}, log)
	return kinds[0], fleet, err
}

// WatchPlugins reloads each child whose program changes, until the server stops.
func (s *Server) WatchPlugins() {
	s.fleet.Watch(func(kind, plugin string) { s.releases.ReloadHere(kind, plugin, runner.OnDisk) })
}
