package http

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
)

const (
	// windowBytes bounds the frames that are unread, and again those kept for a
	// stream to resume from. Either may go over by one frame.
	windowBytes = 256 << 10
	// frameOverhead is what a frame costs beside its bytes.
	frameOverhead = 32
)

var (
	errCursorAhead = errors.New("no frame with that number has been sent")
	errCursorLost  = errors.New("the frames after this cursor are no longer kept")
	errReplaced    = errors.New("another request is reading this connection")
)

// outbox holds a connection's frames, numbered from 1, until the client has
// them. A poll acknowledges frames. A stream cannot, so frames written to one
// count as read but are kept a while longer.
type outbox struct {
	mu      sync.Mutex
	changed sync.Cond

	frames  [][]byte // each is immutable
	dropped uint64   // how many came before frames[0]
	read    int      // how many of frames count as read

	readBytes, unreadBytes int

	reader uint64 // the ticket of the request that may read
	closed bool
}

func newOutbox() *outbox {
	o := &outbox{}
	o.changed.L = &o.mu
	return o
}

// put adds a copy of frame, waiting while the window is full.
func (o *outbox) put(frame []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.unreadBytes >= windowBytes && !o.closed {
		o.changed.Wait()
	}
	if o.closed {
		return io.ErrClosedPipe
	}
	o.frames = append(o.frames, oneLine(frame))
	o.unreadBytes += cost(frame)
	o.changed.Broadcast()
	return nil
}

// oneLine copies a frame without line breaks, which would split an event. In
// JSON they can only be white space.
func oneLine(frame []byte) []byte {
	line := bytes.Clone(frame)
	for i, b := range line {
		if b == '\n' || b == '\r' {
			line[i] = ' '
		}
	}
	return line
}

func cost(frame []byte) int { return len(frame) + frameOverhead }

// resume acknowledges the frames up to cursor, and returns a ticket to read the
// rest that cancels the one before.
func (o *outbox) resume(cursor uint64) (ticket uint64, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case cursor < o.dropped:
		return 0, errCursorLost
	case cursor > o.dropped+uint64(len(o.frames)):
		return 0, errCursorAhead
	}
	o.markRead(cursor)
	for o.dropped < cursor {
		o.dropOldest()
	}
	o.reader++
	o.changed.Broadcast()
	return o.reader, nil
}

// after waits for the frames that follow cursor. It gives none if ctx ends
// first, and io.EOF if there will be none.
func (o *outbox) after(ctx context.Context, ticket, cursor uint64) ([][]byte, error) {
	defer context.AfterFunc(ctx, o.wake)()
	o.mu.Lock()
	defer o.mu.Unlock()
	for {
		switch {
		case ticket != o.reader:
			return nil, errReplaced
		case cursor < o.dropped+uint64(len(o.frames)):
			return slices.Clone(o.frames[cursor-o.dropped:]), nil
		case o.closed:
			return nil, io.EOF
		case ctx.Err() != nil:
			return nil, nil
		}
		o.changed.Wait()
	}
}

// streamed records that the frames up to cursor went into a stream.
func (o *outbox) streamed(ticket, cursor uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if ticket != o.reader {
		return
	}
	o.markRead(cursor)
	for o.read > 0 && o.readBytes-cost(o.frames[0]) >= windowBytes {
		o.dropOldest()
	}
	o.changed.Broadcast()
}

// exhausted reports whether no frame will ever follow cursor.
func (o *outbox) exhausted(cursor uint64) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.closed && cursor >= o.dropped+uint64(len(o.frames))
}

func (o *outbox) empty() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.frames) == 0
}

func (o *outbox) markRead(cursor uint64) {
	for ; o.dropped+uint64(o.read) < cursor; o.read++ {
		o.unreadBytes -= cost(o.frames[o.read])
		o.readBytes += cost(o.frames[o.read])
	}
}

// dropOldest forgets a frame that counts as read.
func (o *outbox) dropOldest() {
	o.readBytes -= cost(o.frames[0])
	o.frames[0] = nil
	o.frames = o.frames[1:]
	o.dropped++
	o.read--
}

func (o *outbox) wake() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.changed.Broadcast()
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.changed.Broadcast()
}

// discard empties a closed outbox, so that every cursor is exhausted.
func (o *outbox) discard() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.frames, o.dropped, o.read = nil, 0, 0
	o.reader++
}
