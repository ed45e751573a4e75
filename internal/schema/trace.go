package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
)

// maxPairs bounds the comparisons between a list's edited elements. Past it,
// they are taken to have kept their order.
const maxPairs = 1 << 16

// trace gives, for each element of a changed list, its index before the change,
// or -1 if it is new. An element is the one that it equals; failing that, the
// one with which it shares the most values; failing that, the one that was in
// its place, if the list kept its length.
func trace(before, after []json.RawMessage) []int {
	sources, gone, added := traceEqual(before, after)
	if len(gone)*len(added) > maxPairs {
		for i := range min(len(gone), len(added)) {
			sources[added[i]] = gone[i]
		}
		return sources
	}
	type pair struct{ from, to, likeness int }
	var pairs []pair
	was := make([]map[string]json.RawMessage, len(gone))
	for i, from := range gone {
		was[i] = leaves(before[from])
	}
	for _, to := range added {
		is := leaves(after[to])
		for i, from := range gone {
			p := pair{from, to, 2 * likeness(was[i], is)}
			if from == to && len(before) == len(after) {
				p.likeness++
			}
			if p.likeness > 0 {
				pairs = append(pairs, p)
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.likeness, a.likeness) })
	taken := map[int]bool{}
	for _, p := range pairs {
		if sources[p.to] < 0 && !taken[p.from] {
			sources[p.to], taken[p.from] = p.from, true
		}
	}
	return sources
}

// traceEqual matches equal elements, those that kept their place first, and lists the rest.
func traceEqual(before, after []json.RawMessage) (sources, gone, added []int) {
	stayed := func(i int) bool { return i < len(before) && i < len(after) && bytes.Equal(before[i], after[i]) }
	places := map[string][]int{}
	for i, element := range before {
		if !stayed(i) {
			places[string(element)] = append(places[string(element)], i)
		}
	}
	sources = make([]int, len(after))
	for i, element := range after {
		switch equal := places[string(element)]; {
		case stayed(i):
			sources[i] = i
		case len(equal) > 0:
			sources[i], places[string(element)] = equal[0], equal[1:]
		default:
			sources[i], added = -1, append(added, i)
		}
	}
	for _, left := range places {
		gone = append(gone, left...)
	}
	slices.Sort(gone)
	return sources, gone, added
}

// leaves is an object's members, with those of the objects within it in their place.
func leaves(value json.RawMessage) map[string]json.RawMessage {
	flat := map[string]json.RawMessage{}
	for name, member := range members(value) {
		if member[0] != '{' {
			flat[name] = member
			continue
		}
		for inner, leaf := range leaves(member) {
			flat[name+"\x00"+inner] = leaf
		}
	}
	return flat
}

// likeness weighs the values that two objects share. Text counts for more, as
// it tends to be a name, and zero for nothing.
func likeness(a, b map[string]json.RawMessage) (weight int) {
	for name, value := range a {
		switch {
		case !bytes.Equal(value, b[name]) || slices.Contains([]string{`0`, `""`, `false`, `null`, `[]`}, string(value)):
		case value[0] == '"':
			weight += 4
		default:
			weight++
		}
	}
	return weight
}
