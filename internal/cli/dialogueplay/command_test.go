package dialogueplay

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const story = `{"schema":"patter/bundle@0","locales":{"default":"en"},"externalScopes":["quest"],
"cast":[{"name":"A","displayName":"Ann"}],
"strings":{"en":{"hi":"Hello.\u001b[2J","turns":"Ann turns.","go":"Go on","no":"Bribe","roll":"You roll {@quest.roll}."},"fr":{"roll":"Vous faites {@quest.roll}."}},
"scenes":{
"s1":{"name":"The Gate","blocks":[{"id":"b","children":[
  {"id":"x","type":"snippet","beats":[{"id":"hi","kind":"line","character":"A","direction":"warmly"},{"id":"turns","kind":"text","action":true},{"id":"bell","kind":"gameEvent","gameData":{"n":1}}]},
  {"id":"bad","type":"snippet","condition":{"src":"1 / 0","ast":["bin","/",["n",1],["n",0]]}},
  {"id":"g","type":"group","selector":"choice","children":[
    {"id":"o1","type":"group","prompt":{"id":"no","kind":"text"},"condition":{"ast":["b",false]},"children":[]},
    {"id":"o2","type":"group","prompt":{"id":"go","kind":"text"},"children":[{"id":"j","type":"snippet","jump":{"to":"s2"}}]}]}]}]},
"s2":{"name":"Dice","blocks":[{"id":"d","children":[{"id":"y","type":"snippet","beats":[{"id":"roll","kind":"text"}],
  "onEnter":[{"kind":"set","target":"@quest.roll","value":{"ast":["call","random",["n",1],["n",1000]]}}]}]}]},
"s3":{"blocks":[{"id":"loop","children":[{"id":"z","type":"snippet","beats":[{"id":"go","kind":"text"}],"jump":{"to":"loop"}}]}]}}}`

func play(ctx context.Context, t *testing.T, bundle string, in io.Reader, flags ...string) (out, notes string, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "story.patterc")
	if err := os.WriteFile(path, []byte(bundle), 0o600); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	cmd := Command()
	cmd.SetArgs(append([]string{"play", path}, flags...))
	cmd.SetIn(in)
	cmd.SetOut(&stdout)
	cmd.SetErr(&stderr)
	err = cmd.ExecuteContext(ctx)
	return stdout.String(), stderr.String(), err
}

const opening = "Ann (warmly): Hello.\uFFFD[2J\n[action turns]\n[event bell {\"n\":1}]\n  1. Bribe [unavailable]\n  2. Go on\n> "

func TestPlay(t *testing.T) {
	for name, c := range map[string]struct{ flags, input, want string }{
		"to the end":       {"", "\uFEFF 2 \r\n", opening + "You roll 602.\n[end]\n"},
		"wrong answers":    {"", "3\n1\nQ\n2\n", opening + "Type a number from 1 to 2, or q to quit.\n> That option is unavailable.\n> [stopped]\n"},
		"input runs out":   {"", "", opening + "[stopped]\n"},
		"scene and locale": {"--scene dice --locale FR_ca", "", "Vous faites 602.\n[end]\n"},
		"block":            {"--block d", "", "You roll 602.\n[end]\n"},
	} {
		t.Run(name, func(t *testing.T) {
			out, _, err := play(t.Context(), t, story, strings.NewReader(c.input), strings.Fields("--seed 42 "+c.flags)...)
			if diff := cmp.Diff(c.want, out); err != nil || diff != "" {
				t.Fatalf("error %v (-want +got)\n%s", err, diff)
			}
		})
	}
}

func TestNotesWarnAndGiveTheSeed(t *testing.T) {
	first, notes, err := play(t.Context(), t, story, strings.NewReader("2\n"))
	if err != nil || !strings.Contains(notes, `warning: condition "1 / 0" of node "bad": division by zero`) {
		t.Fatalf("error %v, notes %q", err, notes)
	}
	_, rest, _ := strings.Cut(notes, "--seed ")
	seed, _, _ := strings.Cut(rest, "\n")
	if again, _, err := play(t.Context(), t, story, strings.NewReader("2\n"), "--seed", seed); err != nil || again != first {
		t.Fatalf("error %v; played %q, then %q", err, first, again)
	}
}

func TestInterruptStopsTheWaitForAnAnswer(t *testing.T) {
	silent, writer := io.Pipe()
	defer writer.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if out, _, err := play(ctx, t, story, silent); err != nil || out != opening+"[stopped]\n" {
		t.Fatalf("error %v, output %q", err, out)
	}
}

func TestErrorsNameTheFileAndTheCause(t *testing.T) {
	for want, c := range map[string]struct{ bundle, flags string }{
		`snippet "j": jumps to "s9"`:              {strings.Replace(story, `"to":"s2"`, `"to":"s9"`, 1), ""},
		`the scenes are ["the-gate" "dice" "s3"]`: {story, "--scene gate"},
		`no locale "de"; it has ["en" "fr"]`:      {story, "--locale de"},
		`beats without a choice or an end`:        {story, "--scene s3"},
	} {
		_, _, err := play(t.Context(), t, c.bundle, strings.NewReader(""), strings.Fields(c.flags)...)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "story.patterc") {
			t.Errorf("got %v, want the file and %s", err, want)
		}
	}
}
