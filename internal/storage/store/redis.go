package store

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// The keys in Redis. A name always comes last, so it may hold any text.
const (
	directoryKey = "gameserver:spaces" // a sorted set of the names of spaces
	valuesKey    = "gameserver:space:" // a hash
	orderKey     = "gameserver:order:" // a sorted set of that hash's keys
	fenceKey     = "gameserver:fence:" // a hash of token, holder and seq
)

var (
	//go:embed lua/claim.lua
	claimSource string
	//go:embed lua/commit.lua
	commitSource string
	//go:embed lua/range.lua
	rangeSource string
)

// Redis is a Store in a standalone Redis, or in the master that Sentinel names.
type Redis struct {
	client              *redis.Client
	address             string // for messages; holds no credentials
	claim, commit, scan *redis.Script
}

var _ Store = (*Redis)(nil)

// call returns when ctx is cancelled, which go-redis does not while it reads.
func call[T any](ctx context.Context, s *Redis, command func() (T, error)) (T, error) {
	type reply struct {
		value T
		err   error
	}
	replies := make(chan reply, 1)
	go func() {
		value, err := command()
		replies <- reply{value, err}
	}()
	var r reply
	select {
	case r = <-replies:
	case <-ctx.Done():
		r.err = ctx.Err()
	}
	if r.err != nil {
		r.err = fmt.Errorf("redis at %s: %w", s.address, r.err)
	}
	return r.value, r.err
}

// FenceKey is the key of a fence: a hash whose field "token" a Guard checks.
func FenceKey(fence string) string { return fenceKey + fence }

// Run runs a script that returns a list of strings. The client may send it twice.
func (s *Redis) Run(ctx context.Context, script *redis.Script, keys []string, args ...any) ([]string, error) {
	return call(ctx, s, func() ([]string, error) { return script.Run(ctx, s.client, keys, args...).StringSlice() })
}

// Read implements Store.
func (s *Redis) Read(ctx context.Context, space string, r Range) ([]Entry, error) {
	if r == (Range{}) {
		// With no values, the order still tells an empty space from a lost hash.
		if entries, err := s.readAll(ctx, space); err != nil || len(entries) > 0 {
			return entries, err
		}
	}
	low, high := "["+r.From, "+"
	if r.To != "" {
		high = "(" + r.To
	}
	args := []any{low, high, "BYLEX"}
	if r.Reverse {
		args = []any{high, low, "BYLEX", "REV"}
	}
	if r.Limit > 0 {
		args = append(args, "LIMIT", 0, r.Limit)
	}
	flat, err := s.Run(ctx, s.scan, []string{valuesKey + space, orderKey + space}, args...)
	var entries []Entry
	for pair := range slices.Chunk(flat, 2) {
		entries = append(entries, Entry{pair[0], []byte(pair[1])})
	}
	return entries, err
}

// readAll needs no script, and leaves the sorting to this process.
func (s *Redis) readAll(ctx context.Context, space string) ([]Entry, error) {
	values, err := call(ctx, s, func() (map[string]string, error) { return s.client.HGetAll(ctx, valuesKey+space).Result() })
	var entries []Entry
	for key, value := range values {
		entries = append(entries, Entry{key, []byte(value)})
	}
	sortEntries(entries)
	return entries, err
}

// Spaces implements Store.
func (s *Redis) Spaces(ctx context.Context, prefix string) ([]string, error) {
	span := redis.ZRangeArgs{Key: directoryKey, Start: "[" + prefix, Stop: prefixEnd(prefix), ByLex: true}
	return call(ctx, s, func() ([]string, error) { return s.client.ZRangeArgs(ctx, span).Result() })
}

// prefixEnd returns the bound just past every name that starts with prefix.
func prefixEnd(prefix string) string {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return "(" + prefix[:i] + string([]byte{prefix[i] + 1})
		}
	}
	return "+"
}

// Claim implements Store.
func (s *Redis) Claim(ctx context.Context, c Claim) error {
	if err := c.check(); err != nil {
		return err
	}
	keys := []string{FenceKey(c.Fence)}
	if c.Lease.Fence != "" {
		keys = append(keys, FenceKey(c.Lease.Fence))
	}
	reply, err := s.Run(ctx, s.claim, keys, c.Token, c.Holder, c.Steal, c.Replaces, c.Lease.Token)
	switch {
	case err != nil || len(reply) == 0:
		return err
	case reply[0] == "lease":
		return ErrLeaseLost
	default:
		return &FencedError{Fence: c.Fence, Holder: reply[2], Token: reply[3]}
	}
}

// Commit implements Store.
func (s *Redis) Commit(ctx context.Context, b *Batch) error {
	if err := b.check(); err != nil {
		return err
	}
	keys, args := commitArgs(b)
	reply, err := s.Run(ctx, s.commit, keys, args...)
	if err != nil {
		return err
	}
	return refusal(reply, b.Guards)
}

func commitArgs(b *Batch) (keys []string, args []any) {
	keys, args = []string{directoryKey}, []any{b.Seq, len(b.Guards)}
	for _, guard := range b.Guards {
		keys, args = append(keys, fenceKey+guard.Fence), append(args, guard.Token)
	}
	args = append(args, len(b.Writes))
	for _, w := range b.Writes {
		var sets, deletions []any
		for key, value := range w.Values {
			if value == nil {
				deletions = append(deletions, key)
			} else {
				sets = append(sets, key, value)
			}
		}
		keys = append(keys, valuesKey+w.Space, orderKey+w.Space)
		args = append(append(args, w.Space, w.Clear, len(sets)/2), sets...)
		args = append(append(args, len(deletions)), deletions...)
	}
	for _, name := range b.Release {
		keys = append(keys, fenceKey+name)
	}
	return keys, args
}

// refusal turns a script's reply into a *FencedError, or nil if it is empty.
func refusal(reply []string, guards []Guard) error {
	if len(reply) == 0 {
		return nil
	}
	guard, err := strconv.Atoi(reply[1])
	if err != nil {
		return fmt.Errorf("unexpected reply from Redis: %w", err)
	}
	return &FencedError{Fence: guards[guard].Fence, Holder: reply[2], Free: reply[0] == "free", Behind: reply[0] == "behind"}
}

// Close implements Store.
func (s *Redis) Close() error { return s.client.Close() }
