package calls

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gameserver/gameserver/internal/step"
)

const (
	// ledgerTable is the table under which a ledger is stored, a page to a row.
	ledgerTable   = step.HostName + ".keys"
	ledgerVersion = 2
)

// A Ledger is the books that are stored together: a world's, or a profile's.
// The zero value is empty.
type Ledger struct {
	books map[string]*book
	// unwritten has, by row key, the pages that the next cut writes, or with nil deletes.
	unwritten map[string]*page
}

// LoadLedger takes a ledger's rows from among others, and returns the others.
func LoadLedger(rows []step.StoredRow, inProfile bool, now time.Time) (_ *Ledger, others []step.StoredRow, err error) {
	l, pages := &Ledger{}, map[string][]*page{}
	var singles []step.StoredRow
	for _, row := range rows {
		switch {
		case row.Table != ledgerTable:
			others = append(others, row)
		case row.Version < ledgerVersion:
			singles = append(singles, row)
		case row.Version > ledgerVersion:
			return nil, nil, fmt.Errorf("its idempotency keys are of version %d, newer than this server's", row.Version)
		default:
			number, name, _ := strings.Cut(row.Key, " ")
			n, _ := strconv.Atoi(number)
			p, err := decodePage(n, row.Value)
			if err != nil {
				return nil, nil, fmt.Errorf("idempotency keys %q: %w", row.Key, err)
			}
			pages[name] = append(pages[name], p)
		}
	}
	for name, list := range pages {
		slices.SortFunc(list, func(a, b *page) int { return cmp.Compare(a.number, b.number) })
		b := &book{name: name, index: make(map[digest]*page, len(list)*list[0].count())}
		for _, p := range list {
			b.load(p)
		}
		l.shelve(b)
	}
	return l, others, l.migrate(singles, inProfile, now)
}

func rowKey(b *book, p *page) string { return strconv.Itoa(p.number) + " " + b.name }

func (l *Ledger) shelve(b *book) {
	if l.books == nil {
		l.books = map[string]*book{}
	}
	l.books[b.name] = b
}

// book returns a book with no expired page. An empty one is kept only once it is added to.
func (l *Ledger) book(name string, now time.Time) *book {
	b := l.books[name]
	if b == nil {
		return &book{name: name, index: map[digest]*page{}}
	}
	for len(b.pages) > 0 && now.Unix() >= b.pages[0].expires {
		l.dropOldest(b)
	}
	return b
}

func (l *Ledger) add(b *book, key string, e *entry, now time.Time) {
	p := b.add(key, e, now)
	l.shelve(b)
	l.note(rowKey(b, p), p)
}

func (l *Ledger) dropOldest(b *book) {
	l.note(rowKey(b, b.dropOldest()), nil)
	if len(b.pages) == 0 {
		delete(l.books, b.name)
	}
}

func (l *Ledger) note(key string, p *page) {
	if l.unwritten == nil {
		l.unwritten = map[string]*page{}
	}
	l.unwritten[key] = p
}

func (l *Ledger) expire(now time.Time) {
	for name := range l.books {
		l.book(name, now)
	}
}

// Empty reports whether the ledger has no key.
func (l *Ledger) Empty() bool { return len(l.books) == 0 }

// Take returns the rows that changed since the last call, or with whole all of them.
func (l *Ledger) Take(whole bool) (rows []step.StoredRow) {
	if whole {
		for _, b := range l.books {
			for _, p := range b.pages {
				l.note(rowKey(b, p), p)
			}
		}
	}
	for key, p := range l.unwritten {
		row := step.StoredRow{Table: ledgerTable, Key: key}
		if p != nil {
			row.Version, row.Value = ledgerVersion, p.encode()
		}
		rows = append(rows, row)
	}
	l.unwritten = nil
	return rows
}

// trim drops the oldest keys of the largest of some books, until they weigh at
// most limit together. So a caller with few keys outlasts any with more.
func (l *Ledger) trim(books []*book, limit int) {
	total, level := 0, 0
	for _, b := range books {
		total, level = total+b.weight(), max(level, b.weight())
	}
	slices.SortFunc(books, func(a, b *book) int {
		return cmp.Or(cmp.Compare(b.weight(), a.weight()), cmp.Compare(a.pages[0].opened, b.pages[0].opened))
	})
	for total > limit {
		level = level * 3 / 4
		for _, b := range books {
			for total > limit && len(b.pages) > 0 && b.weight() > level {
				total -= b.weight()
				l.dropOldest(b)
				total += b.weight()
			}
		}
	}
}
