package child

import (
	"time"

	"github.com/gameserver/gameserver/internal/step"
)

// An instance is the host's handle on a plugin in one world.
type instance struct {
	process *Process
	id      uint64
	// stream leads to the child that has the instance's state.
	stream  *stream
	replies chan reply
	out     step.Outbox
	// answerBytes is the size to expect of an answer: the largest lately, fading.
	answerBytes int

	// waiting is whether a step, for tick and sent in sentRound, has no reply yet.
	waiting         bool
	tick, sentRound uint64
	// Steps for ticks before suspectUntil run alone. That covers the parts into
	// which the engine splits an inbox that crashed.
	suspectUntil uint64

	// deadline is for the calls of deadlineRound.
	deadline      time.Time
	deadlineRound uint64
	timer         *time.Timer
}

func (i *instance) Health() step.Health {
	switch i.process.phase.Load().State {
	case Running:
		return step.Up
	case Failed:
		return step.Failed
	default:
		return step.Down
	}
}

func (i *instance) Step(round uint64, in *step.Inbox) (*step.Outbox, error) {
	if in.Reset != nil {
		i.stream = i.process.phase.Load().stream
	}
	if i.stream == nil {
		return nil, step.ErrLost
	}
	if i.deadline.IsZero() || round != i.deadlineRound {
		i.deadline, i.deadlineRound = time.Now().Add(i.process.options.StepDeadline), round
	}
	message := encodeInbox(i.id, in)
	size := roughSize(message)
	if !i.stream.submit(&flight{step: message, size: size, work: size + i.answerBytes, suspect: in.Tick < i.suspectUntil, replies: i.replies}) {
		return nil, step.ErrLost
	}
	if in.Reset != nil {
		// The answer to a reset says nothing of the size of the next, but the state may.
		i.answerBytes = size
	}
	i.waiting, i.tick, i.sentRound = true, in.Tick, round
	return i.Resume(round)
}

func (i *instance) Resume(round uint64) (*step.Outbox, error) {
	if !i.waiting {
		return nil, step.ErrLost
	}
	r, ok := i.await(round)
	if !ok {
		return nil, step.ErrLate
	}
	i.waiting = false
	if r.suspect {
		i.suspectUntil = i.tick + 1
	}
	if r.err != nil {
		return nil, r.err
	}
	i.answerBytes = max(len(r.answer.Writes)+len(r.answer.Shows), i.answerBytes-i.answerBytes/8)
	if err := decodeOutbox(r.answer, &i.out); err != nil {
		return nil, err
	}
	return &i.out, nil
}

// await only polls for a step from an earlier round.
func (i *instance) await(round uint64) (r reply, ok bool) {
	if round == i.sentRound {
		if i.timer == nil {
			i.timer = time.NewTimer(0)
		}
		i.timer.Reset(time.Until(i.deadline))
		defer i.timer.Stop()
		select {
		case r = <-i.replies:
			return r, true
		case <-i.timer.C:
		}
	}
	select {
	case r = <-i.replies:
		return r, true
	default:
		return r, false
	}
}

func (i *instance) Close() {
	if i.stream != nil {
		i.stream.forget(i.id)
	}
	i.stream, i.waiting = nil, false
}
