package world

import (
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/gameserver/gameserver/internal/world/deadline"
)

// An on-demand world keeps the tick schedule of any other, but passes over the
// ticks in which nothing would happen. So it steps at most once a tick however
// much arrives, and at once for the first thing that does.

// Nudge wakes a world that sleeps, to look for what has changed around it.
func (w *World) Nudge() { w.tasks.add(nextTick, func(*loop) {}) }

// needsStep reports whether a step in this tick would do anything.
func needsStep(l *loop, now time.Time) bool {
	return l.engine.Quiet(now) == 0 || len(l.news) > 0 || l.mailroom.HasReplies() || l.audience.Behind()
}

const maxSleep = 24 * time.Hour

// sleepTime is how long the world has nothing to do, unless a task comes.
func sleepTime(l *loop, now time.Time) time.Duration {
	if l.Phase() != Running || l.stopping != "" || l.paused || l.outage || l.desk.AnyDeferred() ||
		l.env.losses() != l.losses || !l.tenured() || needsStep(l, now) {
		return 0
	}
	next := deadline.Earliest(now.Add(min(l.engine.Quiet(now), maxSleep)),
		l.saver.NextDeadline(savePolicy(l), now), l.roster.NextDeadline(), l.post.NextDue(now), l.desk.NextOverdue())
	if !l.idleSince.IsZero() && l.Kind.IdleStop != Forever {
		next = deadline.Earliest(next, l.idleSince.Add(l.Kind.IdleStop))
	}
	if l.engine.Plan.Profiles && l.roster.Players() > 0 {
		next = deadline.Earliest(next, l.mailPolledAt.Add(mailPollTime))
	}
	return next.Sub(now)
}

// sleep waits for a task or a deadline, and leaves the latest tick that is due to
// be run. It reports false if that is not worth while.
func sleep(l *loop, ticks *schedule, timer clockwork.Timer) bool {
	now := l.now()
	if ticks.untilNext(now) <= 0 {
		return false
	}
	free := sleepTime(l, now)
	if free <= ticks.untilNext(now) || !l.tasks.sleep() {
		return false
	}
	timer.Reset(free)
	select {
	case <-l.tasks.wake:
	case <-timer.Chan():
	case <-l.depot.ctx.Done():
		l.giveUp(l.depot.explain(l.depot.ctx.Err()))
		return true
	}
	l.engine.Skip(uint64(ticks.skip(l.now())))
	timer.Reset(ticks.untilNext(l.now()))
	l.tasks.run(l, false)
	return true
}
