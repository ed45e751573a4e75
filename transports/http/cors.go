package http

import (
	"net/http"
	"strings"

	"github.com/rs/cors"

	"github.com/gameserver/gameserver/transports"
)

var (
	usedMethods = []string{http.MethodGet, http.MethodPost, http.MethodDelete}
	usedHeaders = []string{"Authorization", "Content-Type", cursorHeader, numberHeader}
)

func crossOriginPolicy(server transports.Server) *cors.Cors {
	return cors.New(cors.Options{
		AllowOriginVaryRequestFunc: func(r *http.Request, _ string) (bool, []string) { return server.AllowsOrigin(r), nil },
		AllowedMethods:             usedMethods,
		AllowedHeaders:             []string{"*"},
		ExposedHeaders:             []string{"Retry-After"},
		MaxAge:                     7200,
		OptionsPassthrough:         true,
	})
}

// preflight widens the policy's answer to all that a client will send. Chromium
// keeps one answer for a URL, so polls and posts would evict each other's.
func preflight(w http.ResponseWriter, _ *http.Request) {
	if header := w.Header(); header.Get("Access-Control-Allow-Origin") != "" {
		header.Set("Access-Control-Allow-Methods", strings.Join(usedMethods, ", "))
		header.Add("Access-Control-Allow-Headers", strings.Join(usedHeaders, ", "))
	}
	w.WriteHeader(http.StatusNoContent)
}
