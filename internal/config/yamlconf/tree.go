package yamlconf

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 64
	// maxExpanded bounds the tree once aliases are copied out, each value
	// counting as its text and nodeCost.
	maxExpanded = 16 << 20
	nodeCost    = 32

	nullTag  = "!!null"
	mergeTag = "!!merge"
)

type shape int

const (
	null shape = iota
	scalar
	list
	mapping
)

func (s shape) String() string {
	return [...]string{"nothing", "a single value", "a list", "a mapping"}[s]
}

// node is a value with aliases, merges and variables expanded.
type node struct {
	shape    shape
	line     int    // of the key, for a value in a mapping
	key      string // in the parent mapping
	children []*node
	byKey    map[string]*node

	text      string
	tag       string
	plain     bool     // written with no quotes or tag
	variables []string // what each ${VAR} in text expanded to
}

func (n *node) add(child *node) {
	n.children = append(n.children, child)
	n.byKey[child.key] = child
}

type builder struct {
	env       Env
	report    *Report
	size      int
	overLimit error
}

func (b *builder) build(y *yaml.Node, at Path, depth int) *node {
	n := &node{line: y.Line}
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if !b.afford(y, depth) {
		return n
	}
	if !strings.HasPrefix(y.ShortTag(), "!!") {
		b.report.reject(n.line, at, "YAML tags are not supported (quote a value that starts with !)")
		return n
	}
	switch {
	case y.Kind == yaml.MappingNode:
		b.fillMapping(n, y, at, depth)
	case y.Kind == yaml.SequenceNode:
		n.shape = list
		for i, item := range y.Content {
			n.children = append(n.children, b.build(item, at.Index(i), depth+1))
		}
	case y.ShortTag() != nullTag:
		n.shape, n.tag, n.plain = scalar, y.ShortTag(), y.Style == 0
		b.expand(n, y.Value, at)
	}
	return n
}

func (b *builder) afford(y *yaml.Node, depth int) bool {
	b.size += nodeCost + len(y.Value)
	switch {
	case b.overLimit != nil:
	case depth > maxDepth:
		b.overLimit = fmt.Errorf("%d: values nest more than %d deep, or an anchor contains itself", y.Line, maxDepth)
	case b.size > maxExpanded:
		b.overLimit = fmt.Errorf("%d: with aliases expanded, the config passes the limit of %d MiB", y.Line, maxExpanded>>20)
	}
	return b.overLimit == nil
}

func (b *builder) fillMapping(n *node, y *yaml.Node, at Path, depth int) {
	n.shape, n.byKey = mapping, map[string]*node{}
	var merged []*node
	for i := 0; i < len(y.Content) && b.afford(y.Content[i], depth); i += 2 {
		key, value := y.Content[i], y.Content[i+1]
		switch first, slip := n.byKey[key.Value], flowSlip(y, i); {
		case key.Kind != yaml.ScalarNode:
			b.report.add(key.Line, at, "a key must be plain text")
		case slip != "":
			b.report.add(key.Line, at, slip)
		case key.ShortTag() == mergeTag:
			if source := b.build(value, at, depth+1); source.shape == list {
				merged = append(merged, source.children...)
			} else {
				merged = append(merged, source)
			}
		case first != nil:
			b.report.add(key.Line, at, fmt.Sprintf("duplicate key %q; the first is on line %d", key.Value, first.line))
		default:
			child := b.build(value, at.Key(key.Value), depth+1)
			child.key, child.line = key.Value, key.Line
			n.add(child)
		}
	}
	for _, source := range merged {
		if source.shape != mapping {
			b.report.add(source.line, at, "<< needs a mapping or a list of mappings")
			continue
		}
		for _, child := range source.children {
			if n.byKey[child.key] == nil {
				n.add(child)
			}
		}
	}
}

var (
	keyWithNumber = regexp.MustCompile(`^([^:]+):-?[0-9.]+$`)
	plainNumber   = regexp.MustCompile(`^-?[0-9.]+$`)
)

// flowSlip describes the mistake, if there is one, that made a key with no value of
// item i of a mapping in braces. YAML finds one in {gem:100}, and in {gem: 1,000}.
func flowSlip(mapping *yaml.Node, i int) string {
	key, value := mapping.Content[i], mapping.Content[i+1]
	if mapping.Style&yaml.FlowStyle == 0 || key.Style != 0 || value.ShortTag() != nullTag || value.Value != "" {
		return ""
	}
	if match := keyWithNumber.FindStringSubmatch(key.Value); match != nil {
		return missingSpace(match[1])
	}
	if i > 0 && plainNumber.MatchString(key.Value) {
		if before := mapping.Content[i-1]; plainNumber.MatchString(before.Value) && before.Line == key.Line {
			return fmt.Sprintf("a comma ends the value of %.80q; write a number as 1000 or 0.5", mapping.Content[i-2].Value)
		}
	}
	return ""
}

func missingSpace(key string) string {
	return fmt.Sprintf("write a colon and a space after the key %.80q", key)
}

var reference = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*\})?`)

// expand works on a parsed value, so a variable can never add structure.
func (b *builder) expand(n *node, text string, at Path) {
	n.text = reference.ReplaceAllStringFunc(text, func(match string) string {
		switch match {
		case "$${":
			return "${"
		case "${":
			b.report.reject(n.line, at, "${ must start a variable such as ${NAME}; write $${ for the characters themselves")
			return ""
		}
		name := match[2 : len(match)-1]
		value, ok := b.env(name)
		if !ok {
			b.report.reject(n.line, at, "environment variable "+name+" is not set")
		}
		if b.size += len(value); b.size > maxExpanded {
			b.afford(&yaml.Node{Line: n.line}, 0)
			return ""
		}
		n.variables = append(n.variables, value)
		return value
	})
}

// Doc is a parsed file. It never changes. A nil Doc stands for a config that
// came from no file.
type Doc struct {
	file string
	root *node
}

// File is the path that was parsed.
func (d *Doc) File() string { return d.file }

// find returns the node at path or, failing that, its nearest ancestor.
func (d *Doc) find(path Path) (n *node, exact bool) {
	n = d.root
	for _, step := range path {
		child := n.child(step)
		if child == nil {
			return n, false
		}
		n = child
	}
	return n, true
}

func (n *node) child(step string) *node {
	if n.shape != list {
		return n.byKey[step]
	}
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.children) {
		return n.children[i]
	}
	for _, item := range n.children {
		if name := item.byKey["name"]; name != nil && name.text == step {
			return item
		}
	}
	return nil
}

// Variables returns the text that each ${VAR} at or under path expanded to.
func (d *Doc) Variables(path Path) []string {
	if d == nil {
		return nil
	}
	if n, exact := d.find(path); exact {
		return n.appendVariables(nil)
	}
	return nil
}

func (n *node) appendVariables(values []string) []string {
	values = append(values, n.variables...)
	for _, child := range n.children {
		values = child.appendVariables(values)
	}
	return values
}
