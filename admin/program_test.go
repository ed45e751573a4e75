//go:build unix

package admin_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/testkit"
)

// asGame marks a plugin's child, whose program has another name.
const asGame = "ADMIN_TEST_AS_GAME"

// TestMain lets this binary stand in for a game's program, which spares building one.
func TestMain(m *testing.M) {
	if os.Getenv(asGame) != "" || filepath.Base(os.Args[0]) == "gameserver" {
		gameserver.Main(framework.Plugin{Name: "trap", Version: "1.2.0", Setup: trap}, framework.Plugin{Name: "bazaar", Setup: bazaar})
	}
	m.Run()
}

// gameProgram is a file named gameserver, alone in its folder.
func gameProgram(t *testing.T) string {
	t.Helper()
	self, err := os.Executable()
	testkit.OK(t, err)
	program := filepath.Join(t.TempDir(), "gameserver")
	testkit.OK(t, os.Symlink(self, program))
	return program
}
