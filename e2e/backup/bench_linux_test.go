package backup

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/gameserver/gameserver/internal/testkit"
)

// BenchmarkBackup downloads 100,000 profiles while players trade. It reports the
// slowest durable trade and the slowest plain command, each beside that of an
// equal time with no backup, and by how much the server's own memory grew.
func BenchmarkBackup(b *testing.B) {
	for name, store := range map[string]func(testing.TB) string{"bbolt": onBolt, "redis": onRedis, "postgres": onPostgres} {
		b.Run(name, func(b *testing.B) {
			s := newServer(b, store(b))
			addOfflinePlayers(b, s, 100_000)
			testkit.OK(b, s.TryStart())
			game := startTrading(b, s)
			game.await(b, 2000)
			onlooker := s.Join("town", "quiet", "onlooker")
			memory := func() int64 {
				process, err := procfs.NewProc(s.PID())
				if err != nil {
					b.Error(err)
					return 0
				}
				status, _ := process.NewStatus()
				return int64(status.RssAnon)
			}
			watch := func(when string, do func()) {
				var slowest, most atomic.Int64
				before := memory()
				game.slowest.Store(0)
				ctx, stop := context.WithCancel(b.Context())
				var watching sync.WaitGroup
				watching.Go(func() {
					for began := time.Now(); onlooker.Call(ctx, "barter.look", struct{}{}, nil) == nil; began = time.Now() {
						raise(&slowest, int64(time.Since(began)))
						raise(&most, memory())
					}
				})
				do()
				if err := onlooker.Err(); err != nil {
					b.Fatal(err)
				}
				stop()
				watching.Wait()
				b.ReportMetric(float64(game.slowest.Load())/1e6, "ms/trade-"+when)
				b.ReportMetric(float64(slowest.Load())/1e6, "ms/command-"+when)
				b.ReportMetric(float64(most.Load()-before)/1e6, "MB-grown-"+when)
			}
			var size int64
			watch("during", func() {
				for b.Loop() {
					size = download(b, s, filepath.Join(b.TempDir(), "backup.json"))
				}
			})
			watch("after", func() { time.Sleep(b.Elapsed()) })
			b.ReportMetric(float64(size)/1e6, "MB-file")
		})
	}
}
