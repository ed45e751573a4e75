package host

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// peers is what the hosts of a cluster ask of each other.
type peers struct {
	*cluster.Node
	host         *Host
	offer        cluster.Op[booking, int]
	book, create cluster.Op[booking, archive.WorldID]
	evict        cluster.Op[eviction, bool]
	list         cluster.Op[struct{}, []Listing]
	mail         cluster.Op[[]archive.ProfileID, struct{}]
	adopt        cluster.Op[handover, struct{}]
}

func newPeers(h *Host) *peers {
	n := h.options.Cluster
	p := &peers{Node: n, host: h}
	p.offer = newOp(n, "offer", h.offerHere)
	p.book = newOp(n, "book", h.bookHere)
	p.create = newOp(n, "create", p.createFor)
	p.evict = newOp(n, "evict", h.evictHere)
	p.adopt = newOp(n, "adopt", h.adoptWorld)
	p.list = newOp(n, "list", func(context.Context, struct{}) ([]Listing, error) { return h.listingsHere(), nil })
	p.mail = newOp(n, "mail", func(_ context.Context, to []archive.ProfileID) (struct{}, error) {
		for _, id := range to {
			h.announceMailHere(id)
		}
		return struct{}{}, nil
	})
	return p
}

// newOp makes an operation whose errors are fit for players to see.
func newOp[In, Out any](n *cluster.Node, name string, handle func(context.Context, In) (Out, error)) cluster.Op[In, Out] {
	return cluster.NewOp(n, name, func(ctx context.Context, in In) (Out, error) {
		out, err := handle(ctx, in)
		if err != nil && !isElsewhere(err) {
			err = Refusal(err)
		}
		return out, err
	})
}

// askTimeout bounds a question to every node, one of which may be frozen.
const askTimeout = time.Second

func askAll[In, Out any](ctx context.Context, op cluster.Op[In, Out], in In) []cluster.Reply[Out] {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	return op.All(ctx, in)
}

// Load counts the worlds that this node has and their members.
func (h *Host) Load() (worlds, players int) {
	for _, w := range h.allWorlds() {
		if listing, _ := w.Listing(); w.running.Load() || w.claimed.Load() {
			worlds, players = worlds+1, players+listing.Players
		}
	}
	return worlds, players
}

// Self describes this server to operators.
func (h *Host) Self() cluster.Peer {
	if h.peers != nil {
		return h.peers.Self()
	}
	self := cluster.Peer{ID: "self", Address: h.nodeName(), StartedAt: h.origin, Draining: h.Draining()}
	self.Worlds, self.Players = h.Load()
	return self
}

func (h *Host) nodeName() string {
	if h.peers != nil {
		return h.peers.Address()
	}
	return h.options.Node
}

// Listings returns the public worlds of every node that answers, by kind and name.
func (h *Host) Listings(ctx context.Context) (listings []Listing) {
	if h.peers == nil {
		return h.listingsHere()
	}
	for _, reply := range askAll(ctx, h.peers.list, struct{}{}) {
		listings = append(listings, reply.Value...)
	}
	slices.SortFunc(listings, func(a, b Listing) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return listings
}

func (h *Host) listingsHere() (listings []Listing) {
	for _, w := range h.Worlds() {
		if listing, public := w.Listing(); public {
			listings = append(listings, listing)
		}
	}
	return listings
}

// A handover is a world that a draining node has saved and released.
type handover struct {
	World archive.WorldID `json:"world"`
	// Params matter only if the kind saves no worlds.
	Params json.RawMessage `json:"params,omitempty"`
	Paused bool            `json:"paused,omitempty"`
}

// handOver starts the world on another node. If that fails, the next request for it will.
func (w *World) handOver() {
	p := w.host.peers
	if p == nil || w.stopping != stopServer {
		return
	}
	ctx, cancel := context.WithTimeout(w.host.ctx, askTimeout)
	defer cancel()
	// The lightest may have stopped since it was last heard of.
	for _, heir := range append([]cluster.Peer{p.Place(p.Lightest())}, p.Nodes()...) {
		if heir.Draining {
			continue
		}
		_, err := p.adopt.Call(ctx, heir, handover{w.ID, w.engine.Params(), w.paused})
		if !isPeerTrouble(err) {
			return
		}
		w.log.Warn("could not hand the world over", "node", heir.Address, "error", err)
	}
}

func (h *Host) adoptWorld(ctx context.Context, world handover) (struct{}, error) {
	return struct{}{}, h.Use(ctx, world.World, Start{Params: world.Params, paused: world.Paused}, func(w *World) error {
		if world.Paused {
			return w.SetPaused(ctx, true)
		}
		return nil
	})
}
