package world

import (
	"context"

	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/step"
)

// Announce sends every member the event host.announcement.
func (w *World) Announce(ctx context.Context, text string) error {
	return tell(ctx, w, func(l *loop, done func(error)) {
		l.audience.SendEvent(step.Message{Name: "host.announcement", Data: mustJSON(map[string]string{"text": text})})
		done(nil)
	})
}

const pauseEvent = "host.paused"

func pauseMessage(paused bool) step.Message {
	return step.Message{Name: pauseEvent, Data: mustJSON(map[string]bool{"paused": paused})}
}

// SetPaused stops or restarts the world's time, and sends every member the
// event host.paused. In a paused world players still come and go, and commands
// run, except those of players.
func (w *World) SetPaused(ctx context.Context, paused bool) error {
	return tell(ctx, w, func(l *loop, done func(error)) {
		if l.paused != paused {
			l.paused = paused
			l.audience.SendEvent(pauseMessage(paused))
		}
		done(nil)
	})
}

// StepOnce runs one tick of a paused world.
func (w *World) StepOnce(ctx context.Context) error {
	return tell(ctx, w, func(l *loop, done func(error)) {
		switch {
		case !l.paused:
			done(step.Errorf(step.CodeNotPaused, "world %s must be paused to be stepped", w.ID))
		case !l.step(true):
			done(refusal.OutOfTouch())
		default:
			done(nil)
		}
	})
}
