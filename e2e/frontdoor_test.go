package e2e

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/bank"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
)

type walker struct{ X, Y, Z float64 }

// walkAway starts the player walking, and waits until they have moved.
func walkAway(t *testing.T, world *client.World) {
	t.Helper()
	bodies := client.NewTable[walker](world, "motion.bodies")
	from, _ := bodies.Get(world.Status().User)
	testkit.OK(t, world.SetInput(client.Input{Held: []string{"moveForward"}}))
	testkit.Eventually(t, "the player walks", func() bool {
		at, _ := bodies.Get(world.Status().User)
		return math.Hypot(at.X-from.X, at.Z-from.Z) > 0.5
	})
}

func runWithConfig(t *testing.T, config string, args ...string) servertest.Result {
	t.Helper()
	file := filepath.Join(testkit.FolderOf(t, map[string]string{"game.yaml": config}), "game.yaml")
	return servertest.Run(t, programs.Game(t), append(args, "--config", file)...)
}

func TestVersionCommand(t *testing.T) {
	t.Parallel()
	if result := servertest.Run(t, programs.Game(t), "version"); result.Code != 0 || !regexp.MustCompile(`^gameserver \S+ go1\.`).MatchString(result.Stdout) {
		t.Errorf("got %+v", result)
	}
}

func TestCheckPrintsDefaultsAndMasksSecrets(t *testing.T) {
	t.Parallel()
	result := runWithConfig(t, "auth: {jwt_secret: "+servertest.JWTSecret+"}\nadmin: {tokens: [{name: 👩\u200d🎨, token: t}]}\n"+plainTown, "check")
	var effective struct {
		Listen string
		Kinds  map[string]map[string]any
	}
	testkit.OK(t, json.Unmarshal([]byte(result.Stdout), &effective))
	if result.Code != 0 || effective.Listen != "127.0.0.1:7400" || effective.Kinds["town"]["tick_rate"] != 20.0 || strings.Contains(result.Stdout, servertest.JWTSecret) {
		t.Errorf("got %+v", result)
	}
}

func TestConfigMistakesAreLocated(t *testing.T) {
	t.Parallel()
	const start = "listen: 127.0.0.1:0\nkinds:\n  town:\n"
	site := t.TempDir()
	for name, c := range map[string]struct{ config, line, says string }{
		"key":                {"    tick_rat: 5", "4", `did you mean "tick_rate"`},
		"plugin":             {"    plugins:\n      - name: bank\n      - name: moton", "6", `did you mean "motion"`},
		"plugin's key":       {"    plugins:\n      - name: bank\n        config:\n          bussy: true", "7", `did you mean "busy"`},
		"child's key":        {"    plugins:\n      - name: bank\n        process: true\n        config:\n          bussy: true", "8", `did you mean "busy"`},
		"plugin's type":      {"    plugins:\n      - name: bank\n        config:\n          log_ticks: true\n          busy: 7", "8", "busy"},
		"plugin's rule":      {"    plugins:\n      - name: motion\n      - name: visibility\n        config:\n          radius: -1", "8", "radius"},
		"missing program":    {"    plugins:\n      - {name: bank, command: [./nowhere]}", "5", "nowhere"},
		"exposed secrets":    {"    tick_rate: 5\nweb: .", "5", "anyone could then download"},
		"exposed recordings": {"    tick_rate: 5\nweb: " + site + "\nrecord: {dir: " + site + "/replays}", "5", "anyone could then download"},
		"missing web":        {"    tick_rate: 5\nweb: nowhere", "5", "nowhere"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, command := range []string{"check", "serve"} {
				result := runWithConfig(t, start+c.config, command)
				if result.Code != 1 || result.Stdout != "" {
					t.Errorf("%s gave %+v", command, result)
				}
				testkit.Mentions(t, result.Stderr, "game.yaml:"+c.line+":", c.says)
			}
		})
	}
}

func TestABadAddressFlagIsBlamed(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--listen", "--admin-listen"} {
		testkit.Mentions(t, servertest.Run(t, programs.Game(t), "serve", flag, "nope").Stderr, flag+`: "nope" must be host:port`)
	}
}

func TestABackupOfAFolderWithNoStoreFails(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	result := servertest.Run(t, programs.Game(t), "saves", "export", "--data", dir)
	testkit.Mentions(t, result.Stderr, "there is no store in "+dir)
	if made, _ := os.ReadDir(dir); result.Code != 1 || len(made) > 0 {
		t.Errorf("it exited with %d, and made %v", result.Code, made)
	}
}

// This uses check, which binds nothing even if the guard is broken.
func TestGeneratedSecretsStayOnLoopback(t *testing.T) {
	t.Parallel()
	for config, remedy := range map[string]string{"listen: ':7400'\n": "auth.jwt_secret", "admin: {listen: '0.0.0.0:7401'}\n": "admin.tokens"} {
		result := runWithConfig(t, config+plainTown, "check")
		if result.Code != 1 {
			t.Errorf("%s gave %+v", config, result)
		}
		testkit.Mentions(t, result.Stderr, "game.yaml:1:", "beyond loopback", remedy)
	}
}

func TestTokenCommandAdmitsAPlayer(t *testing.T) {
	t.Parallel()
	s := startGame(t, "auth: {jwt_secret: "+servertest.JWTSecret+"}\n"+plainTown)
	token := servertest.Run(t, programs.Game(t), "token", "--config", s.ConfigFile, "--user", "Zoë / 1").Stdout
	c := client.Client{URL: s.URL, Token: strings.TrimSpace(token)}
	if user := s.Enter(c.World("town", "a")).Status().User; user != "Zoë / 1" {
		t.Errorf("joined as %q", user)
	}

	c.Token = strings.TrimSpace(runWithConfig(t, "auth: {jwt_secret: another-game's-secret}\n"+plainTown, "token", "--user", "ann").Stdout)
	testkit.Mentions(t, fmt.Sprint(c.World("town", "a").Join(servertest.Context(t), nil)), "unauthorized")
	_, err := c.LoginGuest(servertest.Context(t))
	testkit.Mentions(t, fmt.Sprint(err), "no guest login")
	testkit.Mentions(t, runWithConfig(t, plainTown, "token", "--user", "ann").Stderr, "auth.jwt_secret")
}

func TestGuestOutlivesARestartOnAGeneratedSecret(t *testing.T) {
	t.Parallel()
	s := startGame(t, "auth: {guests: true}\n"+plainTown)
	c := client.Client{URL: s.URL}
	_, err := c.LoginGuest(servertest.Context(t))
	testkit.OK(t, err)
	depositOnce(t, s.Enter(c.World("town", "a")), "first", 4)
	s.Restart()
	if got := coins(s.Enter(c.World("town", "a"))); got != 4 {
		t.Errorf("the guest has %d coins", got)
	}
}

func TestOnlyListedOriginsGetIn(t *testing.T) {
	t.Parallel()
	s := startGame(t, "origins: ['https://*.example.com']\n"+plainTown)
	join := map[string]string{"t": "join", "token": s.Token("ann")}
	upgrade := []string{"Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA=="}
	for origin, allowed := range map[string]bool{s.URL: true, "https://play.example.com": true, "https://example.org": false, "null": false} {
		guest := s.Request("POST", "/v1/auth/guest", nil, "Origin", origin)
		connection := s.Request("POST", "/v1/worlds/town/a/connections", join, "Origin", origin)
		request, err := http.NewRequestWithContext(servertest.Context(t), http.MethodGet, s.URL+"/v1/worlds/town/a/ws", nil)
		testkit.OK(t, err)
		request.Header.Set("Origin", origin)
		for i := 0; i < len(upgrade); i += 2 {
			request.Header.Set(upgrade[i], upgrade[i+1])
		}
		socket, err := http.DefaultClient.Do(request)
		testkit.OK(t, err)
		socket.Body.Close()

		got := fmt.Sprint(guest.Status, connection.Status, socket.StatusCode, guest.Header.Get("Access-Control-Allow-Origin") == origin)
		if want := map[bool]string{true: "200 200 101 true", false: "403 403 403 false"}[allowed]; got != want {
			t.Errorf("%s: got %s, want %s", origin, got, want)
		}
	}
}

func TestBothListenersSpeakTLS(t *testing.T) {
	t.Parallel()
	// The standard library's test server lends its certificate, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	testkit.OK(t, err)
	dir := testkit.FolderOf(t, map[string]string{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})),
		"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	const keys = "tls: {cert: cert.pem, key: key.pem}"
	s := servertest.Start(t, servertest.Options{Program: programs.Game(t), Dir: dir, Config: keys + "\nadmin: {listen: '127.0.0.1:0', " + keys + "}\n" + plainTown})
	for name, dial := range map[string]client.Dialer{"ws": client.WebSocket(s.URL, lender.Client()), "http": client.HTTP(s.URL, lender.Client())} {
		c := client.Client{Dial: dial, Token: s.Token(name)}
		depositOnce(t, s.Enter(c.World("town", "a")), name, 1)
	}
	response, err := lender.Client().Get(s.AdminURL + "/v1/worlds")
	testkit.OK(t, err)
	response.Body.Close()
	if response.TLS == nil || response.StatusCode != http.StatusUnauthorized || !strings.HasPrefix(s.URL, "https://") {
		t.Errorf("players are at %s, and %s gave %s", s.URL, s.AdminURL, response.Status)
	}
}

func TestJSONLogIsJSONThroughout(t *testing.T) {
	t.Parallel()
	s := startGame(t, "log: {format: json}\nkinds: {town: {plugins: [{name: bank, process: true, config: {busy: true, log_ticks: true}}]}}")
	s.Join("town", "a", "ann")
	s.AwaitLog(`"msg":"ticked"`)
	s.Term()
	for line := range strings.Lines(s.Log()) {
		var record struct{ Time, Level, Msg, Plugin string }
		if err := json.Unmarshal([]byte(line), &record); err != nil || record.Time == "" || record.Level == "" || record.Msg == "ticked" && record.Plugin != "bank" {
			t.Errorf("the log has %s", line)
		}
	}
}

func TestWebFolderIsServed(t *testing.T) {
	t.Parallel()
	dir := testkit.FolderOf(t, map[string]string{"site/index.html": "home", "site/js/game.js": "play()", "site/.env": "hidden", "site/help/index.html": "help"})
	s := servertest.Start(t, servertest.Options{Program: programs.Game(t), Dir: dir, Config: "web: site\n" + plainTown})
	for path, want := range map[string]string{"/": "home", "/js/game.js": "play()", "/help": "help", "/v1/client/index.js": "export", "/healthz": "alive"} {
		testkit.Mentions(t, s.Request("GET", path, nil).Body, want)
		if status := s.Request("HEAD", path, nil).Status; status != http.StatusOK {
			t.Errorf("HEAD %s gives %d", path, status)
		}
	}
	for _, path := range []string{"/.env", "/js/", "/js", "/missing", "/../gameserver.yaml", "/%2e%2e/gameserver.yaml"} {
		if response := s.Request("GET", path, nil); response.Status != http.StatusNotFound {
			t.Errorf("%s gives %d %s", path, response.Status, response.Body)
		}
	}
}

func TestGoClientPlaysOnAcrossRestarts(t *testing.T) {
	t.Parallel()
	s := startGame(t, "kinds: {town: {plugins: [{name: motion}, {name: bank}]}}")
	var worlds []*client.World
	for user, c := range map[string]client.Client{
		"binary": {URL: s.URL}, "json": {URL: s.URL, Encoding: transports.JSON}, "http": {URL: s.URL, Dial: client.HTTP(s.URL, nil)},
	} {
		c.Token = s.Token(user)
		world, err := c.Match(servertest.Context(t), "town")
		testkit.OK(t, err)
		worlds = append(worlds, s.Enter(world))
	}
	for round, stop := range []func(){func() {}, s.Term, s.Kill} {
		epoch := worlds[0].Status().Epoch
		stop()
		if !s.Running() {
			s.Restart()
		}
		for _, world := range worlds {
			if depositOnce(t, world, fmt.Sprint("round ", round), 1); coins(world) != round+1 {
				t.Errorf("%s has %d coins in round %d", world.Status().User, coins(world), round)
			}
			walkAway(t, world)
		}
		if changed := worlds[0].Status().Epoch != epoch; changed != (round > 0) {
			t.Errorf("in round %d, the epoch changed: %t", round, changed)
		}
	}
	if line := servertest.Call[bank.Line](t, worlds[0], "bank.note", bank.Order{Entry: "round 1"}); line.Count != len(worlds)+1 {
		t.Errorf("the players did not share a world: %+v", line)
	}
}
