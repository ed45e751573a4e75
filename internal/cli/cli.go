// Package cli is the gameserver command and its subcommands.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/spf13/cobra"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/internal/cli/dialogueplay"
	"github.com/gameserver/gameserver/internal/cli/savescli"
	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/runner/child"
	"github.com/gameserver/gameserver/internal/server"
	"github.com/gameserver/gameserver/internal/server/auth"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/backend"
	"github.com/gameserver/gameserver/store"
)

// Program is the parts of a config that only code can give.
type Program struct {
	Verifiers config.Verifiers
	OpenStore store.Opener
}

func (p Program) complete(c *config.Config) {
	c.Auth.Verifiers, c.Store.Open = p.Verifiers, p.OpenStore
}

// Main is the gameserver command, with these plugins compiled in beside the
// built-in ones. It reads the program's arguments, and exits when it is done.
func Main(own Program, plugins ...framework.Plugin) {
	plugins, err := server.WithBuiltins(plugins)
	if err == nil {
		child.ServeIfChild(plugins)
		logging.Disable() // the store logs its own failures
		err = rootCommand(plugins, own).ExecuteContext(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func rootCommand(plugins []framework.Plugin, own Program) *cobra.Command {
	root := &cobra.Command{
		Use:           "gameserver",
		Short:         "A plugin-based game server",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		serveCommand(plugins, own), checkCommand(plugins, own), replayCommand(plugins), newCommand(plugins),
		tokenCommand(), savesCommand(plugins, own), webhookCommand(), loadCommand(), dialogueplay.Command(), readyCommand(), versionCommand(),
		schemaCommand(plugins, own), typesCommand(plugins, own), pluginCommand(),
	)
	return root
}

func requiredConfigFlag(cmd *cobra.Command) *string {
	path := cmd.Flags().String("config", "", "the config `file`")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *path == "" {
			return errors.New("name the game's config, as in --config " + usualConfig)
		}
		return nil
	}
	return path
}

// configByFlag refuses arguments, for a command that has --config.
func configByFlag(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return fmt.Errorf("%s takes only flags, not %q; to name a config, write --config FILE", cmd.CommandPath(), args[0])
}

func checkCommand(plugins []framework.Plugin, own Program) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check --config FILE",
		Short: "Validate a config, plugins included, and print it as JSON with secrets masked",
		Args:  configByFlag,
	}
	path := requiredConfigFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := config.Load(*path)
		if err != nil {
			return err
		}
		own.complete(&cfg)
		if err := server.Check(cmd.Context(), config.WithDefaults(cfg), plugins, cmd.ErrOrStderr()); err != nil {
			return err
		}
		effective, err := config.WithDefaults(cfg).MaskedJSON()
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", effective)
		}
		return err
	}
	return cmd
}

func tokenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "token --config FILE --user ID", Short: "Print a player's token", Args: configByFlag}
	path := requiredConfigFlag(cmd)
	user := cmd.Flags().String("user", "", "the user's `id`")
	_ = cmd.MarkFlagRequired("user") // it exists
	ttl := cmd.Flags().Duration("ttl", 24*time.Hour, "how long the token lasts; 0 is for ever")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := config.Load(*path)
		if err != nil {
			return err
		}
		if cfg.Auth.JWTSecret == "" {
			return fmt.Errorf("%s has no auth.jwt_secret to sign a token with", *path)
		}
		token, err := auth.New([]byte(cfg.Auth.JWTSecret)).Requiring(cfg.Auth.Issuer, cfg.Auth.Audience).Issue(*user, *ttl)
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
		}
		return err
	}
	return cmd
}

func savesCommand(plugins []framework.Plugin, own Program) *cobra.Command {
	var path, data string
	cmd := savescli.Command(func(cmd *cobra.Command) (backend.Config, *slog.Logger, error) {
		var cfg config.Config
		var err error
		if data != "" {
			cfg.Store.Dir = data
		} else if path == "" {
			return backend.Config{}, nil, errors.New("name the store with --config or --data")
		} else if cfg, err = config.Load(path); err != nil {
			return backend.Config{}, nil, err
		}
		own.complete(&cfg)
		c := config.WithDefaults(cfg)
		return server.StoreConfig(c), c.NewLogger(cmd.ErrOrStderr()), nil
	}, func() (*archive.Declared, error) { return declaredIn(path) }, func(cmd *cobra.Command) (server.Offline, error) {
		if path == "" {
			return server.Offline{}, errors.New("name the game's config with --config")
		}
		cfg, err := config.Load(path)
		if data != "" {
			cfg.Store = cfg.Store.InFolder(data)
		}
		own.complete(&cfg)
		c := config.WithDefaults(cfg)
		return server.Offline{Config: c, Plugins: plugins, Logger: c.NewLogger(cmd.ErrOrStderr())}, err
	})
	cmd.PersistentFlags().StringVar(&path, "config", "", "use the store of this config `file`")
	cmd.PersistentFlags().StringVar(&data, "data", "", "use the store in this `folder`")
	return cmd
}

// declaredIn gives nil if no config is named.
func declaredIn(path string) (*archive.Declared, error) {
	if path == "" {
		return nil, nil
	}
	cfg, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	var declared archive.Declared
	for name, kind := range config.WithDefaults(cfg).Kinds {
		declared.Kinds, declared.Groups = append(declared.Kinds, name), append(declared.Groups, kind.Profile)
	}
	return &declared, nil
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "gameserver %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

// version is this module's, also in a game team's binary.
func version() string {
	const module, unknown = "github.com/gameserver/gameserver", "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(build.Deps, &build.Main) {
			if m.Path == module {
				return cmp.Or(m.Version, unknown)
			}
		}
	}
	return unknown
}
