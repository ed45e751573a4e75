package visibility_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/builtin/visibility"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

const graceTicks = 3

// A model tries every player against every row in every tick.
type model struct {
	*scene
	radius, margin, nearest, farthest, preload float64
	streams                                    bool

	players   map[string]*worldtest.Player
	cameras   map[[2]string]visibility.Camera
	owners    map[string]string
	overrides map[string]visibility.Override
	// reasons, graceEnds and announced are by "user key".
	reasons   map[string]string
	graceEnds map[string]int
	announced map[string]bool
	tick      int
}

func or(given *float64, fallback float64) float64 {
	if given != nil {
		return *given
	}
	return fallback
}

func (m *model) reason(user, key string, rows map[string]body) string {
	o, had := m.overrides[key], m.reasons[user+" "+key]
	if o.AlwaysVisible || m.owners[key] == user {
		return "visible"
	}
	eyes := []visibility.Camera{{Key: user}}
	for id, camera := range m.cameras {
		if id[0] == user {
			eyes = append(eyes, camera)
		}
	}
	preloaded := o.AlwaysLoaded
	for _, eye := range eyes {
		base, ok := rows[eye.Key]
		if !ok && eye.Key != "" {
			continue
		}
		dx, dy, dz := base.X+eye.X-rows[key].X, base.Y+eye.Y-rows[key].Y, base.Z+eye.Z-rows[key].Z
		distance, nearest := math.Sqrt(dx*dx+dy*dy+dz*dz), or(o.MinDistance, m.nearest)
		within := func(reach float64, held bool) bool {
			low, high := nearest, min(reach, max(nearest, or(o.MaxDistance, m.farthest)))+o.Radius
			if held {
				low, high = low-m.margin, high+m.margin
			}
			return low <= distance && distance <= high
		}
		radius := or(eye.Radius, m.radius)
		if within(radius, had == "visible") {
			return "visible"
		}
		preloaded = preloaded || !eye.NoStreaming && within(radius+or(o.Preload, or(eye.Preload, m.preload)), had == "visible" || had == "preload")
	}
	switch {
	case !m.streams:
		return ""
	case preloaded:
		return "preload"
	case had == "visible" || had == "preload":
		m.graceEnds[user+" "+key] = m.tick + graceTicks
		return "grace"
	case had == "grace" && m.tick < m.graceEnds[user+" "+key]:
		return "grace"
	}
	return ""
}

func (m *model) tickAndCompare(t *rapid.T) {
	m.Tick(1)
	m.tick++
	for _, event := range m.events {
		if entered := event[0] == '+'; m.announced[event[1:]] == entered {
			t.Fatalf("%s is a repeat", event)
		}
		m.announced[event[1:]] = event[0] == '+'
	}
	m.events = nil
	rows, withStats, seenByAll := worldtest.Rows[body](m.World, bodies), keysOf(m.World, stats), map[string]bool{}
	for user, p := range m.players {
		var seen, followed []string
		hints := map[string]string{}
		for _, key := range slices.Sorted(maps.Keys(rows)) {
			reason := m.reason(user, key, rows)
			if m.reasons[user+" "+key] = reason; reason != "" {
				hints[key] = reason
			}
			if reason == "visible" {
				seen, seenByAll[user+" "+key] = append(seen, key), true
				if slices.Contains(withStats, key) {
					followed = append(followed, key)
				}
			}
		}
		if !slices.Equal(keysOf(p, bodies), seen) || !slices.Equal(keysOf(p, stats), followed) {
			t.Fatalf("%s sees %q and %q, want %q and %q", user, keysOf(p, bodies), keysOf(p, stats), seen, followed)
		}
		if m.streams && !maps.Equal(hintsOf(p), hints) {
			t.Fatalf("%s has the hints %v, want %v", user, hintsOf(p), hints)
		}
	}
	maps.DeleteFunc(m.announced, func(_ string, entered bool) bool { return !entered })
	if !maps.Equal(m.announced, seenByAll) {
		t.Fatalf("the events add up to %v, want %v", m.announced, seenByAll)
	}
}

func (m *model) forgetRow(key string) {
	delete(m.owners, key)
	delete(m.overrides, key)
	maps.DeleteFunc(m.reasons, func(pair, _ string) bool { return strings.HasSuffix(pair, " "+key) })
}

// whole numbers keep the arithmetic exact, and often land on an edge.
func whole(t *rapid.T, low, high int) float64 { return float64(rapid.IntRange(low, high).Draw(t, "n")) }

func oneIn(t *rapid.T, n int) bool { return rapid.IntRange(1, n).Draw(t, "chance") == n }

func perhaps(t *rapid.T, high int) *float64 {
	if oneIn(t, 3) {
		return new(whole(t, 0, high))
	}
	return nil
}

func (m *model) actions() map[string]func(*rapid.T) {
	users := rapid.SampledFrom([]string{"ann", "bob", "ghost"})
	npcs := rapid.Map(rapid.IntRange(0, 80), func(i int) string { return fmt.Sprint("npc", i) })
	member := func(t *rapid.T) string {
		user := users.Draw(t, "user")
		if m.players[user] == nil {
			t.Skip()
		}
		return user
	}
	row := func(t *rapid.T) string {
		keys := keysOf(m.World, bodies)
		if len(keys) == 0 {
			t.Skip()
		}
		return rapid.SampledFrom(keys).Draw(t, "key")
	}
	return map[string]func(*rapid.T){
		"":     m.tickAndCompare,
		"wait": func(*rapid.T) {},
		"join or leave": func(t *rapid.T) {
			user := users.Draw(t, "user")
			if m.players[user] == nil {
				m.players[user], m.owners[user] = m.Join(user), user
				return
			}
			m.players[user].Leave()
			m.forgetRow(user)
			delete(m.players, user)
			maps.DeleteFunc(m.cameras, func(id [2]string, _ visibility.Camera) bool { return id[0] == user })
			maps.DeleteFunc(m.reasons, func(pair, _ string) bool { return strings.HasPrefix(pair, user+" ") })
		},
		"scatter": func(t *rapid.T) {
			var edits []edit
			for range int(whole(t, 1, 30)) {
				e := edit{Table: bodies, Key: npcs.Draw(t, "key"), Delete: oneIn(t, 5)}
				if e.Delete {
					m.forgetRow(e.Key)
				}
				if !oneIn(t, 8) {
					e.At = &body{whole(t, -60, 60), whole(t, 0, 2), whole(t, -60, 60)}
					if oneIn(t, 12) {
						e.Owner = users.Draw(t, "owner")
						m.owners[e.Key] = e.Owner
					}
				}
				edits = append(edits, e)
			}
			worldtest.Do(m.World, "motion.edit", edits)
		},
		"walk": func(t *rapid.T) {
			key := row(t)
			at := worldtest.Row[body](m.World, bodies, key)
			at.X += whole(t, -25, 25)
			worldtest.Do(m.World, "motion.edit", []edit{{Table: bodies, Key: key, At: &at}})
			if oneIn(t, 6) {
				m.Crash()
			}
		},
		"stats": func(t *rapid.T) {
			worldtest.Do(m.World, "motion.edit", []edit{{Table: stats, Key: row(t), At: &body{}, Delete: oneIn(t, 2)}})
		},
		"camera": func(t *rapid.T) {
			c := visibility.Camera{
				User: member(t), ID: fmt.Sprint(whole(t, 0, 1)), X: whole(t, -60, 60),
				Radius: perhaps(t, 80), Preload: perhaps(t, 30), NoStreaming: oneIn(t, 4),
			}
			if oneIn(t, 2) {
				c.Key = row(t)
			}
			m.cameras[[2]string{c.User, c.ID}] = c
			worldtest.Do(m.World, string(visibility.SetCamera), c)
		},
		"override": func(t *rapid.T) {
			o := visibility.Override{
				Key: row(t), AlwaysVisible: oneIn(t, 6), AlwaysLoaded: oneIn(t, 6), Radius: or(perhaps(t, 50), 0),
				MinDistance: perhaps(t, 10), MaxDistance: perhaps(t, 40), Preload: perhaps(t, 30),
			}
			m.overrides[o.Key] = o
			worldtest.Do(m.World, string(visibility.SetOverride), o)
		},
		"interrupt": func(t *rapid.T) {
			if oneIn(t, 2) {
				m.restart()
			} else {
				m.Crash()
			}
		},
	}
}

func TestAgreesWithBruteForce(t *testing.T) {
	testkit.Check(t, func(rt *rapid.T) {
		m := &model{
			radius: whole(rt, 0, 30), margin: whole(rt, 0, 8), nearest: or(perhaps(rt, 10), 0), preload: whole(rt, 0, 10), streams: oneIn(rt, 2),
			players: map[string]*worldtest.Player{}, cameras: map[[2]string]visibility.Camera{},
			owners: map[string]string{"ann": "ann"}, overrides: map[string]visibility.Override{},
			reasons: map[string]string{}, graceEnds: map[string]int{}, announced: map[string]bool{},
		}
		m.farthest = m.nearest + or(perhaps(rt, 30), 1000)
		config := object{
			"radius": m.radius, "margin": m.margin, "min_distance": m.nearest, "max_distance": m.farthest,
			"tables": []object{{"name": bodies, "followers": []string{stats}}},
		}
		if m.streams {
			config["streaming"] = object{"preload": m.preload, "grace": fmt.Sprint(graceTicks*50, "ms")}
		}
		m.scene = newScene(t, config)
		m.players["ann"] = m.Join("ann")
		rt.Repeat(m.actions())
	})
}
