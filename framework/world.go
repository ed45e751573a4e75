package framework

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"strings"
	"time"

	"github.com/gameserver/gameserver/internal/exactjson"
	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/step"
)

// World is one plugin's view of one running room or map. Use it only in Setup
// and in hooks, never from another goroutine.
type World guest.Handle

func (w *World) guest() *guest.World { return (*guest.Handle)(w).World() }

// Kind is the name of the world's kind in the config.
func (w *World) Kind() string { return w.guest().Info.Kind }

// Name is the world's name, or empty while a config is being checked.
func (w *World) Name() string { return w.guest().Info.Name }

// Address is the world's "kind/name", by which other worlds mail it.
func (w *World) Address() string { return w.Kind() + "/" + w.Name() }

// Tick is the number of the current tick. A new world's first is 1.
func (w *World) Tick() uint64 { return w.guest().Tick }

// Time is how long the world has run. It stands still while the world is
// paused or stopped.
func (w *World) Time() time.Duration { return w.guest().Time }

// Now is the real time of this step, in UTC and to the millisecond. It is
// recorded, so a replay sees the same. It follows the server's clock, which may jump.
func (w *World) Now() time.Time { return time.UnixMilli(w.guest().Now).UTC() }

// Dt is the fixed length of a tick.
func (w *World) Dt() time.Duration { return time.Second / time.Duration(w.guest().Info.TickRate) }

// Rand is the plugin's own random stream, for use in hooks. It is seeded per
// world, saved, and rolled back with a failed command. It is not for secrets.
// A crash or a load takes it back to the save, so take ids from [World.NewID].
func (w *World) Rand() *rand.Rand {
	w.guest().Outbox()
	return w.guest().Rand
}

// Logger writes to the server's log, naming the plugin and the world.
func (w *World) Logger() *slog.Logger { return w.guest().Logger() }

// Config decodes the plugin's config into a struct with json tags. Fields that
// the config lacks keep their values, so fill in the defaults first. Return the
// error from Setup as it is, and the operator is shown the file and line. Setup
// fails with the last call's error even if it returns nil.
//
// Operators can change the config while the game runs. The plugin is then set up
// again with the new one, which Setup may refuse.
func (w *World) Config(into any) error {
	w.guest().DescribeConfig(func() step.ConfigSchema {
		defaults, _ := exactjson.Marshal(into) // operators can do without
		return step.ConfigSchema{Schema: jsonSchema(reflect.TypeOf(into)), Defaults: defaults}
	})
	return w.guest().Config(into)
}

// ConfigErrorf is an error for Setup to return about a config value. The path
// is dotted, as in "boxes.0.size", and lets the server show the file and line.
func ConfigErrorf(path, format string, args ...any) error {
	return &step.ConfigError{Path: strings.Split(path, "."), Message: fmt.Sprintf(format, args...)}
}

// CheckRange gives an error as [ConfigErrorf] does, unless the config value is
// from least to most. Join several with [cmp.Or].
func CheckRange[N cmp.Ordered](path string, value, least, most N) error {
	if least <= value && value <= most {
		return nil
	}
	return ConfigErrorf(path, "expected %v to %v, found %v", least, most, value)
}

// ReadFile reads a regular file of up to 256 MiB. A relative path starts at the
// config file's folder.
func (w *World) ReadFile(path string) ([]byte, error) { return w.guest().ReadFile(path) }

// Shared builds a value once for all worlds of the kind, as for a parsed map
// or a database pool. Worlds use it concurrently.
func Shared[T any](w *World, name string, build func() (T, error)) (T, error) {
	return guest.Shared(w.guest(), name, build)
}

func (w *World) on(kind step.ItemKind, hook func()) {
	g := w.guest()
	g.Declare()
	g.Plain.Add(kind, hook)
}

// OnStart runs before any other hook when the plugin has no earlier state in
// this world. For a plugin that saves nothing, that is each time the world starts.
func (w *World) OnStart(hook func()) { w.on(step.Start, hook) }

// OnRestore runs instead of OnStart when the tables were filled from earlier
// state: after a load, a crash or a reload. Rebuild caches here.
func (w *World) OnRestore(hook func()) { w.on(step.Restore, hook) }

// OnReady runs after whichever of OnStart and OnRestore does. Fill the tables
// that are not saved here.
func (w *World) OnReady(hook func()) {
	g := w.guest()
	g.Declare()
	g.Ready = append(g.Ready, hook)
}

// OnTick runs once per tick, after that tick's inputs, commands, events and timers.
func (w *World) OnTick(hook func(dt time.Duration)) {
	dt := w.Dt()
	w.guest().Declare().Ticks = true
	w.on(step.Tick, func() { hook(dt) })
}
