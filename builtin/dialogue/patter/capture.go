package patter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
)

const stateVersion = 4

// flowState is one flow in saved form. Within a save it has no Version, and
// from version 3 its Scopes and SceneBags are in the registry instead.
type flowState struct {
	Version   int              `json:"version,omitzero"`
	RNGState  int64            `json:"rngState"`
	Visits    map[string]int64 `json:"visits"`
	Cursor    *savedCursor     `json:"cursor"`
	Scopes    map[string]bag   `json:"scopes,omitzero"`
	SceneBags map[string]bag   `json:"sceneBags,omitzero"`
}

type savedCursor struct {
	FlowEnded       bool          `json:"flowEnded"`
	CurrentSceneID  nullableID    `json:"currentSceneId"`
	Stack           []*savedFrame `json:"stack"`
	ActiveSnippetID nullableID    `json:"activeSnippetId"`
	// BeatID is the next beat, if one is left. BeatIndex stands in for it before
	// version 4, and since then only tells apart beats with the same id.
	BeatID               string            `json:"beatId,omitzero"`
	BeatIndex            int               `json:"beatIndex,omitzero"`
	PendingChoice        *pendingChoice    `json:"pendingChoice"`
	PendingPromptOwnerID nullableID        `json:"pendingPromptOwnerId"`
	PendingPrompt        *Prompt           `json:"pendingPrompt,omitzero"`
	Selectors            map[string]memory `json:"selectors"`
}

type savedFrame struct {
	SceneID     string `json:"sceneId"`
	ContainerID string `json:"containerId"`
	Index       int    `json:"index"`
	NextID      string `json:"nextId,omitzero"`
	// AfterID is the child before Index. Patter's own layout lacks it, and so
	// plays a last child again once an edit has put another before it.
	AfterID  string `json:"afterId,omitzero"`
	ChoiceID string `json:"choiceId,omitzero"`
}

// nullableID is written as null when it is empty.
type nullableID string

func (id nullableID) MarshalJSON() ([]byte, error) {
	if id == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(id))
}

// CaptureFlow returns an open flow as JSON, without its id and without shared
// state. The flow is unchanged: to park it, capture it and then close it.
func (e *Engine) CaptureFlow(id string) (json.RawMessage, error) {
	f := e.flows[id]
	if f == nil {
		return nil, fmt.Errorf("%w: %q", ErrNotOpen, id)
	}
	return encodeState(f.state())
}

// RestoreFlow opens a captured flow under any free id, on any engine, and finds
// its place again if the bundle has been edited. It plays nothing and leaves the
// shared state alone. Its cost depends only on that one flow.
func (e *Engine) RestoreFlow(id string, state json.RawMessage) (*Flow, error) {
	if e.InCheckpoint() {
		return nil, ErrCheckpoint
	}
	var saved flowState
	// A value of the wrong type deeper down is reported after the other refusals.
	malformed := decodeState(state, &saved)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](malformed); malformed != nil && (!ok || wrong.Field == "cursor") {
		return nil, malformed
	}
	if err := checkVersion(saved.Version); err != nil {
		return nil, err
	}
	if saved.Cursor == nil {
		return nil, errNoCursor
	}
	if e.flows[id] != nil {
		return nil, fmt.Errorf("%w: %q", ErrOpen, id)
	}
	if err := cmp.Or(e.checkScopes(), malformed); err != nil {
		return nil, err
	}
	f, err := e.rebuildFlow(id, saved)
	if err != nil {
		return nil, err
	}
	e.flows[id] = f
	return f, nil
}

var errNoCursor = fmt.Errorf("%w: the cursor is missing", ErrState)

func checkVersion(version int) error {
	if version < 2 || version > stateVersion {
		return fmt.Errorf("%w: the version is %d, want 2, 3 or 4", ErrState, version)
	}
	return nil
}

func checkStateSize(data []byte) error {
	if len(data) > maxStateBytes {
		return overLimit("the saved state is larger than %d MiB", maxStateBytes>>20)
	}
	return nil
}

func encodeState(state any) ([]byte, error) {
	data, err := json.Marshal(state)
	if err = cmp.Or(err, checkStateSize(data)); err != nil {
		return nil, err
	}
	return data, nil
}

func decodeState(data []byte, into any) error {
	if err := checkStateSize(data); err != nil {
		return err
	}
	if err := json.Unmarshal(toUTF8(data), into); err != nil {
		return fmt.Errorf("%w: %w", ErrState, err)
	}
	return nil
}

// state shares the flow's maps, so it must be encoded or rebuilt before play goes on.
func (f *Flow) state() flowState {
	cursor := &savedCursor{
		FlowEnded:      f.ended,
		CurrentSceneID: nullableID(f.sceneID),
		Stack:          make([]*savedFrame, len(f.stack)),
		PendingChoice:  f.choice,
		Selectors:      f.selectors,
	}
	for i, fr := range f.stack {
		cursor.Stack[i] = fr.place()
	}
	if f.snippet != nil {
		cursor.ActiveSnippetID = nullableID(f.snippet.id)
		cursor.BeatID, cursor.BeatIndex = f.snippet.placeOfBeat(f.beatIndex)
	}
	if f.replay != nil {
		cursor.PendingPromptOwnerID, cursor.PendingPrompt = nullableID(f.replay.option.id), f.replay.listed
	}
	return flowState{
		Version:   stateVersion,
		RNGState:  int64(f.rng),
		Visits:    f.visits,
		Cursor:    cursor,
		Scopes:    map[string]bag{scopeGlobal: f.globals},
		SceneBags: f.sceneBags,
	}
}

// rebuildFlow makes a flow that shares no map with saved. It does not open it.
func (e *Engine) rebuildFlow(id string, saved flowState) (*Flow, error) {
	if err := saved.check(); err != nil {
		return nil, err
	}
	b := e.bundle
	f := &Flow{engine: e, id: id, rng: mulberry32(saved.RNGState), progress: progress{
		visits:    cloneOrEmpty(saved.Visits),
		selectors: cloneOrEmpty(saved.Cursor.Selectors),
		globals:   b.globals.initial(false),
		sceneBags: map[string]bag{},
	}}
	stale := func(scope string) func(string, error) {
		return func(name string, reason error) { e.reportStale(id, ref{scope, name}, reason) }
	}
	if err := f.globals.overlay(saved.Scopes[scopeGlobal], b.globals, stale(scopeGlobal)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrState, err)
	}
	for sceneID, values := range saved.SceneBags {
		f.sceneBags[sceneID] = b.sceneProps(sceneID).initial(false)
		if err := f.sceneBags[sceneID].overlay(values, b.sceneProps(sceneID), stale(scopeScene)); err != nil {
			return nil, fmt.Errorf("%w: scene %q: %w", ErrState, sceneID, err)
		}
	}
	f.findPlace(saved.Cursor, saved.Version)
	return f, nil
}

func (e *Engine) reportStale(flow string, r ref, reason error) {
	if hook := e.options.OnStaleValue; hook != nil {
		hook(flow, r.String(), reason)
	}
}

func (s flowState) check() error {
	switch c := s.Cursor; {
	case c == nil:
		return errNoCursor
	case len(c.Stack) > maxFrames:
		return overLimit("the saved stack has more than %d frames", maxFrames)
	case c.BeatIndex < 0:
		return fmt.Errorf("%w: beatIndex is negative", ErrState)
	}
	for i, fr := range s.Cursor.Stack {
		if fr == nil || fr.Index < 0 {
			return fmt.Errorf("%w: frame %d is null or has a negative index", ErrState, i)
		}
	}
	return checkCounts(s.Visits, s.Cursor.Selectors)
}

func checkCounts(visits map[string]int64, selectors map[string]memory) error {
	for id, n := range visits {
		if n < 0 || n > maxCount {
			return fmt.Errorf("%w: the visit count of %q is out of range", ErrState, id)
		}
	}
	for id, m := range selectors {
		if m.Seq < 0 || m.Seq > maxCount {
			return fmt.Errorf("%w: the position of sequence %q is out of range", ErrState, id)
		}
	}
	return nil
}
