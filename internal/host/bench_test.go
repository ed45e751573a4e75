package host

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/storage/store"
)

// weighed counts the bytes of the keys and values that are committed.
type weighed struct {
	store.Store
	bytes atomic.Int64
}

func (w *weighed) Commit(ctx context.Context, b *store.Batch) error {
	for _, write := range b.Writes {
		for key, value := range write.Values {
			w.bytes.Add(int64(len(key) + len(value)))
		}
	}
	return w.Store.Commit(ctx, b)
}

// BenchmarkSave changes part of a world of 100,000 saved rows before each save
// to bbolt. An op is one save, from its cut until the disk has it.
func BenchmarkSave(b *testing.B) {
	const rows = 100_000
	for _, changed := range []int{rows / 1000, rows / 100, rows / 10} {
		b.Run(fmt.Sprintf("%g%%", 100*float64(changed)/rows), func(b *testing.B) {
			file, err := store.Open(b.Context(), store.Config{Dir: b.TempDir()}, slog.New(slog.DiscardHandler))
			if err != nil {
				b.Fatal(err)
			}
			b.Cleanup(func() { file.Close() })
			disk := &weighed{Store: file}
			s := newServer(b, disk, func(s *server) { s.kind.IdleStop = Forever })
			w, round := s.world("main"), 0
			change := func() {
				round++
				s.do("main", func(g *game) {
					for i := range changed {
						g.cells.Set(fmt.Sprint((i*(rows/changed)+round)%rows), amount{round})
					}
				})
			}
			save := func() (pause time.Duration) {
				pause, err := ask(b.Context(), w, func(reply func(time.Duration, error)) {
					began := time.Now()
					w.afterSave(func(err error) { reply(pause, err) }, force)
					w.tendSaves()
					pause = time.Since(began)
				})
				s.ok(err)
				return pause
			}
			s.do("main", fill(rows, 0))
			save()
			change()
			save()
			disk.bytes.Store(0)

			var pauses []time.Duration
			for b.Loop() {
				b.StopTimer()
				change()
				b.StartTimer()
				pauses = append(pauses, save())
			}
			slices.Sort(pauses)
			b.ReportMetric(pauses[len(pauses)/2].Seconds()*1000, "median-pause-ms")
			b.ReportMetric(slices.Max(pauses).Seconds()*1000, "max-pause-ms")
			b.ReportMetric(float64(disk.bytes.Load())/float64(b.N), "written-B/op")
		})
	}
}
