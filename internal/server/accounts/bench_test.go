package accounts

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
)

// onEachStore syncs every write to the disk, in both.
func onEachStore(b *testing.B, run func(b *testing.B, n *node)) {
	b.Helper()
	for _, name := range []string{"bbolt", "redis"} {
		b.Run(name, func(b *testing.B) {
			c := backend.Config{Dir: b.TempDir()}
			if name == "redis" {
				c = backend.Config{Redis: redistest.Start(b).URL()}
			}
			s, err := backend.Open(b.Context(), c, slog.New(slog.DiscardHandler))
			testkit.OK(b, err)
			b.Cleanup(func() { testkit.OK(b, s.Close()) })
			run(b, newNode(b, s))
		})
	}
}

func deviceNumber(i int) Proof { return device(fmt.Sprintf("device %020d", i)) }

// fill stores, in large batches, what a sign-up does.
func (n *node) fill(from, to int) {
	var postings []archive.Posting
	for i := from; i < to; i++ {
		id, _ := n.identify("device", deviceNumber(i).Token)
		_, more := n.newUser(id)
		if postings = append(postings, more...); len(postings) >= 20_000 || i == to-1 {
			testkit.OK(n.t, n.options.Archive.Post(n.t.Context(), postings...))
			postings = nil
		}
	}
}

func BenchmarkSignIn(b *testing.B) {
	const known = 10_000
	onEachStore(b, func(b *testing.B, n *node) {
		n.fill(0, known)
		var turn atomic.Int64
		for _, players := range []int{1, 64} {
			for _, visit := range []string{"first", "returning"} {
				b.Run(fmt.Sprintf("%s/at_once=%d", visit, players), func(b *testing.B) {
					var all errgroup.Group
					all.SetLimit(players)
					for range b.N {
						all.Go(func() error {
							i := known + int(turn.Add(1))
							if visit == "returning" {
								i %= known
							}
							_, err := n.SignIn(b.Context(), deviceNumber(i), allow)
							return err
						})
					}
					testkit.OK(b, all.Wait())
					b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "logins/s")
				})
			}
		}
	})
}

// BenchmarkLookUp finds a user by identity, and reads their account and sessions.
func BenchmarkLookUp(b *testing.B) {
	onEachStore(b, func(b *testing.B, n *node) {
		stored := 0
		for _, users := range []int{10_000, 100_000} {
			n.fill(stored, users)
			stored = users
			b.Run(fmt.Sprint("users=", users), func(b *testing.B) {
				for b.Loop() {
					user, err := n.Find(b.Context(), "device", deviceNumber(rand.IntN(users)).Token)
					if err != nil || len(n.account(user).Sessions) != 1 {
						b.Fatal(user, err)
					}
				}
			})
		}
	})
}
