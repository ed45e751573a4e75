package cli

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
)

func TestUsualMistakesAreToldTheirRemedy(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("game.yaml", []byte("{listen: '127.0.0.1:0', log: {level: error}, kinds: {arena: {}}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	for line, want := range map[string]string{
		"check":                   "as in --config gameserver.yaml",
		"serve game.yaml":         "write --config FILE",
		"check --config game.yml": `did you mean "game.yaml"`,
		"serve --config game.yaml --listen " + taken.Addr().String():       "or set listen to another",
		"serve --config game.yaml --admin-listen " + taken.Addr().String(): "or set admin.listen to another",
	} {
		root := rootCommand(nil, Program{})
		root.SetArgs(strings.Fields(line))
		root.SetOut(io.Discard)
		if err := root.ExecuteContext(t.Context()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %s", line, err, want)
		}
	}
}
