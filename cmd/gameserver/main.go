// Command gameserver is the stock server, with the built-in plugins.
package main

import "github.com/gameserver/gameserver"

func main() { gameserver.Main() }
