package tapes

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pion/rtp"
	"github.com/pion/webrtc/v4/pkg/media/oggwriter"
)

const (
	// backlog is how many packets may wait for the disk: about ten seconds' worth.
	backlog = 512
	// pageBytes bounds what Ogg adds to a packet, and headerBytes what it adds to a file.
	pageBytes, headerBytes = 34, 256
)

// ErrErased stops the tape of a user who is being erased. It is not logged, since that would name them.
var ErrErased = errors.New("the user is being erased")

var (
	errFull    = errors.New("the recordings have reached max_user_bytes or max_total_bytes")
	errDeleted = errors.New("the file was deleted")
)

// A Tape is one recording in progress. Its methods never block, and are for one goroutine at a time.
type Tape struct {
	store   *Store
	about   Info
	packets chan []byte
	// deleted says that the file may have been.
	deleted chan struct{}
	stopped atomic.Bool

	// The rest belongs to the goroutine that writes, and is nil between two files.
	info   *Info
	file   *os.File
	writer *oggwriter.Writer
	track  *oggwriter.Track
}

// Begin starts a recording, which has a file from its first packet on. [Tape.Close] must follow.
func (s *Store) Begin(user, kind, world string) *Tape {
	t := &Tape{
		store: s, about: Info{User: user, Kind: kind, World: world, Active: true},
		packets: make(chan []byte, backlog), deleted: make(chan struct{}, 1),
	}
	s.mu.Lock()
	t.stopped.Store(!s.fits(user, leastCharge))
	s.mu.Unlock()
	full := t.Stopped()
	s.writing.Go(func() {
		if full {
			t.stop(errFull)
		}
		t.run()
		t.stop(t.finish())
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.rolling, t)
	})
	return t
}

func (t *Tape) run() {
	for {
		select {
		case packet, open := <-t.packets:
			if !open {
				return
			} else if !t.Stopped() {
				t.stop(t.write(packet))
			}
		case <-t.deleted:
			// A deleted file is on the disk until it is closed, and the player may say no more.
			if t.info != nil && errors.Is(t.resize(func(bytes int64) int64 { return bytes }), errDeleted) {
				t.stop(t.finish())
			}
		}
	}
}

func (t *Tape) notifyDeleted() {
	select {
	case t.deleted <- struct{}{}:
	default:
	}
}

// Write adds a valid Opus packet, unless the disk is far behind.
func (t *Tape) Write(packet []byte) {
	select {
	case t.packets <- slices.Clone(packet):
	default:
	}
}

// Stopped reports whether the tape takes no more, as the store is full or has failed, or its user is erased.
func (t *Tape) Stopped() bool { return t.stopped.Load() }

// Close ends the recording.
func (t *Tape) Close() { close(t.packets) }

func (t *Tape) stop(cause error) {
	if cause == nil {
		return
	}
	if t.stopped.Store(true); !errors.Is(cause, ErrErased) {
		t.store.log.Warn("a voice recording has stopped", "user", t.about.User, "kind", t.about.Kind, "world", t.about.World, "error", cause)
	}
}

func (t *Tape) write(packet []byte) error {
	size := int64(len(packet) + pageBytes)
	err := t.makeRoom(size)
	for errors.Is(err, errDeleted) {
		if err = t.finish(); err == nil {
			err = t.makeRoom(size)
		}
	}
	if err != nil {
		return err
	}
	return t.track.WriteRTP(&rtp.Packet{Payload: packet})
}

// makeRoom sees that there is a file that may grow by size, and counts that.
func (t *Tape) makeRoom(size int64) (err error) {
	s := t.store
	s.mu.Lock()
	long := t.info != nil && t.info.Bytes+size > s.limits.FileBytes
	s.mu.Unlock()
	if long {
		err = t.finish()
	}
	switch {
	case err != nil || t.info != nil:
	case s.Guard != nil:
		err = s.Guard(t.about.User, t.create)
	default:
		err = t.create()
	}
	if err != nil {
		return err
	}
	return t.resize(func(bytes int64) int64 { return bytes + size })
}

// resize changes what the file counts for, unless that is more than there is room for.
func (t *Tape) resize(to func(bytes int64) int64) error {
	s := t.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files[t.info.ID] == nil {
		return errDeleted
	}
	resized := Info{Bytes: to(t.info.Bytes)}
	growth := resized.charge() - t.info.charge()
	if growth > 0 && !s.fits(t.info.User, growth) {
		return errFull
	}
	t.info.Bytes = resized.Bytes
	s.count(t.info.User, growth)
	return nil
}

func (t *Tape) create() (err error) {
	s, info := t.store, t.about
	info.StartedAt, info.Bytes = time.Now().UTC().Truncate(time.Second), headerBytes
	info.ID = info.StartedAt.Format(timeLayout) + "-" + time.Now().Format(".000000")[1:] + strings.ToLower(rand.Text()[:8])
	s.folders.Lock()
	defer s.folders.Unlock()
	s.mu.Lock()
	fits := s.fits(info.User, leastCharge)
	s.mu.Unlock()
	if t.Stopped() {
		return ErrErased
	} else if !fits {
		return errFull
	}
	folder := s.folderOf(info.User)
	if _, missing := os.Stat(filepath.Join(folder, userFile)); missing != nil { // An operator may have emptied it.
		defer func() {
			if t.info == nil {
				err = errors.Join(err, removeEmpty(folder))
			}
		}()
		if err := WriteSynced(filepath.Join(folder, userFile), []byte(info.User)); err != nil {
			return err
		}
	}
	if t.file, err = os.OpenFile(s.pathOf(&info), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	s.mu.Lock()
	t.info, s.files[info.ID], s.rolling[t] = &info, &info, true
	s.count(info.User, leastCharge)
	s.mu.Unlock()
	if t.writer, err = oggwriter.NewWriter(unclosable{t.file}, oggwriter.WithSeekableOutput(t.file), oggwriter.WithChannelCount(1)); err == nil {
		t.track, err = t.writer.NewTrack(0)
	}
	return err
}

// WriteSynced makes a private file, and its folder, and returns once the data is on the disk.
func WriteSynced(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) //nolint:gosec // the config names the folder
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// unclosable keeps the Ogg writer from closing a file whose size is still to be read.
type unclosable struct{ file *os.File }

func (u unclosable) Write(p []byte) (int, error) { return u.file.Write(p) }

// finish completes the file, if there is one.
func (t *Tape) finish() (err error) {
	if t.info == nil {
		return nil
	}
	if t.writer != nil {
		err = t.writer.Close()
	}
	if stat, statErr := t.file.Stat(); statErr == nil {
		_ = t.resize(func(int64) int64 { return stat.Size() }) // it only shrinks, or has been deleted
	}
	t.store.mu.Lock()
	t.info.Active = false
	t.store.mu.Unlock()
	err = errors.Join(err, t.file.Close())
	t.info, t.file, t.writer, t.track = nil, nil, nil, nil
	return err
}
