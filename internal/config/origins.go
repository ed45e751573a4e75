package config

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/internal/ownpage"
)

// OriginChecker returns a test of whether a request's Origin is the server's
// own or in c.Origins. A request with none is not a web page's, and passes.
func (c Effective) OriginChecker() func(r *http.Request) bool {
	patterns := make([]*regexp.Regexp, len(c.Origins))
	for i, origin := range c.Origins {
		patterns[i] = originPattern(origin)
	}
	return func(r *http.Request) bool {
		origin := r.Header.Get("Origin")
		if origin == "" || ownpage.Sent(r) {
			return true
		}
		return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(origin) })
	}
}

func originPattern(glob string) *regexp.Regexp {
	glob = strings.ToLower(strings.TrimSuffix(glob, "/"))
	// Browsers leave a scheme's usual port out of an origin.
	if strings.HasPrefix(glob, "https://") {
		glob = strings.TrimSuffix(glob, ":443")
	} else if strings.HasPrefix(glob, "http://") {
		glob = strings.TrimSuffix(glob, ":80")
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(glob, "?")), `\*`, `[^/]*`)
	if !strings.Contains(glob, "://") {
		pattern = `([^/]+://)?` + pattern
	}
	return regexp.MustCompile(`(?i)^` + pattern + `$`)
}
