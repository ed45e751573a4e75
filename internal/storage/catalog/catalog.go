// Package catalog remembers the tables that programs have declared on a store,
// and refuses a program in which a new, empty table, kind or profile group takes
// the place of one that has rows. What is merely absent is no fault, and neither
// is a program that has run on the store before.
package catalog

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// Catalog follows the program of one server. It is not safe for concurrent use.
type Catalog struct {
	archive *archive.Archive
	leave   []string
	log     *slog.Logger
	kinds   []Kind
}

// Open checks and records a program that is about to start. Leave names the
// tables, kinds and groups whose rows may be left behind. For the program that
// ran last, it makes two reads and no write.
func Open(ctx context.Context, a *archive.Archive, kinds []Kind, leave []string, log *slog.Logger) (*Catalog, error) {
	moves, err := a.UnfinishedMoves(ctx)
	if err != nil {
		return nil, err
	} else if len(moves) > 0 {
		return nil, fmt.Errorf("%w: a move of worlds was cut short. To finish it, run: gameserver saves move %s %s --config FILE",
			ErrLeftBehind, moves[0].From, moves[0].To)
	}
	r, err := newReview(ctx, a, kinds)
	if err != nil {
		return nil, err
	}
	if err := r.discover(ctx); err != nil {
		return nil, err
	}
	if err := r.judge(ctx, leave); err != nil {
		return nil, err
	}
	c := &Catalog{a, leave, log, kinds}
	return c, c.record(ctx, r)
}

// Replan checks a kind's next plan, calls apply, and records the plan if that
// succeeds. Running is whether the kind has worlds in memory. A plan with the
// same tables as the last does not touch the store.
func (c *Catalog) Replan(ctx context.Context, kind string, plan *engine.Plan, running bool, apply func() error) error {
	kinds, current := slices.Clone(c.kinds), tablesOf(c.kinds)
	kinds[slices.IndexFunc(kinds, func(k Kind) bool { return k.Name == kind })].Plan = plan
	if reflect.DeepEqual(current, tablesOf(kinds)) {
		return apply()
	}
	r, err := newReview(ctx, c.archive, kinds)
	if err != nil {
		return err
	}
	// The catalog may show another node's program as the last.
	maps.Copy(r.known, current)
	if running {
		r.live = current
	}
	if err := r.judge(ctx, c.leave); err != nil {
		return err
	}
	if err := apply(); err != nil {
		return err
	}
	c.kinds = kinds
	if err := c.record(ctx, r); err != nil {
		c.log.Warn("could not record a reloaded plugin's tables; the next start will", "kind", kind, "error", err)
	}
	return nil
}

// record makes the reviewed program the last one.
func (c *Catalog) record(ctx context.Context, r *review) error {
	next := maps.Clone(r.program)
	for _, t := range r.known.sorted() {
		if _, kept := next[t.key()]; kept {
			continue
		}
		if t.State == declared {
			if t.State = absent; t.Keep != "" && !r.program.stores(t) {
				c.log.Info("this program lacks a saved table; any rows that it has are kept", "table", t.StoredAs, "in", t.home().String())
			}
		}
		next.add(t)
	}
	changes := map[string]any{}
	for key, t := range next {
		if !reflect.DeepEqual(t, r.stored[key]) {
			changes[key] = t
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return c.archive.WriteCatalog(ctx, changes)
}
