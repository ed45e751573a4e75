package starters

import (
	"path/filepath"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/internal/testkit/voicetest"
)

func usesVoice(template string) bool {
	return template == "voice" || template == "recording-consent" || template == "spatial"
}

// countPackets keeps the number of packets that the page's voice has received in window.packets.
const countPackets = `import("./main.js").then(({ voice }) => void setInterval(async () => {
	window.packets = [...((await voice.stats())?.values() ?? [])].reduce((sum, s) => sum + (s.type === "inbound-rtp" ? s.packetsReceived : 0), 0);
}, 100))`

func playVoiceStarter(t *testing.T, template, dir string, s *servertest.Server) {
	tab := openStarterPage(t, browsertest.StartWhole(t, browsertest.FakeMicrophone(voicetest.Utter(t, "time"))...), s.URL)
	tab.Phone(390, 720)
	tab.WaitText("#voice", "connected")
	tab.Run(countPackets)
	switch template {
	case "voice":
		tab.Type("#text", "<b>hi</b>\r")
		tab.WaitText("#log", "You said <b>hi</b>")
		tab.Wait(`document.querySelector("#text").value === ""`)
		tab.Type("#text", "menu\r")
		tab.WaitText("#log", "Say players")
		tab.Wait("packets > 10") // Once the microphone is open, it may talk over every reply.
		tab.Tap("#microphone")
		tab.WaitText("#log", "speech ended")
		tab.WaitText("#log", "in Greenwich")
	case "recording-consent":
		tab.WaitText("#log", "May we record")
		tab.Tap("#microphone")
		tab.Tap("#consent")
		tab.WaitText("#voice", "being recorded")
		testkit.Eventually(t, "there is a recording", func() bool {
			files, _ := filepath.Glob(filepath.Join(dir, "voice-recordings", "*", "*.opus"))
			return len(files) == 1
		})
		tab.Tap("#details")
		tab.WaitText("#log", "Nothing is being recorded")
		tab.Wait(`!document.querySelector("#voice").textContent.includes("being recorded")`)
	case "spatial":
		touchStarter(tab, 0.75, 0.5)
		tab.Lift()
		tab.Wait(`mine("relay.poses").x > 9`)
		tab.Tap("#orbit")
		tab.Tap("[data-clip=bell]")
		tab.Wait(`world.table("my-game.sounds").rows.size === 2`)
		tab.Wait(`world.table("my-game.sounds").rows.size === 1`)
	}
	tab.Wait("packets > 10")
	tab.Screenshot("starter-" + template)
	if !browsertest.Eval[bool](tab, "document.documentElement.scrollWidth <= 390") {
		t.Error("the page does not fit the screen")
	}
}
