package playerapi_test

import (
	"context"
	"strings"
	"testing"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

type purse struct {
	Coins  int `json:"coins"`
	Luck   int `json:"luck" game:"private"`
	Streak int `json:"streak" game:"transient"`
}

const earn framework.Command[int, struct{}] = "bank.earn"

var bank = framework.Plugin{Name: "bank", Setup: func(w *framework.World) error {
	purses := framework.NewTable[purse](w, "purses", framework.Profile, framework.OwnerOnly)
	flags := framework.NewTable[purse](w, "flags", framework.Profile, framework.Nobody)
	vault := framework.NewTable[purse](w, "vault", framework.Saved)
	framework.HandleAction(w, earn, func(c framework.Call, coins int) error {
		for _, table := range []*framework.Table[purse]{purses, flags, vault} {
			table.SetOwned(c.User, c.User, purse{coins, 13, 1})
		}
		return nil
	}, framework.ByPlayer)
	return nil
}}

func banks() gameserver.Config {
	withBank := []gameserver.PluginConfig{{Name: "bank"}}
	return gameserver.Config{Kinds: map[string]gameserver.KindConfig{
		"town": {Plugins: withBank}, "dungeon": {Profile: "town", Plugins: withBank}, "lobby": {Profile: "town"},
	}}
}

func (g *game) wantProfile(kind, token, want string) {
	g.t.Helper()
	got := g.want(200, "GET /v1/me/profiles/"+kind, token, nil)
	same(g.t, "the profile in "+kind, strings.TrimSpace(string(got)), `{"tables":`+want+"}")
}

func TestAMenuSeesSeatsAndProfilesThroughAnyNode(t *testing.T) {
	a, b := startCluster(t, banks(), bank)
	grant, stranger := a.signIn(200, phone), a.signIn(200, phone+"2").get("token")
	token, purses := grant.get("token"), `{"bank.purses":{"`+grant.get("user")
	town, lobby := a.join("town", "main", token), b.join("lobby", "main", token)
	testkit.OK(t, town.Call(servertest.Context(t), string(earn), 5, nil))
	for _, g := range []*game{a, b} {
		same(t, "the seats", g.want(200, "GET /v1/me", token, nil).get("worlds"), `[{"kind":"lobby","name":"main"},{"kind":"town","name":"main"}]`)
		g.wantProfile("town", token, purses+`":{"coins":5,"streak":1}}}`)
		g.wantProfile("dungeon", token, purses+`":{"coins":5,"streak":0}}}`)
		g.wantProfile("lobby", token, `{}`)
		g.wantProfile("town", stranger, `{"bank.purses":{}}`)
	}
	testkit.OK(t, town.Call(servertest.Context(t), string(earn), 6, nil)) // so nobody was ejected
	town.Leave()
	lobby.Leave()
	testkit.Eventually(t, "the seats are free", func() bool { return b.want(200, "GET /v1/me", token, nil).get("worlds") == "[]" })
	b.wantProfile("town", token, purses+`":{"coins":6,"streak":0}}}`)

	name := a.want(200, "POST /v1/match/lobby", token, nil).get("name")
	same(t, "a reservation", b.want(200, "GET /v1/me", token, nil).get("worlds"), `[{"kind":"lobby","name":"`+name+`","reserved":true}]`)
}

func TestAMenuSeesAnOldProfileMigrated(t *testing.T) {
	type wallet struct {
		Cents int `json:"cents"`
	}
	g := startGame(t, banks(), bank)
	grant := g.signIn(200, phone)
	town := g.join("town", "main", grant.get("token"))
	testkit.OK(t, town.Call(servertest.Context(t), string(earn), 5, nil))
	town.Leave()
	g.plugins = []framework.Plugin{{Name: "bank", Setup: func(w *framework.World) error {
		framework.NewTable[wallet](w, "purses", framework.Profile,
			framework.Migrate(1, func(old purse) (wallet, error) { return wallet{100 * old.Coins}, nil }))
		return nil
	}}}
	g = g.restart()
	g.wantProfile("town", grant.get("token"), `{"bank.purses":{"`+grant.get("user")+`":{"cents":500}}}`)
	if stored := g.operate("GET", "/v1/profiles/town/"+grant.get("user")); strings.Contains(stored, "cents") {
		t.Errorf("reading it wrote %s", stored)
	}
}

func TestAGuestLinksADeviceAndAConflictShowsBothSaves(t *testing.T) {
	g := startGame(t, banks(), bank)
	guests := []reply{g.want(200, "POST /v1/auth/guest", "", nil), g.want(200, "POST /v1/auth/guest", "", nil)}
	for i, guest := range guests {
		testkit.OK(t, g.join("town", "main", guest.get("token")).Call(servertest.Context(t), string(earn), 10+i, nil))
	}
	same(t, "a guest's identities", g.want(200, "GET /v1/me", guests[0].get("token"), nil).get("identities"), "[]")
	const link = "PUT /v1/me/identities/device"
	same(t, "once linked", g.want(200, link, guests[0].get("token"), fields{"token": phone}).get("identities.#.provider"), `["device"]`)
	same(t, "the device's user", g.signIn(200, phone).get("user"), guests[0].get("user"))

	conflict := g.want(409, link, guests[1].get("token"), fields{"token": phone})
	for path, want := range map[string]string{
		"code": "identity_taken", "current.user": guests[1].get("user"), "other.user": guests[0].get("user"),
		"current.profiles.town.tables.*.*.coins": "11", "other.profiles.town.tables.*.*.coins": "10", "other.identities.0.provider": "device",
	} {
		same(t, path, conflict.get(path), want)
	}
	if conflict.get("other.last_sign_in") == "" || strings.Contains(string(conflict), "luck") {
		t.Errorf("got %s", conflict)
	}
	g.want(200, link, guests[1].get("token"), fields{"token": phone, "move": true})
	same(t, "once moved", g.signIn(200, phone).get("user"), guests[1].get("user"))
}

func TestAStudiosTokenLinksADeviceOnlyIfTheConfigSaysSo(t *testing.T) {
	verifiers := gameserver.Verifiers{"steam": func(_ context.Context, ticket string) (string, error) { return ticket, nil }}
	g := startGame(t, gameserver.Config{Auth: gameserver.AuthConfig{JWTSecret: servertest.JWTSecret, Guests: new(true), Verifiers: verifiers}})
	token, err := g.Token("ann", 0)
	testkit.OK(t, err)
	const link = "PUT /v1/me/identities/device"
	g.want(403, link, token, fields{"token": phone})
	g.want(200, link, g.want(200, "POST /v1/auth/guest", "", nil).get("token"), fields{"token": phone + "2"})
	g.want(403, link, token, fields{"token": phone + "2", "move": true})
	g.want(200, "PUT /v1/me/identities/steam", token, fields{"token": "7"})

	g.config.Auth.Devices = new(true)
	g.restart().want(200, link, token, fields{"token": phone})
}
