package archive

import (
	"encoding/json"
	"log/slog"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gameserver/gameserver/internal/store"
)

var arena = WorldID{"arena", "main"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

func row(key, value string) Row { return Row{Table: "t", Key: key, Value: json.RawMessage(value)} }

func saving(tick uint64, rows ...Row) *Commit {
	return &Commit{Saves: []SlotWrite{{Slot: DefaultSlot, Tick: tick, Rows: rows}}}
}

func openBolt(t testing.TB, dir string) store.Store {
	s := must(store.OpenBolt(dir, slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { ok(t, s.Close()) })
	return s
}

func TestSaveAndItsPredecessorSurviveARestart(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	for tick, rows := range [][]Row{{row("a", "1"), row("b", "2")}, {row("a", "3")}, {{Table: "t", Key: "b"}}} {
		s := openBolt(t, dir)
		ok(t, must(New(s).OpenWorld(ctx, arena)).Commit(ctx, saving(uint64(tick), rows...)))
		ok(t, s.Close())
	}
	w := must(New(openBolt(t, dir)).OpenWorld(ctx, arena))
	equal(t, must(w.Load(ctx, "default")), &Save{Tick: 2, Rows: []Row{row("a", "3")}})
	equal(t, must(w.Load(ctx, "default.previous")), &Save{Tick: 1, Rows: []Row{row("a", "3"), row("b", "2")}})
}
