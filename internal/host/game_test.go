package host

import (
	"encoding/json"

	"github.com/gameserver/gameserver/framework"
)

type amount struct {
	N int `json:"n"`
}

type purse struct {
	N      int `json:"n"`
	Streak int `json:"streak" game:"transient"`
}

type text struct {
	Text string `json:"text"`
}

type named struct {
	Key string `json:"key"`
}

func number(row json.RawMessage) int {
	var a amount
	_ = json.Unmarshal(row, &a) // a missing row is 0
	return a.N
}

const (
	shout framework.Event[text]             = "game.shout"
	earn  framework.Command[amount, amount] = "game.earn"
)

// A game is the test plugin in one world.
type game struct {
	*framework.World
	cells  *framework.Table[amount]
	signs  *framework.Table[text]
	purses *framework.Table[purse]
}

func (s *server) setUpGame(w *framework.World) {
	g := &game{
		World:  w,
		cells:  framework.NewTable[amount](w, "cells", framework.Saved),
		signs:  framework.NewTable[text](w, "signs"),
		purses: framework.NewTable[purse](w, "purses", framework.Profile, framework.OwnerOnly),
	}
	note := func(hook string) func(framework.Player) {
		return func(p framework.Player) { s.hooks.add(hook + " " + p.User) }
	}
	w.OnJoin(func(p framework.Player) {
		note("join")(p)
		if !g.purses.Has(p.User) {
			g.purses.SetOwned(p.User, p.User, purse{})
		}
	})
	w.OnLeave(note("leave"))
	w.OnDisconnect(note("disconnect"))
	w.OnReconnect(note("reconnect"))

	framework.Handle(w, "do", func(_ framework.Call, in named) (struct{}, error) {
		if script, ok := s.scripts.Load(in.Key); ok {
			script.(func(*game))(g)
		}
		return struct{}{}, nil
	}, framework.ByAdmin)
	framework.Handle(w, "count", g.count, framework.ByPlayer|framework.ByAdmin)
	framework.Handle(w, "commit", g.count, framework.ByPlayer|framework.ByAdmin, framework.Durable)
	framework.Handle(w, "find", g.earn)
	framework.Handle(w, "earn", g.earn, framework.ByPlayer|framework.ByPlugin, framework.Durable)
	framework.Handle(w, "travel", func(c framework.Call, to named) (framework.Destination, error) {
		return framework.Transfer.Forward(w, c, framework.Move{User: c.User, Kind: "arena", Name: to.Key, Data: text{"ticket"}})
	})
}

// count adds one to the cell of that name.
func (g *game) count(framework.Call, struct{}) (amount, error) {
	cell, _ := g.cells.Get("count")
	cell.N++
	g.cells.Set("count", cell)
	return cell, nil
}

func (g *game) earn(c framework.Call, in amount) (total amount, err error) {
	g.purses.Update(c.User, func(p *purse) { p.N, p.Streak, total.N = p.N+in.N, p.Streak+1, p.N+in.N })
	if total.N < 0 {
		return total, framework.Errorf("too_poor", "a purse cannot go below zero")
	}
	return total, nil
}
