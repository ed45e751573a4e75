package e2e

import (
	"net/http"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

func TestAStockRedisIsRefusedUnlessAccepted(t *testing.T) {
	t.Parallel()
	url := redistest.Start(t, "appendonly no").URL()
	s := startGame(t, "store: {accept_data_loss: true, redis: '"+url+"'}\n"+plainTown)
	depositOnce(t, s.Join("town", "a", "ann"), "key", 5)
	s.Term()

	s.SetConfig(redisStore(url) + plainTown)
	if s.TryStart() == nil {
		t.Fatal("the server started")
	}
	testkit.Mentions(t, exitError(s.Log()), "appendonly yes", "store.accept_data_loss")
	testkit.Mentions(t, runSaves(t, s, "export"), `"ann"`)
}

func TestAnIdleServerIsUnreadyWhileRedisIsSilent(t *testing.T) {
	t.Parallel()
	proxy := redistest.Start(t).StartProxy()
	s := startGame(t, redisStore(proxy.URL())+plainTown)
	proxy.Drop()
	awaitReadiness(t, s, http.StatusServiceUnavailable)
	proxy.Restore()
	awaitReadiness(t, s, http.StatusOK)
}

func awaitReadiness(t *testing.T, s *servertest.Server, status int) {
	t.Helper()
	testkit.Eventually(t, "/readyz gives "+http.StatusText(status), func() bool { return s.Request("GET", "/readyz", nil).Status == status })
}

func TestASlotCanBeDeletedFromAFullRedis(t *testing.T) {
	t.Parallel()
	redis := redistest.Start(t)
	s := startGame(t, redisStore(redis.URL())+"cluster: {}\n"+plainTown)
	ann := s.Join("town", "a", "ann")
	depositOnce(t, ann, "key", 5)
	ann.Leave() // Otherwise her client would start the world again.
	s.Term()

	redis.Do("CONFIG", "SET", "maxmemory", "1")
	s.Restart()
	testkit.Mentions(t, s.Request("GET", "/readyz", nil).Body, "maxmemory")
	s.Admin("DELETE", "/v1/worlds/town/a/saves/default", nil, nil)
	testkit.Mentions(t, runSaves(t, s, "list"), "no slots")
}
