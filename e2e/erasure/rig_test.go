//go:build unix

// Package erasure tests the erasure of users from real servers.
package erasure

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/store"
	"github.com/gameserver/gameserver/transports/client"
)

var programs servertest.Programs

func TestMain(m *testing.M) {
	defer programs.Remove()
	m.Run()
}

const kinds = `
kinds:
  town:
    profile: main
    reconnect_grace: 10m
    plugins: [{name: market, process: true}, {name: motion}, {name: visibility}]
  lobby: {profile: main, plugins: [{name: friends}]}
  yard: {retain: 24h, plugins: [{name: objectsim}, {name: relay}]}
`

type rig struct {
	*servertest.Server
	t testing.TB
	// base is the config before its kinds, and hang the file that makes a hook hang.
	base, hang string
	store      backend.Config
}

// start runs a server on bbolt, or on the Redis or PostgreSQL at a URL as a node of a cluster. No outbound webhook of its is ever taken.
func start(t testing.TB, url, moreKinds string) *rig {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	t.Cleanup(receiver.Close)
	r := &rig{t: t, hang: filepath.Join(t.TempDir(), "hang"), store: backend.Config{Dir: t.TempDir()}}
	r.base = fmt.Sprintf("store: {dir: %q}\n", r.store.Dir)
	if name, _, shared := strings.Cut(url, "://"); shared {
		r.base = fmt.Sprintf("store: {%s: %q, key_prefix: game}\ncluster: {lease: 4s, silence: 4s}\n", name, url)
		r.store = map[string]backend.Config{"redis": {Redis: url, KeyPrefix: "game"}, "postgres": {Postgres: url, KeyPrefix: "game"}}[name]
	}
	r.base += fmt.Sprintf("auth: {jwt_secret: %q, devices: true}\n", servertest.JWTSecret)
	r.base += fmt.Sprintf("webhooks: {outbound: [{name: stats, url: %q, secrets: [whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw], events: [player.*]}]}", receiver.URL)
	r.Server = r.node(kinds + moreKinds)
	return r
}

func (r *rig) node(kinds string) *servertest.Server {
	return servertest.Start(r.t, servertest.Options{Program: programs.Build(r.t, "e2e/erasure/game"), Config: r.base + kinds, Env: []string{"HANG=" + r.hang}})
}

func (r *rig) call(world *client.World, command string, input any) {
	r.t.Helper()
	testkit.OK(r.t, world.Call(servertest.Context(r.t), command, input, nil))
}

// visit joins, runs one command, and leaves.
func (r *rig) visit(kind, name, user, command string, input any) {
	r.t.Helper()
	world := r.Join(kind, name, user)
	r.call(world, command, input)
	world.Leave()
}

func (r *rig) armHang() { testkit.OK(r.t, os.WriteFile(r.hang, nil, 0o600)) }

// records is all that the store has, by space and key. With bbolt, the server must be stopped.
func (r *rig) records() map[string]string {
	r.t.Helper()
	ctx := servertest.Context(r.t)
	s, err := backend.Open(ctx, r.store, slog.New(slog.DiscardHandler))
	testkit.OK(r.t, err)
	defer func() { testkit.OK(r.t, s.Close()) }()
	spaces, err := s.Spaces(ctx, store.Range{})
	testkit.OK(r.t, err)
	records := map[string]string{}
	for _, space := range spaces {
		entries, err := s.Read(ctx, space, store.Range{})
		testkit.OK(r.t, err)
		for _, e := range entries {
			records[space+" "+e.Key] = string(e.Value)
		}
	}
	return records
}

type report struct {
	State, Pseudonym, Waiting string
	Passes                    int
	Requested                 time.Time
	Remains                   []struct{ Where, Why string }
	NotReached                []string `json:"not_reached"`
}

func userPath(user string) string { return "/v1/users/" + url.PathEscape(user) }

// request asks once for an erasure.
func request(t testing.TB, s *servertest.Server, user string) (status int, told report) {
	t.Helper()
	response, err := s.TryAdmin("DELETE", userPath(user), nil)
	testkit.OK(t, err)
	if response.Status == http.StatusAccepted {
		testkit.OK(t, json.Unmarshal([]byte(response.Body), &told))
	} else if response.Status != http.StatusNoContent || response.Body != "" {
		t.Fatalf("erasing %q gave %d %s", user, response.Status, response.Body)
	}
	return response.Status, told
}

// erase repeats the request until it gives 204, and returns the last report before that.
func erase(t testing.TB, s *servertest.Server, user string) (last report) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("the last report: %+v", last)
		}
	}()
	testkit.Eventually(t, "the erasure ends", func() bool {
		status, told := request(t, s, user)
		if status == http.StatusAccepted {
			last = told
		}
		return status == http.StatusNoContent
	})
	return last
}

func reportOf(s *servertest.Server, user string) (told report) {
	s.Admin("GET", userPath(user)+"/erasure", nil, &told)
	return told
}
