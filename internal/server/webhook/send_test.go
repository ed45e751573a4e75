package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/faulty"
	"github.com/gameserver/gameserver/internal/world"
	"github.com/gameserver/gameserver/store"
)

// watchedStore counts writes, and the entries that reads return.
type watchedStore struct {
	store.Store
	commits, entries atomic.Int64
}

func (w *watchedStore) Commit(ctx context.Context, b *store.Batch) error {
	w.commits.Add(1)
	return w.Store.Commit(ctx, b)
}

func (w *watchedStore) Read(ctx context.Context, space string, r store.Range) ([]store.Entry, error) {
	entries, err := w.Store.Read(ctx, space, r)
	w.entries.Add(int64(len(entries)))
	return entries, err
}

// peer stands in for the network. It answers with status, and never at the path /dead.
type peer struct {
	mu     sync.Mutex
	status int
	header http.Header
	posts  []post
}

type post struct {
	path, id, body string
	at             time.Time
}

func (p *peer) RoundTrip(r *http.Request) (*http.Response, error) {
	p.mu.Lock()
	p.posts = append(p.posts, post{r.URL.Path, r.Header.Get(standardID), string(testkit.Must(io.ReadAll(r.Body))), time.Now()})
	response := &http.Response{StatusCode: p.status, Header: p.header, Body: http.NoBody}
	p.mu.Unlock()
	if r.URL.Path == "/dead" {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	return response, nil
}

func (p *peer) answer(status int, pairs ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status, p.header = status, headers(pairs...)
}

// after lets time pass, and gives all that a path has been sent.
func (p *peer) after(d time.Duration, path string) []post {
	time.Sleep(d)
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.posts), func(p post) bool { return p.path != "/"+path })
}

func endpoint(name string, retry ...time.Duration) Outbound {
	return Outbound{
		Name: name, URL: "http://127.0.0.1/" + name, Signer: signer(Standard, secret),
		Events: []string{"*"}, Timeout: 15 * time.Second, Retry: append([]time.Duration{}, retry...),
	}
}

func run(t *testing.T, s *Service) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func sending(t *testing.T, stored store.Store, status int, endpoints ...Outbound) (*Service, *peer) {
	p := &peer{status: status}
	s := newService(t, stored, Options{Outbound: endpoints, Transport: p})
	run(t, s)
	return s, p
}

func publish(t *testing.T, s *Service, n int) {
	t.Helper()
	for range n {
		event := world.Event{Name: "shop.sold", At: time.Now(), Kind: "town", World: "a", Data: []byte(`{"n":1}`)}
		if err := s.Enqueue(t.Context(), event); err != nil {
			t.Fatal(err)
		}
	}
}

func expectCounts(t *testing.T, s *Service, pending, failed int) {
	t.Helper()
	if got := testkit.Must(s.Endpoints(t.Context())).Outbound[0]; got.Pending != pending || got.Failed != failed {
		t.Errorf("%d are pending and %d failed, want %d and %d", got.Pending, got.Failed, pending, failed)
	}
}

func TestEventsGoToTheEndpointsThatListThem(t *testing.T) {
	var endpoints []Outbound
	for i, events := range [][]string{{"*"}, {"shop.*", "shop.sold"}, {"player.joined"}} {
		endpoints = append(endpoints, Outbound{Name: fmt.Sprint(i), Events: events})
	}
	s := newService(t, memstore.New(), Options{Outbound: endpoints})
	for event, want := range map[string]string{"shop.sold": "01", "shopping.done": "0", "player.joined": "02", "player.left": "0"} {
		got := ""
		for _, out := range s.Outgoing(world.Event{Name: event}) {
			got += strings.TrimPrefix(out.Queue, "webhooks.pending.")
		}
		if got != want {
			t.Errorf("%s went to %q, want %q", event, got, want)
		}
	}
}

func TestRetriesThenFailsThenIsResentUnderOneID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		schedule := []time.Duration{100 * time.Millisecond, time.Minute}
		s, p := sending(t, memstore.New(), 500, endpoint("a", schedule...))
		publish(t, s, 1)
		posts := p.after(10*time.Minute, "a")
		if len(posts) != 3 {
			t.Fatalf("posts: %v", posts)
		}
		for i, delay := range schedule {
			if gap := posts[i+1].at.Sub(posts[i].at); gap < delay || gap > delay*6/5 {
				t.Errorf("retry %d came after %v", i+1, gap)
			}
		}
		const body = `{"type":"shop.sold","timestamp":"2000-01-01T00:00:00Z","data":{"kind":"town","world":"a","payload":{"n":1}}}`
		failure := testkit.Must(s.Failures(t.Context(), "a", "", 10)).Deliveries[0]
		if failure.Attempts != 3 || failure.Status != 500 || string(failure.Body) != body {
			t.Errorf("failure: %+v", failure)
		}
		expectCounts(t, s, 0, 1)

		p.answer(204)
		if s.Resend(t.Context(), "a", failure.ID[:10]) == nil {
			t.Error("resent by part of an id")
		}
		if err := s.Resend(t.Context(), "a", failure.ID); err != nil {
			t.Fatal(err)
		}
		posts = p.after(time.Minute, "a")
		if len(posts) != 4 || slices.ContainsFunc(posts, func(p post) bool { return p.id != failure.ID || p.body != body }) {
			t.Errorf("posts: %v", posts)
		}
		expectCounts(t, s, 0, 0)
	})
}

func TestRetryAfterHoldsBackTheEndpoint(t *testing.T) {
	for _, value := range []string{"120", "Sat, 01 Jan 2000 00:02:00 GMT"} {
		synctest.Test(t, func(t *testing.T) {
			s, p := sending(t, memstore.New(), 0, endpoint("a", time.Second))
			p.answer(429, "Retry-After", value)
			publish(t, s, 1)
			synctest.Wait()
			p.answer(200)
			publish(t, s, 1)
			for i, wait := range []time.Duration{59 * time.Second, 60 * time.Second, 26 * time.Second} {
				if posts := p.after(wait, "a"); len(posts) != i+1 {
					t.Errorf("%s: at %v: %v", value, time.Now(), posts)
				}
			}
		})
	}
}

func TestGoneDisablesAnEndpointUntilItIsEnabled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored, p := memstore.New(), &peer{status: http.StatusGone}
		options := Options{Outbound: []Outbound{endpoint("a", time.Minute)}, Transport: p}
		first := newService(t, stored, options)
		stop := run(t, first)
		publish(t, first, 1)
		p.after(time.Second, "a")
		p.answer(200)
		publish(t, first, 3)
		p.after(time.Second, "a")
		stop()

		time.Sleep(25 * time.Hour)
		publish(t, first, 2)
		run(t, newService(t, stored, options))
		if posts := p.after(time.Minute, "a"); len(posts) != 1 || testkit.Must(first.Endpoints(t.Context())).Outbound[0].Disabled.IsZero() {
			t.Errorf("it is not disabled: %v", posts)
		}
		expectCounts(t, first, 2, 4)
		testkit.Must(0, first.Enable(t.Context(), "a"))
		if posts := p.after(pollInterval, "a"); len(posts) != 3 || !testkit.Must(first.Endpoints(t.Context())).Outbound[0].Disabled.IsZero() {
			t.Errorf("it is not enabled: %v", posts)
		}
	})
}

func TestAnOverloadedEndpointIsSentLess(t *testing.T) {
	for _, status := range []int{429, 502, 504} {
		synctest.Test(t, func(t *testing.T) {
			s, p := sending(t, memstore.New(), status, endpoint("a", time.Hour))
			publish(t, s, 1)
			synctest.Wait()
			publish(t, s, 99)
			// After 0, 1, 3, 7, 15 and 31 seconds.
			if posts := p.after(time.Minute, "a"); len(posts) != 6 {
				t.Errorf("%d: made %d posts in a minute", status, len(posts))
			}
			p.answer(200)
			if posts := p.after(4*time.Second, "a"); len(posts) != 100 {
				t.Errorf("%d: made %d posts once it recovered", status, len(posts))
			}
		})
	}
}

func TestADeadEndpointDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, p := sending(t, memstore.New(), 200, endpoint("dead", time.Hour), endpoint("a"))
		publish(t, s, 100)
		if live, dead := len(p.after(0, "a")), len(p.after(0, "dead")); live != 100 || dead != maxInFlight {
			t.Errorf("at once, the live endpoint got %d and the dead one %d", live, dead)
		}
	})
}

func TestWaitingRetriesAreSpreadOutAndNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored := &watchedStore{Store: memstore.New()}
		s, p := sending(t, stored, 500, endpoint("a", time.Hour))
		publish(t, s, 300)
		p.after(5*time.Second, "a")
		stored.entries.Store(0)
		if posts, read := p.after(10*time.Second, "a"), stored.entries.Load(); len(posts) != 300 || read > 11*maxInFlight {
			t.Errorf("made %d posts, and read %d entries in 10 idle seconds", len(posts), read)
		}
		waiting := testkit.Must(s.Pending(t.Context(), "a", "", 300)).Deliveries
		if spread := waiting[299].Due.Sub(waiting[0].Due); spread < 6*time.Minute {
			t.Errorf("the retries are all within %v", spread)
		}
	})
}

func TestAnotherNodeTakesOverFromTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored, p := memstore.New(), &peer{}
		first := newService(t, stored, Options{Outbound: []Outbound{endpoint("dead")}, Transport: p})
		stop := run(t, first)
		publish(t, first, 1)
		interrupted := p.after(time.Second, "dead")
		stop()

		mended := endpoint("dead")
		mended.URL = "http://127.0.0.1/a"
		second, p := sending(t, stored, 200, mended)
		if posts := p.after(0, "a"); len(posts) != 1 || posts[0].id != interrupted[0].id {
			t.Errorf("after %v came %v", interrupted, posts)
		}
		publish(t, first, 1)
		if posts := p.after(pollInterval, "a"); len(posts) != 2 {
			t.Errorf("a poll missed what the other node wrote: %v", posts)
		}
		expectCounts(t, second, 0, 0)
	})
}

func TestFinishSendsWhatIsDueAndLeavesTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &peer{status: 500}
		s := newService(t, memstore.New(), Options{Outbound: []Outbound{endpoint("a", time.Hour)}, Transport: p})
		publish(t, s, 50)
		s.Finish()
		s.Run(t.Context())
		if posts := p.after(0, "a"); len(posts) != 50 {
			t.Errorf("made %d posts", len(posts))
		}
		expectCounts(t, s, 50, 0)
	})
}

func TestAFailingStoreCausesNoStormOfRepeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		faulty, p := faulty.New(memstore.New()), &peer{status: 200}
		s := newService(t, faulty, Options{Outbound: []Outbound{endpoint("a")}, Transport: p})
		publish(t, s, 3)
		faulty.Fail(errors.New("the disk is full"))
		run(t, s)
		p.after(time.Minute, "a")
		faulty.Heal()
		if posts := p.after(time.Minute, "a"); len(posts) != 3 {
			t.Errorf("made %d posts", len(posts))
		}
		expectCounts(t, s, 0, 0)
	})
}

func TestADeadEndpointsOldBacklogExpiresUnsent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &peer{}
		s := newService(t, memstore.New(), Options{Outbound: []Outbound{endpoint("dead")}, Transport: p})
		publish(t, s, 100)
		time.Sleep(25 * time.Hour)
		run(t, s)
		if posts := p.after(time.Minute, "dead"); len(posts) != maxInFlight {
			t.Errorf("made %d posts", len(posts))
		}
		expectCounts(t, s, 0, 100)
	})
}

func TestFailuresAreTrimmedPagedAndAllResent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const total, keep = pageSize + 50, pageSize + 10
		s, p := sending(t, memstore.New(), 500, endpoint("a"))
		for range total {
			publish(t, s, 1)
			time.Sleep(time.Millisecond)
		}
		posts := p.after(0, "a")
		if deleted := testkit.Must(s.queues[0].trimFailed(t.Context(), keep)); deleted != total-keep {
			t.Errorf("deleted %d", deleted)
		}
		first := testkit.Must(s.Failures(t.Context(), "a", "", keep-1))
		last := testkit.Must(s.Failures(t.Context(), "a", first.Next, 1))
		if first.Deliveries[0].ID != posts[total-1].id || last.Deliveries[0].ID != posts[total-keep].id || last.Next != "" {
			t.Errorf("the pages start with %s and end with %+v", first.Deliveries[0].ID, last)
		}
		if resent, posts := testkit.Must(s.ResendAll(t.Context(), "a")), p.after(time.Second, "a"); resent != keep || len(posts) != total+keep {
			t.Errorf("resent %d, making %d posts", resent, len(posts))
		}
		expectCounts(t, s, 0, keep)
	})
}

func TestAMalformedMessageBlocksNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored := memstore.New()
		if err := archive.New(stored).Collection("webhooks.pending.a").Put(t.Context(), "!", []int{1}); err != nil {
			t.Fatal(err)
		}
		s, p := sending(t, stored, 200, endpoint("a"))
		publish(t, s, 1)
		if posts := p.after(0, "a"); len(posts) != 1 {
			t.Errorf("posts: %v", posts)
		}
		expectCounts(t, s, 0, 1)
	})
}

func TestFailuresOnRealSocketsNameTheirCauseAndNotTheURL(t *testing.T) {
	var followed atomic.Bool
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/redirect":
			http.Redirect(w, r, "/private", http.StatusTemporaryRedirect)
		case "/abort":
			panic(http.ErrAbortHandler)
		default:
			followed.Store(true)
		}
	})
	plain, untrusted := httptest.NewServer(handler), httptest.NewUnstartedServer(handler)
	defer plain.Close()
	untrusted.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	untrusted.StartTLS()
	defer untrusted.Close()

	for url, want := range map[string]string{
		plain.URL + "/redirect": "redirects are not followed",
		plain.URL + "/abort":    "without an HTTP answer",
		untrusted.URL:           "certificate",
	} {
		var log bytes.Buffer
		e := endpoint("a")
		e.URL, e.Timeout = url+"?token=private", testkit.Patience
		logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		s := newService(t, memstore.New(), Options{Outbound: []Outbound{e}, Logger: logger})
		publish(t, s, 1)
		s.Finish()
		s.Run(t.Context())
		cause := testkit.Must(s.Failures(t.Context(), "a", "", 1)).Deliveries[0].Error
		if shown := cause + log.String(); !strings.Contains(cause, want) || strings.Contains(shown, "private") || strings.Contains(shown, "127.0.0.1") {
			t.Errorf("%s: %s", url, shown)
		}
	}
	if followed.Load() {
		t.Error("a request got through")
	}
}
