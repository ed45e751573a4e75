// Package http lets players connect with plain HTTP requests, for networks that
// block WebSockets and for scripts. Frames go up by POST and come down by long
// poll or server-sent events, in the JSON encoding. docs/transports.md lists the
// routes.
package http

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gameserver/gameserver/internal/throttle"
	"github.com/gameserver/gameserver/transports"
)

const (
	// waitLimit bounds the wait for a join's answer, and every wait for a client.
	waitLimit = 25 * time.Second
	// quietLimit is how long a GET is held with no sign of the client. Writes to
	// a client that has vanished go on succeeding, so only a request is such a sign.
	quietLimit = 15 * time.Second
	// expiry is how long a connection lasts with no request, and how long its
	// last frames are kept once it has ended.
	expiry = 30 * time.Second
	// maxEnded is how many ended connections may wait for their last fetch.
	maxEnded = 1024
)

type transport struct {
	ctx    context.Context
	server transports.Server
	// idPrefix starts each connection's id.
	idPrefix string

	mu    sync.Mutex
	conns map[string]*conn
	ended map[string]*time.Timer // each forgets one of conns
}

// clusterNode is a server that can pass the request for a connection, by the
// start of its id, to the node that holds it.
type clusterNode interface {
	ConnectionPrefix() string
	RouteConnections(http.Handler) http.Handler
}

// New returns the HTTP transport, for one server.
func New() transports.Transport {
	return &transport{conns: map[string]*conn{}, ended: map[string]*time.Timer{}}
}

func (t *transport) Attach(ctx context.Context, server transports.Server) error {
	if t.server != nil {
		return errors.New("http: already attached to a server")
	}
	t.ctx, t.server = ctx, server
	context.AfterFunc(ctx, t.forgetEnded)

	policy := crossOriginPolicy(server)
	node, clustered := server.(clusterNode)
	if clustered {
		t.idPrefix = node.ConnectionPrefix()
	}
	route := func(method, pattern string, handle http.HandlerFunc) {
		handler := policy.Handler(t.guard(handle))
		if clustered && pattern != "" && method != http.MethodOptions {
			handler = node.RouteConnections(handler)
		}
		server.Handle(method, "/v1/worlds/{kind}/{name}/connections"+pattern, handler)
	}
	route(http.MethodPost, "", t.open)
	route(http.MethodOptions, "", preflight)
	route(http.MethodPost, "/{id}", t.withConn(t.receive))
	route(http.MethodGet, "/{id}", t.withConn(t.deliver))
	route(http.MethodDelete, "/{id}", t.withConn(t.hangUp))
	route(http.MethodOptions, "/{id}", preflight)
	return nil
}

// guard refuses other origins outright: CORS alone would only hide the answer
// from a page whose request had already had its effect.
func (t *transport) guard(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if !t.server.AllowsOrigin(r) {
			refuse(w, "forbidden", "the server's config does not allow this origin", false)
			return
		}
		next(w, r)
	}
}

// withConn finds a request's connection, which cannot expire during it.
func (t *transport) withConn(next func(http.ResponseWriter, *http.Request, *conn)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id, secret := credentials(r)
		t.mu.Lock()
		c := t.conns[id]
		t.mu.Unlock()
		if c != nil && secret == "" {
			w.Header().Set("WWW-Authenticate", "Bearer")
			warn(w, http.StatusUnauthorized, "unauthorized", "send the connection's secret as Authorization: Bearer")
			return
		}
		if c == nil || subtle.ConstantTimeCompare([]byte(secret), []byte(c.secret)) != 1 ||
			c.target.Kind != r.PathValue("kind") || c.target.Name != r.PathValue("name") {
			gone(w)
			return
		}
		c.hold()
		defer c.release()
		next(w, r, c)
	}
}

// secretSeparator joins a connection's id and secret, for a client that can set
// no header, such as a browser's EventSource.
const secretSeparator = "."

func credentials(r *http.Request) (id, secret string) {
	id, secret, inPath := strings.Cut(r.PathValue("id"), secretSeparator)
	if scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); !inPath && strings.EqualFold(scheme, "Bearer") {
		secret = strings.TrimSpace(bearer)
	}
	return id, secret
}

// start hands the server a new connection, which the caller must release.
func (t *transport) start(target transports.Target, join []byte) *conn {
	c := newConn(t.idPrefix+rand.Text(), target, join, throttle.HiddenFrames(t.server))
	t.mu.Lock()
	t.conns[c.id] = c
	t.mu.Unlock()
	go func() {
		t.server.Serve(c, target)
		t.retire(c)
	}()
	return c
}

// retire keeps an ended connection for a while, if it has frames to give.
func (t *transport) retire(c *conn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.conns[c.id] == nil {
		return
	}
	if t.ctx.Err() != nil || len(t.ended) >= maxEnded || c.window.empty() {
		delete(t.conns, c.id)
		return
	}
	t.ended[c.id] = time.AfterFunc(expiry, func() { t.forget(c.id) })
}

func (t *transport) forget(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forgetLocked(id)
}

func (t *transport) forgetEnded() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id := range t.ended {
		t.forgetLocked(id)
	}
}

func (t *transport) forgetLocked(id string) {
	if timer := t.ended[id]; timer != nil {
		timer.Stop()
	}
	delete(t.ended, id)
	delete(t.conns, id)
}
