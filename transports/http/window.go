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

// sendWindow holds a connection's frames, numbered from 1, until the client has
// them. A poll acknowledges frames. A stream cannot, so frames written to one
// count as read but are kept a while longer.
type sendWindow struct {
	mu      sync.Mutex
	changed sync.Cond

	frames  [][]byte // each is immutable
	dropped uint64   // how many came before frames[0]
	read    int      // how many of frames count as read

	readBytes, unreadBytes int

	reader uint64 // the ticket of the request that may read
	closed bool
}

func newSendWindow() *sendWindow {
	win := &sendWindow{}
	win.changed.L = &win.mu
	return win
}

// put adds a copy of frame, waiting while the window is full.
func (win *sendWindow) put(frame []byte) error {
	win.mu.Lock()
	defer win.mu.Unlock()
	for win.unreadBytes >= windowBytes && !win.closed {
		win.changed.Wait()
	}
	if win.closed {
		return io.ErrClosedPipe
	}
	win.frames = append(win.frames, oneLine(frame))
	win.unreadBytes += cost(frame)
	win.changed.Broadcast()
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

// acknowledges reports whether cursor is past a frame that is still kept.
func (win *sendWindow) acknowledges(cursor uint64) bool {
	win.mu.Lock()
	defer win.mu.Unlock()
	return cursor > win.dropped && cursor <= win.dropped+uint64(len(win.frames))
}

// resume acknowledges the frames up to cursor, and returns a ticket to read the
// rest that cancels the one before.
func (win *sendWindow) resume(cursor uint64) (ticket uint64, err error) {
	win.mu.Lock()
	defer win.mu.Unlock()
	switch {
	case cursor < win.dropped:
		return 0, errCursorLost
	case cursor > win.dropped+uint64(len(win.frames)):
		return 0, errCursorAhead
	}
	win.markRead(cursor)
	for win.dropped < cursor {
		win.dropOldest()
	}
	win.reader++
	win.changed.Broadcast()
	return win.reader, nil
}

// after waits for the frames that follow cursor. It gives none if ctx ends
// first, and io.EOF if there will be none.
func (win *sendWindow) after(ctx context.Context, ticket, cursor uint64) ([][]byte, error) {
	defer context.AfterFunc(ctx, win.wake)()
	win.mu.Lock()
	defer win.mu.Unlock()
	for {
		switch {
		case ticket != win.reader:
			return nil, errReplaced
		case cursor < win.dropped+uint64(len(win.frames)):
			return slices.Clone(win.frames[cursor-win.dropped:]), nil
		case win.closed:
			return nil, io.EOF
		case ctx.Err() != nil:
			return nil, nil
		}
		win.changed.Wait()
	}
}

// streamed records that the frames up to cursor went into a stream.
func (win *sendWindow) streamed(ticket, cursor uint64) {
	win.mu.Lock()
	defer win.mu.Unlock()
	if ticket != win.reader {
		return
	}
	win.markRead(cursor)
	for win.read > 0 && win.readBytes-cost(win.frames[0]) >= windowBytes {
		win.dropOldest()
	}
	win.changed.Broadcast()
}

// exhausted reports whether no frame will ever follow cursor.
func (win *sendWindow) exhausted(cursor uint64) bool {
	win.mu.Lock()
	defer win.mu.Unlock()
	return win.closed && cursor >= win.dropped+uint64(len(win.frames))
}

func (win *sendWindow) empty() bool {
	win.mu.Lock()
	defer win.mu.Unlock()
	return len(win.frames) == 0
}

func (win *sendWindow) markRead(cursor uint64) {
	for ; win.dropped+uint64(win.read) < cursor; win.read++ {
		win.unreadBytes -= cost(win.frames[win.read])
		win.readBytes += cost(win.frames[win.read])
	}
}

// dropOldest forgets a frame that counts as read.
func (win *sendWindow) dropOldest() {
	win.readBytes -= cost(win.frames[0])
	win.frames[0] = nil
	win.frames = win.frames[1:]
	win.dropped++
	win.read--
}

func (win *sendWindow) wake() {
	win.mu.Lock()
	defer win.mu.Unlock()
	win.changed.Broadcast()
}

func (win *sendWindow) close() {
	win.mu.Lock()
	defer win.mu.Unlock()
	win.closed = true
	win.changed.Broadcast()
}

// discard empties a closed window, so that every cursor is exhausted.
func (win *sendWindow) discard() {
	win.mu.Lock()
	defer win.mu.Unlock()
	win.frames, win.dropped, win.read = nil, 0, 0
	win.reader++
}
