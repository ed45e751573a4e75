package mirror

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gameserver/gameserver/internal/wire"
)

// pack writes ints and uint64s as uint, int64s as int and strings as text.
func pack(values ...any) []byte {
	var out []byte
	for _, value := range values {
		switch v := value.(type) {
		case int:
			out = binary.AppendUvarint(out, uint64(v))
		case uint64:
			out = binary.AppendUvarint(out, v)
		case int64:
			out = binary.AppendVarint(out, v)
		case string:
			out = append(binary.AppendUvarint(out, uint64(len(v))), v...)
		default:
			out, _ = binary.Append(out, binary.LittleEndian, v)
		}
	}
	return out
}

const bodies = `[{"name":"b","fields":[{"name":"x","type":"f64","scale":100},{"name":"n","type":"text"}]},{"name":"e","fields":[]}]`

func whole(id int) int { return id<<2 | wire.OpWhole }

func baseline(schema string, sections ...any) []byte {
	return pack(wire.BaselineTag, "one", 5, 50, 0, schema, pack(sections...))
}

func diff(revision, gap int, sections ...any) []byte {
	return pack(wire.DiffTag, revision, gap, revision*10, 3, pack(sections...))
}

// oneField is a baseline of one row with one field.
func oneField(description string, value ...any) []byte {
	return baseline(`[{"name":"t","fields":[{"name":"v",`+description+`}]}]`, 0, 0, whole(1), "k", pack(value...), 0)
}

var history = []struct {
	json   string
	binary []byte
	want   string
}{
	{`{"t":"diff","epoch":"","base":0,"revision":1}`, diff(1, 1), "gap"},
	{
		`{"t":"baseline","epoch":"one","revision":5,"tick":50,"tables":{"b":{"p":{"x":1.5,"n":"P"},"q":{"x":0,"n":"Q"}},"e":{}}}`,
		baseline(bodies, 0, 0, whole(1), "p", int64(150), "P", whole(2), "q", int64(0), "Q", 0),
		`b/p >{"x":1.5,"n":"P"} b/q >{"x":0,"n":"Q"}`,
	},
	{
		`{"t":"diff","epoch":"one","base":5,"revision":7,"tick":70,"ack":3,"set":{"b":{"p":{"x":-0.01,"n":"P"},"q":{"x":0,"n":"long"}}}}`,
		diff(7, 2, 0, 1, 1<<2|wire.OpUsual, int64(-151), 2<<2|wire.OpMasked, 2, "long", 0),
		`b/p {"x":1.5,"n":"P"}>{"x":-0.01,"n":"P"} b/q {"x":0,"n":"Q"}>{"x":0,"n":"long"}`,
	},
	{`{"t":"diff","epoch":"one","base":5,"revision":7,"del":{"b":["p"]}}`, diff(7, 2, 0, 0, 1<<2|wire.OpRemove, 0), ""},
	{
		`{"t":"diff","epoch":"one","base":7,"revision":8,"tick":80,"ack":3,"del":{"b":["q"]},"set":{"e":{"z":{}}}}`,
		diff(8, 1, 0, 0, 2<<2|wire.OpRemove, 0, 1, whole(1), "z", 0),
		`b/q {"x":0,"n":"long"}> e/z >{}`,
	},
	{`{"t":"diff","epoch":"one","base":9,"revision":10}`, diff(10, 1), "gap"},
	{`{"t":"diff","epoch":"one","base":10,"revision":11}`, diff(11, 1), ""},
	{`{"t":"future","id":"of another type"}`, []byte{4, 1}, ""},
	{
		`{"t":"baseline","epoch":"one","revision":5,"tick":50,"tables":{"b":{"p":{"x":-0.01,"n":"P"}},"e":{}}}`,
		baseline(bodies, 0, 0, whole(9), "p", int64(-1), "P", 0),
		`e/z {}>`,
	},
	{`{"t":"diff","epoch":"two","base":5,"revision":6}`, diff(12, 1), "gap"},
}

func TestBothEncodingsTellTheSameHistory(t *testing.T) {
	var text, packed Mirror
	for i, step := range history {
		for m, frame := range map[*Mirror][]byte{&text: []byte(step.json), &packed: step.binary} {
			update, err := m.Apply(frame)
			var got []string
			if update.Gap {
				got = append(got, "gap")
			}
			for _, c := range update.Changes {
				got = append(got, fmt.Sprintf("%s/%s %s>%s", c.Table, c.Key, string(c.Old), string(c.New)))
			}
			if err != nil || strings.Join(got, " ") != step.want {
				t.Fatalf("%q: got %s, %v; want %s", frame, got, err, step.want)
			}
		}
		if d := cmp.Diff(text.Tables(), packed.Tables()) + cmp.Diff(text.Position(), packed.Position()); d != "" {
			t.Fatalf("step %d: %s", i, d)
		}
	}
}

var values = map[string][]byte{
	`true`:                 oneField(`"type":"bool"`, 1),
	`-9223372036854775808`: oneField(`"type":"int"`, int64(math.MinInt64)),
	`18446744073709551615`: oneField(`"type":"uint"`, uint64(math.MaxUint64)),
	`0.1`:                  oneField(`"type":"f32"`, float32(0.1)),
	`1e+300`:               oneField(`"type":"f64"`, 1e300),
	`"é\n"`:                oneField(`"type":"text"`, "é\n"),
	`"/wA="`:               oneField(`"type":"bytes"`, "\xff\x00"),
	`{"a":[]}`:             oneField(`"type":"json"`, `{"a":[]}`),
	`[null,2]`:             oneField(`"type":"list","of":{"type":"optional","of":{"type":"uint"}}`, 2, 0, 1, 2),
	`[{},{},{}]`:           oneField(`"type":"list","of":{"type":"struct"}`, 3),
	`{"a":1,"b":2}`:        oneField(`"type":"map","of":{"type":"uint"}`, 2, "a", 1, "b", 2),
	`{"p":1,"q":""}`:       oneField(`"type":"struct","fields":[{"name":"p","type":"uint"},{"name":"q","type":"text"}]`, 1, ""),
}

func TestEveryTypeBecomesJSON(t *testing.T) {
	for want, frame := range values {
		var m Mirror
		if _, err := m.Apply(frame); err != nil || string(m.Row("t", "k")) != `{"v":`+want+`}` {
			t.Errorf("got %s, %v; want %s", m.Row("t", "k"), err, want)
		}
	}
}

func TestABadFrameChangesNothing(t *testing.T) {
	deep := strings.Repeat(`"type":"list","of":{`, 17) + `"type":"int"` + strings.Repeat("}", 17)
	for want, frame := range map[string][]byte{
		"empty":           {},
		"ends too soon":   diff(6, 1, 0, 1, 1<<2, int64(1)),
		"negative":        diff(6, 7),
		"no table 2":      diff(6, 1, 2),
		"does not exist":  diff(6, 1, 0, 4, 0),
		"no row has id 3": diff(6, 1, 0, 0, 1<<2|wire.OpRemove, 3<<2, 0),
		"occurs twice":    diff(6, 1, 0, 0, 1<<2, 1<<2, 0),
		"in use":          diff(6, 1, 0, 0, whole(1), "other", int64(0), "", 0),
		"out of range":    diff(6, 1, 0, 1, 1<<2, int64(math.MaxInt64), 0),
		"binary baseline": []byte(`{"t":"diff","epoch":"one","base":5,"revision":6}`),
		"NaN":             oneField(`"type":"f64"`, math.NaN()),
		"neither 0 nor 1": oneField(`"type":"bool"`, 2),
		"not hold JSON":   oneField(`"type":"json"`, `1,"x":2`),
		"unknown type":    oneField(`"type":"f16"`),
		`no "of"`:         oneField(`"type":"list"`),
		"16 deep":         oneField(deep, 0),
		"far larger":      oneField(`"type":"list","of":{"type":"struct"}`, uint64(math.MaxUint64)),
	} {
		var m Mirror
		if _, err := m.Apply(history[1].binary); err != nil {
			t.Fatal(err)
		}
		before, at := m.Tables(), m.Position()
		if _, err := m.Apply(frame); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if !cmp.Equal(before, m.Tables()) || at != m.Position() {
			t.Errorf("%s: the mirror changed", want)
		}
	}
}

func FuzzBinary(f *testing.F) {
	for _, step := range history {
		f.Add(history[1].binary, step.binary)
	}
	for _, frame := range values {
		f.Add(frame, diff(6, 1, 0, 1, 1<<2, 0, 0))
	}
	f.Fuzz(changesExplainTheMirror)
}

func FuzzJSON(f *testing.F) {
	for _, step := range history {
		f.Add([]byte(history[1].json), []byte(step.json))
	}
	f.Fuzz(changesExplainTheMirror)
}

// changesExplainTheMirror checks that rows are JSON, and that a listener who
// only hears of changes ends up with the same rows.
func changesExplainTheMirror(t *testing.T, first, second []byte) {
	var m Mirror
	heard := map[[2]string]string{}
	for _, frame := range [][]byte{first, second, second} {
		update, _ := m.Apply(frame)
		for _, c := range update.Changes {
			at := [2]string{c.Table, c.Key}
			if heard[at] != string(c.Old) || (c.New != nil && !json.Valid(c.New)) {
				t.Fatalf("%q after %q", c, heard[at])
			}
			if heard[at] = string(c.New); c.New == nil {
				delete(heard, at)
			}
		}
	}
	held := map[[2]string]string{}
	for name, rows := range m.Tables() {
		for key, value := range rows {
			held[[2]string{name, key}] = string(value)
		}
	}
	if d := cmp.Diff(heard, held); d != "" {
		t.Fatal(d)
	}
}
