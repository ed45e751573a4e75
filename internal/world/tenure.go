package world

import (
	"time"

	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/store"
)

// keepTenure tells the players when the world is suspended and when it resumes,
// and reports whether it may tick.
func (l *loop) keepTenure(now time.Time) bool {
	tenured := l.tenured()
	switch {
	case !tenured && !l.outage:
		l.log.Warn("the world is paused until this node has a lease again")
		l.audience.SendEvent(step.Message{Name: pauseEvent, Data: mustJSON(map[string]any{"paused": true, "reason": "outage"})})
	case tenured && l.outage:
		l.roster.RenewGrace(now.Add(l.Kind.ReconnectGrace))
		l.idleSince = time.Time{}
		l.log.Info("the world has resumed")
		l.audience.SendEvent(pauseMessage(l.paused))
	}
	l.outage = !tenured
	return tenured
}

func reclaimed(l *loop, lease store.Guard, err error) {
	switch phase := l.tenure.Reclaimed(lease, err); {
	case l.Phase() == Stopped:
	case phase == cluster.Lost:
		l.giveUp(err)
	case phase == cluster.Proving:
		l.roster.ReplaceProfiles()
		afterSave(l, func(err error) {
			if err == nil {
				l.tenure.Proved(lease)
			}
		})
	}
}
