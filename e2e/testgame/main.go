// Command testgame is a game team's server, for tests.
package main

import (
	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/e2e/internal/bank"
)

func main() { gameserver.Main(bank.Version1()) }
