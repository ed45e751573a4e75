package world

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/world/seats"
)

func loadSlot(l *loop, slot string, done func(bool, error)) { takeSlot(l, slot, false, done) }

func switchSlot(l *loop, slot string, done func(bool, error)) {
	if slot == l.saver.Active() {
		afterSave(l, func(err error) { done(err == nil, err) })
	} else {
		takeSlot(l, slot, true, done)
	}
}

// takeSlot replaces the world's state with a slot's, if it has any, and with
// activate makes that slot the active one. The state that it replaces is written
// whole in the same cut: to the slot that was active, or to one for undoing the load.
func takeSlot(l *loop, slot string, activate bool, done func(bool, error)) {
	plan, losses := l.engine.Plan, l.losses
	if plan.Save.SkipWorld {
		done(false, errNoWorldSaves())
		return
	}
	l.tasks.offTick(func() func() {
		save, existing, err := l.depot.readToLoad(slot, activate, plan)
		return func() {
			switch {
			case l.Phase() != Running:
				done(false, errNeverBegan)
			case plan != l.engine.Plan:
				takeSlot(l, slot, activate, done)
			case losses != l.env.losses(): // The store may lack what this world last wrote to that slot.
				afterSave(l, func(err error) {
					if err != nil {
						done(false, err)
					} else {
						takeSlot(l, slot, activate, done)
					}
				})
			case err != nil:
				l.log.Error("could not load a slot", "slot", slot, "error", err)
				done(false, err)
			case !save.found && !activate:
				done(false, nil)
			// What came before a load happens before it, down to the calls between plugins, which may pay into a profile.
			case !l.step(false) || !l.stepWhile(func() bool { return !l.engine.Idle() }):
				done(false, refusal.OutOfTouch())
			case l.stopping != "":
				done(false, errNeverBegan)
			case l.engine.OwesHooks():
				done(false, step.Errorf(step.CodeUnavailable, "a plugin that is down has results to act on first"))
			default:
				installSlot(l, save, activate, existing, done)
			}
		}
	})
}

func installSlot(l *loop, save *savedSlot, activate bool, existing []string, done func(bool, error)) {
	var next *engine.Engine
	var outputs []engine.Output
	if save.found {
		var err error
		next = engineFor(l, save.image)
		if outputs, err = next.Build(); err != nil {
			l.log.Error("could not load a slot", "slot", save.slot, "error", err)
			done(false, &refusal.LoadError{What: l.depot.describeSlot(save.slot), Cause: err})
			return
		}
	}
	if replaced := l.withRequests(l.engine.Image(false)); activate {
		l.saver.Switch(save.slot, replaced)
	} else {
		l.saver.KeepForUndo(replaced, existing)
	}
	afterSave(l, func(err error) { done(save.found, err) })
	if !save.found {
		return
	}
	for _, seat := range l.roster.All() {
		l.settleJoin(seat)
	}
	for _, item := range l.engine.Waiting() {
		l.answer(engine.Refuse(item, step.Errorf(step.CodeUnavailable, "a save was loaded before the request ran")))
	}
	l.swap(next, outputs, NewName())
}

// engineFor makes an engine with a save's state and the present members and profiles.
func engineFor(l *loop, image engine.Image) *engine.Engine {
	// The commands that waited in that save were answered long ago.
	image.DropItems(func(item *step.Item) bool { return item.Kind == step.Invoke && item.Origin.Plugin == "" })
	image.Leaving, image.Listing = nil, cmp.Or(image.Listing, new(l.engine.Listing()))
	saved := map[string]bool{}
	for _, m := range image.Members {
		saved[m.User] = true
	}
	for _, seat := range l.roster.All() {
		if seat.Phase == seats.Leaving && !saved[seat.User] {
			image.Leaving = append(image.Leaving, seat.User)
		}
	}
	next := engine.New(l.engine.Plan, l.newRun(), image)
	next.SetClock(l.now())
	l.journal(next)
	for _, seat := range l.roster.All() {
		if seat.IsMember() || seat.Phase == seats.Leaving {
			next.LoadProfile(seat.User, l.engine.ProfileRows(seat.User))
		}
	}
	for _, m := range image.Members {
		if !l.roster.Seat(m.User).IsMember() {
			next.Leave(m.User)
		}
	}
	for _, m := range l.engine.Members() {
		if saved[m.User] {
			next.SetConnected(m.User, m.Connected)
			continue
		}
		if m.From != "" {
			m.Data = nil // What a transfer carried is delivered once.
		}
		m.FirstVisit = m.FirstVisit && !next.Plan.Profiles // A load takes no profile back.
		next.Join(m)
	}
	for _, r := range image.Underway {
		// The true reply to one that is still under way is yet to come.
		if !slices.ContainsFunc(l.underway, func(now *engine.Request) bool {
			return now.Plugin == r.Plugin && now.Origin.Request == r.Origin.Request && bytes.Equal(now.Origin.Note, r.Origin.Note)
		}) {
			interrupt(next, r)
		}
	}
	return next
}
