package host

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// A booking asks for a seat. Nodes send it to each other.
type booking struct {
	Kind string `json:"kind"`
	// Name is empty for any world with room.
	Name string `json:"name,omitempty"`
	User string `json:"user"`
	// From and Data are set by a transfer; without them it is a player's match.
	From   string          `json:"from,omitempty"`
	Data   json.RawMessage `json:"data,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	// Create lets a world be created if none has room.
	Create bool `json:"create,omitempty"`
}

func (b booking) reservation() reservation { return reservation{from: b.From, data: b.Data} }

// Match reserves the user a seat in a world of the kind, and creates one with
// the parameters if none has room.
func (h *Host) Match(ctx context.Context, kind, user string, params json.RawMessage) (archive.WorldID, error) {
	return h.book(ctx, booking{Kind: kind, User: user, Params: params})
}

// reserveFor finds or starts the world that a member is transferred to.
func (h *Host) reserveFor(ctx context.Context, from archive.WorldID, move step.TransferRequest) (archive.WorldID, error) {
	if move.Kind == from.Kind && move.Name == from.Name {
		return from, step.Errorf(step.CodeBadInput, "the player is in world %s already", from)
	}
	return h.book(ctx, booking{Kind: move.Kind, Name: move.Name, User: move.User, From: from.String(), Data: move.Data, Params: move.Params})
}

func (h *Host) book(ctx context.Context, b booking) (id archive.WorldID, err error) {
	if _, err = h.Kind(b.Kind); err == nil {
		err = checkParams(b.Params)
	}
	switch {
	case err != nil:
		return id, err
	case h.Draining():
		return id, errDraining()
	case h.peers == nil:
		b.Create = true
		return h.bookHere(ctx, b)
	case b.Name == "":
		return h.peers.match(ctx, b)
	}
	err = cluster.Follow(ctx, func(ctx context.Context) (err error) {
		id, err = h.bookHere(ctx, b)
		return err
	}, func(ctx context.Context, owner cluster.Peer) (err error) {
		id, err = h.peers.book.Call(ctx, owner, b)
		return err
	})
	return id, err
}

// bookHere reserves a seat on this node.
func (h *Host) bookHere(ctx context.Context, b booking) (archive.WorldID, error) {
	if b.Name != "" {
		id := archive.WorldID{Kind: b.Kind, Name: b.Name}
		return id, h.Use(ctx, id, Start{Params: b.Params}, func(w *World) error { return w.reserve(b) })
	}
	k, err := h.Kind(b.Kind)
	if err != nil {
		return archive.WorldID{}, err
	}
	w, err := h.reserveAny(k, b)
	if err != nil {
		return archive.WorldID{}, err
	}
	return w.ID, w.awaitStart(ctx)
}

// reserve may be called from any goroutine.
func (w *World) reserve(b booking) error {
	if w.lobby.reserve(b.User, b.reservation(), w.now()) {
		return nil
	}
	var err error = w.errFull()
	w.lobby.update(func() {
		if !w.lobby.matchable {
			err = ErrStopped
		}
	})
	return err
}

func (h *Host) reserveAny(k *Kind, b booking) (*World, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.draining {
		return nil, errDraining()
	}
	for now := h.clock.Now(); ; {
		best, _ := k.bestWorld(b, now)
		if best == nil && (!b.Create || b.From == "" && k.AdminCreates) {
			return nil, step.Errorf(CodeWorldFull, "no world of kind %s has room, and players may not create one", k.Name)
		}
		if best == nil {
			var err error
			if best, err = h.findOrStart(k, strings.ToLower(rand.Text()[:12]), Start{Params: b.Params}); err != nil {
				return nil, err
			}
			best.lobby.update(func() { best.lobby.matchable = true })
		}
		// A direct join may have taken the last seat since.
		if best.lobby.reserve(b.User, b.reservation(), now) {
			return best, nil
		}
	}
}

// bestWorld is called with the host's lock held.
func (k *Kind) bestWorld(b booking, now time.Time) (best *World, bestAppeal int) {
	bestAppeal = -1
	for _, w := range k.worlds {
		appeal := w.lobby.appeal(b.User, now)
		if (appeal > bestAppeal || appeal == bestAppeal && best != nil && w.ID.Name < best.ID.Name) && w.ID.String() != b.From {
			best, bestAppeal = w, appeal
		}
	}
	return best, bestAppeal
}

// offerHere is the appeal of this node's best world.
func (h *Host) offerHere(_ context.Context, b booking) (int, error) {
	k, err := h.Kind(b.Kind)
	if err != nil {
		return -1, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	_, appeal := k.bestWorld(b, h.clock.Now())
	return appeal, nil
}

// match books a seat on any node. Only a world's own node gives out its seats,
// so none is overfilled. One node creates all worlds, so that players who come
// together through different nodes end up together.
func (p *peers) match(ctx context.Context, b booking) (archive.WorldID, error) {
	if id, found := p.matchExisting(ctx, b); found {
		return id, nil
	}
	id, err := p.create.Call(ctx, p.Eldest(), b)
	if isPeerTrouble(err) {
		return p.createFor(ctx, b)
	}
	return id, err
}

func (p *peers) matchExisting(ctx context.Context, b booking) (id archive.WorldID, found bool) {
	// Each miss means that someone else got a seat, so a few tries are enough
	// before queueing behind the node that creates.
	for range 4 {
		var best *cluster.Reply[int]
		for _, offer := range askAll(ctx, p.offer, b) {
			if offer.Err == nil && offer.Value >= 0 && (best == nil || offer.Value > best.Value) {
				best = &offer
			}
		}
		if best == nil {
			break
		}
		if id, err := p.book.Call(ctx, best.Node, b); err == nil {
			return id, true
		}
	}
	return id, false
}

func (p *peers) createFor(ctx context.Context, b booking) (archive.WorldID, error) {
	k, err := p.host.Kind(b.Kind)
	if err != nil {
		return archive.WorldID{}, err
	}
	k.creating.Lock()
	defer k.creating.Unlock()
	if id, found := p.matchExisting(ctx, b); found {
		return id, nil
	}
	b.Create = true
	id, err := p.book.Call(ctx, p.Place(p.Lightest()), b)
	if isPeerTrouble(err) {
		return p.host.bookHere(ctx, b)
	}
	return id, err
}

// isPeerTrouble reports whether another node might have done better.
func isPeerTrouble(err error) bool {
	refusal, refused := errors.AsType[*step.Error](err)
	return err != nil && (!refused || refusal.Code == CodeUnavailable)
}
