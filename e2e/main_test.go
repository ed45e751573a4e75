// Package e2e tests real server processes, as their users would.
package e2e

import (
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

var programs servertest.Programs

func TestMain(m *testing.M) {
	defer programs.Remove()
	m.Run()
}

// startGame runs testgame: the built-in plugins and the bank.
func startGame(t *testing.T, config string) *servertest.Server {
	t.Helper()
	return servertest.Start(t, servertest.Options{Program: programs.Game(t), Config: config})
}

func coins(world *client.World) int {
	purse, _ := client.NewTable[bank.Purse](world, "bank.purses").Get(world.Status().User)
	return purse.Coins
}

func ledger(world *client.World) map[string]bank.Line {
	return client.NewTable[bank.Line](world, "bank.ledger").All()
}
