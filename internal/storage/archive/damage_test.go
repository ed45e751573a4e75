package archive

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/store"
)

func tamper(t testing.TB, a *Archive, p place, changes records) {
	t.Helper()
	testkit.OK(t, a.store.Commit(t.Context(), &store.Batch{Writes: []store.Write{{Space: p.space, Values: changes}}}))
}

func twoSaves(t testing.TB) *Archive {
	a := New(memstore.New())
	w := testkit.Must(a.OpenWorld(t.Context(), arena))
	testkit.OK(t, w.Commit(t.Context(), saving(1, row("a", "1"), row("b", "1"))))
	second := saving(2, row("a", "2"))
	second.Ledger = []Row{row("k1", "1"), row("k2", "2")}
	testkit.OK(t, w.Commit(t.Context(), second))
	return a
}

func newer(key string, record []byte) []byte {
	record = bytes.Clone(record)
	record[sumSize]++
	binary.BigEndian.PutUint64(record, checksum(key, record[sumSize:]))
	return record
}

func TestDamagedSlotIsReportedKeptAndRecovered(t *testing.T) {
	slot := arena.slot(DefaultSlot)
	sound := testkit.Must(twoSaves(t).readRecords(t.Context(), slot))
	for cause, damage := range map[string]records{
		`"t/a" fails its checksum`:       {"t/a": sound["t/a"][:len(sound["t/a"])-1]},
		`"t/b" fails its checksum`:       {"t/b": sound["t/a"]},
		`"t/a" is truncated`:             {"t/a": {}},
		`"header" fails its checksum`:    {headerKey: append(bytes.Clone(sound[headerKey]), 0)},
		"newer format (3":                {"t/a": newer("t/a", sound["t/a"])},
		"holds 1 rows, but 2 were saved": {"t/b": nil},
		"not those that were saved":      testkit.Must(encodeRows([]Row{row("a", "1")})),
		"header is missing":              {headerKey: nil},
		"all its records are missing":    {headerKey: nil, "t/a": nil, "t/b": nil},
	} {
		t.Run(cause, func(t *testing.T) {
			ctx, a := t.Context(), twoSaves(t).inPieces(pieceSize{1 + len(cause)%2*100, 1 << 20})
			w := testkit.Must(a.OpenWorld(ctx, arena))
			testkit.Must(w.Load(ctx, DefaultSlot))
			tamper(t, a, slot, damage)
			damaged := testkit.Must(a.readRecords(ctx, slot))

			_, err := w.Load(ctx, DefaultSlot)
			wantError(t, err, nil, "arena/main", `slot "default"`, cause)
			testkit.Equal(t, isDamaged(err), true)
			wantError(t, w.Commit(ctx, saving(3)), ErrRefused, cause)
			wantError(t, w.Commit(ctx, &Commit{Saves: []SlotWrite{{Slot: DefaultSlot, Replace: true}}}), ErrRefused, cause)
			wantError(t, w.Recover(ctx, "nothing"), ErrNotFound)
			testkit.Equal(t, testkit.Must(a.readRecords(ctx, slot)), damaged)

			testkit.OK(t, w.Recover(ctx, DefaultSlot+Previous))
			testkit.OK(t, w.Commit(ctx, saving(3, row("c", "3"))))
			testkit.Equal(t, testkit.Must(w.Load(ctx, DefaultSlot)).Rows, []Row{row("a", "1"), row("b", "1"), row("c", "3")})
			testkit.Equal(t, setAsideRecords(t, a), damaged)
		})
	}
}

func setAsideRecords(t testing.TB, a *Archive) records {
	all := records{}
	for _, space := range testkit.Must(a.store.Spaces(t.Context(), store.Prefix(damagedSpaces))) {
		all = testkit.Must(a.readRecords(t.Context(), place{space: space}))
	}
	return all
}

func TestAnyOneRecordOfAWorldCanBeLost(t *testing.T) {
	ctx, sound := t.Context(), twoSaves(t)
	for _, space := range testkit.Must(sound.store.Spaces(ctx, store.Range{})) {
		for key := range testkit.Must(sound.readRecords(ctx, place{space: space})) {
			for _, damage := range [][]byte{nil, []byte("not a record at all")} {
				a := twoSaves(t)
				tamper(t, a, place{space: space}, records{key: damage})
				w, found, from := testkit.Must(a.OpenWorld(ctx, arena)), testkit.Must(a.Diagnose(ctx, arena)), DefaultSlot
				if found.Slot != nil {
					from += Previous
				}
				testkit.OK(t, w.Recover(ctx, from))
				testkit.OK(t, w.Commit(ctx, saving(3)))
				testkit.Equal(t, len(testkit.Must(w.Load(ctx, DefaultSlot)).Rows), 2)
				testkit.Equal(t, len(testkit.Must(w.Load(ctx, DefaultSlot+Previous)).Rows), 2)
				keys := 2
				if space == arena.ledger().space && key != headerKey {
					keys--
				}
				testkit.Equal(t, len(testkit.Must(w.Ledger(ctx))), keys)
			}
		}
	}
}

func TestClearingADamagedSlotKeepsItsRecords(t *testing.T) {
	ctx, a := t.Context(), twoSaves(t)
	tamper(t, a, arena.slot(DefaultSlot), records{headerKey: nil})
	testkit.Equal(t, testkit.Must(a.Slots(ctx, arena)), []SlotInfo{{Slot: DefaultSlot, Active: true, Damage: "its header is missing"}})
	testkit.OK(t, testkit.Must(a.OpenWorld(ctx, arena)).Commit(ctx, &Commit{Clear: []string{DefaultSlot}}))
	testkit.Equal(t, len(setAsideRecords(t, a)), 2)
}

func TestLostManifestIsNotANewWorld(t *testing.T) {
	ctx, a := t.Context(), twoSaves(t)
	file := testkit.Must(slotFile(t, a, DefaultSlot))
	tamper(t, a, arena.place(), records{manifestKey: nil, manifestCopyKey: nil})
	_, err := a.OpenWorld(ctx, arena)
	wantError(t, err, nil, "arena/main", "manifest is missing")

	copied, _, err := ParseSlot(file)
	testkit.OK(t, err)
	testkit.OK(t, importSlot(ctx, a, arena, "copy", copied))
	testkit.Equal(t, len(testkit.Must(a.Slots(ctx, arena))), 2)
}

func FuzzRecord(f *testing.F) {
	for key, record := range testkit.Must(freshRowSet([]Row{{Table: "t", Key: "k", Owner: "ann", Grants: []string{"bob"}, Version: 2, Value: []byte("{}")}}, header{})) {
		f.Add(key, record[sumSize+1:])
	}
	f.Fuzz(func(t *testing.T, key string, payload []byte) {
		_, _ = parseRowSet(records{key: payload, headerKey: seal(headerKey, payload)})
		record := seal(key, payload)
		if row, err := decodeRow(key, record); err == nil {
			if again, err := encodeRows([]Row{row}); err == nil {
				testkit.Equal(t, testkit.Must(decodeRow(rowKey(row), again[rowKey(row)])), row)
			}
		}
		record[len(payload)*7%len(record)] ^= 1
		if _, err := unseal(key, record); err == nil {
			t.Fatal("a flipped bit went unnoticed")
		}
	})
}
