package admin_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
)

const deviceID = "device-0123456789abcdef"

// signUp makes an account for a device.
func (r *rig) signUp(device string) (user string) {
	r.t.Helper()
	response := r.open("", "POST", r.URL()+"/v1/auth/device", fmt.Sprintf(`{"device":%q}`, device), "Content-Type", "application/json")
	defer response.Body.Close()
	var grant struct{ User string }
	testkit.OK(r.t, json.NewDecoder(response.Body).Decode(&grant))
	return grant.User
}

func letterFor(command, input string) string {
	return fmt.Sprintf(`{"kind":"arena","command":%q,"input":%s,"new_user":true}`, command, input)
}

func (r *rig) mail(user, command, input string, header ...string) (id string) {
	r.t.Helper()
	return decode[struct{ ID string }](r.ok("POST /v1/users/-/mail?user="+url.QueryEscape(user), letterFor(command, input), header...)).ID
}

// find gives every page of a search, in byte order.
func (r *rig) find(query string) (users []string) {
	r.t.Helper()
	for after := ""; ; {
		page := decode[struct {
			Users []struct{ User string }
			Next  string
		}](r.ok("GET /v1/users?"+query+"&after="+url.QueryEscape(after), ""))
		for _, found := range page.Users {
			users = append(users, found.User)
		}
		if after = page.Next; after == "" {
			slices.Sort(users)
			return users
		}
	}
}

func TestAUserIsFoundOnceWhateverIsHeldAboutThem(t *testing.T) {
	r := newRig(t, withMarket)
	account := r.signUp(deviceID)
	// A path escapes some of these, so bans and mailboxes put them in different orders.
	both := []string{"a", "a b", "a$", "a-", "a/b", "ab", "a|1", "aé"}
	for _, user := range append(both, account, "a banned") {
		r.ok("PUT /v1/bans/-?user="+url.QueryEscape(user), "")
	}
	for _, user := range append(both, account, "a|mailed") {
		r.mail(user, "market.earn", "{}")
	}
	r.join("a,played", "main")
	r.ok("POST "+mainWorld+"/commands/bank.add?user=a,played", `{"coins":1}`)
	r.ok("PUT "+mainWorld+"/saves/default", "")
	r.buy("a;paid", "sword")
	r.ok("DELETE /v1/profiles/arena/a;paid", "") // which leaves only a history

	want := slices.Concat(both, []string{"a banned", "a|mailed", "a,played", "a;paid"})
	slices.Sort(want)
	for _, limit := range []string{"1", "2", "3", "100"} {
		if got := r.find("prefix=a&limit=" + limit); !slices.Equal(got, want) {
			t.Errorf("in pages of %s: %q, want %q", limit, got, want)
		}
	}
	other := r.signUp(deviceID + "2")
	for query, want := range map[string][]string{
		"prefix=a%7C": {"a|1", "a|mailed"}, "prefix=" + other: {other}, "prefix=A": nil,
		"provider=device&subject=" + deviceID: {account}, "provider=device&subject=" + deviceID + "3": nil,
	} {
		if got := r.find(query); !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", query, got, want)
		}
	}
	r.refused("GET /v1/users?subject=x", "", 400, "bad_input")
	r.refused("GET /v1/users?after=ann", "", 400, "bad_input")
	r.refused("GET /v1/users?provider=steam&subject=1", "", 404, "not_found")
	if audit := r.ok("GET /v1/audit", "").has("found " + account); strings.Contains(audit.body+r.log.String(), deviceID) {
		t.Error("a device's id, which signs its player in, was logged")
	}
}

func TestAUsersPageAndExportCoverACluster(t *testing.T) {
	redis := redistest.Start(t)
	node := func(c *gameserver.Config) {
		c.Store, c.Cluster = gameserver.StoreConfig{Redis: redis.URL()}, &gameserver.ClusterConfig{Lease: testkit.Patience, Silence: testkit.Patience}
	}
	far := newRig(t, withMarket, node)
	far.ok("PUT "+mainWorld, "")
	r := newRig(t, withMarket, node)
	r.shows("/v1/nodes", `"self":false`)
	far.shows("/v1/nodes", `"self":false`)
	user := r.signUp(deviceID)
	path := "/v1/users/" + user
	player := far.join(user, "main")
	far.call(player, "market.open", deal{Note: "mine"})
	far.ok("POST "+mainWorld+"/commands/bank.add?user="+user, `{"coins":7}`)
	r.as(supportToken, "GET "+path, "").has(`"user":"`+user, `"worlds":[{"kind":"arena","name":"main"}]`, `"provider":"device"`, `"value":{"coins":7}`)
	r.as(supportToken, "GET "+path+"/export", "").has(`"table":"market.hats"`, `"missed":[]`)
	r.mail(user, "market.earn", `{"gems":3}`)
	r.wantHistory(user, "market.earn admin ops "+user+" ok")

	r.as(supportToken, "DELETE "+mainWorld, "").isProblem("a stop through another node", 403, "forbidden")
	r.as(supportToken, "DELETE "+mainWorld+"/players/"+user+"?reason=bye", "")
	wantEnd(t, player, "kicked", "bye")
	r.ok("PUT /v1/bans/"+user, `{"reason":"spam"}`)
	r.ok("DELETE "+path+"/sessions", "")
	r.ok("GET "+path, "").has(`"worlds":[]`, `"reason":"spam"`, `"sessions":[]`)
	r.ok("GET /v1/users/nobody", "").has(`"identities":[]`, `"profiles":[]`, `"mail":[]`)
	r.refused("GET /v1/users/"+strings.Repeat("x", 257), "", 400, "bad_input")
}

func TestAnOperatorsLetterRunsOnceWithTheirName(t *testing.T) {
	r := newRig(t, withMarket)
	var operators sync.WaitGroup
	ids := make([]string, 4)
	for i := range ids {
		operators.Go(func() { ids[i] = r.mail("ann", "market.earn", `{"gems":3}`, "Idempotency-Key", "ticket-1") })
	}
	operators.Wait()
	if len(slices.Compact(ids)) != 1 {
		t.Errorf("one key gave the letters %q", ids)
	}
	r.as(writeToken, "POST /v1/users/ann/mail", letterFor("market.earn", `{"gems":4}`), "Idempotency-Key", "ticket-1").isProblem("another input", 409, "key_conflict")
	r.mail("bob", "market.earn", `{"gems":4}`, "Idempotency-Key", "ticket-1")
	mistake := "DELETE /v1/users/ann/mail/arena/" + r.mail("ann", "market.earn", `{"gems":3000}`)
	r.ok("GET /v1/users/ann/mail", "").has(`"state":"waiting"`, `"input":{"gems":3000},"sender":"ops"`)
	r.ok(mistake, "")
	r.refused(mistake, "", 404, "not_found")

	r.restart()
	r.join("ann", "main")
	r.wantHistory("ann", "market.earn admin ops ann ok")
	r.mail("ann", "market.earn", `{"gems":3}`, "Idempotency-Key", "ticket-1")
	r.mail("ann", "shop.give", `{"item":"axe"}`) // for plugins only
	r.mail("ann", "market.refund", `{"gems":5}`) // for the admin only
	r.wantHistory("ann", "market.refund admin ops ann ok", "shop.give admin ops ann refused bag_full", "market.earn admin ops ann ok")
	r.ok("GET /v1/users/ann", "").has(`"gems":5,"note":"true ops"`, `"state":"refused"`, `"code":"bag_full"`)
	r.ok("GET /v1/audit", "").has(`"details":"market.refund {\"gems\":5}"`)
}

func TestALetterThatCouldNeverRunIsRefusedWhenItIsSent(t *testing.T) {
	r := newRig(t, withMarket)
	const send = "POST /v1/users/ann/mail"
	r.refused(send, `{"kind":"arna","command":"market.earn"}`, 404, "not_found")
	r.refused(send, letterFor("market.ern", "{}"), 404, "unknown_command").has("market.earn")
	r.refused(send, letterFor("host.end", "{}"), 404, "unknown_command")
	r.refused(send, letterFor("market.settled", "{}"), 403, "forbidden").has("only for webhooks")
	r.refused(send, `{"kind":"lobby","command":"relay.chat"}`, 409, "conflict").has("saves no profile")
	r.refused(send, `{"kind":"arena"}`, 422, "bad_input")
	r.ok("GET /v1/users/ann/mail", "").has(`"letters":[]`)
}

func TestALetterForAMistypedIDIsRefused(t *testing.T) {
	r := newRig(t, withMarket)
	account := r.signUp(deviceID)
	r.ok("PUT /v1/bans/banned", "")
	r.mail("mailed", "shop.give", "{}")
	r.mail("mailed too", "shop.give", "{}")
	r.join("played", "main")
	r.ok("POST "+mainWorld+"/commands/bank.add?user=played", `{"coins":1}`)
	r.ok("DELETE "+mainWorld, "")
	r.join("playing", "other")

	const letter = `{"kind":"arena","command":"shop.give"}`
	for _, user := range []string{account, "banned", "mailed", "played", "playing"} {
		for _, typo := range []string{user[:len(user)-1], user + "x", strings.ToUpper(user)} {
			r.refused("POST /v1/users/"+typo+"/mail", letter, 404, "not_found").has(typo, "check the id")
			r.ok("GET /v1/users/"+typo+"/mail", "").has(`"letters":[]`)
		}
		r.ok("POST /v1/users/"+user+"/mail", letter)
	}
}

func TestAUsersMailIsPagedFromRefusedToWaiting(t *testing.T) {
	r := newRig(t, withMarket)
	r.join("ann", "main")
	want := []string{"refused" + r.mail("ann", "shop.give", "{}"), "refused" + r.mail("ann", "shop.give", "{}")}
	r.refusedMail("", 2)
	r.ok("DELETE "+mainWorld, "")
	want = append(want, "waiting"+r.mail("ann", "shop.give", "{}"), "waiting"+r.mail("ann", "shop.give", "{}"))
	var got []string
	for after := ""; len(got) == 0 || after != ""; {
		page := decode[struct {
			Letters []struct{ State, ID string }
			Next    string
		}](r.ok("GET /v1/users/ann/mail?limit=1&after="+url.QueryEscape(after), ""))
		got, after = append(got, page.Letters[0].State+page.Letters[0].ID), page.Next
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnExportHasAllOfAUsersAndNothingOfAnothers(t *testing.T) {
	r := newRig(t, withMarket)
	user := r.signUp(deviceID)
	r.call(r.join(user, "old"), "market.open", deal{Note: "stopped"})
	r.ok("DELETE /v1/worlds/arena/old", "")
	r.strand(user, "30")
	player := r.join(user, "here")
	r.call(r.join("bob", "here"), "market.open", deal{Note: "bob's"})
	r.call(player, "market.open", deal{Note: "earlier"})
	r.ok("PUT /v1/worlds/arena/here/saves/backup", "")
	r.call(player, "market.open", deal{Note: "now"})
	r.buy(user, "sword")
	r.refusedMail("", 1)
	r.ok("POST /v1/worlds/arena/here/commands/bank.add?user="+user, `{"coins":7}`)

	file := r.as(supportToken, "GET /v1/users/"+user+"/export", "").has(
		`"provider":"device"`, `"value":{"coins":7}`, `"state":"refused"`, `"data":{"coins":30}`, `"command":"shop.paid"`, `"missed":[]`)
	var owned []string
	for _, w := range decode[struct {
		Worlds []struct {
			Name, Slot string
			Rows       []struct {
				Table string
				Value deal
			}
		}
	}](file).Worlds {
		for _, row := range w.Rows {
			owned = append(owned, strings.Join([]string{w.Name, w.Slot, row.Table, row.Value.Note}, " "))
		}
	}
	for _, want := range []string{"here  market.stalls now", "here  market.hats now", "here backup market.stalls earlier", "old default market.stalls stopped"} {
		if !slices.Contains(owned, want) {
			t.Errorf("%q is not among %q", want, owned)
		}
	}
	if strings.Contains(file.body, "bob") || strings.Contains(file.body, deviceID) {
		t.Errorf("the export gives away too much: %s", file.body)
	}
	r.ok("PUT /v1/bans/"+user, `{"reason":"spam"}`)
	r.ok("GET /v1/users/"+user+"/export", "").has(`"reason":"spam"`)
}
