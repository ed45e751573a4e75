package post

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/backoff"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/world/cuts"
	"github.com/gameserver/gameserver/internal/world/deadline"
)

// A Letter is a command for a user who may be offline, or for a world. Its JSON
// is stored, with no user, as an import may give the mailbox to another.
type Letter struct {
	ID string `json:"-"`
	step.StoredCall
	// RestOf is set if the letter finishes a player's keyed command.
	RestOf *step.Receipt `json:"rest_of,omitempty"`
	// Late is set if it finishes a command whose user left while it waited.
	Late bool `json:"late,omitempty"`
	Envelope
}

// RefusedLetter is an entry of [Refused], or with no group and user of [RefusedWorldMail].
type RefusedLetter struct {
	Group  string     `json:"group"`
	User   string     `json:"user"`
	ID     string     `json:"id"`
	Letter Letter     `json:"letter"`
	Error  step.Error `json:"error"`
	World  string     `json:"world"`
	At     time.Time  `json:"at"`
}

// RefusedID is a refused letter's id in [Refused]. With an empty id it is the
// start of those of all that user's.
func RefusedID(group, user, id string) string { return path(group, user, id) }

// SplitRefusedID undoes [RefusedID].
func SplitRefusedID(entryID string) (group, user, id string) {
	parts := splitPath(entryID)
	return parts[0], parts[1], parts[2]
}

// PageSize is how many of a user's letters are read, and given to the plugins, at once.
const PageSize = 256

// retries are slow, as a letter that crashes a child stalls all of its worlds.
func retries() backoff.Schedule { return backoff.Doubling(5*time.Second, time.Minute) }

// A mailbox is how far a world has got with a member's mail, or with its [Own]. It goes through it
// in passes, a page at a time.
type mailbox struct {
	// due asks for another pass, and after is the last id of this one's last page.
	due, reading bool
	after        string
	// open has the letters that are with the plugins, and waiting those of them
	// that wait for a job or another world, and so hold up no page.
	open    map[string]*Letter
	waiting map[string]bool
	// gone has the cut that deletes each letter that a read may still find.
	gone map[string]cuts.Number
	// failed wait for retryAt, and unfit for the user's next visit.
	failed, unfit map[string]bool
	// retried has the letters that have failed at any time in this visit.
	retried  map[string]bool
	failures int
	retryAt  time.Time
}

// Send posts a letter to its user.
func (p *Post) Send(letter Letter, now time.Time) {
	user := letter.User
	letter.User, letter.Service = "", letter.Service || p.served[user]
	p.put(Entry{User: user, ID: p.newID(now)}, letter)
}

// Open begins a visit of a user whose profile the world holds. Their first page is then due.
func (p *Post) Open(user string) {
	p.mailboxes[user] = &mailbox{
		due: true, open: map[string]*Letter{}, gone: map[string]cuts.Number{}, failed: map[string]bool{}, unfit: map[string]bool{},
		retried: map[string]bool{}, waiting: map[string]bool{},
	}
}

// Close ends a visit.
func (p *Post) Close(user string) { delete(p.mailboxes, user) }

// Notify says that a user's mailbox may have more.
func (p *Post) Notify(user string) {
	if user == Own && p.mailboxes[Own] == nil {
		p.Open(Own)
	}
	if m := p.mailboxes[user]; m != nil {
		m.due = true
	}
}

// Recheck is [Post.Notify] for everyone.
func (p *Post) Recheck() {
	for _, m := range p.mailboxes {
		m.due = true
	}
}

// Due reports whether to read a page of a user's mailbox now, and after which
// id. [Post.Read] or [Post.Unread] must follow.
func (p *Post) Due(user string, now time.Time) (after string, due bool) {
	m := p.mailboxes[user]
	if m == nil || m.reading || len(m.open) > len(m.waiting) {
		return "", false
	}
	if deadline.Passed(m.retryAt, now) {
		m.retryAt, m.due = time.Time{}, true
		clear(m.failed)
	}
	if m.after == "" && !m.due {
		return "", false
	}
	maps.DeleteFunc(m.gone, func(_ string, cut cuts.Number) bool { return cut <= p.stored })
	m.reading, m.due = true, m.due && m.after != ""
	return m.after, true
}

// NextDue is when [Post.Due] may next report true for someone, or zero if only news can make it.
func (p *Post) NextDue(now time.Time) (next time.Time) {
	for _, m := range p.mailboxes {
		if m.due || m.after != "" {
			return now
		}
		next = deadline.Earliest(next, m.retryAt)
	}
	return next
}

// Waiting says that a letter has begun to wait for a job or another world.
func (p *Post) Waiting(user, id string) {
	if m := p.mailboxes[user]; m != nil && m.open[id] != nil {
		m.waiting[id] = true
	}
}

// Read takes a page, and returns the letters to deliver, each of which
// [Post.Handled] must follow, and the ids of those that are no letters. One
// that canRun declines waits for another kind of the group.
func (p *Post) Read(user string, page []Entry, canRun func(*Letter) bool) (letters []*Letter, unreadable []string) {
	m := p.mailboxes[user]
	if m == nil {
		return nil, nil
	}
	if m.reading, m.after = false, ""; len(page) >= PageSize {
		m.after = page[len(page)-1].ID
	}
	for _, e := range page {
		switch letter := (&Letter{ID: e.ID}); {
		case m.open[e.ID] != nil || m.gone[e.ID] != 0 || m.failed[e.ID] || m.unfit[e.ID]:
		case json.Unmarshal(e.Body, letter) != nil:
			m.unfit[e.ID], unreadable = true, append(unreadable, e.ID)
		case canRun(letter):
			m.open[e.ID], letters = letter, append(letters, letter)
		}
	}
	return letters, unreadable
}

// Unread says that a page could not be read.
func (p *Post) Unread(user string, now time.Time) {
	if m := p.mailboxes[user]; m != nil {
		m.reading, m.after = false, ""
		m.retryLater(now)
	}
}

func (m *mailbox) retryLater(now time.Time) {
	if m.retryAt.IsZero() {
		m.failures++
		m.retryAt = now.Add(retries().After(m.failures))
	}
}

// Forwarded replaces a user's letter whose handler has run with the call that is left.
func (p *Post) Forwarded(item *step.Item) {
	r, rest := item.Origin.Receipt, Letter{StoredCall: item.Stored()}
	user, id := r.Scope, r.Key
	if r.Caller != step.ByPlugin || user == Own || rest.User != user {
		return
	}
	rest.User = ""
	if m := p.mailboxes[user]; m != nil && m.open[id] != nil {
		m.open[id].StoredCall, rest.Late = rest.StoredCall, m.open[id].Late
	} else if item.Origin.Waited {
		return // If the user is here, their letter is waiting for this. If not, the engine mails what is left.
	}
	p.put(Entry{User: user, ID: id}, rest)
}

// Fate is what becomes of a letter that the plugins were given.
type Fate string

// The fates.
const (
	Delivered Fate = "delivered"
	Retried   Fate = "it will be tried again"
	Postponed Fate = "it waits for the user's next visit"
	Returned  Fate = "its sender is told"
	SetAside  Fate = "it is kept for an operator to retry or discard"
)

// Result is what came of a letter.
type Result struct {
	step.Outcome
	// Ran is whether a plugin gave it, and Final whether another try would give the same.
	Ran, Final bool
}

// Handled takes a letter's result.
func (p *Post) Handled(user, id string, result Result, now time.Time) Fate {
	m := p.mailboxes[user]
	if m == nil || m.open[id] == nil {
		return Postponed
	}
	letter, fate := m.open[id], fateOf(m.open[id], result)
	delete(m.open, id)
	delete(m.waiting, id)
	switch {
	case fate == Retried:
		m.failed[id], m.retried[id] = true, true
		m.retryLater(now)
		return fate
	case fate == Postponed:
		m.unfit[id] = true
		return fate
	case user == Own:
		for _, e := range Conclude(p.world, letter, result.Outcome, now) {
			p.out.Add(e)
		}
	case fate == SetAside:
		p.put(Entry{Queue: Refused, ID: RefusedID(p.group, user, id)}, RefusedLetter{p.group, user, id, *letter, *result.Err, p.world, now})
		fallthrough
	default:
		p.out.Add(Entry{User: user, ID: id})
	}
	m.gone[id] = p.taken + 1
	delete(m.retried, id)
	return fate
}

func fateOf(letter *Letter, r Result) Fate {
	refused := SetAside
	if letter.ReplyTo != nil {
		refused = Returned
	}
	switch err := r.Err; {
	case err == nil || r.Ran && letter.Late && (letter.IsSequel || letter.Command == step.HostResult): // a hook has seen the error
		return Delivered
	case r.Final || r.Ran && (letter.RestOf != nil || letter.Hops >= step.MaxForwards):
		return refused // its receipt would give the same result again
	case letter.From != "" && !r.Ran && !isPassing(err):
		return refused // a world has no next visit to wait for
	case letter.From == "" && (err.Code == step.CodeBadInput || err.Code == step.CodeForbidden && !r.Ran):
		return Postponed // only a new version of the plugin can help
	case !r.Ran || isPassing(err):
		return Retried
	default:
		return refused
	}
}

func isPassing(err *step.Error) bool {
	return slices.Contains([]string{step.CodeOverloaded, step.CodePluginFailed, step.CodeUnavailable, step.CodeTryAgain, step.CodeOutcomeUnknown}, err.Code)
}
