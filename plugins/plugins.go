// Package plugins runs a plugin as a program of its own, which a config names
// with "command". The server restarts the program if it crashes, and can replace
// it while players stay connected.
//
// The protocol is plugin.proto, in this folder.
package plugins

import (
	"fmt"
	"os"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/runner/child"
)

// Serve is a plugin program's whole main function, and never returns. What the
// program prints, before or after calling it, goes to the server's log.
//
//	func main() { plugins.Serve(bank.Plugin) }
//
// Unless a server started the program, Serve says how to use it and exits.
func Serve(plugin framework.Plugin) {
	child.ServeIfChild([]framework.Plugin{plugin})
	fmt.Fprintf(os.Stderr, "This is a gameserver plugin, which the server starts. Add it to a kind's plugins in the config:\n\n"+
		"  - {name: %s, command: [%q]}\n", plugin.Name, os.Args[0])
	os.Exit(2)
}
