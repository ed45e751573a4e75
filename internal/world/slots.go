package world

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world/saves"
	"github.com/gameserver/gameserver/store"
)

// MaxSlots bounds a world's slots, and maxSlotOps the requests that wait to use one.
const (
	MaxSlots   = 1000
	maxSlotOps = 256
)

// A slotOp works on a slot, and calls done once the store has the outcome.
type slotOp func(l *loop, slot string, done func(found bool, err error))

// runSlotOp queues an operation. They run one at a time, and an empty slot is the
// active one when its turn comes. The reply outwaits the durable timeout only while a big save moves on.
func (l *loop) runSlotOp(op slotOp, slot string, check func(string) error, reply func(found bool, err error)) {
	if err := check(slot); slot != "" && err != nil {
		reply(false, step.Errorf(step.CodeBadName, "%v", err))
		return
	}
	if len(l.slotOps) >= maxSlotOps {
		reply(false, step.Errorf(step.CodeOverloaded, "%d requests wait for this world's saves", maxSlotOps))
		return
	}
	var waiter *saves.Waiter
	var await func()
	await = func() {
		pieces := l.depot.pieces.Load()
		waiter = l.saver.AwaitDeadline(l.now().Add(l.env.Limits.DurableTimeout), func(err error) {
			if l.depot.pieces.Load() != pieces && l.saver.Phase() != saves.Closed && !l.StoreFailing() {
				await()
			} else {
				reply(false, err)
			}
		})
	}
	await()
	done := func(found bool, err error) {
		if waiter.Cancel() {
			reply(found, err)
		}
		if l.slotOps = l.slotOps[1:]; len(l.slotOps) > 0 {
			l.slotOps[0]()
		}
	}
	l.slotOps = append(l.slotOps, func() {
		switch {
		case l.Phase() != Running:
			done(false, errNeverBegan)
		case slot == "":
			op(l, l.saver.Active(), done)
		default:
			op(l, slot, done)
		}
	})
	if len(l.slotOps) == 1 {
		l.slotOps[0]()
	}
}

// onSlot is the handler of a plugin's request for a slot. Its result tells whether
// the slot was found if tellsFound is set.
func onSlot(op slotOp, check func(string) error, tellsFound bool) func(*request) {
	return withInput(func(r *request, in step.SlotRequest) {
		r.wait()
		r.loop.runSlotOp(op, in.Slot, check, func(found bool, err error) {
			if tellsFound {
				r.respond(map[string]bool{"found": found}, err)
			} else {
				r.respond(struct{}{}, err)
			}
		})
	})
}

func askSlot(ctx context.Context, w *World, op slotOp, slot string, check func(string) error) (found bool, err error) {
	return ask(ctx, w, func(l *loop, reply func(bool, error)) { l.runSlotOp(op, slot, check, reply) })
}

// Save saves the world to a slot, or with an empty name to the active one.
func (w *World) Save(ctx context.Context, slot string) error {
	_, err := askSlot(ctx, w, saveSlot, slot, archive.CheckSlot)
	return err
}

// Load replaces the world's state with a slot's, and reports whether it had any.
func (w *World) Load(ctx context.Context, slot string) (found bool, err error) {
	return askSlot(ctx, w, loadSlot, slot, archive.CheckReadableSlot)
}

// Clear deletes a slot, even the active one, and leaves the world as it is.
func (w *World) Clear(ctx context.Context, slot string) error {
	inTheWay, err := look(ctx, w, func(l *loop) (bool, error) {
		active := slot == l.saver.Active() || slot == w.depot.stored.Load().ActiveSlot()
		return w.StoreFailing() && errors.Is(w.depot.lastError(), store.ErrFull) && !active && archive.CheckSlot(slot) == nil, nil
	})
	if inTheWay {
		err = w.depot.stored.Load().FreeSlot(ctx, slot)
	}
	if err == nil {
		_, err = askSlot(ctx, w, clearSlot, slot, archive.CheckSlot)
	}
	return err
}

// WithStore saves all of the world and its profiles, and calls do as the only writer of its saves. do
// must leave the active slot alone.
func (w *World) WithStore(ctx context.Context, do func(context.Context, *archive.World) error) error {
	outcome := make(chan error, 1)
	_, err := askSlot(ctx, w, func(l *loop, _ string, done func(bool, error)) {
		l.roster.ReplaceProfiles()
		if l.saver.TouchAll(); !l.saver.Emptied() {
			l.saver.Replace()
		}
		saveThen(l, done, func() error {
			outcome <- do(archive.WithProgress(ctx, l.depot.advance), l.depot.stored.Load())
			return nil
		})
	}, "", archive.CheckSlot)
	if err != nil {
		return err
	}
	return <-outcome
}

// saveThen saves, and if chore is given runs it off the tick before any other write.
func saveThen(l *loop, done func(bool, error), chore func() error) {
	afterSave(l, func(err error) {
		if err != nil || chore == nil {
			done(false, err)
			return
		}
		l.saver.Lend()
		l.tasks.offTick(func() func() {
			err := chore()
			return func() {
				l.saver.Return()
				done(false, err)
			}
		})
	})
}

func errNoWorldSaves() error {
	return step.Errorf(step.CodeNotSaved, "this kind's save scope leaves the world out")
}

// saveSlot saves to the active slot and has the store's copy copied, so that a
// named save costs the tick no more than any other.
func saveSlot(l *loop, slot string, done func(bool, error)) {
	active := l.saver.Active()
	switch l.saver.Refill(); {
	case slot == active:
		saveThen(l, done, nil)
	case l.engine.Plan.Save.SkipWorld:
		done(false, errNoWorldSaves())
	default:
		l.saver.Touch(slot)
		saveThen(l, done, func() error { return l.depot.copySlot(active, slot) })
	}
}

func clearSlot(l *loop, slot string, done func(bool, error)) {
	l.saver.Clear(slot)
	saveThen(l, done, nil)
}

func hasSlot(l *loop, slot string, done func(bool, error)) {
	l.tasks.offTick(func() func() {
		slots, err := l.depot.listSlots()
		return func() { done(slices.Contains(slots, slot), err) }
	})
}

// SaveStatus describes a world's saves. Its JSON is that of framework.SaveStatus.
type SaveStatus struct {
	Slot      string    `json:"slot"`
	State     string    `json:"state"`
	Unsaved   bool      `json:"unsaved"`
	SavedAt   time.Time `json:"saved_at,omitzero"`
	LastError string    `json:"last_error,omitempty"`
}

func saveStatus(l *loop) SaveStatus {
	status := SaveStatus{Slot: l.saver.Active(), State: "idle", Unsaved: l.saver.Behind() || l.unsaved()}
	switch status.SavedAt, _ = l.saver.Times(); {
	case l.StoreFailing():
		status.State = "error"
	case l.saver.Phase() != saves.Idle:
		status.State = "saving"
	case !status.SavedAt.IsZero():
		status.State = "saved"
	}
	if err := l.depot.lastError(); err != nil {
		status.LastError = err.Error()
	}
	return status
}

// describeSaves answers even when the store does not, since that is when the
// status matters most.
func describeSaves(r *request) {
	l := r.loop
	r.wait()
	l.tasks.offTick(func() func() {
		slots, err := l.depot.listSlots()
		return func() {
			status := saveStatus(l)
			if err != nil {
				status.State, status.LastError = "error", errors.Join(l.depot.lastError(), err).Error()
			}
			if r.ToPlayer && status.LastError != "" { // It may name the store.
				status.LastError = refusal.Of(errors.New(status.LastError)).Message
			}
			r.respond(struct {
				SaveStatus
				Slots []string `json:"slots"`
			}{status, slots}, nil)
		}
	})
}
