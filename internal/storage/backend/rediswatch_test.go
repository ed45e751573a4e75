package backend

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/store"
)

const noConfig, noInfo = `rename-command CONFIG ""`, "user default on nopass ~* +@all -@dangerous"

func write(t *testing.T, s store.Store, value string) error {
	return s.Commit(t.Context(), &store.Batch{Writes: put("s", "k", value)})
}

func TestARedisThatCanLoseDataTakesNoWrites(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		settings []string
		fix      string
	}{
		{nil, ""},
		{[]string{noConfig}, ""},
		{[]string{"appendfsync everysec"}, ""},
		{[]string{"appendonly no"}, "appendonly yes"},
		{[]string{"appendonly no", noConfig}, "appendonly yes"},
		{[]string{"appendfsync no"}, "appendfsync always"},
		{[]string{"maxmemory-policy allkeys-lru"}, "maxmemory-policy noeviction"},
		{[]string{"maxmemory-policy volatile-lru", noConfig}, "maxmemory-policy noeviction"},
		{[]string{noInfo}, "run INFO"},
	} {
		t.Run(strings.Join(c.settings, ","), func(t *testing.T) {
			url := redistest.Start(t, c.settings...).URL()
			accepting, s := open(t, Config{Redis: url, AcceptDataLoss: true}), open(t, Config{Redis: url})
			testkit.OK(t, errors.Join(accepting.Status().Err, write(t, accepting, "accepted")))
			if c.fix == "" {
				testkit.OK(t, errors.Join(s.Status().Err, write(t, s, "v")))
				return
			}
			for _, err := range []error{s.Status().Err, write(t, s, "v"), s.Claim(t.Context(), store.Claim{Guard: store.Guard{Fence: "f", Token: "1"}})} {
				testkit.ErrorSays(t, err, c.fix)
				testkit.ErrorSays(t, err, "store.accept_data_loss")
				equal(t, errors.Is(err, store.ErrUnfit), true)
			}
			equal(t, get(t, s, "s", "k"), "accepted")
		})
	}
}

func TestARedisThatRestartsForgetfulIsRefusedUntilItIsFixed(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, "appendonly no")
	server.Do("CONFIG", "SET", "appendonly", "yes")
	s := open(t, Config{Redis: server.URL()})
	testkit.OK(t, write(t, s, "1"))
	equal(t, s.Status().Losses, 0)

	server.Restart()
	testkit.ErrorSays(t, write(t, s, "2"), "appendonly yes")
	equal(t, s.Status().Losses, 1)
	server.Do("CONFIG", "SET", "appendonly", "yes")
	testkit.Eventually(t, "writes succeed", func() bool { return write(t, s, "2") == nil })
	server.Do("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
	testkit.Eventually(t, "the new policy is noticed", func() bool { return errors.Is(s.Status().Err, store.ErrUnfit) })
	equal(t, s.Status().Losses, 1)
}

func TestTheWrongKindOfRedisIsNamed(t *testing.T) {
	t.Parallel()
	master := redistest.Start(t)
	old := master.StartProxy()
	old.Rewrite(`redis_version:\d\.\d`, "redis_version:6.0")
	for url, want := range map[string]string{
		redistest.Start(t, "cluster-enabled yes", "cluster-port "+redistest.FreePort(t)).URL(): "Redis Cluster",
		"redis://" + master.StartSentinel().Addr():                                             "master_name",
		old.URL(): "this is Redis 6.0",
	} {
		_, err := Open(t.Context(), Config{Redis: url, AcceptDataLoss: true}, slog.Default())
		testkit.ErrorSays(t, err, want)
	}
	replica := open(t, Config{Redis: master.StartReplica().URL(), AcceptDataLoss: true})
	equal(t, errors.Is(replica.Status().Err, store.ErrUnfit), true)
	testkit.ErrorSays(t, write(t, replica, "v"), "give store.redis the master's address")
}

func TestOpeningWaitsWhileRedisLoads(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, "key-load-delay 10000", "loading-process-events-interval-bytes 1024", "rdbcompression no", "appendonly no")
	s := open(t, Config{Redis: server.URL(), AcceptDataLoss: true})
	for i := range 75 {
		testkit.OK(t, s.Commit(t.Context(), &store.Batch{Writes: put(strconv.Itoa(i), "k", strings.Repeat("v", 1024))}))
	}
	server.Do("SAVE")
	server.RestartLoading()
	equal(t, len(get(t, open(t, Config{Redis: server.URL(), AcceptDataLoss: true}), "74", "k")), 1024)
}

func awaitReplica(t *testing.T, sentinel *redistest.Server) {
	testkit.Eventually(t, "Sentinel has the replica", func() bool {
		return strings.Contains(fmt.Sprint(sentinel.Do("SENTINEL", "REPLICAS", redistest.MasterName)), "master-link-status ok")
	})
}

func TestAnIdleStoreLearnsOfAFailover(t *testing.T) {
	t.Parallel()
	master := redistest.Start(t)
	replica, sentinel := master.StartReplica(), master.StartSentinel()
	s := open(t, Config{Redis: sentinel.URL()})
	testkit.OK(t, write(t, s, "v"))
	awaitReplica(t, sentinel)
	equal(t, s.Status().Losses, 0)

	sentinel.Do("SENTINEL", "FAILOVER", redistest.MasterName)
	testkit.Eventually(t, "the loss is counted", func() bool { return s.Status().Losses > 0 })
	testkit.OK(t, s.Commit(t.Context(), &store.Batch{Writes: put("again", "k", "v")}))
	equal(t, replica.Do("EXISTS", "gameserver:space:again"), any(int64(1)))
}

func TestAStoreFollowsANameToTheNewMaster(t *testing.T) {
	t.Parallel()
	old, next := redistest.Start(t), redistest.Start(t)
	name := old.StartProxy()
	s := open(t, Config{Redis: name.URL()})
	testkit.OK(t, write(t, s, "1"))

	old.Do("REPLICAOF", "127.0.0.1", redistest.FreePort(t))
	testkit.Eventually(t, "the demotion is noticed", func() bool { return errors.Is(s.Status().Err, store.ErrUnfit) })
	name.PointTo(next)
	testkit.Eventually(t, "writes succeed", func() bool { return write(t, s, "2") == nil })
	equal(t, s.Status().Losses > 0, true)
}

func TestAWriteWaitsForReplicasEvenWhenRepeated(t *testing.T) {
	t.Parallel()
	master := redistest.Start(t)
	replica := master.StartReplica()
	s := open(t, Config{Redis: master.URL(), WaitReplicas: 1})
	testkit.Eventually(t, "the replica acknowledges", func() bool { return write(t, s, "0") == nil })
	batch := &store.Batch{Guards: []store.Guard{claim(t, s, "world", "w")}, Seq: 1, Writes: put("s", "k", "1")}

	replica.Kill()
	testkit.ErrorSays(t, s.Commit(t.Context(), batch), "store.wait_replicas")
	testkit.ErrorSays(t, open(t, Config{Redis: master.URL(), WaitReplicas: 1}).Commit(t.Context(), batch), "store.wait_replicas")
	replica.Restart()
	testkit.Eventually(t, "the commit succeeds", func() bool { return s.Commit(t.Context(), batch) == nil })
	equal(t, replica.Do("HGET", "gameserver:space:s", "k"), any("1"))
}

func TestSilentConnectionsAreReplaced(t *testing.T) {
	t.Parallel()
	proxy := redistest.Start(t).StartProxy()
	s := open(t, Config{Redis: proxy.URL() + "?read_timeout=1h&pool_size=8"})
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	writeMany := func(count int) error {
		var writes errgroup.Group
		for range count {
			writes.Go(func() error { return s.Commit(ctx, &store.Batch{Writes: put("s", "k", "v")}) })
		}
		return writes.Wait()
	}
	testkit.OK(t, writeMany(20))

	proxy.Drop()
	written := make(chan error)
	go func() { written <- writeMany(2) }()
	testkit.Eventually(t, "the status tells of the outage", func() bool { return s.Status().Err != nil })
	proxy.Restore()
	testkit.OK(t, <-written)
	testkit.OK(t, errors.Join(writeMany(20), s.Status().Err))
	equal(t, s.Status().Losses, 0)
}

func TestALargeWriteOnASlowLinkGetsThrough(t *testing.T) {
	t.Parallel()
	proxy := redistest.Start(t).StartProxy()
	s := open(t, Config{Redis: proxy.URL()})
	proxy.Throttle(2 << 20)
	testkit.OK(t, write(t, s, strings.Repeat("v", 7<<20)))
}

func TestStatusGivesRedissClock(t *testing.T) {
	t.Parallel()
	proxy := redistest.Start(t).StartProxy()
	equal(t, open(t, Config{Redis: proxy.URL()}).Status().Skew.Round(time.Second), 0)
	for _, skew := range []time.Duration{2 * time.Hour, -2 * time.Hour} {
		proxy.SetClock(time.Now().Add(skew))
		equal(t, open(t, Config{Redis: proxy.URL()}).Status().Skew.Round(time.Hour), skew)
	}
}

func TestAFullRedisTakesWhatMakesRoom(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), redistest.Start(t)
	s := open(t, Config{Redis: server.URL()})
	testkit.OK(t, write(t, s, "v"))
	server.Do("CONFIG", "SET", "maxmemory", "1")
	testkit.Eventually(t, "the status says so", func() bool { return errors.Is(s.Status().Err, store.ErrFull) })

	world := []store.Guard{claim(t, s, "world", "w")}
	replacing := store.Write{Space: "new", Clear: true, Values: map[string][]byte{"k": {1}}}
	equal(t, errors.Is(s.Commit(ctx, &store.Batch{Guards: world, Seq: 1, Writes: []store.Write{replacing}}), store.ErrFull), true)
	testkit.OK(t, s.Commit(ctx, &store.Batch{Guards: world, Seq: 1, Writes: append(put("manifest", "k", "v"), store.Write{Space: "s", Clear: true})}))
	testkit.OK(t, s.Commit(ctx, &store.Batch{Guards: world, Seq: 2}))
	equal(t, testkit.Must(s.Spaces(ctx, store.Range{})), []string{"manifest"})
}
