package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/voice/custody"
	"github.com/gameserver/gameserver/internal/voice/tapes"
)

// VoiceMuted implements [adminapi.API].
func (a *api) VoiceMuted(user string) bool {
	_, muted := a.mutes.find(user)
	return muted
}

// voiceAPI serves mutes, which are kept as bans are, and the recordings on each node's disk.
type voiceAPI struct {
	mutes  *bans
	ledger custody.Ledger
	// keeper is nil on a node with no voice.
	keeper *custody.Keeper

	rereadMute everyNode[string, none]
	list       everyNode[voiceRecordingsInput, heldRecordings]
	read       everyNode[voiceRecordingInput, []byte]
	remove     everyNode[voiceRecordingInput, int]
}

func newVoiceAPI(a *api) *voiceAPI {
	v := &voiceAPI{mutes: a.mutes, ledger: custody.NewLedger(a.options.Archive), keeper: a.options.Voice}
	v.rereadMute = onEveryNode(a, "voice-mute", nodeTimeout, func(ctx context.Context, user string) (none, error) { return none{}, v.mutes.reread(ctx, user) })
	v.list = onEveryNode(a, "voice-recordings", nodeTimeout, v.listHere)
	v.read = onEveryNode(a, "voice-recording", requestTimeout, v.readHere)
	v.remove = onEveryNode(a, "delete-voice-recording", requestTimeout, v.removeHere)
	return v
}

func (v *voiceAPI) routes(a *api) {
	const mute, recording = "/v1/voice/mutes/{user}", "/v1/users/{user}/voice/recordings/{id}"
	route(a, operation{method: http.MethodGet, path: "/v1/voice/mutes", id: "list-voice-mutes", summary: "List the users whose voices are muted"}, v.listMutes)
	route(a, operation{method: http.MethodPut, path: mute, id: "mute-voice", summary: "Keep a user's voice from every player and plugin"}, v.mute)
	route(a, operation{method: http.MethodDelete, path: mute, id: "unmute-voice", summary: "Lift a mute"}, v.unmute)
	route(a, operation{method: http.MethodGet, path: "/v1/voice/recordings", id: "list-voice-recordings", summary: "List recordings of players' voices, oldest first"}, v.listRecordings)
	route(a, operation{method: http.MethodGet, path: recording, id: "get-voice-recording", summary: "Download a recording of a user's voice, as Ogg Opus"}, v.download)
	route(a, operation{method: http.MethodDelete, path: recording, id: "delete-voice-recording", summary: "Delete a recording of a user's voice"}, v.delete)
}

type userVoice struct {
	Mute *ban `json:"mute,omitempty"`
}

func (v *voiceAPI) of(user string) *userVoice {
	if v.keeper == nil {
		return nil
	} else if mute, muted := v.mutes.find(user); muted {
		return &userVoice{&mute}
	}
	return &userVoice{}
}

type mutePage struct {
	Mutes []ban  `json:"mutes"`
	Next  string `json:"next,omitempty"`
}

func (v *voiceAPI) listMutes(ctx context.Context, in *pageQuery) (mutePage, error) {
	page, err := v.mutes.list(ctx, in)
	return mutePage{page.Bans, page.Next}, err
}

type muteInput struct {
	User string `path:"user"`
	Body *muteTerms
}

type muteTerms struct {
	Reason   string    `json:"reason,omitempty" maxLength:"1000" doc:"For other operators"`
	Duration string    `json:"duration,omitempty" doc:"Such as 30m or 72h. With neither this nor expires, the mute is for ever"`
	Expires  time.Time `json:"expires,omitzero" required:"false"`
}

func (v *voiceAPI) mute(ctx context.Context, in *muteInput) (b ban, err error) {
	if err := checkUser(in.User); err != nil {
		return b, err
	}
	terms, who := banTerms(*cmp.Or(in.Body, &muteTerms{})), callerOf(ctx)
	b = ban{User: in.User, Reason: terms.Reason, By: who.name, At: time.Now().UTC()}
	if b.Expires, err = terms.end(b.At); err != nil {
		return b, err
	}
	who.details = b.terms()
	if err := v.mutes.put(ctx, b); err != nil {
		return b, err
	}
	return b, v.spread(ctx, in.User)
}

func (v *voiceAPI) unmute(ctx context.Context, in *userInput) (none, error) {
	var mute ban
	if found, err := v.mutes.stored.Get(ctx, in.User, &mute); err != nil {
		return none{}, fmt.Errorf("read the mute: %w", err)
	} else if _, enforced := v.mutes.find(in.User); !enforced && (!found || !mute.inForce(time.Now())) {
		return none{}, step.Errorf(step.CodeNotFound, "%q is not muted", in.User)
	}
	if err := v.mutes.remove(ctx, in.User); err != nil {
		return none{}, err
	}
	return none{}, v.spread(ctx, in.User)
}

func (v *voiceAPI) spread(ctx context.Context, user string) error {
	if err := firstFailure(v.rereadMute(ctx, user)); err != nil {
		return fmt.Errorf("the change is stored, but is not yet in force everywhere: %w", err)
	}
	return nil
}

func firstFailure[Out any](replies []cluster.Reply[Out]) error {
	for _, reply := range replies {
		if reply.Err != nil {
			return fmt.Errorf("node %s: %w", reply.Node.Address, reply.Err)
		}
	}
	return nil
}

type voiceRecordingsInput struct {
	User  string `query:"user" doc:"Only this user's"`
	After string `query:"after" maxLength:"1024" doc:"The next member of the page before"`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

type voiceRecordingPage struct {
	Recordings []voiceRecording `json:"recordings"`
	Next       string           `json:"next,omitempty"`
	Partial    bool             `json:"partial,omitempty" doc:"A node did not answer, or one that has recordings of the user is down"`
}

type voiceRecording tapes.Info

// heldRecordings is one node's.
type heldRecordings struct {
	Folder     string       `json:"folder"`
	Recordings []tapes.Info `json:"recordings"`
}

// listHere takes a limit of 0 as none.
func (v *voiceAPI) listHere(_ context.Context, in voiceRecordingsInput) (heldRecordings, error) {
	if v.keeper == nil {
		return heldRecordings{}, nil
	}
	found := v.keeper.Tapes.List(func(i *tapes.Info) bool { return i.ID > in.After && (in.User == "" || i.User == in.User) })
	if in.Limit > 0 {
		found = found[:min(len(found), in.Limit+1)]
	}
	return heldRecordings{v.keeper.Folder(), found}, nil
}

// gather asks every node, and says in sentences which may have more. A node that
// is down is not in the cluster, so it is known only by its claim on a user.
func (v *voiceAPI) gather(ctx context.Context, in voiceRecordingsInput) (found []tapes.Info, missed []string, err error) {
	listed := map[string]bool{}
	for _, reply := range v.list(ctx, in) {
		if reply.Err != nil {
			missed = append(missed, fmt.Sprintf("node %s could not be asked for voice recordings: %v", reply.Node.Address, reply.Err))
		}
		found, listed[reply.Value.Folder] = append(found, reply.Value.Recordings...), true
	}
	slices.SortFunc(found, func(a, b tapes.Info) int { return strings.Compare(a.ID, b.ID) })
	if in.User == "" {
		return found, missed, nil
	}
	claims, err := v.ledger.ClaimsOn(ctx, in.User)
	for _, claim := range claims {
		if !listed[claim.Folder] {
			missed = append(missed, fmt.Sprintf("node %s has voice recordings of the user, and is down or no longer has webrtc or their folder", claim.Node))
		}
	}
	return found, missed, err
}

func (v *voiceAPI) listRecordings(ctx context.Context, in *voiceRecordingsInput) (page voiceRecordingPage, _ error) {
	found, missed, err := v.gather(ctx, *in)
	for _, info := range found {
		page.Recordings = append(page.Recordings, voiceRecording(info))
	}
	page.Partial = len(missed) > 0 || err != nil
	page.Recordings, page.Next = cutPage(page.Recordings, in.Limit, func(r voiceRecording) string { return r.ID })
	return page, nil
}

type voiceRecordingInput struct {
	User string `path:"user"`
	ID   string `path:"id" maxLength:"64"`
}

func (in *voiceRecordingInput) notFound() error {
	return step.Errorf(step.CodeNotFound, "%q has no voice recording %q", in.User, in.ID)
}

// readHere gives nothing if the file is not on this node.
func (v *voiceAPI) readHere(_ context.Context, in voiceRecordingInput) ([]byte, error) {
	if v.keeper == nil {
		return nil, nil
	}
	file, err := v.keeper.Tapes.Read(in.User, in.ID)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return file, err
}

func (v *voiceAPI) download(ctx context.Context, in *voiceRecordingInput) (func(huma.Context), error) {
	replies := v.read(ctx, *in)
	for _, reply := range replies {
		if len(reply.Value) > 0 {
			return func(c huma.Context) {
				c.SetHeader("Content-Type", "audio/ogg")
				c.SetHeader("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": in.ID + ".opus"}))
				_, _ = c.BodyWriter().Write(reply.Value) // fails only if the client has gone
			}, nil
		}
	}
	return nil, cmp.Or(firstFailure(replies), in.notFound())
}

func (v *voiceAPI) removeHere(_ context.Context, in voiceRecordingInput) (int, error) {
	if v.keeper == nil {
		return 0, nil
	}
	return v.keeper.Tapes.Delete(func(i *tapes.Info) bool { return i.User == in.User && i.ID == in.ID })
}

func (v *voiceAPI) delete(ctx context.Context, in *voiceRecordingInput) (none, error) {
	replies := v.remove(ctx, *in)
	if slices.ContainsFunc(replies, func(reply cluster.Reply[int]) bool { return reply.Value > 0 }) {
		return none{}, nil
	}
	return none{}, cmp.Or(firstFailure(replies), in.notFound())
}
