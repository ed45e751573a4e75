package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/runner/child"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
)

// Reload starts a plugin afresh in each kind that has it, or only in one if
// kind is set, and moves the running worlds to it. A plugin in process has its
// Setup run again, which rereads its files. In a kind where this fails, the old
// one goes on; the error joins an [*Error] for each such kind.
func (f *Fleet) Reload(ctx context.Context, name, kind string) error {
	var errs []error
	for _, m := range f.members {
		if m.Name == name && (kind == "" || m.Kind == kind) {
			errs = append(errs, f.reload(ctx, m))
		}
	}
	if len(errs) == 0 {
		return step.Errorf(step.CodeNotFound, "no such plugin is configured")
	}
	return errors.Join(errs...)
}

func (f *Fleet) reload(ctx context.Context, m *member) error {
	f.reloading.Lock()
	defer f.reloading.Unlock()
	if err := f.replace(ctx, m); err != nil {
		f.log.Error("could not reload a plugin; the old one goes on", "kind", m.Kind, "plugin", m.Name, "error", err)
		return &Error{m.Kind, m.Name, err}
	}
	f.log.Info("reloaded a plugin", "kind", m.Kind, "plugin", m.Name, "version", m.runner.Declaration().Version)
	return nil
}

func (f *Fleet) replace(ctx context.Context, m *member) error {
	if f.ctx.Err() != nil || f.host.Draining() {
		return errors.New("the server is stopping")
	}
	next, err := f.launch(ctx, m)
	if err != nil {
		return fmt.Errorf("the new one did not start: %w", err)
	}
	plan, err := engine.Link(f.runnersOf(m.kind, m, next))
	if err == nil {
		for _, unrouted := range f.checkMail(m.kind, plan) {
			err = errors.Join(err, unrouted)
		}
	}
	if err == nil {
		err = f.replan(ctx, m, plan)
	}
	if err != nil {
		closeRunner(next)
		return err
	}
	f.mu.Lock()
	old := m.runner
	m.runner, m.reloads = next, m.reloads+1
	if process, ok := old.(*child.Process); ok {
		m.restarts += process.Status().Restarts
	}
	f.mu.Unlock()
	closeRunner(old)
	return nil
}

func (f *Fleet) replan(ctx context.Context, m *member, plan *engine.Plan) error {
	apply := func() error { return f.host.Replan(ctx, m.kind, plan) }
	if f.Guard == nil {
		return apply()
	}
	running := false
	for _, w := range f.host.Worlds() {
		running = running || w.ID.Kind == m.Kind
	}
	return f.Guard(ctx, m.Kind, plan, running, apply)
}

// watchInterval is how often files are looked at. One counts as changed once it
// has stayed the same for a whole interval, so a half-written program is not run.
const watchInterval = 250 * time.Millisecond

// Watch reloads each child when its program, or a file among its arguments,
// changes. It returns when the fleet is closed.
func (f *Fleet) Watch() {
	running, seen := map[*member][]stamp{}, map[*member][]stamp{}
	for _, m := range f.members {
		if m.InProcess == nil {
			running[m] = m.stamps()
		}
	}
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-f.ctx.Done():
			return
		case <-ticker.C:
		}
		for m := range running {
			now := m.stamps()
			if now[0] != (stamp{}) && slices.Equal(now, seen[m]) && !slices.Equal(now, running[m]) {
				running[m] = now
				_ = f.reload(f.ctx, m) // it logs its outcome
			}
			seen[m] = now
		}
	}
}

// A stamp is zero for what is not a file.
type stamp struct{ size, modified int64 }

// stamps describes the program and then each argument.
func (m *member) stamps() []stamp {
	paths := append([]string{}, m.Command...)
	if len(paths) == 0 {
		self, _ := os.Executable() // with none, nothing is watched
		paths = []string{self}
	} else if found, err := exec.LookPath(paths[0]); err == nil {
		paths[0] = found
	}
	stamps := make([]stamp, len(paths))
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(m.Dir, path)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			stamps[i] = stamp{info.Size(), info.ModTime().UnixNano()}
		}
	}
	return stamps
}
