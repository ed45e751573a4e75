// Command payments is a server that sells gems through Stripe, and takes them
// back after a refund. docs/payments.md has its config.
package main

import (
	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/framework"
)

func main() {
	gameserver.Main(
		framework.Plugin{Name: "shop", Version: "1", Setup: setUpShop},
		framework.Plugin{Name: "wallet", Version: "1", Setup: setUpWallet},
	)
}
