package voice_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/builtin/matchmaker"
	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/builtin/party"
	"github.com/gameserver/gameserver/builtin/relay"
	"github.com/gameserver/gameserver/builtin/voice"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
)

type config = map[string]any

func configured(c config) worldtest.Config {
	return worldtest.Config{CheckDeterminism: true, PluginConfigs: config{"voice": c}}
}

func connect(w *worldtest.World, user string) *worldtest.Player {
	p := w.Join(user)
	p.ConnectVoice()
	return p
}

func expectHears(t *testing.T, p *worldtest.Player, want ...string) {
	t.Helper()
	if got := p.Hears(); !slices.Equal(got, want) {
		t.Errorf("the player hears %q, want %q", got, want)
	}
}

func TestAMuteIsOneWayAndLasts(t *testing.T) {
	for _, kept := range []string{"world", "profile"} {
		w := configured(config{"mutes": kept}).New(t, voice.Plugin)
		ann, bob := connect(w, "ann"), connect(w, "bob")
		connect(w, "cy")
		worldtest.Do(ann, "voice.mute", voice.Target{User: "bob"})
		expectHears(t, bob, "ann", "cy")
		for _, interrupt := range []func(){
			func() {}, w.Crash, func() { _ = w.Restart() }, func() { ann.Leave(); ann = connect(w, "ann") },
		} {
			interrupt()
			expectHears(t, ann, "cy")
		}
		worldtest.Do(ann, "voice.unmute", voice.Target{User: "bob"})
		expectHears(t, ann, "bob", "cy")

		worldtest.Do(ann, "voice.mute", voice.Target{User: "bob"})
		if left := w.Erase("bob"); len(left) > 0 {
			t.Errorf("bob remains in %v", left)
		}
	}
}

func TestAFullRoomSeatsThoseWhoWaitInTurn(t *testing.T) {
	w := configured(config{"room_size": 2}).New(t, voice.Plugin)
	ann, bob, zed, cy := connect(w, "ann"), connect(w, "bob"), connect(w, "zed"), connect(w, "cy")
	zed.StartSpeaking()
	expectHears(t, ann, "bob")
	expectHears(t, zed)
	if !worldtest.Row[voice.Seat](zed, voice.Seats, "zed").Waiting || len(worldtest.Rows[any](ann, voice.Speaking)) > 0 {
		t.Error("zed is not told to wait, or is shown as speaking")
	}
	bob.Disconnect()
	expectHears(t, ann, "zed")
	worldtest.Row[any](ann, voice.Speaking, "zed")
	zed.Leave()
	expectHears(t, cy, "ann")
	if speaking := worldtest.Rows[any](ann, voice.Speaking); len(speaking) > 0 {
		t.Errorf("%v still speak", speaking)
	}
}

func TestDistance(t *testing.T) {
	w := configured(config{"hear": "distance", "range": 10, "positions": relay.Poses}).New(t, relay.Plugin, voice.Plugin)
	ann, bob := connect(w, "ann"), connect(w, "bob")
	for _, step := range []struct {
		x    float64
		want []string
	}{{10.5, nil}, {10, []string{"bob"}}, {10.5, []string{"bob"}}, {11.5, nil}, {1, []string{"bob"}}} {
		worldtest.Do(bob, "relay.pose", relay.Pose{X: step.x})
		w.Advance(200 * time.Millisecond)
		expectHears(t, ann, step.want...)
	}
	worldtest.Do(w, "voice.assign", voice.Assignment{User: "bob", Room: "ghosts"})
	expectHears(t, ann)
	expectHears(t, bob)
}

func TestOfManySpeakersTheNearestAreHeard(t *testing.T) {
	w := configured(config{"hear": "distance", "positions": relay.Poses}).New(t, relay.Plugin, voice.Plugin)
	ann := connect(w, "ann")
	for i := range 10 {
		p := connect(w, fmt.Sprint(i))
		worldtest.Do(p, "relay.pose", relay.Pose{X: float64(10 - i)})
		p.StartSpeaking()
	}
	w.Advance(200 * time.Millisecond)
	expectHears(t, ann, strings.Fields("2 3 4 5 6 7 8 9")...)
}

func TestTeamsAndPartiesComeOnlyFromTheServer(t *testing.T) {
	lobby := framework.Plugin{Name: "lobby", Setup: func(w *framework.World) error {
		framework.Handle(w, "send", func(c framework.Call, seats []framework.Seat) (framework.Destination, error) {
			return framework.Reserve.Forward(w, c, framework.Reservation{Kind: "arena", Name: "one", Seats: seats})
		}, framework.ByAdmin)
		return nil
	}}
	for hear, want := range map[string][]string{"team": {"bob", "cy"}, "party": {"bob"}} {
		s := worldtest.NewServer(t, map[string]worldtest.Kind{
			"lobby": {Plugins: []framework.Plugin{lobby}},
			"arena": {Config: configured(config{"hear": hear}), Plugins: []framework.Plugin{voice.Plugin}},
		})
		together, trip := matchmaker.Seat{Queue: "lobby/q", Party: "party/a"}, party.Arrival{Party: []string{"eve", "fay"}}
		worldtest.Do(s.World("lobby/q"), "lobby.send", []framework.Seat{
			{User: "ann", Data: together}, {User: "bob", Data: together}, {User: "cy", Data: matchmaker.Seat{Queue: "lobby/q"}},
			{User: "dee", Data: matchmaker.Seat{Queue: "lobby/q", Team: 1}}, {User: "eve", Data: trip}, {User: "fay", Data: trip},
		})
		w, players := s.World("arena/one"), map[string]*worldtest.Player{}
		for user := range strings.FieldsSeq("ann bob cy dee eve fay") {
			players[user] = connect(w, user)
		}
		forger, err := w.TryJoin("mal", together)
		if err != nil {
			t.Fatal(err)
		}
		forger.ConnectVoice()
		expectHears(t, players["ann"], want...)
		expectHears(t, players["dee"])
		expectHears(t, players["eve"], "fay")
		expectHears(t, forger)
		if _, err := worldtest.Call[any](forger, "voice.assign", voice.Assignment{User: "mal", Room: "team 0"}); worldtest.Code(err) != "forbidden" {
			t.Errorf("a player's assign gave %v", err)
		}
	}
}

func TestBadConfigs(t *testing.T) {
	for key, value := range (config{"hear": "near", "range": 0, "room_size": 1, "mutes": "nowhere"}) {
		if err := configured(config{key: value}).Check(t, voice.Plugin); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: %v gave %v", key, value, err)
		}
	}
}

func TestAMuteHoldsAgainstAnotherPluginWithoutASeat(t *testing.T) {
	w := configured(config{"hear": "team"}).New(t, voice.Plugin, framework.Plugin{Name: "radio", Setup: func(w *framework.World) error {
		hearing := framework.NewHearing(w, "hearing")
		w.OnJoin(func(p framework.Player) { hearing.Set(p.User, framework.Hears{Channel: "all"}) })
		return nil
	}})
	ann := connect(w, "ann")
	connect(w, "bob")
	connect(w, "cy")
	worldtest.Do(ann, "voice.mute", voice.Target{User: "bob"})
	expectHears(t, ann, "cy")
	ann.Leave()
	ann = w.Join("ann")
	expectHears(t, ann) // Her own voice is not connected.
	ann.ConnectVoice()
	expectHears(t, ann, "cy")
}

func TestALongListOfMutesChangesOnlySoFast(t *testing.T) {
	w := worldtest.New(t, voice.Plugin)
	ann := w.Join("ann")
	mute := func(i int) string {
		_, err := worldtest.Call[any](ann, "voice.mute", voice.Target{User: fmt.Sprintf("%0256d", i)})
		return worldtest.Code(err)
	}
	var codes []string
	for i := 0; i < 200 && !slices.Contains(codes, "too_many_mutes"); i++ {
		if codes = append(codes, mute(i)); codes[len(codes)-1] == "rate_limited" {
			w.Advance(time.Second)
			i--
		}
	}
	if !slices.Contains(codes, "rate_limited") || !slices.Contains(codes, "too_many_mutes") {
		t.Errorf("the codes are %q", slices.Compact(codes))
	}
}

// crier cries where a body starts and where a test puts a pose.
var crier = framework.Plugin{Name: "crier", Setup: func(w *framework.World) error {
	cries := framework.NewSounds(w, "cries", nil)
	w.OnStart(func() {
		_ = cries.Play("body", framework.Sound{Text: "hear ye", At: &framework.Place{}, Range: 100})
		_ = cries.Play("pose", framework.Sound{Text: "hear ye", At: &framework.Place{X: 500}, Range: 100})
	})
	return nil
}}

// game declares the poses to be the positions.
func game(declare func(*framework.World, string)) framework.Plugin {
	return framework.Plugin{Name: "game", Setup: func(w *framework.World) error { declare(w, relay.Poses); return nil }}
}

func TestRangesAndDistancesFollowOneTableInAnyOrder(t *testing.T) {
	uses, silent := game(framework.UsePositions), game(func(*framework.World, string) {})
	for _, c := range []struct {
		game      framework.Plugin
		positions string
		want      string
	}{{silent, "", "body"}, {silent, relay.Poses, "pose"}, {uses, "", "pose"}, {uses, relay.Poses, "pose"}} {
		for _, hear := range []string{"team", "distance"} {
			plugins := []framework.Plugin{motion.Plugin, c.game, voice.Plugin, relay.Plugin, crier}
			for range 2 {
				slices.Reverse(plugins)
				w := configured(config{"hear": hear, "positions": c.positions}).New(t, plugins...)
				ann, bob := connect(w, "ann"), connect(w, "bob")
				worldtest.Do(ann, "relay.pose", relay.Pose{X: 500})
				worldtest.Do(bob, "relay.pose", relay.Pose{})
				w.Advance(400 * time.Millisecond)
				if cries := worldtest.Rows[any](ann, "crier.cries"); len(cries) != 1 || cries[c.want] == nil {
					t.Errorf("with %s and %q, ann reads %v, want %s", hear, c.positions, cries, c.want)
				}
				if hear == "distance" && c.want == "body" {
					expectHears(t, ann, "bob")
				} else {
					expectHears(t, ann)
				}
			}
		}
	}
}

func TestPositionsThatAreUnclearAreRefused(t *testing.T) {
	for _, c := range []struct {
		voice  config
		others []framework.Plugin
		want   string
	}{
		{config{"positions": motion.Bodies}, []framework.Plugin{motion.Plugin, game(framework.UsePositions)},
			"plugin voice: it takes positions from motion.bodies, but plugin game takes them from relay.poses"},
		{config{}, []framework.Plugin{motion.Plugin, game(framework.OfferPositions)},
			"plugin game: it takes positions from relay.poses, but plugin motion takes them from motion.bodies"},
		{config{"hear": "distance"}, nil, "no plugin of this kind says which table has the players' positions"},
	} {
		if err := configured(c.voice).Check(t, append(c.others, relay.Plugin, voice.Plugin)...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestClientsAreToldARangeOnlyWithDistance(t *testing.T) {
	reader := framework.Plugin{Name: "reader", Setup: func(w *framework.World) error {
		framework.Read[struct{ Range float64 }](w, "voice.space")
		return nil
	}}
	for hear, told := range map[string]bool{"distance": true, "everyone": false} {
		if err := configured(config{"hear": hear, "positions": relay.Poses}).Check(t, relay.Plugin, voice.Plugin, reader); (err == nil) != told {
			t.Errorf("with %s, reading the range gave %v", hear, err)
		}
	}
}
