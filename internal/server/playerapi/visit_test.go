package playerapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

type signature struct {
	Count int    `json:"count"`
	User  string `json:"user"`
	Notes string `json:"notes" game:"private"`
}

func guestbook() framework.Plugin {
	return framework.Plugin{Name: "book", Setup: func(w *framework.World) error {
		pages := framework.NewTable[signature](w, "pages", framework.Saved)
		sign := func(c framework.Call, in struct{ Refuse string }) (signature, error) {
			if in.Refuse != "" {
				return signature{}, framework.Errorf(in.Refuse, "as asked")
			}
			last, _ := pages.Get("last")
			last = signature{last.Count + 1, c.User, "a secret"}
			pages.Set("last", last)
			return last, nil
		}
		framework.Handle(w, "sign", sign, framework.ByVisitor, framework.Durable)
		framework.Handle(w, "sign_inside", sign)
		framework.Handle(w, "sign_for", sign, framework.ByAdmin|framework.ByPlugin|framework.ByWebhook)
		framework.Handle(w, "glance", func(framework.Call, struct{}) (struct{}, error) { return struct{}{}, nil }, framework.ByVisitor)
		return nil
	}}
}

func hallConfig() gameserver.Config {
	return gameserver.Config{
		Origins: []string{"https://play.example.com"}, Limits: gameserver.LimitsConfig{HTTPRequestsPerSecond: 100_000},
		Kinds: map[string]gameserver.KindConfig{"hall": {OnDemand: true, Plugins: []gameserver.PluginConfig{{Name: "book"}}}},
	}
}

const (
	hall     = "POST /v1/worlds/hall/main/commands/"
	signBook = hall + "book.sign"
)

// openHall saves the world hall/main, and returns a player's grant.
func (g *game) openHall() reply {
	g.operate("PUT", "/v1/worlds/hall/main")
	grant := g.signIn(200, phone)
	same(g.t, "the first count", g.want(200, signBook, grant.get("token"), nil).get("value.count"), "1")
	return grant
}

func TestAVisitorStartsASavedWorldAndSeesNothingPrivate(t *testing.T) {
	g := startGame(t, hallConfig(), guestbook())
	grant := g.openHall()
	g.operate("DELETE", "/v1/worlds/hall/main")
	got := g.want(200, signBook, grant.get("token"), fields{})
	same(t, "the answer", strings.TrimSpace(string(got)), fmt.Sprintf(`{"value":{"count":2,"user":%q}}`, grant.get("user")))
	same(t, "the players", reply(g.operate("GET", "/v1/worlds/hall/main")).get("players"), "0")
	same(t, "the visitor's seats", g.want(200, "GET /v1/me", grant.get("token"), nil).get("worlds"), "[]")
}

func TestARefusedVisitRunsNothingAndCreatesNothing(t *testing.T) {
	g := startGame(t, hallConfig(), guestbook())
	token, banned, gone := g.openHall().get("token"), g.signIn(200, phone+"2"), g.signIn(200, phone+"3")
	g.operate("PUT", "/v1/bans/"+banned.get("user"))
	g.want(200, "POST /v1/auth/logout", "", fields{"refresh_token": gone.get("refresh_token")})
	for _, c := range []struct {
		request, token string
		body           any
		status         int
		code           string
	}{
		{hall + "book.sign_inside", token, nil, 403, "forbidden"},
		{hall + "book.sign_for", token, nil, 403, "forbidden"},
		{hall + "book.burn", token, nil, 403, "forbidden"},
		{hall + "host.end", token, nil, 403, "forbidden"},
		{"POST /v1/worlds/hall/new/commands/book.sign", token, nil, 404, "not_found"},
		{"POST /v1/worlds/moon/main/commands/book.sign", token, nil, 404, "not_found"},
		{"POST /v1/worlds/hall/no%20spaces/commands/book.sign", token, nil, 400, "bad_name"},
		{signBook, "", nil, 401, "unauthorized"},
		{signBook, gone.get("token"), nil, 401, "unauthorized"},
		{signBook, banned.get("token"), nil, 403, "banned"},
		{signBook, token, "{", 400, "bad_input"},
		{signBook, token, fields{"Refuse": strings.Repeat("x", 200_000)}, 400, "bad_input"},
		{signBook, token, fields{"Refuse": "closed"}, 422, "closed"},
	} {
		same(t, c.request, g.want(c.status, c.request, c.token, c.body).get("code"), c.code)
	}
	same(t, "the count", g.want(200, signBook, token, nil).get("value.count"), "2")
	for _, list := range []string{"/v1/worlds", "/v1/saves"} {
		if body := g.operate("GET", list); strings.Contains(body, `"new"`) || !strings.Contains(body, `"main"`) {
			t.Errorf("%s gives %s", list, body)
		}
	}
}

func TestAVisitorsKeyIsTheirOwnAndOutlastsARestart(t *testing.T) {
	g := startGame(t, hallConfig(), guestbook())
	ann, bob := g.openHall().get("token"), g.signIn(200, phone+"2").get("token")
	count := func(token string) string {
		return g.want(200, signBook, token, fields{}, "Idempotency-Key", "k").get("value.count")
	}
	same(t, "the counts", count(ann)+count(ann)+count(bob), "223")
	g = g.restart()
	same(t, "the counts after a restart", count(ann)+count(bob), "23")
	same(t, "another input", g.want(409, signBook, ann, fields{"Refuse": "x"}, "Idempotency-Key", "k").get("code"), "key_conflict")
	same(t, "a long key", g.want(400, signBook, ann, nil, "Idempotency-Key", strings.Repeat("k", 257)).get("code"), "bad_input")
}

func TestOnlyAllowedPagesVisit(t *testing.T) {
	g := startGame(t, hallConfig(), guestbook())
	token := g.openHall().get("token")
	for origin, allowed := range map[string]string{"https://play.example.com": "https://play.example.com", "https://other.example.com": ""} {
		response, err := servertest.Send(t.Context(), "OPTIONS", g.URL()+strings.TrimPrefix(signBook, "POST "), nil, "Origin", origin,
			"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "authorization,content-type,idempotency-key")
		testkit.OK(t, err)
		if got := response.Header.Get("Access-Control-Allow-Origin"); got != allowed {
			t.Errorf("the preflight of %s allows %q", origin, got)
		}
	}
	g.want(403, signBook, token, nil, "Origin", "https://other.example.com")
	same(t, "the count", g.want(200, signBook, token, nil, "Origin", "https://play.example.com").get("value.count"), "2")
}

func TestOneVisitorsFloodLimitsOnlyThem(t *testing.T) {
	g := startGame(t, hallConfig(), guestbook())
	g.openHall()
	flooder, other := &player{t, g.Handler(), g.signIn(200, phone+"2").get("token")}, g.signIn(200, phone+"3").get("token")
	var limited atomic.Bool
	var all sync.WaitGroup
	for range 64 {
		all.Go(func() {
			for i := 0; i < 200 && !limited.Load(); i++ {
				if a := flooder.ask("POST", strings.TrimPrefix(hall, "POST ")+"book.glance", ""); a.Code != http.StatusOK {
					same(t, "the refusal", fmt.Sprint(a.Code, a.Failure, a.Header().Get("Retry-After")), "429rate_limited1")
					limited.Store(true)
				}
			}
		})
	}
	if all.Wait(); !limited.Load() {
		t.Error("no call was refused")
	}
	for range 20 {
		g.want(200, hall+"book.glance", other, nil)
	}
}

func TestAVisitReachesTheWorldThroughAnyNode(t *testing.T) {
	a, b := startCluster(t, hallConfig(), guestbook())
	grant := a.openHall()
	for i, g := range []*game{a, b, a, b} {
		got := g.want(200, signBook, grant.get("token"), nil, "Idempotency-Key", fmt.Sprint(i/2))
		same(t, "the answer", got.get("value"), fmt.Sprintf(`{"count":%d,"user":%q}`, 2+i/2, grant.get("user")))
		same(t, "a refusal", g.want(422, signBook, grant.get("token"), fields{"Refuse": "closed"}).get("code"), "closed")
		g.want(404, "POST /v1/worlds/hall/new/commands/book.sign", grant.get("token"), nil)
	}
}
