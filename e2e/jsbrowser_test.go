package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// clientPage is a game's page, whose query names its server, world, token and transport.
const clientPage = `<!doctype html><link rel="icon" href="data:,"><input><script type="module">
	import { Client, watchKeys } from "/v1/client/index.js";
	const { server, name, token, transport } = Object.fromEntries(new URLSearchParams(location.search));
	const world = await new Client(server, { token, transport }).join("arena", name);
	watchKeys({ KeyW: "moveForward", KeyA: "moveLeft" }, (held) => world.setInput({ held: (window.held = held) }));
	addEventListener("pageshow", (event) => (window.cached = event.persisted));
	window.body = (user) => world.table("motion.bodies").rows.get(user);
	window.world = world;
</script>`

// moodyProxy stands between a page and a server, at another origin than the page's.
type moodyProxy struct {
	url, site string
	// refuseUpgrades holds until it is unset, and loseAnswer for one POST.
	refuseUpgrades, loseAnswer atomic.Bool
	preflights, posts, hangUps atomic.Int32
}

// startBehindProxy runs a server with hardly any reconnect grace, so that a
// body vanishes when its connection ends.
func startBehindProxy(t *testing.T) (*servertest.Server, *moodyProxy) {
	t.Helper()
	pages := http.NewServeMux()
	site := httptest.NewServer(pages)
	t.Cleanup(site.Close)
	server := startGame(t, fmt.Sprintf("origins: [%q]\n%s", site.URL, strings.Replace(jsClientConfig, "10m", "50ms", 1)))
	upstream, err := url.Parse(server.URL)
	testkit.OK(t, err)
	forward := httputil.NewSingleHostReverseProxy(upstream)
	forward.ErrorLog = log.New(io.Discard, "", 0)
	pages.Handle("/v1/client/", forward)
	pages.HandleFunc("/play", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, clientPage) })
	pages.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><link rel="icon" href="data:,"><title>elsewhere</title>`)
	})

	p := &moodyProxy{site: site.URL}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, id, onConnection := strings.Cut(r.URL.Path, "/connections/")
		if strings.Contains(id, ".") {
			t.Errorf("an access log would hold the secret in %s", r.URL)
		}
		post := r.Method == http.MethodPost
		counts := map[string]*atomic.Int32{http.MethodPost: &p.posts, http.MethodDelete: &p.hangUps, http.MethodOptions: &p.preflights}
		if count := counts[r.Method]; onConnection && count != nil {
			count.Add(1)
		}
		switch {
		case r.Header.Get("Upgrade") != "" && p.refuseUpgrades.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case post && p.loseAnswer.Swap(false):
			forward.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	p.url = front.URL
	return server, p
}

func TestJSClientInChromium(t *testing.T) {
	t.Parallel()
	server, proxy := startBehindProxy(t)
	browser := browsertest.StartWhole(t)
	open := func(t *testing.T, name, user, transport string) *browsertest.Tab {
		query := url.Values{"server": {proxy.url}, "name": {name}, "token": {server.Token(user)}, "transport": {transport}}
		tab := browser.Open(t, proxy.site+"/")
		tab.Allow("Failed to load resource", "WebSocket connection to")
		tab.Run(fmt.Sprintf("location.assign(%q)", "/play?"+query.Encode()))
		tab.Wait("window.world")
		return tab
	}

	t.Run("HTTP needs one preflight, takes a repeated POST once, and hangs up", func(t *testing.T) {
		bob, ann := open(t, "posts", "bob", "websocket"), open(t, "posts", "ann", "http")
		ann.Run(`(async () => { for (let i = 0; i < 5; i++) await world.command("relay.chat", { text: "hi" }); })()`)
		proxy.loseAnswer.Store(true)
		ann.Run(`world.command("objectsim.register").then(() => world.command("relay.chat", { text: "done" }))`)
		objects := browsertest.Eval[int](ann, `world.table("objectsim.objects").rows.size`)
		if posts, preflights := proxy.posts.Load(), proxy.preflights.Load(); objects != 1 || posts < 8 || preflights != 1 {
			t.Errorf("%d objects after %d posts and %d preflights", objects, posts, preflights)
		}
		ann.KeyDown("KeyW")
		bob.Wait(`body("ann").z > 0`)
		ann.Run("world.close()")
		bob.Wait(`!body("ann")`)
		if got := proxy.hangUps.Load(); got != 1 {
			t.Errorf("%d DELETEs", got)
		}
	})

	for _, transport := range []string{"websocket", "http"} {
		t.Run("a cached page stops walking and plays on after Back, by "+transport, func(t *testing.T) {
			bob, ann := open(t, transport, "bob", "websocket"), open(t, transport, "ann", transport)
			ann.KeyDown("KeyW")
			bob.Wait(`body("ann").z > 0`)
			hangUps := proxy.hangUps.Load()
			ann.Run(`location.assign("/elsewhere")`)
			ann.Wait(`document.title === "elsewhere"`)
			bob.Wait(`!body("ann")`)
			if transport == "http" && proxy.hangUps.Load() == hangUps {
				t.Error("the connection was left to expire")
			}
			ann.KeyUp("KeyW")
			ann.Run("history.back()")
			ann.Wait(`window.cached && world.state === "connected"`)
			ann.KeyDown("KeyA")
			bob.Wait(`body("ann").x > 0.5`)
			if held, z := browsertest.Eval[string](ann, "held.join()"), browsertest.Eval[float64](bob, `body("ann").z`); held != "moveLeft" || z != 0 {
				t.Errorf("after Back ann holds %s, and has walked %v forward", held, z)
			}
			ann.Run(`document.querySelector("input").focus()`)
			ann.KeyDown("KeyW")
			if held := browsertest.Eval[string](ann, "held.join()"); held != "" {
				t.Errorf("while typing ann holds %s", held)
			}
		})
	}

	t.Run("it moves to a WebSocket when one opens, and hears each event once", func(t *testing.T) {
		proxy.refuseUpgrades.Store(true)
		ann := open(t, "move", "ann", "auto")
		ann.Run(`window.heard = []; window.first = world.transport;
			world.onEvent("relay.chat", ({ text }) => heard.push(text));
			world.onState((state) => heard.push(state));`)
		bob := server.Join("arena", "move", "bob")
		proxy.refuseUpgrades.Store(false)
		var said []string
		for after := 0; after < 5 && len(said) < 600; {
			said = append(said, fmt.Sprint(len(said)))
			servertest.Call[any](t, bob, "relay.chat", map[string]string{"text": said[len(said)-1]})
			if browsertest.Eval[bool](ann, `world.transport === "websocket"`) {
				after++
			}
		}
		ann.Wait(fmt.Sprintf("heard.at(-1) === %q", said[len(said)-1]))
		got, want := browsertest.Eval[string](ann, "[first, world.transport, heard].join()"), "http,websocket,"+strings.Join(said, ",")
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
