package admin_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/server"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/store"
)

type parcel struct {
	To   string `json:"to"`
	User string `json:"user"`
	// Hold makes its receiver ask for it again later.
	Hold   bool          `json:"hold"`
	Within time.Duration `json:"within"`
}

// depot mails parcels to worlds, which refuse them until an operator opens them.
func depot(w *framework.World) error {
	const receive framework.Command[parcel, struct{}] = "depot.receive"
	counts := framework.NewTable[coins](w, "counts", framework.Saved, framework.Nobody)
	count := func(key string) {
		row, _ := counts.Get(key)
		counts.Set(key, coins{row.Coins + 1})
	}
	bell := framework.NewAlarm(w, "bell", func(string, struct{}) { count("rung") })
	ask := framework.NewMailRequest(w, "ask", receive, func(struct{}, struct{}, error) { count("replies") })
	framework.HandleAction(w, receive, func(_ framework.Call, p parcel) error {
		switch {
		case counts.Has("open"):
			count("parcels")
			return nil
		case p.Hold:
			return framework.TryAgain("not yet")
		default:
			return framework.Errorf("closed", "the depot is closed")
		}
	}, framework.ByPlugin)
	order := func(name framework.Command[parcel, struct{}], do func(parcel)) {
		framework.HandleAction(w, name, func(_ framework.Call, p parcel) error { do(p); return nil }, framework.ByAdmin, framework.Durable)
	}
	order("open", func(parcel) { count("open") })
	order("send", func(p parcel) { receive.MailTo(w, p.To, p, framework.ExpiresAfter(cmp.Or(p.Within, time.Hour))) })
	order("ask", func(p parcel) { ask.Send(p.To, p, struct{}{}) })
	order("ring", func(p parcel) { bell.At("bell", w.Now().Add(p.Within), struct{}{}) })
	order("book", func(p parcel) {
		seats := []framework.Seat{{User: p.User}, {User: "bob", Data: map[string]string{"friend": p.User}}}
		framework.Reserve.Send(w, framework.Reservation{Kind: "arena", Name: p.To, Seats: seats})
	})
	return nil
}

func withDepots(c *gameserver.Config) {
	c.Kinds["depot"] = gameserver.KindConfig{OnDemand: true, Players: new(false), Plugins: []gameserver.PluginConfig{{Name: "depot"}}}
}

func (r *rig) depot(name, command string, p parcel) {
	r.t.Helper()
	input, err := json.Marshal(p)
	testkit.OK(r.t, err)
	r.ok("POST /v1/worlds/depot/"+name+"/commands/depot."+command, string(input))
}

const waitingForWorlds, refusedByWorlds = "/v1/world-mail", "/v1/world-mail/refused"

// worldMail waits until a list has that many letters, and gives their paths as refused ones.
func (r *rig) worldMail(list string, n int) (paths []string) {
	r.t.Helper()
	testkit.Eventually(r.t, fmt.Sprintf("%s lists %d letters", list, n), func() bool {
		paths = nil
		for _, l := range decode[struct {
			Letters []struct{ Kind, Name, ID string }
		}](r.as(readToken, "GET "+list, "")).Letters {
			paths = append(paths, strings.Join([]string{refusedByWorlds, l.Kind, l.Name, l.ID}, "/"))
		}
		return len(paths) == n
	})
	return paths
}

// offline stops the server, and gives its store to do.
func (r *rig) offline(do func(store.Store, *archive.Archive)) {
	r.t.Helper()
	testkit.OK(r.t, r.stop())
	s, err := backend.Open(r.t.Context(), backend.Config{Dir: r.config.Store.Dir}, slog.New(slog.DiscardHandler))
	testkit.OK(r.t, err)
	do(s, archive.New(s))
	testkit.OK(r.t, s.Close())
}

func TestMailThatAWorldRefusedIsRetriedOrDiscarded(t *testing.T) {
	t.Parallel()
	r := newRig(t, withDepots)
	for _, to := range []string{"depot/b", "depot/b", "depot/bb", "moon/b"} {
		r.depot("a", "send", parcel{To: to})
	}
	letters := r.worldMail(refusedByWorlds, 4)
	r.ok("GET "+refusedByWorlds+"?world=depot/b&limit=1", "").has(`"command":"depot.receive"`, `"from":"depot/a"`, `"sender":"depot"`, `"code":"closed"`, `"next":"depot/b/`)
	r.worldMail(refusedByWorlds+"?world=depot/b", 2)
	r.worldMail(refusedByWorlds+"?world=depot&after="+strings.TrimPrefix(letters[0], refusedByWorlds+"/"), 2)
	r.shows("/metrics", `gameserver_world_mail_refused_total{kind="(unknown)"} 1`)

	r.ok("POST "+letters[0]+"/retry", "")
	r.shows("/metrics", `gameserver_world_mail_refused_total{kind="depot"} 4`)
	r.depot("b", "open", parcel{})
	r.ok("DELETE /v1/worlds/depot/b", "")
	r.ok("POST "+letters[0]+"/retry", "")
	r.refused("POST "+letters[0]+"/retry", "", http.StatusNotFound, "not_found")
	r.ok("DELETE "+letters[1], "")
	r.refused("POST "+letters[3]+"/retry", "", http.StatusConflict, "conflict").has("moon")
	r.worldMail(waitingForWorlds, 0)
	r.worldMail(refusedByWorlds, 2)
	r.ok("GET /v1/worlds/depot/b/state", "").has(`"parcels":{"coins":1}`)
	r.ok("GET /v1/audit", "").has(`"action":"retry-world-mail"`, `"action":"discard-world-mail"`, `"details":"depot.receive from depot/a"`)
}

func TestAnExpiredLetterRunsOnlyByForce(t *testing.T) {
	t.Parallel()
	r := newRig(t, withDepots)
	r.depot("b", "open", parcel{})
	r.depot("a", "send", parcel{To: "depot/b", Within: 1})
	retry := "POST " + r.worldMail(refusedByWorlds, 1)[0] + "/retry"
	r.refused(retry, "", http.StatusConflict, "expired").has("force=true")
	r.ok(retry+"?force=true", "")
	r.shows("/v1/worlds/depot/b/state", `"parcels":{"coins":1}`)
}

func TestStuckMailIsListedMeasuredAndChecked(t *testing.T) {
	t.Parallel()
	r := newRig(t, withDepots)
	r.depot("a", "send", parcel{To: "depot/b", Hold: true})
	r.ok("GET "+waitingForWorlds+"?world=depot/b", "").has(`"state":"waiting"`, `"command":"depot.receive"`, `"hold":true`, `"expires":`)
	r.worldMail(waitingForWorlds+"?world=depot/a", 0)
	overASecond := regexp.MustCompile(`gameserver_world_mail_age_seconds{kind="depot"} [1-9]`)
	testkit.Eventually(t, "the letter's age shows", func() bool { return overASecond.MatchString(r.ok("GET /metrics", "").body) })

	r.offline(func(s store.Store, _ *archive.Archive) {
		checkWith := func(setup func(*framework.World) error) error {
			plugins := []framework.Plugin{bank(&r.broken), {Name: "depot", Setup: setup}}
			quiet := func(string) func(archive.Tally) { return nil }
			_, err := server.Offline{Config: config.WithDefaults(r.config), Plugins: plugins, Logger: r.config.Logger, Progress: quiet}.CheckSaves(t.Context(), s)
			return err
		}
		testkit.OK(t, checkWith(depot))
		if err := checkWith(func(*framework.World) error { return nil }); err == nil || !strings.Contains(err.Error(), "depot/b, waiting letter") {
			t.Errorf("the check of a program that lacks the command gives %v", err)
		}
	})
	r.start()
	r.depot("b", "open", parcel{})
	r.restart() // which spares the wait for the next try
	r.worldMail(waitingForWorlds, 0)
	r.shows("/metrics", `gameserver_world_mail_age_seconds{kind="depot"} 0`+"\n")
}

// holdAlarm gives a depot an alarm that is due, and that a pause keeps from firing.
func (r *rig) holdAlarm(name string) {
	r.t.Helper()
	r.ok("PUT /v1/worlds/depot/"+name, "")
	r.ok("POST /v1/worlds/depot/"+name+"/pause", "")
	r.depot(name, "ring", parcel{})
}

// leaveWork stops a server on which depot/a waits for a reply, depot/b has that
// letter and a refused one, and depot/c has an alarm.
func leaveWork(t *testing.T) *rig {
	r := newRig(t, withDepots)
	r.depot("a", "ask", parcel{To: "depot/b", Hold: true})
	r.depot("a", "send", parcel{To: "depot/b"})
	r.worldMail(refusedByWorlds, 1)
	r.depot("b", "open", parcel{})
	r.holdAlarm("c")
	testkit.OK(t, r.stop())
	return r
}

// finishesWork only reads, which starts no world.
func (r *rig) finishesWork(kind string, refused int) {
	r.t.Helper()
	r.start()
	r.shows("/v1/worlds/"+kind+"/c/state", `"rung":{"coins":1}`)
	r.shows("/v1/worlds/"+kind+"/a/state", `"replies":{"coins":1}`)
	r.worldMail(waitingForWorlds, 0)
	r.ok("GET /v1/worlds/"+kind+"/b/state", "").has(`"parcels":{"coins":1}`)
	r.worldMail(refusedByWorlds+"?world="+kind, refused)
}

func TestAlarmsAndMailGoWithTheirWorlds(t *testing.T) {
	t.Parallel()
	copyTo := func(t *testing.T, options archive.ExportOptions) *rig {
		r, file := leaveWork(t), new(bytes.Buffer)
		r.offline(func(_ store.Store, a *archive.Archive) {
			_, err := a.Export(t.Context(), file, options)
			testkit.OK(t, err)
		})
		r.config.Store.Dir = t.TempDir()
		r.offline(func(_ store.Store, a *archive.Archive) {
			_, err := a.Import(t.Context(), bytes.NewReader(file.Bytes()), archive.ImportOptions{})
			testkit.OK(t, err)
		})
		return r
	}
	t.Run("in a backup", func(t *testing.T) {
		t.Parallel()
		copyTo(t, archive.ExportOptions{}).finishesWork("depot", 1)
	})
	t.Run("in an export of one kind", func(t *testing.T) {
		t.Parallel()
		copyTo(t, archive.ExportOptions{Worlds: []archive.WorldID{{Kind: "depot"}}}).finishesWork("depot", 0)
	})
	t.Run("in a move to another kind", func(t *testing.T) {
		t.Parallel()
		r := leaveWork(t)
		r.offline(func(_ store.Store, a *archive.Archive) {
			_, err := a.MoveWorlds(t.Context(), archive.Move{From: "depot", To: "store"}, nil)
			testkit.OK(t, err)
		})
		r.config.Kinds["store"] = r.config.Kinds["depot"]
		delete(r.config.Kinds, "depot")
		r.finishesWork("store", 1)
		r.ok("GET "+refusedByWorlds, "").has(`"from":"store/a"`)
	})
}

func TestASlotBringsItsAlarmAndTakesItAway(t *testing.T) {
	t.Parallel()
	r := newRig(t, withDepots)
	const slot = "/saves/default"
	r.holdAlarm("a")
	file := r.ok("GET /v1/worlds/depot/a"+slot+"/export", "").body
	r.ok("POST /v1/worlds/depot/copy"+slot+"/import", file)
	r.shows("/v1/worlds/depot/copy/state", `"rung":{"coins":1}`)

	r.depot("late", "ring", parcel{Within: time.Hour})
	r.ok("PUT /v1/worlds/depot/late/saves/kept", "")
	r.ok("DELETE /v1/worlds/depot/late", "")
	alarm := regexp.MustCompile(`"[0-9a-f]{16}/depot/late"`)
	expectAlarm := func(want bool) {
		t.Helper()
		if got := alarm.MatchString(r.ok("GET /v1/backup", "").body); got != want {
			t.Errorf("the world has an alarm: %v", got)
		}
	}
	expectAlarm(true)
	r.ok("DELETE /v1/worlds/depot/late"+slot, "")
	expectAlarm(false)
	r.offline(func(_ store.Store, a *archive.Archive) {
		stored, err := a.OpenWorld(t.Context(), archive.WorldID{Kind: "depot", Name: "late"})
		testkit.OK(t, err)
		testkit.OK(t, stored.Recover(t.Context(), "kept"))
	})
	r.start()
	expectAlarm(true)
}

func TestAUserIsExportedAndErasedFromWorldMailAndBookings(t *testing.T) {
	t.Parallel()
	r := newRig(t, withDepots)
	r.depot("a", "send", parcel{To: "depot/b", User: "ann"})
	r.depot("a", "send", parcel{To: "depot/b", User: "ann", Hold: true})
	r.depot("a", "send", parcel{To: "depot/b", User: "joanna"})
	for _, name := range []string{"main", "stopped"} {
		r.depot("a", "book", parcel{To: name, User: "ann"})
		r.shows("/v1/worlds/arena/"+name+"/players", `"data":{"friend":"ann"}`)
	}
	r.ok("GET "+mainWorld, "").has(`"reserved":2`)
	r.ok("GET "+mainWorld+"/players", "").has(`"players":[]`, `"reserved":[{"user":"ann","until":"`, `"from":"depot/a"`)
	r.worldMail(refusedByWorlds, 2)
	r.worldMail(waitingForWorlds, 1)
	r.restart()
	r.ok("PUT "+mainWorld, "").has(`"reserved":2`)

	file := decode[struct {
		WorldMail []struct {
			State string
			Input any
		} `json:"world_mail"`
		Worlds []struct {
			Name string
			Rows []struct{ Table, Key string }
		}
	}](r.ok("GET /v1/users/ann/export", ""))
	if got, want := fmt.Sprint(file), "{[{refused <nil>} {waiting <nil>}] [{main [{host.bookings ann}]} {stopped [{host.bookings ann}]}]}"; got != want {
		t.Errorf("the export has %s, want %s", got, want)
	}

	testkit.Eventually(t, "the erasure ends", func() bool { return r.ok("DELETE /v1/users/ann", "").status == http.StatusNoContent })
	backup := r.ok("GET /v1/backup", "").has("joanna", "host.bookings").body
	if found := regexp.MustCompile(`.*\bann\b.*`).FindAllString(backup, -1); found != nil {
		t.Errorf("the store still has %q", found)
	}
	r.ok("GET "+waitingForWorlds, "").has(`"user":"erased-`)
	r.ok("GET "+mainWorld+"/players", "").has(`"reserved":[{"user":"bob"`, `"friend":"erased-`)
}

func TestAKindThatCannotSleepIsWarnedOf(t *testing.T) {
	r := newRig(t, withDepots, func(c *gameserver.Config) {
		c.Kinds["plaza"] = gameserver.KindConfig{OnDemand: true, Plugins: []gameserver.PluginConfig{{Name: "motion"}}}
		c.Kinds["field"] = gameserver.KindConfig{Plugins: []gameserver.PluginConfig{{Name: "motion"}}}
	})
	r.ok("GET /v1/kinds", "").has(`"on_demand":true,"players":false`, `"on_demand":false,"players":true`)
	testkit.OK(t, r.stop())
	var checked testkit.Transcript
	testkit.OK(t, server.Check(t.Context(), config.WithDefaults(r.config), []framework.Plugin{bank(&r.broken), {Name: "depot", Setup: depot}, motion.Plugin}, &checked))
	for _, output := range []string{r.log.String(), checked.String()} {
		if strings.Count(output, "never sleep") != 1 || !regexp.MustCompile(`kinds.plaza.on_demand.*plugin motion`).MatchString(output) {
			t.Errorf("the warnings are in %s", output)
		}
	}
}

func TestConsoleShowsWhatIsBetweenWorlds(t *testing.T) {
	t.Parallel()
	d := openDesk(newRig(t, withDepots), browsertest.Start(t))
	d.depot("a", "send", parcel{To: "depot/b", User: "first"})
	d.depot("a", "send", parcel{To: "depot/b", User: "second", Within: 1})
	d.depot("a", "send", parcel{To: "depot/c", Hold: true})
	d.depot("a", "book", parcel{To: "main", User: "ann"})
	d.visit("/worlds")
	d.tab.WaitText("#kinds", "on demand")
	d.tab.WaitText("#kinds", "visitors only")
	d.tab.WaitText("main", "+ 2 reserved")
	d.visit("/worlds/arena/main")
	d.tab.WaitText("#players", `{"friend":"ann"}`)

	letters := d.worldMail(refusedByWorlds, 2)
	row := func(i int) string { return fmt.Sprintf("[data-key=%q]", strings.TrimPrefix(letters[i], "/")) }
	d.depot("b", "open", parcel{})
	d.visit("/mail")
	d.tab.WaitText("#waiting-for-worlds", "depot/c")
	d.tab.WaitText(row(0), "the depot is closed")
	d.confirm(row(0), "Discard")
	d.press(row(1), "Retry")
	d.press("dialog", "Run it late")
	d.shows("/v1/worlds/depot/b/state", `"parcels":{"coins":1}`)
	d.tab.WaitText("#refused-by-worlds", "No world has refused")
}
