package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/gameserver/gameserver/admin"
	"github.com/gameserver/gameserver/internal/erasure"
	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/server/adminapi"
	"github.com/gameserver/gameserver/internal/world"
)

// operations is what operators and integrators use: the admin API and webhooks.
type operations struct {
	// adminAPI keeps the bans in force even if the admin listener is off.
	adminAPI adminapi.API
	// admin is nil if the admin listener is off.
	admin http.Handler
	// generatedToken is the admin token, if the config gave none.
	generatedToken string
	webhooks       webhooks
	erasure        *erasure.Service
}

// AdminHandler is the admin listener's routes, for a program that listens by
// itself. It is nil if the config leaves that listener off.
func (s *Server) AdminHandler() http.Handler { return s.admin }

// GeneratedAdminToken is the admin token that the server made up, if the config gave none.
func (s *Server) GeneratedAdminToken() string { return s.generatedToken }

// prepareOperations runs before the host exists, and fills in its hooks.
func (s *Server) prepareOperations(ctx context.Context, options *host.Options) (err error) {
	if err := s.prepareWebhooks(options); err != nil {
		return err
	}
	s.trimHistories(options)
	if s.erasure, err = s.openErasure(ctx); err != nil {
		return err
	}
	if err := s.openVoiceRecordings(ctx); err != nil {
		return err
	}
	s.adminAPI, err = admin.New(ctx, adminapi.Options{
		Tokens: s.adminTokens(), Secrets: s.config.Secrets(), Webhooks: s.webhooks.Service, Accounts: s.accounts,
		Archive: s.archive, Fleet: s.fleet, Releases: &s.releases, Metrics: s.metrics, Logger: s.log, Cluster: s.node, Drain: s.drain,
		FindClient: s.findClient, Erasure: s.erasure, ConfigFile: s.config.FileName(), Voice: s.voice.recordings,
	})
	if err != nil {
		return err
	}
	options.OnEvent, options.Secrets = s.adminAPI.Publish, append(s.config.Secrets(), s.generatedToken)
	return nil
}

func (s *Server) adminTokens() (tokens []adminapi.Token) {
	for _, t := range s.config.Admin.Tokens {
		tokens = append(tokens, adminapi.Token{Name: t.Name, Secret: t.Token, Role: t.Role})
	}
	if len(tokens) == 0 && s.config.Admin.Listen != "" {
		s.generatedToken = rand.Text()
		tokens = append(tokens, adminapi.Token{Name: "generated", Secret: s.generatedToken, Role: "write"})
	}
	return tokens
}

// mountOperations runs once the host exists.
func (s *Server) mountOperations() (err error) {
	s.mountWebhooks()
	s.erasure.Start(s.host)
	// A node with no admin listener still answers for its worlds through the others'.
	var routes http.Handler
	if s.config.Admin.Listen != "" || s.config.Cluster != nil {
		if routes, err = s.adminAPI.Mount(s.host); err != nil {
			return err
		}
	}
	if s.config.Admin.Listen != "" {
		s.admin = routes
	}
	return s.mountPeerRoutes(routes)
}

// closeOperations runs once the worlds have stopped, even if New failed midway.
func (s *Server) closeOperations() {
	if s.erasure != nil {
		s.erasure.Close()
	}
	s.closeWebhooks()
	if s.adminAPI != nil {
		s.adminAPI.Close()
	}
}

// checkBan also refuses a user who is being erased.
func (s *Server) checkBan(user string) error {
	return cmp.Or(s.erasure.Admit(user), s.adminAPI.CheckBan(user))
}

func (s *Server) reportFailedChild(kind, plugin, cause string) {
	event := world.PluginFailed(plugin, cause)
	event.At, event.Kind = time.Now(), kind
	s.adminAPI.Publish(event)
	s.enqueueWebhooks(event)
}
