package cluster

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

// newCertificate makes a self-signed one, trusts it in roots, and returns its files.
func newCertificate(t *testing.T, roots *x509.CertPool, template *x509.Certificate) (certFile, keyFile string) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	testkit.OK(t, err)
	template.NotAfter = time.Now().Add(time.Hour)
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	testkit.OK(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	testkit.OK(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	roots.AppendCertsFromPEM(certPEM)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	testkit.OK(t, os.WriteFile(certFile, certPEM, 0o600))
	testkit.OK(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certFile, keyFile
}

// Only on Linux does SSL_CERT_FILE make a server trust the test's Redis.
func TestNodesAndRedisSpeakTLS(t *testing.T) {
	roots, redisAddress := x509.NewCertPool(), servertest.FreeAddress(t)
	redisCert, redisKey := newCertificate(t, roots, &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
	r := &rig{t: t, redis: redistest.Start(t, "tls-port "+strings.TrimPrefix(redisAddress, "127.0.0.1:"),
		"tls-cert-file "+redisCert, "tls-key-file "+redisKey, "tls-auth-clients no")}
	options := func(env ...string) servertest.Options {
		// Each node has a certificate of its own, which does not name its address.
		cert, key := newCertificate(t, roots, &x509.Certificate{DNSNames: []string{"game.example"}})
		return servertest.Options{Program: programs.Game(t), Env: env, Config: fmt.Sprintf(
			"store: {redis: 'rediss://%s'}\ncluster: {%s}\ntls: {cert: %s, key: %s}\n%s", redisAddress, longLease, cert, key, kinds)}
	}
	if err := servertest.New(t, options()).TryStart(); !strings.Contains(fmt.Sprint(err), "unknown authority") {
		t.Fatalf("a server that does not trust Redis's certificate gave: %v", err)
	}
	for range 3 {
		r.nodes = append(r.nodes, servertest.Start(t, options("SSL_CERT_FILE="+redisCert)))
	}
	r.ready()

	url := "https://" + r.balancer.address
	secure := &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "game.example"}, DisableKeepAlives: true,
	}}
	var players []*client.World
	for i, dial := range []client.Dialer{client.WebSocket(url, secure), client.WebSocket(url, secure), client.HTTP(url, secure)} {
		c := client.Client{Dial: dial, Token: r.nodes[0].Token(fmt.Sprint("p", i))}
		players = append(players, r.nodes[0].Enter(c.World("town", "main")))
		r.deposit(players[i], "before", 1)
	}
	epoch, owner := players[0].Status().Epoch, r.owner("town/main")
	r.other(owner).Admin("PUT", "/v1/worlds/town/main/saves/forwarded", nil, nil)
	owner.Term()
	for _, p := range players {
		awaitNewEpoch(t, p, epoch)
		r.deposit(p, "after", 10)
		equal(t, "coins", coins(p), 11)
	}
}
