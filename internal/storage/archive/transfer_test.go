package archive

import (
	"bytes"
	"compress/gzip"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/store"
)

// The files in testdata were written by format 1 and must never be regenerated.
func format1Export() string { return string(testkit.Must(os.ReadFile("testdata/format1.json"))) }

// reexported is that file as this format writes it.
func reexported() string {
	return strings.Replace(format1Export(), `"format": 1`, "\"format\": 2,\n  \"backup\": true", 1)
}

func exported(t testing.TB, a *Archive, o ExportOptions) string {
	t.Helper()
	var file strings.Builder
	_, err := a.Export(t.Context(), &file, o)
	testkit.OK(t, err)
	return file.String()
}

func importText(t testing.TB, a *Archive, file string, overwrite bool) error {
	_, err := a.Import(t.Context(), strings.NewReader(file), ImportOptions{Overwrite: overwrite})
	return err
}

func imported(t testing.TB, s store.Store, file string) *Archive {
	t.Helper()
	testkit.OK(t, importText(t, New(s), file, false))
	return New(s)
}

func TestFormat1StoreStillOpens(t *testing.T) {
	dir := t.TempDir()
	packed := testkit.Must(gzip.NewReader(bytes.NewReader(testkit.Must(os.ReadFile("testdata/format1.db.gz")))))
	testkit.OK(t, os.WriteFile(filepath.Join(dir, backend.DataFile), testkit.Must(io.ReadAll(packed)), 0o600))
	ctx, a := t.Context(), New(openBolt(t, dir))
	testkit.Equal(t, exported(t, a, ExportOptions{}), reexported())
	testkit.Equal(t, testkit.Must(a.ReadSlot(ctx, arena, DefaultSlot+Previous)).Tick, 20)
	wantHeld(t, a.DeleteProfile(ctx, ann), arena)
	testkit.Equal(t, testkit.Must(a.Sweep(ctx, time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC), sweeper(a, time.Hour))), []WorldID{lobby})
	testkit.OK(t, testkit.Must(a.OpenWorld(ctx, arena)).Commit(ctx, saving(41, row("new", "1"))))
	testkit.Equal(t, len(testkit.Must(a.ReadSlot(ctx, arena, DefaultSlot)).Rows), 3)
}

func TestStoreMovesFromBoltToRedisAndBack(t *testing.T) {
	redis := testkit.Must(backend.OpenRedis(t.Context(), backend.Config{Redis: redistest.Start(t).URL()}, slog.Default()))
	defer redis.Close()
	file := format1Export()
	for _, s := range []store.Store{openBolt(t, t.TempDir()), redis, openBolt(t, t.TempDir())} {
		file = exported(t, imported(t, s, file), ExportOptions{})
		testkit.Equal(t, file, reexported())
	}
}

func TestLongCollectionsAreExportedInPages(t *testing.T) {
	a := New(memstore.New())
	for i := range collectionPage + 1 {
		testkit.OK(t, a.Collection("audit").Put(t.Context(), strconv.Itoa(i), i))
	}
	moved := imported(t, memstore.New(), exported(t, a, ExportOptions{}))
	testkit.Equal(t, len(testkit.Must(moved.Collection("audit").List(t.Context(), Page{}))), collectionPage+1)
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	clean := format1Export()
	for _, file := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n") + "\r\n\r\n",
		testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
	} {
		testkit.Equal(t, exported(t, imported(t, memstore.New(), file), ExportOptions{}), reexported())
	}
}

func TestBadFileImportsNothing(t *testing.T) {
	after := func(bad string) string {
		return `{"format":1,"items":[{"profile":{"group":"g","user":"u","rows":[]}},` + bad + `]}`
	}
	rows := func(list string) string { return after(`{"profile":{"group":"g","user":"v","rows":[` + list + `]}}`) }
	for _, c := range [][2]string{
		{"", "empty or cut short"},
		{format1Export()[:900], "empty or cut short"},
		{format1Export() + "{}", "text follows"},
		{"[]", `where "{" belongs`},
		{`{"items":[]}`, `needs both`},
		{`{"format":3,"items":[{"future":1}]}`, "newer format"},
		{after(`{}`), "item 2: it must have exactly one"},
		{after(`{"profile":{"group":"g","user":"u","rows":[]}}`), "appears twice"},
		{after(`{"profile":{"group":"g","user":"v"}}`), `"rows" is missing`},
		{after(`{"world":{"kind":"k","name":"n","slots":[{"slot":"a b","rows":[]}]}}`), "slot name"},
		{after(`{"collection":{"name":"c","entries":[{"id":"1","body":1},{"id":"1","body":2}]}}`), "appears twice"},
		{rows(`{"table":"t","key":"k"}`), `"value" is missing`},
		{rows(`{"table":"t","key":"k","val":1}`), `unknown field "val"`},
		{rows(`{"table":"t","key":"k","value":1},{"table":"t","key":"k","value":2}`), "appears twice"},
		{rows(`{"table":"t","key":"` + "\xe9" + `","value":1}`), "UTF-8"},
		{rows(`{"table":"t","key":"` + strings.Repeat("k", store.MaxName) + `","value":1}`), "limits"},
	} {
		s := memstore.New()
		wantError(t, importText(t, New(s), c[0], true), ErrBadFile, c[1])
		testkit.Equal(t, testkit.Must(s.Spaces(t.Context(), store.Range{})), nil)
	}
}

func TestImportErrorsGiveTheLineInPlainWords(t *testing.T) {
	const file = `{"format": 1, "items": [
{"world": {"kind": "k", "name": "n", "slots": [
  {"slot": "s",
   "tick": 4,
   "saved_at": "2026-01-02T03:04:05Z",
   "rows": [
    {"table": "t", "key": "a", "grants": ["ann"], "value": 1},
    {"table": "t", "key": "b",
     "version": 2,
     "value": {
       "coins": 3
     }}
  ]}
]}}]}`
	for _, c := range [][3]string{
		{`"format": 1`, `"format": "1"`, `line 1: "format" must be a whole number, not "1"`},
		{`"kind": "k"`, `"kind": 7`, `line 2: item 1: "kind" must be a string, not 7`},
		{`"name": "n", `, ``, `line 2: item 1: world k/: "name" is missing`},
		{`"tick": 4`, `"tick": -4`, `line 4: item 1: "tick" must be a whole number, 0 or more, not -4`},
		{`"tick": 4`, `"tick": 4, "Tick": 5`, `line 4: item 1: the field "Tick" appears twice`},
		{`T03:04:05Z`, ``, `line 5: item 1: "saved_at" must be a time such as "2026-01-02T03:04:05Z", not "2026-01-02"`},
		{`"rows": [`, `"rows": {`, `line 6: item 1: "rows" must be a list`},
		{`"rows": [`, `"rows": [null,`, `line 6: item 1: each of "rows" must be an object`},
		{`["ann"]`, `[true]`, `line 7: item 1: each of "grants" must be a string, not true`},
		{`1},`, `1}`, `line 8: item 1: invalid character '{' after array element`},
		{`"key": "b"`, `"key": "a"`, `line 8: item 1: row "a" of table "t" appears twice`},
		{`"version"`, `"vers"`, `line 9: item 1: unknown field "vers"`},
		{`: 3`, `: x`, `line 11: item 1: invalid character 'x' looking for beginning of value`},
		{`coins`, "\xe9", `line 11: the text is not UTF-8, or is cut short inside a character`},
		{`]}}]}`, ``, `line 14: the file is empty or cut short`},
	} {
		err := importText(t, New(memstore.New()), strings.Replace(file, c[0], c[1], 1), true)
		if want := "nothing was imported: not a valid export: " + c[2]; err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// farthest notes how much of a file was ever read.
type farthest struct {
	*strings.Reader
	read int64
}

func (f *farthest) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	f.read = max(f.read, f.Size()-int64(f.Len()))
	return n, err
}

func TestImportStopsReadingAtTheFirstBadPart(t *testing.T) {
	const slots = `{"world":{"kind":"k","name":"n","slots":[`
	for start, part := range map[string]string{
		``:                             `{},`,
		slots:                          `{},`,
		slots + `{"rows":[`:            `{},`,
		slots + `{"slot":"s","rows":[`: `{"table":"t","value":1},`,
		`{"profile":{"mail":[`:         `{},`,
		`{"collection":{"entries":[`:   `{},`,
	} {
		file := &farthest{Reader: strings.NewReader(`{"format":1,"items":[` + start + strings.Repeat(part, 100_000))}
		if wantError(t, CheckFile(file), ErrBadFile, "line 1: item 1"); file.read > 32<<10 {
			t.Errorf("after %s, %d bytes were read", start, file.read)
		}
	}
}

func TestImportOverwritesOnlyWhenAsked(t *testing.T) {
	ctx, a := t.Context(), imported(t, memstore.New(), format1Export())
	w := testkit.Must(a.OpenWorld(ctx, arena))
	h, _ := hold(t, a, arena, false)
	for _, part := range []ExportOptions{{Worlds: []WorldID{{Kind: "arena"}}}, {Profiles: []ProfileID{ann}}, {Collections: []string{"bans"}}} {
		wantError(t, importText(t, a, exported(t, a, part), false), ErrExists)
	}
	testkit.OK(t, w.Commit(ctx, saving(99, row("later", "1"))))

	testkit.OK(t, importText(t, a, format1Export(), true))
	testkit.Equal(t, exported(t, a, ExportOptions{}), reexported())
	testkit.Equal(t, testkit.Must(a.ReadSlot(ctx, arena, DefaultSlot+Previous)).Tick, 99)
	wantError(t, w.Commit(ctx, saving(100)), ErrFenced)
	wantError(t, testkit.Must(a.OpenWorld(ctx, arena)).Commit(ctx, &Commit{Profiles: []ProfileWrite{{Hold: h}}}), ErrFenced)
}

func slotFile(t *testing.T, a *Archive, slot string) (*bytes.Buffer, error) {
	var file bytes.Buffer
	return &file, a.ExportSlot(t.Context(), &file, arena, slot, false)
}

func TestOneSlotAndOneProfile(t *testing.T) {
	ctx, a := t.Context(), imported(t, memstore.New(), format1Export())
	save, from, err := ParseSlot(testkit.Must(slotFile(t, a, DefaultSlot)))
	testkit.OK(t, err)
	testkit.Equal(t, from, arena)
	testkit.OK(t, importSlot(ctx, a, lobby, DefaultSlot, save))
	testkit.Equal(t, testkit.Must(a.ReadSlot(ctx, lobby, DefaultSlot)), testkit.Must(a.ReadSlot(ctx, arena, DefaultSlot)))
	_, err = slotFile(t, a, "nothing")
	wantError(t, err, ErrNotFound)

	file, other := testkit.Must(a.ExportProfile(ctx, ann)), ProfileID{ann.Group, "ann"}
	_, err = a.ExportProfile(ctx, other)
	wantError(t, err, ErrNotFound)
	_, _, err = ParseSlot(bytes.NewReader(file))
	wantError(t, err, ErrBadFile)
	profile := testkit.Must(ParseProfile(file))
	testkit.OK(t, a.ImportProfile(ctx, other, profile, false))
	testkit.Equal(t, testkit.Must(a.ReadProfile(ctx, other)), []Row{row("gold", "50")})
	wantError(t, a.ImportProfile(ctx, other, profile, false), ErrExists)
	hold(t, a, lobby, false)
	wantHeld(t, a.ImportProfile(ctx, ann, profile, true), lobby)
}

func TestExportNeverChangesTextSilently(t *testing.T) {
	a := New(memstore.New())
	testkit.OK(t, testkit.Must(a.OpenWorld(t.Context(), arena)).Commit(t.Context(), saving(1, row("\xff", "1"))))
	_, err := slotFile(t, a, DefaultSlot)
	wantError(t, err, nil, "arena/main", "not UTF-8")
}

func FuzzImport(f *testing.F) {
	f.Add(format1Export())
	f.Add(`{"format":1,"items":[{"world":{"kind":"k","name":"n","slots":[{"slot":"s","rows":[{"table":"t","value":1}]}]}}]}`)
	f.Fuzz(func(t *testing.T, file string) {
		a := New(memstore.New())
		if err := importText(t, a, file, true); err != nil {
			wantError(t, err, ErrBadFile, "nothing was imported")
			testkit.Equal(t, testkit.Must(a.store.Spaces(t.Context(), store.Range{})), nil)
			return
		}
		once := exported(t, a, ExportOptions{})
		testkit.Equal(t, exported(t, imported(t, memstore.New(), once), ExportOptions{}), once)
	})
}
