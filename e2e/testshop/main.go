// Command testshop is testgame with a shop, whose webhook credits a player by mail.
package main

import (
	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/framework"
)

const (
	receive framework.Command[bank.Order, struct{}] = "bank.receive"
	sold    framework.Event[bank.Order]             = "shop.sold"
)

func setUpShop(w *framework.World) error {
	receive.RequireMail(w)
	sold.WillPublish(w)
	framework.Handle(w, "event", func(c framework.Call, _ struct{}) (string, error) {
		if c.Header("X-Shop-Closed") != "" {
			return "", framework.TryAgain("the shop is closed")
		}
		return c.Header("X-GitHub-Event"), nil
	}, framework.ByWebhook)
	framework.Handle(w, "buy", func(_ framework.Call, in bank.Order) (struct{}, error) {
		receive.Mail(w, in.To, in)
		sold.Publish(w, in)
		if in.Coins <= 0 {
			return struct{}{}, framework.Errorf("no_coins", "an order needs coins")
		}
		return struct{}{}, nil
	}, framework.ByWebhook)
	return nil
}

func main() {
	gameserver.Main(bank.Version1(), framework.Plugin{Name: "shop", Version: "1", Setup: setUpShop})
}
