//go:build unix

package erasure

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/store"
)

const profiles, friendsEach = 100_000, 10

func userNumber(n int) string { return fmt.Sprintf("user-%026d", n%profiles) }

// storeProfiles gives every user a list of friends, so that each is on as many lists.
func storeProfiles(r *rig) {
	ctx, memory := r.t.Context(), memstore.New()
	for n := range profiles {
		user, list := userNumber(n), ""
		for i := range friendsEach {
			list += fmt.Sprintf(",%q", userNumber(n+1+i))
		}
		file := archive.ProfileFile{Rows: []archive.Row{{Table: "friends.lists", Key: user, Owner: user, Version: 1, Value: []byte(`{"users":[` + list[1:] + `]}`)}}}
		testkit.OK(r.t, archive.New(memory).ImportProfile(ctx, archive.ProfileID{Group: "main", User: user}, file, false))
	}
	s, err := backend.Open(ctx, r.store, slog.New(slog.DiscardHandler))
	testkit.OK(r.t, err)
	spaces, err := memory.Spaces(ctx, store.Range{})
	testkit.OK(r.t, err)
	for chunk := range slices.Chunk(spaces, 2000) {
		var batch store.Batch
		for _, space := range chunk {
			entries, err := memory.Read(ctx, space, store.Range{})
			testkit.OK(r.t, err)
			write := store.Write{Space: space, Values: map[string][]byte{}}
			for _, e := range entries {
				write.Values[e.Key] = e.Value
			}
			batch.Writes = append(batch.Writes, write)
		}
		testkit.OK(r.t, s.Commit(ctx, &batch))
	}
	testkit.OK(r.t, s.Close())
}

// BenchmarkErasure times erasures from their first request to their 204, among
// 100,000 profiles. It also gives the longest that a player's durable command took meanwhile.
func BenchmarkErasure(b *testing.B) {
	for _, name := range []string{"bbolt", "redis"} {
		b.Run(name, func(b *testing.B) {
			var redis string
			if name == "redis" {
				redis = redistest.Start(b, "appendfsync everysec").URL()
			}
			r, next := start(b, redis, ""), 0
			r.Term()
			r.Wait()
			storeProfiles(r)
			r.Restart()
			player := r.Join("lobby", "main", "player")
			for _, together := range []int{1, 20} {
				b.Run(fmt.Sprint(together), func(b *testing.B) {
					var slowest time.Duration
					for b.Loop() {
						var users []string
						for range together {
							users, next = append(users, userNumber(next)), next+100
						}
						for len(users) > 0 {
							users = stillRunning(r, users)
							began := time.Now()
							r.call(player, "friends.set", object{"users": []string{began.String()}})
							slowest = max(slowest, time.Since(began))
							time.Sleep(100 * time.Millisecond)
						}
					}
					b.ReportMetric(float64(slowest.Milliseconds()), "slowest-command-ms")
				})
			}
		})
	}
}

// stillRunning asks for all the erasures at once.
func stillRunning(r *rig, users []string) (running []string) {
	answers := make(chan string, len(users))
	for _, user := range users {
		go func() {
			response, err := r.TryAdmin("DELETE", userPath(user), nil)
			if err != nil || response.Status != http.StatusAccepted && response.Status != http.StatusNoContent {
				r.t.Errorf("erasing %s gave %+v, %v", user, response, err)
			}
			if response.Status != http.StatusAccepted {
				user = ""
			}
			answers <- user
		}()
	}
	for range users {
		if user := <-answers; user != "" {
			running = append(running, user)
		}
	}
	return running
}
