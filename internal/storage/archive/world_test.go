package archive

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/faulty"
	"github.com/gameserver/gameserver/store"
)

var (
	arena = WorldID{"arena", "main"}
	lobby = WorldID{"lobby", "main"}
	ann   = ProfileID{"arena", "ann/ö %2F"}
)

func row(key, value string) Row { return Row{Table: "t", Key: key, Value: json.RawMessage(value)} }

func saving(tick uint64, rows ...Row) *Commit {
	return &Commit{Saves: []SlotWrite{{Slot: DefaultSlot, Tick: tick, Rows: rows}}}
}

// importSlot writes as the import of a file with one slot does.
func importSlot(ctx context.Context, a *Archive, id WorldID, slot string, save *Save) error {
	return importer{archive: a}.writeWorld(ctx, &worldItem{Kind: id.Kind, Name: id.Name, Slots: []slotItem{save.item(slot)}})
}

func savedWorlds(ctx context.Context, a *Archive) (ids []WorldID) {
	for id, err := range a.AllWorlds(ctx, "") {
		ids = append(ids, testkit.Must(id, err))
	}
	return ids
}

func openBolt(t testing.TB, dir string) store.Store {
	s := testkit.Must(backend.OpenBolt(dir, slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { testkit.OK(t, s.Close()) })
	return s
}

func TestSaveAndItsPredecessorSurviveARestart(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	for tick, rows := range [][]Row{{row("a", "1"), row("b", "2")}, {row("a", "3")}, {{Table: "t", Key: "b"}}} {
		s := openBolt(t, dir)
		testkit.OK(t, testkit.Must(New(s).OpenWorld(ctx, arena)).Commit(ctx, saving(uint64(tick), rows...)))
		testkit.OK(t, s.Close())
	}
	w := testkit.Must(New(openBolt(t, dir)).OpenWorld(ctx, arena))
	testkit.Equal(t, testkit.Must(w.Load(ctx, "default")), &Save{Tick: 2, Rows: []Row{row("a", "3")}})
	testkit.Equal(t, testkit.Must(w.Load(ctx, "default.previous")), &Save{Tick: 1, Rows: []Row{row("a", "3"), row("b", "2")}})
}

func wantError(t testing.TB, err, kind error, texts ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v %q", err, kind, texts)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Fatalf("the error %q lacks %q", err, text)
		}
	}
}

// slotModel is a slot as a map; nil is an empty slot.
type slotModel struct {
	tick uint64
	rows map[[2]string]Row
}

func (m *slotModel) save() *Save {
	if m == nil {
		return nil
	}
	return &Save{Tick: m.tick, Rows: slices.SortedFunc(maps.Values(m.rows), func(a, b Row) int {
		return slices.Compare([]string{a.Table, a.Key}, []string{b.Table, b.Key})
	})}
}

func (m *slotModel) after(s SlotWrite) *slotModel {
	next := &slotModel{s.Tick, map[[2]string]Row{}}
	if !s.Replace && m != nil {
		maps.Copy(next.rows, m.rows)
	}
	for _, r := range s.Rows {
		if next.rows[[2]string{r.Table, r.Key}] = r; r.Value == nil {
			delete(next.rows, [2]string{r.Table, r.Key})
		}
	}
	return next
}

func TestSlotsFollowAModelThroughFaultsAndRestarts(t *testing.T) {
	ctx, outage := t.Context(), errors.New("outage")
	slots := rapid.SampledFrom([]string{"default", "other"})
	rows := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Row {
		return Row{
			Table:   rapid.SampledFrom([]string{"t", "t/u", "header"}).Draw(t, "table"),
			Key:     rapid.SampledFrom([]string{"", "u/k", "k"}).Draw(t, "key"),
			Owner:   rapid.SampledFrom([]string{"", "\xff"}).Draw(t, "owner"),
			Grants:  rapid.SampledFrom([][]string{nil, {"", "é"}}).Draw(t, "grants"),
			Version: rapid.IntRange(0, 1).Draw(t, "version"),
			Value:   rapid.SampledFrom([]json.RawMessage{nil, []byte("null"), []byte(`{"a": "<"}`)}).Draw(t, "value"),
		}
	}), 0, 5)
	testkit.Check(t, func(t *rapid.T) {
		faulty := faulty.New(memstore.New())
		a, model, active := New(faulty).inPieces(pieceSize{rapid.SampledFrom([]int{1, 2, 100}).Draw(t, "piece"), 1 << 20}), map[string]*slotModel{}, DefaultSlot
		w := testkit.Must(a.OpenWorld(ctx, arena))
		for tick := range uint64(20) {
			s := SlotWrite{Slot: slots.Draw(t, "slot"), Tick: tick, Rows: rows.Draw(t, "rows"), Replace: rapid.Bool().Draw(t, "replace")}
			c := &Commit{}
			if rapid.IntRange(0, 5).Draw(t, "clear") == 5 {
				c.Clear = []string{slots.Draw(t, "cleared")}
				delete(model, c.Clear[0])
			}
			if rapid.IntRange(0, 3).Draw(t, "activate") == 3 {
				active = slots.Draw(t, "activated")
				c.Activate = active
			}
			before := model[s.Slot]
			if rapid.IntRange(0, 5).Draw(t, "save") < 5 {
				c.Saves, model[s.Slot] = []SlotWrite{s}, before.after(s)
			}
			if fault := rapid.IntRange(0, 3).Draw(t, "fault"); fault < 2 {
				[]func(error){faulty.Fail, faulty.LoseReplies}[fault](outage)
				testkit.Equal(t, errors.Is(w.Commit(ctx, c), outage), true)
				testkit.Must(w.Load(ctx, slots.Draw(t, "loaded in doubt")))
				faulty.Heal()
			}
			testkit.OK(t, w.Commit(ctx, c))

			if rapid.IntRange(0, 3).Draw(t, "restart") == 3 {
				w = testkit.Must(a.OpenWorld(ctx, arena))
			}
			testkit.Equal(t, w.ActiveSlot(), active)
			testkit.Equal(t, len(testkit.Must(a.Slots(ctx, arena))), len(model))
			for _, slot := range []string{"default", "other"} {
				testkit.Equal(t, testkit.Must(a.ReadSlot(ctx, arena, slot)), model[slot].save())
			}
			previous := testkit.Must(a.ReadSlot(ctx, arena, active+Previous))
			testkit.Equal(t, previous != nil, model[active] != nil)
			if c.Saves != nil && s.Slot == active && before != nil {
				testkit.Equal(t, previous, before.save())
			}
		}
	})
}

func manyRows(n, step int, value string) (rows []Row) {
	for i := 0; i < n; i += step {
		rows = append(rows, row(strconv.Itoa(i), value))
	}
	return rows
}

func TestWritesFollowTheChange(t *testing.T) {
	ctx, faulty := t.Context(), faulty.New(memstore.New())
	a := New(faulty)
	w := testkit.Must(a.OpenWorld(ctx, arena))
	testkit.OK(t, w.Commit(ctx, saving(1, manyRows(1000, 1, "0")...)))
	written := func(c *Commit) int {
		_, before := faulty.Written()
		testkit.OK(t, w.Commit(ctx, c))
		_, after := faulty.Written()
		return after - before
	}
	const headerRecord, manifestRecords = 1, 2
	testkit.Equal(t, written(saving(2, manyRows(1000, 100, "1")...)), 10+headerRecord)
	testkit.Equal(t, written(saving(3, row("1", "2"))), 1+10+2*headerRecord)
	w = testkit.Must(a.OpenWorld(ctx, arena))
	testkit.Equal(t, written(saving(4)), 1+2*headerRecord+manifestRecords)
}

func BenchmarkCommitOnePercentOf100000Rows(b *testing.B) {
	w := testkit.Must(New(openBolt(b, b.TempDir())).OpenWorld(b.Context(), arena))
	testkit.OK(b, w.Commit(b.Context(), saving(0, manyRows(100_000, 1, `{"x":0,"y":0}`)...)))
	changed := manyRows(100_000, 100, `{"x":1,"y":1}`)
	for b.Loop() {
		testkit.OK(b, w.Commit(b.Context(), saving(1, changed...)))
	}
}

func TestOpeningFencesOffTheLastOwnerAndSavesNothing(t *testing.T) {
	ctx, a := t.Context(), New(memstore.New())
	old, w := testkit.Must(a.OpenWorld(ctx, arena)), testkit.Must(a.OpenWorld(ctx, arena))
	wantError(t, old.Commit(ctx, saving(1)), ErrFenced, "arena/main")
	testkit.OK(t, old.Close(ctx))
	testkit.OK(t, w.Commit(ctx, &Commit{Postings: []Posting{{"hooks", ProfileID{}, Message{"1", []byte("{}")}}}, Expires: time.Unix(1, 0)}))
	testkit.Equal(t, testkit.Must(a.Exists(ctx, arena)), false)
	testkit.Equal(t, savedWorlds(ctx, a), nil)
	testkit.OK(t, w.Close(ctx))
	testkit.OK(t, a.store.Commit(ctx, &store.Batch{Guards: []store.Guard{{Fence: w.guard.Fence}}}))
}

func TestInvalidCommitsAreRefusedAndTheWorldGoesOn(t *testing.T) {
	ctx, a := t.Context(), New(memstore.New())
	w := testkit.Must(a.OpenWorld(ctx, arena))
	testkit.OK(t, w.Commit(ctx, saving(1, row("a", "1"))))
	for _, c := range []*Commit{
		saving(2, row("b", "{")),
		saving(2, row("a", "2"), row(strings.Repeat("k", store.MaxName), "1")),
		{Saves: []SlotWrite{{Slot: "default.previous"}}},
		{Saves: []SlotWrite{{Slot: "x"}, {Slot: "x"}}},
		{Saves: []SlotWrite{{Slot: "x", Header: []byte("{")}}},
		{Clear: []string{""}},
		{Activate: "a b"},
		{Postings: []Posting{{To: ann}}},
	} {
		wantError(t, w.Commit(ctx, c), ErrRefused)
	}
	testkit.OK(t, w.Commit(ctx, saving(3, row("c", "3"))))
	testkit.Equal(t, testkit.Must(w.Load(ctx, DefaultSlot)), &Save{Tick: 3, Rows: []Row{row("a", "1"), row("c", "3")}})
}

func TestAHungCommitEndsWithItsContextAndIsSettledByTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		faulty := faulty.New(memstore.New())
		a := New(faulty)
		w, other := testkit.Must(a.OpenWorld(t.Context(), arena)), testkit.Must(a.OpenWorld(t.Context(), lobby))
		faulty.HangOn("arena/main")
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		testkit.OK(t, other.Commit(ctx, saving(1)))
		wantError(t, w.Commit(ctx, saving(1, row("a", "1"))), context.DeadlineExceeded, "arena/main")
		time.AfterFunc(time.Hour, faulty.Heal)
		testkit.OK(t, w.Commit(t.Context(), saving(2, row("b", "2"))))
		testkit.Equal(t, len(testkit.Must(w.Load(t.Context(), DefaultSlot)).Rows), 2)
	})
}
