package patter

import (
	"regexp"
	"strings"
)

var slotRef = regexp.MustCompile(`^@[A-Za-z0-9_.]+$`)

func (f *Flow) interpolate(beatID, text string) string {
	if !strings.Contains(text, "{") {
		return text
	}
	var out strings.Builder
	lastClose := strings.LastIndexByte(text, '}')
	for i := 0; i < len(text) && f.engine.fault == nil; {
		switch rest := text[i:]; {
		case strings.HasPrefix(rest, "{{") || strings.HasPrefix(rest, "}}"):
			out.WriteByte(rest[0])
			i += 2
		case rest[0] == '{' && i < lastClose:
			slot := rest[:strings.IndexByte(rest, '}')+1]
			out.WriteString(f.fill(slot))
			i += len(slot)
		default:
			out.WriteByte(rest[0])
			i++
		}
		if out.Len() > maxTextBytes {
			_ = f.engine.abort("the text of beat %q is longer than %d MiB", beatID, maxTextBytes>>20)
		}
	}
	return out.String()
}

// fill renders one {piece}, braces included.
func (f *Flow) fill(slot string) string {
	inside := strings.TrimSpace(slot[1 : len(slot)-1])
	if !slotRef.MatchString(inside) {
		return slot
	}
	value, _ := f.read(f.engine.parseRef(inside)) // a value that cannot be read shows as a missing one
	text := display(value)
	f.engine.spend(1 + weight(text))
	return text
}

type captions struct{ open, close, character string }

func (c captions) strip(text string) string {
	if c.open == "" {
		return text
	}
	var kept strings.Builder
	rest := text
	for {
		before, cue, opened := strings.Cut(rest, c.open)
		_, after, closed := strings.Cut(cue, c.close)
		if !opened || !closed {
			break
		}
		kept.WriteString(before)
		rest = after
	}
	if len(rest) == len(text) {
		return text
	}
	words := strings.FieldsFunc(kept.String()+rest, func(r rune) bool { return strings.ContainsRune(" \t\n\r\f\v", r) })
	return strings.Join(words, " ")
}
