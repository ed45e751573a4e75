package host

import (
	"context"
	"errors"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/wire"
)

// Kick makes a user leave, and reports whether they were there.
func (w *World) Kick(ctx context.Context, user string, reason *step.Error) (bool, error) {
	return look(ctx, w, func() (bool, error) {
		w.finishCommands()
		return w.kick(user, reason), nil
	})
}

// KickEverywhere makes a user leave every world that they are in.
func (h *Host) KickEverywhere(ctx context.Context, user string, reason *step.Error) error {
	for _, w := range h.Worlds() {
		if !w.lobby.holds(user) {
			continue
		}
		if _, err := w.Kick(ctx, user, reason); err != nil && !errors.Is(err, ErrStopped) {
			return err
		}
	}
	return nil
}

// Announce sends every member the event host.announcement.
func (w *World) Announce(ctx context.Context, text string) error {
	return w.change(ctx, func() error {
		w.sendEvent(step.Message{Name: "host.announcement", Data: mustJSON(map[string]string{"text": text})})
		return nil
	})
}

const pauseEvent = "host.paused"

func pauseMessage(paused bool) step.Message {
	return step.Message{Name: pauseEvent, Data: mustJSON(map[string]bool{"paused": paused})}
}

func pauseFrame(paused bool) []byte {
	message := pauseMessage(paused)
	return wire.Event(message.Name, message.Data)
}

// SetPaused stops or restarts the world's time, and sends every member the
// event host.paused. In a paused world players still come and go, and commands
// run, except those of players.
func (w *World) SetPaused(ctx context.Context, paused bool) error {
	return w.change(ctx, func() error {
		if w.paused != paused {
			w.paused = paused
			w.sendEvent(pauseMessage(paused))
		}
		return nil
	})
}

// StepOnce runs one tick of a paused world.
func (w *World) StepOnce(ctx context.Context) error {
	return w.change(ctx, func() error {
		if !w.paused {
			return step.Errorf(CodeNotPaused, "world %s must be paused to be stepped", w.ID)
		}
		if !w.tenured() {
			return errOutOfTouch()
		}
		w.advance(true)
		return nil
	})
}
