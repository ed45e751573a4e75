package patter

import (
	"encoding/json"
	"errors"
	"maps"
	"strings"

	"github.com/gameserver/gameserver/internal/testkit"
)

type (
	obj  = map[string]any
	list = []any
)

func wantError(t testkit.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func second[T any](_ T, err error) error { return err }

func encode(v any) []byte { return testkit.Must(json.Marshal(v)) }

func asJSON(v any) (decoded any) {
	if err := json.Unmarshal(encode(v), &decoded); err != nil {
		panic(err)
	}
	return decoded
}

func sameJSON[W ~string | ~[]byte](t testkit.TB, got any, want W) {
	t.Helper()
	testkit.Equal(t, asJSON(got), asJSON(json.RawMessage(want)))
}

func with(base obj, extras ...obj) obj {
	for _, extra := range extras {
		maps.Copy(base, extra)
	}
	return base
}

// source is a bundle with the scene "s", whose block "b" holds children. Without
// strings, a beat's text is its id, so an id can hold slots.
func source(top obj, children ...any) obj {
	return with(obj{
		"schema": bundleSchema, "locales": obj{"default": "en"},
		"scenes": obj{"s": sceneOf(blockOf("b", children...))},
	}, top)
}

func story(t testkit.TB, top obj, children ...any) *Bundle {
	t.Helper()
	bundle, err := Parse(encode(source(top, children...)))
	testkit.OK(t, err)
	return bundle
}

func sceneOf(blocks ...any) obj { return obj{"blocks": append(list{}, blocks...)} }

func blockOf(id string, children ...any) obj {
	return obj{"id": id, "children": append(list{}, children...)}
}

func group(id, selector string, children ...any) obj {
	return with(blockOf(id, children...), obj{"type": "group", "selector": selector})
}

func sequence(id, order, exhaust string, children ...any) obj {
	return with(group(id, "sequence", children...), obj{"options": obj{"order": order, "exhaust": exhaust}})
}

func snippet(id string, extras ...obj) obj { return with(obj{"id": id, "type": "snippet"}, extras...) }

// say is a snippet with one text beat. Both have the given id.
func say(id string, extras ...obj) obj {
	return with(snippet(id, obj{"beats": list{obj{"id": id, "kind": "text"}}}), extras...)
}

func jumpTo(id string) obj { return obj{"jump": obj{"to": id}} }
func callTo(id string) obj { return obj{"jump": obj{"to": id, "mode": "call"}} }
func expr(ast string) obj  { return obj{"src": "source", "ast": json.RawMessage(ast)} }
func when(ast string) obj  { return obj{"condition": expr(ast)} }

func set(target, ast string) obj { return obj{"kind": "set", "target": target, "value": expr(ast)} }
func onEnter(effects ...any) obj { return obj{"onEnter": effects} }

func increment(scope, name string) obj {
	return set("@"+scope+"."+name, `["bin","+",["sv","`+scope+`","`+name+`"],["n",1]]`)
}

func number(name string, extras ...obj) obj {
	return with(obj{"name": name, "type": "number"}, extras...)
}

// declaring declares globals that have no type, and so take any value.
func declaring(names ...string) obj {
	var props list
	for _, name := range names {
		props = append(props, obj{"name": name})
	}
	return obj{"properties": props}
}

func open(t testkit.TB, e *Engine, id string) *Flow {
	t.Helper()
	f, err := e.OpenFlow(id, Start{})
	testkit.OK(t, err)
	return f
}

func advance(t testkit.TB, f *Flow) Step {
	t.Helper()
	step, err := f.Advance()
	testkit.OK(t, err)
	return step
}

func joinTexts(beats []Step) string {
	var texts []string
	for _, beat := range beats {
		texts = append(texts, beat.Text)
	}
	return strings.Join(texts, " ")
}

// heard plays to the next stop and returns the texts on the way.
func heard(t testkit.TB, f *Flow) string {
	t.Helper()
	beats, _, err := f.AdvanceToStop()
	testkit.OK(t, err)
	return joinTexts(beats)
}

func saved(e *Engine) string { return string(testkit.Must(e.Save())) }
