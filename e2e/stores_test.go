package e2e

import (
	"testing"

	"github.com/gameserver/gameserver/internal/testkit/postgrestest"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

const plainTown = "kinds: {town: {plugins: [{name: bank}]}}\n"

// onBothStores gives each run the line of config that names its store.
func onBothStores(t *testing.T, test func(t *testing.T, store string)) {
	t.Helper()
	t.Run("bbolt", func(t *testing.T) {
		t.Parallel()
		test(t, "store: {dir: data}\n")
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		test(t, redisStore(redistest.Start(t).URL()))
	})
}

// onEveryStore adds PostgreSQL, which takes longer to start.
func onEveryStore(t *testing.T, test func(t *testing.T, store string)) {
	t.Helper()
	onBothStores(t, test)
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, postgresStore(postgrestest.Start(t).URL()))
	})
}

func postgresStore(url string) string { return "store: {postgres: '" + url + "'}\n" }

func redisStore(url string) string { return "store: {redis: '" + url + "'}\n" }

// runSaves runs a saves command, which must succeed, on a server's store.
func runSaves(t *testing.T, s *servertest.Server, args ...string) string {
	t.Helper()
	result := servertest.Run(t, programs.Game(t), append([]string{"saves", "--config", s.ConfigFile}, args...)...)
	if result.Code != 0 {
		t.Fatalf("saves %q: %s", args, result.Stderr)
	}
	return result.Stdout
}
