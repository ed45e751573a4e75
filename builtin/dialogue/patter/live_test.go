package patter

import (
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

const hasKey = `["sv","patter","key"]`

func liveEngine(t *testing.T, key *bool, children ...any) *Engine {
	return NewEngine(story(t, declaring("key"), children...), Options{Live: map[string]func() any{"@Key": func() any { return *key }}})
}

func TestLiveChoiceIsTestedWhenDeliveredAndWhenAnswered(t *testing.T) {
	key := true
	e := liveEngine(t, &key, group("g", "choice", say("open", when(hasKey)), say("hint", when(hasKey), obj{"secretUntilEligible": true}), say("leave")))
	f := open(t, e, "f")
	testkit.Equal(t, transcript(t, f), "[open] [hint] [leave]")
	key = false
	before := saved(e)
	wantError(t, f.Choose("open"), ErrChoice)
	wantError(t, f.Choose("hint"), ErrChoice)
	testkit.Equal(t, saved(e), before)
	testkit.Equal(t, transcript(t, f), "[open!] [leave]")
	key = true
	testkit.OK(t, f.Choose("hint"))
	testkit.Equal(t, transcript(t, f), "hint")
}

func TestLiveChoiceWithNothingLeftTakesItsFallback(t *testing.T) {
	key := true
	f := open(t, liveEngine(t, &key, group("g", "choice", say("open", when(hasKey)), say("locked", obj{"fallback": true}))), "f")
	testkit.Equal(t, transcript(t, f), "[open]")
	key = false
	testkit.Equal(t, transcript(t, f), "locked")
}

func TestAskingAgainIsNoNewRoll(t *testing.T) {
	key := true
	lucky := when(`["bin","and",` + hasKey + `,["bin","==",["call","random",["n",0],["n",1]],["n",1]]]`)
	e := liveEngine(t, &key, group("g", "choice", say("a", lucky), say("k", lucky), say("c", lucky), say("leave")))
	testkit.Must(e.OpenFlow("f", Start{Seed: new(uint32(42))}))
	before := saved(e)
	for range 5 {
		testkit.Equal(t, transcript(t, parkAndResume(e).Flow("f")), "[a] [k!] [c] [leave]") // 0.601, 0.448 and 0.852
	}
	testkit.Equal(t, saved(e), before)
}

func TestNobodyWritesALiveProperty(t *testing.T) {
	key, failures := false, 0
	e := liveEngine(t, &key, say("{@key}", onEnter(set("@key", `["b",true]`))))
	e.options.OnError = func(*EvalError) { failures++ }
	testkit.Equal(t, heard(t, open(t, e, "f")), "false")
	testkit.Equal(t, failures, 1)
	if e.Set("@key", true) == nil {
		t.Error("the host wrote it")
	}
}
