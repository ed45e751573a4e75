package conformance

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

func succeed(t *testing.T, program string, args ...string) string {
	t.Helper()
	result := servertest.Run(t, program, args...)
	if result.Code != 0 {
		t.Fatalf("%s %q: %s%s", program, args, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// installClient packs the JavaScript client, and installs that file in a new project.
func installClient(t *testing.T) (project string) {
	t.Helper()
	npm, project := testkit.Need(t, "Node.js 20 or later, with npm", "npm"), t.TempDir()
	packed := succeed(t, npm, "pack", "../../transports/js", "--silent", "--no-update-notifier", "--pack-destination", project)
	testkit.OK(t, os.CopyFS(project, os.DirFS("typed")))
	testkit.OK(t, os.WriteFile(filepath.Join(project, "package.json"), []byte(`{"type":"module"}`), 0o600))
	succeed(t, npm, "install", "--prefix", project, "--offline", "--no-audit", "--no-fund", "--no-update-notifier", filepath.Join(project, strings.TrimSpace(packed)))
	return project
}

func TestThePackedClientWithBindings(t *testing.T) {
	t.Parallel()
	const tsc = "../../node_modules/typescript/bin/tsc"
	if _, err := os.Stat(tsc); err != nil {
		testkit.Missing(t, "TypeScript (npm ci)")
	}
	project := installClient(t)
	compile := func(t *testing.T, source, bindings string, flags ...string) servertest.Result {
		t.Helper()
		generated := succeed(t, serverProgram(t), append([]string{"types", "--lang", "ts"}, flags...)...)
		testkit.OK(t, os.WriteFile(filepath.Join(project, bindings), []byte(generated), 0o600))
		return servertest.Run(t, "node", tsc, "--ignoreConfig", "--strict", "--module", "nodenext", "--target", "es2022", "--types", "", filepath.Join(project, source))
	}

	t.Run("plays the demo", func(t *testing.T) {
		if result := compile(t, "play.ts", "game.ts"); result.Code != 0 {
			t.Fatal(result.Stdout, result.Stderr)
		}
		demo := servertest.Start(t, servertest.Options{Program: serverProgram(t), Args: []string{"--config=", "--data", t.TempDir()}})
		play := url.URL{Scheme: "file", Path: filepath.Join(project, "play.js"), RawQuery: "server=" + demo.URL}
		said := succeed(t, "node", "--experimental-websocket", "--input-type=module", "-e", fmt.Sprintf("await import(%q)", &play))
		played := regexp.MustCompile(`is at .*\n(?s:.*)object \d+ is owned by (\S+)\n(?s:.*)walked as (\S+) with 0 misfits`).FindStringSubmatch(said)
		if played == nil || played[1] != played[2] {
			t.Errorf("the game said:\n%s", said)
		}
	})

	t.Run("does not compile a mistake", func(t *testing.T) {
		result := compile(t, "usage.ts", "scenarios.ts", "--config", servertest.New(t, servertest.Options{Config: config}).ConfigFile)
		source, err := os.ReadFile("typed/usage.ts")
		testkit.OK(t, err)
		var want, got []string
		for i, text := range strings.Split(string(source), "\n") {
			if strings.HasSuffix(text, "// wrong") {
				want = append(want, fmt.Sprint("usage.ts(", i+1))
			}
		}
		for _, match := range regexp.MustCompile(`(\w+\.ts\(\d+),\d+\): error`).FindAllStringSubmatch(result.Stdout, -1) {
			got = append(got, match[1])
		}
		if !slices.Equal(slices.Compact(got), want) {
			t.Errorf("want errors at %q, and no others:\n%s%s", want, result.Stdout, result.Stderr)
		}
	})
}
