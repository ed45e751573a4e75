// Package patter plays dialogue written in Patter and exported as a .patterc
// bundle, by the rules of the Patter runtime.
//
// A [Bundle] is immutable, so any number of engines and goroutines may share
// one. An [Engine] holds the state that conversations share and any number of
// named conversations, each a [Flow]. An engine and its flows must be used by
// one goroutine at a time.
//
// A call that returns an error leaves the engine and all its flows as they were.
//
// A property value is a bool, a float64, a string or a []string (flags).
package patter

import (
	"errors"
	"fmt"
)

// Errors to test for with [errors.Is].
var (
	// ErrAddress means that a scene or block is not in the bundle.
	ErrAddress = errors.New("unknown address")
	// ErrChoice means that no choice is pending, or that the option cannot be chosen.
	ErrChoice = errors.New("invalid choice")
	// ErrNotOpen means that the flow is closed or was never opened.
	ErrNotOpen = errors.New("flow is not open")
	// ErrOpen means that the flow id is taken.
	ErrOpen = errors.New("flow is already open")
	// ErrCheckpoint means that the call is not allowed while a checkpoint is open.
	ErrCheckpoint = errors.New("a checkpoint is open")
	// ErrState means that saved data is malformed or of an unsupported version.
	ErrState = errors.New("invalid saved state")
	// ErrScope means that [Options.Scopes] lacks an external scope of the bundle.
	ErrScope = errors.New("external scope is not supplied")
	// ErrLimit means that the input or the call passed one of the package's limits.
	ErrLimit = errors.New("limit exceeded")
)

// MaxBundleBytes is the size of the largest bundle that [Parse] accepts.
const MaxBundleBytes = 64 << 20

const (
	maxStateBytes  = 256 << 20
	maxGroupDepth  = 128
	maxExprDepth   = 512
	maxRounds      = 10_000 // in one settle
	maxBeats       = 10_000 // in one AdvanceToStop
	maxFrames      = 1_000
	maxStringBytes = 64 << 10
	maxTextBytes   = 1 << 20
	maxCount       = 1 << 53 // in saved state, so that adding to it cannot overflow

	// maxWork bounds what the limits above allow in combination. A unit is one
	// node tested, one expression term, one list item or bytesPerWork of text.
	maxWork      = 1_000_000
	bytesPerWork = 64
)

func overLimit(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrLimit, fmt.Sprintf(format, args...))
}
