// Package post is what leaves a world and what comes to it through the store:
// mail for users and for worlds, users' histories, players on their way between
// worlds, alarms, and outbound webhooks.
//
// Each is an entry in a queue, written in the same cut as its cause and deleted
// in the same cut as its effect.
package post

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world/cuts"
)

// The queues that belong to no user.
const (
	// Refused has the letters that a handler turned down, under [RefusedID].
	Refused = "refused-mail"
	// Travellers has the tickets of transferred players, under [TicketsOf].
	Travellers = "travellers"
	// WorldMail has the letters for worlds, under "kind/name/id", and
	// RefusedWorldMail those that were turned down with nobody to tell.
	WorldMail        = archive.WorldMail
	RefusedWorldMail = archive.RefusedWorldMail
	// Alarms has each world's next alarm, under [AlarmID].
	Alarms = archive.Alarms
)

// Entry is a message in a queue. In a cut, a nil Body deletes it.
type Entry struct {
	// Queue names the queue, unless User is set: then it is that user's mailbox.
	Queue, User string
	ID          string
	Body        json.RawMessage
}

// Posting is the entry as the store takes it. The group is that of its user's profile, if it has a user.
func (e Entry) Posting(group string) archive.Posting {
	return archive.Posting{Queue: e.Queue, To: archive.ProfileID{Group: group, User: e.User}, Message: archive.Message{ID: e.ID, Body: e.Body}}
}

// Post is one world's.
type Post struct {
	// group is the profile group, and world is "kind/name".
	group, world string
	// history is apart from the rest, so that neither uses up the other's bounds.
	out, history cuts.Log[Entry]
	// taken and stored are the latest such cuts.
	taken, stored cuts.Number
	lastID        int64
	mailboxes     map[string]*mailbox
	// served has the users whom an operator or a webhook concerned in the last step.
	served map[string]bool
	// alarm is the time of the world's entry in [Alarms], which is sure to be there if alarmPosted.
	alarm       time.Time
	alarmPosted bool
}

// New returns the post of the world "kind/name".
func New(group, world string) *Post {
	return &Post{group: group, world: world, mailboxes: map[string]*mailbox{}, served: map[string]bool{}}
}

// newID sorts in sending order.
func (p *Post) newID(now time.Time) string {
	p.lastID = max(p.lastID+1, now.UnixNano())
	return NewID(time.Unix(0, p.lastID))
}

// NewID is an id for an entry that is posted at a time.
func NewID(at time.Time) string { return fmt.Sprintf("%016x-%s", at.UnixNano(), rand.Text()[:12]) }

// TimeOf is the time that an entry's id begins with.
func TimeOf(id string) time.Time {
	var nanoseconds int64
	_, _ = fmt.Sscanf(id, "%x-", &nanoseconds) // NewID wrote it
	return time.Unix(0, nanoseconds).UTC()
}

func (p *Post) put(e Entry, body any) { p.out.Add(entryOf(e, body)) }

func entryOf(e Entry, body any) Entry {
	e.Body, _ = json.Marshal(body) // its parts were checked as JSON
	return e
}

// path makes one id of parts that may hold any text.
func path(parts ...string) string {
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return strings.Join(parts, "/")
}

// splitPath undoes [path]. The parts that an id lacks are empty.
func splitPath(id string) (parts [3]string) {
	for i, escaped := range strings.SplitN(id, "/", len(parts)) {
		parts[i], _ = url.PathUnescape(escaped) // path escaped it
	}
	return parts
}

// maxWaiting bounds the webhooks, and the entries of histories, that gather while the store is failing.
const maxWaiting = 100_000

// Publish queues an outbound webhook, and reports false if too much waits.
func (p *Post) Publish(e Entry) bool {
	if p.out.Waiting() >= maxWaiting {
		return false
	}
	p.out.Add(e)
	return true
}

// Unsaved reports whether any entry waits for a cut.
func (p *Post) Unsaved() bool { return p.out.Waiting()+p.history.Waiting() > 0 }

// Cut returns the entries to write, in order.
func (p *Post) Cut(c cuts.Cut) []Entry {
	p.taken = c.Number
	if c.Whole {
		p.Recheck() // the store may have letters back
	}
	return append(p.out.Take(c), p.history.Take(c)...)
}

// maxUnsettled bounds the stored entries that are kept in case the store loses them.
const maxUnsettled = 10_000

// Forget is told the latest cuts that are settled and stored.
func (p *Post) Forget(settled, stored cuts.Number) {
	p.stored = stored
	p.out.Forget(settled, stored, maxUnsettled)
	p.history.Forget(settled, stored, maxUnsettled)
}
