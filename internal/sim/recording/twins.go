package recording

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
)

// The ways in which a twin can differ.
var (
	ErrNotDeterministic = errors.New("a plugin is not deterministic")
	errKeepsState       = errors.New("a plugin keeps state that a restore loses")
)

// Twins are two copies of a world that take the same turns as it does. One is
// left alone; the other has its plugins built again from the tables before
// every step. The zero value is ready.
type Twins struct{ plain, restored player }

// Follow takes the turns of a world that keeps a journal, after each of its
// steps. The error says how a twin differed; after one, they are of no more use.
func (t *Twins) Follow(ctx context.Context, world *engine.Engine) error {
	for _, turn := range world.TakeTurns() {
		turn.Detach()
		if err := follow(ctx, &t.plain, world, &turn, func(*engine.Turn) {}); err != nil {
			return fmt.Errorf("%w: given the same inputs again, %w", ErrNotDeterministic, err)
		}
		if t.restored.engine != nil {
			t.restored.engine.LosePlugins()
		}
		err := follow(ctx, &t.restored, world, &turn, forgiveRestore)
		if err == nil {
			err = compareSight(world, t.restored.engine)
		}
		if err != nil {
			return fmt.Errorf("%w: rebuilt from its tables before each step, %w", errKeepsState, err)
		}
	}
	return nil
}

func follow(ctx context.Context, twin *player, world *engine.Engine, turn *engine.Turn, forgive func(*engine.Turn)) error {
	if turn.Start != nil {
		if err := twin.begin(ctx, world.Plan, turn.Start); err != nil {
			return err
		}
	}
	got, err := twin.play(ctx, turn)
	if err != nil {
		return err
	}
	forgive(turn)
	forgive(got)
	if d := twin.compare(turn, got); d != nil {
		return d
	}
	return nil
}

// forgiveRestore drops what a plugin may rightly say again when it is rebuilt.
// What such an event or call leads to must still be the same.
func forgiveRestore(turn *engine.Turn) {
	turn.Effects = slices.DeleteFunc(turn.Effects, func(e engine.Effect) bool {
		return e.Part == engine.Shows || e.Rebuilt && e.Part != engine.Random
	})
}

// compareSight checks that two worlds with the same rows send each member the same ones.
func compareSight(world, twin *engine.Engine) error {
	members := world.Members()
	for _, plugin := range world.Plan.Plugins {
		for _, table := range plugin.Controls {
			want, got := world.Table(world.Plan.Table(table)), twin.Table(twin.Plan.Table(table))
			for row := range want.All() {
				copied := got.Get(row.Key)
				i := slices.IndexFunc(members, func(m step.Member) bool { return want.SentTo(row, m.User) != got.SentTo(copied, m.User) })
				if i >= 0 {
					what := fmt.Sprintf("whether %q is shown the row differs", members[i].User)
					return &difference{Tick: world.Tick(), Plugin: plugin.Name, Table: table, Key: row.Key, What: what}
				}
			}
		}
	}
	return nil
}
