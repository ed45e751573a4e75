package visibility_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/builtin/visibility"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

const (
	bodies = "motion.bodies"
	stats  = "motion.stats"
	coins  = "motion.coins"
)

type object = map[string]any

type body struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
}

type coin struct {
	X float32 `json:"x"`
	Y float32 `json:"y"`
}

// An edit deletes a row, writes it, or does one and then the other.
type edit struct {
	Table, Key, Owner string
	At                *body
	Delete            bool
}

// mover stands in for motion. A player whose name starts with "ghost" gets no body.
var mover = framework.Plugin{Name: "motion", Setup: func(w *framework.World) error {
	b := framework.NewTable[body](w, bodies, framework.Shown, framework.Saved)
	s := framework.NewTable[struct{ Health int }](w, stats, framework.Shown, framework.Saved)
	c := framework.NewTable[coin](w, coins, framework.Shown, framework.Saved)
	w.OnJoin(func(p framework.Player) {
		if !strings.HasPrefix(p.User, "ghost") {
			b.SetOwned(p.User, p.User, body{})
		}
	})
	w.OnLeave(func(p framework.Player) { b.Delete(p.User) })
	framework.Handle(w, "edit", func(_ framework.Call, edits []edit) (struct{}, error) {
		for _, e := range edits {
			switch e.Table {
			case bodies:
				apply(b, e, func() body { return *e.At })
			case stats:
				apply(s, e, func() struct{ Health int } { return struct{ Health int }{100} })
			case coins:
				apply(c, e, func() coin { return coin{float32(e.At.X), float32(e.At.Y)} })
			}
		}
		return struct{}{}, nil
	}, framework.ByAdmin)
	return nil
}}

func apply[T any](table *framework.Table[T], e edit, row func() T) {
	if e.Delete {
		table.Delete(e.Key)
	}
	if e.At != nil {
		table.SetOwned(e.Key, e.Owner, row())
	}
}

type scene struct {
	*worldtest.World
	t *testing.T
	// events holds "+user key" for each Entered and "-user key" for each Left.
	events []string
}

func newScene(t *testing.T, config object) *scene {
	t.Helper()
	s := &scene{t: t}
	s.World = worldtest.Config{PluginConfigs: object{"visibility": config}}.New(t, mover, visibility.Plugin, s.listener())
	return s
}

func (s *scene) listener() framework.Plugin {
	return framework.Plugin{Name: "listener", Setup: func(w *framework.World) error {
		visibility.Entered.On(w, func(e visibility.Sighting) { s.events = append(s.events, "+"+e.User+" "+e.Key) })
		visibility.Left.On(w, func(e visibility.Sighting) { s.events = append(s.events, "-"+e.User+" "+e.Key) })
		return nil
	}}
}

// do runs a command and a tick.
func (s *scene) do(command string, input any) {
	s.t.Helper()
	worldtest.Do(s.World, command, input)
	s.Tick(1)
}

func (s *scene) edit(edits ...edit)         { s.do("motion.edit", edits) }
func (s *scene) put(key string, x float64)  { s.edit(edit{Table: bodies, Key: key, At: &body{X: x}}) }
func (s *scene) camera(c visibility.Camera) { s.do(string(visibility.SetCamera), c) }
func (s *scene) override(o visibility.Override) {
	s.do(string(visibility.SetOverride), o)
}

func (s *scene) restart() {
	s.t.Helper()
	if err := s.Restart(); err != nil {
		s.t.Fatal(err)
	}
}

func keysOf(p worldtest.Party, table string) []string {
	return slices.Sorted(maps.Keys(worldtest.Rows[json.RawMessage](p, table)))
}

func (s *scene) expect(p *worldtest.Player, table string, keys ...string) {
	s.t.Helper()
	if got := keysOf(p, table); !slices.Equal(got, keys) {
		s.t.Fatalf("%s shows %q, want %q", table, got, keys)
	}
}

func (s *scene) expectEvents(want ...string) {
	s.t.Helper()
	if !slices.Equal(s.events, want) {
		s.t.Fatalf("events are %q, want %q", s.events, want)
	}
	s.events = nil
}

func hintsOf(p *worldtest.Player) map[string]string {
	reasons := map[string]string{}
	for _, hint := range worldtest.Rows[visibility.Hint](p, "visibility.hints") {
		reasons[hint.Key] = hint.Reason
	}
	return reasons
}

func (s *scene) expectHint(p *worldtest.Player, key, reason string) {
	s.t.Helper()
	if got := hintsOf(p)[key]; got != reason {
		s.t.Fatalf("the hint for %s is %q, want %q", key, got, reason)
	}
}
