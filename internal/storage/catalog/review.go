package catalog

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// A review sets one program against the store. It surveys a home only when it must, and once.
type review struct {
	archive *archive.Archive
	kinds   []Kind
	program tables
	// stored is the catalog as it was read, and known that and all that has been learnt since.
	stored, known tables
	// live are in running worlds, whose newest rows the store has not seen.
	live    tables
	surveys map[archive.Home]archive.Survey
}

func newReview(ctx context.Context, a *archive.Archive, kinds []Kind) (*review, error) {
	entries, err := a.ReadCatalog(ctx)
	if err != nil {
		return nil, err
	}
	r := &review{archive: a, kinds: kinds, program: tablesOf(kinds), stored: tables{}, live: tables{}, surveys: map[archive.Home]archive.Survey{}}
	for _, entry := range entries {
		if t := (table{}); json.Unmarshal(entry, &t) == nil {
			r.stored.add(t)
		}
	}
	r.known = maps.Clone(r.stored)
	return r, nil
}

func (r *review) survey(ctx context.Context, home archive.Home) (archive.Survey, error) {
	if found, done := r.surveys[home]; done {
		return found, nil
	}
	found, err := r.archive.Survey(ctx, home)
	maps.DeleteFunc(found.Tables, func(name string, _ json.RawMessage) bool { return strings.HasPrefix(name, step.HostName+".") })
	r.surveys[home] = found
	return found, err
}

// discover learns from stored rows what the catalog cannot know: everything if
// it is empty, and otherwise the worlds that were moved or imported to a new kind.
func (r *review) discover(ctx context.Context) (err error) {
	var homes []archive.Home
	if len(r.stored) == 0 {
		if homes, err = r.archive.Homes(ctx); err != nil {
			return err
		}
	} else {
		for _, k := range r.kinds {
			if !r.stored.hasKind(k.Name) {
				homes = append(homes, archive.Home{Name: k.Name})
			}
		}
	}
	for _, home := range homes {
		found, err := r.survey(ctx, home)
		if err != nil {
			return err
		}
		for name, row := range found.Tables {
			r.learn(inferTable(home, name, row))
		}
	}
	return nil
}

// learn puts a profile table that the program lacks down to each kind of its group.
func (r *review) learn(t table) {
	if r.program.stores(t) {
		return
	}
	for _, k := range r.kinds {
		if t.Keep == step.WithProfile && k.Group == t.Group {
			t.Kind = k.Name
			r.known.add(t)
		}
	}
	r.known.add(t)
}

// judge refuses the program for the swaps that leave rows behind, unless leave names them.
func (r *review) judge(ctx context.Context, leave []string) error {
	var sure, unsure []loss
	for _, s := range compare(r.known, r.program) {
		if s.isLeft(leave) {
			s.gone.State = left
			r.known.add(s.gone)
			continue
		}
		old, err := r.survey(ctx, s.gone.home())
		if err != nil {
			return err
		}
		_, found := old.Tables[s.gone.StoredAs]
		if _, live := r.live[s.gone.key()]; !found && !live && !old.Partial {
			continue
		}
		switch empty, err := r.startsEmpty(ctx, s); {
		case err != nil:
			return err
		case empty && found:
			sure = append(sure, loss{s, true})
		case empty:
			unsure = append(unsure, loss{s, false})
		}
	}
	if losses := slices.Concat(sure, unsure); len(losses) > 0 {
		return refusal(losses, leave)
	}
	return nil
}

func (r *review) startsEmpty(ctx context.Context, s swap) (bool, error) {
	if s.added.Keep == "" || s.regroups() {
		return true, nil
	}
	found, err := r.survey(ctx, s.added.home())
	if s.changesHome() {
		return len(found.Tables) == 0, err
	}
	_, hasRows := found.Tables[s.added.StoredAs]
	return !hasRows, err
}
