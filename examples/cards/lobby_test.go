package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/framework/worldtest"
)

// asked picks out the inputs of one kind of request to the server.
func asked[T any](t *testing.T, requests []worldtest.Request, command string) []T {
	t.Helper()
	var inputs []T
	for _, request := range requests {
		if request.Command == command {
			var input T
			if err := json.Unmarshal(request.Input, &input); err != nil {
				t.Fatal(err)
			}
			inputs = append(inputs, input)
		}
	}
	return inputs
}

func TestReadyPlayersAreSentOffInPairs(t *testing.T) {
	w := worldtest.New(t, lobbyPlugin)
	idle := w.Join("idle")
	for _, user := range []string{"ann", "bob", "ann", "bob", "cat"} {
		worldtest.Do(w.Join(user), "lobby.ready", readyInput{" " + strings.ToUpper(user)})
	}

	moves := asked[struct {
		Name   string
		Params pairing
	}](t, w.Requests(), "host.transfer")
	if len(moves) != 4 || moves[0].Name != moves[1].Name || moves[2].Name != moves[3].Name || moves[0].Name == moves[2].Name {
		t.Fatalf("got the transfers %+v, want two pairs to two worlds", moves)
	}
	if want := (pairing{[2]seat{{User: "ann", Name: "ANN"}, {User: "bob", Name: "BOB"}}}); moves[0].Params != want {
		t.Errorf("the first match is for %+v, want %+v", moves[0].Params, want)
	}
	if queue := worldtest.Rows[entry](idle, "lobby.queue"); len(queue) != 1 || queue["cat"].Name != "CAT" {
		t.Errorf("the queue is %v, want only cat", queue)
	}
}

func TestNobodyIsPairedWithSomeoneWhoStoppedWaiting(t *testing.T) {
	for name, stop := range map[string]func(*worldtest.Player){
		"cancel":     func(p *worldtest.Player) { worldtest.Do(p, "lobby.cancel", struct{}{}) },
		"disconnect": (*worldtest.Player).Disconnect,
		"leave":      (*worldtest.Player).Leave,
	} {
		t.Run(name, func(t *testing.T) {
			w := worldtest.New(t, lobbyPlugin)
			ann, bob := w.Join("ann"), w.Join("bob")
			worldtest.Do(ann, "lobby.ready", readyInput{"Ann"})
			stop(ann)
			worldtest.Do(bob, "lobby.ready", readyInput{"Bob"})
			worldtest.Do(bob, "lobby.ready", readyInput{"Bob"})
			if !bob.Member() {
				t.Error("bob was sent to a match")
			}
		})
	}
}

func TestBadNamesAreRefused(t *testing.T) {
	ann := worldtest.New(t, lobbyPlugin).Join("ann")
	for _, name := range []string{"", "  ", "two\nlines", strings.Repeat("é", maxNameLength+1)} {
		if _, err := worldtest.Call[struct{}](ann, "lobby.ready", readyInput{name}); worldtest.Code(err) != "bad_name" {
			t.Errorf("the name %q gave %v", name, err)
		}
	}
	worldtest.Do(ann, "lobby.ready", readyInput{strings.Repeat("é", maxNameLength)})
}

func TestAReloadKeepsAPlaceInTheQueue(t *testing.T) {
	w := worldtest.New(t, lobbyPlugin)
	ann, bob := w.Join("ann"), w.Join("bob")
	worldtest.Do(ann, "lobby.ready", readyInput{"Ann"})
	ann.Disconnect()
	ann.Reconnect()
	if got := worldtest.Row[entry](bob, "lobby.queue", "ann"); got != (entry{Name: "Ann"}) {
		t.Errorf("ann's entry is %+v", got)
	}

	ann.Disconnect()
	worldtest.Do(bob, "lobby.ready", readyInput{"Bob"})
	ann.Reconnect()
	w.Tick(2)
	if moves := asked[struct{}](t, w.Requests(), "host.transfer"); len(moves) != 2 {
		t.Errorf("there were %d transfers, want ann's and bob's", len(moves))
	}
}
