package erasure

import (
	"context"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/backoff"
	"github.com/gameserver/gameserver/internal/erasure/mention"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// Report is how an erasure stands. It does not hold the user's id.
type Report struct {
	Requested time.Time `json:"requested"`
	Ended     time.Time `json:"ended,omitzero" required:"false"`
	Passes    int       `json:"passes" doc:"How many times everything has been gone through"`
	Found     bool      `json:"found" doc:"Whether there was anything to erase"`
	Waiting   string    `json:"waiting,omitempty" doc:"Why the last pass must be made again"`
	Remains   []Remain  `json:"remains" doc:"Where the id may still be, as of the last pass"`
	More      int       `json:"more_remains,omitempty" doc:"How many more such places there are"`
}

// A Remain is a place from which the id could not be removed.
type Remain struct {
	Where string `json:"where"`
	Why   string `json:"why"`
}

// A record is an erasure that is pending. Its JSON is stored.
type record struct {
	Report
	User      string `json:"user"`
	SignedOut bool   `json:"signed_out,omitempty"`
	// Changing counts the passes that went through without an error, and changed something.
	Changing int `json:"changing,omitempty"`
}

// A receipt is an erasure that has ended. Its JSON is stored.
type receipt struct {
	Report
	// Told is set once a request has been shown the remains, and Closed once one has been told that all is done.
	Told   bool `json:"told,omitempty"`
	Closed bool `json:"closed,omitempty"`
}

// outdated reports whether another pass may do more, with the plugins that have run since a time.
func (r receipt) outdated(pluginsSince time.Time) bool {
	remains, reloaded := len(r.Remains) > 0, pluginsSince.After(r.Ended)
	if r.Closed {
		return remains || reloaded || time.Since(r.Ended) >= receiptTrust
	}
	return remains && reloaded
}

const (
	maxPending = 10_000
	// patience is how long a request waits to learn that there is nothing to erase.
	patience = 3 * time.Second
	// receiptTrust is how long a closed receipt with no remains spares a repeat another pass.
	receiptTrust = time.Minute
)

// Report returns a user's latest erasure, or nil.
func (s *Service) Report(ctx context.Context, user string) (*Report, error) {
	var report Report
	// A record becomes a receipt in one write, so this order misses neither.
	for _, c := range []*archive.Collection{s.pending, s.ended} {
		if found, err := c.Get(ctx, mention.Pseudonym(user), &report); err != nil {
			return nil, err
		} else if found {
			return &report, nil
		}
	}
	return nil, nil
}

// Request starts a user's erasure, unless one is under way or its end still stands.
// It returns nil once all is done and there is nothing more to tell.
func (s *Service) Request(ctx context.Context, user string) (*Report, error) {
	report, started, err := s.answer(ctx, user)
	if err != nil || !started {
		return report, err
	}
	s.tellNodes(ctx)
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !report.Found && report.Waiting == "" && backoff.Pause(waiting, 20*time.Millisecond) {
		if latest, err := s.Report(waiting, user); err != nil || latest == nil {
			break
		} else if report = latest; !report.Found && !report.Ended.IsZero() {
			report, _, err = s.answer(ctx, user)
			return report, err
		}
	}
	return report, nil
}

func (s *Service) answer(ctx context.Context, user string) (report *Report, started bool, err error) {
	key := mention.Pseudonym(user)
	err = s.options.Archive.Transact(ctx, []string{pendingName + "/" + key}, func() ([]archive.Posting, error) {
		var current record
		var last receipt
		report, started = &current.Report, false
		if found, err := s.pending.Get(ctx, key, &current); found || err != nil {
			return nil, err
		}
		found, err := s.ended.Get(ctx, key, &last)
		stands := found && !last.outdated(s.plugins.since(s.host.Kinds()))
		switch report = nil; {
		case err != nil:
			return nil, err
		case stands && !last.Told && len(last.Remains) > 0:
			last.Told, report = true, &last.Report
			return []archive.Posting{s.ended.Posting(key, last)}, nil
		case stands && !last.Closed:
			last.Closed = true
			return []archive.Posting{s.ended.Posting(key, last)}, nil
		case stands && !s.isStoredUnder(ctx, user):
			return nil, nil
		case s.countPending() >= maxPending:
			return nil, step.Errorf(step.CodeOverloaded, "%d erasures are waiting", maxPending)
		}
		current.User, current.Requested = user, time.Now().UTC()
		report, started = &current.Report, true
		return []archive.Posting{s.pending.Posting(key, current), s.ended.Deletion(key)}, nil
	})
	if erasing, _ := s.knows(key); err == nil && erasing && (report == nil || !report.Ended.IsZero()) {
		err = s.refresh(ctx) // The user may come back the moment that the caller is told.
	}
	return report, started, err
}

func (s *Service) countPending() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.erasing)
}

// isStoredUnder is a quick look for what an import, a webhook or an operator can
// store under a user's id without them. In doubt, it reports true.
func (s *Service) isStoredUnder(ctx context.Context, user string) bool {
	a := s.options.Archive
	for _, kind := range s.host.Kinds() {
		id := archive.ProfileID{Group: kind.ProfileGroup, User: user}
		rows, rowsErr := a.ReadProfile(ctx, id)
		mail, mailErr := a.Mailbox(id).List(ctx, archive.Page{Limit: 1, Tolerant: true})
		if len(rows)+len(mail) > 0 || rowsErr != nil || mailErr != nil {
			return true
		}
	}
	return slices.ContainsFunc([]string{bansName, mutesName}, func(name string) bool {
		found, err := a.Collection(name).Get(ctx, user, new(struct{}))
		return found || err != nil
	})
}
