package dialogue

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/gameserver/gameserver/builtin/dialogue/patter"
	"github.com/gameserver/gameserver/framework"
)

// stage is a story with the world's shared state. Its engine holds a flow only
// during a command, so no cost depends on how many flows there are.
type stage struct {
	story     *story
	engine    *patter.Engine
	entrances entrances
}

// sharedRow is an entry of [patter.SharedState].
type sharedRow struct {
	Entry string          `json:"entry"`
	Value json.RawMessage `json:"value"`
}

// externalRow is a property of a scope that the bundle leaves to the game.
type externalRow struct {
	Value json.RawMessage `json:"value"`
}

// newStage sets a story on the state in the tables, and changes nothing.
func (d *dialogue) newStage(s *story) (*stage, error) {
	options := patter.Options{ReplayPrompt: d.config.ReplayPrompt, Scopes: map[string]patter.Resolver{}, Live: d.liveSources()}
	d.logMistakes(&options)
	for _, token := range s.info.ExternalScopes {
		options.Scopes[token] = d.externalScope(token)
	}
	next := &stage{story: s, engine: patter.NewEngine(s.Bundle, options), entrances: s.entrances(d.config.ClientScenes)}
	shared := patter.SharedState{}
	for _, row := range d.shared.All() {
		shared[row.Entry] = row.Value
	}
	return next, next.engine.RestoreShared(shared)
}

// logMistakes tells writers of each faulty node or property once, however many players reach it.
func (d *dialogue) logMistakes(options *patter.Options) {
	told := map[string]bool{}
	warn := func(message, kind, name string, details ...any) {
		if !told[name] {
			told[name] = true
			d.world.Logger().With(kind, name).Warn(message, details...)
		}
	}
	options.OnError = func(e *patter.EvalError) {
		warn("an expression in the story failed", "node", e.Node, "in", e.Kind, "source", e.Source, "error", e.Message)
	}
	options.OnDryChoice = func(_, group string) { warn("a choice in the story has nothing to offer", "node", group) }
	options.OnStaleValue = func(_, ref string, reason error) {
		warn("a saved value no longer fits the story, so it returns to its default", "property", ref, "reason", reason)
	}
}

func (d *dialogue) externalScope(token string) patter.Resolver {
	return patter.Resolver{
		Get: func(name string) (value any) {
			row, _ := d.external.Get(fitKey(token + "." + name))
			if json.Unmarshal(row.Value, &value) != nil {
				return nil
			}
			return value
		},
		Set: func(name string, value any) error {
			encoded, err := json.Marshal(value)
			if err == nil {
				d.external.Set(fitKey(token+"."+name), externalRow{encoded})
			}
			return err
		},
	}
}

// fitKey shortens what is too long for a table's key, since a bundle's ids have no limit.
func fitKey(key string) string {
	const maxKeyBytes = 1024
	if len(key) > maxKeyBytes {
		return digest([]byte(key))
	}
	return key
}

// transact runs change on the engine and stores the shared state that it wrote.
// If change fails the engine is as it was, like the tables. A command must not
// fail after transact has succeeded.
func (d *dialogue) transact(change func() error) error {
	checkpoint, err := d.engine.Checkpoint()
	if err != nil {
		return err
	}
	if err := change(); err != nil {
		return withCode(errors.Join(err, checkpoint.Rollback()))
	}
	if err := checkpoint.Commit(); err != nil {
		return err
	}
	changes := d.engine.TakeSharedChanges()
	for _, entry := range slices.Sorted(maps.Keys(changes)) {
		d.shared.Set(fitKey(entry), sharedRow{entry, changes[entry]})
	}
	return nil
}

// withCode gives an error of the runtime the code that callers see.
func withCode(err error) error {
	code := "bad_input"
	switch {
	case errors.Is(err, patter.ErrAddress):
		code = "unknown_address"
	case errors.Is(err, patter.ErrChoice):
		code = "bad_choice"
	case errors.Is(err, patter.ErrLimit):
		code = "story_limit"
	case errors.Is(err, patter.ErrState):
		code = "bad_state"
	}
	return framework.Errorf(code, "%.500v", err)
}
