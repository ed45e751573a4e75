package worldtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/world/calls"
	"github.com/gameserver/gameserver/internal/world/cuts"
	"github.com/gameserver/gameserver/internal/world/post"
)

// Request is something that a plugin asked of the server.
type Request struct {
	// Command is "host.kick", "host.transfer", "host.end", "host.mail",
	// "host.publish", or a command for saves such as [framework.SaveSlot].
	Command string
	Input   json.RawMessage
}

// Requests takes what the plugins have asked of the server. Kicks, transfers
// and mail take effect. The rest are only noted and answered with success, and
// every slot is empty.
func (w *World) Requests() []Request {
	requests := w.requests
	w.requests = nil
	return requests
}

// Published takes, from among the requests, the events of one name that plugins
// have published for outbound webhooks.
func Published[T any](w *World, event framework.Event[T]) (taken []T) {
	w.t.Helper()
	w.requests = slices.DeleteFunc(w.requests, func(request Request) bool {
		if request.Command != step.HostPublish {
			return false
		}
		published := decode[step.PublishRequest](w, request.Input)
		if published.Name == string(event) {
			taken = append(taken, decode[T](w, published.Data))
		}
		return published.Name == string(event)
	})
	return taken
}

// RefuseTransfers makes transfers fail with a code, such as "world_full", or
// succeed again if it is empty.
func (w *World) RefuseTransfers(code string) { w.transferRefusal = code }

// Listing is the world's public listing. Its Info is a [json.RawMessage].
func (w *World) Listing() framework.Listing {
	listing := w.engine.Listing()
	return framework.Listing{Hidden: listing.Hidden, Closed: listing.Closed, Info: listing.Info}
}

func (w *World) serve(request engine.Request) {
	w.t.Helper()
	w.requests = append(w.requests, Request{request.Command, request.Input})
	value := json.RawMessage("{}")
	switch request.Command {
	case step.HostKick:
		w.remove(decode[step.KickRequest](w, request.Input).User)
	case step.HostTransfer:
		if w.transferRefusal != "" {
			w.engine.Answer(request.Command, request.Origin, nil, step.Errorf(w.transferRefusal, "the test refuses transfers"))
			return
		}
		move := decode[step.TransferRequest](w, request.Input)
		w.remove(move.User)
		value = w.encode(framework.Destination{Kind: move.Kind, Name: move.Name})
	case step.HostMail:
		mail := decode[step.MailRequest](w, request.Input)
		w.checkMail(request.Plugin, mail.Command)
		w.post.Send(post.Letter{StoredCall: step.StoredCall{Command: mail.Command, Input: mail.Input, Sender: request.Plugin, User: mail.User}}, w.now())
	}
	w.engine.Answer(request.Command, request.Origin, value, nil)
}

// checkMail fails the test for mail that a server would never deliver, or that
// players could send themselves.
func (w *World) checkMail(sender, name string) {
	w.t.Helper()
	switch command := w.engine.Plan.Commands[name]; {
	case command == nil:
	case !w.engine.Plan.Profiles:
		w.t.Errorf("mail for %s would wait for ever: only a kind that saves a Profile table is given mail", name)
	case command.Plugin.Name == sender && command.Callers&step.ByPlugin == 0:
		w.t.Errorf("mail goes to %s, which is not declared framework.ByPlugin: by default it is players who may call a command", name)
	}
}

// storeMail is a save of the post.
func (w *World) storeMail() {
	w.cuts++
	for _, e := range w.post.Cut(cuts.Cut{Number: w.cuts}) {
		mailbox := w.mail[e.User]
		i, found := slices.BinarySearchFunc(mailbox, e.ID, byID)
		if found {
			mailbox = slices.Delete(mailbox, i, i+1)
		}
		if e.Body != nil {
			mailbox = slices.Insert(mailbox, i, e)
			w.post.Notify(e.User)
		}
		w.mail[e.User] = mailbox
	}
	w.post.Forget(w.cuts, w.cuts)
}

func byID(e post.Entry, id string) int { return strings.Compare(e.ID, id) }

func (w *World) deliverMail(user string) {
	w.t.Helper()
	after, due := w.post.Due(user, w.now())
	if !due {
		return
	}
	from, _ := slices.BinarySearchFunc(w.mail[user], after+"\x00", byID)
	page := w.mail[user][from:min(from+post.PageSize, len(w.mail[user]))]
	letters, _ := w.post.Read(user, page, func(*post.Letter) bool { return true })
	for _, letter := range letters {
		c := calls.Letter(letter.ID, user, letter.StoredCall, letter.RestOf)
		c.Reply = func(o calls.Outcome) {
			if fate := w.post.Handled(user, letter.ID, o.Err, o.Ran, w.now()); fate != post.Delivered {
				w.report(engine.Incident{Plugin: letter.Sender, Message: fmt.Sprintf("its mail for %s failed, and %s: %v", letter.Command, fate, o.Err)})
			}
		}
		w.begin(c)
	}
}
