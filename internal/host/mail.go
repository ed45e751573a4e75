package host

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// mailState is how far a seat has got with its user's mailbox. A letter leaves
// that in the same write that stores its effect, so it happens exactly once.
type mailState struct {
	// inbox has been read from the store and not yet given to the engine.
	inbox []archive.Message
	// opened has the ids given to the engine during this visit, spent those that
	// have run, and delivered those of them that the next save deletes.
	opened           map[string]bool
	spent, delivered []string
	// mailDue is set when the mailbox may have more.
	mailDue, fetchingMail bool
	// failed stay opened until mailRetryAt, which is mailPause after a failure, or zero.
	failed      []string
	mailRetryAt time.Time
	mailPause   time.Duration
}

func (w *World) sendMail(sender string, request step.MailRequest) error {
	if err := step.CheckUser(request.User); err != nil {
		return step.Errorf(step.CodeBadInput, "%v", err)
	}
	if !slices.ContainsFunc(w.host.options.Kinds, func(k *Kind) bool {
		return k.ProfileGroup == w.kind.ProfileGroup && k.Plan().Profiles && k.Plan().Commands[request.Command] != nil
	}) {
		w.complain(engine.Incident{Plugin: sender, Message: fmt.Sprintf(
			"its mail for %.128s will wait: no kind of this profile group has both that command and a Profile table", request.Command)})
	}
	return w.postLetter(pluginCall{Command: request.Command, Input: request.Input, Sender: sender, User: request.User})
}

func (w *World) postLetter(letter pluginCall) error {
	to := w.profileID(letter.User)
	letter.User = "" // an import may give the mailbox to another
	body, err := json.Marshal(letter)
	if err != nil {
		return err
	}
	w.saver.mailAt = max(w.saver.mailAt+1, w.now().UnixNano())
	id := fmt.Sprintf("%016x-%s", w.saver.mailAt, rand.Text()[:12])
	w.saver.mail = append(w.saver.mail, archive.Mail{To: to, Message: archive.Message{ID: id, Body: body}})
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

// The pause doubles, as a letter that crashes a child stalls all of its worlds.
const (
	mailRetryTime    = 5 * time.Second
	maxMailRetryTime = time.Minute
)

func (m *mailState) retryMail(now time.Time) {
	if m.mailRetryAt.IsZero() {
		m.mailPause = min(max(2*m.mailPause, mailRetryTime), maxMailRetryTime)
		m.mailRetryAt = now.Add(m.mailPause)
	}
}

// tendMail reads a member's mailbox if it may have more, or a retry is due.
func (w *World) tendMail(st *seat, now time.Time) {
	if !st.mailRetryAt.IsZero() && !now.Before(st.mailRetryAt) {
		for _, id := range st.failed {
			delete(st.opened, id)
		}
		st.failed, st.mailRetryAt, st.mailDue = nil, time.Time{}, true
	}
	if st.mailDue && !st.fetchingMail {
		w.fetchMail(st)
	}
}

func (m *mailState) markOpened(id string) {
	if m.opened == nil {
		m.opened = map[string]bool{}
	}
	m.opened[id] = true
}

func (w *World) deliverMail(st *seat) {
	for _, message := range st.inbox {
		var l pluginCall
		if err := json.Unmarshal(message.Body, &l); err != nil {
			w.log.Error("left unreadable mail in its mailbox", "user", st.user, "id", message.ID, "error", err)
			continue
		}
		// Mail that this kind has no command for waits for another of the group.
		if st.opened[message.ID] || w.engine.Plan.Commands[l.Command] == nil {
			continue
		}
		st.markOpened(message.ID)
		l.User = st.user
		w.engine.Invoke(l.item(&step.Origin{Mail: message.ID, Receipt: &step.Receipt{Scope: st.user, Command: l.Command}}))
	}
	st.inbox = nil
}

// answerMail spends a letter that was handled or refused for good. A failed
// handler has changed nothing, so any other is safe to deliver again.
func (w *World) answerMail(a engine.Answer) {
	user, failure := a.Origin.Receipt.Scope, ""
	if a.Err != nil {
		failure = a.Err.Code
	}
	// These may pass only with a new version of the plugin.
	awaitsNextVisit := failure == step.CodeBadInput || failure == step.CodeForbidden && !a.Ran
	mayPass := failure == step.CodeOverloaded || failure == step.CodePluginFailed || failure == CodeUnavailable
	// A handler that forwards once too often fails, yet keeps its changes.
	kept := !a.Ran || awaitsNextVisit || mayPass && a.Origin.Hops < engine.MaxForwards
	if a.Err != nil {
		w.log.Warn("mail failed", "user", user, "id", a.Origin.Mail, "command", a.Origin.Receipt.Command, "kept", kept, "error", a.Err)
	}
	switch st := w.seats[user]; {
	case st == nil || st.hold == nil || awaitsNextVisit:
	case kept:
		st.failed = append(st.failed, a.Origin.Mail)
		st.retryMail(w.now())
	default:
		st.spent, st.delivered = append(st.spent, a.Origin.Mail), append(st.delivered, a.Origin.Mail)
		if a.Rest != nil {
			_ = w.postLetter(callOf(*a.Rest)) // the engine checked its input
		}
		w.afterSave(nil, force)
	}
}
