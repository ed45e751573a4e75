package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

const (
	shopSecret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	shopConfig = `
kinds:
  town: {tick_rate: 60, profile: all, plugins: [{name: bank}, {name: shop}, {name: relay}]}
  cave: {tick_rate: 60, profile: all, plugins: [{name: bank, process: true}]}
webhooks:
  inbound:
    - {name: shop, secrets: [` + shopSecret + `], kind: town, world: till, command: shop.buy}
    - {name: ledger, secrets: [` + shopSecret + `], kind: town, world_from: in.world, command: bank.note, max_body: 200}
    - {name: ci, scheme: github, secrets: [` + shopSecret + `], kind: town, world: till, command: relay.webhook}
`
)

func startShop(t *testing.T, config string) *servertest.Server {
	t.Helper()
	return servertest.Start(t, servertest.Options{Program: programs.Build(t, "e2e/testshop"), Config: config})
}

func tryDeliver(ctx context.Context, url, id, body string) (servertest.Response, error) {
	return servertest.Deliver(ctx, url, shopSecret, id, body)
}

func deliver(t *testing.T, s *servertest.Server, endpoint, id, body string, status int) string {
	t.Helper()
	response, err := tryDeliver(t.Context(), s.URL+"/v1/webhooks/"+endpoint, id, body)
	testkit.OK(t, err)
	if response.Status != status {
		t.Fatalf("%s %s: got %d %s, want %d", endpoint, id, response.Status, response.Body, status)
	}
	return response.Body
}

func buy(t *testing.T, s *servertest.Server, id string, coins int) {
	t.Helper()
	deliver(t, s, "shop", id, fmt.Sprintf(`{"to":"ann","coins":%d}`, coins), 200)
}

// expectCoins first buys a marker. Mail comes in order, so any repeat would be ahead of it.
func expectCoins(t *testing.T, s *servertest.Server, ann *client.World, want int) {
	t.Helper()
	const marker = 1 << 40
	before := coins(ann) / marker
	buy(t, s, fmt.Sprint("marker-", before), marker)
	testkit.Eventually(t, "ann has her mail", func() bool { return coins(ann)/marker > before })
	if got := coins(ann); got != (before+1)*marker+want {
		t.Fatalf("ann has %d coins and %d markers, want %d and %d", got%marker, got/marker, want, before+1)
	}
}

func TestWebhookAnswers(t *testing.T) {
	s := startShop(t, shopConfig)
	const note = `{"entry":"e","in":{"world":"a"}}`
	first := deliver(t, s, "ledger", "1", note, 200)
	deliver(t, s, "nobody", "2", note, 404)
	deliver(t, s, "ci", "2", note, 401)
	deliver(t, s, "ledger", "2", note+strings.Repeat(" ", 200), 413)
	deliver(t, s, "ledger", "2", "entry=e", 400)
	deliver(t, s, "ledger", "2", `{"in":{"world":"../a"}}`, 400)
	deliver(t, s, "ledger", "2", `{"entry":5,"in":{"world":"a"}}`, 422)
	refusal := deliver(t, s, "shop", "1", `{"to":"ann","coins":-5}`, 422)
	if !strings.Contains(refusal, `"code":"no_coins"`) {
		t.Errorf("the refusal was %s", refusal)
	}

	s.Restart()
	if again := deliver(t, s, "ledger", "1", note, 200); again != first {
		t.Errorf("a duplicate got %s, and the first %s", again, first)
	}
	if again := deliver(t, s, "shop", "1", `{"to":"ann","coins":5}`, 422); again != refusal {
		t.Errorf("a refused id then got %s", again)
	}
	if corrected := deliver(t, s, "ledger", "2", note, 200); !strings.Contains(corrected, `"count":2`) {
		t.Errorf("a corrected delivery got %s", corrected)
	}
	expectCoins(t, s, s.Join("town", "a", "ann"), 0)
}

func TestWebhookCreditsAPlayerWhereverSheIs(t *testing.T) {
	s := startShop(t, shopConfig)
	buy(t, s, "offline", 1)
	buy(t, s, "offline", 1)
	s.Restart()
	buy(t, s, "offline", 1)
	ann := s.Join("cave", "deep", "ann")
	expectCoins(t, s, ann, 1)

	buy(t, s, "elsewhere", 10)
	buy(t, s, "elsewhere", 10)
	expectCoins(t, s, ann, 11)

	buy(t, s, "moving", 100)
	ann = s.Join("town", "till", "ann")
	expectCoins(t, s, ann, 111)

	buy(t, s, "here", 1000)
	servertest.Call[bank.Line](t, ann, "bank.record", bank.Order{Entry: "saved"})
	ann.Leave()
	s.Restart()
	for _, id := range []string{"offline", "elsewhere", "moving", "here"} {
		buy(t, s, id, 5)
	}
	expectCoins(t, s, s.Join("cave", "other", "ann"), 1111)
}

func TestWebhooksTakeEffectOnceThroughDuplicatesAndKills(t *testing.T) {
	t.Run("file", func(t *testing.T) { buyThroughKills(t, "") })
	t.Run("redis", func(t *testing.T) { buyThroughKills(t, "store: {redis: 'redis://"+redistest.Start(t).Addr()+"'}") })
}

func buyThroughKills(t *testing.T, storeConfig string) {
	const senders, copies, orders, kills = 4, 3, 24, 3
	stats := newSubscriber(t, http.StatusOK)
	s := startShop(t, shopConfig+stats.config("shop.sold", "[10ms]")+storeConfig)
	url, ctx := s.URL+"/v1/webhooks/shop", servertest.Context(t)
	first := s.Join("cave", "deep", "ann")

	// A copy stops at its first 200, so an effect that is lost after one stays lost.
	var accepted atomic.Int64
	var sending sync.WaitGroup
	for i := range senders * copies {
		sending.Go(func() {
			for n := 0; n < orders && ctx.Err() == nil; {
				response, err := tryDeliver(ctx, url, fmt.Sprint(i%senders, "-", n), `{"to":"ann","coins":1}`)
				if err == nil && response.Status == http.StatusOK {
					accepted.Add(1)
					n++
				} else {
					time.Sleep(5 * time.Millisecond)
				}
			}
		})
	}
	for kill := range int64(kills) {
		testkit.Eventually(t, "more are accepted", func() bool { return accepted.Load() >= (kill+1)*senders*copies*orders/(kills+1) })
		s.Restart()
	}
	sending.Wait()
	first.Leave() // or its reconnect could take the profile back
	expectCoins(t, s, s.Join("town", "square", "ann"), senders*orders)

	const sales = senders*orders + 1 // with the marker
	testkit.Eventually(t, "every sale is announced", func() bool { return len(stats.ids()) >= sales })
	s.Term()
	if got := len(stats.ids()); got != sales {
		t.Errorf("%d sales were announced under %d ids", sales, got)
	}
}

// A subscriber is a service that verifies deliveries with the official library.
type subscriber struct {
	url    string
	status atomic.Int64

	mu   sync.Mutex
	seen []notice
}

type notice struct {
	id     string
	status int

	Type string
	Data struct {
		Kind, World, User string
		Payload           map[string]any
	}
}

func newSubscriber(t *testing.T, status int64) *subscriber {
	verifier, err := standardwebhooks.NewWebhook(shopSecret)
	testkit.OK(t, err)
	s := &subscriber{}
	s.status.Store(status)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the server was killed
		}
		n := notice{id: r.Header.Get("webhook-id"), status: int(s.status.Load())}
		if err := verifier.Verify(body, r.Header); err != nil || json.Unmarshal(body, &n) != nil {
			t.Errorf("got %s: %v", body, err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.seen = append(s.seen, n)
		w.WriteHeader(n.status)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL + "/private-path"
	return s
}

func (s *subscriber) config(events, retry string) string {
	return fmt.Sprintf("  outbound: [{name: stats, url: %q, secrets: [whsec_b2xk, %s], events: [%s], retry: %s}]\n", s.url, shopSecret, events, retry)
}

func (s *subscriber) ids() map[string]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := map[string]bool{}
	for _, n := range s.seen {
		ids[n.id] = true
	}
	return ids
}

// await gives the first event of a type that was answered with a status.
func (s *subscriber) await(t *testing.T, event string, status int) (found notice) {
	t.Helper()
	testkit.Eventually(t, "the subscriber has "+event, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		i := slices.IndexFunc(s.seen, func(n notice) bool { return n.Type == event && n.status == status })
		if i >= 0 {
			found = s.seen[i]
		}
		return i >= 0
	})
	return found
}

func TestOutboundWebhookSurvivesAKillUnderTheSameID(t *testing.T) {
	stats := newSubscriber(t, http.StatusInternalServerError)
	s := startShop(t, shopConfig+stats.config("shop.*, player.joined, world.stopped", "["+strings.Repeat("100ms,", 600)+"]"))
	buy(t, s, "1", 5)
	refused := stats.await(t, "shop.sold", 500)
	s.Kill()
	stats.status.Store(http.StatusNoContent)
	s.Restart()
	if got := stats.await(t, "shop.sold", 204); got.id != refused.id || got.Data.World != "till" || got.Data.Payload["coins"] != 5.0 {
		t.Errorf("after %+v came %+v", refused, got)
	}

	s.Join("town", "a", "bob")
	if got := stats.await(t, "player.joined", 204); got.Data.User != "bob" || got.Data.Kind != "town" {
		t.Errorf("got %+v", got)
	}
	s.Term()
	stats.await(t, "world.stopped", 204)
	if log := s.Log(); strings.Contains(log, "private-path") || strings.Contains(log, shopSecret[6:]) {
		t.Error("the log has the URL or the secret")
	}
}

func TestCheckRefusesWebhooksThatCannotWork(t *testing.T) {
	program := programs.Build(t, "e2e/testshop")
	s := servertest.New(t, servertest.Options{Program: program, Config: `kinds: {town: {plugins: [{name: bank}]}}
webhooks:
  inbound:
    - {name: a, secrets: [hush-hush-hush-hush], kind: town, world: a, command: bank.record}
    - {name: b, secrets: [` + shopSecret + `], kind: town, world: a, command: bank.recrod}
    - {name: c, secrets: [` + shopSecret + `], kind: town, world: a, command: bank.receive}
  outbound:
    - {name: d, url: "http://127.0.0.1:0", secrets: [hush-hush-hush-hush], events: [player.join, "bank*", bank.*]}
`})
	checked := servertest.Run(t, program, "check", "--config", s.ConfigFile)
	for _, output := range []string{checked.Stderr, fmt.Sprint(s.TryStart())} {
		for _, want := range []string{
			"gameserver.yaml:4: webhooks.inbound[0].secrets[0]", "gameserver.yaml:5: webhooks.inbound[1].command", "bank.record",
			"gameserver.yaml:6: webhooks.inbound[2].command", "gameserver.yaml:8: webhooks.outbound[0].secrets[0]", "player.joined", "events[1]",
		} {
			if !strings.Contains(output, want) {
				t.Errorf("%q is not in:\n%s", want, output)
			}
		}
		if checked.Code == 0 || strings.Contains(output, "hush") || strings.Contains(output, "events[2]") {
			t.Errorf("check exited with %d:\n%s", checked.Code, output)
		}
	}
}

func TestWebhookSend(t *testing.T) {
	s, program := startShop(t, shopConfig), programs.Build(t, "e2e/testshop")
	s.SetConfig(shopConfig + "listen: " + strings.TrimPrefix(s.URL, "http://"))
	file := filepath.Join(s.Dir, "body.json")
	testkit.OK(t, os.WriteFile(file, []byte("\uFEFF{\"n\": 1}\r\n"), 0o600))
	byURL := []string{"--url", s.URL + "/v1/webhooks/ci", "--secret", shopSecret}
	const note = `{"entry":"e","in":{"world":"a"}}`
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"--config", s.ConfigFile, "ledger", "--body", note, "--id", "x"}, 0, `{"id":"x","value":{"count":1,`},
		{[]string{"--config", s.ConfigFile, "ledger", "--body", note, "--id", "x"}, 0, "This is a repeat"},
		{[]string{"--config", s.ConfigFile, "ledger", "--body", note}, 0, `"count":2,`},
		{[]string{"--config", s.ConfigFile, "ci", "--file", file}, 0, `"count":1}`},
		{append(byURL, "--scheme", "GitHub", "--body", "{}"), 0, `"count":2}`},
		{append(byURL, "--scheme", "github", "--body", "{}", "--id", "y"), 0, `"count":3}`},
		{append(byURL, "--scheme", "github", "--body", "{}", "--id", "y"), 0, `"count":3}`},
		{append(byURL, "--scheme", "github", "--body", "{}", "--header", "X-GitHub-Event: ping"), 0, "ignored"},
		{append(byURL, "--body", "{}", "--header", "ping"), 1, "Name: value"},
		{append(byURL, "--body", "{}"), 1, "X-Hub-Signature-256"},
		{[]string{"--config", s.ConfigFile, "ci"}, 1, "not JSON"},
		{[]string{"--config", s.ConfigFile, "shpo"}, 1, "shop"},
	} {
		got := servertest.Run(t, program, append([]string{"webhook", "send"}, c.args...)...)
		if got.Code != c.code || !strings.Contains(got.Stdout+got.Stderr, c.says) {
			t.Errorf("%q gave %+v", c.args, got)
		}
	}
}

func TestOperatorListsAndResendsWebhooks(t *testing.T) {
	const endpoint = "/v1/webhooks/outbound/stats"
	stats := newSubscriber(t, http.StatusInternalServerError)
	s := startShop(t, shopConfig+stats.config("shop.sold", "[]"))
	var listed struct {
		Deliveries []struct{ ID, Result, World string }
	}
	for i := range 3 {
		buy(t, s, fmt.Sprint(i), 1)
	}
	testkit.Eventually(t, "all have failed", func() bool {
		s.Admin("GET", endpoint+"/failed", nil, &listed)
		return len(listed.Deliveries) == 3
	})
	s.Term()
	s.Restart()
	stats.status.Store(http.StatusOK)
	id := listed.Deliveries[1].ID
	s.Admin("POST", endpoint+"/failed/"+id+"/resend", nil, nil)
	if got := stats.await(t, "shop.sold", 200); got.id != id {
		t.Errorf("resent %s, and got %s", id, got.id)
	}
	var answer struct{ Resent int }
	if s.Admin("POST", endpoint+"/resend", nil, &answer); answer.Resent != 2 {
		t.Errorf("resent %d more", answer.Resent)
	}

	for path, want := range map[string]string{
		"/v1/webhooks":        `"pending":0,"failed":0,"totals":{"delivered":3,"failed":3,"retrying":0}`,
		"/metrics":            `gameserver_webhooks_total{direction="out",result="delivered",webhook="stats"} 3`,
		endpoint + "/pending": `{"deliveries":[]}`,
		endpoint + "s/failed": `no outbound webhook`,
	} {
		testkit.Eventually(t, path+" has "+want, func() bool {
			response, err := s.TryAdmin("GET", path, nil)
			return err == nil && strings.Contains(response.Body, want)
		})
	}
	s.Admin("GET", "/v1/webhooks/deliveries?direction=in&limit=2", nil, &listed)
	if got := fmt.Sprint(listed.Deliveries); got != "[{2 stored town/till} {1 stored town/till}]" {
		t.Errorf("the latest inbound deliveries are %s", got)
	}
}

func TestAFailedChildIsAnnouncedByWebhook(t *testing.T) {
	stats, link := newSubscriber(t, http.StatusOK), filepath.Join(t.TempDir(), "bank")
	if err := os.Symlink(programs.Bank(t, 1), link); err != nil {
		t.Skip("this test needs symbolic links:", err)
	}
	// The server keeps a copy of the program that it starts, which here is only the shell.
	kinds := fmt.Sprintf(`kinds: {cave: {plugins: [{name: bank, command: [sh, -c, 'exec "$0"', %q]}]}}`+"\n", link)
	s := startShop(t, kinds+"webhooks:\n"+stats.config("plugin.*", "[]"))
	testkit.OK(t, os.Remove(link))
	_, err := s.TryAdmin("POST", "/v1/worlds/cave/a/commands/bank.exit", "{}")
	testkit.OK(t, err)
	if got := stats.await(t, "plugin.failed", 200).Data; got.Kind != "cave" || got.World != "" || got.Payload["plugin"] != "bank" {
		t.Errorf("got %+v", got)
	}
}

func TestAChildReadsHeadersAndAsksForARepeat(t *testing.T) {
	s := startShop(t, `kinds: {town: {plugins: [{name: bank}, {name: shop, process: true}]}}
webhooks: {inbound: [{name: ci, scheme: github, secrets: [`+shopSecret+`], kind: town, world: a, command: shop.event, headers: [X-Shop-Closed]}]}`)
	for _, c := range [][2]string{{"X-Shop-Closed: yes", "503"}, {"X-Other: no", `"value":"push"`}, {"X-Shop-Closed: yes", "This is a repeat"}} {
		got := servertest.Run(t, programs.Build(t, "e2e/testshop"), "webhook", "send", "--url", s.URL+"/v1/webhooks/ci", "--scheme", "github",
			"--secret", shopSecret, "--id", "1", "--body", "{}", "--header", "X-GitHub-Event: push", "--header", c[0])
		if !strings.Contains(got.Stdout+got.Stderr, c[1]) {
			t.Errorf("with %s: %+v", c[0], got)
		}
	}
}

func TestOperatorClearsAnID(t *testing.T) {
	s := startShop(t, shopConfig)
	clearID := func(path string, status int) {
		t.Helper()
		response, err := s.TryAdmin("DELETE", "/v1/worlds/"+path, nil)
		if err != nil || response.Status != status {
			t.Fatalf("%s: got %+v, %v; want %d", path, response, err, status)
		}
	}
	const order = "town/till/webhooks/shop?id=a%2F1"
	deliver(t, s, "shop", "long", `{"to":"`+strings.Repeat("u", 300)+`","coins":5}`, 422)
	deliver(t, s, "shop", "a/1", `{"to":"ann","coins":0}`, 422)
	clearID("cave/till/webhooks/shop?id=a%2F1", 404)
	clearID(order+"0", 404)
	clearID(order, 204)
	s.Restart()
	buy(t, s, "a/1", 1)
	clearID(order, 409)
	buy(t, s, "a/1", 10)
	clearID(order+"&force=true", 204)
	buy(t, s, "a/1", 100)
	expectCoins(t, s, s.Join("town", "a", "ann"), 101)
}

func TestOperatorEnablesAnEndpointThatWasGone(t *testing.T) {
	stats := newSubscriber(t, http.StatusGone)
	s := startShop(t, shopConfig+stats.config("shop.sold", "[]"))
	buy(t, s, "1", 1)
	testkit.Eventually(t, "it is disabled", func() bool {
		response, err := s.TryAdmin("GET", "/metrics", nil)
		return err == nil && strings.Contains(response.Body, `gameserver_webhook_disabled{webhook="stats"} 1`)
	})
	buy(t, s, "2", 2)
	stats.status.Store(http.StatusOK)
	s.Admin("POST", "/v1/webhooks/outbound/stats/enable", nil, nil)
	if got := stats.await(t, "shop.sold", 200); got.Data.Payload["coins"] != 2.0 {
		t.Errorf("got %+v", got)
	}
}

func TestCheckFindsLostMailAndMisspeltEvents(t *testing.T) {
	program := programs.Build(t, "e2e/testshop")
	const (
		town     = "kinds:\n  town: {profile: all, plugins: [{name: bank}]}\n"
		routed   = town + "  till: {profile: all, plugins: [{name: shop}]}\n"
		misspelt = "webhooks: {outbound: [{name: a, url: 'http://127.0.0.1:0', secrets: [" + shopSecret + "], events: [shop.*, bank.any, shop.slod]}]}"
	)
	for config, want := range map[string]struct {
		code int
		says string
	}{
		town + "  till: {plugins: [{name: shop}]}": {1, "kind town has the command, but also `profile: all`"},
		"kinds: {till: {plugins: [{name: shop}]}}": {1, "no kind has the command"},
		routed + misspelt:                          {0, "warning: outbound webhook a lists shop.slod"},
	} {
		s := servertest.New(t, servertest.Options{Program: program, Config: config})
		got := servertest.Run(t, program, "check", "--config", s.ConfigFile)
		if got.Code != want.code || !strings.Contains(got.Stderr, want.says) || strings.Count(got.Stderr, "outbound webhook") > 1 {
			t.Errorf("%s\ngave %+v", config, got)
		}
		if want.code != 0 && !strings.Contains(fmt.Sprint(s.TryStart()), want.says) {
			t.Errorf("%s\nstarts", config)
		}
	}
}
