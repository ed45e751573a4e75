package docs_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/builtin/relay"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// notRun says why the commands that start so are not run here.
var notRun = map[string]string{
	"go test ":                          "runs the tests themselves, or benchmarks",
	"docker ":                           "needs an engine; the tests in deploy/ run what they can",
	"kubectl create ":                   "needs a cluster",
	"helm upgrade ":                     "deploy/kubernetes_test.go runs it against an API server",
	"npm ":                              "installs packages",
	"gameserver load ":                  "plays for a minute; e2e/load_test.go runs a shorter load",
	"go build -o bank ":                 "builds the reader's own plugin",
	"go run ./examples/arena ":          "e2e/samples/arena_test.go plays the sample",
	"go run ./examples/auction ":        "e2e/social/auction_test.go runs the sample",
	"go run ./examples/cards":           "e2e/samples/cards_test.go runs these programs",
	"go run ./cmd/gameserver new game ": "e2e/starters/tutorial_test.go follows the README into the tutorial",
	"cd ../race":                        "the same",
	"go run . serve ":                   "the same",
	"cd examples/village":               "e2e/samples/village_test.go builds, runs and reloads the village",
	"go build -o bin/ ":                 "the same",
	"bin/village ":                      "the same",
	"go run ./cmd/gameserver serve --config examples/jsplugin/": "e2e/jsplugin_test.go installs the sample and plays it",
	"gameserver new plugin shout ":                              "e2e/jsplugin_test.go runs the page's commands",
	"cd shout":                                                  "the same",
	"gameserver serve --config gameserver.yaml --watch":         "the same",
	"gameserver plugin check hill ":                             "e2e/jsplugin_test.go checks the sample so",
}

const arena = "kinds: {arena: {plugins: [{name: motion}, {name: relay}]}}\n"

// readers follow a page as its reader would. They get its sh and yaml blocks.
var readers = map[string]func(s *shell, sh, yaml []string){
	"README.md": func(s *shell, sh, _ []string) {
		s.serve("", strings.SplitAfter(sh[0], "\n")[0])
		s.server.AwaitLog("Play the demo at " + s.server.URL)
	},
	"docs/transports.md": func(s *shell, sh, _ []string) {
		testkit.Need(s.t, "jq", "jq")
		s.serve("", "gameserver serve")
		s.run(sh[0], `"t":"welcome"`, `"t":"baseline"`, `"cursor"`, `data: {"t":"diff"`, `"ack":1`)
	},
	"docs/bindings.md": func(s *shell, sh, _ []string) {
		s.run(sh[0]+sh[1]+"cat game.ts schema.json", "export type MotionBodiesRow ", "export type ObjectsimRegisterInput ", `"name": "motion.bodies"`)
	},
	"docs/accounts.md": func(s *shell, sh, _ []string) {
		testkit.Need(s.t, "jq", "jq")
		s.serve("", "gameserver serve")
		s.run(sh[0], `"provider":"device"`, `"worlds":[]`, `"expires_in":900`)
	},
	"docs/admin.md": func(s *shell, sh, _ []string) {
		s.start("kinds: {demo: {plugins: [{name: objectsim}]}}")
		s.run(strings.Join(sh, "\n"), `"value":{"id":1}`, `"vx"`, `"reason":"spam"`, `"slot":"before-load-1"`, `"letters":[]`)
	},
	"docs/support.md": func(s *shell, sh, yaml []string) {
		s.t.Setenv("SUPPORT_TOKEN", "a-support-token-for-tests")
		s.start(yaml[0] + "auth: {jwt_secret: " + servertest.JWTSecret + ", devices: true}\nkinds: {town: {plugins: [{name: bank}]}}\n")
		s.server.Request("PUT", "/v1/me/identities/device", map[string]string{"token": "the-device-that-ann-has"}, "Authorization", "Bearer "+s.server.Token("ann"))
		s.run(sh[0], `"group":"town"`, `"users":[{"user":"ann"}]`, `"sender":"helpdesk"`, `"entries":[]`)
	},
	"docs/deploying.md": func(s *shell, sh, _ []string) {
		testkit.OK(s.t, os.MkdirAll("deploy/compose", 0o700))
		s.run(commands(sh[1])[0]+"\ngrep -cE '^[A-Z_]+=[0-9a-f]{64}$' deploy/compose/.env", "3")
	},
	"docs/operations.md": func(s *shell, sh, yaml []string) {
		s.t.Setenv("JWT_SECRET", servertest.JWTSecret)
		check, serve, _ := strings.Cut(sh[0], "\n")
		s.write("game.yaml", yaml[0])
		s.run(check, `"audience": "my-game"`)
		s.serve(yaml[0], serve)
		s.run(sh[1] + sh[2])
	},
	"docs/processes.md": func(s *shell, sh, _ []string) {
		s.start("kinds: {arena: {plugins: [{name: bank, process: true}]}}")
		s.run(strings.SplitAfter(sh[0], "\n")[1])
		s.server.AwaitLog("reloaded a plugin")
	},
	"docs/releases.md": func(s *shell, sh, yaml []string) {
		s.server = servertest.New(s.t, servertest.Options{Program: s.program, Dir: ".", Config: yaml[0]})
		s.server.Deploy("market", s.markets[1])
		s.server.Restart()
		s.server.Join("town", "main", "ann").Leave()
		s.server.Admin("DELETE", "/v1/worlds/town/main", nil, nil)
		s.server.Deploy("market", s.markets[2])
		s.run(sh[0], `"table":"market.bags"`)
		s.run(sh[1], `"version":"2"`)
		s.run(sh[2], `"version":"1"`)
		s.run(sh[1])
		s.run(sh[4], "migrates them to 2", "all of it loads")
		testkit.OK(s.t, s.server.Join("town", "main", "ann").Call(servertest.Context(s.t), "market.stock", nil, nil))
		s.server.Term()
		s.run(sh[5], "1 row taken back to version 1")
		s.server.Restart()
		s.server.Deploy("market", s.markets[3])
		s.run(sh[3], `"version":"3"`)
	},
	"docs/settings.md": func(s *shell, sh, _ []string) {
		s.start(arena)
		s.run(sh[0], `"version":1`, `"settings":{"jump_speed":9}`)
		s.run(sh[1], `"version":2`, `"settings":{}`)
	},
	"docs/webhooks.md": func(s *shell, sh, yaml []string) {
		stats := httptest.NewServer(http.NotFoundHandler())
		s.t.Cleanup(stats.Close)
		config := strings.ReplaceAll(yaml[0], "http://127.0.0.1:9000", stats.URL)
		s.serve(config, sh[0])
		s.server.SetConfig(config + "listen: " + strings.TrimPrefix(s.server.URL, "http://"))
		for range 2 {
			s.run(sh[1], "200 OK", `{"id":"order-1","value":{"count":1}}`)
		}
	},
	"docs/replay.md": func(s *shell, sh, _ []string) {
		s.serve(arena, sh[0])
		s.play()
		s.run(sh[1], "identical: ")

		recordings, err := filepath.Glob("recordings/*.gsrec")
		testkit.OK(s.t, err)
		testkit.OK(s.t, os.Rename("recordings", "testdata"))
		testkit.OK(s.t, os.Rename(filepath.Join("testdata", filepath.Base(recordings[0])), "testdata/bug.gsrec"))
		t := s.t
		worldtest.Config{}.Replay(t, "testdata/bug.gsrec", motion.Plugin, relay.Plugin)
	},
	"docs/changing-data.md": func(s *shell, sh, yaml []string) {
		s.start(arena)
		s.play()
		s.write("gameserver.yaml", yaml[0])
		s.run(sh[0], "arena to duel: 1")
	},
	"docs/storage.md": func(s *shell, sh, _ []string) {
		s.start(arena)
		s.server.Admin("PUT", "/v1/worlds/arena/main/saves/default", nil, nil)
		s.run(sh[0]+sh[1]+"gameserver saves list --data ./restored", "arena/main")
		s.play()
		s.write("other.yaml", arena+"store: {dir: other}")
		s.run(sh[3], "arena/main", `"rows": []`) // as the earlier save was
		s.run("gameserver saves list --config other.yaml", "arena/main")
		s.run(sh[2])
	},
}

// A shell is a reader's terminal, in an empty folder with gameserver on its PATH.
type shell struct {
	t       *testing.T
	program string
	server  *servertest.Server
	ran     []string
	// markets has that plugin's program by version.
	markets map[int]string
}

func newShell(t *testing.T) *shell {
	s, bin := &shell{t: t, program: programs.Game(t)}, t.TempDir()
	s.markets = map[int]string{1: programs.Market(t, 1), 2: programs.Market(t, 2), 3: programs.Market(t, 3)} // nothing can be built from the empty folder
	testkit.OK(t, os.Symlink(s.program, filepath.Join(bin, "gameserver")))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("ADMIN_TOKEN", servertest.AdminToken)
	t.Chdir(t.TempDir())
	return s
}

func (s *shell) write(name, text string) { testkit.OK(s.t, os.WriteFile(name, []byte(text), 0o600)) }

func (s *shell) start(config string, args ...string) {
	s.server = servertest.Start(s.t, servertest.Options{Program: s.program, Dir: ".", Config: config, Args: args})
}

// serve runs a script whose last command is serve, on free ports and with
// config as gameserver.yaml. What the script exports stays set.
func (s *shell) serve(config, script string) {
	s.ran = append(s.ran, commands(script)...)
	lines := commands(script)
	_, flags, _ := strings.Cut(lines[len(lines)-1], "gameserver serve")
	for variable := range strings.SplitSeq(s.run(strings.Join(append(lines[:len(lines)-1], "env -0"), "\n")), "\x00") {
		if name, value, _ := strings.Cut(variable, "="); name != "" && os.Getenv(name) == "" {
			s.t.Setenv(name, value)
		}
	}
	// The empty --config takes back the one that servertest gives.
	s.start(config, append([]string{"--config="}, strings.Fields(strings.TrimSuffix(flags, "&"))...)...)
}

// play has a player change the saved state of arena/main, and stops the server.
func (s *shell) play() {
	s.server.Join("arena", "main", "ann")
	s.server.Admin("POST", "/v1/worlds/arena/main/commands/relay.webhook", nil, nil)
	s.server.Term()
}

// run runs a script against the shell's server. Every command must succeed, or
// be curl at its time limit, and the output must hold each of wants.
func (s *shell) run(script string, wants ...string) string {
	s.t.Helper()
	bash := testkit.Need(s.t, "bash", "bash")
	for _, program := range []string{"curl", "openssl"} {
		if strings.Contains(script, program) {
			testkit.Need(s.t, program, program)
		}
	}
	s.ran = append(s.ran, commands(script)...)
	if s.server != nil {
		script = strings.NewReplacer("http://127.0.0.1:7400", s.server.URL, "http://127.0.0.1:7401", s.server.AdminURL).Replace(script)
	}
	const strict = `set -eo pipefail; curl() { command curl --fail-with-body "$@" || [ $? = 28 ]; }` + "\n"
	result := servertest.Run(s.t, bash, "-c", strict+script)
	missing := slices.DeleteFunc(wants, func(want string) bool { return strings.Contains(result.Stdout, want) })
	if result.Code != 0 || len(missing) > 0 || strings.Contains(result.Stdout, `"t":"error"`) {
		s.t.Fatalf("%s\nexited with %d, and lacks %q:\n%s%s", script, result.Code, missing, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// commands splits a script into lines, without comments.
func commands(script string) (lines []string) {
	for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", " ")) {
		if line, _, _ = strings.Cut(" "+line, " #"); strings.TrimSpace(line) != "" {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func TestShellBlocksRun(t *testing.T) {
	scripts, configs, excuses := blocks(t, "sh"), blocks(t, "yaml"), map[string]bool{}
	for page, sh := range scripts {
		var unexcused []string
		for _, line := range commands(strings.Join(sh, "")) {
			excused := false
			for prefix := range notRun {
				if strings.HasPrefix(line, prefix) {
					excused, excuses[prefix] = true, true
				}
			}
			if !excused {
				unexcused = append(unexcused, line)
			}
		}
		t.Run(page, func(t *testing.T) {
			s := newShell(t)
			if read := readers[page]; read != nil {
				read(s, sh, configs[page])
			}
			for _, line := range unexcused {
				if !slices.Contains(s.ran, line) {
					t.Errorf("nothing runs %s", line)
				}
			}
		})
	}
	for prefix := range notRun {
		if !excuses[prefix] {
			t.Errorf("no page has %q any more", prefix)
		}
	}
}

func TestDialogueTranscript(t *testing.T) {
	command, transcript, _ := strings.Cut(blocks(t, "console")["docs/patter.md"][0], "\n")
	// What the reader types is not in the program's output.
	wants := strings.Split(strings.ReplaceAll(transcript, "> 1\n", ""), "\n")
	root, err := filepath.Abs("..")
	testkit.OK(t, err)
	newShell(t).run(fmt.Sprintf("cd %q; echo 1 | %s", root, strings.TrimPrefix(command, "$ ")), wants...)
}

// This covers commands in running text too, and those that are not run.
func TestCommandsAndFlagsExist(t *testing.T) {
	invocation := regexp.MustCompile(`(?:^|\| )(?:gameserver|bin/village|go run \./(?:cmd/gameserver|examples/cards)) ([a-z][^|]*)`)
	subcommands := regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	program, helps := programs.Game(t), map[string]string{}
	help := func(command string) string {
		if helps[command] == "" {
			helps[command] = servertest.Run(t, program, strings.Fields(command+" --help")...).Stdout
		}
		return helps[command]
	}
	check := func(page, args string) {
		command := ""
		for _, word := range strings.Fields(args) {
			flag, _, _ := strings.Cut(word, "=")
			choices := subcommands.FindStringSubmatch(help(command))
			switch {
			case strings.HasPrefix(word, "--") && strings.Contains(help(command), flag+" "):
			case strings.HasPrefix(word, "--"), choices != nil && !strings.Contains("\n"+choices[1], "\n  "+word+" "):
				t.Errorf("%s: gameserver%s has no %s", page, command, word)
				return
			case choices != nil:
				command += " " + word
			}
		}
	}
	scripts := blocks(t, "sh")
	for page, text := range files(t, ".md") {
		lines := commands(strings.Join(scripts[page], ""))
		for _, span := range codeSpan.FindAllStringSubmatch(prose(text), -1) {
			lines = append(lines, span[1])
		}
		for _, line := range lines {
			if line == "gameserver recording" { // what a recording's file starts with
				continue
			}
			for _, match := range invocation.FindAllStringSubmatch(line, -1) {
				check(page, match[1])
			}
		}
	}
}
