package admin_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/builtin/relay"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
)

// lounge publishes chat and keeps each player's last line in their profile. Its
// commands plant any number of trees, and put a badge in a profile.
func lounge(w *framework.World) error {
	type tree struct {
		X    float64 `json:"x"`
		Y    float64 `json:"y"`
		Seed int64   `json:"seed"`
	}
	type planting struct {
		Count int     `json:"count"`
		Seed  int64   `json:"seed"`
		Shift float64 `json:"shift,omitempty"`
	}
	said := framework.NewTable[relay.Message](w, "said", framework.Profile, framework.OwnerOnly)
	trees := framework.NewTable[tree](w, "trees", framework.Saved, framework.Nobody)
	badges := framework.NewTable[planting](w, "badges", framework.Profile, framework.OwnerOnly)
	framework.HandleAction(w, "award", func(c framework.Call, in planting) error {
		badges.SetOwned(c.User, c.User, in)
		framework.Event[planting]("lounge.awarded").Publish(w, in)
		return nil
	}, framework.ByAdmin)
	relay.Chatted.On(w, func(m relay.Message) {
		said.SetOwned(m.From, m.From, m)
		framework.Event[relay.Message]("lounge.said").Publish(w, m)
	})
	framework.Handle(w, "plant", func(_ framework.Call, in planting) (planting, error) {
		if in.Count < 0 {
			return in, framework.Errorf("negative", "trees cannot be unplanted")
		}
		for i := range in.Count {
			trees.Set(strconv.Itoa(i), tree{float64(i%100) + in.Shift, float64(i / 100), in.Seed})
		}
		return in, nil
	}, framework.ByAdmin)
	return nil
}

// consoleSpy records the page's requests, timers and downloads.
const consoleSpy = `
	window.spy = {blocked: [], timers: new Set(), fetching: 0};
	performance.setResourceTimingBufferSize(1e5);
	addEventListener("securitypolicyviolation", (e) => spy.blocked.push(e.blockedURI));
	const {setTimeout: set, clearTimeout: clear, fetch: ask} = window, {createObjectURL} = URL;
	window.setTimeout = (f, ms) => { const id = set(() => { spy.timers.delete(id); f(); }, ms); spy.timers.add(id); return id; };
	window.clearTimeout = (id) => { spy.timers.delete(id); clear(id); };
	window.fetch = (...args) => { spy.fetching++; return ask(...args).finally(() => spy.fetching--); };
	URL.createObjectURL = (blob) => createObjectURL(spy.download = blob);
	HTMLAnchorElement.prototype.click = function () { spy.filename = this.download; };
	spy.hide = (hidden) => {
		Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
		document.dispatchEvent(new Event("visibilitychange"));
	};`

// A desk is an operator with the console of a real server open.
type desk struct {
	*rig
	tab *browsertest.Tab
}

func newDesk(t *testing.T, browser *browsertest.Browser, outbound ...gameserver.OutboundWebhook) desk {
	t.Helper()
	server, err := gameserver.New(gameserver.Config{
		Listen: "127.0.0.1:0",
		Admin: gameserver.AdminConfig{Listen: "127.0.0.1:0", Tokens: []gameserver.AdminToken{
			{Name: "ops", Role: "write", Token: writeToken}, {Name: "viewer", Token: readToken},
		}},
		Auth:     gameserver.AuthConfig{JWTSecret: jwtSecret},
		Store:    gameserver.StoreConfig{Dir: t.TempDir()},
		Logger:   slog.New(slog.DiscardHandler),
		Webhooks: gameserver.WebhooksConfig{Outbound: outbound},
		Kinds:    map[string]gameserver.KindConfig{"arena": {Plugins: []gameserver.PluginConfig{{Name: "motion"}, {Name: "relay"}, {Name: "lounge"}}}},
	}, framework.Plugin{Name: "lounge", Setup: lounge})
	testkit.OK(t, err)
	testkit.OK(t, server.Listen())
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- server.Run(ctx) }()
	stop := sync.OnceValue(func() error { cancel(); return <-done })
	t.Cleanup(func() { _ = stop() })

	d := desk{&rig{Server: server, t: t, stop: stop}, browser.Open(t, server.AdminURL(), consoleSpy)}
	d.tab.Allow("Failed to load resource: the server responded")
	return d
}

func (d desk) signIn(token string) {
	d.t.Helper()
	d.tab.Type("[name=token]", token+"\r")
	d.tab.WaitText("#server", "ready")
}

// picture takes a screenshot named after the view on show.
func (d desk) picture() {
	d.t.Helper()
	d.tab.Screenshot(browsertest.Eval[string](d.tab, `("console" + location.hash).split("?")[0].replace(/\W+/g, "-").slice(0, 40)`))
}

func (d desk) visit(path string) {
	d.t.Helper()
	d.picture()
	d.tab.Run(fmt.Sprintf(`new Promise((done) => { addEventListener("hashchange", () => done(), {once: true}); location.hash = %q; })`, path))
}

// press works a button by keyboard, within the element that matches scope.
func (d desk) press(scope, label string) {
	d.t.Helper()
	d.tab.Wait(fmt.Sprintf(`((b) => (b.focus(), b === document.activeElement))(
		[...document.querySelector(%q).querySelectorAll("button:enabled")].find((b) => b.textContent === %q))`, scope, label))
	d.tab.Do(chromedp.KeyEvent("\r"))
}

// confirm presses a button, fills in the dialog's fields (names and texts in turn), and agrees.
func (d desk) confirm(scope, label string, fields ...string) {
	d.t.Helper()
	d.press(scope, label)
	for i := 0; i < len(fields); i += 2 {
		d.tab.Type("dialog [name="+fields[i]+"]", fields[i+1])
	}
	d.tab.Click("dialog [type=submit]")
	d.tab.Wait(`!document.querySelector("dialog")`)
}

// importDownload presses Import and chooses the file that was last exported.
func (d desk) importDownload() {
	d.t.Helper()
	d.tab.Wait("spy.download")
	d.press("main", "Import")
	d.tab.Run(`{
		const chosen = new DataTransfer();
		chosen.items.add(new File([spy.download], spy.filename));
		document.querySelector("[type=file]").files = chosen.files;
	}`)
}

func (d desk) want(expression string) {
	d.t.Helper()
	if !browsertest.Eval[bool](d.tab, "(async () => Boolean(await ("+expression+")))()") {
		d.t.Errorf("not so: %s", expression)
	}
}

func (d desk) stayedAtHome() {
	d.t.Helper()
	d.want(`performance.getEntriesByType("resource").length > 0`)
	strays := browsertest.Eval[[]string](d.tab, `performance.getEntriesByType("resource").map((r) => r.name)
		.filter((url) => new URL(url).origin !== location.origin).concat(spy.blocked)`)
	if len(strays) > 0 {
		d.t.Errorf("the console asked for %q", strays)
	}
}

func TestConsole(t *testing.T) {
	browser := browsertest.Start(t)
	for name, use := range map[string]func(desk){
		"signs in, and a read token cannot write": desk.signsIn,
		"keeps names and chat as text":            desk.moderates,
		"controls a world":                        desk.controlsAWorld,
		"runs commands and reads a big table":     desk.runsCommands,
		"keeps 64-bit integers exact":             desk.keepsIntegersExact,
		"manages saves":                           desk.managesSaves,
		"rests while hidden, and drains":          desk.restsAndDrains,
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, browser)
			use(d)
			d.stayedAtHome()
		})
	}
	t.Run("resends a webhook", func(t *testing.T) { resendsAWebhook(t, browser) })
}

func (d desk) signsIn() {
	d.join("ada", "main")
	d.tab.Type("[name=token]", "wrong\r")
	d.tab.WaitText("[role=alert]", "not an admin token")
	d.tab.Run(`document.querySelector("[name=token]").value = ""`)
	d.signIn(readToken)
	d.tab.Click(`a[href="#/worlds/arena/main"]`)
	d.tab.WaitText("#players", "ada")
	d.tab.Reload()
	d.tab.WaitText("#players", "ada")
	d.tab.WaitText("#server", "read only")
	enabled := browsertest.Eval[string](d.tab, `[...document.querySelectorAll("button:enabled")].map((b) => b.textContent).join()`)
	if enabled != "Skip to the page,Sign out,Fit" {
		d.t.Errorf("a reader can press %s", enabled)
	}
	d.visit("/worlds/arena/%zz")
	d.tab.WaitText("main", "no such page")
	d.press("#server", "Sign out")
	d.tab.Wait(`document.querySelector("[name=token]") && sessionStorage.length + localStorage.length === 0`)
}

func (d desk) moderates() {
	const (
		name = `<img src=/x onerror="hit=1">/../a?b#c%41&d`
		chat = `</td><script>hit=1</script><a href="javascript:hit=1">x</a>`
	)
	shows := func(selector, text string) {
		d.t.Helper()
		d.tab.WaitText(selector, text)
		d.want(`!window.hit && !document.querySelector("main img, main script, dialog img, #toasts img, [href^=javascript]")`)
	}
	d.signIn(writeToken)
	d.visit("/events")
	d.tab.WaitText("main .badge", "live")
	player := d.join(name, "main")
	testkit.OK(d.t, player.Call(d.t.Context(), "relay.chat", map[string]string{"text": chat}, nil))
	shows("#events", "<script>hit=1</script>")
	d.visit("/worlds/arena/main/tables?table=lounge.said")
	shows("#rows", chat)
	d.visit("/worlds/arena/main")
	shows("#players", name)
	d.tab.Type("#players a", "\r") // an ellipsis hides its middle from the mouse
	shows("#profiles", "<script>hit=1</script>")
	d.tab.Click("#profiles a")
	shows("#profile", "<script>hit=1</script>")
	d.press("#profile", "Export")

	d.visit("/worlds/arena/main")
	d.press("#players", "Kick")
	shows("dialog", name)
	d.press("dialog", "Cancel")
	d.ok("GET "+mainWorld+"/players", "").has("onerror")
	d.confirm("#players", "Kick", "reason", "a&b #1")
	wantEnd(d.t, player, "kicked", "a&b #1")

	player = d.join(name, "main")
	d.confirm("#players", "Ban", "reason", chat)
	wantEnd(d.t, player, "banned", chat)
	d.visit("/audit")
	shows("main", name)
	d.visit("/bans")
	shows("main", chat)
	d.tab.Click("main a.user")
	d.tab.Click("#profiles a")
	d.confirm("#profile", "Lift ban")
	d.ok("GET /v1/bans", "").has(`"bans":[]`)
	d.confirm("#profile", "Delete")
	shows("#profile", "Nothing is stored")
	d.importDownload()
	d.press("dialog", "Import")
	shows("#profile", "<script>hit=1</script>")

	// In a path, a browser would resolve this name.
	d.visit("/bans")
	d.press("main", "Ban a user")
	d.tab.Type("dialog [name=user]", "..\r")
	d.tab.WaitText("main a.user", "..")
	d.ok("DELETE /v1/bans/-?user=..", "")
}

func (d desk) controlsAWorld() {
	d.signIn(writeToken)
	d.confirm("main", "Start a world", "name", "main")
	d.tab.WaitText("h1", "running")
	var heard atomic.Bool
	player := d.player("ada", "main")
	player.OnEvent(func(name string, data json.RawMessage) {
		if name == "host.announcement" && string(data) == `{"text":"back in five"}` {
			heard.Store(true)
		}
	})
	testkit.OK(d.t, player.Join(d.t.Context(), nil))
	d.tab.Wait(`document.querySelector("canvas").ariaLabel.startsWith("Map of 1 row.")`)
	d.tab.Do(chromedp.MouseEvent("mouseMoved", d.middleOfMap("x", "width"), d.middleOfMap("y", "height")))
	d.tab.WaitText(".detail", "ada")
	d.tab.WaitText("#chart .legend", "motion")

	// What is typed, and the focus, outlast refreshes.
	d.tab.Type("[type=search]", "ad")
	d.join("adele", "main")
	d.tab.WaitText("#players", "adele")
	d.want(`document.activeElement.value === "ad"`)
	d.tab.Run(`document.querySelector('[data-key=adele] button').focus()`)
	d.join("adrian", "main")
	d.tab.WaitText("#players", "adrian")
	d.want(`document.activeElement.closest("tr").dataset.key === "adele"`)
	d.tab.Wait(`[...document.querySelectorAll("#chart rect.series-0")].some((bar) => bar.height.baseVal.value > 0)`)

	d.confirm("main", "Announce", "text", "back in five")
	testkit.Eventually(d.t, "the player hears", heard.Load)
	d.confirm("main", "Pause")
	tick := func() int { return decode[struct{ Tick int }](d.ok("GET "+mainWorld, "")).Tick }
	paused := tick()
	d.press("main", "Step")
	testkit.Eventually(d.t, "one tick runs", func() bool { return tick() == paused+1 })
	d.press("main", "Resume")
	d.tab.WaitText("h1", "running")

	d.visit("/nodes")
	d.tab.WaitText("main tbody", "this node")
	d.tab.WaitText("main a", "arena/main")
	d.visit("/plugins")
	d.confirm("tbody tr:last-child", "Reload")
	d.ok("GET /v1/plugins", "").has(`"reloads":1`)
	d.visit("/worlds/arena/main")
	d.confirm("main", "Stop")
	d.tab.WaitText("h1", "stopped")
	d.refused("GET "+mainWorld, "", http.StatusNotFound, "not_found")
}

func (d desk) middleOfMap(edge, size string) float64 {
	return browsertest.Eval[float64](d.tab, fmt.Sprintf(`((r) => r.%s + r.%s / 2)(document.querySelector("canvas").getBoundingClientRect())`, edge, size))
}

func (d desk) runsCommands() {
	const beyondAFloat = "9007199254740993"
	d.signIn(writeToken)
	d.ok("POST "+mainWorld+"/commands/lounge.plant", `{"count":1,"shift":7777.25}`)
	d.visit("/worlds/arena/main/tables?table=lounge.trees&q=7777.250")
	d.tab.WaitText("#rows tbody", "7777.250")
	d.want(`document.querySelector("[name=live]").checked`)
	d.ok("POST "+mainWorld+"/commands/lounge.plant", `{"count":5001}`)
	d.tab.Wait(`!document.querySelector("[name=live]").checked`)

	d.visit("/worlds/arena/main/command?command=lounge.plant")
	d.tab.Type(`[name="input.seed"]`, beyondAFloat)
	d.tab.Type(`[name="input.count"]`, "020000\r")
	d.tab.WaitText("#results", `"seed": `+beyondAFloat)

	d.tab.Click("[name=raw]")
	d.want(`JSON.parse(document.querySelector("[name=json]").value).count === 20000`)
	for text, complaint := range map[string]string{`{"count": `: "not JSON", `{"count": -1}`: "cannot be unplanted"} {
		d.tab.Run(fmt.Sprintf(`document.querySelector("[name=json]").value = %q`, text))
		d.press("main", "Run")
		d.tab.WaitText("form [role=alert]", complaint)
	}

	d.visit("/worlds/arena/main/tables?table=lounge.trees")
	d.tab.WaitText("#rows", beyondAFloat)
	d.want(`document.querySelectorAll("#rows tbody tr").length === 100 && !document.querySelector("[name=live]").checked`)
	d.tab.Run(`document.querySelector("#rows .scroll").scrollTop = 1e6`)
	d.press("#rows", "Next")
	d.tab.WaitText("#rows footer", "101–200 of")
	d.want(`document.querySelector("#rows .scroll").scrollTop === 0`)
	d.press("#rows", "Key ↑")
	d.tab.WaitText("#rows tbody tr:first-child", "19999")
	d.tab.Type("[type=search]", "12345")
	d.tab.Wait(`document.querySelectorAll("#rows tbody tr").length === 1`)
	d.visit("/worlds/arena/main?map=lounge.trees")
	d.tab.Wait(`document.querySelector("canvas").ariaLabel.startsWith("Map of " + (20000).toLocaleString())`)
}

func (d desk) keepsIntegersExact() {
	// As floats, the middle three are equal.
	seeds := []string{"-9223372036854775808", "5", "76561198012345678", "76561198012345679", "76561198012345680", "9223372036854775807"}
	const id = "76561198012345679"
	d.signIn(writeToken)
	d.visit("/events")
	d.tab.WaitText("main .badge", "live")
	testkit.OK(d.t, d.player("ada", "main").Join(d.t.Context(), json.RawMessage(id)))
	for i, seed := range seeds { // so the keys are in the opposite order
		d.ok("POST "+mainWorld+"/commands/lounge.plant", fmt.Sprintf(`{"count":%d,"seed":%s}`, len(seeds)-i, seed))
	}
	d.ok("POST "+mainWorld+"/commands/lounge.award?user=ada", `{"seed":`+id+`}`)
	d.tab.Type("[type=search]", id)
	d.tab.WaitText("#events", `"seed":`+id)
	d.visit("/worlds/arena/main")
	d.tab.WaitText("#players", id)

	d.visit("/profiles?user=ada")
	d.tab.WaitText("#profile", id)
	d.press("#profile", "Export")
	d.tab.Wait("spy.download")
	d.ok("POST "+mainWorld+"/commands/lounge.award?user=ada", `{"seed":1}`)
	d.visit("/worlds/arena/main")
	d.confirm("#players", "Kick")
	d.visit("/profiles?user=ada")
	d.confirm("#profile", "Delete")
	d.tab.WaitText("#profile", "Nothing is stored")
	d.importDownload()
	d.press("dialog", "Import")
	d.tab.WaitText("#profile", id)

	d.tab.Run("spy.download = undefined")
	d.visit("/worlds/arena/main/saves")
	d.confirm("main", "Save as", "slot", "exported")
	d.press("[data-key=exported]", "Export")
	d.importDownload()
	d.tab.Type("dialog [name=slot]", "imported\r")
	d.tab.Wait(`!document.querySelector("dialog")`)
	d.visit("/worlds/arena/main/command?command=lounge.plant")
	d.tab.Type(`[name="input.count"]`, "6")
	d.tab.Type(`[name="input.seed"]`, " -9223372036854775807"+kb.ArrowUp+"\r")
	d.tab.WaitText("#results", `"seed": -9223372036854775807`)
	d.visit("/worlds/arena/main/saves")
	d.confirm("[data-key=imported]", "Load")

	shows := func(seeds ...string) {
		d.t.Helper()
		d.tab.Wait(fmt.Sprintf(`[...document.querySelectorAll("#rows td:last-child")].map((c) => c.textContent).join() === %q`, strings.Join(seeds, ",")))
	}
	d.visit("/worlds/arena/main/tables?table=lounge.trees")
	d.press("#rows", "seed")
	shows(seeds...)
	d.tab.Type("[type=search]", id)
	shows(id)
}

func (d desk) managesSaves() {
	plant := func(seed int) {
		d.ok("POST "+mainWorld+"/commands/lounge.plant", fmt.Sprintf(`{"count":1,"seed":%d}`, seed))
	}
	plant(111)
	d.signIn(writeToken)
	d.visit("/worlds/arena/main/saves")
	d.confirm("main", "Save as", "slot", "before")
	plant(222)
	d.press("[data-key=before]", "Export")
	d.press("main", "Save as")
	d.tab.Type("dialog [name=slot]", "before\r")
	d.tab.WaitText("dialog", "Overwrite before?")
	d.press("dialog:last-of-type", "Cancel")
	d.tab.Wait(`!document.querySelector("dialog")`)

	d.importDownload()
	d.tab.Type("dialog [name=slot]", "before\r")
	d.tab.WaitText("dialog", "tick Overwrite")
	d.tab.Type("dialog [name=slot]", "2\r")
	d.tab.Wait(`!document.querySelector("dialog")`)
	d.confirm("[data-key=before2]", "Load")
	d.ok("GET "+mainWorld+"/state", "").has(`"seed":111`)
	d.confirm("[data-key=before]", "Delete")
	d.refused("GET "+mainWorld+"/saves/before/export", "", http.StatusNotFound, "not_found")
	d.visit("/saves")
	d.tab.WaitText("main a", "arena/main")
}

func (d desk) restsAndDrains() {
	d.join("ada", "main")
	d.signIn(writeToken)
	d.visit("/worlds/arena/main")
	d.tab.WaitText("#players", "ada")
	d.tab.Run("spy.hide(true)")
	d.tab.Wait("spy.timers.size + spy.fetching === 0") // so nothing can start a request
	d.join("grace", "main")
	d.tab.Run("spy.hide(false)")
	d.tab.WaitText("#players", "grace")

	d.tab.Allow("Failed to load resource")
	d.confirm("#server", "Drain")
	d.tab.WaitText("#banner", "not answering")
	d.tab.WaitText("#server", "unreachable")
}

func resendsAWebhook(t *testing.T, browser *browsertest.Browser) {
	var open atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !open.Load() {
			w.WriteHeader(http.StatusGone)
		}
	}))
	t.Cleanup(receiver.Close)
	d := newDesk(t, browser, gameserver.OutboundWebhook{
		Name: "stats", URL: receiver.URL, Secrets: []string{"whsec_c2VjcmV0LWZvci10aGUtY29uc29sZS10ZXN0cw=="},
		Events: []string{"player.joined"}, Retry: []time.Duration{time.Millisecond},
	})
	d.join("ada", "main")
	d.signIn(writeToken)
	d.visit("/webhooks/stats/failed")
	d.tab.WaitText("main", "1 failed")
	d.tab.WaitText("main .badge", "disabled")
	open.Store(true)
	d.press("main", "Enable")
	d.tab.Wait(`window.resend = [...document.querySelectorAll("main button")].find((b) => b.textContent === "Resend")`)
	d.want(`(async () => { // the second click of a double click asks for nothing
		const {fetch} = window;
		let posted = false;
		window.fetch = (path, init) => ((posted ||= init.method === "POST"), fetch(path, init));
		resend.dispatchEvent(new MouseEvent("click", {detail: 2}));
		await new Promise((done) => setTimeout(done));
		return !posted;
	})()`)
	d.press("main", "Resend")
	d.visit("/webhooks")
	d.tab.WaitText("main .badge", "delivered")
	d.stayedAtHome()
}
