package framework_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

// minter's "mint" gives two ids, and its "fail" takes one and then fails.
func minter(name string) framework.Plugin {
	return plugin(name, func(w *framework.World) {
		framework.Handle(w, "mint", func(framework.Call, struct{}) ([]string, error) { return []string{w.NewID(), w.NewID()}, nil })
		framework.HandleAction(w, "fail", func(framework.Call, struct{}) error { return framework.Errorf("no", "not %s", w.NewID()) })
	})
}

func mint(t *testing.T, p *worldtest.Player, plugin string) []string {
	t.Helper()
	ids, err := worldtest.Call[[]string](p, plugin+".mint", struct{}{})
	if err != nil {
		t.Fatal(err)
	}
	return ids
}

func TestIDsNeverRepeat(t *testing.T) {
	w := worldtest.Config{CheckDeterminism: true}.New(t, minter("a"), minter("b"))
	ann := w.Join("ann")
	ids := slices.Concat(mint(t, ann, "a"), mint(t, ann, "b"))
	w.Crash()
	ids = append(ids, mint(t, ann, "a")...)
	if err := w.Restart(); err != nil {
		t.Fatal(err)
	}
	ids = append(ids, mint(t, ann, "a")...)

	form := regexp.MustCompile(`^[0-9a-f]{32}$`)
	for i, id := range ids {
		if !form.MatchString(id) || slices.Contains(ids[:i], id) {
			t.Errorf("id %d of %q is malformed or a repeat", i, ids)
		}
	}
}

func TestAFailedCommandUsesUpNoID(t *testing.T) {
	after := func(command string) []string {
		ann := worldtest.New(t, minter("a"), minter("b")).Join("ann")
		if _, err := worldtest.Call[struct{}](ann, command, struct{}{}); worldtest.Code(err) != "no" {
			t.Fatalf("%s gave %v", command, err)
		}
		return mint(t, ann, "a")
	}
	if got, want := after("a.fail"), after("b.fail"); !slices.Equal(got, want) {
		t.Errorf("the ids are %q after the plugin's own failure, and %q after another's", got, want)
	}
}
