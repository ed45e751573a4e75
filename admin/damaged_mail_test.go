package admin_test

import (
	"encoding/json"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/world/post"
	"github.com/gameserver/gameserver/store"
)

func TestADamagedEntryIsNamedAndHidesNoOther(t *testing.T) {
	t.Parallel()
	const user, inPath = "ann/ö", "ann%2F%C3%B6"
	r := newRig(t)
	r.offline(func(s store.Store, a *archive.Archive) {
		ctx := t.Context()
		for _, id := range []string{"a", "b", "c"} {
			var letter post.Letter
			letter.Command, letter.User = "bank.deposit", user
			refused := post.RefusedLetter{Group: "arena", User: user, ID: id, Letter: letter}
			testkit.OK(t, a.Post(ctx,
				a.Collection(post.WorldMail).Posting(post.WorldMailID("moon/far", id), letter),
				a.Collection(post.RefusedWorldMail).Posting(post.WorldMailID("moon/far", id), refused),
				a.Collection(post.Refused).Posting(post.RefusedID("arena", user, id), refused),
				a.Mailbox(archive.ProfileID{Group: "arena", User: user}).Posting(id, letter),
				a.Collection(post.Travellers).Posting(post.TicketsOf(user)+id, post.Ticket{ID: id, Data: json.RawMessage("1")}),
			))
		}
		for _, space := range testkit.Must(s.Spaces(ctx, store.Range{})) {
			if entries := testkit.Must(s.Read(ctx, space, store.Range{})); len(entries) == 3 && path.Base(entries[1].Key) == "b" {
				damage := store.Write{Space: space, Values: map[string][]byte{entries[1].Key: []byte("not a record at all")}}
				testkit.OK(t, s.Commit(ctx, &store.Batch{Writes: []store.Write{damage}}))
			}
		}
	})
	r.start()

	for list, want := range map[string]string{
		waitingForWorlds:                "a b! c",
		refusedByWorlds:                 "a b! c",
		"/v1/mail/refused":              "a b! c",
		"/v1/transfers":                 "a b! c",
		"/v1/users/" + inPath + "/mail": "a b! c a b! c",
	} {
		// Pages of one make the damaged entry a cursor too.
		var got []string
		for after, more := "", true; more; more = after != "" {
			type entry struct {
				ID    string
				Error struct{ Code string }
			}
			page := decode[struct {
				Letters, Transfers []entry
				Next               string
			}](r.ok("GET "+list+"?limit=1&after="+url.QueryEscape(after), ""))
			for _, e := range append(page.Letters, page.Transfers...) {
				if e.Error.Code == "cannot_load" {
					e.ID += "!"
				}
				got = append(got, e.ID)
			}
			after = page.Next
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s lists %q, want %s", list, got, want)
		}
	}

	export := decode[struct{ Mail, Tickets, Missed []any }](r.ok("GET /v1/users/"+inPath+"/export", ""))
	if len(export.Mail) != 6 || len(export.Tickets) != 2 || len(export.Missed) != 5 {
		t.Errorf("the export has %+v", export)
	}

	// Of the two letters "b" for that world, the one that waits goes first. A sound one that waits never does.
	for _, letter := range []string{"/v1/mail/refused/arena/" + inPath + "/b", refusedByWorlds + "/moon/far/b", refusedByWorlds + "/moon/far/a"} {
		r.ok("DELETE "+letter, "")
	}
	for list, want := range map[string]string{"/v1/mail/refused": "[{a} {c}]", waitingForWorlds: "[{a} {c}]", refusedByWorlds: "[{b} {c}]"} {
		testkit.Prints(t, list, decode[struct{ Letters []struct{ ID string } }](r.ok("GET "+list, "")).Letters, want)
	}
}
