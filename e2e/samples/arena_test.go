package samples

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// startArena runs the sample with harmless bots and a long round, so that a slow machine changes nothing.
func startArena(t *testing.T) *servertest.Server {
	t.Helper()
	const sample, rules = "../../examples/arena/", "warm_up: 3s, round_time: 3m, score_to_win: 30, bot_damage: 20"
	config, err := os.ReadFile(sample + "gameserver.yaml")
	testkit.OK(t, err)
	if !strings.Contains(string(config), rules) {
		t.Fatalf("the sample's config lacks %q", rules)
	}
	dir := t.TempDir()
	testkit.OK(t, os.CopyFS(dir+"/web", os.DirFS(sample+"web")))
	level, err := os.ReadFile(sample + "yard.tmx")
	testkit.OK(t, err)
	testkit.OK(t, os.WriteFile(dir+"/yard.tmx", level, 0o600))
	return servertest.Start(t, servertest.Options{
		Program: programs.Build(t, "examples/arena"), Dir: dir,
		Config: strings.Replace(string(config), rules, "warm_up: 100ms, round_time: 1h, score_to_win: 9999, bot_damage: 0", 1),
	})
}

func TestArenaByKeyboardMouseAndTouch(t *testing.T) {
	const markup = "<i>Ann</i>"
	browser := browsertest.Start(t)
	server := startArena(t)
	tab := browser.Open(t, server.URL)
	tab.Allow("Failed to load resource") // There is no leaderboard yet.
	tab.WaitText("#members", "Rookie (leader)")
	tab.Type("#name", markup)
	tab.Click("#play")
	tab.WaitText("#clock", "59:")

	type row struct {
		Name       string
		Z, Heading float64
		Shots      int
	}
	var arenas struct{ Worlds []struct{ Name string } }
	server.Admin("GET", "/v1/worlds?kind=arena", nil, &arenas)
	world := arenas.Worlds[0].Name
	me := func() (fighter, body row) {
		var state struct{ Tables map[string]map[string]row }
		server.Admin("GET", "/v1/worlds/arena/"+world+"/state", nil, &state)
		for key, f := range state.Tables["arena.fighters"] {
			if f.Name == markup {
				return f, state.Tables["motion.bodies"][key]
			}
		}
		return fighter, body
	}

	t.Log("with prediction and added lag, keys walk to the base's south wall and fire")
	tab.Click("#lag")
	tab.KeyDown("KeyS")
	tab.KeyDown("Space")
	testkit.Eventually(t, "ann has walked and fired", func() bool { f, b := me(); return b.Z > 10.5 && f.Shots > 0 })
	tab.KeyUp("KeyS")
	tab.KeyUp("Space")

	t.Log("a click at the window's top edge aims north")
	tab.ClickAt(browsertest.Point{X: 200, Y: 10}, 1)
	testkit.Eventually(t, "ann has turned", func() bool { _, b := me(); return math.Cos(b.Heading) < -0.7 })

	t.Log("with neither, one thumb walks north while the other fires west")
	tab.Click("#lag")
	tab.Click("#predict")
	tab.Phone(390, 720)
	tab.ExpectApart("#score, footer > *")
	tab.Touch(browsertest.Point{X: 80, Y: 500}, browsertest.Point{X: 320, Y: 500})
	tab.Touch(browsertest.Point{X: 80, Y: 420}, browsertest.Point{X: 240, Y: 500}) // The same two fingers move.
	testkit.Eventually(t, "ann has walked and turned", func() bool { _, b := me(); return b.Z < 7.5 && math.Sin(b.Heading) < -0.99 })
	before, _ := me()
	testkit.Eventually(t, "ann fires on", func() bool { f, _ := me(); return f.Shots > before.Shots })
	tab.Screenshot("arena-phone")
	tab.Lift()

	tab.Tap("#leave")
	tab.WaitText("#best", markup+": ")
	tab.Screenshot("arena-lobby")
}
