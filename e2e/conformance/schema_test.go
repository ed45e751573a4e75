package conformance

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/contract"
	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

func schemaOf(t *testing.T, config string) (game contract.Game) {
	t.Helper()
	file := servertest.New(t, servertest.Options{Config: config}).ConfigFile
	testkit.OK(t, json.Unmarshal([]byte(succeed(t, serverProgram(t), "schema", "--config", file)), &game))
	return game
}

func TestAChildHasTheSameSchema(t *testing.T) {
	t.Parallel()
	kinds := schemaOf(t, "kinds: {a: {plugins: [{name: game}]}, b: {plugins: [{name: game, process: true}]}, c: {players: false, plugins: [{name: game}]}}").Kinds
	if kinds[1].Name = "a"; canonical(kinds[0]) != canonical(kinds[1]) || len(kinds[0].Commands) != 6 {
		t.Errorf("in process it is\n%s, and in a child\n%s", canonical(kinds[0]), canonical(kinds[1]))
	}
	if text := canonical(kinds); strings.Contains(text, "secret") {
		t.Errorf("a private field is in %s", text)
	}
	if visited := kinds[2]; len(visited.Tables)+len(visited.Events) > 0 || len(visited.Commands) != 2 {
		t.Errorf("a kind with no players offers %s", canonical(visited))
	}
}

func TestTheBuiltinsAreFullyTyped(t *testing.T) {
	t.Parallel()
	story, err := filepath.Abs("../../builtin/dialogue/testdata/inn.patterc")
	testkit.OK(t, err)
	game := schemaOf(t, fmt.Sprintf(`
kinds:
  town:
    plugins:
      - {name: motion}
      - {name: visibility}
      - {name: relay}
      - {name: objectsim}
      - {name: save}
      - {name: friends}
      - {name: voice, config: {hear: distance}}
      - {name: inventory, config: {items: {gem: {}}}}
      - {name: dialogue, config: {bundle: %q, client_scenes: []}}
  board: {plugins: [{name: leaderboard}]}
  queue: {plugins: [{name: matchmaker, config: {kind: town, teams: 2, team_size: 3}}]}
  party: {plugins: [{name: party}]}
`, story))
	var untyped []string
	var visit func(name string, t *schema.Type)
	visit = func(name string, t *schema.Type) {
		if t.Of != nil {
			visit(name, t.Of)
		} else if t.Kind == schema.JSON {
			untyped = append(untyped, name)
		}
		for _, f := range t.Fields {
			visit(f.Name, &f.Type)
		}
	}
	for _, k := range game.Kinds {
		for _, table := range k.Tables {
			visit(table.Name, &schema.Type{Fields: table.Fields})
		}
		for _, c := range k.Commands {
			visit(c.Name, &c.Takes)
			visit(c.Name, &c.Gives)
		}
		for _, e := range k.Events {
			visit(e.Name, &e.Data)
		}
	}
	// These hold whatever a story's writer or a webhook's sender puts there.
	if slices.Sort(untyped); !slices.Equal(slices.Compact(untyped), []string{"extensions", "gameData", "payload"}) {
		t.Errorf("these take any JSON: %q", untyped)
	}
}

func TestBindingsRefuseBadFlags(t *testing.T) {
	t.Parallel()
	for want, flags := range map[string][]string{
		`no bindings for "cobol"`:    {"--lang", "cobol"},
		`identifiers joined by dots`: {"--lang", "ts", "--namespace", "My Game"},
		`nowhere.yaml`:               {"--lang", "ts", "--config", "nowhere.yaml"},
	} {
		if result := servertest.Run(t, serverProgram(t), append([]string{"types"}, flags...)...); result.Code != 1 || result.Stdout != "" || !strings.Contains(result.Stderr, want) {
			t.Errorf("%q gave %+v, want %s", flags, result, want)
		}
	}
}
