package backend

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/store"
)

func snapshotKeys(server *redistest.Server) []any {
	keys, _ := server.Do("KEYS", "gameserver:snapshot*").([]any)
	return keys
}

func TestALostSnapshotGivesAnErrorAndNoMixedView(t *testing.T) {
	expire := func(prefix string) func(*redistest.Server, string) {
		return func(server *redistest.Server, id string) { server.Do("PEXPIRE", "gameserver:"+prefix+id, 0) }
	}
	for name, lose := range map[string]func(server *redistest.Server, id string){
		"its images expire": expire(imagesKey),
		"its order expires": expire(imageOrderKey),
		"the list expires":  func(server *redistest.Server, _ string) { expire(snapshotsKey)(server, "") },
		"it keeps too much": func(server *redistest.Server, id string) { server.Do("HSET", "gameserver:"+imagesKey+id, "room", 1) },
		"Redis restarts":    func(server *redistest.Server, _ string) { server.Restart() },
	} {
		t.Run(name, func(t *testing.T) {
			server := redistest.Start(t)
			s := open(t, Config{Redis: server.URL()})
			commit(t, s, put("s", "k", "old")...)
			view := snap(t, s)
			lose(server, fmt.Sprint(server.Do("SRANDMEMBER", "gameserver:"+snapshotsKey)))
			testkit.Eventually(t, "a commit succeeds", func() bool { return s.Commit(t.Context(), &store.Batch{Writes: put("s", "k", "new")}) == nil })
			_, wholeErr := view.Read(t.Context(), "s", store.Range{})
			_, partErr := view.Read(t.Context(), "s", store.Range{Limit: 1})
			_, spacesErr := view.Spaces(t.Context(), store.Range{})
			for _, err := range []error{wholeErr, partErr, spacesErr} {
				equal(t, errors.Is(err, store.ErrSnapshotLost), true)
			}
			testkit.OK(t, view.Close())
			equal(t, snapshotKeys(server), nil)
			equal(t, get(t, snap(t, s), "s", "k"), "new")
		})
	}
}

func TestASnapshotExpiresUnlessItsReaderRenewsIt(t *testing.T) {
	server := redistest.Start(t)
	s := open(t, Config{Redis: server.URL()})
	snap(t, s)
	commit(t, s, put("s", "k", "v")...)
	keys := snapshotKeys(server)
	equal(t, len(keys), 3)
	for _, key := range keys {
		ends := server.Do("PTTL", key).(int64)
		equal(t, ends > 0 && ends <= snapshotLifetime.Milliseconds(), true)
		server.Do("PERSIST", key)
	}
	for _, key := range keys {
		testkit.Eventually(t, "the snapshot is renewed", func() bool { return server.Do("PTTL", key).(int64) > 0 })
	}
}

func TestAFullRedisCanBeBackedUpButSavesComeFirst(t *testing.T) {
	server := redistest.Start(t)
	s, large := open(t, Config{Redis: server.URL()}), strings.Repeat("x", 2*negligibleBytes)
	commit(t, s, put("s", "k", large)...)
	costly := snap(t, s)
	commit(t, s, put("s", "k", "small")...)
	server.Do("CONFIG", "SET", "maxmemory", 1)
	free := snap(t, s)
	testkit.Eventually(t, "the costly snapshot is dropped", func() bool { return len(snapshotKeys(server)) == 3 })
	_, err := costly.Spaces(t.Context(), store.Range{})
	testkit.ErrorSays(t, err, "maxmemory")
	equal(t, get(t, free, "s", "k"), "small")
}

func TestASnapshotOfAReplicaIsRefused(t *testing.T) {
	master := redistest.Start(t)
	commit(t, open(t, Config{Redis: master.URL()}), put("s", "k", "v")...)
	_, err := OpenSnapshot(t.Context(), Config{Redis: master.StartReplica().URL()}, slog.Default())
	testkit.ErrorSays(t, err, "master's address")
}
