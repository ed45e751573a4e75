package world

import (
	"time"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/session"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/sim/recording"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/world/calls"
	"github.com/gameserver/gameserver/internal/world/cuts"
	"github.com/gameserver/gameserver/internal/world/mailroom"
	"github.com/gameserver/gameserver/internal/world/post"
	"github.com/gameserver/gameserver/internal/world/saves"
	"github.com/gameserver/gameserver/internal/world/seats"
)

// A loop is a world's state. Only the world's goroutine touches it.
type loop struct {
	*World
	start Start

	engine   *engine.Engine
	roster   *seats.Roster
	desk     *calls.Desk
	post     *post.Post
	saver    *saves.Saver
	mailroom *mailroom.Room
	audience *session.Audience
	voice    voiceLink
	tenure   cluster.Tenure
	jobs     jobs
	slotOps  []func()
	// underway has, in order, the plugins' requests that wait for something.
	underway []*engine.Request
	// travellers are the keys of [transfersTable] in the last cut.
	travellers []string
	// news is what the plugins are told at the start of their next step. No save can come between the two.
	news []func()
	// recorder is nil unless the world is being recorded.
	recorder   *recording.Writer
	complaints complaints
	// unexplained withdraws, by plugin, a crash whose item a retry may yet find.
	unexplained map[string]func()

	startedAt, idleSince, mailPolledAt time.Time
	paused                             bool
	// outage is set while the players know that the world is suspended.
	outage bool
	// created is set if this run began with no save, and visited once it has had a member.
	created, visited bool
	// hurried asks for a step before the next tick.
	hurried bool
	// durable is the latest cut that holds an effect which must not be lost.
	durable cuts.Number
	// losses is the store's count when the world last made sure of its saves.
	losses uint64
	// stopping is why the world is to stop, or empty.
	stopping stopReason
	// stopAsked is when a stop began to wait for what is under way.
	stopAsked time.Time
}

func (l *loop) run() {
	clock := l.env.Clock
	ticks := newSchedule(l.env.Origin, l.Kind.TickRate, clock.Now())
	timer := clock.NewTimer(ticks.untilNext(clock.Now()))
	defer timer.Stop()
	for l.settle(); l.saver.Phase() != saves.Closed; l.settle() {
		if l.Kind.OnDemand && sleep(l, &ticks, timer) {
			continue
		}
		select {
		case <-l.tasks.wake:
			l.tasks.run(l, false)
		case <-timer.Chan():
			l.Kind.Metrics.Skipped.Add(float64(ticks.take(clock.Now())))
			l.tick()
			timer.Reset(ticks.untilNext(clock.Now()))
		case <-l.depot.ctx.Done():
			l.giveUp(l.depot.explain(l.depot.ctx.Err()))
		}
	}
}

// settle follows each tick and each batch of tasks. Only here does a stop or a
// save begin, so no save holds half of what a step did.
func (l *loop) settle() {
	l.stepWhile(func() bool { return l.hurried && l.Phase() == Running })
	if anyLeaving := len(l.roster.All()) > l.roster.Players(); l.Phase() == Running && (anyLeaving || l.saveDue()) {
		l.finishCalls("")
	}
	if l.stopping != "" && l.Phase() == Running && !l.stopMustWait() {
		l.beginStop()
	}
	l.saveIfDue()
	l.tendMail(nil)
	l.updateStatus()
}

func (l *loop) tick() {
	began := l.now()
	if !l.Kind.OnDemand {
		l.audience.Poll()
	}
	l.tasks.run(l, false)
	l.tendStore(began)
	if l.Phase() != Running || !l.keepTenure(began) {
		return
	}
	l.tendSeats(began)
	for _, c := range l.desk.Overdue(l.keyTime()) {
		c.Reply(calls.Outcome{Call: c, Err: refusal.OutcomeUnknown("a job or another world has not answered")})
	}
	for c := range l.desk.Next {
		l.begin(c)
	}
	stepped := l.now()
	if timePasses := !l.paused && l.stopping == ""; timePasses && l.Kind.OnDemand && !needsStep(l, began) {
		l.engine.Skip(1)
	} else {
		l.step(timePasses)
	}
	ended := l.now()
	l.desk.Pace(ended.Sub(stepped) >= l.Kind.period()/2)
	if l.watch.countTick(l.Kind, ended.Sub(began)); l.stopping == "" && idleTooLong(l, began) {
		l.stopping = stopIdle
	}
}

// imminent is how soon an alarm must be due to keep an idle world from a stop that it would undo at once.
const imminent = time.Second

func idleTooLong(l *loop, now time.Time) bool {
	if l.idleSince.IsZero() || now.Sub(l.idleSince) < l.Kind.IdleStop || !l.idle() {
		return false
	}
	alarm := l.engine.NextAlarm()
	return alarm.IsZero() || alarm.Sub(now) > min(imminent, l.Kind.IdleStop)
}

// idle reports whether the world has nothing to do, and could be saved if it stopped.
func (l *loop) idle() bool {
	return l.roster.Empty() && !l.paused && !l.desk.Busy() && len(l.slotOps)+len(l.underway) == 0 && !l.StoreFailing()
}

// tenured reports whether the world may act.
func (l *loop) tenured() bool { return l.tenure.Observe(l.env.Node.Lease()) == cluster.Held }

// step is the one way to run the plugins, with a tick passing if timePasses. It
// reports false if the world may not act. It must not be called within a step.
func (l *loop) step(timePasses bool) bool {
	if l.Phase() == Stopped || timePasses && l.Phase() != Running || !l.tenured() {
		return false
	}
	if timePasses {
		l.audience.Inputs(l.engine.Tick()+1, l.engine.SetInput)
	}
	for _, tell := range l.news {
		tell()
	}
	l.mailroom.GiveReplies()
	for _, r := range l.underway {
		if r.Origin.Request != "" {
			l.engine.Linger(r.User)
		}
	}
	l.news, l.hurried = nil, false
	l.engine.SetClock(l.now())
	out := l.engine.Step(timePasses)
	l.absorb(&out)
	return true
}

// finishCommands runs what waits for the next tick, so that a player who is
// about to be removed gets their results.
func (l *loop) finishCommands() {
	if l.desk.Busy() && !l.engine.Idle() {
		l.step(false)
	}
	l.finishCalls("")
}

// finishCalls runs the calls between plugins to their end, and those of the user,
// if there is one. A save or a leave must not come between a charge and what it
// buys, since the profile that they write may next be held by another world.
func (l *loop) finishCalls(user string) { l.stepWhile(func() bool { return l.engine.Calling(user) }) }

// stepWhile takes a bounded number of steps in which no time passes. It reports false if the world may not act.
func (l *loop) stepWhile(more func() bool) bool {
	for steps := 0; more() && steps < engine.MaxLastSteps; steps++ {
		if !l.step(false) {
			return false
		}
	}
	return true
}

// absorb acts on a step's output. State goes out first, so that no event or
// result is ahead of it.
func (l *loop) absorb(out *engine.Output) {
	l.record()
	for _, user := range out.Joined {
		l.settleJoin(l.roster.Seat(user))
	}
	l.voice.restrict(l.engine.Wishes())
	l.engine.Tables.Commit(l.engine.Tick(), l.engine.InputsApplied() && l.audience.Acknowledge())
	var greeting *step.Message
	if l.paused {
		greeting = new(pauseMessage(true))
	}
	l.audience.SendState(l.engine.Tables, &l.engine.Plan.Contract, greeting)
	l.voice.play()
	for _, message := range out.Messages {
		l.audience.SendEvent(message)
	}
	l.chronicle(out.Runs)
	l.mailroom.Absorb(out)
	// A durable command must wait for what it has given the store, but be
	// answered before a kick that it has asked for.
	serve(l, out.Requests, stored)
	for _, answer := range out.Answers {
		l.answer(answer)
	}
	serve(l, out.Requests, afterAnswers)
	for _, departure := range out.Left {
		l.depart(departure)
	}
	if l.report(out.Incidents); out.Durable {
		l.durable = l.saver.Want()
	}
	queueRowJobs(l, out.Jobs)
}

// swap makes a built engine the world's, and acts on its first steps. With the
// epoch of the old one, it is the same history under other plugins.
func (l *loop) swap(next *engine.Engine, outputs []engine.Output, epoch string) {
	l.audience.Restart()
	// Revisions go on counting, so that no diff can follow a baseline of the old history.
	next.Tables.Epoch, next.Tables.Revision = epoch, l.engine.Tables.Revision
	if l.engine != next {
		next.Tables.Revision++
		l.engine.Close()
		// The new engine counts its rows as stored.
		l.saver.Replace()
		l.roster.ReplaceProfiles()
	}
	l.mu.Lock()
	l.status.Params = step.Canonical(next.Params())
	l.mu.Unlock()
	l.engine, next.Entering = next, l.watch.follow(l.Kind, next.Plan, l.env.Clock)
	restartJobs(l)
	l.voice.follow(l)
	for i := range outputs {
		l.absorb(&outputs[i])
	}
}

// updateStatus brings [World.Status] up to date.
func (l *loop) updateStatus() {
	if !l.idle() {
		l.idleSince = time.Time{}
	} else if l.idleSince.IsZero() {
		l.idleSince = l.now()
	}
	listing := l.engine.Listing()
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &l.status
	s.Listing = Listing{l.ID.Kind, l.ID.Name, l.roster.Players(), l.Kind.MaxPlayers, listing.Closed, listing.Info}
	s.Hidden, s.Taken, s.Unused, s.IdleSince = listing.Hidden || l.Kind.NoPlayers, l.roster.Taken(), l.created && !l.visited, l.idleSince
	_, s.UnsavedSince = l.saver.Times()
}
