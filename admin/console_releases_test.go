//go:build unix

package admin_test

import (
	"fmt"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

func TestConsoleTriesAReleaseAndTakesItBack(t *testing.T) {
	t.Parallel()
	browser := browsertest.Start(t)
	var programs servertest.Programs
	t.Cleanup(programs.Remove)
	s := servertest.New(t, servertest.Options{Program: gameProgram(t), Config: "kinds: {town: {plugins: [{name: bank, command: [./bank]}]}}"})
	s.Deploy("bank", programs.Bank(t, 1))
	s.Restart()
	deposit := func() {
		testkit.OK(t, s.Join("town", "main", "ann").Call(t.Context(), "bank.deposit", map[string]any{"entry": "pay", "coins": 5}, nil))
	}
	runs := func(version string) (program string) {
		t.Helper()
		var list struct {
			Plugins []struct{ Version, Program string }
		}
		if s.Admin("GET", "/v1/plugins", nil, &list); list.Plugins[0].Version != version {
			t.Fatalf("want version %s: %+v", version, list)
		}
		return list.Plugins[0].Program
	}
	deposit()
	s.Admin("DELETE", "/v1/worlds/town/main", nil, nil)
	first := runs("1")

	const row = `[data-key="town bank"]`
	d := desk{&rig{t: t}, browser.Open(t, s.AdminURL, consoleSpy)}
	d.tab.Allow("Failed to load resource: the server responded")
	d.signIn(servertest.AdminToken)
	d.visit("/plugins")
	d.tab.WaitText(row, first)
	d.want(fmt.Sprintf(`!document.querySelector(%q).textContent.includes("Roll back")`, row))

	s.Deploy("bank", programs.Bank(t, 2))
	d.tab.Run(`{
		const {fetch} = window, held = new Promise((go) => (spy.go = go));
		window.fetch = async (path, init) => (init.method === "POST" && (await held), fetch(path, init));
	}`)
	d.press(row, "Try reload")
	d.tab.Wait(`document.querySelector("dialog progress") && document.querySelector("dialog [type=submit]").disabled`)
	d.tab.Screenshot("console-release-waiting")
	d.tab.Run("spy.go()")
	d.tab.WaitText("dialog", "1 profile")
	d.tab.WaitText("dialog tbody", "up to version 2")
	d.tab.Screenshot("console-release-report")
	runs("1")
	d.press("dialog", "Reload")
	d.tab.WaitText("#toasts", "Reloaded bank")
	d.tab.WaitText(row, runs("2"))

	d.press(row, "Roll back")
	d.tab.WaitText("dialog", "back to the program "+first)
	d.tab.WaitText("dialog", "The dry run passed")
	runs("2")
	d.press("dialog", "Roll back")
	d.tab.WaitText("#toasts", "Rolled back bank")
	runs("1")

	// Version 2 has no reverse, so a purse that it has written is in the way.
	d.confirm(row, "Reload")
	deposit()
	d.press(row, "Roll back")
	d.tab.WaitText("dialog", "no way back")
	d.want(`document.querySelector("dialog [type=submit]").disabled`)
	d.tab.Screenshot("console-release-refused")
}
