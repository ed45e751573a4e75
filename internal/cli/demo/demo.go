// Package demo is the game that the server plays when it has no config.
package demo

import (
	"embed"
	"io/fs"

	"github.com/gameserver/gameserver/framework"
)

//go:embed demo.yaml keeper.patterc web
var files embed.FS

// Files holds demo.yaml, the files that it names, and the page under web.
func Files() fs.FS { return files }

// Plugins are those that demo.yaml names besides the built-in ones.
func Plugins() []framework.Plugin {
	return []framework.Plugin{{Name: "island", Version: "1.0.0", Setup: setUpIsland}}
}
