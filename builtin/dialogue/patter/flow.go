package patter

import (
	"fmt"
	"slices"
)

// Flow is one conversation. Once it is closed, Advance gives the end step and
// its other methods give [ErrNotOpen]. A flow that has ended is still open.
type Flow struct {
	engine   *Engine
	id       string
	openedIn *Checkpoint
	rng      mulberry32
	progress
}

// progress is all that Reset wipes. Its maps change only through put.
type progress struct {
	ended     bool
	sceneID   string
	stack     []frame
	snippet   *node
	beatIndex int
	// byNumber is whether beatIndex came from state that did not name the beat.
	byNumber bool
	choice   *pendingChoice
	replay   *pendingReplay

	visits    map[string]int64
	selectors map[string]memory
	globals   bag
	sceneBags map[string]bag
}

type frame struct {
	sceneID     string
	containerID string
	children    []*node
	index       int
	choiceID    string // if the container is, or was, an option
	lost        bool   // whether the container has left the bundle
}

func (f *Flow) isOpen() bool { return f.engine.flows[f.id] == f }

func (f *Flow) checkOpen() error {
	if !f.isOpen() {
		return fmt.Errorf("%w: %q", ErrNotOpen, f.id)
	}
	return nil
}

// play runs a change to the flow that is undone if it fails.
func (f *Flow) play(change func() error) error {
	if err := f.checkOpen(); err != nil {
		return err
	}
	return f.engine.atomically(func() error {
		before := *f
		before.stack = slices.Clone(f.stack)
		f.engine.record(func() { *f = before })
		f.byNumber = false
		return change()
	})
}

// Advance returns the next step. A choice is repeated until it is answered, and
// the end for ever. It fails only with [ErrLimit].
func (f *Flow) Advance() (Step, error) {
	step := Step{Type: StepEnd}
	if !f.isOpen() {
		return step, nil
	}
	if err := f.play(func() (err error) {
		step, err = f.next()
		return err
	}); err != nil {
		return Step{}, err
	}
	return step, nil
}

// AdvanceToStop advances to a choice or the end, and returns the beats on the way.
func (f *Flow) AdvanceToStop() (beats []Step, stop Step, err error) {
	if !f.isOpen() {
		return nil, Step{Type: StepEnd}, nil
	}
	if err := f.play(func() (err error) {
		for len(beats) <= maxBeats {
			if stop, err = f.next(); err != nil || stop.Type == StepChoice || stop.Type == StepEnd {
				return err
			}
			beats = append(beats, stop)
		}
		return overLimit("more than %d beats without a choice or an end, at beat %q", maxBeats, stop.ID)
	}); err != nil {
		return nil, Step{}, err
	}
	return beats, stop, nil
}

// Goto abandons what the flow is doing, even if it has ended, and jumps to a
// scene or to one of its blocks. The scene "END" ends the flow. Properties,
// visit counts and sequences stay as they are.
func (f *Flow) Goto(scene, block string) error {
	return f.play(func() (err error) {
		var to place
		if scene == "" && block == "" {
			return fmt.Errorf("%w: no scene was given", ErrAddress)
		}
		if scene != endTarget {
			if to, err = f.engine.bundle.locate(scene, block); err != nil {
				return err
			}
		}
		f.ended, f.snippet, f.beatIndex, f.choice, f.replay = false, nil, 0, nil, nil
		f.follow(jump{to: to})
		return f.settle()
	})
}

// Reset starts the flow again as OpenFlow would, but does not seed it again.
func (f *Flow) Reset(scene, block string) error {
	return f.play(func() error {
		if f.engine.InCheckpoint() && f.openedIn != f.engine.checkpoint {
			return ErrCheckpoint
		}
		at, err := f.engine.bundle.locate(scene, block)
		if err != nil {
			return err
		}
		return f.begin(at)
	})
}

func (f *Flow) begin(at place) error {
	f.progress = progress{
		visits:    map[string]int64{},
		selectors: map[string]memory{},
		globals:   f.engine.bundle.globals.initial(false),
		sceneBags: map[string]bag{},
	}
	f.follow(jump{to: at})
	return f.settle()
}

func (f *Flow) next() (Step, error) {
	if replay := f.replay; replay != nil {
		f.replay = nil
		return f.replayStep(replay), nil
	}
	f.reviewChoice()
	switch err := f.settle(); {
	case err != nil:
		return Step{}, err
	case f.ended:
		return Step{Type: StepEnd}, nil
	case f.choice != nil:
		return f.choiceStep(), nil
	}
	f.beatIndex++
	return f.beatStep(f.snippet.beats[f.beatIndex-1]), nil
}

// settle plays on until there is a step to deliver.
func (f *Flow) settle() error {
	at := f.sceneID
	for range maxRounds {
		if !f.engine.spend(1) {
			return fmt.Errorf("near node %q: %w", at, f.engine.fault)
		}
		switch snippet := f.snippet; {
		case f.ended || f.choice != nil || snippet != nil && f.beatIndex < len(snippet.beats):
			return nil
		case snippet != nil:
			at = snippet.id
			f.runEffects(snippet.id, snippet.onExit)
			f.snippet, f.beatIndex = nil, 0
			if snippet.jump != nil {
				f.follow(*snippet.jump)
			}
		case len(f.stack) == 0:
			f.ended = true
			return nil
		case f.stack[len(f.stack)-1].lost:
			f.leaveLostFrame()
		default:
			if child := f.nextChild(); child != nil {
				at = child.id
				f.enter(child)
			}
		}
	}
	return fmt.Errorf("near node %q: %w", at, overLimit("%d rounds without a step: the story may loop for ever", maxRounds))
}

// nextChild moves the top frame past its next eligible child, or pops it if it has none.
func (f *Flow) nextChild() *node {
	top := &f.stack[len(f.stack)-1]
	f.sceneID = top.sceneID
	for top.index < len(top.children) {
		child := top.children[top.index]
		top.index++
		if f.eligible(child) {
			return child
		}
	}
	f.stack = f.stack[:len(f.stack)-1]
	return nil
}

func (f *Flow) enter(n *node) {
	for n != nil {
		f.count(n.id)
		switch n.kind {
		case kindSnippet:
			f.runEffects(n.id, n.onEnter)
			f.snippet, f.beatIndex = n, 0
			return
		case kindBlock, kindRun:
			f.push(n)
			return
		case kindBranch, kindSequence:
			n = f.pick(n)
		case kindChoice:
			n = f.offer(n)
		}
	}
}

func (f *Flow) push(container *node) {
	if len(f.stack) >= maxFrames {
		_ = f.engine.abort("calls and groups are nested more than %d deep", maxFrames)
		return
	}
	f.stack = append(f.stack, frame{sceneID: f.sceneID, containerID: container.id, children: container.children, choiceID: container.choiceID})
}

func (f *Flow) follow(j jump) {
	s, block := j.to.scene, j.to.block
	if s == nil {
		f.ended, f.stack = true, nil
		return
	}
	if block == nil || s.id != f.sceneID {
		f.enterScene(s)
	}
	if block == nil && len(s.blocks) > 0 {
		block = s.blocks[0]
	}
	if !j.call {
		f.stack = f.stack[:0]
	}
	f.enter(block)
}

func (f *Flow) enterScene(s *scene) {
	e := f.engine
	f.sceneID = s.id
	f.count(s.id)
	own, sharedKey := f.ownSceneBag(), e.ensureSharedBag(s)
	e.spend(len(s.props))
	for name, decl := range s.props {
		switch {
		case decl.temporary && decl.shared:
			e.storeShared(sharedKey, name, decl.initial)
		case decl.temporary:
			put(&e.journal, own, name, decl.initial)
		}
	}
	f.runEffects(s.id, s.onEntry)
}

func (f *Flow) count(id string) {
	e := f.engine
	e.spend(1)
	put(&e.journal, f.visits, id, min(f.visits[id]+1, maxCount))
	put(&e.journal, e.shared.visits, id, min(e.shared.visits[id]+1, maxCount))
	e.markChanged(sharedEntry{kind: entryVisits, name: id})
}

func (f *Flow) eligible(n *node) bool {
	return f.engine.spend(1) && (n.condition == nil || f.holds(n.condition.root, "condition", n))
}

// holds evaluates all or part of owner's condition. What fails is false.
func (f *Flow) holds(t *term, kind string, owner *node) bool {
	value, err := f.eval(t)
	if err != nil {
		f.report(kind, owner.id, owner.condition, err)
		return false
	}
	return truthy(value)
}

func (f *Flow) report(kind, nodeID string, expr *expression, err error) {
	if hook := f.engine.options.OnError; hook != nil && f.engine.fault == nil {
		hook(&EvalError{Flow: f.id, Kind: kind, Node: nodeID, Source: expr.source, Message: err.Error()})
	}
}
