package admin_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/internal/testkit"
)

// documented lists the routes in the OpenAPI document, as "GET /v1/bans/{user}".
func (r *rig) documented() map[string]bool {
	r.t.Helper()
	document := decode[struct{ Paths map[string]map[string]any }](r.ok("GET /openapi.json", "").has(`"openapi":"3.1.0"`))
	routes := map[string]bool{}
	for path, methods := range document.Paths {
		for method := range methods {
			routes[strings.ToUpper(method)+" "+path] = true
		}
	}
	if !routes["POST /v1/worlds/{kind}/{name}/commands/{command}"] || !routes["GET /metrics"] {
		r.t.Fatalf("the document lacks routes: %v", routes)
	}
	return routes
}

func fill(route string) string {
	route = strings.NewReplacer("{kind}", "arena", "{group}", "arena").Replace(route)
	return regexp.MustCompile(`\{\w+\}`).ReplaceAllString(route, "main")
}

func TestEveryRouteNeedsATokenAndEveryWriteAWriteToken(t *testing.T) {
	r := newRig(t)
	for route := range r.documented() {
		request := fill(route)
		missing := r.as("", request, "")
		missing.isProblem(request, 401, "unauthorized")
		if missing.header.Get("WWW-Authenticate") != "Bearer" {
			t.Errorf("%s gives no challenge", request)
		}
		if !strings.HasPrefix(route, "GET ") || route == "GET /v1/backup" || route == "GET /v1/users/{user}/voice/recordings/{id}" {
			r.as(readToken, request, "").isProblem(request, 403, "forbidden")
		} else if route != "GET /v1/events" {
			if a := r.as(readToken, request, ""); a.status != 200 && a.status != 404 {
				t.Errorf("%s with a read token: %d %s", request, a.status, a.body)
			}
		}
	}
	r.as("", "GET /no/such/route", "").isProblem("an unknown route", 401, "unauthorized")
	r.as("", "POST /", "").isProblem("a post to the console", 401, "unauthorized")
	r.ok("GET /v1/status", "").has(`"worlds":0`, `"draining":false`)
	r.ok("GET /v1/saves", "").has(`"worlds":[]`)
}

func TestOnlyTheConsoleIsLeftOutOfTheDocument(t *testing.T) {
	r := newRig(t)
	documented := r.documented()
	routes, _ := r.AdminHandler().(chi.Routes)
	testkit.OK(t, chi.Walk(routes, func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		_, err := os.Stat(filepath.Join("console", path))
		if isFile := err == nil && (method == http.MethodGet || method == http.MethodHead); !isFile && !documented[method+" "+path] {
			t.Errorf("%s %s is not in the document", method, path)
		}
		return nil
	}))
}

func TestTheConsoleNeedsNoTokenAndHasAStrictPolicy(t *testing.T) {
	page := newRig(t).as("", "GET /", "").has("<title>")
	policy := page.header.Get("Content-Security-Policy")
	if page.status != 200 || !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("status %d, policy %q", page.status, policy)
	}
}

func TestWrongTokensAreLimitedAndLockNobodyOut(t *testing.T) {
	r := newRig(t)
	a := r.as("wrong", "GET /v1/worlds", "")
	a.isProblem("the first wrong token", 401, "unauthorized")
	for i := 0; i < 200 && a.status == 401; i++ {
		a = r.as("wrong", "GET /v1/worlds", "")
	}
	a.isProblem("many wrong tokens", 429, "rate_limited")
	if a.header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	r.as("", "GET /v1/worlds", "").isProblem("no token", 401, "unauthorized")
	r.ok("GET /v1/worlds", "")
}

func TestTheAdminHandlerFollowsTheConfig(t *testing.T) {
	off := newRig(t, func(c *gameserver.Config) { c.Admin = gameserver.AdminConfig{} })
	if off.AdminHandler() != nil || off.AdminURL() != "" {
		t.Error("the admin API is on without being configured")
	}
	generated := newRig(t, func(c *gameserver.Config) { c.Admin.Tokens = nil })
	generated.as("", "GET /v1/worlds", "", "Authorization", "Bearer ").isProblem("an empty token", 401, "unauthorized")
}

func TestProfilingIsOnTheAdminListenerAlone(t *testing.T) {
	r := newRig(t)
	r.ok("GET /debug/pprof/", "").has(`"heap"`)
	r.ok("GET /debug/pprof/goroutine?debug=1", "").has("goroutine profile:")
	r.refused("GET /debug/pprof/profile?seconds=0", "", 400, "bad_input")
	r.refused("GET /debug/pprof/cmdline", "", 404, "not_found")
	if _, pattern := http.DefaultServeMux.Handler(httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/debug/pprof/", nil)); pattern != "" {
		t.Errorf("the default mux serves %s", pattern)
	}
}

func TestNoSecretAppearsInLogsOrResponses(t *testing.T) {
	const guess = "nearly-" + "the-token-0123456789"
	r := newRig(t)
	r.join("ann", "main")
	r.as(guess, "GET /v1/worlds", "")
	r.as(readToken, "PUT "+mainWorld, "")
	for _, secret := range []string{writeToken, readToken, jwtSecret} {
		r.refused("PUT "+mainWorld+"?token="+secret, "", 422, "bad_input")
		r.refused("PUT "+mainWorld, `{"token":"`+secret+`"}`, 422, "bad_input")
		r.refused("PUT "+mainWorld, `{"token":"`+secret, 400, "bad_input")
		r.refused("DELETE "+mainWorld+"/players/"+secret, "", 404, "not_member")
	}
	for route := range r.documented() {
		if strings.HasPrefix(route, "GET ") && route != "GET /v1/events" {
			r.as(readToken, fill(route), "")
		}
	}
	r.ok("GET /v1/audit", "").has("?token=********")
	testkit.OK(t, r.stop())
	if !strings.Contains(r.log.String(), "admin write") {
		t.Fatal("the writes were not logged")
	}
	for _, secret := range []string{writeToken, readToken, jwtSecret, guess} {
		if strings.Contains(r.log.String(), secret) || strings.Contains(r.responses.String(), secret) {
			t.Errorf("%s was given away", secret)
		}
	}
}

func TestASecretInAPluginsErrorIsMasked(t *testing.T) {
	t.Setenv("BANK_KEY", "key-from-the-environment")
	path := filepath.Join(t.TempDir(), "game.yaml")
	testkit.OK(t, os.WriteFile(path, []byte(`kinds: {arena: {plugins: [{name: bank}]}, other: {plugins: [{name: relay}, {name: bank, config: {key: "${BANK_KEY}"}}]}}`), 0o600))
	r := newRig(t, func(c *gameserver.Config) {
		loaded, err := gameserver.LoadConfig(path)
		testkit.OK(t, err)
		loaded.Listen, loaded.Admin, loaded.Auth, loaded.Store, loaded.Logger = c.Listen, c.Admin, c.Auth, c.Store, c.Logger
		*c = loaded
	})
	r.broken.Store(new("cannot use key-from-the-environment or " + jwtSecret))
	r.refused("POST /v1/plugins/bank/reload", "", 422, "reload_failed").has("cannot use ******** or ********")
}
