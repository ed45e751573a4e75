// Package dialogue plays a Patter bundle for each player of a world.
//
// A player's conversations, called flows, are private and are saved with their
// profile. What the bundle declares as shared is saved with the world. Package
// [patter] is the runtime, which also works by itself.
package dialogue

import (
	"encoding/json"

	"github.com/gameserver/gameserver/builtin/dialogue/patter"
	"github.com/gameserver/gameserver/framework"
)

// Plugin is the dialogue plugin. Its config names a bundle, and the scenes that
// clients may open.
var Plugin = framework.Plugin{Name: "dialogue", Version: "1.0.0", Setup: setup}

// A player calls these for their own flows, and a plugin with SendFor.
const (
	// Open starts a flow afresh, replacing any open one of that name. Only a
	// client is held to the config's client_scenes.
	Open framework.Command[Address, Flow] = "dialogue.open"
	// Goto moves an open flow, which keeps its properties and visit counts.
	Goto framework.Command[Address, Flow] = "dialogue.goto"
	// Advance gives the next step. A choice is repeated until it is answered.
	Advance framework.Command[Flow, patter.Step] = "dialogue.advance"
	// Choose answers the pending choice.
	Choose framework.Command[Choice, Flow] = "dialogue.choose"
	// Close discards a flow. An unknown name is not an error.
	Close framework.Command[Closing, Flow] = "dialogue.close"
	// Park sets an open flow aside, which frees its name. A client can park and
	// resume only the flows that it could have opened itself.
	Park framework.Command[Flow, Flow] = "dialogue.park"
	// Resume opens a parked flow where it was. It is then no longer parked.
	Resume framework.Command[Resumption, Flow] = "dialogue.resume"
	// Configure changes the settings that are given, and gives those in force.
	Configure framework.Command[Settings, Settings] = "dialogue.configure"
)

// Plugins and the admin call these.
const (
	// Get reads a property. Its value is nil if there is no such property.
	Get framework.Command[Ref, Property] = "dialogue.get"
	// Set writes a property, even one that is read-only to the story. It refuses
	// a name that the story does not declare, and a value that does not fit.
	Set framework.Command[Property, struct{}] = "dialogue.set"
)

// Only plugins get these events.
const (
	// Signaled follows each step of type gameEvent.
	Signaled framework.Event[GameEvent] = "dialogue.game_event"
	// Ended follows a step of type end, but not its repeats.
	Ended framework.Event[Ending] = "dialogue.ended"
)

// Flow names one of a player's flows, in 1 to 128 bytes.
type Flow struct {
	Flow string `json:"flow"`
}

// Address is a place for a flow to play from. Scene and Block are addresses or
// ids. With neither, [Open] starts where the bundle does.
type Address struct {
	Flow  string `json:"flow"`
	Scene string `json:"scene,omitempty"`
	Block string `json:"block,omitempty"`
}

// Choice is the input of [Choose].
type Choice struct {
	Flow string `json:"flow"`
	// Option is the id of an eligible option.
	Option string `json:"option"`
}

// Closing is the input of [Close].
type Closing struct {
	Flow string `json:"flow"`
	// Parked discards the parked flow of that name instead of the open one.
	Parked bool `json:"parked,omitempty"`
}

// Resumption is the input of [Resume].
type Resumption struct {
	Flow string `json:"flow"`
	// As is the name to open it under, if not its own.
	As string `json:"as,omitempty"`
}

// Settings are how a player's text is produced.
type Settings struct {
	// Locale is matched to the nearest that the bundle has.
	Locale string `json:"locale,omitempty"`
	// Captions is whether lines keep their caption cues.
	Captions *bool `json:"captions,omitempty"`
}

// Ref names a property, as in "@gold", "@scene.mood" or "@world.time".
type Ref struct {
	Ref string `json:"ref"`
	// Flow is an open flow of the user for whom the call is made. Without one,
	// only shared globals and host scopes can be reached.
	Flow string `json:"flow,omitempty"`
}

// Property is a [Ref] with its value.
type Property struct {
	Ref  string `json:"ref"`
	Flow string `json:"flow,omitempty"`
	// Value is a boolean, a number, a string or a list of strings.
	Value any `json:"value"`
}

// GameEvent is the data of [Signaled].
type GameEvent struct {
	User string `json:"user"`
	Flow string `json:"flow"`
	// ID is the beat's id.
	ID string `json:"id"`
	// GameData is the beat's own, laid over the bundle's defaults for game events.
	GameData map[string]json.RawMessage `json:"gameData,omitempty"`
	Tags     []string                   `json:"tags,omitempty"`
}

// Ending is the data of [Ended].
type Ending struct {
	User string `json:"user"`
	Flow string `json:"flow"`
}

// dialogue is the plugin in one world.
type dialogue struct {
	world  *framework.World
	config config
	// deployed is the story that the config names.
	deployed *story
	// live is keyed by full ref, and playing is the user whose rows it reads.
	live    map[string]liveProperty
	playing string

	players       *framework.Table[playerRow]
	flows, parked *framework.Table[flowRow]
	shared        *framework.Table[sharedRow]
	external      *framework.Table[externalRow]
	swapped       *framework.Table[swapRow]

	// stage is a cache of the last three tables.
	*stage
}

func setup(w *framework.World) error {
	config, deployed, err := readConfig(w)
	if err != nil {
		return err
	}
	d := &dialogue{
		world:    w,
		config:   config,
		deployed: deployed,
		players:  framework.NewTable[playerRow](w, "players", framework.Profile, framework.OwnerOnly),
		flows:    framework.NewTable[flowRow](w, "flows", framework.Profile, framework.OwnerOnly),
		parked:   framework.NewTable[flowRow](w, "parked", framework.Profile, framework.OwnerOnly),
		shared:   framework.NewTable[sharedRow](w, "shared", framework.Saved, framework.Nobody),
		external: framework.NewTable[externalRow](w, "external", framework.Saved, framework.Nobody),
		swapped:  framework.NewTable[swapRow](w, "swapped", framework.Saved, framework.Nobody),
	}
	if d.live, err = bindLive(w, deployed, config.Live); err != nil {
		return err
	}
	w.OnStart(d.restore)
	w.OnRestore(d.restore)
	w.OnJoin(d.join)

	handleForPlayer(d, Open, d.open)
	handleForPlayer(d, Goto, d.goTo)
	handleForPlayer(d, Advance, d.advance)
	handleForPlayer(d, Choose, d.choose)
	handleForPlayer(d, Close, d.close)
	handleForPlayer(d, Park, d.park)
	handleForPlayer(d, Resume, d.resume)
	handleForPlayer(d, Configure, d.configure)
	framework.Handle(w, Get, d.get, framework.ByAdmin, framework.ByPlugin)
	framework.Handle(w, Set, d.set, framework.ByAdmin, framework.ByPlugin)
	framework.Handle(w, "swap", d.swap, framework.ByAdmin, framework.Durable)
	return nil
}

// handleForPlayer declares a command that works on its caller's own rows.
func handleForPlayer[In, Out any](d *dialogue, command framework.Command[In, Out], handler func(*player, In) (Out, error)) {
	framework.Handle(d.world, command, func(c framework.Call, in In) (out Out, err error) {
		p, err := d.caller(c)
		if err != nil {
			return out, err
		}
		if out, err = handler(p, in); err == nil {
			d.keepPlayer(p)
		}
		return out, err
	})
}
