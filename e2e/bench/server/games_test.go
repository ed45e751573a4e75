//go:build linux

package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/gameserver/gameserver/builtin/visibility"
	"github.com/gameserver/gameserver/framework/worldtest"
)

// The figures here are what ../colyseus/server.mjs computes.

func near(t *testing.T, what string, got float32, want float64) {
	t.Helper()
	if math.Abs(float64(got)-want) > 0.011 {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestRoomsMovesEveryoneAsSteered(t *testing.T) {
	w := worldtest.Config{PluginConfigs: map[string]any{"rooms": config{Precision: 0.01}}}.New(t, rooms)
	ann, bob := w.Join("ann"), w.Join("bob")
	before := worldtest.Rows[body](bob, "rooms.entities")
	ann.SetInput(worldtest.Input{Pointer: &[2]float64{-0.6, 0.8}})
	w.Tick(20)

	after := worldtest.Rows[body](bob, "rooms.entities")
	near(t, "ann's step in x", after["ann"].X-before["ann"].X, -3)
	near(t, "ann's step in y", after["ann"].Y-before["ann"].Y, 0.2)
	near(t, "ann's step in z", after["ann"].Z-before["ann"].Z, 4)
	near(t, "bob's step in x", after["bob"].X-before["bob"].X, 5)
	ann.Leave()
	if left := worldtest.Rows[body](bob, "rooms.entities"); len(left) != 1 {
		t.Errorf("after ann left there are %v", left)
	}
}

func TestCrowdMovesEveryoneAndShowsWhatIsNear(t *testing.T) {
	const table = "crowd.entities"
	w := worldtest.Config{PluginConfigs: map[string]any{
		"crowd":      config{Precision: 0.01, NPCs: 2000, Size: 1000},
		"visibility": map[string]any{"margin": 0, "tables": []any{map[string]any{"name": table}}},
	}}.New(t, crowd, visibility.Plugin)
	var players []*worldtest.Player
	for i := range 5 {
		players = append(players, w.Join(fmt.Sprint("p", i)))
	}
	before := worldtest.Rows[body](w, table)
	near(t, "the first NPC's x", before["n0"].X, 85.032)
	w.Tick(1)

	all := worldtest.Rows[body](w, table)
	if len(all) != 2005 {
		t.Fatalf("there are %d entities, want 2005", len(all))
	}
	for key, b := range all {
		near(t, key+"'s step", distance(b, before[key]), 0.25)
	}
	for i, player := range players {
		seen, own := worldtest.Rows[body](player, table), all[fmt.Sprint("p", i)]
		for key, b := range all {
			if _, sees := seen[key]; sees != (distance(b, own) <= 100) {
				t.Errorf("p%d sees %s: %v, at a distance of %v", i, key, sees, distance(b, own))
			}
		}
	}
}

func distance(a, b body) float32 { return float32(math.Hypot(float64(a.X-b.X), float64(a.Z-b.Z))) }

func TestObjectsBounce(t *testing.T) {
	w := worldtest.Config{TickRate: 60, PluginConfigs: map[string]any{"objects": config{Precision: 0.01, Objects: 25}}}.New(t, objects)
	watcher := w.Join("ann")
	w.Tick(600)

	balls := worldtest.Rows[ball](watcher, "objects.entities")
	if len(balls) != 25 {
		t.Fatalf("there are %d objects, want 25", len(balls))
	}
	near(t, "x", balls["o0"].X, 120.333)
	near(t, "y", balls["o0"].Y, 143.608)
	near(t, "vx", balls["o0"].VX, -68.108)
}
