package admin

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
)

// tidyQuery makes a flag with no value true. huma would misread it, and the
// parameter after it, and would pass over one that is malformed or an empty flag.
func (a *api) tidyQuery(c huma.Context, next func(huma.Context)) {
	r, _ := humachi.Unwrap(c)
	refuse := func(message string) {
		_ = huma.WriteErr(a.spec, c, http.StatusBadRequest, message) // fails only if the client has gone
	}
	if _, err := url.ParseQuery(r.URL.RawQuery); err != nil {
		refuse("the query is malformed: " + err.Error())
		return
	}
	var pairs []string
	for pair := range strings.FieldsFuncSeq(r.URL.RawQuery, func(r rune) bool { return r == '&' }) {
		name, value, hasValue := strings.Cut(pair, "=")
		isFlag := slices.ContainsFunc(c.Operation().Parameters, func(p *huma.Param) bool {
			return p.Name == name && p.Schema.Type == huma.TypeBoolean
		})
		if isFlag && !hasValue {
			value = "true"
		} else if isFlag && value == "" {
			refuse(name + " must be true or false")
			return
		}
		pairs = append(pairs, name+"="+value)
	}
	r.URL.RawQuery = strings.Join(pairs, "&")
	next(c)
}
