package patter

import (
	"cmp"
	"slices"
)

// A flow's place is saved by ids, so that it can be found in an edited bundle.

func (fr frame) place() *savedFrame {
	saved := &savedFrame{SceneID: fr.sceneID, ContainerID: fr.containerID, Index: fr.index, ChoiceID: fr.choiceID}
	if fr.index < len(fr.children) {
		saved.NextID = fr.children[fr.index].id
	}
	if done := min(fr.index, len(fr.children)); done > 0 {
		saved.AfterID = fr.children[done-1].id
	}
	return saved
}

// placeOfBeat gives an index only if the id alone would find an earlier beat.
func (n *node) placeOfBeat(i int) (id string, index int) {
	switch {
	case i >= len(n.beats):
		return "", 0
	case n.findBeat(n.beats[i].id, 0) == i:
		return n.beats[i].id, 0
	}
	return n.beats[i].id, i
}

// findBeat gives the end of the snippet for a beat that it lacks.
func (n *node) findBeat(id string, likely int) int {
	if likely < len(n.beats) && n.beats[likely].id == id {
		return likely
	}
	if i := slices.IndexFunc(n.beats, func(b *beat) bool { return b.id == id }); i >= 0 {
		return i
	}
	return len(n.beats)
}

// findPlace sets the cursor, leaving out whatever is no longer in the bundle.
func (f *Flow) findPlace(saved *savedCursor, version int) {
	b := f.engine.bundle
	f.ended, f.sceneID = saved.FlowEnded, string(saved.CurrentSceneID)
	for i, fr := range saved.Stack {
		inside := string(saved.ActiveSnippetID)
		if i+1 < len(saved.Stack) {
			inside = saved.Stack[i+1].ContainerID
		} else if saved.PendingChoice != nil {
			inside = saved.PendingChoice.GroupID
		}
		f.stack = append(f.stack, b.findFrame(fr, b.nodes[inside]))
	}
	if n := b.nodes[string(saved.ActiveSnippetID)]; n != nil && n.kind == kindSnippet {
		f.snippet, f.beatIndex, f.byNumber = n, saved.BeatIndex, version < 4
		if !f.byNumber {
			f.beatIndex = n.findBeat(saved.BeatID, saved.BeatIndex)
		}
	}
	if saved.PendingChoice != nil {
		choice := *saved.PendingChoice
		choice.Options = slices.DeleteFunc(slices.Clone(choice.Options), func(o listing) bool { return b.nodes[o.ID] == nil })
		f.choice = choice.in(b)
	}
	if n := b.nodes[string(saved.PendingPromptOwnerID)]; n != nil && n.prompt != nil {
		f.replay = &pendingReplay{n, saved.PendingPrompt}
	}
}

// AnchorAfter tells a flow just restored from state of version 2 or 3 which beat
// it gave last. Such state has only the next beat's number, which an edit may have
// changed. Any other flow, or a beat that is not in the snippet, is left alone.
func (f *Flow) AnchorAfter(beatID string) {
	if !f.byNumber || f.beatIndex == 0 {
		return
	}
	if i := f.snippet.findBeat(beatID, f.beatIndex-1); i < len(f.snippet.beats) {
		f.beatIndex = i + 1
	}
}

// findFrame takes the node being played within the frame, if there is one, to
// stand in for an AfterID that the state lacks.
func (b *Bundle) findFrame(saved *savedFrame, playing *node) frame {
	fr := frame{sceneID: saved.SceneID, containerID: saved.ContainerID, index: saved.Index}
	container := cmp.Or(b.blocks[saved.ContainerID], b.nodes[saved.ContainerID])
	if container == nil {
		fr.lost, fr.choiceID = true, saved.ChoiceID
		return fr
	}
	fr.children, fr.choiceID = container.children, container.choiceID
	after := saved.AfterID
	for n := playing; after == "" && n != nil; n = n.parent {
		if n.parent == container {
			after = n.id
		}
	}
	if next := container.findChild(saved.NextID, saved.Index); next >= 0 {
		fr.index = next
	} else if last := container.findChild(after, saved.Index-1); last >= 0 {
		fr.index = last + 1
	} else if saved.NextID == "" && saved.AfterID != "" {
		fr.index = len(fr.children)
	}
	return fr
}

func (n *node) findChild(id string, likely int) int {
	switch {
	case id == "":
		return -1
	case likely >= 0 && likely < len(n.children) && n.children[likely].id == id:
		return likely
	}
	return slices.IndexFunc(n.children, func(child *node) bool { return child.id == id })
}

// leaveLostFrame pops a frame whose container has left the bundle. If that was
// an option, its choice is offered again.
func (f *Flow) leaveLostFrame() {
	lost := f.stack[len(f.stack)-1]
	f.sceneID, f.stack = lost.sceneID, f.stack[:len(f.stack)-1]
	stillInOption := len(f.stack) > 0 && f.stack[len(f.stack)-1].choiceID == lost.choiceID
	if group := f.engine.bundle.choiceGroup(lost.choiceID); group != nil && !stillInOption {
		f.enter(f.offer(group))
	}
}

// choiceGroup is nil if the bundle has no such choice.
func (b *Bundle) choiceGroup(id string) *node {
	if n := b.nodes[id]; n != nil && n.kind == kindChoice {
		return n
	}
	return nil
}
