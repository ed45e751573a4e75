package framework

import (
	"math"
	"time"

	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/step"
)

// Timer calls a hook later, in world time. It holds one countdown per key.
// Countdowns are saved with the world, and roll back with a failed command.
type Timer[P any] struct {
	world *World
	table *guest.Table[timerRow[P]]
}

type timerRow[P any] struct {
	Due     time.Duration `json:"due"`
	Payload P             `json:"payload"`
	// Every is 0 for a countdown that fires once.
	Every time.Duration `json:"every"`
}

// NewTimer declares a timer in Setup. Its name must differ from the plugin's
// tables, and P is any type that a row's field may have. With a nil hook it is
// a cooldown, for [Timer.Remaining] to ask about, or a [Timer.Limit].
func NewTimer[P any](w *World, name string, fire func(key string, payload P), storedAs ...StoredAs) *Timer[P] {
	return newTimer(w, name, fire, append(tableOptions(storedAs), Saved))
}

// NewUnsavedTimer is [NewTimer] for countdowns that are lost as the rows of an
// unsaved table are, so set them in [World.OnReady]. One that repeats causes no saves.
func NewUnsavedTimer[P any](w *World, name string, fire func(key string, payload P)) *Timer[P] {
	return newTimer(w, name, fire, nil)
}

func newTimer[P any](w *World, name string, fire func(key string, payload P), options []TableOption) *Timer[P] {
	declared := step.Table{Name: name, Audience: step.Nobody, Role: step.Timers}
	t := &Timer[P]{w, newTable[timerRow[P]](w, declared, options)}
	w.onNamed(step.Timer, t.table.Name, func(item *step.Item) {
		// A command earlier in this step may have cancelled or restarted it.
		row, ok := t.table.Get(item.Key)
		if !ok || row.Due > w.Time() {
			return
		}
		if row.Every == 0 {
			t.table.Delete(item.Key)
		} else {
			row.Due = max(later(row.Due, row.Every), later(w.Time(), 1))
			t.table.Set(item.Key, "", row)
		}
		if !item.Quiet && fire != nil {
			fire(item.Key, row.Payload)
		}
	})
	return t
}

func later(from, delay time.Duration) time.Duration {
	return from + min(max(delay, 1), math.MaxInt64-from)
}

// After fires once, in the first later tick by which delay has passed. It
// replaces any countdown with the same key.
func (t *Timer[P]) After(key string, delay time.Duration, payload P) {
	t.table.Set(key, "", timerRow[P]{Due: later(t.world.Time(), delay), Payload: payload})
}

// Every is [Timer.After] again and again until cancelled, without drift, and
// at most once a tick.
func (t *Timer[P]) Every(key string, interval time.Duration, payload P) {
	t.table.Set(key, "", timerRow[P]{Due: later(t.world.Time(), interval), Payload: payload, Every: max(interval, 1)})
}

// Cancel stops a countdown, and reports whether there was one.
func (t *Timer[P]) Cancel(key string) bool { return t.table.Delete(key) }

// Remaining is the time left on a countdown, if there is one.
func (t *Timer[P]) Remaining(key string) (time.Duration, bool) {
	row, ok := t.table.Get(key)
	return max(row.Due-t.world.Time(), 0), ok
}

// Limit lets a key pass burst times at once (at least one), and earn one back each
// interval. Past that it gives an [*Error] with the code "rate_limited". The key's
// countdown is the time until it has its whole burst back, so [Timer.Cancel]
// forgives it. With an interval of zero there is no limit.
//
// A pass is rolled back if the handler then refuses. To limit wrong guesses, report
// them in the command's result and not as errors.
func (t *Timer[P]) Limit(key string, burst int, interval time.Duration) error {
	if interval <= 0 {
		return nil
	}
	owed, _ := t.Remaining(key)
	spare := min(int64(max(burst, 1)-1), math.MaxInt64/int64(interval))
	if wait := owed - time.Duration(spare)*interval; wait > 0 {
		return Errorf(step.CodeRateLimited, "that is too often: try again in %d ms", (wait-1)/time.Millisecond+1)
	}
	var payload P
	t.After(key, later(owed, interval), payload)
	return nil
}
