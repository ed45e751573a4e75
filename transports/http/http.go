// Package http lets players connect with plain HTTP requests, for networks that
// block WebSockets and for scripts. Frames go up by POST and come down by long
// poll or server-sent events, in the JSON encoding. docs/transports.md lists the
// routes.
package http

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/rs/cors"

	"github.com/gameserver/gameserver/internal/throttle"
	"github.com/gameserver/gameserver/transports"
)

const (
	// waitLimit bounds every wait on a client's behalf, and every wait for one.
	waitLimit = 25 * time.Second
	// heartbeat keeps proxies from closing an idle stream.
	heartbeat = 15 * time.Second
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

	policy := cors.New(cors.Options{
		AllowOriginVaryRequestFunc: func(r *http.Request, _ string) (bool, []string) { return server.AllowsOrigin(r), nil },
		AllowedMethods:             []string{http.MethodGet, http.MethodPost, http.MethodDelete},
		AllowedHeaders:             []string{"*"},
		ExposedHeaders:             []string{"Retry-After"},
		MaxAge:                     7200,
	})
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
	// The policy answers preflights; any other OPTIONS request gets this far.
	noContent := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }
	route(http.MethodPost, "", t.open)
	route(http.MethodOptions, "", noContent)
	route(http.MethodPost, "/{id}", t.withConn(t.receive))
	route(http.MethodGet, "/{id}", t.withConn(t.deliver))
	route(http.MethodDelete, "/{id}", t.withConn(t.hangUp))
	route(http.MethodOptions, "/{id}", noContent)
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
		t.mu.Lock()
		c := t.conns[r.PathValue("id")]
		t.mu.Unlock()
		if c == nil || c.target.Kind != r.PathValue("kind") || c.target.Name != r.PathValue("name") {
			gone(w)
			return
		}
		c.hold()
		defer c.release()
		next(w, r, c)
	}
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
