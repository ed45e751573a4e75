package plugincheck

import (
	"fmt"
	"io"
	"slices"
)

// A Rule is named as docs/plugin-protocol.md names it.
type Rule string

const (
	handshake       Rule = "handshake"
	setup           Rule = "setup"
	declaration     Rule = "declaration"
	sameDeclaration Rule = "same-declaration"
	ping            Rule = "ping"
	ignoreUnknown   Rule = "ignore-unknown"
	largeMessages   Rule = "large-messages"
	answerOnce      Rule = "answer-once"
	packedData      Rule = "packed-data"
	wellFormed      Rule = "well-formed"
	faults          Rule = "faults"
	rollback        Rule = "rollback"
	admission       Rule = "admission"
	concerns        Rule = "concerns"
	quiet           Rule = "quiet"
	timers          Rule = "timers"
	jobs            Rule = "jobs"
	migrations      Rule = "migrations"
	replay          Rule = "replay"
	restore         Rule = "restore"
	exit            Rule = "exit"
)

// allRules lists them all, in the page's order.
func allRules() []Rule {
	return []Rule{
		handshake, setup, declaration, sameDeclaration, ping, ignoreUnknown, largeMessages, answerOnce, packedData, wellFormed,
		faults, rollback, admission, concerns, quiet, timers, jobs, migrations, replay, restore, exit,
	}
}

// maxNotes bounds a report's notes.
const maxNotes = 20

// Report is what a check found.
type Report struct {
	// Tried has the rules that the program had occasion to break.
	Tried map[Rule]bool
	// Broken has the first case of each rule that it broke.
	Broken map[Rule]string
	// Notes are for the author, and are no breach: a game's own crashes, above all.
	Notes []string
}

// judge records one occasion of a rule, which cause breaks unless it is nil. It reports whether the rule held.
func (r *Report) judge(rule Rule, cause error) bool {
	if r.Tried[rule] = true; cause != nil && r.Broken[rule] == "" {
		r.Broken[rule] = cause.Error()
	}
	return cause == nil
}

// expect is [Report.judge] for a condition.
func (r *Report) expect(rule Rule, holds bool, format string, args ...any) bool {
	if holds {
		return r.judge(rule, nil)
	}
	return r.judge(rule, fmt.Errorf(format, args...))
}

func (r *Report) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); len(r.Notes) < maxNotes && !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// Print writes a line for each rule and each note.
func (r *Report) Print(out io.Writer) {
	for _, rule := range allRules() {
		switch {
		case r.Broken[rule] != "":
			fmt.Fprintf(out, "BROKEN     %s: %s\n", rule, r.Broken[rule])
		case r.Tried[rule]:
			fmt.Fprintf(out, "ok         %s\n", rule)
		default:
			fmt.Fprintf(out, "not tried  %s\n", rule)
		}
	}
	for _, note := range r.Notes {
		fmt.Fprintf(out, "note: %s\n", note)
	}
}
