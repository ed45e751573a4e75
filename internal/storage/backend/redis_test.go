package backend

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/store"
)

func TestRedisURLErrorsHoldNoPassword(t *testing.T) {
	for url, want := range map[string]string{
		"redis://u:hunter/hunter@h":                      "percent-encode",
		"redis://:12/hunter@h":                           "percent-encode",
		"redis://u:12#hunter@h":                          "percent-encode",
		"redis://u:12?hunter@h":                          "percent-encode",
		"redis://u:hunter%zz@h":                          "percent-encode",
		"u:hunter@h":                                     "not like redis://",
		"http://u:hunter@h":                              "must start with",
		"redis://u:hunter@h/x":                           "database number",
		"redis://u:hunter@h?pool=1":                      "pool",
		"redis://h?master_name=m&password=a&hunter":      "percent-encode",
		"redis://h?master_name=m&password=a;hunter":      "percent-encode",
		"redis://:hunter@h?master_name=":                 "master_name is empty",
		"redis://:hunter@h?master_name=m&replica_only=1": "replicas",
	} {
		err := (Config{Redis: url}).Check()
		if testkit.ErrorSays(t, err, want); strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: the error %q shows the password", url, err)
		}
	}
}

func TestRedisPassword(t *testing.T) {
	server := redistest.Start(t, `requirepass "a/b@c"`)
	open(t, Config{Redis: "redis://:a%2Fb%40c@" + server.Addr() + "/2"})
	_, err := OpenRedis(t.Context(), Config{Redis: "redis://:hunter@" + server.Addr()}, slog.Default())
	if testkit.ErrorSays(t, err, "WRONGPASS"); strings.Contains(err.Error(), "hunter") {
		t.Errorf("the error %q shows the password", err)
	}
}

func TestRedisComesBack(t *testing.T) {
	ctx, server := t.Context(), redistest.Start(t)
	s := open(t, Config{Redis: server.URL()})
	world := []store.Guard{claim(t, s, "world", "w")}
	testkit.OK(t, s.Commit(ctx, &store.Batch{Guards: world, Seq: 1, Writes: put("s", "a", "1")}))

	server.Kill()
	second := &store.Batch{Guards: world, Seq: 2, Writes: put("s", "b", "2")}
	testkit.ErrorSays(t, s.Commit(ctx, second), server.Addr())
	server.Restart()
	testkit.Eventually(t, "the commit succeeds", func() bool { return s.Commit(ctx, second) == nil })
	equal(t, get(t, s, "s", "a")+get(t, s, "s", "b"), "12")

	server.RestartEmpty()
	equal(t, fencedBy(s.Commit(ctx, &store.Batch{Guards: world, Seq: 3})), &store.FencedError{Fence: "world", Free: true})
}

func TestEvictedValuesAreNotAnEmptySpace(t *testing.T) {
	server := redistest.Start(t)
	s := open(t, Config{Redis: server.URL()})
	testkit.OK(t, s.Commit(t.Context(), &store.Batch{Writes: put("s", "k", "v")}))
	server.Do("DEL", "gameserver:space:s")
	equal(t, testkit.Must(s.Read(t.Context(), "s", store.Range{})), []store.Entry{{Key: "k"}})
}

func TestFullRedisWritesNothing(t *testing.T) {
	server := redistest.Start(t)
	s := open(t, Config{Redis: server.URL()})
	batch := &store.Batch{Guards: []store.Guard{claim(t, s, "world", "w")}, Seq: 1, Writes: append(put("a", "k", "v"), put("b", "k", "v")...)}
	server.Do("CONFIG", "SET", "maxmemory", "1")
	testkit.ErrorSays(t, s.Commit(t.Context(), batch), "maxmemory")
	equal(t, testkit.Must(s.Spaces(t.Context(), store.Range{})), nil)
	server.Do("CONFIG", "SET", "maxmemory", "0")
	testkit.OK(t, s.Commit(t.Context(), batch))
	equal(t, testkit.Must(s.Spaces(t.Context(), store.Range{})), []string{"a", "b"})
}

func TestCancellingEndsAWaitOnRedis(t *testing.T) {
	server := redistest.Start(t)
	s := open(t, Config{Redis: server.URL() + "?read_timeout=-1"})
	testkit.OK(t, s.Commit(t.Context(), &store.Batch{}))
	server.Do("CLIENT", "PAUSE", 3_600_000, "WRITE")
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { result <- s.Commit(ctx, &store.Batch{Writes: put("s", "k", "v")}) }()
	testkit.Eventually(t, "the commit is blocked", func() bool {
		return strings.Contains(fmt.Sprint(server.Do("INFO", "clients")), "blocked_clients:1")
	})
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want context.Canceled", err)
	}
}

func TestSentinelFailoverKeepsFences(t *testing.T) {
	ctx, master := t.Context(), redistest.Start(t)
	replica, sentinel := master.StartReplica(), master.StartSentinel()
	s := open(t, Config{Redis: sentinel.URL()})
	world := []store.Guard{claim(t, s, "world", "w")}
	testkit.OK(t, s.Commit(ctx, &store.Batch{Guards: world, Seq: 1, Writes: put("s", "a", "1")}))
	testkit.Eventually(t, "the replica has the write and Sentinel has the replica", func() bool {
		return replica.Do("EXISTS", "gameserver:space:s") == int64(1) &&
			strings.Contains(fmt.Sprint(sentinel.Do("SENTINEL", "REPLICAS", redistest.MasterName)), "master-link-status ok")
	})

	master.Kill()
	second := &store.Batch{Guards: world, Seq: 2, Writes: put("s", "b", "2")}
	testkit.Eventually(t, "the commit reaches the new master", func() bool { return s.Commit(ctx, second) == nil })
	equal(t, get(t, s, "s", "a")+get(t, s, "s", "b"), "12")
}
