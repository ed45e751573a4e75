package host

import (
	"context"
	"errors"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
)

const (
	// maxRunningJobs is per world; the rest wait their turn.
	maxRunningJobs = 32
	jobTimeout     = time.Minute
	jobRetryTime   = time.Second
)

// jobs is the slow work of one engine.
type jobs struct {
	ctx     context.Context
	cancel  context.CancelFunc
	waiting []engine.Job
	running int
}

// restartJobs abandons the last engine's jobs. A new engine asks for its own.
func (w *World) restartJobs() {
	if w.jobs.cancel != nil {
		w.jobs.cancel()
	}
	ctx, cancel := context.WithCancel(w.ctx)
	w.jobs = jobs{ctx: ctx, cancel: cancel}
}

func (w *World) queueJobs(added []engine.Job) {
	j := &w.jobs
	j.waiting = append(j.waiting, added...)
	for len(j.waiting) > 0 && j.running < maxRunningJobs && w.stopping == "" {
		job, ctx := j.waiting[0], j.ctx
		j.waiting, j.running = j.waiting[1:], j.running+1
		go func() {
			value, refusal := w.runJob(ctx, job)
			w.post(func() {
				if ctx.Err() == nil {
					j.running--
					w.engine.FinishJob(job.Table.Name, job.Key, value, refusal)
				}
			}, nextTick)
		}()
	}
}

// runJob tries until the plugin gives a result, or ctx ends.
func (w *World) runJob(ctx context.Context, job engine.Job) ([]byte, *step.Error) {
	for {
		attempt, cancel := context.WithTimeout(ctx, jobTimeout)
		value, err := job.Table.Plugin.Runner.RunJob(attempt, job.Table.Name, job.Row)
		cancel()
		if refusal, ok := errors.AsType[*step.Error](err); ok || err == nil {
			return value, refusal
		}
		if errors.Is(err, context.DeadlineExceeded) {
			return nil, step.Errorf(step.CodeRejected, "the job took over %s", jobTimeout)
		}
		if !w.host.pause(ctx, jobRetryTime) {
			return nil, nil
		}
	}
}
