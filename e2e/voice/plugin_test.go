package voice

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/internal/testkit/voicetest"
)

func TestAPluginInJavaScriptListensAndSpeaksAndReplays(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("../..")
	testkit.OK(t, err)
	s := startServer(t, fmt.Sprintf(`
record: {all: true}
webrtc:
  listen: 127.0.0.1:0
  speech: {recognize: [echo, hello], speak: [cat, %q]}
kinds: {hall: {step_deadline: 1s, plugins: [{name: lab, freeze_timeout: 1m, command: [%q, %q]}]}}`,
		root+"/internal/cli/starter/templates/spatial/clips/horn.opus", testkit.Need(t, "Node.js 20 or later", "node"), root+"/plugins/js/test/voice_lab.js"))
	ann, bob := joinBot(t, s, "ann"), joinBot(t, s, "bob")
	ann.send(`{"t":"voice","data":{"consent":true}}`)
	ann.connectVoice()
	bob.connectVoice()
	testkit.Eventually(t, "bob hears ann", func() bool {
		ann.Speak(voicetest.Marked("words"), true)
		time.Sleep(15 * time.Millisecond)
		return bob.Heard("words") > 10
	})
	testkit.Eventually(t, "ann is answered", func() bool { return ann.Status().Slots[8] == voicetest.Source{Table: "lab.sounds", Key: "ann"} })
	if ann.Status().Recording {
		t.Error("ann is recorded, though the config does not enable that")
	}
	bob.send(`{"t":"command","id":1,"name":"lab.stand","input":6}`)
	ann.send(`{"t":"command","id":1,"name":"lab.stand","input":5}`)
	ann.send(`{"t":"command","id":2,"name":"lab.cry"}`)
	cry := voicetest.Source{Table: "lab.sounds", Key: "cry"}
	testkit.Eventually(t, "ann hears the cry", func() bool { return slices.Contains(ann.Status().Slots, cry) })
	if slices.Contains(bob.Status().Slots, cry) {
		t.Error("bob is sent a sound from beyond its range")
	}
	bob.send(`{"t":"command","id":2,"name":"lab.stand","input":4}`)
	testkit.Eventually(t, "bob hears the cry", func() bool { return slices.Contains(bob.Status().Slots, cry) })
	s.Term()

	files, err := filepath.Glob(filepath.Join(s.Dir, "recordings", "*.gsrec"))
	testkit.OK(t, err)
	args := append([]string{"replay", "--config", s.ConfigFile}, files...)
	if replay := servertest.Run(t, programs.Build(t, "e2e/voice/game"), args...); replay.Code != 0 || len(files) != 1 || strings.Contains(s.Log(), "level=ERROR") {
		t.Errorf("the replay of %v gave %+v, or the server logged an error", files, replay)
	}
}
