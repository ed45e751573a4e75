package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/scrub"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world/post"
)

// mailAPI serves the mail that handlers refused.
type mailAPI struct {
	host    *host.Host
	archive *archive.Archive
	secrets scrub.Scrubber
}

func mailRoutes(a *api) {
	ml := mailAPI{a.host, a.options.Archive, a.secrets}
	const path = "/v1/mail/refused/{group}/{user}/{id}"
	route(a, operation{method: http.MethodGet, path: "/v1/mail/refused", id: "list-refused-mail", summary: "List the mail that handlers refused"}, ml.listRefusedMail)
	route(a, operation{method: http.MethodPost, path: path + "/retry", id: "retry-mail", summary: "Put a refused letter back in its user's mailbox"}, ml.retryLetter)
	route(a, operation{method: http.MethodDelete, path: path, id: "discard-mail", summary: "Delete a refused letter"}, ml.discardLetter)
	worldMailRoutes(a)
}

type refusedMailInput struct {
	Group string `query:"group" doc:"Only this profile group's"`
	User  string `query:"user" doc:"Only this user's"`
	After string `query:"after" maxLength:"2048" doc:"The next member of the page before"`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

func (ml mailAPI) listRefusedMail(ctx context.Context, in *refusedMailInput) (page mailPage, _ error) {
	for _, prefix := range ml.refusedMailPrefixes(in.Group, in.User) {
		letters, err := ml.refused(ctx, archive.Page{Prefix: prefix, After: in.After, Limit: in.Limit + 1})
		if err != nil {
			return page, err
		}
		page.Letters = append(page.Letters, letters...)
	}
	page.Letters, page.Next = cutPage(page.Letters, in.Limit, func(l userLetter) string { return post.RefusedID(l.Group, l.User, l.ID) })
	return page, nil
}

func (ml mailAPI) refused(ctx context.Context, page archive.Page) (letters []userLetter, _ error) {
	page.Tolerant = true
	entries, err := ml.archive.Collection(post.Refused).List(ctx, page)
	for _, entry := range entries {
		var r post.RefusedLetter
		if unreadable := decodeListed(entry, &r); unreadable != nil {
			r = post.RefusedLetter{Error: *unreadable}
			r.Group, r.User, r.ID = post.SplitRefusedID(entry.ID)
			r.At = post.TimeOf(r.ID)
		}
		r.Error.Message = ml.secrets.Text(r.Error.Message)
		letters = append(letters, userLetter{stateRefused, r.Group, r.User, r.ID, r.Letter.Command, r.Letter.Input, r.Letter.Sender, r.At, &r.Error, r.World})
	}
	return letters, err
}

// decodeListed decodes an entry of a tolerant [archive.Page]. If it cannot, it gives
// the error that the entry is listed with, so that it does not hide the others.
func decodeListed(entry archive.Message, into any) *step.Error {
	if entry.Body == nil {
		return step.Errorf(step.CodeCannotLoad, "the entry %q is damaged, or in a newer format", entry.ID)
	}
	if err := json.Unmarshal(entry.Body, into); err != nil {
		return step.Errorf(step.CodeCannotLoad, "the entry %q cannot be read: %v", entry.ID, err)
	}
	return nil
}

// refusedMailPrefixes gives, in order, the starts of the ids that a filter matches.
func (ml mailAPI) refusedMailPrefixes(group, user string) (prefixes []string) {
	switch {
	case group == "" && user == "":
		return []string{""}
	case user == "":
		return []string{strings.TrimSuffix(post.RefusedID(group, "", ""), "/")}
	case group != "":
		return []string{post.RefusedID(group, user, "")}
	}
	for _, kind := range ml.host.Kinds() {
		prefixes = append(prefixes, post.RefusedID(kind.ProfileGroup, user, ""))
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}

func decodeRefused(body json.RawMessage) (refused post.RefusedLetter, _ error) {
	if err := json.Unmarshal(body, &refused); err != nil {
		return refused, fmt.Errorf("read a refused letter: %w", err)
	}
	return refused, nil
}

type letterInput struct {
	Group string `path:"group"`
	User  string `path:"user"`
	ID    string `path:"id" maxLength:"255"`
}

func (ml mailAPI) retryLetter(ctx context.Context, in *letterInput) (none, error) {
	var back []archive.Posting
	err := ml.takeLetter(ctx, in, func(body json.RawMessage) ([]archive.Posting, error) {
		refused, err := decodeRefused(body)
		if err != nil {
			return nil, err
		} else if refused.Letter.RunAs == step.ByAdmin && !roleNamed(callerOf(ctx).role).mailsAnything {
			return nil, notForSupport(refused.Letter.Command)
		}
		// The receipt of a command that it finished has the refusal, and would give it again.
		body, err = json.Marshal(post.Letter{StoredCall: refused.Letter.StoredCall})
		back = []archive.Posting{{To: archive.ProfileID{Group: in.Group, User: in.User}, Message: archive.Message{ID: in.ID, Body: body}}}
		return back, err
	})
	if err == nil {
		ml.host.Posted(back)
	}
	return none{}, err
}

func (ml mailAPI) discardLetter(ctx context.Context, in *letterInput) (none, error) {
	return none{}, ml.takeLetter(ctx, in, func(json.RawMessage) ([]archive.Posting, error) { return nil, nil })
}

func (ml mailAPI) takeLetter(ctx context.Context, in *letterInput, exchange func(json.RawMessage) ([]archive.Posting, error)) error {
	err := ml.archive.Collection(post.Refused).Take(ctx, post.RefusedID(in.Group, in.User, in.ID), func(body json.RawMessage) ([]archive.Posting, error) {
		if refused, err := decodeRefused(body); err == nil {
			callerOf(ctx).details = refused.Letter.Command
		}
		return exchange(body)
	})
	if errors.Is(err, archive.ErrNotFound) {
		return step.Errorf(step.CodeNotFound, "%q has no refused letter %q in profile group %.64q", in.User, in.ID, in.Group)
	}
	return err
}

func deleteRefusedMail(ctx context.Context, from *archive.Archive, id archive.ProfileID) error {
	page := archive.Page{Prefix: post.RefusedID(id.Group, id.User, ""), Limit: post.PageSize, Tolerant: true}
	_, err := from.Collection(post.Refused).DeleteFunc(ctx, page, func(archive.Message) bool { return true })
	return err
}
