package schema_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/testkit"
)

type knownItem struct {
	ID string `json:"id"`
	N  int    `json:"n"`
}

type knownBag struct {
	Coins int                  `json:"coins"`
	List  []knownItem          `json:"list"`
	Slots map[string]knownItem `json:"slots"`
	Pet   *knownItem           `json:"pet"`
	Worn  knownItem            `json:"worn"`
}

func TestUnknownFieldsFollowWhatTheyBelongTo(t *testing.T) {
	const stored = `{"Coins":1,"gems":76561198012345679,"worn":{"id":"hat","dye":4},"pet":{"id":"cat","age":3},
		"slots":{"a":{"id":"axe","edge":1},"b":{"id":"bow","edge":2}},
		"list":[{"id":"x","n":1,"tag":"of x"},{"id":"y","n":1,"tag":"of y"},{"id":"z","n":1}]}`
	x, y, z := `{"id":"x","n":1,"tag":"of x"}`, `{"id":"y","n":1,"tag":"of y"}`, `{"id":"z","n":1}`
	for name, c := range map[string]struct {
		edit        func(*knownBag)
		field, want string
	}{
		"top level":       {func(b *knownBag) { b.Coins++ }, "gems", `76561198012345679`},
		"letter case":     {func(b *knownBag) { b.Coins++ }, "Coins", ``},
		"struct":          {func(b *knownBag) { b.Worn.N = 2 }, "worn", `{"id":"hat","n":2,"dye":4}`},
		"pointer":         {func(b *knownBag) { b.Pet.N = 2 }, "pet", `{"id":"cat","n":2,"age":3}`},
		"pointer cleared": {func(b *knownBag) { b.Pet = nil }, "pet", `null`},
		"map": {
			func(b *knownBag) { b.Slots = map[string]knownItem{"b": {"bow", 5}, "c": {"cap", 0}} },
			"slots", `{"b":{"id":"bow","n":5,"edge":2},"c":{"id":"cap","n":0}}`,
		},
		"removed":  {func(b *knownBag) { b.List = b.List[1:] }, "list", `[` + y + `,` + z + `]`},
		"inserted": {func(b *knownBag) { b.List = append([]knownItem{{"w", 1}}, b.List...) }, "list", `[{"id":"w","n":1},` + x + `,` + y + `,` + z + `]`},
		"swapped":  {func(b *knownBag) { b.List[0], b.List[2] = b.List[2], b.List[0] }, "list", `[` + z + `,` + y + `,` + x + `]`},
		"renamed":  {func(b *knownBag) { b.List[1] = knownItem{"v", 9} }, "list", `[` + x + `,{"id":"v","n":9,"tag":"of y"},` + z + `]`},
		"edited and moved": {
			func(b *knownBag) { b.List = []knownItem{{"y", 7}, {"x", 8}} },
			"list", `[{"id":"y","n":7,"tag":"of y"},{"id":"x","n":8,"tag":"of x"}]`,
		},
	} {
		codec := testkit.Must(schema.Compile[knownBag]())
		s := codec.Schema()
		before, unknown, err := s.FromJSON([]byte(stored))
		if err != nil {
			t.Fatal(err)
		}
		var bag knownBag
		codec.Unpack(before, &bag)
		c.edit(&bag)
		after := testkit.Must(codec.Pack(nil, &bag))
		var got map[string]json.RawMessage
		if err := json.Unmarshal(unknown.FollowRow(s, before, after).Merge(s.AppendJSON(nil, after, schema.Stored)), &got); err != nil {
			t.Fatal(err)
		}
		if string(got[c.field]) != c.want && (c.field == "gems" || !sameJSON(got[c.field], []byte(c.want))) {
			t.Errorf("%s: %s is %s, want %s", name, c.field, got[c.field], c.want)
		}
	}
}

func sameJSON(a, b []byte) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

func TestARowWithNoUnknownFieldKeepsNothing(t *testing.T) {
	s := testkit.Must(schema.Compile[knownBag]()).Schema()
	if _, unknown, err := s.FromJSON([]byte(`{"COINS":1,"list":[{"id":"x"}],"slots":{"a":{},"A":{}}}`)); unknown != nil || err != nil {
		t.Errorf("got %v, %v", unknown, err)
	}
}

func FuzzUnknown(f *testing.F) {
	f.Add([]byte(`{"a":1,"l":[{"x":1,"y":2}]}`), []byte(`{"l":[{"x":1}]}`), []byte(`{"l":[{"x":2},{"x":1}]}`))
	f.Fuzz(func(t *testing.T, stored, known, next []byte) {
		if !json.Valid(stored) || !json.Valid(known) || !json.Valid(next) {
			return
		}
		if merged := schema.FindUnknown(stored, known).Follow(known, next).Merge(next); !json.Valid(merged) {
			t.Fatalf("%s is not JSON", merged)
		}
	})
}
