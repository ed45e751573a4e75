package archive

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/store"
)

func TestABigSaveThatDoesNotFitLeavesRedisToTheOthers(t *testing.T) {
	ctx, server := t.Context(), redistest.Start(t, "appendfsync everysec")
	redis := testkit.Must(backend.OpenRedis(ctx, backend.Config{Redis: server.URL()}, slog.New(slog.DiscardHandler)))
	defer redis.Close()
	s := &watched{Store: redis}
	a := New(s).inPieces(pieceSize{Records: 100, Bytes: 1 << 20})
	big := func(digit string) *Commit { return saving(1, manyRows(2000, 1, strings.Repeat(digit, 1000))...) }
	w, other := testkit.Must(a.OpenWorld(ctx, arena)), testkit.Must(a.OpenWorld(ctx, lobby))
	testkit.OK(t, w.Commit(ctx, big("1")))
	used := testkit.Must(strconv.Atoi(regexp.MustCompile(`used_memory:(\d+)`).FindStringSubmatch(fmt.Sprint(server.Do("INFO", "memory")))[1]))
	server.Do("CONFIG", "SET", "maxmemory", used+1<<20)

	wantError(t, w.Commit(ctx, big("2")), store.ErrFull)
	testkit.Equal(t, staged(t, s), nil)
	small := saving(1, row("a", "1"))
	testkit.Eventually(t, "another world saves", func() bool { return other.Commit(ctx, small) == nil })

	// A save that is published is folded, and can be deleted, however full Redis is by then.
	server.Do("CONFIG", "SET", "maxmemory", 0)
	s.beforeWrite = func() error {
		if testkit.Must(arena.slot(DefaultSlot).get(ctx, a, patchKey)) != nil {
			server.Do("CONFIG", "SET", "maxmemory", 1)
		}
		return nil
	}
	testkit.OK(t, w.Commit(ctx, big("3")))
	testkit.Equal(t, staged(t, s), nil)
	testkit.Equal(t, string(testkit.Must(w.Load(ctx, DefaultSlot)).Rows[0].Value), strings.Repeat("3", 1000))
	wantError(t, w.Commit(ctx, big("4")), store.ErrFull)
	testkit.OK(t, w.Commit(ctx, &Commit{Clear: []string{DefaultSlot}}))
	testkit.Equal(t, testkit.Must(w.Load(ctx, DefaultSlot)), nil)
}

// fullOnce gives ErrFull for one write, which with applies it makes all the same.
type fullOnce struct {
	store.Store
	writes, at int
	applies    bool
}

func (s *fullOnce) Commit(ctx context.Context, b *store.Batch) error {
	if s.writes++; s.writes != s.at {
		return s.Store.Commit(ctx, b)
	}
	if s.applies {
		_ = s.Store.Commit(ctx, b)
	}
	return store.ErrFull
}

func TestAFullStoreAtAnyWriteKeepsNoPatchThatIsUnpublished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, c, whole := t.Context(), saving(3, manyRows(12, 1, "7")...), twoBigSaves(t)
		before := visible(t, whole)
		testkit.OK(t, testkit.Must(New(whole).OpenWorld(ctx, arena)).Commit(ctx, c))
		after := visible(t, whole)
		for _, applies := range []bool{false, true} {
			for at, reached := 1, true; reached; at++ {
				s := &fullOnce{Store: twoBigSaves(t), at: at, applies: applies}
				w := testkit.Must(New(s).inPieces(tiny).OpenWorld(ctx, arena))
				err := w.Commit(ctx, c)
				if reached = s.writes >= at; err != nil {
					wantError(t, err, store.ErrFull)
					testkit.Equal(t, staged(t, s), nil)
					testkit.Equal(t, visible(t, s.Store), before)
					writes := s.writes
					wantError(t, w.Commit(ctx, c), store.ErrFull)
					testkit.Equal(t, s.writes, writes)
					time.Sleep(minShortagePause)
					testkit.OK(t, w.Commit(ctx, c))
				}
				testkit.OK(t, w.Tidy(ctx))
				testkit.Equal(t, staged(t, s), nil)
				testkit.Equal(t, visible(t, s.Store), after)
			}
		}
	})
}

func TestReadersOfASlotSpareTheSnapshots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, s := t.Context(), twoBigSaves(t)
		a := New(s).inPieces(tiny)
		var backups []store.Store
		for range store.MaxSnapshots {
			backups = append(backups, testkit.Must(s.Snapshot(ctx)))
		}
		save, _, err := ParseSlot(testkit.Must(slotFile(t, a, DefaultSlot)))
		testkit.OK(t, err)
		testkit.Equal(t, save.Rows, testkit.Must(a.ReadSlot(ctx, arena, DefaultSlot)).Rows)

		reading, results := make(chan struct{}), make(chan error)
		for range store.MaxSnapshots {
			go func() {
				results <- steadily(ctx, a, func(view *Archive) error {
					if view == a {
						return errChanged
					}
					<-reading
					return nil
				})
			}()
		}
		synctest.Wait()
		for _, backup := range backups {
			testkit.OK(t, backup.Close())
		}
		time.Sleep(2 * snapshotPause)
		for range store.MaxSnapshots - 1 {
			defer testkit.Must(s.Snapshot(ctx)).Close()
		}
		close(reading)
		for range store.MaxSnapshots {
			testkit.OK(t, <-results)
		}
	})
}
