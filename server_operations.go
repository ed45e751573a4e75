package gameserver

import (
	"context"
	"net/http"

	"github.com/gameserver/gameserver/internal/host"
)

// operations is what operators and integrators use: the admin API and webhooks.
type operations struct {
	// admin is nil if the admin listener is off.
	admin http.Handler
	// generatedToken is the admin token, if the config gave none.
	generatedToken string
}

// prepareOperations runs before the host exists, and fills in its hooks.
func (s *Server) prepareOperations(context.Context, *host.Options) error { return nil }

// mountOperations runs once the host exists.
func (s *Server) mountOperations() error { _ = s.drain; return nil }

// closeOperations runs once the worlds have stopped, even if New failed midway.
func (s *Server) closeOperations() {}

// checkOperations is for the check command. The kinds have their plans.
func (c Config) checkOperations([]*host.Kind) error { return nil }

func (s *Server) checkBan(string) error { return nil }

func (s *Server) reportFailedChild(_, _, _ string) {}
