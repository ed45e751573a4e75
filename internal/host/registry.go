package host

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/suggest"
)

// MaxParamsBytes bounds a world's creation parameters.
const MaxParamsBytes = 64 << 10

var worldName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Start says how to start a world that is not running.
type Start struct {
	// Params are the parameters of a world that has no save.
	Params json.RawMessage
	// ByPlayer subjects the start to the kind's rule on who may create worlds.
	ByPlayer bool
	// Slot, if set and the active slot cannot be loaded, takes that slot's place.
	Slot string

	// place lets another node of the cluster start it.
	place bool
	// paused starts it with its time stopped.
	paused bool
}

// Kind returns a kind, or an error with [CodeNotFound].
func (h *Host) Kind(name string) (*Kind, error) {
	if k := h.kinds[name]; k != nil {
		return k, nil
	}
	name = name[:min(len(name), 64)]
	return nil, step.Errorf(CodeNotFound, "there is no kind %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(h.kinds))))
}

// KindOf checks a world's name and returns its kind.
func (h *Host) KindOf(id archive.WorldID) (*Kind, error) {
	k, err := h.Kind(id.Kind)
	if err == nil && !worldName.MatchString(id.Name) {
		return nil, step.Errorf(CodeBadName, "a world's name is 1 to 64 letters, digits, _ or -")
	}
	return k, err
}

// lookUp returns the world of that id in any state, or nil.
func (h *Host) lookUp(id archive.WorldID) *World {
	h.mu.Lock()
	defer h.mu.Unlock()
	if k := h.kinds[id.Kind]; k != nil {
		return k.worlds[id.Name]
	}
	return nil
}

// Running returns a running world, or an error with [CodeNotFound]. It starts none.
func (h *Host) Running(id archive.WorldID) (*World, error) {
	if _, err := h.KindOf(id); err != nil {
		return nil, err
	}
	if w := h.lookUp(id); w != nil && w.running.Load() {
		return w, nil
	}
	return nil, step.Errorf(CodeNotFound, "world %s is not running", id)
}

// Use calls do with a running world, starting it if need be. If do gives
// [ErrStopped], it is called again with the world's successor. In a cluster,
// the error is a [*cluster.ElsewhereError] for another node's world.
func (h *Host) Use(ctx context.Context, id archive.WorldID, start Start, do func(*World) error) error {
	k, err := h.KindOf(id)
	if err != nil {
		return err
	}
	if err := checkParams(start.Params); err != nil {
		return err
	}
	start.place = h.peers != nil && cluster.MayPlace(ctx)
	for {
		h.mu.Lock()
		w, err := h.findOrStart(k, id.Name, start)
		h.mu.Unlock()
		if err != nil {
			return err
		}
		if err = w.awaitStart(ctx); err == nil {
			err = do(w)
		} else if w.start.ByPlayer && !start.ByPlayer || w.start.place && !start.place {
			err = ErrStopped // what that caller could not start here, this one may
		}
		if !errors.Is(err, ErrStopped) {
			return err
		}
		if err := await(ctx, w.done); err != nil {
			return err
		}
	}
}

// findOrStart is called with h.mu held.
func (h *Host) findOrStart(k *Kind, name string, start Start) (*World, error) {
	switch w := k.worlds[name]; {
	case h.draining:
		return nil, errDraining()
	case w != nil:
		return w, nil
	case h.peers == nil && len(k.worlds) >= k.MaxWorlds:
		return nil, k.errTooManyWorlds()
	}
	w := newWorld(h, k, name, start)
	k.worlds[name] = w
	go w.live()
	return w, nil
}

func (k *Kind) errTooManyWorlds() *step.Error {
	return step.Errorf(CodeTooManyWorlds, "%d worlds of kind %s are running, which is the most allowed", k.MaxWorlds, k.Name)
}

func (h *Host) forget(w *World) {
	w.releaseClaim()
	h.mu.Lock()
	delete(w.kind.worlds, w.ID.Name)
	h.mu.Unlock()
	close(w.done)
}

// WithStore calls do as the only writer of a world's saves, whether or not the
// world is running. It starts no world. If one is running, it has just been
// saved, and do must leave its active slot alone.
func (h *Host) WithStore(ctx context.Context, id archive.WorldID, do func(ctx context.Context, stored *archive.World, running bool) error) error {
	k, err := h.KindOf(id)
	if err != nil {
		return err
	}
	for {
		h.mu.Lock()
		w := k.worlds[id.Name]
		if w == nil {
			w = newWorld(h, k, id.Name, Start{})
			k.worlds[id.Name] = w
			h.mu.Unlock()
			return w.standIn(ctx, do)
		}
		h.mu.Unlock()
		if w.awaitStart(ctx) == nil {
			if err := w.withStore(ctx, do); !errors.Is(err, ErrStopped) {
				return err
			}
		}
		if err := await(ctx, w.done); err != nil {
			return err
		}
	}
}

// standIn keeps the world from starting while do runs.
func (w *World) standIn(ctx context.Context, do func(context.Context, *archive.World, bool) error) error {
	defer w.abandonStart(ErrStopped)
	if err := w.claim(ctx, cluster.Claim{}); err != nil {
		return err
	}
	stored, err := w.leasedArchive().OpenWorld(ctx, w.ID)
	if err != nil {
		return err
	}
	return errors.Join(do(ctx, stored, false), stored.Close(ctx))
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	default:
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
