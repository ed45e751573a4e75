package webhook

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/world"
	"github.com/gameserver/gameserver/store"
)

func newService(t *testing.T, s store.Store, options Options) *Service {
	options.Archive, options.Metrics = archive.New(s), prometheus.NewRegistry()
	options.Logger, options.CallTimeout = cmp.Or(options.Logger, slog.New(slog.DiscardHandler)), time.Minute
	service := New(options)
	t.Cleanup(func() { service.Close(context.WithoutCancel(t.Context())) })
	return service
}

// shop is an inbound endpoint that notes its calls, and answers them with result and err.
type shop struct {
	*Service
	calls  []world.Command
	world  archive.WorldID
	result world.Result
	err    error
}

func newShop(t *testing.T, stored store.Store, scheme Scheme) *shop {
	s := &shop{result: world.Result{Value: []byte("7")}}
	s.Service = newService(t, stored, Options{
		Inbound: []Inbound{{
			Name: "shop", Signer: signer(scheme, secret), Kind: "town", WorldFrom: "in.world", Command: "shop.buy", Tolerance: time.Minute, MaxBody: 100,
		}},
		Call: func(_ context.Context, world archive.WorldID, command world.Command) (world.Result, error) {
			s.calls, s.world = append(s.calls, command), world
			return s.result, s.err
		},
	})
	return s
}

// post leaves the length unstated, as a chunked request does.
func (s *shop) post(secret, id, body string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodPost, "/", io.MultiReader(strings.NewReader(body))), httptest.NewRecorder()
	signer(s.options.Inbound[0].Signer.Scheme, secret).Sign(r.Header, id, time.Now(), []byte(body))
	s.Receive(w, r, "shop")
	return w
}

const order = `{"id":"evt_1","in":{"world":"a"}}`

func TestWhatTheSenderIsTold(t *testing.T) {
	for name, c := range map[string]struct {
		secret, id, body string
		refused          *step.Error
		err              error
		status           int
		says             string
	}{
		"stored":                  {status: 200, says: `{"id":"m1","value":7}`},
		"at the size limit":       {body: order + strings.Repeat(" ", 100-len(order)), status: 200},
		"with a byte-order mark":  {body: "\uFEFF" + order + "\r\n", status: 200},
		"in UTF-16":               {body: "\xff\xfe" + strings.Join(strings.Split(`{"in":{"world":12}}`, ""), "\x00") + "\x00", status: 200},
		"a number for the world":  {body: `{"in":{"world":12}}`, status: 200},
		"past the size limit":     {body: order + strings.Repeat(" ", 101-len(order)), status: 413, says: "100 bytes"},
		"unsigned and not JSON":   {secret: otherSecret, body: "{", status: 401, says: "no signature matches"},
		"not JSON":                {body: "{", status: 400, says: "not JSON"},
		"not UTF-8":               {body: "\"\xff\"", status: 400, says: "not UTF-8"},
		"no world":                {body: `{"in":{"world":null}}`, status: 400, says: "in.world"},
		"an array":                {body: `[]`, status: 400, says: "in.world"},
		"a long id":               {id: strings.Repeat("x", maxIDBytes+1), status: 400},
		"an id that is not UTF-8": {id: "\xff", status: 400},
		"a bad world name":        {err: step.Errorf(step.CodeBadName, "no"), status: 400},
		"another command's key":   {err: step.Errorf(step.CodeKeyConflict, "no"), status: 409},
		"refused":                 {refused: step.Errorf("unavailable", "sold out"), status: 422, says: `"code":"unavailable","message":"sold out"`},
		"asked to try again":      {refused: step.Errorf(step.CodeTryAgain, "later"), status: 503, says: "later"},
		"outcome unknown":         {err: step.Errorf(step.CodeOutcomeUnknown, "slow"), status: 503, says: "outcome_unknown"},
		"a failed plugin":         {err: step.Errorf(step.CodePluginFailed, "crashed"), status: 503},
		"a store error":           {err: errors.New("redis://private"), status: 503, says: "its log says why"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, memstore.New(), Standard)
			s.result.Refused, s.err = c.refused, c.err
			w := s.post(cmp.Or(c.secret, secret), cmp.Or(c.id, "m1"), cmp.Or(c.body, order))
			if w.Code != c.status || !strings.Contains(w.Body.String(), c.says) {
				t.Errorf("got %d %s, want %d with %s", w.Code, w.Body, c.status, c.says)
			}
			if advised := w.Header().Get("Retry-After") != ""; advised != (c.status == 503) {
				t.Errorf("Retry-After is set: %v", advised)
			}
			if want := c.status == 200 || c.err != nil || c.refused != nil; want != (len(s.calls) == 1) {
				t.Errorf("made %d calls", len(s.calls))
			}
		})
	}
}

func TestEachSchemesKey(t *testing.T) {
	const hashed = `{"in":{"world":"a"}}`
	const hash = "sha256:5510b1030a89f55d6c54d4b64c178280ee58b6384e6ba155bfadcc20171cf19b"
	for _, c := range []struct {
		scheme    Scheme
		body, key string
	}{{Standard, order, "m1"}, {Stripe, order, "evt_1"}, {Stripe, hashed, hash}, {GitHub, hashed, "m1"}, {Agent, hashed, hash}} {
		s := newShop(t, memstore.New(), c.scheme)
		s.post(secret, "m1", c.body)
		got := s.calls[0]
		if got.Key != c.key || !got.Durable || got.Caller != step.ByWebhook || got.Sender != "shop" || string(got.Input) != c.body || s.world.String() != "town/a" {
			t.Errorf("%s called %s with %+v", c.scheme, s.world, got)
		}
	}
}

func TestStrangersCannotPushOutRecentDeliveries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored := &watchedStore{Store: memstore.New()}
		s := newShop(t, stored, Standard)
		s.post(secret, "real", order)
		for range 300 {
			time.Sleep(10 * time.Millisecond)
			s.post(otherSecret, "forged", order)
		}
		time.Sleep(flushInterval)
		synctest.Wait()
		if commits := stored.commits.Load(); commits > 4 {
			t.Errorf("3 s of requests made %d writes", commits)
		}
		otherNode := newShop(t, stored, Standard)
		recent := testkit.Must(otherNode.Recent(t.Context(), "", "", 1000))
		if len(recent) != maxRecentUnverified+1 || recent[maxRecentUnverified].ID != "real" || recent[0].ID != "" {
			t.Errorf("recent: %+v", recent)
		}
		if totals := testkit.Must(otherNode.Endpoints(t.Context())).Inbound[0].Totals; totals[Stored] != 1 || totals[Unverified] != 300 {
			t.Errorf("totals: %v", totals)
		}
	})
}
