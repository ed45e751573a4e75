package world

import (
	"testing"
	"time"
)

func TestAPeriodOfNoWholeNanosecondsDoesNotDrift(t *testing.T) {
	origin := time.Unix(0, 0)
	ticks, now := newSchedule(origin, 60, origin), origin
	for range 60 * 3600 {
		now = now.Add(ticks.untilNext(now))
		if ticks.take(now) != 0 {
			t.Fatal("a punctual tick skipped another")
		}
	}
	if took := now.Sub(origin); took != time.Hour {
		t.Errorf("an hour's ticks took %s", took)
	}
}
