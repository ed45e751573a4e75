package framework_test

import (
	"fmt"
	"testing"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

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
		testkit.ErrorSays(t, fmt.Errorf("%s", f.said), want)
	}
}
