// Package newcomer does what a page of the manual tells its reader to do.
package newcomer

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// Shell runs scripts by sh, with these variables added to the environment.
type Shell []string

// Try returns all that a script prints, and its failure.
func (s Shell) Try(t *testing.T, dir, script string) (string, error) {
	// A variable such as GIT_DIR, set when a git hook runs the tests, must not lead to the real repository.
	command := exec.CommandContext(t.Context(), "sh", "-ec", "unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE\n"+script)
	command.Dir = dir
	command.Env = append(command.Environ(), s...)
	output, err := command.CombinedOutput()
	return string(output), err
}

// Run is Try for a script that must succeed.
func (s Shell) Run(t *testing.T, dir, script string) string {
	t.Helper()
	output, err := s.Try(t, dir, script)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// Serve runs a program on the config in dir exactly as it is, but on free ports.
func Serve(t *testing.T, program, dir string, env ...string) *servertest.Server {
	t.Helper()
	args := []string{"--config", filepath.Join(dir, "gameserver.yaml"), "--watch"}
	return servertest.Start(t, servertest.Options{Program: program, Args: args, Env: env})
}

// CodeBlocks returns a page's blocks in one language.
func CodeBlocks(markdown, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(markdown, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// LinkToAnotherPlayer returns where a page's link for a second player leads.
func LinkToAnotherPlayer(tab *browsertest.Tab) string {
	return browsertest.Eval[string](tab, `document.querySelector("#another").href`)
}

// WithSecret adds a jwt_secret to a config's auth block, if it has one.
func WithSecret(config, secret string) string {
	return strings.Replace(config, "\nauth:\n", "\nauth:\n  jwt_secret: "+secret+"\n", 1)
}
