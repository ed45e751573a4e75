package main

import "github.com/gameserver/gameserver/framework"

// Adjust adds gems to a player's wallet, or with a negative number takes them.
const Adjust framework.Command[int, struct{}] = "wallet.adjust"

// Wallet is saved with its player. It is below zero if they spent gems that were then refunded.
type Wallet struct {
	Gems int `json:"gems"`
}

func setUpWallet(w *framework.World) error {
	wallets := framework.NewTable[Wallet](w, "wallets", framework.Profile, framework.OwnerOnly)
	framework.HandleAction(w, Adjust, func(c framework.Call, gems int) error {
		wallets.UpdateOwned(c.User, c.User, func(wallet *Wallet) { wallet.Gems += gems })
		return nil
	}, framework.ByPlugin)
	return nil
}
