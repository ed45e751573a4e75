package patter

import (
	"errors"
	"fmt"
	"slices"
)

// journal records how to take back each change, so that undoing a failed call
// or a checkpoint costs no more than the changes did.
type journal struct {
	undo       []func()
	undoErr    error // from a host's setter, while undoing
	checkpoint *Checkpoint
	calls      int   // in progress: more than one when a hook calls the engine
	work       int   // done by the outermost call
	fault      error // the limit that the call has passed
}

func (j *journal) record(undo func()) { j.undo = append(j.undo, undo) }

// put is m[key] = value, recorded.
func put[K comparable, V any](j *journal, m map[K]V, key K, value V) {
	if old, had := m[key]; had {
		j.record(func() { m[key] = old })
	} else {
		j.record(func() { delete(m, key) })
	}
	m[key] = value
}

func (j *journal) rewind(mark int) error {
	for _, undo := range slices.Backward(j.undo[mark:]) {
		undo()
	}
	j.forget(mark)
	err := j.undoErr
	j.undoErr = nil
	return err
}

func (j *journal) forget(mark int) {
	const worthReusing = 1024 // entries; one runaway call must not pin its memory
	if j.undo = slices.Delete(j.undo, mark, len(j.undo)); mark == 0 && cap(j.undo) > worthReusing {
		j.undo = nil
	}
}

// atomically runs change, and takes it back if it fails, passes a limit or panics.
func (j *journal) atomically(change func() error) (err error) {
	mark, kept := len(j.undo), false
	j.calls++
	defer func() {
		if !kept {
			if undoErr := j.rewind(mark); undoErr != nil {
				err = errors.Join(err, undoErr)
			}
		}
		if j.calls--; j.calls > 0 {
			return
		}
		j.work, j.fault = 0, nil
		if j.checkpoint == nil {
			j.forget(0)
		}
	}()
	if err = change(); err == nil {
		err = j.fault
	}
	kept = err == nil
	return err
}

// abort dooms the call in progress. Play stops at its next look at fault.
func (j *journal) abort(format string, args ...any) error {
	if j.fault == nil {
		j.fault = overLimit(format, args...)
	}
	return j.fault
}

// spend charges work to the call in progress, and reports whether it may go on.
func (j *journal) spend(work int) bool {
	if j.work += work; j.work > maxWork && j.fault == nil {
		j.fault = overLimit("one call took more than %d units of work", maxWork)
	}
	return j.fault == nil
}

// Checkpoint is a state of a whole engine that play can return to.
type Checkpoint struct{ journal *journal }

// Checkpoint marks the present state, until Commit or Rollback. Meanwhile, calls
// that discard or replace state fail with [ErrCheckpoint]: Checkpoint, Reset,
// Load, Swap, CloseFlow, RestoreFlow, RestoreShared, OpenFlow on an open id, and
// [Flow.Reset] of an older flow.
func (e *Engine) Checkpoint() (*Checkpoint, error) {
	if e.InCheckpoint() {
		return nil, ErrCheckpoint
	}
	e.checkpoint = &Checkpoint{&e.journal}
	return e.checkpoint, nil
}

// InCheckpoint reports whether a checkpoint is open.
func (e *Engine) InCheckpoint() bool { return e.checkpoint != nil }

// Commit closes the checkpoint and keeps what happened since.
func (c *Checkpoint) Commit() error {
	if err := c.close(); err != nil {
		return err
	}
	c.journal.forget(0)
	return nil
}

// Rollback closes the checkpoint and takes back every change since, in all
// flows and in the host's scopes. The locale and captions setting stay. If a
// host's setter fails, the rest is still taken back and its error is returned.
func (c *Checkpoint) Rollback() error {
	if err := c.close(); err != nil {
		return err
	}
	if err := c.journal.rewind(0); err != nil {
		return fmt.Errorf("rollback: %w", err)
	}
	return nil
}

func (c *Checkpoint) close() error {
	if c.journal == nil || c.journal.checkpoint != c {
		return errors.New("the checkpoint is not open")
	}
	c.journal.checkpoint = nil
	return nil
}
