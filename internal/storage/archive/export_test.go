package archive

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/store"
)

const smallGame = `{"format":2,"items":[
{"world":{"kind":"k","name":"a","ledger":[],"slots":[{"slot":"default","tick":40,"rows":[{"table":"t","key":"é","value":true}]},{"slot":"old","rows":[]}]}},
{"world":{"kind":"k","name":"a-b","slots":[{"slot":"default","rows":[]}]}},
{"profile":{"group":"g","user":"ann","rows":[],"mail":[{"id":"1","body":1},{"id":"2","body":2}]}},
{"collection":{"name":"bans","entries":[{"id":"eve","body":null},{"id":"mal","body":{}}]}}]}`

func TestAnExportCutAnywhereIsRefused(t *testing.T) {
	file := strings.TrimSpace(exported(t, imported(t, memstore.New(), smallGame), ExportOptions{}))
	for size := range len(file) {
		s := memstore.New()
		wantError(t, importText(t, New(s), file[:size], false), ErrBadFile, "cut short")
		testkit.Equal(t, testkit.Must(s.Spaces(t.Context(), store.Range{})), nil)
	}
}

func TestSkippingLeavesOutOnlyWhatIsDamagedAndSaysSo(t *testing.T) {
	s, junk := memstore.New(), []byte("not a record at all")
	a := imported(t, s, smallGame)
	testkit.OK(t, s.Commit(t.Context(), &store.Batch{Writes: []store.Write{
		{Space: "slot/k/a/old", Values: records{headerKey: junk}},
		{Space: "world/k/a-b", Clear: true},
		{Space: "mail/g/ann", Values: records{"1": junk}},
		{Space: "profile/no-user", Values: records{headerKey: junk}},
		{Space: "collection/bans", Values: records{"eve": junk}},
	}}))
	var skipped, noted []string
	file := exported(t, a, ExportOptions{Skip: func(err error) { skipped = append(skipped, err.Error()) }})
	testkit.Equal(t, len(skipped), 5)
	for i, what := range []string{`slot "old"`, "k/a-b", `mail of profile "ann"`, "no-user", `"eve"`} {
		testkit.Equal(t, strings.Contains(skipped[i], what), true)
	}

	restored := New(memstore.New())
	tally := testkit.Must(restored.Import(t.Context(), strings.NewReader(file), ImportOptions{Skipped: func(note string) { noted = append(noted, note) }}))
	testkit.Equal(t, noted, skipped)
	testkit.Equal(t, tally, Tally{Worlds: 1, Profiles: 1, Entries: 1})
	testkit.Equal(t, testkit.Must(restored.ReadSlot(t.Context(), WorldID{"k", "a"}, DefaultSlot)).Tick, 40)
	testkit.Equal(t, len(testkit.Must(restored.Mailbox(ProfileID{"g", "ann"}).List(t.Context(), Page{}))), 1)
}

func TestOverlappingSelectionsExportEachItemOnce(t *testing.T) {
	a := imported(t, memstore.New(), smallGame)
	testkit.Equal(t, exported(t, a, ExportOptions{
		Worlds: []WorldID{{"k", "a-b"}, {Kind: "k"}}, Profiles: []ProfileID{{"g", "ann"}, {"g", "ann"}}, Collections: []string{"bans", "bans"},
	}), exported(t, a, ExportOptions{Worlds: []WorldID{{Kind: "k"}}, Profiles: []ProfileID{{Group: "g"}}, Collections: []string{"bans"}}))
}

// pageCounter notes the most names that one call gave.
type pageCounter struct {
	store.Store
	most int
}

func (s *pageCounter) Spaces(ctx context.Context, r store.Range) ([]string, error) {
	names, err := s.Store.Spaces(ctx, r)
	s.most = max(s.most, len(names))
	return names, err
}

func TestProfilesAreWalkedInPages(t *testing.T) {
	s, batch := &pageCounter{Store: memstore.New()}, &store.Batch{}
	var want, got []ProfileID
	for i := range 3 * walkPage {
		id := ProfileID{"g", fmt.Sprintf("%04d/é", i)}
		for _, p := range [][]place{{id.place()}, {id.mailbox()}, {id.place(), id.mailbox(), ProfileID{"g2", id.User}.place()}}[i%3] {
			batch.Writes = append(batch.Writes, store.Write{Space: p.space, Values: records{"key": {}}})
		}
		want = append(want, id)
	}
	testkit.OK(t, s.Commit(t.Context(), batch))
	for id, err := range New(s).AllProfiles(t.Context(), "g") {
		testkit.OK(t, err)
		got = append(got, id)
	}
	testkit.Equal(t, got, want)
	testkit.Equal(t, s.most, walkPage)
}
