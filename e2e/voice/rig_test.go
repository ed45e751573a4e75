// Package voice tests voice in Chromium, against server processes.
package voice

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/js"
)

var programs servertest.Programs

func TestMain(m *testing.M) {
	defer programs.Remove()
	m.Run()
}

const kinds = `
origins: ["*"]
kinds:
  hall:
    step_deadline: 1s
    reconnect_grace: 1m
    plugins:
      - {name: relay}
      - {name: voice, config: {hear: distance, range: 10}}
      - {name: lab, process: true, freeze_timeout: 1m}
`

func withVoice(t testing.TB) string {
	bell, err := filepath.Abs("../../internal/cli/starter/templates/spatial/clips/bell.opus")
	testkit.OK(t, err)
	return kinds + fmt.Sprintf(`
webrtc:
  listen: 127.0.0.1:0
  clips: {bell: %q}
  recording: {enabled: true}
  speech:
    speak: [flite, -voice, rms, -o, "{output}"]
    recognize: [pocketsphinx_continuous, -infile, /dev/stdin]
    with_phrases: [-jsgf, "{grammar}"]
`, bell)
}

func startServer(t testing.TB, config string) *servertest.Server {
	return servertest.Start(t, servertest.Options{Program: programs.Build(t, "e2e/voice/game"), Config: config})
}

// page has enter, which adds a player. The peaks are the loudest that each ear has had since they were last reset.
const page = `<!doctype html><link rel="icon" href="data:,"><script type="module">
	import { Client, Voice } from "/client/index.js";
	const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
	window.asked = 0;
	navigator.mediaDevices.getUserMedia = async (constraints) => (asked++, (window.stream = await (window.microphone ?? open)(constraints)));
	window.enter = async (name, server, token, transport) => {
		const world = await new Client(server, { token, transport }).join("hall", "main");
		const voice = new Voice(world);
		const player = (window[name] = { world, voice, told: [], peaks: [0, 0], packets: 0 });
		world.onEvent("lab.told", (what) => player.told.push(what));
		const { context } = voice.output, splitter = voice.output.connect(new GainNode(context, { channelCountMode: "explicit" })).connect(new ChannelSplitterNode(context));
		const ears = [0, 1].map((i) => splitter.connect(new AnalyserNode(context, { fftSize: 8192 }), i));
		const samples = new Float32Array(8192);
		player.pitch = () => {
			const levels = new Float32Array(4096);
			ears[0].smoothingTimeConstant = 0;
			ears[0].getFloatFrequencyData(levels);
			return (levels.indexOf(Math.max(...levels)) * context.sampleRate) / 8192;
		};
		player.count = async () => [...((await voice.stats())?.values() ?? [])].reduce((sum, s) => sum + (s.type === "inbound-rtp" ? s.packetsReceived : 0), 0);
		setInterval(() => ears.forEach((ear, i) => {
			ear.getFloatTimeDomainData(samples);
			player.peaks[i] = samples.reduce((peak, sample) => Math.max(peak, sample), player.peaks[i]);
		}), 100);
	};
</script>`

type stage struct {
	*browsertest.Tab
	t *testing.T
}

func openStage(t *testing.T, wav string) stage {
	t.Parallel()
	return openStageIn(t, browsertest.StartWhole(t, browsertest.FakeMicrophone(wav)...))
}

func openStageIn(t *testing.T, browser *browsertest.Browser) stage {
	pages := http.NewServeMux()
	pages.Handle("/client/", http.StripPrefix("/client/", http.FileServerFS(js.Files())))
	pages.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
	site := httptest.NewServer(pages)
	t.Cleanup(site.Close)
	tab := browser.Open(t, site.URL)
	tab.Allow("ERR_CONNECTION_") // Servers are killed, at the latest when the test ends.
	tab.Wait("window.enter")
	return stage{tab, t}
}

// enter makes a player, who is then a variable of the page.
func (s stage) enter(user string, server *servertest.Server, transport string) {
	s.t.Helper()
	s.Run(fmt.Sprintf("enter(%q, %q, %q, %q)", user, server.URL, server.Token(user), transport))
}

func (s stage) connect(user string, server *servertest.Server) {
	s.t.Helper()
	s.enter(user, server, "auto")
	s.Wait(user + `.voice.state === "connected"`)
}

// packets counts those of the player's present connection.
func (s stage) packets(user string) int { return browsertest.Eval[int](s.Tab, user+".count()") }

// awaitPackets waits for a player to get some more.
func (s stage) awaitPackets(user string, more int) {
	s.t.Helper()
	s.Wait(fmt.Sprintf("(%s.count().then((n) => (%[1]s.packets = n)), %[1]s.packets >= %d)", user, s.resetPackets(user)+more))
}

func (s stage) resetPackets(user string) int {
	return browsertest.Eval[int](s.Tab, fmt.Sprintf("%s.count().then((n) => (%[1]s.packets = n))", user))
}

// awaitSide waits until a player hears something at least twice as loud in one ear, where 0 is the left.
func (s stage) awaitSide(user string, ear int) {
	s.t.Helper()
	s.Wait(fmt.Sprintf("((p) => p[%d] > 0.02 && p[%[1]d] > 2 * p[%d])(%s.peaks.splice(0, 2, 0, 0))", ear, 1-ear, user))
}
