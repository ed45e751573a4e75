package cuts

import (
	"slices"
	"testing"
)

func TestAChangeIsInOneCutAndInEveryWholeOneUntilItIsSettled(t *testing.T) {
	var log Log[string]
	want := func(c Cut, changes ...string) {
		t.Helper()
		if got := log.Take(c); !slices.Equal(got, changes) {
			t.Errorf("cut %v has %q, want %q", c, got, changes)
		}
	}
	log.Add("a")
	want(Cut{Number: 1}, "a")
	log.Add("b")
	log.Add("c")
	want(Cut{Number: 2}, "b", "c")
	log.Add("d")
	log.Forget(0, 2, 10)
	want(Cut{3, true}, "a", "b", "c", "d")
	log.Forget(1, 2, 10)
	want(Cut{4, true}, "b", "c", "d")
	log.Forget(1, 2, 1)
	want(Cut{5, true}, "c", "d")
	want(Cut{Number: 6})
}
