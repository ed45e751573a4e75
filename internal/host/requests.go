package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/wire"
)

// A responder answers one of a plugin's requests, once.
type responder func(value any, err error)

// isStored reports whether a request's effect is part of the next save.
func isStored(r engine.Request) bool {
	return r.Command == step.HostMail || r.Command == step.HostPublish || r.Command == step.HostEnd
}

// serve handles a plugin's request to the host.
func (w *World) serve(r engine.Request) {
	w.calls.requests = append(w.calls.requests, r)
	respond := func(value any, err error) { w.respond(r, value, err) }
	found := func(found bool, err error) { respond(map[string]bool{"found": found}, err) }
	done := func(_ bool, err error) { respond(struct{}{}, err) }
	slotOp := func(op slotOp, check func(string) error, reply func(bool, error)) {
		withInput(r, respond, func(in step.SlotRequest) { w.runSlotOp(op, in.Slot, check, reply) })
	}
	switch r.Command {
	case step.HostKick:
		withInput(r, respond, func(in step.KickRequest) {
			w.kick(in.User, step.Errorf(CodeKicked, "%s", cmp.Or(in.Reason, "you were removed from the world")))
			done(true, nil)
		})
	case step.HostTransfer:
		withInput(r, respond, func(in step.TransferRequest) { w.transfer(in, respond) })
	case step.HostEnd:
		w.ending, w.saver.wanted = true, true
		w.post(func() { w.beginStop(stopEnded) }, now)
		done(true, nil)
	case step.HostMail:
		withInput(r, respond, func(in step.MailRequest) { done(true, w.sendMail(r.Plugin, in)) })
	case step.HostPublish:
		withInput(r, respond, func(in step.PublishRequest) { done(true, w.publish(r.Plugin, in)) })
	case step.HostSave:
		slotOp(w.saveSlot, archive.CheckSlot, done)
	case step.HostLoad:
		slotOp(w.loadSlot, archive.CheckReadableSlot, found)
	case step.HostSwitch:
		slotOp(w.switchSlot, archive.CheckSlot, found)
	case step.HostClear:
		slotOp(w.clearSlot, archive.CheckSlot, done)
	case step.HostHas:
		slotOp(w.hasSlot, archive.CheckSlot, found)
	case step.HostSaves:
		w.describeSaves(respond)
	}
}

func withInput[In any](r engine.Request, respond responder, handle func(In)) {
	var in In
	if len(r.Input) > 0 {
		if err := json.Unmarshal(r.Input, &in); err != nil {
			respond(nil, step.Errorf(step.CodeBadInput, "%s: %v", r.Command, err))
			return
		}
	}
	handle(in)
}

func (w *World) respond(r engine.Request, value any, err error) {
	w.calls.requests = slices.DeleteFunc(w.calls.requests, func(other engine.Request) bool { return other.Origin == r.Origin })
	answer := engine.Answer{Origin: r.Origin, Ran: true}
	if err != nil {
		answer.Err = Refusal(err)
		// What may work another time is left for a repeat of the command to ask again.
		if worthRetrying(answer.Err.Code) || answer.Err.Code == CodeOutcomeUnknown {
			answer.Ran, answer.Rest = false, new(requestItem(r))
		}
	} else {
		answer.Value = mustJSON(value)
	}
	if r.Origin.Plugin == "" {
		w.answer(answer)
	} else {
		w.engine.Answer(r.Command, r.Origin, answer.Value, answer.Err)
	}
}

// mustJSON encodes one of the host's own values.
func mustJSON(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("host: %T cannot be encoded: %v", value, err))
	}
	return data
}

func (w *World) kick(user string, reason *step.Error) bool {
	st := w.seats[user]
	if st == nil || st.state >= leaving {
		return false
	}
	w.unseat(st, reason)
	return true
}

func (w *World) transfer(move step.TransferRequest, respond responder) {
	st := w.seats[move.User]
	if st == nil || !st.inEngine() {
		respond(nil, step.Errorf(step.CodeNotMember, "%q is not in this world", move.User))
		return
	}
	w.offTick(func() func() {
		ctx, cancel := context.WithTimeout(w.ctx, joinPatience)
		defer cancel()
		to, err := w.host.reserveFor(ctx, w.ID, move)
		return func() {
			// The player's own command may be what waits, so it is answered first.
			w.finishCommands()
			respond(map[string]string{"kind": to.Kind, "name": to.Name}, err)
			if err == nil && st.inEngine() {
				w.sendOn(st, to)
			}
		}
	})
}

// sendOn tells a member's clients where to go, and makes the member leave.
func (w *World) sendOn(st *seat, to archive.WorldID) {
	for _, s := range slices.Clone(st.sessions) {
		w.disconnect(s)
		if s.welcomed {
			s.sayFarewell(wire.Transfer(to.Kind, to.Name))
		} else {
			s.joined <- transferred{to}
		}
	}
	if w.stopping == "" {
		w.unseat(st, nil)
	}
}

// transferred ends a join that a plugin sent on before its welcome.
type transferred struct{ to archive.WorldID }

func (t transferred) Error() string { return "transferred to " + t.to.String() }

func (w *World) publish(plugin string, event step.PublishRequest) error {
	if err := step.CheckName(plugin, event.Name); err != nil {
		return step.Errorf(step.CodeBadInput, "%v", err)
	}
	w.emit(Event{Name: event.Name, Data: event.Data})
	return nil
}

// listSlots reads the names of the slots off the tick.
func (w *World) listSlots(then func([]string, error)) {
	w.offTick(func() func() {
		ctx, cancel := context.WithTimeout(w.ctx, w.host.options.Limits.DurableTimeout)
		defer cancel()
		slots, err := w.host.options.Archive.Slots(ctx, w.ID)
		names := make([]string, len(slots))
		for i, info := range slots {
			names[i] = info.Slot
		}
		return func() { then(names, err) }
	})
}

func (w *World) hasSlot(slot string, done func(bool, error)) {
	w.listSlots(func(slots []string, err error) {
		if err != nil {
			err = Refusal(err)
		}
		done(slices.Contains(slots, slot), err)
	})
}

// describeSaves answers even when the store does not, since that is when the
// status matters most.
func (w *World) describeSaves(respond responder) {
	w.listSlots(func(slots []string, err error) {
		status := w.saveStatus()
		if err != nil {
			status.State, status.LastError = "error", errors.Join(w.saver.lastError, err).Error()
		}
		respond(struct {
			SaveStatus
			Slots []string `json:"slots"`
		}{status, slots}, nil)
	})
}
