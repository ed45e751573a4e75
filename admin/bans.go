package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

const (
	maxBans = 1_000_000
	// These bound one read of the store.
	minBansPerRead, maxBansPerRead = 100, 1000
	// maxBansScanned ends a page early in a long run of bans that have run out.
	maxBansScanned = 5000
)

type ban struct {
	User    string    `json:"user"`
	Reason  string    `json:"reason,omitempty"`
	By      string    `json:"by" doc:"The token's name"`
	At      time.Time `json:"at"`
	Expires time.Time `json:"expires,omitzero" required:"false"`
}

func (b ban) inForce(now time.Time) bool { return b.Expires.IsZero() || now.Before(b.Expires) }

func (b ban) refusal() *step.Error {
	message := "you are banned"
	if !b.Expires.IsZero() {
		message += " until " + b.Expires.Format(time.RFC3339)
	}
	if b.Reason != "" {
		message += ": " + b.Reason
	}
	return step.Errorf(step.CodeBanned, "%s", message)
}

// terms is the ban as the audit log keeps it.
func (b ban) terms() string {
	terms := "for ever"
	if !b.Expires.IsZero() {
		terms = "until " + b.Expires.Format(time.RFC3339)
	}
	if b.Reason != "" {
		terms += " (" + b.Reason + ")"
	}
	return terms
}

// bans is the store's bans, or its mutes, and a copy of them in memory.
type bans struct {
	// noun is "ban" or "mute".
	noun   string
	stored *archive.Collection
	// forgettable gives the time before which a ban has surely ended.
	forgettable func() time.Time
	// changing is held from the use of the store until memory agrees with it.
	changing *semaphore.Weighted

	mu sync.RWMutex
	// byUser is nil until the first read, which a server with no voice puts off for mutes.
	byUser map[string]ban
}

func newBans(a *archive.Archive, noun string) *bans {
	return &bans{noun: noun, stored: a.Collection(noun + "s"), forgettable: a.LongPast, changing: semaphore.NewWeighted(1)}
}

func (a *api) CheckBan(user string) error {
	if b, banned := a.bans.find(user); banned {
		return b.refusal()
	}
	return nil
}

// rereadBans rereads the bans, and with voice the mutes, which another server may have changed.
func (a *api) rereadBans(ctx context.Context) error {
	enforced := []*bans{a.bans}
	if a.options.Voice != nil {
		enforced = append(enforced, a.mutes)
	}
	for _, s := range enforced {
		if err := s.change(ctx, func() error { return s.read(ctx) }); err != nil {
			return fmt.Errorf("read the %ss: %w", s.noun, err)
		}
	}
	return nil
}

func (s *bans) find(user string) (ban, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	b, found := s.byUser[user]
	return b, found && b.inForce(time.Now())
}

func (s *bans) change(ctx context.Context, do func() error) error {
	if err := s.changing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.changing.Release(1)
	return do()
}

// scan yields the stored bans of the users that follow after, in force or not,
// reading perRead at a time. An error is the last thing that it yields.
func (s *bans) scan(ctx context.Context, after string, perRead int) iter.Seq2[ban, error] {
	return func(yield func(ban, error) bool) {
		for messages, err := range s.stored.Pages(ctx, archive.Page{After: after, Limit: perRead}) {
			if err != nil {
				yield(ban{}, err)
			}
			for _, message := range messages {
				var b ban
				if err := json.Unmarshal(message.Body, &b); err != nil {
					yield(b, fmt.Errorf("the %s of %q: %w", s.noun, message.ID, err))
					return
				} else if !yield(b, nil) {
					return
				}
			}
		}
	}
}

// read also deletes the bans that ended long ago. The rest are kept, in case
// the clock is wrong, unless their room is needed.
func (s *bans) read(ctx context.Context) error {
	byUser, now := map[string]ban{}, s.forgettable()
	if len(s.byUser) >= maxBans {
		now = time.Now()
	}
	var expired []string
	for b, err := range s.scan(ctx, "", maxBansPerRead) {
		switch {
		case err != nil:
			return err
		case b.inForce(now):
			byUser[b.User] = b
		default:
			expired = append(expired, b.User)
		}
	}
	s.mu.Lock()
	s.byUser = byUser
	s.mu.Unlock()
	if len(expired) > 0 {
		_ = s.stored.Delete(ctx, expired...) // they do no harm, and the next read tries again
	}
	return nil
}

func (s *bans) reread(ctx context.Context, user string) error {
	return s.change(ctx, func() error {
		if s.byUser == nil {
			return nil
		}
		var b ban
		found, err := s.stored.Get(ctx, user, &b)
		s.mu.Lock()
		defer s.mu.Unlock()
		if found {
			s.byUser[user] = b
		} else if err == nil {
			delete(s.byUser, user)
		}
		return err
	})
}

func (s *bans) put(ctx context.Context, b ban) error {
	return s.change(ctx, func() error {
		if _, known := s.byUser[b.User]; s.byUser == nil || !known && len(s.byUser) >= maxBans {
			if err := s.read(ctx); err != nil {
				return err
			}
			if _, known := s.byUser[b.User]; !known && len(s.byUser) >= maxBans {
				return conflict("there are %d %ss, which is the most allowed", maxBans, s.noun)
			}
		}
		if err := s.stored.Put(ctx, b.User, b); err != nil {
			return fmt.Errorf("store the %s: %w", s.noun, err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.byUser[b.User] = b
		return nil
	})
}

func (s *bans) remove(ctx context.Context, user string) error {
	return s.change(ctx, func() error {
		if err := s.stored.Delete(ctx, user); err != nil {
			return fmt.Errorf("delete the %s: %w", s.noun, err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.byUser, user)
		return nil
	})
}

func (a *api) banRoutes() {
	const path = "/v1/bans/{user}"
	route(a, operation{method: http.MethodGet, path: "/v1/bans", id: "list-bans", summary: "List the bans in force"}, a.bans.list)
	route(a, operation{method: http.MethodGet, path: path, id: "get-ban", summary: "Show a user's ban"}, a.getBan)
	route(a, operation{method: http.MethodPut, path: path, id: "ban", summary: "Ban a user and kick them from every world"}, a.ban)
	route(a, operation{method: http.MethodDelete, path: path, id: "unban", summary: "Lift a ban"}, a.unban)
}

type banPage struct {
	Bans []ban  `json:"bans"`
	Next string `json:"next,omitempty"`
}

func (s *bans) list(ctx context.Context, in *pageQuery) (banPage, error) {
	page, now, scanned := banPage{Bans: []ban{}}, time.Now(), 0
	for b, err := range s.scan(ctx, in.After, max(in.Limit+1, minBansPerRead)) {
		switch {
		case err != nil:
			return page, fmt.Errorf("read the %ss: %w", s.noun, err)
		case !b.inForce(now):
		case len(page.Bans) == in.Limit:
			page.Next = page.Bans[in.Limit-1].User
			return page, nil
		default:
			page.Bans = append(page.Bans, b)
		}
		if scanned++; scanned == maxBansScanned {
			page.Next = b.User
			break
		}
	}
	return page, nil
}

type userInput struct {
	User string `path:"user"`
}

func (a *api) getBan(_ context.Context, in *userInput) (ban, error) {
	b, banned := a.bans.find(in.User)
	if !banned {
		return b, step.Errorf(step.CodeNotFound, "%q is not banned", in.User)
	}
	return b, nil
}

type banTerms struct {
	Reason   string    `json:"reason,omitempty" maxLength:"1000" doc:"The player sees it"`
	Duration string    `json:"duration,omitempty" doc:"Such as 30m or 72h. With neither this nor expires, the ban is for ever"`
	Expires  time.Time `json:"expires,omitzero" required:"false"`
}

// end is zero for a ban that has none.
func (t banTerms) end(now time.Time) (time.Time, error) {
	if t.Duration != "" {
		length, err := time.ParseDuration(t.Duration)
		if !t.Expires.IsZero() {
			return now, step.Errorf(step.CodeBadInput, "give duration or expires, not both")
		} else if err != nil {
			return now, step.Errorf(step.CodeBadInput, "duration must be like 30m or 72h: %v", err)
		}
		t.Expires = now.Add(length)
	}
	if !t.Expires.IsZero() && !t.Expires.After(now) {
		return now, step.Errorf(step.CodeBadInput, "it would have ended already")
	}
	return t.Expires.UTC(), nil
}

type banInput struct {
	User  string `path:"user"`
	Force bool   `query:"force" doc:"Ban an id even though it begins or ends with white space"`
	Body  *banTerms
}

func (a *api) ban(ctx context.Context, in *banInput) (b ban, err error) {
	if err := checkUser(in.User); err != nil {
		return b, err
	}
	if trimmed := strings.TrimSpace(in.User); trimmed != in.User && !in.Force {
		return b, step.Errorf(step.CodeBadInput, "the id %q begins or ends with white space; ban %q, or add ?force=true if that is really the id", in.User, trimmed)
	}
	b = ban{User: in.User, By: callerOf(ctx).name, At: time.Now().UTC()}
	if in.Body != nil {
		b.Reason = in.Body.Reason
		if b.Expires, err = in.Body.end(b.At); err != nil {
			return b, err
		}
	}
	who := callerOf(ctx)
	who.details = b.terms()
	if old, banned := a.bans.find(b.User); banned {
		who.details += "; replaces a ban " + old.terms()
	}
	if err := a.bans.put(ctx, b); err != nil {
		return b, err
	}
	return b, a.spreadBan(ctx, b.User)
}

// spreadBan has every node act on what the store now says of a user.
func (a *api) spreadBan(ctx context.Context, user string) error {
	for _, reply := range a.nodes.enforceBan(ctx, user) {
		if reply.Err != nil {
			return fmt.Errorf("the change is stored, but node %s has not acted on it: %w", reply.Node.Address, reply.Err)
		}
	}
	return nil
}

func (a *api) enforceBan(ctx context.Context, user string) (none, error) {
	if cluster.Forwarded(ctx) {
		if err := a.bans.reread(ctx, user); err != nil {
			return none{}, err
		}
	}
	if b, banned := a.bans.find(user); banned {
		return none{}, a.host.KickEverywhere(ctx, user, b.refusal())
	}
	return none{}, nil
}

func (a *api) unban(ctx context.Context, in *userInput) (none, error) {
	b, err := a.getBan(ctx, in)
	if err != nil {
		return none{}, err
	}
	callerOf(ctx).details = "lifts a ban " + b.terms()
	if err := a.bans.remove(ctx, in.User); err != nil {
		return none{}, err
	}
	return none{}, a.spreadBan(ctx, in.User)
}

func checkUser(user string) error {
	if err := step.CheckUser(user); err != nil {
		return step.Errorf(step.CodeBadInput, "%v", err)
	}
	return nil
}
