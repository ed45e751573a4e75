package patter

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// sharedState is what all the flows of an engine have in common.
type sharedState struct {
	bags      map[string]bag // by key in a save's registry
	visits    map[string]int64
	selectors map[string]memory
	changed   map[sharedEntry]struct{}
}

// sharedEntry names one value of a sharedState.
type sharedEntry struct{ kind, bag, name string }

const (
	entryProperty = "property"
	entryVisits   = "visits"
	entrySelector = "selector"

	sharedScenePrefix = "patter/scene/"
)

// SharedState holds what flows have in common (shared properties, host scopes
// that the engine stores, total visit counts, shared sequences) as one small JSON
// value for each. Treat the keys as opaque. A missing entry has its initial value.
type SharedState map[string]json.RawMessage

func (e *Engine) initialShared() sharedState {
	s := sharedState{
		bags:      map[string]bag{scopeGlobal: e.bundle.globals.initial(true)},
		visits:    map[string]int64{},
		selectors: map[string]memory{},
		changed:   map[sharedEntry]struct{}{},
	}
	for token, scope := range e.bundle.hostScopes {
		if _, bound := e.options.Scopes[token]; !bound && !scope.external {
			s.bags[token] = scope.props.initial(true)
			maps.Copy(s.bags[token], scope.props.initial(false)) // a host scope ignores "shared"
		}
	}
	return s
}

// keepHostScopes carries the engine's host scopes into next, except those that are in saved.
func (e *Engine) keepHostScopes(next sharedState, saved map[string]bag) {
	for token := range e.bundle.hostScopes {
		if values := e.shared.bags[token]; values != nil && saved[token] == nil {
			next.bags[token] = values
		}
	}
}

// buildShared lays saved state over the initial state. Bags that are not the
// engine's to keep, such as those of flows and of bound scopes, are skipped.
func (e *Engine) buildShared(bags map[string]bag, visits map[string]int64, selectors map[string]memory) (sharedState, error) {
	s := e.initialShared()
	for key, saved := range bags {
		scope := key
		sceneID, ofScene := strings.CutPrefix(key, sharedScenePrefix)
		if ofScene {
			scope, sceneID = scopeScene, unescapeKey(sceneID)
			s.bags[key] = e.bundle.sceneProps(sceneID).initial(true)
		}
		if s.bags[key] == nil {
			continue
		}
		stale := func(name string, reason error) {
			s.changed[sharedEntry{entryProperty, key, name}] = struct{}{}
			e.reportStale("", ref{scope, name}, reason)
		}
		if err := s.bags[key].overlay(saved, e.bundle.declarations(scope, sceneID), stale); err != nil {
			return s, fmt.Errorf("%w: %q: %w", ErrState, key, err)
		}
	}
	maps.Copy(s.visits, visits)
	maps.Copy(s.selectors, selectors)
	return s, checkCounts(visits, selectors)
}

func (e *Engine) markChanged(entry sharedEntry) {
	if _, marked := e.shared.changed[entry]; !marked {
		put(&e.journal, e.shared.changed, entry, struct{}{})
	}
}

func (s sharedState) export(to SharedState, entry sharedEntry) {
	key := entry.kind + "/"
	var value any
	switch entry.kind {
	case entryVisits:
		value = s.visits[entry.name]
	case entrySelector:
		value = s.selectors[entry.name]
	default:
		key += entry.bag + "/"
		value = s.bags[entry.bag][entry.name]
	}
	// Only a number that is not finite could fail, and none is ever stored.
	to[key+escapeKey(entry.name)], _ = json.Marshal(value)
}

// CaptureShared returns all of the shared state, and nothing of any flow.
func (e *Engine) CaptureShared() SharedState {
	s, all := e.shared, SharedState{}
	for key, values := range s.bags {
		for name := range values {
			s.export(all, sharedEntry{entryProperty, key, name})
		}
	}
	for id := range s.visits {
		s.export(all, sharedEntry{kind: entryVisits, name: id})
	}
	for id := range s.selectors {
		s.export(all, sharedEntry{kind: entrySelector, name: id})
	}
	return all
}

// TakeSharedChanges returns the entries that play and Set have changed since it
// was last called, at a cost that follows their number. Laying each result over
// the previous ones keeps a copy up to date. It returns nothing while a
// checkpoint is open. Reset, Load, Swap and RestoreShared replace the state as a
// whole and are not reported: start a new copy with CaptureShared after them.
// A saved value that they return to its default does count as changed.
func (e *Engine) TakeSharedChanges() SharedState {
	if e.InCheckpoint() || len(e.shared.changed) == 0 {
		return nil
	}
	changes := make(SharedState, len(e.shared.changed))
	for entry := range e.shared.changed {
		e.shared.export(changes, entry)
	}
	e.shared.changed = map[sharedEntry]struct{}{}
	return changes
}

// RestoreShared replaces the shared state, which may come from another revision
// of the bundle. Open flows stay open.
func (e *Engine) RestoreShared(state SharedState) error {
	if e.InCheckpoint() {
		return ErrCheckpoint
	}
	bags, visits, selectors := map[string]bag{}, map[string]int64{}, map[string]memory{}
	for key, raw := range state {
		var err error
		kind, path, _ := strings.Cut(key, "/")
		switch slash := strings.LastIndexByte(path, '/'); {
		case kind == entryVisits:
			err = decodeEntry(visits, path, raw)
		case kind == entrySelector:
			err = decodeEntry(selectors, path, raw)
		case kind == entryProperty && slash >= 0:
			err = decodeEntry(bagAt(bags, path[:slash]), path[slash+1:], raw)
		default:
			return fmt.Errorf("%w: unknown key %q", ErrState, key)
		}
		if err != nil {
			return fmt.Errorf("%w: %q: %w", ErrState, key, err)
		}
	}
	shared, err := e.buildShared(bags, visits, selectors)
	if err == nil {
		e.shared = shared
	}
	return err
}

func bagAt(bags map[string]bag, key string) bag {
	if bags[key] == nil {
		bags[key] = bag{}
	}
	return bags[key]
}

func decodeEntry[V any](into map[string]V, escapedName string, raw json.RawMessage) error {
	var value V
	err := json.Unmarshal(raw, &value)
	into[unescapeKey(escapedName)] = value
	return err
}
