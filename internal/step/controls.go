package step

import "slices"

// Input is a player's controls. It is never changed once made.
type Input struct {
	Held []string `json:"held,omitempty"`
	// Pressed and Released are the edges since the last tick.
	Pressed  []string `json:"pressed,omitempty"`
	Released []string `json:"released,omitempty"`
	// Analog is nil when the client sent none, which differs from empty.
	Analog  map[string]float64 `json:"analog,omitzero"`
	Pointer *Pointer           `json:"pointer,omitempty"`
	Heading *float64           `json:"heading,omitempty"`
}

// Pointer is a position on the player's screen.
type Pointer struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Active bool    `json:"active"`
}

// Steady returns the input as it stands once its edges have been seen.
func (in *Input) Steady() *Input {
	if in == nil || len(in.Pressed)+len(in.Released) == 0 {
		return in
	}
	return &Input{Held: in.Held, Analog: in.Analog, Pointer: in.Pointer, Heading: in.Heading}
}

// Followed returns next with the edges that lead to it from in, which may be
// nil. Edges that in already has are kept, so a press and a release between two
// ticks both count.
func (in *Input) Followed(next Input) *Input {
	if in == nil {
		in = &Input{}
	}
	next.Pressed = appendEdges(in.Pressed, next.Held, in.Held)
	next.Released = appendEdges(in.Released, in.Held, next.Held)
	return &next
}

// maxEdges bounds the edges of one tick, at twice the actions of a frame.
const maxEdges = 64

func appendEdges(edges, among, except []string) []string {
	edges = slices.Clip(edges)
	for _, action := range among {
		if len(edges) < maxEdges && !slices.Contains(except, action) && !slices.Contains(edges, action) {
			edges = append(edges, action)
		}
	}
	return edges
}
