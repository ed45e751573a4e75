package engine_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/sim/replica"
	"github.com/gameserver/gameserver/internal/step"
)

type mover struct {
	X, Y float64
	Name string
}

// steadyWorld returns one whole tick of a world whose rows all move, are read
// by a second plugin, and are sent to every viewer.
func steadyWorld(t testing.TB, rows, viewers int, audience framework.Audience, encoding replica.Encoding) (tick func()) {
	var users []string
	for i := range viewers {
		users = append(users, "user"+strconv.Itoa(i))
	}
	move := inProcess(t, "move", func(w *framework.World) {
		movers := framework.NewTable[mover](w, "movers", audience, framework.Saved, framework.Precision(0.01, "X"))
		w.OnStart(func() {
			for i := range rows {
				movers.Set(strconv.Itoa(i), mover{Name: "a goblin"})
				for _, user := range users {
					movers.Grant(strconv.Itoa(i), user)
				}
			}
		})
		w.OnTick(func(time.Duration) {
			for key, m := range movers.All() {
				m.X += 0.25
				movers.Set(key, m)
				movers.Update(key, func(m *mover) { m.Y++ })
			}
		})
	})
	read := inProcess(t, "read", func(w *framework.World) { framework.Read[mover](w, "move.movers") })
	w := start(t, move, read)
	var feeds []*replica.Feed
	for _, user := range users {
		w.Join(step.Member{User: user})
		feeds = append(feeds, w.Tables.Watch(user, encoding))
		feeds[len(feeds)-1].Baseline(0)
	}
	tick = func() {
		w.Step(true)
		w.Tables.Commit(w.Tick(), true)
		for _, feed := range feeds {
			if len(feed.Diff(0)) < rows {
				t.Fatal("a diff lacks rows")
			}
		}
	}
	for range 5 {
		tick()
	}
	return tick
}

func eachPath(run func(name string, audience framework.Audience, encoding replica.Encoding)) {
	for _, audience := range []framework.Audience{framework.Everyone, framework.OwnerOnly} {
		run(fmt.Sprint(audience, "/json"), audience, replica.JSON)
		run(fmt.Sprint(audience, "/binary"), audience, replica.Binary)
	}
}

func TestSteadyTicksAllocateNothingPerRow(t *testing.T) {
	eachPath(func(name string, audience framework.Audience, encoding replica.Encoding) {
		few := testing.AllocsPerRun(10, steadyWorld(t, 2, 2, audience, encoding))
		many := testing.AllocsPerRun(10, steadyWorld(t, 500, 2, audience, encoding))
		if many > few {
			t.Errorf("%s: a tick allocates %v times for 2 rows and %v times for 500", name, few, many)
		}
	})
}

func BenchmarkTickOf1000RowsAnd50Viewers(b *testing.B) {
	eachPath(func(name string, audience framework.Audience, encoding replica.Encoding) {
		b.Run(name, func(b *testing.B) {
			tick := steadyWorld(b, 1000, 50, audience, encoding)
			b.ReportAllocs()
			for b.Loop() {
				tick()
			}
		})
	})
}
