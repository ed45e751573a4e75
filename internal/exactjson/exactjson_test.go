package exactjson_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/gameserver/gameserver/internal/exactjson"
)

func TestOnlyWhatAFloatWouldSpoilIsANumber(t *testing.T) {
	for text, want := range map[string]any{
		"7":                     7.0,
		"9007199254740991":      9007199254740991.0,
		"9007199254740993":      json.Number("9007199254740993"),
		"76561198012345679":     json.Number("76561198012345679"),
		"76561198012345696":     json.Number("76561198012345696"), // a float64 holds it, but encodes as ...700
		"76561198012345700":     json.Number("76561198012345700"), // and the other way round
		"-9223372036854775808":  json.Number("-9223372036854775808"),
		"18446744073709551615":  json.Number("18446744073709551615"),
		"1000000000000000000":   1e18,
		"123456789012345670000": 1.2345678901234567e20,
		"1234567890123456.5":    1234567890123456.5,
		"7.6561198012345679e16": 7.6561198012345679e16,
		`"76561198012345679"`:   "76561198012345679",
	} {
		var got any
		if err := exactjson.Unmarshal([]byte(text), &got); err != nil || got != want {
			t.Errorf("%s gave %#v, %v; want %#v", text, got, err, want)
		}
	}
}

func TestEveryPlaceThatHoldsAnAny(t *testing.T) {
	type inner struct{ V any }
	type outer struct {
		inner
		List    []any
		Array   [1]any
		Map     map[string]inner
		Pointer *inner
		Number  json.Number
		ID      int64
		Self    *outer
	}
	var got outer
	got.Self = &got
	err := exactjson.Unmarshal([]byte(`{"V":1,"List":[2,{"id":76561198012345679,"n":[3,null]}],"Array":[4],
		"Map":{"a":{"V":5}},"Pointer":{"V":6},"Number":7,"ID":76561198012345679}`), &got)
	got.Self = nil
	want := outer{
		inner{1.0}, []any{2.0, map[string]any{"id": json.Number("76561198012345679"), "n": []any{3.0, nil}}}, [1]any{4.0},
		map[string]inner{"a": {5.0}}, &inner{6.0}, "7", 76561198012345679, nil,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v\nwant %#v", got, err, want)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	for _, text := range []string{"76561198012345679 1", "[76561198012345679", `{"id":76561198012345679}`} {
		if err := exactjson.Unmarshal([]byte(text), new([]any)); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
