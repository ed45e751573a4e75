package host

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"

	"github.com/gameserver/gameserver/internal/step"
)

// maxJSONDepth is far below the decoder's own limit, which a value must still
// be within once a save has nested it further.
const maxJSONDepth = 1000

// checkJSON refuses a value from outside that a save could not hold. An empty
// one is absent, and passes.
func checkJSON(what string, value []byte) error {
	switch {
	case len(value) > 0 && (!json.Valid(value) || !utf8.Valid(value)):
		return step.Errorf(step.CodeBadInput, "%s must be JSON in UTF-8", what)
	case nestsTooDeep(value):
		return step.Errorf(step.CodeBadInput, "%s may nest at most %d deep", what, maxJSONDepth)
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

// check may be called from any goroutine.
func (c *Command) check() error {
	if len(c.Key) > maxKeyBytes || !utf8.ValidString(c.Key) {
		return step.Errorf(step.CodeBadInput, "an idempotency key is at most %d bytes of UTF-8", maxKeyBytes)
	}
	return checkJSON("a command's input", c.Input)
}

func checkParams(params []byte) error {
	if len(params) > MaxParamsBytes {
		return step.Errorf(step.CodeBadInput, "a world's parameters are at most %d bytes", MaxParamsBytes)
	}
	return checkJSON("a world's parameters", params)
}
