package webhook

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world"
)

// Path is where inbound endpoints are served, each under its name.
const Path = "/v1/webhooks/"

const (
	maxIDBytes  = 256
	bodyTimeout = 30 * time.Second
	// retryAfterSeconds is the advice that goes with a 503.
	retryAfterSeconds = "5"

	codeTooLarge = "too_large"
)

// A reply is what the sender of a request is told.
type reply struct {
	status int
	result Result
	world  string

	ID    string          `json:"id,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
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
		At: began, Seconds: time.Since(began).Seconds(),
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
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.status)
	if err := json.NewEncoder(w).Encode(answer); err != nil {
		s.log.Debug("could not answer a webhook", "error", err)
	}
}

func (s *Service) receive(w http.ResponseWriter, r *http.Request, endpoint *Inbound) (answer reply) {
	body, err := readBody(w, r, int64(endpoint.MaxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return answer.failing(http.StatusRequestEntityTooLarge, Unverified, step.Errorf(codeTooLarge, "a body is at most %d bytes", endpoint.MaxBody))
	} else if err != nil {
		return answer.failing(http.StatusServiceUnavailable, Unverified, step.Errorf(step.CodeUnavailable, "the body did not arrive whole within %v", bodyTimeout))
	}
	if err := endpoint.Signer.Verify(r.Header, body, time.Now(), endpoint.Tolerance); err != nil {
		return answer.failing(http.StatusUnauthorized, Unverified, step.Errorf(step.CodeUnauthorized, "%v", err))
	}

	body, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), body) // it replaces what it cannot decode
	id := endpoint.Signer.Scheme.deliveryID(r.Header, body)
	if len(id) > maxIDBytes || !utf8.ValidString(id) {
		return answer.failing(http.StatusBadRequest, Invalid, step.Errorf(step.CodeBadInput, "a delivery's id is at most %d bytes of UTF-8", maxIDBytes))
	}
	answer.ID = id
	target, err := endpoint.target(body)
	if err != nil {
		return answer.failing(http.StatusBadRequest, Invalid, step.Errorf(step.CodeBadInput, "%v", err))
	}
	answer.world = fmt.Sprintf("%s/%.64s", target.Kind, target.Name)
	return s.call(r.Context(), target, answer, world.Command{
		Name: endpoint.Command, Input: body, Caller: step.ByWebhook, Sender: endpoint.Name, Key: id, Durable: true,
	})
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	// A writer with no deadlines belongs to a program that listens by itself.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
	return io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
}

func (s *Service) call(ctx context.Context, target archive.WorldID, answer reply, command world.Command) reply {
	ctx, cancel := context.WithTimeout(ctx, s.options.CallTimeout)
	defer cancel()
	result, err := s.options.Call(ctx, target, command)
	if cluster.Redirect(ctx, err) {
		return answer
	}
	if err == nil && result.Refused != nil {
		// The status ignores the plugin's code: a repeat gets this same refusal, so
		// none may read as an invitation to retry.
		return answer.failing(http.StatusUnprocessableEntity, Refused, result.Refused)
	} else if err == nil {
		answer.status, answer.result, answer.Value = http.StatusOK, Stored, result.Value
		return answer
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

// deliveryID comes only from what is signed, so that a captured request cannot
// be replayed as a new delivery.
func (s Scheme) deliveryID(header http.Header, body []byte) string {
	if s == Standard {
		return strings.TrimSpace(header.Get(standardID))
	}
	if s == Stripe {
		if id := textAt(body, "id"); id != "" {
			return id
		}
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(body))
}

func (endpoint *Inbound) target(body []byte) (archive.WorldID, error) {
	world := archive.WorldID{Kind: endpoint.Kind, Name: endpoint.World}
	if !utf8.Valid(body) {
		return world, errors.New("the body is not UTF-8")
	}
	if err := json.Unmarshal(body, new(json.RawMessage)); err != nil {
		return world, fmt.Errorf("the body is not JSON: %w", err)
	}
	if world.Name == "" {
		if world.Name = textAt(body, endpoint.WorldFrom); world.Name == "" {
			return world, fmt.Errorf("the body must name a world at %s", endpoint.WorldFrom)
		}
	}
	return world, nil
}

// textAt gives the string or number at a dotted path of JSON objects, or "".
func textAt(value json.RawMessage, path string) string {
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		if json.Unmarshal(value, &object) != nil {
			return ""
		}
		value = object[key]
	}
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	var number json.Number
	if json.Unmarshal(value, &number) == nil {
		return number.String()
	}
	return ""
}
