package patter

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

// barks runs block "b" n times and returns what was said, "-" for silence.
func barks(t *testing.T, e *Engine, flow string, n int) string {
	t.Helper()
	var said []string
	for range n {
		beats, err := e.RunFlow(flow, "s", "b")
		testkit.OK(t, err)
		if len(beats) == 0 {
			beats = []Step{{Speech: Speech{Text: "-"}}}
		}
		said = append(said, joinTexts(beats))
	}
	return strings.Join(said, " ")
}

func TestSequences(t *testing.T) {
	// Seed 42 draws 0.601, 0.448, 0.852, 0.670 and 0.175.
	for kind, want := range map[string]string{
		"sequential once":    "x y z - -",
		"sequential repeat":  "x y z x y",
		"sequential stick":   "x y z z z",
		"shuffle once":       "y x z - -",
		"shuffle stick":      "y x z z z",
		"shuffle repeat":     "y x z y x",
		"specificity once":   "z y x - -",
		"specificity stick":  "z y x x x",
		"specificity repeat": "z z z z z",
	} {
		t.Run(kind, func(t *testing.T) {
			order, exhaust, _ := strings.Cut(kind, " ")
			e := NewEngine(story(t, nil, sequence("g", order, exhaust,
				say("x"), say("never", when(`["b",false]`)), say("y", when(`["b",true]`)), say("z", when(`["bin","and",["b",true],["b",true]]`)),
			)), Options{Seed: new(uint32(42))})
			var said []string
			for range 5 {
				said = append(said, barks(t, e, "f", 1))
				testkit.OK(t, e.Load(testkit.Must(e.Save()))) // a used-up bag must stay used up
			}
			testkit.Equal(t, strings.Join(said, " "), want)
		})
	}
}

func TestShuffleSkipsWhatIsNoLongerEligible(t *testing.T) {
	shy := when(`["u","not",["sv","patter","hide"]]`)
	e := NewEngine(story(t, declaring("hide"), sequence("g", "shuffle", "once", say("x", shy), say("y"), say("z"))), Options{Seed: new(uint32(42))})
	testkit.Equal(t, barks(t, e, "f", 1), "y")
	testkit.OK(t, e.Set("@hide", true))
	testkit.Equal(t, barks(t, e, "f", 2), "z -")
	testkit.OK(t, e.Set("@hide", false))
	testkit.Equal(t, barks(t, e, "f", 2), "x -")
}

func TestSharedSequenceContinuesAcrossFlows(t *testing.T) {
	e := NewEngine(story(t, nil, with(sequence("g", "sequential", "once", say("x"), say("y")), obj{"shared": true})), Options{})
	testkit.Equal(t, barks(t, e, "a", 1)+barks(t, e, "b", 1)+barks(t, e, "a", 1), "xy-")
	testkit.OK(t, e.Reset())
	testkit.Equal(t, barks(t, e, "a", 1), "x")
}

func TestChoices(t *testing.T) {
	ask := obj{"id": "ask", "kind": "line", "character": "ME", "direction": "softly", "tags": list{"p"}, "padAfter": -1}
	bundle := story(t, obj{"voiced": true, "properties": list{number("n")}, "strings": obj{"en": obj{"ask": "[sighs] Pay {@n}?"}}}, group("g", "choice",
		with(group("own", "run", say("answer")), obj{"prompt": ask, "tags": list{"o"}}),
		group("borrows", "run", group("inner", "branch", snippet("event", obj{"beats": list{obj{"id": "e", "kind": "gameEvent"}}}), say("lent"))),
		snippet("grey", when(`["b",false]`), obj{"gameData": obj{"cost": 1}}),
	))
	start := func(t *testing.T) (*Engine, *Flow) {
		e := NewEngine(bundle, Options{ReplayPrompt: true})
		e.SetClosedCaptions(false)
		testkit.OK(t, e.Set("@n", 3))
		return e, open(t, e, "f")
	}
	t.Run("prompts are worded at each delivery", func(t *testing.T) {
		e, f := start(t)
		scribbled := advance(t, f)
		testkit.Equal(t, scribbled.Options[0].Prompt.Text, "Pay 3?")
		testkit.OK(t, e.Set("@n", 4))
		scribbled.Options[0].Prompt.Text, scribbled.Options[2].GameData[2] = "changed", 'x'
		sameJSON(t, advance(t, f), `{"type":"choice","groupId":"g","options":[
			{"id":"own","eligible":true,"prompt":{"kind":"line","text":"Pay 4?","character":"ME","speakerLabel":"ME","direction":"softly","padAfter":-1}},
			{"id":"borrows","eligible":true,"prompt":{"kind":"text","text":"lent","padAfter":0.6}},
			{"id":"grey","eligible":false,"gameData":{"cost":1}}]}`)
	})
	t.Run("an own prompt is replayed as it read when chosen", func(t *testing.T) {
		e, f := start(t)
		testkit.OK(t, f.Choose("own"))
		testkit.OK(t, e.Set("@n", 4))
		testkit.OK(t, e.Load(testkit.Must(e.Save())))
		sameJSON(t, advance(t, e.Flow("f")),
			`{"type":"line","id":"ask","text":"Pay 3?","character":"ME","speakerLabel":"ME","direction":"softly","tags":["o","p"],"padAfter":-1}`)
		testkit.Equal(t, heard(t, e.Flow("f")), "answer")
	})
	t.Run("goto drops the replay", func(t *testing.T) {
		_, f := start(t)
		testkit.OK(t, f.Choose("own"))
		testkit.OK(t, f.Goto("END", ""))
		sameJSON(t, advance(t, f), `{"type":"end"}`)
	})
	t.Run("a borrowed prompt is not replayed", func(t *testing.T) {
		_, f := start(t)
		testkit.OK(t, f.Choose("borrows"))
		sameJSON(t, advance(t, f), `{"type":"gameEvent","id":"e"}`)
	})
	t.Run("refusals", func(t *testing.T) {
		e, f := start(t)
		before := saved(e)
		wantError(t, f.Choose("grey"), ErrChoice)
		wantError(t, f.Choose("absent"), ErrChoice)
		testkit.Equal(t, saved(e), before)
		testkit.OK(t, f.Choose("own"))
		wantError(t, f.Choose("own"), ErrChoice)
	})
}

func TestChoiceWithOnlyGreyOptions(t *testing.T) {
	never, fallback := when(`["b",false]`), obj{"fallback": true}
	var dry []string
	e := NewEngine(story(t, nil,
		group("rescued", "choice", say("a", never), say("closed", fallback, never), say("rescue", fallback)),
		group("dry", "choice", say("c", never)),
		say("after"),
	), Options{OnDryChoice: func(flow, group string) { dry = append(dry, flow+" "+group) }})
	testkit.Equal(t, heard(t, open(t, e, "f")), "rescue after")
	testkit.Equal(t, dry, []string{"f dry"})
}

func TestSceneEntry(t *testing.T) {
	props := list{number("kept"), number("temp", obj{"temporary": true}), number("both", obj{"temporary": true, "shared": true})}
	e := NewEngine(story(t, obj{"scenes": obj{
		"a": sceneOf(blockOf("top", say("1", callTo("s")), say("2", callTo("b")), say("3", callTo("void")), say("[{@scene.kept}]", jumpTo("void")), say("never"))),
		"s": with(sceneOf(blockOf("b", say("{@scene.kept}{@scene.temp}{@scene.both}"))), obj{
			"sceneProps": props,
			"onEntry":    list{increment("scene", "kept"), increment("scene", "temp"), increment("scene", "both")},
		}),
		"void": sceneOf(),
	}}), Options{})
	testkit.Equal(t, heard(t, open(t, e, "f")), "1 111 2 211 3 []")
}

func TestAddresses(t *testing.T) {
	bundle := testkit.Must(Parse([]byte(`{"schema":"patter/bundle@0","locales":{"default":"en"},"scenes":{
		"z":{"name":" Bob’s  Side-Room! ","blocks":[{"id":"zb","name":"The Door","children":[]}]},
		"a":{"name":"ignored","gameId":" m ","blocks":[{"id":"ab","children":[]}]},
		"m":{"blocks":[]}}}`)))
	for at, want := range map[[2]string]string{
		{"", ""}: "z", {"bobs-side-room", "the-door"}: "z", {"z", "zb"}: "z", {"m", ""}: "a", {"", "ab"}: "a",
		{"z", "ab"}: "", {"", "the-door"}: "", {"ignored", ""}: "",
	} {
		got, err := bundle.Resolve(at[0], at[1])
		if testkit.Equal(t, got, want); want == "" {
			wantError(t, err, ErrAddress)
		}
	}
	testkit.Equal(t, bundle.Info().Scenes[0], SceneInfo{"z", "bobs-side-room", " Bob’s  Side-Room! "})

	started := story(t, obj{"start": obj{"scene": "s", "block": "late"}, "scenes": obj{"s": sceneOf(blockOf("b"), blockOf("late", say("here")))}})
	testkit.Equal(t, heard(t, open(t, NewEngine(started, Options{}), "f")), "here")
	wantError(t, second(NewEngine(story(t, obj{"scenes": obj{}}), Options{}).OpenFlow("f", Start{})), ErrAddress)
}

func TestFlowLifecycle(t *testing.T) {
	roll := onEnter(set("@r", `["call","random",["n",0],["n",9]]`), set("@v", `["call","visits",["s","b"]]`))
	e := NewEngine(story(t, nil, say("{@r}/{@v}", roll)), Options{})
	f := testkit.Must(e.OpenFlow("f", Start{Seed: new(uint32(42))}))
	wantError(t, second(e.OpenFlow("f", Start{Scene: "nowhere"})), ErrAddress)
	wantError(t, f.Goto("s", "nowhere"), ErrAddress)
	wantError(t, f.Goto("", ""), ErrAddress)
	testkit.Equal(t, heard(t, f), "6/1")
	testkit.OK(t, f.Goto("s", ""))
	testkit.Equal(t, heard(t, f), "4/2")
	testkit.OK(t, f.Reset("", ""))
	testkit.Equal(t, heard(t, f), "8/1")

	replacement := open(t, e, "f")
	testkit.Equal(t, advance(t, f).Type, StepEnd)
	wantError(t, f.Goto("s", ""), ErrNotOpen)
	wantError(t, f.Set("@r", 1), ErrNotOpen)
	testkit.OK(t, e.CloseFlow("f"))
	testkit.OK(t, e.CloseFlow("unknown"))
	testkit.Equal(t, heard(t, replacement), "")
	testkit.Equal(t, e.Flows(), nil)
}

func TestInterpolation(t *testing.T) {
	for _, c := range []struct {
		text  string
		value any
		want  string
	}{
		{"{{@v}} { @V } {@patter.v} {@none}|{v} {@v w} {", 1, "{@v} 1 1 |{v} {@v w} {"},
		{"a }} b", 1, "a }} b"},
		{"{a {@v} }}", 1, "{a {@v} }"},
		{"{@v}", "{@v}", "{@v}"},
		{"{@v}", []string{"a", "b"}, "a, b"},
		{"{@v}", false, "false"},
		{"{@v}", math.Copysign(0, -1), "0"},
		{"{@v}", 1e21, "1e+21"},
		{"{@v}", 1e20, "100000000000000000000"},
		{"{@v}", 1e-7, "1e-7"},
		{"{@v}", 0.000001, "0.000001"},
	} {
		f := open(t, NewEngine(story(t, declaring("v"), say(c.text)), Options{}), "f")
		testkit.OK(t, f.Set("@v", c.value))
		testkit.Equal(t, heard(t, f), c.want)
	}
}

func TestCaptionStripping(t *testing.T) {
	for _, c := range [][4]string{
		{"[", "]", " a [x]\t b [y] ", "a b"},
		{"[", "]", " a  b ", " a  b "},
		{"[", "]", "a [x [y] z] [open  end", "a z] [open end"},
		{"**", "**", "**x** a\u00a0b **", "a\u00a0b **"},
		{"", "]", "a [x]", "a [x]"},
	} {
		testkit.Equal(t, captions{open: c[0], close: c[1]}.strip(c[2]), c[3])
	}
}

func TestLines(t *testing.T) {
	line := func(id, character string) obj {
		return obj{"id": id, "kind": "line", "character": character, "direction": "dry", "qualifier": "vo"}
	}
	e := NewEngine(story(t, obj{
		"padAfterDefault": 2,
		"cast":            list{obj{"name": "A", "displayName": "Ann"}},
		"qualifiers":      list{obj{"gameId": "vo", "name": "Voice-over"}},
		"strings":         obj{"en": obj{"hi": "Hi [waves]"}, "fr": obj{"cue": "[rit]", "qualifier:vo": "Voix off"}},
	}, snippet("x", obj{"padAfterDefault": -1, "beats": list{line("hi", "A"), line("cue", "A"), line("bang", "SFX"), obj{"id": "e", "kind": "gameEvent"}}}),
		say("end")), Options{})
	e.SetLocale("fr")
	e.SetClosedCaptions(false)
	beats := testkit.Must(e.RunFlow("f", "s", ""))
	sameJSON(t, beats, `[
		{"type":"line","id":"hi","text":"<Untranslated: hi> Hi","character":"A","characterName":"Ann","direction":"dry",
			"qualifier":"vo","qualifierName":"Voix off","speakerLabel":"Ann (Voix off)","padAfter":-1},
		{"type":"line","id":"cue","text":"","padAfter":-1},
		{"type":"line","id":"bang","text":"","padAfter":0},
		{"type":"gameEvent","id":"e"},
		{"type":"text","id":"end","text":"end","padAfter":2}]`)
	var decoded []Step
	testkit.OK(t, json.Unmarshal(encode(beats), &decoded))
	testkit.Equal(t, decoded, beats)
}

func TestLimitsFailOneCallAndChangeNothing(t *testing.T) {
	const s = `["sv","patter","s"]`
	noise := onEnter(increment("patter", "n"), increment("world", "n"), set("@scene.r", `["call","random",["n",1],["n",6]]`))
	crowd := slices.Repeat(list{say("no", when(`["b",false]`))}, 500)
	for want, runaway := range map[string]list{
		"rounds without a step":  {snippet("x", noise, jumpTo("bad"))},
		"nested more than 1000":  {snippet("x", noise, callTo("bad"))},
		"joined string":          {snippet("x", onEnter(set("@s", `["bin","+",`+s+`,`+s+`]`)), jumpTo("bad"))},
		"beats without a choice": {say("x", noise, jumpTo("bad"))},
		"text of beat":           {say(strings.Repeat("{@s}", 1100))},
		"units of work":          append(crowd, snippet("x", jumpTo("bad"))),
	} {
		t.Run(want, func(t *testing.T) {
			world := obj{"n": 0.0}
			e := NewEngine(story(t, obj{
				"properties": list{number("n"), obj{"name": "s", "type": "string", "default": strings.Repeat("s", 1024)}},
				"scenes":     obj{"a": sceneOf(blockOf("b", say("fine"))), "other": sceneOf(blockOf("bad", runaway...))},
			}), Options{Scopes: map[string]Resolver{"world": resolverOver(world)}})
			f := open(t, e, "f")
			e.TakeSharedChanges()
			before := saved(e)
			for _, id := range []string{"f", "new"} {
				_, err := e.RunFlow(id, "other", "")
				if wantError(t, err, ErrLimit); !strings.Contains(err.Error(), want) {
					t.Fatalf("got %v", err)
				}
			}
			testkit.Equal(t, saved(e), before)
			testkit.Equal(t, world, obj{"n": 0.0})
			testkit.Equal(t, e.TakeSharedChanges(), nil)
			testkit.Equal(t, heard(t, f), "fine")
		})
	}
}

func TestFailedOpenKeepsTheFlowItWouldReplace(t *testing.T) {
	e := NewEngine(story(t, obj{"scenes": obj{"s": sceneOf(blockOf("b", say("fine")), blockOf("loop", snippet("x", jumpTo("loop"))))}}), Options{})
	f := open(t, e, "f")
	wantError(t, second(e.OpenFlow("f", Start{Block: "loop"})), ErrLimit)
	testkit.Equal(t, heard(t, f), "fine")
}

func TestPanicInAHookChangesNothing(t *testing.T) {
	e := NewEngine(story(t, nil, say("a"), group("dry", "choice")), Options{OnDryChoice: func(string, string) { panic("host") }})
	f := open(t, e, "f")
	before := saved(e)
	defer func() {
		testkit.Equal(t, recover(), any("host"))
		testkit.Equal(t, saved(e), before)
	}()
	heard(t, f)
}
