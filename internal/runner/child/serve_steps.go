package child

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/gameserver/gameserver/internal/runner/pluginpb"
	"github.com/gameserver/gameserver/internal/step"
)

// maxLinger is how long an answer waits for slower worlds of its batch.
const maxLinger = 2 * time.Millisecond

// A task is a step, with the count of its batch's steps that are still running.
type task struct {
	step    *pluginpb.Step
	running *atomic.Int64
}

// Run gives each world a goroutine, as the host does, so that a slow one holds up no other.
func (s *server) Run(stream pluginpb.Plugin_RunServer) error {
	out := &answerQueue{due: time.NewTimer(maxLinger), flush: make(chan struct{}, 1)}
	out.due.Stop()
	go out.send(stream)
	worlds := map[uint64]chan task{}
	for {
		batch, err := stream.Recv()
		if err != nil {
			return err
		}
		running := new(atomic.Int64)
		running.Store(int64(len(batch.Steps)))
		for _, next := range batch.Steps {
			tasks := worlds[next.Instance]
			if tasks == nil {
				tasks = make(chan task, 1)
				worlds[next.Instance] = tasks
				go serveWorld(s.plugin().Open(), tasks, out)
			}
			tasks <- task{next, running}
		}
		for _, id := range batch.Closed {
			if tasks := worlds[id]; tasks != nil {
				close(tasks)
				delete(worlds, id)
			}
		}
		if batch.Ping {
			signal(out.flush)
		}
	}
}

func serveWorld(instance step.Instance, tasks <-chan task, out *answerQueue) {
	defer instance.Close()
	var in step.Inbox
	for t := range tasks {
		answer := answerStep(instance, t.step, &in)
		answer.Instance, in.Reset = t.step.Instance, nil
		out.add(answer)
		if t.running.Add(-1) == 0 {
			signal(out.flush)
		}
	}
}

func answerStep(instance step.Instance, message *pluginpb.Step, in *step.Inbox) *pluginpb.Answer {
	if err := decodeInbox(message, in); err != nil {
		return encodeFault(err)
	}
	out, err := instance.Step(0, in)
	if err != nil {
		return encodeFault(err)
	}
	return encodeOutbox(out)
}

// An answerQueue gathers answers into messages.
type answerQueue struct {
	flush chan struct{}

	mu      sync.Mutex
	answers []*pluginpb.Answer
	due     *time.Timer
}

func (q *answerQueue) add(answer *pluginpb.Answer) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.answers = append(q.answers, answer); len(q.answers) == 1 {
		q.due.Reset(maxLinger)
	}
}

func (q *answerQueue) send(stream pluginpb.Plugin_RunServer) {
	for done := stream.Context().Done(); ; {
		select {
		case <-q.flush:
		case <-q.due.C:
		case <-done:
			return
		}
		q.mu.Lock()
		message := &pluginpb.Answers{Answers: q.answers}
		q.answers = nil
		q.due.Stop()
		q.mu.Unlock()
		if stream.Send(message) != nil {
			return
		}
	}
}

// signal wakes the receiver of a channel that has room for one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
