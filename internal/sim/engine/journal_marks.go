package engine

import (
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"

	"github.com/gameserver/gameserver/internal/step"
)

// A RowMark says that a row was written, or with a Hash of 0 deleted.
type RowMark struct {
	_     struct{} `cbor:",toarray"`
	Table int
	Key   string
	Hash  uint32
}

// An Effect is a hash of one part of one outbox.
type Effect struct {
	_      struct{} `cbor:",toarray"`
	Plugin int
	Part   Part
	// Rebuilt is whether the plugin was being built from the tables.
	Rebuilt bool
	Hash    uint32
}

// Part is a kind of thing that a plugin does, besides writing rows.
type Part uint8

// The parts.
const (
	Crashes Part = iota
	Results
	Events
	Messages
	Calls
	Shows
	Random
)

// A Mishap is something that befell a plugin's process, and that its inbox did
// not cause: replay must be told of it.
type Mishap struct {
	_      struct{} `cbor:",toarray"`
	Plugin int
	// After counts the plugin's earlier exchanges in the step.
	After int
	Kind  MishapKind
	// Detail is the new [step.Health], or the [step.Fault]'s item.
	Detail int
}

// MishapKind says what befell a plugin.
type MishapKind uint8

// The mishaps.
const (
	HealthChanged MishapKind = iota + 1
	Late
	Lost
	Died
)

// A witness notes what befalls an instance. Health can change at any moment, so
// the engine is shown it only as it was at moments that a replay can find again:
// when a step begins, and after an exchange fails.
type witness struct {
	step.Instance
	journal   *journal
	plugin    int
	health    step.Health
	exchanges int
}

func (w *witness) Health() step.Health { return w.health }

func (w *witness) Step(round uint64, in *step.Inbox) (*step.Outbox, error) {
	return w.see(w.Instance.Step(round, in))
}

func (w *witness) Resume(round uint64) (*step.Outbox, error) { return w.see(w.Instance.Resume(round)) }

func (w *witness) see(out *step.Outbox, err error) (*step.Outbox, error) {
	if err == nil {
		w.exchanges++
		return out, nil
	}
	switch fault, crashed := errors.AsType[*step.Fault](err); {
	case errors.Is(err, step.ErrLate):
		w.note(Late, 0)
	case !crashed:
		w.note(Lost, 0)
	case fault.Stack == "":
		w.note(Died, fault.Item)
	}
	// A panic, which has a stack, is the plugin's own doing and must happen again.
	if !errors.Is(err, step.ErrLate) {
		w.journal.next.Effects = append(w.journal.next.Effects, Effect{Plugin: w.plugin, Part: Crashes, Hash: 1})
	}
	w.exchanges++
	w.look()
	return out, err
}

func (w *witness) look() {
	if health := w.Instance.Health(); health != w.health {
		w.health = health
		w.note(HealthChanged, int(health))
	}
}

func (w *witness) note(kind MishapKind, detail int) {
	w.journal.next.Mishaps = append(w.journal.next.Mishaps, Mishap{Plugin: w.plugin, After: w.exchanges, Kind: kind, Detail: detail})
}

// markRow notes a write, or with nil a deletion.
func (j *journal) markRow(t *Table, key string, w *step.Write) {
	if j == nil {
		return
	}
	mark := RowMark{Table: t.index, Key: key}
	if w != nil {
		mark.Hash = j.hasher.bytes(w.Row).text(w.Owner).set(w.Grants).take()
	}
	j.next.Rows = append(j.next.Rows, mark)
}

func (j *journal) markOutbox(plugin int, in *inbox, out *step.Outbox) {
	if j == nil {
		return
	}
	h := &j.hasher
	mark := func(part Part) {
		if len(h.buffer) > 0 {
			j.next.Effects = append(j.next.Effects, Effect{Plugin: plugin, Part: part, Rebuilt: in.Reset != nil, Hash: h.take()})
		}
	}
	for i := range out.Results {
		h.result(&out.Results[i])
	}
	mark(Results)
	for _, event := range out.Events {
		h.text(event.Name).bytes(event.Data)
	}
	mark(Events)
	for _, message := range out.Messages {
		h.text(message.Name).bytes(message.Data).set(message.Users)
	}
	mark(Messages)
	for i := range out.Calls {
		h.call(&out.Calls[i])
	}
	mark(Calls)
	h.shows(out.Shows)
	mark(Shows)
	h.buffer = append(h.buffer, out.Random...)
	mark(Random)
}

// A hasher gathers values, each set apart from the next, for one hash.
type hasher struct{ buffer []byte }

// take returns the hash, which is never 0, and starts afresh.
func (h *hasher) take() uint32 {
	sum := xxhash.Sum64(h.buffer)
	h.buffer = h.buffer[:0]
	return max(uint32(sum), 1)
}

func (h *hasher) number(n uint64) *hasher {
	h.buffer = binary.AppendUvarint(h.buffer, n)
	return h
}

func (h *hasher) bytes(data []byte) *hasher {
	h.number(uint64(len(data)))
	h.buffer = append(h.buffer, data...)
	return h
}

func (h *hasher) text(text string) *hasher {
	h.number(uint64(len(text)))
	h.buffer = append(h.buffer, text...)
	return h
}

// set takes no notice of order.
func (h *hasher) set(users []string) *hasher {
	var sum uint64
	for _, user := range users {
		sum += xxhash.Sum64String(user)
	}
	return h.number(sum)
}

func (h *hasher) call(c *step.Call) {
	h.text(c.Command).bytes(c.Input).text(c.User).text(c.Request).bytes(c.Note)
}

func (h *hasher) result(r *step.Result) {
	switch {
	case r.Err != nil:
		h.number(1).text(r.Err.Code).text(r.Err.Message)
	case r.Forward != nil:
		h.number(2).call(r.Forward)
	default:
		h.number(0).bytes(r.Value)
	}
}

// shows takes no notice of order. The hasher must be empty.
func (h *hasher) shows(shows []step.Show) {
	var sum uint64
	for _, show := range shows {
		if show.Hide {
			h.number(0)
		}
		sum += uint64(h.number(uint64(show.Table) + 1).text(show.Key).text(show.User).take())
	}
	if len(shows) > 0 {
		h.number(sum)
	}
}
