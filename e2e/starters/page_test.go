package starters

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/newcomer"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/nginxtest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

// exposeWorld lets a test see a starter's session, once the page's own script has run.
const exposeWorld = `addEventListener("load", async () => {
	if (!document.querySelector("#status")) return;
	await import(new URL("main.js", location));
	window.world = (await import(new URL("session.js", location))).world;
	window.mine = (table) => world.table(table).rows.get(world.user);
})`

func openStarterPage(t *testing.T, browser *browsertest.Browser, url string) *browsertest.Tab {
	tab := browser.Open(t, url, exposeWorld)
	tab.Wait(`world.state === "connected"`)
	return tab
}

// touchStarter puts a finger on the canvas, at fractions of its size.
func touchStarter(tab *browsertest.Tab, x, y float64) {
	box := browsertest.Eval[struct{ X, Y, Width, Height float64 }](tab, `document.querySelector("canvas").getBoundingClientRect().toJSON()`)
	tab.Touch(browsertest.Point{X: box.X + x*box.Width, Y: box.Y + y*box.Height})
}

// playStarterPage plays on a phone, while other watches.
func playStarterPage(t *testing.T, template string, s *servertest.Server, other *client.World) {
	browser, url := browsertest.StartWhole(t), nginxtest.Bare(t, s, "/game/")
	var user string
	t.Run("on a phone", func(t *testing.T) {
		tab := openStarterPage(t, browser, url)
		tab.Phone(390, 720)
		user = browsertest.Eval[string](tab, "world.user")
		switch template {
		case "echo":
			tab.Type("#text", "<b>hi</b>")
			tab.Tap("button")
			tab.WaitText("#messages li", "<b>hi</b>")
		case "world-sync":
			touchStarter(tab, 0.3, 0.7)
			tab.Wait(`Math.hypot(mine("motion.bodies").x - 5, mine("motion.bodies").z + 5) < 0.5`)
			tab.Lift()
			leaveStarterWhileWalking(t, tab)
		case "game-sync":
			tab.Tap("#add")
			tab.Wait(`[...world.table("objectsim.objects").rows.values()].filter((disc) => disc.owner === world.user).length === 2`)
		case "poses":
			tab.Run(`const send = WebSocket.prototype.send;
				WebSocket.prototype.send = function (frame) { if (frame[0] === 4) window.binaryCommand = true; send.call(this, frame); }`)
			touchStarter(tab, 0.7, 0.3)
			tab.Lift()
			tab.Wait("binaryCommand")
			testkit.Eventually(t, "the other player sees the pose", func() bool {
				pose, _ := client.NewTable[struct{ X, Y float64 }](other, "my-game.poses").Get(user)
				return math.Hypot(pose.X-5, pose.Y+5) < 0.2
			})
		case "webhooks":
			tab.WaitText("#order", user)
		}
		tab.Screenshot("starter-" + template)
		if !browsertest.Eval[bool](tab, "document.documentElement.scrollWidth <= 390 && document.documentElement.scrollHeight <= 720") {
			t.Error("the page does not fit the screen")
		}
	})
	if again := browsertest.Eval[string](openStarterPage(t, browser, url), "world.user"); again != user {
		t.Errorf("%s closed the tab, and came back as %s", user, again)
	}
}

// leaveStarterWhileWalking holds a key, lets go of it on another page, and comes back.
func leaveStarterWhileWalking(t *testing.T, tab *browsertest.Tab) {
	user := browsertest.Eval[string](tab, "world.user")
	tab.KeyDown("KeyW")
	tab.Wait(`mine("motion.bodies").z > -4`)
	tab.Run(`location.assign("/game/session.js")`)
	tab.Wait(`location.pathname === "/game/session.js"`)
	tab.KeyUp("KeyW")
	tab.Run("history.back()")
	tab.Wait(`world.state === "connected"`)
	before := browsertest.Eval[struct{ X, Z float64 }](tab, `mine("motion.bodies")`)
	tab.KeyDown("KeyD")
	tab.Wait(fmt.Sprintf(`mine("motion.bodies").x < %v - 1`, before.X))
	tab.KeyUp("KeyD")
	if z := browsertest.Eval[float64](tab, `mine("motion.bodies").z`); z != before.Z || browsertest.Eval[string](tab, "world.user") != user {
		t.Errorf("after Back, %s walked on from %v to %v, or is someone else", user, before.Z, z)
	}
}

// keepStarterCoins buys coins in a page, and comes back to them after closing the tab, and after going public.
func keepStarterCoins(t *testing.T, s *servertest.Server, dir string, buy func(user string)) {
	browser := browsertest.Start(t)
	var user string
	t.Run("first visit", func(t *testing.T) {
		tab := openStarterPage(t, browser, s.URL)
		user = browsertest.Eval[string](tab, "world.user")
		buy(user)
		tab.WaitText("#score", "5")
	})
	expectCoins := func(tab *browsertest.Tab, coins string) {
		tab.WaitText("#score", coins)
		if again := browsertest.Eval[string](tab, "world.user"); again != user {
			t.Errorf("%s came back as %s", user, again)
		}
	}
	open := openStarterPage(t, browser, s.URL)
	expectCoins(open, "5")

	open.Allow("Failed to load resource", "WebSocket connection to")
	file := filepath.Join(dir, "gameserver.yaml")
	private := testkit.ReadFile(t, file)
	s.Term()
	testkit.OK(t, os.WriteFile(file, []byte(newcomer.WithSecret(private, servertest.JWTSecret)), 0o600))
	defer func() { testkit.OK(t, os.WriteFile(file, []byte(private), 0o600)) }()
	s.Restart()
	buy(user)
	expectCoins(open, "10")
	expectCoins(openStarterPage(t, browser, s.URL), "10")
	if newcomer := openStarterPage(t, browser, newcomer.LinkToAnotherPlayer(open)); browsertest.Eval[string](newcomer, "world.user") == user {
		t.Error("the link leads to the same player")
	}
}
