package admin_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

type worldInfo struct {
	Name   string
	Tick   uint64
	Paused bool
}

func TestAWorldStartsAndStops(t *testing.T) {
	r := newRig(t)
	for _, request := range []string{"GET W", "GET W/state", "GET W/players", "DELETE W", "POST W/pause", "DELETE W/players/ann"} {
		r.refused(strings.Replace(request, " W", " "+mainWorld, 1), "", 404, "not_found")
	}
	r.ok("PUT "+mainWorld, "\ufeff{\"params\": {\"seed\": 9007199254740993}}\r\n", "Content-Type", "application/x-www-form-urlencoded")
	r.ok("PUT "+mainWorld, "").has(`"params":{"seed":9007199254740993}`, `"node":"`, `"tick":`)
	r.add("5")
	r.ok("DELETE "+mainWorld, "")
	r.ok("GET /v1/worlds", "").has(`"worlds":[]`)
	r.ok("GET /v1/saves", "").has(`{"kind":"arena","name":"main"}`)
	r.add("1").has(`{"value":{"coins":6}}`)
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	r := newRig(t)
	r.ok("PUT "+mainWorld, "")
	const add = "POST " + mainWorld + "/commands/bank.add"
	for _, c := range []struct {
		request, body string
		status        int
		code, cause   string
	}{
		{"PUT /v1/worlds/arema/main", "", 404, "not_found", "arena"},
		{"PUT /v1/worlds/arena/a%20b", "", 400, "bad_name", "letters"},
		{"PUT " + mainWorld, `{"parms":{}}`, 422, "bad_input", "parms"},
		{"GET " + mainWorld + "/state?table=bank.valt", "", 404, "not_found", "bank.vault"},
		{"GET /v1/worlds?limit=0", "", 422, "bad_input", "limit"},
		{"POST /v1/worlds", "", 405, "bad_input", "GET"},
		{"GET /v1/nothing", "", 404, "not_found", "openapi"},
		{"POST " + mainWorld + "/commands/bank.ad", "", 404, "unknown_command", "bank.ad"},
		{add, `{"coins":`, 400, "bad_input", "not JSON"},
		{add, `{"coins":"many"}`, 400, "bad_input", "coins"},
		{add, `{"coins":-1}`, 422, "negative", "must not be negative"},
		{add, strings.Repeat(" ", 1<<20+1), 413, "too_large", "limit"},
		{add + "?user=nobody", "", 404, "not_member", "nobody"},
		{add + "?durabel=true", "", 422, "bad_input", "durabel"},
		{"POST " + mainWorld + "/step", "", 409, "not_paused", "paused"},
		{"POST " + mainWorld + "/announce", `{"text":""}`, 422, "bad_input", "text"},
		{"PUT " + mainWorld + "/saves/default.previous", "", 400, "bad_name", "slot"},
		{"POST " + mainWorld + "/saves/none/load", "", 404, "not_found", "none"},
		{"GET " + mainWorld + "/saves/none/export", "", 404, "not_found", "none"},
		{"DELETE " + mainWorld + "/saves/none", "", 404, "not_found", "none"},
		{"POST " + mainWorld + "/saves/one/import", "{}", 400, "bad_input", "export"},
		{"POST " + mainWorld + "/saves/one/import", "", 400, "bad_input", "export"},
		{"GET /v1/profiles/arema/ann", "", 404, "not_found", "arena"},
		{"PUT /v1/bans/ann", `{"duration":"soon"}`, 400, "bad_input", "duration"},
		{"PUT /v1/bans/ann", `{"duration":"0s"}`, 400, "bad_input", "ended"},
		{"PUT /v1/bans/ann", `{"duration":"1h","expires":"2999-01-01T00:00:00Z"}`, 400, "bad_input", "not both"},
		{"PUT /v1/bans/" + strings.Repeat("a", 300), "", 400, "bad_input", "limit"},
		{"POST /v1/plugins/nothing/reload", "", 404, "not_found", "plugin"},
		{"GET /v1/events?kind=arema", "", 404, "not_found", "arena"},
	} {
		r.refused(c.request, c.body, c.status, c.code).has(c.cause)
	}
}

func TestWorldsArePaged(t *testing.T) {
	r := newRig(t)
	want := []string{"a", "a-b", "b", "c", "d"}
	for _, name := range want {
		r.ok("PUT /v1/worlds/arena/"+name, "")
	}
	var got []string
	for after, pages := "", 0; pages == 0 || after != ""; pages++ {
		page := decode[struct {
			Worlds []worldInfo
			Next   string
		}](r.ok("GET /v1/worlds?limit=2&after="+after, "").has(`"total":5`))
		if len(page.Worlds) > 2 || pages > 2 {
			t.Fatalf("page %d has %v", pages, page.Worlds)
		}
		for _, w := range page.Worlds {
			got = append(got, w.Name)
		}
		after = page.Next
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCommands(t *testing.T) {
	r := newRig(t)
	const add = "POST " + mainWorld + "/commands/bank.add"
	r.ok(add, "").has(`{"value":{"coins":0}}`)
	r.ok(add, "\r\n").has(`{"value":{"coins":0}}`)
	for range 2 {
		r.ok(add+"?durable=true", "\ufeff"+`{"coins":3}`, "Idempotency-Key", "once").has(`{"value":{"coins":3}}`)
	}
	r.ok("GET "+mainWorld+"/saves", "").has(`"slot":"default"`)
	r.join("ann", "main")
	r.ok(add+"?user=ann", `{"coins":7}`)
	r.vaultHolds("3")
	r.ok("GET "+mainWorld+"/state?table=bank.purses", "").has(`"tables":{"bank.purses":{"ann":{"coins":7}}}}`)
	r.ok("GET "+mainWorld+"/state?table=bank.purses,bank.vault", "").has("bank.purses", "bank.vault")
}

func TestStateComesInPages(t *testing.T) {
	r := newRig(t)
	for _, user := range []string{"cy", "ann", "bob"} {
		r.join(user, "main")
		r.ok("POST "+mainWorld+"/commands/bank.add?user="+user, `{"coins":1}`)
	}
	r.ok("POST "+mainWorld+"/commands/bank.add", `{"coins":5}`)
	const purses = "GET " + mainWorld + "/state?table=bank.purses&limit="
	r.ok(purses+"2", "").has(`{"ann":{"coins":1},"bob":{"coins":1}}},"next":"bank.purses/bob"}`)
	r.ok(purses+"1&after=bank.purses/bob", "").has(`{"bank.purses":{"cy":{"coins":1}}}}`)
	r.refused(purses+"1&after=nothing", "", 400, "bad_input")
	r.refused(purses+"10001", "", 422, "bad_input")

	rows := 0
	for after := ""; rows == 0 || after != ""; rows++ {
		var page struct{ Next string }
		testkit.OK(t, json.Unmarshal([]byte(r.ok("GET "+mainWorld+"/state?table=bank.purses,bank.vault&limit=1&after="+after, "").body), &page))
		after = page.Next
	}
	if rows != 4 {
		t.Errorf("two tables came in %d pages of one row, want 4", rows)
	}
}

func TestPauseStepAndResume(t *testing.T) {
	r := newRig(t)
	r.ok("PUT "+mainWorld, "")
	paused := decode[worldInfo](r.ok("POST "+mainWorld+"/pause", ""))
	r.add("1")
	stepped := decode[worldInfo](r.ok("POST "+mainWorld+"/step", ""))
	if !paused.Paused || stepped.Tick != paused.Tick+1 {
		t.Errorf("paused as %+v, stepped to %+v", paused, stepped)
	}
	r.ok("POST "+mainWorld+"/resume", "").has(`"paused":false`)
	testkit.Eventually(t, "time passes", func() bool { return decode[worldInfo](r.ok("GET "+mainWorld, "")).Tick > stepped.Tick })
}

func TestPlayersHearAnnouncementsAndCanBeKicked(t *testing.T) {
	r := newRig(t)
	var heard testkit.Transcript
	ann := r.player("team/ann 100%", "main")
	ann.OnEvent(func(name string, data json.RawMessage) { _, _ = io.WriteString(&heard, name+string(data)) })
	testkit.OK(t, ann.Join(t.Context(), nil))
	r.ok("GET "+mainWorld+"/players", "").has(`{"user":"team/ann 100%","connections":1`)
	r.ok("POST "+mainWorld+"/announce", `{"text":"here"}`)
	r.ok("POST /v1/announce", `{"text":"everywhere"}`).has(`{"worlds":1}`)
	testkit.Eventually(t, "both are heard", func() bool {
		return heard.String() == `host.announcement{"text":"here"}host.announcement{"text":"everywhere"}`
	})
	r.ok("DELETE "+mainWorld+"/players/team%2Fann%20100%25?reason=rude", "")
	wantEnd(t, ann, "kicked", "rude")
}

func TestABanKicksAndOutlastsARestart(t *testing.T) {
	r := newRig(t)
	ann := r.join("ann", "main")
	r.ok("PUT /v1/bans/ann", `{"reason":"cheating","duration":"24h"}`).has(`"by":"ops"`, `"expires":"`)
	r.ok("PUT /v1/bans/bob", "")
	wantEnd(t, ann, "banned", "cheating")
	r.restart()
	wantCode(t, r.player("ann", "other").Join(t.Context(), nil), "banned", "cheating")
	r.ok("GET /v1/bans?limit=1", "").has(`"user":"ann"`, `"next":"ann"`)
	r.ok("GET /v1/bans?after=ann", "").has(`{"bans":[{"user":"bob"`)
	r.ok("DELETE /v1/bans/ann", "")
	r.refused("GET /v1/bans/ann", "", 404, "not_found")
	r.join("ann", "other")
}

func TestKindsDescribeTheirTablesAndCommands(t *testing.T) {
	newRig(t).ok("GET /v1/kinds", "").has(
		`"name":"arena","tick_rate":100`, `"retain":"forever"`,
		`{"name":"bank.vault","fields":[{"name":"coins"`,
		`{"name":"bank.add","callers":["admin"],"durable":false,"mailable":true,"input":{`, `"properties":{"coins"`)
}

func TestAFailedReloadSaysWhyAndChangesNothing(t *testing.T) {
	r := newRig(t)
	r.add("2")
	r.ok("POST /v1/plugins/bank/reload?kind=arena", "").has(`"state":"running"`, `"reloads":1`)
	r.broken.Store(new("the safe is jammed"))
	r.refused("POST /v1/plugins/bank/reload", "", 422, "reload_failed").has("the safe is jammed", "arena")
	r.add("1").has(`"coins":3`)
	r.ok("GET /v1/plugins", "").has(`{"kind":"arena","name":"bank"`, `"pid":0,"restarts":0,"reloads":1`)
}

func TestMetricsNameNoWorldOrUser(t *testing.T) {
	r := newRig(t)
	r.join("zebedee", "atlantis")
	metrics := r.ok("GET /metrics", "").has(`gameserver_players{kind="arena"} 1`, `gameserver_tick_seconds_count{kind="arena"}`, "go_goroutines")
	if strings.Contains(metrics.body, "zebedee") || strings.Contains(metrics.body, "atlantis") {
		t.Error("a world or a user is a label")
	}
}

func TestDrainTurnsUnreadyThenSavesAndEndsTheEventStream(t *testing.T) {
	r := newRig(t)
	events := r.open(readToken, http.MethodGet, r.AdminURL()+"/v1/events?kind=arena&world=main", "")
	defer events.Body.Close()
	r.ok("PUT /v1/worlds/arena/other", "")
	r.join("ann", "main")
	r.add("4")
	if a := r.ok("POST /v1/drain", ""); a.status != 202 {
		t.Errorf("drain gave %d", a.status)
	}
	ready := r.open("", http.MethodGet, r.URL()+"/readyz", "")
	defer ready.Body.Close()
	if ready.StatusCode != http.StatusServiceUnavailable {
		t.Errorf("/readyz gave %d", ready.StatusCode)
	}
	var names []string
	for lines := bufio.NewScanner(events.Body); lines.Scan(); {
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			event := decode[struct{ Name, World, User string }](answer{t: t, body: data})
			names = append(names, event.Name+" "+event.World+" "+event.User)
		}
	}
	if want := []string{"world.started main ", "player.joined main ann", "world.stopped main "}; !slices.Equal(names, want) {
		t.Errorf("the stream had %q, want %q", names, want)
	}
	r.restart()
	r.add("0").has(`"coins":4`)
	r.ok("GET /v1/audit", "").has(`"action":"drain"`)
}

func TestTheAuditLogHasEveryWriteAndNoRead(t *testing.T) {
	r := newRig(t)
	r.add("1")
	r.ok("GET "+mainWorld, "")
	r.refused("POST "+mainWorld+"/commands/bank.add", `{"coins":-1}`, 422, "negative")
	r.as(readToken, "DELETE "+mainWorld, "")
	r.refused("PUT "+mainWorld, "{", 400, "bad_input")
	r.restart()
	type entry struct {
		Token, Action, Outcome string
		Status                 int
	}
	type page struct {
		Entries []entry
		Next    string
	}
	first := decode[page](r.ok("GET /v1/audit?limit=3", ""))
	rest := decode[page](r.ok("GET /v1/audit?limit=3&after="+first.Next, ""))
	want := []entry{
		{"ops", "start-world", "bad_input", 400}, {"viewer", "stop-world", "forbidden", 403},
		{"ops", "run-command", "negative", 422}, {"ops", "run-command", "ok", 200},
	}
	if got := slices.Concat(first.Entries, rest.Entries); !slices.Equal(got, want) || rest.Next != "" {
		t.Errorf("got %v and then %q, want %v", got, rest.Next, want)
	}
}
