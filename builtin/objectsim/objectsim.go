// Package objectsim simulates discs that bounce around a board. Players add
// and remove them, and the server moves them.
package objectsim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/gameserver/gameserver/framework"
)

// Plugin is the objectsim plugin.
var Plugin = framework.Plugin{Name: "objectsim", Version: "1.0.0", Setup: setup}

// Object is a row of objectsim.objects, whose key is its id in decimal.
type Object struct {
	X  float32 `json:"x"`
	Y  float32 `json:"y"`
	VX float32 `json:"vx"`
	VY float32 `json:"vy"`
	// Owner is a user, or empty for the server.
	Owner string `json:"owner"`
}

// Board is the one row, "board", of objectsim.board: what a client needs of the config.
type Board struct {
	Width        float64 `json:"width"`
	Height       float64 `json:"height"`
	Radius       float64 `json:"radius"`
	MaxObjects   int     `json:"max_objects"`
	MaxPerPlayer int     `json:"max_per_player"`
}

// counter is the one row of objectsim.ids.
type counter struct {
	Last int64 `json:"last"`
}

// A mark tells a rebuild of the plugin from a load, since no save has it, not even that of a planned stop.
type mark struct {
	Live bool `json:"live" game:"transient"`
}

const markKey = "mark"

// Objects is the table of objects, for [framework.Read] with [Object].
const Objects = "objectsim.objects"

const counterKey = "counter"

// state is the plugin in one world. All but its tables is a cache.
type state struct {
	world   *framework.World
	config  config
	objects *framework.Table[Object]
	board   *framework.Table[Board]
	ids     *framework.Table[counter]
	marks   *framework.Table[mark]
	// disowned marks the server's objects that were a leaver's. It is nil unless
	// the config disowns them.
	disowned *framework.Table[struct{}]

	// discs is in order of id, and so are the lists of ids.
	discs []disc
	owned map[string][]int64
	// spare lists the leavers' objects that give way when the world is full.
	spare   []int64
	physics physics
}

func setup(w *framework.World) error {
	c, err := readConfig(w)
	if err != nil {
		return err
	}
	s := &state{
		world: w, config: c, owned: map[string][]int64{},
		objects: framework.NewTable[Object](w, "objects", framework.Shown, framework.Saved, framework.Precision(c.Precision, "x", "y", "vx", "vy")),
		board:   framework.NewTable[Board](w, "board"),
		ids:     framework.NewTable[counter](w, "ids", framework.Nobody, framework.Saved),
		marks:   framework.NewTable[mark](w, "marks", framework.Nobody),
		physics: physics{width: c.Width, height: c.Height, radius: c.Radius, restitution: c.Restitution},
	}
	if c.OnLeave == disown {
		s.disowned = framework.NewTable[struct{}](w, "disowned", framework.Nobody, framework.Saved)
	}
	options := []framework.CommandOption{framework.ByPlayer | framework.ByAdmin | framework.ByPlugin}
	if c.Durable {
		options = append(options, framework.Durable)
	}
	framework.Handle(w, Register, s.register, options...)
	framework.Handle(w, Unregister, s.unregister, options...)
	w.OnStart(s.restore)
	w.OnRestore(func() {
		if m, _ := s.marks.Get(markKey); !m.Live {
			s.skipLostIDs()
		}
		s.restore()
	})
	w.OnJoin(func(p framework.Player) { s.reclaim(p.User) })
	w.OnLeave(func(p framework.Player) { s.leave(p.User) })
	w.OnErase(s.erase)
	w.OnTick(s.tick)
	return nil
}

// skipLostIDs moves the counter past any id that was given out after the save. No
// world makes an object a microsecond, and the time fits a JavaScript number until 2255.
func (s *state) skipLostIDs() {
	ids, _ := s.ids.Get(counterKey)
	s.ids.Set(counterKey, counter{max(ids.Last, s.world.Now().UnixMicro())})
}

func (s *state) restore() {
	c := &s.config
	s.board.Set("board", Board{c.Width, c.Height, c.Radius, c.MaxObjects, *c.MaxPerPlayer})
	s.marks.Set(markKey, mark{Live: true})
	for key, o := range s.objects.All() {
		id, _ := strconv.ParseInt(key, 10, 64) // only register makes keys
		d := disc{id: id, key: key, owner: o.Owner}
		d.load(o)
		s.discs = append(s.discs, d)
	}
	slices.SortFunc(s.discs, func(a, b disc) int { return cmp.Compare(a.id, b.id) })
	for _, d := range s.discs {
		s.owned[d.owner] = append(s.owned[d.owner], d.id)
		if s.isSpare(d) {
			s.spare = append(s.spare, d.id)
		}
	}
	// A loaded save can hold the objects of users who have left since.
	if c.OnLeave == disown || c.OnLeave == remove {
		for _, owner := range slices.Sorted(maps.Keys(s.owned)) {
			if s.isAbsent(owner) {
				s.leave(owner)
			}
		}
	}
}

func (s *state) tick(dt time.Duration) {
	s.physics.step(s.discs, dt.Seconds())
	for i := range s.discs {
		s.store(&s.discs[i])
	}
}

// store writes a disc's row, and rounds the disc to it so that a restore changes nothing.
func (s *state) store(d *disc) {
	o := Object{float32(d.x), float32(d.y), float32(d.vx), float32(d.vy), d.owner}
	d.load(o)
	s.objects.SetOwned(d.key, d.owner, o)
}

func (d *disc) load(o Object) {
	d.x, d.y, d.vx, d.vy = float64(o.X), float64(o.Y), float64(o.VX), float64(o.VY)
}

func (s *state) find(id int64) (index int, found bool) {
	return slices.BinarySearchFunc(s.discs, id, func(d disc, id int64) int { return cmp.Compare(d.id, id) })
}

func (s *state) delete(id int64) {
	i, _ := s.find(id)
	d := s.discs[i]
	s.objects.Delete(d.key)
	if s.disowned != nil {
		s.disowned.Delete(d.key)
	}
	s.discs, s.spare = slices.Delete(s.discs, i, i+1), without(s.spare, id)
	if s.owned[d.owner] = without(s.owned[d.owner], id); len(s.owned[d.owner]) == 0 {
		delete(s.owned, d.owner)
	}
}

func without(sorted []int64, id int64) []int64 {
	if i, found := slices.BinarySearch(sorted, id); found {
		return slices.Delete(sorted, i, i+1)
	}
	return sorted
}
