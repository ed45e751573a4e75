package samples

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gameserver/gameserver/e2e/internal/newcomer"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// demoProbe gives the tests words for what the page draws. It also spares a
// machine without a GPU most of the frames.
const demoProbe = `
	window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 250);
	addEventListener("load", async () => window.session = (await import(new URL("main.js", location))).session);
	window.world = () => session.game.world;
	window.body = (key = world().user) => session.game.bodies.get(key);
	window.ticks = (n) => new Promise((done) => world().onUpdate(() => --n || done()));`

// startDemo runs the stock binary with no config, in an empty folder.
func startDemo(t *testing.T) *servertest.Server {
	t.Helper()
	program, empty := programs.Build(t, "cmd/gameserver"), t.TempDir()
	t.Chdir(empty)
	t.Cleanup(func() {
		if left, err := os.ReadDir(empty); err != nil || len(left) > 0 {
			t.Errorf("the demo left %v in its folder: %v", left, err)
		}
	})
	return servertest.Start(t, servertest.Options{Program: program, Args: []string{"--config="}})
}

type demoTab struct{ *browsertest.Tab }

func openDemo(t *testing.T, browser *browsertest.Browser, url string) demoTab {
	t.Helper()
	tab := demoTab{browser.Open(t, url, demoProbe)}
	tab.awaitWorld()
	return tab
}

func (tab demoTab) awaitWorld() { tab.Wait(`world().state === "connected" && body()`) }

func (tab demoTab) user() string { return browsertest.Eval[string](tab.Tab, "world().user") }

// watch names another tab's player, as this one draws them, other().
func (tab demoTab) watch(other demoTab) {
	tab.Run(fmt.Sprintf("window.otherUser = %q; window.other = () => body(otherUser)", other.user()))
	tab.Wait("other()")
}

// runTo turns the player towards a place and runs until they stand near it.
// It steers inside the page and slows down on the way, as a slow machine's inputs come late.
func (tab demoTab) runTo(x, z float64) {
	tab.Run(fmt.Sprintf(`new Promise((arrived) => {
		let last;
		const stop = world().onUpdate(() => {
			const me = world().table("motion.bodies").rows.get(world().user);
			const [dx, dz] = [%v - me.x, %v - me.z];
			const far = Math.hypot(dx, dz);
			const stride = { analog: { moveForward: Math.min(1, far / 3) }, held: far > 8 ? ["sprint"] : [], heading: Math.atan2(dx, dz) };
			world().setInput(far < 0.7 ? {} : stride);
			if (far < 0.7 && me === last) arrived(stop());
			last = me;
		});
	})`, x, z))
}

func TestDemoInTwoTabs(t *testing.T) {
	browser := browsertest.Start(t)
	server := startDemo(t)
	ann := openDemo(t, browser, server.URL)
	bob := openDemo(t, browser, newcomer.LinkToAnotherPlayer(ann.Tab))
	if ann.user() == bob.user() {
		t.Fatal("the link leads to the same player")
	}
	bob.watch(ann)
	bob.Wait(`document.querySelectorAll("#roster li").length === 2`)

	// The steps share the tabs, which are slow to open, so they run in order.
	for _, step := range []func(t *testing.T, ann, bob demoTab){
		demoJumpsAndWalks, demoLetsGoOnBlur, demoChats, demoAddsAndRemovesBalls, demoSwitchesTransport, demoTellsAStory,
	} {
		step(t, ann, bob)
	}

	t.Log("a reload keeps the player")
	before := ann.user()
	ann.Reload()
	ann.awaitWorld()
	if after := ann.user(); after != before {
		t.Errorf("a reload changed the player from %s to %s", before, after)
	}

	t.Log("a player who walks off goes out of view")
	ann.runTo(0, -24)
	bob.Wait("!other()")
	bob.Wait(`document.querySelectorAll("#roster li").length === 1`)
	ann.Screenshot("demo-far")

	t.Log("both tabs come back after a restart")
	for _, tab := range []demoTab{ann, bob} {
		tab.Allow("Failed to load resource", "WebSocket connection to")
	}
	server.Kill()
	ann.WaitText("#status", "Reconnecting")
	server.Restart()
	for _, tab := range []demoTab{ann, bob} {
		tab.WaitText("#status", "Connected by WebSocket")
	}
	bob.watch(ann)
	demoJumpsAndWalks(t, ann, bob)
}

func demoJumpsAndWalks(t *testing.T, ann, bob demoTab) {
	t.Log("keys in one tab move the player in the other")
	bob.Run(`window.start = other(); window.peak = 0;
		world().table("motion.bodies").onChange((row, key) => { if (key === otherUser) peak = Math.max(peak, row.y) })`)
	ann.Press("Space")
	bob.Wait("peak > 1.2 && other().y === 0")
	ann.KeyDown("KeyW")
	bob.Wait("other().z > start.z + 1")
	ann.KeyUp("KeyW")
	ann.KeyDown("ArrowLeft")
	bob.Wait("other().heading > 0.2")
	ann.KeyUp("ArrowLeft")
}

func demoLetsGoOnBlur(t *testing.T, ann, _ demoTab) {
	t.Log("keys are let go when the tab loses focus")
	ann.KeyDown("KeyD")
	ann.Wait("body().heading < 0")
	ann.Run(`dispatchEvent(new Event("blur"))`)
	ann.Wait(`(window.still ??= ticks(5).then(async () => {
		const before = body().heading;
		await ticks(5);
		window.still = body().heading === before ? true : undefined;
	})) === true`)
}

func demoChats(t *testing.T, ann, bob demoTab) {
	t.Log("chat stays text, and typing moves nobody")
	const text = "<b>was</b> <img src=x> &amp;"
	ann.Run("window.ack = world().ack")
	ann.Press("Enter")
	ann.Wait(`document.activeElement.id === "words"`)
	ann.Type("#words", text+"\r")
	bob.WaitText("#messages li", text)
	if sent := browsertest.Eval[int](ann.Tab, "ticks(3).then(() => world().ack - ack)"); sent != 0 {
		t.Errorf("typing sent %d inputs", sent)
	}
}

func demoAddsAndRemovesBalls(t *testing.T, ann, bob demoTab) {
	t.Log("a player adds and removes their own balls")
	const anns = "[...session.game.balls.all().values()].filter((ball) => ball.owner === otherUser)"
	ann.Click("#add-ball")
	ann.Press("KeyB")
	ann.WaitText("#balls", "2 yours")
	bob.Wait(anns + ".length === 2")
	bob.Run("window.x = " + anns + "[0].x")
	bob.Wait(anns + "[0].x !== x")
	bob.Click("#remove-ball")
	bob.WaitText("#notice", "You have no ball")
	ann.Press("KeyN")
	bob.Wait(anns + ".length === 1")
}

func demoSwitchesTransport(t *testing.T, ann, bob demoTab) {
	t.Log("the player stays in the world through a change of transport")
	bob.Run(`window.left = false; world().table("motion.bodies").onRemove((_, key) => left ||= key === otherUser)`)
	for _, to := range []struct{ button, name string }{{"#use-http", "HTTP"}, {"#use-websocket", "WebSocket"}} {
		ann.Click(to.button)
		ann.WaitText("#status", "Connected by "+to.name)
		bob.Run("peak = 0")
		ann.Press("Space")
		bob.Wait("peak > 1.2 && other().y === 0")
	}
	if browsertest.Eval[bool](bob.Tab, "left") {
		t.Error("the player vanished for a moment")
	}
}

func demoTellsAStory(t *testing.T, ann, bob demoTab) {
	t.Log("the keeper's story branches, and ends in a throw that others see")
	ann.runTo(-5.5, 4)
	ann.Wait(`!document.querySelector("#talk").hidden`)
	ann.Press("KeyF")
	for _, turn := range []struct{ shown, key string }{
		{"A visitor!", "KeyF"},
		{"Why a lighthouse", "Digit1"},
		{"there was a sea", "KeyF"},
		{"ate my ladder", "KeyF"},
		{"I could trim the wick", "Digit2"},
		{"two ways up", "KeyF"},
		{"The slow one, please", "Digit1"},
		{"Knees bent", "KeyF"},
		{"The island drops away", "KeyF"},
		{"trimming number 1", "KeyF"},
	} {
		ann.WaitText("#story", turn.shown)
		if turn.key == "Digit2" {
			ann.Screenshot("demo-story")
			bob.Screenshot("demo-onlooker")
		}
		ann.Press(turn.key)
	}
	ann.Wait(`document.querySelector("#story").hidden`)
	bob.Wait("peak > 6")
}

func TestDemoFallsBackToHTTP(t *testing.T) {
	browser := browsertest.Start(t)
	server := startDemo(t)
	// The page's WebSockets go to a path that refuses them, as a proxy might.
	const blocked = `window.WebSocket = class extends WebSocket { constructor(url, protocols) { super(url + "/blocked", protocols) } }`
	tab := demoTab{browser.Open(t, "about:blank", blocked, `if (location.host) {`+demoProbe+`}`)}
	tab.Allow("WebSocket connection to")
	tab.Do(chromedp.Navigate(server.URL))
	tab.WaitText("#status", "Connected by HTTP")
	tab.awaitWorld()
	tab.KeyDown("ArrowUp")
	tab.Wait("body().z > 3")

	t.Log("a second tab shows the same player, and the way to another")
	twin := openDemo(t, browser, server.URL)
	if twin.user() != tab.user() {
		t.Error("the two are different players")
	}
	twin.Centre("#another")
}

func TestDemoOnAPhone(t *testing.T) {
	browser := browsertest.Start(t)
	server := startDemo(t)
	tab := demoTab{browser.Open(t, "about:blank", `if (location.host) {`+demoProbe+`}`)}
	tab.Phone(390, 720)
	tab.Do(chromedp.Navigate(server.URL))
	tab.awaitWorld()

	t.Log("one thumb walks while the other jumps")
	tab.Run(`window.start = body(); window.peak = 0;
		world().table("motion.bodies").onChange((row, key) => { if (key === world().user) peak = Math.max(peak, row.y) })`)
	stick := tab.Centre("#stick")
	forward := browsertest.Point{X: stick.X, Y: stick.Y - 40}
	tab.Touch(forward)
	tab.Wait("body().z > start.z + 1")
	tab.Touch(forward, tab.Centre("#jump"))
	tab.Wait("peak > 1.2")
	tab.Lift()
	tab.Touch(browsertest.Point{X: stick.X - 40, Y: stick.Y})
	tab.Wait("body().heading > 0.2")
	tab.Lift()

	t.Log("taps talk, and no panel covers another")
	tab.runTo(-5.5, 4)
	tab.Type("#words", "Hello from a phone\r")
	tab.WaitText("#messages", "Hello")
	tab.Screenshot("demo-phone")
	tab.Tap("#talk")
	tab.WaitText("#story", "A visitor!")
	tab.ClickAt(tab.Centre("#options button"), 2)
	tab.Run("ticks(5)")
	if story := tab.Text("#story"); !strings.Contains(story, "Continue") {
		t.Errorf("the second click of a double click went on to %q", story)
	}
	tab.Tap("#options button")
	tab.WaitText("#story", "Why a lighthouse")
	expectFitBothWays(tab.Tab, "demo-phone-story-")

	t.Log("the page's world is public, so that a match finds it")
	const list = pagesClient + ".then((client) => client.list())"
	if worlds := browsertest.Eval[[]struct{ Name string }](tab.Tab, list); len(worlds) != 1 || worlds[0].Name != "main" {
		t.Errorf("the public worlds are %v, want main", worlds)
	}

	t.Log("a new tab, which has only the browser's storage, is the same player")
	user := tab.user()
	tab.Do(chromedp.Navigate("about:blank"))
	if again := openDemo(t, browser, server.URL).user(); again != user {
		t.Errorf("%s came back as %s", user, again)
	}
}
