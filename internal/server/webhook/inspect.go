package webhook

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// Direction is [In] or [Out].
type Direction string

const (
	In  Direction = "in"
	Out Direction = "out"
)

// Result is how a request or an attempt ended.
type Result string

// The results of inbound requests.
const (
	Stored      Result = "stored"      // also for a duplicate
	Ignored     Result = "ignored"     // of a type that the endpoint does not list
	Refused     Result = "refused"     // by the plugin
	Invalid     Result = "invalid"     // signed, but unusable
	Unverified  Result = "unverified"  // badly signed, stale, too large or cut short
	Unavailable Result = "unavailable" // worth sending again
)

// The results of outbound attempts.
const (
	Delivered Result = "delivered"
	Retrying  Result = "retrying"
	Failed    Result = "failed"
	// Queued stands for a message that has had no attempt.
	Queued Result = "queued"
)

func (d Direction) results() []Result {
	if d == In {
		return []Result{Stored, Ignored, Refused, Invalid, Unverified, Unavailable}
	}
	return []Result{Delivered, Retrying, Failed}
}

// Delivery describes an inbound request, or an outbound message as of its last attempt.
type Delivery struct {
	Direction Direction       `json:"direction" enum:"in,out"`
	Endpoint  string          `json:"endpoint"`
	ID        string          `json:"id,omitempty"`
	At        time.Time       `json:"at"`
	Result    Result          `json:"result" enum:"stored,ignored,refused,invalid,unverified,unavailable,queued,delivered,retrying,failed"`
	Status    int             `json:"status,omitempty" doc:"The HTTP status, if there was an answer"`
	Error     string          `json:"error,omitempty"`
	Seconds   float64         `json:"seconds,omitempty"`
	World     string          `json:"world,omitempty" doc:"kind/name"`
	Event     string          `json:"event,omitempty"`
	Repeat    bool            `json:"repeat,omitempty" doc:"The id was known, so nothing ran"`
	Attempts  int             `json:"attempts,omitempty"`
	Due       time.Time       `json:"due,omitzero" required:"false" doc:"When the next attempt is"`
	Body      json.RawMessage `json:"body,omitempty" doc:"Only for pending and failed messages"`
}

func (m message) describe(endpoint string, result Result, due time.Time) Delivery {
	return Delivery{
		Direction: Out, Endpoint: endpoint, ID: m.ID, At: cmp.Or(m.Tried, m.Queued), Result: result,
		Status: m.Status, Error: m.Error, World: m.World, Event: m.Event, Attempts: m.Attempts, Due: due,
	}
}

// Endpoints describes the configured endpoints, without their URLs and secrets.
type Endpoints struct {
	Inbound  []InboundStatus  `json:"inbound" nullable:"false"`
	Outbound []OutboundStatus `json:"outbound" nullable:"false"`
}

type InboundStatus struct {
	Name      string           `json:"name"`
	Scheme    Scheme           `json:"scheme"`
	Kind      string           `json:"kind"`
	World     string           `json:"world,omitempty"`
	WorldFrom string           `json:"world_from,omitempty"`
	Command   string           `json:"command"`
	Totals    map[Result]int64 `json:"totals" doc:"Requests so far, by result"`
}

type OutboundStatus struct {
	Name     string           `json:"name"`
	Events   []string         `json:"events"`
	Pending  int              `json:"pending" doc:"Messages that wait, counted up to 1000"`
	Failed   int              `json:"failed" doc:"Messages that can be resent, counted up to 1000"`
	Totals   map[Result]int64 `json:"totals" doc:"Attempts so far, by result"`
	Disabled time.Time        `json:"disabled,omitzero" required:"false" doc:"When it answered 410, if it has not been enabled since"`
}

// maxCounted bounds the cost of a count, which has to read what it counts.
const maxCounted = 1000

// Endpoints lists the endpoints in the order given.
func (s *Service) Endpoints(ctx context.Context) (Endpoints, error) {
	all := Endpoints{[]InboundStatus{}, []OutboundStatus{}}
	for _, e := range s.options.Inbound {
		totals, err := s.totals(ctx, In, e.Name)
		if err != nil {
			return all, err
		}
		all.Inbound = append(all.Inbound, InboundStatus{e.Name, e.Signer.Scheme, e.Kind, e.World, e.WorldFrom, e.Command, totals})
	}
	for _, q := range s.queues {
		totals, err := s.totals(ctx, Out, q.Name)
		pending, pendingErr := q.pending.List(ctx, archive.Page{Limit: maxCounted})
		failed, failedErr := q.failed.List(ctx, archive.Page{Limit: maxCounted})
		disabled, disabledErr := q.disabledSince(ctx)
		if err := cmp.Or(err, pendingErr, failedErr, disabledErr); err != nil {
			return all, err
		}
		all.Outbound = append(all.Outbound, OutboundStatus{q.Name, q.Events, len(pending), len(failed), totals, disabled})
	}
	return all, nil
}

func (s *Service) totals(ctx context.Context, direction Direction, endpoint string) (map[Result]int64, error) {
	h, err := s.journal.Get(ctx, journalKey(direction, endpoint))
	totals := map[Result]int64{}
	for _, result := range direction.results() {
		totals[result] = h.Totals[result]
	}
	return totals, err
}

// Recent lists up to limit of the latest results, newest first. An empty
// direction or endpoint stands for all.
func (s *Service) Recent(ctx context.Context, direction Direction, endpoint string, limit int) ([]Delivery, error) {
	var chosen []Delivery
	for _, e := range s.options.Inbound {
		chosen = append(chosen, Delivery{Direction: In, Endpoint: e.Name})
	}
	for _, q := range s.queues {
		chosen = append(chosen, Delivery{Direction: Out, Endpoint: q.Name})
	}
	chosen = slices.DeleteFunc(chosen, func(d Delivery) bool {
		return direction != "" && d.Direction != direction || endpoint != "" && d.Endpoint != endpoint
	})
	if endpoint != "" && len(chosen) == 0 {
		return nil, step.Errorf(step.CodeNotFound, "there is no webhook %.64q", endpoint)
	}
	recent := []Delivery{}
	for _, source := range chosen {
		h, err := s.journal.Get(ctx, journalKey(source.Direction, source.Endpoint))
		if err != nil {
			return nil, err
		}
		recent = append(recent, h.deliveries()...)
	}
	slices.SortStableFunc(recent, func(a, b Delivery) int { return a.At.Compare(b.At) })
	recent = lastOf(recent, limit)
	slices.Reverse(recent)
	return recent, nil
}

// DeliveryPage is part of a list. Next, unless empty, is where the rest starts.
type DeliveryPage struct {
	Deliveries []Delivery `json:"deliveries" nullable:"false"`
	Next       string     `json:"next,omitempty" doc:"Pass it as after for the next page"`
}

// Pending lists an outbound endpoint's waiting messages, soonest first.
func (s *Service) Pending(ctx context.Context, endpoint, after string, limit int) (DeliveryPage, error) {
	q, err := s.queue(endpoint)
	if err != nil {
		return DeliveryPage{}, err
	}
	return list(ctx, q.pending, archive.Page{After: after, Limit: limit}, func(key string, m message) Delivery {
		if m.Attempts == 0 {
			return m.describe(endpoint, Queued, dueAt(key))
		}
		return m.describe(endpoint, Retrying, dueAt(key))
	})
}

// Failures lists the messages that were given up, newest event first.
func (s *Service) Failures(ctx context.Context, endpoint, after string, limit int) (DeliveryPage, error) {
	q, err := s.queue(endpoint)
	if err != nil {
		return DeliveryPage{}, err
	}
	return list(ctx, q.failed, archive.Page{After: after, Limit: limit, Reverse: true}, func(_ string, m message) Delivery {
		return m.describe(endpoint, Failed, time.Time{})
	})
}

func list(ctx context.Context, from *archive.Collection, page archive.Page, describe func(key string, m message) Delivery) (DeliveryPage, error) {
	limit := page.Limit
	page.Limit++
	found, err := from.List(ctx, page)
	if err != nil {
		return DeliveryPage{}, err
	}
	result := DeliveryPage{Deliveries: []Delivery{}}
	if len(found) > limit {
		found, result.Next = found[:limit], found[limit-1].ID
	}
	for _, stored := range found {
		var m message
		if err := json.Unmarshal(stored.Body, &m); err != nil {
			return DeliveryPage{}, fmt.Errorf("decode webhook %s: %w", stored.ID, err)
		}
		d := describe(stored.ID, m)
		d.Body = m.Body
		result.Deliveries = append(result.Deliveries, d)
	}
	return result, nil
}

func (s *Service) queue(endpoint string) (*queue, error) {
	for _, q := range s.queues {
		if q.Name == endpoint {
			return q, nil
		}
	}
	return nil, step.Errorf(step.CodeNotFound, "there is no outbound webhook %.64q", endpoint)
}
