//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/newcomer"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

// jsAuthor has the gameserver program and npm, and no registry.
func jsAuthor(t *testing.T) newcomer.Shell {
	t.Helper()
	testkit.Need(t, "Node.js 20 or later, with npm", "npm")
	bin := t.TempDir()
	testkit.OK(t, os.Symlink(programs.Game(t), filepath.Join(bin, "gameserver")))
	return newcomer.Shell{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "npm_config_cache=" + t.TempDir(),
		"npm_config_offline=true", "npm_config_audit=false", "npm_config_fund=false", "npm_config_update_notifier=false",
		"NODE_EXTRA_CA_CERTS=", // reading them can be a third of Node's start
	}
}

// replaceFile changes a file at once, as a deployment does.
func replaceFile(t *testing.T, path, text string) {
	t.Helper()
	testkit.OK(t, os.WriteFile(path+".next", []byte(text), 0o600))
	testkit.OK(t, os.Rename(path+".next", path))
}

func TestJavaScriptPluginSurvivesFiftyKillsAndTwentyReloads(t *testing.T) {
	t.Parallel()
	n := jsAuthor(t)
	s := servertest.New(t, servertest.Options{Program: programs.Game(t), Config: "kinds: {town: {plugins: [{name: bank, command: [node, bank.mjs], freeze_timeout: 1m}]}}"})
	n.Run(t, s.Dir, "echo {} >package.json; gameserver plugin sdk; npm install ./gameserver-plugin.tgz")
	program, source := filepath.Join(s.Dir, "bank.mjs"), testkit.ReadFile(t, "testgame/jsbank/bank.js")
	replaceFile(t, program, source)
	s.Restart()
	offline := s.Join("town", "a", "offline")
	depositOnce(t, offline, "before", 7)
	offline.Leave()

	depositors, observer := startDepositors(t, s, withoutKeys), s.Join("town", "a", "observer")
	version := "1"
	for i := range 70 {
		old := aboutBank(t, observer)
		depositors.awaitRandomMoment()
		if i%7 >= 2 {
			testkit.OK(t, syscall.Kill(old.PID, syscall.SIGKILL))
		} else {
			if i == 35 {
				replaceFile(t, program, strings.Replace(source, `Number("1")`, `Number("2")`, 1))
				version = "2"
			}
			s.Admin("POST", reloadBank, nil, nil)
		}
		awaitProcessEnd(t, old.PID)
		if now := aboutBank(t, observer); now.PID == old.PID || now.Version != version {
			t.Fatalf("round %d went from %+v to %+v", i, old, now)
		}
	}
	depositors.audit(coinsInWallet)
	depositors.checkNobodyDropped()
	if got := coinsInWallet(s.Join("town", "b", "offline")); got != 7 {
		t.Errorf("a profile stored by version 1 has %d coins", got)
	}

	depositors.auditAfterRestart(s, coinsInWallet)
}

func TestJavaScriptStarter(t *testing.T) {
	t.Parallel()
	n, home := jsAuthor(t), t.TempDir()
	dir := filepath.Join(home, "shout")
	script, found := strings.CutSuffix(newcomer.CodeBlocks(testkit.ReadFile(t, "../docs/js-plugins.md"), "sh")[0], "gameserver serve --config gameserver.yaml --watch\n")
	if !found {
		t.Fatalf("the page does not end by serving:\n%s", script)
	}
	testkit.Mentions(t, n.Run(t, home, script), "npm install\n  npm test\n", "pass 3", "fail 0")
	testkit.Mentions(t, n.Run(t, dir, "gameserver plugin check shout --config gameserver.yaml"), "ok         rollback", "ok         restore", "ok         exit")
	testkit.Mentions(t, n.Run(t, dir, "gameserver schema --config gameserver.yaml"), "shout.say", "shout.said", `"number"`)

	type echo struct {
		Number int
		Text   string
	}
	s := newcomer.Serve(t, programs.Game(t), dir)
	ann := s.JoinAsGuest("arena")
	say := func() echo { return servertest.Call[echo](t, ann, "shout.say", map[string]string{"text": "hello"}) }
	if got := say(); got != (echo{1, "hello"}) {
		t.Errorf("got %+v", got)
	}
	source := testkit.ReadFile(t, dir, "plugin.js")
	replaceFile(t, filepath.Join(dir, "plugin.js"), source+"(")
	s.AwaitLog("SyntaxError")
	replaceFile(t, filepath.Join(dir, "plugin.js"), strings.Replace(source, ".trim()", ".trim().toUpperCase()", 1))
	s.AwaitLog("reloaded a plugin")
	if got := say(); got != (echo{2, "HELLO"}) {
		t.Errorf("after an edit, got %+v", got)
	}

	replaceFile(t, filepath.Join(dir, "plugin.js"), strings.Replace(source, "return echo;", "return { ...echo, text: String(Math.random()) };", 1))
	output, err := n.Try(t, dir, "gameserver plugin check shout -- node plugin.js")
	testkit.Mentions(t, fmt.Sprint(output, err), "BROKEN     replay: ", "breaks 1 of the rules", "exit status 1")
}

func TestPackedSDKPlaysTheSample(t *testing.T) {
	t.Parallel()
	n, dir := jsAuthor(t), t.TempDir()
	for _, name := range []string{"bank.js", "bank.test.js", "hill.js", "hill.test.js", "gameserver.yaml"} {
		replaceFile(t, filepath.Join(dir, name), testkit.ReadFile(t, "../examples/jsplugin", name))
	}
	replaceFile(t, filepath.Join(dir, "package.json"), `{"type":"module"}`)
	n.Run(t, "../plugins/js", fmt.Sprintf("npm pack --pack-destination %q", dir))
	testkit.Mentions(t, n.Run(t, dir, "npm install ./gameserver-plugin-*.tgz; node --test"), "pass 4", "fail 0")
	testkit.Mentions(t, n.Run(t, dir, newcomer.CodeBlocks(testkit.ReadFile(t, "../docs/plugin-protocol.md"), "sh")[0]), "ok         timers", "ok         migrations")

	ann := newcomer.Serve(t, programs.Game(t), dir).JoinAsGuest("hill")
	king := servertest.Call[struct{ User string }](t, ann, "hill.claim", nil).User
	if king != ann.Status().User || coins(ann) != 90 {
		t.Errorf("%s is king, and %s has %d coins", king, ann.Status().User, coins(ann))
	}
	scores := client.NewTable[struct{ Points int }](ann, "hill.scores")
	testkit.Eventually(t, "the king scores", func() bool { return scores.All()[king].Points > 0 })
}
