// Command bankchild is the tests' bank plugin as a program of its own.
package main

import (
	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/plugins"
)

// version is set by the linker.
var version = "1"

func main() {
	if version == "2" {
		plugins.Serve(bank.Version2())
	}
	plugins.Serve(bank.Version1())
}
