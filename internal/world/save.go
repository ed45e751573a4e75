package world

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world/cuts"
	"github.com/gameserver/gameserver/internal/world/deadline"
	"github.com/gameserver/gameserver/internal/world/saves"
)

// unsaved reports whether a cut now would differ from the last in more than its tick.
func (l *loop) unsaved() bool {
	return l.post.Unsaved() || l.engine.Unsaved() || l.desk.Unsaved() || l.roster.Unsaved()
}

// afterCut calls done once a cut is stored. It gets an error if the time
// given, unless zero, passes first, or the world ends.
func (l *loop) afterCut(cut cuts.Number, until time.Time, done func(error)) {
	if l.saver.Phase() == saves.Closed && cut > l.saver.Stored() {
		done(errUnanswered)
	} else if !l.saver.Await(cut, until, done) {
		done(nil)
	}
}

// afterSave asks for a cut, and calls done once it is stored or the world has ended.
func afterSave(l *loop, done func(error)) { l.afterCut(l.saver.Want(), time.Time{}, done) }

// tendStore gives up the waits that are overdue, and makes sure of the world's
// saves if the store may have lost some.
func (l *loop) tendStore(now time.Time) {
	for _, waiter := range l.saver.Overdue(now) {
		waiter.Done(refusal.OutcomeUnknown("the store is failing or too slow"))
	}
	if l.env.losses() != l.losses && !l.saver.Behind() {
		l.saver.Want()
	} else if settled, moved := l.saver.Settle(now); moved {
		l.post.Forget(settled, l.saver.Stored())
		l.roster.Forget(settled, l.saver.Stored())
	}
	if lease := l.env.Node.Lease(); l.tenure.Reclaim(lease) {
		l.tasks.offTick(func() func() {
			lease, err := l.depot.claim(l.depot.ctx, cluster.Claim{Again: true})
			return func() { reclaimed(l, lease, err) }
		})
	}
}

func savePolicy(l *loop) saves.Policy {
	policy := saves.Policy{Auto: l.engine.Plan.Save.Auto}
	if l.Kind.Retain != Forever {
		policy.Refresh = minRetainLive / 2 // to put off its expiry
	}
	return policy
}

func (l *loop) saveDue() bool {
	now := l.now()
	if l.saver.Clean() && l.unsaved() {
		l.saver.NoteChange(now)
	}
	if l.post.Unsaved() {
		l.saver.Want()
	}
	return l.saver.Due(savePolicy(l), now)
}

// saveIfDue starts a write. It runs between steps, where every plugin is at the same tick.
func (l *loop) saveIfDue() {
	// The last cut waits for the slot command that is running.
	last := l.Phase() == Stopping && len(l.slotOps) == 0
	if last {
		l.saver.Want()
	}
	if !l.saveDue() {
		return
	}
	if tenure := l.tenure.Observe(l.env.Node.Lease()); l.saver.Phase() == saves.Rewriting && tenure != cluster.Held && tenure != cluster.Proving {
		return // Taking the fences again needs a lease.
	}
	losses := l.env.losses()
	if losses != l.losses {
		l.roster.ReplaceProfiles()
	}
	c := l.cut(l.saver.Begin(last, l.now()))
	if c.losses, c.trusted = losses, l.losses; c.Whole {
		c.trusted = losses
	}
	l.tasks.offTick(func() func() {
		err := l.depot.write(c, func(err error) {
			l.tasks.add(nextTick, func(*loop) { announceSave(l, step.HostSaveFailed, c, err) })
		})
		return func() { l.written(c, err) }
	})
}

// cut asks each part for its changes. It costs the tick only a copy of them.
func (l *loop) cut(head saves.Cut) *cut {
	slots := l.saver.CutSlots(head.Cut, l.engine.Unsaved())
	var alarm time.Time
	if ended := head.Last && l.stopping == stopEnded; !ended && !slots.Skip {
		alarm = nextAlarm(l, head.At)
	}
	l.post.SetAlarm(alarm)
	c := &cut{
		Cut: head, tick: l.engine.Tick(), active: l.saver.Active(), images: slots.Images, clear: slots.Clear,
		expires: l.Kind.Expiry(head.At, head.Last && l.stopping != stopServer), entries: l.post.Cut(head.Cut),
	}
	if alarm.After(head.At) {
		c.expires = l.Kind.Expiry(alarm, false) // It must be there to wake.
	}
	ledger, changes := l.desk.WorldKeys(l.keyTime()), l.engine.TakeChanges()
	c.keys = slices.Concat(ledger.Take(c.Whole), l.roster.TakeBookings(c.Whole), takeTransfers(l))
	// A world that a player made and left nothing in is not worth a save.
	junk := l.created && l.start.By >= ByJoin && !l.Kind.AdminCreates && ledger.Empty() && l.engine.Pristine()
	carry := c.Last && len(l.engine.Members()) > 0
	switch {
	case c.Last && l.stopping == stopIdle && junk:
		c.clear, c.discard = append(c.clear, c.active), true
	case c.Last && (l.stopping == stopEnded || l.stopping == stopIdle && l.Kind.Retain == 0 && alarm.IsZero()):
		c.clear = append(c.clear, c.active)
	case slots.Skip || l.engine.Plan.Save.SkipWorld:
	case slots.Replace || carry:
		c.images = append(c.images, saves.Image{Slot: c.active, Image: l.withRequests(l.engine.Image(carry)), Whole: true})
	default:
		changes.Header = l.engine.Header()
		c.images = append(c.images, saves.Image{Slot: c.active, Image: l.withRequests(changes)})
	}
	c.profiles = l.roster.Cut(head.Cut, c.Last, func(user string, whole bool) ([]engine.Record, []step.StoredRow) {
		rows := l.engine.TakeProfileChanges(user)
		if whole {
			rows = l.engine.ProfileRows(user)
		}
		return rows, l.desk.ProfileKeys(user, whole, l.keyTime())
	})
	return c
}

// jobAlarm is about how soon a world starts again if it stops while it [isWaiting], or during a transfer.
const jobAlarm = 5 * time.Second

// isWaiting reports whether the world has half of something, such as a charge, and the
// other half waits for a job or for a plugin that is down.
func isWaiting(l *loop) bool { return slices.ContainsFunc(l.underway, isJob) || l.engine.OwesHooks() }

// nextAlarm is when the world must be running again if this save is its last, or zero.
func nextAlarm(l *loop, now time.Time) (alarm time.Time) {
	unfinished, soon := slices.ContainsFunc(l.underway, isTransfer), now.Truncate(jobAlarm).Add(2*jobAlarm)
	if !l.engine.Plan.Save.SkipWorld {
		alarm, unfinished = l.engine.NextAlarm(), unfinished || isWaiting(l)
	}
	if unfinished {
		return deadline.Earliest(alarm, soon)
	}
	return alarm
}

func (l *loop) withRequests(image engine.Image) engine.Image {
	for _, r := range l.underway {
		image.Underway = append(image.Underway, *r)
	}
	return image
}

func (l *loop) written(c *cut, err error) {
	switch {
	case l.saver.Phase() == saves.Closed:
		return
	case storeForgot(c, err, l.env.losses() != l.losses, l.env.sinceLoss() < writeTimeout),
		errors.Is(err, archive.ErrRefused) && l.depot.lostSince(c):
		// Two worlds that each take a profile from the other must not try again together.
		if l.saver.Lost(l.now().Add(rand.N(rewriteJitter))); !c.Whole { //nolint:gosec // it is no secret
			l.log.Warn("the store has lost data; writing the whole world again", "error", err)
		}
		return
	case err != nil:
		l.giveUp(err)
		return
	}
	for _, retaken := range c.retaken {
		l.roster.Rehold(retaken.user, retaken.was, retaken.hold)
	}
	waiters := l.saver.Written()
	l.losses = c.losses
	l.post.Forget(0, c.Number)
	l.roster.Forget(0, c.Number)
	announceSave(l, step.HostSaved, c, nil)
	for _, waiter := range waiters {
		if waiter.Cut <= c.Number {
			waiter.Done(nil)
		} else {
			waiter.Done(errUnanswered)
		}
	}
	startJobs(l)
}

// announceSave tells the plugins in their next step. Given any sooner, the news
// would itself be a change to save.
func announceSave(l *loop, event string, c *cut, err error) {
	if !l.engine.Plan.Hears(event) {
		return
	}
	report := step.SaveReport{Slot: c.active, Tick: c.tick}
	if err != nil {
		report.Error = err.Error()
	}
	l.news = append(l.news, func() { l.engine.Announce(event, mustJSON(report)) })
}
