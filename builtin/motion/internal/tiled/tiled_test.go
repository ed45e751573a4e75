package tiled_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/gameserver/gameserver/builtin/motion/internal/tiled"
	"github.com/gameserver/gameserver/builtin/motion/level"
)

// files has the map under "maps/a".
type files map[string]string

func (f files) read() (level.Plan, error) {
	return tiled.Read("maps/a", func(name string) ([]byte, error) {
		if text, ok := f[name]; ok {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	})
}

func (f files) plan(t *testing.T) level.Plan {
	t.Helper()
	plan, err := f.read()
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// tmx is a map of 3 x 2 tiles, each of 16 x 16 pixels.
func tmx(content string) string {
	return `<?xml version="1.0" encoding="UTF-8"?>
<map version="1.8" orientation="orthogonal" width="3" height="2" tilewidth="16" tileheight="16" infinite="0">
` + content + "\n</map>"
}

func tmj(layers string) string {
	return `{"type": "map", "orientation": "orthogonal", "width": 3, "height": 2, "tilewidth": 16, "tileheight": 16,
"layers": [` + layers + "]}"
}

func wallsLayer(data string) string {
	return `<layer name="walls" width="3" height="2">` + data + `</layer>`
}

func objects(list string) string { return tmx(`<objectgroup name="things">` + list + `</objectgroup>`) }

const solid = `<properties><property name="solid" type="bool" value="true"/></properties>`

// footprints prints each box as x,z,width,depth, after its door.
func footprints(plan level.Plan) string {
	var list []string
	for _, set := range plan.Walls {
		for _, b := range set.Boxes() {
			list = append(list, strings.TrimSpace(fmt.Sprintf("%s %g,%g,%g,%g", set.Door, b.X-b.Width/2, b.Z-b.Depth/2, b.Width, b.Depth)))
		}
	}
	return strings.Join(list, "; ")
}

func packed(compression string, gids []uint32) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch compression {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "zlib":
		w = zlib.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	data, _ := binary.Append(nil, binary.LittleEndian, gids)
	if w != nil {
		_, _ = w.Write(data)
		_ = w.Close()
		data = out.Bytes()
	}
	return base64.StdEncoding.EncodeToString(data)
}

// encodings are one map in each form.
func encodings() map[string]string {
	gids := []uint32{1, 0x80000001, 0, 0, 0xe0000000, 0x30000001}
	const csv = "1,2147483649,0,\n0,3758096384,805306369"
	maps := map[string]string{
		"xml":      tmx(wallsLayer(`<data><tile gid="1"/><tile gid="2147483649"/><tile/><tile/><tile gid="0"/><tile gid="805306369"/></data>`)),
		"csv":      tmx(wallsLayer("<data encoding=\"csv\">\n" + csv + "\n</data>")),
		"json csv": tmj(`{"type": "tilelayer", "name": "walls", "width": 3, "height": 2, "data": [` + csv + `]}`),
	}
	for _, c := range []string{"", "gzip", "zlib", "zstd"} {
		maps["base64 "+c] = tmx(wallsLayer(fmt.Sprintf("<data encoding=\"base64\" compression=%q>\n   %s\n  </data>", c, packed(c, gids))))
		maps["json base64 "+c] = tmj(fmt.Sprintf(`{"type": "tilelayer", "name": "walls", "width": 3, "height": 2, "encoding": "base64", "compression": %q, "data": "%s"}`,
			c, strings.ReplaceAll(packed(c, gids), "/", `\/`)))
	}
	return maps
}

func TestEveryEncodingGivesTheSameWalls(t *testing.T) {
	for name, text := range encodings() {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(text, "UTF-8", "UTF-16", 1))
		for _, variant := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.Replace(text, "walls", "Walls ", 1), wide} {
			if got, want := footprints(files{"maps/a": variant}.plan(t)), "0,0,2,1; 2,1,1,1"; got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
		}
	}
}

const shapedTiles = `<tileset firstgid="1" tilewidth="16" tileheight="16">
<tile id="1"><objectgroup><object x="0" y="0" width="8" height="4"/><object x="1" y="1"><point/></object></objectgroup></tile>
<tile id="2">` + solid + `</tile></tileset>`

func cells(attributes, properties, csv string) string {
	return `<layer ` + attributes + `>` + properties + `<data encoding="csv">` + csv + `</data></layer>`
}

func TestWhatIsSolid(t *testing.T) {
	property := func(name, value string) string {
		return fmt.Sprintf(`<properties><property name=%q value=%q/></properties>`, name, value)
	}
	for name, c := range map[string]struct{ content, want string }{
		"a plain layer":             {cells(`name="floor"`, "", "1,0,0,0,0,0"), ""},
		"a hidden solid layer":      {cells(`visible="0"`, property("Solid", "TRUE"), "1,0,0,0,0,0"), "0,0,1,1"},
		"walls that say otherwise":  {cells(`name="walls"`, property("solid", "false"), "1,2,3,0,0,0"), ""},
		"tiles of their own accord": {cells("", "", "1,2,3,0,0,0"), "2,0,1,1; 1,0,0.5,0.25"},
		"groups with offsets": {
			`<group offsetx="16">` + solid + `<group offsety="8">` + cells(`offsetx="-4"`, "", "1,0,0,0,0,0") + `</group></group>`, "0.75,0.5,1,1",
		},
		"an object":        {`<objectgroup offsetx="16"><object x="8" y="4" width="16" height="8">` + solid + `</object></objectgroup>`, "1.5,0.25,1,0.5"},
		"a turned object":  {`<objectgroup name="walls"><object x="16" y="0" width="32" height="8" rotation="90"/></objectgroup>`, "0.5,0,0.5,2"},
		"a square polygon": {`<objectgroup name="walls"><object x="0" y="0"><polygon points="0,0 32,0 32,16 16,16 16,32 0,32"/></object></objectgroup>`, "0,0,2,1; 0,1,1,1"},
		"a door in two parts": {
			`<objectgroup><object name="gate" type="Door" width="16" height="16"/><object name="gate" x="16" width="16" height="16">` +
				property("door", "true") + `</object></objectgroup>`, "gate 0,0,2,1",
		},
		"a layer as a door": {cells(`name="gate"`, property("door", "true"), "0,1,0,0,1,0"), "gate 1,0,1,2"},
	} {
		if got := footprints(files{"maps/a": tmx(shapedTiles + c.content)}.plan(t)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestInfiniteMapsHaveNoBounds(t *testing.T) {
	for _, text := range []string{
		strings.Replace(tmx(wallsLayer(`<data encoding="csv"><chunk x="-2" y="-1" width="2" height="1">0,1</chunk><chunk x="0" y="-1" width="2" height="1">1,0</chunk></data>`)+
			`<layer name="empty"><data encoding="csv"/></layer>`), `infinite="0"`, `infinite="1"`, 1),
		strings.Replace(tmj(`{"type": "tilelayer", "name": "walls", "startx": -2, "chunks": [{"x": -2, "y": -1, "width": 4, "height": 1, "data": [0,1,1,0]}]},
			{"type": "tilelayer", "chunks": []}`), "{", `{"infinite": true,`, 1),
	} {
		if plan := (files{"maps/a": text}).plan(t); footprints(plan) != "-1,-1,2,1" || plan.Bounds != nil {
			t.Errorf("got %s within %v", footprints(plan), plan.Bounds)
		}
	}
}

func TestSpawnsAreasAndTemplates(t *testing.T) {
	plan := files{
		"maps/a": objects(`<object name="red" type="spawn" x="8" y="24"><properties><property name="heading" type="float" value="1.5"/></properties><point/></object>
			<object name="lava" x="16" y="0" width="32" height="16"><properties><property name="height" value="knee deep"/><property name="sign">two
lines</property><property name="burn" type="class"><properties><property name="damage" type="int" value="5"/></properties></property></properties></object>
			<object x="0" y="0" width="5" height="5"/>
			<object template="../parts/crate.tj" x="16" y="32"><properties><property name="height" value="0.5"/></properties></object>`),
		"parts/crate.tj": `{"type": "template", "tileset": {"firstgid": 7, "source": "set.TSX"}, "object": {"gid": 8, "width": 32, "height": 32,
			"properties": [{"name": "loot", "type": "class", "value": {"gold": 3}}, {"name": "height", "type": "float", "value": 2}]}}`,
		"parts/set.TSX": strings.Replace(shapedTiles, `tile id="1"`, `tile id="1" type="crate"`, 1),
	}.plan(t)
	if want := []level.Spawn{{Name: "red", At: level.Vec{X: 0.5, Z: 1.5}, Heading: 1.5, Properties: level.Properties{"heading": "1.5"}}}; !reflect.DeepEqual(plan.Spawns, want) {
		t.Errorf("the spawns are %v", plan.Spawns)
	}
	var areas []string
	for _, a := range plan.Areas {
		areas = append(areas, fmt.Sprint(a.Name, a.Extent(), a.Properties))
	}
	if got, want := strings.Join(areas, " "), "lava{{1 0 0} {3 0 1}} map[burn.damage:5 height:knee deep sign:two\nlines] crate{{1 0 0} {3 0 2}} map[height:0.5 loot.gold:3]"; got != want {
		t.Errorf("the areas are\n%s, want\n%s", got, want)
	}
	if footprints(plan) != "1,0,1,0.5" || plan.Walls[0].Height != 0.5 {
		t.Errorf("the crate is %s, %g high", footprints(plan), plan.Walls[0].Height)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	bomb := packed("zstd", make([]uint32, 1<<22))
	infinite := func(chunks string) string {
		return strings.Replace(tmx(wallsLayer(`<data encoding="csv">`+chunks+`</data>`)), `infinite="0"`, `infinite="1"`, 1)
	}
	for want, text := range map[string]string{
		"orientation is isometric":                 strings.Replace(tmx(""), "orthogonal", "isometric", 1),
		"expected XML or JSON":                     "",
		"expected a map, found a tileset":          shapedTiles,
		"not UTF-8":                                tmj("{\"name\": \"caf\xe9\"}"),
		"with a tilewidth":                         "{}",
		"line 2: invalid character":                tmj("oops"),
		"line 2: layers.width cannot be":           tmj(`{"width": "3"}`),
		`line 3: "wide" is not a number`:           tmx(`<layer width="wide"/>`),
		"3000 x 2 tiles, and the limit":            strings.Replace(tmx(""), `"3"`, `"3000"`, 1),
		"5001 x 1 tiles, and the limit":            infinite(`<chunk width="1" height="1">1</chunk><chunk x="5000" width="1" height="1">1</chunk>`),
		`layer "walls": it has 2 tiles`:            tmx(wallsLayer(`<data encoding="csv">1,1</data>`)),
		"more than the 6 tiles":                    tmx(wallsLayer(`<data encoding="base64" compression="zstd">` + bomb + `</data>`)),
		"unpacking lz4":                            tmx(wallsLayer(`<data encoding="base64" compression="lz4">AAAA</data>`)),
		`tile 2: expected a tile's number`:         tmx(wallsLayer(`<data encoding="csv">1,-1</data>`)),
		"tileset maps/gone.tsx: file does not":     tmx(`<tileset firstgid="1" source="gone.tsx"/>`),
		"template maps/a: expected a template":     objects(`<object template="a"/>`),
		"object 4: a point or a line cannot be":    objects(`<object id="4">` + solid + `<polyline points="0,0 9,9"/></object>`),
		"a door needs a name":                      objects(`<object type="door" width="1" height="1"/>`),
		"property solid: expected true or false":   objects(`<object><properties><property name="solid" value="maybe"/></properties></object>`),
		"a heading is in radians":                  objects(`<object name="spawn"><properties><property name="heading" value="90"/></properties></object>`),
		"beyond the limit of 100000":               objects(`<object name="far" x="NaN"/>`),
		"nested deeper than the limit":             tmx(strings.Repeat("<group>", 99) + strings.Repeat("</group>", 99)),
		`its type "tiles" is not one of Tiled's`:   tmj(`{"type": "tiles"}`),
		"too intricate":                            objects(`<object>` + solid + `<polygon points="` + strings.Repeat("0,0 9,1500000 ", 99) + `"/></object>`),
		"property height: expected a number from ": tmx(cells(`name="walls"`, `<properties><property name="height" value="0"/></properties>`, "1,1,1,1,1,1")),
	} {
		if _, err := (files{"maps/a": text}).read(); !strings.HasPrefix(fmt.Sprint(err), "maps/a: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSmallFilesCannotAskForMuchMemoryOrWork(t *testing.T) {
	entries := func(entry string) string { return strings.Repeat(entry+",", 1_200_000) + entry }
	var properties, shapes strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&properties, `<property name="p%d" value=%q/>`, i, strings.Repeat("v", 1000))
		fmt.Fprintf(&shapes, `<object gid="1" x="%d"/>`, i)
	}
	for name, c := range map[string]struct{ text, want string }{
		"null layers":  {tmj(entries("null")), "1200000 elements"},
		"zero objects": {tmj(`{"name": "\"[", "objects": [` + entries("0") + `]}`), "1200000 elements"},
		"a property":   {tmj(`{"properties": [{"value": {"data": [` + entries("0") + `]}}]}`), "1200000 elements"},
		"a zigzag":     {objects(`<object>` + solid + `<polygon points="` + zigzag(12) + `"/></object>`), "limit of 250000 boxes"},
		"a shape's properties": {
			tmx(`<tileset firstgid="1"><tile id="0"><objectgroup><object width="1" height="1"><properties>` + properties.String() +
				`</properties></object></objectgroup></tile></tileset><objectgroup>` + shapes.String() + `</objectgroup>`), "too intricate",
		},
	} {
		var err error
		if used := allocated(func() { _, err = files{"maps/a": c.text}.read() }); !strings.Contains(fmt.Sprint(err), c.want) || used > 1<<30 {
			t.Errorf("%s: got %v after %d MiB, want %s", name, err, used>>20, c.want)
		}
	}
}

// zigzag has teeth that each reach across the whole range of z.
func zigzag(teeth int) (points string) {
	for i := range teeth {
		points += fmt.Sprintf("%d,-1500000 %d,1500000 ", 32*i, 32*i+16)
	}
	return points
}

func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestALayersTilesAreNoElements(t *testing.T) {
	layer := `{"type": "tilelayer", "width": 1100, "height": 1100, "data": [` + strings.Repeat("0,", 1100*1100-1) + `0]}`
	files{"maps/a": tmj(`{"type": "group", "layers": [` + layer + `]}`)}.plan(t)
}

func TestAZstdWindowTakesNoMemory(t *testing.T) {
	// A frame that asks for a window of 128 MiB, with one raw block of one tile.
	frame := base64.StdEncoding.EncodeToString([]byte{0x28, 0xb5, 0x2f, 0xfd, 0, 17 << 3, 4<<3 | 1, 0, 0, 1, 0, 0, 0})
	chunks := strings.Repeat(`<chunk width="1" height="1">`+frame+`</chunk>`, 4)
	var plan level.Plan
	used := allocated(func() {
		plan = files{"maps/a": tmx(wallsLayer(`<data encoding="base64" compression="zstd">` + chunks + `</data>`))}.plan(t)
	})
	if footprints(plan) != "0,0,1,1" || used > 16<<20 {
		t.Errorf("got %s after %d MiB", footprints(plan), used>>20)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range encodings() {
		f.Add(text)
	}
	f.Add(tmx(shapedTiles + cells(`name="walls"`, "", "1,2,3,0,0,2684354562")))
	f.Add(objects(`<object name="a" type="door" gid="2" rotation="30" width="9" height="20"/><object name="b" width="9" height="9">` + solid + `<ellipse/></object>`))
	f.Add(tmj(`{"type": "group", "layers": [{"type": "objectgroup", "objects": [{"name": "spawn", "template": "a", "polygon": [{"x": 1, "y": 2}]}]}]}`))
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := files{"maps/a": text}.read()
		if err != nil {
			return
		}
		for _, set := range plan.Walls {
			for _, b := range set.Boxes() {
				if !(b.Width > 0 && b.Height > 0 && b.Depth > 0 && b.X*b.X+b.Z*b.Z < 1e12) {
					t.Fatalf("a box is out of range: %v", b)
				}
			}
		}
	})
}
