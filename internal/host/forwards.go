package host

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/step"
)

// A save can fall between a call and its answer. This file keeps such a save
// whole: what has run is not run again, and whoever waits gets an answer.

// A pluginCall is the stored form of a call that a plugin has made: a letter,
// or the rest of a keyed command.
type pluginCall struct {
	Command string          `json:"command"`
	Input   json.RawMessage `json:"input"`
	Sender  string          `json:"sender"`
	User    string          `json:"user,omitempty"`
	Hops    int             `json:"hops,omitempty"`
}

func callOf(item step.Item) pluginCall {
	call := pluginCall{Command: item.Name, Sender: item.Sender, User: item.User, Hops: item.Origin.Hops}
	if len(item.Data) > 0 { // an empty one would not encode
		call.Input = item.Data
	}
	return call
}

func (c *pluginCall) item(origin *step.Origin) step.Item {
	origin.Hops = c.Hops
	return step.Item{Name: c.Command, Data: c.Input, User: c.User, Caller: step.ByPlugin, Sender: c.Sender, Origin: origin}
}

func requestItem(r engine.Request) step.Item {
	return step.Item{Name: r.Command, Data: r.Input, Sender: r.Plugin, Origin: r.Origin}
}

// recordForward keeps, under a command's key, the call that it was forwarded to.
func (w *World) recordForward(item step.Item) {
	if r := item.Origin.Receipt; r != nil && item.Origin.Hops > 0 && item.Origin.Mail == "" {
		w.ledgerOf(r).record(&entry{Receipt: *r, Rest: new(callOf(item)), Expires: w.now().Add(keyLifetime)})
	}
}

// recordForwards comes before a cut, which will hold the effects of the handlers
// that have forwarded.
func (w *World) recordForwards() {
	if len(w.calls.running) == 0 {
		return
	}
	for _, item := range w.engine.Waiting() {
		w.recordForward(item)
	}
	for _, r := range w.calls.requests {
		w.recordForward(requestItem(r))
	}
}

// addInterruptions gives a header a failed reply for each request that is under
// way, as a world restored from it will get no other.
func (w *World) addInterruptions(header *engine.Header) {
	for _, r := range w.calls.requests {
		state, plugged := header.Plugins[r.Origin.Plugin]
		if !plugged || r.Origin.Request == "" {
			continue
		}
		if len(state.Inboxes) == 0 {
			state.Inboxes = []step.Inbox{{}}
		}
		next := &state.Inboxes[len(state.Inboxes)-1]
		next.Items = append(next.Items, step.Item{
			Kind: step.Reply, Name: r.Origin.Request, Note: r.Origin.Note,
			Err: step.Errorf(CodeOutcomeUnknown, "the world was restored from a save made while %s was under way", r.Command),
		})
		header.Plugins[r.Origin.Plugin] = state
	}
}

// dropInterruptions takes from a loaded header those whose true reply is still to come.
func (w *World) dropInterruptions(header *engine.Header) {
	for _, r := range w.calls.requests {
		isInterruption := func(item step.Item) bool {
			return item.Kind == step.Reply && item.Name == r.Origin.Request && bytes.Equal(item.Note, r.Origin.Note) &&
				item.Err != nil && item.Err.Code == CodeOutcomeUnknown
		}
		if inboxes := header.Plugins[r.Origin.Plugin].Inboxes; len(inboxes) > 0 {
			next := &inboxes[len(inboxes)-1]
			if i := slices.IndexFunc(next.Items, isInterruption); i >= 0 {
				next.Items = slices.Delete(next.Items, i, i+1)
			}
		}
	}
}
