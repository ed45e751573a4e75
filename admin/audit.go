package admin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/semaphore"

	"github.com/gameserver/gameserver/internal/storage/archive"
)

const (
	// The store keeps the latest auditKept entries, and up to auditSlack more.
	auditKept  = 10_000
	auditSlack = 500
	// maxAuditWaiting bounds the entries that gather while the store is failing.
	maxAuditWaiting = 4096
	maxAuditPath    = 1024
	auditRetry      = 5 * time.Second
	auditCloseTime  = 2 * time.Second
)

type auditEntry struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Token   string    `json:"token" doc:"The token's name"`
	Address string    `json:"address"`
	Action  string    `json:"action" doc:"The route's operation id"`
	Method  string    `json:"method"`
	Path    string    `json:"path" doc:"With its query, and without escapes"`
	Status  int       `json:"status"`
	Outcome string    `json:"outcome" doc:"ok, or the refusal's code"`
}

type auditPage struct {
	Entries []auditEntry `json:"entries"`
	Next    string       `json:"next,omitempty"`
}

func (a *api) auditRoutes() {
	route(a, operation{method: http.MethodGet, path: "/v1/audit", id: "list-audit", summary: "List writes, newest first"}, a.audit.page)
}

func (a *api) describeWrite(r *http.Request, status int) auditEntry {
	who, path := callerOf(r.Context()), r.URL.Path
	if query, _ := url.QueryUnescape(r.URL.RawQuery); query != "" {
		path += "?" + query
	}
	path = a.secrets.Text(path)
	entry := auditEntry{
		Token: who.name, Address: r.RemoteAddr, Method: r.Method, Status: status, Outcome: cmp.Or(who.refusal, "ok"),
		Path: strings.ToValidUTF8(path[:min(len(path), maxAuditPath)], "\ufffd"),
	}
	if item := a.spec.OpenAPI().Paths[chi.RouteContext(r.Context()).RoutePattern()]; item != nil {
		for _, op := range []*huma.Operation{item.Put, item.Post, item.Patch, item.Delete} {
			if op != nil && op.Method == r.Method {
				entry.Action = op.OperationID
			}
		}
	}
	return entry
}

// auditLog stores entries in the background, so that no write waits for it.
type auditLog struct {
	stored *archive.Collection
	log    *slog.Logger
	wake   chan struct{}
	stop   context.CancelFunc
	// flushing is held while entries go to the store. It guards untilTrim.
	flushing  *semaphore.Weighted
	untilTrim int

	mu      sync.Mutex
	waiting []auditEntry
	// lastStamp keeps ids in order when the clock is coarse or is set back.
	lastStamp int64
}

func newAuditLog(stored *archive.Collection, log *slog.Logger) *auditLog {
	ctx, stop := context.WithCancel(context.Background())
	l := &auditLog{stored: stored, log: log, wake: make(chan struct{}, 1), stop: stop, flushing: semaphore.NewWeighted(1)}
	go l.run(ctx)
	return l
}

func (l *auditLog) add(entry auditEntry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) >= maxAuditWaiting {
		l.log.Error("left a write out of the audit log: too many wait for the store", "token", entry.Token, "path", entry.Path)
		return
	}
	entry.At = time.Now().UTC()
	l.lastStamp = max(l.lastStamp+1, entry.At.UnixNano())
	entry.ID = fmt.Sprintf("%016x-%s", l.lastStamp, rand.Text()[:6]) // other servers may share the store
	l.waiting = append(l.waiting, entry)
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *auditLog) run(ctx context.Context) {
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.wake:
		case <-retry:
		}
		attempt, cancel := context.WithTimeout(ctx, auditRetry)
		if err := l.flush(attempt); err != nil && ctx.Err() == nil {
			l.log.Warn("could not store the audit log; will try again", "error", err)
			retry = time.After(auditRetry)
		}
		cancel()
	}
}

func (l *auditLog) flush(ctx context.Context) error {
	if err := l.flushing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.flushing.Release(1)
	l.mu.Lock()
	batch := l.waiting
	l.mu.Unlock()
	for _, entry := range batch {
		if err := l.stored.Put(ctx, entry.ID, entry); err != nil {
			return err
		}
		l.mu.Lock()
		l.waiting = l.waiting[1:]
		l.mu.Unlock()
		l.untilTrim--
	}
	if l.untilTrim < 0 {
		l.untilTrim = auditSlack
		if err := l.trim(ctx); err != nil && ctx.Err() == nil {
			l.log.Warn("could not trim the audit log", "error", err)
		}
	}
	return nil
}

func (l *auditLog) trim(ctx context.Context) error {
	all, err := l.stored.List(ctx, archive.Page{Reverse: true})
	if err != nil || len(all) <= auditKept {
		return err
	}
	var old []string
	for _, message := range all[auditKept:] {
		old = append(old, message.ID)
	}
	return l.stored.Delete(ctx, old...)
}

// page includes the entries that wait for the store.
func (l *auditLog) page(ctx context.Context, in *pageQuery) (page auditPage, err error) {
	l.mu.Lock()
	entries := slices.Clone(l.waiting)
	l.mu.Unlock()
	entries = slices.DeleteFunc(entries, func(e auditEntry) bool { return in.After != "" && e.ID >= in.After })
	messages, err := l.stored.List(ctx, archive.Page{After: in.After, Limit: in.Limit + 1, Reverse: true})
	if err != nil {
		return page, fmt.Errorf("read the audit log: %w", err)
	}
	for _, message := range messages {
		var entry auditEntry
		if err := json.Unmarshal(message.Body, &entry); err != nil {
			return page, fmt.Errorf("read audit entry %s: %w", message.ID, err)
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b auditEntry) int { return strings.Compare(b.ID, a.ID) })
	entries = slices.CompactFunc(entries, func(a, b auditEntry) bool { return a.ID == b.ID })
	page.Entries, page.Next = cutPage(entries, in.Limit, func(e auditEntry) string { return e.ID })
	return page, nil
}

// close does not wait long for a store that is stuck.
func (l *auditLog) close() {
	l.stop()
	ctx, cancel := context.WithTimeout(context.Background(), auditCloseTime)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- l.flush(ctx) }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		l.log.Error("could not store the end of the audit log", "error", err)
	}
}
