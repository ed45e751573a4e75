package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/scrub"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world/post"
)

// worldMailAPI serves the letters to worlds. It reads only the store, so it starts no world.
type worldMailAPI struct {
	host    *host.Host
	archive *archive.Archive
	secrets scrub.Scrubber
}

func worldMailRoutes(a *api) {
	wm := worldMailAPI{a.host, a.options.Archive, a.secrets}
	const path = "/v1/world-mail/refused/{kind}/{name}/{id}"
	route(a, operation{method: http.MethodGet, path: "/v1/world-mail", id: "list-world-mail", summary: "List the mail that waits for worlds"}, wm.lister(post.WorldMail))
	route(a, operation{method: http.MethodGet, path: "/v1/world-mail/refused", id: "list-refused-world-mail", summary: "List the mail that worlds refused, with nobody to tell"}, wm.lister(post.RefusedWorldMail))
	route(a, operation{method: http.MethodPost, path: path + "/retry", id: "retry-world-mail", summary: "Put a refused letter back in its world's mailbox"}, wm.retry)
	route(a, operation{method: http.MethodDelete, path: path, id: "discard-world-mail", summary: "Delete a letter that a world refused, or one that waits and is damaged"}, wm.discard)
}

type worldLetter struct {
	State   string          `json:"state" enum:"refused,waiting"`
	Kind    string          `json:"kind"`
	Name    string          `json:"name"`
	ID      string          `json:"id"`
	Command string          `json:"command" doc:"For a reply, the command that it answers"`
	Reply   bool            `json:"reply,omitempty" doc:"It brings the result of a letter that this world sent"`
	Input   json.RawMessage `json:"input,omitempty"`
	From    string          `json:"from" doc:"The world that sent it, as kind/name"`
	Sender  string          `json:"sender,omitempty" doc:"The plugin that sent it"`
	At      time.Time       `json:"at" doc:"When it was refused, or if it waits when it was first sent"`
	Expires time.Time       `json:"expires,omitzero" doc:"After this it is refused"`
	Error   *step.Error     `json:"error,omitempty" doc:"The refusal, or why the letter cannot be read"`
}

func (l worldLetter) cursor() string { return post.WorldMailID(l.Kind+"/"+l.Name, l.ID) }

// describeWorldLetter takes an entry of [post.WorldMail] or [post.RefusedWorldMail].
func describeWorldLetter(collection string, entry archive.Message, secrets scrub.Scrubber) worldLetter {
	l := worldLetter{State: stateWaiting}
	l.Kind, l.Name, l.ID = post.Addressee(entry.ID)
	var stored post.RefusedLetter
	if collection == post.WorldMail {
		l.At, l.Error = post.TimeOf(l.ID), decodeListed(entry, &stored.Letter)
	} else {
		unreadable := decodeListed(entry, &stored)
		stored.Error.Message = secrets.Text(stored.Error.Message)
		l.State, l.At, l.Error = stateRefused, cmp.Or(stored.At, post.TimeOf(l.ID)), cmp.Or(unreadable, &stored.Error)
	}
	letter := &stored.Letter
	l.Command, l.Input, l.From, l.Sender, l.Expires = letter.Command, letter.Input, letter.From, letter.Sender, letter.Expires
	if letter.Answers != nil {
		l.Command, l.Reply = letter.Answers.Command, true
	}
	return l
}

type worldMailInput struct {
	World string `query:"world" maxLength:"129" doc:"Only the mail to this kind, or to this kind/name"`
	After string `query:"after" maxLength:"1024" doc:"The next member of the page before"`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

type worldMailPage struct {
	Letters []worldLetter `json:"letters"`
	Next    string        `json:"next,omitempty"`
}

func (wm worldMailAPI) lister(collection string) func(context.Context, *worldMailInput) (worldMailPage, error) {
	return func(ctx context.Context, in *worldMailInput) (page worldMailPage, _ error) {
		read := archive.Page{After: in.After, Limit: in.Limit + 1, Tolerant: true}
		if in.World != "" {
			read.Prefix = strings.TrimSuffix(in.World, "/") + "/"
		}
		entries, err := wm.archive.Collection(collection).List(ctx, read)
		for _, entry := range entries {
			page.Letters = append(page.Letters, describeWorldLetter(collection, entry, wm.secrets))
		}
		page.Letters, page.Next = cutPage(page.Letters, in.Limit, worldLetter.cursor)
		return page, err
	}
}

type worldLetterInput struct {
	Kind string `path:"kind" maxLength:"64"`
	Name string `path:"name" maxLength:"64"`
	ID   string `path:"id" maxLength:"255"`
}

func (in *worldLetterInput) entryID() string { return post.WorldMailID(in.Kind+"/"+in.Name, in.ID) }

type retryWorldLetterInput struct {
	Kind  string `path:"kind" maxLength:"64"`
	Name  string `path:"name" maxLength:"64"`
	ID    string `path:"id" maxLength:"255"`
	Force bool   `query:"force" doc:"Run it even though it has expired"`
}

// retry keeps the letter's id, by which its world knows whether it has run.
func (wm worldMailAPI) retry(ctx context.Context, in *retryWorldLetterInput) (none, error) {
	which := &worldLetterInput{in.Kind, in.Name, in.ID}
	var back []archive.Posting
	err := wm.take(ctx, which, func(body json.RawMessage) ([]archive.Posting, error) {
		refused, err := decodeRefused(body)
		if err != nil {
			return nil, err
		}
		if in.Force {
			refused.Letter.Expires = time.Time{}
		}
		back = []archive.Posting{wm.archive.Collection(post.WorldMail).Posting(which.entryID(), refused.Letter)}
		return back, wm.checkDeliverable(in.Kind, &refused.Letter)
	})
	if err == nil {
		wm.host.Posted(back)
	}
	return none{}, err
}

// checkDeliverable keeps a letter from going back only to wait for ever, or to be refused for a reason that is known now.
func (wm worldMailAPI) checkDeliverable(kind string, letter *post.Letter) error {
	reason := wm.host.RefusesMail(kind, letter.Command)
	switch _, err := wm.host.Kind(kind); {
	case err != nil:
		return conflict("the letter cannot be delivered: %s", refusal.Of(err).Message)
	case letter.Answers != nil:
		return nil
	case reason != nil:
		return conflict("the letter cannot be delivered: %s", reason.Message)
	case len(letter.Input) > step.MaxLetterBytes:
		return conflict("a letter to a world holds at most %d bytes", step.MaxLetterBytes)
	case !letter.Expires.IsZero() && time.Now().After(letter.Expires):
		return newProblem(http.StatusConflict, step.CodeExpired, "its sender wanted it not to run after %s; add ?force=true to run it all the same", letter.Expires.UTC().Format(time.RFC3339))
	default:
		return nil
	}
}

func (wm worldMailAPI) discard(ctx context.Context, in *worldLetterInput) (none, error) {
	// No world can refuse a letter that it cannot read, so that one would wait for ever.
	err := wm.archive.Collection(post.WorldMail).Take(ctx, in.entryID(), func(body json.RawMessage) ([]archive.Posting, error) {
		if json.Unmarshal(body, new(post.Letter)) == nil {
			return nil, archive.ErrNotFound
		}
		return nil, nil
	})
	if errors.Is(err, archive.ErrNotFound) {
		err = wm.take(ctx, in, func(json.RawMessage) ([]archive.Posting, error) { return nil, nil })
	}
	return none{}, err
}

func (wm worldMailAPI) take(ctx context.Context, in *worldLetterInput, exchange func(json.RawMessage) ([]archive.Posting, error)) error {
	err := wm.archive.Collection(post.RefusedWorldMail).Take(ctx, in.entryID(), func(body json.RawMessage) ([]archive.Posting, error) {
		if refused, err := decodeRefused(body); err == nil {
			callerOf(ctx).details = fmt.Sprintf("%s from %s", refused.Letter.Command, refused.Letter.From)
		}
		return exchange(body)
	})
	if errors.Is(err, archive.ErrNotFound) {
		return step.Errorf(step.CodeNotFound, "world %s/%s has no refused letter %q", in.Kind, in.Name, in.ID)
	}
	return err
}
