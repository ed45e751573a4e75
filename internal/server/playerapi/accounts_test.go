package playerapi_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/oidctest"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

const phone = "0b6f3c52-7d1e-4a59-9c1b-5f2e8a7d4c10"

// game is a server on loopback.
type game struct {
	*gameserver.Server
	t       *testing.T
	config  gameserver.Config
	plugins []framework.Plugin
}

func startGame(t *testing.T, c gameserver.Config, plugins ...framework.Plugin) *game {
	t.Helper()
	c.Listen, c.Logger = "127.0.0.1:0", slog.New(slog.DiscardHandler)
	c.Admin = gameserver.AdminConfig{Listen: "127.0.0.1:0", Tokens: []gameserver.AdminToken{{Name: "ops", Role: "write", Token: servertest.AdminToken}}}
	if c.Store.Dir+c.Store.Redis == "" {
		c.Store.Dir = t.TempDir()
	}
	if c.Kinds == nil {
		c.Kinds = map[string]gameserver.KindConfig{"arena": {}}
	}
	server, err := gameserver.New(c, plugins...)
	testkit.OK(t, err)
	testkit.OK(t, server.Listen())
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- server.Run(ctx) }()
	t.Cleanup(func() { stop(); <-stopped })
	return &game{server, t, c, plugins}
}

func (g *game) restart() *game {
	g.t.Helper()
	testkit.OK(g.t, g.Shutdown(servertest.Context(g.t)))
	return startGame(g.t, g.config, g.plugins...)
}

func startCluster(t *testing.T, c gameserver.Config, plugins ...framework.Plugin) (a, b *game) {
	t.Helper()
	c.Store.Redis, c.Cluster = redistest.Start(t).URL(), &gameserver.ClusterConfig{}
	a, b = startGame(t, c, plugins...), startGame(t, c, plugins...)
	testkit.Eventually(t, "the nodes know each other", func() bool {
		return strings.Count(a.operate("GET", "/v1/nodes")+b.operate("GET", "/v1/nodes"), "127.0.0.1:") == 4
	})
	return a, b
}

func (g *game) operate(method, path string) string {
	g.t.Helper()
	response, err := servertest.Send(g.t.Context(), method, g.AdminURL()+path, nil, "Authorization", "Bearer "+servertest.AdminToken)
	if err != nil || response.Status/100 != 2 {
		g.t.Fatalf("%s %s: %+v, %v", method, path, response, err)
	}
	return response.Body
}

// reply is a JSON body.
type reply string

func (r reply) get(path string) string { return gjson.Get(string(r), path).String() }

type fields = map[string]any

// want makes a request such as "GET /v1/me", and checks its status. Any goroutine may call it.
func (g *game) want(status int, request, token string, body any, headers ...string) reply {
	g.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	response, err := servertest.Send(g.t.Context(), method, g.URL()+path, body, append(headers, "Authorization", "Bearer "+token)...)
	if err != nil || response.Status != status || !json.Valid([]byte(response.Body)) {
		g.t.Errorf("%s gave %d %s, %v; want %d", request, response.Status, response.Body, err, status)
	}
	return reply(response.Body)
}

func (g *game) signIn(status int, device string, headers ...string) reply {
	g.t.Helper()
	return g.want(status, "POST /v1/auth/device", "", fields{"device": device}, headers...)
}

func (g *game) refresh(status int, grant reply) reply {
	g.t.Helper()
	return g.want(status, "POST /v1/auth/refresh", "", fields{"refresh_token": grant.get("refresh_token")})
}

func (g *game) join(kind, name, token string) *client.World {
	g.t.Helper()
	world := (&client.Client{URL: g.URL(), Token: token}).World(kind, name)
	testkit.OK(g.t, world.Join(servertest.Context(g.t), nil))
	g.t.Cleanup(world.Leave)
	return world
}

func same(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want || got == "" {
		t.Errorf("%s: got %s, want %s", what, got, want)
	}
}

func TestFirstSignInsThroughTwoNodesMakeOneUser(t *testing.T) {
	a, b := startCluster(t, gameserver.Config{})
	const devices, each = 10, 8
	var users [devices][each]string
	var all sync.WaitGroup
	for i := range devices * each {
		all.Go(func() { users[i/each][i%each] = []*game{a, b}[i%2].signIn(200, fmt.Sprint(phone, i/each)).get("user") })
	}
	all.Wait()
	distinct := map[string]bool{}
	for _, tries := range users {
		for _, user := range tries {
			same(t, "the user", user, tries[0])
			distinct[user] = true
		}
	}
	same(t, "users", fmt.Sprint(len(distinct)), fmt.Sprint(devices))
}

func TestLogoutAndBansHoldOnEveryNodeAndAfterARestart(t *testing.T) {
	a, b := startCluster(t, gameserver.Config{})
	ended, kept, banned := a.signIn(200, phone), a.signIn(200, phone), a.signIn(200, phone+"2")
	// One of the two is relayed.
	playing := []*client.World{a.join("arena", "main", ended.get("token")), b.join("arena", "main", ended.get("token"))}
	ended = b.refresh(200, ended)
	a.want(200, "POST /v1/auth/logout", "", fields{"refresh_token": ended.get("refresh_token")})
	a.operate("PUT", "/v1/bans/"+banned.get("user"))
	check := func(g *game) {
		g.want(401, "GET /v1/me", ended.get("token"), nil)
		g.refresh(401, ended)
		g.want(200, "GET /v1/me", kept.get("token"), nil)
		kept = g.refresh(200, kept)
		same(t, "a banned user's sign-in", g.signIn(403, phone+"2").get("code"), "banned")
		same(t, "their refresh", g.refresh(403, banned).get("code"), "banned")
	}
	check(b)
	for _, world := range playing {
		testkit.Eventually(t, "the connection ends", func() bool { return world.Err() != nil })
		if !strings.Contains(world.Err().Error(), "the session has ended") {
			t.Errorf("it ended with %v", world.Err())
		}
	}
	check(b.restart())
}

func TestSecretsChangeWithNobodySignedOut(t *testing.T) {
	g := startGame(t, gameserver.Config{})
	guest, grant := g.want(200, "POST /v1/auth/guest", "", nil), g.signIn(200, phone)
	forged, err := g.Token("ann", 0)
	testkit.OK(t, err)

	g.config.Auth.JWTSecret = "the first secret"
	g = g.restart().restart()
	same(t, "the guest", g.want(200, "GET /v1/me", guest.get("token"), nil).get("user"), guest.get("user"))
	same(t, "the device", g.signIn(200, phone).get("user"), grant.get("user"))
	g.want(401, "GET /v1/me", forged, nil)
	g.signIn(403, phone+"2")
	grant = g.refresh(200, grant)
	g.want(403, "PUT /v1/me/identities/device", grant.get("token"), fields{"token": phone + "2"})

	g.config.Auth = gameserver.AuthConfig{JWTSecret: "the second secret", OldJWTSecrets: []string{"the first secret"}}
	g = g.restart()
	g.want(200, "GET /v1/me", grant.get("token"), nil)
	g.want(200, "GET /v1/me", guest.get("token"), nil)

	g.config.Auth.OldJWTSecrets = []string{}
	g = g.restart()
	g.want(401, "GET /v1/me", grant.get("token"), nil)
	g.want(401, "GET /v1/me", guest.get("token"), nil)
	g.want(200, "GET /v1/me", g.refresh(200, grant).get("token"), nil)

	g.config.Auth.OldJWTSecrets = nil
	g.restart().want(401, "GET /v1/me", guest.get("token"), nil)
}

func TestAProvidersOutageHurtsOnlyItsOwnSignIns(t *testing.T) {
	up, down := oidctest.Start(t, ""), oidctest.Start(t, "")
	asked, answer := make(chan struct{}), make(chan struct{})
	down.Break(func(w http.ResponseWriter, _ *http.Request) {
		close(asked)
		<-answer
		w.WriteHeader(http.StatusBadGateway)
	})
	g := startGame(t, gameserver.Config{Auth: gameserver.AuthConfig{Providers: []gameserver.AuthProvider{
		{Name: "up", Issuer: up.URL, Audience: []string{oidctest.Audience}}, {Name: "down", Issuer: down.URL, Audience: []string{oidctest.Audience}},
	}}})
	var waiting sync.WaitGroup
	waiting.Go(func() { g.want(503, "POST /v1/auth/provider/down", "", fields{"token": down.Token("7", nil)}) })
	<-asked
	g.signIn(200, phone)
	user := g.want(200, "POST /v1/auth/provider/up", "", fields{"token": up.Token("7", nil)}).get("user")
	g.want(401, "POST /v1/auth/provider/up", "", fields{"token": down.Token("7", nil)})
	close(answer)
	waiting.Wait()
	down.Break(nil)
	if g.want(200, "POST /v1/auth/provider/down", "", fields{"token": down.Token("7", nil)}).get("user") == user {
		t.Error("two issuers' subjects are one user")
	}
	g.config.Auth.Providers[0].Name = "renamed"
	same(t, "after a renaming", g.restart().want(200, "POST /v1/auth/provider/renamed", "", fields{"token": up.Token("7", nil)}).get("user"), user)
}

func TestAGamesOwnVerifier(t *testing.T) {
	g := startGame(t, gameserver.Config{Auth: gameserver.AuthConfig{Verifiers: gameserver.Verifiers{
		"steam": func(_ context.Context, ticket string) (string, error) {
			if ticket == "during an outage" {
				return "", errors.New("GET /?key=hunter2 failed")
			}
			return map[string]string{"first": "7", "second": "7", "odd": "\xff"}[ticket], nil
		},
	}}})
	signIn := func(status int, ticket string) reply {
		return g.want(status, "POST /v1/auth/provider/steam", "", fields{"token": ticket})
	}
	same(t, "the user", signIn(200, "first").get("user"), signIn(200, "second").get("user"))
	signIn(401, "forged")
	refused := g.want(401, "PUT /v1/me/identities/steam", signIn(200, "first").get("token"), fields{"token": "forged"})
	same(t, "a link with a bad ticket", refused.get("code"), "bad_provider_token")
	signIn(503, "odd")
	if told := signIn(503, "during an outage"); strings.Contains(string(told), "hunter2") {
		t.Errorf("the player was told %s", told)
	}
}

func TestOnlySignUpsAreLimitedAndByAddress(t *testing.T) {
	g := startGame(t, gameserver.Config{TrustedProxies: []string{"127.0.0.1"}, Auth: gameserver.AuthConfig{SignUpsPerHour: 2}})
	guest := g.want(200, "POST /v1/auth/guest", "", nil).get("token")
	grant := g.signIn(200, phone)
	g.signIn(200, phone+"2")
	same(t, "a third", g.signIn(429, phone+"3").get("code"), "rate_limited")
	g.want(429, "PUT /v1/me/identities/device", guest, fields{"token": phone + "3"})
	g.want(200, "PUT /v1/me/identities/device", grant.get("token"), fields{"token": phone + "4"})
	g.signIn(200, phone)
	g.refresh(200, grant)
	g.signIn(200, phone+"3", "X-Forwarded-For", "192.0.2.1")
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	g := startGame(t, gameserver.Config{})
	token := g.signIn(200, phone).get("token")
	for _, c := range []struct{ request, body, code, cause string }{
		{"POST /v1/auth/device", `{"device":"1234"}`, "bad_input", "16 to 256 bytes"},
		{"POST /v1/auth/device", `{"device":7}`, "bad_input", `{"device": "..."}`},
		{"POST /v1/auth/device", `{"device":"` + strings.Repeat("x", 40_000) + `"}`, "bad_input", "32768 bytes"},
		{"POST /v1/auth/refresh", `{}`, "bad_input", "refresh_token is missing"},
		{"POST /v1/auth/logout", `{"refresh_token":"` + token + `"}`, "unauthorized", "not a refresh token"},
		{"POST /v1/auth/provider/google", `{"token":"x"}`, "not_found", "no provider"},
		{"PUT /v1/me/identities/device", "", "bad_input", `{"token": "..."}`},
		{"DELETE /v1/me/identities/device", "", "last_identity", "no way left"},
		{"DELETE /v1/me/identities/device?id=", "", "bad_input", "id is empty"},
		{"GET /v1/me/profiles/arna", "", "not_found", "arena"},
	} {
		if got := g.want(refusal.HTTPStatus(c.code), c.request, token, c.body); got.get("code") != c.code || !strings.Contains(got.get("message"), c.cause) {
			t.Errorf("%s %.40s gave %s", c.request, c.body, got)
		}
	}
}

func TestAnotherOriginsPageMayLinkAndUnlink(t *testing.T) {
	g := startGame(t, gameserver.Config{Origins: []string{"https://play.example.com"}})
	for _, method := range []string{"PUT", "DELETE"} {
		response, err := servertest.Send(t.Context(), "OPTIONS", g.URL()+"/v1/me/identities/device", nil,
			"Origin", "https://play.example.com", "Access-Control-Request-Method", method, "Access-Control-Request-Headers", "authorization")
		testkit.OK(t, err)
		same(t, "the allowed method", response.Header.Get("Access-Control-Allow-Methods"), method)
	}
}
