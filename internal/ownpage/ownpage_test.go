package ownpage

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

const (
	upstream = "http://127.0.0.1:7400"
	page     = "https://play.example.com"
)

// request takes headers' names and values in turn.
func request(headers ...string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, upstream+"/main.js", nil)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

func cookiesFor(headers ...string) []*http.Cookie {
	w := httptest.NewRecorder()
	Mark(w, request(headers...))
	return w.Result().Cookies()
}

func TestOnlyAPageBehindAProxyIsMarked(t *testing.T) {
	for name, c := range map[string]struct {
		headers []string
		cookies int
	}{
		"behind a proxy":     {[]string{"Referer", page + "/game/", "Sec-Fetch-Site", "same-origin"}, 1},
		"on plain HTTP":      {[]string{"Referer", "http://play.example.com/"}, 1},
		"no proxy":           {[]string{"Referer", upstream + "/", "Sec-Fetch-Site", "same-origin"}, 0},
		"no page":            {nil, 0},
		"a sibling's page":   {[]string{"Referer", "https://blog.example.com/", "Sec-Fetch-Site", "same-site"}, 0},
		"a link from a site": {[]string{"Referer", "http://example.org/", "Accept", "text/html,*/*"}, 0},
	} {
		if got := cookiesFor(c.headers...); len(got) != c.cookies {
			t.Errorf("%s: got the cookies %v", name, got)
		}
	}
}

func TestSent(t *testing.T) {
	mark := cookiesFor("Referer", page+"/game/")[0]
	if mark.SameSite != http.SameSiteStrictMode || !mark.HttpOnly || !mark.Secure {
		t.Errorf("the cookie is %v", mark)
	}
	cookie := mark.Name + "=" + mark.Value
	for name, c := range map[string]struct {
		headers []string
		want    bool
	}{
		"the same host":          {[]string{"Origin", upstream}, true},
		"the browser says so":    {[]string{"Origin", page, "Sec-Fetch-Site", "same-origin"}, true},
		"marked":                 {[]string{"Origin", page, "Cookie", cookie}, true},
		"unmarked":               {[]string{"Origin", page}, false},
		"another origin's mark":  {[]string{"Origin", page + ":8443", "Cookie", cookie}, false},
		"the browser denies it":  {[]string{"Origin", page, "Cookie", cookie, "Sec-Fetch-Site", "same-site"}, false},
		"a page with no address": {[]string{"Origin", "null", "Cookie", cookie}, false},
	} {
		if got := Sent(request(c.headers...)); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
