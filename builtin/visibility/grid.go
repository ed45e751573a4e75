package visibility

import "math"

const (
	minBuckets = 16
	// maxCell is the outermost cell on an axis. It holds all that lies beyond.
	maxCell = 1 << 52
)

// A grid is a spatial hash of cubic cells. Cells may share a bucket, so a
// search finds all that is near and perhaps more. It needs no bounds, and its
// memory follows the number of entities rather than their spread.
type grid struct {
	side    float64
	buckets []bucket
	count   int
	// low and high enclose every cell used, so a flat world is searched in one plane.
	low, high cell
	// wide holds the entities that matter from more than a cell further away
	// than usual, and extraReach is the most that any other does.
	wide       bucket
	extraReach float64
	searches   uint64
}

type bucket struct {
	entities []*entity
	// changed is when an entity last came, went or moved.
	changed uint64
	// search is the last search that returned it.
	search uint64
}

type cell struct{ x, y, z int64 }

func newGrid(side float64) grid {
	if side == 0 {
		side = 1
	}
	return grid{
		side: min(side, math.MaxFloat64), buckets: make([]bucket, minBuckets),
		low: cell{maxCell, maxCell, maxCell}, high: cell{-maxCell, -maxCell, -maxCell},
	}
}

// index centres a cell on zero, where the ground usually is.
func (g *grid) index(coordinate float64) int64 {
	switch scaled := coordinate / g.side; {
	case scaled > maxCell:
		return maxCell
	case scaled < -maxCell:
		return -maxCell
	default:
		return int64(math.Floor(scaled + 0.5))
	}
}

func (g *grid) cellAt(p point, offset float64) cell {
	return cell{g.index(p.x + offset), g.index(p.y + offset), g.index(p.z + offset)}
}

func (c cell) min(d cell) cell { return cell{min(c.x, d.x), min(c.y, d.y), min(c.z, d.z)} }
func (c cell) max(d cell) cell { return cell{max(c.x, d.x), max(c.y, d.y), max(c.z, d.z)} }

func (g *grid) bucketOf(c cell) *bucket {
	hash := uint64(c.x)*0x9E3779B97F4A7C15 + uint64(c.y)*0xC2B2AE3D27D4EB4F + uint64(c.z)*0x165667B19E3779F9
	return &g.buckets[hash>>32&uint64(len(g.buckets)-1)]
}

// home gives the bucket that an entity belongs in, and makes searches reach it.
func (g *grid) home(e *entity) *bucket {
	extra := e.rule.extraReach()
	if extra > g.side {
		return &g.wide
	}
	c := g.cellAt(e.at, 0)
	g.low, g.high = g.low.min(c), g.high.max(c)
	if extra > g.extraReach {
		g.extraReach = extra
	}
	return g.bucketOf(c)
}

func (g *grid) add(e *entity, now uint64) {
	if g.count++; g.count > len(g.buckets) {
		g.grow(now)
	}
	g.home(e).add(e, now)
}

func (g *grid) grow(now uint64) {
	old := g.buckets
	g.buckets = make([]bucket, 2*len(old))
	for _, b := range old {
		for _, e := range b.entities {
			g.home(e).add(e, now)
		}
	}
	// The old buckets' times are lost. Every search returns this one.
	g.wide.changed = now
}

func (g *grid) remove(e *entity, now uint64) {
	g.count--
	e.bucket.remove(e, now)
}

func (g *grid) move(e *entity, to point, now uint64) {
	e.at = to
	if b := g.home(e); b == e.bucket {
		b.changed = now
	} else {
		e.bucket.remove(e, now)
		b.add(e, now)
	}
}

func (b *bucket) add(e *entity, now uint64) {
	e.bucket, e.slot = b, len(b.entities)
	b.entities, b.changed = append(b.entities, e), now
}

func (b *bucket) remove(e *entity, now uint64) {
	last := len(b.entities) - 1
	b.entities[e.slot] = b.entities[last]
	b.entities[e.slot].slot = e.slot
	b.entities[last] = nil
	b.entities, b.changed, e.bucket = b.entities[:last], now, nil
}

// reach bounds the distance at which an eye can find anything but the wide
// entities. It errs upwards, so that rounding cannot lose one.
func (g *grid) reach(e *eye) float64 {
	return (e.radius + e.preload + g.extraReach) * (1 + 1e-9)
}

// search appends, once each, the wide bucket and then those within a margin of any eye's reach.
func (g *grid) search(found []*bucket, eyes []eye, margin float64) []*bucket {
	g.searches++
	found = append(found, &g.wide)
	for i := range eyes {
		reach := g.reach(&eyes[i]) + margin*(1+1e-9)
		found = g.searchBox(found, g.cellAt(eyes[i].at, -reach).max(g.low), g.cellAt(eyes[i].at, reach).min(g.high))
	}
	return found
}

func (g *grid) searchBox(found []*bucket, low, high cell) []*bucket {
	visit := func(b *bucket) {
		if b.search != g.searches {
			b.search, found = g.searches, append(found, b)
		}
	}
	switch {
	case low.min(high) != low:
	case float64(high.x-low.x+1)*float64(high.y-low.y+1)*float64(high.z-low.z+1) >= float64(len(g.buckets)):
		for i := range g.buckets {
			visit(&g.buckets[i])
		}
	default:
		for x := low.x; x <= high.x; x++ {
			for y := low.y; y <= high.y; y++ {
				for z := low.z; z <= high.z; z++ {
					visit(g.bucketOf(cell{x, y, z}))
				}
			}
		}
	}
	return found
}
