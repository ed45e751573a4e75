package server

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

func behindProxy(c *config.Config) { c.TrustedProxies = []string{"127.0.0.1"} }

func withAdmin(c *config.Config) {
	c.Admin.Listen, c.Admin.Tokens = "127.0.0.1:0", []config.AdminToken{{Name: "ops", Role: "write", Token: servertest.AdminToken}}
}

func TestOnlyATrustedProxyNamesTheClient(t *testing.T) {
	for proxy, want := range map[string]int{"127.0.0.1": http.StatusOK, "10.0.0.0/8": http.StatusTooManyRequests} {
		r := newRig(t, config.LimitsConfig{HTTPRequestsPerSecond: 1}, func(c *config.Config) { c.TrustedProxies = []string{proxy} })
		logIn := func(address string) int {
			response, err := servertest.Send(t.Context(), "POST", r.URL()+"/v1/auth/guest", nil, "X-Forwarded-For", address)
			testkit.OK(t, err)
			return response.Status
		}
		testkit.Eventually(t, "one client is limited", func() bool { return logIn("192.0.2.1") == http.StatusTooManyRequests })
		status := http.StatusOK
		for i := 2; i < 50 && status == http.StatusOK; i++ {
			status = logIn(fmt.Sprint("192.0.2.", i))
		}
		if status != want {
			t.Errorf("trusting %s, other clients got %d", proxy, status)
		}
	}
}

func TestAProxiedPlayersSocketNeverGivesWay(t *testing.T) {
	r := newRig(t, config.LimitsConfig{Connections: 1}, behindProxy)
	ann := r.get(worldPath+"/ws", "X-Forwarded-For: 192.0.2.1\r\n"+upgradeHeaders, 101)
	ann.send(frame(textFrame, r.joinFrame("ann")))
	ann.await(`"welcome"`)
	for range r.capacity.playerSockets + 1 {
		r.get("/healthz", "", 200)
	}
	ann.stillPlays()
}

// newNodes starts a cluster of two, and waits until each knows the other.
func newNodes(t *testing.T, changes ...func(*config.Config)) (a, b rig) {
	redis := redistest.Start(t)
	changes = append(changes, withAdmin, func(c *config.Config) {
		c.Store, c.Cluster, c.Auth.JWTSecret = config.StoreConfig{Redis: redis.URL()}, &config.ClusterConfig{}, servertest.JWTSecret
	})
	a, b = newRig(t, config.LimitsConfig{}, changes...), newRig(t, config.LimitsConfig{}, changes...)
	testkit.Eventually(t, "the nodes know each other", func() bool {
		return strings.Count(a.operate("GET", "/v1/nodes")+b.operate("GET", "/v1/nodes"), "127.0.0.1:") == 4
	})
	return a, b
}

func (r rig) operate(method, path string, headers ...string) string {
	r.t.Helper()
	response, err := servertest.Send(r.t.Context(), method, r.AdminURL()+path, nil, append(headers, "Authorization", "Bearer "+servertest.AdminToken)...)
	testkit.OK(r.t, err)
	if response.Status/100 != 2 {
		r.t.Fatalf("%s %s: %d %s", method, path, response.Status, response.Body)
	}
	return response.Body
}

func TestANodePassesOnTheClientsAddress(t *testing.T) {
	a, b := newNodes(t, behindProxy)
	// This route is passed on as an HTTP connection's are.
	for _, r := range []rig{a, b} {
		r.router.Handle("/who/{id}", r.transportServer().RouteConnections(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			_ = json.NewEncoder(w).Encode(r.node.ConnectionPrefix() + request.RemoteAddr)
		})))
	}
	headers := []string{"X-Forwarded-For", "192.0.2.1", clientHeader, "192.0.2.99:1"}
	for _, r := range []rig{a, b} {
		response, err := servertest.Send(t.Context(), "GET", r.URL()+"/who/"+b.node.ConnectionPrefix(), nil, headers...)
		if want := b.node.ConnectionPrefix() + "192.0.2.1:"; !strings.Contains(response.Body, want) {
			t.Errorf("got %+v, %v, want %s", response, err, want)
		}
		r.operate("PUT", worldPath+"/saves/slot", headers...)
	}
	testkit.Eventually(t, "both writes are audited with the client's address", func() bool {
		return strings.Count(a.operate("GET", "/v1/audit"), `"address":"192.0.2.1:`) == 2
	})
}

func showsCertificate(t *testing.T, url string, cert *x509.Certificate, protocols ...string) *tls.Config {
	t.Helper()
	trust := &tls.Config{RootCAs: x509.NewCertPool(), NextProtos: protocols}
	trust.RootCAs.AddCert(cert)
	conn, err := tls.Dial("tcp", strings.TrimPrefix(url, "https://"), trust)
	testkit.OK(t, err)
	conn.Close()
	return trust
}

func TestBothListenersServeARenewedCertificate(t *testing.T) {
	keys := config.TLSConfig{Cert: filepath.Join(t.TempDir(), "cert"), Key: filepath.Join(t.TempDir(), "key")}
	first := testkit.WriteCertificate(t, keys.Cert, keys.Key)
	r := newRig(t, config.LimitsConfig{}, withAdmin, func(c *config.Config) { c.TLS, c.Admin.TLS = keys, keys })
	showsCertificate(t, r.URL(), first)
	renewed := testkit.WriteCertificate(t, keys.Cert, keys.Key, "play.example.com")
	showsCertificate(t, r.URL(), renewed)
	showsCertificate(t, r.AdminURL(), renewed)
}

func TestNodesStillReachEachOtherAfterARenewal(t *testing.T) {
	keys := config.TLSConfig{Cert: filepath.Join(t.TempDir(), "cert"), Key: filepath.Join(t.TempDir(), "key")}
	testkit.WriteCertificate(t, keys.Cert, keys.Key)
	a, b := newNodes(t, func(c *config.Config) { c.TLS = keys })
	renewed := testkit.WriteCertificate(t, keys.Cert, keys.Key, "play.example.com")
	for i, r := range []rig{a, b} { // one of them relays
		trust := showsCertificate(t, r.URL(), renewed, "http/1.1")
		trust.ServerName = "play.example.com" // Go offers no protocol for a WebSocket
		token, err := r.Token(fmt.Sprint("p", i), 0)
		testkit.OK(t, err)
		secure := &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
		world := (&client.Client{Dial: client.WebSocket(r.URL(), secure), Token: token}).World("arena", "main")
		testkit.OK(t, world.Join(servertest.Context(t), nil))
		t.Cleanup(world.Leave)
	}
}

func TestTheConfigsAudienceIsRequired(t *testing.T) {
	forAudience := func(audience string) func(*config.Config) {
		return func(c *config.Config) {
			c.Auth = config.AuthConfig{JWTSecret: servertest.JWTSecret, Issuer: "login", Audience: audience}
		}
	}
	game, forum := newRig(t, config.LimitsConfig{}, forAudience("game")), newRig(t, config.LimitsConfig{}, forAudience("forum"))
	game.joined("ann")
	stranger := game.upgrade()
	stranger.send(frame(textFrame, forum.joinFrame("bob")))
	stranger.await("auth.audience")
}
