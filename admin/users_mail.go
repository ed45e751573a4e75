package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/suggest"
	"github.com/gameserver/gameserver/internal/world/calls"
	"github.com/gameserver/gameserver/internal/world/post"
)

// The states of a letter, in the order that they are listed.
const stateRefused, stateWaiting = "refused", "waiting"

type userLetter struct {
	State   string          `json:"state" enum:"refused,waiting"`
	Group   string          `json:"group"`
	User    string          `json:"user"`
	ID      string          `json:"id"`
	Command string          `json:"command"`
	Input   json.RawMessage `json:"input"`
	Sender  string          `json:"sender" doc:"The plugin or admin token that mailed it"`
	At      time.Time       `json:"at" doc:"When it was refused, or if it waits when it was sent"`
	Error   *step.Error     `json:"error,omitempty" doc:"The handler's refusal, or why the letter cannot be read"`
	World   string          `json:"world,omitempty" doc:"Where it was refused, as kind/name"`
}

func (l userLetter) cursor() string { return l.State + "/" + l.Group + "/" + l.ID }

type mailPage struct {
	Letters []userLetter `json:"letters"`
	Next    string       `json:"next,omitempty"`
}

func (us usersAPI) listMail(ctx context.Context, in *userListInput) (page mailPage, _ error) {
	groups, err := us.groups(ctx)
	if err != nil {
		return page, err
	}
	letters, err := us.letters(ctx, groups, in.User, in.After, in.Limit+1)
	page.Letters, page.Next = cutPage(letters, in.Limit, userLetter.cursor)
	return page, err
}

// letters lists a user's mail from a cursor, until it has at least limit. A limit of zero is none.
func (us usersAPI) letters(ctx context.Context, groups []string, user, cursor string, limit int) (letters []userLetter, _ error) {
	fromState, rest, _ := strings.Cut(cursor, "/")
	fromGroup, fromID, _ := strings.Cut(rest, "/")
	for _, state := range []string{stateRefused, stateWaiting} {
		for _, group := range groups {
			order, after := cmp.Or(cmp.Compare(state, fromState), cmp.Compare(group, fromGroup)), ""
			if order < 0 || limit > 0 && len(letters) >= limit {
				continue
			} else if order == 0 {
				after = fromID
			}
			read := us.waitingLetters
			if state == stateRefused {
				read = us.refusedLetters
			}
			found, err := read(ctx, archive.ProfileID{Group: group, User: user}, after, limit)
			if err != nil {
				return nil, err
			}
			letters = append(letters, found...)
		}
	}
	return letters, nil
}

func (us usersAPI) refusedLetters(ctx context.Context, id archive.ProfileID, after string, limit int) (letters []userLetter, _ error) {
	page := archive.Page{Prefix: post.RefusedID(id.Group, id.User, ""), After: post.RefusedID(id.Group, id.User, after), Limit: limit}
	return mailAPI{us.host, us.archive, us.secrets}.refused(ctx, page)
}

func (us usersAPI) waitingLetters(ctx context.Context, id archive.ProfileID, after string, limit int) (letters []userLetter, _ error) {
	entries, err := us.archive.Mailbox(id).List(ctx, archive.Page{After: after, Limit: limit, Tolerant: true})
	for _, entry := range entries {
		var l post.Letter
		unreadable := decodeListed(entry, &l)
		if unreadable != nil {
			l.Input = entry.Body // No world can run it, but whatever it holds can still be seen.
		}
		letters = append(letters, userLetter{
			State: stateWaiting, Group: id.Group, User: id.User, ID: entry.ID, Command: l.Command, Input: l.Input, Sender: l.Sender,
			At: post.TimeOf(entry.ID), Error: unreadable,
		})
	}
	return letters, err
}

func (in letterInput) user() string { return in.User }

func (us usersAPI) withdrawLetter(ctx context.Context, in *letterInput) (none, error) {
	err := us.archive.Mailbox(archive.ProfileID{Group: in.Group, User: in.User}).Take(ctx, in.ID, func(body json.RawMessage) ([]archive.Posting, error) {
		if letter := new(post.Letter); json.Unmarshal(body, letter) == nil {
			callerOf(ctx).details = letter.Command
		}
		return nil, nil
	})
	if errors.Is(err, archive.ErrNotFound) {
		err = step.Errorf(step.CodeNotFound, "no letter %q waits for %q in profile group %.64q", in.ID, in.User, in.Group)
	}
	return none{}, err
}

type newLetter struct {
	Kind    string          `json:"kind" doc:"Any kind of the profile group that is to get it"`
	Command string          `json:"command"`
	Input   json.RawMessage `json:"input,omitempty" doc:"The default is {}"`
	NewUser bool            `json:"new_user,omitempty" doc:"Mails it even if nothing is held about the user yet"`
}

type sendMailInput struct {
	User string `path:"user"`
	Key  string `header:"Idempotency-Key" doc:"A repeat gives the first letter's id, and mails nothing"`
	Body newLetter
}

func (in sendMailInput) user() string { return in.User }

type sentLetter struct {
	Group string `json:"group"`
	ID    string `json:"id"`
}

func (us usersAPI) sendMail(ctx context.Context, in *sendMailInput) (sent sentLetter, err error) {
	who := callerOf(ctx)
	call := step.StoredCall{Command: in.Body.Command, Input: in.Body.Input, Sender: who.name, Service: true}
	if call.Input == nil {
		call.Input = json.RawMessage("{}")
	}
	who.details = call.Command + " " + string(call.Input)
	if err := (&calls.Command{Key: in.Key, Input: call.Input}).Check(); err != nil {
		return sent, err
	}
	kind, err := us.host.Kind(in.Body.Kind)
	if err != nil {
		return sent, err
	}
	if call.RunAs, err = us.callerFor(kind.ProfileGroup, call.Command, roleNamed(who.role)); err != nil {
		return sent, err
	}
	if !in.Body.NewUser {
		if err := us.checkKnown(ctx, in.User); err != nil {
			return sent, err
		}
	}
	sent = sentLetter{kind.ProfileGroup, post.NewID(time.Now())}
	letter := us.archive.Mailbox(archive.ProfileID{Group: sent.Group, User: in.User}).Posting(sent.ID, post.Letter{StoredCall: call})
	if in.Key == "" {
		err = us.archive.Post(ctx, letter)
	} else {
		sent, err = us.postOnce(ctx, in.Key, mailReceipt{sent, step.Fingerprint(sent.Group+" "+call.Command, call.Input)}, letter)
	}
	if err != nil && !is[*step.Error](err) {
		return sent, step.Errorf(step.CodeOutcomeUnknown, "the store may or may not have taken the letter: %v", err)
	} else if err == nil {
		us.host.Posted([]archive.Posting{letter})
	}
	return sent, err
}

// callerFor is [role.mailsAs] in the first kind of a profile group that takes the letter.
func (us usersAPI) callerFor(group, name string, sender role) (step.Caller, error) {
	known := map[string]bool{}
	var refusal error
	for _, kind := range us.host.Kinds() {
		if kind.ProfileGroup != group {
			continue
		}
		plan := kind.Plan()
		for name := range plan.Commands {
			known[name] = true
		}
		command := plan.Commands[name]
		if command == nil {
			continue
		}
		as, err := sender.mailsAs(kind.Name, plan, command)
		if err == nil {
			return as, nil
		} else if refusal == nil || plan.Profiles {
			refusal = err
		}
	}
	hint := suggest.Hint(name[:min(len(name), 128)], slices.Sorted(maps.Keys(known)))
	return 0, cmp.Or[error](refusal, step.Errorf(step.CodeUnknownCommand, "no kind of the profile group %s has the command %.128q%s", group, name, hint))
}

// mailsAs says as whom an operator's letter runs: as the admin, or for a command
// that takes only plugins' mail, as a plugin. A command that is also ByPlayer
// speaks for its player, and one that is also ByAdmin, such as dialogue.set, may
// act on a whole world, so those need mailsAnything.
func (r role) mailsAs(kind string, plan *engine.Plan, command *engine.Command) (step.Caller, error) {
	asAdmin := command.Callers&(step.ByAdmin|step.ByPlayer) != 0
	switch {
	case !plan.Profiles:
		return 0, conflict("mail for %s would wait for ever: kind %s saves no profile", command.Name, kind)
	case command.Callers == step.ByWebhook:
		return 0, step.Errorf(step.CodeForbidden, "%s is only for webhooks", command.Name)
	case !asAdmin && command.Callers&step.ByPlugin == 0:
		return 0, step.Errorf(step.CodeForbidden, "%s takes no mail", command.Name)
	case !r.mailsAnything && asAdmin:
		return 0, notForSupport(command.Name)
	case !r.mailsAnything && !keepsProfile(plan, command.Plugin):
		return 0, step.Errorf(step.CodeForbidden, "this token may mail only to plugins that keep a profile, and %s keeps none", command.Plugin.Name)
	case asAdmin:
		return step.ByAdmin, nil
	default:
		return step.ByPlugin, nil
	}
}

func notForSupport(command string) error {
	return step.Errorf(step.CodeForbidden, "%s is declared ByPlayer or ByAdmin, so only a write token may mail it", command)
}

// keepsProfile tells a plugin that deals with players from one, such as save, whose commands act on a whole world.
func keepsProfile(plan *engine.Plan, plugin *engine.Plugin) bool {
	return slices.ContainsFunc(plan.Tables, func(t *engine.Table) bool { return t.Plugin == plugin && t.InProfile() })
}

// A mailReceipt is stored under a hash of a user and an idempotency key.
type mailReceipt struct {
	sentLetter
	Fingerprint uint64 `json:"fingerprint,string"`
}

// receiptsSwept is how many other receipts a new one looks at, to delete those
// that have expired. Their keys are hashes, so these are a fair sample.
const receiptsSwept = 16

// postOnce stores a letter with its receipt, unless the key has one already.
func (us usersAPI) postOnce(ctx context.Context, key string, receipt mailReceipt, letter archive.Posting) (sent sentLetter, _ error) {
	receipts, id := us.archive.Collection("mail-keys"), fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q%q", letter.To.User, key)))
	err := us.archive.Transact(ctx, []string{"mail-keys/" + id}, func() ([]archive.Posting, error) {
		first := receipt
		found, err := receipts.Get(ctx, id, &first)
		if sent = first.sentLetter; first.Fingerprint != receipt.Fingerprint {
			return nil, step.Errorf(step.CodeKeyConflict, "that idempotency key was used for another letter to this user")
		} else if found || err != nil {
			return nil, err
		}
		postings := []archive.Posting{letter, receipts.Posting(id, receipt)}
		others, err := receipts.List(ctx, archive.Page{After: id, Limit: receiptsSwept})
		for _, other := range others {
			var old mailReceipt
			if json.Unmarshal(other.Body, &old) == nil && us.archive.SafeTime(time.Now()).Sub(post.TimeOf(old.ID)) > calls.KeyLifetime {
				postings = append(postings, receipts.Deletion(other.ID))
			}
		}
		return postings, err
	})
	return sent, err
}
