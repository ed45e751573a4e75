// Package servertest builds server programs, and runs them as real processes on
// loopback for the length of a test.
package servertest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

const module = "github.com/gameserver/gameserver"

// Programs builds main packages, each once. Keep one in a package variable, and
// call Remove in TestMain after the tests. The zero value is ready.
type Programs struct {
	mu    sync.Mutex
	dir   string
	built map[string]string
}

// Game returns the server with the bank plugin of e2e/testgame compiled in.
func (p *Programs) Game(t testing.TB) string {
	t.Helper()
	return p.Build(t, "e2e/testgame")
}

// Bank returns the bank plugin as a program of its own, at version 1 or 2.
func (p *Programs) Bank(t testing.TB, version int) string {
	t.Helper()
	return p.Build(t, "e2e/testgame/bankchild", fmt.Sprint("main.version=", version))
}

// Market is [Programs.Bank] for the market plugin, which also has a version 3.
func (p *Programs) Market(t testing.TB, version int) string {
	t.Helper()
	return p.Build(t, "e2e/testgame/marketchild", fmt.Sprint("main.version=", version))
}

// Build returns the program of a main package of this module, such as
// "cmd/gameserver". Each of variables is a name=value for the linker's -X.
func (p *Programs) Build(t testing.TB, pkg string, variables ...string) string {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dir == "" {
		dir, err := os.MkdirTemp("", "servertest") //nolint:usetesting // it outlives the test
		testkit.OK(t, err)
		p.dir, p.built = dir, map[string]string{}
		testkit.OK(t, visitSources())
	}
	flags := strings.Join(append([]string{"-ldflags=-s -w"}, variables...), " -X ")
	if path, ok := p.built[pkg+flags]; ok {
		return path
	}
	path := filepath.Join(p.dir, fmt.Sprint(len(p.built)), filepath.Base(pkg))
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	GoBuild(t, flags, "-o", path, module+"/"+pkg)
	p.built[pkg+flags] = path
	return path
}

// BuildEnv is the environment of every build that a test starts, so that the
// dependencies are compiled once. With -trimpath that holds even for another module cache.
func BuildEnv() []string {
	return []string{"CGO_ENABLED=0", "GOGC=400", "GOFLAGS=-trimpath -buildvcs=false -modcacherw -vet=off -gcflags=all=-dwarf=false -ldflags=-s"}
}

// GoBuild runs go build in [BuildEnv].
func GoBuild(t testing.TB, args ...string) {
	t.Helper()
	build := exec.Command("go", append([]string{"build"}, args...)...)
	build.Env = append(build.Environ(), BuildEnv()...)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", build, err, output)
	}
}

// Remove deletes all that was built.
func (p *Programs) Remove() { _ = os.RemoveAll(p.dir) }

// visitSources opens every folder of the module. The test binary may not import
// what it builds, and only so does go test's cache notice a change to that.
func visitSources() error {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return fmt.Errorf("find the module: %w", err)
	}
	return fs.WalkDir(os.DirFS(strings.TrimSpace(string(root))), ".", func(path string, entry fs.DirEntry, _ error) error {
		if path != "." && entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return nil
	})
}
