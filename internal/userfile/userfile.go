// Package userfile reads the files that users name, never past a limit.
package userfile

import (
	"fmt"
	"io"
	"os"
)

// pluginLimit is the size of the largest file that a plugin can read.
const pluginLimit = 256 << 20

// ReadForPlugin is how every runner gives a plugin a file. It refuses a pipe or a
// device, which could keep a tick waiting for ever.
func ReadForPlugin(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return Read(path, pluginLimit)
}

// Read reads a file or a pipe of at most limit bytes, a whole number of MiB.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge(path, limit)
	}
	return ReadAll(path, file, limit)
}

// ReadAll is [Read] for a stream, which name describes in an error.
func ReadAll(name string, r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge(name, limit)
	}
	return data, err
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20)
}
