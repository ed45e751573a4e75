package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world"
)

// Path is where inbound endpoints are served, each under its name.
const Path = "/v1/webhooks/"

// RepeatHeader is "true" on an answer that is the stored one of an earlier delivery.
const RepeatHeader = "Idempotent-Replayed"

// retryAfterSeconds is the advice that goes with a 503.
const retryAfterSeconds = "5"

// A reply is what the sender of a request is told.
type reply struct {
	status       int
	result       Result
	world, event string
	repeat       bool

	ID      string          `json:"id,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
	Ignored bool            `json:"ignored,omitempty"`
	*step.Error
}

func (r reply) failing(status int, result Result, err *step.Error) reply {
	r.status, r.result, r.Error = status, result, err
	return r
}

// Receive answers a request to the inbound endpoint of that name.
func (s *Service) Receive(w http.ResponseWriter, r *http.Request, name string) {
	endpoint := s.inbound(name)
	if endpoint == nil {
		s.respond(w, reply{status: http.StatusNotFound, Error: step.Errorf(step.CodeNotFound, "there is no webhook %.64q", name)})
		return
	}
	began := time.Now()
	answer := s.receive(w, r, endpoint)
	if cluster.Redirected(r.Context()) {
		return
	}
	delivery := Delivery{
		Direction: In, Endpoint: name, ID: answer.ID, World: answer.world, Result: answer.result, Status: answer.status,
		Event: answer.event, Repeat: answer.repeat, At: began, Seconds: time.Since(began).Seconds(),
	}
	if answer.Error != nil {
		delivery.Error = fmt.Sprintf("%.300s", answer.Error.Error())
	}
	s.record(delivery)
	s.respond(w, answer)
}

func (s *Service) respond(w http.ResponseWriter, answer reply) {
	if answer.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", retryAfterSeconds)
	}
	if answer.repeat {
		w.Header().Set(RepeatHeader, "true")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.status)
	if err := json.NewEncoder(w).Encode(answer); err != nil {
		s.log.Debug("could not answer a webhook", "error", err)
	}
}

func (s *Service) receive(w http.ResponseWriter, r *http.Request, endpoint *Inbound) (answer reply) {
	body, rejected := endpoint.authenticBody(w, r)
	if rejected != nil {
		return answer.failing(rejected.status, Unverified, rejected.reason)
	}
	invalid := func(err error) reply {
		return answer.failing(http.StatusBadRequest, Invalid, step.Errorf(step.CodeBadInput, "%v", err))
	}
	body, err := jsonOf(r.Header, body)
	if err != nil {
		return invalid(blameEncoding(r.Header, err))
	}
	e := envelope{endpoint, r.Header, body}
	eventType := e.eventType()
	answer.event = fmt.Sprintf("%.128s", eventType)
	if wanted, err := e.wanted(eventType); err != nil {
		return invalid(err)
	} else if !wanted {
		answer.status, answer.result, answer.Ignored = http.StatusOK, Ignored, true
		return answer
	}
	if answer.ID, err = e.id(); err != nil {
		return invalid(err)
	}
	target, err := e.target()
	if err != nil {
		return invalid(err)
	}
	answer.world = fmt.Sprintf("%s/%.64s", target.Kind, target.Name)
	command := endpoint.command(answer.ID)
	if command.Headers, err = e.passedHeaders(); err != nil {
		return invalid(err)
	}
	command.Input = body
	return s.call(r.Context(), target, answer, command)
}

// command is a delivery's command, short of its input.
func (endpoint *Inbound) command(id string) world.Command {
	return world.Command{Name: endpoint.Command, Caller: step.ByWebhook, Sender: endpoint.Name, Key: id, KeyLifetime: endpoint.Remember, Durable: true}
}

// Command names a delivery to an inbound endpoint of a kind, for [world.World.ForgetKey].
func (s *Service) Command(kind, endpoint, id string) (world.Command, error) {
	found := s.inbound(endpoint)
	if found == nil || found.Kind != kind {
		return world.Command{}, step.Errorf(step.CodeNotFound, "kind %.64s has no inbound webhook %.64q", kind, endpoint)
	}
	return found.command(id), nil
}

func (s *Service) call(ctx context.Context, target archive.WorldID, answer reply, command world.Command) reply {
	ctx, cancel := context.WithTimeout(ctx, s.options.CallTimeout)
	defer cancel()
	result, err := s.options.Call(ctx, target, command)
	if cluster.Redirect(ctx, err) {
		return answer
	}
	switch answer.repeat = err == nil && result.Repeat; {
	case err != nil:
	case result.Refused == nil:
		answer.status, answer.result, answer.Value = http.StatusOK, Stored, result.Value
		return answer
	case result.Refused.Code == step.CodeTryAgain:
		return answer.failing(http.StatusServiceUnavailable, Unavailable, result.Refused)
	default:
		// A repeat gets this same refusal, so no other code may read as an invitation to retry.
		return answer.failing(http.StatusUnprocessableEntity, Refused, result.Refused)
	}
	switch reason := refusal.Of(err).Public(); reason.Code {
	case step.CodeBadName, step.CodeBadInput:
		return answer.failing(http.StatusBadRequest, Invalid, reason)
	case step.CodeKeyConflict:
		return answer.failing(http.StatusConflict, Invalid, reason)
	default:
		// Even a damaged save or a failed plugin may be mended while the sender still retries.
		s.log.Warn("could not take a webhook", "webhook", command.Sender, "id", command.Key, "world", answer.world, "error", err)
		return answer.failing(http.StatusServiceUnavailable, Unavailable, reason)
	}
}
