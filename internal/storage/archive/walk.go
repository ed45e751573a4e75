package archive

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/store"
)

// walkPage is how many names a walk holds at a time.
const walkPage = 1000

// Snapshot returns the archive as it is at this instant, which cannot be written
// to, and what closes it. Commits are atomic, so it is consistent throughout.
func (a *Archive) Snapshot(ctx context.Context) (view *Archive, release func() error, err error) {
	s, err := a.store.Snapshot(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("take a snapshot of the store: %w", err)
	}
	return New(s).inPieces(a.piece), s.Close, nil
}

// AllWorlds walks the saved worlds of a kind, or of every kind if it is empty, in
// bounded memory. Those that have lost their manifest come last. The walk can go
// on after a *DamagedError, and ends at any other.
func (a *Archive) AllWorlds(ctx context.Context, kind string) iter.Seq2[WorldID, error] {
	return directory{a}.walkWorlds(ctx, WorldID{Kind: kind})
}

// AllProfiles walks the profiles of a group as AllWorlds does worlds. It includes
// those that have only mail.
func (a *Archive) AllProfiles(ctx context.Context, group string) iter.Seq2[ProfileID, error] {
	return func(yield func(ProfileID, error) bool) {
		for found, err := range (directory{a}).walkProfiles(ctx, ProfileID{Group: group}) {
			if !yield(found.ProfileID, err) {
				return
			}
		}
	}
}

// A directory finds the names of what an archive has.
type directory struct{ archive *Archive }

// A cursor pages through the spaces of a family.
type cursor struct {
	archive *Archive
	family  string
	rest    store.Range
	page    []string
	ended   bool
}

// cursor takes a pattern as [directory.names] does.
func (d directory) cursor(family string, pattern ...string) *cursor {
	name := join(append([]string{family}, pattern...)...)
	rest := store.Range{From: name, To: name + "\x00"}
	if wild := slices.Index(pattern, ""); wild >= 0 {
		rest = store.Prefix(join(append([]string{family}, pattern[:wild+1]...)...))
	}
	rest.Limit = walkPage
	return &cursor{archive: d.archive, family: family, rest: rest}
}

// peek gives the next space's name less the family's, from its slash on, or "" at the end.
func (c *cursor) peek(ctx context.Context) (name string, err error) {
	if len(c.page) == 0 && !c.ended {
		if c.page, err = c.archive.store.Spaces(ctx, c.rest); err != nil {
			return "", fmt.Errorf("list %s records: %w", c.family, err)
		}
		if c.ended = len(c.page) < walkPage; !c.ended {
			c.rest.From = c.page[walkPage-1] + "\x00"
		}
	}
	if len(c.page) == 0 {
		return "", nil
	}
	return strings.TrimPrefix(c.page[0], c.family), nil
}

// take passes the space that peek gave, and returns the n parts of its name that follow the family's.
func (c *cursor) take(n int) ([]string, error) {
	parts, err := split(c.page[0], 1+n)
	if c.page = c.page[1:]; err != nil {
		return make([]string, n), err
	}
	return parts[1:], nil
}

// walk is [directory.names] in bounded memory, and in the store's order. With an error, the parts are empty.
func (d directory) walk(ctx context.Context, family string, pattern ...string) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		for c := d.cursor(family, pattern...); ; {
			if name, err := c.peek(ctx); err != nil {
				yield(make([]string, len(pattern)), err)
				return
			} else if name == "" || !yield(c.take(len(pattern))) {
				return
			}
		}
	}
}

func (d directory) walkWorlds(ctx context.Context, pattern WorldID) iter.Seq2[WorldID, error] {
	return func(yield func(WorldID, error) bool) {
		for parts, err := range d.walk(ctx, worldSpaces, pattern.Kind, pattern.Name) {
			if !yield(WorldID{parts[0], parts[1]}, err) || err != nil && !isDamaged(err) {
				return
			}
		}
		var last WorldID
		for parts, err := range d.walk(ctx, slotSpaces, pattern.Kind, pattern.Name, "") {
			id := WorldID{parts[0], parts[1]}
			if err == nil && id == last {
				continue
			}
			var manifest []store.Entry
			if last = id; err == nil {
				manifest, err = d.archive.read(ctx, id.place(), store.Range{})
			}
			if len(manifest) == 0 && (!yield(id, err) || err != nil && !isDamaged(err)) {
				return
			}
		}
	}
}

type foundProfile struct {
	ProfileID
	hasMail bool
}

// walkProfiles merges the names of profiles with those of mailboxes.
func (d directory) walkProfiles(ctx context.Context, pattern ProfileID) iter.Seq2[foundProfile, error] {
	return func(yield func(foundProfile, error) bool) {
		profiles, mail := d.cursor(profileSpaces, pattern.Group, pattern.User), d.cursor(mailSpaces, pattern.Group, pattern.User)
		for {
			profile, profileErr := profiles.peek(ctx)
			mailbox, mailErr := mail.peek(ctx)
			if err := cmp.Or(profileErr, mailErr); err != nil {
				yield(foundProfile{}, err)
				return
			} else if profile == "" && mailbox == "" {
				return
			}
			var parts []string
			var err error
			hasMail := mailbox != "" && (profile == "" || mailbox <= profile)
			if hasMail {
				parts, err = mail.take(2)
			}
			if !hasMail || mailbox == profile {
				parts, err = profiles.take(2)
			}
			if !yield(foundProfile{ProfileID{parts[0], parts[1]}, hasMail}, err) {
				return
			}
		}
	}
}
