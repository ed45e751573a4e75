package patter

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/tidwall/gjson"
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
	root, err := parseTerm(o.get("ast"), 1)
	if err != nil {
		o.failf("%s: %w", key, err)
	}
	return &expression{source: o.text("src"), root: root}
}

// parseTerm checks only the shape. An unknown tag, operator or function may
// come from a later compiler, and fails when it is evaluated.
func parseTerm(ast gjson.Result, depth int) (*term, error) {
	if depth > maxExprDepth {
		return nil, overLimit("the expression is nested more than %d deep", maxExprDepth)
	}
	head, length := headOf(ast)
	if !isText(head[0]) {
		return nil, errors.New("an ast node must be a list that starts with a tag")
	}
	t, ok := &term{tag: head[0].Str}, true
	switch t.tag {
	case tagBoolean:
		t.value, ok = head[1].Bool(), head[1].IsBool()
	case tagNumber:
		t.value, ok = head[1].Num, isNumber(head[1]) && !math.IsInf(head[1].Num, 0)
	case tagString:
		t.value, ok = head[1].Str, isText(head[1])
	case tagProperty:
		t.op, t.name, ok = head[1].Str, strings.ToLower(head[2].Str), isText(head[1]) && isText(head[2])
	case tagFlag:
		t.op, t.name = head[1].Str, head[2].Str
		ok = isText(head[2]) && (t.op == "+" || t.op == "-")
	case tagUnary, tagBinary, tagCall:
		t.op = head[1].Str
		if ok = isText(head[1]) && (t.tag == tagCall || t.tag == tagUnary && length == 3 || t.tag == tagBinary && length == 4); ok {
			return t, t.parseOperands(ast, depth)
		}
	}
	if !ok {
		return nil, fmt.Errorf("malformed %q ast node", t.tag)
	}
	return t, nil
}

// headOf returns the first items of a list, and its length. Any other value has none.
func headOf(list gjson.Result) (head [3]gjson.Result, length int) {
	if !list.IsArray() {
		return head, 0
	}
	for _, item := range list.ForEach {
		if length < len(head) {
			head[length] = item
		}
		length++
	}
	return head, length
}

// parseOperands reads what follows the tag and the operator.
func (t *term) parseOperands(ast gjson.Result, depth int) error {
	for index, operand := range ast.ForEach {
		if index.Num < 2 {
			continue
		}
		arg, err := parseTerm(operand, depth+1)
		if err != nil {
			return err
		}
		t.args = append(t.args, arg)
	}
	return nil
}
