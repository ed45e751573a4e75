package schema_test

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/testkit"
)

type point struct {
	X float32 `json:"x"`
	Y float64 `json:"y"`
}

type Base struct{ Level uint8 }

type everything struct {
	Base
	On     bool
	Small  int8
	Big    int64
	Huge   uint64
	Name   string `json:"name"`
	Blob   []byte
	At     point
	Target *point
	Path   []point
	Grid   [2][2]int16
	Bag    map[string][]string
	Set    map[string]struct{}
	When   time.Time
	Extra  json.RawMessage
}

// drawEverything draws rows in the form that Unpack gives: empty slices are nil, and maps are not.
func drawEverything(t *rapid.T) everything {
	points := rapid.Custom(func(t *rapid.T) point { return point{rapid.Float32().Draw(t, "x"), rapid.Float64().Draw(t, "y")} })
	return everything{
		Base: rapid.Make[Base]().Draw(t, "base"), On: rapid.Bool().Draw(t, "on"),
		Small: rapid.Int8().Draw(t, "small"), Big: rapid.Int64().Draw(t, "big"), Huge: rapid.Uint64().Draw(t, "huge"),
		Name: rapid.String().Draw(t, "name"), Blob: append([]byte(nil), rapid.SliceOf(rapid.Byte()).Draw(t, "blob")...),
		At: points.Draw(t, "at"), Target: rapid.Ptr(points, true).Draw(t, "target"),
		Path:  append([]point(nil), rapid.SliceOf(points).Draw(t, "path")...),
		Grid:  rapid.Make[[2][2]int16]().Draw(t, "grid"),
		Bag:   rapid.MapOf(rapid.String(), rapid.SliceOfN(rapid.String(), 1, 3)).Draw(t, "bag"),
		Set:   rapid.MapOf(rapid.String(), rapid.Just(struct{}{})).Draw(t, "set"),
		When:  time.Unix(rapid.Int64Range(0, 1<<33).Draw(t, "when"), 0).UTC(),
		Extra: rapid.SampledFrom([]json.RawMessage{nil, []byte(`{"a":[1,"b"]}`), []byte(`7`)}).Draw(t, "extra"),
	}
}

func pack[T any](row T) (schema.Schema, []byte) {
	codec := testkit.Must(schema.Compile[T]())
	return codec.Schema(), testkit.Must(codec.Pack(nil, &row))
}

func TestRowsRoundTripThroughEveryForm(t *testing.T) {
	codec := testkit.Must(schema.Compile[everything]())
	var s schema.Schema // as another process would receive it
	if err := json.Unmarshal(testkit.Must(json.Marshal(codec.Schema())), &s); err != nil {
		t.Fatal(err)
	}
	var reused everything
	testkit.Check(t, func(t *rapid.T) {
		row := drawEverything(t)
		packed := testkit.Must(codec.Pack(nil, &row))
		if err := s.Check(packed); err != nil {
			t.Fatal(err)
		}
		if s.Check(packed[:rapid.IntRange(0, len(packed)-1).Draw(t, "cut")]) == nil {
			t.Fatal("a row that was cut short passed")
		}
		if codec.Unpack(packed, &reused); !reflect.DeepEqual(reused, row) {
			t.Fatalf("unpacked %+v, want %+v", reused, row)
		}
		ours := s.AppendJSON(nil, packed, schema.Whole)
		var decoded everything
		if err := json.Unmarshal(ours, &decoded); err != nil {
			t.Fatal(err)
		}
		for way, got := range map[string][]byte{
			"our JSON":                   testkit.Must(packJSON(s, ours)),
			"encoding/json's JSON":       testkit.Must(packJSON(s, testkit.Must(json.Marshal(row)))),
			"our JSON and encoding/json": testkit.Must(codec.Pack(nil, &decoded)),
		} {
			if !bytes.Equal(got, packed) {
				t.Fatalf("through %s, %s became %s", way, ours, s.AppendJSON(nil, got, schema.Whole))
			}
		}
	})
}

func refusal[T any]() error {
	_, err := schema.Compile[T]()
	return err
}

type tree struct{ Left, Right *tree }

type oneWay struct{}

func (oneWay) MarshalText() ([]byte, error) { return nil, nil }

func TestTypesThatCannotRoundTripAreRefused(t *testing.T) {
	for want, err := range map[string]error{
		"plain struct, not int":           refusal[int](),
		"plain struct, not time.Time":     refusal[time.Time](),
		"field V: an interface":           refusal[struct{ V any }](),
		"field V: a chan":                 refusal[struct{ V []chan int }](),
		"field V: field F: a func":        refusal[struct{ V struct{ F func() } }](),
		"field v: an unexported":          refusal[struct{ v int }](),
		"keys must be strings, not int":   refusal[struct{ V map[int]int }](),
		"field Left: the type contains":   refusal[tree](),
		"pointer to a pointer":            refusal[struct{ V **int }](),
		"list of empty structs":           refusal[struct{ V []struct{} }](),
		"can marshal but not unmarshal":   refusal[struct{ V oneWay }](),
		"field Base: an embedded pointer": refusal[struct{ *Base }](),
		`"Level" is empty or used twice`: refusal[struct {
			Base
			Level int
		}](),
		`option "string"`: refusal[struct {
			V int `json:"v,string"`
		}](),
		`unknown game tag "secret"`: refusal[struct {
			V int `game:"secret"`
		}](),
		"only a row's own fields": refusal[struct {
			V struct {
				W int `game:"private"`
			}
		}](),
	} {
		testkit.ErrorSays(t, err, want)
	}
}

func TestSchemasFromElsewhereAreValidated(t *testing.T) {
	for want, s := range map[string]schema.Schema{
		"at most 64 fields":     make(schema.Schema, 65),
		"no type given":         {{Name: "v", Type: schema.Type{Kind: 200}}},
		"needs an element type": {{Name: "v", Type: schema.Type{Kind: schema.Map}}},
		"cannot have 65 bits":   {{Name: "v", Type: schema.Type{Kind: schema.Int, Bits: 65}}},
		"needs a float":         {{Name: "v", Type: schema.Type{Kind: schema.Int}, Scale: 1}},
		"must be above 0":       {{Name: "v", Type: schema.Type{Kind: schema.F64}, Scale: -1}},
	} {
		testkit.ErrorSays(t, s.Validate(), want)
	}
}

func TestPackRefusesWhatNoClientCouldRead(t *testing.T) {
	codec := testkit.Must(schema.Compile[everything]())
	for want, row := range map[string]everything{
		"field At: field y: the number is NaN":   {At: point{Y: math.NaN()}},
		"field Path: field x: the number is NaN": {Path: []point{{X: float32(math.Inf(1))}}},
		"field Extra":                            {Extra: []byte("{")},
		"over 32 MiB":                            {Blob: make([]byte, schema.MaxRowBytes)},
	} {
		_, err := codec.Pack(nil, &row)
		testkit.ErrorSays(t, err, want)
	}
}

func TestViewsSelectFields(t *testing.T) {
	s, row := pack(struct {
		X     float64
		Seen  int `game:"private"`
		Cache int `game:"transient"`
		Cut   string
	}{1.26, 2, 3, "é"[:1]})
	s[0].Scale = 10
	for view, want := range map[schema.View]string{
		schema.Whole:  `{"X":1.26,"Seen":2,"Cache":3,"Cut":"�"}`,
		schema.Sent:   `{"X":1.3,"Cache":3,"Cut":"�"}`,
		schema.Stored: `{"X":1.26,"Seen":2,"Cut":"�"}`,
	} {
		if got := string(s.AppendJSON(nil, row, view)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestStoredRowsOutliveSmallChangesToTheirType(t *testing.T) {
	type row struct {
		Coins int8 `json:"coins"`
		A     int  `json:"a"`
		B     int  `json:"A"`
		Slots [2]int
	}
	codec := testkit.Must(schema.Compile[row]())
	for stored, want := range map[string]row{
		`{"gone":1}`:    {},
		`{"Coins":5}`:   {Coins: 5},
		`{"A":1}`:       {B: 1},
		`{"Slots":[4]}`: {Slots: [2]int{4, 0}},
	} {
		got := row{9, 9, 9, [2]int{9, 9}}
		if codec.Unpack(testkit.Must(packJSON(codec.Schema(), []byte(stored))), &got); got != want {
			t.Errorf("%s gave %+v, want %+v", stored, got, want)
		}
	}
	for stored, want := range map[string]string{
		`{"coins":"5"}`:     "field coins: expected int, found string",
		`{"coins":128}`:     "field coins: the number does not fit 8 bits",
		`{"Slots":[1,2,3]}`: "field Slots: 3 elements do not fit an array of 2",
		`[]`:                "expected struct, found array",
	} {
		_, _, err := codec.Schema().FromJSON([]byte(stored))
		testkit.ErrorSays(t, err, want)
	}
}

// checkUsable does with an accepted row all that the host may.
func checkUsable(t *testing.T, s schema.Schema, row []byte) {
	if size := (&schema.Type{Kind: schema.Struct, Fields: s}).Size(row); size != len(row) {
		t.Fatalf("a row of %d bytes has size %d", len(row), size)
	}
	if _, _, err := s.FromJSON(s.AppendJSON(nil, row, schema.Whole)); err != nil {
		t.Fatalf("an accepted row does not survive being stored: %v", err)
	}
}

func sample() (schema.Schema, []byte) {
	return pack(everything{Name: "a\"b", Target: &point{1, 2}, Path: []point{{}}, Bag: map[string][]string{"k": {"v"}}})
}

func FuzzCheck(f *testing.F) {
	s, row := sample()
	f.Add(row)
	f.Fuzz(func(t *testing.T, row []byte) {
		if s.Check(row) == nil {
			checkUsable(t, s, row)
		}
	})
}

func FuzzFromJSON(f *testing.F) {
	s, row := sample()
	f.Add(s.AppendJSON(nil, row, schema.Whole))
	f.Fuzz(func(t *testing.T, object []byte) {
		if row, err := packJSON(s, object); err == nil {
			checkUsable(t, s, row)
		}
	})
}

func packJSON(s schema.Schema, object []byte) ([]byte, error) {
	row, _, err := s.FromJSON(object)
	return row, err
}
