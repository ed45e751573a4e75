package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/gameserver/gameserver/internal/cli/load"
	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/server/auth"
)

// botTokenLife is how long a bot can reconnect for.
const botTokenLife = 30 * 24 * time.Hour

type loadFlags struct {
	load.Options
	config, userPrefix string
	commands           []string
	guests, json       bool
}

func loadCommand() *cobra.Command {
	var f loadFlags
	cmd := &cobra.Command{
		Use:   "load",
		Short: "Play on your server with bots, and report latency, traffic and errors",
		Args:  configByFlag,
		RunE:  func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.config, "config", "", "take the address, the kind and the secret for tokens from this config `file`")
	flags.StringVar(&f.URL, "url", "", "the players' `address` (default the config's, or http://127.0.0.1:7400)")
	flags.StringVar(&f.Kind, "kind", "", "the `kind` of world (default the config's only one, or demo)")
	flags.StringVar(&f.World, "world", "", "join the world of this `name`, in place of asking for a match")
	flags.IntVar(&f.Bots, "bots", 10, "how many bots")
	flags.DurationVar(&f.Ramp, "ramp", 2*time.Second, "the time over which they start")
	flags.DurationVar(&f.Duration, "duration", 10*time.Second, "how long they play once all have joined; 0 is until Ctrl-C")
	flags.DurationVar(&f.Timeout, "timeout", 10*time.Second, "how long a join or a command may take")
	flags.StringVar(&f.Transport, "transport", load.WebSocket, "websocket or http")
	flags.StringVar(&f.Encoding, "encoding", "", "binary or json (default binary, or json on http)")
	flags.BoolVar(&f.guests, "guests", false, "log in as guests, even if the config has a secret")
	flags.StringVar(&f.userPrefix, "user-prefix", "bot-", "what precedes a bot's number in the user id of its token")
	flags.Float64Var(&f.InputRate, "input-rate", 10, "inputs a second from each bot")
	flags.StringSliceVar(&f.Actions, "actions", []string{"moveForward", "moveBack", "moveLeft", "moveRight"}, "what an input may hold")
	flags.StringArrayVar(&f.commands, "command", nil, "a command to call, as `NAME[=JSON]`; may be repeated")
	flags.Float64Var(&f.CommandRate, "command-rate", 1, "calls a second of each command from each bot")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	return cmd
}

func (f *loadFlags) run(cmd *cobra.Command) error {
	if err := f.resolve(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)

	f.Progress = load.ProgressTo(cmd.ErrOrStderr())
	report, err := load.Run(ctx, f.Options)
	if err != nil {
		return err
	}
	if f.json {
		err = json.NewEncoder(cmd.OutOrStdout()).Encode(report)
	} else {
		err = report.WriteText(cmd.OutOrStdout())
	}
	if report.Join.Count > 0 {
		return err
	}
	if len(report.Errors) == 0 {
		return errors.New("no bot had joined yet")
	}
	return fmt.Errorf("no bot could join: %q", report.Errors[0].Code+": "+report.Errors[0].Example)
}

// resolve turns the flags into options.
func (f *loadFlags) resolve() error {
	f.Transport, f.Encoding = strings.ToLower(f.Transport), strings.ToLower(f.Encoding)
	for _, text := range f.commands {
		command, err := load.ParseCommand(text)
		if err != nil {
			return err
		}
		f.Commands = append(f.Commands, command)
	}
	if f.config != "" {
		return f.fillFromConfig()
	}
	f.URL, f.Kind = cmp.Or(f.URL, "http://"+config.WithDefaults(config.Config{}).Listen), cmp.Or(f.Kind, "demo")
	return nil
}

func (f *loadFlags) fillFromConfig() error {
	cfg, err := config.Load(f.config)
	if err != nil {
		return err
	}
	if f.Kind == "" {
		kinds := slices.Sorted(maps.Keys(cfg.Kinds))
		if len(kinds) != 1 {
			return fmt.Errorf("choose a --kind: %s has %s", f.config, strings.Join(kinds, ", "))
		}
		f.Kind = kinds[0]
	}
	if secret := cfg.Auth.JWTSecret; secret != "" && !f.guests {
		tokens := auth.New([]byte(secret)).Requiring(cfg.Auth.Issuer, cfg.Auth.Audience)
		f.Token = func(bot int) (string, error) { return tokens.Issue(fmt.Sprint(f.userPrefix, bot), botTokenLife) }
		if _, err := f.Token(f.Bots); err != nil {
			return fmt.Errorf("--user-prefix: %w", err)
		}
	}
	if f.URL == "" {
		f.URL, err = localURL(config.WithDefaults(cfg), "")
	}
	return err
}
