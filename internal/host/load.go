package host

import (
	"errors"
	"slices"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
)

func (w *World) loadSlot(slot string, done func(bool, error)) { w.takeSlot(slot, false, done) }

func (w *World) switchSlot(slot string, done func(bool, error)) {
	if slot == w.saver.slot {
		w.saveSlot(slot, done)
	} else {
		w.takeSlot(slot, true, done)
	}
}

// takeSlot replaces the world's state with a slot's, if it has any, and with
// activate makes that slot the active one.
func (w *World) takeSlot(slot string, activate bool, done func(bool, error)) {
	if err := w.errNoWorldSaves(); err != nil {
		done(false, err)
		return
	}
	plan, stored := w.engine.Plan, w.saver.stored
	w.offTick(func() func() {
		image, found, err := w.readSlot(w.ctx, stored, slot, plan)
		if err == nil && activate && !found {
			err = w.checkRoomFor(w.ctx, slot)
		}
		return func() {
			if w.stopping == "" && err == nil && found {
				w.advance(false) // what came before the load happens before it
			}
			switch {
			case w.stopping != "":
				done(false, Refusal(ErrStopped))
			case plan != w.engine.Plan:
				w.takeSlot(slot, activate, done)
			case err != nil:
				w.log.Error("could not load a slot", "slot", slot, "error", err)
				done(false, knownFailure(err))
			case !found && !activate:
				done(false, nil)
			default:
				w.install(slot, activate, image, found, done)
			}
		}
	})
}

// knownFailure keeps an error that changed nothing from reading as an unknown outcome.
func knownFailure(err error) error {
	if _, bad := errors.AsType[*LoadError](err); bad {
		return err
	}
	return Refusal(err)
}

func (w *World) install(slot string, activate bool, image engine.Image, found bool, done func(bool, error)) {
	s := &w.saver
	var next *engine.Engine
	var outputs []engine.Output
	if found {
		var err error
		if next, outputs, err = w.engineFor(image); err != nil {
			w.log.Error("could not load a slot", "slot", slot, "error", err)
			done(false, &LoadError{w.describeSlot(slot), err})
			return
		}
	}
	keepFrom := s.slot
	if activate {
		s.leftSlot, s.slot = w.cutSlot(), slot
	}
	if found {
		keepFrom = slot
	}
	s.whole, s.keepFrom, s.cleared = true, keepFrom, false
	w.afterSave(func(err error) { done(found, err) }, force)
	if found {
		w.abandonEngine()
		w.adopt(next, outputs, newEpoch())
	}
}

// engineFor builds an engine with a save's state and the present members and profiles.
func (w *World) engineFor(image engine.Image) (*engine.Engine, []engine.Output, error) {
	// The commands that waited in that save were answered long ago.
	image.DropItems(func(item *step.Item) bool { return item.Kind == step.Invoke && item.Origin.Plugin == "" })
	w.dropInterruptions(&image.Header)
	image.Leaving = nil
	for _, st := range w.seated {
		if st.state == leaving && !slices.ContainsFunc(image.Members, func(m step.Member) bool { return m.User == st.user }) {
			image.Leaving = append(image.Leaving, st.user)
		}
	}
	next := engine.New(w.engine.Plan, w.info(), image)
	w.journal(next)
	for _, st := range w.seated {
		if st.inEngine() || st.state == leaving {
			next.LoadProfile(st.user, w.engine.ProfileRows(st.user))
		}
	}
	saved := map[string]bool{}
	for _, m := range image.Members {
		if st := w.seats[m.User]; st == nil || !st.inEngine() {
			next.Leave(m.User)
		}
		saved[m.User] = true
	}
	for _, m := range w.engine.Members() {
		if saved[m.User] {
			next.SetConnected(m.User, m.Connected)
		} else {
			next.Join(m)
		}
	}
	outputs, err := build(next)
	return next, outputs, err
}

// abandonEngine settles what the engine that a load replaces had under way.
func (w *World) abandonEngine() {
	w.keepProfileChanges()
	for _, st := range w.seated {
		w.settleJoin(st.user)
	}
	for _, item := range w.engine.Waiting() {
		w.answer(engine.Refuse(item, step.Errorf(CodeUnavailable, "a save was loaded before the request ran")))
	}
}

// keepProfileChanges takes the unsaved changes to profiles out of an engine
// that is about to be replaced.
func (w *World) keepProfileChanges() {
	for _, st := range w.seated {
		st.whole = true
	}
}
