package worldtest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

// recorder keeps the failures that would end a plugin author's test.
type recorder struct {
	testing.TB
	failures strings.Builder
}

func (r *recorder) Errorf(format string, args ...any) { fmt.Fprintf(&r.failures, format, args...) }
func (r *recorder) Fatalf(format string, args ...any) { r.Errorf(format, args...) }
func (r *recorder) Fatal(args ...any)                 { r.Errorf("%v", args) }

func TestMistakesFailTheAuthorsTest(t *testing.T) {
	plugin := framework.Plugin{Name: "p", Setup: func(w *framework.World) error {
		framework.NewTable[struct{}](w, "rows")
		w.OnTick(func(time.Duration) { panic("boom") })
		w.OnJoin(func(framework.Player) { framework.Command[int, int]("missing").Send(w, 1) })
		return nil
	}}
	for want, use := range map[string]func(*worldtest.World){
		"plugin p, tick 1: crashed: panic: boom": func(w *worldtest.World) { w.Tick(1) },
		"its call to p.missing failed":           func(w *worldtest.World) { w.Join("ann") },
		"unknown_command":                        func(w *worldtest.World) { worldtest.Do(w, "p.missing", nil) },
		`shows no row "a"`:                       func(w *worldtest.World) { worldtest.Row[struct{}](w, "p.rows", "a") },
	} {
		r := &recorder{TB: t}
		if use(worldtest.New(r, plugin)); !strings.Contains(r.failures.String(), want) {
			t.Errorf("the test failed with %q, want %q", r.failures.String(), want)
		}
	}
}
