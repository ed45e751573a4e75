package samples

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gameserver/gameserver/builtin/dialogue"
	"github.com/gameserver/gameserver/builtin/dialogue/patter"
	"github.com/gameserver/gameserver/builtin/inventory"
	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/builtin/objectsim"
	"github.com/gameserver/gameserver/e2e/internal/newcomer"
	"github.com/gameserver/gameserver/examples/village/chat"
	"github.com/gameserver/gameserver/examples/village/quest"
	"github.com/gameserver/gameserver/examples/village/shop"
	"github.com/gameserver/gameserver/examples/village/weather"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/nginxtest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/internal/testkit/voicetest"
	"github.com/gameserver/gameserver/transports/client"
)

const villageSource = "../../examples/village"

// village is a copy of the sample, served as its README says but with short days.
type village struct {
	*servertest.Server
	t       *testing.T
	program string
}

func startVillage(t *testing.T) village {
	t.Helper()
	dir, program := t.TempDir(), programs.Build(t, "examples/village")
	for _, folder := range []string{"web", "quest"} {
		testkit.OK(t, os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join(villageSource, folder))))
	}
	testkit.OK(t, os.CopyFS(filepath.Join(dir, "bin"), os.DirFS(filepath.Dir(programs.Build(t, "examples/village/cmd/weather")))))
	config := newcomer.WithSecret(editedVillageFile(t, "gameserver.yaml", "day: 30s", "day: 500ms"), servertest.JWTSecret)
	return village{servertest.Start(t, servertest.Options{Program: program, Dir: dir, Config: config, Args: []string{"--watch"}}), t, program}
}

func editedVillageFile(t *testing.T, name, from, to string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(villageSource, name))
	testkit.OK(t, err)
	if !strings.Contains(string(text), from) {
		t.Fatalf("%s lacks %s", name, from)
	}
	return strings.Replace(string(text), from, to, 1)
}

func (v village) place(user string, x, z float64) {
	v.t.Helper()
	v.Admin("POST", "/v1/worlds/village/main/commands/motion.teleport", motion.Destination{Key: user, X: x, Z: z}, nil)
}

func (v village) pay(id, user string, coins int) {
	v.t.Helper()
	got := servertest.Run(v.t, v.program, "webhook", "send", "--config", v.ConfigFile, "shop", "--url", v.URL+"/v1/webhooks/shop",
		"--id", id, "--body", fmt.Sprintf(`{"user": %q, "items": {"coins": %d}, "reason": "order"}`, user, coins))
	if got.Code != 0 {
		v.t.Fatalf("webhook send gave %+v", got)
	}
}

// makeItSnow makes the README's edit, in an overlay, and rebuilds the child in place.
func (v village) makeItSnow() {
	v.t.Helper()
	source, err := filepath.Abs(filepath.Join(villageSource, "weather/weather.go"))
	testkit.OK(v.t, err)
	edited, overlay := filepath.Join(v.Dir, "weather.go"), filepath.Join(v.Dir, "overlay.json")
	testkit.OK(v.t, os.WriteFile(edited, []byte(editedVillageFile(v.t, "weather/weather.go", `{"sun", "sun", "sun", "rain"}`, `{"snow"}`)), 0o600))
	testkit.OK(v.t, os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, source, edited), 0o600))
	servertest.GoBuild(v.t, "-overlay", overlay, "-o", filepath.Join(v.Dir, "bin"), villageSource+"/cmd/weather")
}

type villager struct {
	*client.World
	t     *testing.T
	user  string
	heard chan chat.Message
}

func (v village) join(user string) villager {
	v.t.Helper()
	p := villager{v.Client(user).World("village", "main"), v.t, user, make(chan chat.Message, 16)}
	p.OnEvent(func(name string, data json.RawMessage) {
		var message chat.Message
		if name == string(chat.Said) && json.Unmarshal(data, &message) == nil {
			p.heard <- message
		}
	})
	v.Enter(p.World)
	return p
}

func (p villager) body(key string) (motion.Point, bool) {
	return client.NewTable[motion.Point](p.World, motion.Bodies).Get(key)
}

// anyHen gives the same hen for as long as it is the first in sight.
func (p villager) anyHen() (id int64, hen objectsim.Object, seen bool) {
	p.t.Helper()
	hens := client.NewTable[objectsim.Object](p.World, "objectsim.objects").All()
	if len(hens) == 0 {
		return 0, hen, false
	}
	key := slices.Min(slices.Collect(maps.Keys(hens)))
	id, err := strconv.ParseInt(key, 10, 64)
	testkit.OK(p.t, err)
	return id, hens[key], true
}

func (p villager) hensLeft() int {
	return client.NewTable[quest.Progress](p.World, "quest.progress").All()[p.user].HensLeft
}

func (p villager) hatOf(user string) string {
	return client.NewTable[shop.Hat](p.World, "shop.hats").All()[user].Name
}

// expectCoins waits for at least so many, and then wants no more.
func (p villager) expectCoins(want int64) {
	p.t.Helper()
	items := client.NewTable[inventory.Stack](p.World, inventory.Items)
	coins := func() int64 { return items.All()[inventory.Key(p.user, "coins")].Count }
	testkit.Eventually(p.t, fmt.Sprint(p.user, " has ", want, " coins"), func() bool { return coins() >= want })
	if got := coins(); got != want {
		p.t.Fatalf("%s has %d coins, want %d", p.user, got, want)
	}
}

func (p villager) say(text string) {
	p.t.Helper()
	servertest.Call[any](p.t, p.World, "chat.say", chat.Words{Text: text})
}

func (p villager) expectToHear(text string) {
	p.t.Helper()
	select {
	case got := <-p.heard:
		if got.Text != text {
			p.t.Fatalf("%s heard %+v, want %q", p.user, got, text)
		}
	case <-servertest.Context(p.t).Done():
		p.t.Fatalf("%s never heard %q", p.user, text)
	}
}

// talk plays Maud's scene to its end, agreeing to all, and wants this last line.
func (v village) talk(p villager, want string) {
	v.t.Helper()
	v.place(p.user, -3, 2)
	flow, last := servertest.Call[dialogue.Flow](v.t, p.World, "quest.talk", nil), ""
	for step := (patter.Step{}); step.Type != "end"; {
		switch step = servertest.Call[patter.Step](v.t, p.World, "dialogue.advance", flow); step.Type {
		case "choice":
			servertest.Call[any](v.t, p.World, "dialogue.choose", dialogue.Choice{Flow: flow.Flow, Option: "yes"})
		case "line":
			last = step.Text
		}
	}
	if !strings.Contains(last, want) {
		v.t.Fatalf("Maud ends with %q, want %q", last, want)
	}
}

func TestVillageStory(t *testing.T) {
	v := startVillage(t)
	ann, bob := v.join("ann"), v.join("bob")
	v.walkOutOfSight(ann, bob)
	v.chatAndMute(ann, bob)
	v.catchHensForMaud(ann)

	t.Log("a repeated order counts once, and buys a hat that others see")
	v.pay("order-1", "ann", 100)
	v.pay("order-1", "ann", 100)
	v.pay("order-2", "ann", 1)
	ann.expectCoins(126)
	servertest.Call[any](t, ann.World, "shop.buy", shop.Hat{Name: "crown"})
	testkit.Eventually(t, "bob sees the crown", func() bool { return bob.hatOf("ann") == "crown" })

	v.reloadTheWeather(ann)

	t.Log("an order for an absent player outlasts a kill, and so does her quest")
	ann.Leave()
	testkit.Eventually(t, "ann has left", func() bool { _, seen := bob.body("ann"); return !seen })
	v.pay("order-3", "ann", 4)
	v.Restart()
	ann = v.join("ann")
	v.talk(ann, "not paying twice")
	ann.expectCoins(30)
	if got := ann.hatOf("ann"); got != "crown" {
		t.Errorf("ann wears %q, want her crown", got)
	}
}

func (v village) walkOutOfSight(ann, bob villager) {
	v.t.Log("a player who walks away goes out of sight")
	v.place("ann", -6, 0)
	v.place("bob", -19, 0)
	testkit.Eventually(v.t, "ann sees bob", func() bool { at, _ := ann.body("bob"); return at.X < -18 })
	testkit.OK(v.t, bob.SetInput(client.Input{Held: []string{"moveForward"}, Heading: new(-1.57)}))
	testkit.Eventually(v.t, "bob is out of sight", func() bool { _, seen := ann.body("bob"); return !seen })
	testkit.OK(v.t, bob.SetInput(client.Input{}))
}

// chatAndMute shows that a message was not heard by the next one's coming first.
func (v village) chatAndMute(ann, bob villager) {
	v.t.Log("chat reaches those nearby who have not muted the speaker")
	cy := v.join("cy")
	bob.say("from afar")
	servertest.Call[any](v.t, ann.World, "chat.mute", chat.Target{User: "cy"})
	v.place("bob", -6, 1)
	cy.say("muted")
	ann.say("hello")
	ann.expectToHear("hello")
	for _, text := range []string{"from afar", "muted", "hello"} {
		bob.expectToHear(text)
	}
}

func (v village) catchHensForMaud(ann villager) {
	v.t.Log("Maud pays once for three hens")
	v.talk(ann, "Three will do")
	v.place("ann", 7, 4) // The whole meadow is in sight from here.
	testkit.Eventually(v.t, "ann has three hens", func() bool {
		if id, hen, seen := ann.anyHen(); seen {
			v.place("ann", float64(hen.X), float64(hen.Y))
			if err := ann.Call(servertest.Context(v.t), "quest.catch", quest.Hen{ID: id}, nil); err != nil {
				v.t.Log("a hen got away:", err)
			}
		}
		return ann.hensLeft() == 0
	})
	v.talk(ann, "Buy yourself a hat")
	ann.expectCoins(25)
	v.talk(ann, "not paying twice")
}

func (v village) reloadTheWeather(ann villager) {
	v.t.Log("a rebuilt child takes over with its state, and nobody is disconnected")
	sky := client.NewTable[weather.Sky](ann.World, "weather.sky")
	testkit.Eventually(v.t, "days have passed", func() bool { return sky.All()["today"].Day > 2 })
	var dropped, rewound, snowed, thawed atomic.Bool
	ann.OnStatus(func(status client.Status) { dropped.CompareAndSwap(false, !status.Connected) })
	sky.OnRemove(func(string, weather.Sky) { rewound.Store(true) })
	sky.OnChange(func(_ string, before, after weather.Sky) {
		rewound.CompareAndSwap(false, after.Day < before.Day)
		snowed.CompareAndSwap(false, after.Kind == "snow")
		thawed.CompareAndSwap(false, before.Kind == "snow" && after.Kind != "snow")
	})

	v.makeItSnow()
	testkit.Eventually(v.t, "it snows", snowed.Load)
	first := sky.All()["today"].Day
	testkit.Eventually(v.t, "a whole cycle of days has passed", func() bool { return sky.All()["today"].Day > first+3 })
	if dropped.Load() || rewound.Load() || thawed.Load() {
		v.t.Errorf("ann was disconnected: %v; the days began again: %v; the snow stopped: %v", dropped.Load(), rewound.Load(), thawed.Load())
	}
}

// fewFrames spares a machine without a GPU most of the drawing.
const fewFrames = `window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 250)`

// standByMaud repeats until a body that was walking has stopped there.
func (v village) standByMaud(user string, onlooker villager) {
	v.t.Helper()
	testkit.Eventually(v.t, "the guest stands by Maud", func() bool {
		v.place(user, -3.5, 2)
		onlooker.awaitTicks(3)
		at, _ := onlooker.body(user)
		return math.Hypot(at.X+3.5, at.Z-2) < 0.1
	})
}

func (p villager) awaitTicks(n uint64) {
	p.t.Helper()
	tick := p.Status().Tick
	testkit.Eventually(p.t, "time passes", func() bool { return p.Status().Tick > tick+n })
}

func TestVillagePage(t *testing.T) {
	browser := browsertest.Start(t)
	v := startVillage(t)
	// The browser knows its player only by a guest's token.
	user := "guest-" + strings.Repeat("a", 26)
	tab := browser.Open(t, nginxtest.Bare(t, v.Server, "/game/"), fewFrames, fmt.Sprintf(`localStorage["village:"] ??= %q`, v.Token(user)))
	tab.WaitText("#user", user)
	tab.Wait(`!("village:" in localStorage)`)
	bob := v.join("<i>bob</i>")

	t.Log("keys walk, and talk")
	v.place(user, -6, 0)
	tab.KeyDown("KeyD")
	testkit.Eventually(t, "the player walks east", func() bool { at, _ := bob.body(user); return at.X > -4 })
	tab.KeyUp("KeyD")
	const talkIsOver = `document.querySelector("#talk").hidden`
	askMaud := func() {
		v.standByMaud(user, bob)
		tab.Press("KeyE")
		tab.WaitText("#answers", "Go on")
		tab.WaitText("#line", "My hens")
		tab.Press("KeyE")
		tab.WaitText("#answers", "fetch them")
	}
	askMaud()

	t.Log("a reload at a choice keeps the question, a key answers it, and walking away ends the talk")
	tab.Reload()
	tab.WaitText("#answers", "fetch them")
	tab.WaitText("#line", "My hens")
	tab.Press("Digit2")
	tab.WaitText("#line", "So does the fox")
	v.place(user, -8, 0)
	tab.Wait(talkIsOver)

	t.Log("a double click is one answer, however soon the next line comes")
	askMaud()
	tab.Run(`for (const _ of [1, 2]) document.querySelector("#answers button").click()`)
	tab.WaitText("#line", "Three will do")
	tab.WaitText("#task", "3 to go")
	tab.ClickAt(tab.Centre("#answers button"), 2)
	bob.awaitTicks(5)
	if browsertest.Eval[bool](tab, talkIsOver) || tab.Text("#notice") != "" {
		t.Fatalf("the second click ended the talk, or gave the notice %q", tab.Text("#notice"))
	}

	t.Log("the webhook's coins buy a hat")
	v.pay("order-1", user, 50)
	tab.WaitText("#coins", "50 coins")
	tab.Click("#hats button")
	tab.WaitText("#coins", "30 coins")

	t.Log("the day's present is a click away")
	tab.Click("#hats button:last-child")
	tab.WaitText("#coins", "40 coins")

	t.Log("names and chat stay text")
	const markup = "<b>nice</b> hat <img src=x>"
	bob.say(markup)
	tab.WaitText("#messages li", "<i>bob</i>: "+markup)
	bob.expectToHear(markup)
	tab.Press("Enter")
	tab.Wait(`document.activeElement.id === "words"`)
	tab.Press("Escape")
	tab.Wait(`document.activeElement === document.body`)
	tab.Type("#words", "thanks\r")
	bob.expectToHear("thanks")
	tab.Click("#messages button")
	tab.WaitText("#muted", "Unmute <i>bob</i>")

	t.Log("a click asks for a friend, and another accepts one")
	tab.Click("#messages button + button")
	tab.WaitText("#friends", "<i>bob</i> · sent")
	servertest.Call[any](t, bob.World, "friends.add", map[string]string{"user": user})
	tab.WaitText("#friends", "<i>bob</i> · online")
	cy := v.join("cy")
	servertest.Call[any](t, cy.World, "friends.add", map[string]string{"user": user})
	tab.WaitText("#friends", "Accept cy")
	tab.Click("#friends button:last-child")
	tab.WaitText("#friends", "cy · online")
	cy.Leave()
	tab.WaitText("#friends", "cy · away")

	t.Log("the player's red coat is in the middle of the canvas")
	tab.Wait(`((view) => view.getContext("2d").getImageData(view.width / 2, view.height / 2 - 4, 1, 1).data.join())(document.querySelector("#view")) === "217,85,63,255"`)
	tab.Screenshot("village")

	t.Log("a reload keeps the guest and the conversation, after which the same key catches hens")
	tab.Reload()
	tab.WaitText("#line", "Three will do")
	tab.Press("KeyE")
	tab.Wait(talkIsOver)
	v.place(bob.user, 7, 4)
	testkit.Eventually(t, "the player has a hen", func() bool {
		if _, hen, seen := bob.anyHen(); seen {
			v.place(user, float64(hen.X), float64(hen.Y))
		}
		tab.Press("KeyE")
		return !strings.Contains(tab.Text("#task"), "3 to go")
	})
}

func TestVillageAsksBeforeItGivesUpAGuest(t *testing.T) {
	v := startVillage(t)
	tab := browsertest.Start(t).Open(t, v.URL, fewFrames, `confirm = (question) => (window.asked = question, true)`)
	tab.Allow("409")
	tab.WaitText("#user", "user-")
	guest := "guest-" + strings.Repeat("b", 26)
	tab.Run(fmt.Sprintf(`{
		const key = Object.keys(localStorage).find((key) => key.startsWith("gameserver "));
		localStorage[key] = JSON.stringify({ device: JSON.parse(localStorage[key]).device });
		localStorage["village:"] = %q;
	}`, v.Token(guest)))
	tab.Reload()
	tab.WaitText("#user", guest)
	tab.Wait(`asked.includes("give up") && !("village:" in localStorage)`)
}

func TestVillageOnAPhone(t *testing.T) {
	browser := browsertest.StartWhole(t)
	v := startVillage(t)
	tab := browser.Open(t, "about:blank", fewFrames)
	tab.Phone(390, 720)
	tab.Do(chromedp.Navigate(v.URL))
	tab.WaitText("#user", "user-")
	user, bob := tab.Text("#user"), v.join("bob")

	t.Log("the stick walks")
	v.place(user, -6, 0)
	stick := tab.Centre("#stick")
	tab.Touch(browsertest.Point{X: stick.X + 40, Y: stick.Y})
	testkit.Eventually(t, "the player walks east", func() bool { at, _ := bob.body(user); return at.X > -4 })
	tab.Lift()
	v.standByMaud(user, bob)

	t.Log("taps talk and buy, and no panel covers another")
	bob.say("Mind the hens, they bite.")
	tab.Tap("#act")
	tab.WaitText("#line", "My hens")
	tab.Tap("#answers button")
	tab.WaitText("#answers", "fetch them")
	tab.Screenshot("village-phone")
	v.pay("order-1", user, 50)
	tab.WaitText("#coins", "50 coins")
	tab.Tap("#shop summary")
	tab.Tap("#hats button")
	tab.WaitText("#coins", "30 coins")
	expectFitBothWays(tab, "village-phone-shop-")
	tab.Tap("#answers button")
	tab.WaitText("#task", "3 to go")

	t.Log("a key that is let go on another page is not held after Back")
	tab.Allow("Failed to load resource", "WebSocket connection to")
	tab.KeyDown("KeyA")
	testkit.Eventually(t, "the player walks west", func() bool { at, _ := bob.body(user); return at.X < -4 })
	tab.Run(`location.assign("style.css")`)
	tab.Wait(`location.pathname === "/style.css"`)
	tab.KeyUp("KeyA")
	v.standByMaud(user, bob)
	tab.Run("history.back()")
	tab.Wait(`document.querySelector("#status").textContent === ""`)
	v.standByMaud(user, bob)
	tab.KeyDown("KeyW")
	testkit.Eventually(t, "the player walks north", func() bool { at, _ := bob.body(user); return at.Z < 1 })
	if at, _ := bob.body(user); math.Abs(at.X+3.5) > 0.1 {
		t.Errorf("the player has walked to %+v, want due north", at)
	}
	tab.KeyUp("KeyW")

	t.Log("the player plays on through a change of the secret")
	v.Kill()
	tab.WaitText("#status", "Reconnecting")
	v.SetConfig(newcomer.WithSecret(testkit.ReadFile(t, villageSource, "gameserver.yaml"), strings.Repeat("other", 8)))
	v.Restart()
	v.pay("order-2", user, 5)
	tab.WaitText("#coins", "35 coins")

	t.Log("when the server's data is deleted, the page starts a new player")
	v.Kill()
	testkit.OK(t, os.RemoveAll(filepath.Join(v.Dir, "data")))
	v.SetConfig(testkit.ReadFile(t, villageSource, "gameserver.yaml"))
	v.Restart()
	tab.Wait(fmt.Sprintf(`![%q, ""].includes(document.querySelector("#user").textContent)`, user))
}

func TestVillageAloud(t *testing.T) {
	browser := browsertest.StartWhole(t, browsertest.FakeMicrophone(voicetest.Utter(t, "go on"))...)
	v := startVillage(t)
	user := "guest-" + strings.Repeat("a", 26)
	tab := browser.Open(t, v.URL, fewFrames, fmt.Sprintf(`localStorage["village:"] ??= %q`, v.Token(user)))
	tab.WaitText("#user", user)
	tab.Click("#microphone")
	tab.WaitText("#microphone", "Hold V")
	v.standByMaud(user, v.join("bob"))
	tab.Press("KeyE")
	tab.WaitText("#voice-status", "Maud is listening")
	testkit.Eventually(t, "Maud speaks", func() bool {
		metrics, err := v.TryAdmin("GET", "/metrics", nil)
		return err == nil && !strings.Contains(metrics.Body, "gameserver_voice_packets_sent_total 0\n")
	})
	tab.KeyDown("KeyV")
	tab.WaitText("#answers", "fetch them")
	tab.Screenshot("village-aloud")
}
