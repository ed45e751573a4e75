// Package history is what has happened to each user: the runs of the durable
// commands, letters and webhooks that concerned them.
//
// A world posts an entry in the same cut as the change that it describes, to a
// collection that is the user's own. Nothing in a world ever reads one.
package history

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
)

// maxText is how many bytes are kept of an input, a value or a message.
const maxText = 2048

// Outcome is what came of a run.
type Outcome string

// The outcomes.
const (
	OK        Outcome = "ok"
	Refused   Outcome = "refused"
	Forwarded Outcome = "forwarded"
	Crashed   Outcome = "crashed"
)

// An Entry is one run of a handler. Its JSON is stored.
type Entry struct {
	ID      string    `json:"id,omitempty"`
	At      time.Time `json:"at"`
	World   string    `json:"world" doc:"As kind/name"`
	Command string    `json:"command"`
	Caller  string    `json:"caller" enum:"player,admin,webhook,plugin,visitor,sequel"`
	Sender  string    `json:"sender,omitempty" doc:"The name of the admin token, webhook or plugin"`
	User    string    `json:"user,omitempty" doc:"Who called, or for whom the call was made"`
	Mail    bool      `json:"mail,omitempty" doc:"It came as a letter"`
	Key     string    `json:"key,omitempty" doc:"The idempotency key, or a webhook's delivery id"`

	Input      json.RawMessage `json:"input"`
	InputBytes int             `json:"input_bytes,omitempty" doc:"The size of an input that was cut. Input is then its start, as text"`

	Outcome    Outcome         `json:"outcome" enum:"ok,refused,forwarded,crashed"`
	Value      json.RawMessage `json:"value,omitempty"`
	ValueBytes int             `json:"value_bytes,omitempty" doc:"As input_bytes"`
	Error      *step.Error     `json:"error,omitempty"`
	Forward    string          `json:"forward,omitempty" doc:"The command that it went on to"`
}

// Describe makes the entry for a run in the world "kind/name".
func Describe(run *engine.Run, world string, at time.Time) Entry {
	item, result, trace := &run.Item, &run.Result, run.Item.Origin.Trace
	e := Entry{
		At: at.UTC(), World: world, Command: item.Name, Sender: item.Sender, User: item.User, Key: item.Key,
		Mail: trace.Letter != "" && item.Origin.Hops == 0, Outcome: OK,
	}
	caller := item.Caller
	if e.Mail && trace.Operator {
		caller = step.ByAdmin
	}
	e.Caller = strings.Join(caller.Names(), "")
	e.Input, e.InputBytes = cutJSON(item.Data)
	if result.Forward != nil && result.Forward.Command == step.HostResult {
		final := step.DecodeOutcome(result.Forward.Input)
		result = &step.Result{Value: final.Value, Err: final.Err}
	}
	switch {
	case result.Forward != nil:
		e.Outcome, e.Forward = Forwarded, cutText(result.Forward.Command)
	case result.Err == nil:
		e.Value, e.ValueBytes = cutJSON(result.Value)
	default:
		e.Outcome, e.Error = Refused, &step.Error{Code: cutText(result.Err.Code), Message: cutText(result.Err.Message), Private: result.Err.Private}
		if run.Crashed {
			e.Outcome = Crashed
		}
	}
	return e
}

func cutText(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxText)], "") }

// cutJSON gives a value that is too long as a string of its start, with its size.
func cutJSON(value json.RawMessage) (kept json.RawMessage, size int) {
	switch {
	case len(value) == 0:
		return nil, 0
	case len(value) <= maxText:
		return value, 0
	}
	kept, _ = json.Marshal(cutText(string(value[:maxText]))) // a string always encodes
	return kept, len(value)
}

// The shares of a history. Each has its own bound, so that no amount of one
// pushes out another.
const (
	ownShare     = "own"     // the user's own commands
	serviceShare = "service" // what operators and webhooks did, and the mail that they caused
	othersShare  = "others"  // what other players did, and plugins' calls for them or for nobody
	// gameShare, followed by a command, is plugins' other mail and calls for the user.
	gameShare = "game."
)

// ID is a run's id in one user's history. stamp is unique, starts with the time
// in hexadecimal nanoseconds, and has no dot.
func ID(stamp string, run *engine.Run, user string) string {
	share := othersShare
	switch trace := run.Item.Origin.Trace; {
	case trace.ByService():
		share = serviceShare
	case trace.User != user:
	case trace.By.IsPlayer():
		share = ownShare
	default:
		share = gameShare + run.Item.Name
	}
	return stamp + "." + share
}

func shareOf(id string) string {
	_, share, _ := strings.Cut(id, ".")
	return share
}
