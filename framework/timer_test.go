package framework_test

import (
	"math"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

func TestAnUnsavedTimerOutlastsACrashButNotARestart(t *testing.T) {
	fired := 0
	w := worldtest.New(t, framework.Plugin{Name: "clock", Setup: func(w *framework.World) error {
		timer := framework.NewUnsavedTimer(w, "beat", func(string, struct{}) { fired++ })
		framework.HandleAction(w, "wind", func(framework.Call, struct{}) error {
			timer.Every("beat", time.Second, struct{}{})
			return nil
		}, framework.ByAdmin)
		return nil
	}})
	worldtest.Do(w, "clock.wind", nil)
	w.Crash()
	w.Advance(2 * time.Second)
	if err := w.Restart(); err != nil {
		t.Fatal(err)
	}
	if w.Advance(2 * time.Second); fired != 2 {
		t.Errorf("it fired %d times, want 2", fired)
	}
}

func TestALimitAllowsABurstAndThenOneEachInterval(t *testing.T) {
	type rate struct {
		Burst    int
		Interval time.Duration
	}
	w := worldtest.New(t, plugin("door", func(w *framework.World) {
		knocks := framework.NewTimer[none](w, "knocks", nil)
		framework.HandleAction(w, "knock", func(c framework.Call, r rate) error { return knocks.Limit(c.User, r.Burst, r.Interval) })
	}))
	passes := func(p *worldtest.Player, r rate) (n int) {
		for ; n < 10; n++ {
			if _, err := worldtest.Call[none](p, "door.knock", r); err != nil {
				testkit.ErrorSays(t, err, "rate_limited: that is too often: try again in")
				break
			}
		}
		return n
	}
	ann, usual := w.Join("ann"), rate{3, time.Minute}
	testkit.Equal(t, passes(ann, usual), 3)
	testkit.Equal(t, passes(w.Join("bob"), usual), 3)
	w.Advance(time.Minute)
	testkit.Equal(t, passes(ann, usual), 1)
	w.Advance(5 * time.Minute)
	testkit.Equal(t, passes(ann, usual), 3)
	testkit.Equal(t, passes(ann, rate{3, 0}), 10)
	testkit.Equal(t, passes(w.Join("cy"), rate{0, time.Minute}), 1)
	testkit.Equal(t, passes(w.Join("di"), rate{math.MaxInt, time.Hour}), 10)
}
