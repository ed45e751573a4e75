package patter

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

// counting has a property of each kind, and a scene whose id needs escaping.
func counting(t testkit.TB) *Bundle {
	all := onEnter(increment("patter", "all"), increment("patter", "mine"), increment("scene", "own"), increment("scene", "stage"))
	return story(t, obj{
		"properties": list{number("all"), number("mine", obj{"shared": false})},
		"scenes": obj{"s/%2F": with(sceneOf(blockOf("b", say("x", all), say("{@all} {@mine} {@scene.own} {@scene.stage}"))),
			obj{"sceneProps": list{number("own"), number("stage", obj{"shared": true})}})},
	})
}

// countingCursor is in the layout of versions 2 and 3.
const countingCursor = `{"flowEnded":false,"currentSceneId":"s/%2F","activeSnippetId":"x","beatIndex":0,
	"stack":[{"sceneId":"s/%2F","containerId":"b","index":1,"nextId":"{@all} {@mine} {@scene.own} {@scene.stage}"}],
	"pendingChoice":null,"pendingPromptOwnerId":null,"selectors":{}}`

func TestSavedLayouts(t *testing.T) {
	e := NewEngine(counting(t), Options{})
	open(t, e, "npc/bob")
	cursor := strings.NewReplacer(`"beatIndex":0`, `"beatId":"x"`, `"index":1`, `"index":1,"afterId":"x"`).Replace(countingCursor)
	snapshot := `"rngState":2654435769,"visits":{"s/%2F":1,"b":1,"x":1},"cursor":` + cursor
	sameJSON(t, json.RawMessage(saved(e)), `{"schema":"patter/save@0","save":{"version":4,
		"registry":{"patter":{"all":1},"patter/scene/s%2F%252F":{"stage":1},
			"patter/flow/npc%2Fbob/patter":{"mine":1},"patter/flow/npc%2Fbob/scene/s%2F%252F":{"own":1}},
		"sharedVisits":{"s/%2F":1,"b":1,"x":1},"sharedSelectors":{},"flows":{"npc/bob":{`+snapshot+`}}}}`)
	sameJSON(t, testkit.Must(e.CaptureFlow("npc/bob")),
		`{"version":4,`+snapshot+`,"scopes":{"patter":{"mine":1}},"sceneBags":{"s/%2F":{"own":1}}}`)

	loaded := NewEngine(e.bundle, Options{})
	testkit.OK(t, loaded.Load(testkit.Must(e.Save())))
	testkit.Equal(t, saved(loaded), saved(e))
	testkit.Equal(t, heard(t, loaded.Flow("npc/bob")), "x 1 1 1 1")
}

func TestLoadVersion2(t *testing.T) {
	e := NewEngine(counting(t), Options{})
	old := open(t, e, "old")
	testkit.OK(t, e.Load([]byte(`{"schema":"patter/save@0","save":{"version":2,
		"shared":{"patter":{"ALL":2,"retired":["a"]}},"stageBags":{"s/%2F":{"stage":5}},"sharedVisits":{},"sharedSelectors":{"g":{}},
		"flows":{"f":{"rngState":-1,"visits":{},"scopes":{"patter":{}},"sceneBags":{"s/%2F":{"own":4},"gone":{"k":1}},"cursor":`+countingCursor+`}}}}`)))
	testkit.Equal(t, advance(t, old).Type, StepEnd)
	testkit.Equal(t, heard(t, e.Flow("f")), "x 2 0 4 5")
	for _, want := range []string{`"rngState":4294967295`, `"retired":["a"]`, `"patter/flow/f/scene/gone":{"k":1}`} {
		if !strings.Contains(saved(e), want) {
			t.Errorf("the next save lacks %s", want)
		}
	}
}

func TestRefusedLoadChangesNothing(t *testing.T) {
	e := NewEngine(counting(t), Options{})
	f := open(t, e, "f")
	before := saved(e)
	for _, bad := range []string{
		before[:len(before)/2],
		strings.Replace(before, "save@0", "save@1", 1),
		strings.Replace(before, `"version":4`, `"version":5`, 1),
		strings.Replace(before, `"flows":`, `"other":`, 1),
		strings.Replace(before, `"flows":`, `"flows":[],"other":`, 1),
		strings.Replace(before, `"stack":[`, `"stack":[null,`, 1),
		strings.Replace(before, `"all":1`, `"all":{}`, 1),
	} {
		wantError(t, e.Load([]byte(bad)), ErrState)
		testkit.Equal(t, saved(e), before)
	}
	testkit.Equal(t, heard(t, f), "x 1 1 1 1")
}

func TestRestoreFlowRefusals(t *testing.T) {
	e := NewEngine(counting(t), Options{})
	open(t, e, "taken")
	wantError(t, second(e.CaptureFlow("free")), ErrNotOpen)
	before := saved(e)
	for _, c := range []struct {
		id, state string
		want      error
	}{
		{"taken", `{"version":5,"cursor":{}}`, ErrState},
		{"taken", `{"version":"3","cursor":{}}`, ErrState},
		{"taken", `{"version":3}`, ErrState},
		{"taken", `{"version":3,"cursor":null}`, ErrState},
		{"taken", `{"version":3,"cursor":7}`, ErrState},
		{"taken", `{"version":2,"cursor":{}}`, ErrOpen},
		{"taken", `{"version":3,"cursor":{"stack":7}}`, ErrOpen},
		{"free", `{"version":3,"cursor":{"stack":7}}`, ErrState},
		{"free", `{"version":3,"cursor":{"stack":[null]},"scopes":{"patter":{"mine":9}}}`, ErrState},
		{"free", `{"version":3,"cursor":{"stack":[{"index":-1}]}}`, ErrState},
		{"free", `{"version":3,"cursor":{"beatIndex":-1}}`, ErrState},
		{"free", `{"version":3,"cursor":{"selectors":{"g":{"seq":-1}}}}`, ErrState},
		{"free", `{"version":3,"cursor":{},"sceneBags":{"s":{"x":[1]}}}`, ErrState},
		{"free", `{"version":3,"cursor":{"stack":[` + strings.Repeat("{},", maxFrames) + `{}]}}`, ErrLimit},
		{"free", `{"version":3,`, ErrState},
	} {
		wantError(t, second(e.RestoreFlow(c.id, []byte(c.state))), c.want)
		testkit.Equal(t, saved(e), before)
	}
}

func TestRestoredFlowsAreIndependentAndRewindNothingShared(t *testing.T) {
	e := NewEngine(counting(t), Options{})
	open(t, e, "f")
	state := testkit.Must(e.CaptureFlow("f"))
	open(t, e, "later")
	shared := e.CaptureShared()
	a, b := testkit.Must(e.RestoreFlow("a", state)), testkit.Must(e.RestoreFlow("b", state))
	testkit.Equal(t, e.CaptureShared(), shared)
	testkit.OK(t, a.Set("@mine", 9))
	testkit.Equal(t, heard(t, a), "x 2 9 1 2")
	testkit.Equal(t, heard(t, b), "x 2 1 1 2")
	testkit.Equal(t, advance(t, testkit.Must(e.RestoreFlow("ended", testkit.Must(e.CaptureFlow("a"))))).Type, StepEnd)

	bare := testkit.Must(NewEngine(e.bundle, Options{}).RestoreFlow("bare", []byte(`{"version":2,"cursor":`+countingCursor+`}`)))
	testkit.OK(t, bare.Set("@scene.stage", 3))
	testkit.Equal(t, heard(t, bare), "x 0 0 0 3")
}

func TestFindingThePlaceInAnEditedBundle(t *testing.T) {
	option := func() obj {
		return with(group("o", "run", say("inside")), obj{"prompt": obj{"id": "ask", "kind": "text"}})
	}
	exit := obj{"onExit": list{set("@left", `["b",true]`)}}
	for name, c := range map[string]struct {
		before, after list
		choose, want  string
	}{
		"a sibling is inserted":    {list{say("a"), say("c")}, list{say("new"), say("a"), say("c")}, "", "a c"},
		"the next sibling is gone": {list{say("a"), say("c")}, list{say("a"), say("d")}, "", "a d"},
		"the snippet is gone":      {list{say("a", exit), say("c{@left}")}, list{say("c{@left}")}, "", "c"},
		"the container is gone":    {list{group("g", "run", say("a"), say("x")), say("c")}, list{say("c")}, "", "c"},
		"every option is gone":     {list{group("g", "choice", option()), say("c")}, list{say("c")}, "", "c"},
		"the prompt is gone":       {list{group("g", "choice", option())}, list{group("g", "choice", group("o", "run", say("inside")))}, "o", "inside"},
	} {
		t.Run(name, func(t *testing.T) {
			e := NewEngine(story(t, nil, c.before...), Options{ReplayPrompt: true})
			old := open(t, e, "f")
			if c.choose != "" {
				testkit.OK(t, old.Choose(c.choose))
			}
			state := testkit.Must(e.CaptureFlow("f"))
			testkit.OK(t, e.Swap(story(t, nil, c.after...)))
			testkit.Equal(t, heard(t, old), "")
			testkit.Equal(t, heard(t, e.Flow("f")), c.want)
			testkit.Equal(t, heard(t, testkit.Must(e.RestoreFlow("parked", state))), c.want)
		})
	}
}

func TestReplayWithoutASavedPromptRendersTheBeat(t *testing.T) {
	e := NewEngine(story(t, nil, group("g", "choice", with(group("o", "run"), obj{"prompt": obj{"id": "ask", "kind": "text"}}))), Options{})
	testkit.Equal(t, heard(t, testkit.Must(e.RestoreFlow("f", []byte(`{"version":2,"cursor":{"pendingPromptOwnerId":"o"}}`)))), "ask")
}

func TestSharedChanges(t *testing.T) {
	e := NewEngine(counting(t), Options{})
	f := open(t, e, "f")
	testkit.Equal(t, e.TakeSharedChanges(), e.CaptureShared())
	advance(t, f)
	testkit.OK(t, f.Set("@mine", 5))
	testkit.OK(t, e.Set("@all", 1))
	testkit.Equal(t, e.TakeSharedChanges(), nil)

	testkit.OK(t, e.Set("@all", 7))
	checkpoint := testkit.Must(e.Checkpoint())
	open(t, e, "tried")
	testkit.Equal(t, e.TakeSharedChanges(), nil)
	testkit.OK(t, checkpoint.Rollback())
	sameJSON(t, e.TakeSharedChanges(), `{"property/patter/all":7}`)

	before := saved(e)
	for key, value := range map[string]string{"other/x": "1", "visits/b": "-1", "selector/g": "[", "property/patter/all": "{}", "property/x": "1"} {
		wantError(t, e.RestoreShared(SharedState{key: []byte(value)}), ErrState)
	}
	testkit.Equal(t, saved(e), before)
	testkit.OK(t, e.RestoreShared(SharedState{"property/patter/scene/s%2F%252F/stage": []byte("8")}))
	testkit.Equal(t, heard(t, f), "0 5 1 8")
}

func TestCheckpoint(t *testing.T) {
	world := obj{"time": 1.0}
	e := NewEngine(counting(t), Options{Scopes: map[string]Resolver{"world": resolverOver(world)}})
	empty := saved(e)
	first := testkit.Must(e.Checkpoint())
	tried := open(t, e, "f")
	testkit.OK(t, tried.Reset("", ""))
	testkit.OK(t, errors.Join(e.Set("@world.time", 2), e.Set("@world.time", 3), e.Set("@all", 1)))
	testkit.OK(t, first.Rollback())
	testkit.Equal(t, saved(e), empty)
	testkit.Equal(t, world, obj{"time": 1.0})

	f := open(t, e, "f")
	testkit.Equal(t, advance(t, tried).Type, StepEnd)
	state := testkit.Must(e.CaptureFlow("f"))
	current := testkit.Must(e.Checkpoint())
	advance(t, f)
	testkit.Equal(t, bytes.Equal(testkit.Must(e.CaptureFlow("f")), state), false)
	during := saved(e)
	for _, err := range []error{
		second(e.Checkpoint()), e.Reset(), e.Load([]byte(empty)), e.Swap(e.bundle), e.CloseFlow("unknown"), e.RestoreShared(nil),
		second(e.RestoreFlow("g", nil)), second(e.OpenFlow("f", Start{})), f.Reset("", ""),
	} {
		wantError(t, err, ErrCheckpoint)
	}
	if first.Commit() == nil || first.Rollback() == nil || !e.InCheckpoint() {
		t.Fatal("a closed checkpoint was accepted")
	}
	testkit.OK(t, current.Commit())
	testkit.Equal(t, saved(e), during)
	testkit.Equal(t, heard(t, f), "1 1 1 1")
}

func TestRollbackReportsASetterThatFails(t *testing.T) {
	var refusal error
	world := Resolver{Get: func(string) any { return 1 }, Set: func(string, any) error { return refusal }}
	e := NewEngine(story(t, declaring("x")), Options{Scopes: map[string]Resolver{"world": world}})
	checkpoint := testkit.Must(e.Checkpoint())
	testkit.OK(t, errors.Join(e.Set("@x", 1), e.Set("@world.x", 2)))
	refusal = errors.New("offline")
	wantError(t, checkpoint.Rollback(), refusal)
	testkit.Equal(t, testkit.Must(e.Get("@x")), any(false))
}

// BenchmarkStoredStep is a server's step: restore one flow, advance, capture, close.
func BenchmarkStoredStep(b *testing.B) {
	for _, others := range []int{10, 10_000} {
		b.Run(fmt.Sprintf("flows=%d", others), func(b *testing.B) {
			e := NewEngine(counting(b), Options{})
			for i := range others {
				open(b, e, fmt.Sprint(i))
			}
			advance(b, e.Flow("0"))
			state := testkit.Must(e.CaptureFlow("0"))
			b.ReportAllocs()
			for b.Loop() {
				testkit.Must(testkit.Must(e.RestoreFlow("f", state)).Advance())
				testkit.Must(e.CaptureFlow("f"))
				e.TakeSharedChanges()
				testkit.OK(b, e.CloseFlow("f"))
			}
		})
	}
}
