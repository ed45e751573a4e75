package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gameserver/gameserver/store"
)

// ErrExists means that an import would overwrite something, and was not asked to.
var ErrExists = errors.New("already in the store")

// importWriters is how many profiles are written at once, to share syncs.
const importWriters = 32

// ImportOptions governs Import.
type ImportOptions struct {
	// Overwrite replaces what the file names, fencing off any server that has it. It does not apply to a backup.
	Overwrite bool
	// Declared, if set, holds the only kinds and profile groups that the file may name.
	Declared *Declared
	// Checked and Written, if set, are told of each pass's progress.
	Checked, Written func(Tally)
	// Skipped, if set, is told of the damage that the export left out.
	Skipped func(note string)
}

type importer struct {
	archive *Archive
	ImportOptions
	// backup is set if the file has all that the store is to have.
	backup bool
}

// Import reads an export twice: it writes nothing unless all of it is valid and
// may be written. Each world and profile is then written atomically.
// A backup needs an empty store, or one in which its own import was cut short.
func (a *Archive) Import(ctx context.Context, file io.ReadSeeker, o ImportOptions) (Tally, error) {
	im := importer{archive: a, ImportOptions: o}
	backup, err := im.check(ctx, file)
	if err == nil && backup {
		err = restoration{a}.beginRestore(ctx, file)
	}
	if err != nil {
		return Tally{}, fmt.Errorf("nothing was imported: %w", err)
	}
	im.Overwrite, im.backup = im.Overwrite || backup, backup
	tally, err := im.write(ctx, file)
	if err == nil && backup {
		err = restoration{a}.endRestore(ctx)
	}
	if err != nil {
		return tally, fmt.Errorf("the import stopped part way: %w", err)
	}
	return tally, nil
}

func (im importer) write(ctx context.Context, file io.ReadSeeker) (Tally, error) {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return Tally{}, fmt.Errorf("read the file again: %w", err)
	}
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(importWriters)
	tally, err := readCounting(file, im.Written, notes{skipped: im.Skipped}, func(it item) error {
		switch {
		case it.World != nil:
			return im.writeWorld(ctx, it.World)
		case it.Profile != nil:
			writers.Go(func() error { return im.writeProfile(ctx, it.Profile) })
			return ctx.Err()
		}
		return im.writeCollection(ctx, it.Collection)
	})
	return tally, cmp.Or(writers.Wait(), err)
}

func (im importer) writeCollection(ctx context.Context, it *collectionItem) error {
	for page := range slices.Chunk(it.Entries, im.archive.piece.Records) {
		entries, err := encodeMessages(page)
		if err == nil {
			err = im.archive.Collection(it.Name).write(ctx, entries)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readCounting(file io.Reader, progress func(Tally), n notes, use func(item) error) (tally Tally, err error) {
	err = readFileAndNotes(file, func(it item) error {
		if err := use(it); err != nil {
			return err
		}
		if tally.add(it); progress != nil {
			progress(tally)
		}
		return nil
	}, n)
	return tally, err
}

func (im importer) check(ctx context.Context, file io.ReadSeeker) (backup bool, err error) {
	noteBackup := func() error {
		backup = true
		return restoration{im.archive}.checkRestorable(ctx)
	}
	_, err = readCounting(file, im.Checked, notes{backup: noteBackup}, func(it item) error {
		if err := im.Declared.check(it); err != nil {
			return err
		}
		if im.Overwrite || backup {
			return ctx.Err()
		}
		return im.checkAbsent(ctx, it)
	})
	return backup, err
}

func (im importer) checkAbsent(ctx context.Context, it item) error {
	switch {
	case it.World != nil:
		exists, err := im.archive.Exists(ctx, it.World.id())
		if exists {
			return fmt.Errorf("%s is %w", it.place().what, ErrExists)
		}
		return err
	case it.Profile != nil:
		return cmp.Or(im.checkEmpty(ctx, it.place()), im.checkEmpty(ctx, it.Profile.id().mailbox()))
	}
	if err := im.checkEmpty(ctx, it.place()); !errors.Is(err, ErrExists) {
		return err
	}
	for _, entry := range it.Collection.Entries {
		if record, err := store.Get(ctx, im.archive.store, it.place().space, entry.ID); err != nil {
			return err
		} else if record != nil {
			return fmt.Errorf("entry %q of %s is %w", entry.ID, it.place().what, ErrExists)
		}
	}
	return nil
}

func (im importer) checkEmpty(ctx context.Context, p place) error {
	first, err := im.archive.read(ctx, p, store.Range{Limit: 1})
	if len(first) > 0 {
		return fmt.Errorf("%s is %w", p.what, ErrExists)
	}
	return err
}

func (im importer) writeWorld(ctx context.Context, it *worldItem) error {
	w, err := im.archive.claimWorld(ctx, it.id())
	if err != nil {
		return err
	}
	if err := w.settle(ctx); err != nil {
		return err
	}
	p := w.newPlan()
	if w.manifest, err = im.archive.readManifest(ctx, w.id); isDamaged(err) {
		err = p.rebuildManifest(ctx)
	} else {
		p.manifest = w.manifest
	}
	if err != nil {
		return err
	}
	p.manifest.Active = cmp.Or(it.Active, p.manifest.Active)
	var postings []Posting
	for _, slot := range it.Slots {
		if err := p.importSlot(ctx, slot); err != nil {
			return err
		}
		if slot.Slot == p.manifest.Active && !im.backup {
			postings = AlarmChange(w.id, nil, slot.Header) // An alarm that it replaces only starts the world in vain.
		}
	}
	for _, m := range it.Mail {
		postings = append(postings, Posting{Queue: WorldMail, Message: Message{w.id.mailPrefix() + m.ID, m.Body}})
	}
	if err := p.post(postings); err != nil {
		return err
	}
	if it.Ledger != nil {
		if err := p.importLedger(ctx, it.Ledger); err != nil {
			return err
		}
	}
	if err := p.addManifest(it.Expires); err != nil {
		return err
	}
	return w.publish(ctx, p)
}

// rebuildManifest replaces a damaged manifest with a list of the slots found.
func (p *plan) rebuildManifest(ctx context.Context) error {
	a, id := p.world.archive, p.world.id
	raw, err := a.readRecords(ctx, id.place())
	if err != nil {
		return err
	}
	p.batch.Writes = append(p.batch.Writes, setAside(id.place(), raw))
	p.manifest = manifest{Active: DefaultSlot}
	slots, err := directory{a}.names(ctx, slotSpaces, id.Kind, id.Name, "")
	for _, name := range slots {
		if slot := name[2]; !strings.HasSuffix(slot, Previous) {
			p.manifest.list(slot, true)
		}
	}
	return err
}

// importSlot makes the save that it replaces, if sound, the previous copy.
func (p *plan) importSlot(ctx context.Context, s slotItem) error {
	w := p.world
	to, previous := w.id.slot(s.Slot), w.id.slot(s.Slot+Previous)
	slots := []place{to}
	state, err := w.readState(ctx, to, false, nil)
	switch {
	case isDamaged(err):
		state, err = new(slotState), p.setAsideSlot(ctx, to)
		p.replace(to, nil)
	case err == nil && state.found:
		err = p.copyOver(ctx, to, previous)
	case s.Slot == p.manifest.Active:
		p.replace(previous, nil)
		slots = append(slots, previous)
	}
	if err != nil {
		return err
	}
	d, err := p.draftSave(ctx, slots, state, SlotWrite{Replace: true, Rows: s.Rows, More: s.more}, header{Tick: s.Tick, SavedAt: s.SavedAt, Host: s.Header})
	if err != nil {
		return err
	}
	p.manifest.list(s.Slot, true)
	return d.publish(ctx)
}

func (p *plan) importLedger(ctx context.Context, rows []Row) error {
	to := p.world.id.ledger()
	all, err := freshRowSet(rows, header{})
	if err != nil {
		return to.refuse(err)
	}
	if err := p.setAsideIfDamaged(ctx, to); err != nil {
		return err
	}
	p.replace(to, all)
	p.manifest.Ledger = true
	return nil
}

// writeProfile ends any hold on the profile if it may overwrite, and otherwise
// needs it to be free.
func (im importer) writeProfile(ctx context.Context, it *profileItem) error {
	id := it.id()
	rows, rowsErr := freshRowSet(it.Rows, header{})
	mail, mailErr := encodeMessages(it.Mail)
	writes, err := im.archive.keepIfDamaged(ctx, id.place())
	if err := cmp.Or(rowsErr, mailErr, err); err != nil {
		return err
	}
	batch := &store.Batch{Writes: append(writes,
		store.Write{Space: id.place().space, Clear: true, Values: rows},
		store.Write{Space: id.mailbox().space, Clear: it.Mail != nil, Values: mail})}
	if im.Overwrite {
		batch.Release = []string{id.place().space}
	} else {
		batch.Guards = []store.Guard{{Fence: id.place().space}}
	}
	return id.failed(im.archive.store.Commit(ctx, batch))
}

func readOnlyItem(file io.Reader) (only item, err error) {
	items := 0
	err = readFile(file, func(it item) error { only = it; items++; return nil })
	if err == nil && items != 1 {
		err = fmt.Errorf("%w: it must hold one item, not %d", ErrBadFile, items)
	}
	return only, err
}

// ParseSlot returns the save in a file of one slot, and the world that it was of.
// A running world stores it with a Commit, and a stopped one with ImportSlot.
func ParseSlot(file io.Reader) (*Save, WorldID, error) {
	it, err := readOnlyItem(file)
	if err != nil {
		return nil, WorldID{}, err
	}
	if it.World == nil || len(it.World.Slots) != 1 {
		return nil, WorldID{}, fmt.Errorf("%w: it must hold one world with one slot", ErrBadFile)
	}
	s := it.World.Slots[0]
	return &Save{Header: s.Header, Tick: s.Tick, SavedAt: s.SavedAt, Rows: s.Rows, More: s.more}, it.World.id(), nil
}

// A ProfileFile is an exported profile.
type ProfileFile struct {
	ID   ProfileID
	Rows []Row
	Mail []Message
}

// ParseProfile returns what a file of one profile holds.
func ParseProfile(file []byte) (ProfileFile, error) {
	it, err := readOnlyItem(bytes.NewReader(file))
	if err != nil {
		return ProfileFile{}, err
	}
	if it.Profile == nil {
		return ProfileFile{}, fmt.Errorf("%w: it must hold one profile", ErrBadFile)
	}
	return ProfileFile{it.Profile.id(), it.Profile.Rows, it.Profile.Mail}, nil
}

// ImportProfile stores a file's profile under id, whoever's it was. While a
// world holds the profile, the error is a *HeldError.
func (a *Archive) ImportProfile(ctx context.Context, id ProfileID, file ProfileFile, overwrite bool) error {
	it := item{Profile: &profileItem{id.Group, id.User, file.Rows, file.Mail}}
	if !overwrite {
		if err := (importer{archive: a}).checkAbsent(ctx, it); err != nil {
			return err
		}
	}
	return importer{archive: a}.writeProfile(ctx, it.Profile)
}
