//go:build unix

package erasure

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/postgrestest"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

// The victim's id is escaped differently in keys, URLs and JSON, and its marker in none.
const marker, victim = "zq7victim", marker + `/é <"&`

var ann = regexp.MustCompile(`(^|["/ ])ann($|["/ ])`)

type object = map[string]any

// fillStore leaves the victim and ann in stopped worlds, slots, profiles, mail and logs. The server is then stopped.
func fillStore(r *rig) {
	r.visit("lobby", "main", "bob", "friends.set", object{"users": []string{"joanna", victim, "ann"}})
	r.visit("lobby", "main", "joanna", "friends.set", object{"users": []string{victim, "ann-marie", "channel"}})
	r.visit("lobby", "main", "ann-marie", "friends.set", object{"users": []string{"joanna"}})
	r.visit("lobby", "main", "ann", "friends.set", object{"users": []string{victim}})
	r.visit("gone", "main", victim, "market.sell", "relic")
	r.visit("gone", "main", "joanna", "market.sell", "channel")
	r.visit("yard", "main", "joanna", "objectsim.register", nil)
	yard := r.Join("yard", "main", victim)
	testkit.OK(r.t, yard.CallWithKey(servertest.Context(r.t), "first", "objectsim.register", nil, nil))
	r.call(yard, "relay.chat", object{"text": "hello"})
	r.Admin("DELETE", "/v1/worlds/yard/main/players/-?user=zq7victim%2F%C3%A9+%3C%22%26", nil, nil)
	r.Admin("DELETE", "/v1/worlds/yard/main", nil, nil)

	const attic = "/v1/worlds/town/attic"
	them, bob := r.Join("town", "attic", victim), r.Join("town", "attic", "bob")
	r.Join("town", "attic", "ann-marie")
	r.call(them, "market.sell", "vase")
	r.call(bob, "market.sell", "lamp")
	r.call(bob, "market.sell", "channel")
	r.call(them, "market.bid", object{"name": "lamp", "bid": 3})
	testkit.OK(r.t, bob.CallWithKey(servertest.Context(r.t), "bid", "market.bid", object{"name": "vase", "bid": 7}, nil))
	r.Admin("PUT", attic+"/saves/kept", nil, nil)
	r.Admin("POST", attic+"/saves/kept/load", nil, nil)
	for _, parcel := range []object{
		{"to": victim, "from": "bob", "refuse": true}, {"to": "bob", "from": victim, "refuse": true},
		{"to": "dan", "from": victim, "coins": 5}, {"to": "ann", "from": "joanna", "coins": 1},
	} {
		r.Admin("POST", attic+"/commands/market.post", parcel, nil)
	}
	testkit.Eventually(r.t, "two letters are refused", func() bool {
		var page struct{ Letters []struct{} }
		r.Admin("GET", "/v1/mail/refused", nil, &page)
		return len(page.Letters) == 2
	})
	r.Admin("PUT", "/v1/bans/ann", object{"reason": "helped joanna"}, nil)
	r.Admin("PUT", "/v1/bans/eve", object{"reason": "cheated ann in the channel"}, nil)
	if linked := r.Request("PUT", "/v1/me/identities/device", object{"token": "a-device-of-the-victim"}, "Authorization", "Bearer "+r.Token(victim)); linked.Status != http.StatusOK {
		r.t.Fatalf("linking gave %+v", linked)
	}
	bob.Leave()
	r.Admin("DELETE", attic, nil, nil)
	port := r.Join("town", "port", victim)
	r.Term()
	r.Wait()
	port.Leave() // Their seat is in the save, and they never come back to it.
}

// play gives the victim a ticket that is never followed, and a place in a running world, where bob has bid for their lot.
func play(r *rig, other *servertest.Server) (them, bob *client.World) {
	r.Admin("POST", "/v1/worlds/town/port/commands/market.ship", object{"to": victim, "coins": 1}, nil)
	testkit.Eventually(r.t, "the ticket is stored", func() bool {
		var page struct{ Transfers []struct{} }
		r.Admin("GET", "/v1/transfers", nil, &page)
		return len(page.Transfers) == 1
	})
	them, bob = other.Join("town", "live", victim), other.Join("town", "live", "bob")
	r.call(them, "market.sell", "rug")
	r.call(bob, "market.bid", object{"name": "rug", "bid": 20})
	r.Admin("PUT", "/v1/worlds/town/live/saves/kept", nil, nil)
	return them, bob
}

// checkErased compares the store with what it had before.
func checkErased(r *rig, before map[string]string) {
	t, after := r.t, r.records()
	names := func(key, value string) bool {
		return strings.Contains(key+value, marker) || ann.MatchString(key) || ann.MatchString(value)
	}
	for key, value := range after {
		if names(key, value) {
			t.Errorf("%s still has %q", key, value)
		}
	}
	// Whatever was at rest, and did not name them, has not been touched.
	atRest := regexp.MustCompile(`^(slot/(town/attic|yard|gone)|profile/\w+/(joanna|ann-marie)|world/(town/attic|yard|gone))`)
	held, compared := map[string]bool{}, 0
	for key, value := range before {
		switch space, row, _ := strings.Cut(key, " "); {
		case names(key, value):
			held[strings.Join(strings.Split(space, "/")[:2], "/")] = true
		case atRest.MatchString(key) && row != "header" && !strings.HasPrefix(row, "objectsim.ids"):
			if compared++; after[key] != value {
				t.Errorf("%s was %q, and is %q", key, value, after[key])
			}
		}
	}
	for _, space := range []string{
		"slot/town", "slot/yard", "slot/gone", "ledger/yard", "profile/main", "profile/gone", "mail/main", "collection/refused-mail",
		"collection/bans", "collection/audit", "collection/accounts", "collection/webhooks.pending.stats", "collection/history%2Fbob",
	} {
		if !held[space] || compared < 20 {
			t.Errorf("the test put nobody in %s, or compared only %d records", space, compared)
		}
	}
	for key, want := range map[string]string{
		"profile/main/bob friends.lists/bob":       `{"users":["joanna"]}`,
		"profile/main/joanna friends.lists/joanna": `{"users":["ann-marie","channel"]}`,
		"slot/town/attic/kept market.lots/lamp":    `"bidder":""`,
		"collection/bans eve":                      ` in the channel"`,
		"expiry yard/main":                         before["expiry yard/main"],
	} {
		if want == "" || !strings.Contains(after[key], want) {
			t.Errorf("%s is %q, which lacks %q", key, after[key], want)
		}
	}
}

func awaitCoins(t *testing.T, world *client.World, want int) {
	t.Helper()
	testkit.Eventually(t, fmt.Sprint("the purse has ", want), func() bool {
		purse, _ := client.NewTable[struct{ Coins int }](world, "market.purses").Get(world.Status().User)
		return purse.Coins == want
	})
}

// refunds is what bob had bid in the running world and in the stopped one, and what the
// office pays him when each tells it. Their other slots pay nothing.
const refunds = 20 + 7 + 2*100

func restart(r *rig) (before map[string]string) {
	before = r.records()
	r.SetConfig(r.base + kinds)
	r.Restart()
	return before
}

const goneKind = "  gone: {plugins: [{name: market}]}\n"

func TestErasesTwoUsersFromEverywhereWhilePlayGoesOn(t *testing.T) {
	t.Parallel()
	r := start(t, "", goneKind)
	fillStore(r)
	before := restart(r)
	old := r.Client(victim)
	_, bob := play(r, r.Server)

	status, first := request(t, r.Server, victim)
	if status != http.StatusAccepted || !slices.Contains(first.NotReached, "recordings of worlds") {
		t.Errorf("the first request gave %d %+v", status, first)
	}
	erase(t, r.Server, "ann")
	erase(t, r.Server, victim)
	for _, user := range []string{victim, "ann"} {
		ended := reportOf(r.Server, user)
		if status, _ := request(t, r.Server, user); status != http.StatusNoContent || ended.State != "done" || len(ended.Remains) > 0 {
			t.Errorf("a repeat gave %d after %+v", status, ended)
		}
	}
	if err := old.World("town", "live").Join(servertest.Context(t), nil); err == nil || !strings.Contains(err.Error(), "unauthorized") {
		t.Errorf("a join with an old token gave %v", err)
	}
	awaitCoins(t, bob, refunds)
	awaitCoins(t, r.Join("town", "live", "dan"), 5)
	if lots := client.NewTable[object](bob, "market.lots").All(); len(lots) > 0 {
		t.Errorf("bob still sees %v", lots)
	}
	r.Admin("GET", "/v1/bans/eve", nil, nil)
	if response, _ := r.TryAdmin("GET", "/v1/bans/ann", nil); response.Status != http.StatusNotFound {
		t.Errorf("ann's ban gave %+v", response)
	}
	if audit, _ := r.TryAdmin("GET", "/v1/audit?limit=1000", nil); !strings.Contains(audit.Body, "/v1/users/"+first.Pseudonym) || !strings.Contains(audit.Body, "?user="+first.Pseudonym) {
		t.Errorf("the audit log is %s", audit.Body)
	}
	if backup, _ := r.TryAdmin("GET", "/v1/backup", nil); !strings.Contains(backup.Body, "joanna") || strings.Contains(backup.Body, marker) || ann.MatchString(backup.Body) {
		t.Errorf("the backup is %s", backup.Body)
	}
	r.Term()
	r.Wait()
	checkErased(r, before)
}

func TestResumesAfterAKill(t *testing.T) {
	t.Parallel()
	r := start(t, "", goneKind)
	fillStore(r)
	before := restart(r)
	play(r, r.Server)
	r.armHang()
	request(t, r.Server, victim)
	r.AwaitLog("hanging in the hook")
	if err := r.Client(victim).World("town", "live").Join(servertest.Context(t), nil); err == nil || !strings.Contains(err.Error(), "unauthorized") {
		t.Errorf("a join during the erasure gave %v", err)
	}

	r.Restart()
	testkit.Eventually(t, "it ends with no new request", func() bool { return reportOf(r.Server, victim).State == "done" })
	erase(t, r.Server, "ann")
	awaitCoins(t, r.Join("town", "live", "bob"), refunds)
	r.Term()
	r.Wait()
	checkErased(r, before)
}

func TestAnotherNodeTakesOver(t *testing.T) {
	t.Parallel()
	t.Run("redis", func(t *testing.T) { checkTakeOver(t, redistest.Start(t).URL()) })
	t.Run("postgres", func(t *testing.T) { checkTakeOver(t, postgrestest.Start(t).URL()) })
}

func checkTakeOver(t *testing.T, url string) {
	t.Parallel()
	r := start(t, url, goneKind)
	fillStore(r)
	before := restart(r)
	nodes := []*servertest.Server{r.Server, r.node(kinds), r.node(kinds)}
	for _, node := range nodes {
		testkit.Eventually(t, "the nodes know each other", func() bool {
			var list struct{ Nodes []struct{} }
			node.Admin("GET", "/v1/nodes", nil, &list)
			return len(list.Nodes) == len(nodes)
		})
	}
	play(r, nodes[1])
	r.armHang()
	request(t, nodes[2], victim)
	r.AwaitLog("hanging in the hook") // The first node leads.
	r.Kill()

	erase(t, nodes[2], victim)
	erase(t, nodes[1], "ann")
	awaitCoins(t, nodes[2].Join("town", "live", "bob"), refunds)
	for _, node := range nodes[1:] {
		node.Term()
		node.Wait()
	}
	checkErased(r, before)
}

func TestNamesWhatItCannotRemove(t *testing.T) {
	t.Parallel()
	const diaries = "  open: {plugins: [{name: diary}]}\n  locked: {plugins: [{name: diary, config: {version: %d}}]}\n"
	r := start(t, "", fmt.Sprintf(diaries, 1)+"  shrunk: {plugins: [{name: relay}, {name: diary}]}\n")
	r.visit("shrunk", "running", victim, "diary.sign", nil)
	r.visit("open", "stopped", victim, "diary.sign", nil)
	r.visit("locked", "stopped", victim, "diary.sign", nil)
	r.Term()
	r.Wait()
	r.SetConfig(r.base + kinds + fmt.Sprintf(diaries, 2) + "  shrunk: {plugins: [{name: relay}]}\n")
	r.Restart()
	r.Join("shrunk", "running", "bob")
	r.visit("open", "running", victim, "diary.sign", nil)

	told := erase(t, r.Server, victim)
	text := fmt.Sprint(told.Remains)
	for _, want := range []string{
		"world open/running table diary.pages", "world open/stopped, slot default table diary.pages",
		"world shrunk/running table diary.pages", "world locked/stopped, slot default no hook ran",
	} {
		if !strings.Contains(text, want) || told.State != "done" || text != fmt.Sprint(reportOf(r.Server, victim).Remains) {
			t.Errorf("%q is not in the last 202, or not in the report: %+v", want, told)
		}
	}
	r.Term()
	r.Wait()
	for key, value := range r.records() {
		if strings.Contains(key+value, marker) && !strings.HasSuffix(key, "diary.pages/visitors") {
			t.Errorf("%s still has %q", key, value)
		}
	}
}

func TestErasesAgainWhatRemained(t *testing.T) {
	t.Parallel()
	const diary = "  open: {plugins: [{name: diary, process: true, config: {hook: %t}}]}\n"
	r := start(t, "", fmt.Sprintf(diary, false))
	r.visit("open", "main", victim, "diary.sign", nil)
	first := erase(t, r.Server, victim)
	expectNewErasure := func(after string) {
		t.Helper()
		before := reportOf(r.Server, victim).Requested
		testkit.Eventually(t, "what remains is told after "+after, func() bool {
			status, told := request(t, r.Server, victim)
			if status != http.StatusAccepted || !told.Requested.After(before) {
				t.Fatalf("a request after %s gave %d %+v", after, status, told)
			}
			return told.State == "done" && len(told.Remains) == len(first.Remains)
		})
	}
	expectNewErasure("a 204")
	r.Admin("POST", "/v1/plugins/diary/reload", nil, nil)
	expectNewErasure("a reload")

	r.Term()
	r.Wait()
	r.SetConfig(r.base + kinds + fmt.Sprintf(diary, true))
	r.Restart()
	erase(t, r.Server, victim)
	if backup, _ := r.TryAdmin("GET", "/v1/backup", nil); !strings.Contains(backup.Body, "diary") || strings.Contains(backup.Body, marker) {
		t.Errorf("with the hook, the backup is %s", backup.Body)
	}
}

func TestARecordingOfAnErasureReplays(t *testing.T) {
	t.Parallel()
	r, folder := start(t, "", ""), t.TempDir()
	r.Term()
	r.Wait()
	r.SetConfig(fmt.Sprintf("record: {dir: %q}\n", folder) + r.base + kinds)
	r.Restart()
	const recording = "/v1/worlds/town/live/recording"
	them, bob := r.Join("town", "live", victim), r.Join("town", "live", "bob")
	r.Admin("PUT", recording, nil, nil)
	r.call(them, "market.sell", "rug")
	r.call(bob, "market.bid", object{"name": "rug", "bid": 20})
	erase(t, r.Server, victim)
	awaitCoins(t, bob, 20+100)
	r.call(bob, "market.sell", "lamp")
	last := fmt.Sprint(bob.Status().Tick)
	r.call(bob, "market.sell", "vase")
	var file struct{ ID string }
	r.Admin("DELETE", recording, nil, &file)

	replay := func(flags ...string) servertest.Result {
		args := append([]string{"replay", "--config", r.ConfigFile, filepath.Join(folder, file.ID)}, flags...)
		return servertest.Run(t, programs.Build(t, "e2e/erasure/game"), args...)
	}
	if got := replay(); got.Code != 0 || !strings.Contains(got.Stdout, "identical") {
		t.Errorf("the replay gave %+v", got)
	}
	refund := regexp.MustCompile(`"coins": ?120`)
	if got := replay("--state", last); !refund.MatchString(got.Stdout) || strings.Contains(got.Stdout, marker) {
		t.Errorf("the replayed state is %+v", got)
	}
}

func TestWaitsForAChildThatIsDown(t *testing.T) {
	t.Parallel()
	r := start(t, "", "")
	allowed := filepath.Join(t.TempDir(), "allowed")
	testkit.OK(t, os.WriteFile(allowed, nil, 0o600))
	script := fmt.Sprintf("test -e %s && echo $$ >%[1]s && exec %s", allowed, programs.Build(t, "e2e/erasure/game"))
	r.SetConfig(r.base + fmt.Sprintf("\nkinds: {town: {plugins: [{name: market, command: [sh, -c, %q]}]}}", script))
	r.Restart()
	r.visit("town", "attic", victim, "market.sell", "vase")
	r.visit("town", "attic", "bob", "market.bid", object{"name": "vase", "bid": 7})
	r.Admin("DELETE", "/v1/worlds/town/attic", nil, nil)
	written, err := os.ReadFile(allowed)
	testkit.OK(t, errors.Join(err, os.Remove(allowed)))
	child, err := strconv.Atoi(strings.TrimSpace(string(written)))
	testkit.OK(t, err)
	testkit.OK(t, syscall.Kill(child, syscall.SIGKILL))

	request(t, r.Server, victim)
	testkit.Eventually(t, "the report says why it waits", func() bool {
		told := reportOf(r.Server, victim)
		return told.State == "running" && strings.Contains(told.Waiting, "world town/attic: a plugin did not handle the erasure")
	})
	testkit.OK(t, os.WriteFile(allowed, nil, 0o600))
	erase(t, r.Server, victim)
	awaitCoins(t, r.Join("town", "attic", "bob"), 7+100)
}

func TestAStrangerIsErasedAtOnceAndSomeoneWhoIsBackAgain(t *testing.T) {
	t.Parallel()
	r := start(t, "", "")
	erase(t, r.Server, "ann")
	if told := reportOf(r.Server, "ann"); told.Passes != 1 {
		t.Errorf("a stranger's erasure is %+v", told)
	}
	r.visit("yard", "main", "ann", "objectsim.register", nil)
	if status, _ := request(t, r.Server, "ann"); status != http.StatusAccepted {
		t.Errorf("a request after they came back gave %d", status)
	}
	erase(t, r.Server, "ann")
	if objects := client.NewTable[object](r.Join("yard", "main", "bob"), "objectsim.objects").All(); len(objects) > 0 {
		t.Errorf("the yard has %v", objects)
	}
}
