// Package dialogueplay lets a writer try a Patter bundle in the terminal.
package dialogueplay

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/spf13/cobra"

	"github.com/gameserver/gameserver/builtin/dialogue/patter"
)

type settings struct {
	scene, block, locale string
	seed                 uint32
}

// Command returns the "dialogue" command.
func Command() *cobra.Command {
	var s settings
	play := &cobra.Command{
		Use:     "play FILE",
		Short:   "Play a .patterc bundle in the terminal",
		Long:    "Play a .patterc bundle in the terminal. Answer each choice with its number, or q to quit.",
		Example: "  gameserver dialogue play story.patterc --scene tavern --locale fr --seed 7",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cmd.SilenceUsage = true
			return s.play(cmd, args[0])
		},
	}
	flags := play.Flags()
	flags.StringVar(&s.scene, "scene", "", "address or id of the scene to start in (default: the bundle's start)")
	flags.StringVar(&s.block, "block", "", "address or id of the block to start in (default: the scene's first)")
	flags.StringVar(&s.locale, "locale", "", "locale of the text (default: the bundle's)")
	flags.Uint32Var(&s.seed, "seed", 0, "seed for shuffles and random(), to repeat a run (default: a new one)")

	dialogue := &cobra.Command{
		Use:   "dialogue",
		Short: "Work with Patter dialogue bundles",
		Args:  cobra.NoArgs, // with RunE, this makes a mistyped subcommand an error
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	dialogue.AddCommand(play)
	return dialogue
}

func (s settings) play(cmd *cobra.Command, path string) error {
	bundle, err := patter.ParseFile(path)
	if err != nil {
		return err
	}
	info, notes := bundle.Info(), terminal{cmd.ErrOrStderr()}
	engine := patter.NewEngine(bundle, patter.Options{
		Scopes: blankScopes(info.ExternalScopes),
		OnError: func(e *patter.EvalError) {
			notes.line("warning: %s %q of node %q: %s", e.Kind, e.Source, e.Node, e.Message)
		},
		OnDryChoice: func(_, group string) { notes.line("warning: choice %q has nothing to offer", group) },
	})
	if s.locale != "" {
		if _, ok := bundle.MatchLocale(s.locale); !ok {
			return fmt.Errorf("%s has no locale %q; it has %q", path, s.locale, info.Locales)
		}
		engine.SetLocale(s.locale)
	}
	if !cmd.Flags().Changed("seed") {
		s.seed = rand.Uint32()
		notes.line("To repeat this run, pass --seed %d", s.seed)
	}
	flow, err := engine.OpenFlow("play", patter.Start{Scene: s.scene, Block: s.block, Seed: &s.seed})
	if errors.Is(err, patter.ErrAddress) {
		err = fmt.Errorf("%w; the scenes are %q", err, sceneNames(info))
	}
	if err == nil {
		err = player{flow, bufio.NewScanner(cmd.InOrStdin()), terminal{cmd.OutOrStdout()}}.run(cmd.Context())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func sceneNames(info patter.Info) []string {
	var names []string
	for _, scene := range info.Scenes {
		names = append(names, cmp.Or(scene.Address, scene.ID))
	}
	return names
}

// blankScopes stands in for the scopes that the game would supply. They start empty.
func blankScopes(tokens []string) map[string]patter.Resolver {
	scopes := map[string]patter.Resolver{}
	for _, token := range tokens {
		values := map[string]any{}
		scopes[token] = patter.Resolver{
			Get: func(name string) any { return values[name] },
			Set: func(name string, value any) error { values[name] = value; return nil },
		}
	}
	return scopes
}
