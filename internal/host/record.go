package host

import (
	"context"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/sim/recording"
	"github.com/gameserver/gameserver/internal/step"
)

// recordingGrace is how long a stopping world waits for its recording's last write.
const recordingGrace = 5 * time.Second

// Recordings is where the host's recordings go.
func (h *Host) Recordings() recording.Folder { return h.options.Recordings }

// journal makes an engine that has just been made keep a journal, if the world is being recorded.
func (w *World) journal(e *engine.Engine) {
	starting := w.startedAt.IsZero()
	if w.recorder != nil || starting && w.host.options.Recordings.All {
		e.StartJournal()
	}
}

// record hands on the steps taken since it was last called.
func (w *World) record() {
	turns := w.engine.TakeTurns()
	if len(turns) == 0 {
		return
	}
	if w.recorder == nil {
		w.recorder = w.host.options.Recordings.Begin(w.ID.Kind, w.ID.Name, w.now(), w.log)
	}
	if !w.recorder.Add(turns) {
		w.endRecording("")
	}
}

// endRecording returns the recording that it ended, or nil.
func (w *World) endRecording(reason string) (ended *recording.Writer) {
	if ended, w.recorder = w.recorder, nil; ended != nil {
		ended.End(reason)
		w.engine.StopJournal()
	}
	return ended
}

// finishRecording is the last thing that a world does.
func (w *World) finishRecording() {
	if ended := w.endRecording("the world stopped (" + string(w.stopping) + ")"); ended != nil {
		ctx, cancel := context.WithTimeout(context.Background(), recordingGrace)
		defer cancel()
		_ = await(ctx, ended.Done()) // a recording that is cut short still replays
	}
}

// StartRecording records the world from now on, unless it is being recorded, and
// gives the recording's id. The plugins are built again from the tables, as in
// a reload, so that the world and its replay begin alike.
func (w *World) StartRecording(ctx context.Context) (string, error) {
	recorder, err := look(ctx, w, func() (*recording.Writer, error) {
		if w.recorder != nil {
			return w.recorder, nil
		}
		return w.rebuildRecorded()
	})
	if err == nil {
		err = await(ctx, recorder.Begun())
	}
	if err != nil {
		return "", err
	}
	if err := recorder.Err(); err != nil {
		return "", step.Errorf(CodeUnavailable, "the recording ended at once: %v", err)
	}
	return recorder.ID, nil
}

func (w *World) rebuildRecorded() (*recording.Writer, error) {
	next, err := w.engine.Rebuild(w.ctx, w.engine.Plan)
	if err != nil {
		return nil, err
	}
	next.StartJournal()
	outputs, err := build(next)
	if err != nil {
		return nil, step.Errorf(step.CodePluginFailed, "the world cannot be rebuilt for a recording: %v", err)
	}
	recorder := w.host.options.Recordings.Begin(w.ID.Kind, w.ID.Name, w.now(), w.log)
	w.recorder = recorder
	w.adoptRebuilt(next, outputs)
	return recorder, nil
}

// StopRecording ends the world's recording, and gives its id once the file is complete.
func (w *World) StopRecording(ctx context.Context) (string, error) {
	ended, err := look(ctx, w, func() (*recording.Writer, error) { return w.endRecording("an operator stopped it"), nil })
	if err != nil {
		return "", err
	}
	if ended == nil {
		return "", step.Errorf(CodeNotFound, "world %s is not being recorded", w.ID)
	}
	return ended.ID, await(ctx, ended.Done())
}

// Recording gives the id of the recording that is being made, or "".
func (w *World) Recording(ctx context.Context) (string, error) {
	return look(ctx, w, func() (string, error) {
		if w.recorder == nil {
			return "", nil
		}
		return w.recorder.ID, nil
	})
}
