package e2e

import (
	"bufio"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/cli/load"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

const loadConfig = `kinds: {town: {max_players: 3, plugins: [{name: motion}, {name: objectsim, config: {max_per_player: 1}}]}}`

// loadUntil runs gameserver load until its progress matches each pattern in
// turn, calling reached after each, then interrupts it and returns its output.
func loadUntil(t *testing.T, args []string, reached func(), patterns ...string) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no signals")
	}
	var stdout strings.Builder
	program := programs.Game(t)
	command := exec.CommandContext(servertest.Context(t), program, append([]string{"load", "--ramp=0", "--duration=0", "--timeout=1m"}, args...)...)
	command.Stdout = &stdout
	stderr, err := command.StderrPipe()
	testkit.OK(t, err)
	testkit.OK(t, command.Start())
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		t.Log(lines.Text())
		if len(patterns) > 0 && regexp.MustCompile(patterns[0]).MatchString(lines.Text()) {
			reached()
			if patterns = patterns[1:]; len(patterns) == 0 {
				testkit.OK(t, command.Process.Signal(os.Interrupt))
			}
		}
	}
	testkit.OK(t, command.Wait())
	return stdout.String()
}

func parseLoadReport(t *testing.T, text string) (report load.Report) {
	t.Helper()
	testkit.OK(t, json.Unmarshal([]byte(text), &report))
	return report
}

func loadErrors(report load.Report) map[string]int64 {
	counts := map[string]int64{}
	for _, failure := range report.Errors {
		counts[failure.Stage+" "+failure.Code] = failure.Count
	}
	return counts
}

func TestLoadMeasuresOnEveryTransport(t *testing.T) {
	for _, way := range []string{"--encoding=binary", "--encoding=json", "--transport=http"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			s := startGame(t, loadConfig)
			// Five bots need two worlds, and each may register one object.
			args := []string{"--url", s.URL, "--kind=town", "--bots=5", "--command=objectsim.register={}", "--command-rate=5", "--json", way}
			r := parseLoadReport(t, loadUntil(t, args, func() {}, `bots 5/5 .* acks [1-9].* commands 5  errors [1-9]`))

			calls := r.Commands["objectsim.register"]
			if !r.Interrupted || r.Join.Count != 5 || calls.Count != 5 || r.Input.Count == 0 || r.Input.Count > r.Inputs {
				t.Errorf("the counts are wrong: %+v", r)
			}
			for _, l := range []load.Latency{r.Join, r.Input, calls} {
				if l.P50 <= 0 || l.P50 > l.P90 || l.P90 > l.P99 || l.P99 > l.Max {
					t.Errorf("the percentiles are out of order: %+v", l)
				}
			}
			if r.Sent.Frames < r.Input.Count+10 || r.Received.Frames < 15 || r.Received.Bytes <= r.Received.Frames {
				t.Errorf("sent %+v and received %+v", r.Sent, r.Received)
			}
			if counts := loadErrors(r); len(counts) != 1 || counts["objectsim.register player_full"] == 0 {
				t.Errorf("the errors are %+v", r.Errors)
			}
		})
	}
}

func TestLoadSignsTokensAndEndsByItself(t *testing.T) {
	t.Parallel()
	s := startGame(t, loadConfig+"\nauth: {guests: false, jwt_secret: "+servertest.JWTSecret+"}")
	s.SetConfig(loadConfig + "\nauth: {jwt_secret: " + servertest.JWTSecret + "}\nlisten: " + strings.TrimPrefix(s.URL, "http://"))
	result := servertest.Run(t, programs.Game(t), "load", "--config", s.ConfigFile,
		"--world=main", "--bots=4", "--ramp=100ms", "--duration=200ms", "--timeout=1m")
	if result.Code != 0 || !regexp.MustCompile(`(?s)^3 of 4 bots joined.*The run ended.*\njoin +world_full +1 `).MatchString(result.Stdout) {
		t.Errorf("%+v", result)
	}
}

func TestLoadCountsLostConnections(t *testing.T) {
	t.Parallel()
	s := startGame(t, loadConfig)
	args := []string{"--url", s.URL, "--kind=town", "--bots=2", "--json"}
	r := parseLoadReport(t, loadUntil(t, args, s.Kill, `bots 2/2`, `errors 2`))
	if counts := loadErrors(r); len(counts) != 1 || counts["connection network"] != 2 {
		t.Errorf("the errors are %+v", r.Errors)
	}
}

func TestLoadFailsIfNoBotJoins(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	for url, code := range map[string]string{startGame(t, loadConfig).URL: "not_found", other.URL: "network"} {
		result := servertest.Run(t, programs.Game(t), "load", "--url", url, "--kind=nowhere", "--bots=2", "--ramp=0", "--duration=1h", "--timeout=1m", "--json")
		if result.Code != 1 || !strings.Contains(result.Stderr, "no bot could join") || loadErrors(parseLoadReport(t, result.Stdout))["join "+code] != 2 {
			t.Errorf("want %s: %+v", code, result)
		}
	}
}
