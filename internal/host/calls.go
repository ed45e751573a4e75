package host

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
)

// Command is a call from outside a world.
type Command struct {
	Name  string
	Input json.RawMessage
	// Caller is one of ByPlayer, ByAdmin and ByWebhook. Sender is the name of
	// the admin token or the webhook.
	Caller step.Caller
	Sender string
	// User is the player who calls, or for whom an operator does.
	User string
	// Key, if set, is an idempotency key.
	Key string
	// Durable makes the answer wait for the store even if the command does not.
	Durable bool
}

// A call is a command, or an admission, that waits for its answer.
type call struct {
	Command
	// session is set if the caller is a connection.
	session *session
	// reply is called once. It must not block.
	reply func(value []byte, err error)
}

// calls is what waits for the engine.
type calls struct {
	tickets uint64
	// waiting has, by ticket, a call and its repeats.
	waiting map[uint64][]*call
	// running has the ticket of each keyed command that is not yet answered.
	running map[keyID]uint64
	// requests are those of plugins that the host has yet to answer.
	requests []engine.Request
}

func (c *calls) newTicket() uint64 {
	if c.waiting == nil {
		c.waiting, c.running = map[uint64][]*call{}, map[keyID]uint64{}
	}
	c.tickets++
	return c.tickets
}

// A Result is a command's answer.
type Result struct {
	Value json.RawMessage
	// Refused is the error that the plugin itself gave, now or at the key's first use.
	Refused *step.Error
}

// refusedError marks an error as a command's own result.
type refusedError struct{ refusal *step.Error }

func (r refusedError) Error() string { return r.refusal.Error() }
func (r refusedError) Unwrap() error { return r.refusal }

// Call runs a command. An error means that it did not run, or that the call it
// forwarded to did not, unless its code is [CodeOutcomeUnknown] or it is the context's.
func (w *World) Call(ctx context.Context, command Command) (Result, error) {
	if err := command.check(); err != nil {
		return Result{}, err
	}
	value, err := ask(ctx, w, func(reply func([]byte, error)) { w.invoke(&call{Command: command, reply: reply}) })
	if refused, ok := errors.AsType[refusedError](err); ok {
		return Result{Refused: refused.refusal}, nil
	}
	return Result{Value: value}, err
}

// maxWaitingCommands bounds the mailbox of a world whose tick is stuck.
const maxWaitingCommands = 1 << 16

// submit may be called from any goroutine.
func (w *World) submit(c *call) {
	if err := c.check(); err != nil {
		c.reply(nil, err)
	} else if w.mailbox.len() >= maxWaitingCommands {
		c.reply(nil, step.Errorf(step.CodeOverloaded, "the world is too far behind"))
	} else if !w.post(func() { w.invoke(c) }, nextTick) {
		c.reply(nil, ErrStopped)
	}
}

func (w *World) invoke(c *call) {
	if err := w.vet(c); err != nil {
		c.reply(nil, err)
		return
	}
	origin := &step.Origin{Ticket: w.calls.newTicket()}
	item := step.Item{Name: c.Name, Data: c.Input, User: c.User, Caller: c.Caller, Sender: c.Sender, Key: c.Key, Origin: origin}
	if c.Key != "" {
		if origin.Receipt = c.receipt(); w.repeat(c, origin.Receipt) {
			return
		}
		if begun := w.ledgerOf(origin.Receipt).entries[idOf(origin.Receipt)]; begun != nil {
			item = begun.Rest.item(origin)
		}
		w.calls.running[idOf(origin.Receipt)] = origin.Ticket
	}
	w.calls.waiting[origin.Ticket] = []*call{c}
	w.engine.Invoke(item)
}

// vet refuses a call that cannot run, and settles whether it is durable.
func (w *World) vet(c *call) error {
	if w.stopping != "" {
		return ErrStopped
	}
	if !w.tenured() {
		return errOutOfTouch()
	}
	command, refusal := w.engine.Plan.Permit(c.Name, c.Caller, c.User != "")
	if refusal != nil {
		return refusal
	}
	c.Durable = c.Durable || command.Durable
	switch st := w.seats[c.User]; {
	case c.User != "" && (st == nil || !st.inEngine()) || c.session != nil && c.session.farewell != nil:
		return step.Errorf(step.CodeNotMember, "%q is not in this world", c.User)
	case w.paused && c.Caller == step.ByPlayer:
		return step.Errorf(CodePaused, "the world is paused")
	case c.Durable && command.Plugin.Unsaved:
		return step.Errorf(CodeNotSaved, "%s must be durable, but this kind's save scope leaves out tables of plugin %s", c.Name, command.Plugin.Name)
	}
	return nil
}

// receipt scopes the key. All admin tokens are one caller, so that a retry
// after a token is rotated is still a repeat.
func (c *call) receipt() *step.Receipt {
	r := &step.Receipt{Caller: c.Caller, Key: c.Key, Command: c.Name}
	switch c.Caller {
	case step.ByPlayer:
		r.Scope = c.User
	case step.ByWebhook:
		r.Scope = c.Sender
	}
	return r
}

func (w *World) ledgerOf(r *step.Receipt) *ledger {
	if st := w.seats[r.Scope]; r.Caller == step.ByPlayer && st != nil && st.hold != nil {
		return &st.ledger
	}
	return &w.ledger
}

// serviceKeyFactor is how many times a player's keys the admin or a webhook may have.
const serviceKeyFactor = 10

// repeat answers a keyed call that must not run, and reports whether it was one.
func (w *World) repeat(c *call, r *step.Receipt) bool {
	l, id, limit := w.ledgerOf(r), idOf(r), w.host.options.Limits.IdempotencyKeys
	if r.Caller != step.ByPlayer {
		limit *= serviceKeyFactor
	}
	l.expire(w.now())
	switch first, ticket := l.entries[id], w.calls.running[id]; {
	case first != nil && (first.Rest == nil || first.Command != c.Name):
		c.Durable = c.Durable || first.durable
		w.conclude(c, first.Command, engine.Answer{Value: first.Value, Err: first.Err, Ran: true})
	case ticket != 0:
		w.calls.waiting[ticket] = append(w.calls.waiting[ticket], c)
	case first == nil && l.counts[id.owner()] >= limit:
		c.reply(nil, step.Errorf(CodeTooManyKeys, "a caller may use %d idempotency keys in seven days", limit))
	default:
		return false
	}
	return true
}

// answer takes the engine's answer to a call.
func (w *World) answer(a engine.Answer) {
	if a.Origin.Mail != "" {
		w.answerMail(a)
		return
	}
	command := ""
	if r := a.Origin.Receipt; r != nil {
		command = r.Command
		delete(w.calls.running, idOf(r))
		switch {
		case a.Rest != nil:
			w.recordForward(*a.Rest)
			a.Ran = false
		// An input that no handler understood may be corrected and sent again.
		case a.Ran && (a.Err == nil || a.Err.Code != step.CodeBadInput || a.Origin.Hops > 0):
			w.ledgerOf(r).record(&entry{Receipt: *r, Value: a.Value, Err: a.Err, Expires: w.now().Add(keyLifetime), durable: a.Origin.Durable})
		}
	}
	waiting := w.calls.waiting[a.Origin.Ticket]
	delete(w.calls.waiting, a.Origin.Ticket)
	for _, c := range waiting {
		c.Durable = c.Durable || a.Origin.Durable
		w.conclude(c, command, a)
	}
}

// conclude replies to a call, once the store has its effect if it is durable.
// For a keyed call, command is what the key was first used for.
func (w *World) conclude(c *call, command string, a engine.Answer) {
	var err error
	if a.Err != nil && a.Err.Private && c.Caller != step.ByAdmin {
		w.complain(engine.Incident{Message: c.Name + " failed: " + a.Err.Message})
		a.Err = a.Err.Public()
	}
	switch {
	case c.Key != "" && command != c.Name:
		c.reply(nil, step.Errorf(CodeKeyConflict, "that idempotency key was used for %s", command))
		return
	case a.Err != nil && a.Ran:
		err = refusedError{a.Err}
	case a.Err != nil:
		err = a.Err
	}
	if !c.Durable || !a.Ran {
		c.reply(a.Value, err)
		return
	}
	if c.session != nil {
		c.session.awaiting++
	}
	w.afterSave(w.impatient(func(storeErr error) {
		if storeErr != nil {
			c.reply(nil, storeErr)
		} else {
			c.reply(a.Value, err)
		}
		if s := c.session; s != nil {
			if s.awaiting--; s.farewell != nil {
				s.sayFarewell(s.farewell)
			}
		}
	}), ifUnsaved)
}

// adoptWaiting gives tickets to the commands that a save had in its queues, so
// that a repeat of one waits for it.
func (w *World) adoptWaiting() {
	for _, item := range w.engine.Waiting() {
		origin, command := item.Origin, w.engine.Plan.Commands[item.Name]
		origin.Ticket, origin.Durable = w.calls.newTicket(), command != nil && command.Durable
		if r := origin.Receipt; r != nil {
			w.calls.running[idOf(r)] = origin.Ticket
		}
	}
}

// A wait is a wait for the store that has a deadline.
type wait struct {
	deadline time.Time
	// done is nil once it has been called.
	done func(error)
}

// impatient returns a function that calls done once: with its argument, or with
// [CodeOutcomeUnknown] if that is an error or takes too long.
func (w *World) impatient(done func(error)) func(error) {
	wt := &wait{w.now().Add(w.host.options.Limits.DurableTimeout), done}
	w.saver.waits = append(w.saver.waits, wt)
	return func(err error) {
		if _, coded := errors.AsType[*step.Error](err); err != nil && !coded {
			if _, known := errors.AsType[*LoadError](err); !known {
				err = errOutcomeUnknown("the store did not take the write")
			}
		}
		wt.finish(err)
	}
}

func (wt *wait) finish(err error) {
	if done := wt.done; done != nil {
		wt.done = nil
		done(err)
	}
}

func errOutcomeUnknown(why string) *step.Error {
	return step.Errorf(CodeOutcomeUnknown, "%s, so the effect may or may not last; repeat the request with the same idempotency key", why)
}

func (w *World) expireWaits(now time.Time) {
	for len(w.saver.waits) > 0 && (w.saver.waits[0].done == nil || !now.Before(w.saver.waits[0].deadline)) {
		wt := w.saver.waits[0]
		w.saver.waits = w.saver.waits[1:]
		if wt.done != nil {
			wt.finish(errOutcomeUnknown("the store is failing or too slow"))
		}
	}
}
