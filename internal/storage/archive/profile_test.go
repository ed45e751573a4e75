package archive

import (
	"errors"
	"testing"

	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/faulty"
)

func hold(t testing.TB, a *Archive, by WorldID, steal bool) (*Hold, []Row) {
	t.Helper()
	h, rows, err := a.HoldProfile(t.Context(), ann, by, steal)
	testkit.OK(t, err)
	return h, rows
}

func wantHeld(t *testing.T, err error, by WorldID) {
	t.Helper()
	if held, ok := errors.AsType[*HeldError](err); !ok || held.Profile != ann || held.By != by {
		t.Errorf("got %v, want that %s holds ann", err, by)
	}
}

func TestProfileMovesBetweenWorldsOnce(t *testing.T) {
	ctx, faulty := t.Context(), faulty.New(memstore.New())
	a := New(faulty)
	first, second := testkit.Must(a.OpenWorld(ctx, arena)), testkit.Must(a.OpenWorld(ctx, lobby))
	hold(t, a, arena, false)
	inArena, _ := hold(t, a, arena, false)
	_, _, err := a.HoldProfile(ctx, ann, lobby, false)
	wantHeld(t, err, arena)
	wantHeld(t, a.DeleteProfile(ctx, ann), arena)

	leave := &Commit{Profiles: []ProfileWrite{{Hold: inArena, Rows: []Row{row("gold", "50")}, Release: true}}}
	faulty.LoseReplies(errors.New("timeout"))
	wantError(t, first.Commit(ctx, leave), nil, "timeout")
	faulty.Heal()
	inLobby, rows := hold(t, a, lobby, false)
	testkit.Equal(t, rows, []Row{row("gold", "50")})
	testkit.OK(t, second.Commit(ctx, &Commit{Profiles: []ProfileWrite{{Hold: inLobby, Rows: []Row{row("gold", "20")}}}}))
	testkit.OK(t, first.Commit(ctx, leave))
	testkit.OK(t, a.ReleaseProfile(ctx, inArena))
	testkit.Equal(t, testkit.Must(a.ReadProfile(ctx, ann)), []Row{row("gold", "20")})
	wantHeld(t, a.DeleteProfile(ctx, ann), lobby)

	testkit.OK(t, a.ReleaseProfile(ctx, inLobby))
	testkit.OK(t, a.DeleteProfile(ctx, ann))
	testkit.Equal(t, testkit.Must(a.ReadProfile(ctx, ann)), nil)
}

func TestStolenProfileFailsTheWholeCommit(t *testing.T) {
	ctx, a := t.Context(), New(memstore.New())
	w := testkit.Must(a.OpenWorld(ctx, arena))
	stolen, _ := hold(t, a, arena, false)
	hold(t, a, lobby, true)
	c := saving(1, row("a", "1"))
	c.Profiles = []ProfileWrite{{Hold: stolen, Rows: []Row{row("gold", "1")}}}
	err := w.Commit(ctx, c)
	wantError(t, err, ErrFenced)
	lost, _ := errors.AsType[*LostHoldError](err)
	testkit.Equal(t, lost.Profile, ann)
	testkit.OK(t, w.Commit(ctx, saving(2, row("b", "2"))))
	testkit.Equal(t, testkit.Must(w.Load(ctx, DefaultSlot)).Rows, []Row{row("b", "2")})
}

func TestDamagedProfileIsNotLeftHeld(t *testing.T) {
	a := New(memstore.New())
	tamper(t, a, ann.place(), records{headerKey: []byte("not a record at all")})
	for _, by := range []WorldID{arena, lobby} {
		_, _, err := a.HoldProfile(t.Context(), ann, by, false)
		wantError(t, err, nil, ann.User, "checksum")
	}
}

func TestMailWaitsUntilDelivered(t *testing.T) {
	ctx, a := t.Context(), New(memstore.New())
	w := testkit.Must(a.OpenWorld(ctx, arena))
	one, two := Message{"1", []byte(`"a"`)}, Message{"2", []byte(`"b"`)}
	testkit.OK(t, w.Commit(ctx, &Commit{Postings: []Posting{{"", ann, two}, {"", ann, one}}}))
	testkit.Equal(t, testkit.Must(a.Mailbox(ann).List(ctx, Page{})), []Message{one, two})
	testkit.OK(t, w.Commit(ctx, &Commit{Postings: []Posting{{"", ann, one}, {"", ann, Message{ID: "1"}}}}))
	testkit.Equal(t, testkit.Must(a.Mailbox(ann).List(ctx, Page{})), []Message{two})
}

func TestCollectionPagesBothWays(t *testing.T) {
	ctx, a := t.Context(), New(memstore.New())
	c := a.Collection("hooks")
	testkit.OK(t, testkit.Must(a.OpenWorld(ctx, arena)).Commit(ctx, &Commit{Postings: []Posting{{"hooks", ProfileID{}, Message{"b", []byte("7")}}}}))
	for _, key := range []string{"d", "a", "c", "x"} {
		testkit.OK(t, c.Put(ctx, key, 1))
	}
	testkit.OK(t, c.Delete(ctx, "x", "y"))
	for page, want := range map[Page]string{
		{}: "abcd", {Limit: 2}: "ab", {After: "b"}: "cd", {Reverse: true, Limit: 3}: "dcb", {Reverse: true, After: "c"}: "ba",
	} {
		var got string
		for _, m := range testkit.Must(c.List(ctx, page)) {
			got += m.ID
		}
		testkit.Equal(t, got, want)
	}
	var value int
	testkit.Equal(t, []any{testkit.Must(c.Get(ctx, "x", &value)), testkit.Must(c.Get(ctx, "b", &value))}, []any{false, true})
	testkit.Equal(t, value, 7)
	tamper(t, a, c.place, records{"b": []byte("not a record at all")})
	_, err := c.Get(ctx, "b", &value)
	wantError(t, err, nil, "hooks", "checksum")
}
