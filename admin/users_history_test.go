package admin_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/transports/client"
)

const supportToken = "support-token-0123456789abcdef"

type deal struct {
	To   string `json:"to,omitempty"`
	Gems int    `json:"gems,omitempty"`
	Note string `json:"note,omitempty"`
}

// market keeps gems in profiles, stalls with the world, and hats in memory.
func market(w *framework.World) error {
	const (
		earn framework.Command[deal, deal]     = "market.earn"
		give framework.Command[deal, struct{}] = "shop.give"
	)
	gems := framework.NewTable[deal](w, "gems", framework.Profile, framework.OwnerOnly)
	stalls, hats := framework.NewTable[deal](w, "stalls", framework.Saved), framework.NewTable[deal](w, "hats")
	add := func(user string, n int) { gems.UpdateOwned(user, user, func(d *deal) { d.Gems += n }) }
	framework.Handle(w, earn, func(c framework.Call, in deal) (deal, error) {
		switch in.Note {
		case "crash":
			panic("the till is on fire")
		case "later":
			return in, framework.Errorf("try_again", "not yet")
		}
		add(c.User, in.Gems)
		return in, nil
	}, framework.Durable)
	framework.HandleAction(w, "trade", func(c framework.Call, in deal) error {
		add(in.To, in.Gems)
		if add(c.User, -in.Gems); in.Gems > 100 {
			return framework.Errorf("too_poor", "you lack the gems")
		}
		return nil
	}, framework.Durable)
	framework.Handle(w, "work", func(c framework.Call, in deal) (deal, error) { return earn.Forward(w, c, in) }, framework.Durable)
	framework.HandleAction(w, "tip", func(_ framework.Call, in deal) error {
		earn.SendFor(w, in.To, in)
		return nil
	})
	framework.HandleAction(w, "gift", func(_ framework.Call, in deal) error {
		give.Mail(w, in.To, deal{})
		return nil
	})
	framework.HandleAction(w, "open", func(c framework.Call, in deal) error {
		stalls.SetOwned(c.User, c.User, in)
		hats.SetOwned(c.User, c.User, in)
		return nil
	})
	framework.HandleAction(w, "refund", func(c framework.Call, in deal) error {
		gems.SetOwned(c.User, c.User, deal{Gems: in.Gems, Note: fmt.Sprint(c.By == framework.ByAdmin, " ", c.Sender)})
		return nil
	}, framework.ByAdmin)
	framework.HandleAction(w, "rain", func(_ framework.Call, in deal) error {
		for i := range in.Gems {
			earn.Mail(w, fmt.Sprint("u", i), deal{Gems: 1})
		}
		return nil
	}, framework.ByAdmin)
	framework.HandleAction(w, "settled", func(framework.Call, deal) error { return nil }, framework.ByWebhook)
	return nil
}

func withMarket(c *gameserver.Config) {
	withShop(c)
	arena := c.Kinds["arena"]
	arena.Plugins = append(arena.Plugins, gameserver.PluginConfig{Name: "market"}, gameserver.PluginConfig{Name: "save"})
	c.Kinds["arena"], c.Kinds["lobby"] = arena, gameserver.KindConfig{Plugins: []gameserver.PluginConfig{{Name: "relay"}}}
	c.Auth.Devices = new(true)
	c.Admin.Tokens = append(c.Admin.Tokens, gameserver.AdminToken{Name: "helpdesk", Role: "Support", Token: supportToken})
}

type historyEntry struct {
	At                             time.Time
	World, Command, Caller, Sender string
	User, Key, Outcome, Forward    string
	Mail                           bool
	Input, Value                   json.RawMessage
	InputBytes                     int `json:"input_bytes"`
	Error                          struct{ Code string }
}

func (e historyEntry) String() string {
	return strings.Join(strings.Fields(strings.Join([]string{e.Command, e.Caller, e.Sender, e.User, e.Outcome, e.Forward, e.Error.Code}, " ")), " ")
}

// history reads all of a user's, a few at a time.
func (r *rig) history(user string) (all []historyEntry) {
	r.t.Helper()
	for after := ""; ; {
		page := decode[struct {
			Entries []historyEntry
			Next    string
		}](r.ok("GET /v1/users/-/history?limit=4&user="+url.QueryEscape(user)+"&after="+url.QueryEscape(after), ""))
		if all, after = append(all, page.Entries...), page.Next; after == "" {
			return all
		}
	}
}

// wantHistory waits for as many entries as it is given, and compares them.
func (r *rig) wantHistory(user string, newestFirst ...string) (entries []historyEntry) {
	r.t.Helper()
	testkit.Eventually(r.t, fmt.Sprintf("%s has %d entries", user, len(newestFirst)), func() bool {
		entries = r.history(user)
		return len(entries) >= len(newestFirst)
	})
	if !slices.EqualFunc(entries, newestFirst, func(e historyEntry, want string) bool { return e.String() == want }) {
		r.t.Fatalf("the history of %s is %q, want %q", user, entries, newestFirst)
	}
	return entries
}

func (r *rig) call(w *client.World, command string, in deal) {
	r.t.Helper()
	testkit.OK(r.t, w.Call(r.t.Context(), command, in, nil))
}

func TestAHistoryHasEachRunOfADurableCommandOnce(t *testing.T) {
	r := newRig(t, withMarket)
	ann, bob := r.join("ann", "main"), r.join("bob", "main")
	r.call(ann, "market.open", deal{})
	for range 2 {
		testkit.OK(t, ann.CallWithKey(t.Context(), "k1", "market.earn", deal{Gems: 9}, nil))
	}
	if len(r.history("ann")) != 1 {
		t.Error("a durable command was answered before its entry was stored")
	}
	r.call(ann, "market.trade", deal{To: "bob", Gems: 2})
	wantCode(t, ann.Call(t.Context(), "market.trade", deal{To: "bob", Gems: 200}, nil), "too_poor", "")
	r.refused("POST "+mainWorld+"/commands/market.earn?user=ann", `{"note":"later"}`, 503, "try_again")
	r.call(ann, "market.work", deal{Gems: 1})
	r.refused("POST "+mainWorld+"/commands/market.earn?user=ann", `{"note":"crash"}`, 500, "plugin_failed")
	r.ok("POST "+mainWorld+"/commands/bank.add?user=ann", `{"coins":1}`)
	r.ok("POST "+mainWorld+"/commands/bank.add?user=ann&durable", `{"coins":1}`)
	r.call(bob, "market.tip", deal{To: "ann", Note: strings.Repeat("é", 3000)})

	r.restart()
	entries := r.wantHistory("ann",
		"market.earn plugin market ann ok",
		"bank.add admin ops ann ok",
		"market.earn admin ops ann crashed plugin_failed",
		"market.earn plugin market ann ok",
		"market.work player ann forwarded market.earn",
		"market.trade player ann refused too_poor",
		"market.trade player ann ok",
		"market.earn player ann ok")
	r.wantHistory("bob", "market.trade player ann ok")
	first, long := entries[len(entries)-1], entries[0]
	if string(first.Input) != `{"gems":9}` || string(first.Value) != `{"gems":9}` || first.World != "arena/main" || first.Key != "k1" || time.Since(first.At).Abs() > time.Hour {
		t.Errorf("the first entry is %#v", first)
	}
	if !strings.HasPrefix(string(long.Input), `"{\"to\":\"ann\",\"note\":\"éé`) || long.InputBytes != 6022 || len(long.Input) > 2100 || len(long.Value) > 2100 {
		t.Errorf("an input of %d bytes was kept as %d: %.50s", long.InputBytes, len(long.Input), long.Input)
	}
}

func TestAPaymentCanBeFollowedFromItsWebhookToTheBag(t *testing.T) {
	r := newRig(t, withMarket)
	r.buy("ann", "sword")
	r.buy("ann", "sword")
	r.wantHistory("ann", "shop.paid webhook shop ok")
	r.join("ann", "main")
	letter := r.refusedMail("", 1).Letters[0].ID
	r.ok("POST "+mainWorld+"/commands/shop.widen?user=ann", "")
	if a := r.as(supportToken, "POST /v1/mail/refused/arena/ann/"+letter+"/retry", ""); a.status != 204 {
		t.Fatal(a.status, a.body)
	}
	entries := r.wantHistory("ann", "shop.give plugin shop ann ok", "shop.give plugin shop ann refused bag_full", "shop.paid webhook shop ok")
	if !entries[0].Mail || entries[2].Mail || entries[2].World != "arena/till" {
		t.Errorf("got %#v", entries)
	}
}

func TestAMassMailShowsForEveryoneWhenItIsDelivered(t *testing.T) {
	r := newRig(t, withMarket)
	r.ok("POST "+mainWorld+"/commands/market.rain?durable", `{"gems":300}`)
	r.wantHistory("u127", "market.rain admin ops ok")
	r.join("u128", "main")
	r.wantHistory("u128", "market.earn plugin market u128 ok")
}

func TestOtherPlayersCannotPushAnythingOutOfAHistory(t *testing.T) {
	r := newRig(t, withMarket, func(c *gameserver.Config) { c.History.Entries = 3 })
	ann, bob := r.join("ann", "main"), r.join("bob", "main")
	r.ok("POST "+mainWorld+"/commands/shop.widen?user=ann", "")
	r.buy("ann", "sword")
	r.wantHistory("ann", "shop.give plugin shop ann ok", "shop.paid webhook shop ok")
	for range 5 {
		r.call(ann, "market.earn", deal{Gems: 1})
	}
	for range 12 {
		r.call(bob, "market.trade", deal{To: "ann", Gems: 1})
		r.call(bob, "market.gift", deal{To: "ann"}) // the same command, from another player, as delivers a purchase
		r.call(bob, "market.tip", deal{To: "ann"})
	}
	r.refusedMail("", 3)
	const want = "map[market.earn player :3 market.earn plugin market:3 market.trade player :3 shop.give plugin market:3 shop.give plugin shop:1 shop.paid webhook shop:1]"
	testkit.Eventually(t, "the history is "+want, func() bool {
		counts := map[string]int{}
		for _, e := range r.history("ann") {
			counts[e.Command+" "+e.Caller+" "+e.Sender]++
		}
		return fmt.Sprint(counts) == want
	})
}
