package visibility

import (
	"github.com/gameserver/gameserver/framework"
)

// position is what is read of a controlled table.
type position struct {
	X float64 `json:"x"`
	Y float64 `json:"y" game:"optional"`
	Z float64 `json:"z" game:"optional"`
}

// An entity is one life of a row: a key that is deleted and written again is a new one.
type entity struct {
	at point
	// pass is the last refresh that dealt with it.
	pass uint64
	rule *rule
	// bucket is nil once the row is deleted. slot is the index in it.
	bucket *bucket
	slot   int
	// followed is when a row of a follower table last came under its key.
	followed   uint64
	key, owner string
	// next is the entity that last changed after this one.
	next *entity
}

// A layer is one table with positions, and the tables that follow it.
type layer struct {
	state  *state
	name   string
	swapYZ bool
	rows   *framework.Reader[position]
	// shown controls the table itself and then its followers.
	shown []*framework.Visibility

	entities  map[string]*entity
	lastFound *entity
	owned     map[string]map[*entity]struct{}
	// rules holds the overrides by key, and plain is for all other rows.
	rules map[string]*rule
	plain *rule
	grid  grid
	// upset is when something last changed that may matter at any distance.
	upset uint64
}

func newLayer(s *state, table tableConfig) *layer {
	l := &layer{
		state: s, name: table.Name, swapYZ: table.SwapYZ,
		rows:     framework.Read[position](s.world, table.Name),
		shown:    []*framework.Visibility{framework.NewVisibility(s.world, table.Name)},
		entities: map[string]*entity{}, owned: map[string]map[*entity]struct{}{},
		rules: map[string]*rule{}, plain: s.config.ruleFor(Override{}),
		grid: newGrid(s.config.Radius + s.config.Margin + s.config.preload()),
	}
	l.rows.OnChange(func(key string, row position, exists bool) {
		if exists {
			l.write(key, row)
		} else {
			l.delete(key)
		}
	})
	for _, name := range table.Followers {
		l.shown = append(l.shown, framework.NewVisibility(s.world, name))
		framework.Read[struct{}](s.world, name).OnChange(func(key string, _ struct{}, exists bool) {
			if e := l.entities[key]; e != nil && exists {
				l.upset = s.stamp()
				e.followed = l.upset
			}
		})
	}
	return l
}

// layer returns the layer of that name, the first for "", or nil.
func (s *state) layer(name string) *layer {
	for _, l := range s.layers {
		if name == "" || l.name == name {
			return l
		}
	}
	return nil
}

func (l *layer) write(key string, row position) {
	at := point{row.X, row.Y, row.Z}
	if l.swapYZ {
		at.y, at.z = at.z, at.y
	}
	e := l.find(key)
	if e == nil {
		e = &entity{key: key, at: at}
		l.entities[key] = e
		l.place(e)
		l.state.hurry(key)
	} else {
		l.grid.move(e, at, l.state.stamp())
	}
	if owner := l.rows.Owner(key); owner != e.owner {
		l.setOwner(e, owner)
	}
}

// find is a lookup that is quick when rows change in the same order in each tick, as most do.
func (l *layer) find(key string) *entity {
	last := l.lastFound
	if last == nil {
		l.lastFound = l.entities[key]
		return l.lastFound
	}
	if next := last.next; next == nil || next.bucket == nil || next.key != key {
		last.next = l.entities[key]
	}
	l.lastFound = last.next
	return l.lastFound
}

// place puts an entity in the grid, under the rule that its key has now.
func (l *layer) place(e *entity) {
	if e.rule = l.rules[e.key]; e.rule == nil {
		e.rule = l.plain
	}
	l.grid.add(e, l.state.stamp())
}

func (l *layer) delete(key string) {
	e := l.entities[key]
	if e == nil {
		return
	}
	l.upset = l.state.stamp()
	l.grid.remove(e, l.upset)
	l.setOwner(e, "")
	e.next, l.lastFound = nil, nil
	l.dropOverride(key)
	delete(l.entities, key)
}

func (l *layer) dropOverride(key string) {
	if l.rules[key] != nil {
		delete(l.rules, key)
		l.state.overrides.Delete(rowKey(l.name, key))
	}
}

func (l *layer) setOwner(e *entity, owner string) {
	l.state.hurry(e.owner)
	l.state.hurry(owner)
	if delete(l.owned[e.owner], e); len(l.owned[e.owner]) == 0 {
		delete(l.owned, e.owner)
	}
	if e.owner = owner; owner == "" {
		return
	}
	if l.owned[owner] == nil {
		l.owned[owner] = map[*entity]struct{}{}
	}
	l.owned[owner][e] = struct{}{}
}

func (l *layer) show(key, user string) {
	for _, table := range l.shown {
		table.Show(key, user)
	}
}

func (l *layer) hide(key, user string) {
	for _, table := range l.shown {
		table.Hide(key, user)
	}
}
