package worldtest

import (
	"encoding/json"
	"strings"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/world/calls"
)

// Party is a [*Player], a [*World] acting as its operator, or a [World.Webhook].
type Party interface {
	// as gives the start of a command from this party.
	as() (*World, calls.Command)
}

func (p *Player) as() (*World, calls.Command) {
	return p.world, calls.Command{Caller: step.ByPlayer, User: p.user}
}

func (w *World) as() (*World, calls.Command) {
	return w, calls.Command{Caller: step.ByAdmin, Sender: "test"}
}

type webhook struct {
	world          *World
	name, delivery string
	headers        map[string]string
}

func (h webhook) as() (*World, calls.Command) {
	return h.world, calls.Command{Caller: step.ByWebhook, Sender: h.name, Key: h.delivery, Headers: h.headers}
}

// Webhook is one delivery to an inbound webhook, as a caller. As on a server, a
// repeated delivery has no effect and gets the first result.
func (w *World) Webhook(name, delivery string) Party {
	return w.WebhookWithHeaders(name, delivery, nil)
}

// WebhookWithHeaders is [World.Webhook] with values for [framework.Call.Header].
func (w *World) WebhookWithHeaders(name, delivery string, headers map[string]string) Party {
	lowered := map[string]string{}
	for header, value := range headers {
		lowered[strings.ToLower(header)] = value
	}
	return webhook{w, name, delivery, lowered}
}

// Call runs a command, such as "bank.spend", and returns its result. An error
// is a [*framework.Error].
func Call[Out any](by Party, command string, input any) (Out, error) {
	w, call := by.as()
	w.t.Helper()
	call.Name, call.Input = command, w.encode(input)
	value, err := w.await(call, w.begin)
	return decode[Out](w, value), err
}

// Run is [Call] for a command that has a constant, whose types it checks.
func Run[In, Out any](by Party, command framework.Command[In, Out], input In) (Out, error) {
	w, _ := by.as()
	w.t.Helper()
	return Call[Out](by, string(command), input)
}

// Do runs a command, and fails the test if it gives an error.
func Do(by Party, command string, input any) {
	w, _ := by.as()
	w.t.Helper()
	_, err := Call[json.RawMessage](by, command, input)
	w.must(err)
}
