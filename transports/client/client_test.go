package client_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
	httptransport "github.com/gameserver/gameserver/transports/http"
	fake "github.com/gameserver/gameserver/transports/internal/fakeserver"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func code(err error) string {
	if refused, ok := errors.AsType[*client.Error](err); ok {
		return refused.Code
	}
	return fmt.Sprint(err)
}

func TestLobby(t *testing.T) {
	s := fake.New(t)
	route := func(method, path, authorization, body string) {
		s.Handle(method, path, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != authorization {
				http.Error(w, `{"code":"unauthorized","message":"no token"}`, http.StatusUnauthorized)
				return
			}
			fmt.Fprint(w, body)
		}))
	}
	route("POST", "/v1/auth/guest", "", `{"user":"ann","token":"k"}`)
	route("POST", "/v1/match/arena", "Bearer k", `{"kind":"arena","name":"w1"}`)
	route("GET", "/v1/worlds", "Bearer k", `{"worlds":[{"kind":"arena","name":"w1","players":1,"max_players":8,"info":{}}]}`)

	ctx, c := t.Context(), client.Client{URL: s.URL + "/"}
	if _, err := c.Worlds(ctx); code(err) != "unauthorized" {
		t.Errorf("without a token: %v", err)
	}
	if user, err := c.LoginGuest(ctx); err != nil || user != "ann" {
		t.Fatalf("got %q, %v", user, err)
	}
	want := []client.Listing{{Kind: "arena", Name: "w1", Players: 1, MaxPlayers: 8, Info: []byte("{}")}}
	if worlds, err := c.Worlds(ctx); err != nil || !cmp.Equal(worlds, want) {
		t.Errorf("got %+v, %v", worlds, err)
	}
	world, err := c.Match(ctx, "arena")
	if err != nil || world.Status().Name != "w1" {
		t.Fatal(err)
	}
	if err := world.Join(ctx, nil); !strings.Contains(code(err), "joining arena/w1: the server answered 404") {
		t.Errorf("with no WebSocket route: %v", err)
	}
}

// lossy drops the responses to some requests after the server has handled them.
type lossy struct {
	method string
	lose   atomic.Int32
}

func (l *lossy) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil && r.Method == l.method && l.lose.Add(-1) >= 0 {
		response.Body.Close()
		return nil, errors.New("lost")
	}
	return response, err
}

func TestHTTPRepeatsALostPollButNotALostPost(t *testing.T) {
	for _, method := range []string{"GET", "POST"} {
		s, network := fake.New(t).Attach(httptransport.New()), &lossy{method: method}
		player, _, _ := client.HTTP(s.URL, &http.Client{Transport: network})(t.Context(), transports.Target{Kind: "a", Name: "b"})
		opened := fake.Go(func() error { return player.Write([]byte("0")) })
		conn := s.Accept()
		fake.Send(t, conn, "1")
		if err := <-opened; err != nil {
			t.Fatal(err)
		}
		network.lose.Store(2)
		fake.Expect(t, player, "1")
		fake.Send(t, player, "2")
		fake.Expect(t, conn, "0", "2")
		if method == "POST" {
			if err := fake.ExpectEnd(t, player); err.Error() != "lost" {
				t.Errorf("got %q, which should not hold the connection's URL", err)
			}
		}
		player.Close()
		_ = fake.ExpectEnd(t, conn)
	}
}
