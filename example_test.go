package gameserver_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/transports/client"
	"github.com/gameserver/gameserver/transports/loopback"
)

type Score struct {
	Points int `json:"points"`
}

var scores = framework.Plugin{Name: "scores", Setup: func(w *framework.World) error {
	board := framework.NewTable[Score](w, "board", framework.Saved)
	framework.Handle(w, "add", func(c framework.Call, in Score) (Score, error) {
		score, _ := board.Get(c.User)
		score.Points += in.Points
		board.Set(c.User, score)
		return score, nil
	})
	return nil
}}

// A server inside another program, with a player who needs no socket.
func ExampleNew() {
	ctx := context.Background()
	saves, err := os.MkdirTemp("", "saves")
	check(err)
	defer os.RemoveAll(saves) //nolint:errcheck // it is temporary

	server, err := gameserver.New(gameserver.Config{
		Store: gameserver.StoreConfig{Dir: saves},
		Kinds: map[string]gameserver.KindConfig{"arena": {Plugins: []gameserver.PluginConfig{{Name: "scores"}}}},
	}, scores)
	check(err)
	defer func() { check(server.Shutdown(ctx)) }()
	local := loopback.New()
	check(server.Attach(local))

	token, err := server.Token("ann", 0)
	check(err)
	ann := client.Client{Dial: local.Dial, Token: token}
	world := ann.World("arena", "main")
	check(world.Join(ctx, nil))
	defer world.Leave()

	check(world.Call(ctx, "scores.add", Score{Points: 3}, nil))
	fmt.Println(client.NewTable[Score](world, "scores.board").All())
	// Output: map[ann:{3}]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
