package admin

import (
	"context"
	"errors"
	"io/fs"
	"mime"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world"
)

// recordingsAPI serves worlds' recordings.
type recordingsAPI struct {
	host *host.Host
}

func recordingRoutes(a *api) {
	rc := recordingsAPI{a.host}
	worldRoute(a, operation{method: http.MethodPut, path: "/recording", id: "start-recording", summary: "Record a running world, unless it is being recorded"},
		ifRunning(a, controlRecording((*world.World).StartRecording)))
	worldRoute(a, operation{method: http.MethodDelete, path: "/recording", id: "stop-recording", summary: "End a world's recording, and keep the file"},
		ifRunning(a, controlRecording((*world.World).StopRecording)))
	worldRoute(a, operation{method: http.MethodGet, path: "/recordings", id: "list-recordings", summary: "List a world's recordings, oldest first"}, rc.listRecordings)
	worldRoute(a, operation{method: http.MethodGet, path: "/recordings/{id}", id: "get-recording", summary: "Download a recording"}, rc.downloadRecording)
	worldRoute(a, operation{method: http.MethodDelete, path: "/recordings/{id}", id: "delete-recording", summary: "Delete a finished recording"}, rc.deleteRecording)
}

type recordingID struct {
	ID string `json:"id"`
}

func controlRecording(control func(*world.World, context.Context) (string, error)) func(context.Context, *world.World, *none) (recordingID, error) {
	return func(ctx context.Context, w *world.World, _ *none) (recordingID, error) {
		id, err := control(w, ctx)
		return recordingID{id}, err
	}
}

type recordingInfo struct {
	ID        string    `json:"id"`
	Bytes     int64     `json:"bytes"`
	WrittenAt time.Time `json:"written_at" doc:"When it last grew"`
	Active    bool      `json:"active" doc:"Whether it is still being made"`
}

type recordingsQuery struct {
	After string `query:"after" maxLength:"1024" doc:"The next member of the page before"`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	Node  string `query:"node" doc:"The id or address of a node that had the world before"`
}

func (in *recordingsQuery) chosenNode() string { return in.Node }

type recordingPage struct {
	Recordings []recordingInfo `json:"recordings"`
	Next       string          `json:"next,omitempty"`
}

// activeRecording gives the id of the recording that is being made, or "" if
// there is none or the world is too stuck to say.
func (rc recordingsAPI) activeRecording(ctx context.Context, id archive.WorldID) (active string) {
	if w, err := rc.host.Running(id); err == nil {
		ctx, cancel := context.WithTimeout(ctx, stuckWorldTimeout)
		defer cancel()
		active, _ = w.Recording(ctx)
	}
	return active
}

func (rc recordingsAPI) listRecordings(ctx context.Context, id archive.WorldID, in *recordingsQuery) (page recordingPage, err error) {
	active := rc.activeRecording(ctx, id)
	files, err := rc.host.Recordings().List(id.Kind, id.Name)
	for _, file := range slices.DeleteFunc(files, func(file fs.FileInfo) bool { return file.Name() <= in.After }) {
		page.Recordings = append(page.Recordings, recordingInfo{file.Name(), file.Size(), file.ModTime().UTC(), file.Name() == active})
	}
	page.Recordings, page.Next = cutPage(page.Recordings, in.Limit, func(r recordingInfo) string { return r.ID })
	return page, err
}

type recordingInput struct {
	ID   string `path:"id" maxLength:"255"`
	Node string `query:"node" doc:"The id or address of the node that made it, if the world is no longer there"`
}

func (in *recordingInput) chosenNode() string { return in.Node }

func (in *recordingInput) explain(id archive.WorldID, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return step.Errorf(step.CodeNotFound, "world %s has no recording %q", id, in.ID)
	}
	return err
}

func (rc recordingsAPI) deleteRecording(ctx context.Context, id archive.WorldID, in *recordingInput) (none, error) {
	if in.ID == rc.activeRecording(ctx, id) {
		return none{}, conflict("recording %q is still being made; end it first", in.ID)
	}
	return none{}, in.explain(id, rc.host.Recordings().Delete(id.Kind, id.Name, in.ID))
}

func (rc recordingsAPI) downloadRecording(_ context.Context, id archive.WorldID, in *recordingInput) (func(huma.Context), error) {
	file, err := rc.host.Recordings().Open(id.Kind, id.Name, in.ID)
	if err != nil {
		return nil, in.explain(id, err)
	}
	return func(c huma.Context) {
		defer file.Close() //nolint:errcheck // only read
		r, w := humachi.Unwrap(c)
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": in.ID}))
		http.ServeContent(w, r, "", time.Time{}, file)
	}, nil
}
