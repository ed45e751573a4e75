package admin_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit/browsertest"
)

func TestConsoleForSupport(t *testing.T) {
	t.Parallel()
	browser := browsertest.Start(t)
	for name, use := range map[string]func(desk){
		"answers a ticket":          desk.answersATicket,
		"keeps users' text as text": desk.keepsUsersTextAsText,
		"erases a user":             desk.erasesAUser,
	} {
		t.Run(name, func(t *testing.T) {
			d := openDeskAs(supportToken, newRig(t, withMarket), browser)
			use(d)
			d.stayedAtHome()
		})
	}
	t.Run("recovers an account", func(t *testing.T) { openDesk(newRig(t, withMarket), browser).recoversAnAccount() })
}

func (d desk) recoversAnAccount() {
	user, newPhone := d.signUp(deviceID), d.signUp(deviceID+"2")
	d.visit("/users?user=" + user)
	d.confirm("#user", "Unlink")
	d.tab.WaitText("#user", "They have no identity")
	d.confirm("#user", "Link", "provider", "device", "subject", deviceID+"3")
	d.tab.WaitText("#user", "secret")
	d.visit("/users?user=" + newPhone)
	d.tab.WaitText("#user h2", newPhone)
	d.tab.Screenshot("console-user-identities")
	d.confirm("#user", "Move", "to", user)
	d.tab.WaitText("#user", "They have no identity")
	if d.signUp(deviceID) == user || d.signUp(deviceID+"2") != user || d.signUp(deviceID+"3") != user {
		d.t.Error("a device leads to the wrong user")
	}
}

func (d desk) answersATicket() {
	user := d.signUp(deviceID)
	player, bob := d.join(user, "main"), d.join("bob", "main")
	d.call(player, "market.work", deal{Gems: 40})
	d.call(bob, "market.trade", deal{To: user, Gems: 5})
	d.buy(user, "sword")
	d.refusedMail("", 1)

	d.want(`document.querySelector("aside nav").textContent === "UsersMailBans" && document.querySelector("#server .danger").disabled`)
	d.tab.Type("[name=provider]", "device")
	d.tab.Type("#user-search", deviceID+"\r")
	d.tab.WaitText("#user", "1 session")
	d.want(`!location.href.includes("` + deviceID + `")`)
	d.tab.WaitText("#user", "arena/main")
	d.tab.WaitText("#profiles", `"gems":45`)
	d.tab.WaitText("#history", "webhook shop")
	d.tab.WaitText("#history a.user", "bob")
	d.tab.WaitText("#mailbox", "the bag is full")
	d.tab.Resize(1280, 1100)
	d.tab.Screenshot("console-user")

	d.press("main", "Mail a command")
	d.want(`[...document.querySelectorAll("dialog [name=command] option")].map((o) => o.value).sort().join() === "shop.enlarge (arena),shop.give (arena)"`)
	d.tab.Run(`{
		const choice = document.querySelector("dialog [name=command]");
		choice.value = "shop.enlarge (arena)";
		choice.dispatchEvent(new Event("change"));
	}`)
	d.tab.Screenshot("console-user-mail")
	d.press("dialog", "Send")
	d.shows("/v1/users/"+user+"/history", "shop.enlarge")
	d.confirm("#mailbox", "Retry")
	d.shows("/v1/users/"+user, `"items":"sword;"`)
	d.press("#user", "Refresh")
	d.tab.WaitText("#history", "mail from admin helpdesk")

	d.press("#user", "Export")
	d.tab.Wait("spy.download")
	d.want(`spy.download.text().then((file) => JSON.parse(file).history.some((e) => e.command === "shop.paid"))`)
	d.confirm("#user", "Kick", "reason", "bye")
	wantEnd(d.t, player, "kicked", "bye")
	d.tab.WaitText("#user", "in no world")
	d.confirm("#user", "End sessions")
	d.tab.WaitText("#user", "0 sessions")
	d.confirm("#user", "Ban", "reason", "spam")
	d.tab.WaitText("#user", "Banned by helpdesk")
	if audit := d.ok("GET /v1/audit?limit=1000", ""); strings.Contains(audit.body, "forbidden") {
		d.t.Errorf("the console asked for what support may not have: %s", audit.body)
	}
}

func (d desk) keepsUsersTextAsText() {
	const markup = `<img src=x onerror=hit=1>`
	const user = markup + "/..?a=b#c"
	d.call(d.join(user, "main"), "market.earn", deal{Note: markup})
	d.mail(markup, "market.earn", `{"note":"`+markup+`"}`)
	d.tab.Type("#user-search", " <img\r")
	d.tab.WaitText("#found", user)
	d.tab.Type("#found tr:last-child a", "\r")
	d.tab.WaitText("#user h2", user)
	d.tab.WaitText("#history", markup)

	d.visit("/users?user=" + url.QueryEscape(markup))
	d.tab.WaitText("#mailbox", markup)
	d.tab.Resize(390, 800)
	d.tab.Screenshot("console-user-phone")
	d.want(`!window.hit && !document.querySelector("main img") && document.documentElement.scrollWidth <= 390`)
	d.confirm("#mailbox", "Withdraw")
	d.tab.WaitText("#mailbox", "No mail waits")
}

func (d desk) erasesAUser() {
	d.call(d.join("annabel", "main"), "market.earn", deal{Gems: 1})
	d.tab.Type("#user-search", "anna\r")
	d.tab.WaitText("#history", "market.earn")
	d.confirm("#user", "Erase", "confirm", "erase")
	d.tab.WaitText("#erasure", "has been erased")
	d.tab.WaitText("#erasure", "earlier backups")
	d.tab.WaitText("#history", "No durable command")
	d.tab.Screenshot("console-user-erased")
}
