package e2e

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/cli/starter"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

const (
	starterModule  = "github.com/gameserver/gameserver"
	starterVersion = "v0.0.1-test"
)

// newcomer has installed gameserver from a git repository of the work tree, and
// has a module cache of their own, which fills from the real one.
type newcomer struct {
	env        []string
	gameserver string
}

func installAsNewcomer(t *testing.T) *newcomer {
	testkit.Need(t, "git", "git")
	if runtime.GOOS == "windows" {
		t.Skip("the starters' commands are run by sh")
	}
	n, home := &newcomer{}, t.TempDir()
	repository, bin := filepath.Join(home, "repository"), filepath.Join(home, "bin")
	n.copyWorkTree(t, repository)
	n.sh(t, repository, "go mod download")
	n.env = []string{
		"GOPRIVATE=" + starterModule, "GOSUMDB=off", "GOWORK=off", "no_proxy=*",
		"GOPROXY=file://" + filepath.Join(strings.TrimSpace(n.sh(t, home, "go env GOMODCACHE")), "cache", "download"),
		"GOMODCACHE=" + filepath.Join(home, "modules"),
		"GOBIN=" + bin, "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + starterModule,
	}
	n.env = append(n.env, servertest.BuildEnv()...)
	n.sh(t, repository, "git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm test; git tag "+starterVersion)
	n.sh(t, home, "go install "+starterModule+"/cmd/gameserver@"+starterVersion)
	n.gameserver = filepath.Join(bin, "gameserver")
	fillModuleCache(t, n.gameserver, repository)
	return n
}

// fillModuleCache gives the real cache what only tidying needs: the dependencies
// of the dependencies' tests. The replacement keeps this module out of it.
func fillModuleCache(t *testing.T, gameserver, repository string) {
	usual := &newcomer{env: []string{"GOWORK=off", "GAMESERVER=" + gameserver, "CHECKOUT=" + repository}}
	for _, form := range []string{"game", "plugin"} {
		usual.sh(t, t.TempDir(), `"$GAMESERVER" new `+form+` a --replace "$CHECKOUT" --no-tidy; cd a; go mod tidy`)
	}
}

// copyWorkTree copies what git would commit. Reading it here also lets go test's
// cache notice a change.
func (n *newcomer) copyWorkTree(t *testing.T, to string) {
	if _, err := n.try(t, "..", "git rev-parse --git-dir"); err != nil {
		testkit.Missing(t, "this module as a git checkout")
	}
	for name := range strings.SplitSeq(strings.TrimRight(n.sh(t, "..", "git ls-files -z --cached --others --exclude-standard"), "\x00"), "\x00") {
		content, err := os.ReadFile(filepath.Join("..", name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		testkit.OK(t, err)
		testkit.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o750))
		testkit.OK(t, os.WriteFile(filepath.Join(to, name), content, 0o600))
	}
}

func (n *newcomer) try(t *testing.T, dir, script string) (string, error) {
	// A variable such as GIT_DIR, set when a git hook runs the tests, must not lead to the real repository.
	command := exec.CommandContext(t.Context(), "sh", "-ec", "unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE\n"+script)
	command.Dir = dir
	command.Env = append(command.Environ(), n.env...)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (n *newcomer) sh(t *testing.T, dir, script string) string {
	t.Helper()
	output, err := n.try(t, dir, script)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// serveStarter runs a program on the config in dir exactly as it is, but on free ports.
func serveStarter(t *testing.T, program, dir string, env ...string) *servertest.Server {
	t.Helper()
	args := []string{"--config", filepath.Join(dir, "gameserver.yaml"), "--watch"}
	return servertest.Start(t, servertest.Options{Program: program, Args: args, Env: env})
}

func joinAsGuest(t *testing.T, s *servertest.Server, kind string) *client.World {
	t.Helper()
	c := client.Client{URL: s.URL}
	_, err := c.LoginGuest(servertest.Context(t))
	testkit.OK(t, err)
	return s.Enter(c.World(kind, "main"))
}

func readStarterFile(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	testkit.OK(t, err)
	return string(text)
}

func codeBlocks(markdown, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(markdown, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestStarters(t *testing.T) {
	n := installAsNewcomer(t)

	t.Run("the installed program serves the demo", func(t *testing.T) {
		t.Chdir(t.TempDir())
		s := servertest.Start(t, servertest.Options{Program: n.gameserver, Args: []string{"--config="}})
		if page := s.Request("GET", "/", nil); page.Status != http.StatusOK || !strings.Contains(page.Body, "<canvas") {
			t.Errorf("the page is %+v", page)
		}
		call[any](t, joinAsGuest(t, s, "demo"), "objectsim.register", nil)
	})
	t.Run("what is left to do is said", func(t *testing.T) {
		for script, warns := range map[string]bool{"gameserver new game a --no-tidy": false, "PATH=$GOBIN gameserver new game a": true} {
			output := n.sh(t, t.TempDir(), script)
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

func (n *newcomer) tryStarter(t *testing.T, form starter.Form, template string) {
	home := t.TempDir()
	dir := filepath.Join(home, "work", "My Game")
	n.sh(t, home, fmt.Sprintf("gameserver new %s 'work/My Game' --template %s", form, template))
	if mod := readStarterFile(t, dir, "go.mod"); !strings.Contains(mod, starterModule+" "+starterVersion+"\n") || strings.Contains(mod, "replace") {
		t.Fatalf("go.mod is:\n%s", mod)
	}
	if output := n.sh(t, dir, "go test ./...; go build -o bin/ ."); !regexp.MustCompile(`ok\s+example.com/my-game/rules`).MatchString(output) {
		t.Fatalf("no test ran:\n%s", output)
	}
	program := n.gameserver
	if form == starter.Game {
		program = filepath.Join(dir, "bin", "my-game")
	}
	s := serveStarter(t, program, dir)
	if usesVoice(template) {
		playVoiceStarter(t, template, dir, s)
		return
	}
	player := joinAsGuest(t, s, "arena")
	// readme runs the README's last command against this server.
	readme := func(flags string) string {
		blocks := codeBlocks(readStarterFile(t, dir, "README.md"), "sh")
		return n.sh(t, dir, strings.Replace(strings.TrimSpace(blocks[len(blocks)-1]), "go run .", "bin/my-game", 1)+" "+flags)
	}
	if template == "webhooks" {
		readme("--url " + s.URL + "/v1/webhooks/shop")
	}
	buy := func(user string) {
		n.sh(t, dir, fmt.Sprintf(`gameserver webhook send --config gameserver.yaml shop --url %s/v1/webhooks/shop --body '{"user":%q,"coins":5}'`, s.URL, user))
	}
	playStarter(t, template, player, buy)
	if form == starter.Plugin && template == "echo" {
		rules := filepath.Join(dir, "rules", "rules.go")
		testkit.OK(t, os.WriteFile(rules, []byte(strings.Replace(readStarterFile(t, rules), "TrimSpace", "ToUpper", 1)), 0o600))
		n.sh(t, dir, "go build -o bin/ .")
		s.AwaitLog("reloaded a plugin")
		if echo := call[map[string]any](t, player, "my-game.say", map[string]string{"text": "hi"}); echo["text"] != "HI" || echo["number"] != 2.0 {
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
		if echo := call[map[string]any](t, player, "my-game.say", map[string]string{"text": "hi"}); echo["text"] != "hi" {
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
		call[any](t, player, "my-game.move", []byte{0, 0, 0x80, 0x3f, 0, 0, 0, 0x40, 0, 0, 0x40, 0x40})
		await("poses", "z", 3)
	case "webhooks":
		buy(user)
		await("purses", "coins", 5)
	default:
		t.Fatalf("nothing plays %s", template)
	}
}

// exposeWorld lets a test see a starter's session, once the page's own script has run.
const exposeWorld = `addEventListener("load", async () => {
	if (!document.querySelector("#status")) return;
	await import(new URL("main.js", location));
	window.world = (await import(new URL("session.js", location))).world;
	window.mine = (table) => world.table(table).rows.get(world.user);
})`

func openStarterPage(t *testing.T, browser *browsertest.Browser, url string) *browsertest.Tab {
	tab := browser.Open(t, url, exposeWorld)
	tab.Wait(`world.state === "connected"`)
	return tab
}

// touchStarter puts a finger on the canvas, at fractions of its size.
func touchStarter(tab *browsertest.Tab, x, y float64) {
	box := browsertest.Eval[struct{ X, Y, Width, Height float64 }](tab, `document.querySelector("canvas").getBoundingClientRect().toJSON()`)
	tab.Touch(browsertest.Point{X: box.X + x*box.Width, Y: box.Y + y*box.Height})
}

// playStarterPage plays on a phone, while other watches.
func playStarterPage(t *testing.T, template string, s *servertest.Server, other *client.World) {
	browser, url := browsertest.Start(t), behindBareNginx(t, s, "/game/")
	var user string
	t.Run("on a phone", func(t *testing.T) {
		tab := openStarterPage(t, browser, url)
		tab.Phone(390, 720)
		user = browsertest.Eval[string](tab, "world.user")
		switch template {
		case "echo":
			tab.Type("#text", "<b>hi</b>")
			tab.Tap("button")
			tab.WaitText("#messages li", "<b>hi</b>")
		case "world-sync":
			touchStarter(tab, 0.3, 0.7)
			tab.Wait(`Math.hypot(mine("motion.bodies").x - 5, mine("motion.bodies").z + 5) < 0.5`)
			tab.Lift()
			leaveStarterWhileWalking(t, tab)
		case "game-sync":
			tab.Tap("#add")
			tab.Wait(`[...world.table("objectsim.objects").rows.values()].filter((disc) => disc.owner === world.user).length === 2`)
		case "poses":
			tab.Run(`const send = WebSocket.prototype.send;
				WebSocket.prototype.send = function (frame) { if (frame[0] === 4) window.binaryCommand = true; send.call(this, frame); }`)
			touchStarter(tab, 0.7, 0.3)
			tab.Lift()
			tab.Wait("binaryCommand")
			testkit.Eventually(t, "the other player sees the pose", func() bool {
				pose, _ := client.NewTable[struct{ X, Y float64 }](other, "my-game.poses").Get(user)
				return math.Hypot(pose.X-5, pose.Y+5) < 0.2
			})
		case "webhooks":
			tab.WaitText("#order", user)
		}
		tab.Screenshot("starter-" + template)
		if !browsertest.Eval[bool](tab, "document.documentElement.scrollWidth <= 390 && document.documentElement.scrollHeight <= 720") {
			t.Error("the page does not fit the screen")
		}
	})
	if again := browsertest.Eval[string](openStarterPage(t, browser, url), "world.user"); again != user {
		t.Errorf("%s closed the tab, and came back as %s", user, again)
	}
}

// leaveStarterWhileWalking holds a key, lets go of it on another page, and comes back.
func leaveStarterWhileWalking(t *testing.T, tab *browsertest.Tab) {
	user := browsertest.Eval[string](tab, "world.user")
	tab.KeyDown("KeyW")
	tab.Wait(`mine("motion.bodies").z > -4`)
	tab.Run(`location.assign("/game/session.js")`)
	tab.Wait(`location.pathname === "/game/session.js"`)
	tab.KeyUp("KeyW")
	tab.Run("history.back()")
	tab.Wait(`world.state === "connected"`)
	before := browsertest.Eval[struct{ X, Z float64 }](tab, `mine("motion.bodies")`)
	tab.KeyDown("KeyD")
	tab.Wait(fmt.Sprintf(`mine("motion.bodies").x < %v - 1`, before.X))
	tab.KeyUp("KeyD")
	if z := browsertest.Eval[float64](tab, `mine("motion.bodies").z`); z != before.Z || browsertest.Eval[string](tab, "world.user") != user {
		t.Errorf("after Back, %s walked on from %v to %v, or is someone else", user, before.Z, z)
	}
}

// keepStarterCoins buys coins in a page, and comes back to them after closing the tab, and after going public.
func keepStarterCoins(t *testing.T, s *servertest.Server, dir string, buy func(user string)) {
	browser := browsertest.Start(t)
	var user string
	t.Run("first visit", func(t *testing.T) {
		tab := openStarterPage(t, browser, s.URL)
		user = browsertest.Eval[string](tab, "world.user")
		buy(user)
		tab.WaitText("#score", "5")
	})
	expectCoins := func(tab *browsertest.Tab, coins string) {
		tab.WaitText("#score", coins)
		if again := browsertest.Eval[string](tab, "world.user"); again != user {
			t.Errorf("%s came back as %s", user, again)
		}
	}
	open := openStarterPage(t, browser, s.URL)
	expectCoins(open, "5")

	open.Allow("Failed to load resource", "WebSocket connection to")
	file := filepath.Join(dir, "gameserver.yaml")
	private := readStarterFile(t, file)
	s.Term()
	testkit.OK(t, os.WriteFile(file, []byte(withSecret(private, servertest.JWTSecret)), 0o600))
	defer func() { testkit.OK(t, os.WriteFile(file, []byte(private), 0o600)) }()
	s.Restart()
	buy(user)
	expectCoins(open, "10")
	expectCoins(openStarterPage(t, browser, s.URL), "10")
	if newcomer := openStarterPage(t, browser, linkToAnotherPlayer(open)); browsertest.Eval[string](newcomer, "world.user") == user {
		t.Error("the link leads to the same player")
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
		Config: withSecret(strings.ReplaceAll(readStarterFile(t, dir, "gameserver.yaml"), "\n  # ", "\n  "), servertest.JWTSecret),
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
