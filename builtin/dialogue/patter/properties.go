package patter

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

const (
	scopeGlobal = "patter"
	scopeScene  = "scene"
)

type ref struct{ scope, name string }

func (r ref) String() string { return "@" + r.scope + "." + r.name }

func (e *Engine) parseRef(text string) ref { return e.bundle.parseRef(text, e.options.Scopes) }

func (b *Bundle) parseRef(text string, bound map[string]Resolver) ref {
	text = strings.TrimPrefix(text, "@")
	scope, name, qualified := strings.Cut(text, ".")
	isScope := scope == scopeGlobal || scope == scopeScene || b.hostScopes[scope] != nil || bound[scope].Get != nil
	if qualified && !strings.Contains(name, ".") && isScope {
		return ref{scope, strings.ToLower(name)}
	}
	return ref{scopeGlobal, strings.ToLower(text)}
}

// Get returns a shared global, such as "@gold", or a host property, such as
// "@world.time". It is nil if there is none. A "@scene" ref is an error.
func (e *Engine) Get(ref string) (any, error) {
	r, err := e.parseSharedRef(ref)
	if err != nil {
		return nil, err
	}
	value, err := e.readShared(r)
	return copyValue(value), err
}

// Set writes a shared global or a host property, even a read-only one. It refuses
// a name that is not declared and a value that does not fit the declaration,
// except in a host scope that declares nothing. Any Go number is stored as a float64.
func (e *Engine) Set(ref string, value any) error {
	r, err := e.parseSharedRef(ref)
	if err != nil {
		return err
	}
	return e.hostWrite(r, "", value, e.writeShared)
}

// Get returns a property as this flow sees it, or nil if there is none.
func (f *Flow) Get(ref string) (any, error) {
	if err := f.checkOpen(); err != nil {
		return nil, err
	}
	value, err := f.read(f.engine.parseRef(ref))
	return copyValue(value), err
}

// Set is [Engine.Set] for every property that this flow sees.
func (f *Flow) Set(ref string, value any) error {
	if err := f.checkOpen(); err != nil {
		return err
	}
	return f.engine.hostWrite(f.engine.parseRef(ref), f.sceneID, value, f.write)
}

func (e *Engine) parseSharedRef(text string) (ref, error) {
	r := e.parseRef(text)
	decl, declared := e.bundle.globals[r.name]
	if r.scope == scopeScene || r.scope == scopeGlobal && declared && !decl.shared {
		return r, fmt.Errorf("%s can only be reached through a flow", r)
	}
	return r, nil
}

func (e *Engine) hostWrite(r ref, sceneID string, supplied any, write func(ref, any) error) error {
	decl, err := e.bundle.declaration(r, sceneID)
	if err = cmp.Or(err, e.checkNotLive(r)); err != nil {
		return err
	}
	value, err := toValue(supplied)
	if err == nil {
		err = decl.check(value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r, err)
	}
	if len(display(value)) > maxStringBytes {
		return overLimit("the value for %s is longer than %d KiB", r, maxStringBytes>>10)
	}
	return e.atomically(func() error { return write(r, value) })
}

func (e *Engine) resolver(scope string) (Resolver, bool) {
	resolver, bound := e.options.Scopes[scope]
	return resolver, bound && scope != scopeGlobal
}

func (e *Engine) readShared(r ref) (any, error) {
	if e.live[r] != nil {
		return e.readLive(r)
	}
	resolver, bound := e.resolver(r.scope)
	if !bound {
		return e.shared.bags[r.scope][r.name], nil
	}
	supplied := resolver.Get(r.name)
	if supplied == nil {
		return nil, nil
	}
	value, err := toValue(supplied)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r, err)
	}
	return value, nil
}

func (e *Engine) writeShared(r ref, value any) error {
	resolver, bound := e.resolver(r.scope)
	switch {
	case !bound && e.shared.bags[r.scope] == nil:
		return fmt.Errorf("%w: %q", ErrScope, r.scope)
	case !bound:
		e.storeShared(r.scope, r.name, value)
		return nil
	case resolver.Set == nil:
		return fmt.Errorf("%s is in a scope that has no setter", r)
	}
	old := copyValue(resolver.Get(r.name))
	if err := resolver.Set(r.name, copyValue(value)); err != nil {
		return fmt.Errorf("%s: %w", r, err)
	}
	if old != nil {
		e.record(func() {
			if err := resolver.Set(r.name, old); err != nil {
				e.undoErr = errors.Join(e.undoErr, fmt.Errorf("put back %s: %w", r, err))
			}
		})
	}
	return nil
}

func (e *Engine) storeShared(key, name string, value any) {
	values := e.shared.bags[key]
	if !reflect.DeepEqual(values[name], value) {
		e.markChanged(sharedEntry{entryProperty, key, name})
	}
	put(&e.journal, values, name, value)
}

// sceneProps is empty for a scene that has left the bundle.
func (b *Bundle) sceneProps(id string) declarations {
	if s := b.scenes[id]; s != nil {
		return s.props
	}
	return nil
}

// declaration is the zero one, which takes any value, in a host scope that declares nothing.
func (b *Bundle) declaration(r ref, sceneID string) (declaration, error) {
	props := b.declarations(r.scope, sceneID)
	decl, declared := props[r.name]
	if !declared && (len(props) > 0 || r.scope == scopeGlobal || r.scope == scopeScene) {
		return decl, fmt.Errorf("the story declares no property %.200s", r)
	}
	return decl, nil
}

func (f *Flow) declarations(scope string) declarations {
	return f.engine.bundle.declarations(scope, f.sceneID)
}

func (b *Bundle) declarations(scope, sceneID string) declarations {
	switch {
	case scope == scopeGlobal:
		return b.globals
	case scope == scopeScene:
		return b.sceneProps(sceneID)
	case b.hostScopes[scope] != nil:
		return b.hostScopes[scope].props
	}
	return nil
}

// read returns nil for a property that does not exist.
func (f *Flow) read(r ref) (any, error) {
	e := f.engine
	if e.live[r] != nil {
		return e.readLive(r)
	}
	var own, shared bag
	switch r.scope {
	case scopeGlobal:
		own, shared = f.globals, e.shared.bags[scopeGlobal]
	case scopeScene:
		own = f.sceneBags[f.sceneID]
		if s := e.bundle.scenes[f.sceneID]; s != nil {
			shared = e.shared.bags[s.sharedKey]
		}
	default:
		return e.readShared(r)
	}
	decl, declared := f.declarations(r.scope)[r.name]
	if value, ok := own[r.name]; ok && !decl.shared {
		return value, nil
	}
	if value, ok := shared[r.name]; ok && (decl.shared || !declared) {
		return value, nil
	}
	return decl.initial, nil // a restored flow can be in a scene that has no values yet
}

func (f *Flow) write(r ref, value any) error {
	e := f.engine
	shared := f.declarations(r.scope)[r.name].shared
	switch {
	case r.scope == scopeGlobal && !shared:
		put(&e.journal, f.globals, r.name, value)
	case r.scope != scopeScene:
		return e.writeShared(r, value)
	case shared:
		e.storeShared(e.ensureSharedBag(e.bundle.scenes[f.sceneID]), r.name, value)
	default:
		put(&e.journal, f.ownSceneBag(), r.name, value)
	}
	return nil
}

func (f *Flow) ownSceneBag() bag {
	if f.sceneBags[f.sceneID] == nil {
		put(&f.engine.journal, f.sceneBags, f.sceneID, f.declarations(scopeScene).initial(false))
	}
	return f.sceneBags[f.sceneID]
}

// ensureSharedBag creates a scene's shared values if need be, and returns their key.
func (e *Engine) ensureSharedBag(s *scene) string {
	if e.shared.bags[s.sharedKey] == nil {
		put(&e.journal, e.shared.bags, s.sharedKey, bag{})
		for name, value := range s.props.initial(true) {
			e.storeShared(s.sharedKey, name, value)
		}
	}
	return s.sharedKey
}

func (f *Flow) runEffects(owner string, effects []effect) {
	for _, ef := range effects {
		if f.engine.fault != nil {
			return
		}
		if err := f.runEffect(ef); err != nil {
			f.report("effect", owner, ef.value, err)
		}
	}
}

func (f *Flow) runEffect(ef effect) error {
	value, err := f.eval(ef.value.root)
	if err != nil {
		return err
	}
	r := f.engine.parseRef(ef.target)
	if err := f.engine.checkNotLive(r); err != nil {
		return err
	}
	if scope := f.engine.bundle.hostScopes[r.scope]; scope != nil {
		if decl, declared := scope.props[r.name]; decl.readOnly || !declared && scope.readOnly {
			return fmt.Errorf("%s is read-only", r)
		}
	}
	if value, err = toValue(value); err != nil { // a number that overflowed could not be saved
		return err
	}
	return f.write(r, value)
}
