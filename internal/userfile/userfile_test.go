package userfile

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestStreamIsReadToItsLimitAndNoFurther(t *testing.T) {
	const limit = 1 << 20
	if data, err := ReadAll("input", bytes.NewReader(make([]byte, limit)), limit); err != nil || len(data) != limit {
		t.Errorf("got %d bytes, %v", len(data), err)
	}
	long := bytes.NewReader(make([]byte, 2*limit))
	if _, err := ReadAll("input", long, limit); err == nil || err.Error() != "input is larger than the limit of 1 MiB" || long.Len() != limit-1 {
		t.Errorf("got %v, with %d bytes unread", err, long.Len())
	}
}

func TestPluginIsRefusedWhatCouldExhaustItsServer(t *testing.T) {
	huge := filepath.Join(t.TempDir(), "huge")
	if err := os.WriteFile(huge, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(huge, pluginLimit+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{huge: "limit of 256 MiB", os.DevNull: "not a regular file", t.TempDir(): "not a regular file"} {
		if _, err := ReadForPlugin(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", path, err, want)
		}
	}
}
