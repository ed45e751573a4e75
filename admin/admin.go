// Package admin is the admin listener: a REST API for operators, and the console
// that is built on it. docs/admin.md describes the routes.
//
// Package gameserver assembles it. A program that listens by itself calls
// Server.AdminHandler there, and has no need to import this package.
package admin

import (
	"context"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"

	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/scrub"
	"github.com/gameserver/gameserver/internal/server/adminapi"
	"github.com/gameserver/gameserver/internal/sockets"
)

// api implements [adminapi.API].
type api struct {
	options adminapi.Options
	secrets scrub.Scrubber
	gate    *gate
	bans    *bans
	mutes   *bans
	audit   *auditLog
	streams streams
	relay   *eventRelay
	nodes   nodeOps

	host *host.Host
	// router and spec take the routes that need a token.
	router chi.Router
	spec   huma.API
}

// New is for package gameserver alone, which can name its arguments.
func New(ctx context.Context, options adminapi.Options) (adminapi.API, error) {
	a, err := newAPI(ctx, options)
	if err != nil {
		return nil, err
	}
	return a, nil
}

// newAPI reads the bans, which the host needs from its first join.
func newAPI(ctx context.Context, options adminapi.Options) (*api, error) {
	secrets := slices.Clone(options.Secrets)
	for _, token := range options.Tokens {
		secrets = append(secrets, token.Secret)
	}
	a := &api{options: options, secrets: scrub.New(secrets), gate: newGate(options.Tokens), bans: newBans(options.Archive, "ban")}
	a.mutes = newBans(options.Archive, "mute")
	if err := a.rereadBans(ctx); err != nil {
		return nil, err
	}
	a.relay = newEventRelay(options.Cluster, a.show)
	a.audit = newAuditLog(options.Archive, options.Logger)
	return a, nil
}

func (a *api) Mount(h *host.Host) (http.Handler, error) {
	root := chi.NewRouter()
	root.Use(a.options.FindClient, secureHeaders)
	root.NotFound(a.authenticate(http.HandlerFunc(refuseUnknownRoute)).ServeHTTP)
	root.MethodNotAllowed(a.authenticate(refuseMethod(root)).ServeHTTP)
	a.host, a.router = h, root.With(a.authenticate, sockets.Holding, a.forwardToOwner, a.guard)
	a.spec, a.nodes = a.newSpec(), a.newNodeOps()
	go a.relay.run(h.Stopped(), a.streams.any)
	go a.refreshBans(h.Stopped(), h.KickEverywhere)

	a.worldRoutes()
	a.playerRoutes()
	saveRoutes(a)
	backupRoutes(a)
	recordingRoutes(a)
	profileRoutes(a)
	mailRoutes(a)
	voice := newVoiceAPI(a)
	userRoutes(a, voice)
	eraseRoutes(a)
	a.transferRoutes()
	a.banRoutes()
	voice.routes(a)
	a.pluginRoutes()
	crashRoutes(a)
	webhookRoutes(a)
	a.auditRoutes()
	a.eventRoutes()
	a.nodeRoutes()
	a.serverRoutes()

	if err := a.mountOpenAPI(); err != nil {
		return nil, err
	}
	return root, mountConsole(root)
}

func (a *api) Close() { a.audit.Close(context.Background()) }
