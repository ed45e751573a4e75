package backend

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/bbolt"
	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/store"
)

// filledFolder returns a data folder, with a last good copy, and its file's bytes.
func filledFolder(t *testing.T) (dir string, file []byte) {
	dir = t.TempDir()
	s := open(t, Config{Dir: dir})
	rows := map[string][]byte{}
	for i := range 1000 {
		rows[strconv.Itoa(i)] = []byte("value " + strconv.Itoa(i) + ";")
	}
	testkit.OK(t, s.Commit(t.Context(), &store.Batch{Writes: []store.Write{{Space: "s", Values: rows}}}))
	testkit.OK(t, s.Close())
	testkit.OK(t, open(t, Config{Dir: dir}).Close())
	return dir, testkit.Must(os.ReadFile(filepath.Join(dir, DataFile)))
}

func TestSecondServerOnAFolderFails(t *testing.T) {
	dir := t.TempDir()
	open(t, Config{Dir: dir})
	_, err := OpenBolt(dir, slog.Default())
	testkit.ErrorSays(t, err, dir+" is in use by another gameserver process")
}

func TestAReadersLockIsWaitedForBriefly(t *testing.T) {
	dir, _ := filledFolder(t)
	synctest.Test(t, func(t *testing.T) {
		reader := testkit.Must(openReadOnly(filepath.Join(dir, DataFile)))
		_, err := OpenBolt(dir, slog.Default())
		testkit.ErrorSays(t, err, dir+" is in use by another gameserver process")

		time.AfterFunc(time.Second, func() { _ = reader.Close() })
		s, err := OpenBolt(dir, slog.Default())
		testkit.OK(t, err)
		testkit.OK(t, s.Close())
	})
}

func TestDamagedFileIsRefusedAndLeftAlone(t *testing.T) {
	page := os.Getpagesize()
	flip := func(at int) func([]byte) []byte { return func(b []byte) []byte { b[at] ^= 1; return b } }
	for name, damage := range map[string]func([]byte) []byte{
		"empty":             func(b []byte) []byte { return b[:0] },
		"cut in the header": func(b []byte) []byte { return b[:100] },
		"cut in the data":   func(b []byte) []byte { return b[:5*page] },
		"text":              func([]byte) []byte { return bytes.Repeat([]byte("not a database\n"), 5000) },
		"first meta page":   flip(40),
		"second meta page":  flip(page + 40),
		"zeroed pages":      func(b []byte) []byte { clear(b[2*page:]); return b },
		"a zeroed leaf": func(b []byte) []byte {
			start := bytes.Index(b, []byte("value 500;")) / page * page
			clear(b[start : start+page])
			return b
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, file := filledFolder(t)
			path, damaged := filepath.Join(dir, DataFile), damage(file)
			testkit.OK(t, os.WriteFile(path, damaged, 0o600))
			_, err := OpenBolt(dir, slog.Default())
			if testkit.ErrorSays(t, err, LastGoodFile); !errors.Is(err, store.ErrCorrupt) {
				t.Fatalf("got %v, want ErrCorrupt", err)
			}
			equal(t, bytes.Equal(testkit.Must(os.ReadFile(path)), damaged), true)

			testkit.OK(t, os.Rename(filepath.Join(dir, LastGoodFile), path))
			equal(t, get(t, open(t, Config{Dir: dir}), "s", "500"), "value 500;")
		})
	}
}

func TestNoFlippedBitInAPageHeaderEscapesTheCheck(t *testing.T) {
	dir, file := filledFolder(t)
	path, refused := filepath.Join(dir, DataFile), 0
	testkit.Check(t, func(rt *rapid.T) {
		damaged := bytes.Clone(file)
		page := rapid.IntRange(0, bytes.LastIndex(file, []byte("value"))/os.Getpagesize()+3).Draw(rt, "page")
		damaged[(page*os.Getpagesize()+rapid.IntRange(0, 63).Draw(rt, "byte"))%len(file)] ^= 1 << rapid.IntRange(0, 7).Draw(rt, "bit")
		testkit.OK(rt, os.WriteFile(path, damaged, 0o600))
		s, err := OpenBolt(dir, slog.New(slog.DiscardHandler))
		if errors.Is(err, store.ErrCorrupt) {
			refused++
			return
		}
		testkit.OK(rt, err)
		defer s.Close()
		testkit.Must(s.Read(t.Context(), "s", store.Range{}))
		testkit.OK(rt, s.Commit(t.Context(), &store.Batch{Writes: put("s", "500", "new")}))
	})
	equal(t, refused > 0, true)
}

func TestDamagedNameDoesNotEmptyASpace(t *testing.T) {
	dir := t.TempDir()
	s, path := open(t, Config{Dir: dir}), filepath.Join(dir, DataFile)
	testkit.OK(t, s.Commit(t.Context(), &store.Batch{Writes: put("profile/ann", "k", "v")}))
	testkit.OK(t, s.Close())
	testkit.OK(t, os.WriteFile(path, bytes.ReplaceAll(testkit.Must(os.ReadFile(path)), []byte("/ann"), []byte("/anm")), 0o600))
	_, err := OpenBolt(dir, slog.Default())
	testkit.ErrorSays(t, err, `"profile/anm" fails its checksum`)
}

func TestMissingFileBesideItsCopyIsNotTakenForEmpty(t *testing.T) {
	dir, _ := filledFolder(t)
	testkit.OK(t, os.Remove(filepath.Join(dir, DataFile)))
	_, err := OpenBolt(dir, slog.Default())
	testkit.ErrorSays(t, err, "it is missing")
}

func TestDamagedValueDoesNotReachTheLastGoodCopy(t *testing.T) {
	dir, file := filledFolder(t)
	testkit.OK(t, os.WriteFile(filepath.Join(dir, DataFile), bytes.ReplaceAll(file, []byte("value 500;"), []byte("VALUE 500;")), 0o600))
	equal(t, get(t, open(t, Config{Dir: dir}), "s", "501"), "value 501;")
	equal(t, bytes.Contains(testkit.Must(os.ReadFile(filepath.Join(dir, LastGoodFile))), []byte("VALUE")), false)
}

func TestWaitingCommitsShareATransaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, Config{Dir: t.TempDir()}).(*Bolt)
		lastTx := func() (id int) {
			testkit.OK(t, s.db.View(func(tx *bbolt.Tx) error { id = tx.ID(); return nil }))
			return id
		}
		before, slow, results := lastTx(), make(blocker), make(chan error)
		go func() { results <- s.update(t.Context(), slow) }()
		synctest.Wait()
		for i := range 100 {
			batch := &store.Batch{Writes: put("s", strconv.Itoa(i), "v")}
			if i%10 == 0 {
				batch.Guards = []store.Guard{{Fence: "fence", Token: "stale"}}
			}
			go func() { results <- s.Commit(t.Context(), batch) }()
		}
		synctest.Wait()
		close(slow)
		for range 101 {
			if err := <-results; !errors.Is(err, store.ErrFenced) {
				testkit.OK(t, err)
			}
		}
		equal(t, lastTx()-before, 2)
		equal(t, len(testkit.Must(s.Read(t.Context(), "s", store.Range{}))), 90)
	})
}

// blocker is a change that holds up the writer until it is closed.
type blocker chan struct{}

func (blocker) Check() error           { return nil }
func (b blocker) Apply(store.Tx) error { <-b; return nil }
