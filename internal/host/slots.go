package host

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// MaxSlots bounds a world's slots, and maxSlotOps the requests that wait to use one.
const (
	MaxSlots   = 1000
	maxSlotOps = 256
)

// SaveStatus describes a world's saves. Its JSON is that of framework.SaveStatus.
type SaveStatus struct {
	Slot      string    `json:"slot"`
	State     string    `json:"state"`
	Unsaved   bool      `json:"unsaved"`
	SavedAt   time.Time `json:"saved_at,omitzero"`
	LastError string    `json:"last_error,omitempty"`
}

func (w *World) saveStatus() SaveStatus {
	s := &w.saver
	status := SaveStatus{Slot: s.slot, State: "idle", Unsaved: s.inFlight != nil || w.unsaved(), SavedAt: s.savedAt}
	switch {
	case w.storeFailing.Load():
		status.State = "error"
	case s.inFlight != nil:
		status.State = "saving"
	case !s.savedAt.IsZero():
		status.State = "saved"
	}
	if s.lastError != nil {
		status.LastError = s.lastError.Error()
	}
	return status
}

// A slotOp works on a slot, and calls done once the store has the outcome.
type slotOp func(slot string, done func(found bool, err error))

// runSlotOp queues an operation. An empty slot is the active one when it runs.
func (w *World) runSlotOp(op slotOp, slot string, check func(string) error, reply func(found bool, err error)) {
	s := &w.saver
	if err := check(slot); slot != "" && err != nil {
		reply(false, step.Errorf(CodeBadName, "%v", err))
		return
	}
	if len(s.slotOps) >= maxSlotOps {
		reply(false, step.Errorf(step.CodeOverloaded, "%d requests wait for this world's saves", maxSlotOps))
		return
	}
	found := false
	answer := w.impatient(func(err error) { reply(found, err) })
	s.slotOps = append(s.slotOps, func() {
		done := func(wasFound bool, err error) {
			found = wasFound
			answer(err)
			if s.slotOps = s.slotOps[1:]; len(s.slotOps) > 0 {
				s.slotOps[0]()
			}
		}
		switch {
		case w.stopping != "":
			done(false, Refusal(ErrStopped))
		case slot == "":
			op(s.slot, done)
		default:
			op(slot, done)
		}
	})
	if len(s.slotOps) == 1 {
		s.slotOps[0]()
	}
}

// saveThen saves, and runs extra off the tick before any other write.
func (w *World) saveThen(extra func(context.Context, *archive.World) error, done func(bool, error)) {
	var extraErr error
	w.saver.extra = func(ctx context.Context, stored *archive.World) { extraErr = extra(ctx, stored) }
	w.afterSave(func(err error) {
		if err == nil {
			err = extraErr
		}
		done(err == nil, err)
	}, force)
}

func (w *World) errNoWorldSaves() error {
	if w.engine.Plan.Save.SkipWorld {
		return step.Errorf(CodeNotSaved, "this kind's save scope leaves the world out")
	}
	return nil
}

// saveSlot saves to the active slot and has the store's copy copied, so that a
// named save costs the tick no more than any other.
func (w *World) saveSlot(slot string, done func(bool, error)) {
	active := w.saver.slot
	w.saver.cleared = false
	if slot == active {
		w.afterSave(func(err error) { done(err == nil, err) }, force)
		return
	}
	if err := w.errNoWorldSaves(); err != nil {
		done(false, err)
		return
	}
	w.saveThen(func(ctx context.Context, stored *archive.World) error {
		if err := w.checkRoomFor(ctx, slot); err != nil {
			return err
		}
		save, err := w.host.options.Archive.ReadSlot(ctx, w.ID, active)
		if err != nil || save == nil {
			return errors.Join(err, archive.ErrNotFound)
		}
		write := archive.SlotWrite{Slot: slot, Replace: true, Header: save.Header, Tick: save.Tick, Rows: save.Rows}
		return w.commitSlots(stored, &archive.Commit{At: w.now(), Saves: []archive.SlotWrite{write}})
	}, done)
}

// checkRoomFor may be called from any goroutine.
func (w *World) checkRoomFor(ctx context.Context, slot string) error {
	slots, err := w.host.options.Archive.Slots(ctx, w.ID)
	if len(slots) >= MaxSlots && !slices.ContainsFunc(slots, func(info archive.SlotInfo) bool { return info.Slot == slot }) {
		return step.Errorf(CodeNotSaved, "a world has at most %d slots", MaxSlots)
	}
	return err
}

// commitSlots may be called from any goroutine.
func (w *World) commitSlots(stored *archive.World, commit *archive.Commit) error {
	commit.Expires = w.kind.expiry(commit.At, false)
	err := w.commit(stored, commit, true)
	if errors.Is(err, archive.ErrRefused) {
		return step.Errorf(CodeNotSaved, "%v", err)
	}
	return err
}

func (w *World) clearSlot(slot string, done func(bool, error)) {
	s := &w.saver
	s.clearing = slot == s.slot
	w.saveThen(func(_ context.Context, stored *archive.World) error {
		return w.commitSlots(stored, &archive.Commit{At: w.now(), Clear: []string{slot}})
	}, done)
}

// Save saves the world to a slot, or with an empty name to the active one.
func (w *World) Save(ctx context.Context, slot string) error {
	_, err := ask(ctx, w, func(reply func(bool, error)) { w.runSlotOp(w.saveSlot, slot, archive.CheckSlot, reply) })
	return err
}

// Load replaces the world's state with a slot's, and reports whether it had any.
func (w *World) Load(ctx context.Context, slot string) (found bool, err error) {
	return ask(ctx, w, func(reply func(bool, error)) { w.runSlotOp(w.loadSlot, slot, archive.CheckReadableSlot, reply) })
}

// Clear deletes a slot, even the active one, and leaves the world as it is.
func (w *World) Clear(ctx context.Context, slot string) error {
	_, err := ask(ctx, w, func(reply func(bool, error)) { w.runSlotOp(w.clearSlot, slot, archive.CheckSlot, reply) })
	return err
}

// withStore may be called from any goroutine.
func (w *World) withStore(ctx context.Context, do func(context.Context, *archive.World, bool) error) error {
	outcome := make(chan error, 1)
	op := func(_ string, done func(bool, error)) {
		w.saveThen(func(_ context.Context, stored *archive.World) error {
			outcome <- do(ctx, stored, true)
			return nil
		}, done)
	}
	if _, err := ask(ctx, w, func(reply func(bool, error)) { w.runSlotOp(op, "", archive.CheckSlot, reply) }); err != nil {
		return err
	}
	return <-outcome
}
