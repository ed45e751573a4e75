package js_test

import (
	"os"
	"testing"
	"time"

	"github.com/gameserver/gameserver/transports/internal/townserver"
)

func TestPredictionInNode(t *testing.T) {
	readAll(t, os.DirFS("."), "test/walker.js")
	readAll(t, os.DirFS("."), "test/until.js")
	run(t, ".", "node", "--experimental-websocket", "test/walker.js", townserver.Start(t, time.Hour).URL())
}
