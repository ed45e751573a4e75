package admin

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"

	"github.com/gameserver/gameserver/internal/erasure"
	"github.com/gameserver/gameserver/internal/erasure/mention"
	"github.com/gameserver/gameserver/internal/scrub"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/backend"
)

const erasePath, erasurePath = "/v1/users/{user}", "/v1/users/{user}/erasure"

// eraseAPI serves erasures.
type eraseAPI struct {
	service *erasure.Service
	secrets scrub.Scrubber
}

func eraseRoutes(a *api) {
	er := eraseAPI{a.options.Erasure, a.secrets}
	route(a, operation{method: http.MethodDelete, path: erasePath, id: "erase-user", summary: "Erase a user. Repeat it until it gives 204", status: http.StatusAccepted}, er.erase)
	a.spec.OpenAPI().Paths[erasePath].Delete.Responses["204"] = &huma.Response{Description: "All that can be erased has been"}
	route(a, operation{method: http.MethodGet, path: erasurePath, id: "get-erasure", summary: "Show how a user's erasure stands, and what it cannot reach"}, er.getErasure)
}

type erasureReport struct {
	State     string `json:"state" enum:"running,done"`
	Pseudonym string `json:"pseudonym" doc:"What stands for the id in the server's logs"`
	erasure.Report
	NotReached []string `json:"not_reached" doc:"What no erasure looks into"`
}

func (er eraseAPI) describe(user string, report *erasure.Report) *erasureReport {
	described := &erasureReport{State: "done", Pseudonym: mention.Pseudonym(user), Report: *report, NotReached: []string{
		"recordings of worlds", "damaged copies that were set aside in the store", backend.LastGoodFile, "earlier backups and exports",
		"the server's log output", "old bytes in the store's files, until they are written over",
	}}
	if report.Ended.IsZero() {
		described.State = "running"
	}
	described.Waiting, described.Remains = shorten(er.secrets.Text(report.Waiting), maxDetailBytes), orEmpty(report.Remains)
	for i, remain := range described.Remains {
		described.Remains[i].Why = shorten(er.secrets.Text(remain.Why), maxDetailBytes)
	}
	return described
}

func (er eraseAPI) erase(ctx context.Context, in *userInput) (*erasureReport, error) {
	if err := checkUser(in.User); err != nil {
		return nil, err
	}
	report, err := er.service.Request(ctx, in.User)
	if report == nil || err != nil {
		return nil, err
	}
	return er.describe(in.User, report), nil
}

func (er eraseAPI) getErasure(ctx context.Context, in *userInput) (erasureReport, error) {
	if err := checkUser(in.User); err != nil {
		return erasureReport{}, err
	}
	report, err := er.service.Report(ctx, in.User)
	if err != nil {
		return erasureReport{}, err
	} else if report == nil {
		return erasureReport{}, step.Errorf(step.CodeNotFound, "there is no erasure of that user")
	}
	return *er.describe(in.User, report), nil
}

// Settle implements [adminapi.API].
func (a *api) Settle(ctx context.Context, users []string) error {
	err := a.audit.Flush(ctx)
	for _, user := range users {
		err = errors.Join(err, a.bans.reread(ctx, user), a.mutes.reread(ctx, user))
		who := mention.Of(user)
		a.host.Crashes().Forget(func(text string) bool { return who.Replace(text) != text })
	}
	return err
}

// withoutErased keeps out of the audit log the id in a request that is about an
// erasure, or about a user who was erased.
func withoutErased(service *erasure.Service, r *http.Request, text string) string {
	user, query := chi.URLParam(r, "user"), r.URL.Query()
	if r.URL.RawPath != "" { // chi then routes by that
		user, _ = url.PathUnescape(user)
	}
	if user == userInQuery && query.Has("user") {
		user = ""
	}
	pattern := chi.RouteContext(r.Context()).RoutePattern()
	erasing := pattern == erasurePath || pattern == erasePath && r.Method == http.MethodDelete
	for _, id := range append(query["user"], query.Get("prefix"), user) {
		if id != "" && (erasing || service.Concerns(id)) {
			text = mention.Of(id).Mask(text)
		}
	}
	return text
}
