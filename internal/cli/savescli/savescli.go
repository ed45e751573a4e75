// Package savescli is the "saves" command, which works on a store directly.
package savescli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/store"
)

const progressEvery = 2 * time.Second

// Command returns "saves". Each subcommand calls open once and closes the store.
// An import or a move is held to what declared gives, unless that is nil.
func Command(open func(cmd *cobra.Command) (store.Store, error), declared func() (*archive.Declared, error)) *cobra.Command {
	saves := &cobra.Command{
		Use:   "saves",
		Short: "List, export, import, recover and move saved worlds and profiles",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	saves.AddCommand(listCommand(open), exportCommand(open), importCommand(open, declared), recoverCommand(open), moveCommand(open, declared))
	return saves
}

type opener func(*cobra.Command) (store.Store, error)

// with runs use on the archive.
func (open opener) with(cmd *cobra.Command, use func(*archive.Archive) error) error {
	cmd.SilenceUsage = true
	s, err := open(cmd)
	if err != nil {
		return err
	}
	return errors.Join(use(archive.New(s)), s.Close())
}

func parseWorld(arg string) (archive.WorldID, error) {
	kind, name, _ := strings.Cut(arg, "/")
	if kind == "" || name == "" {
		return archive.WorldID{}, fmt.Errorf("%q is not a world: write KIND/NAME", arg)
	}
	return archive.WorldID{Kind: kind, Name: name}, nil
}

// progress reports now and then, so a short run stays quiet.
func progress(to io.Writer, verb string) func(archive.Tally) {
	last := time.Now()
	return func(tally archive.Tally) {
		if time.Since(last) >= progressEvery {
			last = time.Now()
			fmt.Fprintf(to, "%s so far: %s\n", verb, tally)
		}
	}
}
