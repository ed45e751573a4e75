package objectsim

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/internal/testkit"
)

func scatter(t *rapid.T, p *physics, count int) []disc {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	discs := make([]disc, count)
	for i := range discs {
		discs[i] = disc{x: random.Float64() * p.width, y: random.Float64() * p.height, vx: random.NormFloat64() * 150, vy: random.NormFloat64() * 150}
	}
	return discs
}

func anyBoard(t *rapid.T) *physics {
	return &physics{
		width: rapid.Float64Range(60, 3000).Draw(t, "width"), height: rapid.Float64Range(60, 3000).Draw(t, "height"),
		radius: rapid.Float64Range(1, 30).Draw(t, "radius"), restitution: 1,
	}
}

func energy(discs []disc) (sum float64) {
	for _, d := range discs {
		sum += d.vx*d.vx + d.vy*d.vy
	}
	return sum
}

func TestEnergyIsConservedAndDiscsStayOnTheBoard(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		p := anyBoard(t)
		discs := scatter(t, p, rapid.IntRange(1, 40).Draw(t, "count"))
		before := energy(discs)
		for range 50 {
			p.step(discs, 0.05)
			for _, d := range discs {
				if d.x < p.radius || d.x > p.width-p.radius || d.y < p.radius || d.y > p.height-p.radius {
					t.Fatalf("%+v is off the board", d)
				}
			}
		}
		if after := energy(discs); !(math.Abs(after/before-1) < 1e-9) {
			t.Fatalf("energy went from %g to %g", before, after)
		}
	})
}

func TestBroadPhaseAgreesWithBruteForce(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		p := anyBoard(t)
		discs, reach := scatter(t, p, rapid.IntRange(1, 200).Draw(t, "count")), 3*p.radius
		p.grid.fill(discs, p.width, p.height, reach)
		for i := range discs {
			var want []int32
			for j := i + 1; j < len(discs); j++ {
				if math.Hypot(discs[i].x-discs[j].x, discs[i].y-discs[j].y) < reach {
					want = append(want, int32(j))
				}
			}
			got := p.grid.appendLaterNeighbours(nil, discs, i)
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Fatalf("disc %d has the neighbours %v, want %v", i, got, want)
			}
		}
	})
}
