package host

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

const (
	keyLifetime = 7 * 24 * time.Hour
	// maxKeyBytes bounds an idempotency key.
	maxKeyBytes = 256
	// ledgerTable is the table under which a ledger is stored.
	ledgerTable = step.HostName + ".keys"
)

// A ledger remembers the results of keyed commands. The zero value is empty.
type ledger struct {
	entries map[keyID]*entry
	// byAge is oldest first.
	byAge []*entry
	// counts is the number of entries of each caller.
	counts map[keyID]int
	// unwritten are the entries to store or delete at the next save.
	unwritten map[keyID]*entry
}

// keyID is a key within its caller's scope.
type keyID struct {
	caller     step.Caller
	scope, key string
}

func idOf(r *step.Receipt) keyID { return keyID{r.Caller, r.Scope, r.Key} }

func (id keyID) owner() keyID { return keyID{caller: id.caller, scope: id.scope} }

func (id keyID) String() string {
	return fmt.Sprintf("%d:%d:%s:%s", id.caller, len(id.scope), id.scope, id.key)
}

// An entry is stored as JSON, and never changes.
type entry struct {
	step.Receipt
	Value   json.RawMessage `json:"value,omitempty"`
	Err     *step.Error     `json:"error,omitempty"`
	Expires time.Time       `json:"expires"`
	// Rest takes the place of a result if the handler has run and the call that
	// it forwarded to has not. A repeat then makes only that call.
	Rest *pluginCall `json:"rest,omitempty"`
	// durable makes a repeat wait for the store, as the first use did.
	durable bool
}

// loadLedger reads the ledger's rows from among others.
func loadLedger(rows []archive.Row, now time.Time) (l ledger, err error) {
	for _, row := range rows {
		if row.Table != ledgerTable {
			continue
		}
		e := new(entry)
		if err := json.Unmarshal(row.Value, e); err != nil {
			return l, fmt.Errorf("idempotency key %q: %w", row.Key, err)
		}
		l.insert(e)
	}
	slices.SortFunc(l.byAge, func(a, b *entry) int { return a.Expires.Compare(b.Expires) })
	l.expire(now)
	return l, nil
}

func (l *ledger) insert(e *entry) {
	if l.entries == nil {
		l.entries, l.counts = map[keyID]*entry{}, map[keyID]int{}
	}
	id := idOf(&e.Receipt)
	l.entries[id], l.byAge = e, append(l.byAge, e)
	l.counts[id.owner()]++
}

func (l *ledger) note(id keyID, e *entry) {
	if l.unwritten == nil {
		l.unwritten = map[keyID]*entry{}
	}
	l.unwritten[id] = e
}

// record keeps an entry, unless its key has one that is as far on.
func (l *ledger) record(e *entry) {
	id := idOf(&e.Receipt)
	switch old := l.entries[id]; {
	case old == nil:
		l.insert(e)
	case old.Rest != nil && (e.Rest == nil || e.Rest.Hops > old.Rest.Hops):
		e.Expires, l.entries[id] = old.Expires, e
	default:
		return
	}
	l.note(id, e)
}

// hasRun reports whether a keyed command has been handled, at the hop where it waits.
func (l *ledger) hasRun(origin *step.Origin) bool {
	e := l.entries[idOf(origin.Receipt)]
	return e != nil && (e.Rest == nil || e.Rest.Hops > origin.Hops)
}

// maxExpiries bounds the work of one call, however long the world was stopped.
const maxExpiries = 1000

func (l *ledger) expire(now time.Time) {
	for n := 0; n < maxExpiries && len(l.byAge) > 0 && !now.Before(l.byAge[0].Expires); n++ {
		id := idOf(&l.byAge[0].Receipt)
		l.byAge[0], l.byAge = nil, l.byAge[1:]
		delete(l.entries, id)
		if l.counts[id.owner()]--; l.counts[id.owner()] == 0 {
			delete(l.counts, id.owner())
		}
		l.note(id, nil)
	}
}

func (l *ledger) takeUnwritten() ledgerChanges {
	changes := l.unwritten
	l.unwritten = nil
	return changes
}

// ledgerChanges has nil for a key that expired.
type ledgerChanges map[keyID]*entry

func (c ledgerChanges) rows() (rows []archive.Row) {
	for id, e := range c {
		row := archive.Row{Table: ledgerTable, Key: id.String()}
		if e != nil {
			row.Version = 1
			row.Value, _ = json.Marshal(e) // its value was checked as JSON
		}
		rows = append(rows, row)
	}
	return rows
}
