// Package server assembles a game server from a config and plugins: its store,
// host, listeners and routes.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/release"
	"github.com/gameserver/gameserver/internal/runner"
	"github.com/gameserver/gameserver/internal/runner/child"
	"github.com/gameserver/gameserver/internal/server/accounts"
	"github.com/gameserver/gameserver/internal/server/admission"
	"github.com/gameserver/gameserver/internal/server/auth"
	"github.com/gameserver/gameserver/internal/sim/recording"
	"github.com/gameserver/gameserver/internal/sockets"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/store"
)

// Server is what the root package's Server wraps, whose comments give the
// contract of the methods that they share.
type Server struct {
	config   config.Effective
	log      *slog.Logger
	store    store.Store
	archive  *archive.Archive
	tokens   *auth.Tokens
	accounts *accounts.Service
	metrics  *prometheus.Registry
	fleet    *runner.Fleet
	releases release.Manager
	host     *host.Host
	node     *cluster.Node
	router   *chi.Mux
	voice    voiceParts
	operations

	// ctx ends when the worlds have stopped, and with it the transports.
	ctx    context.Context
	cancel context.CancelFunc

	capacity  capacity
	gate      *admission.Gate
	listeners []*listener
	// publishedCertificate is the one that other nodes know this one by, if it has TLS.
	publishedCertificate *tls.Certificate
	// playerSockets is nil unless the server itself listens.
	playerSockets atomic.Pointer[sockets.Listener]

	shutdown sync.Once
	stopErr  error
}

// New checks the config, opens the store and starts the plugins, with the
// built-in ones. In a child process it serves the plugin and never returns.
func New(given config.Config, plugins ...framework.Plugin) (*Server, error) {
	plugins, err := WithBuiltins(plugins)
	if err != nil {
		return nil, err
	}
	child.ServeIfChild(plugins)
	c := config.WithDefaults(given)
	if err := c.Check(); err != nil {
		return nil, err
	}
	if err := c.CheckExposure(); err != nil {
		return nil, err
	}
	s := &Server{config: c, log: c.NewLogger(os.Stderr), metrics: prometheus.NewRegistry(), router: chi.NewRouter()}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	for _, warning := range c.Warnings() {
		s.log.Warn(warning)
	}
	s.limitConnections()
	if err := s.assemble(plugins); err != nil {
		return nil, errors.Join(err, s.Shutdown(context.Background()))
	}
	return s, nil
}

const assemblyTimeout = 2 * time.Minute

func (s *Server) assemble(plugins []framework.Plugin) (err error) {
	ctx, cancel := context.WithTimeout(s.ctx, assemblyTimeout)
	defer cancel()
	if s.store, err = backend.Open(ctx, StoreConfig(s.config), s.log); err != nil {
		return err
	}
	if err := s.store.Status().Err; errors.Is(err, store.ErrUnfit) {
		return err
	}
	s.archive = archive.New(s.store)
	if err := s.archive.CheckRestored(ctx); err != nil {
		return err
	}
	if s.tokens, err = s.loadTokens(ctx); err != nil {
		return err
	}
	if s.node, err = s.joinCluster(ctx); err != nil {
		return err
	}
	if s.accounts, err = s.openAccounts(ctx); err != nil {
		return err
	}
	kinds := hostKinds(s.config)
	attachProgram, err := s.startProgram(ctx, kinds, plugins)
	if err != nil {
		return err
	}
	for _, warning := range append(sleeplessKinds(kinds), silentKinds(s.config, kinds)...) {
		s.log.Warn(warning)
	}
	s.registerMetrics()
	options := host.Options{
		Kinds: kinds, Limits: hostLimits(s.config), Archive: s.archive, Clock: clockwork.NewRealClock(),
		Logger: s.log, Metrics: s.metrics, Node: s.node, Verify: s.accounts.Admit,
		Recordings: recording.Folder{
			Dir: s.config.Record.Dir, MaxBytes: s.config.Record.MaxBytes, All: s.config.Record.All,
			Quota: recording.NewQuota(s.config.Record.Dir, s.config.Record.MaxTotalBytes),
		},
	}
	if err := s.prepareOperations(ctx, &options); err != nil {
		return err
	}
	if err := s.startVoice(&options); err != nil {
		return err
	}
	s.host = host.New(options)
	if err := attachProgram(); err != nil {
		return err
	}
	if err := s.mountPlayerRoutes(); err != nil {
		return err
	}
	if err := s.mountOperations(); err != nil {
		return err
	}
	s.advertise(nil)
	return nil
}

// StoreConfig gives the store that c names.
func StoreConfig(c config.Effective) backend.Config {
	return backend.Config{
		Dir: c.Store.Dir, Postgres: c.Store.Postgres, Redis: c.Store.Redis, KeyPrefix: c.Store.KeyPrefix,
		Custom: c.Store.Custom, OpenCustom: c.Store.Open,
		AcceptDataLoss: c.Store.AcceptDataLoss, WaitReplicas: c.Store.WaitReplicas,
	}
}

func nodeName(c config.Effective) string {
	if name, err := os.Hostname(); err == nil {
		return name
	}
	return c.Listen
}

// Token returns a player's token that lasts for ttl, or for ever if ttl is 0.
func (s *Server) Token(user string, ttl time.Duration) (string, error) {
	return s.tokens.Issue(user, ttl)
}

// Handler is the player listener's routes, for a program that listens by itself.
func (s *Server) Handler() http.Handler { return s.router }

// Shutdown stops the worlds and frees whatever has been assembled, once.
func (s *Server) Shutdown(ctx context.Context) error {
	s.shutdown.Do(func() {
		if s.host != nil {
			s.stopErr = s.host.Stop(ctx)
		}
		s.cancel()
		s.closeListeners(ctx)
		s.voice.close(ctx)
		closed := make(chan error, 1)
		go func() { closed <- s.closeStore() }()
		if s.fleet != nil {
			s.fleet.Close()
		}
		select {
		case err := <-closed:
			s.stopErr = cmp.Or(s.stopErr, err)
		case <-ctx.Done():
		}
	})
	return s.stopErr
}

// closeStore first ends all that uses the store. It waits long on one that hangs.
func (s *Server) closeStore() error {
	s.closeOperations()
	if s.accounts != nil {
		s.accounts.Close()
	}
	if s.node != nil {
		s.node.Leave()
	}
	if s.store == nil {
		return nil
	}
	return s.store.Close()
}
