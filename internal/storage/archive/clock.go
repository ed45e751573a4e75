package archive

import (
	"sync"
	"time"
)

const (
	// minJump is the least gain of the wall clock that is not just its adjustment.
	minJump = time.Minute
	// probation is how long a clock must keep to a time before it is believed.
	probation = 24 * time.Hour
)

// SafeTime is the time to delete by, when this machine's clock says now. It is
// never ahead of the store's clock, and leaves out a recent jump forward.
func (a *Archive) SafeTime(now time.Time) time.Time {
	jump := a.clock.jump(time.Now().Round(0), time.Since(a.clock.started))
	return now.Add(-max(jump, -a.store.Status().Skew))
}

// LongPast is a time that has passed even if the clock was wrong at start, for
// deleting what costs little to keep. It is zero for the first day.
func (a *Archive) LongPast() time.Time {
	if time.Since(a.clock.started) < probation {
		return time.Time{}
	}
	return a.SafeTime(time.Now()).Add(-probation)
}

// clockWatch compares the wall clock with the monotonic one, which cannot jump.
type clockWatch struct {
	started time.Time

	mu sync.Mutex
	// origin is when the process started, by the last wall clock that was believed.
	origin time.Time
	// doubted is the origin by a wall clock that jumped, at the uptime doubtedAt.
	doubted   time.Time
	doubtedAt time.Duration
}

func newClockWatch() *clockWatch {
	now := time.Now()
	return &clockWatch{started: now, origin: now.Round(0)}
}

// jump is how much of the wall clock's reading is not yet believed.
func (c *clockWatch) jump(wall time.Time, uptime time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	origin := wall.Add(-uptime)
	if gain := origin.Sub(c.origin); gain >= minJump {
		if origin.Sub(c.doubted).Abs() >= minJump {
			c.doubted, c.doubtedAt = origin, uptime
		}
		if uptime-c.doubtedAt < probation {
			return gain
		}
	}
	c.origin, c.doubted = origin, time.Time{}
	return 0
}
