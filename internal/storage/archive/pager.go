package archive

import (
	"context"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/store"
)

// pieceSize bounds what one request to the store reads or writes of a slot. It is
// full once it has reached either number.
type pieceSize struct{ Records, Bytes int }

var defaultPiece = pieceSize{Records: 4096, Bytes: 4 << 20}

func (p pieceSize) reached(limit pieceSize) bool {
	return p.Records >= limit.Records || p.Bytes >= limit.Bytes
}

func (p *pieceSize) count(key string, record []byte) {
	p.Records++
	p.Bytes += len(key) + len(record)
}

// inPieces returns the same archive with another size of piece.
func (a *Archive) inPieces(size pieceSize) *Archive {
	sized := *a
	sized.piece = size
	return &sized
}

type progressKey struct{}

// WithProgress has advanced called after each piece of a big read or write, so
// that a caller can tell one that is long from one that is stuck.
func WithProgress(ctx context.Context, advanced func()) context.Context {
	return context.WithValue(ctx, progressKey{}, advanced)
}

func noteProgress(ctx context.Context) {
	if advanced, ok := ctx.Value(progressKey{}).(func()); ok {
		advanced()
	}
}

const (
	// firstPage is how many records of a table are asked for before their size is known.
	firstPage = 32
	// pageGrowth is how many times as many records a page may have as the one before.
	pageGrowth = 4
)

// A pager reads a space in key order, a piece at a time.
type pager struct {
	archive *Archive
	place   place
	rest    store.Range
	page    []store.Entry
	ended   bool
}

func newPager(a *Archive, p place) *pager {
	return &pager{archive: a, place: p, rest: store.Range{Limit: min(firstPage, a.piece.Records)}}
}

// fill leaves the page empty only at the end.
func (p *pager) fill(ctx context.Context) (err error) {
	for len(p.page) == 0 && !p.ended {
		if p.page, err = p.archive.read(ctx, p.place, p.rest); err != nil {
			return err
		}
		if len(p.page) == p.rest.Limit {
			p.rest = p.nextRange()
			noteProgress(ctx)
		} else if p.ended = p.rest.To == ""; !p.ended {
			p.rest = store.Range{From: p.rest.To, Limit: min(firstPage, p.archive.piece.Records)}
		}
	}
	return nil
}

// nextRange follows a full page. A store limits a read by count alone, so the count
// goes by the largest record of that page, and holds only to the end of its table.
func (p *pager) nextRange() store.Range {
	largest, last, limit := 1, p.page[len(p.page)-1].Key, p.archive.piece
	for _, entry := range p.page {
		largest = max(largest, len(entry.Key)+len(entry.Value))
	}
	next := store.Range{From: last + "\x00", Limit: min(limit.Records, 1+limit.Bytes/largest)}
	if table, _, isRow := strings.Cut(last, "/"); isRow {
		next.To, next.Limit = store.Prefix(table+"/").To, min(next.Limit, pageGrowth*len(p.page))
	} else {
		next.Limit = min(next.Limit, firstPage)
	}
	return next
}

// take returns up to a piece of records, and none at the end.
func (p *pager) take(ctx context.Context) (piece []store.Entry, err error) {
	err = p.fill(ctx)
	var size pieceSize
	for size.Records < len(p.page) && !size.reached(p.archive.piece) {
		size.count(p.page[size.Records].Key, p.page[size.Records].Value)
	}
	piece, p.page = p.page[:size.Records], p.page[size.Records:]
	return piece, err
}

// A slotCursor reads a slot's records in key order, with its patch applied.
type slotCursor struct {
	base, patch *pager
	// atOnce is set if one request read them all.
	atOnce bool
}

func openSlot(ctx context.Context, a *Archive, p place) (*slotCursor, error) {
	c := &slotCursor{base: newPager(a, p), patch: &pager{ended: true}}
	err := c.base.fill(ctx)
	var pointer []byte
	if i := slices.IndexFunc(c.base.page, func(e store.Entry) bool { return e.Key == patchKey }); i >= 0 {
		pointer = c.base.page[i].Value
	} else if err == nil && !c.base.ended {
		pointer, err = p.get(ctx, a, patchKey)
	}
	if space := patchSpace(pointer); space != "" {
		c.patch = newPager(a, place{space, p.what})
	}
	c.atOnce = c.base.ended && c.patch.ended
	return c, err
}

func (p place) get(ctx context.Context, a *Archive, key string) ([]byte, error) {
	entries, err := a.read(ctx, p, store.Range{From: key, To: key + "\x00"})
	if len(entries) == 0 {
		return nil, err
	}
	return entries[0].Value, err
}

// next gives nil at the end.
func (c *slotCursor) next(ctx context.Context) (entry *store.Entry, _ error) {
	for {
		if err := c.base.fill(ctx); err != nil {
			return nil, err
		}
		if err := c.patch.fill(ctx); err != nil {
			return nil, err
		}
		switch base, patch := c.base.page, c.patch.page; {
		case len(base)+len(patch) == 0:
			return nil, nil
		case len(patch) == 0 || len(base) > 0 && base[0].Key < patch[0].Key:
			if entry, c.base.page = &base[0], base[1:]; entry.Key != patchKey || patchSpace(entry.Value) == "" {
				return entry, nil
			}
		default:
			if len(base) > 0 && base[0].Key == patch[0].Key {
				c.base.page = base[1:]
			}
			if entry, c.patch.page = &patch[0], patch[1:]; string(entry.Value) != tombstone {
				return entry, nil
			}
		}
	}
}
