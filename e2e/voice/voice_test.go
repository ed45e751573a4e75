package voice

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/cmplx"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/internal/testkit/voicetest"
	"github.com/gameserver/gameserver/internal/voice/clip"
)

// useTone makes the page's microphone a tone, whose pitch is window.tone.
const useTone = `window.microphone = async () => {
	const context = new AudioContext(), oscillator = new OscillatorNode(context, { frequency: 400 });
	const { stream } = oscillator.connect(new GainNode(context, { gain: 0.3 })).connect(new MediaStreamAudioDestinationNode(context));
	oscillator.start();
	window.tone = oscillator.frequency;
	return stream;
}`

func TestOnlyNearPlayersAreHeard(t *testing.T) {
	s, server := openStage(t, voicetest.Utter(t, "the quick brown fox jumps over the lazy dog")), startServer(t, withVoice(t))
	s.connect("ann", server)
	s.connect("bob", server)
	s.enter("cy", server, "http")
	s.Wait(`cy.voice.state === "connected"`)
	if asked := browsertest.Eval[int](s.Tab, "asked"); asked != 0 {
		t.Errorf("the microphone was asked for %d times", asked)
	}
	s.Run(`cy.world.command("relay.pose", {x: 50, y: 0, z: 0})`)
	s.Run(`ann.world.command("relay.pose", {x: 3, y: 0, z: 0})`)
	awaitTicks := func() { s.Run(`(async () => { for (let i = 0; i < 8; i++) await bob.world.command("lab.move") })()`) }
	awaitTicks()

	t.Log("a push to talk is heard on the correct side, and only nearby")
	s.Run(`ann.voice.openMicrophone({pushToTalk: "KeyV"})`)
	if awaitTicks(); s.packets("bob") > 0 {
		t.Error("ann was heard before she pushed to talk")
	}
	s.KeyDown("KeyV")
	s.awaitSide("bob", 1)
	s.Wait(`bob.world.table("voice.speaking").rows.has("ann")`)
	s.Run(`ann.world.command("relay.pose", {x: -3, y: 0, z: 0})`)
	s.awaitSide("bob", 0)
	if far := s.packets("cy"); far > 0 {
		t.Errorf("cy is far away, and got %d packets", far)
	}

	t.Log("a player's mute stops the packets")
	s.Run(`cy.world.command("voice.mute", {user: "ann"})`)
	s.Run(`cy.world.command("relay.pose", {x: 0, y: 0, z: 0})`)
	awaitTicks()
	if s.awaitPackets("bob", 10); s.packets("cy") > 0 {
		t.Error("cy has muted ann, and got her packets")
	}

	t.Log("so does an operator's, which outlasts the server")
	server.Admin("PUT", "/v1/voice/mutes/ann", nil, nil)
	s.Wait(`ann.voice.problem?.code === "muted"`)
	s.Allow("Failed to load resource", "WebSocket connection to")
	s.Run(`cy.world.close()`)
	server.Kill()
	s.Wait(`ann.voice.state === "connecting" && bob.voice.state === "connecting"`)
	server.Restart()
	s.Wait(`ann.voice.problem?.code === "muted" && bob.voice.state === "connected"`)
	if awaitTicks(); s.packets("bob") > 0 {
		t.Error("an operator has muted ann, and bob got her packets")
	}
	server.Admin("DELETE", "/v1/voice/mutes/ann", nil, nil)
	s.awaitPackets("bob", 10)

	t.Log("a clip plays from its place, moves, and ends")
	s.KeyUp("KeyV")
	s.Wait(`bob.world.table("voice.speaking").rows.size === 0`)
	s.Run(`ann.world.command("lab.play", {Clip: "bell", Loop: true, At: {x: 4, y: 0, z: 0}})`)
	s.awaitSide("ann", 1)
	s.Run(`ann.world.command("lab.move", {x: -4, y: 0, z: 0})`)
	s.awaitSide("ann", 0)
	s.Run(`ann.world.command("lab.play", {Clip: "bell"})`)
	s.Wait(`ann.told.join() === "finished"`)

	t.Log("a sound and its caption reach only those in its range")
	s.Run(`ann.world.command("relay.pose", {x: -3, y: 0, z: 0})`)
	s.Run(`ann.world.command("lab.play", {Text: "hear ye", Loop: true, At: {x: -6, y: 0, z: 0}, Range: 5})`)
	s.awaitPackets("ann", 25)
	const reads = `bob.world.table("lab.sounds").rows.has("ann")`
	before := s.packets("bob")
	if s.awaitPackets("ann", 10); s.packets("bob") > before || browsertest.Eval[bool](s.Tab, reads) {
		t.Error("bob is out of range, and got its packets or its row")
	}
	s.Run(`bob.world.command("relay.pose", {x: -2, y: 0, z: 0})`)
	s.Wait(reads)
	s.awaitPackets("bob", 5)
	s.Run(`bob.world.command("relay.pose", {x: 0, y: 0, z: 0})`)
	s.Wait("!" + reads)
}

func TestAStockBrowserHearsAfterAGestureAndSendsLongPackets(t *testing.T) {
	t.Parallel()
	flags := browsertest.StockVoice()
	addresses, err := net.InterfaceAddrs()
	testkit.OK(t, err)
	if !slices.ContainsFunc(addresses, func(a net.Addr) bool { ip, ok := a.(*net.IPNet); return ok && ip.IP.To4().IsGlobalUnicast() }) {
		t.Log("this machine has no network, without which Chromium must be told to use loopback")
		flags = append(flags, browsertest.LoopbackWebRTC())
	}
	s, server := openStageIn(t, browsertest.StartWhole(t, flags...)), startServer(t, withVoice(t))
	s.connect("ann", server)
	s.Run(`ann.voice.onChange(() => (window.shown = ann.voice.problem?.code ?? "none"))`)
	s.Run(`ann.world.command("lab.play", {Clip: "bell", Loop: true})`)
	s.awaitPackets("ann", 10)
	s.Wait(`ann.voice.problem?.code === "needs_gesture" && ann.peaks[0] === 0`)
	s.KeyDown("KeyA")
	s.Wait(`shown === "none" && ann.peaks[0] > 0.02`)

	bob := joinBot(t, server, "bob")
	s.Run(`ann.world.command("lab.play", {Clip: "bell", To: ["ann"]})`)
	bob.connectVoice()
	s.Run(useTone)
	s.Run("ann.voice.openMicrophone()")
	testkit.Eventually(t, "bob hears ann", func() bool { return len(bob.Packets()) >= 10 })
	for _, packet := range bob.Packets() {
		if length := clip.Duration(packet.Payload); length != 60*time.Millisecond {
			t.Fatalf("the browser sent a packet of %v", length)
		}
	}
}

func TestAPhraseComesBackRecognisedAndSpoken(t *testing.T) {
	s, server := openStage(t, voicetest.Utter(t, "open the door")), startServer(t, withVoice(t))
	s.connect("ann", server)
	s.Run(`ann.world.table("lab.sounds").onAdd(({ text }) => (window.first ??= { text, peak: Math.max(...ann.peaks) }))`)
	s.Run(`ann.world.command("lab.listen", ["close the window", "open the door", "light the lamp"])`)
	s.Wait("ann.voice.listening")
	s.Run("ann.voice.openMicrophone()")
	s.Wait(`ann.world.table("lab.sounds").rows.get("ann")?.text === "you said open the door"`)
	s.Wait(`first.peak < 0.001 && ann.peaks[0] > 0.02 && ann.told.join().startsWith("started,ended")`)

	t.Log("talking over a sound stops it")
	s.Run(`ann.world.command("lab.go", "other").catch(() => {})`)
	s.Wait(`ann.world.name === "other" && ann.voice.state === "connected" && !ann.voice.listening`)
	s.Run(`ann.world.command("lab.play", {Text: "this goes on and on", Loop: true, Interruptible: true})`)
	s.Wait(`ann.told.includes("interrupted")`)
}

func TestARecordingHoldsOnlyWhatItMay(t *testing.T) {
	decoder := testkit.Need(t, "opus-tools", "opusdec")
	s, server := openStage(t, ""), startServer(t, withVoice(t))
	s.connect("ann", server)
	s.connect("bob", server)
	s.Run(useTone)
	s.Run(`ann.world.command("lab.record").then(() => ann.voice.openMicrophone())`)
	// Once bob hears a tone, the earlier ones have passed the server. That of 700 Hz spans the moments at which recording begins.
	sing := func(hertz int) {
		s.Run(fmt.Sprintf("tone.value = %d", hertz))
		s.Wait(fmt.Sprintf("Math.abs(bob.pitch() - %d) < 20", hertz))
	}
	singOnRecord := func(hertz int) {
		sing(hertz)
		time.Sleep(300 * time.Millisecond) // A recording leaves that much out, by the server's clock.
		s.awaitPackets("bob", 5)
	}
	sing(400)
	sing(700)
	s.Run("ann.voice.consent(true)")
	s.Wait("ann.voice.recording")
	singOnRecord(1000)
	s.Run(`ann.world.command("lab.pause")`)
	sing(1300)
	sing(700)
	s.Run(`ann.world.command("lab.record")`)
	singOnRecord(1600)
	if browsertest.Eval[bool](s.Tab, "(ann.voice.consent(false), stream.getAudioTracks()[0].enabled)") {
		t.Error("the microphone is live before the server has the withdrawal")
	}
	s.Wait("!ann.voice.recording")
	sing(1900)

	var list struct {
		Recordings []struct {
			ID     string
			Active bool
		}
	}
	testkit.Eventually(t, "there is one complete recording", func() bool {
		list.Recordings = nil
		server.Admin("GET", "/v1/voice/recordings?user=ann", nil, &list)
		return len(list.Recordings) == 1 && !list.Recordings[0].Active
	})
	file, err := server.TryAdmin("GET", "/v1/users/ann/voice/recordings/"+list.Recordings[0].ID, nil)
	testkit.OK(t, err)
	decode := exec.CommandContext(t.Context(), decoder, "--quiet", "--rate", "16000", "-", "-")
	decode.Stdin = strings.NewReader(file.Body)
	sound, err := decode.Output()
	testkit.OK(t, err)
	for hertz, want := range map[float64]bool{400: false, 1000: true, 1300: false, 1600: true, 1900: false} {
		if level := loudest(sound, hertz); level > 0.1 != want {
			t.Errorf("the recording has %v Hz at up to %.3f", hertz, level)
		}
	}

	t.Log("erasing the user deletes it")
	server.Admin("PUT", "/v1/voice/mutes/ann", nil, nil)
	testkit.Eventually(t, "ann is erased", func() bool {
		response, err := server.TryAdmin("DELETE", "/v1/users/ann", nil)
		return err == nil && response.Status == 204
	})
	var mutes struct{ Mutes []any }
	server.Admin("GET", "/v1/voice/mutes", nil, &mutes)
	if left, err := os.ReadDir(filepath.Join(server.Dir, "voice-recordings")); err != nil || len(left) != 1 || left[0].Name() != "folder.json" || len(mutes.Mutes) > 0 {
		t.Errorf("%v and %v are left: %v", left, mutes, err)
	}
}

// loudest is the greatest amplitude of a frequency in any 20 ms of 16-bit sound at 16 kHz.
func loudest(sound []byte, hertz float64) (level float64) {
	const window = 320
	for ; len(sound) >= 2*window; sound = sound[2*window:] {
		var sum complex128
		for i := range window {
			sample := float64(int16(binary.LittleEndian.Uint16(sound[2*i:]))) / math.MaxInt16
			sum += cmplx.Rect(sample, 2*math.Pi*hertz*float64(i)/16_000)
		}
		level = max(level, 2*cmplx.Abs(sum)/window)
	}
	return level
}

func TestVoiceFollowsARelayAndAFailover(t *testing.T) {
	s := openStage(t, "")
	config := withVoice(t) + fmt.Sprintf("store: {redis: '%s'}\ncluster: {lease: 2s}\n", redistest.Start(t, "appendfsync everysec").URL())
	owner := startServer(t, config)
	owner.Join("hall", "main", "first")
	relay := startServer(t, config)
	s.connect("ann", relay)
	s.connect("bob", relay)
	s.Run(useTone)
	s.Run("ann.voice.openMicrophone()")
	s.awaitPackets("bob", 10)
	if metric(t, owner, "gameserver_voice_connections") != 2 {
		t.Error("the voices do not end at the world's owner")
	}
	owner.Kill()
	testkit.Eventually(t, "the voices end at the new owner", func() bool { return metric(t, relay, "gameserver_voice_connections") == 2 })
	s.Wait(`bob.voice.state === "connected"`)
	s.awaitPackets("bob", 10)
}

func TestTheGamePlaysOnWithoutSound(t *testing.T) {
	// Players are sent to a port that takes their packets and never answers.
	hole, err := net.ListenPacket("udp", "127.0.0.1:0")
	testkit.OK(t, err)
	defer hole.Close()
	s := openStage(t, "")
	s.Run(`const wait = setTimeout; window.setTimeout = (then, ms) => wait(then, ms === 10_000 && then.name === "unreachable" ? 1000 : ms)`)
	s.enter("ann", startServer(t, kinds+fmt.Sprintf("webrtc: {listen: '127.0.0.1:0', advertise: '%s'}", hole.LocalAddr())), "auto")
	s.Wait(`ann.voice.problem?.code === "unreachable" && ann.voice.problem.message.includes("UDP")`)

	silent := startServer(t, kinds)
	s.enter("bob", silent, "auto")
	s.Wait(`bob.voice.problem?.code === "no_voice"`)
	s.Run(`bob.world.command("lab.play", {Text: "hello"})`)
	s.Wait(`bob.told.join() === "failed"`)
	if strings.Contains(silent.Log(), "listening for voice") {
		t.Error("a server with no webrtc listens for voice")
	}
	silent.AwaitLog("the plugin voice uses voice, and the config has no webrtc")

	s.Run(`window.setTimeout = wait; window.microphone = () => Promise.reject(new DOMException("denied", "NotAllowedError"))`)
	s.connect("cy", startServer(t, withVoice(t)))
	s.Run("cy.voice.openMicrophone()")
	s.Wait(`cy.voice.problem?.code === "microphone_refused"`)
	s.Run(`cy.world.command("lab.play", {Clip: "bell"})`)
	s.awaitPackets("cy", 10)
	s.Run(`Promise.all([ann, bob, cy].map(({ world }) => world.command("relay.chat", {text: "still here"})))`)
}

func TestCheckNamesWhatIsWrong(t *testing.T) {
	for config, want := range map[string]string{
		"webrtc: {listen: ':7402'}":                          "webrtc.advertise",
		"webrtc: {}\nlisten: ':7400'":                        "voice only from this one",
		"webrtc: {advertise: example.com}":                   "must be the IP address",
		"webrtc: {clips: {a: gameserver.yaml}}":              "not Ogg Opus",
		"webrtc: {clips: {a: 'https://example.com/a.opus'}}": "webrtc.clips.a",
		"webrtc: {speech: {recognize: [./absent]}}":          "./absent, which is not installed",
		"webrtc: {recording: {dir: web/a}}\nweb: web":        "anyone could download the recordings",
		"webrtc: {}\nlimits: {frame_bytes: 4096}":            "for a browser's offer to fit",
	} {
		s := servertest.New(t, servertest.Options{Config: "kinds: {a: {}}\n" + config})
		if got := servertest.Run(t, programs.Build(t, "e2e/voice/game"), "check", "--config", s.ConfigFile); !strings.Contains(got.Stderr, want) {
			t.Errorf("%s gave %q, want %q", config, got.Stderr, want)
		}
	}
}
