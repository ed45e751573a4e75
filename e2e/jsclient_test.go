package e2e

import (
	"bufio"
	"bytes"
	"os/exec"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

const jsClientConfig = `
kinds:
  arena:
    reconnect_grace: 10m
    plugins:
      - {name: motion}
      - {name: objectsim, config: {durable: true}}
      - {name: relay}
`

func TestJSClientInNode(t *testing.T) {
	node := testkit.Need(t, "Node.js 20 or later", "node")
	for name, options := range map[string]string{
		"binary": `{"transport": "websocket", "encoding": "binary"}`,
		"json":   `{"transport": "websocket", "encoding": "json"}`,
		"http":   `{"transport": "http"}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := startGame(t, jsClientConfig)
			script := exec.CommandContext(servertest.Context(t), node, "--experimental-websocket", "../transports/js/test/live.js", server.URL, options)
			var complaints bytes.Buffer
			script.Stderr = &complaints
			requests, err := script.StdoutPipe()
			testkit.OK(t, err)
			testkit.OK(t, script.Start())

			last := ""
			for lines := bufio.NewScanner(requests); lines.Scan(); {
				switch last = lines.Text(); last {
				case "kill":
					server.Kill()
				case "stop":
					server.Term()
				case "start":
					server.Restart()
				}
			}
			if err := script.Wait(); err != nil || last != "done" {
				t.Fatalf("the script ended after %q: %v\n%s", last, err, &complaints)
			}
		})
	}
}
