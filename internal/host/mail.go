package host

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"github.com/gameserver/gameserver/internal/archive"
	"github.com/gameserver/gameserver/internal/auth"
	"github.com/gameserver/gameserver/internal/engine"
	"github.com/gameserver/gameserver/internal/step"
)

// A letter is the stored form of mail. It leaves the mailbox in the same write
// that stores its effect, which is what makes it happen exactly once.
type letter struct {
	Command string          `json:"command"`
	Input   json.RawMessage `json:"input"`
	Sender  string          `json:"sender"`
}

// mailState is how far a seat has got with its user's mailbox.
type mailState struct {
	// inbox has been read from the store and not yet given to the engine.
	inbox []archive.Message
	// opened has the ids given to the engine during this visit, and delivered
	// those that the next save deletes.
	opened    map[string]bool
	delivered []string
	// mailDue is set when the mailbox may have more.
	mailDue, fetchingMail bool
	mailRetryAt           time.Time
}

func (w *World) sendMail(sender string, request step.MailRequest) error {
	if err := auth.CheckUser(request.User); err != nil {
		return step.Errorf(step.CodeBadInput, "%v", err)
	}
	body, err := json.Marshal(letter{request.Command, request.Input, sender})
	if err != nil {
		return err
	}
	w.saver.mailAt = max(w.saver.mailAt+1, w.now().UnixNano())
	id := fmt.Sprintf("%016x-%s", w.saver.mailAt, rand.Text()[:12])
	w.saver.mail = append(w.saver.mail, archive.Mail{To: w.profileID(request.User), Message: archive.Message{ID: id, Body: body}})
	w.afterSave(nil, force)
	return nil
}

// announceMail tells the worlds that hold these profiles that they have mail.
func (h *Host) announceMail(mail []archive.Mail) {
	var to []archive.ProfileID
	for _, m := range mail {
		to = append(to, m.To)
	}
	if h.peers != nil && len(to) > 0 {
		go askAll(h.ctx, h.peers.mail, to)
		return
	}
	for _, id := range to {
		h.announceMailHere(id)
	}
}

func (h *Host) announceMailHere(to archive.ProfileID) {
	for _, w := range h.allWorlds() {
		if w.kind.ProfileGroup == to.Group && (w.lobby.holds(to.User) || !w.running.Load()) {
			w.post(func() {
				if st := w.seats[to.User]; st != nil {
					st.mailDue = true
				}
			}, nextTick)
		}
	}
}

func (w *World) fetchMail(st *seat) {
	if st.mailDue = false; st.hold == nil {
		return
	}
	st.fetchingMail = true
	w.offTick(func() func() {
		ctx, cancel := context.WithTimeout(w.ctx, joinPatience)
		defer cancel()
		mail, err := w.host.options.Archive.Mailbox(ctx, w.profileID(st.user))
		return func() {
			st.fetchingMail, st.inbox = false, mail
			if err != nil {
				w.log.Warn("could not read a mailbox", "user", st.user, "error", err)
				st.retryMail(w.now())
			} else if st.inEngine() && w.stopping == "" {
				w.deliverMail(st)
			}
		}
	})
}

const mailRetryTime = 5 * time.Second

func (m *mailState) retryMail(now time.Time) { m.mailDue, m.mailRetryAt = true, now.Add(mailRetryTime) }

func (m *mailState) markOpened(id string) {
	if m.opened == nil {
		m.opened = map[string]bool{}
	}
	m.opened[id] = true
}

func (w *World) deliverMail(st *seat) {
	for _, message := range st.inbox {
		var l letter
		if err := json.Unmarshal(message.Body, &l); err != nil {
			w.log.Error("left unreadable mail in its mailbox", "user", st.user, "id", message.ID, "error", err)
			continue
		}
		// Mail that this kind has no command for waits for another of the group.
		if st.opened[message.ID] || w.engine.Plan.Commands[l.Command] == nil {
			continue
		}
		st.markOpened(message.ID)
		origin := &step.Origin{Mail: message.ID, Receipt: &step.Receipt{Scope: st.user, Command: l.Command}}
		w.engine.Invoke(step.Item{Name: l.Command, Data: l.Input, User: st.user, Caller: step.ByPlugin, Sender: l.Sender, Origin: origin})
	}
	st.inbox = nil
}

func (w *World) answerMail(a engine.Answer) {
	user := a.Origin.Receipt.Scope
	st := w.seats[user]
	if a.Err != nil {
		w.log.Warn("mail failed", "user", user, "command", a.Origin.Receipt.Command, "kept", !a.Ran, "error", a.Err)
	}
	switch {
	case st == nil || st.hold == nil:
	case a.Ran:
		st.delivered = append(st.delivered, a.Origin.Mail)
		w.afterSave(nil, force)
	case a.Err.Code != step.CodeForbidden:
		delete(st.opened, a.Origin.Mail)
		st.retryMail(w.now())
	}
}
