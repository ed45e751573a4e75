package admin

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
)

//go:embed console
var consoleFiles embed.FS

// contentPolicy lets the console use its own files and this API, and nothing inline.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

func secureHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// mountConsole gives each file a route of its own, so that every other path needs a token.
func mountConsole(router chi.Router) error {
	return fs.WalkDir(consoleFiles, "console", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		serve := func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, consoleFiles, name) }
		paths := []string{strings.TrimPrefix(name, "console")}
		if name == "console/index.html" {
			paths = append(paths, "/")
		}
		for _, path := range paths {
			router.Get(path, serve)
			router.Head(path, serve)
		}
		return nil
	})
}
