// Command weather runs the weather plugin as a child of the server.
package main

import (
	"github.com/gameserver/gameserver/examples/village/weather"
	"github.com/gameserver/gameserver/plugins"
)

func main() { plugins.Serve(weather.Plugin) }
