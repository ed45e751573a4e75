package patter

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gameserver/gameserver/internal/testkit"
)

type corpusCase struct {
	Name, Kind, Locale string
	AST                any
	Scopes             map[string]bag
	Seed               *int64
	Bundle, BundleB    json.RawMessage
	Node               json.RawMessage
	Start              struct{ Scene, Block string }
	Choices            []string
	Script             []corpusOp

	Expected, ExpectedTranscript json.RawMessage
}

type corpusOp struct {
	Op, Flow, Scene, Block, ID, Locale string
	Seed                               *int64
	On                                 bool
	Expect, ExpectResult               json.RawMessage
}

func TestConformance(t *testing.T) {
	path := os.Getenv("PATTER_CORPUS")
	if path == "" {
		t.Skip("set PATTER_CORPUS to the path of Patter's corpus.json to run this test")
	}
	data, err := os.ReadFile(path)
	testkit.OK(t, err)
	var corpus map[string]json.RawMessage
	testkit.OK(t, json.Unmarshal(data, &corpus))
	total := 0
	for _, kind := range []struct {
		name string
		run  func(*testing.T, corpusCase)
	}{
		{"expressions", runExpressionCase},
		{"specificity", runSpecificityCase},
		{"gameData", runGameDataCase},
		{"runtime", runRuntimeCase},
		{"scripted", runScriptedCase},
	} {
		var cases []corpusCase
		if raw := corpus[kind.name]; raw != nil {
			testkit.OK(t, json.Unmarshal(raw, &cases))
		}
		total += len(cases)
		for _, c := range cases {
			t.Run(kind.name+"/"+c.Name, func(t *testing.T) { kind.run(t, c) })
		}
	}
	if total == 0 {
		t.Fatal("the corpus has no cases")
	}
}

func seedOf(seed *int64) *uint32 {
	if seed == nil {
		return nil
	}
	return new(uint32(*seed))
}

func (c corpusCase) engine(t *testing.T) *Engine {
	bundle, err := Parse(c.Bundle)
	testkit.OK(t, err)
	return NewEngine(bundle, Options{Seed: seedOf(c.Seed)})
}

// flow returns a flow that sees the case's scopes and has visited nothing.
func (c corpusCase) flow(t *testing.T) (*Flow, *term) {
	options := Options{Seed: seedOf(c.Seed), Scopes: map[string]Resolver{}}
	for token, values := range c.Scopes {
		if token != scopeGlobal && token != scopeScene {
			options.Scopes[token] = Resolver{Get: func(name string) any { return values[name] }}
		}
	}
	f := open(t, NewEngine(story(t, nil), options), "main")
	clear(f.visits)
	clear(f.engine.shared.visits)
	testkit.OK(t, f.globals.overlay(c.Scopes[scopeGlobal], nil, nil))
	testkit.OK(t, f.ownSceneBag().overlay(c.Scopes[scopeScene], nil, nil))
	root, err := parseTerm(gjson.ParseBytes(encode(c.AST)), 1)
	testkit.OK(t, err)
	return f, root
}

func runExpressionCase(t *testing.T, c corpusCase) {
	f, root := c.flow(t)
	got, err := f.eval(root)
	testkit.OK(t, err)
	sameJSON(t, got, c.Expected)
}

func runSpecificityCase(t *testing.T, c corpusCase) {
	f, root := c.flow(t)
	sameJSON(t, f.score(&node{condition: &expression{root: root}}, root, true), c.Expected)
}

func runGameDataCase(t *testing.T, c corpusCase) {
	got, err := c.engine(t).bundle.GameData(c.Kind, c.Node)
	testkit.OK(t, err)
	sameJSON(t, got, c.Expected)
}

func runRuntimeCase(t *testing.T, c corpusCase) {
	e := c.engine(t)
	if c.Locale != "" {
		e.SetLocale(c.Locale)
	}
	f, err := e.OpenFlow("main", Start{Scene: c.Start.Scene, Block: c.Start.Block})
	testkit.OK(t, err)
	var transcript []obj
	for range 1000 {
		step := advance(t, f)
		transcript = append(transcript, recorded(step))
		if step.Type == StepEnd {
			break
		}
		if step.Type == StepChoice {
			id := step.Options[slices.IndexFunc(step.Options, func(o Option) bool { return o.Eligible })].ID
			if len(c.Choices) > 0 {
				id, c.Choices = c.Choices[0], c.Choices[1:]
			}
			testkit.OK(t, f.Choose(id))
		}
	}
	sameJSON(t, transcript, c.ExpectedTranscript)
}

func runScriptedCase(t *testing.T, c corpusCase) {
	e, current := c.engine(t), ""
	for i, op := range c.Script {
		t.Logf("op %d: %s", i, op.Op)
		switch op.Op {
		case "openFlow":
			_, err := e.OpenFlow(op.Flow, Start{Scene: op.Scene, Block: op.Block, Seed: seedOf(op.Seed)})
			testkit.OK(t, err)
			current = op.Flow
		case "useFlow":
			current = op.Flow
		case "advance":
			sameJSON(t, []obj{recorded(advance(t, e.Flow(current)))}, op.Expect)
		case "choose":
			testkit.OK(t, e.Flow(current).Choose(op.ID))
		case "goto":
			err := e.Flow(current).Goto(op.Scene, op.Block)
			if !errors.Is(err, ErrAddress) {
				testkit.OK(t, err)
			}
			if op.ExpectResult != nil {
				sameJSON(t, err == nil, op.ExpectResult)
			}
		case "saveLoad":
			save := testkit.Must(e.Save())
			e = NewEngine(e.bundle, Options{Seed: seedOf(c.Seed)})
			testkit.OK(t, e.Load(save))
		case "hotSwap":
			edited, err := Parse(c.BundleB)
			testkit.OK(t, err)
			testkit.OK(t, e.Swap(edited))
		case "setLocale":
			e.SetLocale(op.Locale)
		case "setClosedCaptions":
			e.SetClosedCaptions(op.On)
		case "expectCast":
			sameJSON(t, append([]string{}, e.bundle.Cast(op.Scene, op.Block)...), op.ExpectResult)
		case "reset":
			testkit.OK(t, e.Reset())
			current = ""
		default:
			t.Fatalf("unknown op %q", op.Op)
		}
	}
}

// recorded reduces a step's JSON to what the corpus records, which predates
// pauses, qualifiers, speaker labels and prompt objects.
func recorded(step Step) obj {
	fields := asJSON(step).(obj)
	for _, later := range []string{"groupId", "padAfter", "qualifier", "qualifierName", "speakerLabel"} {
		delete(fields, later)
	}
	options, _ := fields["options"].(list)
	for _, option := range options {
		if prompt, ok := option.(obj)["prompt"].(obj); ok {
			option.(obj)["text"] = prompt["text"]
			delete(option.(obj), "prompt")
		}
	}
	return fields
}
