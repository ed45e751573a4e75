package tapes

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/voice/clip"
)

var packet = append([]byte{0x78}, bytes.Repeat([]byte{7}, 999)...)

func open(t *testing.T, dir string) *Store {
	s, err := Open(dir, Limits{FileBytes: 20_000, UserBytes: 60_000, TotalBytes: 100_000, Age: time.Hour}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func record(s *Store, user string, packets int) (stopped bool) {
	tape := s.Begin(user, "kind", "world")
	for range packets {
		tape.Write(packet)
	}
	tape.Close()
	s.Wait()
	return tape.Stopped()
}

func expire(s *Store, before time.Time) error {
	_, err := s.Delete(func(i *Info) bool { return i.StartedAt.Before(before) })
	return err
}

func all(*Info) bool { return true }

func TestALongRecordingGoesOnInValidFiles(t *testing.T) {
	dir := t.TempDir()
	s, packets := open(t, dir), 0
	record(s, "../ann", 30)
	files := s.List(all)
	for _, info := range files {
		file, _ := s.Read("../ann", info.ID)
		parsed, err := clip.Parse(file)
		if packets += len(parsed); err != nil || len(file) > 20_000 || int64(len(file)) != info.Bytes {
			t.Errorf("%+v has %d bytes: %v", info, len(file), err)
		}
	}
	if again := open(t, dir).List(all); len(files) != 2 || packets != 30 || !slices.Equal(again, files) {
		t.Errorf("%d packets are in %v, and after a restart in %v", packets, files, again)
	}
	if _, err := s.Read("bob", files[0].ID); err == nil {
		t.Error("the file is bob's too")
	}
}

func TestSizeAndAgeAreBounded(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	if got := []bool{record(s, "ann", 200), record(s, "bob", 5), record(s, "cy", 200), record(s, "dee", 1)}; !slices.Equal(got, []bool{true, false, true, true}) {
		t.Errorf("they were stopped: %v", got)
	}
	if s.byUser["ann"] > 60_000 || s.total > 100_000 {
		t.Errorf("they use %v", s.byUser)
	}
	if err := expire(s, time.Now().Add(-time.Minute)); err != nil || len(s.List(all)) == 0 {
		t.Fatalf("new files have expired: %v", err)
	}
	err := expire(s, time.Now().Add(2*time.Hour))
	if left, _ := os.ReadDir(dir); err != nil || len(left) > 0 || s.total != 0 || record(s, "dee", 1) {
		t.Errorf("%v and %d bytes are left: %v", left, s.total, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// roll gives a tape that has written a packet to its file.
func roll(t *testing.T, s *Store, user string) *Tape {
	tape := s.Begin(user, "kind", "world")
	tape.Write(packet)
	testkit.Eventually(t, "the packet is written", func() bool {
		return len(s.List(func(i *Info) bool { return i.User == user && i.Bytes > headerBytes })) == 1
	})
	return tape
}

func TestATapeWhoseFileIsDeletedGoesOnInAnother(t *testing.T) {
	s := open(t, t.TempDir())
	tape := roll(t, s, "ann")
	old := s.List(all)[0]
	_, err := s.Delete(all)
	must(t, err)
	tape.Write(packet)
	tape.Write(packet)
	tape.Close()
	s.Wait()
	files := s.List(all)
	if tape.Stopped() || len(files) != 1 || files[0].ID == old.ID || s.total != leastCharge || len(s.rolling) > 0 {
		t.Fatalf("the files are %v, and count for %d", files, s.total)
	}
	file, _ := s.Read("ann", files[0].ID)
	if parsed, err := clip.Parse(file); len(parsed) != 2 {
		t.Errorf("the new file has %d packets: %v", len(parsed), err)
	}
}

func TestRecordingGoesOnInAFolderThatWasEmptied(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	record(s, "ann", 1)
	must(t, os.RemoveAll(s.folderOf("ann")))
	if stopped := record(s, "ann", 1); stopped || len(open(t, dir).List(all)) != 1 {
		t.Errorf("the tape stopped: %v, or its file is not there after a restart", stopped)
	}
}

func TestASilentTapeClosesItsDeletedFile(t *testing.T) {
	s := open(t, t.TempDir())
	tape := roll(t, s, "ann")
	defer s.Wait()
	defer tape.Close()
	file := tape.file
	must(t, expire(s, time.Now().Add(2*time.Hour)))
	testkit.Eventually(t, "the file is closed", func() bool { _, err := file.Stat(); return errors.Is(err, os.ErrClosed) })
}

func TestAnErasureStopsItsUsersTape(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	ann, bob := roll(t, s, "ann"), roll(t, s, "bob")
	must(t, s.Erase(func(user string) bool { return user == "ann" }))
	for _, tape := range []*Tape{ann, bob} {
		tape.Write(packet)
		tape.Close()
	}
	s.Wait()
	if left, _ := os.ReadDir(dir); !ann.Stopped() || bob.Stopped() || len(left) != 1 || len(s.byUser) != 1 || s.byUser["bob"] == 0 {
		t.Errorf("%v are left, and count for %v", left, s.byUser)
	}
}

func TestOpenRemovesWhatNothingCouldList(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	for _, user := range []string{"whole", "bare", "nameless", "cut short", "with notes"} {
		record(s, user, 1)
	}
	fileOf := func(user string) string { return s.pathOf(&s.List(func(i *Info) bool { return i.User == user })[0]) }
	notes, foreign := filepath.Join(s.folderOf("with notes"), "notes.txt"), filepath.Join(dir, "other", userFile)
	must(t, errors.Join(
		os.Mkdir(s.folderOf("empty"), 0o700), os.Remove(fileOf("bare")), os.Truncate(filepath.Join(s.folderOf("nameless"), userFile), 0),
		os.Truncate(fileOf("cut short"), 0), os.Rename(fileOf("with notes"), notes), WriteSynced(foreign, nil),
	))
	listed := open(t, dir).List(all)
	var left []string
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error { left = append(left, path); return err }))
	want := []string{dir, s.folderOf("whole"), filepath.Join(s.folderOf("whole"), userFile), fileOf("whole"), filepath.Dir(notes), notes, filepath.Dir(foreign), foreign}
	slices.Sort(want)
	if slices.Sort(left); !slices.Equal(left, want) || len(listed) != 1 {
		t.Errorf("%v are listed, and the disk has %q, want %q", listed, left, want)
	}
}
