package testkit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TB is what the assertions need of a [testing.TB] or a property's T.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
}

// OK ends the test unless err is nil.
func OK(t TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Must returns value, and panics unless err is nil.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Equal ends the test with the difference between two values, if there is one.
func Equal[T any](t TB, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

// ErrorSays ends the test unless err is an error whose message contains text.
func ErrorSays(t TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

// Prints fails the test unless a value prints as that text.
func Prints(t TB, what string, got any, printed string) {
	t.Helper()
	if fmt.Sprint(got) != printed {
		t.Fatalf("%s: got %v, want %s", what, got, printed)
	}
}

// Mentions fails the test for each part that text lacks.
func Mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
