// Package admin is the admin listener: a REST API for operators, and the console
// that is built on it. docs/admin.md describes the routes.
//
// Package gameserver assembles it. A program that listens by itself calls
// Server.AdminHandler there, and has no need to import this package.
package admin

import (
	"context"
	"log/slog"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gameserver/gameserver/internal/archive"
	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/fleet"
	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/scrub"
	"github.com/gameserver/gameserver/internal/webhook"
)

// Options is the parts of a server that the API works on.
type Options struct {
	Tokens []Token
	// Secrets are masked wherever an error or the audit log would repeat them.
	Secrets  []string
	Archive  *archive.Archive
	Fleet    *fleet.Fleet
	Webhooks *webhook.Service
	Metrics  prometheus.Gatherer
	Logger   *slog.Logger
	// Cluster is nil for a server by itself.
	Cluster *cluster.Node
	// Drain stops the host, and returns when it has stopped.
	Drain func()
}

// API is one server's admin API.
type API struct {
	options Options
	secrets scrub.Scrubber
	gate    *gate
	bans    *bans
	audit   *auditLog
	streams streams
	// relay is nil outside a cluster.
	relay *eventRelay
	nodes nodeOps

	host *host.Host
	// router and spec take the routes that need a token.
	router chi.Router
	spec   huma.API
}

// New reads the bans. It comes before the host, which calls [API.CheckBan] and
// [API.Publish]. Follow it with [API.Close].
func New(ctx context.Context, options Options) (*API, error) {
	secrets := slices.Clone(options.Secrets)
	for _, token := range options.Tokens {
		secrets = append(secrets, token.Secret)
	}
	a := &API{options: options, secrets: scrub.New(secrets), gate: newGate(options.Tokens), bans: newBans(options.Archive)}
	if err := a.Refresh(ctx); err != nil {
		return nil, err
	}
	if options.Cluster != nil {
		a.relay = newEventRelay(options.Cluster, a.show)
	}
	a.audit = newAuditLog(options.Archive.Collection("audit"), options.Logger)
	return a, nil
}

// Mount returns the listener's routes. Call it once.
func (a *API) Mount(h *host.Host) (http.Handler, error) {
	root := chi.NewRouter()
	root.Use(secureHeaders)
	root.NotFound(a.authenticate(http.HandlerFunc(refuseUnknownRoute)).ServeHTTP)
	root.MethodNotAllowed(a.authenticate(refuseMethod(root)).ServeHTTP)
	a.host, a.router = h, root.With(a.authenticate, a.forwardToOwner, a.guardWrites)
	a.spec, a.nodes = a.newSpec(), a.newNodeOps()
	if a.relay != nil {
		go a.relay.run(h.Stopped(), a.streams.any)
		go a.refreshBans(h)
	}

	a.worldRoutes()
	a.playerRoutes()
	a.saveRoutes()
	a.recordingRoutes()
	a.profileRoutes()
	a.banRoutes()
	a.pluginRoutes()
	a.webhookRoutes()
	a.auditRoutes()
	a.eventRoutes()
	a.nodeRoutes()
	a.serverRoutes()

	if err := a.mountOpenAPI(); err != nil {
		return nil, err
	}
	return root, mountConsole(root)
}

// Close stores what is left of the audit log.
func (a *API) Close() { a.audit.close() }
