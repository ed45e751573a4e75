package child

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gameserver/gameserver/internal/runner/pluginpb"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

// playRole never returns, unless the child is to serve the usual plugins.
func playRole(role string) {
	switch role, argument, _ := strings.Cut(role, " "); role {
	case "":
		return
	case "print":
		fmt.Println(argument)
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "chatter":
		fmt.Print("hi\n", "loading... ")
		return
	case "complain":
		fmt.Fprintln(os.Stderr, argument)
	case "declare":
		serve(&impostor{declaration: argument})
	case "host":
		playHost()
	}
	os.Exit(3)
}

// playHost starts a child and a grandchild, prints their ids, and waits to be killed.
func playHost() {
	p, err := Start(context.Background(), Options{Name: "lab", StepDeadline: testkit.Patience, FreezeTimeout: testkit.Patience})
	if err != nil {
		panic(err)
	}
	out, err := p.Open().Step(1, &step.Inbox{
		Reset: &step.State{Random: make([]byte, 16)},
		Items: []step.Item{{Kind: step.Invoke, Name: "lab.spawn", Data: []byte("{}")}},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(p.Status().PID, string(out.Results[0].Value), p.phase.Load().stream.program.socketDir)
	time.Sleep(testkit.Patience)
}

// An impostor answers each command badly, in the way that the command names.
type impostor struct {
	pluginpb.UnimplementedPluginServer
	declaration string
}

func (i *impostor) Setup(context.Context, *pluginpb.SetupRequest) (*pluginpb.SetupResponse, error) {
	return &pluginpb.SetupResponse{Declaration: []byte(i.declaration)}, nil
}

// RunJob fails with the status code that is its row.
func (*impostor) RunJob(_ context.Context, request *pluginpb.JobRequest) (*pluginpb.JobResponse, error) {
	var code codes.Code
	return nil, cmp.Or(code.UnmarshalJSON(request.Row), status.Error(code, "no such card"))
}

func (*impostor) Run(stream pluginpb.Plugin_RunServer) error {
	for {
		batch, err := stream.Recv()
		if err != nil {
			return err
		}
		answers := new(pluginpb.Answers)
		for _, s := range batch.Steps {
			answer := &pluginpb.Answer{Instance: s.Instance}
			for _, item := range s.Items {
				switch string(item.Data) {
				case `"cut"`:
					answer.Writes = []byte{0, 0, 9}
				case `"foreign"`:
					answer.Writes = packWrites([]step.Write{{Table: 4, Key: "k"}})
				case `"stranger"`:
					answer.Instance = 999
				case `"hang up"`:
					return nil
				}
			}
			answers.Answers = append(answers.Answers, answer)
		}
		if err := stream.Send(answers); err != nil {
			return err
		}
	}
}

func role(text string) map[string]string { return map[string]string{roleVariable: text} }

func TestStartNamesTheCause(t *testing.T) {
	for name, c := range map[string]struct {
		options Options
		want    string
	}{
		"missing file":      {Options{Command: []string{"./no-such-plugin"}}, `finding the program: exec: "./no-such-plugin"`},
		"no plugin":         {Options{Env: role("print 1|1|unix|x|netrpc")}, "not a plugin: its handshake must end with |grpc"},
		"exits":             {Options{Env: role("complain no licence")}, "no plugin handshake and exited (exit status 3): no licence"},
		"protocol version":  {Options{Env: role("print 1|7|unix|x|grpc")}, "speaks version 7 of the plugin protocol, and this server version 1"},
		"no address":        {Options{Env: role("print 1|1|tcp|nonsense|grpc")}, "must listen on a Unix socket or a loopback address"},
		"not compiled in":   {Options{Name: "bank"}, `lab", not the plugin "bank"`},
		"declares a name":   {Options{Env: role(`declare {"name":"bank"}`)}, `serves "bank", not the plugin "lab"`},
		"declares no JSON":  {Options{Env: role("declare <xml>")}, "bad declaration: invalid character"},
		"declares a typo":   {Options{Env: role(`declare {"name":"lab","tick":true}`)}, `bad declaration: json: unknown field "tick"`},
		"declares nonsense": {Options{Env: role(`declare {"name":"lab","commands":[{"name":"lab.x"}]}`)}, "bad declaration: command lab.x: nobody may call it"},
		"wrong hash":        {Options{SHA256: strings.Repeat("0", 64)}, "not the pinned 0000"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := Start(t.Context(), withDefaults(t, c.options)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestStartGivesUpWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Start(ctx, withDefaults(t, Options{Env: role("print ")})); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
}

func TestOutputBeforeTheHandshakeIsLogged(t *testing.T) {
	var log testkit.Transcript
	p := start(t, Options{Env: role("chatter"), Logger: slog.New(slog.NewTextHandler(&log, nil))})
	newWorld(t, p).expect("lab.add", "{}", `{"n":1}`)
	for _, want := range []string{"stdout=hi\n", `stdout="loading... "`} {
		testkit.Eventually(t, "the log has "+want, func() bool { return strings.Contains(log.String(), want) })
	}
}

func TestAChildStartsUnderAnyTemporaryFolder(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a child uses no Unix socket on Windows")
	}
	home, err := os.MkdirTemp("/tmp", "") //nolint:usetesting // that name alone would be too long
	testkit.OK(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	work := t.TempDir()
	t.Chdir(home)
	ofLength := func(n int) string { return home + "/" + strings.Repeat("x", n-len(home)-1) }
	for _, dir := range []string{ofLength(65), ofLength(85), ofLength(200), "relative", home + "/a|b"} {
		testkit.OK(t, os.Mkdir(dir, 0o700))
		t.Setenv("TMPDIR", dir)
		p := start(t, Options{Dir: work})
		newWorld(t, p).expect("lab.getenv", `"TMPDIR"`, fmt.Sprintf("%q", dir))
		p.Close()
	}
}

func TestHandshakeDropsACertificate(t *testing.T) {
	got, err := checkHandshake("1|1|tcp|127.0.0.1:9|grpc|" + strings.Repeat("A", 80) + "\r")
	if err != nil || got != "1|1|tcp|127.0.0.1:9|grpc" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestConfigMistakeKeepsItsPath(t *testing.T) {
	_, err := Start(t.Context(), withDefaults(t, Options{Config: []byte(`{"ticks":"often"}`)}))
	if mistake, ok := errors.AsType[*step.ConfigError](err); !ok || !slices.Equal(mistake.Path, []string{"ticks"}) {
		t.Fatalf("got %#v", err)
	}
}

func TestPinnedCommandStarts(t *testing.T) {
	program, err := os.ReadFile(os.Args[0])
	testkit.OK(t, err)
	p := start(t, Options{Command: []string{os.Args[0]}, SHA256: fmt.Sprintf("%X", sha256.Sum256(program))})
	newWorld(t, p).expect("lab.add", "{}", `{"n":1}`)
}

func TestChildGetsOnlyWhatItIsGiven(t *testing.T) {
	t.Setenv("JWT_SECRET", "hunter2")
	p := start(t, Options{Env: map[string]string{"GIVEN": "yes"}})
	testkit.OK(t, os.WriteFile(filepath.Join(p.options.Dir, "map.txt"), []byte("grass"), 0o600))
	w := newWorld(t, p)
	w.expect("lab.getenv", `"JWT_SECRET"`, `""`)
	w.expect("lab.getenv", `"GIVEN"`, `"yes"`)
	w.expect("lab.getenv", `"`+cookieName+`"`, `""`)
	w.expect("lab.read", `"map.txt"`, `"grass"`)
}

func TestOutputIsLoggedUnderThePluginsName(t *testing.T) {
	var log testkit.Transcript
	w := newWorld(t, start(t, Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}))
	// The first two would panic and stall go-plugin's own readers.
	for _, text := range []string{`{"@message":5}`, strings.Repeat("x", 200<<10), "hello"} {
		w.await(w.send("lab.print", fmt.Sprintf("%q", text)))
	}
	for _, want := range []string{
		"kind=test plugin=lab stdout=hello", "kind=test plugin=lab stderr=hello",
		`level=WARN msg="a record" kind=test plugin=lab big=1152921504606846976 world=main`,
	} {
		testkit.Eventually(t, "the log has "+want, func() bool { return strings.Contains(log.String(), want) })
	}
}

func TestBadAnswersFailOnlyTheirCommand(t *testing.T) {
	p := start(t, Options{Env: role(`declare {"name":"lab","commands":[{"name":"lab.answer","callers":2}]}`)})
	for way, want := range map[string]string{
		"cut":      "malformed outbox: write 0: it is cut short",
		"foreign":  "malformed outbox: a write to table number 4",
		"nothing":  "malformed outbox: 0 results for 1 commands",
		"stranger": "broke the protocol: an answer for instance 999",
		"hang up":  "broke the protocol: it ended the stream",
	} {
		w := newWorld(t, p)
		w.expect("lab.answer", `"`+way+`"`, step.CodePluginFailed)
		if got := w.incidents[0].Fault.Cause; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", way, got, want)
		}
	}
}
