package patter

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/internal/testkit"
)

// storyMaker draws stories that use every kind of node and of state.
type storyMaker struct {
	t     *rapid.T
	nodes int
}

func oneOf[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "") }

func (m *storyMaker) children(depth int) list {
	children := make(list, rapid.IntRange(1, 3).Draw(m.t, "children"))
	for i := range children {
		children[i] = with(m.node(depth), oneOf(m.t,
			nil, nil, obj{"sticky": true}, obj{"fallback": true},
			when(`["call","random",["n",0],["n",2]]`),
			when(`["bin","<",["sv","patter","mine"],["call","patter_visits",["s","b"]]]`),
			when(`["call","check_flags",["sv","scene","flags"],["fd","-","f"]]`),
		))
	}
	return children
}

func (m *storyMaker) node(depth int) obj {
	m.nodes++
	id := fmt.Sprint("n", m.nodes)
	kind := oneOf(m.t, "snippet", "choice", "sequence", "run", "branch")
	if depth == 0 || kind == "snippet" {
		effects := oneOf(m.t, increment("patter", "all"), increment("patter", "mine"), increment("scene", "own"), increment("scene", "stage"),
			increment("world", "time"), set("@scene.flags", `["call","set_flags",["sv","scene","flags"],["fd","+","f"]]`))
		return say(id+" {@all} {@mine} {@scene.own} {@scene.stage} {@scene.flags} {@world.time}",
			obj{oneOf(m.t, "onEnter", "onExit"): list{effects}},
			oneOf(m.t, nil, nil, jumpTo("b"), jumpTo("far"), callTo("far"), callTo("c"), jumpTo("END")))
	}
	return with(group(id, kind, m.children(depth-1)...), obj{
		"shared":  rapid.Bool().Draw(m.t, "shared"),
		"prompt":  obj{"id": id + "? {@all}", "kind": "line", "character": "ME"},
		"options": obj{"order": oneOf(m.t, "shuffle", "sequential", "specificity"), "exhaust": oneOf(m.t, "once", "repeat", "stick")},
	})
}

func drawStory(t *rapid.T) obj {
	m := storyMaker{t: t}
	props := func() obj {
		return obj{"sceneProps": list{
			number("own", obj{"temporary": oneOf(t, false, true)}),
			number("stage", obj{"shared": true, "temporary": oneOf(t, false, true)}),
			obj{"name": "flags", "type": "flags"},
		}}
	}
	// Each block opens with a beat, so that no loop is silent.
	block := func(id string) obj { return blockOf(id, append(list{say("in " + id)}, m.children(2)...)...) }
	return source(obj{
		"properties":    list{number("all"), number("mine", obj{"shared": false})},
		"scopeRegistry": obj{"scopes": list{obj{"token": "world", "declarations": list{number("time")}}}},
		"scenes":        obj{"a/1": with(sceneOf(block("b")), props()), "far": with(sceneOf(block("c")), props())},
	})
}

// move delivers a step and, at a choice, answers with the pick-th eligible option.
func move(t testkit.TB, f *Flow, pick int, between func() *Flow) Step {
	step := advance(t, f)
	if between != nil {
		f = between()
	}
	if eligible := slices.DeleteFunc(slices.Clone(step.Options), func(o Option) bool { return !o.Eligible }); len(eligible) > 0 {
		testkit.OK(t, f.Choose(eligible[pick%len(eligible)].ID))
	}
	return step
}

// checkUnnoticed plays a story twice, interrupting the second game after every
// call, and requires the same steps and the same final state from both.
func checkUnnoticed(t *rapid.T, bundle *Bundle, interrupt func(*Engine) *Engine) {
	options := Options{Seed: new(rapid.Uint32().Draw(t, "seed")), ReplayPrompt: rapid.Bool().Draw(t, "replay")}
	plain, disturbed := NewEngine(bundle, options), NewEngine(bundle, options)
	open(t, plain, "f")
	open(t, disturbed, "f")
	interrupted := func() *Flow {
		disturbed = interrupt(disturbed)
		return disturbed.Flow("f")
	}
	for _, pick := range rapid.SliceOfN(rapid.IntRange(0, 6), 12, 24).Draw(t, "picks") {
		want := move(t, plain.Flow("f"), pick, nil)
		testkit.Equal(t, string(encode(move(t, interrupted(), pick, interrupted))), string(encode(want)))
		if want.Type == StepEnd {
			break
		}
	}
	testkit.Equal(t, string(testkit.Must(disturbed.CaptureFlow("f"))), string(testkit.Must(plain.CaptureFlow("f"))))
	testkit.Equal(t, string(encode(disturbed.CaptureShared())), string(encode(plain.CaptureShared())))
}

func parkAndResume(e *Engine) *Engine {
	state := testkit.Must(e.CaptureFlow("f"))
	if err := e.CloseFlow("f"); err != nil {
		panic(err)
	}
	testkit.Must(e.RestoreFlow("f", state))
	return e
}

func checkStories(t *testing.T, interruption func(*rapid.T) func(*Engine) *Engine) {
	testkit.Check(t, func(t *rapid.T) {
		checkUnnoticed(t, testkit.Must(Parse(encode(drawStory(t)))), interruption(t))
	})
}

func TestCaptureCloseRestoreLeavesTheTranscriptUnchanged(t *testing.T) {
	checkStories(t, func(*rapid.T) func(*Engine) *Engine { return parkAndResume })
}

func TestSaveAndLoadLeavesTheTranscriptUnchanged(t *testing.T) {
	checkStories(t, func(t *rapid.T) func(*Engine) *Engine {
		return func(e *Engine) *Engine {
			next := NewEngine(e.bundle, e.options)
			testkit.OK(t, next.Load(testkit.Must(e.Save())))
			testkit.OK(t, next.Swap(e.bundle))
			return next
		}
	})
}

func TestStoredChangesRebuildTheEngine(t *testing.T) {
	checkStories(t, func(t *rapid.T) func(*Engine) *Engine {
		stored := SharedState{}
		return func(e *Engine) *Engine {
			maps.Copy(stored, e.TakeSharedChanges())
			next := NewEngine(e.bundle, e.options)
			testkit.OK(t, next.RestoreShared(stored))
			testkit.Must(next.RestoreFlow("f", testkit.Must(e.CaptureFlow("f"))))
			return next
		}
	})
}

func TestRolledBackPlayLeavesTheTranscriptUnchanged(t *testing.T) {
	checkStories(t, func(t *rapid.T) func(*Engine) *Engine {
		return func(e *Engine) *Engine {
			checkpoint := testkit.Must(e.Checkpoint())
			for _, f := range []*Flow{e.Flow("f"), open(t, e, "extra")} {
				for pick := range 3 {
					move(t, f, pick, nil)
				}
				testkit.OK(t, f.Goto("far", ""))
				testkit.OK(t, f.Set("@scene.own", 9))
			}
			testkit.OK(t, checkpoint.Rollback())
			return e
		}
	})
}
