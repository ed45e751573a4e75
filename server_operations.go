package gameserver

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"time"

	"github.com/gameserver/gameserver/admin"
	"github.com/gameserver/gameserver/internal/config/yamlconf"
	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/server/adminapi"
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
}

// AdminHandler is the admin listener's routes, for a program that listens by
// itself. It is nil if the config leaves that listener off.
func (s *Server) AdminHandler() http.Handler { return s.admin }

// prepareOperations runs before the host exists, and fills in its hooks.
func (s *Server) prepareOperations(ctx context.Context, options *host.Options) (err error) {
	if err := s.prepareWebhooks(options); err != nil {
		return err
	}
	s.adminAPI, err = admin.New(ctx, adminapi.Options{
		Tokens: s.adminTokens(), Secrets: s.config.secrets(), Webhooks: s.webhooks.Service,
		Archive: s.archive, Fleet: s.fleet, Metrics: s.metrics, Logger: s.log, Cluster: s.node, Drain: s.drain,
	})
	if err != nil {
		return err
	}
	options.OnEvent = s.adminAPI.Publish
	return nil
}

func (s *Server) adminTokens() (tokens []adminapi.Token) {
	for _, t := range s.config.Admin.Tokens {
		tokens = append(tokens, adminapi.Token{Name: t.Name, Secret: t.Token, Write: t.Role == "write"})
	}
	if len(tokens) == 0 && s.config.Admin.Listen != "" {
		s.generatedToken = rand.Text()
		tokens = append(tokens, adminapi.Token{Name: "generated", Secret: s.generatedToken, Write: true})
	}
	return tokens
}

// secrets lists the values that a printed config masks, and the secret parts of its URLs.
func (c Config) secrets() (secrets []string) {
	_, _ = yamlconf.JSON(c, durationWords(), func(at configPath, value any) any { // only the walk is wanted
		if text, ok := value.(string); ok && c.mask(at, value) != value {
			secrets = append(secrets, text)
			if u, err := url.Parse(text); err == nil {
				password, _ := u.User.Password()
				secrets = append(secrets, password)
				for _, values := range u.Query() {
					secrets = append(secrets, values...)
				}
			}
		}
		return value
	})
	return secrets
}

// mountOperations runs once the host exists.
func (s *Server) mountOperations() (err error) {
	s.mountWebhooks()
	// A node with no admin listener still answers for its worlds through the others'.
	var routes http.Handler
	if s.config.Admin.Listen != "" || s.node != nil {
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
	s.closeWebhooks()
	if s.adminAPI != nil {
		s.adminAPI.Close()
	}
}

// checkOperations is for the check command. The kinds have their plans.
func (c Config) checkOperations(kinds []*host.Kind) error {
	_, err := c.webhookEndpoints(kinds)
	return err
}

func (s *Server) checkBan(user string) error { return s.adminAPI.CheckBan(user) }

func (s *Server) reportFailedChild(kind, plugin, cause string) {
	event := host.PluginFailed(plugin, cause)
	event.At, event.Kind = time.Now(), kind
	s.adminAPI.Publish(event)
	s.enqueueWebhooks(event)
}
