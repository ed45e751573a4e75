package custody

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gameserver/gameserver/internal/backoff"
	"github.com/gameserver/gameserver/internal/erasure/mention"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/voice/tapes"
)

// Options configures a [Keeper].
type Options struct {
	Dir     string
	Limits  tapes.Limits
	Archive *archive.Archive
	Logger  *slog.Logger
	// Node names this server for operators.
	Node func() string
	// Erased reports whether a user is being erased, or has been and is not back.
	Erased func(user string) bool
}

// Keeper is one node's recordings, and their claims. It is safe for concurrent use.
type Keeper struct {
	Tapes *tapes.Store

	options Options
	ledger  Ledger
	label   label
	stop    context.CancelFunc
	running sync.WaitGroup

	// used is set once the folder has had a label. Until then the store knows nothing of it.
	used      atomic.Bool
	labelling sync.Mutex
	// changing is shared from a claim until its file is made, and held alone to give claims up.
	changing sync.RWMutex

	mu sync.Mutex
	// claimed has, by pseudonym, the Until of each claim that is stored or has become an order.
	claimed map[string]time.Time
}

const (
	// sweepInterval is how late a file may be deleted for its age, or for an order.
	sweepInterval, pruneInterval = time.Minute, 24 * time.Hour
	// storeTimeout is less than a tape can wait without losing packets.
	storeTimeout = 5 * time.Second
	// slack spares most files a write to the store.
	slack = time.Hour
)

// Open reads a folder, and deletes what has been erased or has expired since it was
// last open. [Keeper.Close] must follow.
func Open(ctx context.Context, options Options) (_ *Keeper, err error) {
	k := &Keeper{options: options, ledger: NewLedger(options.Archive), claimed: map[string]time.Time{}}
	if k.Tapes, err = tapes.Open(options.Dir, options.Limits, options.Logger); err != nil {
		return nil, err
	}
	var labelled bool
	if k.label, labelled, err = readLabel(options.Dir, options.Limits.Age); labelled {
		k.used.Store(true)
		err = k.readClaims(ctx)
	}
	if err != nil {
		return nil, err
	}
	k.complain(k.sweep(ctx)) // A server must start even if its store is full.
	k.Tapes.Guard = k.guard
	background, stop := context.WithCancel(context.Background())
	k.stop = stop
	k.running.Go(func() { k.run(background) })
	return k, nil
}

// Folder is the id in this node's claims.
func (k *Keeper) Folder() string { return k.label.ID }

// Close ends the sweeps.
func (k *Keeper) Close() {
	k.stop()
	k.running.Wait()
}

func (k *Keeper) readClaims(ctx context.Context) error {
	for page, err := range k.ledger.claims.Pages(ctx, archive.Page{Limit: pageSize, Tolerant: true}) {
		if err != nil {
			return err
		}
		for _, m := range page {
			if pseudonym, folder, _ := strings.Cut(m.ID, "/"); folder == k.Folder() {
				claim, _ := decode(m) // a damaged one has run out, and so is written again
				k.claimed[pseudonym] = claim.Until
			}
		}
	}
	return nil
}

func (k *Keeper) run(ctx context.Context) {
	for prunedAt := time.Now(); backoff.Pause(ctx, sweepInterval); {
		brief, cancel := context.WithTimeout(ctx, storeTimeout)
		err := k.sweep(brief)
		if cancel(); err == nil && k.used.Load() && time.Since(prunedAt) >= pruneInterval {
			long, cancel := context.WithTimeout(ctx, sweepInterval)
			prunedAt, err = time.Now(), k.ledger.prune(long)
			cancel()
		}
		if ctx.Err() == nil {
			k.complain(err)
		}
	}
}

func (k *Keeper) complain(err error) {
	if err != nil {
		k.options.Logger.Error("could not sweep the voice recordings, and will try again", "error", err)
	}
}

// sweep deletes what has expired or been erased, and makes the claims agree with the files. One runs at a time.
func (k *Keeper) sweep(ctx context.Context) error {
	expiryErr := k.expire()
	k.changing.Lock()
	defer k.changing.Unlock()
	if err := errors.Join(k.eraseUnclaimed(), k.obey(ctx)); err != nil {
		return errors.Join(expiryErr, err)
	}
	needed := map[string]time.Time{}
	for _, info := range k.Tapes.List(func(*tapes.Info) bool { return true }) { // oldest first
		needed[mention.Pseudonym(info.User)] = info.StartedAt.Add(k.options.Limits.Age)
	}
	k.mu.Lock()
	spare := slices.DeleteFunc(slices.Collect(maps.Keys(k.claimed)), func(pseudonym string) bool { return !needed[pseudonym].IsZero() })
	k.mu.Unlock()
	if err := errors.Join(expiryErr, k.claim(ctx, needed), k.release(ctx, spare)); err != nil {
		return err
	}
	return k.relabel()
}

// expire keeps a file for a max_age that has been raised only if its claim still stands.
// Otherwise the store may have forgotten an order to delete it.
func (k *Keeper) expire() error {
	now := k.options.Archive.SafeTime(time.Now())
	_, err := k.Tapes.Delete(func(file *tapes.Info) bool {
		age := now.Sub(file.StartedAt)
		return age > k.options.Limits.Age || age > k.label.MaxAge && !k.hasClaim(mention.Pseudonym(file.User))
	})
	return err
}

func (k *Keeper) hasClaim(pseudonym string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	_, found := k.claimed[pseudonym]
	return found
}

// eraseUnclaimed is for the files that an erasure could not know of, as after a restore of the store.
func (k *Keeper) eraseUnclaimed() error {
	return k.Tapes.Erase(func(user string) bool { return !k.hasClaim(mention.Pseudonym(user)) && k.options.Erased(user) })
}

// obey carries out the folder's orders. It needs changing alone.
func (k *Keeper) obey(ctx context.Context) error {
	if !k.used.Load() {
		return nil
	}
	prefix := orderKey("", k.Folder())
	for page, err := range k.ledger.orders.Pages(ctx, archive.Page{Prefix: prefix, Limit: pageSize, Tolerant: true}) {
		var pseudonyms []string
		for _, m := range page {
			pseudonyms = append(pseudonyms, strings.TrimPrefix(m.ID, prefix))
		}
		if err := errors.Join(err, k.erase(ctx, pseudonyms)); err != nil {
			return err
		}
	}
	return nil
}

// Erase deletes all that the folder has of some users, and stops their recordings.
func (k *Keeper) Erase(ctx context.Context, users []string) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	k.changing.Lock()
	defer k.changing.Unlock()
	return k.erase(ctx, slices.Collect(maps.Keys(byPseudonym(users))))
}

// erase needs changing alone.
func (k *Keeper) erase(ctx context.Context, pseudonyms []string) error {
	if !k.used.Load() || len(pseudonyms) == 0 {
		return nil
	}
	slices.Sort(pseudonyms)
	err := k.Tapes.Erase(func(user string) bool {
		_, found := slices.BinarySearch(pseudonyms, mention.Pseudonym(user))
		return found
	})
	if err != nil {
		return err
	}
	return k.release(ctx, pseudonyms)
}

// release removes the claims and orders of users who have no file. It needs changing alone.
func (k *Keeper) release(ctx context.Context, pseudonyms []string) error {
	for some := range slices.Chunk(pseudonyms, pageSize) {
		var postings []archive.Posting
		k.mu.Lock()
		for _, pseudonym := range some {
			delete(k.claimed, pseudonym) // even if the write fails, as it may have been applied
			postings = append(postings, k.ledger.claims.Deletion(claimKey(pseudonym, k.Folder())), k.ledger.orders.Deletion(orderKey(pseudonym, k.Folder())))
		}
		k.mu.Unlock()
		if err := k.options.Archive.Post(ctx, postings...); err != nil {
			return err
		}
	}
	return nil
}

// claim sees that some claims last until the times given. It needs changing, shared or alone.
func (k *Keeper) claim(ctx context.Context, needed map[string]time.Time) error {
	k.mu.Lock()
	short := slices.DeleteFunc(slices.Collect(maps.Keys(needed)), func(pseudonym string) bool { return k.claimed[pseudonym].After(needed[pseudonym]) })
	k.mu.Unlock()
	for some := range slices.Chunk(short, pageSize) {
		if err := k.ensureLabel(); err != nil {
			return err
		}
		var postings []archive.Posting
		for _, pseudonym := range some {
			claim := Claim{k.Folder(), k.options.Node(), needed[pseudonym].Add(slack).UTC()}
			postings = append(postings, k.ledger.claims.Posting(claimKey(pseudonym, k.Folder()), claim))
		}
		if err := k.options.Archive.Post(ctx, postings...); err != nil {
			return err
		}
		k.mu.Lock()
		for _, pseudonym := range some {
			k.claimed[pseudonym] = needed[pseudonym].Add(slack)
		}
		k.mu.Unlock()
	}
	return nil
}

// ensureLabel looks at the disk each time, as an operator may have emptied the folder.
func (k *Keeper) ensureLabel() error {
	k.labelling.Lock()
	defer k.labelling.Unlock()
	if _, err := os.Stat(filepath.Join(k.options.Dir, labelFile)); err != nil {
		if err := k.label.write(k.options.Dir); err != nil {
			return err
		}
	}
	k.used.Store(true)
	return nil
}

// relabel notes that the claims allow for the config's max_age.
func (k *Keeper) relabel() error {
	k.labelling.Lock()
	defer k.labelling.Unlock()
	if k.label.MaxAge == k.options.Limits.Age {
		return nil
	}
	err := label{k.label.ID, k.options.Limits.Age}.write(k.options.Dir)
	if err == nil {
		k.label.MaxAge = k.options.Limits.Age
	}
	return err
}

// guard lets a file be made only under a claim. If the store fails, one that is already there will do.
func (k *Keeper) guard(user string, create func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	if err := k.ensureLabel(); err != nil {
		return err
	}
	pseudonym := mention.Pseudonym(user)
	ordered, err := k.ledger.orders.Get(ctx, orderKey(pseudonym, k.Folder()), new(struct{}))
	if ordered { // The node was cut off during an erasure, and the user is back.
		err = k.Erase(ctx, []string{user})
	}
	k.changing.RLock()
	defer k.changing.RUnlock()
	if k.options.Erased(user) {
		return tapes.ErrErased
	}
	if err == nil {
		err = k.claim(ctx, map[string]time.Time{pseudonym: time.Now().Add(k.options.Limits.Age)})
	}
	if !k.hasClaim(pseudonym) {
		return fmt.Errorf("note in the store where the recording is: %w", err)
	}
	return create()
}
