package patter

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

func realBundle(t *testing.T, name string) *Bundle {
	dir := os.Getenv("PATTER_BUNDLES")
	if dir == "" {
		t.Skip("set PATTER_BUNDLES to a folder with Patter's example bundles to run this test")
	}
	data, err := os.ReadFile(filepath.Join(dir, name+".patterc"))
	testkit.OK(t, err)
	bundle, err := Parse(data)
	testkit.OK(t, err)
	return bundle
}

// wander makes random choices to the end. It returns nil if it never gets there.
func wander(e *Engine, seed uint64, afterEachCall func(*Engine) *Engine) []Step {
	random := rand.New(rand.NewPCG(seed, 0))
	testkit.Must(e.OpenFlow("f", Start{Seed: new(uint32(seed))}))
	var steps []Step
	for range 5000 {
		step := testkit.Must(afterEachCall(e).Flow("f").Advance())
		if steps = append(steps, step); step.Type == StepEnd {
			return steps
		}
		if step.Type == StepChoice {
			_ = afterEachCall(e).Flow("f").Choose(step.Options[random.IntN(len(step.Options))].ID) // a grey option is asked again
		}
	}
	return nil
}

func TestRealBundlesPlayToTheirEnd(t *testing.T) {
	for name, ending := range map[string]string{"demo": "gold the richer.", "tour": "* The End *", "tour-earlier": "* The End *"} {
		t.Run(name, func(t *testing.T) {
			bundle := realBundle(t, name)
			options := Options{OnError: func(e *EvalError) { t.Error(e) }}
			var players sync.WaitGroup // all on one bundle, for the race detector
			for seed := range uint64(6) {
				players.Go(func() {
					steps := wander(NewEngine(bundle, options), seed, func(e *Engine) *Engine { return e })
					if len(steps) < 2 || !strings.HasSuffix(steps[len(steps)-2].Text, ending) {
						t.Errorf("seed %d did not end with %q", seed, ending)
					}
					if parked := wander(NewEngine(bundle, options), seed, parkAndResume); !slices.Equal(encode(parked), encode(steps)) {
						t.Errorf("seed %d plays differently when parked after every call", seed)
					}
				})
			}
			players.Wait()
		})
	}
}

func TestSwapTheTourMidConversation(t *testing.T) {
	const underTheHood, theEnd, addedLine = "opt_qbyoqcf2", "opt_c66yx5qw", "L_y6cp8bjw"
	e := NewEngine(realBundle(t, "tour-earlier"), Options{})
	old := open(t, e, "f")
	heard(t, old)
	testkit.OK(t, old.Choose(underTheHood))
	if first := advance(t, old).Text; !strings.Contains(first, "never shows up in plain reading") {
		t.Fatalf("before the swap: %q", first)
	}

	testkit.OK(t, e.Swap(realBundle(t, "tour")))
	testkit.Equal(t, advance(t, old).Type, StepEnd)
	f := e.Flow("f")
	beats, stop, err := f.AdvanceToStop()
	testkit.OK(t, err)
	testkit.Equal(t, beats[0].ID, "T_afrv2qya")
	testkit.Equal(t, slices.ContainsFunc(beats, func(s Step) bool { return s.ID == addedLine }), true)
	testkit.Equal(t, beats[len(beats)-1].ID, "L_kqsapwb7") // the crossroads' greeting for a second visit
	testkit.Equal(t, stop.Type, StepChoice)
	testkit.OK(t, f.Choose(theEnd))
	if ending := heard(t, f); !strings.Contains(ending, "Now go and build") {
		t.Fatalf("after the swap: %q", ending)
	}
}
