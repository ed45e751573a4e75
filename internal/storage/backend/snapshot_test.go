package backend

import (
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/store"
)

func snap(t testing.TB, s store.Store) store.Store {
	t.Helper()
	view, err := s.Snapshot(t.Context())
	testkit.OK(t, err)
	t.Cleanup(func() { _ = view.Close() })
	return view
}

func snapFromOutside(t testing.TB, c Config) store.Store {
	t.Helper()
	view, err := OpenSnapshot(t.Context(), c, slog.New(slog.DiscardHandler))
	testkit.OK(t, err)
	t.Cleanup(func() { _ = view.Close() })
	return view
}

func commit(t testing.TB, s store.Store, writes ...store.Write) {
	t.Helper()
	testkit.OK(t, s.Commit(t.Context(), &store.Batch{Writes: writes}))
}

func TestAnotherProcessGetsASnapshot(t *testing.T) {
	for name, config := range map[string]func(*testing.T) Config{
		"bbolt": func(t *testing.T) Config { return Config{Dir: filepath.Join(t.TempDir(), strings.Repeat("long", 50))} },
		"redis": func(t *testing.T) Config { return Config{Redis: redistest.Start(t).URL()} },
	} {
		t.Run(name, func(t *testing.T) {
			c := config(t)
			_, err := OpenSnapshot(t.Context(), c, slog.Default())
			equal(t, errors.Is(err, ErrNoStore), true)
			equal(t, exists(c.Dir), false)

			s := open(t, c)
			commit(t, s, put("s", "k", "old")...)
			view := snapFromOutside(t, c)
			commit(t, s, put("s", "k", "new")...)
			for range store.MaxSnapshots - 1 {
				snap(t, s)
			}
			if c.Dir != "" {
				snap(t, s) // A copy that was handed over no longer counts.
			}
			_, err = OpenSnapshot(t.Context(), c, slog.Default())
			testkit.ErrorSays(t, err, "try again when one has ended")
			testkit.OK(t, s.Close())
			equal(t, get(t, view, "s", "k"), "old")
			testkit.OK(t, view.Close())
			equal(t, get(t, snapFromOutside(t, c), "s", "k"), "new")
		})
	}
}
