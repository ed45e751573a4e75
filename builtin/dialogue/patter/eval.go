package patter

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

func (f *Flow) eval(t *term) (any, error) {
	value, err := f.evalTerm(t)
	if !f.engine.spend(1 + weight(value)) {
		return nil, f.engine.fault
	}
	return value, err
}

func (f *Flow) evalTerm(t *term) (any, error) {
	switch t.tag {
	case tagBoolean, tagNumber, tagString:
		return t.value, nil
	case tagProperty:
		value, err := f.read(ref{t.op, t.name})
		if value == nil {
			return false, err
		}
		return value, err
	case tagUnary:
		return f.unary(t)
	case tagBinary:
		return f.binary(t)
	case tagCall:
		return f.call(t)
	case tagFlag:
		return nil, errors.New("a flag term belongs in check_flags or set_flags")
	}
	return nil, fmt.Errorf("unknown ast tag %q", t.tag)
}

// operand evaluates the argument i of t, which must be a T.
func operand[T any](f *Flow, t *term, i int) (T, error) {
	value, err := f.eval(t.args[i])
	typed, ok := value.(T)
	if err == nil && !ok {
		err = fmt.Errorf("%s needs %s, got %s", t.op, typeName(typed), typeName(value))
	}
	return typed, err
}

func (f *Flow) unary(t *term) (any, error) {
	switch t.op {
	case "not":
		b, err := operand[bool](f, t, 0)
		return !b, err
	case "neg":
		n, err := operand[float64](f, t, 0)
		return -n, err
	}
	return nil, fmt.Errorf("unknown operator %q", t.op)
}

func (f *Flow) binary(t *term) (any, error) {
	if t.op == "and" || t.op == "or" {
		left, err := operand[bool](f, t, 0)
		if err != nil || left == (t.op == "or") {
			return left, err
		}
		return operand[bool](f, t, 1)
	}
	left, err := f.eval(t.args[0])
	if err != nil {
		return nil, err
	}
	right, err := f.eval(t.args[1])
	if err != nil {
		return nil, err
	}
	switch t.op {
	case "==", "!=":
		return equal(left, right) == (t.op == "=="), nil
	case "<", "<=", ">", ">=":
		return f.ordering(t, left, right)
	case "+", "-", "*", "/":
		return f.arithmetic(t, left, right)
	}
	return nil, fmt.Errorf("unknown operator %q", t.op)
}

func numbers(op string, left, right any) (float64, float64, error) {
	a, leftOK := left.(float64)
	b, rightOK := right.(float64)
	if !leftOK || !rightOK {
		return 0, 0, fmt.Errorf("%s cannot take %s and %s", op, typeName(left), typeName(right))
	}
	return a, b, nil
}

func (f *Flow) ordering(t *term, left, right any) (any, error) {
	a, b, err := f.ranks(t, left, right)
	switch t.op {
	case "<":
		return a < b, err
	case "<=":
		return a <= b, err
	case ">":
		return a > b, err
	}
	return a >= b, err
}

// ranks gives the numbers to compare: the operands, or their places among a quality's stages.
func (f *Flow) ranks(t *term, left, right any) (float64, float64, error) {
	stages, leftIsQuality := f.stages(t.args[0])
	rightStages, rightIsQuality := f.stages(t.args[1])
	switch {
	case !leftIsQuality && !rightIsQuality:
		return numbers(t.op, left, right)
	case !leftIsQuality:
		stages = rightStages
	case rightIsQuality && !slices.Equal(stages, rightStages):
		return 0, 0, errors.New("qualities with different stages cannot be compared")
	}
	a, err := stageIndex(stages, left)
	if err != nil {
		return 0, 0, err
	}
	b, err := stageIndex(stages, right)
	return float64(a), float64(b), err
}

// stages reports whether t directly names a quality, and gives its stages.
func (f *Flow) stages(t *term) ([]string, bool) {
	if t.tag != tagProperty {
		return nil, false
	}
	decl := f.declarations(t.op)[t.name]
	f.engine.spend(len(decl.stages))
	return decl.stages, decl.quality
}

func stageIndex(stages []string, value any) (int, error) {
	name, ok := value.(string)
	if i := slices.Index(stages, name); ok && i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("%.100q is not one of the stages %q", display(value), stages)
}

func (f *Flow) arithmetic(t *term, left, right any) (any, error) {
	for _, arg := range t.args {
		if _, quality := f.stages(arg); quality {
			return nil, fmt.Errorf("%s cannot take the quality %q", t.op, arg.name)
		}
	}
	head, leftIsText := left.(string)
	tail, rightIsText := right.(string)
	if t.op == "+" && leftIsText && rightIsText {
		if len(head)+len(tail) > maxStringBytes {
			return nil, f.engine.abort("a joined string is longer than %d KiB", maxStringBytes>>10)
		}
		return head + tail, nil
	}
	a, b, err := numbers(t.op, left, right)
	switch {
	case err != nil:
		return nil, err
	case t.op == "+":
		return a + b, nil
	case t.op == "-":
		return a - b, nil
	case t.op == "*":
		return a * b, nil
	case b == 0:
		return nil, errors.New("division by zero")
	}
	return a / b, nil
}

func (f *Flow) call(t *term) (any, error) {
	switch t.op {
	case "random":
		return f.random(t)
	case "check_flags":
		return f.checkFlags(t)
	case "set_flags":
		return f.setFlags(t)
	case "visits":
		return f.visitCount(t, f.visits)
	case "patter_visits":
		return f.visitCount(t, f.engine.shared.visits)
	case "seen":
		n, err := f.visitCount(t, f.visits)
		return n > 0, err
	case "patter_seen":
		n, err := f.visitCount(t, f.engine.shared.visits)
		return n > 0, err
	case "advance":
		return f.nextStage(t)
	}
	return nil, fmt.Errorf("unknown function %q", t.op)
}

func (f *Flow) random(t *term) (any, error) {
	if len(t.args) != 2 {
		return nil, errors.New("random takes two arguments")
	}
	var bounds [2]float64
	for i := range bounds {
		var err error
		if bounds[i], err = operand[float64](f, t, i); err != nil {
			return nil, err
		}
	}
	low, high := min(bounds[0], bounds[1]), max(bounds[0], bounds[1])
	if math.Mod(low, 1) != 0 || math.Mod(high, 1) != 0 {
		return nil, errors.New("random needs whole numbers")
	}
	return low + math.Floor(f.rng.draw()*(high-low+1)), nil
}

// flagsArgument checks a call of a flag function and evaluates its list.
func (f *Flow) flagsArgument(t *term) ([]string, error) {
	if len(t.args) == 0 {
		return nil, fmt.Errorf("%s needs a flags list", t.op)
	}
	value, err := f.eval(t.args[0])
	if err != nil {
		return nil, err
	}
	flags, ok := value.([]string)
	if !ok && value != false {
		return nil, fmt.Errorf("%s needs a flags list, got %s", t.op, typeName(value))
	}
	if !f.engine.spend(len(t.args) * (1 + (len(flags)+len(t.args))/bytesPerWork)) {
		return nil, f.engine.fault
	}
	if slices.ContainsFunc(t.args[1:], func(arg *term) bool { return arg.tag != tagFlag }) {
		return nil, fmt.Errorf("%s takes only +flag and -flag after the list", t.op)
	}
	return flags, nil
}

func (f *Flow) checkFlags(t *term) (any, error) {
	flags, err := f.flagsArgument(t)
	if err != nil {
		return nil, err
	}
	for _, arg := range t.args[1:] {
		if slices.Contains(flags, arg.name) != (arg.op == "+") {
			return false, nil
		}
	}
	return true, nil
}

func (f *Flow) setFlags(t *term) (any, error) {
	flags, err := f.flagsArgument(t)
	if err != nil {
		return nil, err
	}
	flags = append([]string{}, flags...)
	for _, arg := range t.args[1:] {
		switch i := slices.Index(flags, arg.name); {
		case arg.op == "+" && i < 0:
			flags = append(flags, arg.name)
		case arg.op == "-" && i >= 0:
			flags = slices.Delete(flags, i, i+1)
		}
	}
	return flags, nil
}

func (f *Flow) visitCount(t *term, counts map[string]int64) (float64, error) {
	if len(t.args) != 1 {
		return 0, fmt.Errorf("%s takes one argument", t.op)
	}
	id, err := operand[string](f, t, 0)
	return float64(counts[id]), err
}

func (f *Flow) nextStage(t *term) (any, error) {
	if len(t.args) != 1 {
		return nil, errors.New("advance takes one argument")
	}
	stages, quality := f.stages(t.args[0])
	if !quality {
		return nil, errors.New("advance needs a quality property")
	}
	value, err := f.eval(t.args[0])
	if err != nil {
		return nil, err
	}
	i, err := stageIndex(stages, value)
	if err != nil {
		return nil, err
	}
	return stages[min(i+1, len(stages)-1)], nil
}
