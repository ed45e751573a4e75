package admin

import (
	"context"
	"encoding/json"
	"net/http"
	"path"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world/post"
)

// maxTicketsScanned ends a page early in a long run of transfers that carry nothing.
const maxTicketsScanned = 5000

func (a *api) transferRoutes() {
	route(a, operation{method: http.MethodGet, path: "/v1/transfers", id: "list-transfers", summary: "List the transfers whose data waits for its player"}, a.listTransfers)
}

type transfer struct {
	User  string          `json:"user"`
	ID    string          `json:"id"`
	From  string          `json:"from" doc:"As kind/name"`
	To    string          `json:"to" doc:"As kind/name"`
	Data  json.RawMessage `json:"data"`
	At    time.Time       `json:"at"`
	Error *step.Error     `json:"error,omitempty" doc:"Why the transfer cannot be read"`
}

type transferPage struct {
	Transfers []transfer `json:"transfers"`
	Next      string     `json:"next,omitempty"`
}

type transfersInput struct {
	User  string `query:"user" doc:"Only this user's"`
	After string `query:"after" maxLength:"2048" doc:"The next member of the page before"`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

func (a *api) listTransfers(ctx context.Context, in *transfersInput) (transferPage, error) {
	page, read := transferPage{Transfers: []transfer{}}, archive.Page{After: in.After, Limit: post.PageSize, Tolerant: true}
	if in.User != "" {
		read.Prefix = post.TicketsOf(in.User)
	}
	scanned := 0
	for entries, err := range a.options.Archive.Collection(post.Travellers).Pages(ctx, read) {
		if err != nil {
			return page, err
		}
		for _, entry := range entries {
			var t post.Ticket
			unreadable := decodeListed(entry, &t)
			if unreadable != nil {
				t = post.Ticket{ID: path.Base(entry.ID)}
			}
			switch {
			case len(t.Data) == 0 && unreadable == nil:
			case len(page.Transfers) == in.Limit:
				page.Next = read.After
				return page, nil
			default:
				page.Transfers = append(page.Transfers, transfer{post.Traveller(entry.ID), t.ID, t.From, t.To, t.Data, post.TimeOf(t.ID), unreadable})
			}
			read.After = entry.ID
		}
		if scanned += len(entries); scanned >= maxTicketsScanned {
			page.Next = read.After
			break
		}
	}
	return page, nil
}
