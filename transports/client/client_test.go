package client_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
	httptransport "github.com/gameserver/gameserver/transports/http"
	fake "github.com/gameserver/gameserver/transports/internal/fakeserver"
	"github.com/gameserver/gameserver/transports/websocket"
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

func TestListFollowsPagesAndSaysWhenItIsPartial(t *testing.T) {
	pages := map[string]string{
		"":                         `{"worlds":[{"name":"a"}],"next":"arena/a"}`,
		"after=arena%2Fa":          `{"worlds":[{"name":"b"}]}`,
		"kind=cave":                `{"worlds":[{"name":"c"}],"next":"cave/c","partial":true}`,
		"after=cave%2Fc&kind=cave": `{"worlds":[{"name":"d"}]}`,
		"kind=loop":                `{"next":"x"}`,
		"after=x&kind=loop":        `{"next":"x"}`,
	}
	s := fake.New(t)
	s.Handle("GET", "/v1/worlds", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.URL.RawQuery]) }))
	c := client.Client{URL: s.URL}
	if got, err := c.Worlds(t.Context()); err != nil || !cmp.Equal(got, []client.Listing{{Name: "a"}, {Name: "b"}}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := c.WorldsOfKind(t.Context(), "cave"); !errors.Is(err, client.ErrPartialList) || !cmp.Equal(got, []client.Listing{{Name: "c"}, {Name: "d"}}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := c.WorldsOfKind(t.Context(), "loop"); !strings.Contains(code(err), "twice") {
		t.Errorf("got %v", err)
	}
}

func TestMatchSendsOnlyWhatIsGiven(t *testing.T) {
	s, bodies := fake.New(t), make(chan string, 1)
	s.Handle("POST", "/v1/match/arena", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		fmt.Fprint(w, `{"kind":"arena","name":"w1"}`)
	}))
	c := client.Client{URL: s.URL}
	for want, options := range map[string]client.MatchOptions{
		`{}`:                          {},
		`{"params":{"mode":"duel"}}`:  {Params: map[string]string{"mode": "duel"}},
		`{"params":0,"data":"token"}`: {Params: 0, Data: "token"},
	} {
		if _, err := c.MatchWith(t.Context(), "arena", options); err != nil {
			t.Fatal(err)
		}
		if got := <-bodies; got != want {
			t.Errorf("sent %s, want %s", got, want)
		}
	}
}

// swallowing leaves requests unanswered while it is on, as a proxy with a stalled upstream does.
type swallowing struct {
	next http.RoundTripper
	on   atomic.Bool
}

func (s *swallowing) RoundTrip(r *http.Request) (*http.Response, error) {
	if s.on.Load() && r.Method != http.MethodDelete {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	return s.next.RoundTrip(r)
}

func TestASwallowedReconnectIsSoonRepeated(t *testing.T) {
	for name, dialer := range map[string]func(string, *http.Client) client.Dialer{"http": client.HTTP, "websocket": client.WebSocket} {
		synctest.Test(t, func(t *testing.T) {
			s := fake.NewInMemory(t).Attach(httptransport.New()).Attach(websocket.New())
			network := &swallowing{next: s.Client().Transport}
			c := client.Client{Dial: dialer(s.URL, &http.Client{Transport: network}), Encoding: transports.JSON}
			world := c.World("arena", "main")
			joining := fake.Go(func() error { return world.Join(t.Context(), nil) })
			conn := s.Accept()
			fake.Next(t, conn)
			fake.Send(t, conn, `{"t":"welcome"}`, `{"t":"baseline","epoch":"e","tables":{}}`)
			if err := <-joining; err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
			network.on.Store(true)
			time.AfterFunc(1500*time.Millisecond, func() { network.on.Store(false) })
			began := time.Now()
			conn.Close()
			conn = s.Accept()
			if took := time.Since(began); took < 1500*time.Millisecond || took > 2500*time.Millisecond {
				t.Errorf("%s: back after %s", name, took)
			}
			fake.Next(t, conn)
			world.Leave()
			conn.Close()
		})
	}
}

// lossy drops the responses to some requests after the server has handled them.
type lossy struct {
	method string
	lose   atomic.Int32
}

func (l *lossy) RoundTrip(r *http.Request) (*http.Response, error) {
	if secret := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); strings.Contains(r.URL.Path, ".") || secret != "" && strings.Contains(r.URL.String(), secret) {
		return nil, errors.New("the URL holds the secret")
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil && r.Method == l.method && l.lose.Add(-1) >= 0 {
		response.Body.Close()
		return nil, errors.New("lost")
	}
	return response, err
}

func TestHTTPRepeatsLostRequestsAndDeliversEachFrameOnce(t *testing.T) {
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
		fake.Send(t, player, "3")
		fake.Expect(t, conn, "3")
		player.Close()
		_ = fake.ExpectEnd(t, conn)
	}
}
