package webhook

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
)

func newEndpoint(t *testing.T, scheme Scheme, endpoint Inbound) *shop {
	s := newShop(t, memstore.New(), scheme)
	endpoint.Name, endpoint.Signer, endpoint.Kind, endpoint.Tolerance, endpoint.MaxBody = "shop", signer(scheme, secret), "town", time.Minute, 4096
	if endpoint.WorldFrom == "" {
		endpoint.World = "a"
	}
	s.options.Inbound[0] = endpoint
	return s
}

func (s *shop) sign(id, body string, pairs ...string) http.Header {
	header := headers(pairs...)
	s.options.Inbound[0].Signer.Sign(header, id, time.Now(), []byte(body))
	return header
}

func (s *shop) expect(t *testing.T, header http.Header, body string, status int, says string) {
	t.Helper()
	r, w := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
	r.Header = header
	if s.Receive(w, r, "shop"); w.Code != status || !strings.Contains(w.Body.String(), says) {
		t.Errorf("%.60q got %d %s, want %d with %s", body, w.Code, w.Body, status, says)
	}
}

func TestStripeEventsAreChosenByTypeAndKnownByTheirObject(t *testing.T) {
	s := newEndpoint(t, Stripe, Inbound{
		WorldFrom: "data.object.metadata.world", Types: []string{"checkout.session.completed", "refund.*"},
		IDFrom: []string{"type", "data.object.id"}, Remember: time.Hour,
	})
	const world = `"metadata":{"world":"a"}`
	for i, c := range []struct {
		event, object string
		status        int
		says          string
	}{
		{"checkout.session.completed", `"id":"cs_1",` + world, 200, `"id":"checkout.session.completed:cs_1"`},
		{"checkout.session.completed", `"id":"cs_1",` + world, 200, `"id":"checkout.session.completed:cs_1"`},
		{"refund.created", `"id":"a:b",` + world, 200, `"id":"refund.created:a%3Ab"`},
		{"refund.created", `"id":"` + strings.Repeat("x", 300) + `",` + world, 200, `"id":"sha256:`},
		{"balance.available", `"object":"balance"`, 200, `{"ignored":true}`},
		{"refund.created", world, 400, "data.object.id"},
		{"", `"id":"cs_2",` + world, 400, "its type at type"},
	} {
		body := fmt.Sprintf(`{"id":"evt_%d","object":"event","type":%q,"data":{"object":{%s}}}`, i, c.event, c.object)
		s.expect(t, s.sign("", body), body, c.status, c.says)
	}
	if len(s.calls) != 4 || s.calls[0].KeyLifetime != time.Hour {
		t.Errorf("calls: %+v", s.calls)
	}
}

func TestGitHubDeliveries(t *testing.T) {
	const (
		ping = `{"zen":"Keep it small.","hook_id":12,"hook":{"type":"Repository","events":["push"]}}`
		push = `{"ref":"refs/heads/main","head_commit":{"message":"a+b & 100%"}}`
		form = "application/x-www-form-urlencoded"
	)
	s := newEndpoint(t, GitHub, Inbound{Headers: []string{"X-GitHub-Hook-ID"}})
	s.expect(t, s.sign("1", ping, githubEvent, "ping"), ping, 200, "ignored")
	for id, body := range map[string]string{"json": push, "form": url.Values{"payload": {push}}.Encode()} {
		s.calls = nil
		s.expect(t, s.sign(id, body, githubEvent, "push", "X-GitHub-Hook-ID", "12", "Cookie", "c", "Content-Type", form), body, 200, id)
		if len(s.calls) != 1 || string(s.calls[0].Input) != push || fmt.Sprint(s.calls[0].Headers) != "map[x-github-event:push x-github-hook-id:12]" {
			t.Errorf("%s: %+v", id, s.calls)
		}
	}
	s.expect(t, s.sign("2", "a=1", "Content-Type", form), "a=1", 400, "payload")
	s.expect(t, s.sign("2", push, githubEvent, strings.Repeat("x", maxHeaderBytes+1)), push, 400, githubEvent)

	s = newEndpoint(t, GitHub, Inbound{Types: []string{"ping", "release"}})
	s.expect(t, s.sign("1", ping, githubEvent, "ping"), ping, 200, "value")
	s.expect(t, s.sign("2", push, githubEvent, "push"), push, 200, "ignored")
	s.expect(t, s.sign("3", push), push, 400, githubEvent)
}

func TestSvixHeadersAreStandardOnes(t *testing.T) {
	s := newEndpoint(t, Standard, Inbound{})
	signed := s.sign("msg_1", order)
	svix := headers("svix-id", "msg_1", "svix-timestamp", signed.Get(standardTimestamp), "svix-signature", signed.Get(standardSignature))
	svix.Set(standardID, "unsigned")
	s.expect(t, svix, order, 200, `"id":"msg_1"`)
	svix.Set("svix-id", "msg_2")
	s.expect(t, svix, order, 401, "no signature matches")
}

func TestCompressedBodies(t *testing.T) {
	zip := func(text string) string {
		var b bytes.Buffer
		w := gzip.NewWriter(&b)
		testkit.Must(w.Write([]byte(text)))
		testkit.Must(0, w.Close())
		return b.String()
	}
	large := order + strings.Repeat(" ", 4096)
	s := newEndpoint(t, Stripe, Inbound{})
	for _, c := range []struct {
		encoding, signed, sent string
		status                 int
		says                   string
	}{
		{"gzip", order, zip(order), 200, "evt_1"},
		{"X-GZIP", zip(order), zip(order), 200, "evt_1"},
		{"gzip", "{}", zip(order), 401, "no signature matches"},
		{"gzip", large, zip(large), 413, "4096"},
		{"gzip", order, zip(order)[:20], 400, "gzip"},
		{"br", order, "\x8b\x10", 401, `is \"br\"`},
		{"zstd", "\x28\xb5", "\x28\xb5", 400, "zstd"},
		{"UTF-8", order, order, 200, "evt_1"},
	} {
		s.expect(t, s.sign("", c.signed, "Content-Encoding", c.encoding), c.sent, c.status, c.says)
	}
}
