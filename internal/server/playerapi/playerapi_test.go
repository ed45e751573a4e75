package playerapi_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/internal/step"
)

type player struct {
	t       *testing.T
	handler http.Handler
	token   string
}

func newPlayer(t *testing.T, limits gameserver.LimitsConfig) *player {
	t.Helper()
	server, err := gameserver.New(gameserver.Config{
		Store: gameserver.StoreConfig{Dir: t.TempDir()}, Logger: slog.New(slog.DiscardHandler), Limits: limits,
		Origins: []string{"https://play.example.com"},
		Kinds:   map[string]gameserver.KindConfig{"arena": {}, "lobby": {}, "raid": {Create: "admin"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Shutdown(context.Background()) })
	p := &player{t: t, handler: server.Handler()}
	p.token = p.ask("POST", "/v1/auth/guest", "").Token
	return p
}

type answer struct {
	*httptest.ResponseRecorder `json:"-"`
	Failure                    string `json:"code"`
	Token, Kind, Name          string
	Worlds                     []struct{ Kind, Name string }
}

func (p *player) ask(method, path, body string) answer {
	p.t.Helper()
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.Header.Set("Authorization", "bearer "+p.token)
	a := answer{ResponseRecorder: httptest.NewRecorder()}
	p.handler.ServeHTTP(a, request)
	if err := json.Unmarshal(a.Body.Bytes(), &a); err != nil {
		p.t.Fatalf("%s %s gave %d %q", method, path, a.Code, a.Body)
	}
	return a
}

func TestMatchedWorldsAreListed(t *testing.T) {
	p := newPlayer(t, gameserver.LimitsConfig{})
	arena, lobby := p.ask("POST", "/v1/match/arena", ""), p.ask("POST", "/v1/match/lobby", `{"params":{"map":"dunes"}}`)
	for query, want := range map[string]string{
		"": arena.Name + lobby.Name, "?kind=lobby": lobby.Name, "?after=arena/" + arena.Name: lobby.Name, "?kind=raid": "",
	} {
		var got string
		for _, world := range p.ask("GET", "/v1/worlds"+query, "").Worlds {
			got += world.Name
		}
		if got != want || arena.Name == "" || lobby.Kind != "lobby" {
			t.Errorf("%q lists %q, want %q", query, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	p := newPlayer(t, gameserver.LimitsConfig{})
	for name, c := range map[string]struct {
		token, method, path, body string
		status                    int
		code                      string
	}{
		"list with no token":   {"", "GET", "/v1/worlds", "", 401, "unauthorized"},
		"match with bad token": {p.token + "x", "POST", "/v1/match/arena", "", 401, "unauthorized"},
		"unknown kind":         {p.token, "POST", "/v1/match/moon", "", 404, "not_found"},
		"broken body":          {p.token, "POST", "/v1/match/arena", "{", 400, "bad_input"},
		"large body":           {p.token, "POST", "/v1/match/arena", `{"params":"` + strings.Repeat("x", step.MaxParamsBytes) + `"}`, 400, "bad_input"},
	} {
		if a := (&player{t, p.handler, c.token}).ask(c.method, c.path, c.body); a.Code != c.status || a.Failure != c.code {
			t.Errorf("%s: got %d %s", name, a.Code, a.Body)
		}
	}
	if a := p.ask("POST", "/v1/match/raid", ""); a.Code == http.StatusOK {
		t.Error("a player started a world that only an admin may")
	}
	if worlds := p.ask("GET", "/v1/worlds", "").Worlds; len(worlds) > 0 {
		t.Errorf("refused requests started %v", worlds)
	}
}

func TestRateLimitSparesHealthChecks(t *testing.T) {
	p := newPlayer(t, gameserver.LimitsConfig{HTTPRequestsPerSecond: 1})
	a := p.ask("GET", "/v1/worlds", "")
	for i := 0; i < 100 && a.Code == http.StatusOK; i++ {
		a = p.ask("GET", "/v1/worlds", "")
	}
	if a.Code != http.StatusTooManyRequests || a.Header().Get("Retry-After") == "" {
		t.Errorf("got %d %v", a.Code, a.Header())
	}
	if a := p.ask("GET", "/readyz", ""); a.Code != http.StatusOK {
		t.Errorf("/readyz gives %d", a.Code)
	}
}

func TestPreflightPassesOnlyListedOrigins(t *testing.T) {
	p := newPlayer(t, gameserver.LimitsConfig{})
	for origin, want := range map[string]string{"https://play.example.com": "authorization", "https://example.org": ""} {
		request, response := httptest.NewRequest(http.MethodOptions, "/v1/match/arena", nil), httptest.NewRecorder()
		request.Header = http.Header{"Origin": {origin}, "Access-Control-Request-Method": {"POST"}, "Access-Control-Request-Headers": {"authorization"}}
		p.handler.ServeHTTP(response, request)
		if got := response.Header().Get("Access-Control-Allow-Headers"); got != want {
			t.Errorf("%s may send the headers %q", origin, got)
		}
	}
}
