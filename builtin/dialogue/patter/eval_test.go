package patter

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

func TestGeneratorMatchesOtherRuntimes(t *testing.T) {
	for seed, outputs := range map[mulberry32][]float64{0: {1144304738, 1416247, 958946056}, 42: {2581720956, 1925393290, 3661312704}} {
		for _, want := range outputs {
			testkit.Equal(t, seed.draw()*(1<<32), want)
		}
	}
}

func TestExpressions(t *testing.T) {
	type failure string
	const rank, other, flags = `["sv","patter","rank"]`, `["sv","patter","other"]`, `["sv","patter","flags"]`
	properties := obj{"properties": list{
		obj{"name": "Rank", "type": "quality", "stages": list{"low", "mid", "high"}},
		obj{"name": "top", "type": "quality", "stages": list{"low", "mid", "high"}, "default": "high"},
		obj{"name": "other", "type": "quality", "stages": list{"low", "high"}},
		obj{"name": "flags", "type": "flags", "default": list{"a", "b", "a"}},
		obj{"name": "sorted", "type": "flags", "default": list{"a", "a", "b"}},
		obj{"name": "mood", "type": "enum", "values": list{"calm", "tense"}},
	}}
	for ast, want := range map[string]any{
		`["u","neg",["n",2]]`:                                 -2.0,
		`["u","neg",["s","2"]]`:                               failure("needs a number"),
		`["u","not",["n",0]]`:                                 failure("needs a boolean"),
		`["bin","-",["n",2],["n",5]]`:                         -3.0,
		`["bin","/",["n",10],["n",4]]`:                        2.5,
		`["bin","/",["n",1],["n",0]]`:                         failure("division by zero"),
		`["bin","*",["n",1e308],["n",10]]`:                    failure("not a finite number"),
		`["bin","+",["s","a"],["s","b"]]`:                     "ab",
		`["bin","+",["s","a"],["n",1]]`:                       failure("cannot take"),
		`["bin","!=",["n",1],["s","1"]]`:                      true,
		`["bin","<=",["n",1],["n",1]]`:                        true,
		`["bin","<",["s","a"],["s","b"]]`:                     failure("cannot take"),
		`["bin","or",["b",true],["nonsense"]]`:                true,
		`["bin","and",["b",false],["n",1]]`:                   false,
		`["bin","and",["b",true],["n",1]]`:                    failure("needs a boolean"),
		`["bin","%",["n",1],["n",1]]`:                         failure("unknown operator"),
		`["call","roll"]`:                                     failure("unknown function"),
		`["later",1]`:                                         failure("unknown ast tag"),
		`["fd","+","a"]`:                                      failure("flag term"),
		`["sv","nowhere","x"]`:                                false,
		`["sv","patter","mood"]`:                              "calm",
		`["call","random",["n",10],["n",1]]`:                  7.0, // the first draw from seed 42 is 0.601
		`["call","random",["n",1.5],["n",2]]`:                 failure("whole numbers"),
		`["call","random",["n",1]]`:                           failure("two arguments"),
		`["call","visits",["s","b"]]`:                         1.0,
		`["call","seen",["s","nope"]]`:                        false,
		`["call","visits",["n",1]]`:                           failure("needs a string"),
		`["call","check_flags",["b",true]]`:                   failure("needs a flags list"),
		`["call","check_flags",["b",false],["s","a"]]`:        failure("only +flag"),
		`["call","set_flags",["b",false],["fd","+","x"]]`:     []string{"x"},
		`["bin","==",` + flags + `,["sv","patter","sorted"]]`: true,
		`["bin","==",` + flags + `,["s","a"]]`:                false,
		`["bin","==",` + flags + `,["call","set_flags",` + flags + `,["fd","-","a"]]]`:    false,
		`["call","set_flags",` + flags + `,["fd","-","a"],["fd","+","b"],["fd","+","c"]]`: []string{"b", "a", "c"},
		`["call","check_flags",` + flags + `,["fd","+","a"],["fd","-","b"]]`:              false,
		`["bin",">",["s","high"],` + rank + `]`:                                           true,
		`["bin",">=",` + rank + `,["sv","patter","top"]]`:                                 false,
		`["bin","<",` + rank + `,["s","vast"]]`:                                           failure("not one of the stages"),
		`["bin","<",` + rank + `,` + other + `]`:                                          failure("different stages"),
		`["bin","+",` + rank + `,["s","x"]]`:                                              failure("cannot take the quality"),
		`["call","advance",` + rank + `]`:                                                 "mid",
		`["call","advance",["sv","patter","top"]]`:                                        "high",
		`["call","advance",["s","low"]]`:                                                  failure("needs a quality"),
	} {
		t.Run(ast, func(t *testing.T) {
			var reported string
			options := Options{Seed: new(uint32(42)), OnError: func(e *EvalError) { reported = e.Error() }}
			f := open(t, NewEngine(story(t, properties, say("x", onEnter(set("@result", ast)))), options), "f")
			if cause, fails := want.(failure); fails {
				if want = nil; !strings.Contains(reported, string(cause)) {
					t.Errorf("reported %q, want %q", reported, cause)
				}
			}
			testkit.Equal(t, testkit.Must(f.Get("@result")), want)
		})
	}
}

func TestErrorsAreReportedAndPlayGoesOn(t *testing.T) {
	const broken = `["bin","/",["n",1],["n",0]]`
	var reported []EvalError
	e := NewEngine(story(t, nil,
		say("skipped", when(broken)),
		say("{@a}/{@b}", onEnter(set("@a", broken), set("@b", `["n",2]`))),
		sequence("g", "specificity", "repeat", say("best", when(`["bin","or",["b",true],`+broken+`]`))),
	), Options{OnError: func(e *EvalError) { reported = append(reported, *e) }})
	testkit.Equal(t, heard(t, open(t, e, "f")), "/2 best")
	testkit.Equal(t, reported, []EvalError{
		{"f", "condition", "skipped", "source", "division by zero"},
		{"f", "effect", "{@a}/{@b}", "source", "division by zero"},
		{"f", "best-match", "best", "source", "division by zero"},
	})
}

func TestOwnAndSharedGlobals(t *testing.T) {
	e := NewEngine(story(t, obj{"properties": list{number("All"), number("mine", obj{"shared": false})}},
		say("{@all} {@MINE}", onEnter(increment("patter", "all"), increment("patter", "mine"), set("@new", `["b",true]`))),
		say("crowd", when(`["bin","==",["call","patter_visits",["s","b"]],["n",2]]`)),
		say("known", when(`["call","patter_seen",["s","crowd"]]`)),
	), Options{})
	testkit.Equal(t, heard(t, open(t, e, "a")), "1 1")
	testkit.Equal(t, heard(t, open(t, e, "b")), "2 1 crowd known")
	testkit.Equal(t, testkit.Must(e.Get("@ALL")), any(2.0))
	testkit.Equal(t, testkit.Must(e.Get("@new")), nil)
	for _, ref := range []string{"@scene.x", "@mine"} {
		if e.Set(ref, 1) == nil || second(e.Get(ref)) == nil {
			t.Errorf("the engine reached %s", ref)
		}
	}
}

func TestHostValuesAreCheckedAndCopied(t *testing.T) {
	e := NewEngine(story(t, declaring("x")), Options{})
	for _, bad := range []any{nil, math.NaN(), obj{}, list{1}} {
		if e.Set("@x", bad) == nil {
			t.Errorf("stored %v", bad)
		}
	}
	wantError(t, e.Set("@x", strings.Repeat("x", maxStringBytes+1)), ErrLimit)
	flags := []string{"a"}
	testkit.OK(t, e.Set("@x", flags))
	flags[0] = "changed"
	testkit.Must(e.Get("@x")).([]string)[0] = "changed"
	testkit.Equal(t, testkit.Must(e.Get("@x")), any([]string{"a"}))
}

func resolverOver(values obj) Resolver {
	return Resolver{
		Get: func(name string) any { return values[name] },
		Set: func(name string, value any) error { values[name] = value; return nil },
	}
}

func TestHostScopes(t *testing.T) {
	bundle := story(t, obj{"scopeRegistry": obj{"scopes": list{obj{
		"token": "world", "writable": false,
		"declarations": list{number("locked"), number("free", obj{"writable": true})},
	}}}}, say("{@world.locked} {@world.free} [{@world.other}]",
		onEnter(increment("world", "locked"), increment("world", "free"), set("@world.other", `["n",1]`))))

	t.Run("kept by the engine", func(t *testing.T) {
		e := NewEngine(bundle, Options{})
		testkit.OK(t, e.Set("@world.locked", 5))
		testkit.Equal(t, heard(t, open(t, e, "f")), "5 1 []")
		testkit.OK(t, e.Reset())
		loaded := NewEngine(bundle, Options{})
		testkit.OK(t, loaded.Load(testkit.Must(e.Save())))
		testkit.Equal(t, heard(t, open(t, loaded, "f")), "5 2 []")
	})
	t.Run("bound", func(t *testing.T) {
		world := obj{"locked": 7, "free": 1}
		e := NewEngine(bundle, Options{Scopes: map[string]Resolver{"world": resolverOver(world)}})
		testkit.Equal(t, heard(t, open(t, e, "f")), "7 2 []")
		testkit.Equal(t, world, obj{"locked": 7, "free": 2.0})
		testkit.Equal(t, strings.Contains(saved(e), `"world"`), false)
	})
	t.Run("bound without a setter", func(t *testing.T) {
		e := NewEngine(bundle, Options{Scopes: map[string]Resolver{"world": {Get: func(string) any { return 3 }}}})
		testkit.Equal(t, heard(t, open(t, e, "f")), "3 3 [3]")
		testkit.Equal(t, e.Set("@world.free", 1) != nil, true)
	})
	t.Run("a setter that fails", func(t *testing.T) {
		refusal := errors.New("no")
		world := Resolver{Get: func(string) any { return 3 }, Set: func(string, any) error { return refusal }}
		wantError(t, NewEngine(bundle, Options{Scopes: map[string]Resolver{"world": world}}).Set("@world.free", 1), refusal)
	})
}

func TestExternalScopesMustBeSupplied(t *testing.T) {
	bundle := story(t, obj{"externalScopes": list{"story"}}, say("{@story.act}"))
	full := NewEngine(bundle, Options{Scopes: map[string]Resolver{"story": resolverOver(obj{"act": "two"})}})
	testkit.Equal(t, heard(t, open(t, full, "f")), "two")

	bare := NewEngine(bundle, Options{})
	wantError(t, second(bare.OpenFlow("f", Start{})), ErrScope)
	wantError(t, second(bare.RestoreFlow("f", testkit.Must(full.CaptureFlow("f")))), ErrScope)
	wantError(t, bare.Load(testkit.Must(full.Save())), ErrScope)
	wantError(t, bare.Set("@story.act", 1), ErrScope)

	other := NewEngine(story(t, nil, say("old")), Options{})
	f := open(t, other, "f")
	wantError(t, other.Swap(bundle), ErrScope)
	testkit.Equal(t, heard(t, f), "old")
}
