package patter

import (
	"maps"
	"slices"
)

const (
	orderSequential  = "sequential"
	orderShuffle     = "shuffle"
	orderSpecificity = "specificity"

	exhaustOnce   = "once"
	exhaustRepeat = "repeat"
	exhaustStick  = "stick"

	defaultSeed = 0x9E3779B9
)

// mulberry32 is the generator that every Patter runtime uses, so that a seed plays alike in all.
type mulberry32 uint32

func (m *mulberry32) draw() float64 {
	*m += 0x6D2B79F5
	s := uint32(*m)
	p := (s ^ s>>15) * (s | 1)
	q := p ^ (p + (p^p>>7)*(p|61))
	return float64(q^q>>14) / (1 << 32)
}

// memory is what a sequence remembers. A nil Bag is not started and an empty
// one is used up. A Bag is replaced, never changed in place.
type memory struct {
	Seq  int64    `json:"seq,omitzero"`
	Bag  []string `json:"bag,omitzero"`
	Last string   `json:"last,omitzero"`
}

// pick returns the child that a branch or a sequence plays, if any.
func (f *Flow) pick(group *node) *node {
	var eligible []*node
	for _, child := range group.children {
		if f.eligible(child) {
			eligible = append(eligible, child)
		}
	}
	if len(eligible) == 0 {
		return nil
	}
	if group.kind == kindBranch {
		return eligible[0]
	}
	e, memories := f.engine, f.selectors
	if group.shared {
		memories = e.shared.selectors
		e.markChanged(sharedEntry{kind: entrySelector, name: group.id})
	}
	m := memories[group.id]
	e.spend(len(m.Bag))
	var picked *node
	switch group.order {
	case orderShuffle:
		picked = f.pickShuffled(group.exhaust, eligible, &m)
	case orderSpecificity:
		picked = f.pickBestMatch(group.exhaust, eligible, &m)
	default:
		picked = pickInOrder(group.exhaust, eligible, &m)
	}
	put(&e.journal, memories, group.id, m)
	return picked
}

func pickInOrder(exhaust string, eligible []*node, m *memory) *node {
	k, n := m.Seq, int64(len(eligible))
	m.Seq = min(k+1, maxCount)
	switch {
	case k < n || exhaust == exhaustRepeat:
		return eligible[k%n]
	case exhaust == exhaustStick:
		return eligible[n-1]
	}
	return nil
}

func (f *Flow) pickShuffled(exhaust string, eligible []*node, m *memory) *node {
	final := len(eligible) - 1
	if m.Bag == nil {
		if m.Bag = idsOf(eligible); exhaust == exhaustStick {
			m.Bag = m.Bag[:final]
		}
	}
	byID := indexByID(eligible)
	var candidates []*node
	for _, id := range m.Bag {
		if n := byID[id]; n != nil {
			candidates = append(candidates, n)
		}
	}
	if len(candidates) == 0 {
		switch exhaust {
		case exhaustOnce:
			return nil
		case exhaustStick:
			m.Last = eligible[final].id
			return eligible[final]
		}
		m.Bag, candidates = idsOf(eligible), eligible
	}
	picked := f.drawFrom(candidates, m.Last)
	m.Bag, m.Last = without(m.Bag, picked.id), picked.id
	return picked
}

func (f *Flow) pickBestMatch(exhaust string, eligible []*node, m *memory) *node {
	candidates := eligible
	if exhaust != exhaustRepeat {
		if m.Bag == nil {
			m.Bag = idsOf(eligible)
		}
		spent := indexByID(eligible)
		for _, id := range m.Bag {
			delete(spent, id)
		}
		candidates = slices.DeleteFunc(slices.Clone(eligible), func(n *node) bool { return spent[n.id] != nil })
		if len(candidates) == 0 {
			if exhaust == exhaustStick {
				return spent[m.Last]
			}
			return nil
		}
	}
	best := f.topScoring(candidates)
	picked := best[0]
	if len(best) > 1 {
		picked = f.drawFrom(best, m.Last)
	}
	if m.Last = picked.id; exhaust != exhaustRepeat {
		m.Bag = without(m.Bag, picked.id)
	}
	return picked
}

func (f *Flow) topScoring(candidates []*node) []*node {
	var best []*node
	top := 0
	for _, n := range candidates {
		score := 0
		if n.condition != nil {
			score = f.score(n, n.condition.root, true)
		}
		if score > top {
			top, best = score, best[:0]
		}
		if score == top {
			best = append(best, n)
		}
	}
	return best
}

// score counts the parts of owner's condition that make t come out as want.
func (f *Flow) score(owner *node, t *term, want bool) int {
	if t.tag == tagUnary && t.op == "not" {
		return f.score(owner, t.args[0], !want)
	}
	if t.tag == tagBinary && (t.op == "and" || t.op == "or") {
		left, right := f.score(owner, t.args[0], want), f.score(owner, t.args[1], want)
		switch {
		case (t.op == "and") != want:
			return max(left, right)
		case left > 0 && right > 0:
			return left + right
		}
		return 0
	}
	switch {
	case f.holds(t, "best-match", owner) != want:
		return 0
	case want && t.tag == tagCall && t.op == "check_flags":
		return max(len(t.args)-1, 1)
	}
	return 1
}

// drawFrom avoids the previous pick when there is another.
func (f *Flow) drawFrom(list []*node, last string) *node {
	if i := slices.IndexFunc(list, func(n *node) bool { return n.id == last }); i >= 0 && len(list) > 1 {
		list = slices.Concat(list[:i], list[i+1:])
	}
	return list[int(f.rng.draw()*float64(len(list)))]
}

func idsOf(nodes []*node) []string {
	ids := make([]string, len(nodes))
	for i, n := range nodes {
		ids[i] = n.id
	}
	return ids
}

func indexByID(nodes []*node) map[string]*node {
	byID := make(map[string]*node, len(nodes))
	for _, n := range nodes {
		keepFirst(byID, n.id, n)
	}
	return byID
}

func without(ids []string, id string) []string {
	i := slices.Index(ids, id)
	return slices.Delete(slices.Clone(ids), i, i+1)
}

// cloneOrEmpty is maps.Clone with a result that can always be written to.
func cloneOrEmpty[V any](m map[string]V) map[string]V {
	clone := make(map[string]V, len(m))
	maps.Copy(clone, m)
	return clone
}
