package samples

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gameserver/gameserver/e2e/internal/newcomer"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/nginxtest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// manualsNginx is nginx running the block in docs/nginx.md, with only its addresses changed.
type manualsNginx struct {
	game, admin string
	trust       *tls.Config
}

func readNginxPage(t *testing.T) string { return testkit.ReadFile(t, "../..", "docs", "nginx.md") }

func startManualsNginx(t *testing.T, page string, s *servertest.Server) manualsNginx {
	dir, game, admin := t.TempDir(), servertest.FreeAddress(t), servertest.FreeAddress(t)
	testkit.OK(t, os.Mkdir(filepath.Join(dir, "certs"), 0o700))
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(testkit.WriteCertificate(t, filepath.Join(dir, "certs", "fullchain.pem"), filepath.Join(dir, "certs", "privkey.pem")))
	sites := strings.NewReplacer(
		"listen 443 ", "listen "+game+" ", "listen 8443 ", "listen "+admin+" ", "http://127.0.0.1:7400", s.URL, "http://127.0.0.1:7401", s.AdminURL,
	).Replace(newcomer.CodeBlocks(page, "nginx")[0])
	if strings.Count(sites, "listen ") != strings.Count(sites, "listen 127.0.0.1:") {
		t.Fatalf("the block would listen beyond loopback:\n%s", sites)
	}
	nginxtest.Start(t, dir, sites)
	return manualsNginx{"https://" + game + "/game/", "https://" + admin + "/", trust}
}

// send makes a request from a loopback address, and gives the answer's protocol, status and body.
func (n manualsNginx) send(t *testing.T, from, method, url string, headers ...string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(servertest.Context(t), method, url, nil)
	testkit.OK(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	transport := &http.Transport{DialContext: dialer.DialContext, TLSClientConfig: n.trust.Clone(), ForceAttemptHTTP2: true}
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	testkit.OK(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testkit.OK(t, err)
	return fmt.Sprint(response.Proto, " ", response.StatusCode, " ", string(body))
}

// firstEvent opens an HTTP connection to a world where nothing happens, and waits
// for its stream's first event, which a buffering proxy would hold back.
const firstEvent = `(async () => {
	const path = "v1/worlds/town/quiet/connections";
	const { token } = await (await fetch("v1/auth/guest", { method: "POST" })).json();
	const opened = await (await fetch(path, { method: "POST", body: JSON.stringify({ t: "join", token }) })).json();
	const stream = new EventSource(path + "/" + opened.connection);
	return new Promise((got, failed) => {
		stream.onmessage = (event) => (stream.close(), got(event.data));
		stream.onerror = () => failed(new Error("the stream failed"));
	});
})()`

func TestTheDemoPlaysBehindNginx(t *testing.T) {
	// A name other than localhost makes plain HTTP insecure, so the browser sends no Sec-Fetch-Site.
	browser := browsertest.StartWhole(t, chromedp.IgnoreCertErrors, chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP play.test 127.0.0.1"))
	page := readNginxPage(t)
	s := startDemo(t)
	for name, url := range map[string]string{
		"two headers":                 nginxtest.Bare(t, s, "/"),
		"two headers, under a path":   strings.Replace(nginxtest.Bare(t, s, "/game/"), "127.0.0.1", "play.test", 1),
		"the manual's, with no slash": strings.TrimSuffix(startManualsNginx(t, page, s).game, "/"),
	} {
		t.Run(name, func(t *testing.T) {
			tab := demoTab{browser.Open(t, url, demoProbe)}
			for _, transport := range []string{"WebSocket", "HTTP"} {
				tab.Wait("session")
				tab.Run(fmt.Sprintf("session.use(%q)", strings.ToLower(transport)))
				tab.WaitText("#status", "Connected by "+transport)
				tab.awaitWorld()
				tab.Run(`window.from = { ...body() }; world().setInput({ held: ["jump"] })`)
				tab.Run(`new Promise((rose) => world().onUpdate(() => world().table("motion.bodies").rows.get(world().user).y > from.y + 0.3 && rose()))`)
				tab.Run(`world().setInput({}); ticks(30)`)
			}
		})
	}
}

func TestOtherOriginsStayOutBehindNginx(t *testing.T) {
	browser := browsertest.Start(t)
	s := servertest.Start(t, servertest.Options{
		Program: programs.Game(t), Config: "web: site\nkinds: {town: {}}",
		Dir: testkit.FolderOf(t, map[string]string{"site/index.html": `<link rel="icon" href="data:,"><script src="main.js"></script>`, "site/main.js": ""}),
	})
	own, other := nginxtest.Bare(t, s, "/game/"), nginxtest.Bare(t, s, "/")
	opens := fmt.Sprintf(`new Promise((done) => {
		Object.assign(new WebSocket(%q), { onopen: () => done(true), onerror: () => done(false) });
	})`, "ws"+strings.TrimPrefix(own, "http")+"v1/worlds/town/a/ws")
	tab := browser.Open(t, own)
	if event := browsertest.Eval[string](tab, firstEvent); !browsertest.Eval[bool](tab, opens) || !strings.Contains(event, `"t":`) {
		t.Errorf("the server's own page has no WebSocket, or its stream gave %q", event)
	}

	// This page differs only in its port, so the browser sends the same cookies for it.
	tab.Allow("403", "CORS", "Failed to load resource")
	tab.Do(chromedp.Navigate(other + "healthz"))
	tab.Run(fmt.Sprintf("import(%q).then(() => {})", own+"v1/client/index.js"))
	logsIn := fmt.Sprintf(`fetch(%q, { method: "POST" }).then(() => true, () => false)`, own+"v1/auth/guest")
	if browsertest.Eval[bool](tab, logsIn) {
		t.Error("a page of another origin logged in")
	}
	if browsertest.Eval[bool](tab, opens) {
		t.Error("a page of another origin opened a WebSocket")
	}
}

func TestOperatingBehindTheManualsNginx(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has many loopback addresses")
	}
	page := readNginxPage(t)
	s := servertest.Start(t, servertest.Options{
		Program: programs.Game(t), Env: []string{"JWT_SECRET=" + servertest.JWTSecret, "ADMIN_TOKEN=" + servertest.AdminToken},
		Config: newcomer.CodeBlocks(page, "yaml")[0] + "limits: {http_requests_per_second: 1}\n",
	})
	n := startManualsNginx(t, page, s)
	expect := func(got, want string) {
		t.Helper()
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}

	t.Log("each client has a rate limit of its own, whoever it says that it is")
	testkit.Eventually(t, "one client is limited", func() bool {
		return strings.Contains(n.send(t, "127.0.0.2", "POST", n.game+"v1/auth/guest", "X-Forwarded-For", "127.0.0.3"), " 429 ")
	})
	expect(n.send(t, "127.0.0.3", "POST", n.game+"v1/auth/guest"), "HTTP/2.0 200 ")
	expect(n.send(t, "127.0.0.3", "POST", n.game+"v1/peer/ops/any"), "nginx")

	t.Log("a user whose id has a slash is banned, and the audit log has the operator's address")
	token := []string{"Authorization", "Bearer " + servertest.AdminToken}
	expect(n.send(t, "127.0.0.4", "PUT", n.admin+"v1/bans/-?user=tenant%2Fann", token...), `"user":"tenant/ann"`)
	expect(fmt.Sprint(s.Client("tenant/ann").World("arena", "main").Join(servertest.Context(t), nil)), "banned")
	expect(n.send(t, "127.0.0.4", "GET", n.admin+"v1/audit", token...), `"address":"127.0.0.4:`)
}
