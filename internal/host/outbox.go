package host

import (
	"sync"
)

// An outbox is the frames that wait for one connection's writer.
//
// State is never queued for long. When too many diffs wait they are dropped and
// the outbox turns stale: it then holds back results and events, so that none
// overtakes the state that shows its effect, until a baseline goes before them.
type outbox struct {
	maxMessageBytes int
	// ready tells the writer to look.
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
	select {
	case o.ready <- struct{}{}:
	default:
	}
}

// sendMessage queues a result, event or warning. It reports false if that
// would pass the bound.
func (o *outbox) sendMessage(frame []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed || o.messageBytes > o.maxMessageBytes {
		return o.closed
	}
	o.waiting.add(frame, false)
	if o.messageBytes += len(frame); !o.stale {
		o.wake()
	}
	return true
}

// sendDiff queues a diff. It reports false, and turns stale, if the client is too far behind.
func (o *outbox) sendDiff(frame []byte, maxDiffs int) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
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
	o.keepMessagesAfter(frames{})
	o.diffs, o.diffBytes, o.stale = 0, 0, true
}

func (o *outbox) keepMessagesAfter(front frames) {
	for frame, isState := range o.waiting.all {
		if !isState {
			front.add(frame, false)
		}
	}
	o.waiting = front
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
	var front frames
	if o.welcome != nil {
		front.add(o.welcome, true)
	}
	front.add(baseline, true)
	o.keepMessagesAfter(front)
	o.stale = false
	o.wake()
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

// take swaps the frames that the writer has written for those that wait.
func (o *outbox) take(written *frames) (more, closed bool) {
	written.reset()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.writing = !o.stale && len(o.waiting.marks) > 0; o.writing {
		*written, o.waiting = o.waiting, *written
		o.diffs, o.diffBytes, o.messageBytes, o.welcome = 0, 0, 0, nil
	}
	return o.writing, o.closed
}
