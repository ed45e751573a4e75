package samples

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/nginxtest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
)

type cardsBoard struct {
	Seats [2]struct {
		User, Name     string
		Tricks, Missed int
	}
	Turn    int
	Played  [2]string
	Winner  string
	Forfeit bool
}

type cardsPile struct{ Cards []string }

// cardsGame is the sample's server and its receiver.
type cardsGame struct {
	*servertest.Server
	t                    *testing.T
	receiver, resultFile string
}

// startCards gives each turn an hour, so that a slow machine misses none.
func startCards(t *testing.T) *cardsGame {
	t.Helper()
	g := &cardsGame{t: t, resultFile: filepath.Join(t.TempDir(), "results")}
	program, receiverProgram := programs.Build(t, "examples/cards"), programs.Build(t, "examples/cards/receiver")
	results, err := os.Create(g.resultFile)
	testkit.OK(t, err)
	defer results.Close()
	g.receiver = servertest.FreeAddress(t)
	receiver := exec.CommandContext(t.Context(), receiverProgram, "--listen", g.receiver)
	receiver.Stdout = results
	testkit.OK(t, receiver.Start())
	t.Cleanup(func() { _ = receiver.Wait() }) // The test's context has killed it.

	dir := t.TempDir()
	testkit.OK(t, os.CopyFS(filepath.Join(dir, "web"), os.DirFS("../../examples/cards/web")))
	g.Server = servertest.Start(t, servertest.Options{Program: program, Dir: dir, Config: g.config("3600")})
	return g
}

// config is the sample's own, with other times and the receiver's address.
func (g *cardsGame) config(turnSeconds string) string {
	g.t.Helper()
	file, err := os.ReadFile("../../examples/cards/gameserver.yaml")
	testkit.OK(g.t, err)
	config := string(file)
	for old, replacement := range map[string]string{
		"turn_seconds: 15": "turn_seconds: " + turnSeconds, "result_seconds: 5": "result_seconds: 0.5", "127.0.0.1:7410": g.receiver,
	} {
		if !strings.Contains(config, old) {
			g.t.Fatalf("the sample's config lacks %q", old)
		}
		config = strings.Replace(config, old, replacement, 1)
	}
	return config
}

// expectResult waits until the match has ended and nothing is left to send.
func (g *cardsGame) expectResult(match, want string) {
	g.t.Helper()
	testkit.Eventually(g.t, "the match's world has ended", func() bool {
		response, err := g.TryAdmin("GET", "/v1/worlds/match/"+match, nil)
		return err == nil && response.Status == http.StatusNotFound
	})
	var printed []byte
	testkit.Eventually(g.t, "the result is delivered", func() bool {
		var pending struct{ Deliveries []any }
		g.Admin("GET", "/v1/webhooks/outbound/results/pending", nil, &pending)
		printed, _ = os.ReadFile(g.resultFile)
		return len(pending.Deliveries) == 0 && len(printed) > 0
	})
	if want = "match " + match + ": " + want + "\n"; string(printed) != want {
		g.t.Errorf("the receiver printed %q, want %q", printed, want)
	}
}

// cardsPlayer is a guest who keeps every byte that the server sends them.
type cardsPlayer struct {
	*client.World
	client *client.Client
	user   string

	mu       sync.Mutex
	received []byte
	conn     transports.Conn
}

type cardsTap struct {
	transports.Conn
	player *cardsPlayer
}

func (tap cardsTap) Read() ([]byte, error) {
	frame, err := tap.Conn.Read()
	tap.player.locked(func() { tap.player.received = append(tap.player.received, frame...) })
	return frame, err
}

func (g *cardsGame) enter(name string, encoding transports.Encoding) *cardsPlayer {
	g.t.Helper()
	p, dial := &cardsPlayer{}, client.WebSocket(g.URL, nil)
	c := &client.Client{URL: g.URL, Encoding: encoding}
	c.Dial = func(ctx context.Context, target transports.Target) (transports.Conn, transports.Encoding, error) {
		conn, encoding, err := dial(ctx, target)
		if err != nil {
			return nil, "", err
		}
		p.locked(func() { p.conn = conn })
		return cardsTap{conn, p}, encoding, nil
	}
	var err error
	p.user, err = c.LoginGuest(servertest.Context(g.t))
	testkit.OK(g.t, err)
	p.client, p.World = c, g.Enter(c.World("lobby", "main"))
	servertest.Call[struct{}](g.t, p.World, "matchmaker.enter", map[string]any{"labels": map[string]string{"name": name}})
	return p
}

func (p *cardsPlayer) locked(use func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	use()
}

func (p *cardsPlayer) board() cardsBoard {
	b, _ := client.NewTable[cardsBoard](p.World, "match.board").Get("only")
	return b
}

func (p *cardsPlayer) hand() []string {
	hand, _ := client.NewTable[cardsPile](p.World, "match.hands").Get(p.user)
	return hand.Cards
}

// sent gives those of the cards that have been in the player's bytes.
func (p *cardsPlayer) sent(cards []string) []string {
	var received string
	p.locked(func() { received = string(p.received) })
	return slices.DeleteFunc(slices.Clone(cards), func(card string) bool { return !strings.Contains(received, card) })
}

// expectSecrets compares what each player was sent with the operator's view.
func (g *cardsGame) expectSecrets(match string, players [2]*cardsPlayer) {
	g.t.Helper()
	var state struct {
		Tables map[string]map[string]cardsPile
	}
	g.Admin("GET", "/v1/worlds/match/"+match+"/state", nil, &state)
	hands, deck := state.Tables["match.hands"], state.Tables["match.deck"]["only"].Cards
	for i, p := range players {
		own, other := hands[p.user].Cards, hands[players[1-i].user].Cards
		if len(own) == 0 || len(deck) == 0 {
			g.t.Fatalf("the hands are %v and the deck is %v", hands, deck)
		}
		testkit.Eventually(g.t, "a player's own cards are in their bytes", func() bool { return slices.Equal(p.sent(own), own) })
		if leaked := p.sent(slices.Concat(other, deck)); len(leaked) > 0 {
			g.t.Fatalf("seat %d was sent %v", i, leaked)
		}
	}
}

// playCard plays for the seat whose turn it is, and waits until both have seen it.
func playCard(t *testing.T, players [2]*cardsPlayer) {
	t.Helper()
	mover := players[players[0].board().Turn]
	servertest.Call[struct{}](t, mover.World, "match.play", map[string]string{"card": mover.hand()[0]})
	testkit.Eventually(t, "both see the move", func() bool { return players[0].board() == players[1].board() })
}

func TestCardsWholeMatch(t *testing.T) {
	g := startCards(t)
	ann, bob := g.enter("Ann", transports.Binary), g.enter("Bob", transports.JSON)
	players := [2]*cardsPlayer{ann, bob}
	for _, p := range players {
		next, err := p.client.Follow(servertest.Context(t), p.World)
		testkit.OK(t, err)
		p.Leave()
		p.World = g.Enter(next)
	}
	testkit.Eventually(t, "both are dealt in", func() bool { return len(ann.hand()) == 4 && len(bob.hand()) == 4 })
	match := ann.Status().Name

	t.Log("a stranger can neither find the match, enter it nor make one")
	stranger := &client.Client{URL: g.URL}
	_, err := stranger.LoginGuest(servertest.Context(t))
	testkit.OK(t, err)
	if listed, err := stranger.WorldsOfKind(servertest.Context(t), "match"); err != nil || len(listed) > 0 {
		t.Errorf("the public matches are %v, %v", listed, err)
	}
	for name, code := range map[string]string{match: "not_invited", "mine": "forbidden"} {
		err := stranger.World("match", name).Join(servertest.Context(t), nil)
		if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Code != code {
			t.Errorf("joining match/%s gave %v, want %s", name, err, code)
		}
	}

	t.Log("three moves, a dropped connection, and three more")
	for move := range 6 {
		if move == 3 {
			var dropped transports.Conn
			bob.locked(func() { dropped = bob.conn })
			dropped.Close()
			testkit.Eventually(t, "bob is back", func() (back bool) {
				bob.locked(func() { back = bob.conn != dropped })
				return back && bob.Status().Connected
			})
		}
		g.expectSecrets(match, players)
		playCard(t, players)
	}

	t.Log("kill -9 loses no move; the turn under way keeps its hour, and later ones are short")
	view := func() []any { return []any{ann.board(), ann.hand(), bob.board(), bob.hand()} }
	before, epoch := view(), ann.Status().Epoch
	g.SetConfig(g.config("0.2"))
	g.Restart()
	for _, p := range players {
		testkit.Eventually(t, "a player is back", func() bool { s := p.Status(); return s.Connected && s.Epoch != epoch })
	}
	if after := view(); !reflect.DeepEqual(after, before) {
		t.Fatalf("the players saw %v, and now see %v", before, after)
	}
	g.expectSecrets(match, players)

	t.Log("after one more lead the timer plays the match out, and it ends")
	playCard(t, players)
	var end cardsBoard
	var kept [2][]string
	for i, p := range players {
		testkit.Eventually(t, "a player's stay has ended", func() bool { return p.Err() != nil })
		if end, kept[i] = p.board(), p.hand(); end.Winner == "" || len(kept[i]) == 0 {
			t.Fatalf("the player was left with %+v and %v: %v", end, kept[i], p.Err())
		}
	}
	if leaked := slices.Concat(ann.sent(kept[1]), bob.sent(kept[0])); len(leaked) > 0 {
		t.Errorf("the unplayed cards %v reached the other player", leaked)
	}
	winner, loser := end.Seats[0], end.Seats[1]
	if end.Winner == bob.user {
		winner, loser = loser, winner
	}
	if moves := 2 * (winner.Tricks + loser.Tricks); winner.Missed+loser.Missed != moves-7 {
		t.Errorf("the match ended as %+v, want all but 7 moves made by the timer", end)
	}
	g.expectResult(match, fmt.Sprintf("%q beat %q 4-%d", winner.Name, loser.Name, loser.Tricks))
}

func TestCardsInTwoTabs(t *testing.T) {
	const markup = "<i>Ann</i>"
	browser := browsertest.Start(t)
	g := startCards(t)
	// The result is shown only briefly, so the page keeps each prompt.
	ann := browser.Open(t, g.URL, `window.prompts = new Set();
		new MutationObserver(() => prompts.add(document.getElementById("prompt")?.textContent)).observe(document, {childList: true, subtree: true})`)
	ann.Allow("Failed to load resource") // There is no leaderboard yet.
	ann.WaitText("#queue", "Press Ready")
	ann.Type("#name", markup)

	t.Log("a double click on Ready does not cancel, and a reload keeps the place")
	ann.Click("#ready")
	ann.ClickAt(ann.Centre("#cancel"), 2)
	ann.Reload()
	ann.WaitText("#queue", "Waiting for an opponent")
	bob := browser.Open(t, nginxtest.Bare(t, g.Server, "/game/"))
	bob.Phone(390, 720)
	bob.Allow("Failed to load resource")
	bob.WaitText("#queue", "Press Ready")
	bob.Type("#name", "Bob")
	bob.Tap("#ready")
	bob.WaitText("#their-name", markup)

	ann.Wait(`document.querySelectorAll("#hand button:enabled").length === 4`)
	ann.Click("#hand button")
	bob.WaitText("#prompt", "Your answer")
	hand := bob.Text("#hand")
	bob.Run("sessionStorage.clear()") // as closing the tab would
	bob.Reload()
	bob.WaitText("#prompt", "Your answer")
	if after := bob.Text("#hand"); after != hand || hand == "" {
		t.Errorf("a reload changed the hand from %q to %q", hand, after)
	}
	bob.Screenshot("cards-match")
	bob.ExpectApart(".seat, .card")
	bob.Tap("#hand button")
	ann.Wait(`document.querySelector("#trick .taker")`)

	t.Log("the second click of a double click leads no card")
	taker := ann
	if ann.Text("#prompt") != "Your lead" {
		taker = bob
	}
	taker.WaitText("#prompt", "Your lead")
	taker.Run(`window.sent = []; const send = WebSocket.prototype.send;
		WebSocket.prototype.send = function (frame) { sent.push(frame); send.call(this, frame) }`)
	taker.ClickAt(taker.Centre("#hand button"), 2)
	if sent := browsertest.Eval[string](taker, "sent.join()"); strings.Contains(sent, "match.play") {
		t.Errorf("the page sent %s", sent)
	}

	t.Log("a forfeit counts while the page is reconnecting, and while the player has another connection")
	twin := &client.Client{URL: g.URL, Token: browsertest.Eval[string](bob, pagesClient+".then((client) => client.token())")}
	me, err := twin.Me(servertest.Context(t))
	if err != nil || len(me.Worlds) != 1 {
		t.Fatalf("the player is %+v: %v", me, err)
	}
	match := me.Worlds[0].Name
	g.Enter(twin.World("match", match))
	for _, tab := range []*browsertest.Tab{ann, bob} {
		tab.Allow("WebSocket connection to")
	}
	g.Kill()
	bob.WaitText("#notice", "Reconnecting")
	bob.Tap("#forfeit")
	g.SetConfig(strings.Replace(g.config("3600"), "result_seconds: 0.5", "result_seconds: 2", 1))
	g.Restart()
	ann.Wait(`prompts.has("You win by forfeit")`)
	for _, tab := range []*browsertest.Tab{ann, bob} {
		tab.Wait(`!document.getElementById("lobby").hidden`)
		tab.WaitText("#wins", markup+": 1 won")
		tab.WaitText("#queue", "Press Ready")
	}
	bob.Screenshot("cards-lobby")
	g.expectResult(match, fmt.Sprintf(`%q beat "Bob" by forfeit`, markup))
}
