package conformance

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/dotnettest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

var programs servertest.Programs

func TestMain(m *testing.M) {
	defer programs.Remove()
	dir, err := os.MkdirTemp("", "driver")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	cSharp.program = filepath.Join(dir, "Driver.dll")
	m.Run()
}

// A link is a way to connect.
type link struct{ transport, encoding string }

var (
	binarySocket = link{"websocket", "binary"}
	jsonSocket   = link{"websocket", "json"}
	plainHTTP    = link{"http", "json"}
)

type driver struct {
	name  string
	links []link
	// takesBindings is whether the client checks them against the server.
	takesBindings bool
	// prepare skips the test if a program is missing. What it returns runs one driver until in ends.
	prepare func(t *testing.T) func(in io.Reader, out io.Writer) error
}

var drivers = []driver{
	{"go", []link{binarySocket, jsonSocket, plainHTTP}, false, func(*testing.T) func(io.Reader, io.Writer) error {
		return func(in io.Reader, out io.Writer) error {
			driveGo(in, out)
			return nil
		}
	}},
	{"js", []link{binarySocket, jsonSocket, plainHTTP}, true, func(t *testing.T) func(io.Reader, io.Writer) error {
		t.Helper()
		return program(t, testkit.Need(t, "Node.js 20 or later", "node"), "--experimental-websocket", "driver.js")
	}},
	{"csharp", []link{binarySocket}, true, prepareCSharp},
}

// cSharp is its driver, which is compiled once.
var cSharp struct {
	once    sync.Once
	program string
	err     error
}

func prepareCSharp(t *testing.T) func(io.Reader, io.Writer) error {
	t.Helper()
	sdk := dotnettest.Find(t)
	cSharp.once.Do(func() {
		cSharp.err = sdk.Program(t.Context(), cSharp.program, "Driver.cs", "../../transports/csharp/Runtime")
	})
	testkit.OK(t, cSharp.err)
	return program(t, sdk.Dotnet, cSharp.program)
}

// program runs a driver as a process, whose standard error a failed test shows.
func program(t *testing.T, path string, args ...string) func(io.Reader, io.Writer) error {
	return func(in io.Reader, out io.Writer) error {
		var complaints bytes.Buffer
		command := exec.CommandContext(t.Context(), path, args...)
		// No driver speaks TLS, and neither Node's reading of certificates nor .NET's spinning is free.
		command.Env = append(os.Environ(), "NODE_EXTRA_CA_CERTS=", "DOTNET_ThreadPool_UnfairSemaphoreSpinLimit=0", "DOTNET_EnableDiagnostics=0")
		command.Stdin, command.Stdout, command.Stderr, command.WaitDelay = in, out, &complaints, time.Second
		err := command.Run()
		if t.Context().Err() != nil {
			err = nil
		}
		if err != nil || t.Failed() {
			t.Logf("the driver's standard error:\n%s", &complaints)
		}
		return err
	}
}
