package admin

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/internal/history"
	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/scrub"
	"github.com/gameserver/gameserver/internal/server/accounts"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world"
)

// usersAPI serves what support needs to know of a user, and to do for them.
type usersAPI struct {
	host     *host.Host
	archive  *archive.Archive
	accounts *accounts.Service
	bans     *bans
	voice    *voiceAPI
	nodes    nodeOps
	secrets  scrub.Scrubber
}

func userRoutes(a *api, voice *voiceAPI) {
	us := usersAPI{a.host, a.options.Archive, a.options.Accounts, a.bans, voice, a.nodes, a.secrets}
	const path = "/v1/users/{user}"
	route(a, operation{method: http.MethodGet, path: "/v1/users", id: "find-users", summary: "Find users by the start of their id, or by an identity"}, us.find)
	userRoute(a, operation{method: http.MethodGet, path: path, id: "get-user", summary: "Show where a user is, and their identities, profiles, ban and mail"}, us.get)
	userRoute(a, operation{method: http.MethodGet, path: path + "/history", id: "list-history", summary: "List what has happened to a user, newest first"}, us.listHistory)
	userRoute(a, operation{method: http.MethodGet, path: path + "/export", id: "export-user", summary: "Download all that is held about a user", timeout: exportTimeout}, us.export)
	userRoute(a, operation{method: http.MethodDelete, path: path + "/sessions", id: "sign-out", summary: "Sign a user out everywhere"}, us.signOut)
	userRoute(a, operation{method: http.MethodGet, path: path + "/mail", id: "list-mail", summary: "List a user's mail that was refused or waits"}, us.listMail)
	userRoute(a, operation{method: http.MethodPost, path: path + "/mail", id: "send-mail", summary: "Mail a user a command"}, us.sendMail)
	userRoute(a, operation{method: http.MethodDelete, path: path + "/mail/{group}/{id}", id: "withdraw-mail", summary: "Delete a letter that waits"}, us.withdrawLetter)
	us.identityRoutes(a)
}

// aboutUser is an input that names a user.
type aboutUser interface{ user() string }

func (in userInput) user() string { return in.User }

// userRoute is [route] for an input that names a user, whose id it checks.
func userRoute[In aboutUser, Out any](a *api, op operation, handle func(context.Context, *In) (Out, error)) {
	route(a, op, func(ctx context.Context, in *In) (out Out, err error) {
		if err := checkUser((*in).user()); err != nil {
			return out, err
		}
		return handle(ctx, in)
	})
}

// groups lists the profile groups in order, with those that have left the config but not the store.
func (us usersAPI) groups(ctx context.Context) (groups []string, _ error) {
	homes, err := us.archive.Homes(ctx)
	for _, home := range homes {
		if home.Profiles {
			groups = append(groups, home.Name)
		}
	}
	for _, kind := range us.host.Kinds() {
		groups = append(groups, kind.ProfileGroup)
	}
	slices.Sort(groups)
	return slices.Compact(groups), err
}

func (us usersAPI) banOf(user string) *ban {
	if b, banned := us.bans.find(user); banned {
		return &b
	}
	return nil
}

type userProfile struct {
	Group  string        `json:"group"`
	Rows   []archive.Row `json:"rows"`
	Damage string        `json:"damage,omitempty" doc:"Why its rows cannot be read"`
}

type userPage struct {
	accounts.Account
	Worlds   []world.Place `json:"worlds" doc:"Where they have a seat, on any node"`
	Profiles []userProfile `json:"profiles"`
	Ban      *ban          `json:"ban,omitempty"`
	Voice    *userVoice    `json:"voice,omitempty" doc:"Absent if the server has no voice"`
	Mail     []userLetter  `json:"mail" doc:"The first page of their mail"`
	MailNext string        `json:"mail_next,omitempty"`
	Stale    bool          `json:"stale,omitempty" doc:"A node or a world did not answer, so a seat or newer rows may be missing"`
}

// lettersOnPage is how much of their mail comes with a user.
const lettersOnPage = 100

// get saves no world, so that looking at a player costs their game nothing.
func (us usersAPI) get(ctx context.Context, in *userInput) (page userPage, err error) {
	if page.Account, err = us.accounts.Account(ctx, in.User); err != nil {
		return page, err
	}
	groups, err := us.groups(ctx)
	if err != nil {
		return page, err
	}
	page.Ban, page.Profiles = us.banOf(in.User), []userProfile{}
	page.Voice = us.voice.of(in.User)
	page.Worlds, page.Stale = us.host.Seats(ctx, in.User)
	for _, group := range groups {
		rows, stale, err := us.host.NewestProfile(ctx, archive.ProfileID{Group: group, User: in.User})
		rows = slices.DeleteFunc(rows, func(row archive.Row) bool { return strings.HasPrefix(row.Table, step.HostName+".") })
		switch page.Stale = page.Stale || stale; {
		case is[*archive.DamagedError](err):
			page.Profiles = append(page.Profiles, userProfile{group, []archive.Row{}, us.secrets.Text(err.Error())})
		case err != nil:
			return page, err
		case len(rows) > 0:
			page.Profiles = append(page.Profiles, userProfile{Group: group, Rows: rows})
		}
	}
	letters, err := us.letters(ctx, groups, in.User, "", lettersOnPage+1)
	page.Mail, page.MailNext = cutPage(letters, lettersOnPage, userLetter.cursor)
	return page, err
}

type userListInput struct {
	User  string `path:"user"`
	After string `query:"after" maxLength:"1024" doc:"The next member of the page before"`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

func (in userListInput) user() string { return in.User }

type historyPage struct {
	Entries []history.Entry `json:"entries"`
	Next    string          `json:"next,omitempty"`
}

func (us usersAPI) listHistory(ctx context.Context, in *userListInput) (page historyPage, _ error) {
	entries, err := us.history(ctx, in.User, in.After, in.Limit+1)
	page.Entries, page.Next = cutPage(entries, in.Limit, func(e history.Entry) string { return e.ID })
	return page, err
}

func (us usersAPI) history(ctx context.Context, user, after string, limit int) ([]history.Entry, error) {
	entries, err := history.Latest(ctx, us.archive, user, after, limit)
	for _, entry := range entries {
		if entry.Error != nil {
			entry.Error.Message = us.secrets.Text(entry.Error.Message)
		}
	}
	return entries, err
}

func (us usersAPI) signOut(ctx context.Context, in *userInput) (none, error) {
	return none{}, us.accounts.SignOut(ctx, in.User)
}
