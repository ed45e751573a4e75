package archive

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/backoff"
	"github.com/gameserver/gameserver/store"
)

const (
	// lockPatience is how long one holder may keep a lock from another. It only
	// decides who goes first: a holder that loses its lock starts over.
	lockPatience               = time.Second
	minLockPause, maxLockPause = time.Millisecond, 32 * time.Millisecond
)

// lockFence is a hash, as a crash leaves the fence in the store until its next use.
func lockFence(name string) string { return fmt.Sprintf("lock/%x", sha256.Sum256([]byte(name))) }

// Transact calls decide, and applies its postings, all or none. Transactions that
// share a lock take effect one after another, on any nodes. A lock's name is any
// text. decide should only read, since it is called again if a lock is lost.
func (a *Archive) Transact(ctx context.Context, locks []string, decide func() ([]Posting, error)) error {
	fences := make([]string, len(locks))
	for i, name := range locks {
		fences[i] = lockFence(name)
	}
	slices.Sort(fences) // so that no two wait for each other
	fences = slices.Compact(fences)
	for {
		if lost, err := (transaction{a, fences, decide}).try(ctx); !lost {
			return err
		}
	}
}

type transaction struct {
	archive *Archive
	fences  []string
	decide  func() ([]Posting, error)
}

func (t transaction) try(ctx context.Context) (lost bool, err error) {
	var guards []store.Guard
	released := false
	defer func() {
		if !released {
			t.unlock(ctx, guards)
		}
	}()
	for _, fence := range t.fences {
		guard := store.Guard{Fence: fence, Token: rand.Text()}
		guards = append(guards, guard) // a claim that fails may still have happened
		if err := t.lock(ctx, guard); err != nil {
			return false, fmt.Errorf("take a lock: %w", err)
		}
	}
	postings, err := t.decide()
	if err != nil {
		return false, err
	}
	writes, err := encodePostings(postings)
	if err != nil {
		return false, err
	}
	if err := t.archive.store.Commit(ctx, &store.Batch{Guards: guards, Writes: writes, Release: t.fences}); err != nil {
		return errors.Is(err, ErrFenced), fmt.Errorf("commit a transaction: %w", err)
	}
	released = true
	return false, nil
}

// lock waits for a fence, and takes it from a holder that seems to have died.
func (t transaction) lock(ctx context.Context, guard store.Guard) error {
	claim := store.Claim{Guard: guard, Holder: guard.Token}
	var rival string
	var since time.Time
	for pause := minLockPause; ; pause = min(2*pause, maxLockPause) {
		err := t.archive.store.Claim(ctx, claim)
		held, ok := errors.AsType[*store.FencedError](err)
		switch {
		case !ok:
			return err
		case held.Token != rival:
			rival, since = held.Token, time.Now()
		case time.Since(since) >= lockPatience:
			claim.Replaces = rival
		}
		if !backoff.Pause(ctx, pause) {
			return ctx.Err()
		}
	}
}

func (t transaction) unlock(ctx context.Context, guards []store.Guard) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	for _, guard := range guards {
		_ = t.archive.release(ctx, guard) // Should this fail, the next transaction takes the lock over.
	}
}

// PostUnlessLocked is [Archive.Post], but gives ErrFenced while a transaction has
// the lock. So a transaction either reads the postings or ends before they are
// applied. It takes one write, where a transaction takes two or more.
func (a *Archive) PostUnlessLocked(ctx context.Context, lock string, postings ...Posting) error {
	return a.postGuarded(ctx, []store.Guard{{Fence: lockFence(lock)}}, postings)
}
