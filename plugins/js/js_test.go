package js_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/runner/pluginpb"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/plugins/js"
)

func needNode(t *testing.T) string {
	t.Helper()
	return testkit.Need(t, "Node.js 20 or later", "node")
}

// node returns a program's output, failing the test if it fails.
func node(t *testing.T, dir string, input []byte, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), needNode(t), args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("node %s: %v\n%s%s", args[0], err, out, &stderr)
	}
	return out
}

// readAll reads the files that match, which also makes go test's cache notice when they change.
func readAll(t *testing.T, dir string, patterns ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range patterns {
		names, err := fs.Glob(os.DirFS(dir), pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("no files match %s: %v", pattern, err)
		}
		for _, name := range names {
			data, err := os.ReadFile(filepath.Join(dir, name))
			testkit.OK(t, err)
			texts[name] = string(data)
		}
	}
	return texts
}

func TestNodeSuite(t *testing.T) {
	t.Parallel()
	node(t, ".", nil, append([]string{"--test"}, slices.Collect(maps.Keys(readAll(t, ".", "test/*.test.js")))...)...)
}

func TestCopiesAreCurrent(t *testing.T) {
	if !maps.Equal(readAll(t, ".", "json.js", "numbers.js"), readAll(t, "../../transports/js", "json.js", "numbers.js")) {
		t.Error("json.js and numbers.js differ from the client's: run go generate here")
	}
}

func TestTypes(t *testing.T) {
	t.Parallel()
	tsc, err := filepath.Abs("../../node_modules/typescript/bin/tsc")
	testkit.OK(t, err)
	if _, err = os.Stat(tsc); err != nil {
		testkit.Missing(t, "TypeScript (npm ci)")
	}
	fresh := t.TempDir()
	node(t, ".", nil, tsc, "-p", "tsconfig.types.json", "--outDir", fresh)
	if !maps.Equal(readAll(t, fresh, "*"), readAll(t, "types", "*")) {
		t.Error("the folder types is out of date: run `npm run types` in the repository's root")
	}

	// A project that has only the package, without even Node's types.
	project := t.TempDir()
	packed, err := js.Pack()
	testkit.OK(t, err)
	uncompressed, err := gzip.NewReader(bytes.NewReader(packed))
	testkit.OK(t, err)
	files := map[string]string{"package.json": `{"type":"module"}`, "usage.ts": readAll(t, "test", "usage.ts")["usage.ts"]}
	for archive := tar.NewReader(uncompressed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		testkit.OK(t, err)
		content, err := io.ReadAll(archive)
		testkit.OK(t, err)
		files[strings.Replace(header.Name, "package/", "node_modules/gameserver-plugin/", 1)] = string(content)
	}
	for name, text := range files {
		testkit.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(project, name)), 0o700))
		testkit.OK(t, os.WriteFile(filepath.Join(project, name), []byte(text), 0o600))
	}
	node(t, project, nil, tsc, "--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "usage.ts")
}

func TestMessagesAreThoseOfTheProtoFile(t *testing.T) {
	t.Parallel()
	readAll(t, "test", "oracle.js")
	var got struct {
		Kinds    []string
		Messages map[string][]string
	}
	testkit.OK(t, json.Unmarshal(node(t, ".", nil, "test/oracle.js", "messages"), &got))
	for number, name := range pluginpb.Item_Kind_name {
		if int(number) >= len(got.Kinds) || got.Kinds[number] != name {
			t.Errorf("the item kinds lack %s = %d", name, number)
		}
	}
	// The SDK has no use for these.
	unused := []string{"Member.order", "Input.view", "State.earlier"}
	messages := 0
	var compare func(all protoreflect.MessageDescriptors)
	compare = func(all protoreflect.MessageDescriptors) {
		for i := range all.Len() {
			message := all.Get(i)
			var want []string
			for j := range message.Fields().Len() {
				field := message.Fields().Get(j)
				kind := strings.TrimRight(field.Kind().String(), "2346")
				if field.Message() != nil {
					kind = string(field.Message().Name())
				}
				if !slices.Contains(unused, fmt.Sprint(message.Name(), ".", field.Name())) {
					want = append(want, fmt.Sprint(field.Number(), " ", field.JSONName(), " ", kind, " ", field.Cardinality() == protoreflect.Repeated))
				}
			}
			if have := got.Messages[string(message.Name())]; !slices.Equal(have, want) {
				t.Errorf("%s has %q, want %q", message.Name(), have, want)
			}
			messages++
			compare(message.Messages())
		}
	}
	protoregistry.GlobalFiles.RangeFilesByPackage("gameserver.plugin.v1", func(file protoreflect.FileDescriptor) bool {
		compare(file.Messages())
		return true
	})
	if messages != len(got.Messages) {
		t.Errorf("the SDK has %d messages, and the file %d", len(got.Messages), messages)
	}
}

func TestCalendarsGiveGosTimes(t *testing.T) {
	t.Parallel()
	readAll(t, "test", "oracle.js")
	type question struct {
		Calendar framework.Calendar
		Time     int64
	}
	var questions []question
	var want [][]int64
	for _, calendar := range []framework.Calendar{
		"daily", "Daily AT 2:30 in Europe/Paris", "daily in America/Santiago", "daily at 01:30 in America/New_York", "daily at 02:15 in Australia/Lord_Howe",
		"weekly on Sunday at 02:30 in America/New_York", "weekly in Asia/Kathmandu", "monthly on 31 at 23:59 in Asia/Tokyo", "every 1h30m", "every 1.5s",
		"", "hourly", "every 10ms", "every 5", "daily on 1", "daily at 24:00", "daily at", "daily at 1:00 at 2:00", "weekly on 1", "monthly on 32", "daily in Mars/Base",
	} {
		// A year that is past, so that both have the same rules for each zone.
		for at := time.Date(2022, 1, 1, 0, 0, 0, 0, time.UTC); at.Year() == 2022; at = at.Add(41 * time.Hour) {
			questions = append(questions, question{calendar, at.UnixMilli()})
			if calendar.Check() != nil {
				want = append(want, nil)
				break
			}
			want = append(want, []int64{calendar.Last(at).UnixMilli(), calendar.Next(at).UnixMilli()})
		}
	}
	var got [][]int64
	testkit.OK(t, json.Unmarshal(node(t, ".", mustEncode(questions), "test/oracle.js", "calendars"), &got))
	for i, q := range questions {
		if !slices.Equal(got[i], want[i]) {
			t.Errorf("%q around %s gives %d, want %d", q.Calendar, time.UnixMilli(q.Time).UTC(), got[i], want[i])
		}
	}
}

func TestConfigMistakesHaveTheirPlace(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{`{"pause":3}`: "config.pause: expected a duration", `{"glod":1}`: "config.glod: unknown field; there are gold, pause"} {
		_, err := startJS(t, "game", config, "test/twin.js")
		if _, ok := errors.AsType[*step.ConfigError](err); !ok || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestJobsEndInEveryWay(t *testing.T) {
	t.Parallel()
	p, err := startJS(t, "jobs", "", "test/jobs.js")
	testkit.OK(t, err)
	run := func(input string) (string, error) {
		value, err := p.RunJob(t.Context(), "jobs.work", mustEncode(map[string]string{"input": input}))
		return string(value), err
	}
	large := strings.Repeat("é", 10<<20)
	if value, err := run(large); value != `"`+large+`"` {
		t.Errorf("got %d bytes, and %v", len(value), err)
	}
	_, err = run("crash")
	if fault, ok := errors.AsType[*step.Fault](err); !ok || !strings.Contains(fault.Cause, "TypeError") || !strings.Contains(fault.Stack, "jobs.js") {
		t.Errorf("got %v, want a fault with its stack", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = p.RunJob(ctx, "jobs.work", []byte(`{"input":"wait"}`)) }()
	awaitState := func(want string) {
		testkit.Eventually(t, "the job is "+want, func() bool {
			state, _ := run("state")
			return state == want
		})
	}
	awaitState(`"waiting"`)
	cancel()
	awaitState(`"aborted"`)
	if status := p.Status(); status.Restarts > 0 {
		t.Errorf("the child died: %s", status.LastError)
	}
}
