package session

import (
	"sync"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/wire"
)

// controls is a member's input between two ticks. Readers write it directly,
// so that an input wakes no other goroutine.
type controls struct {
	mu      sync.Mutex
	input   *step.Input
	changed bool
	// author is the connection whose input is in force.
	author *Session
}

func (c *controls) set(s *Session, seq uint64, frame wire.Input) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if seq <= s.seq {
		return
	}
	next := step.Input{Held: frame.Held, Analog: frame.Analog, Pointer: (*step.Pointer)(frame.Pointer), Heading: frame.Heading}
	s.seq, c.input, c.changed, c.author = seq, c.input.Followed(next), true, s
}

// letGo ends a connection's part in the controls.
func (c *controls) letGo(s *Session) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s.seq = 1<<64 - 1
	if c.author == s {
		c.input, c.changed, c.author = c.input.Followed(step.Input{}), true, nil
	}
}

// take returns the input if it has changed, and notes how far each connection has got.
func (c *controls) take(sessions []*Session) (input *step.Input) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.changed {
		return nil
	}
	for _, s := range sessions {
		s.given = s.seq
	}
	input, c.input, c.changed = c.input, c.input.Steady(), false
	return input
}

// repeat makes the next tick give the input again, to plugins that lost it.
func (c *controls) repeat() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changed = c.input != nil
}
