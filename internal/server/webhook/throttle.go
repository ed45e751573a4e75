package webhook

import (
	"net/http"
	"time"
)

// maxPause bounds how long one answer holds back an endpoint's other messages.
const maxPause = time.Minute

// A throttle paces an endpoint by its answers. One that says it is overloaded
// gets one request at a time, after a pause that doubles, and each success
// makes room for one more.
type throttle struct {
	// window is how many requests may be in flight.
	window      int
	pause       time.Duration
	pausedUntil time.Time
}

func (t *throttle) note(a attempt, now time.Time) {
	pause := a.retryAfter
	switch {
	case a.status/100 == 2:
		t.window, t.pause = min(t.window+1, maxInFlight), 0
	case a.status == http.StatusTooManyRequests || a.status == http.StatusBadGateway || a.status == http.StatusGatewayTimeout:
		// Requests that were in flight together count as one.
		if !now.Before(t.pausedUntil) {
			t.pause = min(max(2*t.pause, time.Second), maxPause)
		}
		t.window, pause = 1, max(pause, t.pause)
	}
	if until := now.Add(min(pause, maxPause)); until.After(t.pausedUntil) {
		t.pausedUntil = until
	}
}
