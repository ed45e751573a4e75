package host

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/internal/history"
	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world"
	"github.com/gameserver/gameserver/internal/world/post"
)

// KickEverywhere makes a user leave every world that they are in.
func (h *Host) KickEverywhere(ctx context.Context, user string, reason *step.Error) error {
	for _, w := range h.presence.of(user) {
		if _, err := w.Kick(ctx, user, reason); err != nil && !errors.Is(err, refusal.ErrStopped) {
			return err
		}
	}
	return nil
}

// Delivers implements [world.Host].
func (h *Host) Delivers(group, command string) bool {
	return slices.ContainsFunc(h.options.Kinds, func(k *world.Kind) bool {
		return k.ProfileGroup == group && k.Plan().TakesMail(command)
	})
}

// Posted implements [world.Host]. It wakes whoever has new mail, a user or a world, or a new webhook to send.
func (h *Host) Posted(postings []archive.Posting) {
	var to []archive.ProfileID
	queued := false
	for _, p := range postings {
		switch user, isHistory := history.UserOf(p.Queue); {
		case p.Body == nil:
		case p.To.User != "":
			to = append(to, p.To)
		case p.Queue == post.WorldMail:
			h.courier.announce(p.Message)
		case p.Queue == post.RefusedWorldMail:
			h.metrics.countRefused(p.ID)
		case !isHistory && p.Queue != post.Alarms:
			queued = true
		case isHistory && h.options.OnHistory != nil:
			h.options.OnHistory(user)
		}
	}
	if to = slices.Compact(to); len(to) > 0 {
		go askAll(h.ctx, h.peers.mail, to)
	}
	if queued && h.options.OnOutgoing != nil {
		h.options.OnOutgoing()
	}
}

func (h *Host) notifyMailHere(_ context.Context, to []archive.ProfileID) (struct{}, error) {
	for _, id := range to {
		for _, w := range h.presence.of(id.User) {
			if w.Kind.ProfileGroup == id.Group {
				w.NotifyMail(id.User)
			}
		}
	}
	return struct{}{}, nil
}

type eviction struct {
	From archive.WorldID `json:"from"`
	User string          `json:"user"`
}

// Evict implements [world.Host].
func (h *Host) Evict(ctx context.Context, from archive.WorldID, user string) (wasThere bool, err error) {
	return h.peers.evict.AtOwner(ctx, eviction{from, user}, func(ctx context.Context, e eviction) (bool, error) {
		if err := h.options.Node.Locate(ctx, from); err != nil {
			return false, err
		}
		return h.evictHere(ctx, e)
	})
}

func (h *Host) evictHere(ctx context.Context, e eviction) (wasThere bool, err error) {
	if w := h.lookUp(e.From); w != nil {
		return w.Evict(ctx, e.User)
	}
	return false, nil
}

// DeleteProfile makes the user leave the world that holds their profile, and
// deletes the profile and its mail.
func (h *Host) DeleteProfile(ctx context.Context, id archive.ProfileID) error {
	a := h.options.Archive
	err := a.DeleteProfile(ctx, id)
	if _, held := errors.AsType[*archive.HeldError](err); held {
		var hold *archive.Hold
		if hold, _, err = world.TakeProfile(ctx, h, a, id, archive.WorldID{Kind: step.HostName, Name: "delete"}); err == nil {
			err = errors.Join(a.ReleaseProfile(ctx, hold), a.DeleteProfile(ctx, id))
		}
	}
	if err != nil {
		return err
	}
	return h.deleteTickets(ctx, post.TicketsOf(id.User), func(t post.Ticket) bool {
		kind, _, _ := strings.Cut(t.To, "/")
		return h.kinds[kind] != nil && h.kinds[kind].ProfileGroup == id.Group
	})
}

func (h *Host) deleteTickets(ctx context.Context, prefix string, unwanted func(post.Ticket) bool) error {
	page := archive.Page{Prefix: prefix, Limit: post.PageSize, Tolerant: true}
	_, err := h.options.Archive.Collection(post.Travellers).DeleteFunc(ctx, page, func(entry archive.Message) bool {
		var ticket post.Ticket
		return json.Unmarshal(entry.Body, &ticket) == nil && unwanted(ticket)
	})
	return err
}
