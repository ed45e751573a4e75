package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/store"
)

var (
	tiny     = pieceSize{Records: 3, Bytes: 1 << 20}
	errCrash = errors.New("crash")
)

// watched lets a test act before each request, and notes the largest.
type watched struct {
	store.Store
	beforeWrite           func() error
	beforeRead            func(space string)
	mostWritten, mostRead int
	// These are in bytes.
	largestWrite, largestRead int
}

func (s *watched) Commit(ctx context.Context, b *store.Batch) error {
	if s.beforeWrite != nil {
		if err := s.beforeWrite(); err != nil {
			return err
		}
	}
	var size pieceSize
	for _, w := range b.Writes {
		for key, value := range w.Values {
			size.count(key, value)
		}
	}
	s.mostWritten, s.largestWrite = max(s.mostWritten, size.Records), max(s.largestWrite, size.Bytes)
	return s.Store.Commit(ctx, b)
}

func (s *watched) Read(ctx context.Context, space string, r store.Range) ([]store.Entry, error) {
	if s.beforeRead != nil {
		s.beforeRead(space)
	}
	entries, err := s.Store.Read(ctx, space, r)
	var size pieceSize
	for _, entry := range entries {
		size.count(entry.Key, entry.Value)
	}
	s.mostRead, s.largestRead = max(s.mostRead, size.Records), max(s.largestRead, size.Bytes)
	return entries, err
}

// visible is all that a reader can learn of the saves.
func visible(t *testing.T, s store.Store) string {
	a, text := New(s).inPieces(tiny), ""
	for _, id := range savedWorlds(t.Context(), a) {
		for _, slot := range testkit.Must(a.Copies(t.Context(), id)) {
			save, err := a.ReadSlot(t.Context(), id, slot)
			text += fmt.Sprintln(id, slot, save, err)
		}
	}
	return text + exported(t, a, ExportOptions{Skip: func(error) {}})
}

func staged(t *testing.T, s store.Store) []string {
	return append([]string(nil), testkit.Must(s.Spaces(t.Context(), store.Prefix(stagedSpaces)))...)
}

func bigWrites(t *testing.T) map[string]func(*Archive) error {
	ctx := t.Context()
	commit := func(c *Commit) func(*Archive) error {
		return func(a *Archive) error { return testkit.Must(a.OpenWorld(ctx, arena)).Commit(ctx, c) }
	}
	changes := append(manyRows(30, 2, "7"), Row{Table: "t", Key: "1"})
	return map[string]func(*Archive) error{
		"first save": func(a *Archive) error {
			return testkit.Must(a.OpenWorld(ctx, lobby)).Commit(ctx, saving(1, changes...))
		},
		"change":      commit(&Commit{Saves: saving(3, changes...).Saves, Ledger: []Row{row("k", "1")}}),
		"replacement": commit(&Commit{Saves: []SlotWrite{{Slot: DefaultSlot, Replace: true, More: slices.Values(changes)}}}),
		"copy":        commit(&Commit{Saves: []SlotWrite{{Slot: "copy", From: DefaultSlot}}}),
		"switch":      commit(&Commit{Activate: "other", Saves: []SlotWrite{{Slot: "other", Rows: changes}, {Slot: DefaultSlot, Replace: true}}}),
		"import": func(a *Archive) error {
			return importSlot(ctx, a, arena, DefaultSlot, &Save{Rows: manyRows(40, 3, "8")})
		},
		"first import": func(a *Archive) error {
			return importSlot(ctx, a, lobby, DefaultSlot, &Save{Rows: manyRows(12, 1, "8")})
		},
		"recovery": func(a *Archive) error {
			return testkit.Must(a.OpenWorld(ctx, arena)).Recover(ctx, DefaultSlot+Previous)
		},
		"edit": func(a *Archive) error {
			return testkit.Must(a.OpenWorld(ctx, arena)).EditRows(ctx, DefaultSlot, func(s *Save) (bool, error) {
				s.Rows = s.Rows[:2]
				return true, nil
			})
		},
		"move": func(a *Archive) error { return mover{a}.moveWorld(ctx, arena, lobby) },
	}
}

func twoBigSaves(t *testing.T) store.Store {
	s := memstore.New()
	w := testkit.Must(New(s).OpenWorld(t.Context(), arena))
	testkit.OK(t, w.Commit(t.Context(), saving(1, manyRows(20, 1, "1")...)))
	testkit.OK(t, w.Commit(t.Context(), saving(2, manyRows(24, 2, "2")...)))
	return s
}

func TestACrashAtAnyWriteLeavesTheOldSaveOrTheNew(t *testing.T) {
	for name, write := range bigWrites(t) {
		t.Run(name, func(t *testing.T) {
			whole := twoBigSaves(t)
			before := visible(t, whole)
			testkit.OK(t, write(New(whole)))
			after, published := visible(t, whole), false
			for crashAt, crashed := 0, true; crashed; crashAt++ {
				s, writes := &watched{Store: twoBigSaves(t)}, 0
				s.beforeWrite = func() error {
					if writes++; writes > crashAt {
						return errCrash
					}
					return nil
				}
				err := write(New(s).inPieces(tiny))
				crashed = writes > crashAt
				left := visible(t, s.Store)
				if published = published || left != before || err == nil; published {
					testkit.Equal(t, left, after)
				}
				if !crashed && (crashAt < 5 || s.mostWritten > 6*tiny.Records || s.mostRead > tiny.Records || staged(t, s) != nil) {
					t.Errorf("%d writes of up to %d records, and reads of up to %d, left %v", crashAt, s.mostWritten, s.mostRead, staged(t, s))
				}

				a := New(s.Store).inPieces(tiny)
				testkit.Must(a.Sweep(t.Context(), time.Now().Add(abandonedAfter+time.Minute), sweeper(a, time.Hour)))
				testkit.Equal(t, staged(t, s), nil)
				testkit.Equal(t, visible(t, s.Store), left)
			}
			testkit.Equal(t, published, true)
		})
	}
}

func TestASweepLeavesAWriteThatMayBeUnderWay(t *testing.T) {
	s := &watched{Store: twoBigSaves(t)}
	other := New(s.Store)
	s.beforeWrite = func() error {
		_, err := other.Sweep(t.Context(), time.Now(), sweeper(other, time.Hour))
		return err
	}
	testkit.OK(t, bigWrites(t)["import"](New(s).inPieces(tiny)))
}

func TestAnotherOwnerFencesOffABigWrite(t *testing.T) {
	s, writes := &watched{Store: twoBigSaves(t)}, 0
	before := visible(t, s.Store)
	var heir *World
	s.beforeWrite = func() error {
		if writes++; writes == 3 {
			heir = testkit.Must(New(s.Store).OpenWorld(t.Context(), arena))
		}
		return nil
	}
	wantError(t, bigWrites(t)["change"](New(s).inPieces(tiny)), ErrFenced)
	testkit.Equal(t, len(staged(t, s)), 1)
	testkit.OK(t, heir.Commit(t.Context(), &Commit{}))
	testkit.Equal(t, staged(t, s), nil)
	testkit.Equal(t, visible(t, s.Store), before)
}

func TestAReaderSeesOneSaveHoweverOftenTheWorldSaves(t *testing.T) {
	ctx, s := t.Context(), &watched{Store: memstore.New()}
	w, tick := testkit.Must(New(s.Store).inPieces(tiny).OpenWorld(ctx, arena)), uint64(0)
	testkit.OK(t, w.Commit(ctx, saving(tick, manyRows(10, 1, "0")...)))
	s.beforeRead = func(string) {
		tick++
		testkit.OK(t, w.Commit(ctx, saving(tick, manyRows(10, 1, fmt.Sprint(tick))...)))
	}
	a := New(s).inPieces(tiny)
	var file bytes.Buffer
	testkit.OK(t, a.ExportSlot(ctx, &file, arena, DefaultSlot, true))
	parsed, _, err := ParseSlot(&file)
	testkit.OK(t, err)
	for _, save := range []*Save{parsed, testkit.Must(a.ReadSlot(ctx, arena, DefaultSlot))} {
		testkit.Equal(t, save.Rows, manyRows(10, 1, fmt.Sprint(save.Tick)))
	}
}

func TestAStartDoesNotReadThePreviousCopy(t *testing.T) {
	s := &watched{Store: twoBigSaves(t)}
	s.beforeRead = func(space string) { testkit.Equal(t, strings.HasSuffix(space, Previous), false) }
	testkit.Equal(t, len(testkit.Must(testkit.Must(New(s).OpenWorld(t.Context(), arena)).Load(t.Context(), DefaultSlot)).Rows), 22)
}

func TestABigSlotIsExportedAsASmallOneIsAndImportedWhole(t *testing.T) {
	ctx, s := t.Context(), memstore.New()
	testkit.OK(t, testkit.Must(New(s).OpenWorld(ctx, arena)).Commit(ctx, &Commit{Saves: []SlotWrite{
		{Slot: "a"}, {Slot: DefaultSlot, Header: []byte(`{"rows":[]}`), Rows: manyRows(2*maxLooseRows+1, 1, `{"rows":[]}`)}, {Slot: "z", Rows: manyRows(2, 1, "1")},
	}}))
	file := exported(t, New(s).inPieces(pieceSize{500, 1 << 20}), ExportOptions{})
	testkit.Equal(t, file == exported(t, New(s), ExportOptions{}), true)
	testkit.Equal(t, file == exported(t, imported(t, memstore.New(), file), ExportOptions{}), true)

	again := strings.Replace(file, `"key": "999"`, `"key": "0"`, 1)
	above, _, _ := strings.Cut(file, `"key": "999"`)
	line := strings.Count(above, "\n") - 1
	wantError(t, CheckFile(strings.NewReader(again)), ErrBadFile, `row "0" of table "t" appears twice`, fmt.Sprintf("line %d:", line))
}

func TestNoRequestHasMoreThanAFewPiecesOfBytes(t *testing.T) {
	ctx, piece := t.Context(), pieceSize{Records: 4096, Bytes: 40_000}
	for name, smallRowsTable := range map[string]string{"in an earlier table": "a", "in the same table": "t"} {
		t.Run(name, func(t *testing.T) {
			s, rows := &watched{Store: memstore.New()}, manyRows(500, 1, strings.Repeat("1", 1000))
			for i := range 1100 {
				rows = append(rows, Row{Table: smallRowsTable, Key: fmt.Sprint("!", i), Value: []byte("1")})
			}
			w := testkit.Must(New(s).inPieces(piece).OpenWorld(ctx, arena))
			testkit.OK(t, w.Commit(ctx, saving(1, rows...)))
			testkit.Equal(t, len(testkit.Must(w.Load(ctx, DefaultSlot)).Rows), len(rows))
			testkit.OK(t, s.Store.Commit(ctx, &store.Batch{Writes: []store.Write{{Space: arena.slot(DefaultSlot).space, Values: records{headerKey: nil}}}}))
			testkit.OK(t, w.Commit(ctx, &Commit{Clear: []string{DefaultSlot}}))
			testkit.Equal(t, len(testkit.Must(s.Store.Read(ctx, testkit.Must(s.Spaces(ctx, store.Prefix(damagedSpaces)))[0], store.Range{}))), len(rows))
			if s.largestWrite > 3*piece.Bytes || smallRowsTable != "t" && s.largestRead > 2*piece.Bytes {
				t.Errorf("a write had %d bytes, and a read %d", s.largestWrite, s.largestRead)
			}
		})
	}
}

func TestAnUrgentSaveLeavesThePreviousCopyToTheNext(t *testing.T) {
	ctx, s := t.Context(), &watched{Store: twoBigSaves(t)}
	w, urgent := testkit.Must(New(s).inPieces(tiny).OpenWorld(ctx, arena)), saving(3, row("0", "3"))
	urgent.Urgent = true
	testkit.OK(t, w.Commit(ctx, urgent))
	testkit.Equal(t, w.seq, 1)
	testkit.Equal(t, testkit.Must(w.Load(ctx, DefaultSlot+Previous)).Tick, 1)
	saved := testkit.Must(New(s).ReadSlot(ctx, arena, DefaultSlot))
	testkit.OK(t, w.Commit(ctx, saving(4)))
	testkit.Equal(t, testkit.Must(w.Load(ctx, DefaultSlot+Previous)), saved)
}

func TestAnExportedSlotKeepsTheSpacesInItsText(t *testing.T) {
	a, rows := New(memstore.New()), []Row{row(`a "b \`, `{"c d":"\\"}`), row("e f", `"\" g"`)}
	testkit.OK(t, testkit.Must(a.OpenWorld(t.Context(), arena)).Commit(t.Context(), saving(1, rows...)))
	file := testkit.Must(slotFile(t, a, DefaultSlot))
	testkit.Equal(t, strings.Count(file.String(), " "), 5)
	save, _, err := ParseSlot(file)
	testkit.OK(t, err)
	testkit.Equal(t, save.Rows, rows)
}
