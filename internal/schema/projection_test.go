package schema_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/testkit"
)

func schemaOf[T any]() schema.Schema { return testkit.Must(schema.Compile[T]()).Schema() }

func TestProjectionsGiveReadersTheFieldsTheyName(t *testing.T) {
	from, row := pack(everything{Name: "ann", Small: -3, Path: []point{{1, 2}}})
	to, _ := pack(struct {
		Path []struct {
			Y float64
			Z int `game:"optional"`
		}
		NAME  string
		Small float64
		Mana  []int `game:"optional"`
	}{})
	got := to.AppendJSON(nil, testkit.Must(schema.Project(from, to)).Append(nil, row), schema.Whole)
	if want := `{"Path":[{"Y":2,"Z":0}],"NAME":"ann","Small":-3,"Mana":[]}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for want, to := range map[string]schema.Schema{
		`"Grid[]" is of another type (array of 2, not array of 1)`: schemaOf[struct{ Grid [2][1]int16 }](),
		`"Big" is of another type (int, not int8)`:                 schemaOf[struct{ Big int8 }](),
		`"Path" is of another type (list, not map)`:                schemaOf[struct{ Path map[string]point }](),
		`"Target.X" is of another type (f32, not text)`:            schemaOf[struct{ Target *struct{ X string } }](),
		`"Bag[][]" is of another type (text, not f64)`:             schemaOf[struct{ Bag map[string][]float64 }](),
		`no field "Mana"`:         schemaOf[struct{ Mana int }](),
		`no field "Path[].Level"`: schemaOf[struct{ Path []Base }](),
	} {
		_, err := schema.Project(from, to)
		testkit.ErrorSays(t, err, want)
	}
}

func TestAProjectionDiffersOnlyInWhatItReads(t *testing.T) {
	type row struct {
		Name string
		X    float32
		Y    int
	}
	from, before := pack(row{"ann", 1, 2})
	projection := testkit.Must(schema.Project(from, schemaOf[struct{ X float64 }]()))
	for now, want := range map[row]bool{{"annabel", 1, 300}: false, {"ann", 1.5, 2}: true, {"", 0, 2}: true} {
		if _, packed := pack(now); projection.Differs(before, packed) != want {
			t.Errorf("%+v: Differs is not %v", now, want)
		}
	}
}

func drawFields(t *rapid.T, depth int) []schema.Field {
	fields := make([]schema.Field, rapid.IntRange(1, 4).Draw(t, "fields"))
	for i := range fields {
		fields[i] = schema.Field{Name: fmt.Sprint("f", i), Type: drawType(t, depth)}
	}
	return fields
}

func drawType(t *rapid.T, depth int) schema.Type {
	kinds := []schema.Kind{schema.Bool, schema.Int, schema.Uint, schema.F32, schema.F64, schema.Text}
	if depth > 0 && rapid.IntRange(0, 3).Draw(t, "nests") < 3 {
		kinds = []schema.Kind{schema.Struct, schema.List, schema.Map, schema.Optional}
	}
	switch kind := rapid.SampledFrom(kinds).Draw(t, "kind"); kind {
	case schema.Struct:
		return schema.Type{Kind: kind, Fields: drawFields(t, depth-1)}
	case schema.List, schema.Map, schema.Optional:
		of := drawType(t, depth-1)
		if of.Kind == schema.Optional && kind == schema.Optional {
			return of
		}
		return schema.Type{Kind: kind, Of: &of}
	default:
		return schema.Type{Kind: kind}
	}
}

// drawReader draws a type that can read from.
func drawReader(t *rapid.T, from schema.Type) schema.Type {
	to := schema.Type{Kind: from.Kind}
	switch {
	case from.Of != nil:
		to.Of = new(drawReader(t, *from.Of))
	case from.Kind == schema.Struct:
		for _, f := range rapid.Permutation(from.Fields).Draw(t, "order")[:rapid.IntRange(1, len(from.Fields)).Draw(t, "wanted")] {
			name := rapid.SampledFrom([]string{f.Name, strings.ToUpper(f.Name)}).Draw(t, "name")
			to.Fields = append(to.Fields, schema.Field{Name: name, Type: drawReader(t, f.Type)})
		}
		if rapid.Bool().Draw(t, "lacks") {
			to.Fields = slices.Insert(to.Fields, 0, schema.Field{Name: "extra", Type: drawType(t, 1), MayLack: true})
		}
	case from.Kind != schema.Bool && from.Kind != schema.Text && rapid.Bool().Draw(t, "widens"):
		to.Kind = schema.F64
	}
	return to
}

// drawValue draws a JSON value that is mostly like an earlier one, if there is one.
func drawValue(t *rapid.T, of schema.Type, like any) any {
	if rapid.IntRange(0, 9).Draw(t, "afresh") == 9 {
		like = nil
	}
	switch of.Kind {
	case schema.Struct:
		was, _ := like.(map[string]any)
		object := map[string]any{}
		for _, f := range of.Fields {
			object[f.Name] = drawValue(t, f.Type, was[f.Name])
		}
		return object
	case schema.List:
		was, ok := like.([]any)
		if !ok {
			was = make([]any, rapid.IntRange(0, 3).Draw(t, "length"))
		}
		list := []any{}
		for _, element := range was {
			list = append(list, drawValue(t, *of.Of, element))
		}
		return list
	case schema.Map:
		was, _ := like.(map[string]any)
		object := map[string]any{}
		for _, key := range []string{"", "a", "bb"} {
			if element, had := was[key]; had || was == nil && rapid.Bool().Draw(t, "has") {
				object[key] = drawValue(t, *of.Of, element)
			}
		}
		return object
	case schema.Optional:
		if like == nil && rapid.Bool().Draw(t, "nil") {
			return nil
		}
		return drawValue(t, *of.Of, like)
	default:
		if like != nil {
			return like
		}
		return rapid.SampledFrom(map[schema.Kind][]any{
			schema.Bool: {false, true}, schema.Int: {0, -1, 70000}, schema.Uint: {0, 1, 300},
			schema.F32: {0, 0.5, -8}, schema.F64: {0, 0.1, 1e30}, schema.Text: {"", "x", "longer"},
		}[of.Kind]).Draw(t, "scalar")
	}
}

func TestAProjectionIsARoundTripThroughJSON(t *testing.T) {
	unseen := 0
	testkit.Check(t, func(t *rapid.T) {
		table := schema.Type{Kind: schema.Struct, Fields: drawFields(t, 4)}
		from, to := schema.Schema(table.Fields), schema.Schema(drawReader(t, table).Fields)
		projection, err := schema.Project(from, to)
		if err != nil || to.Validate() != nil {
			t.Fatal(err, to.Validate())
		}
		var value any
		var lastRow, lastRead []byte
		for range 8 {
			value = drawValue(t, table, value)
			text := testkit.Must(json.Marshal(value))
			row, want := testkit.Must(packJSON(from, text)), testkit.Must(packJSON(to, text))
			if got := projection.Append(nil, row); !bytes.Equal(got, want) {
				t.Fatalf("%s was read as %x, want %x", text, got, want)
			}
			if seen := !bytes.Equal(lastRead, want); lastRow != nil && projection.Differs(lastRow, row) != seen {
				t.Fatalf("from %s to %s, Differs is not %v", from.AppendJSON(nil, lastRow, schema.Whole), text, seen)
			} else if !seen && !bytes.Equal(lastRow, row) {
				unseen++
			}
			lastRow, lastRead = row, want
		}
	})
	if unseen == 0 {
		t.Error("no change was drawn that a reader does not get")
	}
}

func TestANestedStructMayHaveMoreFieldsThanARow(t *testing.T) {
	wide := schema.Type{Kind: schema.Struct}
	for i := range 2 * schema.MaxFields {
		wide.Fields = append(wide.Fields, schema.Field{Name: fmt.Sprint("f", i), Type: schema.Type{Kind: schema.Int}})
	}
	from, to := schema.Schema{{Name: "stats", Type: wide}}, schemaOf[struct{ Stats struct{ F100 float64 } }]()
	projection := testkit.Must(schema.Project(from, to))
	row := testkit.Must(packJSON(from, []byte(`{"stats":{"f100":7}}`)))
	if got := string(to.AppendJSON(nil, projection.Append(nil, row), schema.Whole)); got != `{"Stats":{"F100":7}}` {
		t.Errorf("got %s", got)
	}
	for other, want := range map[string]bool{`{"stats":{"f100":7,"f36":1}}`: false, `{"stats":{"f100":8}}`: true} {
		if projection.Differs(row, testkit.Must(packJSON(from, []byte(other)))) != want {
			t.Errorf("%s: Differs is not %v", other, want)
		}
	}
}

func BenchmarkProjection(b *testing.B) {
	from, row := pack(everything{Name: "ann", Path: make([]point, 20)})
	for name, to := range map[string]schema.Schema{
		"flat": schemaOf[struct {
			Big   int64
			Small float64
			Name  string
		}](),
		"list alike":   schemaOf[struct{ Path []point }](),
		"list in part": schemaOf[struct{ Path []struct{ X float64 } }](),
	} {
		b.Run(name, func(b *testing.B) {
			projection, err := schema.Project(from, to)
			if err != nil {
				b.Fatal(err)
			}
			var read []byte
			for b.Loop() {
				projection.Differs(row, row)
				read = projection.Append(read[:0], row)
			}
		})
	}
}
