package wsconn

import (
	"context"
	"crypto/rand"
	"sync"
)

// maxControlBytes bounds the pings and pongs that wait for their turn. Past it
// the older ones are dropped, as RFC 6455 allows.
const maxControlBytes = 4 << 10

// A writeQueue lets pings and pongs out between messages. The library would give
// each 5 s to be written and then close the connection, which on a backlog is
// far sooner than the watchdog does.
type writeQueue struct {
	socket *socket
	masked bool          // as a client's frames must be
	turn   chan struct{} // held while a message or control frames are written

	mu      sync.Mutex
	waiting []byte // whole control frames; a goroutine is on its way if there are any
}

func newWriteQueue(masked bool) *writeQueue {
	return &writeQueue{masked: masked, turn: make(chan struct{}, 1)}
}

func (q *writeQueue) takeTurn() { q.turn <- struct{}{} }
func (q *writeQueue) endTurn()  { <-q.turn }

// answerPing is the library's OnPingReceived, and tells it to send no pong itself.
func (q *writeQueue) answerPing(_ context.Context, payload []byte) bool {
	q.sendControl(pongOpcode, payload)
	return false
}

// sendControl never blocks.
func (q *writeQueue) sendControl(opcode byte, payload []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		go q.writeWaiting()
	}
	if len(q.waiting) > maxControlBytes {
		q.waiting = q.waiting[:0]
	}
	if !q.masked {
		q.waiting = appendMessage(q.waiting, opcode, payload)
		return
	}
	var key [maskBytes]byte
	rand.Read(key[:])
	q.waiting = append(append(q.waiting, finalFrame|opcode, maskedFrame|byte(len(payload))), key[:]...)
	for i, b := range payload {
		q.waiting = append(q.waiting, b^key[i%maskBytes])
	}
}

func (q *writeQueue) writeWaiting() {
	q.takeTurn()
	defer q.endTurn()
	q.mu.Lock()
	frames := q.waiting
	q.waiting = nil
	q.mu.Unlock()
	_, _ = q.socket.Write(frames) // Read and Write report a broken socket.
}
