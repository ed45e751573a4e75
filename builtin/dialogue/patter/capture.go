package patter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const stateVersion = 3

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
	FlowEnded            bool              `json:"flowEnded"`
	CurrentSceneID       nullableID        `json:"currentSceneId"`
	Stack                []*savedFrame     `json:"stack"`
	ActiveSnippetID      nullableID        `json:"activeSnippetId"`
	BeatIndex            int               `json:"beatIndex"`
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
	if version != 2 && version != stateVersion {
		return fmt.Errorf("%w: the version is %d, want 2 or 3", ErrState, version)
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
	if err := json.Unmarshal(withoutBOM(data), into); err != nil {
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
		BeatIndex:      f.beatIndex,
		PendingChoice:  f.choice,
		Selectors:      f.selectors,
	}
	for i, fr := range f.stack {
		cursor.Stack[i] = &savedFrame{SceneID: fr.sceneID, ContainerID: fr.containerID, Index: fr.index}
		if fr.index < len(fr.children) {
			cursor.Stack[i].NextID = fr.children[fr.index].id
		}
	}
	if f.snippet != nil {
		cursor.ActiveSnippetID = nullableID(f.snippet.id)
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
	if err := f.globals.overlay(saved.Scopes[scopeGlobal]); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrState, err)
	}
	for sceneID, values := range saved.SceneBags {
		f.sceneBags[sceneID] = b.sceneProps(sceneID).initial(false)
		if err := f.sceneBags[sceneID].overlay(values); err != nil {
			return nil, fmt.Errorf("%w: scene %q: %w", ErrState, sceneID, err)
		}
	}
	f.findPlace(saved.Cursor)
	return f, nil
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

// findPlace sets the cursor, leaving out whatever is no longer in the bundle.
func (f *Flow) findPlace(saved *savedCursor) {
	b := f.engine.bundle
	f.ended, f.sceneID = saved.FlowEnded, string(saved.CurrentSceneID)
	for _, fr := range saved.Stack {
		f.stack = append(f.stack, b.findFrame(fr))
	}
	if n := b.nodes[string(saved.ActiveSnippetID)]; n != nil && n.kind == kindSnippet {
		f.snippet, f.beatIndex = n, saved.BeatIndex
	}
	if saved.PendingChoice != nil {
		f.choice = b.findChoice(saved.PendingChoice)
	}
	if n := b.nodes[string(saved.PendingPromptOwnerID)]; n != nil && n.prompt != nil {
		f.replay = &pendingReplay{n, saved.PendingPrompt}
	}
}

func (b *Bundle) findFrame(saved *savedFrame) frame {
	fr := frame{sceneID: saved.SceneID, containerID: saved.ContainerID, index: saved.Index}
	if container := cmp.Or(b.blocks[saved.ContainerID], b.nodes[saved.ContainerID]); container != nil {
		fr.children = container.children
	}
	isNext := func(n *node) bool { return n.id == saved.NextID }
	if saved.NextID == "" || fr.index < len(fr.children) && isNext(fr.children[fr.index]) {
		return fr
	}
	if i := slices.IndexFunc(fr.children, isNext); i >= 0 {
		fr.index = i
	}
	return fr
}

func (b *Bundle) findChoice(saved *pendingChoice) *pendingChoice {
	choice := &pendingChoice{GroupID: saved.GroupID}
	for _, option := range saved.Options {
		if n := b.nodes[option.ID]; n != nil {
			choice.Options, choice.nodes = append(choice.Options, option), append(choice.nodes, n)
		}
	}
	if len(choice.Options) == 0 {
		return nil
	}
	return choice
}
