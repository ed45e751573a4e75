package admin_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/transports/client"
)

const (
	writeToken = "write-token-0123456789abcdef"
	readToken  = "read-token-0123456789abcdef"
	jwtSecret  = "jwt-secret-0123456789abcdef0123456789"

	mainWorld = "/v1/worlds/arena/main"
)

type coins struct {
	Coins int `json:"coins"`
}

// bank has a vault that is saved with the world, and a purse in each profile.
// While *broken is set, its Setup fails with that text.
func bank(broken *atomic.Pointer[string]) framework.Plugin {
	return framework.Plugin{Name: "bank", Version: "1.0.0", Setup: func(w *framework.World) error {
		if why := broken.Load(); why != nil {
			return errors.New(*why)
		}
		if err := w.Config(&struct {
			Key string `json:"key"`
		}{}); err != nil {
			return err
		}
		vault := framework.NewTable[coins](w, "vault", framework.Saved, framework.Nobody)
		purses := framework.NewTable[coins](w, "purses", framework.Profile, framework.OwnerOnly)
		framework.Handle(w, "add", func(c framework.Call, in coins) (coins, error) {
			if in.Coins < 0 {
				return in, framework.Errorf("negative", "coins must not be negative")
			}
			if c.User != "" {
				purse, _ := purses.Get(c.User)
				purse.Coins += in.Coins
				purses.SetOwned(c.User, c.User, purse)
				return purse, nil
			}
			total, _ := vault.Get("total")
			total.Coins += in.Coins
			vault.Set("total", total)
			return total, nil
		}, framework.ByAdmin)
		return nil
	}}
}

// A rig is a real server on loopback, and an operator of it.
type rig struct {
	*gameserver.Server
	t              *testing.T
	config         gameserver.Config
	broken         atomic.Pointer[string]
	log, responses testkit.Transcript
	stop           func() error
}

func newRig(t *testing.T, changes ...func(*gameserver.Config)) *rig {
	t.Helper()
	r := &rig{t: t}
	r.config = gameserver.Config{
		Listen: "127.0.0.1:0",
		Admin: gameserver.AdminConfig{Listen: "127.0.0.1:0", Tokens: []gameserver.AdminToken{
			{Name: "ops", Role: "write", Token: writeToken}, {Name: "viewer", Token: readToken},
		}},
		Auth:   gameserver.AuthConfig{JWTSecret: jwtSecret},
		Store:  gameserver.StoreConfig{Dir: t.TempDir()},
		Logger: slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Kinds:  map[string]gameserver.KindConfig{"arena": {TickRate: 100, Plugins: []gameserver.PluginConfig{{Name: "bank"}}}},
	}
	for _, change := range changes {
		change(&r.config)
	}
	r.start()
	return r
}

func (r *rig) start() {
	r.t.Helper()
	server, err := gameserver.New(r.config, bank(&r.broken), framework.Plugin{Name: "shop", Setup: shop}, framework.Plugin{Name: "market", Setup: market},
		framework.Plugin{Name: "depot", Setup: depot})
	testkit.OK(r.t, err)
	testkit.OK(r.t, server.Listen())
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- server.Run(ctx) }()
	stop := sync.OnceValue(func() error { cancel(); return <-done })
	r.Server, r.stop = server, stop
	r.t.Cleanup(func() { _ = stop() })
}

func (r *rig) restart() {
	r.t.Helper()
	testkit.OK(r.t, r.stop())
	r.start()
}

type answer struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func (r *rig) open(token, method, url, body string, header ...string) *http.Response {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), method, url, strings.NewReader(body))
	testkit.OK(r.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := (&http.Client{Timeout: testkit.Patience}).Do(request)
	testkit.OK(r.t, err)
	return response
}

// as makes a request such as "GET /v1/worlds". Header is names and values in turn.
func (r *rig) as(token, request, body string, header ...string) answer {
	r.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	response := r.open(token, method, r.AdminURL()+path, body, header...)
	defer response.Body.Close()
	text, err := io.ReadAll(io.TeeReader(response.Body, &r.responses))
	testkit.OK(r.t, err)
	return answer{r.t, response.StatusCode, response.Header, string(text)}
}

// ok makes a request that must succeed.
func (r *rig) ok(request, body string, header ...string) answer {
	r.t.Helper()
	a := r.as(writeToken, request, body, header...)
	if a.status/100 != 2 {
		r.t.Fatalf("%s: %d %s", request, a.status, a.body)
	}
	return a
}

// refused makes a request that must give a problem document.
func (r *rig) refused(request, body string, status int, code string) answer {
	r.t.Helper()
	a := r.as(writeToken, request, body)
	a.isProblem(request, status, code)
	return a
}

func (a answer) isProblem(request string, status int, code string) {
	a.t.Helper()
	var p struct {
		Status              int
		Code, Title, Detail string
	}
	err := json.Unmarshal([]byte(a.body), &p)
	if err != nil || a.status != status || p.Status != status || p.Code != code || p.Title == "" || p.Detail == "" ||
		a.header.Get("Content-Type") != "application/problem+json" {
		a.t.Errorf("%s: %d %s %.300s, want a problem with %d %s", request, a.status, a.header.Get("Content-Type"), a.body, status, code)
	}
}

func (a answer) has(parts ...string) answer {
	a.t.Helper()
	for _, part := range parts {
		if !strings.Contains(a.body, part) {
			a.t.Errorf("%s is missing from %.2000s", part, a.body)
		}
	}
	return a
}

func decode[T any](a answer) (value T) {
	a.t.Helper()
	testkit.OK(a.t, json.Unmarshal([]byte(a.body), &value))
	return value
}

func (r *rig) add(n string) answer {
	r.t.Helper()
	return r.ok("POST "+mainWorld+"/commands/bank.add", `{"coins":`+n+`}`)
}

func (r *rig) vaultHolds(n string) {
	r.t.Helper()
	r.ok("GET "+mainWorld+"/state", "").has(`"bank.vault":{"total":{"coins":` + n + `}}`)
}

// player is a user's connection to a world, yet to be joined.
func (r *rig) player(user, world string) *client.World {
	r.t.Helper()
	token, err := r.Token(user, 0)
	testkit.OK(r.t, err)
	w := (&client.Client{URL: r.URL(), Token: token}).World("arena", world)
	r.t.Cleanup(w.Leave)
	return w
}

func (r *rig) join(user, world string) *client.World {
	r.t.Helper()
	w := r.player(user, world)
	testkit.OK(r.t, w.Join(r.t.Context(), nil))
	return w
}

func wantEnd(t *testing.T, w *client.World, code, message string) {
	t.Helper()
	testkit.Eventually(t, "the connection ends", func() bool { return w.Err() != nil })
	wantCode(t, w.Err(), code, message)
}

func wantCode(t *testing.T, err error, code, message string) {
	t.Helper()
	if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Code != code || !strings.Contains(refusal.Message, message) {
		t.Errorf("got %v, want %s with %q", err, code, message)
	}
}
