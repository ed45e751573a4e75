package engine

import (
	"cmp"
	"encoding/json"
	"maps"
	"time"

	"github.com/gameserver/gameserver/internal/sim/replica"
	"github.com/gameserver/gameserver/internal/sim/wishes"
	"github.com/gameserver/gameserver/internal/step"
)

// Engine is one world. Only one goroutine at a time may use it.
type Engine struct {
	Plan *Plan
	// Tables is for reading, feeds and commits; only the engine writes rows.
	Tables *replica.Set
	// Entering, if set, is told the index of each plugin before its turn in a
	// step, and -1 after the last.
	Entering func(plugin int)

	info  step.World
	slots []*slot
	// unplugged is the saved state of plugins that are no longer configured.
	unplugged map[string]PluginState
	seed      uint64
	listing   *step.Listing

	// round counts steps, and tick those of them in which time passed.
	round, tick uint64
	// baseTick and baseTime are where this run began. Time is worked out from
	// them, so that a dt that is no whole number of nanoseconds does not drift.
	baseTick uint64
	baseTime time.Duration
	// now is the real time, in Unix milliseconds.
	now int64

	roster
	router router
	keeper keeper
	voice  *wishes.Tracker
	// unsaved is whether anything but rows changed since [Engine.TakeChanges].
	unsaved bool
	out     Output
	journal *journal
	// watchInbox is set by [Engine.WatchInboxes].
	watchInbox func(plugin string, in *step.Inbox)
}

// Output is what a step asks of the host.
type Output struct {
	Messages []step.Message
	Answers  []Answer
	Requests []Request
	Jobs     []Job
	// Forwards are the calls that keyed commands went on to, and Letters the
	// calls to mail, as their users have gone.
	Forwards, Letters []step.Item
	// Joined lists the users whose join every plugin has now handled.
	Joined []string
	Left   []Departure
	// Durable is set if a letter or a plugin's call ran whose effect must be stored at once.
	Durable bool
	// Runs are for users' histories.
	Runs []Run
	// Incidents are for the log.
	Incidents []Incident
}

// Answer is the result of a command or an admission that came from outside.
type Answer struct {
	Origin *step.Origin
	Value  json.RawMessage
	Err    *step.Error
	// Ran is false if the plugin never gave a result, so that trying again is safe.
	Ran bool
	// Final is set for an error that trying again cannot change.
	Final bool
}

// Request is a call to the host, to be met with [Engine.Answer].
type Request struct {
	Plugin   string          `json:"plugin"`
	Command  string          `json:"command"`
	Input    json.RawMessage `json:"input,omitempty"`
	ToPlayer bool            `json:"to_player,omitempty"`
	// User is the member for whom the request is made, if any.
	User string `json:"user,omitempty"`
	// From is the world that mailed it, if one did.
	From   string       `json:"from,omitempty"`
	Origin *step.Origin `json:"origin"`
}

// Job is to be run off the tick, and met with a [step.JobDone] item.
type Job struct {
	Table *Table
	Key   string
	Row   json.RawMessage
	// Tick is the one that asked for it.
	Tick uint64
}

// Tick is the number of the last tick.
func (e *Engine) Tick() uint64 { return e.tick }

// Time is how long the world has run.
func (e *Engine) Time() time.Duration {
	const second = uint64(time.Second)
	ticks, rate := e.tick-e.baseTick, uint64(e.info.TickRate)
	return e.baseTime + time.Duration(ticks/rate*second+ticks%rate*second/rate)
}

// Params are the world's creation parameters.
func (e *Engine) Params() json.RawMessage { return e.info.Params }

// Listing is what the plugins last set, or else what the world began with.
func (e *Engine) Listing() step.Listing { return *cmp.Or(e.listing, &step.Listing{}) }

// Table returns the rows of one of the plan's tables.
func (e *Engine) Table(t *Table) *replica.Table { return e.Tables.Tables[t.index] }

// Wishes is what the plugins want of voice, as of the last step.
func (e *Engine) Wishes() *wishes.Wishes { return e.voice.Wishes() }

func trackVoice(e *Engine) *wishes.Tracker {
	tracker := wishes.NewTracker(maps.Keys(e.members))
	for _, t := range e.Plan.Tables {
		tracker.Follow(&t.Table, e.Table(t))
	}
	if e.Plan.positions != nil {
		tracker.PlaceBy(e.Table(e.Plan.positions), e.Plan.readPlace)
	}
	return tracker
}

// Step gives each plugin what has arrived for it. If advance is set, a tick
// passes. The caller then commits [Engine.Tables] and acts on the output.
func (e *Engine) Step(advance bool) Output {
	e.journal.beginStep(advance, e.now)
	e.round++
	if advance {
		e.tick++
	}
	for _, s := range e.slots {
		e.enter(s.index)
		s.seal(advance)
		s.run()
	}
	e.enter(-1)
	e.settleMembers()
	settleErasures(e)
	e.voice.Update()
	e.journal.endStep()
	out := e.out
	e.out = Output{}
	return out
}

func (e *Engine) enter(plugin int) {
	if e.Entering != nil {
		e.Entering(plugin)
	}
}

// Idle reports whether a step in which no time passes would do nothing.
func (e *Engine) Idle() bool {
	for _, s := range e.slots {
		if !s.outOfService() && len(s.queue)+len(s.next.Items) > 0 {
			return false
		}
	}
	return len(e.joining)+len(e.leaving)+len(e.out.Answers)+len(e.out.Requests)+len(e.out.Letters) == 0
}

// Calling reports whether a call between plugins or its reply waits for a step,
// or a command for the user, if there is one.
func (e *Engine) Calling(user string) bool {
	for _, s := range e.slots {
		if s.outOfService() || s.waiting() == 0 {
			continue
		}
		for _, in := range s.inboxes() {
			for i := range in.Items {
				item := &in.Items[i]
				if item.Kind == step.Reply || item.Kind == step.Invoke && (item.Caller&(step.ByPlugin|step.BySequel) != 0 || user != "" && item.User == user) {
					return true
				}
			}
		}
	}
	return len(e.out.Letters)+len(e.out.Forwards) > 0
}

// InputsApplied reports whether every plugin that reads inputs has handled all
// that it was given.
func (e *Engine) InputsApplied() bool {
	for _, s := range e.slots {
		if s.Inputs && (len(s.queue) > 0 || s.backedUp) && !s.outOfService() {
			return false
		}
	}
	return true
}

// Failures gives, by plugin name, why a plugin or its tick is out of service.
func (e *Engine) Failures() map[string]string {
	failures := map[string]string{}
	for _, s := range e.slots {
		if s.failure != "" {
			failures[s.Name] = s.failure
		}
	}
	return failures
}

// Close frees the plugins' instances.
func (e *Engine) Close() {
	for _, s := range e.slots {
		s.instance.Close()
	}
}

func (e *Engine) report(incident Incident) { e.out.Incidents = append(e.out.Incidents, incident) }
