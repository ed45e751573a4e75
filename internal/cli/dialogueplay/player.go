package dialogueplay

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	textencoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gameserver/gameserver/builtin/dialogue/patter"
)

// terminal keeps a story's text from being taken for control sequences.
type terminal struct{ io.Writer }

func (t terminal) line(format string, args ...any) {
	fmt.Fprintln(t, strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return unicode.ReplacementChar
		}
		return r
	}, fmt.Sprintf(format, args...)))
}

type player struct {
	flow *patter.Flow
	in   *bufio.Scanner
	out  terminal
}

// run plays until the story ends, the writer quits or the input runs out.
func (p player) run(ctx context.Context) error {
	for {
		beats, stop, err := p.flow.AdvanceToStop()
		if err != nil {
			return err
		}
		for _, beat := range beats {
			p.show(beat)
		}
		if stop.Type == patter.StepEnd {
			p.out.line("[end]")
			return nil
		}
		id, err := p.ask(ctx, stop.Options)
		if id == "" {
			return err
		}
		if err := p.flow.Choose(id); err != nil {
			return err
		}
	}
}

func (p player) show(beat patter.Step) {
	switch {
	case beat.Action:
		p.out.line("[action %s]", beat.ID)
	case beat.Type != patter.StepGameEvent:
		p.out.line("%s", spoken(beat.Speech))
	case beat.GameData != nil:
		p.out.line("[event %s %s]", beat.ID, beat.GameData)
	default:
		p.out.line("[event %s]", beat.ID)
	}
}

func spoken(s patter.Speech) string {
	speaker := cmp.Or(s.SpeakerLabel, s.Character)
	if qualifier := cmp.Or(s.QualifierName, s.Qualifier); qualifier != "" && s.SpeakerLabel == "" {
		speaker += " (" + qualifier + ")"
	}
	if s.Direction != "" {
		speaker += " (" + s.Direction + ")"
	}
	if speaker == "" {
		return s.Text
	}
	return strings.TrimSpace(speaker) + ": " + s.Text
}

// ask returns the id of the chosen option, or "" to stop playing.
func (p player) ask(ctx context.Context, options []patter.Option) (string, error) {
	for i, option := range options {
		label := option.ID
		if option.Prompt != nil {
			label = spoken(option.Prompt.Speech)
		}
		if !option.Eligible {
			label += " [unavailable]"
		}
		p.out.line("  %d. %s", i+1, label)
	}
	for {
		fmt.Fprint(p.out, "> ")
		answer, err := p.read(ctx)
		switch n, _ := strconv.Atoi(answer); {
		case err != nil || answer == "q" || answer == "quit":
			p.out.line("[stopped]")
			return "", err
		case n < 1 || n > len(options):
			p.out.line("Type a number from 1 to %d, or q to quit.", len(options))
		case !options[n-1].Eligible:
			p.out.line("That option is unavailable.")
		default:
			return options[n-1].ID, nil
		}
	}
}

// read returns the next answer. The end of the input reads as "q", and so does
// an interrupt, which a command that traps signals delivers through ctx.
func (p player) read(ctx context.Context) (string, error) {
	scanned := make(chan bool, 1)
	go func() { scanned <- p.in.Scan() }()
	select {
	case <-ctx.Done():
		return "q", nil
	case ok := <-scanned:
		if !ok {
			return "q", p.in.Err()
		}
		// By the line, since a decoder of the stream would wait for a third byte after "1\n".
		answer, _, err := transform.String(textencoding.BOMOverride(transform.Nop), p.in.Text())
		return strings.ToLower(strings.TrimSpace(answer)), err
	}
}
