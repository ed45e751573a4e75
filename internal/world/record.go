package world

import (
	"context"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/sim/recording"
	"github.com/gameserver/gameserver/internal/step"
)

// journal makes an engine that has just been made keep a journal, if the world is being recorded.
func (l *loop) journal(e *engine.Engine) {
	if l.recorder != nil || l.Phase() == Loading && l.env.Recordings.All {
		e.StartJournal()
	}
}

// record hands on the steps taken since it was last called.
func (l *loop) record() {
	turns := l.engine.TakeTurns()
	if len(turns) > 0 && l.recorder == nil {
		l.recorder = l.env.Recordings.Begin(l.ID.Kind, l.ID.Name, l.now(), l.log)
	}
	if len(turns) > 0 && !l.recorder.Add(turns) {
		endRecording(l, "")
	}
}

// endRecording returns the recording that it ended, or nil.
func endRecording(l *loop, reason string) (ended *recording.Writer) {
	if ended, l.recorder = l.recorder, nil; ended != nil {
		ended.End(reason)
		l.engine.StopJournal()
	}
	return ended
}

// recordingGrace is how long a stopping world waits for its recording's last write.
const recordingGrace = 5 * time.Second

func finishRecording(l *loop) {
	if ended := endRecording(l, "the world stopped ("+string(l.stopping)+")"); ended != nil {
		ctx, cancel := context.WithTimeout(context.Background(), recordingGrace)
		defer cancel()
		_ = Await(ctx, ended.Done()) // a recording that is cut short still replays
	}
}

// StartRecording records the world from now on, unless it is being recorded, and
// gives the recording's id. The plugins are built again from the tables, as in
// a reload, so that the world and its replay begin alike.
func (w *World) StartRecording(ctx context.Context) (string, error) {
	recorder, err := look(ctx, w, func(l *loop) (*recording.Writer, error) {
		if l.recorder != nil {
			return l.recorder, nil
		}
		next, outputs, err := rebuild(w.depot.ctx, l, l.engine.Plan, true)
		if err != nil {
			return nil, step.Errorf(step.CodePluginFailed, "the world cannot be rebuilt for a recording: %v", err)
		}
		recorder := w.env.Recordings.Begin(w.ID.Kind, w.ID.Name, w.now(), w.log)
		l.recorder = recorder
		l.swap(next, outputs, l.engine.Tables.Epoch)
		return recorder, nil
	})
	if err == nil {
		err = Await(ctx, recorder.Begun())
	}
	if err != nil {
		return "", err
	}
	if err := recorder.Err(); err != nil {
		return "", step.Errorf(step.CodeUnavailable, "the recording ended at once: %v", err)
	}
	return recorder.ID, nil
}

// StopRecording ends the world's recording, and gives its id once the file is complete.
func (w *World) StopRecording(ctx context.Context) (string, error) {
	ended, err := look(ctx, w, func(l *loop) (*recording.Writer, error) { return endRecording(l, "an operator stopped it"), nil })
	if err != nil {
		return "", err
	}
	if ended == nil {
		return "", step.Errorf(step.CodeNotFound, "world %s is not being recorded", w.ID)
	}
	return ended.ID, Await(ctx, ended.Done())
}

// Recording gives the id of the recording that is being made, or "".
func (w *World) Recording(ctx context.Context) (string, error) {
	return look(ctx, w, func(l *loop) (string, error) {
		if l.recorder == nil {
			return "", nil
		}
		return l.recorder.ID, nil
	})
}
