package backend

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/store"
	"github.com/gameserver/gameserver/store/storetest"
)

// equal takes nil for empty, as a store may give either.
func equal[T any](t testkit.TB, got, want T) {
	t.Helper()
	testkit.Equal(t, got, want, cmpopts.EquateEmpty())
}

func fencedBy(err error) *store.FencedError {
	fenced, _ := errors.AsType[*store.FencedError](err)
	return fenced
}

func open(t testing.TB, c Config) store.Store {
	t.Helper()
	s, err := Open(t.Context(), c, slog.New(slog.DiscardHandler))
	testkit.OK(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func put(space, key, value string) []store.Write {
	return []store.Write{{Space: space, Values: map[string][]byte{key: []byte(value)}}}
}

func get(t testing.TB, s store.Store, space, key string) string {
	return string(testkit.Must(store.Get(t.Context(), s, space, key)))
}

func claim(t testing.TB, s store.Store, fence, token string) store.Guard {
	t.Helper()
	guard := store.Guard{Fence: fence, Token: token}
	testkit.OK(t, s.Claim(t.Context(), store.Claim{Guard: guard, Holder: "holder of " + token, Steal: true}))
	return guard
}

func TestConformance(t *testing.T) {
	for name, config := range map[string]func(*testing.T) Config{
		"memory": func(*testing.T) Config { return Config{} },
		"bbolt":  func(t *testing.T) Config { return Config{Dir: t.TempDir()} },
		"redis":  func(t *testing.T) Config { return Config{Redis: redistest.Start(t).URL()} },
	} {
		t.Run(name, func(t *testing.T) { storetest.Run(t, func(t *testing.T) store.Store { return open(t, config(t)) }) })
	}
}
