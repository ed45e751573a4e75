package archive

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/gameserver/gameserver/store"
)

// Collection is a map of JSON values that belongs to no world. Of two writes the
// last wins; [Archive.Transact] makes one that depends on a read.
type Collection struct {
	archive *Archive
	place   place
	// address is a posting to the collection, with no message.
	address Posting
}

// Page selects part of a collection.
type Page struct {
	Prefix  string // that every ID has
	After   string // the last ID of the page before, or "" to start
	Limit   int    // zero for no limit
	Reverse bool   // greatest key first
	// Tolerant lists a damaged entry with no body, where the page would fail.
	Tolerant bool
}

// Collection returns the collection of that name, which may be empty.
func (a *Archive) Collection(name string) *Collection {
	return &Collection{a, collectionPlace(name), Posting{Queue: name}}
}

// Mailbox is a profile's undelivered mail, whether or not it is held.
func (a *Archive) Mailbox(id ProfileID) *Collection {
	return &Collection{a, id.mailbox(), Posting{To: id}}
}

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
// its value. Of calls at once, on any nodes, at most one succeeds, and the others
// give ErrNotFound. exchange may be called more than once, and gets nil for a damaged value.
func (c *Collection) Take(ctx context.Context, key string, exchange func(json.RawMessage) ([]Posting, error)) error {
	return c.archive.Transact(ctx, []string{c.place.space + "/" + key}, func() ([]Posting, error) {
		found, err := c.archive.readMessages(ctx, c.place, only(key), true)
		if len(found) == 0 {
			return nil, cmp.Or(err, ErrNotFound)
		}
		postings, err := exchange(found[0].Body)
		return append(postings, c.Deletion(key)), err
	})
}

// Posting is [Collection.Put] as a posting. It panics if JSON cannot hold the value.
func (c *Collection) Posting(key string, value any) Posting {
	body, err := marshal(value)
	if err != nil {
		panic(err)
	}
	posting := c.Deletion(key)
	posting.Body = body
	return posting
}

// Deletion is [Collection.Delete] as a posting.
func (c *Collection) Deletion(key string) Posting {
	posting := c.address
	posting.ID = key
	return posting
}

func (c *Collection) write(ctx context.Context, changes records) error {
	batch := &store.Batch{Writes: []store.Write{{Space: c.place.space, Values: changes}}}
	return c.place.failed(c.archive.store.Commit(ctx, batch))
}

// Get decodes the value of key into the pointer into, and reports whether there is one.
func (c *Collection) Get(ctx context.Context, key string, into any) (bool, error) {
	found, err := c.archive.readMessages(ctx, c.place, only(key), false)
	if err != nil || len(found) == 0 {
		return false, err
	}
	if err := json.Unmarshal(found[0].Body, into); err != nil {
		return false, fmt.Errorf("decode %q of %s: %w", key, c.place.what, err)
	}
	return true, nil
}

func only(key string) store.Range { return store.Range{From: key, To: key + "\x00"} }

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
	return c.archive.readMessages(ctx, c.place, r, page.Tolerant)
}

// Pages yields a page and then those that follow it, none of them empty. The
// collection may be changed between two. An error is the last thing that it yields.
func (c *Collection) Pages(ctx context.Context, first Page) iter.Seq2[[]Message, error] {
	return func(yield func([]Message, error) bool) {
		for page := first; ; {
			messages, err := c.List(ctx, page)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(messages) == 0 || !yield(messages, nil) || len(messages) != page.Limit {
				return
			}
			page.After = messages[len(messages)-1].ID
		}
	}
}

// DeleteFunc goes through [Collection.Pages], and deletes from each what is unwanted.
func (c *Collection) DeleteFunc(ctx context.Context, first Page, unwanted func(Message) bool) (deleted int, _ error) {
	for messages, err := range c.Pages(ctx, first) {
		var keys []string
		for _, m := range messages {
			if unwanted(m) {
				keys = append(keys, m.ID)
			}
		}
		if len(keys) > 0 {
			err = c.Delete(ctx, keys...)
		}
		if err != nil {
			return deleted, err
		}
		deleted += len(keys)
	}
	return deleted, nil
}
