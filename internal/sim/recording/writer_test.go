package recording

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

// feed ticks a world, on a fake clock, until the writer takes no more.
func feed(t *testing.T, w *Writer, before func(*stage)) {
	s := newStage(t, link(t, nil, dice(), tally()))
	s.join("ann")
	for s.step(true); w.Add(s.turns); s.step(true) {
		if s.turns = nil; s.Tick() > 1000 {
			t.Fatal("the recording never ended")
		}
		time.Sleep(time.Second / tickRate)
		before(s)
	}
}

func expectEnd(t *testing.T, w *Writer, disk *memory, reason string) {
	t.Helper()
	<-w.Done()
	if report, err := replayFile(t, disk.data, Options{}); err != nil || report.Ticks == 0 || report.End != reason {
		t.Errorf("got %+v, %v, want the end %q", report, err, reason)
	}
}

func TestRecordingEndsAtItsSizeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var disk memory
		w := disk.writer(4000)
		feed(t, w, func(*stage) {})
		expectEnd(t, w, &disk, "it reached the size limit of 4000 bytes")
		if size := len(disk.data); size > 4000 || size < 3000 {
			t.Errorf("the file has %d bytes", size)
		}
	})
}

func TestRecordingEndsWhenTheDiskFills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memory{capacity: 4000}
		w := disk.writer(MaxBytes)
		feed(t, w, func(s *stage) {
			if s.Tick() == 10 {
				s.Invoke(step.Item{Name: "none", Data: make([]byte, 4000), Origin: &step.Origin{}})
			}
		})
		expectEnd(t, w, &disk, "the disk failed: no space left")
	})
}

func TestRecordingEndsWhenTheDiskStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memory{stall: make(chan struct{})}
		w := disk.writer(MaxBytes)
		feed(t, w, (*stage).reload)
		close(disk.stall)
		expectEnd(t, w, &disk, "the disk fell behind")
	})
}

func TestQueueIsBoundedInBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, large, ticks := memory{stall: make(chan struct{})}, make([]byte, maxQueueBytes/16), 0
		w := disk.writer(100) // so that nothing large is encoded once the disk moves
		feed(t, w, func(s *stage) {
			ticks++
			s.Invoke(step.Item{Name: "none", Data: large, Origin: &step.Origin{}})
		})
		close(disk.stall)
		if <-w.Done(); ticks != 17 {
			t.Errorf("the turn of tick %d was the first that was refused", ticks)
		}
	})
}

func TestTurnsReachTheFileWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := Folder{Dir: filepath.Join(t.TempDir(), "new"), MaxBytes: MaxBytes}
		w := folder.Begin("game", "one", time.Now(), slog.New(slog.DiscardHandler))
		defer w.End("done")
		turns := newStage(t, link(t, nil, dice(), tally())).play().turns
		w.Add(turns[:len(turns)-1])
		<-w.Begun()
		w.Add(turns[len(turns)-1:])
		time.Sleep(time.Second)
		synctest.Wait()
		data, err := os.ReadFile(filepath.Join(folder.Dir, w.ID))
		testkit.OK(t, err)
		if report, err := replayFile(t, data, Options{}); err != nil || report.Ticks != 12 || report.End != "" {
			t.Errorf("got %+v, %v", report, err)
		}
	})
}

func TestAFullFolderEndsRecordingsUntilSomeAreDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		earlier := filepath.Join(dir, "game.old.1.gsrec")
		testkit.OK(t, os.WriteFile(earlier, make([]byte, 16_000), 0o600))
		testkit.OK(t, os.WriteFile(filepath.Join(dir, "notes.txt"), make([]byte, 50_000), 0o600))
		folder := Folder{Dir: dir, MaxBytes: MaxBytes, Quota: NewQuota(dir, 20_000)}
		// fill records a world until it is stopped, and gives the file's size.
		fill := func(name string) int {
			w := folder.Begin("game", name, time.Now(), slog.New(slog.DiscardHandler))
			feed(t, w, func(*stage) {})
			<-w.Done()
			data, err := os.ReadFile(filepath.Join(dir, w.ID))
			if errors.Is(err, fs.ErrNotExist) && w.Err() != nil && strings.Contains(w.Err().Error(), "record.max_total_bytes") {
				return 0
			}
			if report, err := replayFile(t, data, Options{}); err != nil || !strings.Contains(report.End, "record.max_total_bytes") {
				t.Errorf("%s: got %+v, %v", name, report, err)
			}
			return len(data)
		}
		if size := fill("one"); size < 3000 || size > 4000+endBytes {
			t.Errorf("with room for 4,000 bytes the file has %d", size)
		}
		if size := fill("two"); size != 0 {
			t.Errorf("a full folder got a file of %d bytes", size)
		}
		testkit.OK(t, os.Remove(earlier))
		time.Sleep(recountInterval)
		if size := fill("three"); size < 15_000 || size > 17_000+endBytes {
			t.Errorf("after 16,000 bytes were deleted the file has %d", size)
		}
	})
}

func TestFolderKeepsEachWorldToItsOwnFiles(t *testing.T) {
	folder := Folder{Dir: t.TempDir(), MaxBytes: MaxBytes}
	ids := map[string]string{}
	for _, name := range []string{"one", "one2"} {
		w := folder.Begin("game", name, time.Now(), slog.New(slog.DiscardHandler))
		w.End("done")
		<-w.Done()
		ids[name] = w.ID
	}
	files, err := folder.List("game", "one")
	if err != nil || len(files) != 1 || files[0].Name() != ids["one"] || runtime.GOOS != "windows" && files[0].Mode() != 0o600 {
		t.Errorf("got %v, %v", files, err)
	}
	for _, id := range []string{ids["one2"], "game.one./../" + ids["one2"], "game.one.none.gsrec", ""} {
		if _, err := folder.Open("game", "one", id); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("opening %q gave %v", id, err)
		}
	}

	folder.Dir = filepath.Join(folder.Dir, ids["one"])
	w := folder.Begin("game", "one", time.Now(), slog.New(slog.DiscardHandler))
	w.Add(newStage(t, link(t, nil, dice())).play().turns)
	if <-w.Done(); w.Err() == nil || !strings.Contains(w.Err().Error(), "the file cannot be made") || w.Add(nil) {
		t.Errorf("a folder that is a file gave %v", w.Err())
	}
}
