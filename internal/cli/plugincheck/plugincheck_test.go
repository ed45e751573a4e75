package plugincheck

import (
	"log/slog"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/builtin/inventory"
	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/builtin/visibility"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/runner/child"
	"github.com/gameserver/gameserver/internal/testkit"
	_ "github.com/gameserver/gameserver/plugins/js" // so that a change to it runs these tests again
)

var soundInGo = []framework.Plugin{motion.Plugin, visibility.Plugin, inventory.Plugin, {Name: "surveyor", Setup: func(w *framework.World) error {
	framework.Read[framework.Place](w, framework.Positions)
	return nil
}}}

func TestMain(m *testing.M) {
	child.ServeIfChild(soundInGo)
	m.Run()
}

func optionsFor(t *testing.T, flaw string) Options {
	t.Helper()
	if _, err := os.ReadFile("testdata/broken.js"); err != nil {
		t.Fatal(err)
	}
	return Options{RunJobs: true, Options: child.Options{
		Kind: "town", Name: "shop", TickRate: 20, FreezeTimeout: testkit.Patience, Logger: slog.New(slog.DiscardHandler),
		Command: []string{testkit.Need(t, "Node.js 20 or later", "node"), "testdata/broken.js", flaw},
	}}
}

func check(t *testing.T, o Options) (*Report, string) {
	t.Helper()
	report, err := Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	report.Print(&text)
	return report, text.String()
}

func TestASoundProgramMeetsEveryRule(t *testing.T) {
	t.Parallel()
	report, text := check(t, optionsFor(t, "gives no stack")) // which is no flaw
	if len(report.Broken) > 0 || len(report.Tried) != len(allRules()) || len(report.Notes) != 1 || !strings.Contains(text, `crashed on COMMAND shop.pay {"coins":-1,"to":"nobody"}: Error: the game's own bug`) {
		t.Error(text)
	}
}

func TestGoPluginsBreakNoRule(t *testing.T) {
	t.Parallel()
	for _, plugin := range soundInGo {
		o := Options{Options: child.Options{Kind: "town", Name: plugin.Name, TickRate: 20, FreezeTimeout: testkit.Patience, Logger: slog.New(slog.DiscardHandler)}}
		o.Env = map[string]string{"GORACE": "atexit_sleep_ms=0"}
		if report, text := check(t, o); len(report.Broken)+len(report.Notes) > 0 || !report.Tried[exit] {
			t.Errorf("%s:\n%s", plugin.Name, text)
		}
	}
}

var flaws = []struct {
	name string
	rule Rule
	says string
}{
	{"ignores pings", ping, "no answer came"},
	{"answers nothing", answerOnce, "on JOIN: no answer came"},
	{"answers the first step", answerOnce, "two steps in one message"},
	{"stays", exit, "still running"},
	{"exits at once", handshake, "printed no plugin handshake"},
	{"speaks version 2", handshake, "speaks version 2"},
	{"has no Setup", setup, "Unimplemented"},
	{"declares an unknown key", declaration, `unknown field "tics"`},
	{"declares another's table", declaration, `must start with "shop."`},
	{"declares anew", sameDeclaration, "declared something else"},
	{"refuses later fields", ignoreUnknown, "unknown field"},
	{"crashes on a later item", ignoreUnknown, "unknown kind"},
	{"takes 4 MiB", largeMessages, "message too large"},
	{"answers twice", answerOnce, "has no step to answer"},
	{"cuts a write short", packedData, "cut short"},
	{"writes another's table", wellFormed, "not its own"},
	{"writes a long row", wellFormed, "bytes follow the last field"},
	{"gives no result", wellFormed, "0 results for 1 commands"},
	{"gives bad JSON", wellFormed, "is not JSON"},
	{"sends another's event", wellFormed, `"bank.robbed" must start with`},
	{"dies of an exception", faults, "exit status 3"},
	{"blames no item", faults, "names item 7"},
	{"keeps a failed write", rollback, `which failed with too_much, it changed the row "stray" of shop.purses`},
	{"writes on admission", admission, "on ADMIT, it changed"},
	{"lists no concerns", concerns, `a row that "bob" owns`},
	{"plays a quiet tick", quiet, "on a quiet TICK"},
	{"fires early", timers, "whose row is not due"},
	{"keeps a timer", timers, "is still due"},
	{"keeps a job", jobs, "did not delete the row"},
	{"gives a job bad JSON", jobs, "is not JSON"},
	{"has no Migrate", migrations, "Unimplemented"},
	{"loses a row", migrations, "gave 1 rows for 2"},
	{"migrates to a misfit", migrations, "field coins"},
	{"takes chance elsewhere", replay, "luck"},
	{"keeps a variable", restore, "sales"},
}

// silentFlaws is how many of the first flaws show only by a silence.
const silentFlaws = 4

func TestEachFlawBreaksItsRule(t *testing.T) {
	t.Parallel()
	for i, flaw := range flaws {
		t.Run(flaw.name, func(t *testing.T) {
			t.Parallel()
			o := optionsFor(t, flaw.name)
			// A short wait for the silence may also cut off an answer that is only slow, so a longer one follows.
			for wait := 3 * time.Second; i < silentFlaws && wait < testkit.Patience; wait *= 4 {
				hurried := o
				hurried.FreezeTimeout = wait
				if report, err := Run(t.Context(), hurried); err == nil && len(report.Broken) == 1 && strings.Contains(report.Broken[flaw.rule], flaw.says) {
					return
				}
			}
			report, text := check(t, o)
			// A program that tells the server other rows than it keeps cannot be restored from them either.
			if strings.HasPrefix(flaw.name, "keeps a ") && flaw.rule != restore {
				delete(report.Broken, restore)
			}
			if len(report.Broken) != 1 || !strings.Contains(report.Broken[flaw.rule], flaw.says) {
				t.Errorf("want only %s, with %q:\n%s", flaw.rule, flaw.says, text)
			}
		})
	}
}

func TestTheAuthorsCallsReachMore(t *testing.T) {
	t.Parallel()
	o := optionsFor(t, "keeps a rare failed write")
	o.RunJobs, o.Calls = false, []Call{{"shop.pay", []byte(`{"to":"secret word"}`)}}
	if report, text := check(t, o); !strings.Contains(report.Broken[rollback], "secret word") || !strings.Contains(text, "job shop.audits was refused unseen") {
		t.Error(text)
	}
}

func TestWhatIsNoBreachIsAnError(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]func(*Options){
		"config.prize: unknown field": func(o *Options) { o.Config = []byte(`{"prize":1}`) },
		"finding the program":         func(o *Options) { o.Command = []string{"./absent"} },
		"no command shop.pray":        func(o *Options) { o.Calls = []Call{{Command: "shop.pray"}} },
	} {
		o := optionsFor(t, "none")
		change(&o)
		if report, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) || len(report.Broken) > 0 {
			t.Errorf("got %v and %v, want %s", report.Broken, err, want)
		}
	}
}

func TestEveryRuleIsDocumentedAndHasAFlaw(t *testing.T) {
	page, err := os.ReadFile("../../../docs/plugin-protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "| Rule |")
	table, _, _ = strings.Cut(table, "\n\n")
	var documented []Rule
	for _, match := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|").FindAllStringSubmatch(table, -1) {
		documented = append(documented, Rule(match[1]))
	}
	flawed := map[Rule]bool{}
	for _, flaw := range flaws {
		flawed[flaw.rule] = true
	}
	if !slices.Equal(documented, allRules()) || len(flawed) != len(allRules()) {
		t.Errorf("the rules are %s, the page has %s, and the flaws break %s", allRules(), documented, slices.Sorted(maps.Keys(flawed)))
	}
}
