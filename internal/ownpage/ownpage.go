// Package ownpage tells the requests of a page that the server itself served
// from those of other sites' pages, even behind a proxy that replaces the Host
// header. It guards against pages alone: any other client can leave Origin out.
package ownpage

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// Sent reports whether the page in r's Origin header is at the server's own origin.
func Sent(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if _, host, ok := strings.Cut(origin, "://"); ok && strings.EqualFold(host, r.Host) {
		return true
	}
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site == "same-origin"
	}
	_, err := r.Cookie(cookieName(origin))
	return err == nil
}

// Mark is for a request for a file. If a page fetches it through a proxy that
// hides the server's name, Mark leaves a cookie by which [Sent] knows that page.
// Nothing else can tell: Chromium sends no Sec-Fetch-Site with a WebSocket, and
// no browser sends it over plain HTTP. Another site can neither set nor send the cookie.
func Mark(w http.ResponseWriter, r *http.Request) {
	site := r.Header.Get("Sec-Fetch-Site")
	followsLink := strings.HasPrefix(r.Header.Get("Accept"), "text/html")
	page, err := url.Parse(r.Referer())
	if site != "" && site != "same-origin" || followsLink || err != nil || page.Host == "" || strings.EqualFold(page.Host, r.Host) {
		return
	}
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // it holds no secret, and the page may be on plain HTTP
		Name: cookieName(page.Scheme + "://" + page.Host), Value: "1", Path: "/",
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: page.Scheme == "https",
	})
}

// cookieName differs by origin, since a host's ports share their cookies.
func cookieName(origin string) string {
	digest := sha256.Sum256([]byte(origin))
	return fmt.Sprintf("gameserver-page-%x", digest[:8])
}
