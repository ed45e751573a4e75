package framework

import (
	"slices"

	"github.com/gameserver/gameserver/internal/step"
)

// Event is the name of an event with the type of its data, which travels as JSON:
//
//	const Robbed framework.Event[Robbery] = "bank.robbed"
//
// Only the plugin that it is named after can send it. A name with no dot is
// taken to be the plugin's own.
type Event[T any] string

// On declares, in Setup, a hook for the event as plugins emit it.
func (e Event[T]) On(w *World, hook func(data T)) {
	name, declared := w.guest().Qualify(string(e)), w.guest().Declare()
	if !slices.Contains(declared.Subscribes, name) {
		declared.Subscribes = append(declared.Subscribes, name)
	}
	w.onNamed(step.Notify, name, func(item *step.Item) {
		var data T
		if err := decodeLoosely(name, item.Data, &data); err != nil {
			w.Logger().Error("dropped an event that does not fit its hook", "error", err)
			return
		}
		hook(data)
	})
}

// Emit sends the event to plugins: those later in the config hear it in this
// tick, the others in the next. With no listener it costs next to nothing.
func (e Event[T]) Emit(w *World, data T) {
	name, out := w.guest().Qualify(string(e)), w.guest().Outbox()
	if w.guest().Heard(name) {
		out.Events = append(out.Events, step.Event{Name: name, Data: encode(name, data)})
	}
}

// Broadcast sends the event to every connected player, after this tick's state.
func (e Event[T]) Broadcast(w *World, data T) { e.message(w, data, nil) }

// Send sends the event to the named players, if they are connected.
func (e Event[T]) Send(w *World, data T, users ...string) {
	if len(users) > 0 {
		e.message(w, data, slices.Clone(users))
	}
}

func (e Event[T]) message(w *World, data T, users []string) {
	name, out := w.guest().Qualify(string(e)), w.guest().Outbox()
	out.Messages = append(out.Messages, step.Message{Name: name, Data: encode(name, data), Users: users})
}

// Publish sends the event to the outbound webhooks that list it, once this
// step's state is stored.
func (e Event[T]) Publish(w *World, data T) {
	name := w.guest().Qualify(string(e))
	w.request(step.HostPublish, step.PublishRequest{Name: name, Data: encode(name, data)})
}
