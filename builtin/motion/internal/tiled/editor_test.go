package tiled_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gameserver/gameserver/builtin/motion/internal/tiled"
	"github.com/gameserver/gameserver/builtin/motion/level"
	"github.com/gameserver/gameserver/internal/testkit"
)

// examples is where Debian's package has Tiled's own maps, some of them gzipped.
const examples = "/usr/share/doc/tiled/examples"

func needTiled(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(examples + "/desert.tmx"); err != nil {
		testkit.Missing(t, "Debian's package tiled, with its examples")
	}
}

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	command, home := exec.CommandContext(t.Context(), program, args...), t.TempDir()
	command.Env = append(os.Environ(), "QT_QPA_PLATFORM=offscreen", "HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_RUNTIME_DIR="+home)
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
}

// unpackExamples puts the examples in a temporary folder, with every layer named walls.
func unpackExamples(t *testing.T) (maps []string) {
	dir, layerName := t.TempDir(), regexp.MustCompile(`(<layer [^>]*name=")[^"]*`)
	testkit.OK(t, fs.WalkDir(os.DirFS(examples), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(examples, name))
		testkit.OK(t, err)
		name, zipped := strings.CutSuffix(filepath.Join(dir, name), ".gz")
		if zipped {
			r, err := gzip.NewReader(bytes.NewReader(data))
			testkit.OK(t, err)
			data, err = io.ReadAll(r)
			testkit.OK(t, err)
		}
		if strings.HasSuffix(name, ".tmx") {
			maps, data = append(maps, name), layerName.ReplaceAll(data, []byte("${1}walls"))
		}
		testkit.OK(t, os.MkdirAll(filepath.Dir(name), 0o700))
		return os.WriteFile(name, data, 0o600)
	}))
	return maps
}

// sameAsJSON has Tiled convert a map, and compares what the two forms give.
func sameAsJSON(t *testing.T, file string, plan level.Plan, options ...string) {
	t.Helper()
	converted := strings.TrimSuffix(file, ".tmx") + ".tmj"
	run(t, "tiled", append(options, "--export-map", "json", file, converted)...)
	other, err := tiled.Read(converted, os.ReadFile)
	testkit.OK(t, err)
	if diff := cmp.Diff(plan, other, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s differs as JSON %v:\n%s", file, options, diff)
	}
}

func TestTiledsExamples(t *testing.T) {
	needTiled(t)
	orientation := regexp.MustCompile(`<map [^>]*orientation="(\w+)"`)
	loaded, refused := 0, 0
	for _, file := range unpackExamples(t) {
		text, err := os.ReadFile(file)
		testkit.OK(t, err)
		plan, err := tiled.Read(file, os.ReadFile)
		if kind := string(orientation.FindSubmatch(text)[1]); kind != "orthogonal" {
			if refused++; !strings.Contains(fmt.Sprint(err), "orientation is "+kind) {
				t.Errorf("%s gave %v", file, err)
			}
			continue
		}
		testkit.OK(t, err)
		if loaded++; len(plan.Walls)+len(plan.Areas) == 0 {
			t.Errorf("%s has nothing in it", file)
		}
		if !strings.HasPrefix(plan.Name, "rule_") {
			sameAsJSON(t, file, plan)
		}
		if plan.Name == "sandbox" {
			sameAsJSON(t, file, plan, "--embed-tilesets", "--detach-templates")
		}
	}
	if loaded < 10 || refused < 3 {
		t.Errorf("only %d maps were loaded and %d refused", loaded, refused)
	}
}

// The tile's picture is opaque just where its collision box is, so what Tiled
// draws is what must be solid.
func TestSolidsAreWhereTiledDrawsThem(t *testing.T) {
	needTiled(t)
	dir := t.TempDir()
	write := func(name string, data []byte) string {
		testkit.OK(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		return filepath.Join(dir, name)
	}
	picture, encoded := image.NewNRGBA(image.Rect(0, 0, 24, 32)), &bytes.Buffer{}
	draw.Draw(picture, image.Rect(2, 4, 12, 22), image.NewUniform(color.Black), image.Point{}, draw.Src)
	testkit.OK(t, png.Encode(encoded, picture))
	write("tile.png", encoded.Bytes())

	var tilesets, things strings.Builder
	for i, alignment := range []string{"unspecified", "center", "topright", "bottom"} {
		write(alignment+".tsx", fmt.Appendf(nil, `<tileset name="%s" tilewidth="24" tileheight="32" tilecount="1" columns="1" objectalignment="%[1]s">
			<tileoffset x="3" y="-2"/><image source="tile.png" width="24" height="32"/>
			<tile id="0"><objectgroup><object id="1" x="2" y="4" width="10" height="18"/></objectgroup></tile></tileset>`, alignment))
		fmt.Fprintf(&tilesets, `<tileset firstgid="%d" source="%s.tsx"/>`, i+1, alignment)
		for flips := range 4 {
			fmt.Fprintf(&things, `<object gid="%d" x="%d" y="%d" width="48" height="32" rotation="%d"/>`, flips<<30|(i+1), 70+110*i, 130+90*flips, 90*((i+flips)%4))
		}
	}
	const side = 32
	gids := make([]uint32, side*side)
	for flips := range uint32(8) {
		gids[2*side+1+3*flips] = flips<<29 | 1
	}
	file := write("drawn.tmx", fmt.Appendf(nil, `<map orientation="orthogonal" width="%d" height="%[1]d" tilewidth="16" tileheight="16">%s
		<group offsetx="5" offsety="1"><layer name="a" width="%[1]d" height="%[1]d" offsety="6"><data encoding="base64" compression="zlib">%[3]s</data></layer>
		<objectgroup name="b" offsetx="2">%s</objectgroup></group></map>`, side, &tilesets, packed("zlib", gids), &things))
	plan, err := tiled.Read(file, os.ReadFile)
	testkit.OK(t, err)
	sameAsJSON(t, file, plan)

	run(t, "tmxrasterizer", "--no-smoothing", file, filepath.Join(dir, "drawn.png"))
	data, err := os.ReadFile(filepath.Join(dir, "drawn.png"))
	testkit.OK(t, err)
	drawn, err := png.Decode(bytes.NewReader(data))
	testkit.OK(t, err)
	l, opaque := level.New(plan), 0
	for i := range 16 * side * 16 * side {
		x, y := i%(16*side), i/(16*side)
		_, _, _, alpha := drawn.At(x, y).RGBA()
		at := level.Vec{X: (float64(x) + 0.5) / 16, Y: 1, Z: (float64(y) + 0.5) / 16}
		if blocked := l.Blocked(level.Box{Min: at, Max: at}); blocked != (alpha > 0) {
			t.Fatalf("pixel %d, %d has an alpha of %d, and solid is %v", x, y, alpha, blocked)
		} else if blocked {
			opaque++
		}
	}
	if want := 8*10*18 + 16*20*18; opaque != want {
		t.Errorf("%d pixels are solid, want %d", opaque, want)
	}
}
