package admin_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
)

func openDesk(r *rig, browser *browsertest.Browser) desk {
	r.t.Helper()
	return openDeskAs(writeToken, r, browser)
}

func openDeskAs(token string, r *rig, browser *browsertest.Browser) desk {
	r.t.Helper()
	d := desk{r, browser.Open(r.t, r.AdminURL(), consoleSpy)}
	d.tab.Allow("Failed to load resource: the server responded")
	d.signIn(token)
	return d
}

func TestConsoleTellsTheTruth(t *testing.T) {
	t.Parallel()
	browser := browsertest.Start(t)
	t.Run("of bans and profiles", func(t *testing.T) { openDesk(newRig(t, withAnnex), browser).bansAndLooksUp() })
	t.Run("on a phone", func(t *testing.T) {
		openDesk(newRig(t, withShop, func(c *gameserver.Config) { c.Record.Dir = t.TempDir() }), browser).worksByTouch()
	})
	t.Run("of a damaged or deleted slot", func(t *testing.T) {
		r := newRig(t)
		r.add("2")
		r.ok("PUT "+saves+"/default", "")
		r.add("1")
		r.damage(1)
		d := openDesk(r, browser)
		d.visit("/worlds/arena/main/saves")
		d.tab.WaitText("[data-key=default]", "bank.vault")
		d.tab.Screenshot("console-damaged")
		d.confirm(`[data-key="default.previous"]`, "Load")
		d.vaultHolds("2")

		d.tab.WaitText("h1", "running")
		d.tab.Wait(`!document.querySelector("main .notice")`)
		d.asks("[data-key=default]", "Load", "before-load-N")
		d.asks("main", "Stop", "It is saved")
		d.asks("[data-key=default]", "Delete", "The world is running on this slot")
		d.confirm("[data-key=default]", "Delete")
		d.asks("main", "Stop", "Its state will be lost: its active slot was deleted")
	})
	t.Run("of a store that fails and recovers", func(t *testing.T) {
		redis := redistest.Start(t)
		d := openDesk(newRig(t, func(c *gameserver.Config) {
			c.Store = gameserver.StoreConfig{Redis: redis.URL(), DurableTimeout: time.Second}
		}), browser)
		d.add("1")
		d.ok("PUT "+saves+"/default", "")
		redis.Do("CONFIG", "SET", "maxmemory", "1")
		d.add("1")
		d.visit("/worlds/arena/main/saves")
		d.press("[data-key=default]", "Export")
		d.tab.WaitText("#toasts", "lacks the latest changes")
		d.tab.WaitText("h1", "not saving")
		redis.Do("CONFIG", "SET", "maxmemory", "0")
		d.tab.WaitText("h1", "running")
	})
}

// asks presses a button, wants a text in its dialog, and cancels.
func (d desk) asks(scope, label, text string) {
	d.t.Helper()
	d.press(scope, label)
	d.tab.WaitText("dialog", text)
	d.press("dialog", "Cancel")
	d.tab.Wait(`!document.querySelector("dialog")`)
}

func (d desk) bansAndLooksUp() {
	ann := d.join("ann", "main")
	d.ok("POST "+mainWorld+"/commands/bank.add?user=ann", `{"coins":4}`)
	d.visit("/profiles?user=ann")
	d.tab.WaitText("#profile", `{"coins":4}`)
	d.ok("POST "+mainWorld+"/commands/bank.add?user=ann", `{"coins":1}`)
	d.press("main", "Look up")
	d.tab.WaitText("#profile", `{"coins":5}`)

	d.visit("/bans")
	d.confirm("main", "Ban a user", "user", "ann ")
	wantEnd(d.t, ann, "banned", "")
	d.ok("PUT /v1/bans/ann", `{"reason":"cheating"}`)
	d.press("main", "Ban a user")
	d.tab.Type("dialog [name=user]", "ann\r")
	d.tab.WaitText("dialog", "ops banned them for ever (cheating)")
	d.press("dialog:last-of-type", "Cancel")
	if ban := d.ok("GET /v1/bans/ann", "").body; strings.Contains(ban, "expires") {
		d.t.Errorf("the ban became %s", ban)
	}
	d.tab.Type("main a.user", "\r")
	d.tab.WaitText("#profiles", `{"coins":5}`) // though the first group is annex

	d.press("#server", "Sign out")
	d.tab.Wait(`document.querySelector("[name=token]").value = "“` + writeToken + `”"`)
	d.press("main", "Sign in")
	d.tab.WaitText("[role=alert]", "It has the character “")
}

// tap touches a button, after checking that the page needs no scrolling sideways to reach it.
func (d desk) tap(scope, label string) {
	d.t.Helper()
	d.tab.Wait(fmt.Sprintf(`window.target = [...document.querySelector(%q).querySelectorAll("button")].find((b) => b.textContent === %q)`, scope, label))
	d.want(`document.documentElement.scrollWidth <= 390 && target.getBoundingClientRect().right <= 390`)
	d.tab.Run(`target.scrollIntoView({block: "center"})`)
	d.tab.Screenshot("console-phone-" + label + strings.Trim(scope, "#"))
	at := browsertest.Eval[struct{ X, Y float64 }](d.tab, `(target.scrollIntoView({block: "center"}), ((r) => ({x: r.x + r.width / 2, y: r.y + r.height / 2}))(target.getBoundingClientRect()))`)
	d.tab.Do(chromedp.TapXY(at.X, at.Y))
}

func (d desk) worksByTouch() {
	const user = "auth0|5f7c8ec7c33c6c004bbafe82-and-more"
	d.join(user, "main")
	d.buy(user, "sword")
	d.strand("cy", "30")
	d.visit("/mail")
	d.tab.WaitText("#refused", "the bag is full")
	d.tab.WaitText("#transfers", `{"coins":30}`)
	d.visit("/worlds/arena/main")
	d.tab.WaitText("#players", user)
	d.want(`((cell) => cell.scrollWidth <= cell.clientWidth)(document.querySelector("#players td"))`)

	d.tab.Do(chromedp.EmulateViewport(390, 720, chromedp.EmulateMobile, chromedp.EmulateTouch))
	d.tap("#players", "Kick")
	d.tap("dialog", "Cancel")
	d.ok("POST "+mainWorld+"/commands/shop.widen?user="+user, "")
	d.visit("/mail")
	d.tap("#refused", "Retry")
	d.tap("dialog", "Retry")
	d.shows(mainWorld+"/state", `"items":"sword;"`)

	d.visit("/worlds/arena/main/recordings")
	d.tab.WaitText("h1", "running") // after which nothing moves under the finger
	d.tab.WaitText("main", "no recordings")
	d.tap(".card", "Record")
	d.tap("tbody", "End")
	d.tab.WaitText("tbody", "Delete")
	d.press("tbody", "Download")
	d.tab.Wait("spy.download.size > 0")
	d.confirm("tbody", "Delete")
	d.tab.WaitText("main", "no recordings")
}
