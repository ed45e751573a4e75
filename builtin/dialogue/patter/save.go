package patter

import (
	"fmt"
	"maps"
	"strings"
)

const (
	saveSchema = "patter/save@0"
	flowPrefix = "patter/flow/"
)

type saveFile struct {
	Schema string      `json:"schema"`
	Save   engineState `json:"save"`
}

type engineState struct {
	Version         int                  `json:"version"`
	Registry        map[string]bag       `json:"registry"`
	SharedVisits    map[string]int64     `json:"sharedVisits"`
	SharedSelectors map[string]memory    `json:"sharedSelectors"`
	Flows           map[string]flowState `json:"flows"`

	// Version 2 has these in place of Registry.
	Shared    map[string]bag `json:"shared,omitzero"`
	StageBags map[string]bag `json:"stageBags,omitzero"`
}

var (
	escapeKey   = strings.NewReplacer("%", "%25", "/", "%2F").Replace
	unescapeKey = strings.NewReplacer("%2F", "/", "%25", "%").Replace
)

// Save returns the shared state and every open flow as a Patter save of version 4.
// It leaves out the locale, the captions setting and values held by resolvers.
func (e *Engine) Save() ([]byte, error) {
	state := engineState{
		Version:         stateVersion,
		Registry:        maps.Clone(e.shared.bags),
		SharedVisits:    e.shared.visits,
		SharedSelectors: e.shared.selectors,
		Flows:           make(map[string]flowState, len(e.flows)),
	}
	for id, f := range e.flows {
		prefix := flowPrefix + escapeKey(id) + "/"
		state.Registry[prefix+scopeGlobal] = f.globals
		for sceneID, values := range f.sceneBags {
			state.Registry[prefix+"scene/"+escapeKey(sceneID)] = values
		}
		flow := f.state()
		flow.Version, flow.Scopes, flow.SceneBags = 0, nil, nil
		state.Flows[id] = flow
	}
	return encodeState(saveFile{saveSchema, state})
}

// Load closes all flows and replaces the engine's state with a save of version 2,
// 3 or 4, which may come from another revision of the bundle. It plays nothing.
func (e *Engine) Load(save []byte) error {
	if e.InCheckpoint() {
		return ErrCheckpoint
	}
	var file saveFile
	if err := decodeState(save, &file); err != nil {
		return err
	}
	if file.Schema != saveSchema {
		return fmt.Errorf("%w: the schema is %.100q, want %q", ErrState, file.Schema, saveSchema)
	}
	state := file.Save
	if err := checkVersion(state.Version); err != nil {
		return err
	}
	if state.Flows == nil {
		return fmt.Errorf("%w: flows is missing", ErrState)
	}
	if state.Version > 2 {
		state.handBagsToFlows()
	} else {
		state.gatherSharedBags()
	}
	return e.install(state)
}

func (s *engineState) gatherSharedBags() {
	s.Registry = map[string]bag{scopeGlobal: s.Shared[scopeGlobal]}
	for sceneID, values := range s.StageBags {
		s.Registry[sharedScenePrefix+escapeKey(sceneID)] = values
	}
}

func (s *engineState) handBagsToFlows() {
	for id, flow := range s.Flows {
		flow.Scopes, flow.SceneBags = map[string]bag{}, map[string]bag{}
		s.Flows[id] = flow
	}
	for key, values := range s.Registry {
		path, ofFlow := strings.CutPrefix(key, flowPrefix)
		id, path, _ := strings.Cut(path, "/")
		flow, saved := s.Flows[unescapeKey(id)]
		if !ofFlow || !saved {
			continue
		}
		if sceneID, ofScene := strings.CutPrefix(path, "scene/"); ofScene {
			flow.SceneBags[unescapeKey(sceneID)] = values
		} else {
			flow.Scopes[path] = values
		}
	}
}

// install replaces the engine's state, or changes nothing. The flows of state
// hold their own values.
func (e *Engine) install(state engineState) error {
	if err := e.checkScopes(); err != nil {
		return err
	}
	shared, err := e.buildShared(state.Registry, state.SharedVisits, state.SharedSelectors)
	if err != nil {
		return err
	}
	flows := make(map[string]*Flow, len(state.Flows))
	for id, saved := range state.Flows {
		saved.Version = state.Version
		if flows[id], err = e.rebuildFlow(id, saved); err != nil {
			return fmt.Errorf("flow %q: %w", id, err)
		}
	}
	e.keepHostScopes(shared, state.Registry)
	e.shared, e.flows = shared, flows
	return nil
}

// Swap moves the engine to another revision of its bundle, as saving and loading
// would. Every flow finds its place again, under a new handle: fetch it with
// [Engine.Flow]. The options, locale and captions setting stay.
func (e *Engine) Swap(bundle *Bundle) error {
	if e.InCheckpoint() {
		return ErrCheckpoint
	}
	state := engineState{
		Version:         stateVersion,
		Registry:        e.shared.bags,
		SharedVisits:    e.shared.visits,
		SharedSelectors: e.shared.selectors,
		Flows:           make(map[string]flowState, len(e.flows)),
	}
	for id, f := range e.flows {
		state.Flows[id] = f.state()
	}
	previous := e.bundle
	e.bundle = bundle
	if err := e.install(state); err != nil {
		e.bundle = previous
		return err
	}
	e.bindLive()
	e.SetLocale(e.wantedLocale)
	return nil
}
