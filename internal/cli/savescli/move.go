package savescli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/suggest"
)

func moveCommand(open opener, declared func() (*archive.Declared, error)) *cobra.Command {
	return &cobra.Command{
		Use:   "move OLD_KIND NEW_KIND",
		Short: "Give the saved worlds of a renamed kind to its new name, while no server runs",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			cmd.SilenceUsage = true
			move := archive.Move{From: args[0], To: args[1]}
			known, err := declared()
			if err != nil {
				return err
			}
			if known != nil && !slices.Contains(known.Kinds, move.To) {
				return fmt.Errorf("nothing was moved: the kind %q is not in the config%s", move.To, suggest.Hint(move.To, known.Kinds))
			}
			return open.with(cmd, func(a *archive.Archive) error {
				tally, err := a.MoveWorlds(cmd.Context(), move, progress(cmd.ErrOrStderr(), "moved"))
				if err == nil {
					fmt.Fprintf(cmd.OutOrStdout(), "worlds moved from kind %s to %s: %d\n", move.From, move.To, tally.Worlds)
				}
				return err
			})
		},
	}
}
