package js_test

import (
	"os"
	"testing"
	"time"

	"github.com/gameserver/gameserver/transports/internal/townserver"
)

func TestSignInInNode(t *testing.T) {
	readAll(t, os.DirFS("."), "test/signin.js")
	readAll(t, os.DirFS("."), "test/until.js")
	lasting, fleeting := townserver.Start(t, time.Hour), townserver.Start(t, 2*time.Second)
	run(t, ".", "node", "--experimental-websocket", "test/signin.js", lasting.URL(), lasting.AdminURL(), townserver.AdminToken, fleeting.URL())
}
