package patter

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gameserver/gameserver/internal/testkit"
)

// sample is a small bundle with most features, laid out as an editor would.
func sample() []byte {
	return testkit.Must(json.MarshalIndent(source(obj{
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
		`property "N": is declared twice`:              of(obj{"properties": list{number("n"), number("N")}}),
		`property "n": "default" must be a number`:     of(obj{"properties": list{number("n", obj{"default": obj{}})}}),
		`strings of locale "en": "k" must be a string`: of(obj{"strings": obj{"en": obj{"k": 1}}}),
		`"schema" is "patter/save@0"`:                  of(obj{"schema": saveSchema}),
		`"scenes" must be an object`:                   of(obj{"scenes": list{}}),
		`near node "seq": unexpected end of JSON`:      whole[:bytes.Index(whole, []byte(`"seq"`))+8],
		`after top-level value`:                        append(of(nil), "{}"...),
		`line 1: unexpected end`:                       nil,
		`"schema" is missing`:                          []byte("null"),
		`want a JSON object`:                           []byte("[]"),
		`max depth`:                                    bytes.Repeat([]byte("["), 1e5),
		`not UTF-8`:                                    {'{', 0xE9, '}'},
		`larger than 64 MiB`:                           make([]byte, MaxBundleBytes+1),
	} {
		if _, err := Parse(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDefaultMustFitItsDeclaration(t *testing.T) {
	for fields, want := range map[string]string{
		`"type":"number","default":"n/a"`:                   `must be a number`,
		`"type":"number","default":"5"`:                     `must be a number`,
		`"type":"boolean","default":0`:                      `must be true or false`,
		`"type":"string","default":5`:                       `must be a string`,
		`"type":"enum","values":["a"],"default":["a"]`:      `must be a string`,
		`"type":"enum","values":["a"],"default":"A"`:        `"A", which is not among its "values"`,
		`"type":"number","default":-1.5`:                    ``,
		`"type":"number","default":null`:                    ``,
		`"type":"enum","values":["b","a"],"default":"a"`:    ``,
		`"default":["a"]`:                                   ``,
		`"type":"flags","values":["b","a"],"default":["a"]`: ``,
	} {
		declared := list{json.RawMessage(`{"name":"x",` + fields + `}`)}
		for _, top := range []obj{
			{"properties": declared},
			{"scenes": obj{"s": obj{"blocks": list{}, "sceneProps": declared}}},
			{"scopeRegistry": obj{"scopes": list{obj{"token": "world", "declarations": declared}}}},
			{"gameDataFields": obj{"line": declared}},
		} {
			wantRefusal(t, top, want)
		}
	}
	for fields, want := range map[string]string{
		`"type":"flags","default":"a"`:                      `must be a list of strings`,
		`"type":"flags","default":[1]`:                      `must be a list of strings`,
		`"type":"flags","values":["a"],"default":["a","b"]`: `"b", which is not among its "values"`,
		`"type":"quality","stages":["a"],"default":"b"`:     `"b", which is not among its "stages"`,
		`"type":"quality","stages":["a"],"default":0`:       `must be a string`,
		`"type":"number","default":1e999`:                   `out of range`,
		`"type":"Number","default":"n/a"`:                   `"type" is "Number"`,
	} {
		wantRefusal(t, obj{"properties": list{json.RawMessage(`{"name":"x",` + fields + `}`)}}, want)
	}
}

// wantRefusal parses a bundle, which is sound if want is empty.
func wantRefusal(t *testing.T, top obj, want string) {
	t.Helper()
	if _, err := Parse(encode(source(top))); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s gave %v, want %q", encode(top), err, want)
	}
}

func TestParsingStopsAtTheFirstBadItem(t *testing.T) {
	const many = "many"
	for _, bundle := range []obj{
		source(nil, many),
		source(nil, snippet("x", obj{"beats": list{many}})),
		source(nil, say("x", obj{"onEnter": list{many}})),
		source(nil, say("x", when(`["call","f","many"]`))),
		source(obj{"properties": list{many}}),
		source(obj{"cast": list{many}}),
		source(obj{"unknown": list{many}}, obj{}),
	} {
		data := bytes.Replace(encode(bundle), encode(many), []byte(strings.Repeat("{},", 100_000)+"{}"), 1)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(data)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 3*uint64(len(data)) {
			t.Errorf("%s took %d bytes to give %v", encode(bundle), used, err)
		}
	}
}

func TestParseFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "story.patterc")
	windows := append([]byte("\uFEFF\r\n"), bytes.ReplaceAll(sample(), []byte("\n"), []byte("\r\n"))...)
	testkit.OK(t, os.WriteFile(path, windows, 0o600))
	testkit.Equal(t, advance(t, open(t, NewEngine(testkit.Must(ParseFile(path)), Options{}), "f")).Text, "Hi [waves] 1")

	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		testkit.OK(t, os.WriteFile(path, testkit.Must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(sample())), 0o600))
		testkit.Equal(t, advance(t, open(t, NewEngine(testkit.Must(ParseFile(path)), Options{}), "f")).Text, "Hi [waves] 1")
	}

	testkit.OK(t, os.WriteFile(path, windows[:100], 0o600))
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
	testkit.Must(e.RestoreFlow("copy", testkit.Must(e.CaptureFlow("f"))))
	testkit.OK(t, e.Load(testkit.Must(e.Save())))
	testkit.OK(t, e.RestoreShared(e.CaptureShared()))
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
	bundle := testkit.Must(Parse(sample()))
	seeder := NewEngine(bundle, Options{ReplayPrompt: true})
	flow := open(f, seeder, "f")
	for range 8 {
		move(f, flow, 0, func() *Flow {
			f.Add([]byte(testkit.Must(seeder.CaptureFlow("f"))))
			return flow
		})
	}
	f.Fuzz(func(t *testing.T, state []byte) {
		e := NewEngine(bundle, Options{})
		before := saved(e)
		if flow, err := e.RestoreFlow("f", state); err == nil {
			exercise(t, e, flow)
		} else {
			testkit.Equal(t, saved(e), before)
		}
	})
}
