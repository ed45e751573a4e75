//go:build unix

package starters

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/newcomer"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// TestTutorial does as the README and docs/first-plugin.md say, block by block. Only the ports differ.
func TestTutorial(t *testing.T) {
	testkit.Need(t, "git", "git")
	page := testkit.ReadFile(t, "../..", "docs", "first-plugin.md")
	commands, code, diffs := newcomer.CodeBlocks(page, "sh"), newcomer.CodeBlocks(page, "go"), newcomer.CodeBlocks(page, "diff")
	if len(commands) != 4 || len(code) != 3 || len(diffs) != 3 {
		t.Fatal("the page's blocks are not those that this test follows")
	}
	if !slices.Contains(newcomer.CodeBlocks(testkit.ReadFile(t, "../..", "README.md"), "sh"), commands[0]+commands[1]) {
		t.Error("the README's commands are not the tutorial's")
	}
	n, home := newcomer.Shell(append(servertest.BuildEnv(), "GOWORK=off")), t.TempDir()
	clone, dir := filepath.Join(home, "gameserver"), filepath.Join(home, "race")
	copyWorkTree(t, clone)
	n.Run(t, clone, commands[0])
	for _, excerpt := range code[:2] {
		if !strings.Contains(testkit.ReadFile(t, dir, "rules", "rules.go"), excerpt) {
			t.Errorf("rules.go lacks:\n%s", excerpt)
		}
	}

	address := servertest.FreeAddress(t)
	interrupt := serveInTerminal(t, n, dir, commands[1], address)
	browser := browsertest.Start(t)
	bob := openStarterPage(t, browser, "http://"+address)
	ann := openStarterPage(t, browser, newcomer.LinkToAnotherPlayer(bob))
	ann.KeyDown("ArrowUp")
	ann.Wait(`document.querySelector("#score").textContent > 0`)
	ann.KeyUp("ArrowUp")
	annsScore := fmt.Sprintf(`world.table("race.scores").rows.get(%q).stars`, browsertest.Eval[string](ann, "world.user"))
	bob.Wait(annsScore + ` > 0 && world.table("motion.bodies").rows.size === 2`)

	testkit.OK(t, os.WriteFile(filepath.Join(dir, "rules", "throw_test.go"), []byte(code[2]), 0o600))
	if output, _ := n.Try(t, dir, commands[2]); !strings.Contains(output, "--- FAIL: TestAThrowCostsAStar") {
		t.Fatalf("before the change, the tests gave:\n%s", output)
	}
	for i, file := range []string{"rules/rules.go", "web/index.html", "web/main.js"} {
		applyDiff(t, filepath.Join(dir, file), diffs[i])
	}
	n.Run(t, dir, commands[2])

	ann.Allow("WebSocket connection", "Failed to load resource")
	bob.Allow("WebSocket connection", "Failed to load resource")
	interrupt()
	serveInTerminal(t, n, dir, commands[3], address)
	for _, tab := range []*browsertest.Tab{bob, ann} {
		tab.Reload()
		tab.Wait(`world.state === "connected"`)
	}
	ann.Wait(`document.querySelector("#score").textContent > 0`)
	// A thrown star may land on a player, who takes it at once, so the score is left to the page's own test.
	const star = `JSON.stringify(world.table("race.stars").rows.get("star"))`
	before := browsertest.Eval[string](bob, star)
	ann.Click("#throw")
	bob.Wait(fmt.Sprintf("%s !== %q", star, before))
	ann.Wait(fmt.Sprintf("%s !== %q", star, before))
	ann.Screenshot("tutorial")
}

// serveInTerminal runs a serve command until it says where to play, and returns a function that presses Ctrl-C.
func serveInTerminal(t *testing.T, n newcomer.Shell, dir, script, address string) (interrupt func()) {
	n.Run(t, dir, "go run . --help") // Compiling may take longer than a server gets to start.
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	testkit.OK(t, err)
	shell := exec.Command("sh", "-c", strings.TrimSpace(script)+" --admin-listen 127.0.0.1:0 --listen "+address)
	shell.Dir, shell.Env, shell.SysProcAttr = dir, append(os.Environ(), n...), &syscall.SysProcAttr{Setpgid: true}
	// Through a pipe, Wait also waits for the server, which outlives go run.
	shell.Stdout = struct{ io.Writer }{log}
	shell.Stderr = shell.Stdout
	testkit.OK(t, shell.Start())
	interrupt = sync.OnceFunc(func() {
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGINT) // It may have failed to start.
		_ = shell.Wait()                                     // go run reports the interrupt as a failure.
		testkit.OK(t, log.Close())
	})
	t.Cleanup(func() {
		if interrupt(); t.Failed() {
			t.Log(testkit.ReadFile(t, log.Name()))
		}
	})
	testkit.Eventually(t, "the server says where to play", func() bool {
		return strings.Contains(testkit.ReadFile(t, log.Name()), "Play at http://"+address+"\n")
	})
	return interrupt
}

func applyDiff(t *testing.T, file, diff string) {
	before := regexp.MustCompile(`(?m)^\+.*\n|^[ -]`).ReplaceAllString(diff, "")
	after := regexp.MustCompile(`(?m)^-.*\n|^[ +]`).ReplaceAllString(diff, "")
	text := testkit.ReadFile(t, file)
	if strings.Count(text, before) != 1 {
		t.Fatalf("%s does not have this once:\n%s", file, before)
	}
	testkit.OK(t, os.WriteFile(file, []byte(strings.Replace(text, before, after, 1)), 0o600))
}
