package objectsim

import (
	"math"
	"slices"
)

// A grid is the broad phase: the discs sorted into square cells, row by row.
type grid struct {
	reach, side   float64
	columns, rows int
	// members holds the indices of discs. Those in cell c are from starts[c] to starts[c+1].
	members, starts []int32
}

// fill sorts the discs into cells at least reach wide, and about as many as the discs at most.
func (g *grid) fill(discs []disc, width, height, reach float64) {
	g.reach, g.side = reach, max(reach, math.Sqrt(width*height/float64(len(discs))))
	g.columns, g.rows = int(width/g.side)+1, int(height/g.side)+1
	g.starts, g.members = zeroed(g.starts, g.columns*g.rows+1), zeroed(g.members, len(discs))
	for i := range discs {
		g.starts[g.cellOf(&discs[i])]++
	}
	for c := 1; c < len(g.starts); c++ {
		g.starts[c] += g.starts[c-1]
	}
	for i := range discs {
		start := &g.starts[g.cellOf(&discs[i])]
		*start--
		g.members[*start] = int32(i)
	}
}

func zeroed(reused []int32, n int) []int32 {
	reused = slices.Grow(reused[:0], n)[:n]
	clear(reused)
	return reused
}

func (g *grid) cellOf(d *disc) int { return int(d.y/g.side)*g.columns + int(d.x/g.side) }

// span gives the first and last of count cells that are within reach of a coordinate.
func (g *grid) span(at float64, count int) (first, last int) {
	return max(int((at-g.reach)/g.side), 0), min(int((at+g.reach)/g.side), count-1)
}

// appendLaterNeighbours appends the indices above i of the discs within reach of disc i.
func (g *grid) appendLaterNeighbours(near []int32, discs []disc, i int) []int32 {
	d := &discs[i]
	left, right := g.span(d.x, g.columns)
	top, bottom := g.span(d.y, g.rows)
	for row := top; row <= bottom; row++ {
		for _, j := range g.members[g.starts[row*g.columns+left]:g.starts[row*g.columns+right+1]] {
			if int(j) > i && squaredDistance(d, &discs[j]) < g.reach*g.reach {
				near = append(near, j)
			}
		}
	}
	return near
}
