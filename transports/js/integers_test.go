package js_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
)

// account has 64-bit integers in every kind of field, beside a large float.
type account struct {
	ID     int64            `json:"id"`
	Flags  uint64           `json:"flags"`
	List   []int64          `json:"list"`
	Map    map[string]int64 `json:"map"`
	Maybe  *int64           `json:"maybe"`
	Raw    json.RawMessage  `json:"raw"`
	Wealth float64          `json:"wealth"`
}

// accounts gives back each account that it is sent, by every route to a player.
func accounts(w *framework.World) error {
	rows := framework.NewTable[account](w, "rows", framework.Everyone)
	keep := func(key string, read func(into any) error) {
		var a account
		if read(&a) == nil {
			rows.Set(key, a)
		}
	}
	w.OnJoin(func(p framework.Player) {
		keep("params", w.Params)
		keep("data", p.Data)
	})
	framework.Handle(w, "put", func(_ framework.Call, a account) (account, error) {
		rows.Set("put", a)
		framework.Event[account]("accounts.changed").Broadcast(w, a)
		w.SetListing(framework.Listing{Info: a})
		return a, nil
	})
	return nil
}

func serveAccounts(t *testing.T) (url string) {
	t.Helper()
	server, err := gameserver.New(gameserver.Config{
		Listen: "127.0.0.1:0",
		Admin:  gameserver.AdminConfig{Listen: "127.0.0.1:0"},
		Auth:   gameserver.AuthConfig{Guests: new(true)},
		Store:  gameserver.StoreConfig{Dir: t.TempDir()},
		Logger: slog.New(slog.DiscardHandler),
		Kinds:  map[string]gameserver.KindConfig{"bank": {Plugins: []gameserver.PluginConfig{{Name: "accounts"}}}},
	}, framework.Plugin{Name: "accounts", Setup: accounts})
	if err == nil {
		err = server.Listen()
	}
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- server.Run(ctx) }()
	t.Cleanup(func() { cancel(); <-done })
	return server.URL()
}

func TestIntegersStayExactInNode(t *testing.T) {
	for name, options := range map[string]string{
		"binary": `{"transport": "websocket", "encoding": "binary"}`,
		"json":   `{"transport": "websocket", "encoding": "json"}`,
		"http":   `{"transport": "http"}`,
	} {
		t.Run(name, func(t *testing.T) {
			run(t, ".", "node", "--experimental-websocket", "test/integers.js", serveAccounts(t), options)
		})
	}
}

// The Go client is held to the same rule where it decodes into an any.
func TestIntegersStayExactInGo(t *testing.T) {
	url := serveAccounts(t)
	for _, encoding := range []transports.Encoding{transports.Binary, transports.JSON} {
		c := client.Client{URL: url, Encoding: encoding}
		if _, err := c.LoginGuest(t.Context()); err != nil {
			t.Fatal(err)
		}
		world := c.World("bank", "main")
		if err := world.Join(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(world.Leave)
		want := map[string]any{
			"id": json.Number("76561198012345679"), "flags": json.Number("18446744073709551615"),
			"list": []any{7.0, json.Number("-9223372036854775808")}, "map": map[string]any{"a": json.Number("9007199254740993")},
			"maybe": nil, "raw": json.Number("76561198012345700"), "wealth": math.Pow10(18),
		}
		var result map[string]any
		if err := world.Call(t.Context(), "accounts.put", want, &result); err != nil {
			t.Fatal(err)
		}
		rows := client.NewTable[map[string]any](world, "accounts.rows")
		row, _ := rows.Get("put")
		if diff := cmp.Diff(want, result) + cmp.Diff(want, row); diff != "" {
			t.Errorf("in %s (-want +got):\n%s", encoding, diff)
		}
		if encoding == transports.Binary { // which knows a float by its field, whatever its digits
			if err := world.Call(t.Context(), "accounts.put", account{Wealth: 1 << 60}, nil); err != nil {
				t.Fatal(err)
			}
			if row, _ := rows.Get("put"); row["wealth"] != float64(1<<60) {
				t.Errorf("the float came as %#v", row["wealth"])
			}
		}
	}
}
