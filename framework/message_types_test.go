package framework_test

import (
	"fmt"
	"testing"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

type bid struct {
	Coins int
	By    string `game:"private"`
}

func TestAPrivateFieldReachesPluginsAndOperatorsButNoPlayer(t *testing.T) {
	const sold framework.Event[map[string]*bid] = "p.sold"
	var seen trace
	w := worldtest.Config{AllowCrashes: true}.New(t, plugin("p", func(w *framework.World) {
		lots := map[string]*bid{"vase": {5, "bob"}}
		framework.Handle(w, "look", func(framework.Call, none) (bid, error) { return *lots["vase"], nil }, framework.ByAdmin)
		sold.On(w, func(lots map[string]*bid) { seen.add(*lots["vase"]) })
		action(w, "emit", func(framework.Call) error { sold.Emit(w, lots); return nil })
		action(w, "broadcast", func(framework.Call) error { sold.Broadcast(w, lots); return nil })
		action(w, "send", func(c framework.Call) error { sold.SendTo(w, lots, c.User); return nil })
	}))
	ann := w.Join("ann")
	for _, command := range []string{"p.emit", "p.broadcast", "p.send"} {
		_, err := worldtest.Call[none](ann, command, nil)
		seen.add(worldtest.Code(err), len(worldtest.Events(ann, sold)))
	}
	looked, _ := worldtest.Call[bid](w, "p.look", nil)
	seen.add(looked)
	seen.want(t, "{5 bob}", "0", "plugin_failed 0", "plugin_failed 0", "{5 bob}")
}

// failures is a test that notes its failures.
type failures struct {
	testing.TB
	said []string
}

func (f *failures) Errorf(format string, args ...any) {
	f.said = append(f.said, fmt.Sprintf(format, args...))
}

func TestWorldtestFailsOnWhatAServerWouldLose(t *testing.T) {
	const credit framework.Command[none, struct{}] = "credit"
	mailer := func(user string, profiles bool, options ...framework.CommandOption) func(*framework.World) {
		return func(w *framework.World) {
			if profiles {
				framework.NewTable[count](w, "rows", framework.Profile, framework.OwnerOnly)
			}
			framework.HandleAction(w, credit, func(framework.Call, none) error { return nil }, options...)
			w.OnStart(func() { credit.Mail(w, user, none{}) })
		}
	}
	for want, setup := range map[string]func(*framework.World){
		"only a kind that saves a Profile table": mailer("ann", false, framework.ByPlugin),
		"not declared framework.ByPlugin":        mailer("ann", true),
		"the user id is empty":                   mailer("", true, framework.ByPlugin),
		"p.said.N: expected a whole number": func(w *framework.World) {
			framework.Event[count]("said").On(w, func(count) {})
			w.OnStart(func() { framework.Event[map[string]string]("said").Emit(w, map[string]string{"N": "x", "More": ""}) })
		},
	} {
		f := &failures{TB: t}
		worldtest.New(f, plugin("p", setup))
		wantError(t, fmt.Errorf("%s", f.said), want)
	}
}
