package framework_test

import (
	"strings"
	"testing"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

func TestTryAgainSpendsNoKeyAndAForwarderRunsOnce(t *testing.T) {
	const ship framework.Command[none, int] = "p.ship"
	orders, tries := 0, 0
	w := worldtest.New(t, plugin("p", func(w *framework.World) {
		framework.Handle(w, "order", func(c framework.Call, _ none) (int, error) {
			orders++
			return ship.Forward(w, c, none{})
		}, framework.ByWebhook)
		framework.Handle(w, ship, func(framework.Call, none) (int, error) {
			if tries++; tries%2 == 1 {
				return 0, framework.TryAgain("not yet")
			}
			return tries, nil
		}, framework.ByWebhook, framework.ByPlugin)
	}))
	for i, command := range []string{"p.ship", "p.order"} {
		for _, want := range []string{"try_again", "", ""} {
			if got, err := worldtest.Call[int](w.Webhook("shop", command), command, none{}); worldtest.Code(err) != want || err == nil && got != 2*i+2 {
				t.Errorf("%s gave %d, %v; want the code %q", command, got, err, want)
			}
		}
	}
	if orders != 1 {
		t.Errorf("the forwarder ran %d times", orders)
	}
}

func TestAHandlerSeesHeadersInAReplayToo(t *testing.T) {
	w := worldtest.Config{CheckDeterminism: true}.New(t, plugin("p", func(w *framework.World) {
		framework.Handle(w, "event", func(c framework.Call, _ none) (string, error) { return c.Header("X-GitHub-Event"), nil }, framework.ByWebhook)
	}))
	by := w.WebhookWithHeaders("ci", "1", map[string]string{"X-Github-EVENT": "push"})
	if got, err := worldtest.Call[string](by, "p.event", none{}); got != "push" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAUserOrKeyThatCannotBeOneRefusesTheCommand(t *testing.T) {
	type order struct{ User, Key string }
	w := worldtest.New(t, plugin("p", func(w *framework.World) {
		rows := framework.NewTable[count](w, "rows", framework.Nobody)
		framework.Handle(w, "paid", func(_ framework.Call, in order) (int, error) {
			rows.Set(in.Key, count{})
			framework.Command[none, none]("bank.credit").Mail(w, in.User, none{})
			return rows.Len(), nil
		}, framework.ByWebhook)
	}))
	by := w.Webhook("shop", "1")
	for _, bad := range []order{{strings.Repeat("u", 300), "a"}, {"", "b"}, {"ann", ""}, {"ann", strings.Repeat("k", 2000)}} {
		if _, err := worldtest.Call[int](by, "p.paid", bad); worldtest.Code(err) != "bad_input" {
			t.Errorf("%.20v gave %v", bad, err)
		}
	}
	if rows, err := worldtest.Call[int](by, "p.paid", order{"ann", "c"}); rows != 1 || len(w.Requests()) != 1 {
		t.Errorf("the refused orders left something behind: %d rows, %v", rows, err)
	}
}
