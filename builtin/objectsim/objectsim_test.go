package objectsim_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/builtin/objectsim"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

const register, unregister = string(objectsim.Register), string(objectsim.Unregister)

type object = map[string]any

func newWorld(t testing.TB, config object, others ...framework.Plugin) *worldtest.World {
	t.Helper()
	return worldtest.Config{PluginConfigs: object{"objectsim": config}}.New(t, append(others, objectsim.Plugin)...)
}

func objects(of worldtest.Party) map[string]objectsim.Object {
	return worldtest.Rows[objectsim.Object](of, "objectsim.objects")
}

// expect runs a command, and compares its id or its error's code.
func expect(t *testing.T, by worldtest.Party, command string, input object, want any) {
	t.Helper()
	result, err := worldtest.Call[objectsim.Result](by, command, input)
	got := any(int(result.ID))
	if err != nil {
		got = worldtest.Code(err)
	}
	if got != want {
		t.Fatalf("%s %v gave %v (%v), want %v", command, input, got, err, want)
	}
}

func add(t *testing.T, by worldtest.Party) int64 {
	t.Helper()
	result, err := worldtest.Call[objectsim.Result](by, register, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result.ID
}

func restart(t *testing.T, w *worldtest.World) {
	t.Helper()
	if err := w.Restart(); err != nil {
		t.Fatal(err)
	}
}

func TestOneStep(t *testing.T) {
	type discs = [][4]float32
	for name, c := range map[string]struct {
		restitution   float64
		before, after discs
	}{
		"free flight":        {1, discs{{100, 100, 120, -60}}, discs{{106, 97, 120, -60}}},
		"corner":             {1, discs{{1250, 30, 180, -180}}, discs{{1255, 25, -180, 180}}},
		"lands on the limit": {1, discs{{1250, 300, 100, 0}}, discs{{1255, 300, 100, 0}}},
		"head-on":            {1, discs{{100, 100, 100, 0}, {150, 100, -100, 0}}, discs{{100, 100, -100, 0}, {150, 100, 100, 0}}},
		"oblique":            {1, discs{{95, 100, 100, 0}, {124, 132, 0, 0}}, discs{{97, 96, 64, -48}, {127, 136, 36, 48}}},
		"moving apart":       {1, discs{{105, 100, -100, 0}, {125, 100, 100, 0}}, discs{{90, 100, -100, 0}, {140, 100, 100, 0}}},
		"against a wall":     {1, discs{{25, 100, 0, 0}, {55, 100, 0, 0}}, discs{{25, 100, 0, 0}, {65, 100, 0, 0}}},
		"same point":         {1, discs{{200, 200, 0, 0}, {200, 200, 0, 0}}, discs{{175, 200, 0, 0}, {225, 200, 0, 0}}},
		"soft wall":          {0.5, discs{{1250, 300, 180, 10}}, discs{{1255, 300.5, -90, 10}}},
		"soft head-on":       {0.5, discs{{100, 100, 100, 0}, {150, 100, -100, 0}}, discs{{100, 100, -50, 0}, {150, 100, 50, 0}}},
	} {
		w := newWorld(t, object{"restitution": c.restitution})
		for _, d := range c.before {
			worldtest.Do(w, register, object{"x": d[0], "y": d[1], "vx": d[2], "vy": d[3]})
		}
		w.Tick(1)
		for i, want := range c.after {
			if o := objects(w)[fmt.Sprint(i+1)]; [4]float32{o.X, o.Y, o.VX, o.VY} != want {
				t.Errorf("%s: object %d is %v, want %v", name, i+1, o, want)
			}
		}
	}
}

func TestDefaults(t *testing.T) {
	w := newWorld(t, nil)
	ann := w.Join("ann")
	want := objectsim.Board{Width: 1280, Height: 720, Radius: 25, MaxObjects: 25, MaxPerPlayer: 5}
	if board := worldtest.Row[objectsim.Board](ann, "objectsim.board", "board"); board != want {
		t.Errorf("the board is %+v", board)
	}
	for id := 1; id <= 5; id++ {
		expect(t, ann, register, nil, id)
	}
	expect(t, ann, register, nil, "player_full")
	ann.Leave()
	ann = w.Join("ann")
	expect(t, ann, register, nil, "player_full")
	for id := 6; id <= 25; id++ {
		expect(t, w, register, nil, id)
	}
	expect(t, w.Join("bob"), register, nil, "world_full")
	directions := map[[2]bool]bool{}
	for _, o := range objects(ann) {
		directions[[2]bool{o.VX > 0, o.VY > 0}] = true
		vx, vy := max(o.VX, -o.VX), max(o.VY, -o.VY)
		if o.X < 25 || o.X > 1255 || o.Y < 25 || o.Y > 695 || min(vx, vy) < 90 || max(vx, vy) > 180 {
			t.Errorf("spawned %+v", o)
		}
	}
	if len(directions) != 4 {
		t.Errorf("objects set off in %d of 4 quadrants", len(directions))
	}
}

func TestHundredRegistersInOneStepGiveTheCap(t *testing.T) {
	codes := map[string]int{}
	w := newWorld(t, object{"max_per_player": 100}, framework.Plugin{Name: "rush", Setup: func(w *framework.World) error {
		request := framework.NewRequest(w, "add", objectsim.Register, func(_ int, _ objectsim.Result, err error) { codes[worldtest.Code(err)]++ })
		w.OnJoin(func(p framework.Player) {
			for i := range 100 {
				request.SendFor(p.User, objectsim.Spawn{}, i)
			}
		})
		return nil
	}})
	if n := len(objects(w.Join("ann"))); n != 25 || !maps.Equal(codes, map[string]int{"": 25, "world_full": 75}) {
		t.Fatalf("there are %d objects, and the answers were %v", n, codes)
	}
}

func TestOwnershipAndCaps(t *testing.T) {
	w := newWorld(t, object{"max_per_player": 2, "precision": 0.01, "durable": true})
	ann, bob := w.Join("ann"), w.Join("bob")
	expect(t, ann, register, nil, 1)
	expect(t, ann, register, nil, 2)
	expect(t, w, register, nil, 3)
	w.Crash()
	expect(t, ann, register, nil, "player_full")
	expect(t, bob, register, object{"x": 100}, "bad_input")
	expect(t, w, register, object{"x": 24}, "bad_input")
	expect(t, bob, unregister, nil, "not_found")
	expect(t, bob, unregister, object{"id": 1}, "not_owner")
	expect(t, bob, unregister, object{"id": 3}, "not_owner")
	expect(t, ann, unregister, object{"id": 0}, "not_found")
	expect(t, ann, unregister, object{"id": 1.5}, "bad_input")
	expect(t, ann, unregister, nil, 2)
	expect(t, w, unregister, object{"id": 1}, 1)
	expect(t, w, unregister, nil, 3)
	expect(t, ann, unregister, nil, "not_found")
	expect(t, ann, register, nil, 4)
}

func TestLateUnregisterCannotHitANewerObject(t *testing.T) {
	w := newWorld(t, nil)
	ann := w.Join("ann")
	expect(t, ann, register, nil, 1)
	expect(t, ann, unregister, object{"id": 1}, 1)
	restart(t, w)
	if id := add(t, ann); id <= 1 {
		t.Errorf("the next id is %d", id)
	}
	expect(t, ann, unregister, object{"id": 1}, "not_found")
}

func TestLeaversObjects(t *testing.T) {
	for _, c := range []struct {
		config   object
		owners   []string
		onReturn any
	}{
		{nil, []string{"ann", "bob"}, 1},
		{object{"on_leave": "disown"}, []string{"", "bob"}, "not_owner"},
		{object{"on_leave": "remove"}, []string{"bob"}, "not_found"},
	} {
		w := newWorld(t, c.config)
		ann, bob := w.Join("ann"), w.Join("bob")
		expect(t, ann, register, nil, 1)
		expect(t, bob, register, nil, 2)
		restart(t, w)
		ann.Leave()
		w.Tick(1)
		var owners []string
		for _, o := range objects(bob) {
			owners = append(owners, o.Owner)
		}
		if slices.Sort(owners); !slices.Equal(owners, c.owners) {
			t.Errorf("with %v the owners are %q, want %q", c.config, owners, c.owners)
		}
		expect(t, w.Join("ann"), unregister, object{"id": 1}, c.onReturn)
	}
}

func TestLeaversCannotKeepAWorldFull(t *testing.T) {
	for _, config := range []object{nil, {"on_leave": "disown"}} {
		for _, crash := range []bool{false, true} {
			w := newWorld(t, config)
			ids := []int64{add(t, w), add(t, w.Join("ann"))}
			for visit := range 10 {
				guest := w.Join(fmt.Sprint("guest", visit))
				for range 5 {
					ids = append(ids, add(t, guest))
				}
				if guest.Leave(); crash {
					restart(t, w)
				}
			}
			add(t, w.Join("bob"))
			all := objects(w)
			for n, want := range map[int]bool{0: true, 1: true, 29: false, 30: true} {
				if _, kept := all[fmt.Sprint(ids[n])]; kept != want || len(all) != 25 {
					t.Errorf("with %v there are %d objects, and %d is kept: %v", config, len(all), ids[n], kept)
				}
			}
		}
	}
}

func TestObjectsThatStayNeverGiveWay(t *testing.T) {
	w := newWorld(t, object{"max_objects": 1, "on_leave": "stay"})
	ann := w.Join("ann")
	expect(t, ann, register, nil, 1)
	ann.Leave()
	expect(t, w.Join("bob"), register, nil, "world_full")
}

func energy(w *worldtest.World) (sum float64) {
	for _, o := range objects(w) {
		sum += float64(o.VX*o.VX + o.VY*o.VY)
	}
	return sum
}

// filled has the default density.
func filled(t testing.TB, count int) *worldtest.World {
	scale := math.Sqrt(float64(count) / 25)
	w := newWorld(t, object{"max_objects": count, "width": 1280 * scale, "height": 720 * scale})
	for range count {
		worldtest.Do(w, register, nil)
	}
	return w
}

func TestCrashAndRestartChangeNothing(t *testing.T) {
	calm, troubled := filled(t, 25), filled(t, 25)
	before := energy(calm)
	for range 10 {
		calm.Tick(100)
		troubled.Tick(50)
		troubled.Crash()
		troubled.Tick(50)
		restart(t, troubled)
	}
	if !maps.Equal(objects(calm), objects(troubled)) {
		t.Errorf("the worlds differ:\n%v\n%v", objects(calm), objects(troubled))
	}
	if after := energy(calm); math.Abs(after/before-1) > 1e-5 {
		t.Errorf("energy went from %g to %g", before, after)
	}
}

func TestTickAllocatesNothing(t *testing.T) {
	w := filled(t, 200)
	w.Tick(20)
	if allocations := testing.AllocsPerRun(50, func() { w.Tick(1) }); allocations != 0 {
		t.Errorf("a tick allocates %g times", allocations)
	}
}

func TestBadConfigsNameTheKey(t *testing.T) {
	for key, value := range (object{
		"radius": 0, "width": 49, "height": 1e308, "min_speed": -1, "max_speed": 89, "restitution": 1.1,
		"max_objects": 0, "max_per_player": -1, "on_leave": "vanish", "precision": -1,
	}) {
		err := worldtest.Config{PluginConfigs: object{"objectsim": object{key: value}}}.Check(t, objectsim.Plugin)
		if err == nil || !strings.Contains(err.Error(), key+": must be") {
			t.Errorf("%s: %v gave %v", key, value, err)
		}
	}
}

func BenchmarkTick(b *testing.B) {
	for _, count := range []int{25, 1000, 10000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			w := filled(b, count)
			w.Tick(20)
			b.ReportAllocs()
			for b.Loop() {
				w.Tick(1)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/object")
		})
	}
}
