// Package framework is all that a plugin imports.
//
// A [Plugin] is a name and a Setup function. Setup runs once for each world,
// and declares the plugin's tables ([NewTable]), commands ([Handle]) and hooks
// (the On methods of [World]). Hooks run one at a time, so they need no locks.
// They must not block: slow work is a [Job].
//
// State lives in tables. The server holds them, sends them to players and
// saves them. When a hook panics, or the plugin's process dies or is replaced,
// the server runs Setup again, refills the tables and calls [World.OnRestore].
// Anything else that a plugin keeps is therefore a cache.
//
// For a world to replay, take time and chance only from [World.Time],
// [World.Now] and [World.Rand], and let no result depend on the order of a Go map.
package framework

import (
	"errors"
	"fmt"
	"time"

	"github.com/gameserver/gameserver/internal/step"
)

// Plugin is one subsystem of a world.
type Plugin struct {
	// Name is how the config names the plugin. It starts the names of the
	// plugin's tables, commands and events.
	Name string
	// Version is shown to operators. Tables have versions of their own.
	Version string
	// Setup only declares, and must declare the same things for the same
	// config. It also runs with no world, to check the config.
	Setup func(w *World) error
}

// Error is a refusal that its receiver can act on. Any other error that a
// command, job or admit hook returns is given the code "rejected". Its text
// goes to the log, operators and plugins, and never to a player or a webhook's sender.
type Error struct {
	Code    string
	Message string
	// private follows such an error through a reply, should a handler return it.
	private bool
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Errorf returns an [*Error].
func Errorf(code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// TryAgain returns an [*Error] with the code "try_again", for a command that
// cannot run yet. It spends no idempotency key, so a repeat runs the handler
// again: a webhook's sender is answered 503, and mail comes again after a pause.
func TryAgain(format string, args ...any) error { return Errorf(step.CodeTryAgain, format, args...) }

func refusal(err error) *step.Error {
	if err == nil {
		return nil
	}
	if coded, ok := errors.AsType[*Error](err); ok && coded.Code != "" {
		return &step.Error{Code: coded.Code, Message: coded.Message, Private: coded.private}
	}
	return &step.Error{Code: step.CodeRejected, Message: err.Error(), Private: true}
}

// Duration is a [time.Duration] that a config writes as text, such as "1.5s".
type Duration time.Duration

// String gives text such as "1.5s".
func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("expected a duration such as 500ms, 3s or 2m, found %.40q", text)
	}
	*d = Duration(parsed)
	return nil
}
