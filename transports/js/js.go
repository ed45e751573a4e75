// Package js holds the JavaScript client, for a server to hand to browsers.
package js

import (
	"embed"
	"io/fs"
)

//go:embed *.js
var files embed.FS

// Files returns the client's ES modules. The entry is index.js, and the rest
// must be served beside it.
func Files() fs.FS { return files }
