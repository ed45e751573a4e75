package host

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// The codes of the host's refusals. docs/protocol.md explains them.
const (
	CodeBadFrame           = "bad_frame"
	CodeBadName            = "bad_name"
	CodeBanned             = "banned"
	CodeCannotLoad         = "cannot_load"
	CodeFrameTooLarge      = "frame_too_large"
	CodeJoinTimeout        = "join_timeout"
	CodeJoinedElsewhere    = "joined_elsewhere"
	CodeKeyConflict        = "key_conflict"
	CodeKicked             = "kicked"
	CodeNotFound           = "not_found"
	CodeNotPaused          = "not_paused"
	CodeNotSaved           = "not_saved"
	CodeOutcomeUnknown     = "outcome_unknown"
	CodePaused             = "paused"
	CodeRateLimited        = "rate_limited"
	CodeReplaced           = "replaced"
	CodeTooManyConnections = "too_many_connections"
	CodeTooManyKeys        = "too_many_keys"
	CodeTooManyWorlds      = "too_many_worlds"
	CodeTooSlow            = "too_slow"
	CodeUnauthorized       = "unauthorized"
	CodeUnavailable        = "unavailable"
	CodeWorldEnded         = "world_ended"
	CodeWorldFull          = "world_full"
	CodeWorldStopped       = "world_stopped"
)

// ErrStopped means that a world stopped before it took a request, which may be
// made again of its successor.
var ErrStopped = errors.New("the world has stopped")

func errDraining() *step.Error { return step.Errorf(CodeUnavailable, "the server is stopping") }

func errOutOfTouch() *step.Error { return step.Errorf(CodeUnavailable, "%v", cluster.ErrUnsure) }

// LoadError means that a save or profile cannot be used as it is: it is
// damaged or too new, or a plugin cannot take it. Trying again will not help.
type LoadError struct {
	// What names the world and slot, or the profile.
	What  string
	Cause error
}

func (e *LoadError) Error() string {
	if damaged, ok := errors.AsType[*archive.DamagedError](e.Cause); ok {
		return damaged.Error()
	}
	return fmt.Sprintf("%s: %v", e.What, e.Cause)
}

func (e *LoadError) Unwrap() error { return e.Cause }

// loadError tells bad data from a store that is only failing.
func loadError(what string, err error) error {
	if _, ok := errors.AsType[*archive.DamagedError](err); ok {
		return &LoadError{what, err}
	}
	return fmt.Errorf("%s: %w", what, err)
}

// Refusal is an error as a player may see it: with a code, and with none of the
// store's contents or addresses.
func Refusal(err error) *step.Error {
	if bad, ok := errors.AsType[*LoadError](err); ok {
		return step.Errorf(CodeCannotLoad, "%s cannot be loaded; the server's log says why", bad.What)
	}
	if coded, ok := errors.AsType[*step.Error](err); ok {
		return coded
	}
	if isElsewhere(err) || errors.Is(err, cluster.ErrUndelivered) {
		return step.Errorf(CodeUnavailable, "%v", cluster.ErrUndelivered)
	}
	if errors.Is(err, cluster.ErrUnsure) {
		return errOutOfTouch()
	}
	if errors.Is(err, ErrStopped) {
		return step.Errorf(CodeUnavailable, "%v", ErrStopped)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return step.Errorf(CodeUnavailable, "the server took too long")
	}
	return step.Errorf(CodeUnavailable, "the server cannot do that now; its log says why")
}

// HTTPStatus is the status for a refusal's code. A plugin's own code gives 422.
func HTTPStatus(code string) int {
	switch code {
	case step.CodeBadInput, CodeBadName:
		return http.StatusBadRequest
	case CodeUnauthorized:
		return http.StatusUnauthorized
	case step.CodeForbidden, CodeBanned:
		return http.StatusForbidden
	case CodeNotFound, step.CodeUnknownCommand, step.CodeNotMember:
		return http.StatusNotFound
	case CodeWorldFull, CodeKeyConflict, CodeNotSaved, CodePaused, CodeNotPaused:
		return http.StatusConflict
	case CodeRateLimited, CodeTooManyKeys:
		return http.StatusTooManyRequests
	case step.CodePluginFailed, CodeCannotLoad:
		return http.StatusInternalServerError
	case CodeUnavailable, CodeTooManyWorlds, CodeOutcomeUnknown, step.CodeOverloaded:
		return http.StatusServiceUnavailable
	default:
		return http.StatusUnprocessableEntity
	}
}

// worthRetrying reports whether a client whose connection ends with this code
// should connect again by itself.
func worthRetrying(code string) bool {
	switch code {
	case CodeUnavailable, CodeTooSlow, CodeJoinTimeout, CodeTooManyConnections, step.CodeOverloaded:
		return true
	default:
		return false
	}
}
