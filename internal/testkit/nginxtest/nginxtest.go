// Package nginxtest runs a real nginx on loopback for the length of a test.
package nginxtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// One process, so that killing it leaves nothing, with all its files in one folder.
const head = `
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {}
http {
access_log off;
client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
`

// Start runs nginx in dir, with sites inside its http block. They must listen on
// loopback alone. Without nginx it skips the test.
func Start(t testing.TB, dir, sites string) {
	t.Helper()
	program := testkit.Need(t, "nginx", "nginx", "/usr/sbin/nginx")
	config := filepath.Join(dir, "nginx.conf")
	if err := os.WriteFile(config, []byte(head+sites+"}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.Command(program, "-p", dir, "-c", config, "-e", "error.log")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // its log says why
		close(exited)
	}()
	t.Cleanup(func() {
		_ = command.Process.Kill() // it may have exited
		<-exited
		if log, _ := os.ReadFile(filepath.Join(dir, "error.log")); t.Failed() {
			t.Logf("the log of nginx ends:\n%s", log[max(0, len(log)-2000):])
		}
	})
	// It writes its id once it has bound every address.
	testkit.Eventually(t, "nginx listens", func() bool {
		select {
		case <-exited:
			t.Fatal("nginx exited")
		default:
		}
		_, err := os.Stat(filepath.Join(dir, "nginx.pid"))
		return err == nil
	})
}

// Bare gives the server's address behind an nginx that sets only the
// two upgrade headers, and so hides the name that the browser used.
func Bare(t testing.TB, s *servertest.Server, path string) string {
	address := servertest.FreeAddress(t)
	Start(t, t.TempDir(), fmt.Sprintf(`server {
		listen %s;
		location %s {
			proxy_pass %s/;
			proxy_http_version 1.1;
			proxy_set_header Upgrade $http_upgrade;
			proxy_set_header Connection "upgrade";
		}
	}`, address, path, s.URL))
	return "http://" + address + path
}
