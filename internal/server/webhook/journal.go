package webhook

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/gameserver/gameserver/internal/storage/archive"
)

const (
	// maxRecent is per endpoint. Unverified requests have a smaller list of their
	// own, so that strangers cannot push real deliveries out.
	maxRecent, maxRecentUnverified = 100, 20
	flushInterval                  = time.Second
	flushTimeout                   = 5 * time.Second
)

// A journal keeps each endpoint's recent results in the store, where any node
// can list them. It writes once a second at most, whatever the traffic, and is
// no ledger: a crash, or two nodes writing at one moment, loses that second.
type journal struct {
	stored *archive.Collection
	log    *slog.Logger
	// flushing is held while entries are on their way from unwritten to the store.
	flushing sync.Mutex

	mu        sync.Mutex
	unwritten map[string]history
	timer     *time.Timer
	closed    bool
}

// A history is what is known of one endpoint. Its lists are oldest first.
type history struct {
	Totals     map[Result]int64 `json:"totals"`
	Recent     []Delivery       `json:"recent,omitempty"`
	Unverified []Delivery       `json:"unverified,omitempty"`
}

func (h *history) add(later history) {
	if h.Totals == nil {
		h.Totals = map[Result]int64{}
	}
	for result, n := range later.Totals {
		h.Totals[result] += n
	}
	h.Recent = lastOf(append(h.Recent, later.Recent...), maxRecent)
	h.Unverified = lastOf(append(h.Unverified, later.Unverified...), maxRecentUnverified)
}

func lastOf(list []Delivery, n int) []Delivery { return list[max(len(list)-n, 0):] }

func (h *history) deliveries() []Delivery { return slices.Concat(h.Unverified, h.Recent) }

func newJournal(a *archive.Archive, log *slog.Logger) *journal {
	return &journal{stored: a.Collection("webhooks.recent"), log: log, unwritten: map[string]history{}}
}

func journalKey(direction Direction, endpoint string) string {
	return string(direction) + "/" + endpoint
}

func (j *journal) add(d Delivery) {
	entry := history{Totals: map[Result]int64{d.Result: 1}, Recent: []Delivery{d}}
	if d.Result == Unverified {
		entry.Recent, entry.Unverified = nil, entry.Recent
	}
	key := journalKey(d.Direction, d.Endpoint)
	j.mu.Lock()
	defer j.mu.Unlock()
	h := j.unwritten[key]
	h.add(entry)
	j.unwritten[key] = h
	if j.timer == nil && !j.closed {
		j.timer = time.AfterFunc(flushInterval, func() { j.flush(context.Background()) })
	}
}

func (j *journal) flush(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	j.flushing.Lock()
	defer j.flushing.Unlock()
	j.mu.Lock()
	unwritten := j.unwritten
	j.unwritten, j.timer = map[string]history{}, nil
	j.mu.Unlock()
	for key, later := range unwritten {
		var h history
		_, err := j.stored.Get(ctx, key, &h)
		if err == nil {
			h.add(later)
			err = j.stored.Put(ctx, key, h)
		}
		if err != nil {
			j.log.Warn("could not store the latest webhook results", "webhook", key, "error", err)
		}
	}
}

func (j *journal) read(ctx context.Context, direction Direction, endpoint string) (h history, err error) {
	key := journalKey(direction, endpoint)
	j.flushing.Lock()
	defer j.flushing.Unlock()
	_, err = j.stored.Get(ctx, key, &h)
	j.mu.Lock()
	defer j.mu.Unlock()
	h.add(j.unwritten[key])
	return h, err
}

func (j *journal) close(ctx context.Context) {
	j.mu.Lock()
	if j.closed = true; j.timer != nil {
		j.timer.Stop()
	}
	j.mu.Unlock()
	j.flush(ctx)
}
