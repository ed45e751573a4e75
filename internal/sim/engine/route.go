package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/suggest"
)

// MaxForwards is how many times one command may be forwarded.
const MaxForwards = 8

const maxListingBytes = 4 << 10

// Admit asks the plugins whether a user may join. One [Answer] with the ticket
// follows. It reports false, and asks nothing, if no plugin has a say.
func (e *Engine) Admit(m step.Member, ticket uint64) bool {
	e.journal.noteMember(opAdmit, m)
	item := step.Item{Kind: step.Admit, Member: &m, Origin: &step.Origin{Ticket: ticket}}
	for _, s := range e.slots {
		if s.Admits {
			e.admissions[ticket]++
		}
	}
	asked := e.admissions[ticket] > 0
	for _, s := range e.slots {
		if s.Admits {
			s.addQuestion(item)
		}
	}
	return asked
}

// Invoke routes a command, which has an Origin. One result follows.
func (e *Engine) Invoke(item step.Item) {
	e.journal.noteItem(opInvoke, item)
	item.Kind, item.ToPlayer = step.Invoke, item.ToPlayer || item.Caller == step.ByPlayer
	if item.Caller == step.ByPlugin && strings.HasPrefix(item.Name, step.HostName+".") {
		e.invokeHost(item)
		return
	}
	command, err := e.Plan.Permit(item.Name, item.Caller, item.User != "")
	if err == nil && item.User != "" && e.profiles[item.User] == nil {
		err = step.Errorf(step.CodeNotMember, "%q is not in this world", item.User)
	}
	if err != nil {
		e.refuse(&item, err)
		return
	}
	item.Origin.Durable = item.Origin.Durable || command.Durable
	e.slots[command.Plugin.index].addQuestion(item)
}

// Permit finds a command and checks that the caller may use it.
func (plan *Plan) Permit(name string, caller step.Caller, forUser bool) (*Command, *step.Error) {
	allows := func(c *Command) bool { return c.Callers&caller != 0 || forUser && c.Callers&step.ByPlayer != 0 }
	switch command := plan.Commands[name]; {
	case command == nil:
		known := slices.DeleteFunc(slices.Sorted(maps.Keys(plan.Commands)), func(name string) bool { return !allows(plan.Commands[name]) })
		return nil, step.Errorf(step.CodeUnknownCommand, "there is no command %.128q%s", name, suggest.Hint(name[:min(len(name), 128)], known))
	case allows(command):
		return command, nil
	case command.Callers&step.ByPlayer != 0:
		return nil, step.Errorf(step.CodeForbidden, "%s must be called for a player", name)
	default:
		return nil, step.Errorf(step.CodeForbidden, "%s is only for these callers: %s", name, strings.Join(command.Callers.Names(), ", "))
	}
}

func (e *Engine) invokeHost(item step.Item) {
	switch {
	case !slices.Contains(step.HostCommands(), item.Name):
		e.refuse(&item, step.Errorf(step.CodeUnknownCommand, "there is no command %s", item.Name))
	case item.Name == step.HostListing:
		var listing step.Listing
		if err := json.Unmarshal(item.Data, &listing); err != nil || len(listing.Info) > maxListingBytes {
			e.refuse(&item, step.Errorf(step.CodeBadInput, "a listing is an object with at most %d bytes of info", maxListingBytes))
			return
		}
		e.listing, e.unsaved = listing, true
		e.deliver(item.Name, Answer{Origin: item.Origin, Value: json.RawMessage("{}"), Ran: true})
	default:
		e.out.Requests = append(e.out.Requests, Request{Plugin: item.Sender, Command: item.Name, Input: item.Data, Origin: item.Origin})
	}
}

// call routes a command from a plugin.
func (e *Engine) call(from *Plugin, call *step.Call, origin *step.Origin) {
	e.Invoke(callItem(from, call, origin))
}

func callItem(from *Plugin, call *step.Call, origin *step.Origin) step.Item {
	return step.Item{Name: call.Command, Data: call.Input, User: call.User, Caller: step.ByPlugin, Sender: from.Name, Origin: origin}
}

// resolve passes on a plugin's result for an [step.Invoke] or [step.Admit] item.
func (e *Engine) resolve(from *Plugin, item *step.Item, result *step.Result) {
	switch {
	case item.Kind == step.Admit:
		e.resolveAdmission(item.Origin, result.Err)
	case result.Forward == nil:
		e.Answer(item.Name, item.Origin, result.Value, result.Err)
	case item.Origin.Hops >= MaxForwards:
		e.Answer(item.Name, item.Origin, nil, step.Errorf(step.CodePluginFailed, "the command was forwarded more than %d times", MaxForwards))
	case item.Origin.Mail != "":
		e.forwardMail(from, item, result.Forward)
	default:
		// A save may be reading the old origin.
		origin := *item.Origin
		origin.Hops++
		forward := callItem(from, result.Forward, &origin)
		forward.ToPlayer = item.ToPlayer
		e.Invoke(forward)
	}
}

// forwardMail ends a letter with its handler, whose effect the next save holds.
// A forward to a plugin for the same user is left to the host to mail.
func (e *Engine) forwardMail(from *Plugin, item *step.Item, forward *step.Call) {
	answer := Answer{Origin: item.Origin, Ran: true}
	if forward.User == item.User && e.Plan.Commands[forward.Command] != nil {
		answer.Rest = new(callItem(from, forward, &step.Origin{Hops: item.Origin.Hops + 1}))
	} else {
		e.call(from, forward, &step.Origin{Plugin: from.Name, Hops: item.Origin.Hops + 1})
	}
	e.deliver(item.Name, answer)
}

func (e *Engine) resolveAdmission(origin *step.Origin, err *step.Error) {
	waiting := e.admissions[origin.Ticket]
	if waiting > 1 && err == nil {
		e.admissions[origin.Ticket]--
	} else if waiting > 0 {
		delete(e.admissions, origin.Ticket)
		e.out.Answers = append(e.out.Answers, Answer{Origin: origin, Err: err})
	}
}

// refuse answers an item that no plugin handled.
func (e *Engine) refuse(item *step.Item, err *step.Error) {
	if item.Kind == step.Admit {
		e.resolveAdmission(item.Origin, err)
		return
	}
	e.deliver(item.Name, Refuse(*item, err))
}

// Refuse is the answer to a command that will not be handled.
func Refuse(item step.Item, err *step.Error) Answer {
	if item.Origin.Hops == 0 || item.Origin.Mail != "" {
		return Answer{Origin: item.Origin, Err: err}
	}
	// Whatever forwarded the command has had its effect.
	return Answer{Origin: item.Origin, Err: err, Ran: true, Rest: &item}
}

// Answer gives a command's result to whoever waits for it.
func (e *Engine) Answer(command string, origin *step.Origin, value json.RawMessage, err *step.Error) {
	e.journal.noteItem(opAnswer, step.Item{Name: command, Origin: origin, Data: value, Err: err})
	e.deliver(command, Answer{Origin: origin, Value: value, Err: err, Ran: true})
}

func (e *Engine) deliver(command string, a Answer) {
	switch caller := e.Plan.Plugin(a.Origin.Plugin); {
	case a.Origin.Plugin == "":
		e.out.Answers = append(e.out.Answers, a)
	case caller == nil:
	case a.Origin.Request != "":
		e.slots[caller.index].add(step.Item{Kind: step.Reply, Name: a.Origin.Request, Note: a.Origin.Note, Data: a.Value, Err: a.Err})
	case a.Err != nil:
		e.report(Incident{Plugin: caller.Name, Message: fmt.Sprintf("its call to %s failed: %v", command, a.Err)})
	}
}

// FinishJob gives a [Job] its result.
func (e *Engine) FinishJob(table, key string, value json.RawMessage, err *step.Error) {
	e.journal.noteItem(opFinishJob, step.Item{Name: table, Key: key, Data: value, Err: err})
	if t := e.Plan.Table(table); t != nil {
		s := e.slots[t.Plugin.index]
		s.next.Items = append(s.next.Items, step.Item{Kind: step.JobDone, Name: table, Key: key, Data: value, Err: err})
	}
}

// Waiting lists the commands from outside that are not yet answered.
func (e *Engine) Waiting() (items []step.Item) {
	for _, s := range e.slots {
		for _, in := range s.inboxes() {
			for _, item := range in.Items {
				if item.Origin != nil && item.Origin.Plugin == "" {
					items = append(items, item)
				}
			}
		}
	}
	return items
}
