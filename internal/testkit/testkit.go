// Package testkit holds what the project's tests share.
package testkit

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// Patience bounds every wait on a real socket or process. It guards against a
// hang and is never a measure of speed.
const Patience = 60 * time.Second

// Need returns the path of the first of programs found on PATH. With none it
// skips the test, saying what to install, or fails it under CI=true.
func Need(t testing.TB, install string, programs ...string) string {
	t.Helper()
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	Missing(t, install)
	return ""
}

// Missing skips the test for want of something to install, or fails it under
// CI=true.
func Missing(t testing.TB, install string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s, and CI must not skip it", install)
	}
	t.Skipf("install %s to run this test", install)
}

// Check runs a property from a fixed seed, unless -rapid.seed gives another.
// Tests that call it must not be parallel, as the seed is a flag.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// Eventually polls until done reports true. It is for real sockets and
// processes, which no fake clock can drive.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// ReadFile returns the text of the file at a path, which may be given in parts.
func ReadFile(t testing.TB, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	OK(t, err)
	return string(text)
}

// FolderOf returns a new folder with these files, given by their paths within it.
func FolderOf(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		OK(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		OK(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}
