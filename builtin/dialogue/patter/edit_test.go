package patter

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

func beats(ids ...string) obj {
	var all list
	for _, id := range ids {
		all = append(all, obj{"id": id, "kind": "text"})
	}
	return obj{"beats": all}
}

// transcript plays to the next stop, and ends with the options of a choice. A greyed one has a "!".
func transcript(t *testing.T, f *Flow) string {
	t.Helper()
	steps, stop, err := f.AdvanceToStop()
	testkit.OK(t, err)
	text := joinTexts(steps)
	for _, option := range stop.Options {
		text += fmt.Sprintf(" [%s%s]", option.ID, map[bool]string{false: "!"}[option.Eligible])
	}
	return strings.TrimSpace(text)
}

func TestPlayingOnAfterAnEdit(t *testing.T) {
	option := func(id string, extras ...obj) obj { return with(group(id, "run", say(id+"1"), say(id+"2")), extras...) }
	choice := func(options ...any) list { return list{group("g", "choice", options...), say("after")} }
	leaving, never := obj{"onExit": list{set("@left", `["b",true]`)}}, when(`["b",false]`)
	for name, c := range map[string]struct {
		before, after list
		choose, want  string
	}{
		"a beat is put first":   {list{snippet("x", beats("pay", "b"))}, list{snippet("x", beats("new", "pay", "b"))}, "", "b"},
		"a heard beat is gone":  {list{snippet("x", beats("pay", "b", "c"))}, list{snippet("x", beats("b", "c"))}, "", "b c"},
		"no beat was left":      {list{snippet("x", beats("pay"))}, list{snippet("x", beats("new", "pay"))}, "", ""},
		"beats share an id":     {list{snippet("x", beats("a", "a", "b"))}, list{snippet("x", beats("a", "a", "b"))}, "", "a b"},
		"the next beat is gone": {list{snippet("x", beats("a", "b", "c"))}, list{snippet("x", beats("a", "new", "c"), leaving, jumpTo("b"), when(`["u","not",["sv","patter","left"]]`)), say("{@left}")}, "", "true"},

		"a snippet is put before the last": {list{say("pay")}, list{say("new"), say("pay"), say("z")}, "", "z"},
		"the next snippet is replaced":     {list{say("pay"), say("b")}, list{say("new"), say("pay"), say("c")}, "", "c"},
		"the last snippet is gone":         {list{say("pay")}, list{say("new"), say("newer")}, "", ""},

		"the option being played is gone": {choice(option("a"), option("k")), choice(option("k"), option("c")), "a", "[k] [c]"},
		"it is gone with its choice":      {choice(option("a")), list{say("after")}, "a", "after"},
		"one listed option is gone":       {choice(option("a"), option("k")), choice(option("k"), option("c")), "", "[k]"},
		"every listed option is gone":     {choice(option("a")), choice(option("c")), "", "[c]"},
		"only greyed options are left":    {choice(option("a"), option("k", never)), choice(option("k", never), option("c")), "", "[k!] [c]"},
		"the choice has no options now":   {choice(option("a")), choice(), "", "after"},
	} {
		t.Run(name, func(t *testing.T) {
			e := NewEngine(story(t, nil, c.before...), Options{})
			f := open(t, e, "f")
			if c.choose != "" {
				testkit.OK(t, f.Choose(c.choose))
			}
			advance(t, f)
			testkit.OK(t, e.Swap(story(t, nil, c.after...)))
			parked := testkit.Must(e.CaptureFlow("f"))
			testkit.Equal(t, transcript(t, e.Flow("f")), c.want)
			testkit.Equal(t, transcript(t, testkit.Must(e.RestoreFlow("parked", parked))), c.want)
		})
	}
}

func TestVersion3FindsItsBeatAndItsChoice(t *testing.T) {
	e := NewEngine(story(t, nil, snippet("x", beats("a", "b")), group("g", "choice", say("yes"), say("no"))), Options{})
	restore := func(id, cursor string) *Flow {
		return testkit.Must(e.RestoreFlow(id, []byte(`{"version":3,"cursor":{"currentSceneId":"s",`+cursor+`}}`)))
	}
	testkit.Equal(t, transcript(t, restore("f", `"activeSnippetId":"x","beatIndex":1,"stack":[{"sceneId":"s","containerId":"b","index":1,"nextId":"g"}]`)), "b [yes] [no]")
	asked := restore("g", `"pendingChoice":{"groupId":"g","options":[{"id":"yes","eligible":true,"prompt":{"kind":"text","text":"old"}},{"id":"no","eligible":false}]}`)
	testkit.Equal(t, advance(t, asked).Options[0].Prompt.Text, "yes")
	testkit.Equal(t, transcript(t, asked), "[yes] [no!]")
}

func TestVersion4NamesTheChoiceAndKeepsNoPrompts(t *testing.T) {
	e := NewEngine(story(t, nil, group("g", "choice", with(group("o", "run", say("in")), obj{"gameData": obj{"n": 1}}))), Options{})
	f := open(t, e, "f")
	cursor := func() obj { return asJSON(testkit.Must(e.CaptureFlow("f"))).(obj)["cursor"].(obj) }
	sameJSON(t, cursor()["pendingChoice"], `{"groupId":"g","options":[{"id":"o","eligible":true,"gameData":{"n":1}}]}`)
	testkit.OK(t, f.Choose("o"))
	sameJSON(t, cursor()["stack"].(list)[1], `{"sceneId":"s","containerId":"o","index":0,"nextId":"in","choiceId":"g"}`)
}

func typed(t *testing.T, countType string, names ...string) *Bundle {
	props := func(shared bool) list {
		return list{
			obj{"name": "mood", "type": "enum", "values": names, "shared": shared},
			obj{"name": "rank", "type": "quality", "stages": names},
			obj{"name": "met", "type": "flags", "values": names, "shared": !shared},
			obj{"name": "count", "type": countType},
		}
	}
	return story(t, obj{
		"properties":    props(false),
		"scopeRegistry": obj{"scopes": list{obj{"token": "world", "declarations": props(true)}, obj{"token": "open"}}},
		"scenes":        obj{"s": with(sceneOf(blockOf("b", say("x"))), obj{"sceneProps": props(true)})},
	})
}

func TestSavedValueThatNoLongerFitsReturnsToItsDefault(t *testing.T) {
	var reported []string
	e := NewEngine(typed(t, "number", "a", "b", "c"), Options{OnStaleValue: func(_, ref string, _ error) { reported = append(reported, ref) }})
	f := open(t, e, "f")
	scopes := []string{"@patter.", "@scene.", "@world."}
	var want []string
	for _, scope := range scopes {
		for name, value := range (obj{"mood": "c", "rank": "c", "met": list{"b", "c"}, "count": 7}) {
			testkit.OK(t, f.Set(scope+name, value))
			want = append(want, scope+name)
		}
	}
	testkit.OK(t, e.Swap(typed(t, "number", "c", "b")))
	testkit.Equal(t, reported, nil)
	testkit.OK(t, e.Swap(typed(t, "string", "a", "b")))
	for _, scope := range scopes {
		for name, value := range (obj{"mood": "a", "rank": "a", "met": []string{}, "count": ""}) {
			testkit.Equal(t, testkit.Must(e.Flow("f").Get(scope+name)), value)
		}
	}
	testkit.Equal(t, slices.Sorted(slices.Values(reported)), slices.Sorted(slices.Values(want)))
	testkit.Equal(t, string(e.TakeSharedChanges()["property/patter/rank"]), `"a"`)
}

func TestHostWritesMustFitTheirDeclaration(t *testing.T) {
	e := NewEngine(typed(t, "number", "a", "b"), Options{})
	f := open(t, e, "f")
	before := saved(e)
	for _, scope := range []string{"@", "@scene.", "@world."} {
		for _, c := range []struct {
			name  string
			value any
			want  string
		}{
			{"mood", 7, "want a string, got a number"},
			{"mood", "z", `"z" is not one of ["a" "b"]`},
			{"rank", "z", `"z" is not one of`},
			{"met", list{"a", "z"}, `"z" is not one of`},
			{"count", "7", "want a number, got a string"},
			{"mod", "a", "declares no property"},
		} {
			if err := f.Set(scope+c.name, c.value); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("setting %s%s to %v gave %v, want %s", scope, c.name, c.value, err, c.want)
			}
		}
	}
	testkit.Equal(t, saved(e), before)
	testkit.OK(t, e.Set("@open.anything", 1))
}

func TestVersion3RepeatsNothingInAnEditedBundle(t *testing.T) {
	e := NewEngine(story(t, nil, say("first"), group("g", "branch", snippet("x", beats("new", "pay", "rest")))), Options{})
	f := testkit.Must(e.RestoreFlow("f", []byte(`{"version":3,"cursor":{"currentSceneId":"s","activeSnippetId":"x","beatIndex":1,
		"stack":[{"sceneId":"s","containerId":"b","index":1}]}}`)))
	f.AnchorAfter("pay")
	testkit.Equal(t, transcript(t, f), "rest")
}
