package js_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/replica"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/transports"
	httptransport "github.com/gameserver/gameserver/transports/http"
	"github.com/gameserver/gameserver/transports/internal/fakeserver"
	"github.com/gameserver/gameserver/transports/websocket"
)

// everyType has a field of each wire type, and more than one mask byte.
type everyType struct {
	Scaled   float64
	Bool     bool
	Int      int64
	Uint     uint64
	F32      float32
	F64      float64
	Text     string `json:"__proto__"`
	Bytes    []byte
	JSON     json.RawMessage
	List     []int
	Map      map[string]string
	Optional *struct{ X int }
}

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

func awkwardText(r *rand.Rand) string {
	return oneOf(r, "", "a", "7", "__proto__", "constructor", "\ufeffa", "é😀\x00\"")
}

func (row *everyType) change(r *rand.Rand) {
	oneOf(r,
		func() { row.Scaled = oneOf(r, 0, r.NormFloat64()*100, -2e13, 2e13) },
		func() { row.Bool = !row.Bool },
		func() {
			row.Int = oneOf(r, math.MinInt64, math.MaxInt64, 1-1<<53, 1<<53-1, -r.Int64N(500), -r.Int64()>>r.IntN(16))
		},
		func() {
			row.Uint = oneOf(r, r.Uint64()>>r.IntN(64), math.MaxUint64, 76561198012345680, 76561198012345700)
		},
		func() { row.F32 = float32(oneOf(r, 0.1, r.NormFloat64(), r.NormFloat64()*1e9, r.NormFloat64()*1e-30)) },
		func() { row.F64 = oneOf(r, r.NormFloat64(), 1e18, -1.2345678901234567e20, 1e300) },
		func() { row.Text = awkwardText(r) },
		func() { row.Bytes = oneOf(r, nil, []byte{0xff, 0}, []byte(awkwardText(r))) },
		func() {
			row.JSON = oneOf(r, nil, json.RawMessage(`{"__proto__":[1,null,76561198012345679]}`), json.RawMessage(`-76561198012345679`))
		},
		func() { row.List = oneOf(r, nil, r.Perm(3)) },
		func() { row.Map = oneOf(r, nil, map[string]string{awkwardText(r): awkwardText(r)}) },
		func() { row.Optional = oneOf(r, nil, &struct{ X int }{r.Int()}) },
	)()
}

// TestAgainstTheServersEncoders runs the client in Node over the real
// transports. After each random tick, its mirror must equal a fresh baseline.
func TestAgainstTheServersEncoders(t *testing.T) {
	node := testkit.Need(t, "Node.js 20 or later", "node")
	const builtIn, wsPackage = "--experimental-websocket", "--no-experimental-websocket"
	for name, c := range map[string]struct {
		flag, options string
		transport     transports.Transport
		encoding      transports.Encoding
	}{
		"binary":         {builtIn, `{}`, websocket.New(), transports.Binary},
		"JSON":           {builtIn, `{"encoding":"json"}`, websocket.New(), transports.JSON},
		"the ws package": {wsPackage, `{}`, websocket.New(), transports.Binary},
		"HTTP fallback":  {builtIn, `{}`, httptransport.New(), transports.JSON},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat("../../node_modules/ws"); err != nil && c.flag == wsPackage {
				testkit.Missing(t, "the ws package (npm ci)")
			}
			server := fakeserver.New(t).Attach(c.transport)
			var output bytes.Buffer
			player := exec.CommandContext(t.Context(), node, c.flag, "test/player.js", server.URL, c.options)
			player.Stderr = &output
			if err := player.Start(); err != nil {
				t.Fatal(err)
			}
			wait := sync.OnceValue(player.Wait)
			t.Cleanup(func() {
				if err := wait(); err != nil {
					t.Errorf("the player ended with %v:\n%.4000s", err, &output)
				}
			})
			conn := server.Accept()
			if conn.Target.Encoding != c.encoding {
				t.Fatalf("connected with %s", conn.Target.Encoding)
			}
			play(t, conn)
			conn.Close()
			_ = fakeserver.Receive(t, "the player to exit", fakeserver.Go(wait)) // reported by the cleanup
		})
	}
}

func play(t *testing.T, conn *fakeserver.Conn) {
	const ticks = 200
	binary := conn.Target.Encoding == transports.Binary
	send := func(frame []byte) {
		if frame != nil {
			fakeserver.Send(t, conn, string(frame))
		}
	}
	expect := func(want wire.ClientFrame) {
		got, err := wire.ParseClient([]byte(fakeserver.Next(t, conn)), binary)
		if err != nil || got.Type != want.Type || !cmp.Equal(got.Frame, want.Frame) {
			t.Fatalf("read %+v, %v; want %+v", got, err, want)
		}
	}
	world := newRandomWorld(t)
	feed := world.Watch("u", replica.JSON)
	if binary {
		feed = world.Watch("u", replica.Binary)
	}

	expect(wire.ClientFrame{Type: wire.Join})
	send(wire.Welcome("u", "kind", "name", 20))
	send(feed.Baseline(0))
	expect(wire.ClientFrame{Type: wire.InputFrame, Frame: wire.Input{
		Held: []string{"jump", "é"}, Analog: map[string]float64{"jump": 0.5},
		Pointer: &wire.Pointer{X: -1, Y: 0.25, Active: true}, Heading: new(0.1),
	}})
	expect(wire.ClientFrame{Type: wire.Command})
	for tick := range uint64(ticks) {
		world.step(t, tick+1)
		if tick%50 == 49 {
			send(feed.Baseline(1))
		} else {
			send(feed.Diff(1))
		}
		fresh := world.Watch("u", replica.JSON)
		send(wire.Event("expect", fresh.Baseline(0)))
		fresh.Close()
	}
	send(wire.Result(1, json.RawMessage(strconv.Itoa(ticks)), nil))
	expect(wire.ClientFrame{Type: wire.Leave})
}

type randomWorld struct {
	*replica.Set
	codec  *schema.Codec[everyType]
	random *rand.Rand
}

func newRandomWorld(t *testing.T) randomWorld {
	codec, err := schema.Compile[everyType]()
	if err != nil {
		t.Fatal(err)
	}
	fields := slices.Clone(codec.Schema())
	fields[0].Scale = 100
	specs := make([]replica.Spec, 2)
	for i := range specs {
		specs[i] = replica.Spec{Name: fmt.Sprint("test.table", i), Schema: fields, Reach: replica.Public}
	}
	set := replica.NewSet(replica.NewLayout(specs))
	set.Epoch, set.Revision = "epoch", 1<<40
	return randomWorld{set, codec, rand.New(rand.NewPCG(1, 2))}
}

func (w randomWorld) step(t *testing.T, tick uint64) {
	for range w.random.IntN(12) {
		table, key := oneOf(w.random, w.Tables...), awkwardText(w.random)
		row := table.Get(key)
		var value everyType
		switch {
		case row == nil:
			row = table.Add(key)
		case w.random.IntN(20) == 0:
			table.Delete(row)
			continue
		default:
			w.codec.Unpack(row.Data, &value)
		}
		value.change(w.random)
		data, err := w.codec.Pack(nil, &value)
		if err != nil {
			t.Fatal(err)
		}
		table.Write(row, "", nil, data)
	}
	w.Commit(tick, false)
}
