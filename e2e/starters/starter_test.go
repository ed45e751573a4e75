// Package starters makes games from the starters and the tutorial, and plays them.
package starters

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/newcomer"
	"github.com/gameserver/gameserver/internal/cli/starter"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

const (
	starterModule  = "github.com/gameserver/gameserver"
	starterVersion = "v0.0.1-test"
)

// installation is gameserver installed from a git repository of the work tree, with
// a module cache of its own, which fills from the real one.
type installation struct {
	newcomer.Shell
	gameserver string
}

func install(t *testing.T) *installation {
	testkit.Need(t, "git", "git")
	if runtime.GOOS == "windows" {
		t.Skip("the starters' commands are run by sh")
	}
	n, home := &installation{}, t.TempDir()
	repository, bin := filepath.Join(home, "repository"), filepath.Join(home, "bin")
	copyWorkTree(t, repository)
	n.Run(t, repository, "go mod download")
	n.Shell = []string{
		"GOPRIVATE=" + starterModule, "GOSUMDB=off", "GOWORK=off", "no_proxy=*",
		"GOPROXY=file://" + filepath.Join(strings.TrimSpace(n.Run(t, home, "go env GOMODCACHE")), "cache", "download"),
		"GOMODCACHE=" + filepath.Join(home, "modules"),
		"GOBIN=" + bin, "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + starterModule,
	}
	n.Shell = append(n.Shell, servertest.BuildEnv()...)
	n.Run(t, repository, "git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm test; git tag "+starterVersion)
	n.Run(t, home, "go install "+starterModule+"/cmd/gameserver@"+starterVersion)
	n.gameserver = filepath.Join(bin, "gameserver")
	fillModuleCache(t, n.gameserver, repository)
	return n
}

// fillModuleCache gives the real cache what only tidying needs: the dependencies
// of the dependencies' tests. The replacement keeps this module out of it.
func fillModuleCache(t *testing.T, gameserver, repository string) {
	usual := newcomer.Shell{"GOWORK=off", "GAMESERVER=" + gameserver, "CHECKOUT=" + repository}
	for _, form := range []string{"game", "plugin"} {
		usual.Run(t, t.TempDir(), `"$GAMESERVER" new `+form+` a --replace "$CHECKOUT" --no-tidy; cd a; go mod tidy`)
	}
}

// copyWorkTree copies what git would commit. Reading it here also lets go test's
// cache notice a change.
func copyWorkTree(t *testing.T, to string) {
	var n newcomer.Shell
	if _, err := n.Try(t, "../..", "git rev-parse --git-dir"); err != nil {
		testkit.Missing(t, "this module as a git checkout")
	}
	for name := range strings.SplitSeq(strings.TrimRight(n.Run(t, "../..", "git ls-files -z --cached --others --exclude-standard"), "\x00"), "\x00") {
		content, err := os.ReadFile(filepath.Join("../..", name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		testkit.OK(t, err)
		testkit.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o750))
		testkit.OK(t, os.WriteFile(filepath.Join(to, name), content, 0o600))
	}
}

func TestStarters(t *testing.T) {
	n := install(t)

	t.Run("the installed program serves the demo", func(t *testing.T) {
		t.Chdir(t.TempDir())
		s := servertest.Start(t, servertest.Options{Program: n.gameserver, Args: []string{"--config="}})
		if page := s.Request("GET", "/", nil); page.Status != http.StatusOK || !strings.Contains(page.Body, "<canvas") {
			t.Errorf("the page is %+v", page)
		}
		servertest.Call[any](t, s.JoinAsGuest("demo"), "objectsim.register", nil)
	})
	t.Run("what is left to do is said", func(t *testing.T) {
		for script, warns := range map[string]bool{"gameserver new game a --no-tidy": false, "PATH=$GOBIN gameserver new game a": true} {
			output := n.Run(t, t.TempDir(), script)
			if !strings.Contains(output, "folder:\n  go mod tidy\n") || strings.Contains(output, "go mod tidy failed") != warns {
				t.Errorf("%s said:\n%s", script, output)
			}
		}
	})
	for _, form := range []starter.Form{starter.Game, starter.Plugin} {
		for _, template := range starter.Templates() {
			if form == starter.Plugin && usesVoice(template) {
				continue // The tests of voice run a plugin in a child.
			}
			t.Run(fmt.Sprint(form, " ", template), func(t *testing.T) {
				t.Parallel()
				n.tryStarter(t, form, template)
			})
		}
	}
}

func (n *installation) tryStarter(t *testing.T, form starter.Form, template string) {
	home := t.TempDir()
	dir := filepath.Join(home, "work", "My Game")
	n.Run(t, home, fmt.Sprintf("gameserver new %s 'work/My Game' --template %s", form, template))
	if mod := testkit.ReadFile(t, dir, "go.mod"); !strings.Contains(mod, starterModule+" "+starterVersion+"\n") || strings.Contains(mod, "replace") {
		t.Fatalf("go.mod is:\n%s", mod)
	}
	if output := n.Run(t, dir, "go test ./...; go build -o bin/ ."); !regexp.MustCompile(`ok\s+example.com/my-game/rules`).MatchString(output) {
		t.Fatalf("no test ran:\n%s", output)
	}
	program := n.gameserver
	if form == starter.Game {
		program = filepath.Join(dir, "bin", "my-game")
	}
	s := newcomer.Serve(t, program, dir)
	if usesVoice(template) {
		playVoiceStarter(t, template, dir, s)
		return
	}
	player := s.JoinAsGuest("arena")
	// readme runs the README's last command against this server.
	readme := func(flags string) string {
		blocks := newcomer.CodeBlocks(testkit.ReadFile(t, dir, "README.md"), "sh")
		return n.Run(t, dir, strings.Replace(strings.TrimSpace(blocks[len(blocks)-1]), "go run .", "bin/my-game", 1)+" "+flags)
	}
	if template == "webhooks" {
		readme("--url " + s.URL + "/v1/webhooks/shop")
	}
	buy := func(user string) {
		n.Run(t, dir, fmt.Sprintf(`gameserver webhook send --config gameserver.yaml shop --url %s/v1/webhooks/shop --body '{"user":%q,"coins":5}'`, s.URL, user))
	}
	playStarter(t, template, player, buy)
	if form == starter.Plugin && template == "echo" {
		rules := filepath.Join(dir, "rules", "rules.go")
		testkit.OK(t, os.WriteFile(rules, []byte(strings.Replace(testkit.ReadFile(t, rules), "TrimSpace", "ToUpper", 1)), 0o600))
		n.Run(t, dir, "go build -o bin/ .")
		s.AwaitLog("reloaded a plugin")
		if echo := servertest.Call[map[string]any](t, player, "my-game.say", map[string]string{"text": "hi"}); echo["text"] != "HI" || echo["number"] != 2.0 {
			t.Errorf("after a reload, the echo is %v", echo)
		}
	}
	if form == starter.Game {
		t.Run("page", func(t *testing.T) { playStarterPage(t, template, s, player) })
	}
	if template == "webhooks" {
		if form == starter.Game {
			t.Run("coins", func(t *testing.T) { keepStarterCoins(t, s, dir, buy) })
		}
		s.Term()
		hearStarterCredit(t, program, dir)
	} else if report := readme("--ramp 0 --duration 100ms --timeout 1m --url " + s.URL); !strings.Contains(report, "10 of 10 bots joined") {
		t.Errorf("the README's bots gave:\n%s", report)
	}
}

func playStarter(t *testing.T, template string, player *client.World, buy func(user string)) {
	user := player.Status().User
	await := func(table, field string, least float64) {
		rows := client.NewTable[map[string]any](player, "my-game."+table)
		testkit.Eventually(t, table+" has "+field, func() bool {
			row, _ := rows.Get(user)
			value, _ := row[field].(float64)
			return value >= least
		})
	}
	switch template {
	case "echo":
		if echo := servertest.Call[map[string]any](t, player, "my-game.say", map[string]string{"text": "hi"}); echo["text"] != "hi" {
			t.Errorf("the echo is %v", echo)
		}
	case "world-sync":
		testkit.OK(t, player.SetInput(client.Input{Held: []string{"moveForward"}}))
		await("scores", "stars", 1)
	case "game-sync":
		// A disc may take many seconds to reach the goal, so the template's own test covers scoring.
		discs := client.NewTable[struct{ Owner string }](player, "objectsim.objects")
		testkit.Eventually(t, "the plugin gives the player a disc", func() bool {
			disc, _ := discs.Get("1")
			return disc.Owner == user
		})
	case "poses":
		servertest.Call[any](t, player, "my-game.move", []byte{0, 0, 0x80, 0x3f, 0, 0, 0, 0x40, 0, 0, 0x40, 0x40})
		await("poses", "z", 3)
	case "webhooks":
		buy(user)
		await("purses", "coins", 5)
	default:
		t.Fatalf("nothing plays %s", template)
	}
}

// hearStarterCredit uncomments the outbound webhook, and has ann collect the README's order.
func hearStarterCredit(t *testing.T, program, dir string) {
	bodies := make(chan string, 1)
	ledger := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		select {
		case bodies <- string(body):
		default:
		}
	}))
	t.Cleanup(ledger.Close)
	s := servertest.Start(t, servertest.Options{
		Program: program, Dir: dir,
		Config: newcomer.WithSecret(strings.ReplaceAll(testkit.ReadFile(t, dir, "gameserver.yaml"), "\n  # ", "\n  "), servertest.JWTSecret),
		Env:    []string{"LEDGER_URL=" + ledger.URL, "LEDGER_SECRET=whsec_" + strings.Repeat("A", 32)},
	})
	s.Join("arena", "main", "ann")
	select {
	case body := <-bodies:
		if !strings.Contains(body, `"my-game.credited"`) || !strings.Contains(body, `{"user":"ann","coins":5}`) {
			t.Errorf("the ledger got %s", body)
		}
	case <-servertest.Context(t).Done():
		t.Error("the ledger got nothing")
	}
}
