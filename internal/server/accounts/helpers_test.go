package accounts

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/server/auth"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/store"
)

const (
	phone  = "the id of a phone, which is secret"
	tablet = "the id of a tablet, which is secret"
)

// watchedStore counts writes, and can fail or run something before one.
type watchedStore struct {
	store.Store
	writes       atomic.Int64
	down         atomic.Bool
	beforeCommit atomic.Pointer[func()]
}

func (s *watchedStore) Read(ctx context.Context, space string, r store.Range) ([]store.Entry, error) {
	if s.down.Load() {
		return nil, store.ErrClosed
	}
	return s.Store.Read(ctx, space, r)
}

func (s *watchedStore) Claim(ctx context.Context, c store.Claim) error {
	s.writes.Add(1)
	return s.Store.Claim(ctx, c)
}

func (s *watchedStore) Commit(ctx context.Context, b *store.Batch) error {
	if do := s.beforeCommit.Swap(nil); do != nil {
		(*do)()
	}
	s.writes.Add(1)
	return s.Store.Commit(ctx, b)
}

// node is a service that hears of others only through the store.
type node struct {
	*Service
	t      testing.TB
	store  *watchedStore
	banned sync.Map
}

func newNode(t testing.TB, shared store.Store) *node {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	alone, err := cluster.Join(t.Context(), cluster.Options{Coordinator: cluster.Solo(), Logger: log})
	testkit.OK(t, err)
	t.Cleanup(alone.Leave)
	n := &node{t: t, store: &watchedStore{Store: shared}}
	n.Service, err = Open(t.Context(), Options{
		Archive: archive.New(n.store), Node: alone, Tokens: auth.New([]byte("a secret")), Log: log, NewDevices: true, StudioDevices: true, TokenLifetime: 15 * time.Minute,
		Providers: map[string]Provider{"steam": OwnProvider("steam", func(_ context.Context, ticket string) (string, error) {
			_, subject, _ := strings.Cut(ticket, "ticket of ")
			return subject, nil
		})},
		CheckBan: func(user string) error {
			if _, banned := n.banned.Load(user); banned {
				return step.Errorf(step.CodeBanned, "banned")
			}
			return nil
		},
	})
	testkit.OK(t, err)
	t.Cleanup(n.Close)
	return n
}

func wantCode(t testing.TB, what string, err error, code string) {
	t.Helper()
	if refusal.Code(err) != code || code == "" && err != nil {
		t.Errorf("%s gave %v, want the code %q", what, err, code)
	}
}

func allow() error                { return nil }
func device(id string) Proof      { return Proof{"device", id} }
func steam(subject string) Proof  { return Proof{"steam", "ticket of " + subject} }
func bearer(u string) auth.Bearer { return auth.Bearer{User: u, Issued: time.Now()} }

func (n *node) signIn(proof Proof) Grant {
	n.t.Helper()
	grant, err := n.SignIn(n.t.Context(), proof, allow)
	testkit.OK(n.t, err)
	return grant
}

func (n *node) refresh(old Grant) Grant {
	n.t.Helper()
	grant, err := n.Refresh(n.t.Context(), old.RefreshToken, "")
	testkit.OK(n.t, err)
	return grant
}

func (n *node) link(user string, proof Proof) error {
	return n.Link(n.t.Context(), bearer(user), proof, false, allow)
}

func (n *node) account(user string) Account {
	n.t.Helper()
	account, err := n.Account(n.t.Context(), user)
	testkit.OK(n.t, err)
	return account
}

func (n *node) wantToken(what, token, code string) {
	n.t.Helper()
	_, err := n.Verify(token)
	wantCode(n.t, what, err, code)
}

func (n *node) wantEnded(what string, grant Grant) {
	n.t.Helper()
	_, err := n.Refresh(n.t.Context(), grant.RefreshToken, "")
	wantCode(n.t, "the refresh token "+what, err, step.CodeUnauthorized)
	n.wantToken("the access token "+what, grant.Token, step.CodeUnauthorized)
}

// connect gives whether the connection has been ended.
func (n *node) connect(token string) *atomic.Bool {
	n.t.Helper()
	var ended atomic.Bool
	_, err := n.Admit(n.t.Context(), token, func(error) { ended.Store(true) })
	testkit.OK(n.t, err)
	return &ended
}

func (n *node) export() string {
	n.t.Helper()
	var file strings.Builder
	_, err := n.options.Archive.Export(n.t.Context(), &file, archive.ExportOptions{})
	testkit.OK(n.t, err)
	return file.String()
}
