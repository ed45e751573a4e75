package servertest

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/testkit"
)

// The secrets that [Start] gives a config with none of its own.
const (
	JWTSecret  = "a-secret-for-tests-of-32-bytes-or-more"
	AdminToken = "a-write-token-for-tests"
)

const anyPort = "127.0.0.1:0"

// Options describes a server to run.
type Options struct {
	// Program is from [Programs].
	Program string
	// Config is YAML. It gains the keys auth and admin if it lacks them. Its
	// log level must let the addresses be logged.
	Config string
	// Dir holds the config and, by default, the saves. The default is a new folder.
	Dir string
	// Listen is the players' address. The default is a free port.
	Listen string
	// Args follow the serve command's own, and Env the test's environment.
	Args, Env []string
}

// Server is a server process. The test's end kills it, and a failed test shows
// the end of its log. Only Log, URL and the Try methods may be used off the
// test's goroutine.
type Server struct {
	// URL and AdminURL stay the same across restarts.
	URL, AdminURL string
	// ConfigFile is in Dir.
	Dir, ConfigFile string

	t       testing.TB
	options Options
	logFile string
	// logStart is where the current process's log begins.
	logStart int
	command  *exec.Cmd
	exited   chan struct{}
}

// Start runs a server and waits until it answers.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	s := New(t, options)
	testkit.OK(t, s.TryStart())
	return s
}

// New writes the config, and starts nothing.
func New(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{t: t, options: options, Dir: options.Dir, logFile: filepath.Join(t.TempDir(), "log")}
	if s.Dir == "" {
		s.Dir = t.TempDir()
	}
	s.ConfigFile = filepath.Join(s.Dir, "gameserver.yaml")
	s.SetConfig(options.Config)
	t.Cleanup(func() {
		s.Kill()
		if log := s.Log(); t.Failed() {
			t.Logf("the log of %s ends:\n%s", s.URL, log[max(0, len(log)-4000):])
		}
	})
	return s
}

// SetConfig replaces the config file, for the next start.
func (s *Server) SetConfig(config string) {
	s.t.Helper()
	config = strings.TrimRight(config, "\n\t") + "\n"
	if !strings.Contains("\n"+config, "\nauth:") {
		config += "auth: {guests: true, jwt_secret: " + JWTSecret + "}\n"
	}
	if !strings.Contains("\n"+config, "\nadmin:") {
		config += "admin: {tokens: [{name: test, role: write, token: " + AdminToken + "}]}\n"
	}
	testkit.OK(s.t, os.WriteFile(s.ConfigFile, []byte(config), 0o600))
}

// Deploy replaces a program in the server's folder at once. A link, unlike a copy,
// cannot be held open for writing by another test's fork when it is run.
func (s *Server) Deploy(name, program string) {
	s.t.Helper()
	testkit.OK(s.t, os.Symlink(program, filepath.Join(s.Dir, "next")))
	testkit.OK(s.t, os.Rename(filepath.Join(s.Dir, "next"), filepath.Join(s.Dir, name)))
}

// FreeAddress returns a loopback address that was free just now, for a config
// that must name its own.
func FreeAddress(t testing.TB) string {
	t.Helper()
	socket, err := net.Listen("tcp", anyPort)
	testkit.OK(t, err)
	defer socket.Close()
	return socket.Addr().String()
}

// Restart kills the server if it is running, and starts it on the same ports.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	var err error
	testkit.Eventually(s.t, "the server's ports are free", func() bool {
		err = s.TryStart()
		return err == nil || !strings.Contains(err.Error(), "address already in use")
	})
	testkit.OK(s.t, err)
}

// TryStart starts the stopped server and waits until it answers. If it exits
// first, the error holds its output.
func (s *Server) TryStart() error {
	s.t.Helper()
	s.launch()
	var err error
	testkit.Eventually(s.t, "the server answers", func() bool {
		if !s.Running() {
			err = errors.New("the server exited: " + s.RunLog())
			return true
		}
		url := s.loggedURL("players")
		if url == "" || !answers(url) {
			return false
		}
		if s.URL == "" {
			s.URL, s.AdminURL = url, s.loggedURL("admin")
		}
		return true
	})
	return err
}

func (s *Server) launch() {
	s.t.Helper()
	s.logStart = len(s.Log())
	log, err := os.OpenFile(s.logFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	testkit.OK(s.t, err)
	defer func() { testkit.OK(s.t, log.Close()) }()
	args := []string{
		"serve", "--config", s.ConfigFile,
		"--listen", cmp.Or(address(s.URL), s.options.Listen, anyPort), "--admin-listen", cmp.Or(address(s.AdminURL), anyPort),
	}
	command := exec.Command(s.options.Program, append(args, s.options.Args...)...)
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, dieWithParent()
	command.Env = append(os.Environ(), s.options.Env...)
	started, exited := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread()         // The parent whose death counts is this thread.
		defer runtime.UnlockOSThread() // Or it would end, and with it any process that it started before.
		started <- command.Start()
		_ = command.Wait() // Wait reads the exit code.
		close(exited)
	}()
	testkit.OK(s.t, <-started)
	s.command, s.exited = command, exited
}

func address(url string) string {
	_, address, _ := strings.Cut(url, "://")
	return address
}

// loggedURL reads both log formats.
func (s *Server) loggedURL(role string) string {
	match := regexp.MustCompile(`listening for ` + role + `.*(https?://[^\s"]+)["\s]`).FindStringSubmatch(s.RunLog())
	if match == nil {
		return ""
	}
	return match[1]
}

// answers takes any reply, since a TLS listener answers plain HTTP too.
func answers(url string) bool {
	_, err := Send(context.Background(), "GET", "http://"+address(url)+"/healthz", nil)
	return err == nil
}

// Log is all that the server has written, across restarts.
func (s *Server) Log() string {
	log, _ := os.ReadFile(s.logFile) // There is none before the first start.
	return string(log)
}

// RunLog is what the latest process has written.
func (s *Server) RunLog() string { return s.Log()[s.logStart:] }

// AwaitLog waits until the latest process has written text.
func (s *Server) AwaitLog(text string) {
	s.t.Helper()
	testkit.Eventually(s.t, "the log has "+text, func() bool { return strings.Contains(s.RunLog(), text) })
}

// PID is the latest process's id.
func (s *Server) PID() int { return s.command.Process.Pid }

// Running reports whether the process has started and not exited.
func (s *Server) Running() bool {
	select {
	case <-s.exited:
		return false
	default:
		return s.command != nil
	}
}

// Signal sends the process a signal. The test is skipped on Windows.
func (s *Server) Signal(signal os.Signal) {
	s.t.Helper()
	if runtime.GOOS == "windows" {
		s.t.Skip("Windows has no signals")
	}
	testkit.OK(s.t, s.command.Process.Signal(signal))
}

// Kill ends the process at once, if it is running.
func (s *Server) Kill() {
	if s.Running() {
		_ = s.command.Process.Kill() // It may have just exited.
		<-s.exited
	}
}

// Term sends SIGTERM, and fails the test unless the server then exits with 0.
func (s *Server) Term() {
	s.t.Helper()
	s.Signal(syscall.SIGTERM)
	if code := s.Wait(); code != 0 {
		s.t.Fatalf("the server exited with %d after SIGTERM", code)
	}
}

// Wait returns the exit code, which is -1 after a deadly signal.
func (s *Server) Wait() int {
	s.t.Helper()
	select {
	case <-s.exited:
	case <-time.After(testkit.Patience):
		s.t.Fatal("the server did not exit")
	}
	return s.command.ProcessState.ExitCode()
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a program, such as "gameserver check", to its end.
func Run(t testing.TB, program string, args ...string) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(Context(t), program, args...)
	command.Stdout, command.Stderr, command.SysProcAttr = &stdout, &stderr, dieWithParent()
	if err := command.Run(); err != nil && (command.ProcessState == nil || !command.ProcessState.Exited()) {
		t.Fatalf("%s %q: %v\n%s", program, args, err, &stderr)
	}
	return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// Context ends with the test, or after [testkit.Patience].
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	t.Cleanup(cancel)
	return ctx
}
