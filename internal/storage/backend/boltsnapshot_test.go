package backend

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/bbolt"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/store"
)

// growth is more than the file of a test has mapped.
func growth() store.Write {
	return store.Write{Space: "big", Values: map[string][]byte{"k": make([]byte, 32<<20)}}
}

func TestTheFileGrowsWhileASnapshotIsOpen(t *testing.T) {
	dir := t.TempDir()
	s := open(t, Config{Dir: dir})
	view := snap(t, s)
	commit(t, s, growth())
	equal(t, testkit.Must(view.Spaces(t.Context(), store.Range{})), nil)
	testkit.OK(t, view.Close())
	equal(t, snapshotFiles(dir), nil)
}

// slowDisk takes a second over each write until fast is closed.
type slowDisk struct {
	io.Writer
	fast chan struct{}
}

func (d slowDisk) Write(data []byte) (int, error) {
	select {
	case <-d.fast:
	case <-time.After(time.Second):
	}
	return d.Writer.Write(data)
}

func TestACopyGivesWayToAWriteThatRemaps(t *testing.T) {
	s := open(t, Config{Dir: t.TempDir()}).(*Bolt)
	commit(t, s, store.Write{Space: "ballast", Values: map[string][]byte{"k": make([]byte, 1<<20)}})
	var copied bytes.Buffer
	attempts := 0
	written, done := make(chan struct{}), make(chan error)
	go func() {
		done <- s.copyGivingWay(t.Context(), func() io.Writer { attempts++; copied.Reset(); return slowDisk{&copied, written} })
	}()
	testkit.Eventually(t, "the copy has begun", func() bool { return s.db.Stats().OpenTxN > 0 })
	commit(t, s, growth())
	close(written)
	testkit.OK(t, <-done)
	equal(t, attempts > 1, true)

	dir := t.TempDir()
	testkit.OK(t, os.WriteFile(filepath.Join(dir, DataFile), copied.Bytes(), 0o600))
	equal(t, len(get(t, snapFromOutside(t, Config{Dir: dir}), "ballast", "k")), 1<<20)
}

func TestASnapshotOfAStoppedStoreChangesNoFile(t *testing.T) {
	dir, file := filledFolder(t)
	testkit.OK(t, os.Remove(filepath.Join(dir, LastGoodFile)))
	equal(t, get(t, snapFromOutside(t, Config{Dir: dir}), "s", "7"), "value 7;")
	equal(t, get(t, snapFromOutside(t, Config{Dir: dir}), "s", "8"), "value 8;")
	equal(t, len(testkit.Must(os.ReadDir(dir))), 1)
	equal(t, bytes.Equal(testkit.Must(os.ReadFile(filepath.Join(dir, DataFile))), file), true)
}

func TestWhatKilledProcessesLeftIsRemoved(t *testing.T) {
	dir, _ := filledFolder(t)
	left := func(name string) string {
		path := filepath.Join(dir, snapshotPrefix+name)
		testkit.OK(t, os.WriteFile(path, []byte("left"), 0o600))
		return path
	}
	left("A")
	left("B" + copyingSuffix)
	ready := left("C" + readySuffix)
	open(t, Config{Dir: dir})
	equal(t, snapshotFiles(dir), []string{ready})
	testkit.OK(t, os.Chtimes(ready, time.Time{}, time.Now().Add(-2*unclaimedAge)))
	testkit.Eventually(t, "the unclaimed copy has gone", func() bool { return !exists(ready) })
}

func TestAHolderThatDoesNotAnswerIsNamed(t *testing.T) {
	dir, _ := filledFolder(t)
	holder := testkit.Must(bbolt.Open(filepath.Join(dir, DataFile), 0o600, nil))
	defer holder.Close()
	synctest.Test(t, func(t *testing.T) {
		_, err := openBoltSnapshot(t.Context(), dir)
		testkit.ErrorSays(t, err, dir+" is in use by a process that does not answer")
		equal(t, snapshotFiles(dir), nil)
	})
}
