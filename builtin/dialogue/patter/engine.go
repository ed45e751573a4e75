package patter

import (
	"fmt"
	"maps"
	"slices"
)

// Options configure an [Engine]. The zero value is ready to use.
//
// Hooks and resolvers run in the middle of a call. They may get and set
// properties, and must not call anything else of the engine or its flows.
type Options struct {
	// Seed seeds the flows that are opened without a seed of their own.
	Seed *uint32
	// ReplayPrompt makes the chosen option's own prompt the next step.
	ReplayPrompt bool
	// Scopes binds host scopes, such as "world", by token. The engine itself
	// stores those that the bundle declares and that are not bound here.
	Scopes map[string]Resolver
	// Live gives single properties a source in the game, by ref. A source returns
	// nil for the property's default. Nobody can write a live property. A pending
	// choice that has one in an option's condition is tested again each time that
	// it is delivered or answered.
	Live map[string]func() any
	// OnError hears of each condition or effect that fails. Play goes on.
	OnError func(*EvalError)
	// OnDryChoice hears of each choice that has nothing to offer and no fallback.
	OnDryChoice func(flow, groupID string)
	// OnStaleValue hears of each saved value that returns to its default on being
	// loaded, as its declaration no longer takes it. A shared value has no flow.
	// It must not call the engine.
	OnStaleValue func(flow, ref string, reason error)
}

// Resolver gives access to a scope that the host keeps. Names are lower case.
type Resolver struct {
	// Get returns nil for a property that has no value.
	Get func(name string) any
	// Set is nil for a scope that nobody can write. It is also called to put the
	// earlier value back, when a call fails or a checkpoint is rolled back.
	Set func(name string, value any) error
}

// EvalError is a condition or an effect that failed during play.
type EvalError struct {
	Flow    string `json:"flow"`
	Kind    string `json:"kind"` // "condition", "effect" or "best-match"
	Node    string `json:"node"`
	Source  string `json:"source,omitempty"`
	Message string `json:"message"`
}

func (e *EvalError) Error() string {
	return fmt.Sprintf("flow %q: %s %q of node %q: %s", e.Flow, e.Kind, e.Source, e.Node, e.Message)
}

// Start says where and how a flow begins.
type Start struct {
	// Scene and Block are addresses or ids. A Block without a Scene must be an
	// id. With neither, the flow starts where the bundle does.
	Scene, Block string
	// Seed replaces the engine's. Flows with equal seeds shuffle alike.
	Seed *uint32
}

// Engine plays flows of one bundle. It is not safe for concurrent use.
type Engine struct {
	journal
	bundle       *Bundle
	options      Options
	live         map[ref]func() any
	wantedLocale string // Swap may bring a nearer match
	locale       string
	hideCaptions bool
	shared       sharedState
	flows        map[string]*Flow
}

// NewEngine returns an engine with no flows, in the bundle's default locale.
// Its cost depends only on the number of global and host properties.
func NewEngine(bundle *Bundle, options Options) *Engine {
	options.Scopes, options.Live = maps.Clone(options.Scopes), maps.Clone(options.Live)
	maps.DeleteFunc(options.Scopes, func(_ string, r Resolver) bool { return r.Get == nil })
	if options.Seed == nil {
		options.Seed = new(uint32(defaultSeed))
	}
	options.Seed = new(*options.Seed)
	e := &Engine{bundle: bundle, options: options, wantedLocale: bundle.info.DefaultLocale, locale: bundle.info.DefaultLocale, flows: map[string]*Flow{}}
	e.shared = e.initialShared()
	e.bindLive()
	return e
}

// SetLocale sets the locale of all text produced from now on, as
// [Bundle.MatchLocale] finds it. With no match, text is the default locale's and is
// marked as untranslated. A server can afford to call it before each step.
func (e *Engine) SetLocale(locale string) {
	e.wantedLocale, e.locale = locale, locale
	if match, ok := e.bundle.MatchLocale(locale); ok {
		e.locale = match
	}
}

// SetClosedCaptions says whether lines keep their caption cues, as they do at first.
func (e *Engine) SetClosedCaptions(on bool) { e.hideCaptions = !on }

// Flow returns the open flow with this id, or nil.
func (e *Engine) Flow(id string) *Flow { return e.flows[id] }

// Flows lists the ids of the open flows, sorted.
func (e *Engine) Flows() []string { return slices.Sorted(maps.Keys(e.flows)) }

// OpenFlow starts a flow, closing any other with this id. It runs the effects
// that come before the first step.
func (e *Engine) OpenFlow(id string, start Start) (*Flow, error) {
	at, err := e.bundle.locate(start.Scene, start.Block)
	if err != nil {
		return nil, err
	}
	if e.InCheckpoint() && e.flows[id] != nil {
		return nil, fmt.Errorf("replace flow %q: %w", id, ErrCheckpoint)
	}
	if err := e.checkScopes(); err != nil {
		return nil, err
	}
	f := &Flow{engine: e, id: id, openedIn: e.checkpoint, rng: mulberry32(*e.options.Seed)}
	if start.Seed != nil {
		f.rng = mulberry32(*start.Seed)
	}
	if err := e.atomically(func() error {
		put(&e.journal, e.flows, id, f)
		return f.begin(at)
	}); err != nil {
		return nil, err
	}
	return f, nil
}

// RunFlow moves the flow to an address, opening it if need be, and returns the
// beats up to the next choice or the end. A reused flow remembers its
// sequences, which suits barks.
func (e *Engine) RunFlow(id, scene, block string) ([]Step, error) {
	var beats []Step
	err := e.atomically(func() (err error) {
		f := e.flows[id]
		if f != nil {
			err = f.Goto(scene, block)
		} else {
			f, err = e.OpenFlow(id, Start{Scene: scene, Block: block})
		}
		if err == nil {
			beats, _, err = f.AdvanceToStop()
		}
		return err
	})
	return beats, err
}

// CloseFlow discards a flow and its values. An unknown id is ignored.
func (e *Engine) CloseFlow(id string) error {
	if e.InCheckpoint() {
		return ErrCheckpoint
	}
	delete(e.flows, id)
	return nil
}

// Reset closes all flows and starts the shared state afresh. Host scopes, the
// locale and the captions setting stay.
func (e *Engine) Reset() error {
	if e.InCheckpoint() {
		return ErrCheckpoint
	}
	fresh := e.initialShared()
	e.keepHostScopes(fresh, nil)
	e.shared, e.flows = fresh, map[string]*Flow{}
	return nil
}

func (e *Engine) checkScopes() error {
	for _, token := range e.bundle.info.ExternalScopes {
		if _, bound := e.options.Scopes[token]; !bound {
			return fmt.Errorf("%w: %q", ErrScope, token)
		}
	}
	return nil
}
