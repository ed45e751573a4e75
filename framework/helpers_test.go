package framework_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

type none struct{}

type count struct{ N int }

func plugin(name string, setup func(w *framework.World)) framework.Plugin {
	return framework.Plugin{Name: name, Setup: func(w *framework.World) error { setup(w); return nil }}
}

// action declares a command with no input or result, which anyone but a webhook may call.
func action(w *framework.World, name string, do func(framework.Call) error) {
	framework.HandleAction(w, framework.Command[none, struct{}](name), func(c framework.Call, _ none) error { return do(c) },
		framework.ByPlayer, framework.ByAdmin, framework.ByPlugin)
}

// script declares the command "p.run", through which a test runs code inside the world.
type script struct{ next func() error }

func (s *script) declare(w *framework.World) {
	action(w, "run", func(framework.Call) error { return s.next() })
}

func (s *script) run(by worldtest.Party, do func()) {
	s.next = func() error { do(); return nil }
	worldtest.Do(by, "p.run", nil)
}

// trace records what hooks did. It lives outside the world, so nothing rolls it back.
type trace []string

func (tr *trace) add(words ...any) { *tr = append(*tr, strings.TrimSpace(fmt.Sprintln(words...))) }

// want checks what was recorded since it was last called.
func (tr *trace) want(t *testing.T, want ...string) {
	t.Helper()
	wantPrinted(t, strings.Join(*tr, "; "), strings.Join(want, "; "))
	*tr = nil
}

func wantPrinted(t *testing.T, got any, want string) {
	t.Helper()
	if printed := fmt.Sprint(got); printed != want {
		t.Errorf("\n got %s\nwant %s", printed, want)
	}
}

func restart(t *testing.T, w *worldtest.World, plugins ...framework.Plugin) {
	t.Helper()
	if err := w.Restart(plugins...); err != nil {
		t.Fatal(err)
	}
}
