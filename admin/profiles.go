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
	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/suggest"
	"github.com/gameserver/gameserver/internal/world"
)

// profilesAPI serves players' profiles, wherever they are held.
type profilesAPI struct {
	host    *host.Host
	archive *archive.Archive
	nodes   nodeOps
}

func profileRoutes(a *api) {
	pr := profilesAPI{a.host, a.options.Archive, a.nodes}
	const path = "/v1/profiles/{group}/{user}"
	route(a, operation{method: http.MethodGet, path: path, id: "get-profile", summary: "Show a player's profile"}, pr.getProfile)
	route(a, operation{method: http.MethodDelete, path: path, id: "delete-profile", summary: "Make the player leave, and delete their profile and mail"}, pr.deleteProfile)
	route(a, operation{method: http.MethodGet, path: path + "/export", id: "export-profile", summary: "Download a profile and its mail"}, pr.exportProfile)
	route(a, operation{method: http.MethodPost, path: path + "/import", id: "import-profile", summary: "Store an exported profile", maxBytes: maxImportBytes}, pr.importProfile)
}

type profileInput struct {
	Group string `path:"group" doc:"A kind's profile group, by default its name"`
	User  string `path:"user"`
}

func (pr profilesAPI) profileID(group, user string) (archive.ProfileID, error) {
	var groups []string
	for _, kind := range pr.host.Kinds() {
		groups = append(groups, kind.ProfileGroup)
	}
	if !slices.Contains(groups, group) {
		return archive.ProfileID{}, step.Errorf(step.CodeNotFound, "no kind has the profile group %.64q%s", group, suggest.Hint(group, groups))
	}
	return archive.ProfileID{Group: group, User: user}, checkUser(user)
}

// saveHolder saves the world that holds a profile, if one does, and reports
// whether the store is now up to date.
func (pr profilesAPI) saveHolder(ctx context.Context, id archive.ProfileID) bool {
	return !slices.ContainsFunc(pr.nodes.saveHolder(ctx, id), func(saved cluster.Reply[bool]) bool { return !saved.Value })
}

// worldsOfGroup gives this node's worlds that may hold a profile of a group.
func (pr profilesAPI) worldsOfGroup(group string) []*world.World {
	return slices.DeleteFunc(pr.host.Worlds(), func(w *world.World) bool {
		kind, err := pr.host.Kind(w.ID.Kind)
		return err != nil || kind.ProfileGroup != group || !kind.Plan().Profiles
	})
}

func (pr profilesAPI) kickHolderHere(ctx context.Context, id archive.ProfileID) (none, error) {
	worlds := pr.worldsOfGroup(id.Group)
	askWorlds(ctx, worlds, func(ctx context.Context, i int) {
		_, _ = worlds[i].Kick(ctx, id.User, step.Errorf(step.CodeKicked, "an operator deleted your profile"))
	})
	return none{}, nil
}

func (pr profilesAPI) saveHolderHere(ctx context.Context, id archive.ProfileID) (bool, error) {
	worlds := pr.worldsOfGroup(id.Group)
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

func (pr profilesAPI) getProfile(ctx context.Context, in *profileInput) (profile, error) {
	id, err := pr.profileID(in.Group, in.User)
	if err != nil {
		return profile{}, err
	}
	current := pr.saveHolder(ctx, id)
	rows, err := pr.archive.ReadProfile(ctx, id)
	if err != nil {
		return profile{}, err
	}
	mail, err := pr.archive.Mailbox(id).List(ctx, archive.Page{Tolerant: true})
	if err == nil && len(rows)+len(mail) == 0 {
		err = step.Errorf(step.CodeNotFound, "nothing is stored for %q in profile group %s", id.User, id.Group)
	}
	return profile{id.Group, id.User, orEmpty(rows), orEmpty(mail), !current}, err
}

func (pr profilesAPI) exportProfile(ctx context.Context, in *profileInput) (json.RawMessage, error) {
	id, err := pr.profileID(in.Group, in.User)
	if err != nil {
		return nil, err
	}
	current := pr.saveHolder(ctx, id)
	file, err := pr.archive.ExportProfile(ctx, id)
	if err == nil && !current {
		file = archive.MarkStale(file)
	}
	return file, err
}

func (pr profilesAPI) deleteProfile(ctx context.Context, in *profileInput) (none, error) {
	id, err := pr.profileID(in.Group, in.User)
	if err != nil {
		return none{}, err
	}
	pr.nodes.kickHolder(ctx, id) // to tell the player why; the deletion removes them in any case
	if err := pr.host.DeleteProfile(ctx, id); err != nil {
		return none{}, err
	}
	return none{}, deleteRefusedMail(ctx, pr.archive, id)
}

type importProfileInput struct {
	Group     string `path:"group"`
	User      string `path:"user"`
	Overwrite bool   `query:"overwrite" doc:"Replace the profile if it exists"`
	Force     bool   `query:"force" doc:"Accept a profile from another group"`
	RawBody   []byte
}

func (pr profilesAPI) importProfile(ctx context.Context, in *importProfileInput) (none, error) {
	id, err := pr.profileID(in.Group, in.User)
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
	return none{}, pr.archive.ImportProfile(ctx, id, file, in.Overwrite)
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
