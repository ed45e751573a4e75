package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gameserver/gameserver/internal/userfile"
)

// Dir is the folder that relative paths start from; "" is the working directory.
func (c Effective) Dir() string { return c.dir }

// Embedded reports whether the config came from [LoadEmbedded].
func (c Effective) Embedded() bool { return c.embedded != nil }

// FileName is the config file's name, without its folder. It is the usual name
// for a config that has no file, and empty for one that is embedded.
func (c Effective) FileName() string {
	switch {
	case c.embedded != nil:
		return ""
	case c.doc == nil:
		return "gameserver.yaml"
	default:
		return filepath.Base(c.doc.File())
	}
}

// ReadFile reads a file that a plugin's config names.
func (c Effective) ReadFile(path string) ([]byte, error) {
	if c.embedded != nil {
		return fs.ReadFile(c.embedded, path)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.dir, path)
	}
	return userfile.ReadForPlugin(path)
}

// WebFiles gives nil if no folder is configured.
func (c Effective) WebFiles() (fs.FS, error) {
	switch {
	case c.embedded != nil:
		return fs.Sub(c.embedded, "web")
	case c.Web == "":
		return nil, nil
	}
	report := c.doc.NewReport()
	if _, err := os.ReadDir(c.Web); err != nil {
		report.Addf(keyPath{"web"}, "%v", err)
	} else if slices.ContainsFunc([]string{c.dir, c.Store.Dir, c.Record.Dir, c.TLS.Key, c.Admin.TLS.Key}, c.isUnderWeb) {
		report.Addf(keyPath{"web"}, "%s holds the config, the store, the recordings or a TLS key, which anyone could then download: give the game's page a folder of its own", c.Web)
	}
	if err := report.Err(); err != nil {
		return nil, err
	}
	return os.DirFS(c.Web), nil
}

func (c Effective) isUnderWeb(path string) bool {
	// These fail only with no working directory, and Rel then does too.
	web, _ := filepath.Abs(c.Web)
	absolute, _ := filepath.Abs(path)
	relative, err := filepath.Rel(web, absolute)
	return path != "" && err == nil && filepath.IsLocal(relative)
}
