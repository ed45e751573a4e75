package patter

import (
	"fmt"
	"slices"
)

// PropertyInfo describes a global or a host property.
type PropertyInfo struct {
	// Ref is its full form, such as "@patter.gold" for "@Gold".
	Ref string
	// Type is boolean, number, string, flags, enum or quality. It is empty if
	// the bundle does not say, as in a host scope that declares nothing.
	Type string
	// SetBy names a node that has an effect on it, if any has.
	SetBy string
}

// Property describes a property, for a host that means to make it live. A name
// that is not declared is an error, and so is a "@scene" ref.
func (b *Bundle) Property(ref string) (PropertyInfo, error) {
	r := b.parseRef(ref, nil)
	if r.scope == scopeScene {
		return PropertyInfo{}, fmt.Errorf("%s belongs to a scene: want a global or a host property", r)
	}
	decl, err := b.declaration(r, "")
	return PropertyInfo{Ref: r.String(), Type: decl.kind, SetBy: b.setters[r]}, err
}

func (e *Engine) bindLive() {
	e.live = map[ref]func() any{}
	for text, source := range e.options.Live {
		e.live[e.parseRef(text)] = source
	}
}

func (e *Engine) readLive(r ref) (any, error) {
	supplied := e.live[r]()
	if supplied == nil {
		return e.bundle.declarations(r.scope, "")[r.name].initial, nil
	}
	value, err := toValue(supplied)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r, err)
	}
	return value, nil
}

func (e *Engine) checkNotLive(r ref) error {
	if e.live[r] != nil {
		return fmt.Errorf("%s is live, so it changes only at its source", r)
	}
	return nil
}

// isLive reports whether the condition of one of a choice's options names a live property.
func (e *Engine) isLive(choice *node) bool {
	return len(e.live) > 0 && slices.ContainsFunc(choice.children, func(option *node) bool {
		return option.condition != nil && e.namesLive(option.condition.root)
	})
}

func (e *Engine) namesLive(t *term) bool {
	if t.tag == tagProperty {
		return e.live[ref{t.op, t.name}] != nil
	}
	return e.spend(1) && slices.ContainsFunc(t.args, e.namesLive)
}
