package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// holding is a seat's hold on its user's profile. It is empty in a kind that
// stores none.
type holding struct {
	hold *archive.Hold
	// ledger has the player's idempotency keys, which travel with the profile.
	ledger ledger
	// unwritten are changes that have left the engine and wait for a save.
	unwritten []engine.Record
	// whole makes the next save replace the profile.
	whole bool
	mailState
}

// fetched is a held profile, ready for an engine of its plan.
type fetched struct {
	hold    *archive.Hold
	plan    *engine.Plan
	records []engine.Record
	ledger  ledger
	mail    []archive.Message
}

func (w *World) profileID(user string) archive.ProfileID {
	return archive.ProfileID{Group: w.kind.ProfileGroup, User: user}
}

func (w *World) fetchProfile(st *seat) {
	plan := w.engine.Plan
	if !plan.Profiles {
		w.enter(st)
		return
	}
	ctx, cancel := context.WithTimeout(w.ctx, joinPatience)
	st.state, st.stopFetching, st.mailDue = fetching, cancel, false
	go func() {
		defer cancel()
		f, err := w.takeProfile(ctx, st.user, plan)
		if !w.post(func() { w.receiveProfile(st, f, err) }, now) && err == nil {
			w.host.releaseProfile(f.hold)
		}
	}()
}

// takeProfile takes a user's profile from wherever it is. Any goroutine may call it.
func (w *World) takeProfile(ctx context.Context, user string, plan *engine.Plan) (fetched, error) {
	hold, rows, err := w.host.takeProfile(ctx, w.leasedArchive(), w.profileID(user), w.ID)
	if err != nil {
		return fetched{}, err
	}
	return w.unpackProfile(ctx, hold, rows, plan)
}

// unpackProfile releases the hold if it fails. Any goroutine may call it.
func (w *World) unpackProfile(ctx context.Context, hold *archive.Hold, rows []archive.Row, plan *engine.Plan) (f fetched, err error) {
	f = fetched{hold: hold, plan: plan}
	what := "profile " + hold.Profile().String()
	if f.ledger, err = loadLedger(rows, w.now()); err == nil {
		f.records, err = plan.Restore(ctx, storedRows(rows), (*engine.Table).InProfile)
	}
	if err != nil {
		err = restoreError(ctx, what, err)
	} else if f.mail, err = w.host.options.Archive.Mailbox(ctx, hold.Profile()); err != nil {
		err = loadError(what, err)
	}
	if err != nil {
		w.host.releaseProfile(hold)
	}
	return f, err
}

func (w *World) receiveProfile(st *seat, f fetched, err error) {
	abandoned := st.state != fetching || w.stopping != ""
	if err == nil && !abandoned && f.plan != w.engine.Plan {
		w.fetchProfile(st)
		return
	}
	held := err == nil
	if held && !abandoned {
		st.takeHold(w.engine, f)
		w.enter(st)
		return
	}
	if !abandoned {
		w.log.Error("could not load a profile", "user", st.user, "error", err)
		w.unseat(st, err)
	}
	w.offTick(func() func() {
		if held {
			w.host.releaseProfile(f.hold)
		}
		return func() { w.free(st) }
	})
}

func (st *seat) takeHold(e *engine.Engine, f fetched) {
	e.LoadProfile(st.user, f.records)
	st.hold, st.ledger, st.inbox = f.hold, f.ledger, f.mail
}

// releaseProfile frees a profile that was not changed. If that fails, the next
// join finds that nobody is using it.
func (h *Host) releaseProfile(hold *archive.Hold) {
	ctx, cancel := context.WithTimeout(h.ctx, h.options.Limits.DurableTimeout)
	defer cancel()
	if err := h.options.Archive.ReleaseProfile(ctx, hold); err != nil {
		h.log.Warn("could not release a profile", "profile", hold.Profile().String(), "error", err)
	}
}

// takeProfile makes whichever world has a profile give it up, and holds it for another.
func (h *Host) takeProfile(ctx context.Context, a *archive.Archive, id archive.ProfileID, by archive.WorldID) (*archive.Hold, []archive.Row, error) {
	hold, rows, err := a.HoldProfile(ctx, id, by, false)
	for {
		held, ok := errors.AsType[*archive.HeldError](err)
		if !ok && err != nil {
			return nil, nil, loadError("profile "+id.String(), err)
		} else if !ok {
			return hold, rows, nil
		}
		var wasThere bool
		if wasThere, err = h.evict(ctx, eviction{held.By, id.User}); err != nil {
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

type eviction struct {
	From archive.WorldID `json:"from"`
	User string          `json:"user"`
}

// evict makes a user leave a world, if it is running, and waits until it has
// let go of their profile.
func (h *Host) evict(ctx context.Context, e eviction) (wasThere bool, err error) {
	if h.peers == nil {
		return h.evictHere(ctx, e)
	}
	err = cluster.Follow(ctx, func(ctx context.Context) (err error) {
		if err = h.peers.Locate(ctx, e.From); err == nil {
			wasThere, err = h.evictHere(ctx, e)
		}
		return err
	}, func(ctx context.Context, owner cluster.Peer) (err error) {
		wasThere, err = h.peers.evict.Call(ctx, owner, e)
		return err
	})
	return wasThere, err
}

func (h *Host) evictHere(ctx context.Context, e eviction) (wasThere bool, err error) {
	w, user := h.lookUp(e.From), e.User
	if w == nil {
		return false, nil
	}
	gone, err := (<-chan struct{})(nil), w.awaitStart(ctx)
	if err == nil {
		gone, err = look(ctx, w, func() (<-chan struct{}, error) {
			w.finishCommands()
			st := w.seats[user]
			if st == nil {
				return nil, nil
			}
			w.unseat(st, step.Errorf(CodeJoinedElsewhere, "your profile is now in use elsewhere"))
			return st.gone, nil
		})
	}
	if err != nil {
		gone = w.done
	}
	if gone == nil {
		return false, nil
	}
	return true, await(ctx, gone)
}

// DeleteProfile makes the user leave the world that holds their profile, and
// deletes the profile and its mail.
func (h *Host) DeleteProfile(ctx context.Context, id archive.ProfileID) error {
	err := h.options.Archive.DeleteProfile(ctx, id)
	if _, held := errors.AsType[*archive.HeldError](err); !held {
		return err
	}
	hold, _, err := h.takeProfile(ctx, h.options.Archive, id, archive.WorldID{Kind: step.HostName, Name: "delete"})
	if err != nil {
		return err
	}
	h.releaseProfile(hold)
	return h.options.Archive.DeleteProfile(ctx, id)
}

// pause waits, and reports false if ctx ended first.
func (h *Host) pause(ctx context.Context, d time.Duration) bool {
	timer := h.clock.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.Chan():
		return true
	case <-ctx.Done():
		return false
	}
}
