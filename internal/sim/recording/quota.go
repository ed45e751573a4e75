package recording

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
)

// recountInterval is how soon a full folder is measured again.
const recountInterval = time.Second

// A Quota limits the size of all the recordings in a folder. It counts what this
// server writes, and measures the folder at first and whenever it seems full, so
// deleting files makes room. A nil Quota has no limit.
type Quota struct {
	dir   string
	limit int64

	mu        sync.Mutex
	used      int64
	countedAt time.Time
}

// NewQuota returns a Quota of limit bytes for the recordings in dir.
func NewQuota(dir string, limit int) *Quota { return &Quota{dir: dir, limit: int64(limit)} }

// admit says why a recording cannot begin. The last tenth is left to those that
// have begun, or else a full folder would collect files with nothing in them.
func (q *Quota) admit() error {
	if q == nil {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.room(q.limit / 10)
}

// take counts size bytes as written, or says why they may not be.
func (q *Quota) take(size int) error {
	if q == nil {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	err := q.room(int64(size))
	if err == nil {
		q.used += int64(size)
	}
	return err
}

func (q *Quota) room(size int64) error {
	if q.countedAt.IsZero() || size > q.limit-q.used && time.Since(q.countedAt) >= recountInterval {
		q.recount()
	}
	if size > q.limit-q.used {
		return fmt.Errorf("the folder's recordings fill %d of the %d bytes that record.max_total_bytes allows", q.used, q.limit)
	}
	return nil
}

func (q *Quota) recount() {
	entries, _ := os.ReadDir(q.dir) // the folder may not exist yet
	q.used = 0
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), extension) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			q.used += info.Size()
		}
	}
	q.countedAt = time.Now()
}
