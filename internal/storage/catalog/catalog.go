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

	"github.com/gameserver/gameserver/internal/storage/archive"
)

// Catalog follows the program of one server. It is not safe for concurrent use.
type Catalog struct {
	archive *archive.Archive
	leave   []string
	log     *slog.Logger
	behind  bool
}

// Open checks and records a program that is about to start. Leave names the
// tables, kinds and groups whose rows may be left behind. For the program that
// ran last, it makes two reads and no write.
func Open(ctx context.Context, a *archive.Archive, kinds []Kind, leave []string, log *slog.Logger) (*Catalog, error) {
	r, err := check(ctx, a, kinds, leave)
	if err != nil {
		return nil, err
	}
	c := &Catalog{archive: a, leave: leave, log: log, behind: r.isBehind()}
	return c, c.record(ctx, r)
}

// Check gives the refusal that [Open] would, and writes nothing.
func Check(ctx context.Context, a *archive.Archive, kinds []Kind, leave []string) error {
	_, err := check(ctx, a, kinds, leave)
	return err
}

func check(ctx context.Context, a *archive.Archive, kinds []Kind, leave []string) (*review, error) {
	moves, err := a.UnfinishedMoves(ctx)
	if err != nil {
		return nil, err
	} else if len(moves) > 0 {
		return nil, fmt.Errorf("%w: a move of worlds was cut short. To finish it, run: gameserver saves move %s %s --config FILE",
			errLeftBehind, moves[0].From, moves[0].To)
	}
	r, err := newReview(ctx, a, kinds)
	if err != nil {
		return nil, err
	}
	if err := r.discover(ctx); err != nil {
		return nil, err
	}
	return r, r.judge(ctx, leave)
}

// Replan checks the program that is to replace the one in use, and returns what
// records it. Running reports whether a kind has worlds in memory. One with the
// same tables does not touch the store.
func (c *Catalog) Replan(ctx context.Context, inUse, kinds []Kind, running func(kind string) bool) (record func(context.Context) error, err error) {
	current := tablesOf(inUse)
	if reflect.DeepEqual(current, tablesOf(kinds)) {
		return func(context.Context) error { return nil }, nil
	}
	r, err := newReview(ctx, c.archive, kinds)
	if err != nil {
		return nil, err
	}
	// The catalog may show another node's program as the last.
	maps.Copy(r.known, current)
	for _, t := range current {
		if running(t.Kind) {
			r.live.add(t)
		}
	}
	return func(ctx context.Context) error { return c.record(ctx, r) }, r.judge(ctx, c.leave)
}

// record makes the reviewed program the last one.
func (c *Catalog) record(ctx context.Context, r *review) error {
	next := r.withHighestVersions()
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
