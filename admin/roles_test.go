package admin_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/internal/testkit"
)

func TestSupportMayUseOnlyItsOwnRoutesAndIsAuditedOnThem(t *testing.T) {
	r := newRig(t, withMarket)
	aboutTheServer := []string{"GET /v1/status", "GET /v1/nodes", "GET /v1/kinds", "GET /openapi.json"}
	forPlayers := func(route string) bool {
		if route == "POST /v1/users/{user}/identities" || strings.Contains(route, "/voice/recordings") { // the first hands over an account
			return false
		}
		_, path, _ := strings.Cut(route, " ")
		return route == "DELETE /v1/worlds/{kind}/{name}/players/{user}" ||
			slices.ContainsFunc([]string{"/v1/users", "/v1/bans", "/v1/voice/mutes", "/v1/mail", "/v1/transfers"}, func(start string) bool { return strings.HasPrefix(path, start) })
	}
	for route := range r.documented() {
		request, unaudited := fill(route), slices.Contains(aboutTheServer, route)
		a := r.as(supportToken, request, "")
		if !unaudited && !forPlayers(route) {
			a.isProblem(request, 403, "forbidden")
		} else if a.status == 403 {
			t.Errorf("%s: %s", request, a.body)
		}
		r.ok("POST /v1/announce", `{"text":"next"}`) // keeps one route's entry from passing for the next one's
		entries := decode[struct {
			Entries []struct {
				Token  string
				Status int
			}
		}](r.ok("GET /v1/audit?limit=2", "")).Entries
		if last := entries[len(entries)-1]; unaudited == (last.Token == "helpdesk" && last.Status == a.status) {
			t.Errorf("after %s, the audit log ends with %+v", request, entries)
		}
	}
	r.as(supportToken, "GET /v1/status", "").has(`"role":"support"`)
}

func TestAnyTokensReadOfAUserIsAudited(t *testing.T) {
	r := newRig(t)
	for _, path := range []string{"", "/history", "/export"} {
		r.as(readToken, "GET /v1/users/ann"+path, "")
	}
	r.ok("PUT /v1/bans/ann", "")
	r.ok("GET /v1/users?prefix=an", "")
	r.ok("GET /v1/bans", "")
	r.restart()
	var got []string
	for _, e := range decode[struct {
		Entries []struct{ Token, Action, Path string }
	}](r.ok("GET /v1/audit", "")).Entries {
		got = append(got, e.Token+" "+e.Action+" "+e.Path)
	}
	if want := []string{
		"ops find-users /v1/users?prefix=an", "ops ban /v1/bans/ann",
		"viewer export-user /v1/users/ann/export", "viewer list-history /v1/users/ann/history", "viewer get-user /v1/users/ann",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSupportMailsOnlyWhatPluginsWouldAndIsOfferedJustThat(t *testing.T) {
	story, err := filepath.Abs("../builtin/dialogue/testdata/inn.patterc")
	testkit.OK(t, err)
	r := newRig(t, withMarket, func(c *gameserver.Config) {
		arena := c.Kinds["arena"]
		arena.Plugins = append(arena.Plugins, gameserver.PluginConfig{Name: "dialogue", Config: map[string]any{"bundle": story, "client_scenes": []string{}}},
			gameserver.PluginConfig{Name: "motion"}, gameserver.PluginConfig{Name: "visibility"}, gameserver.PluginConfig{Name: "relay"})
		c.Kinds = map[string]gameserver.KindConfig{"arena": arena}
	})
	mailed := func(token string) (names []string) {
		for _, command := range decode[struct {
			Kinds []struct {
				Commands []struct {
					Name     string
					Mailable bool
				}
			}
		}](r.as(token, "GET /v1/kinds", "")).Kinds[0].Commands {
			if a := r.as(token, "POST /v1/users/bob/mail", letterFor(command.Name, "{}")); !command.Mailable {
				a.isProblem(command.Name, 403, "forbidden")
			} else if names = append(names, command.Name); a.status != 200 {
				t.Errorf("%s is offered, but gives %s", command.Name, a.body)
			}
		}
		slices.Sort(names)
		return names
	}
	if got := mailed(supportToken); !slices.Equal(got, []string{"shop.enlarge", "shop.give"}) {
		t.Errorf("support may mail %q", got)
	}
	if got := mailed(readToken); got != nil {
		t.Errorf("a reader may mail %q", got)
	}
	all := mailed(writeToken)
	for _, name := range []string{"dialogue.swap", "dialogue.set", "market.trade", "save.load", "shop.give"} {
		if !slices.Contains(all, name) {
			t.Errorf("a write token may not mail %s", name)
		}
	}

	r.join("ann", "main")
	const refused = "POST /v1/mail/refused/arena/ann/"
	trade, gift := r.mail("ann", "market.trade", `{"to":"bob","gems":101}`), r.mail("ann", "shop.give", "{}")
	r.refusedMail("", 2)
	r.as(supportToken, refused+trade+"/retry", "").isProblem("a retry of a player's command", 403, "forbidden")
	r.ok(refused+trade+"/retry", "")
	if a := r.as(supportToken, refused+gift+"/retry", ""); a.status != 204 {
		t.Errorf("a retry of a plugin's command gives %s", a.body)
	}
}

func TestATokenBelowWriteIsAuditedOrRefused(t *testing.T) {
	r := newRig(t, withMarket)
	for token, served := range map[string]int{supportToken: 404, readToken: 403} {
		path, n := "/v1/bans/"+token[:4], 0
		a := r.as(token, "DELETE "+path, "")
		for ; a.status == served && n < 2000; n++ {
			a = r.as(token, "DELETE "+path, "")
		}
		a.has("1000").isProblem("one too many", 429, "rate_limited")
		r.as(token, "GET /v1/status", "").has(`"ready"`)
		recorded := 0
		for after, more := "", true; more; more = after != "" {
			page := r.ok("GET /v1/audit?limit=1000&after="+after, "")
			recorded, after = recorded+strings.Count(page.body, path), decode[struct{ Next string }](page).Next
		}
		if n < 1000 || recorded != n {
			t.Errorf("%d requests for %s were served, and %d recorded", n, path, recorded)
		}
	}
}
