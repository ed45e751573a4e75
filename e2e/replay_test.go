package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

const recordedWorld = "/v1/worlds/town/a"

type recordedState struct {
	Tick   uint64
	Tables map[string]map[string]any
}

func replayCLI(t *testing.T, s *servertest.Server, args ...string) servertest.Result {
	t.Helper()
	return servertest.Run(t, programs.Game(t), append([]string{"replay", "--config", s.ConfigFile}, args...)...)
}

func expectReplay(t *testing.T, got servertest.Result, code int, want ...string) {
	t.Helper()
	for _, text := range want {
		if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, text) {
			t.Fatalf("replay gave %+v, want exit code %d and %q", got, code, text)
		}
	}
}

func killRecordedChild(t *testing.T, s *servertest.Server, name string) {
	t.Helper()
	pid := func() int {
		var list struct {
			Plugins []struct {
				Name string
				PID  int
			}
		}
		s.Admin("GET", "/v1/plugins", nil, &list)
		for _, p := range list.Plugins {
			if p.Name == name {
				return p.PID
			}
		}
		return 0
	}
	old := pid()
	if old <= 0 {
		t.Fatalf("%s has no process", name)
	}
	process, err := os.FindProcess(old)
	testkit.OK(t, err)
	testkit.OK(t, process.Kill())
	testkit.Eventually(t, name+" is back", func() bool { now := pid(); return now != old && now != 0 })
}

func TestRecordingOfEveryBuiltinSurvivesKills(t *testing.T) {
	bundle, err := filepath.Abs("../builtin/dialogue/testdata/inn.patterc")
	testkit.OK(t, err)
	config := fmt.Sprintf(`kinds:
  town:
    tick_rate: 50
    plugins:
      - {name: motion}
      - {name: objectsim, process: true}
      - {name: visibility, config: {radius: 100}}
      - {name: save, config: {auto: 1s}}
      - {name: dialogue, config: {bundle: %q, client_scenes: ["*"]}}
      - {name: relay}
      - {name: bank, command: [%q], config: {busy: true}}`, bundle, programs.Bank(t, 1))
	dir := t.TempDir()
	s := servertest.Start(t, servertest.Options{Program: programs.Game(t), Config: config, Args: []string{"--record", dir}})

	type object = map[string]any
	play := func(user string) *client.World {
		p := s.Join("town", "a", user)
		testkit.OK(t, p.SetInput(client.Input{Held: []string{"moveForward"}, Heading: new(0.0)}))
		servertest.Call[any](t, p, "objectsim.register", object{})
		servertest.Call[any](t, p, "dialogue.open", object{"flow": "f"})
		servertest.Call[any](t, p, "dialogue.advance", object{"flow": "f"})
		servertest.Call[any](t, p, "relay.chat", object{"text": "<hello>"})
		servertest.Call[any](t, p, "bank.deposit", bank.Order{Entry: user, Coins: 5})
		return p
	}
	play("ann").Leave()
	play("bob")
	s.Admin("PUT", recordedWorld+"/saves/early", nil, nil)
	killRecordedChild(t, s, "objectsim")
	play("ann")
	s.Admin("POST", recordedWorld+"/saves/early/load", nil, nil)
	killRecordedChild(t, s, "bank")
	play("cat")
	s.Admin("POST", "/v1/plugins/bank/reload", nil, nil)
	play("dan")

	// Once the paused world stands still, its state is that of its last tick.
	s.Admin("POST", recordedWorld+"/pause", nil, nil)
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	if len(files) != 1 {
		t.Fatalf("the recordings are %q, %v", files, err)
	}
	var live, replayed recordedState
	sameState := func() bool {
		live, replayed = recordedState{}, recordedState{}
		s.Admin("GET", recordedWorld+"/state", nil, &live)
		got := replayCLI(t, s, "--segment", "3", "--state", fmt.Sprint(live.Tick), files[0])
		return got.Code == 0 && json.Unmarshal([]byte(got.Stdout), &replayed) == nil && reflect.DeepEqual(live, replayed)
	}
	testkit.Eventually(t, "the recording has the world's state", sameState)
	if len(replayed.Tables["motion.bodies"]) != 4 {
		t.Errorf("the bodies are %v", replayed.Tables["motion.bodies"])
	}
	s.Kill()

	testkit.OK(t, os.RemoveAll(filepath.Join(s.Dir, "data")))
	expectReplay(t, replayCLI(t, s, files[0]), 0, "identical", fmt.Sprintf("up to tick %d, in 3 segments", live.Tick), "cut short")
	if _, err := os.Stat(filepath.Join(s.Dir, "data")); err == nil {
		t.Error("the replay made a store")
	}
	data, err := os.ReadFile(files[0])
	testkit.OK(t, err)
	for _, secret := range []string{s.Token("ann")[:20], servertest.JWTSecret, servertest.AdminToken} {
		if strings.Contains(string(data), secret) {
			t.Errorf("the recording holds %q", secret)
		}
	}

	s.SetConfig(strings.Replace(config, "busy: true", "busy: false", 1))
	expectReplay(t, replayCLI(t, s, files[0]), 1, `plugin bank, table bank.clock, key "now"`)
	s.SetConfig(strings.Replace(config, "town:", "towns:", 1))
	expectReplay(t, replayCLI(t, s, files[0]), 1, `kind "town", which the config does not have`)
	expectReplay(t, replayCLI(t, s, s.ConfigFile), 1, "not a gameserver recording")
}

func TestOperatorRecordsARunningWorld(t *testing.T) {
	s := startGame(t, `kinds: {town: {plugins: [{name: motion}, {name: bank, config: {busy: true}}]}}`)
	expectStatus := func(method, path string, want int) string {
		t.Helper()
		got, err := s.TryAdmin(method, recordedWorld+path, nil)
		if err != nil || got.Status != want {
			t.Fatalf("%s %s gave %+v, %v, want %d", method, path, got, err, want)
		}
		return got.Body
	}
	expectStatus("PUT", "/recording", http.StatusNotFound)
	ann := s.Join("town", "a", "ann")
	testkit.OK(t, ann.SetInput(client.Input{Held: []string{"moveForward"}}))
	servertest.Call[any](t, ann, "bank.deposit", bank.Order{Entry: "before", Coins: 5})
	expectStatus("DELETE", "/recording", http.StatusNotFound)

	var first, again, second struct{ ID string }
	s.Admin("PUT", recordedWorld+"/recording", nil, &first)
	s.Admin("PUT", recordedWorld+"/recording", nil, &again)
	servertest.Call[any](t, ann, "bank.deposit", bank.Order{Entry: "during", Coins: 2})
	expectStatus("DELETE", "/recording", http.StatusOK)
	servertest.Call[any](t, ann, "bank.deposit", bank.Order{Entry: "after", Coins: 1})
	s.Admin("PUT", recordedWorld+"/recording", nil, &second)

	type listed struct {
		ID     string
		Active bool
	}
	var list struct{ Recordings []listed }
	s.Admin("GET", recordedWorld+"/recordings", nil, &list)
	if want := []listed{{again.ID, false}, {second.ID, true}}; first != again || !reflect.DeepEqual(list.Recordings, want) {
		t.Fatalf("the list is %v, want %v, starting with %v", list.Recordings, want, first)
	}
	expectStatus("GET", "/recordings/town.a.%2F..%2F..%2Fgameserver.yaml", http.StatusNotFound)
	download := filepath.Join(t.TempDir(), "download")
	testkit.OK(t, os.WriteFile(download, []byte(expectStatus("GET", "/recordings/"+first.ID, http.StatusOK)), 0o600))
	expectReplay(t, replayCLI(t, s, download), 0, "identical", "an operator stopped it")

	s.Term()
	expectReplay(t, replayCLI(t, s, filepath.Join(s.Dir, "recordings", second.ID)), 0, "identical", "the world stopped")
	expectReplay(t, replayCLI(t, s, s.ConfigFile, download), 1, "not a gameserver recording", "an operator stopped it")
	s.Restart()
	if ann = s.Join("town", "a", "ann"); coins(ann) != 8 || len(ledger(ann)) != 3 {
		t.Errorf("ann has %d coins and the ledger is %v", coins(ann), ledger(ann))
	}
}

func TestWorldOutlivesItsRecording(t *testing.T) {
	s := startGame(t, "record: {all: true, dir: tapes, max_bytes: 2000}\nkinds: {town: {tick_rate: 100, plugins: [{name: bank, config: {busy: true}}]}}")
	ann := s.Join("town", "a", "ann")
	s.AwaitLog("finished a recording")
	servertest.Call[any](t, ann, "bank.deposit", bank.Order{Entry: "after", Coins: 1})
	files, err := filepath.Glob(filepath.Join(s.Dir, "tapes", "*"))
	if len(files) != 1 {
		t.Fatalf("the recordings are %q, %v", files, err)
	}
	expectReplay(t, replayCLI(t, s, files[0]), 0, "identical", "size limit of 2000 bytes")
}

func TestADifferenceNamesTheFileThatChanged(t *testing.T) {
	t.Parallel()
	recordings := t.TempDir()
	s := servertest.New(t, servertest.Options{
		Program: programs.Game(t), Args: []string{"--record", recordings}, Config: "kinds: {town: {plugins: [{name: bank, command: [./bank]}]}}",
	})
	s.Deploy("bank", programs.Build(t, "e2e/testgame/pursechild"))
	testkit.OK(t, os.WriteFile(filepath.Join(s.Dir, "table"), []byte("purses world"), 0o600))
	s.Restart()
	servertest.Call[int](t, s.Join("town", "a", "ann"), "bank.earn", nil)
	s.Term()
	testkit.OK(t, os.WriteFile(filepath.Join(s.Dir, "table"), []byte("wallets world"), 0o600))
	files, _ := filepath.Glob(filepath.Join(recordings, "*.gsrec"))
	expectReplay(t, replayCLI(t, s, files...), 1, fmt.Sprintf(`plugin bank had read "table" with the SHA-256 %x`, sha256.Sum256([]byte("purses world"))))
}
