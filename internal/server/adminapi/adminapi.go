// Package adminapi is what a server gives package admin, and gets from it. The
// types are here so that they are no promise to users.
package adminapi

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/erasure"
	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/release"
	"github.com/gameserver/gameserver/internal/runner"
	"github.com/gameserver/gameserver/internal/server/accounts"
	"github.com/gameserver/gameserver/internal/server/webhook"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/voice/custody"
	"github.com/gameserver/gameserver/internal/world"
)

// Options is the parts of a server that the API works on.
type Options struct {
	Tokens []Token
	// Secrets are masked wherever an error or the audit log would repeat them.
	Secrets  []string
	Archive  *archive.Archive
	Accounts *accounts.Service
	Erasure  *erasure.Service
	Fleet    *runner.Fleet
	Releases *release.Manager
	Webhooks *webhook.Service
	Metrics  prometheus.Gatherer
	Logger   *slog.Logger
	Cluster  *cluster.Node
	// Voice keeps the recordings of voices. It is nil on a server with no voice.
	Voice *custody.Keeper
	// ConfigFile is the name that a command takes as --config, or "" for the demo.
	ConfigFile string
	// Drain stops the host, and returns when it has stopped.
	Drain func()
	// FindClient is middleware that makes RemoteAddr the address of the client, and not of a proxy.
	FindClient func(http.Handler) http.Handler
}

// Token is a bearer token. Its Name stands for it in the audit log.
type Token struct {
	Name, Secret, Role string
}

// API is one server's admin API.
type API interface {
	// Mount returns the listener's routes. Call it once.
	Mount(h *host.Host) (http.Handler, error)
	// CheckBan gives a *step.Error if the user is banned. It answers from memory.
	CheckBan(user string) error
	// VoiceMuted reports whether an operator has muted a user. It answers from memory.
	VoiceMuted(user string) bool
	// Publish gives an event to those who watch the live stream. It never blocks.
	Publish(event world.Event)
	// Settle stores what the audit log has in memory, reads some users' bans again, and forgets their crashes.
	Settle(ctx context.Context, users []string) error
	// Close stores what is left of the audit log.
	Close()
}
