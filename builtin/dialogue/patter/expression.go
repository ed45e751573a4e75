package patter

import (
	"errors"
	"fmt"
	"strings"
)

type expression struct {
	source string
	root   *term
}

// term is a node of an expression's tree.
type term struct {
	tag   string
	op    string // the operator, function, scope or flag sign
	name  string // of a property or flag
	value any    // of a literal
	args  []*term
}

const (
	tagBoolean  = "b"
	tagNumber   = "n"
	tagString   = "s"
	tagProperty = "sv"
	tagUnary    = "u"
	tagBinary   = "bin"
	tagCall     = "call"
	tagFlag     = "fd"
)

func parseExpression(owner object, key string) *expression {
	if !owner.has(key) {
		return nil
	}
	o := owner.child(key)
	root, err := parseTerm(o.fields["ast"], 1)
	if err != nil {
		o.failf("%s: %w", key, err)
	}
	return &expression{source: o.text("src"), root: root}
}

// parseTerm checks only the shape. An unknown tag, operator or function may
// come from a later compiler, and fails when it is evaluated.
func parseTerm(ast any, depth int) (*term, error) {
	if depth > maxExprDepth {
		return nil, overLimit("the expression is nested more than %d deep", maxExprDepth)
	}
	parts, _ := ast.([]any)
	tag, ok := stringAt(parts, 0)
	if !ok {
		return nil, errors.New("an ast node must be a list that starts with a tag")
	}
	t := &term{tag: tag}
	var operands []any
	switch tag {
	case tagBoolean, tagNumber, tagString:
		ok = len(parts) > 1 && t.setLiteral(parts[1])
	case tagProperty, tagFlag:
		ok = t.setNames(parts)
	case tagUnary, tagBinary, tagCall:
		if t.op, ok = stringAt(parts, 1); ok {
			operands = parts[2:]
			ok = tag == tagCall || tag == tagUnary && len(operands) == 1 || tag == tagBinary && len(operands) == 2
		}
	}
	if !ok {
		return nil, fmt.Errorf("malformed %q ast node", tag)
	}
	for _, operand := range operands {
		arg, err := parseTerm(operand, depth+1)
		if err != nil {
			return nil, err
		}
		t.args = append(t.args, arg)
	}
	return t, nil
}

func stringAt(parts []any, i int) (string, bool) {
	if i >= len(parts) {
		return "", false
	}
	s, ok := parts[i].(string)
	return s, ok
}

func (t *term) setLiteral(literal any) bool {
	value, err := toValue(literal)
	if err != nil {
		return false
	}
	t.value = value
	switch value.(type) {
	case bool:
		return t.tag == tagBoolean
	case float64:
		return t.tag == tagNumber
	case string:
		return t.tag == tagString
	}
	return false
}

func (t *term) setNames(parts []any) bool {
	var hasOp, hasName bool
	t.op, hasOp = stringAt(parts, 1)
	t.name, hasName = stringAt(parts, 2)
	if t.tag == tagFlag {
		return hasName && (t.op == "+" || t.op == "-")
	}
	t.name = strings.ToLower(t.name)
	return hasOp && hasName
}
