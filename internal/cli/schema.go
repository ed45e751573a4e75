package cli

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/cli/bindings"
	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/contract"
	"github.com/gameserver/gameserver/internal/server"
)

func schemaCommand(plugins []framework.Plugin, own Program) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schema [--config FILE]",
		Short: "Print the tables, commands and events that players see, as JSON",
		Args:  configByFlag,
	}
	describe := contractFlags(cmd, plugins, own)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		game, err := describe()
		if err != nil {
			return err
		}
		out := json.NewEncoder(cmd.OutOrStdout())
		out.SetIndent("", "  ")
		return out.Encode(game)
	}
	return cmd
}

var namespace = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$`)

func typesCommand(plugins []framework.Plugin, own Program) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "types [--config FILE] --lang " + strings.Join(bindings.Languages(), "|"),
		Short: "Print typed bindings for a client",
		Args:  configByFlag,
	}
	describe := contractFlags(cmd, plugins, own)
	language := cmd.Flags().String("lang", "", "the client's `language`")
	_ = cmd.MarkFlagRequired("lang") // it exists
	var options bindings.Options
	cmd.Flags().StringVar(&options.Namespace, "namespace", "", "the `name` of the namespace, in a language that has them")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		write, err := bindings.For(*language)
		if err != nil {
			return err
		}
		if options.Namespace != "" && !namespace.MatchString(options.Namespace) {
			return fmt.Errorf("the namespace %q must be identifiers joined by dots", options.Namespace)
		}
		game, err := describe()
		if err == nil {
			_, err = cmd.OutOrStdout().Write(write(game, options))
		}
		return err
	}
	return cmd
}

// contractFlags lets a command name a game, and returns what describes that game.
func contractFlags(cmd *cobra.Command, plugins []framework.Plugin, own Program) func() (contract.Game, error) {
	path := cmd.Flags().String("config", "", "the game's config `file` (default the demo)")
	return func() (contract.Game, error) {
		cfg, plugins, err := servedGame(*path, plugins)
		if err != nil {
			return contract.Game{}, err
		}
		own.complete(&cfg)
		c := config.WithDefaults(cfg)
		return server.Contract(cmd.Context(), c, plugins, c.NewLogger(cmd.ErrOrStderr()))
	}
}
