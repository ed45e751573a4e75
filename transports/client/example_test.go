package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gameserver/gameserver/transports/client"
)

func Example() {
	ctx := context.Background()
	c := client.Client{URL: "http://127.0.0.1:7400"}
	if _, err := c.LoginGuest(ctx); err != nil {
		log.Fatal(err)
	}

	world := c.World("demo", "main")
	type Body struct{ X, Y, Z float64 }
	bodies := client.NewTable[Body](world, "motion.bodies")
	bodies.OnChange(func(key string, _, now Body) { fmt.Println(key, "is at", now) })
	if err := world.Join(ctx, nil); err != nil {
		log.Fatal(err)
	}
	defer world.Leave()

	if err := world.SetInput(client.Input{Held: []string{"moveForward"}}); err != nil {
		log.Print(err)
	}
	var object struct{ ID int }
	if err := world.Call(ctx, "objectsim.register", nil, &object); err != nil {
		log.Print(err)
	}
}
