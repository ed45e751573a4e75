package sockets

// A Poller is a player's connection that a world can read at the start of its
// tick, which spares the server a wake-up for each input.
type Poller interface {
	// Poll never blocks. It gives take frames in place of a Read that is waiting,
	// in order, and each is valid until take returns. One that take refuses goes
	// to that Read after all. Once Poll has been called, it must be called in
	// every tick until Close or StopPolling, as Read may leave small frames to it.
	Poll(take func(frame []byte) bool)
	// StopPolling leaves every frame to Read again, until the next Poll.
	StopPolling()
}
