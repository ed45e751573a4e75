package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/suggest"
	"github.com/gameserver/gameserver/internal/world"
)

func (a *api) profileRoutes() {
	const path = "/v1/profiles/{group}/{user}"
	route(a, operation{method: http.MethodGet, path: path, id: "get-profile", summary: "Show a player's profile"}, a.getProfile)
	route(a, operation{method: http.MethodDelete, path: path, id: "delete-profile", summary: "Make the player leave, and delete their profile and mail"}, a.deleteProfile)
	route(a, operation{method: http.MethodGet, path: path + "/export", id: "export-profile", summary: "Download a profile and its mail"}, a.exportProfile)
	route(a, operation{method: http.MethodPost, path: path + "/import", id: "import-profile", summary: "Store an exported profile", maxBytes: maxImportBytes}, a.importProfile)
}

type profileInput struct {
	Group string `path:"group" doc:"A kind's profile group, by default its name"`
	User  string `path:"user"`
}

func (a *api) profileID(group, user string) (archive.ProfileID, error) {
	var groups []string
	for _, kind := range a.host.Kinds() {
		groups = append(groups, kind.ProfileGroup)
	}
	if !slices.Contains(groups, group) {
		return archive.ProfileID{}, step.Errorf(step.CodeNotFound, "no kind has the profile group %.64q%s", group, suggest.Hint(group, groups))
	}
	return archive.ProfileID{Group: group, User: user}, checkUser(user)
}

// saveHolder saves the world that holds a profile, if one does, and reports
// whether the store is now up to date.
func (a *api) saveHolder(ctx context.Context, id archive.ProfileID) bool {
	return !slices.ContainsFunc(a.nodes.saveHolder(ctx, id), func(saved cluster.Reply[bool]) bool { return !saved.Value })
}

// worldsOfGroup gives this node's worlds that may hold a profile of a group.
func (a *api) worldsOfGroup(group string) []*world.World {
	return slices.DeleteFunc(a.host.Worlds(), func(w *world.World) bool {
		kind, err := a.host.Kind(w.ID.Kind)
		return err != nil || kind.ProfileGroup != group || !kind.Plan().Profiles
	})
}

func (a *api) kickHolderHere(ctx context.Context, id archive.ProfileID) (none, error) {
	worlds := a.worldsOfGroup(id.Group)
	askWorlds(ctx, worlds, func(ctx context.Context, i int) {
		_, _ = worlds[i].Kick(ctx, id.User, step.Errorf(step.CodeKicked, "an operator deleted your profile"))
	})
	return none{}, nil
}

func (a *api) saveHolderHere(ctx context.Context, id archive.ProfileID) (bool, error) {
	worlds := a.worldsOfGroup(id.Group)
	var stale atomic.Bool
	askWorlds(ctx, worlds, func(brief context.Context, i int) {
		players, err := worlds[i].Players(brief)
		if slices.ContainsFunc(players, func(p world.Player) bool { return p.User == id.User }) {
			err = worlds[i].Save(ctx, "")
		}
		if err != nil {
			stale.Store(true)
		}
	})
	return !stale.Load(), nil
}

type profile struct {
	Group string            `json:"group"`
	User  string            `json:"user"`
	Rows  []archive.Row     `json:"rows"`
	Mail  []archive.Message `json:"mail" doc:"Durable messages that wait for the player"`
	Stale bool              `json:"stale,omitempty" doc:"A world that may hold newer data could not be saved"`
}

func (a *api) getProfile(ctx context.Context, in *profileInput) (profile, error) {
	id, err := a.profileID(in.Group, in.User)
	if err != nil {
		return profile{}, err
	}
	current := a.saveHolder(ctx, id)
	rows, err := a.options.Archive.ReadProfile(ctx, id)
	if err != nil {
		return profile{}, err
	}
	mail, err := a.options.Archive.Mailbox(id).List(ctx, archive.Page{})
	if err == nil && len(rows)+len(mail) == 0 {
		err = step.Errorf(step.CodeNotFound, "nothing is stored for %q in profile group %s", id.User, id.Group)
	}
	return profile{id.Group, id.User, orEmpty(rows), orEmpty(mail), !current}, err
}

func (a *api) exportProfile(ctx context.Context, in *profileInput) (json.RawMessage, error) {
	id, err := a.profileID(in.Group, in.User)
	if err != nil {
		return nil, err
	}
	current := a.saveHolder(ctx, id)
	file, err := a.options.Archive.ExportProfile(ctx, id)
	if err == nil && !current {
		file = archive.MarkStale(file)
	}
	return file, err
}

func (a *api) deleteProfile(ctx context.Context, in *profileInput) (none, error) {
	id, err := a.profileID(in.Group, in.User)
	if err != nil {
		return none{}, err
	}
	a.nodes.kickHolder(ctx, id) // to tell the player why; the deletion removes them in any case
	if err := a.host.DeleteProfile(ctx, id); err != nil {
		return none{}, err
	}
	return none{}, a.deleteRefusedMail(ctx, id)
}

type importProfileInput struct {
	Group     string `path:"group"`
	User      string `path:"user"`
	Overwrite bool   `query:"overwrite" doc:"Replace the profile if it exists"`
	Force     bool   `query:"force" doc:"Accept a profile from another group"`
	RawBody   []byte
}

func (a *api) importProfile(ctx context.Context, in *importProfileInput) (none, error) {
	id, err := a.profileID(in.Group, in.User)
	if err != nil {
		return none{}, err
	}
	file, err := archive.ParseProfile(in.RawBody)
	if err == nil {
		err = checkProfileFits(file, id, in.Force)
	}
	if err != nil {
		return none{}, err
	}
	return none{}, a.options.Archive.ImportProfile(ctx, id, file, in.Overwrite)
}

func checkProfileFits(file archive.ProfileFile, id archive.ProfileID, force bool) error {
	for _, row := range file.Rows {
		if owner := cmp.Or(row.Owner, file.ID.User); owner != id.User && !strings.HasPrefix(row.Table, step.HostName+".") {
			return conflict("the file has rows of %q, such as %.200q in %s. A row's key names its owner, so the game would not find them for %q",
				owner, row.Key, row.Table, id.User)
		}
	}
	if file.ID != id && !force {
		return conflict("the file is the profile %s, not %s; add ?force=true to import it all the same", file.ID, id)
	}
	return nil
}
