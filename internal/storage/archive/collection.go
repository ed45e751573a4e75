package archive

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gameserver/gameserver/internal/storage/store"
)

// Collection is a map of JSON values that belongs to no world. Its writes are
// not fenced: the last one wins.
type Collection struct {
	archive *Archive
	place   place
}

// Page selects part of a collection.
type Page struct {
	Prefix  string // that every ID has
	After   string // the last ID of the page before, or "" to start
	Limit   int    // zero for no limit
	Reverse bool   // greatest key first
}

// Collection returns the collection of that name, which may be empty.
func (a *Archive) Collection(name string) *Collection { return &Collection{a, collectionPlace(name)} }

// Mailbox is a profile's undelivered mail, whether or not it is held.
func (a *Archive) Mailbox(id ProfileID) *Collection { return &Collection{a, id.mailbox()} }

// Put stores value as JSON under a key, which must not be empty.
func (c *Collection) Put(ctx context.Context, key string, value any) error {
	if key == "" {
		return c.place.refuse(errors.New("the key is empty"))
	}
	record, err := sealJSON(key, value)
	if err != nil {
		return c.place.refuse(err)
	}
	return c.write(ctx, records{key: record})
}

// Delete removes keys, present or not, atomically.
func (c *Collection) Delete(ctx context.Context, keys ...string) error {
	return c.write(ctx, deletions(keys))
}

// Take deletes a key, and atomically applies the postings that exchange makes of
// its value. Of calls at once, on any nodes, at most one succeeds. The others
// give ErrFenced, or ErrNotFound once the key has gone.
func (c *Collection) Take(ctx context.Context, key string, exchange func(json.RawMessage) ([]Posting, error)) error {
	a, guard := c.archive, store.Guard{Fence: c.place.space + "/" + key, Token: rand.Text()}
	find := func() ([]Message, error) {
		found, err := a.readMessages(ctx, c.place, store.Range{From: key, To: key + "\x00"})
		if err == nil && len(found) == 0 {
			err = ErrNotFound
		}
		return found, err
	}
	if _, err := find(); err != nil { // any text may be asked for, but only a key can name a fence
		return err
	}
	if err := a.store.Claim(ctx, store.Claim{Guard: guard, Holder: guard.Token, Steal: true}); err != nil {
		return c.place.failed(err)
	}
	defer a.release(ctx, guard) //nolint:errcheck // the next claim steals it
	found, err := find()
	if err != nil {
		return err
	}
	postings, err := exchange(found[0].Body)
	if err != nil {
		return err
	}
	writes, err := encodePostings(postings)
	if err != nil {
		return err
	}
	writes = append(writes, store.Write{Space: c.place.space, Values: deletions([]string{key})})
	return c.place.failed(a.store.Commit(ctx, &store.Batch{Guards: []store.Guard{guard}, Seq: 1, Writes: writes}))
}

func (c *Collection) write(ctx context.Context, changes records) error {
	batch := &store.Batch{Writes: []store.Write{{Space: c.place.space, Values: changes}}}
	return c.place.failed(c.archive.store.Commit(ctx, batch))
}

// Get decodes the value of key into the pointer into, and reports whether there is one.
func (c *Collection) Get(ctx context.Context, key string, into any) (bool, error) {
	found, err := c.archive.readMessages(ctx, c.place, store.Range{From: key, To: key + "\x00"})
	if err != nil || len(found) == 0 {
		return false, err
	}
	if err := json.Unmarshal(found[0].Body, into); err != nil {
		return false, fmt.Errorf("decode %q of %s: %w", key, c.place.what, err)
	}
	return true, nil
}

// List returns a page in key order, each key as a message's ID.
func (c *Collection) List(ctx context.Context, page Page) ([]Message, error) {
	r := store.Prefix(page.Prefix)
	switch r.Limit, r.Reverse = page.Limit, page.Reverse; {
	case page.After == "":
	case page.Reverse:
		r.To = min(page.After, cmp.Or(r.To, page.After))
	default:
		r.From = max(r.From, page.After+"\x00")
	}
	return c.archive.readMessages(ctx, c.place, r)
}
