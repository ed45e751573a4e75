package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
)

// signInPage makes a client when asked, and counts its sign-ins by device.
const signInPage = `<!doctype html><link rel="icon" href="data:,"><script type="module">
	import { Client } from "/v1/client/index.js";
	const send = fetch;
	window.byDevice = 0;
	window.fetch = (url, init) => (byDevice += String(url).endsWith("/auth/device"), send(url, init));
	window.client = new Client("/");
	const starts = new BroadcastChannel("start");
	starts.onmessage = async () => {
		const users = new Set();
		for (let i = 0; i < 8; i++) users.add(await client.signIn());
		window.users = [...users];
	};
</script>`

func TestSignInAcrossTabs(t *testing.T) {
	browser, web := browsertest.Start(t), t.TempDir()
	testkit.OK(t, os.WriteFile(filepath.Join(web, "index.html"), []byte(signInPage), 0o600))
	server := startGame(t, fmt.Sprintf("web: %q\n%s", web, jsClientConfig))
	open := func(scripts ...string) *browsertest.Tab {
		tab := browser.Open(t, server.URL, scripts...)
		tab.Wait("client")
		return tab
	}

	t.Log("tabs that start and renew together make one user, and end no sign-in of each other's")
	tabs := []*browsertest.Tab{open(), open(), open()}
	tabs[0].Run(`new BroadcastChannel("start").postMessage("")`)
	users, byDevice := map[string]bool{}, 0
	for _, tab := range tabs {
		tab.Wait("users")
		users[browsertest.Eval[string](tab, "users.join()")] = true
		byDevice += browsertest.Eval[int](tab, "byDevice")
	}
	if len(users) != 1 || byDevice != 1 {
		t.Errorf("%d sign-ins by device made the users %v", byDevice, users)
	}

	t.Log("a logout closes another tab's world")
	tabs[1].Run(`client.join("arena", "main").then((world) => void world.onState((state, error) => window.ending = state + " " + error?.code))`)
	tabs[0].Run("client.logOut()")
	tabs[1].Wait(`ending === "closed signed_out"`)

	for name, script := range map[string]string{
		"blocked": `Object.defineProperty(window, "localStorage", { get() { throw new DOMException("denied", "SecurityError") } })`,
		"full":    `localStorage.clear(); for (let n = 1 << 22, i = 0; n; ) try { localStorage[i++] = "x".repeat(n) } catch { n >>= 1 }`,
	} {
		const play = `client.signIn().then(async (user) => user === await client.signIn() && user === (await client.join("arena", "main")).user)`
		if !browsertest.Eval[bool](open(script), play) {
			t.Errorf("with a %s storage, the player changed", name)
		}
	}
}
