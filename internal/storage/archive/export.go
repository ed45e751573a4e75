package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

const collectionPage = 1000

// Tally counts what an export or import has covered.
type Tally struct {
	Worlds, Profiles int
	Entries          int // of collections
}

func (t Tally) String() string {
	return fmt.Sprintf("worlds: %d, profiles: %d, collection entries: %d", t.Worlds, t.Profiles, t.Entries)
}

func (t *Tally) add(it item) {
	switch {
	case it.World != nil:
		t.Worlds++
	case it.Profile != nil:
		t.Profiles++
	default:
		t.Entries += len(it.Collection.Entries)
	}
}

// ExportOptions selects what to export. If it names nothing, that is everything.
// A name that matches nothing is ErrNotFound.
type ExportOptions struct {
	Worlds      []WorldID   // an empty Name stands for every world of the kind
	Profiles    []ProfileID // an empty User stands for the whole group
	Collections []string
	// Slot, if set, is the only part of each world to export. A previous copy
	// is exported under the name of its slot.
	Slot string
	// Skip, if set, is told of each damaged item, which is then left out.
	Skip     func(error)
	Progress func(Tally)
}

type exporter struct {
	ExportOptions
	archive *Archive
	out     *bufio.Writer
	comma   string
	tally   Tally
}

// Export writes readable JSON, holding one world in memory at a time. What it
// has written by the time of an error cannot be imported.
func (a *Archive) Export(ctx context.Context, w io.Writer, o ExportOptions) (Tally, error) {
	e := exporter{ExportOptions: o, archive: a, out: bufio.NewWriter(w)}
	if err := e.expand(ctx); err != nil {
		return Tally{}, err
	}
	fmt.Fprintf(e.out, "{\n  \"format\": %d,\n  \"items\": [", fileFormat)
	for _, id := range e.Worlds {
		if err := e.skipDamage(e.world(ctx, id)); err != nil {
			return e.tally, err
		}
	}
	for _, id := range e.Profiles {
		if err := e.skipDamage(e.profile(ctx, id)); err != nil {
			return e.tally, err
		}
	}
	for _, name := range e.Collections {
		if err := e.skipDamage(e.collection(ctx, name)); err != nil {
			return e.tally, err
		}
	}
	fmt.Fprint(e.out, "\n  ]\n}\n")
	return e.tally, e.out.Flush()
}

// ExportSlot returns a file of one slot, or ErrNotFound.
func (a *Archive) ExportSlot(ctx context.Context, id WorldID, slot string) ([]byte, error) {
	if err := errors.Join(required("name", id.Name), CheckReadableSlot(slot)); err != nil {
		return nil, err
	}
	return a.exportBytes(ctx, ExportOptions{Worlds: []WorldID{id}, Slot: slot})
}

// ExportProfile returns a file of one profile and its mail, or ErrNotFound.
func (a *Archive) ExportProfile(ctx context.Context, id ProfileID) ([]byte, error) {
	if err := required("user", id.User); err != nil {
		return nil, err
	}
	return a.exportBytes(ctx, ExportOptions{Profiles: []ProfileID{id}})
}

// MarkStale notes in an exported file that a running world had newer data, which it could not save.
func MarkStale(file []byte) []byte {
	return bytes.Replace(file, []byte("{"), []byte("{\n  \"stale\": true,"), 1)
}

func (a *Archive) exportBytes(ctx context.Context, o ExportOptions) ([]byte, error) {
	var file bytes.Buffer
	if _, err := a.Export(ctx, &file, o); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// expand replaces the selection with the full names of what it matches.
func (e *exporter) expand(ctx context.Context) error {
	var worlds, profiles, collections [][]string
	for _, id := range e.Worlds {
		worlds = append(worlds, []string{id.Kind, id.Name})
	}
	for _, id := range e.Profiles {
		profiles = append(profiles, []string{id.Group, id.User})
	}
	for _, name := range e.Collections {
		collections = append(collections, []string{name})
	}
	if len(worlds)+len(profiles)+len(collections) == 0 {
		worlds, profiles, collections = [][]string{{"", ""}}, [][]string{{"", ""}}, [][]string{{""}}
	}
	worlds, worldsErr := e.archive.match(ctx, worlds, worldSpaces)
	profiles, profilesErr := e.archive.match(ctx, profiles, profileSpaces, mailSpaces)
	collections, collectionsErr := e.archive.match(ctx, collections, collectionSpaces)
	e.Worlds, e.Profiles, e.Collections = nil, nil, slices.Concat(collections...)
	for _, name := range worlds {
		e.Worlds = append(e.Worlds, WorldID{name[0], name[1]})
	}
	for _, name := range profiles {
		e.Profiles = append(e.Profiles, ProfileID{name[0], name[1]})
	}
	return cmp.Or(worldsErr, profilesErr, collectionsErr)
}

// match returns, in order, the names in families that fit any of the patterns.
func (a *Archive) match(ctx context.Context, patterns [][]string, families ...string) ([][]string, error) {
	var all [][]string
	for _, pattern := range patterns {
		before := len(all)
		for _, family := range families {
			names, err := a.names(ctx, family, pattern...)
			if err != nil {
				return nil, err
			}
			all = append(all, names...)
		}
		if len(all) == before && pattern[0] != "" {
			return nil, fmt.Errorf("%s %q: %w", families[0], strings.TrimSuffix(strings.Join(pattern, "/"), "/"), ErrNotFound)
		}
	}
	slices.SortFunc(all, slices.Compare)
	return slices.CompactFunc(all, slices.Equal), nil
}

func (e *exporter) skipDamage(err error) error {
	if e.Skip == nil || !isDamaged(err) {
		return err
	}
	e.Skip(err)
	return nil
}

func (e *exporter) world(ctx context.Context, id WorldID) error {
	m, err := e.archive.readManifest(ctx, id)
	if err != nil {
		return err
	}
	world, slots := &worldItem{Kind: id.Kind, Name: id.Name, Slots: []slotItem{}}, []string{e.Slot}
	if e.Slot == "" {
		ledger, err := e.archive.readRowSet(ctx, id.ledger(), m.Ledger)
		if err != nil {
			return err
		}
		world.Active, world.Expires, world.Ledger, slots = m.Active, m.Expires, orEmpty(ledger.rows), m.Slots
	}
	for _, slot := range slots {
		set, err := e.archive.readRowSet(ctx, id.slot(slot), m.has(slot))
		if err != nil {
			return err
		}
		save := set.save()
		if save == nil {
			return fmt.Errorf("%s: %w", id.slot(slot).what, ErrNotFound)
		}
		world.Slots = append(world.Slots, save.item(strings.TrimSuffix(slot, Previous)))
	}
	return e.write(item{World: world})
}

func (s *Save) item(slot string) slotItem {
	return slotItem{Slot: slot, Tick: s.Tick, SavedAt: s.SavedAt, Header: s.Header, Rows: orEmpty(s.Rows)}
}

func (e *exporter) profile(ctx context.Context, id ProfileID) error {
	rows, err := e.archive.ReadProfile(ctx, id)
	if err != nil {
		return err
	}
	mail, err := e.archive.Mailbox(id).List(ctx, Page{})
	if err != nil {
		return err
	}
	return e.write(item{Profile: &profileItem{id.Group, id.User, orEmpty(rows), orEmpty(mail)}})
}

func (e *exporter) collection(ctx context.Context, name string) error {
	for page := (Page{Limit: collectionPage}); ; {
		entries, err := e.archive.Collection(name).List(ctx, page)
		if err != nil || len(entries) == 0 {
			return err
		}
		if err := e.write(item{Collection: &collectionItem{name, entries}}); err != nil {
			return err
		}
		page.After = entries[len(entries)-1].ID
	}
}

func (e *exporter) write(it item) error {
	const margin = "    "
	var indented bytes.Buffer
	text, err := marshal(it)
	if err == nil {
		err = json.Indent(&indented, text, margin, "  ")
	}
	switch {
	case err != nil:
		return it.place().damaged(err)
	case !utf8.Valid(text) || !it.namesAreText():
		return it.place().damaged(errors.New("it holds text that is not UTF-8, which JSON cannot carry"))
	case indented.Len() >= maxItemSize:
		return fmt.Errorf("%s is larger than an export's limit of %d bytes", it.place().what, maxItemSize)
	}
	if _, err := fmt.Fprintf(e.out, "%s\n%s%s", e.comma, margin, indented.Bytes()); err != nil {
		return fmt.Errorf("write the export: %w", err)
	}
	e.comma = ","
	if e.tally.add(it); e.Progress != nil {
		e.Progress(e.tally)
	}
	return nil
}
