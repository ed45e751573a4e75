package calls

import (
	"encoding/json"
	"time"
	"unicode/utf8"

	"github.com/gameserver/gameserver/internal/step"
)

// Command is a call from outside a world.
type Command struct {
	Name  string
	Input json.RawMessage
	// Caller is ByPlugin only for a letter. Sender is the name of the admin
	// token, the webhook or the plugin.
	Caller step.Caller
	Sender string
	// User is the player who calls, or for whom the call is made.
	User string
	// Key, if set, is an idempotency key.
	Key string
	// KeyLifetime, if set, is how long the key is remembered.
	KeyLifetime time.Duration
	// Headers are those that a webhook passes on, by lower-case name.
	Headers map[string]string
	// Durable makes the answer wait for the store even if the command does not.
	Durable bool
}

const maxKeyBytes = 256

// Check refuses a command that a save could not hold.
func (c *Command) Check() error {
	if len(c.Key) > maxKeyBytes || !utf8.ValidString(c.Key) {
		return step.Errorf(step.CodeBadInput, "an idempotency key is at most %d bytes of UTF-8", maxKeyBytes)
	}
	return step.CheckJSON("a command's input", c.Input)
}

// A Call is a command, or an admission, that waits for its answer.
type Call struct {
	Command
	// Reply is the caller's way back. The desk only keeps it.
	Reply func(Outcome)

	// OnWait, if set, is told when the call begins to wait for a job or another world.
	OnWait func()
	// Mail is set for a letter from another world.
	Mail WorldMail

	share          *share
	receipt        *step.Receipt
	repeat, parked bool
	// letter and mailed are set for any letter.
	letter *step.StoredCall
	mailed *step.Trace
}

// WorldMail is what a letter from another world has besides its call.
type WorldMail struct {
	From string
	// ToPlayer is set if a player is sent the result.
	ToPlayer bool
	Expires  time.Time
}

// Repeat reports whether the call is given the outcome of an earlier use of its key.
func (c *Call) Repeat() bool { return c.repeat }

// Letter is the call that delivers a piece of mail, to a user or with none to the world. Its receipt is the key of
// the command that it is the rest of, or else its own id.
func Letter(id, user string, letter step.StoredCall, rest *step.Receipt) *Call {
	if rest == nil {
		rest = &step.Receipt{Caller: step.ByPlugin, Key: id}
	}
	receipt := *rest
	receipt.Scope = user
	command := Command{Name: letter.Command, Input: letter.Input, Caller: step.ByPlugin, Sender: letter.Sender, User: user}
	trace := &step.Trace{By: receipt.Caller, User: user, Letter: id, Operator: letter.RunAs != 0}
	if letter.Service {
		trace.By = step.ByAdmin | step.ByWebhook
	}
	letter.User = user
	return &Call{Command: command, letter: &letter, receipt: &receipt, mailed: trace}
}

// item is the call as it begins.
func (c *Call) item(origin step.Origin) *step.Item {
	if c.letter == nil {
		return &step.Item{Name: c.Name, Data: c.Input, User: c.User, Caller: c.Caller, Sender: c.Sender, Key: c.Key, Headers: c.Headers, Origin: &origin}
	}
	item := c.letter.Item(origin)
	item.From = c.Mail.From
	return item
}

// overtakes reports whether the call is a letter that has got further than its key knows.
func (c *Call) overtakes(first *entry) bool {
	return c.letter != nil && first != nil && c.letter.Hops > first.Rest.Hops
}

// trace is nil unless the call goes in users' histories.
func (c *Call) trace() *step.Trace {
	if c.mailed == nil && (c.Durable || c.Caller == step.ByWebhook) {
		return &step.Trace{By: c.Caller, User: c.User}
	}
	return c.mailed
}

// keyed scopes the key. All admin tokens are one caller, so that a retry after
// a token is rotated is still a repeat. A webhook's sender may change a body
// between tries.
func (c *Call) keyed() *step.Receipt {
	r := &step.Receipt{Caller: c.Caller, Key: c.Key, Command: c.Name, Lifetime: c.KeyLifetime}
	switch c.Caller {
	case step.ByPlayer, step.ByVisitor:
		r.Scope, r.Input = c.User, step.Fingerprint("", c.Input)
	case step.ByWebhook:
		r.Scope = c.Sender
	default:
		r.Input = step.Fingerprint(c.User, c.Input)
	}
	return r
}

// Outcome is what came of a call.
type Outcome struct {
	Call  *Call
	Value json.RawMessage
	Err   *step.Error
	// Ran is false if trying again is safe, as no plugin gave this result.
	Ran bool
	// Final is set if a repeat would have the same outcome.
	Final bool
	// Durable means that the caller may be told only once the store has the effect.
	Durable bool
}
