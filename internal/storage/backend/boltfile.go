package backend

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/gameserver/gameserver/store"
)

// The files in a data folder.
const (
	DataFile     = "gameserver.db"
	LastGoodFile = DataFile + ".last-good"
)

// noWait is the shortest lock timeout; to bbolt, zero means for ever.
const noWait = time.Nanosecond

// readerWait is how long a reader's lock may delay the writer. Even our own can: bbolt
// frees it only by closing the file, which a process that is being started still holds.
const readerWait = 2 * time.Second

// firstMapBytes spares a new store's first saves the doublings of its memory map
// from 32 KiB, at each of which bbolt copies all that the transaction has written.
const firstMapBytes = 4 << 20

// OpenBolt opens the store in dir, creating it if there is none. It checks the
// whole file first, and copies one that is sound to LastGoodFile.
func OpenBolt(dir string, log *slog.Logger) (*Bolt, error) {
	db, err := openChecked(filepath.Join(dir, DataFile), filepath.Join(dir, LastGoodFile), log)
	if err != nil {
		return nil, explainOpen(dir, err)
	}
	return startBolt(db)
}

func explainOpen(dir string, err error) error {
	path, lastGood := filepath.Join(dir, DataFile), filepath.Join(dir, LastGoodFile)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return fmt.Errorf("the data folder %s is in use by another gameserver process: stop it, or choose another folder", dir)
	case errors.Is(err, store.ErrCorrupt) && exists(lastGood):
		return fmt.Errorf("open %s: %w; it was left as it is, and %s is a copy from the last good start", path, err, lastGood)
	case errors.Is(err, syscall.ENOMEM):
		return fmt.Errorf("open %s: %w; the whole file is mapped into memory, so raise the limit on address space (ulimit -v)", path, err)
	}
	return fmt.Errorf("open %s: %w", path, err)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func openChecked(path, lastGood string, log *slog.Logger) (*bbolt.DB, error) {
	var err error
	switch {
	case exists(path):
		err = inspect(path, lastGood, log)
	case exists(lastGood):
		err = fmt.Errorf("%w: it is missing (to start empty, remove the last good copy too)", store.ErrCorrupt)
	default:
		err = create(path)
	}
	if err != nil {
		return nil, err
	}
	return bbolt.Open(path, 0o600, &bbolt.Options{Timeout: readerWait, FreelistType: bbolt.FreelistMapType, InitialMmapSize: firstMapBytes})
}

// create builds the file under another name, so that a file at path is never
// legitimately empty, even after a crash.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft := path + ".new-" + rand.Text()
	defer func() { _ = os.Remove(draft) }()
	db, err := bbolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		_, spacesErr := tx.CreateBucket([]byte(spacesBucket))
		_, fencesErr := tx.CreateBucket([]byte(fencesBucket))
		return errors.Join(spacesErr, fencesErr)
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link cannot replace the file of a server that won a race.
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	_ = syncPath(filepath.Dir(path), os.O_RDONLY) // Not every system can sync a folder.
	return nil
}

func syncPath(path string, flag int) error {
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// inspect checks the file without opening it for writing, and renews its last good copy.
func inspect(path, lastGood string, log *slog.Logger) error {
	db, damaged, err := openSound(path)
	if err != nil {
		return err
	}
	if damaged > 0 {
		log.Warn("the data file holds damaged records, so its last good copy was not renewed", "file", path, "records", damaged)
	} else if err := db.View(func(tx *bbolt.Tx) error { return copyFile(tx, lastGood) }); err != nil {
		log.Warn("the last good copy of the data file was not renewed", "file", lastGood, "error", err)
	}
	return db.Close()
}

// openSound opens for reading a file whose structure is sound, and counts its damaged values.
func openSound(path string) (db *bbolt.DB, damaged int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		return nil, 0, fmt.Errorf("%w: it was truncated to 0 bytes", store.ErrCorrupt)
	}
	if db, err = openReadOnly(path); err != nil {
		return nil, 0, err
	}
	check := func(tx *bbolt.Tx) error {
		info, err := file.Stat() // Only under the lock is the size settled.
		if err != nil {
			return err
		}
		if err = checkLayout(file, info.Size(), db.Info().PageSize); err == nil {
			damaged, err = checkContent(tx)
		}
		return asDamage(err)
	}
	if err := catchDamage(func() error { return db.View(check) }); err != nil {
		_ = db.Close()
		return nil, 0, err
	}
	return db, damaged, nil
}

func openReadOnly(path string) (db *bbolt.DB, err error) {
	err = catchDamage(func() error {
		db, err = bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: noWait})
		return asDamage(err)
	})
	return db, err
}

// asDamage blames the file for any error but the system's or the lock's.
func asDamage(err error) error {
	if _, system := errors.AsType[syscall.Errno](err); err == nil || system || errors.Is(err, bolterrors.ErrTimeout) {
		return err
	}
	return fmt.Errorf("%w: %w", store.ErrCorrupt, err)
}

// checkContent returns the number of damaged values, or a fault in the structure.
func checkContent(tx *bbolt.Tx) (damaged int, err error) {
	spaces, fences := tx.Bucket([]byte(spacesBucket)), tx.Bucket([]byte(fencesBucket))
	if spaces == nil || fences == nil {
		return 0, errors.New("it lacks the buckets of a gameserver store")
	}
	err = spaces.ForEach(func(name, _ []byte) error {
		space := spaces.Bucket(name)
		if space == nil || space.Sequence() != nameSum(name) {
			return fmt.Errorf("the name of space %.80q fails its checksum", name)
		}
		return space.ForEach(func(k, v []byte) error {
			if len(v) < crc32.Size || binary.BigEndian.Uint32(v) != entrySum(k, v[crc32.Size:]) {
				damaged++
			}
			return nil
		})
	})
	if err != nil {
		return 0, err
	}
	for fault := range tx.Check() {
		err = cmp.Or(err, fault)
	}
	return damaged, err
}

func copyFile(tx *bbolt.Tx, path string) error {
	draft := path + ".new"
	defer func() { _ = os.Remove(draft) }()
	if err := tx.CopyFile(draft, 0o600); err != nil {
		return err
	}
	if err := syncPath(draft, os.O_RDWR); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
