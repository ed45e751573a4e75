package world

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world/calls"
	"github.com/gameserver/gameserver/internal/world/post"
)

// A profile is held, and ready for an engine of the plan that it was read for.
type profile struct {
	hold *archive.Hold
	rows []engine.Record
	keys *calls.Ledger
	// mail is the first page of the user's.
	mail []post.Entry
	// first is set if the store had nothing of it.
	first bool
}

func (d *depot) profileID(user string) archive.ProfileID {
	return archive.ProfileID{Group: d.kind.ProfileGroup, User: user}
}

// TakeProfile makes whichever world has a profile give it up, and holds it for another.
func TakeProfile(ctx context.Context, h Host, a *archive.Archive, id archive.ProfileID, by archive.WorldID) (*archive.Hold, []archive.Row, error) {
	hold, rows, err := a.HoldProfile(ctx, id, by, false)
	for {
		held, ok := errors.AsType[*archive.HeldError](err)
		if !ok && err != nil {
			return nil, nil, refusal.ToLoad("profile "+id.String(), err)
		} else if !ok {
			return hold, rows, nil
		}
		var wasThere bool
		if wasThere, err = h.Evict(ctx, held.By, id.User); err != nil {
			return nil, nil, fmt.Errorf("wait for world %s to release profile %s: %w", held.By, id, err)
		}
		if wasThere {
			hold, rows, err = a.HoldProfile(ctx, id, by, false)
		} else {
			// The holder died with it, and its last save is consistent with the profile's.
			hold, rows, err = a.TakeOver(ctx, held, by)
		}
	}
}

// takeProfile takes a joiner's profile from wherever it is.
func (d *depot) takeProfile(ctx context.Context, user string, plan *engine.Plan) (*profile, error) {
	hold, rows, err := d.holdNewest(ctx, func() (*archive.Hold, []archive.Row, error) {
		return TakeProfile(ctx, d.env.Host, d.leased.Load(), d.profileID(user), d.id)
	})
	if err != nil {
		return nil, err
	}
	p, err := d.unpack(ctx, hold, rows, plan)
	if err != nil {
		return nil, err
	}
	if p.mail, err = d.readMail(ctx, user, ""); err != nil {
		d.releaseProfile(p)
		return nil, refusal.ToLoad("profile "+hold.Profile().String(), err)
	}
	return p, nil
}

// unpack releases the hold if it fails.
func (d *depot) unpack(ctx context.Context, hold *archive.Hold, rows []archive.Row, plan *engine.Plan) (p *profile, err error) {
	p = &profile{hold: hold, first: !hold.Stored()}
	if p.keys, rows, err = calls.LoadLedger(rows, true, d.env.Archive.SafeTime(d.env.Clock.Now())); err == nil {
		p.rows, err = plan.Restore(ctx, rows, (*engine.Table).InProfile)
	}
	if err != nil {
		d.releaseProfile(p)
		return nil, d.restoreError(ctx, "profile "+hold.Profile().String(), err)
	}
	return p, nil
}

// releaseProfile frees profiles that were not changed, and passes over nil. If
// that fails, the next join finds that nobody is using them.
func (d *depot) releaseProfile(profiles ...*profile) {
	ctx, cancel := context.WithTimeout(d.outer, d.env.Limits.DurableTimeout)
	defer cancel()
	for _, p := range profiles {
		if p == nil {
			continue
		}
		if err := d.env.Archive.ReleaseProfile(ctx, p.hold); err != nil {
			d.log.Warn("could not release a profile", "profile", p.hold.Profile().String(), "error", err)
		}
	}
}

// maxRetakes is how many profiles a starting world asks the store for at once.
const maxRetakes = 16

// retakeProfiles holds the profiles of the users in a save, except those who
// have gone on to another world or whose profile cannot be loaded.
func (d *depot) retakeProfiles(ctx context.Context, header *engine.Header, plan *engine.Plan) (map[string]*profile, error) {
	var mu sync.Mutex
	profiles := map[string]*profile{}
	retaking, ctx := errgroup.WithContext(ctx)
	retaking.SetLimit(maxRetakes)
	for _, user := range header.Users() {
		retaking.Go(func() error {
			p, err := d.retakeProfile(ctx, user, plan)
			mu.Lock()
			defer mu.Unlock()
			profiles[user] = p
			return err
		})
	}
	err := retaking.Wait()
	if err != nil {
		d.releaseProfile(slices.Collect(maps.Values(profiles))...)
	}
	return profiles, err
}

// retakeProfile gives nil, and no error, for a profile that the world must do without.
func (d *depot) retakeProfile(ctx context.Context, user string, plan *engine.Plan) (p *profile, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	hold, rows, err := d.holdNewest(ctx, func() (*archive.Hold, []archive.Row, error) {
		return d.leased.Load().HoldProfile(ctx, d.profileID(user), d.id, false)
	})
	if _, elsewhere := errors.AsType[*archive.HeldError](err); elsewhere {
		return nil, nil
	} else if err != nil {
		err = refusal.ToLoad("profile "+d.profileID(user).String(), err)
	} else {
		p, err = d.unpack(ctx, hold, rows, plan)
	}
	if _, bad := errors.AsType[*refusal.LoadError](err); bad {
		d.log.Error("could not load a profile", "user", user, "error", err)
		return nil, nil
	}
	return p, err
}

func (d *depot) readMail(ctx context.Context, user, after string) ([]post.Entry, error) {
	if user != post.Own {
		return entries(d.env.Archive.Mailbox(d.profileID(user)).List(ctx, archive.Page{After: after, Limit: post.PageSize, Tolerant: true}))
	}
	prefix := post.WorldMailID(d.id.String(), "")
	page, err := entries(d.env.Archive.Collection(post.WorldMail).List(ctx, archive.Page{Prefix: prefix, After: prefix + after, Limit: post.PageSize, Tolerant: true}))
	for i := range page {
		page[i].ID = page[i].ID[len(prefix):]
	}
	return page, err
}

// ticketPatience is how long a join waits to learn of a transfer. After that it
// goes on without, and a ticket waits for the next.
const ticketPatience = time.Second

func (d *depot) readTickets(ctx context.Context, user string) []post.Entry {
	ctx, cancel := context.WithTimeout(ctx, ticketPatience)
	defer cancel()
	tickets, err := entries(d.env.Archive.Collection(post.Travellers).List(ctx, archive.Page{Prefix: post.TicketsOf(user), Limit: post.PageSize, Tolerant: true}))
	if err != nil {
		d.log.Debug("could not look for a joiner's transfers", "user", user, "error", err)
	}
	return tickets
}

func entries(messages []archive.Message, err error) ([]post.Entry, error) {
	list := make([]post.Entry, len(messages))
	for i, m := range messages {
		list[i] = post.Entry{ID: m.ID, Body: m.Body}
	}
	return list, err
}
