package backend

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/store"
)

func TestAFileThatCannotBeMappedIsNotCalledDamaged(t *testing.T) {
	const variable, room = "GAMESERVER_TEST_FOLDER", 1 << 30
	dir := os.Getenv(variable)
	if dir == "" {
		dir, _ = filledFolder(t)
		testkit.OK(t, os.Truncate(filepath.Join(dir, DataFile), 4*room))
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+dir)
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	var pages int
	testkit.Must(fmt.Sscan(string(testkit.Must(os.ReadFile("/proc/self/statm"))), &pages))
	limit := uint64(pages)*uint64(os.Getpagesize()) + room
	testkit.OK(t, syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit}))
	_, err := OpenBolt(dir, slog.Default())
	testkit.ErrorSays(t, err, "ulimit -v")
	equal(t, errors.Is(err, store.ErrCorrupt), false)
}

func TestWritesToAFileThatWasReplacedAreRefused(t *testing.T) {
	for name, replace := range map[string]func(path string, old []byte) error{
		"renamed over": func(path string, old []byte) error {
			return errors.Join(os.WriteFile(path+".copy", old, 0o600), os.Rename(path+".copy", path))
		},
		"copied onto": func(path string, old []byte) error { return os.WriteFile(path, old, 0o600) },
		"deleted":     func(path string, _ []byte) error { return os.Remove(path) },
	} {
		t.Run(name, func(t *testing.T) {
			dir, old := filledFolder(t)
			s := open(t, Config{Dir: dir})
			testkit.OK(t, write(t, s, "1"))
			testkit.OK(t, replace(filepath.Join(dir, DataFile), old))
			testkit.ErrorSays(t, write(t, s, "2"), "replaced while in use")
			testkit.ErrorSays(t, s.Status().Err, "replaced while in use")
		})
	}
}

func TestWritesResumeWhenTheFileIsMovedBack(t *testing.T) {
	dir := t.TempDir()
	s, path := open(t, Config{Dir: dir}), filepath.Join(dir, DataFile)
	testkit.OK(t, os.Rename(path, path+".away"))
	testkit.ErrorSays(t, write(t, s, "1"), "move it back")
	testkit.OK(t, os.Rename(path+".away", path))
	testkit.OK(t, write(t, s, "1"))
	testkit.OK(t, s.Status().Err)
}
