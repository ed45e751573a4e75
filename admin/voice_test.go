package admin_test

import (
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/voice/tapes"
)

// withVoice gives the server an earlier recording of each user.
func withVoice(t *testing.T, users ...string) func(*gameserver.Config) {
	dir := t.TempDir()
	store, err := tapes.Open(dir, tapes.Limits{FileBytes: 1 << 20, UserBytes: 1 << 20, TotalBytes: 1 << 20, Age: time.Hour}, slog.Default())
	testkit.OK(t, err)
	for _, user := range users {
		tape := store.Begin(user, "arena", "main")
		tape.Write([]byte("xwords of " + user))
		tape.Close()
		store.Wait()
	}
	return func(c *gameserver.Config) {
		c.WebRTC = &gameserver.WebRTCConfig{Listen: "127.0.0.1:0", Recording: gameserver.VoiceRecordingConfig{Dir: dir}}
	}
}

func TestVoiceRecordingsArePagedAndGuarded(t *testing.T) {
	r := newRig(t, withVoice(t, "ann", "bob"))
	type page struct {
		Recordings []struct{ ID, User string }
		Next       string
	}
	first := decode[page](r.ok("GET /v1/voice/recordings?limit=1", "").has(`"user":"ann"`, `"kind":"arena"`))
	r.ok("GET /v1/voice/recordings?limit=1&after="+first.Next, "").has(`"user":"bob"`)
	file := "/voice/recordings/" + first.Recordings[0].ID
	r.ok("GET /v1/users/ann"+file, "").has("OggS", "words of ann")
	r.as(readToken, "GET /v1/users/ann"+file, "").isProblem("a read token", 403, "forbidden")
	r.as(writeToken, "GET /v1/users/bob"+file, "").isProblem("another user's", 404, "not_found")
	r.ok("DELETE /v1/users/ann"+file, "")
	r.ok("GET /v1/voice/recordings?user=ann", "").has(`"recordings":[]`)
}

type voiceExport struct {
	Mute       *struct{ By, Reason string }       `json:"voice_mute"`
	Recordings []struct{ World, Download string } `json:"voice_recordings"`
	Missed     []string
}

// voiceCluster has a node with no voice, and then one for each list of recorded users.
func voiceCluster(t *testing.T, recorded ...[]string) (nodes []*rig) {
	redis := redistest.Start(t)
	join := func(c *gameserver.Config) {
		c.Store, c.Cluster = gameserver.StoreConfig{Redis: redis.URL()}, &gameserver.ClusterConfig{Lease: 4 * time.Second, Silence: 4 * time.Second}
	}
	for _, users := range recorded {
		nodes = append(nodes, newRig(t, join, withVoice(t, users...)))
	}
	nodes = slices.Insert(nodes, 0, newRig(t, join))
	nodes[0].awaitNodes(len(nodes))
	return nodes
}

func (r *rig) awaitNodes(n int) {
	r.t.Helper()
	testkit.Eventually(r.t, "the node knows the others", func() bool {
		return len(decode[struct{ Nodes []struct{} }](r.ok("GET /v1/nodes", "")).Nodes) == n
	})
}

func TestAnExportHasTheMuteAndEveryNodesRecordingsOrNamesTheNode(t *testing.T) {
	t.Parallel()
	const user, query = "../a&b", "?user=..%2Fa%26b"
	nodes := voiceCluster(t, []string{user, "bob", user}, []string{user})
	r := nodes[0]
	export := func(query string) voiceExport { return decode[voiceExport](r.ok("GET /v1/users/-/export"+query, "")) }
	nodes[1].ok("PUT /v1/voice/mutes/-"+query, `{"reason":"loud"}`)
	got := export(query)
	if got.Mute == nil || got.Mute.Reason != "loud" || len(got.Recordings) != 3 || len(got.Missed) > 0 {
		t.Fatalf("the export has %+v", got)
	}
	for _, recording := range got.Recordings {
		r.ok("GET "+recording.Download, "").has("OggS", "words of "+user)
	}

	testkit.OK(t, nodes[2].stop())
	r.awaitNodes(2)
	if got := export(query); len(got.Recordings) != 2 || len(got.Missed) != 1 || !strings.Contains(got.Missed[0], "has voice recordings of the user, and is down") {
		t.Errorf("with a node down, the export has %+v", got)
	}
	r.ok("GET /v1/voice/recordings"+query, "").has(`"partial":true`)
	if got := export("?user=bob"); got.Mute != nil || len(got.Recordings) != 1 || len(got.Missed) > 0 {
		t.Errorf("the export of a user whom that node has not recorded has %+v", got)
	}
}

func TestAnErasureReachesANodeThatStartsAfterTheUserIsBack(t *testing.T) {
	t.Parallel()
	const user = "ann-of-green-gables"
	nodes := voiceCluster(t, []string{user}, []string{user, "bob"})
	r, down := nodes[0], nodes[2]
	testkit.OK(t, down.stop())
	for _, node := range nodes[:2] {
		node.awaitNodes(2)
	}
	testkit.Eventually(t, "the erasure ends", func() bool { return r.ok("DELETE /v1/users/"+user, "").status == http.StatusNoContent })
	report := r.ok("GET /v1/users/"+user+"/erasure", "").has(`"found":true`, "voice recordings on node")
	if remains := decode[struct{ Remains []struct{} }](report).Remains; len(remains) != 1 {
		t.Errorf("only the node that is down must remain: %s", report.body)
	}
	testkit.Eventually(t, "the user is back", func() bool { return r.player(user, "main").Join(t.Context(), nil) == nil })
	testkit.Eventually(t, "the report has gone", func() bool {
		return r.as(writeToken, "GET /v1/users/"+user+"/erasure", "").status == http.StatusNotFound
	})

	down.start()
	down.awaitNodes(3)
	if all := down.ok("GET /v1/voice/recordings", "").has(`"user":"bob"`).body; strings.Contains(all, user) || strings.Contains(all, "partial") {
		t.Errorf("the recordings are %s", all)
	}
	testkit.OK(t, filepath.WalkDir(down.config.WebRTC.Recording.Dir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), user) {
			t.Errorf("%s has the id", path)
		}
		return err
	}))
	down.ok("GET /v1/users/"+user+"/export", "").has(`"voice_recordings":[]`, `"missed":[]`)
}

func TestANodeWithNoVoiceMutesForThoseThatHaveIt(t *testing.T) {
	t.Parallel()
	nodes := voiceCluster(t, nil)
	r, voiced := nodes[0], nodes[1]
	voiced.ok("PUT /v1/voice/mutes/ann", "")
	r.ok("DELETE /v1/voice/mutes/ann", "")
	r.refused("DELETE /v1/voice/mutes/ann", "", http.StatusNotFound, "not_found")
	r.ok("PUT /v1/voice/mutes/bob", "")
	voiced.ok("GET /v1/users/ann", "").has(`"voice":{}`)
	voiced.ok("GET /v1/users/bob", "").has(`"voice":{"mute"`)
}

func TestConsoleMutesAUserAndDeletesTheirRecording(t *testing.T) {
	t.Parallel()
	d := openDesk(newRig(t, withVoice(t, "ann")), browsertest.Start(t))
	d.visit("/users?user=ann")
	d.tab.WaitText("#user", "arena/main")
	d.confirm("#user", "Mute", "reason", "<b>loud</b>")
	d.tab.WaitText("#user", "<b>loud</b>")
	d.tab.Screenshot("console-user-voice")
	d.ok("GET /v1/voice/mutes", "").has(`"user":"ann"`, `"expires"`)
	d.ok("GET /v1/bans", "").has(`"bans":[]`)
	d.press("#user", "Unmute")
	d.confirm("#user", "Delete")
	d.tab.WaitText("#user", "There is no recording")
	d.ok("GET /v1/voice/mutes", "").has(`"mutes":[]`)
}
