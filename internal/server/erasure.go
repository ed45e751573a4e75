package server

import (
	"context"
	"errors"

	"github.com/gameserver/gameserver/internal/erasure"
)

func (s *Server) openErasure(ctx context.Context) (*erasure.Service, error) {
	return erasure.New(ctx, erasure.Options{
		Archive: s.archive, Node: s.node, Logger: s.log,
		EraseAccount: func(ctx context.Context, user string) (bool, error) {
			account, _ := s.accounts.Account(ctx, user) // erasing it fails in the same way
			return !account.Created.IsZero(), s.accounts.Erase(ctx, user)
		},
		Settle: func(ctx context.Context, users []string) error {
			return errors.Join(s.adminAPI.Settle(ctx, users), s.webhooks.FlushJournal(ctx), s.voice.erase(ctx, users))
		},
	})
}
