package client

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/gameserver/gameserver/internal/wire"
)

// Match is where a seat is kept for the player.
type Match struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Team counts from 0.
	Team int `json:"team"`
}

// Follow is [World.AwaitMatch], and returns the match's world ready for [World.Join].
// Once that has succeeded a party is told, and the next wait is for its next match.
func (c *Client) Follow(ctx context.Context, from *World) (*World, error) {
	match, err := from.AwaitMatch(ctx)
	if err != nil {
		return nil, err
	}
	next := c.World(match.Kind, match.Name)
	next.afterJoin = func() { from.tellParty(match) }
	return next, nil
}

// An outing is a party's match. The end of its trip tells apart two trips to one world.
type outing struct {
	match Match
	until int64
}

// tellParty has a party take the match off the player's row, and waits skip it meanwhile.
func (w *World) tellParty(match Match) {
	w.mu.Lock()
	trip := w.readTicketRow("party.trips", "latest")
	if trip == nil {
		w.mu.Unlock()
		return
	}
	w.followed = outing{match, trip.Until}
	w.mu.Unlock()
	input, _ := marshal(match)
	// If it fails, the row loses the match when the seat lapses.
	_, _, _ = w.startCall(wire.ClientFrame{Type: wire.Command, Name: "party.followed", Input: input}, nil)
}

// AwaitMatch waits, across reconnects, until a queue that the player has entered
// or their party has a seat for them, which may be so already. It leaves the
// ticket and this world as they are.
//
// If the ticket ends first, the [*Error] has the code "cancelled", "expired",
// "declined" or "refused". A party's ticket that ended before the call does not count.
func (w *World) AwaitMatch(ctx context.Context) (Match, error) {
	var watch ticketWatch
	for {
		match, changed, err := w.lookForMatch(&watch)
		if match != nil {
			return *match, nil
		} else if err == nil {
			select {
			case <-changed:
				continue
			case <-w.life.Done():
				err = w.Err()
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		return Match{}, fmt.Errorf("waiting for a match: %w", err)
	}
}

func (w *World) lookForMatch(watch *ticketWatch) (_ *Match, changed <-chan struct{}, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.Err(); err != nil {
		return nil, nil, err
	} else if !isClosed(w.joined) {
		return nil, nil, errNotJoined
	}
	member, trip := w.readTicketRow("party.members", w.status.User), w.readTicketRow("party.trips", "latest")
	if member != nil && member.Match != nil && trip != nil && w.followed == (outing{*member.Match, trip.Until}) {
		member.Match = nil
	}
	match, err := watch.judge(w.readTicketRow("matchmaker.tickets", w.status.User), member, trip)
	if match == nil && err == nil && w.changed == nil {
		w.changed = make(chan struct{})
		w.callbacks.changed.Broadcast() // See awaitCallbacks.
	}
	return match, w.changed, err
}

func (w *World) readTicketRow(table, key string) (row *ticketRow) {
	_ = json.Unmarshal(w.mirror.Row(table, key), &row) // With no row it stays nil.
	return row
}

// ticketRow has what a wait reads of a ticket, a party's member and a party's trip.
type ticketRow struct {
	Match *Match `json:"match"`
	State string `json:"state"`
	Until int64  `json:"until"`
}

// A ticketWatch is one wait for a match.
type ticketWatch struct {
	begun bool
	// trip is the party's, as last seen.
	trip ticketRow
}

// judge gives neither a match nor an error while the wait goes on. Any row may be nil.
func (t *ticketWatch) judge(ticket, member, trip *ticketRow) (*Match, error) {
	before, begun := t.trip, t.begun
	if t.begun = true; trip != nil {
		t.trip = *trip
	}
	switch {
	case member != nil && member.Match != nil:
		return member.Match, nil
	case member != nil && (!begun || t.trip == before):
		return nil, nil
	case member != nil:
		return nil, ticketEnd(t.trip.State)
	case ticket == nil:
		return nil, &Error{Code: "cancelled", Message: "the player has no ticket here: it was cancelled, or never entered"}
	case ticket.Match == nil && ticket.State == "matched":
		return nil, &Error{Code: "already_matched", Message: "the player has already gone to this ticket's match"}
	default:
		return ticket.Match, ticketEnd(ticket.State)
	}
}

// ticketEnd is nil unless the state is that of a ticket that ended with no match.
func ticketEnd(state string) error {
	message := map[string]string{
		"cancelled": "the ticket was cancelled",
		"expired":   "no match was found in time",
		"declined":  "the match on offer was not accepted",
		"refused":   "the queue or the world would not take the party",
	}[state]
	if message == "" {
		return nil
	}
	return &Error{Code: state, Message: message}
}
