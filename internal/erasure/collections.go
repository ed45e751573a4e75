package erasure

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"github.com/gameserver/gameserver/internal/erasure/mention"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/voice/custody"
	"github.com/gameserver/gameserver/internal/world/post"
)

const bansName, mutesName = "bans", "mutes"

// A rule gives an entry's body once a user is erased, or nil if it is to go.
type rule func(archive.Message, mention.User) []byte

// ruleFor leaves a collection that it does not know as it is, so that the id is reported there.
func ruleFor(name string) rule {
	within := func(members ...string) rule {
		return func(m archive.Message, u mention.User) []byte { return u.ReplaceJSON(m.Body, members...) }
	}
	switch family, _, _ := strings.Cut(strings.ReplaceAll(name, "/", "."), "."); family {
	case post.Refused, post.Travellers, post.WorldMail, post.RefusedWorldMail, "webhooks", "history":
		return postRule(post.Entry{Queue: name})
	case "audit":
		return within("path", "details")
	case pendingName:
		return within("where", "why")
	case bansName, mutesName:
		return func(m archive.Message, u mention.User) []byte {
			if m.ID == u.ID {
				return nil
			}
			return u.ReplaceJSON(m.Body, "reason")
		}
	default:
		return func(m archive.Message, _ mention.User) []byte { return m.Body }
	}
}

// postRule is for a queue that worlds write to.
func postRule(queue post.Entry) rule {
	return func(m archive.Message, u mention.User) []byte {
		return post.Entry{Queue: queue.Queue, User: queue.User, ID: m.ID, Body: m.Body}.Erase(u).Body
	}
}

func (p *pass) collection(ctx context.Context, name string) error {
	switch name {
	case pendingName:
		return nil
	case custody.ClaimsName:
		return p.unlessDamaged("collection "+name, p.orderRecordingsDeleted(ctx))
	case custody.OrdersName:
		return p.unlessDamaged("collection "+name, p.reportRecordings(ctx))
	}
	return p.entries(ctx, p.archive.Collection(name), "collection "+name, ruleFor(name))
}

func (p *pass) mailbox(ctx context.Context, id archive.ProfileID) error {
	return p.entries(ctx, p.archive.Mailbox(id), "the mail of "+id.String(), postRule(post.Entry{User: id.User}))
}

// entries may put back an entry that was deleted a moment before. A letter's or
// a ticket's receipt keeps it from taking effect again, and a webhook may always come twice.
func (p *pass) entries(ctx context.Context, c *archive.Collection, where string, apply rule) error {
	for page, err := range c.Pages(ctx, archive.Page{Limit: pageSize}) {
		var postings []archive.Posting
		for _, m := range page {
			p.reportAddress(post.WorldOf(c.Deletion(m.ID).Queue, m.ID), where)
			if body := p.entry(m, where, apply); !bytes.Equal(body, m.Body) {
				posting := c.Deletion(m.ID)
				posting.Body = body
				postings = append(postings, posting)
			}
		}
		if err := cmp.Or(err, p.archive.Post(ctx, postings...)); err != nil {
			return p.unlessDamaged(where, err)
		}
	}
	return nil
}

func (p *pass) entry(m archive.Message, where string, apply rule) []byte {
	for _, u := range p.users {
		body := apply(m, u)
		if !bytes.Equal(body, m.Body) {
			p.changed(u, where)
		}
		if m.Body = body; body == nil {
			break
		} else if m.ID == u.ID || u.SurelyInJSON(body) {
			p.remains(u, where, "an entry has the id, or a word that is the same, where changing it could break the entry")
		}
	}
	return m.Body
}

// reportAddress notes an entry for a world that is named after a user.
func (p *pass) reportAddress(world, where string) {
	for _, u := range p.users {
		if u.Replace(world) != world {
			p.remains(u, where, "an entry is for a world whose name has the id: delete that world, and discard its refused mail")
		}
	}
}
