package framework

import "github.com/gameserver/gameserver/internal/step"

// Place is a point in the world.
type Place struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
}

// Positions stands, in [Read], for whichever table has the kind's positions.
// A kind that reads it and has no such table does not start.
const Positions = step.HostPositions

// UsePositions declares, in Setup, the table whose x, y and z say where each player
// stands, keyed by user. The range of a [Sound], the clients' panning and readers
// of [Positions] all follow it. A kind whose plugins name different tables does not start.
func UsePositions(w *World, table string) { w.guest().Declare().Positions = w.guest().Qualify(table) }

// OfferPositions is [UsePositions] for a default, such as the motion plugin's
// bodies. It counts only if no plugin of the kind calls that.
func OfferPositions(w *World, table string) {
	w.guest().Declare().DefaultPositions = w.guest().Qualify(table)
}
