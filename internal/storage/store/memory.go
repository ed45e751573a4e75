package store

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
)

// Memory is a Store that keeps nothing on disk. It starts no goroutine.
type Memory struct {
	mu     sync.Mutex
	spaces map[string]map[string][]byte
	fences map[string]fence
}

var _ Store = (*Memory)(nil)

// NewMemory returns an empty store.
func NewMemory() *Memory {
	return &Memory{spaces: map[string]map[string][]byte{}, fences: map[string]fence{}}
}

// Read implements Store.
func (m *Memory) Read(ctx context.Context, space string, r Range) ([]Entry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var entries []Entry
	for key, value := range m.spaces[space] {
		if r.contains(key) {
			entries = append(entries, Entry{key, value})
		}
	}
	sortEntries(entries)
	if r.Reverse {
		slices.Reverse(entries)
	}
	if r.Limit > 0 {
		entries = entries[:min(r.Limit, len(entries))]
	}
	for i := range entries {
		entries[i].Value = bytes.Clone(entries[i].Value)
	}
	return entries, ctx.Err()
}

func sortEntries(entries []Entry) {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
}

// Spaces implements Store.
func (m *Memory) Spaces(ctx context.Context, prefix string) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var names []string
	for name := range m.spaces {
		if strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, ctx.Err()
}

// Claim implements Store.
func (m *Memory) Claim(ctx context.Context, c Claim) error { return m.update(ctx, c) }

// Commit implements Store.
func (m *Memory) Commit(ctx context.Context, b *Batch) error { return m.update(ctx, b) }

// Close does nothing, so a test can start a second server on the same data.
func (m *Memory) Close() error { return nil }

// change is a Claim or a *Batch.
type change interface {
	check() error
	apply(transaction) error
}

func (m *Memory) update(ctx context.Context, c change) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := c.check(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return c.apply(m)
}

func (m *Memory) fence(name string) fence { return m.fences[name] }

func (m *Memory) setFence(name string, f fence) error {
	if f.Token == "" {
		delete(m.fences, name)
	} else {
		m.fences[name] = f
	}
	return nil
}

func (m *Memory) write(w Write) error {
	space := m.spaces[w.Space]
	if space == nil || w.Clear {
		space = make(map[string][]byte, len(w.Values))
		m.spaces[w.Space] = space
	}
	for key, value := range w.Values {
		if value == nil {
			delete(space, key)
		} else {
			space[key] = value
		}
	}
	if len(space) == 0 {
		delete(m.spaces, w.Space)
	}
	return nil
}
