// Package tapes keeps recordings of players' voices as Ogg Opus files, within
// bounds of size and age. Each user has a folder, in which one file holds their id.
package tapes

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Limits bounds a store. None may be zero.
type Limits struct {
	// FileBytes is the size at which a recording goes on in a new file.
	FileBytes, UserBytes, TotalBytes int64
	// Age is how long a file is kept, by the store's owner, who calls [Store.Delete].
	Age time.Duration
}

// Info describes one file.
type Info struct {
	ID        string    `json:"id"`
	User      string    `json:"user"`
	Kind      string    `json:"kind"`
	World     string    `json:"world"`
	StartedAt time.Time `json:"started_at"`
	Bytes     int64     `json:"bytes"`
	Active    bool      `json:"active" doc:"Whether it is still being made"`
}

const (
	userFile   = "user"
	extension  = ".opus"
	timeLayout = "20060102T150405Z"
	// hashBytes of the hash of a user's id name their folder.
	hashBytes = 16
	// leastCharge is what any file counts for, so that the limits bound their number too.
	leastCharge = 16 << 10
)

func (i *Info) charge() int64 { return max(i.Bytes, leastCharge) }

// Store is a folder of recordings. It is safe for concurrent use.
type Store struct {
	// Guard, if it is set before the first tape, runs for each new file, off the path of
	// the sound. It calls create or refuses, which stops the tape.
	Guard func(user string, create func() error) error

	dir     string
	limits  Limits
	log     *slog.Logger
	writing sync.WaitGroup
	// folders is held while files are made or removed, and mu never while the disk is used.
	folders sync.Mutex

	mu     sync.Mutex
	files  map[string]*Info
	byUser map[string]int64
	total  int64
	// rolling has the tapes that have made a file, until they end.
	rolling map[*Tape]bool
}

// Open reads what a folder holds, and removes what a crash has left there that
// nothing could list. The folder is made with the first recording.
func Open(dir string, limits Limits, log *slog.Logger) (*Store, error) {
	s := &Store{dir: dir, limits: limits, log: log, files: map[string]*Info{}, byUser: map[string]int64{}, rolling: map[*Tape]bool{}}
	folders, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, folder := range folders {
		if hash, err := hex.DecodeString(folder.Name()); err != nil || len(hash) != hashBytes || folder.Type().IsRegular() {
			continue // It is not one of ours.
		}
		if err := s.load(filepath.Join(dir, folder.Name())); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// load takes in one user's folder. It leaves alone any file that a store does not make.
func (s *Store) load(folder string) error {
	id, err := os.ReadFile(filepath.Join(folder, userFile)) //nolint:gosec // the config names the folder
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	user, kept := string(id), 0
	for _, entry := range entries {
		switch info, path := describe(user, entry), filepath.Join(folder, entry.Name()); {
		case info == nil:
		case s.folderOf(user) != folder:
			s.log.Warn("deleting a voice recording whose user is not known, as no erasure could find it", "file", path)
			fallthrough
		case info.Bytes == 0:
			err = errors.Join(err, os.Remove(path))
		default:
			s.files[info.ID] = info
			s.count(user, info.charge())
			kept++
		}
	}
	if kept == 0 {
		err = errors.Join(err, removeEmpty(folder))
	}
	return err
}

// removeEmpty is for a user's folder that has no recording, where no erasure would find their id.
func removeEmpty(folder string) error {
	if err := os.Remove(filepath.Join(folder, userFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = os.Remove(folder) // it stays if someone has put other files there
	return nil
}

// describe gives nil unless the file is named as [Store.pathOf] names them.
func describe(user string, entry fs.DirEntry) *Info {
	parts := strings.Split(entry.Name(), ".")
	stamp, _, _ := strings.Cut(parts[0], "-")
	started, err := time.Parse(timeLayout, stamp)
	stat, statErr := entry.Info()
	if err != nil || statErr != nil || len(parts) != 4 || "."+parts[3] != extension {
		return nil
	}
	return &Info{ID: parts[0], User: user, Kind: parts[1], World: parts[2], StartedAt: started, Bytes: stat.Size()}
}

func (s *Store) folderOf(user string) string {
	sum := sha256.Sum256([]byte(user))
	return filepath.Join(s.dir, hex.EncodeToString(sum[:hashBytes]))
}

func (s *Store) pathOf(i *Info) string {
	return filepath.Join(s.folderOf(i.User), i.ID+"."+i.Kind+"."+i.World+extension)
}

// count needs mu.
func (s *Store) count(user string, bytes int64) {
	s.total += bytes
	if s.byUser[user] += bytes; s.byUser[user] == 0 {
		delete(s.byUser, user)
	}
}

// fits needs mu.
func (s *Store) fits(user string, bytes int64) bool {
	return s.total+bytes <= s.limits.TotalBytes && s.byUser[user]+bytes <= s.limits.UserBytes
}

// List gives, oldest first, the files that match.
func (s *Store) List(match func(*Info) bool) (found []Info) {
	s.mu.Lock()
	for info := range maps.Values(s.files) {
		if match(info) {
			found = append(found, *info)
		}
	}
	s.mu.Unlock()
	slices.SortFunc(found, func(a, b Info) int { return strings.Compare(a.ID, b.ID) })
	return found
}

// Read gives a user's file as it now is, or [fs.ErrNotExist].
func (s *Store) Read(user, id string) ([]byte, error) {
	found := s.List(func(i *Info) bool { return i.User == user && i.ID == id })
	if len(found) == 0 {
		return nil, fs.ErrNotExist
	}
	return os.ReadFile(s.pathOf(&found[0]))
}

// Delete removes the files that match, and reports how many there were. A tape that was writing one goes on in another.
func (s *Store) Delete(match func(*Info) bool) (deleted int, err error) {
	s.folders.Lock()
	defer s.folders.Unlock()
	for _, info := range s.List(match) {
		if failure := s.remove(&info); failure != nil {
			err = errors.Join(err, failure)
		} else {
			deleted++
		}
	}
	return deleted, err
}

// remove needs folders. After a failure the file is still listed, so that it can be tried again.
func (s *Store) remove(info *Info) error {
	s.mu.Lock()
	last := s.byUser[info.User] == s.files[info.ID].charge()
	s.mu.Unlock()
	path := s.pathOf(info)
	if last {
		path = s.folderOf(info.User)
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count(info.User, -s.files[info.ID].charge())
	delete(s.files, info.ID)
	if info.Active {
		for t := range s.rolling {
			if t.about.User == info.User {
				t.notifyDeleted()
			}
		}
	}
	return nil
}

// Erase removes the files of the users that match, and stops their tapes that have made one.
func (s *Store) Erase(match func(user string) bool) error {
	s.folders.Lock()
	s.mu.Lock()
	for t := range s.rolling {
		if match(t.about.User) {
			t.stopped.Store(true)
		}
	}
	s.mu.Unlock()
	s.folders.Unlock()
	_, err := s.Delete(func(i *Info) bool { return match(i.User) })
	return err
}

// Wait returns when every tape, which must have been closed, is on the disk.
func (s *Store) Wait() { s.writing.Wait() }
