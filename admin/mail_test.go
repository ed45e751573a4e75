package admin_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
)

const shopSecret = "shop-secret-0123456789abcdef"

// shop mails what a webhook says was bought, to bags that are full until an operator widens them.
func shop(w *framework.World) error {
	type order struct {
		User string `json:"user"`
		Item string `json:"item"`
	}
	type bag struct {
		Room  int    `json:"room"`
		Items string `json:"items"`
	}
	const give framework.Command[order, struct{}] = "shop.give"
	bags := framework.NewTable[bag](w, "bags", framework.Profile, framework.OwnerOnly)
	framework.HandleAction(w, "paid", func(_ framework.Call, o order) error {
		give.Mail(w, o.User, o)
		return nil
	}, framework.ByWebhook|framework.ByAdmin)
	framework.HandleAction(w, give, func(c framework.Call, o order) error {
		if b, _ := bags.Get(c.User); b.Room == 0 {
			return framework.Errorf("bag_full", "the bag is full")
		}
		bags.UpdateOwned(c.User, c.User, func(b *bag) { b.Room, b.Items = b.Room-1, b.Items+o.Item+";" })
		return nil
	}, framework.ByPlugin)
	widen := func(c framework.Call, _ struct{}) error {
		bags.UpdateOwned(c.User, c.User, func(b *bag) { b.Room += 10 })
		return nil
	}
	framework.HandleAction(w, "widen", widen, framework.ByAdmin)
	framework.HandleAction(w, "enlarge", widen, framework.ByPlugin)
	framework.HandleAction(w, "ship", func(c framework.Call, cargo coins) error {
		to := framework.Move{User: c.User, Kind: "arena", Name: "island"}
		if cargo.Coins > 0 {
			to.Data = cargo
		}
		framework.Transfer.Send(w, to)
		return nil
	}, framework.ByAdmin)
	return nil
}

func withShop(c *gameserver.Config) {
	c.Kinds["arena"] = gameserver.KindConfig{TickRate: 100, Plugins: []gameserver.PluginConfig{{Name: "bank"}, {Name: "shop"}}}
	c.Webhooks.Inbound = []gameserver.InboundWebhook{
		{Name: "shop", Scheme: "github", Secrets: []string{shopSecret}, Kind: "arena", World: "till", Command: "shop.paid"},
	}
}

func (r *rig) buy(user, item string) {
	r.t.Helper()
	body := fmt.Sprintf(`{"user":%q,"item":%q}`, user, item)
	mac := hmac.New(sha256.New, []byte(shopSecret))
	mac.Write([]byte(body))
	response := r.open("", "POST", r.URL()+"/v1/webhooks/shop", body, "Content-Type", "application/json",
		"X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)), "X-GitHub-Delivery", item, "X-GitHub-Event", "purchase")
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		r.t.Fatalf("the webhook got %s", response.Status)
	}
}

type letterPage struct {
	Letters []struct{ ID, User string }
	Next    string
}

// refusedMail waits until a query lists that many letters.
func (r *rig) refusedMail(query string, n int) (page letterPage) {
	r.t.Helper()
	testkit.Eventually(r.t, fmt.Sprintf("%q lists %d letters", query, n), func() bool {
		page = decode[letterPage](r.ok("GET /v1/mail/refused"+query, ""))
		return len(page.Letters) == n
	})
	return page
}

// shows waits until a GET's answer has a text.
func (r *rig) shows(path, text string) {
	r.t.Helper()
	testkit.Eventually(r.t, path+" has "+text, func() bool { return strings.Contains(r.as(readToken, "GET "+path, "").body, text) })
}

func TestARefusedPurchaseIsRetriedAndRunsOnce(t *testing.T) {
	r := newRig(t, withShop)
	r.join("ann", "main")
	r.buy("ann", "sword")
	retry := "/v1/mail/refused/arena/ann/" + r.refusedMail("", 1).Letters[0].ID + "/retry"
	r.ok("GET /v1/mail/refused", "").has(`"command":"shop.give"`, `"item":"sword"`, `"code":"bag_full"`, "the bag is full", `"world":"arena/main"`)

	r.ok("POST "+retry, "") // too soon
	r.refusedMail("", 1)
	r.ok("POST "+mainWorld+"/commands/shop.widen?user=ann", "")
	var accepted atomic.Int32
	var operators sync.WaitGroup
	for range 8 {
		operators.Go(func() {
			if r.as(writeToken, "POST "+retry, "").status == 204 {
				accepted.Add(1)
			}
		})
	}
	operators.Wait()
	if accepted.Load() != 1 {
		t.Errorf("%d of 8 retries at once were accepted", accepted.Load())
	}
	r.shows(mainWorld+"/state", `"items":"sword;"`)
	r.refused("POST "+retry, "", 404, "not_found")
	r.shows("/v1/audit", `"action":"retry-mail"`)

	r.restart()
	r.join("ann", "main")
	r.buy("ann", "shield")
	r.shows(mainWorld+"/state", `"items":"sword;shield;"`)
	r.refusedMail("", 0)
}

func TestRefusedMailIsFilteredPagedAndDeleted(t *testing.T) {
	r := newRig(t, withShop)
	for i, user := range []string{"ann", "ann", "ann/x", "anna"} {
		r.join(user, "main")
		r.buy(user, fmt.Sprint("item", i))
	}
	r.refusedMail("?group=arena", 4)
	r.refusedMail("?group=aren", 0)
	r.refusedMail("?user=ann", 2)
	first := r.refusedMail("?limit=3", 3)
	last := r.refusedMail("?limit=3&after="+url.QueryEscape(first.Next), 1)
	if last.Next != "" || last.Letters[0].User != "anna" {
		t.Errorf("the last page is %+v", last)
	}
	r.ok("DELETE /v1/mail/refused/arena/ann%2Fx/"+r.refusedMail("?group=arena&user=ann/x", 1).Letters[0].ID, "")
	r.shows("/v1/audit", `"details":"shop.give"`)
	r.ok("DELETE /v1/profiles/arena/ann", "")
	if left := r.refusedMail("", 1); left.Letters[0].User != "anna" {
		t.Errorf("%+v is left", left)
	}
}

// strand transfers a user, with coins, whose client does not follow.
func (r *rig) strand(user, coins string) {
	r.t.Helper()
	token, err := r.Token(user, 0)
	testkit.OK(r.t, err)
	conn, _, err := websocket.Dial(r.t.Context(), r.URL()+mainWorld+"/ws", &websocket.DialOptions{Subprotocols: []string{"gameserver.v1.json"}}) //nolint:bodyclose // the connection has it
	testkit.OK(r.t, err)
	defer conn.CloseNow()
	testkit.OK(r.t, conn.Write(r.t.Context(), websocket.MessageText, []byte(`{"t":"join","token":"`+token+`"}`)))
	_, _, err = conn.Read(r.t.Context())
	testkit.OK(r.t, err)
	r.ok("POST "+mainWorld+"/commands/shop.ship?user="+url.QueryEscape(user), `{"coins":`+coins+`}`)
	for err == nil { // until the server sends it on
		_, _, err = conn.Read(r.t.Context())
	}
}

func TestTransfersAreListedUntilTheirDataIsDelivered(t *testing.T) {
	r := newRig(t, withShop)
	r.strand("a/b", "30")
	r.strand("bob", "0")
	r.strand("cy", "5")
	r.shows("/v1/transfers", `"user":"cy"`)
	type page struct {
		Transfers []struct{ User string }
		Next      string
	}
	first := decode[page](r.ok("GET /v1/transfers?limit=1", "").has(`"user":"a/b"`, `"from":"arena/main","to":"arena/island","data":{"coins":30},"at":"2`))
	if rest := decode[page](r.ok("GET /v1/transfers?after="+url.QueryEscape(first.Next), "")); len(rest.Transfers) != 1 || rest.Transfers[0].User != "cy" {
		t.Errorf("the second page is %+v", rest)
	}
	r.ok("DELETE /v1/profiles/arena/a%2Fb", "")
	r.ok("GET /v1/transfers?user=a%2Fb", "").has(`"transfers":[]`)
	r.ok("GET /v1/transfers?user=cy", "").has(`"coins":5`)
	r.join("cy", "island")
	r.shows("/v1/transfers?user=cy", `"transfers":[]`)
}
