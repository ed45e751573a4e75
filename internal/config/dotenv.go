package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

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
	err    error
}

func (e *dotEnv) lookup(name string) (string, bool) {
	if value, ok := os.LookupEnv(name); ok {
		return value, true
	}
	if e.values == nil && e.err == nil {
		e.values, e.err = readDotEnv(e.path)
	}
	value, ok := e.values[name]
	return value, ok
}

func readDotEnv(path string) (map[string]string, error) {
	data, err := userfile.Read(path, maxDotEnvBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]string{}, nil
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, err
	}
	values, err := godotenv.UnmarshalBytes(data)
	if err != nil { // It would quote the secrets.
		return nil, fmt.Errorf("%s has a line that is not NAME=value, or a quote that is not closed", path)
	}
	return values, nil
}
