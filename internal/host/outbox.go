package host

import (
	"sync"

	"github.com/gameserver/gameserver/transports"
)

// An outbox is the frames that wait for one connection's writer. A frame that
// the connection can take at once skips it, and while all do there is no writer.
//
// State is never queued for long. When too many diffs wait they are dropped and
// the outbox turns stale: it then holds back results and events, so that none
// overtakes the state that shows its effect, until a baseline goes before them.
type outbox struct {
	maxMessageBytes int
	// direct is nil if the connection's writes may all block.
	direct transports.TryWriter
	// write is the writer, and ready tells it to look.
	write func()
	ready chan struct{}
	// onClose starts the timer that cuts off a client that does not read its
	// last frames, and returns what stops it.
	onClose   func() (stop func() bool)
	stopTimer func() bool

	mu      sync.Mutex
	waiting frames
	// welcome goes before every baseline until the writer has taken one.
	welcome                        []byte
	diffs, diffBytes, messageBytes int
	stale, writing, closed         bool
	// dismissed tells the writer that it is not needed, and unmanned that it has gone.
	dismissed, unmanned bool
}

// maxDiffBytes bounds the waiting diffs when they are large.
const maxDiffBytes = 1 << 20

// frames is a run of frames in one buffer.
type frames struct {
	data  []byte
	marks []frameMark
}

type frameMark struct {
	end     int
	isState bool
}

func (f *frames) add(frame []byte, isState bool) {
	f.data = append(f.data, frame...)
	f.marks = append(f.marks, frameMark{len(f.data), isState})
}

func (f *frames) all(yield func(frame []byte, isState bool) bool) {
	start := 0
	for _, mark := range f.marks {
		if !yield(f.data[start:mark.end], mark.isState) {
			return
		}
		start = mark.end
	}
}

// maxIdleBuffer is the most memory that a connection keeps between frames.
const maxIdleBuffer = 16 << 10

func (f *frames) reset() {
	if cap(f.data) > maxIdleBuffer {
		*f = frames{}
	}
	f.data, f.marks = f.data[:0], f.marks[:0]
}

func (o *outbox) wake() {
	if o.dismissed = false; o.unmanned {
		o.unmanned = false
		go o.write()
	} else {
		o.signal()
	}
}

func (o *outbox) signal() {
	select {
	case o.ready <- struct{}{}:
	default:
	}
}

// sendAtOnce reports whether the connection took a frame, with none ahead of it.
func (o *outbox) sendAtOnce(frame []byte) bool {
	if o.direct == nil || o.stale || o.writing || len(o.waiting.marks) > 0 || !o.direct.TryWrite(frame) {
		return false
	}
	if !o.unmanned {
		o.dismissed = true
		o.signal()
	}
	return true
}

// sendMessage queues a result, event or warning. It reports false if that
// would pass the bound.
func (o *outbox) sendMessage(frame []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed || o.messageBytes > o.maxMessageBytes {
		return o.closed
	}
	if o.sendAtOnce(frame) {
		return true
	}
	o.waiting.add(frame, false)
	if o.messageBytes += len(frame); !o.stale {
		o.wake()
	}
	return true
}

// sendDiff queues a diff. It reports false, and turns stale, if the client is too far behind.
// With handOff, the writer sends it in any case.
func (o *outbox) sendDiff(frame []byte, maxDiffs int, handOff bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed || !handOff && o.sendAtOnce(frame) {
		return true
	}
	if o.diffs >= maxDiffs || o.diffBytes > maxDiffBytes {
		o.dropState()
		return false
	}
	o.waiting.add(frame, true)
	o.diffs, o.diffBytes = o.diffs+1, o.diffBytes+len(frame)
	o.wake()
	return true
}

func (o *outbox) makeStale() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.dropState()
	}
}

func (o *outbox) dropState() {
	held := o.waiting
	o.waiting, o.diffs, o.diffBytes, o.stale = frames{}, 0, 0, true
	o.waiting.addMessagesOf(held)
}

func (f *frames) addMessagesOf(other frames) {
	for frame, isState := range other.all {
		if !isState {
			f.add(frame, false)
		}
	}
}

// canTakeBaseline reports whether the client has read all that it was sent.
func (o *outbox) canTakeBaseline() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return !o.writing && !o.closed
}

// sendBaseline ends staleness. A welcome, if given, goes first.
func (o *outbox) sendBaseline(welcome, baseline []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	if welcome != nil {
		o.welcome = welcome
	}
	held := o.waiting
	o.waiting, o.stale = frames{}, false
	if o.welcome != nil && o.sendAtOnce(o.welcome) {
		o.welcome = nil
	} else if o.welcome != nil {
		o.waiting.add(o.welcome, true)
	}
	if !o.sendAtOnce(baseline) {
		o.waiting.add(baseline, true)
	}
	if o.waiting.addMessagesOf(held); len(o.waiting.marks) > 0 {
		o.wake()
	}
}

// close lets the writer finish with last, if given. Only the first call counts.
func (o *outbox) close(last []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	if o.stale || o.messageBytes > o.maxMessageBytes {
		o.waiting = frames{}
	}
	if last != nil {
		o.waiting.add(last, false)
	}
	o.closed, o.stale, o.stopTimer = true, false, o.onClose()
	o.wake()
}

// finish is called when the writer is done.
func (o *outbox) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stopTimer != nil {
		o.stopTimer()
	}
	o.closed, o.waiting = true, frames{}
}

// An order is what the writer is to do next.
type order int

const (
	writeBatch order = iota
	awaitFrames
	standDown
	hangUp
)

// take swaps the frames that the writer has written for those that wait.
func (o *outbox) take(written *frames) order {
	written.reset()
	o.mu.Lock()
	defer o.mu.Unlock()
	switch o.writing = !o.stale && len(o.waiting.marks) > 0; {
	case o.writing:
		*written, o.waiting = o.waiting, *written
		o.diffs, o.diffBytes, o.messageBytes, o.welcome = 0, 0, 0, nil
		return writeBatch
	case o.closed:
		return hangUp
	case o.dismissed:
		o.unmanned = true
		return standDown
	}
	return awaitFrames
}
