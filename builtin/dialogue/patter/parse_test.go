package patter

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// sample is a small bundle with most features, laid out as an editor would.
func sample() []byte {
	return must(json.MarshalIndent(source(obj{
		"properties": list{number("n"), obj{"name": "q", "type": "quality", "stages": list{"a", "b"}}},
		"strings":    obj{"en": obj{"hi": "Hi [waves] {@n}"}},
		"unknown":    list{1, obj{}},
	},
		say("hi", onEnter(increment("patter", "n"), set("@q", `["call","advance",["sv","patter","q"]]`))),
		sequence("seq", "shuffle", "stick", say("x", when(`["call","random",["n",0],["n",1]]`)), say("y", callTo("b"))),
		group("ask", "choice", with(group("o", "run", say("z", jumpTo("s"))), obj{"prompt": obj{"id": "p", "kind": "line"}})),
	), "", "  "))
}

func TestParseNamesTheNodeAtFault(t *testing.T) {
	deepGroup, deepExpr := say("x"), `["b",true]`
	for range maxGroupDepth + 1 {
		deepGroup = group("deep", "run", deepGroup)
	}
	for range maxExprDepth {
		deepExpr = `["u","not",` + deepExpr + `]`
	}
	of := func(top obj, children ...any) []byte { return encode(source(top, children...)) }
	whole := sample()
	for want, data := range map[string][]byte{
		`snippet "x": jumps to "gone"`:                 of(nil, say("x", jumpTo("gone"))),
		`snippet "x": "mode" is "leap"`:                of(nil, say("x", obj{"jump": obj{"to": "b", "mode": "leap"}})),
		`group "g": "selector" is "dice"`:              of(nil, group("g", "dice")),
		`group "g": "children" must be a list`:         of(nil, group("g", "run", nil)),
		`node "x": "type" is "note"`:                   of(nil, say("x", obj{"type": "note"})),
		`block "b": holds a node whose "id"`:           of(nil, obj{"type": "snippet"}),
		`beat "l": "kind" is missing`:                  of(nil, snippet("x", obj{"beats": list{obj{"id": "l"}}})),
		`snippet "x": condition: malformed "bin"`:      of(nil, say("x", when(`["bin","+",["n",1]]`))),
		`snippet "x": value: malformed "n"`:            of(nil, say("x", onEnter(set("@a", `["n","1"]`)))),
		`snippet "x": "value" is missing`:              of(nil, say("x", onEnter(obj{"kind": "set", "target": "@a"}))),
		`snippet "x": condition: limit exceeded`:       of(nil, say("x", when(deepExpr))),
		`group "deep": limit exceeded`:                 of(nil, deepGroup),
		`scene "s": "blocks" is missing`:               of(obj{"scenes": obj{"s": nil}}),
		`property "n": default: want a boolean`:        of(obj{"properties": list{number("n", obj{"default": obj{}})}}),
		`strings of locale "en": "k" must be a string`: of(obj{"strings": obj{"en": obj{"k": 1}}}),
		`"schema" is "patter/save@0"`:                  of(obj{"schema": saveSchema}),
		`"scenes" must be an object`:                   of(obj{"scenes": list{}}),
		`near node "seq": unexpected end of JSON`:      whole[:bytes.Index(whole, []byte(`"seq"`))+8],
		`after top-level value`:                        append(of(nil), "{}"...),
		`line 1: unexpected end`:                       nil,
		`"schema" is missing`:                          []byte("null"),
		`want a JSON object`:                           []byte("[]"),
		`max depth`:                                    bytes.Repeat([]byte("["), 1e5),
		`not UTF-8`:                                    {0xFF, 0xFE, '{', 0},
		`larger than 64 MiB`:                           make([]byte, MaxBundleBytes+1),
	} {
		if _, err := Parse(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestParseFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "story.patterc")
	windows := append([]byte("\uFEFF\r\n"), bytes.ReplaceAll(sample(), []byte("\n"), []byte("\r\n"))...)
	check(t, os.WriteFile(path, windows, 0o600))
	same(t, advance(t, open(t, NewEngine(must(ParseFile(path)), Options{}), "f")).Text, "Hi [waves] 1")

	check(t, os.WriteFile(path, windows[:100], 0o600))
	if _, err := ParseFile(path); err == nil || !strings.HasPrefix(err.Error(), path+": line ") {
		t.Errorf("got %v, want the file and the line", err)
	}
}

// exercise plays a little. Only a limit may stop it, and what it reaches must survive capture.
func exercise(t *testing.T, e *Engine, f *Flow) {
	for range 20 {
		step, err := f.Advance()
		if err != nil {
			wantError(t, err, ErrLimit)
			break
		}
		for _, option := range step.Options {
			if f.Choose(option.ID) == nil {
				break
			}
		}
	}
	must(e.RestoreFlow("copy", must(e.CaptureFlow("f"))))
	check(t, e.Load(must(e.Save())))
	check(t, e.RestoreShared(e.CaptureShared()))
}

func FuzzParse(f *testing.F) {
	f.Add(encode(json.RawMessage(sample())))
	f.Add(encode(source(nil, snippet("x", callTo("b")))))
	f.Fuzz(func(t *testing.T, data []byte) {
		bundle, err := Parse(data)
		if err != nil {
			return
		}
		e := NewEngine(bundle, Options{ReplayPrompt: true})
		if flow, err := e.OpenFlow("f", Start{}); err == nil {
			exercise(t, e, flow)
		}
	})
}

func FuzzRestoreFlow(f *testing.F) {
	bundle := must(Parse(sample()))
	seeder := NewEngine(bundle, Options{ReplayPrompt: true})
	flow := open(f, seeder, "f")
	for range 8 {
		move(f, flow, 0, func() *Flow {
			f.Add([]byte(must(seeder.CaptureFlow("f"))))
			return flow
		})
	}
	f.Fuzz(func(t *testing.T, state []byte) {
		e := NewEngine(bundle, Options{})
		before := saved(e)
		if flow, err := e.RestoreFlow("f", state); err == nil {
			exercise(t, e, flow)
		} else {
			same(t, saved(e), before)
		}
	})
}
