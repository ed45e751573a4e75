package social

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/builtin/inventory"
	"github.com/gameserver/gameserver/examples/auction/market"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

func TestTheAuctionSampleSellsAndReturnsGoodsAcrossAKill(t *testing.T) {
	config, err := os.ReadFile("../../examples/auction/gameserver.yaml")
	if err != nil {
		t.Fatal(err)
	}
	s := servertest.Start(t, servertest.Options{
		Program: programs.Build(t, "examples/auction"),
		Config:  strings.Replace(string(config), "auth:\n", "auth:\n  jwt_secret: "+servertest.JWTSecret+"\n", 1),
	})
	browse := func() servertest.Response {
		return s.Request("POST", "/v1/worlds/house/main/commands/house.browse", market.Search{}, "Authorization", "Bearer "+s.Token("visitor"))
	}
	ann, bob := s.Join("town", "north", "ann"), s.Join("town", "south", "bob")
	testkit.Eventually(t, "the house is open", func() bool { return strings.Contains(browse().Body, `"lots":[]`) })
	awaitItems(t, ann, inventory.Bundle{"coins": 100, "sword": 1})

	goods := market.Goods{Item: "sword", Count: 1, MinBid: 10, Buyout: 40, Lasts: framework.Duration(time.Hour)}
	perform(t, ann, market.Sell, goods)
	var page struct{ Value market.Page }
	if body := browse().Body; json.Unmarshal([]byte(body), &page) != nil || len(page.Value.Lots) != 1 {
		t.Fatalf("browsing gave %s", body)
	}
	perform(t, bob, market.Bid, market.Price{Lot: page.Value.Lots[0].ID, Coins: 15})
	var held struct{ Value inventory.Bundle }
	if s.Admin("POST", "/v1/worlds/house/main/commands/house.holdings", nil, &held); held.Value["coins"] != 15 || held.Value["sword"] != 1 {
		t.Errorf("the house holds %v", held.Value)
	}
	perform(t, bob, market.Bid, market.Price{Lot: page.Value.Lots[0].ID, Coins: 40})
	goods.Lasts = framework.Duration(time.Second)
	perform(t, bob, market.Sell, goods)
	s.Kill()
	bob.Leave() // Or it would reconnect, and take his profile back to the south.
	s.Restart()

	awaitItems(t, s.Join("town", "north", "ann"), inventory.Bundle{"coins": 140})
	awaitItems(t, s.Join("town", "north", "bob"), inventory.Bundle{"coins": 60, "sword": 2})
}
