package world

import (
	"context"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/world/calls"
	"github.com/gameserver/gameserver/internal/world/post"
	"github.com/gameserver/gameserver/internal/world/seats"
)

// NotifyMail says that a user's mailbox has more.
func (w *World) NotifyMail(user string) {
	w.tasks.add(nextTick, func(l *loop) {
		if w.Phase() == Running {
			l.post.Notify(user)
		}
	})
}

// mailPollTime bounds how long mail waits if whoever sent it died before saying so.
const mailPollTime = time.Minute

// tendMail reads the next page of a member's mailbox, if that is due.
func (l *loop) tendMail(seat *seats.Seat, now time.Time) {
	after, due := l.post.Due(seat.User, now)
	if !due {
		return
	}
	l.tasks.offTick(func() func() {
		ctx, cancel := context.WithTimeout(l.depot.ctx, JoinTimeout)
		defer cancel()
		page, err := l.depot.readMail(ctx, seat.User, after)
		return func() {
			switch {
			case !seat.IsMember() || l.Phase() != Running:
			case err != nil:
				l.log.Warn("could not read a mailbox", "user", seat.User, "error", err)
				l.post.Unread(seat.User, l.now())
			default:
				l.deliverMail(seat.User, page)
			}
		}
	})
}

func (l *loop) deliverMail(user string, page []post.Entry) {
	letters, unreadable := l.post.Read(user, page, func(letter *post.Letter) bool {
		return l.engine.Plan.Commands[letter.Command] != nil || letter.Hops > 0 && slices.Contains(step.HostCommands(), letter.Command)
	})
	for _, id := range unreadable {
		l.complaints.log(l, "left unreadable mail in its mailbox", "user", user, "id", id)
	}
	for _, letter := range letters {
		c := calls.Letter(letter.ID, user, letter.StoredCall, letter.RestOf)
		c.Reply = func(o calls.Outcome) {
			if fate := l.post.Handled(user, letter.ID, o.Err, o.Ran, l.now()); fate == post.Delivered {
				l.durable = l.saver.Want()
			} else if l.Phase() == Running {
				l.complaints.log(l, "mail failed: "+string(fate), "user", user, "id", letter.ID, "command", letter.Command, "error", o.Err)
			}
		}
		l.begin(c)
	}
}
