package admin

import (
	"bytes"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/server/adminapi"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/store"
	"github.com/gameserver/gameserver/internal/storage/store/storetest"
)

// newParts makes an API with no host, for what needs a fake clock or a failing store.
func newParts(t *testing.T, s store.Store) (*api, *bytes.Buffer) {
	t.Helper()
	var log bytes.Buffer
	a, err := newAPI(t.Context(), adminapi.Options{Archive: archive.New(s), Logger: slog.New(slog.NewTextHandler(&log, nil))})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(a.Close)
	return a, &log
}

func storedAudit(t *testing.T, a *api) []archive.Message {
	t.Helper()
	synctest.Wait()
	stored, err := a.audit.stored.List(t.Context(), archive.Page{})
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

func TestTheAuditLogWaitsOutAStoreFault(t *testing.T) {
	for name, fault := range map[string]func(*storetest.Faulty){
		"failing": func(s *storetest.Faulty) { s.Fail(errors.New("disk full")) },
		"hung":    (*storetest.Faulty).Hang,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := storetest.NewFaulty(store.NewMemory())
				a, log := newParts(t, s)
				fault(s)
				for i := range maxAuditWaiting + 1 {
					a.audit.add(auditEntry{Status: i})
				}
				time.Sleep(auditRetry + time.Second)
				page, err := a.audit.page(t.Context(), &pageQuery{Limit: 1})
				if err != nil || len(page.Entries) != 1 || page.Entries[0].Status != maxAuditWaiting-1 {
					t.Errorf("during the fault: %v, %v", page, err)
				}
				s.Heal()
				time.Sleep(2 * auditRetry)
				if n := len(storedAudit(t, a)); n != maxAuditWaiting {
					t.Errorf("%d entries were stored, want %d", n, maxAuditWaiting)
				}
				for _, want := range []string{"could not store the audit log", "left a write out"} {
					if !strings.Contains(log.String(), want) {
						t.Errorf("the log lacks %q", want)
					}
				}
			})
		})
	}
}

func TestTheAuditLogKeepsOnlyTheLatest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, _ := newParts(t, store.NewMemory())
		const total = auditKept + 2*auditSlack
		for i := range total {
			if a.audit.add(auditEntry{Status: i + 1}); i%maxAuditWaiting == 0 {
				synctest.Wait()
			}
		}
		stored := storedAudit(t, a)
		if len(stored) < auditKept || len(stored) > auditKept+auditSlack || !bytes.Contains(stored[len(stored)-1].Body, []byte(`"status":`+strconv.Itoa(total))) {
			t.Errorf("%d entries are stored, the last being %s", len(stored), stored[len(stored)-1].Body)
		}
	})
}

func TestBansSpreadByRefreshAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.NewFaulty(store.NewMemory())
		here, _ := newParts(t, s)
		there, _ := newParts(t, s)
		if err := errors.Join(here.bans.put(t.Context(), ban{User: "ann", Expires: time.Now().Add(time.Hour)}), there.rereadBans(t.Context())); err != nil {
			t.Fatal(err)
		}
		s.Fail(errors.New("disk full"))
		if here.bans.remove(t.Context(), "ann") == nil || here.CheckBan("ann") == nil || there.CheckBan("ann") == nil || here.CheckBan("bob") != nil {
			t.Error("ann alone must be banned, on both servers")
		}
		time.Sleep(time.Hour)
		if err := errors.Join(there.CheckBan("ann"), there.rereadBans(t.Context())); err != nil {
			t.Errorf("after the ban has run out: %v", err)
		}
		s.Heal()
		err := here.rereadBans(t.Context())
		if found, _ := here.bans.stored.Get(t.Context(), "ann", new(ban)); found || err != nil {
			t.Errorf("the expired ban is still stored: %v", err)
		}
	})
}

func TestASlowReaderIsToldWhatItMissed(t *testing.T) {
	for name, c := range map[string]struct {
		data []byte
		fit  int
	}{
		"many events": {nil, maxQueuedEvents},
		"big events":  {[]byte(strconv.Quote(strings.Repeat("x", maxQueuedBytes/16))), 16},
	} {
		t.Run(name, func(t *testing.T) {
			a, _ := newParts(t, store.NewMemory())
			s := &stream{queue: make(chan host.Event, maxQueuedEvents)}
			a.streams.add(s)
			for range c.fit + 3 {
				a.Publish(host.Event{Name: "bank.robbed", Data: c.data})
			}
			if text := a.frameTaken(s, <-s.queue); !strings.Contains(text, eventDropped) || !strings.HasSuffix(text, `{"count":3}}`+"\n\n") {
				t.Errorf("the stream ends in %q", text[max(0, len(text)-150):])
			}
		})
	}
}
