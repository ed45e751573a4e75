package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gameserver/gameserver/internal/userfile"
)

const maxDotEnvBytes = 1 << 20

// dotEnv is a .env file, which supplies the variables that the environment lacks.
// It is read only if one is lacking.
type dotEnv struct {
	path   string
	values map[string]string
	// cut has the variables whose values lost a part to a $.
	cut map[string]bool
	err error
}

func (e *dotEnv) lookup(name string) (string, bool) {
	if value, ok := os.LookupEnv(name); ok {
		return value, true
	}
	if e.values == nil && e.err == nil {
		e.err = e.read()
	}
	if e.cut[name] {
		e.err = fmt.Errorf("%s: a $ in the value of %s names no variable of an earlier line; to keep the $, put the value in single quotes", e.path, name)
	}
	value, ok := e.values[name]
	return value, ok
}

var (
	lineEnd         = regexp.MustCompile(`\r\n?`)
	dotEnvReference = regexp.MustCompile(`\$\(?\{?([A-Z0-9_]+)`)
)

func (e *dotEnv) read() error {
	data, err := userfile.Read(e.path, maxDotEnvBytes)
	if errors.Is(err, fs.ErrNotExist) {
		e.values = map[string]string{}
		return nil
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return err
	} else if !utf8.Valid(data) {
		return fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", e.path)
	}
	text := lineEnd.ReplaceAllString(string(data), "\n")
	// The library expands an unknown $NAME to nothing. A value that does so comes out
	// differently once every such name is given a value first.
	var preset strings.Builder
	for _, reference := range dotEnvReference.FindAllStringSubmatch(text, -1) {
		preset.WriteString(reference[1] + "=x\n")
	}
	values, err := godotenv.Unmarshal(text)
	withPreset, presetErr := godotenv.Unmarshal(preset.String() + text)
	if err != nil || presetErr != nil { // They would quote the secrets.
		return fmt.Errorf("%s has a line that is not NAME=value, or a quote that is not closed", e.path)
	}
	e.values, e.cut = values, map[string]bool{}
	for name, value := range values {
		e.cut[name] = withPreset[name] != value
	}
	return nil
}
