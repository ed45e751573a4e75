package programs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// errNotKept means that a program is in no file any more.
var errNotKept = errors.New("this server has no copy of it")

// Library is the programs that one server has in hand. The zero value is empty,
// and it is safe for concurrent use.
type Library struct {
	mu       sync.Mutex
	programs []*Program
}

// Current returns the program that a command's file has now.
func (l *Library) Current(c Command) (*Program, error) { return l.take(c, hashOf(c.path), c.path) }

// Find returns the first of some programs that a command's file has or had.
func (l *Library) Find(c Command, hashes ...string) (*Program, error) {
	for _, hash := range hashes {
		if p := l.held(c, hash); p != nil {
			return p, nil
		}
		for _, path := range []string{copyPath(c.path, hash), c.path} {
			if hashOf(path) == hash {
				return l.take(c, hash, path)
			}
		}
	}
	copies := make([]string, len(hashes))
	for i, hash := range hashes {
		copies[i] = filepath.Base(copyPath(c.path, hash))
	}
	return nil, fmt.Errorf("program %s: %w (%s)", strings.Join(hashes, " or "), errNotKept, strings.Join(copies, " or "))
}

func (l *Library) held(c Command, hash string) *Program {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.programs, func(p *Program) bool { return p.path == c.path && p.Hash == hash }); i >= 0 {
		return l.programs[i]
	}
	return nil
}

// take reads a program from a path, unless the library has the one that is expected there.
func (l *Library) take(c Command, expected, path string) (_ *Program, err error) {
	if p := l.held(c, expected); p != nil {
		return p, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	p := &Program{path: c.path, mode: info.Mode().Perm()}
	if p.content, err = os.CreateTemp("", "gameserver-program-"); err != nil {
		return nil, fmt.Errorf("keep a copy of %s: %w", path, err)
	}
	_ = os.Remove(p.content.Name()) // or else close does
	if p.Hash, err = copyAndHash(p.content, file); err != nil {
		p.close()
		return nil, fmt.Errorf("keep a copy of %s: %w", path, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.programs = append(l.programs, p)
	return p, nil
}

// Retain lets go of all programs but these, and deletes the other copies of their files.
func (l *Library) Retain(wanted []*Program) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.programs = slices.DeleteFunc(l.programs, func(p *Program) bool {
		if !slices.Contains(wanted, p) {
			p.close()
		}
		return !slices.Contains(wanted, p)
	})
	for _, p := range wanted {
		before, after, _ := strings.Cut(filepath.Base(copyPath(p.path, "\x00")), "\x00")
		entries, _ := os.ReadDir(filepath.Dir(p.path)) // what is left is only clutter
		for _, entry := range entries {
			hash := strings.TrimSuffix(strings.TrimPrefix(entry.Name(), before), after)
			isWanted := func(other *Program) bool { return other.path == p.path && other.Hash == hash }
			if entry.Name() == before+hash+after && len(hash) == hashDigits && !slices.ContainsFunc(wanted, isWanted) {
				_ = os.Remove(copyPath(p.path, hash))
			}
		}
	}
}

// Close lets go of every program, and leaves the copies for the next start.
func (l *Library) Close() { l.Retain(nil) }
