package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

func TestIdleSocketsLeaveFilesForPlayersOperatorsAndChildren(t *testing.T) {
	t.Parallel()
	limited := filepath.Join(t.TempDir(), "limited")
	script := fmt.Sprintf("#!%s\nulimit -n 128 && exec \"$PROGRAM\" \"$@\"\n", testkit.Need(t, "a POSIX shell", "sh"))
	testkit.OK(t, os.WriteFile(limited, []byte(script), 0o700))
	s := servertest.Start(t, servertest.Options{
		Program: limited, Env: []string{"PROGRAM=" + programs.Game(t)},
		Config: "limits: {join_timeout: 1h}\nkinds: {arena: {plugins: [{name: relay, process: true}]}}",
	})
	s.AwaitLog("the limit on open files allows fewer connections")
	for _, url := range []string{s.URL, s.AdminURL} {
		for range 160 {
			socket, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
			testkit.OK(t, err)
			t.Cleanup(func() { socket.Close() })
		}
	}
	s.Join("arena", "main", "ann")
	s.Admin("POST", "/v1/plugins/relay/reload", nil, nil)
	s.Admin("PUT", "/v1/worlds/arena/main/recording", nil, nil)
	if strings.Contains(s.Log(), "too many open files") {
		t.Error(s.Log())
	}
}
