//go:build linux

// Package deploy tests the image, the Compose files, the chart and the monitoring
// with the real tools, as far as that is possible with no container engine.
package deploy

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/postgrestest"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

var programs servertest.Programs

func TestMain(m *testing.M) {
	defer programs.Remove()
	m.Run()
}

const metricsToken = "a-read-token-for-tests"

// secrets are the variables that every shipped config uses.
func secrets() map[string]string {
	return map[string]string{"JWT_SECRET": servertest.JWTSecret, "ADMIN_TOKEN": servertest.AdminToken, "METRICS_TOKEN": metricsToken}
}

// A storeKind is one that a cluster can share, by its key in the config.
type storeKind struct {
	key   string
	start func(testing.TB) (url string, pid int)
}

func stores() []storeKind {
	return []storeKind{
		{"redis", func(t testing.TB) (string, int) {
			s := redistest.Start(t, "appendfsync always")
			return s.URL(), s.Process().Pid
		}},
		{"postgres", func(t testing.TB) (string, int) {
			s := postgrestest.Start(t)
			pid, err := strconv.Atoi(s.Do(`SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)`))
			testkit.OK(t, err)
			return s.URL(), pid
		}},
	}
}

// write returns the path of a new file.
func write(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	testkit.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// documents decodes a stream of YAML, or JSON.
func documents[T any](t testing.TB, text string) (all []T) {
	t.Helper()
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document T
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return all
		}
		testkit.OK(t, err)
		all = append(all, document)
	}
}

// tool is a command with an empty home and no environment but env, so that it
// cannot find the developer's own cluster or engine.
func tool(t testing.TB, env map[string]string, name string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Need(t, name+" (see .ci/run)", name), args...)
	cmd.Env = append(environment(env), "HOME="+t.TempDir(), "GOGC=400")
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func environment(variables map[string]string) (list []string) {
	for name, value := range variables {
		list = append(list, name+"="+value)
	}
	return list
}

// try gives a command's output, or an error that holds all that it printed.
func try(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", errors.Join(err, errors.New(stdout.String()+stderr.String()))
	}
	return stdout.String(), nil
}

func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	printed, err := try(cmd)
	testkit.OK(t, err)
	return printed
}

// background runs a command until the test ends. A failed test shows the end of its log.
func background(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	testkit.OK(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have exited
		_ = cmd.Wait()         // it reports the signal
		if t.Failed() {
			t.Logf("the log of %s ends:\n%s", cmd.Path, log.Bytes()[max(0, log.Len()-2000):])
		}
	})
}
