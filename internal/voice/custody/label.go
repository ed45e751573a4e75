package custody

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gameserver/gameserver/internal/voice/tapes"
)

const labelFile = "folder.json"

// A label is what a folder knows of itself. Its JSON is on the disk from the first claim on.
type label struct {
	ID string `json:"id"`
	// MaxAge is the one that its claims allow for.
	MaxAge time.Duration `json:"max_age"`
}

// readLabel makes one up if the folder has none.
func readLabel(dir string, maxAge time.Duration) (l label, found bool, _ error) {
	path := filepath.Join(dir, labelFile)
	data, err := os.ReadFile(path) //nolint:gosec // the config names the folder
	if errors.Is(err, fs.ErrNotExist) {
		return label{strings.ToLower(rand.Text()), maxAge}, false, nil
	} else if err != nil {
		return l, false, err
	}
	if json.Unmarshal(data, &l) != nil || l.ID == "" || strings.Contains(l.ID, "/") || l.MaxAge <= 0 {
		return l, false, fmt.Errorf("%s is damaged, so it is not known which of the recordings were erased: put it back, or delete the whole folder", path)
	}
	return l, true, nil
}

func (l label) write(dir string) error {
	data, _ := json.Marshal(l) // it always encodes
	path := filepath.Join(dir, labelFile)
	if err := tapes.WriteSynced(path+".new", data); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
