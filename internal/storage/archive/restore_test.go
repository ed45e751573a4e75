package archive

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/store"
)

func TestABackupIsNeverMixedWithOtherData(t *testing.T) {
	backup := exported(t, imported(t, memstore.New(), smallGame), ExportOptions{})
	markedLast := strings.TrimSuffix(smallGame, "}") + `,"backup":true}`
	const newer = `{"format":2,"items":[{"profile":{"group":"g","user":"bob","rows":[]}}]}`
	for _, file := range []string{backup, markedLast} {
		for _, overwrite := range []bool{false, true} {
			a := imported(t, memstore.New(), newer)
			before := exported(t, a, ExportOptions{})
			wantError(t, importText(t, a, file, overwrite), ErrNotEmpty, "nothing was imported")
			testkit.Equal(t, exported(t, a, ExportOptions{}), before)
		}
	}
}

// failingStore takes only so many commits.
type failingStore struct {
	store.Store
	left atomic.Int64
}

func (s *failingStore) Commit(ctx context.Context, b *store.Batch) error {
	if s.left.Add(-1) < 0 {
		return errors.New("the disk is gone")
	}
	return s.Store.Commit(ctx, b)
}

func TestARestoreThatIsCutShortCanOnlyBeFinished(t *testing.T) {
	backup := exported(t, imported(t, memstore.New(), smallGame), ExportOptions{})
	for commits := int64(1); ; commits++ {
		s := &failingStore{Store: memstore.New()}
		s.left.Store(commits)
		if importText(t, New(s), backup, false) == nil {
			testkit.Equal(t, commits, 6) // the note, four items, and the note again
			return
		}
		a := New(s.Store)
		wantError(t, a.CheckRestored(t.Context()), errHalfRestored)
		_, err := a.Export(t.Context(), new(strings.Builder), ExportOptions{})
		wantError(t, err, errHalfRestored)
		wantError(t, importText(t, a, strings.Replace(backup, "ann", "bob", 1), true), ErrNotEmpty, "another backup")
		testkit.OK(t, importText(t, a, backup, false))
		testkit.Equal(t, exported(t, a, ExportOptions{}), backup)
	}
}
