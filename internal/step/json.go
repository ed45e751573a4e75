package step

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
)

// maxJSONDepth is far below the decoder's own limit, which a value must still
// be within once a save has nested it further.
const maxJSONDepth = 1000

// CheckJSON refuses a value from outside that a save could not hold. An empty
// one is absent, and passes.
func CheckJSON(what string, value []byte) error {
	switch {
	case len(value) > 0 && (!json.Valid(value) || !utf8.Valid(value)):
		return Errorf(CodeBadInput, "%s must be JSON in UTF-8", what)
	case nestsTooDeep(value):
		return Errorf(CodeBadInput, "%s may nest at most %d deep", what, maxJSONDepth)
	}
	return nil
}

func nestsTooDeep(value []byte) bool {
	if bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) <= maxJSONDepth {
		return false
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	for depth := 0; depth <= maxJSONDepth; {
		switch token, _ := decoder.Token(); token {
		case json.Delim('['), json.Delim('{'):
			depth++
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
		if depth == 0 {
			return false
		}
	}
	return true
}

// MaxParamsBytes bounds a world's creation parameters.
const MaxParamsBytes = 64 << 10

// CheckParams is [CheckJSON] for a world's parameters.
func CheckParams(params []byte) error {
	if len(params) > MaxParamsBytes {
		return Errorf(CodeBadInput, "a world's parameters are at most %d bytes", MaxParamsBytes)
	}
	return CheckJSON("a world's parameters", params)
}

// Canonical is the same text for JSON values that differ only in white space,
// escapes or the order of members. It is empty for none, null and {}.
func Canonical(value []byte) string {
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	if decoder.Decode(&decoded) != nil || decoded == nil {
		return ""
	}
	if text, _ := json.Marshal(decoded); string(text) != "{}" { // what was decoded encodes
		return string(text)
	}
	return ""
}

// Fingerprint tells apart the requests that one key might be used for. It is never 0.
func Fingerprint(user string, input []byte) uint64 {
	return max(xxhash.Sum64String(user+"\x00"+Canonical(input)), 1)
}
