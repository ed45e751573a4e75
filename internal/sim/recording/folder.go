package recording

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const extension = ".gsrec"

// Folder is where a server keeps its recordings.
type Folder struct {
	Dir string
	// MaxBytes is the size at which a recording ends.
	MaxBytes int
	// All is whether every world is recorded from its start.
	All bool
	// Quota limits all the recordings together.
	Quota *Quota
}

// prefix starts the name of each of a world's files. Kinds and names hold no dot.
func prefix(kind, name string) string { return kind + "." + name + "." }

// Begin starts a recording of a world. The caller must [Writer.End] it.
func (f Folder) Begin(kind, name string, now time.Time, log *slog.Logger) *Writer {
	id := prefix(kind, name) + now.UTC().Format("20060102-150405.000-") + strings.ToLower(rand.Text()[:6]) + extension
	return newWriter(id, f.MaxBytes, f.Quota, log, func() (file, error) {
		if err := os.MkdirAll(f.Dir, 0o700); err != nil {
			return nil, err
		}
		return os.OpenFile(filepath.Join(f.Dir, id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	})
}

func belongs(id, kind, name string) bool {
	return strings.HasPrefix(id, prefix(kind, name)) && strings.HasSuffix(id, extension) && id == filepath.Base(id)
}

// List describes a world's recordings, oldest first.
func (f Folder) List(kind, name string) (files []fs.FileInfo, err error) {
	entries, err := os.ReadDir(f.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list recordings: %w", err)
	}
	for _, entry := range entries {
		if !belongs(entry.Name(), kind, name) {
			continue
		}
		if info, err := entry.Info(); err == nil { // or it has just been deleted
			files = append(files, info)
		}
	}
	return files, nil
}

// Open opens one of a world's recordings. For any other id the error is [fs.ErrNotExist].
func (f Folder) Open(kind, name, id string) (*os.File, error) {
	if !belongs(id, kind, name) {
		return nil, fs.ErrNotExist
	}
	return os.OpenInRoot(f.Dir, id)
}

// Delete deletes one of a world's recordings. For any other id the error is [fs.ErrNotExist].
func (f Folder) Delete(kind, name, id string) error {
	if !belongs(id, kind, name) {
		return fs.ErrNotExist
	}
	return os.Remove(filepath.Join(f.Dir, id))
}
