// Package docs_test holds every Markdown file of the repository to the code.
package docs_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/postgrestest"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// tutorial is followed from top to bottom by e2e/starters/tutorial_test.go, blocks and all.
const tutorial = "docs/first-plugin.md"

var (
	programs servertest.Programs

	fence    = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	codeSpan = regexp.MustCompile("`([^`]+)`")
	link     = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInID  = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func TestMain(m *testing.M) {
	defer programs.Remove()
	m.Run()
}

// files returns the repository's files that have an extension, by path. It
// leaves out what the go command does, and the folders named in skip.
func files(t *testing.T, extension string, skip ...string) map[string]string {
	t.Helper()
	root, found := os.DirFS(".."), map[string]string{}
	skip = append(skip, "node_modules", "testdata")
	testkit.OK(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir() && (strings.ContainsAny(entry.Name()[:1], "._") || slices.Contains(skip, entry.Name())):
			return fs.SkipDir
		case path.Ext(name) == extension:
			var data []byte
			data, err = fs.ReadFile(root, name)
			found[name] = strings.ReplaceAll(string(data), "\r\n", "\n")
		}
		return err
	}))
	return found
}

// blocks returns the pages' fenced blocks in a language, by page and in order.
func blocks(t *testing.T, language string) map[string][]string {
	t.Helper()
	found := map[string][]string{}
	for page, text := range files(t, ".md") {
		for _, match := range fence.FindAllStringSubmatch(text, -1) {
			if match[1] == language && page != tutorial {
				found[page] = append(found[page], match[2])
			}
		}
	}
	if len(found) == 0 {
		t.Fatalf("no page has a %s block", language)
	}
	return found
}

func prose(page string) string { return fence.ReplaceAllString(page, "") }

func hasAnchor(page, anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(prose(page), -1), func(match []string) bool {
		return anchor == strings.ReplaceAll(notInID.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
	})
}

func TestLinksResolve(t *testing.T) {
	pages, linked := files(t, ".md"), map[string]bool{}
	for page, text := range pages {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(text), ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			if _, err := fs.Stat(os.DirFS(".."), target); err != nil {
				t.Errorf("%s links to %s: %v", page, match[1], err)
			} else if anchor != "" && !hasAnchor(pages[target], anchor) {
				t.Errorf("%s links to %s, which is no heading", page, match[1])
			}
			linked[target] = linked[target] || page == "README.md"
		}
	}
	for page := range pages {
		if path.Dir(page) == "docs" && !linked[page] {
			t.Errorf("README.md does not list %s", page)
		}
	}
}

// A block under another name, such as "bash" or "yml", would escape the checks.
func TestBlocksAreInKnownLanguages(t *testing.T) {
	known := []string{"go", "js", "ts", "csharp", "yaml", "sh", "console", "frames", "json", "diff", "mermaid", "nginx", "text"}
	for page, text := range files(t, ".md") {
		for _, match := range fence.FindAllStringSubmatch(text, -1) {
			if !slices.Contains(known, match[1]) {
				t.Errorf("%s has a block in %q, which is not among %q", page, match[1], known)
			}
		}
	}
}

func TestCodeComesFromCheckedFiles(t *testing.T) {
	indentation := regexp.MustCompile(`(?m)^[ \t]+`)
	for language, sources := range map[string]map[string]string{
		"csharp": files(t, ".cs"),
		"go":     files(t, ".go"),
		"ts":     files(t, ".ts"),
		"js":     files(t, ".js", "test", "colyseus"), // as tsconfig.json has it
	} {
		var all strings.Builder
		for _, source := range sources {
			all.WriteString("\n\x00\n" + indentation.ReplaceAllString(source, ""))
		}
		for page, codes := range blocks(t, language) {
			for _, code := range codes {
				if !strings.Contains(all.String(), "\n"+indentation.ReplaceAllString(code, "")) {
					t.Errorf("%s shows lines that no .%s file has:\n%s", page, language, code)
				}
			}
		}
	}
}

// wholeConfig completes a block that shows only plugins, or no kind.
func wholeConfig(block string) string {
	block = strings.TrimPrefix(block, "plugins:\n")
	switch {
	case strings.HasPrefix(strings.TrimSpace(block), "- "):
		return "kinds:\n  arena:\n    plugins:\n      " + strings.ReplaceAll(block, "\n", "\n      ")
	case !strings.Contains("\n"+block, "\nkinds:"):
		return block + "kinds: {arena: {}}\n"
	}
	return block
}

func TestConfigsPass(t *testing.T) {
	configs := blocks(t, "yaml")
	story, err := os.ReadFile(inn)
	testkit.OK(t, err)
	bell, err := os.ReadFile("../internal/cli/starter/templates/spatial/clips/bell.opus")
	testkit.OK(t, err)
	maps, err := filepath.Abs("../builtin/motion/testdata")
	testkit.OK(t, err)
	s := newShell(t)
	s.write("story.patterc", string(story))
	s.write("bell.opus", string(bell))
	for _, name := range []string{"keep.tmx", "cave.tmj"} {
		level, err := os.ReadFile(filepath.Join(maps, name))
		testkit.OK(t, err)
		s.write(name, string(level))
	}
	for _, name := range []string{"JWT_SECRET", "OLD_JWT_SECRET", "ADMIN_TOKEN", "SUPPORT_TOKEN", "SHOP_SECRET", "STATS_SECRET"} {
		t.Setenv(name, strings.Repeat("c2VjcmV0", 6))
	}
	t.Setenv("METRICS_TOKEN", strings.Repeat("bWV0cmlj", 6))
	t.Setenv("ADVERTISE", "127.0.0.1:7400")
	t.Setenv("POSTGRES_URL", postgrestest.Start(t).URL())
	t.Setenv("REDIS_URL", redistest.Start(t).URL())
	for page, blocks := range configs {
		for _, block := range blocks {
			s.write("game.yaml", wholeConfig(block))
			if _, err := gameserver.LoadConfig("game.yaml"); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if strings.Contains(block, "command: [") || page == paymentsPage || page == ownStorePage {
				continue // check would start the reader's own programs
			} else if result := servertest.Run(t, s.program, "check", "--config", "game.yaml"); result.Code != 0 {
				t.Errorf("%s: %s", page, result.Stderr)
			}
		}
	}
}

func TestEveryConfigKeyIsExplained(t *testing.T) {
	page, sources := files(t, ".md")["docs/config.md"], files(t, ".go")
	for _, key := range regexp.MustCompile(`yaml:"(\w+)`).FindAllStringSubmatch(sources["internal/config/config.go"]+sources["internal/config/auth.go"], -1) {
		if !regexp.MustCompile("[`.{ ]" + key[1] + "[`.,}]").MatchString(page) {
			t.Errorf("config.md lacks the key %s", key[1])
		}
	}
}
