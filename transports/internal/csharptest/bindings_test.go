package csharptest_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/cli/bindings"
	"github.com/gameserver/gameserver/internal/contract"
	"github.com/gameserver/gameserver/internal/testkit"
)

type spot struct {
	X float64 `json:"x"`
	Z float32 `json:"z"`
}

// An animal has a field of every type.
type animal[Legs any] struct {
	Legs   Legs             `json:"legs"`
	Tame   bool             `json:"tame"`
	Mood   int8             `json:"mood"`
	Age    uint16           `json:"age"`
	Debt   int64            `json:"debt"`
	Chip   uint64           `json:"chip"`
	Weight float32          `json:"weight"`
	Name   string           `json:"name"`
	Photo  []byte           `json:"photo"`
	Notes  json.RawMessage  `json:"notes"`
	Born   time.Time        `json:"born"`
	Trail  []spot           `json:"trail"`
	Meals  map[string]int32 `json:"meals"`
	Den    *spot            `json:"den"`
	Rank   *int32           `json:"rank"`
	Secret string           `json:"secret" game:"private"`
}

type runner struct {
	Name string  `json:"name"`
	X    float64 `json:"x"`
	At   spot    `json:"at"`
	Laps int64   `json:"laps"`
}

// zoo stores, announces and returns the animal that it is given. Its 50 runners move on every tick.
func zoo[Legs any]() framework.Plugin {
	return framework.Plugin{Name: "zoo", Setup: func(w *framework.World) error {
		animals := framework.NewTable[animal[Legs]](w, "animals", framework.Everyone)
		runners := framework.NewTable[runner](w, "runners", framework.Everyone, framework.Precision(0.01, "x"))
		arrived := framework.Event[animal[Legs]]("zoo.arrived")
		arrived.WillSend(w)
		framework.Handle(w, "put", func(c framework.Call, a animal[Legs]) (animal[Legs], error) {
			animals.Set(c.User, a)
			arrived.SendTo(w, a, c.User)
			return a, nil
		})
		framework.Handle(w, "weigh", func(_ framework.Call, photo []byte) (int, error) { return len(photo), nil })
		framework.Handle(w, "count", func(framework.Call, struct{}) (int, error) { return runners.Len(), nil }, framework.ByVisitor, framework.ByPlayer)
		w.OnTick(func(time.Duration) {
			for i := range 50 {
				r, _ := runners.Get(fmt.Sprint(i))
				runners.Set(fmt.Sprint(i), runner{"rénée", r.X + 0.25, spot{r.At.X - 1, r.At.Z + 1}, r.Laps + 1})
			}
		})
		return nil
	}}
}

// race declares the table of the manual's own predictor.
func race() framework.Plugin {
	type cart struct {
		X     float64 `json:"x"`
		Speed float64 `json:"speed"`
		Seq   uint64  `json:"seq"`
	}
	return framework.Plugin{Name: "race", Setup: func(w *framework.World) error {
		framework.NewTable[cart](w, "carts", framework.OwnerOnly)
		return nil
	}}
}

const zooKinds = "{zoo: {plugins: [{name: zoo}, {name: motion}]}}"

// generate returns a file with what `gameserver types --lang csharp` prints for some kinds.
func generate(t *testing.T, kinds string) string {
	t.Helper()
	dir := t.TempDir()
	config := write(t, filepath.Join(dir, "game.yaml"), "kinds: "+kinds)
	types := exec.CommandContext(t.Context(), os.Args[0], "types", "--config", config, "--lang", "csharp")
	types.Env = append(os.Environ(), asServer+"=1")
	return write(t, filepath.Join(dir, "Bindings.cs"), output(t, types))
}

// One compilation shows that the marked lines fail, and that nothing else does: not the rest of
// that file, nor the bindings of a game that is full of odd names.
func TestMisusedBindingsDoNotCompile(t *testing.T) {
	t.Parallel()
	sdk, client := library(t)
	var odd contract.Game
	encoded, err := os.ReadFile("../../../internal/cli/bindings/testdata/odd.json")
	testkit.OK(t, err)
	testkit.OK(t, json.Unmarshal(encoded, &odd))
	cSharp, err := bindings.For("csharp")
	testkit.OK(t, err)
	dir := t.TempDir()
	oddBindings := write(t, filepath.Join(dir, "Odd.cs"), string(cSharp(odd, bindings.Options{Namespace: "Odd.Game"})))

	source, err := os.ReadFile("testdata/Misuse.cs")
	testkit.OK(t, err)
	var want, got []string
	for i, line := range strings.Split(string(source), "\n") {
		if _, code, marked := strings.Cut(line, "// fails with "); marked {
			want = append(want, fmt.Sprint("Misuse.cs ", i+1, " ", code))
		}
	}
	err = sdk.Library(t.Context(), filepath.Join(dir, "Misuse.dll"), client, generate(t, zooKinds), oddBindings, "testdata/Misuse.cs")
	for _, match := range regexp.MustCompile(`(\w+\.cs)\((\d+),\d+\): error (CS\d+)`).FindAllStringSubmatch(fmt.Sprint(err), -1) {
		got = append(got, strings.Join(match[1:], " "))
	}
	if len(want) == 0 || !slices.Equal(slices.Compact(got), want) {
		t.Errorf("got the errors %q, want %q\n%v", got, want, err)
	}
}
